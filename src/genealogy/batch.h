/* The ELBO and its gradient on a few windows of a panel. Each window is one thread's work and their
 * gradients are added in order, so the result is the same at any thread count. */
#pragma once

#include "genealogy/joint.h"
#include "genealogy/training.h"

static constexpr int BATCH_WINDOWS = 2;

typedef struct {
    site_range_t span;
    pass_t pass;
    float *gradient;
    elbo_t elbo;
    double x[MAX_EPOCHS]; /* the history that it gave, in joint training */
    status_t status;
    error_info_t error;
} window_gradient_t;

typedef struct {
    weighted_sites_t sites;
    network_tape_t network;
    joint_tape_t joint;
} worker_scratch_t;

typedef struct {
    /* Set these, and call batch_allocate(). */
    const training_request_t *request;
    const haplotype_panel_t *panel;
    const network_t *network;
    const joint_t *joint;   /* nullptr unless the history trains */
    size_t parameter_count; /* the network's and the history's */

    size_t count, window_sites;
    float temperature;
    branch_prior_t prior;
    window_gradient_t window_gradient[BATCH_WINDOWS];
    worker_scratch_t worker_scratch[BATCH_WINDOWS]; /* one for each thread */
} batch_t;

void batch_allocate(batch_t *self, arena_t *arena);

/* On random windows. Leaves the gradient, per haplotype and site, in window_gradient[0]. */
status_t batch_compute_gradient(batch_t *self, rng_t *rng, float temperature, elbo_t *elbo,
                                error_info_t *error);

/* On the same windows each time, in closed form and with no dropout. */
status_t batch_evaluate_elbo(batch_t *self, elbo_t *elbo, error_info_t *error);
