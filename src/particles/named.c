#include "particles/named.h"

#include "core/memory.h"
#include "input/input.h"

ParticleSet *particles_named(const World *world, const Input *node) {
    const Particles *particles = world_find(world, &particles_module);
    ParticleSet *set = particles ? particles_find(particles, input_text(node)) : NULL;
    if (!set) {
        const int count = particles_set_count(particles);
        const char **names = host_allocate(count, sizeof *names);
        for (int i = 0; i < count; i++) {
            names[i] = particle_set_name(particles_set(particles, i));
        }
        input_fail(node, "there is no particle set \"%s\"%s", input_text(node),
                   suggest_ending(input_text(node), names, count));
    }
    return set;
}

ParticleSet *particles_listed(const World *world, const Input *list, int index) {
    const Input *node = input_item(list, index);
    ParticleSet *set = particles_named(world, node);
    for (int earlier = 0; earlier < index; earlier++) {
        if (particles_named(world, input_item(list, earlier)) == set) {
            input_fail(node, "names the set \"%s\" twice", input_text(node));
        }
    }
    return set;
}
