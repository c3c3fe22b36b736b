// Puts a particle set in order of id across the ranks, each of which ends with an even share.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t total; // over all ranks
    int64_t first; // this rank's share of the sorted rows
    int64_t rows;
    int64_t held;       // particles that this rank starts with
    int *destinations;  // the rank that each of those goes to
    uint32_t *arrivals; // for each row of the share, its place among the records that arrive
} IdOrder;

// `ids` are unique over all ranks, and not negative. Collective.
IdOrder id_order_create(const int64_t *ids, int64_t count);
void id_order_release(IdOrder *order);

// Takes one record for each id, and returns this rank's sorted rows. Release them with free().
// Collective.
void *id_order_apply(const IdOrder *order, const void *records, size_t size);
