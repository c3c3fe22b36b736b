// A small file that every rank needs whole.
#pragma once

#include <stdint.h>

typedef struct {
    char *text; // ends with a zero byte. Release it with free()
    int64_t bytes;
    char *problem; // why there is no text, or NULL
} TextFile;

// Collective: the first rank reads.
TextFile text_file_read(const char *path, int most_mebibytes);
