#include "contacts/contact_kernels.h"

#include "core/kernel.h"

// A grain has met the other side of a concave corner if, in one drift, a wall's normal has turned
// by more than 25 degrees and the grain has sunk in by this share of its radius.
#define CORNER_COSINE 0.9
#define CORNER_OVERLAP 0.01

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

// A grain cannot move along an unused axis, so a wall that leans that way acts along the others.
// Turns the normal into them, and returns the gap along it. With nothing to turn to, as for a table
// under a plane of grains, both stay as they are.
KERNEL_FUNCTION double confine(const Boxes *boxes, double gap, double normal[3]) {
    double within[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        within[axis] = normal[axis] * boxes->axis[axis].used;
    }
    const double square = dot_product(within, within);
    if (square == 0 || square == dot_product(normal, normal)) {
        return gap;
    }
    const double length = sqrt(square);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = within[axis] / length;
    }
    return gap / length;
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
    partner.gap = confine(&work->boxes, distance - own->radius, partner.normal);
    return partner;
}

KERNEL_FUNCTION void prepare_impulse(const Work *work, int64_t contact, Pair pair, bool at_wall) {
    const Tag tag = work->tags[pair.a];
    const SeatedPlace own = work->places[pair.a];
    const Partner partner = at_wall ? meet_wall(work, &own.place, tag.id, ~pair.b)
                                    : meet_grain(work, &own.place, pair.b);
    double relative[3];
    double pull[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        relative[axis] = partner.velocity[axis] - work->motions[pair.a].motion.velocity[axis];
        pull[axis] = partner.tag.pull[axis] - tag.pull[axis];
    }
    const double closing = dot_product(relative, partner.normal);
    const double resting = 2 * work->load_time *
                           sqrt(greater(dot_product(tag.pull, tag.pull),
                                        dot_product(partner.tag.pull, partner.tag.pull)));
    const Law law = work->laws[tag.material * work->material_count + partner.tag.material];
    if (work->friction) {
        work->friction[contact] = law.friction;
    }
    const double drawn = dot_product(pull, partner.normal);
    // Heat keeps a pair bouncing if its thermal speed is more than the pull adds in a step.
    const double inverse_masses =
        own.place.inverse_mass + (at_wall ? 0 : work->places[pair.b].place.inverse_mass);
    const bool thermal =
        law.restitution == 1 && work->kT * inverse_masses > 0.25 * resting * resting;
    work->target[contact] =
        thermal ? thermal_target_speed(partner.gap, closing, drawn, work->dt)
                : target_speed(law.restitution, partner.gap, closing, drawn, resting, work->dt);

    // A pair that has just bounced must not be given its impulse a second time.
    const bool reversed = is_reversed(work, pair);
    const Load *load = NULL;
    if (work->warm_time > 0 && closing <= resting && !thermal) {
        load =
            find_load(work, reversed ? partner.tag.id : tag.id, reversed ? tag.id : partner.tag.id);
    }
    const double sign = reversed ? -1 : 1;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        work->arm[axis][contact] = partner.normal[axis] * partner.arm_length;
        const double force = load ? sign * load->force[axis] : 0;
        work->impulse[axis][contact] = force * work->warm_time;
        if (work->last_load[axis]) {
            work->last_load[axis][contact] = force;
        }
        if (at_wall && work->wall_velocity[axis]) {
            work->wall_velocity[axis][contact] = partner.velocity[axis];
        }
    }
}

KERNEL_FUNCTION void prepare_or_list(const Work *work, int64_t contact) {
    const Pair pair = work->pairs[contact];
    if (pair.b >= 0) {
        prepare_impulse(work, contact, pair, false);
    } else {
        work->at_walls[atomic_add_32(&work->report->wall_contacts, 1)] = (int32_t)contact;
    }
}
ITEM_KERNEL(contacts_prepare_impulses, Work, prepare_or_list)

KERNEL_FUNCTION void prepare_wall_impulses(const Work *work, int64_t worker) {
    for (int64_t i = worker; i < work->report->wall_contacts; i += wall_workers(work)) {
        prepare_impulse(work, work->at_walls[i], work->pairs[work->at_walls[i]], true);
    }
}
ITEM_KERNEL(walls_prepare_impulses, Work, prepare_wall_impulses)

// A formula may be a sheet with grains on both sides, where its sign never tells of a passage. This
// does, from the plane of a contact that is ready for the pushes.
KERNEL_FUNCTION void check_sheet(const Work *work, int64_t contact, const double position[3]) {
    const Pair pair = work->pairs[contact];
    const double normal[3] = {work->arm[0][contact], work->arm[1][contact], work->arm[2][contact]};
    if (work->walls[~pair.b].surface.kind == SURFACE_FORMULA &&
        dot_product(normal, position) > work->wall_level[contact] &&
        work->tags[pair.a].origin < work->own_count) {
        report_behind_wall(work, ~pair.b, work->tags[pair.a].id);
    }
}

// Pushes are far smaller than a wall's curvature, so its tangent plane stands in for it.
KERNEL_FUNCTION void prepare_push(const Work *work, int64_t contact) {
    const Pair pair = work->pairs[contact];
    const Place own = work->places[pair.a].place;
    double outward[3];
    const double distance =
        surface_distance(&work->walls[~pair.b].surface, own.position, own.radius, outward);
    const double gap = confine(&work->boxes, distance - own.radius, outward);
    double normal[3];
    double agreement = 0; // with the normal before the drift
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = -outward[axis] * work->boxes.axis[axis].used;
        agreement += normal[axis] * work->arm[axis][contact];
        work->arm[axis][contact] = normal[axis];
    }
    const bool can_push = dot_product(normal, normal) > 0;
    work->wall_level[contact] =
        can_push ? dot_product(normal, own.position) + (gap + own.radius) : INFINITY;
    if (agreement < CORNER_COSINE && gap < -CORNER_OVERLAP * own.radius &&
        work->walls[~pair.b].surface.kind == SURFACE_FORMULA) {
        atomic_raise(&work->gauges[GRAIN_IN_CORNER], (uint64_t)~pair.b + 1);
    }
    if (agreement < 0) {
        check_sheet(work, contact, work->grains[work->tags[pair.a].origin].place.position);
    }
}

KERNEL_FUNCTION void prepare_wall_pushes(const Work *work, int64_t worker) {
    for (int64_t i = worker; i < work->report->wall_contacts; i += wall_workers(work)) {
        prepare_push(work, work->at_walls[i]);
    }
}
ITEM_KERNEL(walls_prepare_pushes, Work, prepare_wall_pushes)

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
    const double rate = (1 - work->excess) / work->load_time;
    double force[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        force[axis] = work->impulse[axis][contact] * rate;
        if (work->last_load[axis]) {
            force[axis] += work->last_load[axis][contact] * (1 - work->dt / work->load_time);
        }
    }
    if (force[0] == 0 && force[1] == 0 && force[2] == 0) {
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
    const double sign = reversed ? -1 : 1;
    const Load load = {reversed ? id_b : id_a,
                       reversed ? id_a : id_b,
                       cell_number_at(&work->grid, work->places[keeper].place.position),
                       {sign * force[0], sign * force[1], sign * force[2]}};
    work->loads[atomic_add(&work->report->loads, 1)] = load;
}

KERNEL_FUNCTION void finish_contact(const Work *work, int64_t contact) {
    const Pair pair = work->pairs[contact];
    if (pair.b < 0) {
        check_sheet(work, contact, work->places[pair.a].place.position);
    }
    keep_load(work, contact);
}
ITEM_KERNEL(contacts_finish, Work, finish_contact)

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
