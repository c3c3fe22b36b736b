// A process is one of viscosity, resistivity and conduction: the launches and exchanges that make
// up its super-step. All the functions are collective.
#pragma once

#include "mpi/halo.h"
#include "physics/gas/diffusion/pass.h"
#include "physics/gas/gas.h"

typedef struct Process Process;

typedef struct {
    int variables;
    int arrays; // that each stage has, and exchanges

    // Sets `start` and the coefficient, and finds the extremes, faults and the bound on the rate.
    void (*start)(const Process *process, DiffusionPass *pass);
    // Makes the next stage in `older`.
    void (*stage)(const DiffusionPass *pass);
    // Puts the end into `now`, and returns its error over what is tolerated.
    double (*end)(const Process *process, DiffusionPass *pass);
    // Changes the gas to that.
    void (*apply)(const Process *process, DiffusionPass *pass);
} ProcessMethod;

extern const ProcessMethod viscosity_method;
extern const ProcessMethod resistivity_method;
extern const ProcessMethod conduction_method;

struct Process {
    const ProcessMethod *method;
    Gas *gas;
    const Input *node; // its coefficient
    Formula formula;
    StateNames names;
    // Fields whose halos fit a stage's arrays, which are laid out alike, and one array of cells.
    const Field *like_stage;
    const Field *like_cells;
};

// The maxima over all ranks, whose words then start again from zero.
void process_agree(const DiffusionPass *pass, uint64_t found[FOUND_WORDS]);
