/* How heterozygous calls depart from independent mutations on a uniform genome. */
#pragma once

#include <stdint.h>

static constexpr int RECOMBINATION_RAMP_COUNT = 3;

/* Plain data, independent of the mutation rate. All zeros is the error-free model. */
typedef struct {
    /* Per diploid, and per base that the cohort counts as called, uncallable ones included. */
    double false_heterozygote_rate;

    /* A call within multinucleotide_bp after a retained one is dropped: see track_thin_sites().
     * The fraction is that of mutations which follow another in one event. */
    uint32_t multinucleotide_bp;
    double multinucleotide_fraction;

    /* Collapsed repeats: the fraction of bases, their heterozygosity per base, their mean length.
     * If the fraction is positive, state 0 of the pair HMM is the repeat and not a time, and
     * state 1 starts at time 0. */
    double repeat_fraction, repeat_heterozygosity, repeat_bp;

    /* The change in the log of the effective recombination rate over each range of segment age. */
    double recombination_ramp[RECOMBINATION_RAMP_COUNT];

    /* The sd of the log mutation rate among regions: see rate_variation.h. */
    double mutation_rate_ln_sd;

    /* Uncallable bases that no mask lists: their fraction, and their correlation length. If the
     * fraction is positive, the pair HMM has two layers, callable and uncallable. */
    double uncallable_fraction, uncallable_correlation_bp;
} observation_t;

/* Of the mutations on bases that count as called, those that are seen as events of their own. */
double observation_get_retained_fraction(const observation_t *self);

/* The true heterozygosity per base behind an `observed` one. */
double observation_correct_heterozygosity(const observation_t *self, double observed);
