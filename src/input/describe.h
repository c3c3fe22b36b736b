// The tables of keys, written out for people and for editors. `sections` are as for input_load.
#pragma once

#include "input/key.h"

#include <stdio.h>

// What a key takes, with its default, such as "a number > 0; default 1". Release it with free().
char *describe_key(const Key *key);

// Every key, as the manual's page.
void describe_as_markdown(FILE *stream, const Key *const *sections, int section_count);

// Every key, as a JSON Schema of draft 7, which is the one that editors know best.
void describe_as_schema(FILE *stream, const Key *const *sections, int section_count);
