// The order of a step, and the loop around it.
#include "contacts/contacts.h"
#include "core/exact_sum.h"
#include "core/timer.h"
#include "dipoles/dipoles.h"
#include "drag/drag.h"
#include "driving/driving.h"
#include "feedback/feedback.h"
#include "gas/gas.h"
#include "gravity/gravity.h"
#include "mpi/gauges.h"
#include "mpi/ranks.h"
#include "mpi/traffic.h"
#include "output/progress.h"
#include "particles/particles.h"
#include "reactions/reactions.h"
#include "run/simulation.h"
#include "star_formation/star_formation.h"
#include "thermostat/thermostat.h"
#include "transport/transport.h"
#include "window/window.h"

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
    StarFormation *formation = world_find(world, &star_formation_module);
    Contacts *contacts = world_find(world, &contacts_module);
    Drag *drag = world_find(world, &drag_module);
    Gravity *gravity = world_find(world, &gravity_module);
    Dipoles *dipoles = world_find(world, &dipoles_module);
    Driving *driving = world_find(world, &driving_module);
    Window *window = world_find(world, &window_module);
    Thermostat *thermostat = world_find(world, &thermostat_module);
    Transport *transport = world_find(world, &transport_module);
    Reactions *reactions = world_find(world, &reactions_module);

    STAGE("kick", particles_kick_whole, particles)
    STAGE("kick", dipoles_kick_whole, dipoles)
    STAGE("thermostat", thermostat_open_step, thermostat)
    STAGE("drag", drag_exchange, drag)
    STAGE("contacts", contacts_advance, contacts)
    STAGE("drift", dipoles_turn, dipoles)
    STAGE("drift", particles_kick_drift, particles)
    STAGE("sort", particles_sort, particles)
    STAGE("gravity", gravity_pull_gas, gravity)
    STAGE("gas", gas_advance, gas)
    STAGE("drag", drag_heat_gas, drag)
    STAGE("driving", driving_stir, driving)
    STAGE("transport", transport_advance, transport)
    STAGE("reactions", reactions_advance, reactions)
    STAGE("star_formation", star_formation_form, formation)
    STAGE("feedback", feedback_inject, feedback)
    STAGE("window", window_move, window)
    STAGE("poisson", gravity_solve_mesh, gravity_has_mesh(gravity) ? gravity : NULL)
    STAGE("gravity", gravity_accelerate, gravity)
    STAGE("dipoles", dipoles_accelerate, dipoles)
    STAGE("kick", particles_kick, particles)
    STAGE("thermostat", thermostat_close_step, thermostat)
}

// One reduction agrees the speeds and the faults of the step just taken, and any requests.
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

// A stop is always saved. So is the end of a run that was told to restart, or the same command
// would not know that it has finished.
static bool checkpoint_is_due(const Simulation *simulation, bool last, bool requested) {
    const CheckpointSeries *series = &simulation->checkpoints;
    const int64_t step = simulation->world.clock.step;
    if (last) {
        return series->wanted || simulation->arguments->restart;
    }
    return requested ||
           (step > series->last_step && series->every_steps > 0 && step % series->every_steps == 0);
}

StopReason simulation_run(Simulation *simulation) {
    enum { STOP, TIME_TO_SAVE, REQUESTS };
    World *world = &simulation->world;
    Clock *clock = &world->clock;
    const Schedule *schedule = &simulation->schedule;
    const CheckpointSeries *series = &simulation->checkpoints;
    const uint64_t *requests = gauges_create(REQUESTS);
    StopWatch watch = {simulation->arguments->wall_time};
    for (double began = 0;;) {
        gauge_raise(&requests[STOP], stop_wanted(&watch, world, series->seconds));
        gauge_raise(&requests[TIME_TO_SAVE],
                    ranks_self() == 0 &&
                        wall_seconds() >= series->last_wall + series->every_seconds);
        const StepLimit limit = review(world);
        traffic_end_step();
        if (began == 0) {
            simulation_take_over(simulation);
        }
        const StopReason stop = (StopReason)gauge_bits(&requests[STOP]);
        const bool last = schedule_is_over(schedule, clock);
        output_write(simulation->output, last);
        if (checkpoint_is_due(simulation, last, stop || gauge_bits(&requests[TIME_TO_SAVE]))) {
            simulation_checkpoint(simulation);
        }
        timer_end_step(began > 0 ? wall_seconds() - began : 0);
        progress_report(world, schedule_done(schedule, clock), last);
        if (last || stop) {
            return last ? STOP_NONE : stop;
        }
        began = wall_seconds();
        const double arrival =
            schedule_next(schedule, clock, limit, output_next_landing(simulation->output));
        traffic_begin_step();
        take_step(world);
        clock->time = arrival;
        if (++clock->step % STEPS_BETWEEN_CARRIES == 0) {
            exact_sums_carry_all();
        }
    }
}
