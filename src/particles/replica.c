#include "particles/replica.h"

#include "core/memory.h"
#include "core/sorted.h"
#include "mpi/ranks.h"
#include "particles/replica_kernels.h"
#include "particles/set.h"
#include "particles/sort.h"

#include <stdlib.h>

_Static_assert(WORD_ID == 0, "records are sorted by their first word");

Replica replica_gather(ParticleSet *set) {
    const Store *store = set->store;
    const size_t size = (size_t)set->words * sizeof(Word);
    Word *own = host_resize(NULL, store->total, size);
    if (store->total > 0) {
        Word *records = device_reserve(&set->newborns, store->total, size);
        device_scan(store->spare_start, store->tiles.count, store->tiles.layout.size);
        replica_pack(store->tiles.slots, &(ReplicaArgs){store->tiles, store->spare_start, records});
        device_download(own, records, store->total, size);
    }
    const Records all = ranks_gather(own, store->total, size);
    free(own);
    qsort(all.data, (size_t)all.count, size, compare_integers);
    return (Replica){all.data, all.count, set->words, store->tiles.packing};
}

void replica_store(ParticleSet *set, const Replica *replica) {
    const size_t size = (size_t)set->words * sizeof(Word);
    Word *own = host_resize(NULL, replica->count, size);
    int64_t count = 0;
    for (int64_t i = 0; i < replica->count; i++) {
        const Word *record = &replica->records[i * set->words];
        int cell[3];
        cell_unpack(&replica->packing, record[WORD_CELL].bits, cell);
        if (box_contains(set->world->grid.brick, cell)) {
            memcpy(&own[count++ * set->words], record, size);
        }
    }
    Word *records = device_reserve(&set->newborns, count, size);
    device_upload(records, own, count, size);
    free(own);
    store_replace(set->store, records, count);
}
