/* Estimates of calling artifacts that use no model of the history: multinucleotide mutations from
 * the shortest gaps between heterozygous calls, and false calls from the alleles. */
#pragma once

#include "cohort/track.h"

/* Multinucleotide mutations span at most about 20 bases (Schrider et al. 2011). */
static constexpr uint32_t MAX_MULTINUCLEOTIDE_BP = 20;

typedef struct {
    double value, standard_error;
} point_estimate_t;

/* The sums of one estimating equation: Σ w (f - y) = u · exposure, over calls with weight w, where
 * y is 1 for a transition and f is the transition fraction of true mutations. */
typedef struct {
    double weight, transition_weight, exposure;
} allele_equation_t;

/* Additive over tracks. Zero-initialise. */
typedef struct {
    double site_count;
    double short_gap_count[3];     /* of lengths (0, w], (w, 2w] and (2w, 3w], for the window w */
    allele_equation_t equation[2]; /* every call with weight 1; singletons by their isolation */
} call_statistics_t;

typedef struct {
    const cohort_t *cohort;
    const uint64_t *singleton; /* [row_words] sites where a call may be false; nullptr for all */
    uint32_t window_bp;        /* w, from choose_multinucleotide_window() */
    double unit_bp;
} call_settings_t;

/* MAX_MULTINUCLEOTIDE_BP, or less if independent mutations are often that close. 0 for bins. */
uint32_t choose_multinucleotide_window(double unit_bp, uint32_t bin_bp);

/* Sets in `singleton` [row_words] the sites whose minor allele count is at most 1. */
void find_singletons(const cohort_t *cohort, const uint32_t *haplotype, size_t haplotype_count,
                     uint64_t *singleton);

/* Adds a track that track_fill() made for `pair` and `request`. */
void call_statistics_add_track(call_statistics_t *self, const call_settings_t *settings,
                               pair_t pair, const track_request_t *request, const track_t *track);

/* Both take the statistics of each block, and give a jackknife standard error. */
point_estimate_t estimate_multinucleotide_fraction(const call_statistics_t *block,
                                                   size_t block_count);

/* Per called base of a pair. The value may be negative. The standard error is INFINITY if the
 * alleles cannot tell false calls from mutations. `is_deamination` is set if the false calls are
 * transitions, as in damaged DNA, and not random substitutions. */
point_estimate_t estimate_false_heterozygote_rate(const call_statistics_t *block,
                                                  size_t block_count, bool *is_deamination);
