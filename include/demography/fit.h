/* Fitting a history to pairs of haplotypes and a frequency spectrum. */
#pragma once

#include <stdint.h>

#include "base/findings.h"
#include "base/monitor.h"
#include "cohort/track.h"
#include "demography/gaussian_likelihood.h"
#include "demography/goodness_of_fit.h"
#include "demography/gp.h"
#include "demography/linkage_estimate.h"
#include "demography/observation_fit.h"
#include "likelihood/checks.h"

typedef struct {
    const cohort_t *cohort;
    size_t pair_count;
    const pair_t *pair;
    size_t haplotype_count; /* those in the spectrum; with fewer than 4 there is none */
    const uint32_t *haplotype;
    double mutation_rate;
    double recombination_rate; /* the centre of its prior; 0 if unknown */
    size_t map_count;
    const dataset_t *const *maps; /* [map_count] genetic maps */
    bool uses_linkage; /* among the spectrum's haplotypes, if they and the contigs suffice */
    const char *marker_evidence; /* nullptr, or why the sites are markers: see linkage_fit.h */
    const grid_t *grid;          /* nullptr to derive it from the pairs */
    const double *within_x;      /* [epochs] for pairs across two populations: see states_init() */
    const double *start_x;       /* [epochs], or nullptr for a constant size */
    const observation_t *within_observation; /* with within_x: see observation_average() */
    gp_kernel_t kernel;
    size_t threads;
    const char *stage; /* names this fit in progress and trace */
    const monitor_t *monitor;
} fit_request_t;

typedef struct fit fit_t;

/* What a fit has found so far. */
typedef struct {
    gaussian_likelihood_t summary;
    double recombination_rate; /* effective, per base per generation */
    observation_estimate_t observation;
    goodness_of_fit_t goodness_of_fit;
    double pair_weight;
    linkage_estimate_t linkage;
    double informative_from_gen, informative_to_gen;
    size_t passes;
    bool converged;
} fit_estimate_t;

/* The grid that fit_run() would derive. Refuses too little data. For marker data it is a
 * placeholder, since their fit always derives its grid from linkage disequilibrium. */
status_t fit_derive_grid(const fit_request_t *request, grid_t *grid, error_info_t *error);

/* Maximises the ELBO under the Gaussian-process prior. The request's arrays must outlive the fit.
 * fit_free() is safe afterwards, whatever the result. */
status_t fit_run(fit_t **self, const fit_request_t *request, findings_t *findings,
                 error_info_t *error);

const fit_estimate_t *fit_get_estimate(const fit_t *self);

/* The summary taken again about another history, at the cost of one pass over the data. */
status_t fit_expand_likelihood_at(fit_t *self, const double *x, gaussian_likelihood_t *summary,
                                  error_info_t *error);

/* How well a history x explains the data. */
status_t fit_compute_checks(fit_t *self, const double *x, checks_t *checks, error_info_t *error);

void fit_free(fit_t *self);
