// Keeps the particles sorted by tile, incrementally. Few change tile in a step, so a full sort
// would be wasted.
//
//   1. The drift lists the particles that leave their tiles, the *leavers*.
//      With several ranks, a census counts those for each.
//   2. They are copied out as records, and each hole is filled from the end of its tile.
//   3. Each record is appended to its new tile. If one is full, the store is laid out anew.
//   4. Records for other bricks are sent to their ranks, and appended there.
//
// The order within a tile is arbitrary, and no result may depend on it.
#include "particles/sort.h"

#include "core/memory.h"
#include "mpi/ranks.h"
#include "mpi/reports.h"
#include "particles/sort_kernels.h"

#include <stdlib.h>

// A large set of new particles is sent to its ranks in up to INJECTION_ROUNDS rounds, of at least
// SMALLEST_ROUND records each.
enum { INJECTION_ROUNDS = 32, SMALLEST_ROUND = 1 << 14 };

enum { MAX_CENSUS_ITEMS = 1 << 15 };

static const int unshifted[3];

static size_t record_size(const Store *store) {
    return (size_t)store->tiles.words * sizeof(Word);
}

static LeaveArgs leave_args(const Store *store) {
    return (LeaveArgs){.tiles = store->tiles,
                       .report = store->report,
                       .listed_slot = store->spare[0],
                       .listed_tile = store->spare[1],
                       .records = store->records.memory,
                       .record_room = store->records.bytes / (int64_t)record_size(store)};
}

// The report goes to the host with the next collection. `given` records that are to
// be added take the place of a drift's leavers.
static void post_report(Store *store, Word *records, int64_t given, const int shift[3]) {
    const bool alone = ranks_count() == 1;
    if (!alone) {
        CensusArgs args = {leave_args(store),
                           given,
                           {shift[0], shift[1], shift[2]},
                           store->owners,
                           min_int(records ? given : store->total, MAX_CENSUS_ITEMS)};
        args.leaving.records = records ? records : args.leaving.records;
        sort_take_census(args.stride, &args);
    }
    report_post((PostedReport){store->seen, store->report, sort_report_bytes(ranks_count()),
                               SORT_AGREED_WORDS});
}

static SortReport take_report(const Store *store) {
    reports_collect();
    device_fill(store->report, 0, 1, sort_report_bytes(ranks_count()));
    return *store->seen;
}

void store_drift(Store *store, Drift drift) {
    LeaveArgs args = leave_args(store);
    args.drift = drift;
    if (device_is_gpu() && store->even) {
        tile_drift_gpu(&args);
    } else {
        sort_drift(store->tiles.slots, &args);
    }
    post_report(store, NULL, 0, unshifted);
}

// Room for `count` records, of which the first `kept` are there already.
static void extend_records(Store *store, int64_t kept, int64_t count) {
    const size_t size = record_size(store);
    if (count * (int64_t)size > store->records.bytes) {
        DeviceBuffer larger = {0};
        device_reserve(&larger, min_int(count + count / 4 + 64, store->capacity), size);
        device_copy(larger.memory, store->records.memory, kept, size);
        device_buffer_release(&store->records);
        store->records = larger;
    }
}

// Takes the leavers out of the store and into its records. Returns their number.
static int64_t collect_leavers(Store *store) {
    const SortReport report = take_report(store);
    const int64_t count = report.copied + report.listed;
    if (report.listed > 0) {
        extend_records(store, report.copied, count);
        LeaveArgs args = leave_args(store);
        args.records += report.copied * store->tiles.words;
        sort_copy_out(report.listed, &args);
        sort_close_holes(report.listed, &args);
    }
    store->total -= count;
    return count;
}

// Makes sure that a store of one tile has room for so many more.
static void make_room(Store *store, int64_t count) {
    if (store->total + count > store->tiles.slots) {
        int64_t *extra = device_allocate_copy(&count, 1, sizeof count);
        store_reserve(store, extra);
        device_release(extra);
    }
}

// Puts records in their tiles, and those for other ranks in the outbox. With several ranks, the
// census has told how many are `staying`. A single tile then needs no report.
static void deliver(Store *store, ArriveArgs args, int64_t count, int64_t staying) {
    if (count == 0) {
        return;
    }
    const bool sure = args.counted && store->tiles.layout.size == 1;
    if (sure) {
        make_room(store, staying);
    }
    args.tiles = store->tiles;
    args.delayed = device_reserve(&store->delayed, count, sizeof(Delayed));
    sort_arrive(count, &args);
    SortReport report = {0};
    if (!sure) {
        device_download(&report, store->report, 1, sizeof report);
        device_fill(store->report, 0, 1, sizeof report);
    }
    store->total += staying - report.removed;
    store->left_count += report.removed;
    if (report.waiting > 0) {
        // The tiles' counts include the waiting records, so the new layout has room for them.
        store_reserve(store, NULL);
        args.tiles = store->tiles;
        sort_insert_waiting(report.waiting, &args);
    }
}

// Gives each rank's records their place in the outbox. Returns how many they are in all.
static int64_t lay_out_outbox(Store *store, ArriveArgs *args) {
    int64_t *starts = host_allocate(ranks_count() + 1, sizeof *starts);
    for (int rank = 0; rank < ranks_count(); rank++) {
        starts[rank + 1] = starts[rank] + sort_report_ranks(store->seen)[rank];
    }
    const int64_t outgoing = starts[ranks_count()];
    if (outgoing > 0) {
        args->next_place = device_reserve(
            &store->outbox, ranks_count() + outgoing * store->tiles.words, sizeof(Word));
        args->outbox = (Word *)args->next_place + ranks_count();
        device_upload(args->next_place, starts, ranks_count(), sizeof *starts);
    }
    free(starts);
    return outgoing;
}

// Only particles that jump over a whole brick make the ranks meet at a barrier.
static void migrate(Store *store, ArriveArgs args) {
    const int64_t *counts = sort_report_ranks(store->seen);
    const int64_t arriving = store->seen->any_go_far
                                 ? route_plan(store->route, counts)
                                 : route_plan_near(store->route, counts, &store->neighbours);
    args.records = device_reserve(&store->inbox, arriving, record_size(store));
    memset(args.shift, 0, sizeof args.shift);
    route_send(store->route, args.records, args.outbox, record_size(store));
    deliver(store, args, arriving, arriving);
}

// With several ranks, the records' census has been collected.
static void distribute(Store *store, Word *records, int64_t count, const int shift[3]) {
    ArriveArgs args = {.shift = {shift[0], shift[1], shift[2]},
                       .report = store->report,
                       .records = records,
                       .counted = ranks_count() > 1,
                       .owners = store->owners,
                       .left_mass = store->left_mass,
                       .left_energy = store->left_energy,
                       .energy_words = store->energy_words};
    const int64_t removed = args.counted ? store->seen->removed : 0;
    const int64_t outgoing = args.counted ? lay_out_outbox(store, &args) : 0;
    store->left_count += removed;
    deliver(store, args, count, count - removed - outgoing);
    if (args.counted && store->seen->any_migrate) {
        migrate(store, args);
    }
    if (store_is_loose(store)) {
        store_reserve(store, NULL);
    }
    if (device_checking()) {
        store_shuffle(store);
    }
}

void store_sort(Store *store) {
    const int64_t count = collect_leavers(store);
    distribute(store, store->records.memory, count, unshifted);
}

void store_shift(Store *store, const int cells[3]) {
    LeaveArgs args = leave_args(store);
    memcpy(args.shift, cells, sizeof args.shift);
    sort_shift(store->tiles.slots, &args);
    post_report(store, NULL, 0, cells);
    const int64_t count = collect_leavers(store);
    distribute(store, store->records.memory, count, cells);
}

// Sends records on the device straight to their owners, however far they are. Returns what arrives.
static Records send_to_owners(const Store *store, const Word *records, int64_t count) {
    const size_t size = record_size(store);
    Word *sent = host_resize(NULL, count, size);
    int *owners = host_resize(NULL, count, sizeof *owners);
    device_download(sent, records, count, size);
    for (int64_t i = 0; i < count; i++) {
        int cell[3];
        cell_unpack(&store->tiles.packing, sent[i * store->tiles.words + WORD_CELL].bits, cell);
        owners[i] = decomposition_owner(store->decomposition, cell);
    }
    const Records received = ranks_send(sent, owners, count, size);
    free(sent);
    free(owners);
    return received;
}

// Sending all at once would hold five copies of every record. Instead, what arrives in each round
// takes the place of what has been sent; `count` becomes the number of those. Returns the arrivals
// that found no room.
static Records exchange_in_place(const Store *store, Word *records, int64_t *count) {
    const size_t size = record_size(store);
    const int words = store->tiles.words;
    const int64_t most = max_int(divide_up(*count, INJECTION_ROUNDS), SMALLEST_ROUND);
    // Shuffle first: in the order of a lattice or a sorted file, all ranks would send each round to
    // the same few.
    const int64_t side = llround(ceil(sqrt((double)*count)));
    sort_mix_records(*count, &(MixArgs){records, *count, words, side, ranks_self()});
    Word *waiting = NULL;
    int64_t waiting_count = 0;
    int64_t filled = 0;
    for (int64_t sent = 0; ranks_any(sent < *count);) {
        const int64_t sending = min_int(*count - sent, most);
        const Records received = send_to_owners(store, records + sent * words, sending);
        sent += sending;
        waiting = host_resize(waiting, waiting_count + received.count, size);
        memcpy(waiting + waiting_count * words, received.data, (size_t)received.count * size);
        waiting_count += received.count;
        free(received.data);
        const int64_t placed = min_int(waiting_count, sent - filled);
        waiting_count -= placed;
        device_upload(records + filled * words, waiting + waiting_count * words, placed, size);
        filled += placed;
    }
    *count = filled;
    return (Records){waiting, waiting_count};
}

static void place_records(Store *store, Word *records, int64_t count) {
    if (ranks_count() > 1) {
        post_report(store, records, count, unshifted);
        take_report(store);
    }
    distribute(store, records, count, unshifted);
}

static void add_records(Store *store, Word *records, int64_t count, bool in_rounds) {
    const Records extra = in_rounds ? exchange_in_place(store, records, &count) : (Records){0};
    place_records(store, records, count);
    if (in_rounds) {
        Word *on_device = device_allocate_copy(extra.data, extra.count, record_size(store));
        free(extra.data);
        place_records(store, on_device, extra.count);
        device_release(on_device);
    }
    // Filling a store takes far larger buffers than any step will.
    if (in_rounds || count > store->total / 2) {
        device_buffer_release(&store->delayed);
        device_buffer_release(&store->outbox);
        device_buffer_release(&store->inbox);
    }
}

void store_inject(Store *store, Word *records, int64_t count) {
    add_records(store, records, count, ranks_count() > 1 && ranks_any(count > SMALLEST_ROUND));
}

// A round also holds the records that stay, so its memory is the same among any number of ranks.
void store_fill(Store *store, Word *records, int64_t count) {
    add_records(store, records, count, ranks_count() > 1);
}

void store_settle(Store *store, Word *records, int64_t count) {
    add_records(store, records, count, false);
}

void store_replace(Store *store, Word *records, int64_t count) {
    const Tiles *tiles = &store->tiles;
    device_fill(tiles->column[WORD_ID], 0xff, tiles->slots, sizeof(Word)); // NO_PARTICLE
    device_fill(tiles->count, 0, tiles->layout.size, sizeof *tiles->count);
    store->total = 0;
    place_records(store, records, count);
}
