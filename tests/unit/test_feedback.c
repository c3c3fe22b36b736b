#include "unit.h"

#include "feedback/fire.h"
#include "feedback/fire_kernels.h"
#include "feedback/rate.h"

#include <stdlib.h>

static const double centre[3] = {0.5, 0.5, 0.5};

// 1 for a face's neighbour, 2 for an edge's, 3 for a corner's.
static int steps_from_centre(int cell) {
    int offset[3];
    near_offset(cell, offset);
    return abs(offset[0]) + abs(offset[1]) + abs(offset[2]);
}

TEST(centred_stencils_have_their_known_weights) {
    const double points[] = {64, 28, 4, 0};
    const double box[] = {0, 0.05571222, 0.03939449, 0.02412410};
    NearStencil sphere27;
    NearStencil box27;
    near_stencil(STENCIL_SPHERE27, centre, &sphere27);
    near_stencil(STENCIL_BOX27, centre, &box27);
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        const int steps = steps_from_centre(cell);
        ck_assert_double_eq_tol(sphere27.cells[cell].weight, points[steps] / 280, 1e-15);
        ck_assert_double_eq_tol(box27.cells[cell].weight, box[steps], 1e-8);
    }
}
END_TEST

static int sphere_cells(double fraction) {
    const Box around = {{-4, -4, -4}, {5, 5, 5}};
    int count = 0;
    for (int place = 0; place < box_volume(around); place++) {
        int offset[3];
        box_cell(around, place, offset);
        count += in_sphere((double[]){fraction, fraction, fraction}, offset);
    }
    return count;
}

TEST(the_sphere_has_its_known_sizes) {
    ck_assert_int_eq(sphere_cells(0.5), 93);
    ck_assert_int_eq(sphere_cells(0), 136);
}
END_TEST

// On faces, centres and sample points, a rounding away from them, and anywhere.
static double awkward_fraction(uint64_t seed) {
    const double special[] = {0, 0x1p-60, 0.125, 0.5 - 0x1p-54, 0.5, 0.5 + 0x1p-53, 1 - 0x1p-53};
    const RandomPair random = random_pair(2, seed, 0);
    return random.first < 0.5 ? special[random_mix(seed) % LENGTH_OF(special)] : random.second;
}

static void check_near_stencil(StencilKind kind, const Event *event, Box footprint) {
    NearStencil stencil;
    near_stencil(kind, event->fraction, &stencil);
    double weights = 0;
    double lengths = 0;
    double net[3] = {0};
    for (int cell = 0; cell < NEAR_CELLS; cell++) {
        const Share *share = &stencil.cells[cell];
        int offset[3];
        near_offset(cell, offset);
        ck_assert(share->member ? box_contains(footprint, offset) : share->weight == 0);
        weights += share->weight;
        lengths += length_of(share->push);
        for (int axis = 0; axis < 3; axis++) {
            net[axis] += share->push[axis];
        }
    }
    ck_assert_double_eq_tol(weights, 1, 1e-14);
    ck_assert_double_eq_tol(lengths, kind != STENCIL_CIC, 1e-14);
    ck_assert_double_lt(length_of(net), 1e-15);
}

TEST(stencils_sum_to_one_push_nowhere_and_stay_in_their_footprint) {
    const Box around = {{-3, -3, -3}, {4, 4, 4}};
    for (uint64_t seed = 0; seed < 900; seed += 3) {
        const Event event = {.fraction = {awkward_fraction(seed), awkward_fraction(seed + 1),
                                          awkward_fraction(seed + 2)}};
        for (StencilKind kind = STENCIL_CIC; kind <= STENCIL_BOX27; kind++) {
            const Box footprint = event_footprint(&event, &(EventRules){MODEL_THERMAL, kind});
            if (kind != STENCIL_SPHERE) {
                check_near_stencil(kind, &event, footprint);
                continue;
            }
            for (int place = 0; place < box_volume(around); place++) {
                int offset[3];
                box_cell(around, place, offset);
                ck_assert(!in_sphere(event.fraction, offset) || box_contains(footprint, offset));
            }
        }
    }
}
END_TEST

TEST(poisson_draws_have_the_mean_and_variance) {
    enum { DRAWS = 20000 };
    const double means[] = {0.01, 3, 499, 501, 1e9};
    for (int i = 0; i < LENGTH_OF(means); i++) {
        double sum = 0;
        double squares = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            const double excess = poisson_draw(means[i], random_pair(3, i, draw)) - means[i];
            sum += excess;
            squares += excess * excess;
        }
        ck_assert_double_eq_tol(sum / DRAWS, 0, 4 * sqrt(means[i] / DRAWS));
        ck_assert_double_eq_tol(squares / DRAWS / means[i], 1,
                                4 * sqrt((2 + 1 / means[i]) / DRAWS));
    }
}
END_TEST

enum { SIDE = 10, CELLS = SIDE * SIDE * SIDE, EVENTS = 200 };

// Rough gas, in which the hybrid model takes both of its branches.
static Blast rough_blast(void) {
    Blast blast = {
        .rules = {MODEL_HYBRID, STENCIL_CIC, STENCIL_BOX27, EDGE_EXACT, true, 50, 0.1, 1, 3, 4},
        .grid = {.cells = {SIDE, SIDE, SIDE}, .spacing = {1, 1, 1}},
        .tallies = exact_sums_create(FEEDBACK_TALLIES)};
    blast.grid.brick = grid_box(&blast.grid);
    blast.gas = (GasField){.layout = box_layout(blast.grid.brick),
                           .law = {1.5, 0.5, 2, {1, 1, 1}},
                           .fastest = device_allocate_zeroed(1, sizeof(uint64_t))};
    double values[GAS_VARIABLES * CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        const RandomPair random = random_pair(4, cell, 0);
        const GasVector primitive = {{0.1 + 2 * random.first, random.second, 0, 0, 1}};
        gas_store(values, CELLS, cell, conserved_of(primitive, &blast.gas.law));
    }
    blast.gas.values = device_allocate_copy(values, CELLS, sizeof(GasVector));
    return blast;
}

// The first fifty coincide. Ids fall along the list.
static Event *crowd(void) {
    Event events[EVENTS];
    for (int i = 0; i < EVENTS; i++) {
        events[i] = (Event){(EVENTS - i) * 1000000007LL, 1 + i % 3, 0.1, {i % 5, 0, -1}};
        for (int axis = 0; axis < 3; axis++) {
            const double place = SIDE * random_pair(5, i < 50 ? 0 : i, axis).first;
            events[i].cell[axis] = (int)place;
            events[i].fraction[axis] = place - floor(place);
        }
    }
    return device_allocate_copy(events, EVENTS, sizeof *events);
}

static void assert_same_gas(const Blast *one, const Blast *other) {
    uint64_t bits[2][GAS_VARIABLES * CELLS];
    device_download(bits[0], one->gas.values, CELLS, sizeof(GasVector));
    device_download(bits[1], other->gas.values, CELLS, sizeof(GasVector));
    ck_assert(memcmp(bits[0], bits[1], sizeof bits[0]) == 0);
}

TEST(overlapping_events_equal_the_same_applied_singly_with_any_team) {
    FireWorkspace workspace = {0};
    const Blast singly = rough_blast();
    Event *events = crowd();
    for (int i = EVENTS - 1; i >= 0; i--) {
        events_fire(&workspace, &singly, &events[i], 1);
    }
    ck_assert_double_gt(wide_to_double(exact_sum_read(&singly.tallies[COUNT_RESOLVED])), 20);
    ck_assert_double_gt(wide_to_double(exact_sum_read(&singly.tallies[COUNT_UNRESOLVED])), 20);

    for (int64_t team = 1; team < 100000; team *= 100) {
        const Firing firing = {rough_blast(),
                               crowd(),
                               EVENTS,
                               device_allocate_zeroed(512, 8),
                               3,
                               device_allocate_zeroed(1, 8)};
        events_fire_ordered(team, &firing);
        assert_same_gas(&singly, &firing.blast);
    }
    const Blast together = rough_blast();
    events_fire(&workspace, &together, crowd(), EVENTS);
    assert_same_gas(&singly, &together);
}
END_TEST
