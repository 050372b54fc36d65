/* A rule for detecting a variant from one sample's reads, whose power is known exactly.
 *
 * Which sites a caller reports depends on its model and on the user's filters, and neither is
 * known. So a stricter rule is imposed: a call detects its site if the log-likelihood ratio of its
 * reads, for a heterozygote against the reference, reaches a threshold. The threshold is the lowest
 * at which the file's private heterozygotes have binomial read counts. A deficit of weak calls
 * means that the caller dropped some; an excess means that errors or damage made them. */
#pragma once

#include "dataset/snp.h"

static constexpr int DETECTION_LEVELS = 24;

typedef struct {
    /* The probability that a heterozygote reaches a level, by depth. */
    float power[DETECTION_LEVELS][MAX_READ_DEPTH + 1];
    uint8_t min_alternative[DETECTION_LEVELS][MAX_READ_DEPTH + 1];
    uint8_t (*level)[2]; /* [sample_count][whether deamination produces the alternative allele] */
} detection_t;

/* Chooses each sample's thresholds from SNPs that all have reads. False if memory ran out. */
bool detection_fit(detection_t *self, const snp_t *snp, size_t snp_count, size_t sample_count,
                   arena_t *arena);

/* Whether the sample has many more weak calls of deamination products than of other alleles. */
bool detection_shows_damage(const detection_t *self, size_t sample);

static inline bool detection_is_reached(const detection_t *self, size_t level, read_counts_t reads)
{
    return reads.alternative >= self->min_alternative[level][read_counts_get_depth(reads)];
}
