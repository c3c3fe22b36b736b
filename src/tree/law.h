// Which interaction is summed, and over which copies of the box.
#pragma once

#include "core/portable.h"

// A function that takes one is inlined, and loses its branches where the caller passes a constant.
typedef enum { INTERACTION_GRAVITY, INTERACTION_DIPOLES } Interaction;

typedef struct {
    int shells[3]; // of copies on each side of the box
    double period[3];
} Images;

typedef struct {
    Interaction interaction;
    double constant;  // G, or the dipoles' prefactor
    double softening; // Plummer's length, for gravity
    Images images;
} Law;

// The box itself is image 0.
KERNEL_FUNCTION int images_count(const Images *images) {
    return (2 * images->shells[0] + 1) * (2 * images->shells[1] + 1) * (2 * images->shells[2] + 1);
}

// Moves a target to where it sees the box as it would have seen that image.
KERNEL_FUNCTION void image_face(const Images *images, int image, double position[3]) {
    if (image == 0) {
        return;
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int width = 2 * images->shells[axis] + 1;
        const int step = image % width;
        position[axis] -=
            (step > images->shells[axis] ? step - width : step) * images->period[axis];
        image /= width;
    }
}
