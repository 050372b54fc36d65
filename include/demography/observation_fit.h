/* The observation model within a fit: what is estimated beforehand, the priors of the rest, and the
 * estimates that are reported. */
#pragma once

#include "base/findings.h"
#include "base/stats.h"
#include "coalescent/observed_states.h"
#include "likelihood/pairs.h"

typedef enum {
    FALSE_RATE_FROM_ALLELES,    /* fixed for the pairs, and a prior for the spectrum */
    FALSE_RATE_FROM_LIKELIHOOD, /* the alleles are uninformative */
    FALSE_RATE_FIXED,           /* singletons were filtered, or the pairs span two populations */
} false_rate_source_t;

typedef struct {
    observation_t fixed; /* the members that are not in the layout */
    false_rate_source_t false_rate_source;
    double false_rate_sd; /* from the alleles, per base */
    double multinucleotide_sd;
    bool is_across_populations;
} observation_fit_t;

/* The medians and 95% intervals of what users are told. */
typedef struct {
    interval_t false_heterozygote_rate; /* per callable base and diploid */
    interval_t multinucleotide_fraction, collapsed_repeat_fraction, uncallable_fraction;
    false_rate_source_t false_rate_source;
} observation_estimate_t;

/* Appends the model's groups to `layout`, except the uncallable layer. `within` is nullptr, or for
 * pairs across two populations the model of the pairs within them. */
observation_fit_t observation_fit_make(parameter_layout_t *layout, const pairs_t *pairs,
                                       const call_settings_t *settings, const observation_t *within,
                                       bool has_frequency_filter);

/* After a rough fit to part of the data, with `chain` at its `parameter` and posterior `variance`:
 * estimates the variation in the mutation rate, and settles what the full fit leaves free. */
void observation_fit_refine(observation_fit_t *self, parameter_layout_t *layout,
                            const pairs_t *pairs, const pair_hmm_t *chain, double *parameter,
                            const double *variance);

/* `variance` [parameters] is the posterior's. */
observation_estimate_t observation_fit_estimate(const observation_fit_t *self,
                                                const parameter_layout_t *layout,
                                                const double *parameter, const double *variance);

void observation_add_findings(const observation_estimate_t *estimate, double unit_bp,
                              findings_t *findings);

/* The model for pairs that take one haplotype from each of two populations. */
observation_t observation_average(const observation_t *first, const observation_t *second);
