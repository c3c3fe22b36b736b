#include "input/path.h"

#include "core/memory.h"
#include "mpi/ranks.h"

#include <limits.h>
#include <stdlib.h>

// With its final slash, so 0 for a bare name.
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

// The absolute path of a file's folder, ending in a slash, or NULL if there is no such folder.
static const char *real_folder(Document *document, const char *path) {
    const char *folder = document_keep(document, text_format("%.*s.", folder_length(path), path));
    const char *real = document_keep(document, realpath(folder, NULL));
    return real ? document_keep(document, text_format("%s%s", real, real[1] ? "/" : "")) : NULL;
}

static const char *from_input_folder(Document *document, const char *path) {
    const char *from = real_folder(document, document->path);
    const char *to = real_folder(document, path);
    if (!from || !to) {
        return path;
    }
    int shared = 0;
    for (int i = 0; from[i] && from[i] == to[i]; i++) {
        shared = from[i] == '/' ? i + 1 : shared;
    }
    const char *way =
        document_keep(document, text_format("%s%s", to + shared, path + folder_length(path)));
    for (const char *letter = from + shared; *letter; letter++) {
        if (*letter == '/') {
            way = document_keep(document, text_format("../%s", way));
        }
    }
    return way;
}

void path_resolve(Input *node) {
    Document *document = node->document;
    node->opened = node->text;
    if (node->text[0] == '/') {
        return;
    }
    if (node->origin != FROM_OVERRIDE) {
        node->opened = document_keep(document, text_format("%.*s%s", folder_length(document->path),
                                                           document->path, node->text));
        return;
    }
    char *rewritten = document_keep(document, host_allocate(PATH_MAX, 1));
    if (ranks_self() == 0) {
        snprintf(rewritten, PATH_MAX, "%s", from_input_folder(document, node->text));
    }
    ranks_broadcast(rewritten, PATH_MAX);
    node->text = rewritten;
}
