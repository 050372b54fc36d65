#include "dataset/builder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dataset/bits.h"
#include "dataset/merged_calls.h"
#include "dataset/order.h"
#include "dataset/site_coverage.h"

static status_t add_name(builder_t *self, names_t *names, const char *name, uint32_t number,
                         error_info_t *error)
{
    size_t size = strlen(name) + 1, used = self->data.head.text_bytes;
    if (size > MAX_NAME_BYTES || used + size > UINT32_MAX)
        return set_error(error, ERR_LIMIT, "a name is longer than %d bytes", MAX_NAME_BYTES);
    if (!array_reserve(&self->data.text, &self->capacity.text, used + size) ||
        !names_set(names, name, number))
        return set_memory_error(error);
    text_sanitise(memcpy(self->data.text + used, name, size));
    self->data.head.text_bytes += size;
    return STATUS_OK;
}

status_t builder_add_sample(builder_t *self, const char *name, error_info_t *error)
{
    size_t count = self->data.head.sample_count;
    char numbered[24];
    if (name == nullptr) {
        snprintf(numbered, sizeof numbered, "s%zu", count);
        name = numbered;
    }
    if (count == MAX_SAMPLES)
        return set_error(error, ERR_LIMIT, "there are more than %d samples; keep fewer",
                         MAX_SAMPLES);
    if (names_find(&self->sample_names, name) != NAME_NONE)
        return set_error(error, ERR_INPUT, "two samples are named '%s'; rename one", name);
    if (!array_reserve(&self->data.sample, &self->capacity.sample, count + 1))
        return set_memory_error(error);
    self->data.sample[count] = (dataset_sample_t){.name = self->data.head.text_bytes};
    TRY(add_name(self, &self->sample_names, name, count, error));
    self->data.head.sample_count++;
    return STATUS_OK;
}

status_t builder_start(builder_t *self, error_info_t *error)
{
    size_t sample_count = self->data.head.sample_count;
    self->uncalled = calloc(sample_count, sizeof *self->uncalled);
    bool ready = self->uncalled != nullptr && columns_init(&self->allele, 2 * sample_count) &&
                 columns_init(&self->missing, 2 * sample_count) &&
                 columns_init(&self->ancestral, 2) && columns_init(&self->weak, 2 * sample_count) &&
                 columns_init(&self->draw_difference, 2 * sample_count) &&
                 columns_init(&self->substitution, SUBSTITUTION_ROWS);
    return ready ? STATUS_OK : set_memory_error(error);
}

status_t builder_add_contig(builder_t *self, const char *name, uint32_t *contig,
                            error_info_t *error)
{
    dataset_t *data = &self->data;
    size_t count = data->head.contig_count;
    *contig = self->last_contig;
    if (count > 0 && strcmp(name, dataset_contig_name(data, *contig)) == 0)
        return STATUS_OK;
    *contig = names_find(&self->contig_names, name);
    if (*contig == NAME_NONE) {
        if (count == MAX_CONTIGS)
            return set_error(error, ERR_LIMIT,
                             "there are more than %d contigs; keep the longer ones", MAX_CONTIGS);
        if (!array_reserve(&data->contig, &self->capacity.contig, count + 1))
            return set_memory_error(error);
        data->contig[count] = (dataset_contig_t){.name = data->head.text_bytes};
        TRY(add_name(self, &self->contig_names, name, count, error));
        *contig = data->head.contig_count++;
    }
    self->last_contig = *contig;
    return STATUS_OK;
}

static bool end_word(builder_t *self)
{
    return columns_end_word(&self->allele) && columns_end_word(&self->missing) &&
           columns_end_word(&self->ancestral) && columns_end_word(&self->weak) &&
           columns_end_word(&self->draw_difference) && columns_end_word(&self->substitution);
}

/* While sites come in order, each contig's are a range. After that each site records its own. */
static bool record_contig(builder_t *self, uint32_t contig, uint32_t position)
{
    dataset_t *data = &self->data;
    size_t site = data->head.site_count;
    dataset_contig_t *entry = &data->contig[contig];
    if (entry->site_count == 0)
        entry->first_site = site;
    bool in_order = entry->site_count == 0 || (entry->first_site + entry->site_count == site &&
                                               data->position[site - 1] < position);
    bool first_time = self->capacity.contig_of_site == 0;
    if (in_order && first_time) {
        entry->site_count++;
        return true;
    }
    if (!array_reserve(&self->contig_of_site, &self->capacity.contig_of_site, site + 1))
        return false;
    for (size_t c = 0; first_time && c < data->head.contig_count; c++)
        for (size_t k = 0; k < data->contig[c].site_count; k++)
            self->contig_of_site[data->contig[c].first_site + k] = c;
    self->contig_of_site[site] = contig;
    return true;
}

static status_t add_position(builder_t *self, uint32_t contig, uint32_t position,
                             error_info_t *error)
{
    size_t site = self->data.head.site_count;
    if (site == MAX_SITES)
        return set_error(error, ERR_LIMIT, "there are more than %d sites", MAX_SITES);
    if (!array_reserve(&self->data.position, &self->capacity.position, site + 1) ||
        !record_contig(self, contig, position))
        return set_memory_error(error);
    self->data.position[self->data.head.site_count++] = position;
    return STATUS_OK;
}

void builder_set_bases(builder_t *self, char allele_0, char allele_1)
{
    static const char partner[UCHAR_MAX + 1] = {['A'] = 'G', ['C'] = 'T', ['G'] = 'A', ['T'] = 'C'};
    const uint8_t bit[SUBSTITUTION_ROWS] = {
        [SUBSTITUTION_TRANSITION] = (allele_1 != '\0') & (partner[(uint8_t)allele_0] == allele_1),
        [SUBSTITUTION_FROM_CG] = (allele_0 == 'C') | (allele_0 == 'G'),
    };
    columns_set(&self->substitution, self->data.head.site_count, bit, SUBSTITUTION_ROWS, 1, 1);
}

static bool extend_weights(builder_t *self, size_t site_count)
{
    if (!array_reserve(&self->data.site_weight, &self->capacity.site_weight, site_count))
        return false;
    while (self->weight_count < site_count)
        self->data.site_weight[self->weight_count++] = 1;
    return true;
}

status_t builder_set_corrections(builder_t *self, const uint8_t *draw_difference,
                                 const uint8_t *weak, double weight, error_info_t *error)
{
    size_t site = self->data.head.site_count;
    if (!extend_weights(self, site + 1))
        return set_memory_error(error);
    self->data.site_weight[site] = (float)weight;
    self->data.head.has_draws = self->data.head.has_weak_calls = true;
    columns_set(&self->draw_difference, site, draw_difference, self->draw_difference.row_count, 1,
                1);
    columns_set(&self->weak, site, weak, self->weak.row_count, 1, 1);
    return STATUS_OK;
}

status_t builder_add_site(builder_t *self, uint32_t contig, uint32_t position, const uint8_t *call,
                          ancestral_t ancestral, error_info_t *error)
{
    size_t site = self->data.head.site_count, row_count = self->allele.row_count;
    TRY(add_position(self, contig, position, error));
    uint8_t seen = 0;
    for (size_t h = 0; h < row_count; h++)
        seen |= call[h];
    columns_set(&self->allele, site, call, row_count, 1, 1);
    if (seen > 1)
        columns_set(&self->missing, site, call, row_count, CALL_ABSENT, CALL_MISSING);
    const uint8_t known_and_alt[2] = {true, ancestral == ANCESTRAL_ALT};
    if (ancestral != ANCESTRAL_UNKNOWN)
        columns_set(&self->ancestral, site, known_and_alt, 2, true, true);
    return site % 64 < 63 || end_word(self) ? STATUS_OK : set_memory_error(error);
}

status_t builder_add_point(builder_t *self, uint32_t contig, uint32_t position, double morgans,
                           error_info_t *error)
{
    size_t site = self->data.head.site_count;
    if (!array_reserve(&self->data.morgans, &self->capacity.morgans, site + 1))
        return set_memory_error(error);
    self->data.morgans[site] = morgans;
    return add_position(self, contig, position, error);
}

/* Placeholder alleles, as simulators write, are all transitions or all transversions. */
static void drop_uninformative_substitutions(dataset_t *data)
{
    if (data->substitution == nullptr)
        return;
    size_t transition_count = bits_count(data->substitution, 0, data->head.site_count);
    data->head.has_substitution = transition_count > 0 && transition_count < data->head.site_count;
    if (!data->head.has_substitution) {
        free(data->substitution);
        data->substitution = nullptr;
    }
}

static bool take_genotypes(builder_t *self)
{
    dataset_t *data = &self->data;
    if (data->head.sample_count == 0)
        return true;
    bool taken = (data->head.site_count % 64 == 0 || end_word(self)) &&
                 columns_take(&self->allele, false, &data->allele) &&
                 columns_take(&self->missing, true, &data->missing) &&
                 columns_take(&self->ancestral, true, &data->ancestral) &&
                 columns_take(&self->weak, true, &data->weak) &&
                 columns_take(&self->draw_difference, true, &data->draw_difference) &&
                 (!data->head.has_draws || extend_weights(self, data->head.site_count)) &&
                 columns_take(&self->substitution, true, &data->substitution);
    drop_uninformative_substitutions(data);
    data->head.has_missing = data->missing != nullptr;
    data->head.has_ancestral = data->ancestral != nullptr;
    return taken;
}

static bool take_list(spans_t *list, span_t **span, uint64_t *count)
{
    spans_normalise(list);
    if (list->failed)
        return false;
    *span = list->span;
    *count = list->count;
    *list = (spans_t){};
    return true;
}

static bool take_spans(builder_t *self)
{
    dataset_t *data = &self->data;
    if ((data->head.tally.failed_real > 0 || dataset_get_kind(data) == DATASET_MASK) &&
        !take_list(&self->rejected, &data->rejected, &data->head.rejected_count))
        return false;
    if (!data->head.listed)
        return true;
    size_t capacity = 0;
    for (size_t i = 0; i < data->head.sample_count; i++) {
        spans_t *uncalled = &self->uncalled[i];
        spans_normalise(uncalled);
        data->sample[i].first_uncalled = data->head.uncalled_count;
        data->sample[i].uncalled_count = uncalled->count;
        if (uncalled->failed ||
            !array_reserve(&data->uncalled, &capacity, data->head.uncalled_count + uncalled->count))
            return false;
        for (size_t k = 0; k < uncalled->count; k++)
            data->uncalled[data->head.uncalled_count++] = uncalled->span[k];
        spans_free(uncalled);
    }
    return take_list(&self->called, &data->called, &data->head.called_count);
}

status_t builder_finish(builder_t *self, dataset_t **dataset, error_info_t *error)
{
    dataset_t *data = &self->data;
    if (!take_genotypes(self) ||
        (self->contig_of_site != nullptr && !order_sites(data, self->contig_of_site)))
        return set_memory_error(error);
    bool has_records = data->head.format == FORMAT_VCF || data->head.format == FORMAT_BCF;
    if (has_records && data->head.listed)
        add_site_coverage(self);
    if (!take_spans(self))
        return set_memory_error(error);
    if (has_records && !fill_merged_calls(data))
        return set_memory_error(error);
    for (size_t i = 0; i < data->head.sample_count; i++)
        data->sample[i].heterozygous =
            bits_count_heterozygous(data->allele, data->missing, dataset_row_words(data), i);
    *dataset = malloc(sizeof **dataset);
    if (*dataset == nullptr)
        return set_memory_error(error);
    **dataset = *data;
    *data = (dataset_t){.head.sample_count = data->head.sample_count};
    return STATUS_OK;
}

void builder_free(builder_t *self)
{
    for (size_t i = 0; self->uncalled != nullptr && i < self->data.head.sample_count; i++)
        spans_free(&self->uncalled[i]);
    free(self->uncalled);
    spans_free(&self->called);
    spans_free(&self->rejected);
    names_free(&self->contig_names);
    names_free(&self->sample_names);
    free(self->contig_of_site);
    columns_free(&self->allele);
    columns_free(&self->missing);
    columns_free(&self->ancestral);
    columns_free(&self->draw_difference);
    columns_free(&self->weak);
    columns_free(&self->substitution);
    dataset_release(&self->data);
    *self = (builder_t){};
}
