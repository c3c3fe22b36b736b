// Settings from the environment. None of them changes a result.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool switch_is_on(const char *name) {
    const char *setting = getenv(name);
    return setting && strcmp(setting, "1") == 0;
}
