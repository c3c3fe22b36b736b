#include "mpi/traffic.h"

#include "core/statistics.h"
#include "mpi/ranks.h"

static struct {
    bool in_step;
    int64_t steps;
    uint64_t messages[TRAFFIC_KINDS];
    uint64_t bytes[TRAFFIC_KINDS];
} traffic;

void traffic_add(TrafficKind kind, int64_t bytes) {
    if (traffic.in_step) {
        traffic.messages[kind]++;
        traffic.bytes[kind] += (uint64_t)bytes;
    }
}

void traffic_begin_step(void) {
    traffic.in_step = true;
    traffic.steps++;
}

void traffic_end_step(void) {
    traffic.in_step = false;
}

static void report_means(const char *group, const uint64_t *own) {
    static const char *const names[TRAFFIC_KINDS] = {"halos", "records", "routes", "collectives"};
    uint64_t most[TRAFFIC_KINDS];
    memcpy(most, own, sizeof most);
    ranks_maximum(most, TRAFFIC_KINDS);
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        statistic_set(group, names[kind],
                      (double)most[kind] / (double)greater_integer(traffic.steps, 1));
    }
}

void traffic_report(void) {
    report_means("step_messages", traffic.messages);
    report_means("step_bytes", traffic.bytes);
}
