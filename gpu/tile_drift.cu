// The drift with one block a tile. While a tile is still in cache, the block copies its leavers out
// and fills their holes from the tile's end, so the sort has only to append the arrivals.
#include "gpu/launch.cuh"

extern "C" {
#include "particles/sort_kernels.h"
}

namespace {

enum { THREADS = 256, BLOCKS_AT_ONCE = 6, MOST_LEAVERS = 1024, STAYS = -1, NO_ROOM = -1 };

// Places are counted from the tile's start. Leaver k cuts off the kth place from the tile's end.
struct Departures {
    int count;
    int64_t first_record;
    int place[MOST_LEAVERS];
    int leaver_at_end[MOST_LEAVERS]; // which leaver was at the kth place from the end, or STAYS
};

// Follows the same chains as sort_close_holes.
__device__ int filler_of(const Departures &leaving, int leaver, int count) {
    while (leaving.leaver_at_end[leaver] != STAYS) {
        leaver = leaving.leaver_at_end[leaver];
    }
    return count - 1 - leaver;
}

// A thread takes one word of one leaver. Fillers are only read, but for their ids, and each belongs
// to one hole, so no barrier is needed.
__device__ void copy_out_and_close(const LeaveArgs &args, const Departures &leaving, int64_t start,
                                   int count) {
    const int words = args.tiles.words;
    Word *records = args.records + leaving.first_record * words;
    for (int item = threadIdx.x; item < leaving.count * words; item += THREADS) {
        const int leaver = item / words;
        const int word = item - leaver * words;
        const int hole = leaving.place[leaver];
        const int filler = hole < count - leaving.count ? filler_of(leaving, leaver, count) : hole;
        Word *column = args.tiles.column[word] + start;
        const Word gone = column[hole];
        const Word moved = column[filler];
        records[item] = gone;
        column[hole] = moved;
        if (word == WORD_ID) {
            column[filler].whole = NO_PARTICLE;
        }
    }
}

// The requests that succeed all come before those that fail, so the records have no gaps.
__device__ int64_t claim_records(const LeaveArgs &args, int count) {
    if (count > MOST_LEAVERS) {
        return NO_ROOM;
    }
    const int64_t first = atomic_add(&args.report->asked, count);
    if (first + count > args.record_room) {
        return NO_ROOM;
    }
    atomic_add(&args.report->copied, count);
    return first;
}

__global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE)
    tile_drift_kernel(const __grid_constant__ LeaveArgs args) {
    __shared__ Departures leaving;
    __shared__ Box cells;
    const Tiles &tiles = args.tiles;
    const int64_t tile = blockIdx.x;
    const int64_t start = tiles.start[tile];
    const int count = static_cast<int>(tiles.count[tile]);
    if (threadIdx.x == 0) {
        int index[3];
        box_cell(tiles.layout.box, tile, index);
        cells = grid_tile_cells(&tiles.grid, index);
        leaving.count = 0;
    }
    for (int k = threadIdx.x; k < MOST_LEAVERS; k += THREADS) {
        leaving.leaver_at_end[k] = STAYS;
    }
    __syncthreads();

    for (int place = threadIdx.x; place < count; place += THREADS) {
        int cell[3];
        cell_unpack(&tiles.packing, tiles.column[WORD_CELL][start + place].bits, cell);
        if (motion_drift(&tiles, &args.drift, start + place, cell, cells)) {
            continue;
        }
        const int leaver = atomic_add_32(&leaving.count, 1);
        if (leaver >= MOST_LEAVERS) {
            list_leaver(&args, start + place, tile);
            continue;
        }
        leaving.place[leaver] = place;
        if (count - 1 - place < MOST_LEAVERS) {
            leaving.leaver_at_end[count - 1 - place] = leaver;
        }
    }
    __syncthreads();

    if (leaving.count == 0) {
        return;
    }
    if (threadIdx.x == 0) {
        leaving.first_record = claim_records(args, leaving.count);
    }
    __syncthreads();

    if (leaving.first_record == NO_ROOM) {
        for (int k = threadIdx.x; k < leaving.count && k < MOST_LEAVERS; k += THREADS) {
            list_leaver(&args, start + leaving.place[k], tile);
        }
        return;
    }
    copy_out_and_close(args, leaving, start, count);
    if (threadIdx.x == 0) {
        tiles.count[tile] = count - leaving.count;
    }
}

} // namespace

void tile_drift_gpu(const LeaveArgs *args) {
    launch("tile_drift", tile_drift_kernel, args->tiles.layout.size, THREADS, *args);
}
