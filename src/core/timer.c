#include "core/timer.h"

#include "core/device.h"
#include "core/error.h"

#include <stdlib.h>
#include <time.h>

enum {
    MOST_STAGES = 24,
    RECENT_STEPS = 100, // medians are over these, so that they describe the developed flow
};

typedef struct {
    const char *name;
    double this_step;
    double seconds[RECENT_STEPS];
} Series;

static struct {
    Series whole;
    Series stages[MOST_STAGES];
    int stage_count;
    int64_t steps;
    Series *running;
    double began;
} timer;

double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void stage_begin(const char *name) {
    int stage = 0;
    while (stage < timer.stage_count && strcmp(timer.stages[stage].name, name) != 0) {
        stage++;
    }
    if (stage == MOST_STAGES) {
        fail_alone("more than %d timed stages", MOST_STAGES);
    }
    timer.stage_count += stage == timer.stage_count;
    timer.running = &timer.stages[stage];
    timer.running->name = name;
    device->range_begin(name);
    timer.began = wall_seconds();
}

void stage_end(void) {
    device->wait();
    device->range_end();
    timer.running->this_step += wall_seconds() - timer.began;
}

void timer_end_step(double seconds) {
    const int64_t slot = timer.steps % RECENT_STEPS;
    for (int stage = 0; stage < timer.stage_count; stage++) {
        timer.stages[stage].seconds[slot] = timer.stages[stage].this_step;
        timer.stages[stage].this_step = 0;
    }
    timer.whole.seconds[slot] = seconds;
    timer.steps += seconds > 0;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(Series series) {
    const int64_t count = lesser_integer(timer.steps, RECENT_STEPS);
    if (count == 0) {
        return 0;
    }
    qsort(series.seconds, (size_t)count, sizeof(double), compare_doubles);
    return 500 * (series.seconds[(count - 1) / 2] + series.seconds[count / 2]);
}

double timer_step_median(void) {
    return median_ms(timer.whole);
}

int timer_stage_count(void) {
    return timer.stage_count;
}

const char *timer_stage_name(int stage) {
    return timer.stages[stage].name;
}

double timer_stage_median(int stage) {
    return median_ms(timer.stages[stage]);
}
