// The GPU side of TEAM_KERNEL. It stands apart because cooperative groups would treble the time
// that nvcc takes over every other file of kernels.
#pragma once

#include "gpu/kernel_forms.cuh"

#include <cooperative_groups.h>

enum { TEAM_THREADS = 64 };

KERNEL_FUNCTION void team_barrier() {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
    cooperative_groups::this_grid().sync();
#endif
}

#define TEAM_KERNEL(name, Args, body)                                                              \
    static __global__ void name##_kernel(const __grid_constant__ Args args) {                      \
        body(&args, Team{thread_in_grid(), static_cast<int64_t>(gridDim.x) * blockDim.x});         \
    }                                                                                              \
    void name##_gpu(int64_t most, const Args *args) {                                              \
        launch_cooperative(#name, name##_kernel, divide_up(most, TEAM_THREADS), TEAM_THREADS,      \
                           *args);                                                                 \
    }
