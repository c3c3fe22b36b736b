#include "input/text_file.h"

#include "core/memory.h"
#include "mpi/ranks.h"

#include <errno.h>
#include <stdio.h>

enum { FIRST_ROOM = 1 << 12, MEBIBYTE = 1 << 20 };

// Reads to the end rather than asking for the size, so that a pipe will do. Returns an errno, or 0.
static int read_here(TextFile *file, const char *path, int64_t most_bytes) {
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        return errno;
    }
    int error = 0;
    for (int64_t room = FIRST_ROOM; !feof(stream) && !error;
         room = lesser_integer(2 * room, most_bytes + 1)) {
        file->text = host_resize(file->text, room, 1);
        file->bytes += (int64_t)fread(file->text + file->bytes, 1, room - file->bytes, stream);
        if (ferror(stream)) {
            error = errno;
        } else if (file->bytes > most_bytes) {
            error = EFBIG;
        }
    }
    fclose(stream);
    return error;
}

TextFile text_file_read(const char *path, int most_mebibytes) {
    TextFile file = {0};
    int error = ranks_self() == 0 ? read_here(&file, path, (int64_t)most_mebibytes * MEBIBYTE) : 0;
    ranks_broadcast(&error, sizeof error);
    if (error) {
        file.bytes = 0;
        file.problem = error == EFBIG
                           ? text_format("it is larger than the limit of %d MiB", most_mebibytes)
                           : text_format("%s", strerror(error));
    }
    ranks_broadcast(&file.bytes, sizeof file.bytes);
    file.text = host_resize(file.text, file.bytes + 1, 1);
    ranks_broadcast(file.text, file.bytes);
    file.text[file.bytes] = '\0';
    return file;
}
