// The text as particles in CSV.
#include "fuzz.h"
#include "slices.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Input *node;
    if (!node) {
        node = fuzz_node(&slices_key, "particles");
    }
    if (size > 0) {
        const ParticleFile file = {.node = node,
                                   .bytes = (const char *)data,
                                   .size = (int64_t)size,
                                   .first_reading = true};
        slices_compare(file, particle_csv_read);
    }
    return 0;
}
