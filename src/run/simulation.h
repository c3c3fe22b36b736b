// A run from its input to its end.
#pragma once

#include "core/module.h"
#include "output/output.h"
#include "run/arguments.h"
#include "run/schedule.h"

#include <stdio.h>

typedef struct {
    World world;
    Input *input;
    char *name;
    Schedule schedule;
    Output *output;
} Simulation;

// Reads and checks the input and creates the modules, on the device in use. Nothing large is
// allocated yet.
Simulation *simulation_create(const Arguments *arguments);
void simulation_destroy(Simulation *simulation);

// Prints what --check promises.
void simulation_describe(const Simulation *simulation, FILE *stream);

// Sets the initial state. Refuses a problem that does not fit the device.
void simulation_start(Simulation *simulation);

// Steps to the end, writing the output that falls due.
void simulation_run(Simulation *simulation);

// As input_help, over all the sections there are.
bool simulation_help(FILE *stream, const char *section);
