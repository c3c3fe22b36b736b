#include "core/memory.h"

#include "core/host_ledger.h"

#include <stdio.h>
#include <stdlib.h>

static void *checked(void *memory, int64_t count, size_t size) {
    if (!memory) {
        fail_alone("out of host memory, asking for %.3g GB", (double)count * (double)size / 1e9);
    }
    host_ledger_enter(memory, (size_t)(count > 0 ? count : 1) * size);
    return memory;
}

void *host_allocate(int64_t count, size_t size) {
    return checked(calloc(count > 0 ? (size_t)count : 1, size), count, size);
}

void *host_resize(void *memory, int64_t count, size_t size) {
    host_ledger_remove(memory);
    return checked(reallocarray(memory, count > 0 ? (size_t)count : 1, size), count, size);
}

char *text_format_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        fail_alone("out of host memory for a string");
    }
    return text;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}
