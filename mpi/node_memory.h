// Staging memory that the GPUs of all ranks on a node can read. Halos pass through it with no copy
// by a processor, which would be several times slower than the GPU's own.
#pragma once

#include "core/portable.h"

#include <mpi.h>

typedef struct {
    MPI_Win window;
    char *start; // of all the ranks' memory, which lies at another address in each of them
    char *own;
} NodeMemory;

// `bytes` are this rank's. `start` is NULL if the node has too little shared memory, as in many
// containers, or if MPI cannot share it. Both are collective.
NodeMemory node_memory_create(int64_t bytes);
void node_memory_release(NodeMemory *memory);

// Whether a rank shares it.
bool node_memory_reaches(const NodeMemory *memory, int rank);
