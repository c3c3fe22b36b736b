// What the files of mpi/ share: tags, and the splitting of messages that an int cannot count.
#pragma once

#include "core/portable.h"

#include <mpi.h>

enum { MESSAGE_BYTES = 1 << 30 };

// Halos take one tag for each of 27 directions, records two, and routes one.
enum { TAG_HALO = 0, TAG_RECORDS = 27, TAG_ROUTE = 29 };

// The length of the piece that starts `done` bytes into a message.
static inline int message_piece(int64_t bytes, int64_t done) {
    return (int)lesser_integer(bytes - done, MESSAGE_BYTES);
}

// Requests under way. Start it as {0}.
typedef struct {
    MPI_Request *requests;
    int count;
    int capacity;
} Requests;

// Room for one more request.
MPI_Request *requests_add(Requests *requests);
