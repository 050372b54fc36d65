/* Posterior genotypes from read counts, by empirical Bayes.
 *
 * A site's allele frequency has a prior on a grid, and genotypes follow from it with an inbreeding
 * coefficient for each sample. Each sample has two read error rates: one for the products of
 * deamination, and one for other alleles. All are fitted by stochastic EM to the sites that are
 * detected (detection.h), allowing for those that are not. */
#pragma once

#include "base/rng.h"
#include "dataset/detection.h"

static constexpr int FREQUENCY_POINTS = 24;
static constexpr int ERROR_LEVELS = 20;

/* One sample at one site. A missing call has likelihoods of 1 and no power. */
typedef struct {
    double likelihood[3]; /* by dosage; the largest is 1 */
    float power;          /* to detect the site, were it heterozygous */
    bool is_usable, has_reads, detects;
} call_evidence_t;

typedef struct {
    size_t sample_count;
    size_t min_depth; /* a filter has removed some genotypes below it, so all are unusable */
    detection_t detection;
    size_t *max_restored_depth; /* [sample_count] a filtered call with more reads stays missing */

    double frequency[FREQUENCY_POINTS], prior[FREQUENCY_POINTS];
    double hardy_weinberg[3][FREQUENCY_POINTS]; /* q^2, pq and p^2 */
    double *outbred;                            /* [sample_count] 1 - F */
    uint8_t (*error_level)[2];                  /* [sample_count][is a deamination product] */
    /* [level][matches the homozygote][count] the reads' probability relative to a heterozygote */
    double read_ratio[ERROR_LEVELS][2][MAX_READ_DEPTH + 1];

    call_evidence_t *evidence; /* [sample_count] of the site last loaded */
} genotype_model_t;

/* Fits the rest, once the first four fields are set. False if memory ran out. */
bool genotype_model_fit(genotype_model_t *self, const snp_t *snp, size_t snp_count, arena_t *arena);

/* Whether a heterozygote would be detected often enough at this depth for its call to be used. */
bool genotype_model_uses_depth(const genotype_model_t *self, size_t level, size_t depth);

/* Sets `evidence`, and returns the number of samples that detect the site. */
size_t genotype_model_load_site(genotype_model_t *self, const snp_t *snp);

typedef struct {
    double mean, draw;
} site_frequency_t;

/* The posterior of the loaded site's allele frequency. */
site_frequency_t genotype_model_infer_frequency(const genotype_model_t *self, rng_t *rng);

/* The normalised posterior of a sample's dosage at the loaded site, given the frequency. */
void genotype_model_infer_dosage(const genotype_model_t *self, size_t sample, double frequency,
                                 double probability[3]);
