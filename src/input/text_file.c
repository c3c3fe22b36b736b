#include "input/text_file.h"

#include "core/memory.h"
#include "mpi/ranks.h"

#include <errno.h>
#include <stdio.h>

enum { FIRST_ROOM = 1 << 16, LARGEST_FILE = 1 << 28 };

// Reads to the end rather than asking for the size, so that a pipe will do.
static TextFile read_here(const char *path) {
    TextFile file = {0};
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        return (TextFile){.error = errno};
    }
    for (int64_t room = FIRST_ROOM; !feof(stream) && !file.error; room *= 2) {
        file.text = host_resize(file.text, room, 1);
        file.bytes += (int64_t)fread(file.text + file.bytes, 1, room - file.bytes, stream);
        if (ferror(stream)) {
            file.error = errno;
        } else if (file.bytes == LARGEST_FILE) {
            file.error = EFBIG;
        }
    }
    fclose(stream);
    return file;
}

TextFile text_file_read(const char *path) {
    TextFile file = ranks_self() == 0 ? read_here(path) : (TextFile){0};
    int64_t outcome[] = {file.error ? 0 : file.bytes, file.error};
    ranks_broadcast(outcome, sizeof outcome);
    file = (TextFile){host_resize(file.text, outcome[0] + 1, 1), outcome[0], (int)outcome[1]};
    ranks_broadcast(file.text, file.bytes);
    file.text[file.bytes] = '\0';
    return file;
}
