// The device interface on CUDA. Kernels run on the default stream; staged copies run beside them.
#include "gpu/launch.cuh"
#include "gpu/primitives.cuh"

extern "C" {
#include "core/host_ledger.h"
}

#include <nvtx3/nvToolsExt.h>

namespace {

cudaDeviceProp properties;
cudaStream_t transfers;
cudaEvent_t handover;

// Fails to load when the program was built for another generation of GPU.
__global__ void probe_kernel(int) {}

const char *gpu_open(int rank_on_node, int) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
        return "there is no NVIDIA driver, or it is older than this build's CUDA";
    }
    if (status != cudaSuccess) {
        return cudaGetErrorString(status);
    }
    CUDA_CHECK(cudaSetDevice(rank_on_node % count));
    CUDA_CHECK(cudaGetDeviceProperties(&properties, rank_on_node % count));
    cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, probe_kernel) != cudaSuccess) {
        return "this build has no code for the GPU; configure with "
               "-DCMAKE_CUDA_ARCHITECTURES=native";
    }
    CUDA_CHECK(cudaStreamCreateWithFlags(&transfers, cudaStreamNonBlocking));
    CUDA_CHECK(cudaEventCreateWithFlags(&handover, cudaEventDisableTiming));
    return nullptr;
}

const char *gpu_describe() {
    return properties.name;
}

int64_t gpu_free_bytes() {
    size_t available = 0;
    size_t total = 0;
    CUDA_CHECK(cudaMemGetInfo(&available, &total));
    return static_cast<int64_t>(available);
}

void *gpu_allocate(size_t bytes) {
    void *memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
        return nullptr;
    }
    cuda_check(status, "cudaMalloc");
    return memory;
}

void gpu_release(void *memory) {
    CUDA_CHECK(cudaFree(memory));
}

void *gpu_allocate_staging(size_t bytes) {
    void *memory = nullptr;
    CUDA_CHECK(cudaMallocHost(&memory, bytes));
    host_ledger_enter(memory, bytes);
    return memory;
}

void gpu_release_staging(void *memory) {
    host_ledger_remove(memory);
    CUDA_CHECK(cudaFreeHost(memory));
}

void gpu_fill(void *memory, int byte, size_t bytes) {
    CUDA_CHECK(cudaMemsetAsync(memory, byte, bytes, nullptr));
}

void gpu_copy(void *to, const void *from, size_t bytes) {
    CUDA_CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

void gpu_copy_within(void *to, const void *from, size_t bytes) {
    CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, nullptr));
}

// A wait takes the event as it stands at the call, so one event serves every handover.
void hand_over(cudaStream_t from, cudaStream_t to) {
    CUDA_CHECK(cudaEventRecord(handover, from));
    CUDA_CHECK(cudaStreamWaitEvent(to, handover, 0));
}

void gpu_download_begin(void *staging, const void *from, size_t bytes) {
    hand_over(nullptr, transfers);
    CUDA_CHECK(cudaMemcpyAsync(staging, from, bytes, cudaMemcpyDeviceToHost, transfers));
}

void gpu_download_wait() {
    CUDA_CHECK(cudaStreamSynchronize(transfers));
}

void gpu_upload_beside(void *to, const void *staging, size_t bytes) {
    CUDA_CHECK(cudaMemcpyAsync(to, staging, bytes, cudaMemcpyHostToDevice, transfers));
    hand_over(transfers, nullptr);
}

void gpu_wait() {
    CUDA_CHECK(cudaStreamSynchronize(nullptr));
}

void gpu_range_begin(const char *name) {
    nvtxRangePushA(name);
}

void gpu_range_end() {
    nvtxRangePop();
}

} // namespace

const cudaDeviceProp &gpu_properties() {
    return properties;
}

extern "C" const Backend gpu_backend = {
    .is_gpu = true,
    .open = gpu_open,
    .describe = gpu_describe,
    .free_bytes = gpu_free_bytes,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .allocate_staging = gpu_allocate_staging,
    .release_staging = gpu_release_staging,
    .fill = gpu_fill,
    .copy = gpu_copy,
    .copy_within = gpu_copy_within,
    .download_begin = gpu_download_begin,
    .download_wait = gpu_download_wait,
    .upload_beside = gpu_upload_beside,
    .wait = gpu_wait,
    .scan = gpu_scan,
    .sort = gpu_sort,
    .range_begin = gpu_range_begin,
    .range_end = gpu_range_end,
};
