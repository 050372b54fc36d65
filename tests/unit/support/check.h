/* cmocka, with the comparisons that numerical tests need. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/findings.h"
#include "base/status.h"

/* Declares a test that takes no fixture. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* In double, and false for NaN; cmocka's own comparison is neither. */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, #actual, __FILE__, __LINE__)

/* The call succeeds; otherwise the test fails with the message in `error`. */
#define assert_ok(call, error) check_status(call, STATUS_OK, error, "", __FILE__, __LINE__)

/* The call fails with `status`, and the message in `error` holds `words`. */
#define assert_refused(call, status, error, words)                                                 \
    check_status(call, status, error, words, __FILE__, __LINE__)

static inline void check_close(double actual, double expected, double tolerance, const char *text,
                               const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.12g, not %.12g within %.3g\n", text, actual, expected, tolerance);
    _fail(file, line);
}

static inline void check_status(status_t actual, status_t expected, const error_info_t *error,
                                const char *words, const char *file, int line)
{
    if (actual == expected && (actual == STATUS_OK || strstr(error->message, words) != nullptr))
        return;
    print_error("status %d (%s), not %d (%s)\n", actual, actual == STATUS_OK ? "" : error->message,
                expected, words);
    _fail(file, line);
}

/* The first finding with this code, or nullptr. */
static inline const finding_t *findings_find(const findings_t *self, const char *code)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->item[i].code, code) == 0)
            return &self->item[i];
    return nullptr;
}
