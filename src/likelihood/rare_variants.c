#include "likelihood/rare_variants.h"

#include <math.h>

static constexpr double MIN_Z_SCORE = 4; /* in standard errors */
static constexpr double MAX_DEPLETED =
    0.8; /* the singletons' fraction of the peak, under a filter */

/* The number of allele counts in a class; the middle count has no twin to fold onto. */
static double get_class_width(const sfs_counts_t *sfs, size_t c)
{
    size_t last = sfs->first_count[c + 1] - 1;
    return (double)(last + 1 - sfs->first_count[c]) - (2 * last == sfs->haplotypes ? 0.5 : 0);
}

static double compute_density(const sfs_counts_t *sfs, size_t c)
{
    return sfs->total[c] / get_class_width(sfs, c);
}

/* Whether class `high` is denser than class `low` beyond chance. */
static bool is_denser(const spectrum_t *spectrum, size_t high, size_t low)
{
    const sfs_counts_t *sfs = &spectrum->sfs;
    double a = 1 / get_class_width(sfs, high), b = 1 / get_class_width(sfs, low);
    double variance = a * a * spectrum_covariance(spectrum, high, high) +
                      b * b * spectrum_covariance(spectrum, low, low) -
                      2 * a * b * spectrum_covariance(spectrum, high, low);
    return compute_density(sfs, high) - compute_density(sfs, low) > MIN_Z_SCORE * sqrt(variance);
}

size_t find_first_unfiltered_class(const spectrum_t *spectrum)
{
    static constexpr double EMPTY_FRACTION = 0.02;
    static constexpr double MIN_PEAK_COUNT = 30;
    const sfs_counts_t *sfs = &spectrum->sfs;
    size_t peak = 0;
    for (size_t c = 1; c < sfs->class_count; c++)
        peak = compute_density(sfs, c) > compute_density(sfs, peak) ? c : peak;
    if (peak == 0)
        return 0;
    double height = compute_density(sfs, peak);
    bool is_empty =
        compute_density(sfs, 0) < EMPTY_FRACTION * height && sfs->total[peak] >= MIN_PEAK_COUNT;
    if (!is_empty &&
        !(compute_density(sfs, 0) < MAX_DEPLETED * height && is_denser(spectrum, peak, 0)))
        return 0;
    size_t first = 1; /* a later peak may be chance */
    while (compute_density(sfs, first) < MAX_DEPLETED * height)
        first++;
    /* The cut is blurred if the filter saw other samples or calls, or fell inside a class. */
    bool is_sharp = compute_density(sfs, first - 1) < EMPTY_FRACTION * height &&
                    get_class_width(sfs, first) <= 1;
    return is_sharp || first + 1 == sfs->class_count ? first : first + 1;
}

/* The fraction that the filter took of the mutations on one lineage, at a time by which the hazard
 * of a pair is `hazard`. Of n haplotypes about a fraction p still have their own ancestor then, and
 * the lineage has j descendants with probability j p² (1 - p)^(j - 1). */
static double compute_lineage_filtered_fraction(const spectrum_t *spectrum,
                                                const double *class_fraction, double hazard)
{
    const sfs_counts_t *sfs = &spectrum->sfs;
    double p = 2 / (2 + (double)(sfs->haplotypes - 1) * hazard), fraction = 0, above = 1;
    for (size_t c = 0; c < spectrum->first_used; c++) {
        double last = (double)sfs->first_count[c + 1] - 1;
        double beyond = pow(1 - p, last) * (1 + last * p);
        fraction += class_fraction[c] * (above - beyond);
        above = beyond;
    }
    return fraction;
}

/* The fraction that the filter took of each class left out; returns the heterozygosity in that. */
static double compute_class_filtered_fractions(const spectrum_t *spectrum, const double *x,
                                               double class_fraction[CLASSES])
{
    const sfs_counts_t *sfs = &spectrum->sfs;
    double expected[CLASSES], slope[CLASSES][MAX_PARAMETERS], n = (double)sfs->haplotypes,
                                                              removed = 0;
    spectrum_expect(spectrum, x, expected, slope);
    for (size_t c = 0; c < spectrum->first_used; c++) {
        double count = sqrt((double)(sfs->first_count[c] * (sfs->first_count[c + 1] - 1)));
        class_fraction[c] = fmax(1 - sfs->total[c] / expected[c], 0);
        removed += class_fraction[c] * expected[c] * 2 * count * (n - count) / (n * (n - 1));
    }
    return removed / sfs->length;
}

/* The lineages' descendants give how the loss falls on young and old pairs, and the spectrum its
 * exact total. */
void estimate_filtered_fraction(const spectrum_t *spectrum, const double *parameter,
                                double filtered_fraction[STATES])
{
    constexpr int SLICES = 32;
    static constexpr double MIN_RETAINED_FRACTION = 0.005;
    double class_fraction[CLASSES],
        removed = compute_class_filtered_fractions(spectrum, parameter, class_fraction);
    states_t states, unused[MAX_PARAMETERS];
    states_init(&states, unused, spectrum->grid, spectrum->layout, parameter, nullptr);
    history_t history = grid_make_history(spectrum->grid, parameter);
    double sum = 0, from = 0; /* the integral of the fraction taken, up to `from` */
    double total_rate = 0, approximate_removed = 0;
    for (size_t a = 0; a < STATES; a++) {
        double width = (states.rate[a] - from) / SLICES;
        for (int slice = 0; slice < SLICES; slice++) {
            double t_gen = (from + (slice + 0.5) * width) * spectrum->grid->unit_gen;
            sum += width * compute_lineage_filtered_fraction(
                               spectrum, class_fraction, history_compute_hazard(&history, t_gen));
        }
        from = states.rate[a];
        filtered_fraction[a] = sum / from;
        total_rate += exp(states.ln_mass[a]) * from;
        approximate_removed += exp(states.ln_mass[a]) * sum;
    }
    for (size_t a = 0; a < STATES; a++)
        filtered_fraction[a] = 1 - fmax((1 - filtered_fraction[a]) * (total_rate - removed) /
                                            (total_rate - approximate_removed),
                                        MIN_RETAINED_FRACTION);
}
