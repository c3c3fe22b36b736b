#include "mpi/message.h"

#include "core/memory.h"

MPI_Request *requests_add(Requests *requests) {
    if (requests->count == requests->capacity) {
        requests->capacity = 2 * requests->capacity + 32;
        requests->requests =
            host_resize(requests->requests, requests->capacity, sizeof(MPI_Request));
    }
    return &requests->requests[requests->count++];
}
