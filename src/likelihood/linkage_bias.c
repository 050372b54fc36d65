#include "likelihood/linkage_bias.h"

#include <math.h>

#include "base/dense.h"

/* On the map of human chromosome 20, the variance of the log rate is 0.41 over 1 Mb, and it falls
 * with the square root of the distance. */
static constexpr double VARIANCE_AT_ONE_CM = 0.41;

/* The statistic is σ_d² near 0.12 cM less σ_d² near 0.7 cM, which cancels recent ancestry. Its
 * squared coefficient of variation between blocks, times the genome's length in cM, is the sum of
 * a multiple of its value between pairs, and these, measured on simulations. */
static constexpr double CONTRAST[LINKAGE_BINS] = {1, 1, 0, 0, 0, -1, -1};
static constexpr int CONTRAST_BINS = 7;
static constexpr double SAMPLING_FACTOR = 2;
static constexpr double GENEALOGY_DISPERSION = 0.2;
static constexpr double SPARSE_SITE_DISPERSION = 0.5; /* at one site a window */
static constexpr double DISPERSION_PER_VARIATION = 2.2;

/* The prior is discrete: a uniform rate, or a variation about that of humans. */
static constexpr double VARIATION[] = {0, 0.3, 0.6, 1, 1.5, 2.2};
static constexpr double VARIATION_PRIOR[] = {0.5, 0.08, 0.14, 0.16, 0.09, 0.03};

static constexpr int SAMPLED_BATCHES = 256;
static constexpr int BATCH_SITES = 256;
static constexpr int MAX_SAMPLED_HAPLOTYPES = 512; /* with more, the inflation is under 1% */

/* A minor-allele count with under this fraction of the sites of the commonest one was filtered. */
static constexpr double FILTERED_FRACTION = 0.25;

double compute_distance_variance(double morgans)
{
    return VARIANCE_AT_ONE_CM / sqrt(100 * morgans);
}

static double compute_contrast_variance(const double covariance[LINKAGE_BINS][LINKAGE_BINS])
{
    double product[LINKAGE_BINS];
    dense_apply(LINKAGE_BINS, LINKAGE_BINS, (const double *)covariance, CONTRAST, product);
    return dense_dot(LINKAGE_BINS, CONTRAST, product);
}

rate_variation_t estimate_rate_variation(const linkage_stats_t *stats)
{
    double contrast = dense_dot(LINKAGE_BINS, CONTRAST, stats->observed);
    bool is_measurable = stats->bin_count >= CONTRAST_BINS && contrast > 0;
    double scale = is_measurable ? 100 * stats->total_morgans / (contrast * contrast) : 0;
    double observed = scale * compute_contrast_variance(stats->block_covariance);
    double uniform = SAMPLING_FACTOR * scale * compute_contrast_variance(stats->pair_covariance) +
                     GENEALOGY_DISPERSION + SPARSE_SITE_DISPERSION / stats->sites_per_window;

    /* A scaled χ² likelihood, with half the degrees of freedom since the blocks have heavy tails.
     */
    double degrees = is_measurable ? (double)(stats->block_count - 1) / 2 : 0;
    double ln_weight[COUNT_OF(VARIATION)], largest = -INFINITY;
    for (size_t i = 0; i < COUNT_OF(VARIATION); i++) {
        double expected = uniform + DISPERSION_PER_VARIATION * VARIATION[i];
        ln_weight[i] =
            log(VARIATION_PRIOR[i]) - degrees / 2 * (observed / expected + log(expected));
        largest = fmax(largest, ln_weight[i]);
    }
    double total = 0, sum = 0, square_sum = 0;
    for (size_t i = 0; i < COUNT_OF(VARIATION); i++) {
        double weight = exp(ln_weight[i] - largest);
        total += weight;
        sum += weight * VARIATION[i];
        square_sum += weight * VARIATION[i] * VARIATION[i];
    }
    double mean = sum / total;
    return (rate_variation_t){mean, sqrt(fmax(square_sum / total - mean * mean, 0))};
}

/* Adds to site_count [haplotypes / 2 + 1] by minor-allele count, scaled to a complete sample. */
static void count_minor_alleles(const linkage_request_t *request, double *site_count)
{
    const cohort_t *cohort = request->cohort;
    size_t haplotype_count = 2 * request->individual_count;
    size_t stride = BATCH_SITES * max_size(cohort->site_count / BATCH_SITES / SAMPLED_BATCHES, 1);
    for (size_t first = 0; first < cohort->site_count; first += stride) {
        uint16_t called[BATCH_SITES], alternative[BATCH_SITES];
        size_t count = min_size(BATCH_SITES, cohort->site_count - first);
        cohort_count_alleles(cohort, request->haplotype, haplotype_count, first, count, called,
                             alternative);
        for (size_t s = 0; s < count; s++) {
            size_t minor = min_size(alternative[s], called[s] - alternative[s]);
            if (minor > 0)
                site_count[(minor * haplotype_count + called[s] / 2) / called[s]]++;
        }
    }
}

/* When two haplotypes are identical by descent, sites move up from the count just below the
 * filter's threshold, so D² includes that count's heterozygosity, times 1 - 2p, which the
 * denominator lacks. It is about that of the first retained count. */
double estimate_filter_inflation(const linkage_request_t *request)
{
    size_t haplotype_count = 2 * request->individual_count, first_retained = 1;
    if (haplotype_count > MAX_SAMPLED_HAPLOTYPES)
        return 1;
    double site_count[MAX_SAMPLED_HAPLOTYPES / 2 + 1] = {}, largest = 0, total = 0;
    count_minor_alleles(request, site_count);
    for (size_t k = 1; 2 * k <= haplotype_count; k++) {
        largest = fmax(largest, site_count[k]);
        total += site_count[k] * (double)(k * (haplotype_count - k));
    }
    while (site_count[first_retained] < FILTERED_FRACTION * largest)
        first_retained++;
    if (first_retained == 1)
        return 1;
    double k = (double)first_retained, m = (double)haplotype_count;
    double ratio = 1 + site_count[first_retained] * k * (m - k) / total * (m - 2 * k + 1) / (m - 3);
    return ratio * ratio;
}
