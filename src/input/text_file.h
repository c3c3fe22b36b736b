// A small file that every rank needs whole.
#pragma once

#include <stdint.h>

typedef struct {
    char *text; // ends with a zero byte. Release it with free()
    int64_t bytes;
    int error; // an errno, or 0
} TextFile;

// Collective: the first rank reads.
TextFile text_file_read(const char *path);
