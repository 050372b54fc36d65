/* A fixture: *state is the path of an empty directory. */
#pragma once

#include <stdlib.h>

#include "base/files.h"
#include "support/check.h"

static inline int make_scratch(void **state)
{
    static path_t directory;
    const char *parent = getenv("TMPDIR");
    directory = path_join(parent != nullptr ? parent : "/tmp", "escapement-XXXXXX");
    *state = mkdtemp(directory.text);
    return *state == nullptr;
}

static inline int remove_scratch(void **state)
{
    files_remove(*state);
    return 0;
}

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, make_scratch, remove_scratch)
