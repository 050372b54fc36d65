/* Distinguishes sparse markers from a sequenced genome. The bases between markers were never
 * observed, and reading them as homozygous would shrink every size and time by an unknown factor.
 * In a genome the hazard of a site per base falls slowly with the distance from the previous site,
 * and never rises. */
#include <math.h>

#include "cohort/marker_stats.h"
#include "cohort/spacing.h"

static constexpr size_t MIN_SITES = 200;
static constexpr double MIN_HAPLOTYPES = 8; /* for tests that use allele counts */
static constexpr int SCARCE_BP = 4000;

/* Short loci: the fractions of distances and of bases that lie between loci, and the fall of the
 * hazard from within a read pair to beyond it. */
static constexpr double LOCUS_BP = 1024;
static constexpr double MIN_INTERLOCUS_DISTANCES = 0.02;
static constexpr double MIN_INTERLOCUS_BASES = 0.85;
static constexpr double MIN_HAZARD_FALL = 15;

/* Thinning: the least median distance, and the greatest hazard at short over typical distances. */
static constexpr double MIN_THINNED_BP = 512;
static constexpr double MAX_THINNED_HAZARD = 0.4;

/* Panels. The linkage statistic is 0.24 to 0.6 in whole genomes. */
static constexpr double MIN_PANEL_BP = 2000;
static constexpr double MAX_PANEL_SINGLETONS = 0.01;
static constexpr double MAX_PANEL_LINKAGE = 0.14;

/* Pruning leaves adjacent sites in perfect linkage less often than distant ones are by chance. In a
 * large sample that chance is nil, and pruning shows as linkage that is present but never perfect.
 */
static constexpr double MIN_CHANCE_PERFECT_PAIRS = 15;
static constexpr double MAX_PRUNED_PERFECT_RATIO = 0.3;
static constexpr double MIN_LINKAGE_PAIRS = 2000;
static constexpr double MAX_PRUNED_PERFECT_FRACTION = 0.001;
static constexpr double MIN_PRUNED_R2_RATIO = 1.5;

/* The clustering of singletons is the reciprocal of the fraction of bases sequenced. Unmasked
 * repeats give up to about 2. Heavily filtered whole genomes reach 3.5, but their gaps have every
 * length, so their hazard falls within a locus too. */
static constexpr double MIN_CAPTURE_CLUSTERING = 4.5;
static constexpr double MIN_UNIFORM_CAPTURE_CLUSTERING = 2.6;
static constexpr double MAX_UNIFORM_HAZARD_FALL = 2;
static constexpr double CLUSTERING_STANDARD_ERRORS = 2;

/* Sites per base, between two distances from the previous site. Powers of two are exact. */
static double compute_hazard(const spacing_t *spacing, double from, double to)
{
    distances_t at_risk = spacing_sum_beyond(spacing, from),
                longer = spacing_sum_beyond(spacing, to);
    double exposure = at_risk.bases - from * at_risk.count - (longer.bases - to * longer.count);
    return (at_risk.count - longer.count + 1) / fmax(exposure, 1);
}

static bool has_short_loci(const spacing_t *spacing)
{
    distances_t all = spacing_sum_beyond(spacing, 0), far = spacing_sum_beyond(spacing, LOCUS_BP);
    double noise_floor = 10 / ((64 - 8) * all.count); /* the hazard of ten close pairs */
    return far.count > MIN_INTERLOCUS_DISTANCES * all.count &&
           far.bases > MIN_INTERLOCUS_BASES * all.bases &&
           compute_hazard(spacing, 8, 64) >
               MIN_HAZARD_FALL * compute_hazard(spacing, LOCUS_BP / 2, 2 * LOCUS_BP) + noise_floor;
}

/* One marker per locus or per window: close neighbours are absent. */
static bool is_thinned(const spacing_t *spacing)
{
    double median = exp2(round(log2(spacing_get_quantile(spacing, 0.5))));
    return median >= MIN_THINNED_BP &&
           compute_hazard(spacing, 16, median / 4) <
               MAX_THINNED_HAZARD * compute_hazard(spacing, median / 2, 2 * median);
}

/* Far apart, and either chosen for being common or hardly linked. In a genome with so little
 * variation many variants are rare, and many lie on the same branch as their neighbour. */
static bool is_panel(const spacing_t *spacing, allele_stats_t stats)
{
    double median = spacing_get_quantile(spacing, 0.5);
    return (median > MIN_PANEL_BP && stats.singletons < MAX_PANEL_SINGLETONS) ||
           (median > SCARCE_BP && stats.twins * log(stats.haplotypes) < MAX_PANEL_LINKAGE);
}

static bool is_pruned(const linkage_contrast_t *linkage)
{
    const pair_linkage_t *adjacent = &linkage->adjacent, *distant = &linkage->distant;
    if (distant->perfect_count >= MIN_CHANCE_PERFECT_PAIRS)
        return adjacent->perfect_count < MAX_PRUNED_PERFECT_RATIO * distant->perfect_count;
    return adjacent->pair_count >= MIN_LINKAGE_PAIRS &&
           adjacent->perfect_count < MAX_PRUNED_PERFECT_FRACTION * adjacent->pair_count &&
           adjacent->mean_r2 > MIN_PRUNED_R2_RATIO * distant->mean_r2;
}

static bool has_long_loci(const spacing_t *spacing, singleton_clustering_t clustering)
{
    double pair_count = clustering.observed_pairs;
    bool is_uniform = compute_hazard(spacing, 16, 64) <
                      MAX_UNIFORM_HAZARD_FALL * compute_hazard(spacing, 128, 512);
    return pair_count - CLUSTERING_STANDARD_ERRORS * sqrt(pair_count) >
           (is_uniform ? MIN_UNIFORM_CAPTURE_CLUSTERING : MIN_CAPTURE_CLUSTERING) *
               clustering.expected_pairs;
}

/* The tests that need several samples. */
static status_t examine_alleles(cohort_builder_t *self, const source_t *source,
                                const marker_query_t *query, const char **evidence,
                                error_info_t *error)
{
    linkage_contrast_t linkage;
    singleton_clustering_t clustering;
    TRY(measure_linkage_contrast(&linkage, &source->data, error));
    TRY(measure_singleton_clustering(&clustering, self, source, query->max_distance_bp, error));
    bool is_scarce = spacing_get_quantile(query->spacing, 0.5) > SCARCE_BP;
    if (is_pruned(&linkage))
        *evidence = "are never in strong linkage with a neighbour, as after LD pruning";
    else if (is_panel(query->spacing, query->allele_stats))
        *evidence = "are a scattered selection, as on an array";
    else if (has_long_loci(query->spacing, clustering))
        *evidence = "lie in separate loci that cover a small part of the genome, as from capture";
    else if (is_scarce && self->request->assume_markers)
        *evidence = "are far apart, and no mutation rate was given";
    else if (is_scarce)
        findings_add(self->findings, "few_variants",
                     "SNPs are typically over %d kb apart, which was taken for low diversity. If "
                     "they are a sample of the genome's SNPs, every size and time is too small.",
                     SCARCE_BP / 1000);
    return STATUS_OK;
}

status_t markers_check(cohort_builder_t *self, const source_t *source, const marker_query_t *query,
                       bool *has_markers, error_info_t *error)
{
    const spacing_t *spacing = query->spacing;
    *has_markers = false;
    if (source->data.head.site_count < MIN_SITES || spacing->total < MIN_SITES)
        return STATUS_OK;
    const char *evidence =
        has_short_loci(spacing) ? "come in short clusters far apart, as from RADseq or capture"
        : is_thinned(spacing)   ? "are evenly spaced, as on an array or after thinning"
                                : nullptr;
    if (evidence == nullptr && query->allele_stats.haplotypes >= MIN_HAPLOTYPES)
        TRY(examine_alleles(self, source, query, &evidence, error));
    if (evidence == nullptr)
        return STATUS_OK;
    if (self->request->accept_markers) {
        *has_markers = self->cohort->has_marker_data = true;
        self->cohort->marker_evidence = evidence;
        return STATUS_OK;
    }
    error_info_set(error, "datasets",
                   "%.120s holds sparse markers: its SNPs %s. This analysis needs every variant "
                   "along continuous sequence: use unpruned calls, with an `include_mask` of the "
                   "called bases. Given `recombination_rate` or `genetic_map`, a fit can estimate "
                   "recent sizes from markers",
                   source->data.label, evidence);
    return cohort_builder_reject_unusable(self, "sparse_markers", error);
}
