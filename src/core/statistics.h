// Figures about how the run went, for its summary. Unlike the history, they may depend on the
// ranks.
#pragma once

typedef struct {
    const char *group;
    const char *name;
    double value;
} Statistic;

// Adds a figure, or replaces its value. The strings must outlive the run.
void statistic_set(const char *group, const char *name, double value);

// In the order that they were first set; NULL after the last.
const Statistic *statistic_at(int index);
