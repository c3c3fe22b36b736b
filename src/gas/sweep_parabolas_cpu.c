// The parabolas' part of the CPU's driver.
#include "gas/sweep_cpu.h"

static void replace_faces(double *row, const Row *curved, const double *hold, int first, int end) {
    for (int v = 0; v < GAS_VARIABLES; v++) {
        INDEPENDENT
        for (int i = first; i < end; i++) {
            row[v * ROW + i] = hold[i] != 0 ? curved->q[v * ROW + i] : row[v * ROW + i];
        }
    }
}

// With no gravity the scratch's pull stays zero.
void parabolas_predict_row(const Block *block, int j, int k) {
    const GasStep *step = block->step;
    Scratch *scratch = block->scratch;
    const int *reach = block->reach;
    const double *rows[3][STENCIL_PLACES];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        UNROLL
        for (int place = 0; place < STENCIL_PLACES; place++) {
            int offset[3];
            UNROLL
            for (int along = 0; along < 3; along++) {
                offset[along] = reach[along] * stencil_step(axis, place, along);
            }
            rows[axis][place] = primitive_row(block, j + offset[1], k + offset[2])->q + offset[0];
        }
    }
    const double *centre = primitive_row(block, j, k)->q;
    Row faces[3][2];
    double hold[ROW];
    const GasLaw law = step->old.law;
    const double courant[3] = {step->courant[0], step->courant[1], step->courant[2]};
    const double half_dt = 0.5 * step->dt;
    const int end = block->end + reach[0];
    INDEPENDENT
    for (int i = FIRST - reach[0]; i < end; i++) {
        Stencil stencil;
        stencil.cell = gas_load(centre, ROW, i);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            UNROLL
            for (int place = 0; place < STENCIL_PLACES; place++) {
                stencil.at[axis][place] = gas_load(rows[axis][place], ROW, i);
            }
        }
        Parabolas parabolas;
        hold[i] = predict_parabolas(&stencil, courant, &law, &parabolas) ? 1 : 0;
        parabolas.profile = accelerate(parabolas.profile, loaded_pull(scratch, i), half_dt);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gas_store(faces[axis][0].q, ROW, i, parabola_face(&parabolas, axis, -1));
            gas_store(faces[axis][1].q, ROW, i, parabola_face(&parabolas, axis, 1));
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        replace_faces(scratch->lower[axis].q, &faces[axis][0], hold, FIRST - reach[0], end);
        replace_faces(upper_faces(block, axis, j, k), &faces[axis][1], hold, FIRST - reach[0], end);
    }
}
