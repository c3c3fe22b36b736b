#include "contacts/contact_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void index_load(const Work *work, int64_t item) {
    const Load *load = &work->loads[item];
    table_insert(&work->load_table, load_key(load->first, load->second), (int32_t)item);
}
ITEM_KERNEL(loads_index, Work, index_load)

// NULL if the two carried none.
KERNEL_FUNCTION const Load *find_load(const Work *work, int64_t first, int64_t second) {
    const IndexTable *table = &work->load_table;
    for (uint32_t entry = table_start(table, load_key(first, second)); table->entries[entry] >= 0;
         entry = table_next(table, entry)) {
        const Load *load = &work->loads[table->entries[entry]];
        if (load->first == first && load->second == second) {
            return load;
        }
    }
    return NULL;
}

// Whether a load names a pair's grains as b, a.
KERNEL_FUNCTION bool is_reversed(const Work *work, Pair pair) {
    if (pair.b < 0) {
        return false;
    }
    const double radius_a = work->places[pair.a].place.radius;
    const double radius_b = work->places[pair.b].place.radius;
    return radius_a == radius_b ? work->tags[pair.b].id < work->tags[pair.a].id
                                : radius_b < radius_a;
}

// What a contact needs to know of its second grain, or of its wall.
typedef struct {
    Tag tag;
    double velocity[3];
    double normal[3];
    double arm_length;
    double gap;
} Partner;

KERNEL_FUNCTION Partner meet_grain(const Work *work, const Place *own, int32_t seat) {
    const SeatedPlace other = work->places[seat];
    Partner partner = {work->tags[seat]};
    separation_of(&work->boxes, own->position, other.place.position, partner.normal);
    const double radii = own->radius + other.place.radius;
    const double distance = sqrt(dot_product(partner.normal, partner.normal));
    // Grains with one centre have no normal; any will do until the position sweeps part them.
    const bool apart = distance > 1e-12 * radii;
    const double to_unit = apart ? 1 / distance : 0;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        partner.normal[axis] = apart ? partner.normal[axis] * to_unit : axis == 0;
        partner.velocity[axis] = work->motions[seat].motion.velocity[axis];
    }
    partner.arm_length = apart ? distance / radii : 1e-12;
    partner.gap = distance - radii;
    return partner;
}

KERNEL_FUNCTION Partner meet_wall(const Work *work, const Place *own, int64_t id, int32_t number) {
    const Wall *wall = &work->walls[number];
    Partner partner = {{~(int64_t)number, {0}, wall->material}};
    double outward[3];
    const double distance = surface_distance(&wall->surface, own->position, own->radius, outward);
    FieldPoint point = {{0}, work->time, (uint64_t)id};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        partner.normal[axis] = -outward[axis];
        point.position[axis] = own->position[axis] - distance * outward[axis];
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        partner.velocity[axis] = field_evaluate(&wall->velocity[axis], &point);
    }
    partner.arm_length = 1;
    partner.gap = distance - own->radius;
    return partner;
}

KERNEL_FUNCTION void prepare_impulse(const Work *work, int64_t contact) {
    const Pair pair = work->pairs[contact];
    const Tag tag = work->tags[pair.a];
    const SeatedPlace own = work->places[pair.a];
    const Partner partner = pair.b >= 0 ? meet_grain(work, &own.place, pair.b)
                                        : meet_wall(work, &own.place, tag.id, ~pair.b);
    double relative[3];
    double pull[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        relative[axis] = partner.velocity[axis] - work->motions[pair.a].motion.velocity[axis];
        pull[axis] = partner.tag.pull[axis] - tag.pull[axis];
    }
    const double closing = dot_product(relative, partner.normal);
    const double resting = 2 * work->dt *
                           sqrt(greater(dot_product(tag.pull, tag.pull),
                                        dot_product(partner.tag.pull, partner.tag.pull)));
    const Law law = work->laws[tag.material * work->material_count + partner.tag.material];
    work->friction[contact] = law.friction;
    work->target[contact] = target_speed(law.restitution, partner.gap, closing,
                                         dot_product(pull, partner.normal), resting, work->dt);

    // A pair that has just bounced must not be given its impulse a second time.
    const bool reversed = is_reversed(work, pair);
    const Load *load = NULL;
    if (work->warm_time > 0 && closing <= resting) {
        load =
            find_load(work, reversed ? partner.tag.id : tag.id, reversed ? tag.id : partner.tag.id);
    }
    const double time = reversed ? -work->warm_time : work->warm_time;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        work->arm[axis][contact] = partner.normal[axis] * partner.arm_length;
        work->impulse[axis][contact] = load ? load->force[axis] * time : 0;
        if (pair.b < 0 && work->wall_velocity[axis]) {
            work->wall_velocity[axis][contact] = partner.velocity[axis];
        }
    }
}
ITEM_KERNEL(contacts_prepare_impulses, Work, prepare_impulse)

// Pushes are far smaller than a wall's curvature, so its tangent plane stands in for it.
KERNEL_FUNCTION void prepare_push(const Work *work, int64_t contact) {
    const Pair pair = work->pairs[contact];
    work->push[contact] = 0;
    if (pair.b >= 0) {
        return;
    }
    const Place own = work->places[pair.a].place;
    double outward[3];
    const double distance =
        surface_distance(&work->walls[~pair.b].surface, own.position, own.radius, outward);
    double normal[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = -outward[axis] * work->boxes.axis[axis].used;
        work->arm[axis][contact] = normal[axis];
    }
    work->wall_level[contact] = dot_product(normal, own.position) + distance;
}
ITEM_KERNEL(contacts_prepare_pushes, Work, prepare_push)

KERNEL_FUNCTION int64_t cell_number_at(const Grid *grid, const double position[3]) {
    int cell[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double cells = grid->cells[axis];
        double index = floor((position[axis] - grid->lower[axis]) / grid->spacing[axis]);
        if (grid_is_periodic(grid, axis)) {
            index -= cells * floor(index / cells);
        }
        cell[axis] = (int)lesser(greater(index, 0), cells - 1);
    }
    return grid_cell_number(grid, cell);
}

// Of the ranks that have solved a contact, the owner of its first grain keeps the load.
KERNEL_FUNCTION void keep_load(const Work *work, int64_t contact) {
    const double impulse[3] = {work->impulse[0][contact], work->impulse[1][contact],
                               work->impulse[2][contact]};
    if (impulse[0] == 0 && impulse[1] == 0 && impulse[2] == 0) {
        return;
    }
    const Pair pair = work->pairs[contact];
    const int64_t id_a = work->tags[pair.a].id;
    const int64_t id_b = pair.b < 0 ? pair.b : work->tags[pair.b].id;
    const bool reversed = is_reversed(work, pair);
    const int32_t keeper = reversed ? pair.b : pair.a;
    if (work->tags[keeper].origin >= work->own_count) {
        return;
    }
    const double rate = (reversed ? -1 : 1) * (1 - work->excess) / work->dt;
    const Load load = {reversed ? id_b : id_a,
                       reversed ? id_a : id_b,
                       cell_number_at(&work->grid, work->places[keeper].place.position),
                       {impulse[0] * rate, impulse[1] * rate, impulse[2] * rate}};
    work->loads[atomic_add(&work->report->loads, 1)] = load;
}
ITEM_KERNEL(contacts_keep_loads, Work, keep_load)

KERNEL_FUNCTION void sum_on_wall(const WallForceArgs *args, int64_t item) {
    const Load *load = &args->loads[item];
    for (int axis = 0; axis < 3 && load->second < 0 && ~load->second < args->wall_count; axis++) {
        exact_sum_add(&args->forces[3 * ~load->second + axis], load->force[axis]);
    }
}
ITEM_KERNEL(loads_sum_on_walls, WallForceArgs, sum_on_wall)

KERNEL_FUNCTION void slide_load(const LoadSlide *slide, int64_t item) {
    const Box box = grid_box(&slide->grid);
    int cell[3];
    box_cell(box, slide->loads[item].cell, cell);
    cell[slide->grid.window.axis] -= slide->way;
    if (box_contains(box, cell)) {
        slide->loads[item].cell = grid_cell_number(&slide->grid, cell);
    }
}
ITEM_KERNEL(loads_slide, LoadSlide, slide_load)
