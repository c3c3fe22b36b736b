// Runs the unit tests: starsilt-unit cpu|gpu
#include "unit.h"

#include "core/device.h"
#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 300 };

static SRunner *runner;
static const Backend *backend;

// In the test's own process, since neither CUDA nor OpenMP survives a fork.
static void open_device(void) {
    const char *problem = backend->open(0, 1);
    ck_assert_msg(!problem, "%s", problem);
    device_use(backend);
}

void unit_enrol(const char *file, const TTest *test, int status) {
    static const char *last_file = "";
    static Suite *suite;
    if (!runner) {
        runner = srunner_create(NULL);
    }
    if (strcmp(file, last_file) != 0) {
        const char *name = strrchr(file, '/') + strlen("/test_");
        suite = suite_create(text_format("%.*s", (int)strcspn(name, "."), name));
        srunner_add_suite(runner, suite);
        last_file = file;
    }
    TCase *single = tcase_create(test->name);
    tcase_add_checked_fixture(single, open_device, NULL);
    tcase_set_timeout(single, TIMEOUT_SECONDS);
    tcase_add_exit_test(single, test, status);
    suite_add_tcase(suite, single);
}

int main(int argc, char **argv) {
    backend = argc > 1 && strcmp(argv[1], "gpu") == 0 ? &gpu_backend : &cpu_backend;
    if (!backend) {
        fputs("this build has no GPU backend\n", stderr);
        return EXIT_FAILURE;
    }
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
