#include "physics/feedback/feedback.h"

#include "core/memory.h"
#include "input/input.h"
#include "input/settings.h"
#include "mesh/brick_memory.h"
#include "mpi/maxima.h"
#include "mpi/ranks.h"
#include "mpi/reports.h"
#include "particles/columns.h"
#include "particles/named.h"
#include "physics/feedback/draw_kernels.h"
#include "physics/feedback/event_log.h"
#include "physics/feedback/fire.h"
#include "physics/feedback/rules.h"
#include "physics/feedback/winds.h"
#include "physics/gas/gas.h"
#include "physics/species/species.h"

#include <stdlib.h>

static const Key rate_keys[] = {
    {"table", KEY_PATH, .required = true, .help = "a Starburst99 supernova table for 1e6 Msun"},
    {0},
};

// Choices are in the order of their enumerations in event.h and stencil.h.
static const Key feedback_keys[] = {
    {"particles", KEY_TEXT, .required = true, .help = "the set whose particles are star clusters"},
    {"model", KEY_CHOICE, .fallback = "hybrid", .choices = "hybrid thermal momentum",
     .help = "what is injected; hybrid is thermal where the remnant is resolved"},
    {"stencil", KEY_CHOICE, .fallback = "cic", .choices = "cic sphere27 sphere",
     .help = "the cells that a thermal event heats"},
    {"momentum_stencil", KEY_CHOICE, .fallback = "box27", .choices = "box27 sphere27",
     .help = "the cells that a momentum event pushes"},
    {"boundary", KEY_CHOICE, .fallback = "exact", .choices = "exact snap ignore",
     .help = "for a stencil that crosses a brick's edge; only exact is the same on any ranks"},
    {"overlap", KEY_CHOICE, .fallback = "ordered", .choices = "ordered unordered",
     .help = "unordered lets overlapping events race, and is for profiling"},
    {"rate", KEY_CHOICE, .fallback = "constant", .choices = "constant once none", .keys = rate_keys,
     .help =
         "constant is 2.8e-4 per Msun and Myr at ages of 4 to 40 Myr; once is one, at lifetime"},
    {"lifetime", KEY_NUMBER, .quantity = QUANTITY_TIME, .range = RANGE_NOT_NEGATIVE,
     .help = "with rate: once, the age at which a star explodes; by default 0"},
    {"energy", KEY_NUMBER, .quantity = QUANTITY_ENERGY, .range = RANGE_POSITIVE,
     .help = "of one supernova; by default 1e51 erg"},
    {"ejecta_mass", KEY_NUMBER, .quantity = QUANTITY_MASS, .range = RANGE_NOT_NEGATIVE,
     .help = "of one supernova; by default 10 Msun"},
    {"log", KEY_BOOLEAN, .fallback = "false", .help = "write each event to NAME.feedback.jsonl"},
    {"winds", KEY_SECTION, .keys = wind_keys, .help = "stellar winds, from birth on"},
    {"enriches", KEY_NAMED, .help = "for each species named, its share of the ejecta's mass"},
    {0},
};

static const Key feedback_section = {"feedback", KEY_SECTION, .keys = feedback_keys,
                                     .help = "supernovae and winds from star particles"};

static const char *const columns[FEEDBACK_TALLIES] = {
    "supernovae",        "resolved",          "unresolved",   "injected_mass", "injected_energy",
    "injected_momentum", "injected_radiated", "ignored_mass", "ignored_energy"};

struct Feedback {
    World *world;
    const Input *section;
    Gas *gas;
    ParticleSet *stars;
    int birth_time; // columns
    int initial_mass;
    int exploded;
    EventRules rules;
    bool explodes; // the rate is not `none`
    Rate rate;
    double lifetime; // 0 unless the rate is `once`
    Winds *winds;    // or NULL
    double yields[MAX_SPECIES];
    double last_start;
    uint64_t *urgency;
    EventLog *log; // or NULL
    DeviceBuffer events;
    EventCounts *counts;
    EventList drawn;     // in this step
    EventCounts counted; // the host's copy, with the most that straddle on any rank
    FireWorkspace workspace;
    ExactSum *tallies;
};

static EventList draw_events(Feedback *feedback, double dt) {
    const World *world = feedback->world;
    const EventRules *rules = &feedback->rules;
    const ParticleSet *stars = feedback->stars;
    const Drawing drawing = {
        .rules = *rules,
        .rate = feedback->rate,
        .grid = world->grid,
        .gas = gas_field(feedback->gas),
        .before = gas_field_before(feedback->gas).values,
        .view = particle_set_view(stars),
        .birth_time = particle_set_column(stars, feedback->birth_time, 0),
        .initial_mass = particle_set_column(stars, feedback->initial_mass, 0),
        .exploded = particle_set_column(stars, feedback->exploded, 0),
        // The stars that die now are those that were born a lifetime ago.
        .last_start = feedback->last_start - feedback->lifetime,
        .start = world->clock.time - feedback->lifetime,
        .dt = dt,
        .cfl = world->clock.cfl,
        .shell_speed = world->units.given ? rules->energy / rules->shell_momentum : 0,
        .urgency = feedback->urgency,
        .stream = random_stream(world->seed, "feedback.rate"),
        .rank = ranks_self(),
        .events = device_reserve(&feedback->events, particle_set_count(stars), sizeof(Event)),
        .counts = feedback->counts,
    };
    events_draw(drawing.view.slots, &drawing);
    return (EventList){drawing.events, particle_set_count(stars), drawing.counts};
}

static bool may_straddle(const Feedback *feedback) {
    return ranks_count() > 1 && feedback->rules.edge == EDGE_EXACT;
}

// Otherwise the host need not know how many events there are.
static bool is_counted(const Feedback *feedback) {
    return ranks_count() > 1 || feedback->log || feedback->drawn.most > MAX_EVENTS_UNCOUNTED;
}

void feedback_draw(Feedback *feedback) {
    if (feedback->winds) {
        winds_blow(feedback->winds);
    }
    if (feedback->explodes) {
        feedback->drawn = draw_events(feedback, feedback->world->clock.dt);
        if (is_counted(feedback)) {
            report_post((PostedReport){&feedback->counted, feedback->counts, sizeof(EventCounts),
                                       .agreed = may_straddle(feedback)});
        }
    }
    feedback->last_start = feedback->world->clock.time;
}

void feedback_fire(Feedback *feedback) {
    if (!feedback->explodes) {
        return;
    }
    EventList list = feedback->drawn;
    Blast blast = {.rules = feedback->rules,
                   .grid = feedback->world->grid,
                   .gas = gas_field(feedback->gas),
                   .rank = ranks_self(),
                   .tallies = feedback->tallies,
                   .species_tallies = gas_species_tallies(feedback->gas)};
    memcpy(blast.yields, feedback->yields, sizeof blast.yields);
    if (is_counted(feedback)) {
        reports_collect();
        list.most = feedback->counted.events;
        if (may_straddle(feedback) && feedback->counted.straddling > 0) {
            events_fire_shared(&feedback->workspace, &blast, &feedback->world->decomposition,
                               list.events, list.most);
        }
    }
    events_fire(&feedback->workspace, &blast, list);
    if (feedback->log) {
        event_log_write(feedback->log, &feedback->world->clock, list.events, list.most);
    }
}

static void measure(void *owner, double *values) {
    const Feedback *feedback = owner;
    ranks_total(feedback->tallies, FEEDBACK_TALLIES, values);
    if (feedback->winds) {
        values[INJECTED_MASS] += winds_tally(feedback->winds, WIND_MASS);
        values[INJECTED_ENERGY] += winds_tally(feedback->winds, WIND_ENERGY);
    }
}

static bool rate_is_once(const Input *section) {
    const Input *rate = input_get(section, "rate");
    return !input_is_map(rate) && strcmp(input_text(rate), "once") == 0;
}

static double read_lifetime(const Input *section) {
    const Input *lifetime = input_get(section, "lifetime");
    if (!lifetime) {
        return 0;
    }
    if (!rate_is_once(section)) {
        input_fail(lifetime, "is the age of a star's one supernova, so it needs `rate: once`");
    }
    return input_number(lifetime);
}

static void read_yields(const World *world, const Input *enriches, double yields[MAX_SPECIES]) {
    for (int i = 0; i < input_count(enriches); i++) {
        const Input *entry = input_item(enriches, i);
        double share;
        const int which = species_read_number(world_find(world, &species_module), entry, &share);
        if (share < 0 || share > 1) {
            input_fail(entry, "is a share of the ejecta's mass, from 0 to 1, not %.15g", share);
        }
        yields[which] = share;
    }
}

static void feedback_declare(World *world, const Input *section) {
    world->traits.ageing_set = input_text(input_get(section, "particles"));
    world->traits.needs_even_bricks |= input_choice(input_get(section, "boundary")) != EDGE_EXACT;
}

static void *feedback_create(World *world, const Input *section) {
    Gas *gas = gas_needed(world, section);
    gas_require_heat(gas, section);
    ParticleSet *stars = particles_named(world, input_get(section, "particles"));
    const Input *rate = input_get(section, "rate");
    const bool explodes = input_is_map(rate) || strcmp(input_text(rate), "none") != 0;
    const bool cools = gas_cooling(gas).kind != COOLING_NONE;
    // Winds alone need of the grid what their stencil does.
    const EventRules rules = explodes ? event_rules_read(section, &world->units, cools)
                                      : (EventRules){.momentum_stencil = STENCIL_BOX27};
    event_rules_check_grid(world, section, &rules);
    Feedback *feedback = host_allocate(1, sizeof *feedback);
    *feedback =
        (Feedback){world,
                   section,
                   gas,
                   stars,
                   .rules = rules,
                   .explodes = explodes,
                   .rate = rate_create(rate, &world->units),
                   .lifetime = read_lifetime(section),
                   .last_start = -INFINITY,
                   .log = input_boolean(input_get(section, "log")) ? event_log_open(world) : NULL};
    read_yields(world, input_get(section, "enriches"), feedback->yields);
    feedback->birth_time = particle_set_add_column(stars, birth_time_column);
    feedback->initial_mass = particle_set_add_column(stars, initial_mass_column);
    ColumnRequest exploded = exploded_column; // at any rate, since a restart may change that
    exploded.hidden = !rate_is_once(section);
    feedback->exploded = particle_set_add_column(stars, exploded);
    catalog_add_history(&world->catalog,
                        (HistoryProduct){"", columns, FEEDBACK_TALLIES, measure, feedback});
    if (input_get(section, "winds")) {
        feedback->winds = winds_create(world, input_get(section, "winds"), stars, feedback->yields);
    }
    return feedback;
}

// A cluster may lie in one brick.
static int64_t feedback_memory_needed(const void *self) {
    const Feedback *feedback = self;
    return (feedback->explodes ? events_memory_needed(particle_set_expected(feedback->stars)) : 0) +
           (feedback->winds ? winds_memory_needed(feedback->winds) : 0);
}

static void feedback_allocate(void *self) {
    Feedback *feedback = self;
    feedback->counts = brick_allocate_zeroed(1, sizeof *feedback->counts);
    feedback->tallies = brick_sums(FEEDBACK_TALLIES);
    feedback->urgency = maxima_create(1);
    if (feedback->winds) {
        winds_allocate(feedback->winds);
    }
}

static void feedback_initialise(void *self) {
    Feedback *feedback = self;
    if (feedback->winds) {
        winds_measure_urgency(feedback->winds);
    }
    if (feedback->explodes && !feedback->world->restarted) {
        draw_events(feedback, 0);
    }
}

// The limits on the first step are found anew if what they rest on has changed.
static void feedback_refresh(void *self, Change *change) {
    Feedback *feedback = self;
    if (input_changed(change->keys, feedback->world->time, "cfl") ||
        input_changed(change->keys, feedback->section, "energy lifetime rate")) {
        device_fill(feedback->urgency, 0, 1, sizeof *feedback->urgency);
        if (feedback->explodes) {
            draw_events(feedback, 0);
        }
    }
    if (feedback->winds && input_changed(change->keys, feedback->section, "winds")) {
        winds_measure_urgency(feedback->winds);
    }
}

static StepLimit feedback_check(void *self) {
    const Feedback *feedback = self;
    const StepLimit supernovae = {1 / maximum_magnitude(feedback->urgency), INFINITY,
                                  "the next supernova"};
    const StepLimit winds = feedback->winds ? winds_check(feedback->winds) : supernovae;
    return winds.wanted < supernovae.wanted ? winds : supernovae;
}

static void feedback_list_state(void *self, SavedState *state) {
    Feedback *feedback = self;
    saved_add(state, (Saved){SAVED_NUMBER, &feedback->last_start}, "feedback/last_start");
    saved_add(state, (Saved){SAVED_MAXIMUM, feedback->urgency}, "feedback/urgency");
    for (int tally = 0; tally < FEEDBACK_TALLIES; tally++) {
        saved_add(state, (Saved){SAVED_SUM, &feedback->tallies[tally]}, "feedback/%s",
                  columns[tally]);
    }
    if (feedback->log) {
        saved_add(state, (Saved){SAVED_LOG, event_log_path(feedback->log)}, "feedback/log");
    }
    if (feedback->winds) {
        winds_list_state(feedback->winds, state);
    }
}

static void feedback_destroy(void *self) {
    Feedback *feedback = self;
    winds_destroy(feedback->winds);
    event_log_close(feedback->log);
    device_release((void *)feedback->rate.nodes);
    device_buffer_release(&feedback->events);
    fire_workspace_release(&feedback->workspace);
    free(feedback);
}

const Module feedback_module = {
    .key = "feedback",
    .section = &feedback_section,
    .declare = feedback_declare,
    .create = feedback_create,
    .memory_needed = feedback_memory_needed,
    .allocate = feedback_allocate,
    .initialise = feedback_initialise,
    .refresh = feedback_refresh,
    .check = feedback_check,
    .list_state = feedback_list_state,
    .destroy = feedback_destroy,
};
