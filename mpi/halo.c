// Faces, edges and corners each go straight to their owner, so that one round of messages does.
#include "mpi/halo.h"

#include "core/device.h"
#include "core/memory.h"
#include "mpi/halo_kernels.h"
#include "mpi/message.h"
#include "mpi/ranks.h"

#include <stdlib.h>

enum { DIRECTIONS = 27, NO_DIRECTION = 13, NOBODY = -1 };

// What goes to a neighbour, and what comes back, lie at the same place in their buffers.
typedef struct {
    int rank;
    int direction;
    int64_t start; // bytes
    int64_t bytes;
} Link;

struct Halo {
    Moves local;
    Moves pack;
    Moves unpack;
    Link links[MOST_NEIGHBOURS];
    int link_count;
    int64_t bytes;
    char *outgoing; // on the device
    char *incoming;
    char *outgoing_host;
    char *incoming_host;
    Requests requests;
};

// -1, 0 or 1. Direction d is opposite to 26 - d.
static int heading(int direction, int axis) {
    static const int place_value[3] = {1, 3, 9};
    return direction / place_value[axis] % 3 - 1;
}

static int neighbour_of(const Grid *grid, const Decomposition *decomposition, Box brick,
                        int direction) {
    int cell[3];
    for (int axis = 0; axis < 3; axis++) {
        const int way = heading(direction, axis);
        if (way != 0 && !grid_uses_axis(grid, axis)) {
            return NOBODY;
        }
        cell[axis] = grid_wrap(grid, axis, way > 0 ? brick.upper[axis] : brick.lower[axis] + way);
    }
    const bool exists = direction != NO_DIRECTION && box_contains(grid_box(grid), cell);
    return exists ? decomposition_owner(decomposition, cell) : NOBODY;
}

// The ghost cells in a direction for a positive `depth`; the brick's own rim for a negative one.
static Box rim(Box brick, int direction, int depth) {
    for (int axis = 0; axis < 3; axis++) {
        const int way = heading(direction, axis);
        if (way != 0) {
            const int face = way > 0 ? brick.upper[axis] : brick.lower[axis];
            brick.lower[axis] = (int)lesser_integer(face, face + way * depth);
            brick.upper[axis] = (int)greater_integer(face, face + way * depth);
        }
    }
    return brick;
}

static Patch patch_in(Layout layout, Box box, int64_t offset) {
    return (Patch){offset + layout_index(&layout, box.lower), layout.stride[1], layout.stride[2],
                   layout.size};
}

static void add_move(Moves *moves, Box box, Patch from, Patch to) {
    if (box_volume(box) > UINT32_MAX) {
        fail_alone("a brick's face has more than 2^32 ghost cells");
    }
    moves->moves[moves->count++] =
        (Move){moves->cells, {box_extent(box, 0), box_extent(box, 1)}, from, to};
    moves->cells += box_volume(box);
}

static Halo plan(const Grid *grid, const Decomposition *decomposition, Box brick, HaloShape shape) {
    const Moves none = {.components = shape.components, .item_bytes = shape.item_bytes};
    Halo halo = {.local = none, .pack = none, .unpack = none};
    const Layout layout = box_layout(grid_widen(grid, brick, shape.width));
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int rank = neighbour_of(grid, decomposition, brick, direction);
        const Box ghosts = rim(brick, direction, shape.width);
        if (rank == decomposition_owner(decomposition, brick.lower)) {
            const Box source = rim(brick, DIRECTIONS - 1 - direction, -shape.width);
            add_move(&halo.local, ghosts, patch_in(layout, source, 0), patch_in(layout, ghosts, 0));
        } else if (rank != NOBODY) {
            const Box own = rim(brick, direction, -shape.width);
            const Patch packed = patch_in(box_layout(own), own, halo.bytes / shape.item_bytes);
            add_move(&halo.pack, own, patch_in(layout, own, 0), packed);
            add_move(&halo.unpack, ghosts, packed, patch_in(layout, ghosts, 0));
            const int64_t bytes = box_volume(own) * shape.components * shape.item_bytes;
            halo.links[halo.link_count++] = (Link){rank, direction, halo.bytes, bytes};
            halo.bytes += bytes;
        }
    }
    return halo;
}

Halo *halo_create(const Grid *grid, const Decomposition *decomposition, HaloShape shape) {
    Halo *halo = host_allocate(1, sizeof *halo);
    *halo = plan(grid, decomposition, grid->brick, shape);
    if (halo_is_remote(halo)) {
        halo->outgoing = device_allocate(halo->bytes, 1);
        halo->incoming = device_allocate(halo->bytes, 1);
        halo->outgoing_host = device->allocate_staging((size_t)halo->bytes);
        halo->incoming_host = device->allocate_staging((size_t)halo->bytes);
    }
    return halo;
}

void halo_destroy(Halo *halo) {
    if (halo && halo_is_remote(halo)) {
        device_release(halo->outgoing);
        device_release(halo->incoming);
        device->release_staging(halo->outgoing_host);
        device->release_staging(halo->incoming_host);
        free(halo->requests.requests);
    }
    free(halo);
}

// As for a brick with neighbours on both sides of every axis that is cut.
int64_t halo_memory_needed(const Grid *grid, const Decomposition *decomposition, HaloShape shape) {
    Grid endless = *grid;
    for (int axis = 0; axis < 3; axis++) {
        if (decomposition->ranks[axis] > 2) {
            endless.boundary[axis][0] = BOUNDARY_PERIODIC;
        }
    }
    const Box brick = decomposition_largest_brick(decomposition);
    return 2 * plan(&endless, decomposition, brick, shape).bytes;
}

bool halo_side_is_remote(const Halo *halo, int axis, int side) {
    static const int faces[3][2] = {{12, 14}, {10, 16}, {4, 22}};
    for (int i = 0; i < halo->link_count; i++) {
        if (halo->links[i].direction == faces[axis][side]) {
            return true;
        }
    }
    return false;
}

bool halo_is_remote(const Halo *halo) {
    return halo->link_count > 0;
}

static void run_moves(Moves *moves, void *to, const void *from) {
    moves->to = to;
    moves->from = from;
    halo_move(moves->cells, moves);
}

static void post_messages(Halo *halo) {
    device->download_wait();
    for (int i = 0; i < halo->link_count; i++) {
        const Link *link = &halo->links[i];
        for (int64_t done = 0; done < link->bytes; done += MESSAGE_BYTES) {
            const int bytes = message_piece(link->bytes, done);
            MPI_Irecv(halo->incoming_host + link->start + done, bytes, MPI_BYTE, link->rank,
                      TAG_HALO + DIRECTIONS - 1 - link->direction, MPI_COMM_WORLD,
                      requests_add(&halo->requests));
            MPI_Isend(halo->outgoing_host + link->start + done, bytes, MPI_BYTE, link->rank,
                      TAG_HALO + link->direction, MPI_COMM_WORLD, requests_add(&halo->requests));
        }
    }
}

// A GPU works on while the host waits for the download, so its messages are posted in halo_finish,
// once the inner kernels have been launched. The CPU must post them before it starts on its own.
void halo_begin(Halo *halo, void *field) {
    if (halo_is_remote(halo)) {
        run_moves(&halo->pack, halo->outgoing, field);
        device->download_begin(halo->outgoing_host, halo->outgoing, (size_t)halo->bytes);
        if (!device_is_gpu()) {
            post_messages(halo);
        }
    }
    run_moves(&halo->local, field, field);
}

static void receive_messages(Halo *halo) {
    MPI_Waitall(halo->requests.count, halo->requests.requests, MPI_STATUSES_IGNORE);
    halo->requests.count = 0;
    device->upload_beside(halo->incoming, halo->incoming_host, (size_t)halo->bytes);
}

void halo_finish(Halo *halo, void *field) {
    if (!halo_is_remote(halo)) {
        return;
    }
    if (device_is_gpu()) {
        post_messages(halo);
    }
    receive_messages(halo);
    run_moves(&halo->unpack, field, halo->incoming);
}

static void run_backwards(Moves moves, bool adding, void *to, const void *from) {
    for (int i = 0; i < moves.count; i++) {
        const Patch source = moves.moves[i].to;
        moves.moves[i].to = moves.moves[i].from;
        moves.moves[i].from = source;
    }
    moves.adding = adding;
    run_moves(&moves, to, from);
}

void halo_add(Halo *halo, int64_t *field) {
    run_backwards(halo->local, true, field, field);
    if (halo_is_remote(halo)) {
        run_backwards(halo->unpack, false, halo->outgoing, field);
        device->download_begin(halo->outgoing_host, halo->outgoing, (size_t)halo->bytes);
        post_messages(halo);
        receive_messages(halo);
        run_backwards(halo->pack, true, field, halo->incoming);
    }
}
