#include "particles/newborn.h"

#include "particles/set.h"
#include "particles/sort.h"

int64_t newborns_memory_needed(const ParticleSet *set, int64_t count) {
    return store_memory_needed(count, 0, set->words);
}

Newborns newborns_prepare(ParticleSet *set, int64_t count) {
    Word *records = device_reserve(&set->newborns, count * set->words, sizeof *records);
    device_fill(records, 0, count * set->words, sizeof *records);
    return (Newborns){records, set->words, set->store->tiles.packing, count};
}

void newborns_add(ParticleSet *set, Newborns newborns) {
    store_inject(set->store, newborns.records, newborns.count);
}
