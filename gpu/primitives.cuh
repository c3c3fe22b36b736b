// Scan and sort on the GPU, as core/device.h describes them.
#pragma once

#include <stdint.h>

void gpu_scan(int64_t *sums, const int64_t *values, int64_t count);
void gpu_sort(uint64_t *keys_out, uint32_t *values_out, const uint64_t *keys,
              const uint32_t *values, int64_t count, int key_bits);
