#include "particles/ids.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/sorted.h"
#include "mpi/ranks.h"

#include <stdlib.h>

// Equal ids meet on the rank that their hash names.
int64_t ids_find_repeat(const int64_t *ids, int64_t count) {
    int *destinations = host_resize(NULL, count, sizeof *destinations);
    for (int64_t i = 0; i < count; i++) {
        destinations[i] = (int)(random_mix((uint64_t)ids[i]) % (uint64_t)ranks_count());
    }
    const Records met = ranks_send(ids, destinations, count, sizeof *ids);
    free(destinations);
    int64_t *sorted = met.data;
    qsort(sorted, (size_t)met.count, sizeof *sorted, compare_integers);
    uint64_t complement = 0;
    for (int64_t i = 1; i < met.count && !complement; i++) {
        complement = sorted[i] == sorted[i - 1] ? ~(uint64_t)sorted[i] : 0;
    }
    free(sorted);
    ranks_maximum(&complement, 1);
    return (int64_t)~complement;
}
