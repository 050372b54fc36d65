/* The bases that the cohort has called, and each individual's part of them. */
#include "cohort/cohort_builder.h"

/* Whether each file has all the chosen samples or none. */
static bool is_uniform(const cohort_builder_t *self)
{
    for (size_t s = 0; s < self->source_count; s++)
        if (self->source[s].chosen_count != 0 && self->source[s].chosen_count != self->chosen_count)
            return false;
    return true;
}

static void append_all(spans_t *to, const spans_t *from, bool whole)
{
    to->failed |= from->failed;
    for (size_t k = 0; k < from->count; k++) {
        span_t span = from->span[k];
        span.fraction = whole ? 1 : span.fraction;
        spans_add(to, span);
    }
}

/* A contig of which a diploid has one copy would otherwise pass for homozygous. */
static void append_uncalled(const cohort_builder_t *self, const source_t *source, size_t i,
                            spans_t *to)
{
    const dataset_t *data = &source->data;
    for (size_t c = 0; self->has_hemizygous_contigs && c < data->head.contig_count; c++) {
        const bool *is_hemizygous = self->contig[source->contig[c]].is_hemizygous;
        if (is_hemizygous != nullptr && is_hemizygous[source->sample[i]])
            spans_add(to, (span_t){source->contig[c], 0, POSITION_MAX, 1});
    }
    sources_translate(self, data, source->contig, dataset_get_uncalled(data, i), to);
}

/* Restricts each sample to what its own files list or, with `uncalled`, takes away what they say
 * that it lacks. */
static status_t restrict_to_files(cohort_builder_t *self, bool uncalled, error_info_t *error)
{
    spans_t *spans = arena_array(&self->arena, spans_t, self->sample_count);
    if (spans == nullptr)
        return set_memory_error(error);
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++)
        for (size_t i = 0; i < source->data.head.sample_count; i++) {
            uint32_t k = source->sample[i];
            if (self->sample[k].haplotype == NAME_NONE)
                continue;
            if (uncalled)
                append_uncalled(self, source, i, &spans[k]);
            else
                append_all(&spans[k], &source->covered, false);
        }
    bool done = true;
    for (size_t k = 0; k < self->sample_count; k++) {
        spans_normalise(&spans[k]);
        if (self->sample[k].haplotype != NAME_NONE)
            done &=
                called_restrict(&self->cohort->state->sample_calls[self->sample[k].haplotype / 2],
                                self->contig_count, &spans[k], uncalled);
        spans_free(&spans[k]);
    }
    return done ? STATUS_OK : set_memory_error(error);
}

static status_t apply_sample_mask(cohort_builder_t *self, const sample_mask_t *mask,
                                  error_info_t *error)
{
    const char *field = mask->exclude ? "sample_exclude_mask" : "sample_include_mask";
    builder_sample_t *sample;
    TRY(find_sample(self, mask->sample, field, &sample, error));
    if (sample->haplotype == NAME_NONE)
        return STATUS_OK;
    spans_t spans = {};
    mask_role_t role = {field, mask->exclude, sample - self->sample};
    status_t status = masks_unite(self, &mask->mask, 1, role, &spans, error);
    if (status == STATUS_OK &&
        !called_restrict(&self->cohort->state->sample_calls[sample->haplotype / 2],
                         self->contig_count, &spans, mask->exclude))
        status = set_memory_error(error);
    spans_free(&spans);
    return status;
}

static status_t check_not_empty(cohort_builder_t *self, bool any_covered, error_info_t *error)
{
    if (self->called.count > 0 || self->cohort->individual_count == 0)
        return STATUS_OK;
    if (!any_covered)
        error_info_set(error, "datasets",
                       "there is too little data: no SNP that passed its filters "
                       "has a genotype");
    else if (self->request->region != nullptr)
        error_info_set(error, "region", "the region %.200s has no called bases",
                       self->request->region);
    else
        error_info_set(error, self->request->include_count > 0 ? "include_mask" : "exclude_mask",
                       "the masks leave no called bases; an include mask lists the bases to keep, "
                       "and an exclude mask those to drop");
    return cohort_builder_reject_unusable(self, "no_data", error);
}

/* Allele counts need one reference allele and one grid of positions for all the samples. */
static bool is_joint(const cohort_builder_t *self, bool uniform)
{
    for (size_t s = 0; !uniform && s < self->source_count; s++)
        if (self->source[s].first_anonymous != NAME_NONE)
            return false;
    return self->cohort->bin_bp == 0;
}

/* An include mask of a few long intervals chooses regions, and says nothing of callability. */
static bool lists_called_bases(const cohort_builder_t *self)
{
    static constexpr double MAX_MEAN_INTERVAL_BP = 1e5;
    if (self->request->include_count > 0 &&
        spans_bases(&self->called) < MAX_MEAN_INTERVAL_BP * (double)self->called.count)
        return true;
    for (size_t s = 0; s < self->source_count; s++)
        if (self->source[s].chosen_count > 0 && !self->source[s].data.head.listed)
            return false;
    return true;
}

status_t compute_called_regions(cohort_builder_t *self, error_info_t *error)
{
    bool uniform = is_uniform(self), any_sites = false;
    self->cohort->joint = is_joint(self, uniform);
    for (size_t s = 0; s < self->source_count; s++) {
        append_all(&self->called, &self->source[s].covered, !uniform);
        any_sites |= self->source[s].data.head.site_count > 0;
    }
    spans_normalise(&self->called);
    spans_t selected = {};
    status_t status = region_select(self, &selected, error);
    if (status == STATUS_OK) {
        spans_intersect(&self->called, &selected);
        spans_intersect(&self->called, &self->allowed);
    }
    spans_free(&selected);
    TRY(status);
    if (self->called.failed)
        return set_memory_error(error);
    self->cohort->lists_called_bases = lists_called_bases(self);
    if (!uniform)
        TRY(restrict_to_files(self, false, error));
    TRY(restrict_to_files(self, true, error));
    for (size_t k = 0; k < self->request->sample_mask_count; k++)
        TRY(apply_sample_mask(self, &self->request->sample_mask[k], error));
    return check_not_empty(self, any_sites, error);
}
