// The command line.
#pragma once

#include <stdbool.h>

typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_GPU } BackendChoice;

typedef struct {
    const char *input;
    char **overrides;
    int override_count;
    BackendChoice backend;
    const char *restart; // a path, "latest" or NULL
    double wall_time;    // seconds, or INFINITY
    bool overwrite;
    bool print_status;
    bool check;
    int ranks; // to plan for, with --check; else 0
    bool version;
    bool schema;
    bool markdown;
    bool help;
    const char *help_section; // or NULL
} Arguments;

// The strings stay argv's. A mistake ends the run with status 2.
Arguments arguments_parse(int argc, char **argv);

extern const char arguments_usage[];
