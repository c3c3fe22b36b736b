#include "mpi/route.h"

#include "core/device.h"
#include "core/memory.h"
#include "mpi/message.h"
#include "mpi/ranks.h"

#include <stdlib.h>

// The records that this rank sends to one other, or gets from it.
typedef struct {
    int64_t rank;
    int64_t count;
} Leg;

// One direction of a route.
typedef struct {
    Leg *legs;
    int64_t leg_count;
    int64_t records;
    char *staging;
    int64_t staging_bytes;
} Side;

struct Route {
    Side out;
    Side in;
    Requests requests;
};

Route *route_create(void) {
    return host_allocate(1, sizeof(Route));
}

static void release_staging(Side *side) {
    if (side->staging) {
        device->release_staging(side->staging);
    }
}

void route_destroy(Route *route) {
    if (!route) {
        return;
    }
    release_staging(&route->out);
    release_staging(&route->in);
    free(route->out.legs);
    free(route->in.legs);
    free(route->requests.requests);
    free(route);
}

static void add_leg(Side *side, Leg leg) {
    side->legs = host_resize(side->legs, side->leg_count + 1, sizeof leg);
    side->legs[side->leg_count++] = leg;
}

// Tells each rank what to expect from this one, and returns what this one expects in all.
static int64_t announce_legs(Route *route) {
    const Side *out = &route->out;
    Leg *notices = host_allocate(out->leg_count, sizeof *notices);
    int *ranks = host_allocate(out->leg_count, sizeof *ranks);
    for (int64_t i = 0; i < out->leg_count; i++) {
        notices[i] = (Leg){ranks_self(), out->legs[i].count};
        ranks[i] = (int)out->legs[i].rank;
    }
    const Records received = ranks_send(notices, ranks, out->leg_count, sizeof(Leg));
    free(notices);
    free(ranks);

    Side *in = &route->in;
    free(in->legs);
    in->legs = received.data;
    in->leg_count = received.count;
    in->records = 0;
    for (int64_t i = 0; i < in->leg_count; i++) {
        in->records += in->legs[i].count;
    }
    return in->records;
}

int64_t route_plan(Route *route, const uint64_t *destinations, int64_t count) {
    Side *out = &route->out;
    out->leg_count = 0;
    out->records = count;
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || destinations[i] != destinations[i - 1]) {
            add_leg(out, (Leg){(int64_t)destinations[i], 0});
        }
        out->legs[out->leg_count - 1].count++;
    }
    return announce_legs(route);
}

int64_t route_plan_counts(Route *route, const int64_t *counts) {
    Side *out = &route->out;
    out->leg_count = 0;
    out->records = 0;
    for (int rank = 0; rank < ranks_count(); rank++) {
        if (counts[rank] > 0) {
            add_leg(out, (Leg){rank, counts[rank]});
            out->records += counts[rank];
        }
    }
    return announce_legs(route);
}

uint64_t *route_arrival_starts(const Route *route) {
    uint64_t *starts = host_allocate(ranks_count() + 1, sizeof *starts);
    for (int64_t i = 0; i < route->in.leg_count; i++) {
        starts[route->in.legs[i].rank + 1] = (uint64_t)route->in.legs[i].count;
    }
    for (int rank = 0; rank < ranks_count(); rank++) {
        starts[rank + 1] += starts[rank];
    }
    return starts;
}

static void reserve_staging(Side *side, size_t size) {
    const int64_t bytes = side->records * (int64_t)size;
    if (bytes > side->staging_bytes) {
        release_staging(side);
        side->staging_bytes = bytes + bytes / 4;
        side->staging = device->allocate_staging((size_t)side->staging_bytes);
    }
}

static void post_messages(Route *route, const Side *side, size_t size) {
    char *start = side->staging;
    for (int64_t i = 0; i < side->leg_count; i++) {
        const int rank = (int)side->legs[i].rank;
        const int64_t bytes = side->legs[i].count * (int64_t)size;
        if (side == &route->in) {
            message_receive(&route->requests, start, bytes, rank, TAG_ROUTE);
        } else {
            message_send(&route->requests, start, bytes, rank, TAG_ROUTE);
        }
        start += bytes;
    }
}

void route_send(Route *route, void *arrivals, const void *records, size_t size) {
    reserve_staging(&route->in, size);
    reserve_staging(&route->out, size);
    post_messages(route, &route->in, size);
    device_download(route->out.staging, records, route->out.records, size);
    post_messages(route, &route->out, size);
    requests_wait(&route->requests);
    device_upload(arrivals, route->in.staging, route->in.records, size);
}

static void reverse(Route *route) {
    const Side out = route->out;
    route->out = route->in;
    route->in = out;
}

void route_return(Route *route, void *returned, const void *replies, size_t size) {
    reverse(route);
    route_send(route, returned, replies, size);
    reverse(route);
}
