// What the unit tests share. Each test runs in a process of its own, on one rank, on the backend
// that the command line names.
#pragma once

#include <check.h>

// Declares a test and enrols it in the suite named after its file. CK_RUN_SUITE=tree or
// CK_RUN_CASE=NAME runs a part.
#define TEST(name) TEST_EXITS(name, 0)

// The same, for a test that must end its process with this status.
#define TEST_EXITS(name, status)                                                                   \
    static const TTest *name;                                                                      \
    __attribute__((constructor)) static void name##_enrol(void) {                                  \
        unit_enrol(__FILE__, name, status);                                                        \
    }                                                                                              \
    START_TEST(name)

void unit_enrol(const char *file, const TTest *test, int status);
