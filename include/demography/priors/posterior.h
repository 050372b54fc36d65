/* The posterior of a history that users see: a fit's likelihood under one of the forms of history.
 * Curves are x on the grid's epochs (see coalescent/history.h). */
#pragma once

#include <stdint.h>

#include "base/findings.h"
#include "base/monitor.h"
#include "demography/fit.h"
#include "tempering/tempering.h"

static constexpr int POSTERIOR_DRAWS = 200;
static constexpr int POSTERIOR_SAMPLES =
    500; /* configurations of change points that are averaged */

/* The default first; ends with nullptr. */
extern const char *const FORM_NAMES[];

/* Zero-initialise for the defaults. */
typedef struct {
    const char *form; /* one of FORM_NAMES; nullptr for the default */
    gp_kernel_t kernel;
    size_t edge_count;      /* for piecewise: 0 to infer the change points */
    const double *edge_gen; /* [edge_count] */
    uint64_t seed;
    tempering_settings_t sampler;
    const monitor_t *monitor;
} posterior_request_t;

/* The abrupt change in x at the start of each epoch, toward the past, in curves drawn from the
 * change-point posterior. */
typedef struct {
    double step[POSTERIOR_SAMPLES][MAX_EPOCHS];
} steps_t;

/* Large, so keep it off the stack. */
typedef struct {
    const char *form; /* the one used: gp, if the sampler failed */
    grid_t grid;
    double ln_evidence;
    double change_point_weight; /* the posterior probability of the change-point prior */

    double mean[MAX_EPOCHS], sd[MAX_EPOCHS];
    double median[MAX_EPOCHS], lower[MAX_EPOCHS], upper[MAX_EPOCHS]; /* a pointwise 95% band */
    double draw[POSTERIOR_DRAWS][MAX_EPOCHS];                        /* whole curves, in no order */

    /* The prior covariance, averaged over the hyperparameters as the data weigh them. */
    double prior[MAX_EPOCHS * MAX_EPOCHS];

    tempering_report_t *sampling; /* nullptr if no sampler ran */
    steps_t *steps;               /* nullptr unless it renewed */
} posterior_t;

/* posterior_free() is safe afterwards, whatever the result. */
status_t posterior_infer(posterior_t **self, const gaussian_likelihood_t *summary,
                         const posterior_request_t *request, findings_t *findings,
                         error_info_t *error);
void posterior_free(posterior_t *self);

/* The median, for decoding. */
history_t posterior_history(const posterior_t *self);

/* Moves the curve, its band and its draws by `shift`, as joint training found. */
void posterior_shift(posterior_t *self, const double *shift);
