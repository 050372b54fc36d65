#include "formats/fileset.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/plink.h"

typedef struct {
    const dataset_t *data;
    bool is_used;
} candidate_t;

typedef struct {
    size_t count;
    candidate_t *candidate;
    const dataset_t *calls; /* the file whose companions are sought */
} matcher_t;

typedef bool match_test_t(const matcher_t *self, const dataset_t *companion);

bool fileset_describe_part(const dataset_t *dataset, fileset_part_t *part)
{
    static const char *const required_files[FORMAT_COUNT] = {
        [FORMAT_PLINK_BED] = "its .bim and .fam",
        [FORMAT_PLINK_PED] = "its .map",
        [FORMAT_PLINK_VARIANTS] = "its .bed and .fam, or its .ped",
        [FORMAT_SAMPLE_LIST] = "its .bed and .bim, its .tped or its .haps",
    };
    const dataset_head_t *head = &dataset->head;
    *part = (fileset_part_t){head->payload_sample_count, head->payload_variant_count,
                             required_files[head->format]};
    return FORMAT_TRAITS[head->format].is_part;
}

static bool is_variant_list(const dataset_t *data)
{
    return (data->head.format == FORMAT_PLINK_VARIANTS || data->head.format == FORMAT_MAP) &&
           data->head.payload_variant_count > 0;
}

static bool is_sample_list(const dataset_t *data)
{
    return data->head.format == FORMAT_SAMPLE_LIST;
}

static bool fits_bed(const dataset_t *bed, const dataset_t *variants, const dataset_t *samples)
{
    return is_variant_list(variants) && is_sample_list(samples) &&
           plink_count_bed_bytes(bed, variants->head.payload_variant_count,
                                 samples->head.payload_sample_count) == bed->head.payload_bytes;
}

static bool matches_variants(const matcher_t *self, const dataset_t *variants)
{
    if (self->calls->head.format == FORMAT_PLINK_PED)
        return is_variant_list(variants) &&
               variants->head.payload_variant_count == self->calls->head.payload_variant_count;
    for (size_t k = 0; k < self->count; k++)
        if (fits_bed(self->calls, variants, self->candidate[k].data))
            return true;
    return false;
}

static bool matches_samples(const matcher_t *self, const dataset_t *samples)
{
    if (self->calls->head.format != FORMAT_PLINK_BED)
        return is_sample_list(samples) &&
               samples->head.payload_sample_count == self->calls->head.sample_count;
    for (size_t k = 0; k < self->count; k++)
        if (fits_bed(self->calls, self->candidate[k].data, samples))
            return true;
    return false;
}

/* The length of a label without its extension, or its two if the last is ".gz". */
static size_t measure_stem(const char *label)
{
    size_t length = strlen(label);
    length -= length > 3 && strcmp(label + length - 3, ".gz") == 0 ? 3 : 0;
    const char *dot = memrchr(label, '.', length);
    return dot != nullptr ? (size_t)(dot - label) : length;
}

static bool have_same_stem(const dataset_t *a, const dataset_t *b)
{
    size_t length = measure_stem(a->label);
    return length == measure_stem(b->label) && memcmp(a->label, b->label, length) == 0;
}

static bool have_same_content(const dataset_t *a, const dataset_t *b)
{
    return a->head.payload_bytes == b->head.payload_bytes &&
           a->head.text_bytes == b->head.text_bytes &&
           (a->head.payload_bytes == 0 ||
            memcmp(a->payload, b->payload, a->head.payload_bytes) == 0) &&
           (a->head.text_bytes == 0 || memcmp(a->text, b->text, a->head.text_bytes) == 0);
}

/* Sets `companion` to nullptr if none matches. */
static status_t find_companion(matcher_t *self, match_test_t *matches, const dataset_t **companion,
                               error_info_t *error)
{
    const dataset_t *rival = nullptr;
    *companion = nullptr;
    for (size_t k = 0; k < self->count; k++) {
        const dataset_t *data = self->candidate[k].data;
        if (!matches(self, data))
            continue;
        if (have_same_stem(self->calls, data)) {
            *companion = data;
            rival = nullptr;
            break;
        }
        if (*companion != nullptr && !have_same_content(*companion, data))
            rival = data;
        else
            *companion = data;
    }
    if (rival != nullptr)
        return set_field_error(error, ERR_INPUT, "datasets",
                               "both %s and %s have the right size for %s; merge the filesets with "
                               "plink --merge-list, or give each set's files one base name",
                               (*companion)->label, rival->label, self->calls->label);
    for (size_t k = 0; *companion != nullptr && k < self->count; k++)
        self->candidate[k].is_used |= have_same_content(*companion, self->candidate[k].data);
    return STATUS_OK;
}

static status_t reject_incomplete(const dataset_t *data, bool has_other_parts, error_info_t *error)
{
    fileset_part_t part;
    fileset_describe_part(data, &part);
    return set_field_error(error, ERR_INPUT, "datasets",
                           "%s is one file of a PLINK%s fileset, and needs %s in the same job%s",
                           data->label, is_sample_list(data) ? " or SHAPEIT" : "",
                           part.required_files,
                           has_other_parts ? "; no other file that was given has a matching number "
                                             "of samples and variants"
                                           : "");
}

/* A view of `calls` whose samples have the listed names. */
static status_t name_samples(fileset_t *self, const dataset_t *calls, const dataset_t *list,
                             const dataset_t **named, error_info_t *error)
{
    size_t count = calls->head.sample_count, offset = calls->head.text_bytes;
    dataset_t *view = arena_array(&self->arena, dataset_t, 1);
    dataset_sample_t *sample = arena_array(&self->arena, dataset_sample_t, count);
    char *text = arena_array(&self->arena, char, offset + list->head.payload_bytes);
    if (self->arena.failed)
        return set_memory_error(error);
    memcpy(text, calls->text, offset);
    names_t seen = {};
    status_t status = STATUS_OK;
    for (size_t i = 0, read_offset = 0; i < count && status == STATUS_OK; i++) {
        const char *name = plink_read_name(list, &read_offset);
        if (name == nullptr || names_find(&seen, name) != NAME_NONE) {
            status = set_field_error(error, ERR_INPUT, "datasets",
                                     "%s: the name of sample %zu is repeated or too long",
                                     list->label, i + 1);
        } else if (!names_set(&seen, name, 0)) {
            status = set_memory_error(error);
        } else {
            sample[i] = calls->sample[i];
            sample[i].name = offset;
            text_sanitise(memcpy(text + offset, name, strlen(name) + 1));
            offset += strlen(name) + 1;
        }
    }
    names_free(&seen);
    *view = *calls;
    view->text = text;
    view->sample = sample;
    view->head.text_bytes = offset;
    view->head.has_sample_names = true;
    *named = view;
    return status;
}

static status_t join_calls(fileset_t *self, matcher_t *matcher, bool has_other_parts,
                           const dataset_t **result, error_info_t *error)
{
    const dataset_t *calls = matcher->calls, *variants = nullptr, *samples = calls;
    format_t format = calls->head.format;
    if (format != FORMAT_PLINK_PED)
        TRY(find_companion(matcher, matches_samples, &samples, error));
    if (format == FORMAT_TPED || format == FORMAT_HAPS)
        return samples != nullptr ? name_samples(self, calls, samples, result, error) : STATUS_OK;
    TRY(find_companion(matcher, matches_variants, &variants, error));
    if (variants == nullptr || samples == nullptr)
        return reject_incomplete(calls, has_other_parts, error);
    dataset_t **joined = &self->joined[self->joined_count++];
    status_t status = plink_join(joined, calls, variants, samples, error);
    *result = *joined;
    return status == STATUS_OK
               ? status
               : set_field_error(error, status, "datasets", "%s: %s", calls->label, error->message);
}

status_t fileset_join(fileset_t *self, const dataset_t *const *datasets, size_t dataset_count,
                      const dataset_t *const *maps, size_t map_count, error_info_t *error)
{
    matcher_t matcher = {.candidate =
                             arena_array(&self->arena, candidate_t, dataset_count + map_count)};
    self->genotypes = arena_array(&self->arena, const dataset_t *, dataset_count);
    self->joined = arena_array(&self->arena, dataset_t *, dataset_count);
    if (self->arena.failed)
        return set_memory_error(error);
    size_t given_count = 0; /* candidates from `datasets`, which come first */
    for (size_t k = 0; k < dataset_count + map_count; k++) {
        const dataset_t *data = k < dataset_count ? datasets[k] : maps[k - dataset_count];
        if (is_variant_list(data) || is_sample_list(data)) {
            matcher.candidate[matcher.count++].data = data;
            given_count += k < dataset_count;
        }
    }
    for (size_t k = 0; k < dataset_count; k++) {
        format_t format = datasets[k]->head.format;
        if (is_variant_list(datasets[k]) || is_sample_list(datasets[k]))
            continue;
        const dataset_t **result = &self->genotypes[self->genotype_count++];
        matcher.calls = *result = datasets[k];
        if (FORMAT_TRAITS[format].is_part || format == FORMAT_TPED || format == FORMAT_HAPS)
            TRY(join_calls(self, &matcher, given_count > 1 - (format == FORMAT_PLINK_PED), result,
                           error));
    }
    for (size_t k = 0; k < given_count; k++) {
        const dataset_t *data = matcher.candidate[k].data;
        if (matcher.candidate[k].is_used)
            continue;
        if (FORMAT_TRAITS[data->head.format].is_part)
            return reject_incomplete(data, dataset_count > 1, error);
        self->genotypes[self->genotype_count++] = data; /* a map, which the cohort rejects */
    }
    return STATUS_OK;
}

void fileset_free(fileset_t *self)
{
    for (size_t k = 0; k < self->joined_count; k++)
        dataset_free(self->joined[k]);
    arena_free(&self->arena);
    *self = (fileset_t){};
}
