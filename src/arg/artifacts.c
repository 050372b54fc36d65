#include "arg/artifacts.h"

#include <math.h>
#include <stdlib.h>

/* The probability that an individual is called heterozygous at a difference between repeats. */
static constexpr double REPEAT_CALL_PROBABILITY = 0.9;
static constexpr double MAX_LN_RATIO = 30;

/* Bit s of homozygous[a] is set if some individual has two called copies of allele a. */
static void find_homozygotes(const arg_sites_t *sites, size_t word, uint64_t homozygous[2])
{
    homozygous[0] = homozygous[1] = 0;
    for (size_t h = 0; h + 1 < sites->haplotype_count; h += 2) {
        const size_t first = h * sites->word_count + word, second = first + sites->word_count;
        const uint64_t called =
            sites->missing != nullptr ? ~(sites->missing[first] | sites->missing[second]) : ~0ULL;
        homozygous[0] |= ~sites->allele[first] & ~sites->allele[second] & called;
        homozygous[1] |= sites->allele[first] & sites->allele[second] & called;
    }
}

/* The log of the rate of a site with k heterozygotes among N individuals and no minor homozygote,
 * in a repeat over elsewhere. A mutation has that pattern with probability 2^k C(N, k) / C(2N, k).
 */
static double compute_ln_rate_ratio(double k, double individuals, double divergence,
                                    double heterozygosity)
{
    const double other = 2 * individuals - k;
    int sign;
    const double ln_choose =
        lgamma_r(2 * individuals + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(other + 1, &sign);
    const double ln_repeat = log(divergence) + k * log(REPEAT_CALL_PROBABILITY) +
                             (individuals - k) * log1p(-REPEAT_CALL_PROBABILITY);
    const double ln_mutation = log(heterozygosity * (1 / k + 1 / other)) + k * M_LN2 - ln_choose;
    return log1p(exp(fmin(ln_repeat - ln_mutation, MAX_LN_RATIO)));
}

/* Maximal-scoring runs: a run gains each site's log rate ratio, and loses the divergence at every
 * base. Sites are marked as candidates, and cleared when their run ends below the threshold. */
void ignore_collapsed_repeats(arg_sites_t *sites, const observation_t *observation,
                              double heterozygosity)
{
    if (observation->repeat_fraction <= 0)
        return;
    const double divergence = observation->repeat_heterozygosity;
    const double threshold =
        2 * log1p(observation->repeat_bp * divergence) - log(observation->repeat_fraction);
    uint64_t homozygous[2] = {};
    size_t unconfirmed = 0; /* the first site after the run's last maximum above the threshold */
    double score = 0;
    for (size_t site = 0; site < sites->count; site++) {
        if (site % 64 == 0)
            find_homozygotes(sites, site / 64, homozygous);
        if (site > 0)
            score -= divergence * (sites->coordinate[site] - sites->coordinate[site - 1]);
        if (score <= 0) {
            bits_fill(sites->ignored, unconfirmed, site, false);
            unconfirmed = site;
            score = 0;
        }
        const uint16_t *count = sites->allele_count[site];
        const bool minor = count[1] < count[0];
        const double individuals = (count[0] + count[1]) / 2.0;
        if (bits_get(&homozygous[minor], site % 64) || 2 * count[minor] < individuals)
            continue;
        bits_set(sites->ignored, site, true);
        score += compute_ln_rate_ratio(count[minor], individuals, divergence, heterozygosity);
        if (score >= threshold) {
            unconfirmed = site + 1;
            score = threshold;
        }
    }
    bits_fill(sites->ignored, unconfirmed, sites->count, false);
}

/* Sets bit s if every haplotype has the same allele at site s as at site s - 1, or if every one
 * has the other. */
static void find_repeated_patterns(const arg_sites_t *sites, uint64_t *repeated)
{
    for (size_t word = 0; word < sites->word_count; word++) {
        uint64_t any_differs = 0, all_differ = ~0ULL;
        for (size_t h = 0; h < sites->haplotype_count; h++) {
            const size_t at = h * sites->word_count + word;
            const uint64_t *allele = &sites->allele[at];
            const uint64_t differs = *allele ^ (*allele << 1 | (word > 0 ? allele[-1] >> 63 : 0));
            any_differs |= differs;
            all_differ &= differs;
        }
        repeated[word] = ~any_differs | all_differ;
    }
}

/* In a diverse species most close pairs are two mutations on one branch, so only the expected
 * number are ignored, evenly along the contig. */
status_t ignore_multinucleotide_sites(arg_sites_t *sites, const observation_t *observation,
                                      error_info_t *error)
{
    const double fraction = observation->multinucleotide_fraction;
    if (fraction <= 0)
        return STATUS_OK;
    uint64_t *is_candidate = calloc(sites->word_count, sizeof *is_candidate);
    if (is_candidate == nullptr)
        return set_memory_error(error);
    find_repeated_patterns(sites, is_candidate);
    for (size_t site = 0; site < sites->count; site++)
        if (site == 0 || bits_get(sites->ignored, site) ||
            sites->coordinate[site] - sites->coordinate[site - 1] > observation->multinucleotide_bp)
            bits_set(is_candidate, site, false);
    const size_t candidate_count = bits_count(is_candidate, 0, sites->count);
    const double rate = fraction * (double)sites->count / (double)max_size(candidate_count, 1);
    double quota = 0.5;
    for (size_t site = 0; site < sites->count; site++) {
        if (!bits_get(is_candidate, site))
            continue;
        quota += rate;
        if (quota >= 1) {
            bits_set(sites->ignored, site, true);
            quota--;
        }
    }
    free(is_candidate);
    return STATUS_OK;
}
