// The bytes as a Tipsy file, under each of the keys that change how one is read.
#include "fuzz.h"
#include "slices.h"

static const char *const settings[] = {
    "particles",
    "{path: particles, type: gas, bonsai_ids: false}",
    "{path: particles, type: dark}",
    "{path: particles, type: star, bonsai_ids: true}",
    "{path: particles, bonsai_ids: true}",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Input *nodes[LENGTH_OF(settings)];
    for (int i = 0; i < LENGTH_OF(settings); i++) {
        if (!nodes[i]) {
            nodes[i] = fuzz_node(&slices_key, settings[i]);
        }
        const ParticleFile file = {
            .node = nodes[i], .bytes = (const char *)data, .size = (int64_t)size};
        if (particle_tipsy_recognises(&file)) {
            slices_compare(file, particle_tipsy_read);
        }
    }
    return 0;
}
