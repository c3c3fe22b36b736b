// Stability alone would allow one super-step of any length. But that barely damps what is far
// shorter than the distance of diffusion, so half of a jump would survive it. Each is therefore
// tried, and tried again shorter if its error is too large. Every choice rests on maxima that all
// ranks share.
#include "physics/gas/diffusion/super_step.h"

#include "input/input.h"
#include "physics/gas/instance.h"

#include <float.h>

// Rounding errors grow as the square of the stages.
enum { MOST_STAGES = 200 };

// The error that is tolerated, as a share of the variables' range; and the least, as a share of
// their size.
static const double accuracy = 1e-3;
static const double rounding = 1e-10;

// Waves at the very limit of stability would not be damped.
static const double rate_margin = 1.1;

// A super-step in which nothing decays by more e-folds than this is accurate, whatever it measures.
static const double few_e_folds = 0.1;

// Those of the fastest decay that so many stages can bear.
static double stable_e_folds(int stages) {
    return 0.5 * (stages * stages + stages - 2);
}

static double legendre_share(int j) {
    return j < 2 ? 1.0 / 3 : stable_e_folds(j) / (j * (j + 1));
}

// Fills `plan` from 1 to `stages`.
static void plan_stages(int stages, double duration, RklStage *plan) {
    const double unit = 2 / stable_e_folds(stages);
    plan[1] = (RklStage){.first = true, .span = legendre_share(1) * unit};
    for (int j = 2; j <= stages; j++) {
        const double mu = (2.0 * j - 1) / j * legendre_share(j) / legendre_share(j - 1);
        plan[j] = (RklStage){.mu = mu,
                             .nu = (1.0 - j) / j * legendre_share(j) / legendre_share(j - 2),
                             .span = mu * unit,
                             .first_span = (legendre_share(j - 1) - 1) * mu * unit};
    }
    // The recurrence, run backwards, gives how much of each stage is in the last.
    double carried[MOST_STAGES + 1] = {0};
    carried[stages] = 1;
    for (int j = stages; j > 1; j--) {
        carried[j - 1] += plan[j].mu * carried[j];
        carried[j - 2] += plan[j].nu * carried[j];
        plan[j - 1].weight = plan[j].weight_before = plan[j].span * carried[j];
        plan[1].weight_before += plan[j].first_span * carried[j];
    }
    plan[1].weight_before += plan[1].span * carried[1];
    for (int j = 1; j <= stages; j++) {
        plan[j].span *= duration;
        plan[j].first_span *= duration;
    }
}

// Sets the pass up, and returns the bound on the rate. The tolerance never falls, so super-steps
// lengthen once what there was has decayed.
static double start(const Process *process, DiffusionPass *pass, double *range) {
    if (inflow_varies(process->gas)) {
        inflow_set(process->gas, (InflowMoment){pass->view.time, .on_faces = true});
    }
    process->method->start(process, pass);
    uint64_t found[FOUND_WORDS];
    process_agree(pass, found);
    if (found[FOUND_FAULT]) {
        const World *world = process->gas->world;
        fail_together(
            fault_status(&world->clock), "%s: is negative or not finite in %s, in step %ld",
            input_where(process->node), grid_describe_raised(&world->grid, found[FOUND_FAULT]),
            world->clock.step + 1);
    }
    *range = 0;
    for (int v = process->method->variables - 1; v >= 0; v--) {
        pass->highest = from_ordered_bits(found[FOUND_HIGHEST + v]);
        pass->lowest = -from_ordered_bits(found[FOUND_LOWEST + v]);
        const double width = pass->highest - pass->lowest;
        *range = max_real(*range, accuracy * width > rounding * fabs(pass->highest) ? width : 0);
        pass->tolerance = max_real(pass->tolerance, accuracy * width);
        pass->tolerance = max_real(pass->tolerance, rounding * fabs(pass->highest));
    }
    return rate_margin * bits_to_double(found[FOUND_RATE]);
}

// Returns the error, over what is tolerated.
static double try_super_step(const Process *process, DiffusionPass *pass, double e_folds) {
    int stages = 2;
    while (stages < MOST_STAGES && stable_e_folds(stages) < e_folds) {
        stages++;
    }
    RklStage plan[MOST_STAGES + 1];
    plan_stages(stages, pass->duration, plan);
    // These copies also give each array the cells that no stage writes.
    const int64_t count = process->method->arrays * pass->layout.size;
    device_copy(pass->now, pass->start, count, sizeof(double));
    device_copy(pass->older, pass->start, count, sizeof(double));
    device_copy(pass->mean, pass->start, count, sizeof(double));
    for (int j = 1; j < stages; j++) {
        pass->stage = plan[j];
        process->method->stage(pass);
        double *latest = pass->older;
        pass->older = pass->now;
        pass->now = latest;
        halo_copy(process->like_stage->halo, latest);
    }
    pass->stage = plan[stages];
    return process->method->end(process, pass);
}

// The error goes as the square of the length.
static double next_length(double length, double error) {
    return length * min_real(max_real(0.8 / sqrt(error), 0.1), 4);
}

RangeDecay super_steps_take(const Process *process, DiffusionPass pass, double time,
                            double duration) {
    pass.tolerance = DBL_MIN;
    RangeDecay decay = {0};
    for (double done = 0, wanted = duration; done < duration;) {
        const double left = duration - done;
        pass.duration = left / ceil(left / wanted);
        pass.view.time = time + done + 0.5 * pass.duration;
        const double rate = start(process, &pass, &decay.last);
        if (done == 0) {
            decay.first = decay.last;
        } else if (decay.last > 50 * pass.tolerance) {
            decay.e_folds = log(decay.first / decay.last) * duration / done;
        }
        const double e_folds = rate * pass.duration;
        if (!(rate * duration < 1e12)) {
            fail_together(fault_status(&process->gas->world->clock),
                          "%s: is too large to follow: it evens out neighbouring cells %g times in "
                          "a step",
                          input_where(process->node), rate * duration);
        }
        if (e_folds > stable_e_folds(MOST_STAGES)) {
            wanted = stable_e_folds(MOST_STAGES - 1) / rate;
            continue;
        }
        pass.most_error = e_folds > few_e_folds ? 1 : DBL_MAX;
        const double error = rate > 0 ? try_super_step(process, &pass, e_folds) : 0;
        wanted = next_length(pass.duration, error);
        if (error <= pass.most_error) {
            if (rate > 0) {
                process->method->apply(process, &pass);
            }
            done = pass.duration == left ? duration : done + pass.duration;
            wanted = max_real(wanted, min_real(0.9 * few_e_folds / rate, duration));
        } else if (wanted < 1e-15 * duration) {
            fail_together(STATUS_FAILED, "%s: no super-step is short enough in step %ld",
                          input_where(process->node), process->gas->world->clock.step + 1);
        }
    }
    return decay;
}
