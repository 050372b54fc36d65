/* Fitting the network to a panel by maximising the thread ELBO on random windows.
 *
 * A step costs the square of the number of haplotypes but holds no more breakpoints to learn from,
 * and the network takes any number. So for a large panel it is pretrained on a few haplotypes, and
 * then fine-tuned on more. */
#pragma once

#include "demography/priors/whitened_history.h"
#include "genealogy/network.h"

static constexpr size_t MAX_TRAINING_HAPLOTYPES = 64;

typedef struct {
    const haplotype_panel_t *panel;
    const history_t *history;
    encoder_shape_t shape;
    size_t max_steps;
    float dropout;
    bool gumbel; /* the estimator; otherwise the closed form */

    const whitened_history_t *form; /* nullptr unless the history trains too */
    double feedback;

    uint64_t seed;
    size_t threads;
    const monitor_t *monitor; /* gets the ELBO's terms, per haplotype and site, at each step */
} training_request_t;

typedef struct {
    network_t network;
    size_t steps;
    size_t haplotypes, window_sites;  /* in the last steps */
    bool converged;                   /* the ELBO stopped rising before the steps ran out */
    history_t history;                /* the request's, unless it trained */
    double history_shift[MAX_EPOCHS]; /* how far its ln N moved */
} trained_t;

/* The network's parameters live in `arena`. */
status_t training_run(trained_t *self, const training_request_t *request, arena_t *arena,
                      error_info_t *error);

/* The estimated CPU time without early stopping. */
double training_estimate_seconds(encoder_shape_t shape, size_t haplotype_count, size_t max_steps);
