#include "unit.h"

#include "core/device.h"
#include "core/random.h"

enum { COUNT = 5000 };

TEST(scan_in_place_gives_triangular_numbers) {
    int64_t values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = i + (1LL << 32);
    }
    int64_t *sums = device_allocate_copy(values, COUNT, sizeof *values);
    device_scan(sums, sums, COUNT);
    device_download(values, sums, COUNT, sizeof *values);
    for (int64_t i = 0; i < COUNT; i++) {
        ck_assert_int_eq(values[i], i * (i - 1) / 2 + (i << 32));
    }
}
END_TEST

TEST(sort_is_ordered_and_stable_at_any_key_width) {
    for (int bits = 1; bits <= 64; bits += 9) {
        uint64_t keys[COUNT];
        uint64_t sorted[COUNT];
        uint32_t order[COUNT];
        for (uint32_t i = 0; i < COUNT; i++) {
            keys[i] = random_mix(i % 3000) >> (64 - bits);
            order[i] = i;
        }
        uint64_t *keys_out = device_allocate(COUNT, sizeof *keys);
        uint32_t *order_out = device_allocate(COUNT, sizeof *order);
        device_sort(keys_out, order_out, device_allocate_copy(keys, COUNT, sizeof *keys),
                    device_allocate_copy(order, COUNT, sizeof *order), COUNT, bits);
        device_download(sorted, keys_out, COUNT, sizeof *keys);
        device_download(order, order_out, COUNT, sizeof *order);
        for (int i = 1; i < COUNT; i++) {
            ck_assert(sorted[i] == keys[order[i]]);
            ck_assert(sorted[i - 1] < sorted[i] ||
                      (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
        }
    }
}
END_TEST
