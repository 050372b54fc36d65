/* The genotype files of a job, and which of their contigs and samples are the same. */
#include <stdio.h>
#include <string.h>

#include "cohort/cohort_builder.h"

static constexpr int DEFAULT_BIN_BP = 100;
static constexpr int NOMINAL_LENGTH_BP = 1000000;

static bool is_vcf_or_bcf(const dataset_t *data)
{
    return data->head.format == FORMAT_VCF || data->head.format == FORMAT_BCF;
}

static bool has_sample_names(const dataset_t *data)
{
    return is_vcf_or_bcf(data) || data->head.has_sample_names;
}

/* 0 if neither the file nor the request says. */
static double get_stated_bases_per_unit(const cohort_builder_t *self, const dataset_t *data,
                                        size_t contig)
{
    const cohort_request_t *request = self->request;
    uint32_t length = request->length_bp > 0 ? request->length_bp : data->contig[contig].length;
    switch (data->head.unit) {
    case UNIT_BIN:
        return self->cohort->bin_bp;
    case UNIT_COLUMN:
        return request->span_bp > 0 ? request->span_bp
                                    : (double)length / max_size(data->contig[contig].site_count, 1);
    case UNIT_FRACTION:
        return (double)length / FRACTION_SCALE;
    default:
        return 1;
    }
}

/* Data of unknown length can still be described. */
static double get_bases_per_unit(const cohort_builder_t *self, const dataset_t *data, size_t contig)
{
    double stated = get_stated_bases_per_unit(self, data, contig);
    if (stated > 0)
        return stated;
    return data->head.unit == UNIT_COLUMN ? 1 : (double)NOMINAL_LENGTH_BP / FRACTION_SCALE;
}

static size_t convert_to_bases(uint32_t units, double factor)
{
    return (size_t)(units * factor + 0.5);
}

void sources_translate(const cohort_builder_t *self, const dataset_t *data, const uint32_t *contig,
                       spans_t from, spans_t *to)
{
    for (size_t k = 0; k < from.count; k++) {
        span_t span = from.span[k];
        if (data->head.unit != UNIT_BASE) {
            double factor = get_bases_per_unit(self, data, span.contig);
            span.start = min_size(convert_to_bases(span.start, factor), POSITION_MAX);
            span.end = min_size(convert_to_bases(span.end, factor), POSITION_MAX);
        }
        span.contig = contig[span.contig];
        if (span.contig != NAME_NONE)
            spans_add(to, span);
    }
}

static status_t check_unit(cohort_builder_t *self, const dataset_t *data, error_info_t *error)
{
    if (data->head.contig_count == 0 || get_stated_bases_per_unit(self, data, 0) > 0)
        return STATUS_OK;
    if (data->head.unit == UNIT_COLUMN)
        error_info_set(error, "span", "%s has no positions, so give `span`, the bases per column",
                       data->label);
    else
        error_info_set(error, "length",
                       "%s gives positions as fractions and has no -r "
                       "option, so give `length`, in bases",
                       data->label);
    return cohort_builder_reject_unusable(self, "unknown_length", error);
}

/* Sites that round to the same base take consecutive ones. */
static status_t scale_positions(cohort_builder_t *self, dataset_t *data, error_info_t *error)
{
    TRY(check_unit(self, data, error));
    uint32_t *scaled = arena_array(&self->cohort->state->arena, uint32_t, data->head.site_count);
    if (scaled == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < data->head.contig_count; c++) {
        size_t last = 0;
        double factor = get_bases_per_unit(self, data, c);
        for (size_t k = 0, site = data->contig[c].first_site; k < data->contig[c].site_count; k++) {
            last = max_size(convert_to_bases(data->position[site + k], factor), last + 1);
            if (last > POSITION_MAX)
                return set_error(error, ERR_LIMIT, "%s: contig %s would be longer than %u bases",
                                 data->label, dataset_contig_name(data, c), POSITION_MAX);
            scaled[site + k] = last;
        }
    }
    data->position = scaled;
    return STATUS_OK;
}

uint32_t sources_find_contig(const cohort_builder_t *self, const char *name)
{
    uint32_t contig = names_find(&self->contig_names, name);
    const char *plain_name = names_plain_contig(name);
    if (contig == NAME_NONE)
        contig = names_find(&self->plain_contig_names, plain_name);
    return contig == NAME_NONE && plain_name != name ? names_find(&self->contig_names, plain_name)
                                                     : contig;
}

/* NAME_NONE if memory ran out. Two contigs on which one file has data are never the same. */
static uint32_t enter_contig(cohort_builder_t *self, const source_t *source, const char *name,
                             bool has_data, size_t *capacity)
{
    uint32_t contig = sources_find_contig(self, name);
    const contig_source_t *latest = contig != NAME_NONE ? self->contig[contig].sources : nullptr;
    if (contig != NAME_NONE && !(has_data && latest != nullptr && latest->source == source))
        return contig;
    bool needs_alias = contig == NAME_NONE && names_plain_contig(name) != name;
    contig = self->contig_count;
    if (!array_reserve(&self->contig, capacity, self->contig_count + 1) ||
        !names_set(&self->contig_names, name, contig) ||
        (needs_alias && !names_set(&self->plain_contig_names, names_plain_contig(name), contig)))
        return NAME_NONE;
    self->contig[self->contig_count++] = (builder_contig_t){.name = name, .retained = NAME_NONE};
    return contig;
}

static bool match_contigs(cohort_builder_t *self, source_t *source, size_t *capacity)
{
    const dataset_t *data = &source->data;
    source->contig = arena_array(&self->arena, uint32_t, data->head.contig_count);
    contig_source_t *contig_source =
        arena_array(&self->arena, contig_source_t, data->head.contig_count);
    for (size_t c = 0; !self->arena.failed && c < data->head.contig_count; c++) {
        const char *name = dataset_contig_name(data, c);
        if (FORMAT_TRAITS[data->head.format].has_no_contig_names && self->source_count > 1) {
            char number[24];
            snprintf(number, sizeof number, "%zu", self->contig_count + 1);
            name = arena_string(&self->cohort->state->arena, number);
        }
        bool has_data = data->contig[c].site_count > 0 || !is_vcf_or_bcf(data);
        source->contig[c] =
            name == nullptr ? NAME_NONE : enter_contig(self, source, name, has_data, capacity);
        if (source->contig[c] == NAME_NONE)
            return false;
        builder_contig_t *contig = &self->contig[source->contig[c]];
        if (has_data) {
            contig_source[c] = (contig_source_t){source, &data->contig[c], contig->sources};
            contig->sources = &contig_source[c];
        }
    }
    return !self->arena.failed;
}

static bool shares_a_contig(const cohort_builder_t *self, const source_t *source,
                            uint32_t first_sample)
{
    for (size_t c = 0; c < source->data.head.contig_count; c++)
        for (const contig_source_t *contig_source = self->contig[source->contig[c]].sources;
             contig_source != nullptr; contig_source = contig_source->next)
            if (contig_source->source != source &&
                contig_source->source->first_anonymous == first_sample)
                return true;
    return false;
}

/* A file without names continues the samples of an earlier one of its width that lacks its
 * contigs. Otherwise its samples are new. `width` is [samples], set at each file's first. */
static uint32_t assign_anonymous_samples(const cohort_builder_t *self, const source_t *source,
                                         uint32_t *width)
{
    uint32_t first = 0;
    while (width[first] != 0 &&
           (width[first] != source->data.head.sample_count || shares_a_contig(self, source, first)))
        first += width[first];
    width[first] = source->data.head.sample_count;
    return first;
}

static bool match_samples(cohort_builder_t *self, source_t *source, size_t *capacity)
{
    const dataset_t *data = &source->data;
    source->sample = arena_array(&self->arena, uint32_t, data->head.sample_count);
    for (size_t i = 0; source->sample != nullptr && i < data->head.sample_count; i++) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "s%zu", source->first_anonymous + i);
        const char *name = has_sample_names(data) ? data->text + data->sample[i].name : numbered;
        source->sample[i] = names_find(&self->sample_names, name);
        if (source->sample[i] != NAME_NONE)
            continue;
        name = arena_string(&self->cohort->state->arena, name);
        if (name == nullptr || !array_reserve(&self->sample, capacity, self->sample_count + 1) ||
            !names_set(&self->sample_names, name, self->sample_count))
            return false;
        source->sample[i] = self->sample_count;
        self->sample[self->sample_count++] = (builder_sample_t){name, .haplotype = NAME_NONE};
    }
    return source->sample != nullptr;
}

static status_t check_kinds(const cohort_request_t *request, error_info_t *error)
{
    if (request->genotype_count == 0)
        return set_field_error(error, ERR_INPUT, "datasets", "give at least one file of genotypes");
    for (size_t s = 0; s < request->genotype_count; s++) {
        const dataset_t *data = request->genotypes[s];
        if (FORMAT_TRAITS[data->head.format].is_part)
            return set_field_error(error, ERR_INPUT, "datasets",
                                   "%s is one file of a PLINK fileset, and needs the others",
                                   data->label);
        if (data->head.format == FORMAT_REFERENCE_FASTA)
            return set_field_error(error, ERR_INPUT, "datasets",
                                   "%s is a sequence of bases without IUPAC codes for heterozygous "
                                   "sites, as a reference or reads are; give the VCF, or a "
                                   "consensus from bcftools consensus -I",
                                   data->label);
        if (dataset_get_kind(data) != DATASET_GENOTYPES)
            return set_field_error(
                error, ERR_INPUT, "datasets", "%s is not genotypes; give it as %s", data->label,
                dataset_get_kind(data) == DATASET_MASK  ? "`include_mask` or `exclude_mask`"
                : dataset_get_kind(data) == DATASET_MAP ? "`genetic_map`"
                                                        : "`sample_sheet`");
        if ((data->head.unit == UNIT_BIN) != (request->genotypes[0]->head.unit == UNIT_BIN))
            return set_field_error(error, ERR_INPUT, "datasets",
                                   "%s and %s cannot go in one job, since only psmcfa is in bins",
                                   request->genotypes[0]->label, data->label);
    }
    return STATUS_OK;
}

status_t sources_gather(cohort_builder_t *self, error_info_t *error)
{
    const cohort_request_t *request = self->request;
    TRY(check_kinds(request, error));
    if (request->genotypes[0]->head.unit == UNIT_BIN)
        self->cohort->bin_bp = request->bin_bp > 0 ? request->bin_bp : DEFAULT_BIN_BP;
    self->source = arena_array(&self->arena, source_t, request->genotype_count);
    uint32_t *width = arena_array(&self->arena, uint32_t, 2 * MAX_SAMPLES + 1);
    if (self->arena.failed)
        return set_memory_error(error);
    self->source_count = request->genotype_count;
    size_t contig_capacity = 0, sample_capacity = 0;
    for (size_t s = 0; s < self->source_count; s++) {
        source_t *source = &self->source[s];
        *source = (source_t){.data = *request->genotypes[s], .first_anonymous = NAME_NONE};
        if (source->data.head.unit != UNIT_BASE)
            TRY(scale_positions(self, &source->data, error));
        if (!match_contigs(self, source, &contig_capacity))
            return set_memory_error(error);
        if (!has_sample_names(&source->data))
            source->first_anonymous = assign_anonymous_samples(self, source, width);
        if (!match_samples(self, source, &sample_capacity))
            return set_memory_error(error);
        if (self->sample_count > MAX_SAMPLES)
            return set_error(error, ERR_LIMIT, "the files have more than %d samples", MAX_SAMPLES);
    }
    return STATUS_OK;
}
