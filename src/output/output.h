// Everything a run writes, and when. It reads the modules through the world's catalogue.
#pragma once

#include "core/module.h"

typedef struct Output Output;

// The `output` section. It has a default, so it is always there.
extern const Key output_section;

// Checks the section against the catalogue, so it comes after every module's create. Sets
// world->directory, and touches no file.
Output *output_create(World *world, const Input *section);
int64_t output_memory_needed(const Output *output);

// Makes the directory, before the modules start. Collective, as are all below.
void output_start(Output *output);

// How far each series has got, for a checkpoint; and, once that is restored, what goes on from it.
void output_list_state(Output *output, SavedState *state);
void output_check_resume(const Output *output);
void output_resume(Output *output, const SavedState *state);

// The next time after the clock's on which a step must land exactly, or INFINITY.
double output_next_landing(const Output *output);

// Writes what is due at the clock's time and step: at step 0, after each step, and with `last` set
// at the end.
void output_write(Output *output, bool last);

// Records how a run ended, once all its files are complete.
void output_finish(const Output *output, const char *status);

// The same for a failure, from any one rank. It sends no message.
void output_record_failure(const Output *output);

void output_destroy(Output *output);
