// The order of a step, and the loop around it.
#include "core/exact_sum.h"
#include "core/timer.h"
#include "feedback/feedback.h"
#include "gas/gas.h"
#include "gravity/gravity.h"
#include "mpi/gauges.h"
#include "output/progress.h"
#include "particles/particles.h"
#include "run/simulation.h"

// A step adds far fewer than 2^31 / 16 terms to any one copy of an exact sum.
enum { STEPS_BETWEEN_CARRIES = 16 };

// Runs one stage of a module, if the run has that module.
#define STAGE(name, function, module)                                                              \
    if (module) {                                                                                  \
        stage_begin(name);                                                                         \
        function(module);                                                                          \
        stage_end();                                                                               \
    }

static void take_step(const World *world) {
    Gas *gas = world_find(world, &gas_module);
    Particles *particles = world_find(world, &particles_module);
    Feedback *feedback = world_find(world, &feedback_module);
    Gravity *gravity = world_find(world, &gravity_module);

    STAGE("drift", particles_kick_drift, particles)
    STAGE("sort", particles_sort, particles)
    STAGE("gravity", gravity_pull_gas, gravity)
    STAGE("gas", gas_advance, gas)
    STAGE("feedback", feedback_explode, feedback)
    STAGE("gravity", gravity_accelerate, gravity)
    STAGE("kick", particles_kick, particles)
}

// One reduction agrees the speeds and the faults of the step just taken.
static StepLimit review(const World *world) {
    gauges_agree();
    StepLimit least = {INFINITY, INFINITY, "nothing"};
    for (int i = 0; i < world->module_count; i++) {
        if (!world->modules[i]->review) {
            continue;
        }
        const StepLimit limit = world->modules[i]->review(world->instances[i]);
        if (!(limit.wanted >= least.wanted)) {
            least.wanted = limit.wanted;
            least.cause = limit.cause;
        }
        least.stable = lesser(least.stable, limit.stable);
    }
    return least;
}

void simulation_run(Simulation *simulation) {
    World *world = &simulation->world;
    Clock *clock = &world->clock;
    const Schedule *schedule = &simulation->schedule;
    for (double began = wall_seconds();;) {
        const StepLimit limit = review(world);
        const bool last = schedule_is_over(schedule, clock);
        output_write(simulation->output, last);
        timer_end_step(clock->step > 0 ? wall_seconds() - began : 0);
        progress_report(world, schedule_done(schedule, clock), last);
        if (last) {
            return;
        }
        began = wall_seconds();
        const double arrival =
            schedule_next(schedule, clock, limit, output_next_landing(simulation->output));
        take_step(world);
        clock->time = arrival;
        if (++clock->step % STEPS_BETWEEN_CARRIES == 0) {
            exact_sums_carry_all();
        }
    }
}
