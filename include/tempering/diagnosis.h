/* Why a ladder failed to renew, and the recovery that follows from it. */
#pragma once

#include "tempering/ladder.h"

/* A configuration whose mean swap probability is below this can be freed only by local moves. */
static constexpr double IMMOBILE_BELOW = 1e-4;

typedef enum {
    CAUSE_BLOCKING,  /* immobile old configurations alone prevent renewal: sweep more */
    CAUSE_WEAK_LINK, /* a link accepts less than the target: take smaller steps in weight */
    CAUSE_SLOW,      /* every link is adequate: sweep more */
} cause_t;

typedef struct {
    cause_t cause;
    size_t immobile; /* old configurations that cannot swap down */
    size_t weakest_link;
    double acceptance; /* of that link */
    bool below_target;
} diagnosis_t;

/* Configurations born before round `reference` are old. */
diagnosis_t diagnose_failure(ladder_t *ladder, size_t reference, double target_acceptance);

/* Splits a link that is below the target with a new rung, and doubles the sweeps unless that link
 * was the cause. */
status_t diagnosis_apply_remedy(const diagnosis_t *self, ladder_t *ladder, error_info_t *error);
