#include "demography/priors/history_prior.h"

#include <string.h>

#include "demography/priors/piecewise.h"
#include "demography/priors/smooth.h"
#include "demography/priors/spline.h"

/* The default comes first. */
#define EACH_FORM(ROW)                                                                             \
    ROW("auto", .infer = piecewise_or_smooth_infer)                                                \
    ROW("gp", .infer = smooth_infer)                                                               \
    ROW("piecewise", .infer = piecewise_infer)                                                     \
    ROW("spline", .infer = spline_infer, .curve = spline_curve)

#define AS_FORM(text, ...) {.name = (text), __VA_ARGS__},
#define AS_NAME(text, ...) (text),

static const history_prior_t FORMS[] = {EACH_FORM(AS_FORM)};
const char *const FORM_NAMES[] = {EACH_FORM(AS_NAME) nullptr};

const history_prior_t *history_prior_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        if (name == nullptr || strcmp(name, FORMS[i].name) == 0)
            return &FORMS[i];
    }
    return nullptr;
}
