#include "particles/replica_kernels.h"

#include "core/kernel.h"

KERNEL_FUNCTION void pack_whole_record(const ReplicaArgs *args, int64_t slot) {
    const Tiles *tiles = &args->tiles;
    if (slot_is_empty(tiles, slot)) {
        return;
    }
    const int64_t tile = tile_of_slot(tiles, slot);
    const int64_t place = args->packed_start[tile] + slot - tiles->start[tile];
    for (int word = 0; word < tiles->words; word++) {
        args->records[place * tiles->words + word] = tiles->column[word][slot];
    }
}
ITEM_KERNEL(replica_pack, ReplicaArgs, pack_whole_record)
