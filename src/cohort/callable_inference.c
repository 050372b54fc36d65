/* Infers which bases a variants-only file covers. An unlisted base is homozygous unless it lies in
 * an interval without variants that is too long for the file's own spacing: a centromere, an
 * assembly gap, or the rest of a chromosome around an excerpt. Lengths count only unmasked bases.
 */
#include <math.h>

#include "cohort/spacing.h"

static constexpr size_t MIN_SITES_FOR_TAIL = 2000;

/* A run of homozygosity shows other variants given so many haplotypes, or if this fraction of the
 * sites is fixed for the alternative allele. */
static constexpr double MIN_WITNESS_HAPLOTYPES = 7;
static constexpr double MIN_WITNESS_FIXED_FRACTION = 0.1;

/* The tail starts at the quantile that leaves this many distances, within these fractions. */
static constexpr double TAIL_DISTANCES = 5;
static constexpr double MIN_TAIL_FRACTION = 0.001;
static constexpr double MAX_TAIL_FRACTION = 0.05;
static constexpr double FILES_PER_FALSE_GAP = 30;
/* Bounds on the limit, in multiples of the tail's start, and in bases. */
static constexpr double MIN_TAIL_EXTENSION = 8;
static constexpr double MAX_TAIL_EXTENSION = 40;
static constexpr double MIN_BREAK_EXTENSION = 4;
static constexpr double MIN_TAIL_INDEX = 0.5;
static constexpr double MIN_GAP_BP = 1000;
/* Under an include mask, a contig may end in a run this many times the longest inside one. */
static constexpr double MAX_TERMINAL_RUN_RATIO = 3;

static constexpr double MIN_SEQUENCED_FRACTION = 0.4;
static constexpr double MIN_REAL_FAILED_FRACTION = 0.002;

typedef struct {
    size_t gap_count, trimmed_count;
    double gap_bp;
    bool ambiguous; /* a gap could also be a run of homozygosity */
    double real_failed, passed;
} removed_t;

typedef struct {
    double mean_bp;      /* between sites */
    double max_end_bp;   /* beyond a contig's first or last site */
    double max_inner_bp; /* between two sites */
} distance_limits_t;

/* Whether a run of homozygosity would still show variants: those of the other samples, or those
 * at which the sample differs from the reference on both haplotypes. */
static bool is_witnessed(allele_stats_t allele_stats)
{
    return allele_stats.haplotypes >= MIN_WITNESS_HAPLOTYPES ||
           allele_stats.fixed > MIN_WITNESS_FIXED_FRACTION;
}

/* The longest interval that is still taken for homozygous. The tail of the distances is extended as
 * a power distribution, to where one file in FILES_PER_FALSE_GAP would reach or to a clear break.
 * It is heavy for a single diploid, whose haplotypes may coalesce recently, and light if they are
 * witnessed; then a lower quantile also bounds the limit, since even hundreds of gaps do not move
 * it. */
static double compute_max_distance(const spacing_t *spacing, bool witnessed)
{
    double fraction =
        fmin(fmax(MIN_TAIL_FRACTION, TAIL_DISTANCES / fmax(spacing->total, 1)), MAX_TAIL_FRACTION);
    double high = spacing_get_quantile(spacing, fraction);
    double lower = spacing_get_quantile(spacing, 10 * fraction), index = log10(high / lower);
    double extension = pow(FILES_PER_FALSE_GAP * fraction * spacing->total, index);
    double limit =
        fmin(high * fmin(fmax(extension, MIN_TAIL_EXTENSION), MAX_TAIL_EXTENSION),
             spacing_find_break(spacing, MIN_BREAK_EXTENSION * high, fmax(index, MIN_TAIL_INDEX)));
    return fmax(witnessed ? fmin(limit, MAX_TAIL_EXTENSION * lower) : limit, MIN_GAP_BP);
}

static double compute_mean_distance(const spacing_t *spacing, double limit)
{
    distances_t all = spacing_sum_beyond(spacing, 0), gaps = spacing_sum_beyond(spacing, limit);
    return (all.bases - gaps.bases) / fmax(all.count - gaps.count, 1);
}

static void cover_contig(source_t *source, site_cursor_t cursor, uint32_t length,
                         distance_limits_t limits, removed_t *removed)
{
    uint32_t start = 0, previous = 0;
    bool trimmed = false;
    for (double distance; cursor_next(&cursor, &distance); previous = cursor.position) {
        if (distance <= (previous == 0 ? limits.max_end_bp : limits.max_inner_bp))
            continue;
        spans_add(&source->covered, (span_t){cursor.contig, start, previous, 1});
        start = cursor.position - 1;
        trimmed |= previous == 0;
        removed->gap_count += previous > 0;
        removed->gap_bp += previous > 0 ? distance - 1 : 0;
    }
    uint32_t end = length == 0 ? POSITION_MAX : max_size(length, previous);
    if (cursor_measure_distance(&cursor, end) > limits.max_end_bp) {
        trimmed |= length > 0;
        end = previous == 0 ? 0 : fmin(previous + limits.mean_bp, end);
    }
    spans_add(&source->covered, (span_t){cursor.contig, start, end, 1});
    removed->trimmed_count += trimmed && !source->data.is_excerpt;
}

/* A header lists contigs that were never called, and short ones that had no variant by chance.
 * Those of an octave of length are of the second kind if about as many in that octave have variants
 * as expected. Leaving them out would inflate the heterozygosity of a draft assembly. */
static void find_sequenced_octaves(const dataset_t *data, double mean_bp,
                                   bool sequenced[SPACING_OCTAVES])
{
    double expected[SPACING_OCTAVES] = {}, observed[SPACING_OCTAVES] = {};
    for (size_t c = 0; c < data->head.contig_count; c++) {
        size_t octave = spacing_get_bin(data->contig[c].length) / SPACING_BINS_PER_OCTAVE;
        expected[octave] -= expm1(-(double)data->contig[c].length / fmax(mean_bp, 1));
        observed[octave] += data->contig[c].site_count > 0;
    }
    for (size_t octave = 0; octave < SPACING_OCTAVES; octave++)
        sequenced[octave] =
            observed[octave] >= MIN_SEQUENCED_FRACTION * expected[octave] && observed[octave] > 0;
}

/* Where a gap cannot be distinguished from a run of homozygosity, an include mask decides. An end
 * is still trimmed if it is much longer than any run, since an excerpt comes with the whole mask.
 */
static void infer_cover(const cohort_builder_t *self, source_t *source, const spacing_t *spacing,
                        bool witnessed, removed_t *removed)
{
    const dataset_t *data = &source->data;
    double limit = compute_max_distance(spacing, witnessed);
    distance_limits_t limits = {compute_mean_distance(spacing, limit), limit, limit};
    if (!witnessed && self->request->include_count > 0) {
        limits.max_inner_bp = INFINITY;
        limits.max_end_bp = fmax(limit, MAX_TERMINAL_RUN_RATIO * spacing->max_bp);
    }
    removed->ambiguous |= !witnessed;
    bool sequenced[SPACING_OCTAVES];
    find_sequenced_octaves(data, limits.mean_bp, sequenced);
    for (size_t c = 0; c < data->head.contig_count; c++) {
        uint32_t length = data->contig[c].length;
        if (data->contig[c].site_count > 0)
            cover_contig(source, cursor_start(self, source, c), length, limits, removed);
        else if (length <= limit && sequenced[spacing_get_bin(length) / SPACING_BINS_PER_OCTAVE])
            spans_add(&source->covered, (span_t){source->contig[c], 0, length, 1});
    }
}

/* Real SNPs that failed a filter remove the same fraction of the bases: see linkage.h. */
static void discount_failed_snps(const cohort_builder_t *self, source_t *source, double passed,
                                 removed_t *removed)
{
    const dataset_t *data = &source->data;
    spans_t rejected = {};
    sources_translate(self, data, source->contig, dataset_get_rejected(data), &rejected);
    spans_normalise(&rejected);
    spans_intersect(&rejected, &self->allowed);
    double real =
        spans_bases(&rejected) * data->head.tally.failed_real / fmax(data->head.tally.failed, 1);
    source->covered.failed |= rejected.failed;
    spans_free(&rejected);
    removed->passed += passed;
    if (real < MIN_REAL_FAILED_FRACTION * passed || passed == 0)
        return;
    removed->real_failed += real;
    for (size_t k = 0; k < source->covered.count; k++)
        source->covered.span[k].fraction *= passed / (passed + real);
}

/* Markers cover each contig from the first to the last. */
static void cover_marker_ranges(source_t *source)
{
    const dataset_t *data = &source->data;
    for (size_t c = 0; c < data->head.contig_count; c++) {
        size_t first = data->contig[c].first_site, count = data->contig[c].site_count;
        if (count > 0)
            spans_add(&source->covered, (span_t){source->contig[c], data->position[first] - 1,
                                                 data->position[first + count - 1], 1});
    }
}

static bool is_small(const source_t *source)
{
    return !source->data.head.listed && source->data.head.site_count < MIN_SITES_FOR_TAIL;
}

/* Small files, as when each scaffold has its own, are judged by their `pooled` spacing. */
static status_t cover_source(cohort_builder_t *self, source_t *source, const spacing_t *pooled,
                             removed_t *removed, error_info_t *error)
{
    const dataset_t *data = &source->data;
    spacing_t spacing = {};
    if (!data->head.listed || data->head.rejected_count > 0)
        spacing_measure(&spacing, self, source);
    if (data->head.listed) {
        sources_translate(self, data, source->contig, dataset_get_called(data), &source->covered);
    } else {
        allele_stats_t allele_stats = compute_allele_stats(data);
        const spacing_t *reference = is_small(source) ? pooled : &spacing;
        bool has_markers, witnessed = is_witnessed(allele_stats);
        marker_query_t query = {reference, allele_stats,
                                compute_max_distance(reference, witnessed)};
        TRY(markers_check(self, source, &query, &has_markers, error));
        if (has_markers)
            cover_marker_ranges(source);
        else
            infer_cover(self, source, reference, witnessed, removed);
    }
    spans_normalise(&source->covered);
    discount_failed_snps(self, source, spacing.total, removed);
    return STATUS_OK;
}

static void add_removal_findings(findings_t *findings, const removed_t *removed)
{
    if (removed->gap_count > 0)
        findings_add(findings, "unmasked_gaps",
                     "%zu interval(s) with no variant, %.3g Mb in all, are too long to be "
                     "homozygous by chance, and were treated as uncalled.%s",
                     removed->gap_count, removed->gap_bp / 1e6,
                     removed->ambiguous ? " In a file of so few samples, a run of homozygosity "
                                          "from inbreeding would look the same."
                                        : "");
    if (removed->trimmed_count > 0)
        findings_add(findings, "contig_ends_trimmed",
                     "On %zu contig(s) the variants stop well short of an end, as in an excerpt; "
                     "the bases beyond them were treated as uncalled.",
                     removed->trimmed_count);
    if (removed->real_failed > 0)
        findings_add(findings, "filters_drop_real_snps",
                     "About %.0f of the SNPs that failed a filter are linked to their neighbours "
                     "as real ones are, so %.1f%% of the bases were counted as uncalled with them.",
                     removed->real_failed,
                     100 * removed->real_failed / (removed->real_failed + removed->passed));
}

status_t infer_callable_regions(cohort_builder_t *self, error_info_t *error)
{
    spacing_t pooled = {};
    for (size_t s = 0; s < self->source_count; s++)
        if (self->source[s].chosen_count > 0 && is_small(&self->source[s]))
            spacing_measure(&pooled, self, &self->source[s]);
    removed_t removed = {};
    for (size_t s = 0; s < self->source_count; s++)
        if (self->source[s].chosen_count > 0)
            TRY(cover_source(self, &self->source[s], &pooled, &removed, error));
    add_removal_findings(self->findings, &removed);
    return STATUS_OK;
}
