#include "bodies.h"

#include "core/memory.h"
#include "core/random.h"

enum { CLUMPS = 12 };

static double draw(int subject, int which) {
    return random_pair(random_stream(1, "bodies"), (uint64_t)subject, (uint64_t)which).first;
}

static void add_plummer_offset(double position[3], int body, double scale) {
    const double radius = scale / sqrt(pow(0.999 * draw(body, 0), -2.0 / 3) - 1);
    const double cosine = 2 * draw(body, 1) - 1;
    const double azimuth = 2 * PI * draw(body, 2);
    position[0] += radius * sqrt(1 - cosine * cosine) * cos(azimuth);
    position[1] += radius * sqrt(1 - cosine * cosine) * sin(azimuth);
    position[2] += radius * cosine;
}

Body *bodies_make(SystemKind kind, int count) {
    static Body *bodies;
    bodies = host_resize(bodies, count, sizeof *bodies);
    const int side = (int)ceil(cbrt(count) - 1e-9);
    for (int i = 0; i < count; i++) {
        bodies[i] = (Body){.point.mass = 1.0 / count, .id = (1LL << 40) + 3 * i};
        double *position = bodies[i].point.position;
        const int site[3] = {i % side, i / side % side, i / side / side};
        for (int axis = 0; axis < 3 && kind != SYSTEM_PLUMMER; axis++) {
            position[axis] = kind == SYSTEM_LATTICE
                                 ? (double)site[axis] / side
                                 : draw(kind == SYSTEM_CLUMPS ? i % CLUMPS : i, 3 + axis);
        }
        if (kind == SYSTEM_PLUMMER) {
            add_plummer_offset(position, i, 3 * PI / 16);
        } else if (kind == SYSTEM_CLUMPS) {
            add_plummer_offset(position, i, 0.01 * (1 + i % CLUMPS));
            bodies[i].point.mass *= 2 * draw(i, 6);
        }
    }
    return bodies;
}

static Pull *fetch_pulls(Body *bodies, Pull *pulls, int count) {
    Pull *fetched = host_allocate(count, sizeof *fetched);
    device_download(fetched, pulls, count, sizeof *pulls);
    device_release(pulls);
    device_release(bodies);
    return fetched;
}

Pull *bodies_direct(GravityLaw law, const Body *bodies, int count) {
    Body *copy = device_allocate_copy(bodies, count, sizeof *bodies);
    Pull *pulls = device_allocate(count, sizeof *pulls);
    Direct direct = {0};
    direct_accelerate(&direct, law, copy, count, (Share){0, 1}, pulls);
    direct_release(&direct);
    return fetch_pulls(copy, pulls, count);
}

Pull *bodies_tree(GravityLaw law, TreeAccuracy accuracy, const Body *bodies, int count, int shares,
                  TreeWork *work) {
    Body *copy = device_allocate_copy(bodies, count, sizeof *bodies);
    Pull *pulls = device_allocate(count, sizeof *pulls);
    Tree *tree = tree_create(law, accuracy);
    for (int share = 0; share < shares; share++) {
        const TreeWork done = tree_accelerate(tree, copy, count, (Share){share, shares}, pulls);
        if (work) {
            *work = done;
        }
    }
    tree_destroy(tree);
    return fetch_pulls(copy, pulls, count);
}

Difference pulls_difference(const Pull *pulls, const Pull *exact, int count) {
    Difference error = {0, 0};
    Difference size = {0, 0};
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            error.acceleration = hypot(error.acceleration,
                                       pulls[i].acceleration[axis] - exact[i].acceleration[axis]);
        }
        error.potential = hypot(error.potential, pulls[i].potential - exact[i].potential);
        size.acceleration = hypot(size.acceleration, pull_magnitude(&exact[i]));
        size.potential = hypot(size.potential, exact[i].potential);
    }
    return (Difference){error.acceleration / size.acceleration, error.potential / size.potential};
}
