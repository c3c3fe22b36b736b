#include "core/statistics.h"

#include "core/memory.h"

#include <string.h>

static Statistic *statistics;
static int count;

void statistic_set(const char *group, const char *name, double value) {
    int index = 0;
    while (index < count && (strcmp(statistics[index].group, group) != 0 ||
                             strcmp(statistics[index].name, name) != 0)) {
        index++;
    }
    if (index == count) {
        statistics = host_resize(statistics, ++count, sizeof *statistics);
    }
    statistics[index] = (Statistic){group, name, value};
}

const Statistic *statistic_at(int index) {
    return index < count ? &statistics[index] : NULL;
}
