/* Matches masks to the genotypes' contigs, and checks that they agree with the genotypes. */
#include "cohort/cohort_builder.h"

/* A mask is inverted if the bases that it keeps have less than this fraction of the variants that
 * their length predicts. Even conserved exons have about 0.4. Too few expected variants or too few
 * intervals could be a run of homozygosity. */
static constexpr double MIN_RETAINED_DENSITY = 0.15;
static constexpr double MIN_EXPECTED_SITES = 100;
static constexpr size_t MIN_CHECKED_INTERVALS = 10;

/* A contig with variants, to show how the genotypes spell their names. */
static const char *find_example_contig(const cohort_builder_t *self)
{
    for (size_t c = 0; c < self->contig_count; c++)
        if (self->contig[c].sources != nullptr)
            return self->contig[c].name;
    return "none";
}

/* A mask that labels bases as usable or not has the same effect in both roles. */
static status_t select_intervals(const dataset_t *mask, mask_role_t role, spans_t *intervals,
                                 error_info_t *error)
{
    format_t format = mask->head.format;
    if (dataset_get_kind(mask) != DATASET_MASK)
        return set_field_error(error, ERR_INPUT, role.field,
                               "%s is not a mask of contigs, starts and ends; its format is %s",
                               mask->label, dataset_get_format(mask));
    if (role.is_exclusion && format == FORMAT_BEDGRAPH)
        return set_field_error(error, ERR_INPUT, role.field,
                               "%s has a depth or flag for every base in column 4; give it as an "
                               "include mask to drop the rows with 0, or keep only the rows to "
                               "exclude",
                               mask->label);
    bool has_labels = format != FORMAT_BED && format != FORMAT_GFF;
    *intervals =
        role.is_exclusion && has_labels ? dataset_get_rejected(mask) : dataset_get_called(mask);
    if (!role.is_exclusion && format == FORMAT_BED_STATES && intervals->count == 0)
        return set_field_error(error, ERR_INPUT, role.field,
                               "the state column of %s marks every row as unusable; give it as an "
                               "exclude mask",
                               mask->label);
    return STATUS_OK;
}

/* Appends the mask's intervals, and says whether the genotypes have any of its contigs. */
static status_t append_mask(cohort_builder_t *self, const dataset_t *mask, mask_role_t role,
                            spans_t *to, bool *is_matched, error_info_t *error)
{
    spans_t intervals;
    TRY(select_intervals(mask, role, &intervals, error));
    uint32_t *contig = arena_array(&self->arena, uint32_t, mask->head.contig_count);
    if (contig == nullptr)
        return set_memory_error(error);
    *is_matched = mask->head.contig_count == 0;
    for (size_t c = 0; c < mask->head.contig_count; c++) {
        contig[c] = sources_find_contig(self, dataset_contig_name(mask, c));
        *is_matched |= contig[c] != NAME_NONE;
    }
    sources_translate(self, mask, contig, intervals, to);
    return STATUS_OK;
}

/* Totals over the contigs that have both variants and intervals, from first to last variant. */
typedef struct {
    double site_count, listed_site_count;
    double expected_listed_count; /* if variants were spread evenly */
    size_t interval_count;
    const char *overrun_contig; /* one with an interval that starts past its stated length */
} mask_overlap_t;

static void measure_overlap(mask_overlap_t *self, const contig_source_t *contig_source,
                            spans_t intervals)
{
    const uint32_t *position =
        contig_source->source->data.position + contig_source->contig->first_site;
    size_t count = contig_source->contig->site_count, site = 0;
    uint32_t start = position[0] - 1, end = position[count - 1];
    double listed_bp = 0;
    for (const span_t *span = intervals.span; span < intervals.span + intervals.count; span++) {
        if (span->end <= start || span->start >= end)
            continue;
        while (site < count && position[site] <= span->start)
            site++;
        for (; site < count && position[site] <= span->end; site++)
            self->listed_site_count++;
        listed_bp += (double)(min_size(span->end, end) - max_size(span->start, start));
        self->interval_count++;
    }
    self->site_count += (double)count;
    self->expected_listed_count += (double)count * listed_bp / (end - start);
}

static bool has_sample(const source_t *source, uint32_t sample)
{
    for (size_t i = 0; sample != NAME_NONE && i < source->data.head.sample_count; i++)
        if (source->sample[i] == sample)
            return true;
    return sample == NAME_NONE;
}

static status_t check_agreement(cohort_builder_t *self, const spans_t *united, mask_role_t role,
                                const char *label, error_info_t *error)
{
    mask_overlap_t overlap = {};
    for (size_t first = 0, end; first < united->count; first = end) {
        uint32_t c = united->span[first].contig;
        end = spans_seek(united, first, c + 1, 0);
        spans_t intervals = {.count = end - first, .span = united->span + first};
        for (const contig_source_t *contig_source = self->contig[c].sources;
             contig_source != nullptr; contig_source = contig_source->next) {
            const dataset_t *data = &contig_source->source->data;
            if (contig_source->contig->site_count == 0 ||
                !has_sample(contig_source->source, role.sample))
                continue;
            measure_overlap(&overlap, contig_source, intervals);
            if (contig_source->contig->length > 0 &&
                united->span[end - 1].start > contig_source->contig->length &&
                (data->head.format == FORMAT_VCF || data->head.format == FORMAT_BCF))
                overlap.overrun_contig = self->contig[c].name;
        }
    }
    if (overlap.overrun_contig != nullptr && role.sample == NAME_NONE)
        findings_add(self->findings, "mask_past_contig_end",
                     "`%s` has intervals past the stated end of contig %s, as it would if it were "
                     "made for another assembly.",
                     role.field, overlap.overrun_contig);
    double observed = overlap.listed_site_count, expected = overlap.expected_listed_count;
    if (role.is_exclusion) {
        observed = overlap.site_count - observed;
        expected = overlap.site_count - expected;
    }
    if (overlap.interval_count < MIN_CHECKED_INTERVALS || expected < MIN_EXPECTED_SITES ||
        observed >= MIN_RETAINED_DENSITY * expected)
        return STATUS_OK;
    error_info_set(error, role.field,
                   "the bases that the mask %.200s keeps have %.0f variants, where their length "
                   "predicts %.0f; if it lists the bases to %s, give it as an %s mask",
                   label, observed, expected, role.is_exclusion ? "keep" : "drop",
                   role.is_exclusion ? "include" : "exclude");
    return cohort_builder_reject_unusable(self, "mask_disagrees", error);
}

/* Where each chromosome has its own mask, those of absent chromosomes are harmless. */
status_t masks_unite(cohort_builder_t *self, const dataset_t *const *mask, size_t mask_count,
                     mask_role_t role, spans_t *united, error_info_t *error)
{
    const dataset_t *unmatched = nullptr;
    size_t unmatched_count = 0;
    for (size_t k = 0; k < mask_count; k++) {
        bool is_matched;
        TRY(append_mask(self, mask[k], role, united, &is_matched, error));
        unmatched_count += !is_matched;
        if (!is_matched && (unmatched == nullptr || mask[k]->head.contig_count > 1))
            unmatched = mask[k];
    }
    spans_normalise(united);
    if (united->failed)
        return set_memory_error(error);
    if (unmatched != nullptr && (unmatched_count == mask_count || unmatched->head.contig_count > 1))
        return set_field_error(error, ERR_INPUT, role.field,
                               "the mask %s matches no contig: it has names like '%s', and the "
                               "genotypes like '%s'; use a mask made for the same reference",
                               unmatched->label, dataset_contig_name(unmatched, 0),
                               find_example_contig(self));
    if (unmatched != nullptr)
        findings_add(self->findings, "mask_unused",
                     "%zu mask(s) in `%s` were not used, since the genotypes lack their contigs, "
                     "such as %s.",
                     unmatched_count, role.field, dataset_contig_name(unmatched, 0));
    return mask_count > 0 ? check_agreement(self, united, role, mask[0]->label, error) : STATUS_OK;
}

static void add_omitted_contigs_finding(cohort_builder_t *self)
{
    size_t count = 0;
    const char *example = nullptr;
    for (size_t c = self->contig_count; c-- > 0;)
        if (self->contig[c].sources != nullptr &&
            spans_view(&self->allowed, c, 0, POSITION_MAX).count == 0) {
            count++;
            example = self->contig[c].name;
        }
    if (count > 0)
        findings_add(self->findings, "contigs_outside_mask",
                     "The include mask lists nothing on %zu of the contigs with variants, such as "
                     "%s; they were left out.",
                     count, example);
}

status_t masks_allow(cohort_builder_t *self, error_info_t *error)
{
    const cohort_request_t *request = self->request;
    if (request->include_count == 0)
        self->allowed = spans_everything(self->contig_count);
    TRY(masks_unite(self, request->include_mask, request->include_count,
                    (mask_role_t){"include_mask", false, NAME_NONE}, &self->allowed, error));
    if (request->include_count > 0)
        add_omitted_contigs_finding(self);
    spans_t excluded = {};
    status_t status = masks_unite(self, request->exclude_mask, request->exclude_count,
                                  (mask_role_t){"exclude_mask", true, NAME_NONE}, &excluded, error);
    if (status == STATUS_OK && excluded.count > 0)
        spans_subtract(&self->allowed, &excluded);
    spans_free(&excluded);
    TRY(status);
    self->allowed_before = arena_array(&self->arena, double, self->allowed.count + 1);
    if (self->allowed.failed || self->allowed_before == nullptr)
        return set_memory_error(error);
    spans_accumulate(&self->allowed, self->allowed_before);
    return STATUS_OK;
}
