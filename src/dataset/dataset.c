#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "dataset/dataset_internal.h"

const format_traits_t FORMAT_TRAITS[FORMAT_COUNT] = {
    [FORMAT_VCF] = {"vcf", .kind = DATASET_GENOTYPES},
    [FORMAT_BCF] = {"bcf", .kind = DATASET_GENOTYPES},
    [FORMAT_PSMCFA] = {"psmcfa", .kind = DATASET_GENOTYPES},
    [FORMAT_MULTIHETSEP] = {"multihetsep", .kind = DATASET_GENOTYPES},
    [FORMAT_MS] = {"ms", .kind = DATASET_GENOTYPES, .has_no_contig_names = true},
    [FORMAT_MATRIX] = {"matrix", .kind = DATASET_GENOTYPES, .has_no_contig_names = true},
    [FORMAT_BED] = {"bed", .kind = DATASET_MASK},
    [FORMAT_MAP] = {"map", .kind = DATASET_MAP, .has_distances = true},
    [FORMAT_BED_STATES] = {"bed", .kind = DATASET_MASK},
    [FORMAT_BEDGRAPH] = {"bedgraph", .kind = DATASET_MASK},
    [FORMAT_FASTA_MASK] = {"fasta_mask", .kind = DATASET_MASK},
    [FORMAT_REFERENCE_FASTA] = {"fasta_reference", .kind = DATASET_MASK},
    [FORMAT_GFF] = {"gff", .kind = DATASET_MASK},
    [FORMAT_CONSENSUS] = {"consensus", .kind = DATASET_GENOTYPES},
    [FORMAT_SMCPP] = {"smcpp", .kind = DATASET_GENOTYPES, .has_no_contig_names = true},
    [FORMAT_HAPS] = {"haps", .kind = DATASET_GENOTYPES},
    [FORMAT_TPED] = {"tped", .kind = DATASET_GENOTYPES},
    [FORMAT_PLINK] = {"plink", .kind = DATASET_GENOTYPES},
    [FORMAT_PLINK_BED] = {"plink_bed", .kind = DATASET_GENOTYPES, .is_part = true},
    [FORMAT_PLINK_PED] = {"plink_ped", .kind = DATASET_GENOTYPES, .is_part = true},
    [FORMAT_PLINK_VARIANTS] = {"plink_variants", .kind = DATASET_GENOTYPES, .is_part = true,
                               .has_distances = true},
    [FORMAT_SAMPLE_LIST] = {"sample_list", .kind = DATASET_GENOTYPES, .is_part = true},
    [FORMAT_SAMPLE_SHEET] = {"sample_sheet", .kind = DATASET_SHEET},
};

dataset_kind_t dataset_get_kind(const dataset_t *self)
{
    return FORMAT_TRAITS[self->head.format].kind;
}

const char *dataset_get_format(const dataset_t *self)
{
    return FORMAT_TRAITS[self->head.format].name;
}

dataset_counts_t dataset_get_counts(const dataset_t *self)
{
    bool lists_only_unusable =
        dataset_get_kind(self) == DATASET_MASK && self->head.called_count == 0;
    spans_t called = lists_only_unusable ? dataset_get_rejected(self) : dataset_get_called(self);
    return (dataset_counts_t){self->head.contig_count, called.count, spans_bases(&called),
                              self->head.site_count};
}

void dataset_get_arrays(const dataset_t *self, dataset_array_t array[DATASET_ARRAYS])
{
    const dataset_head_t *head = &self->head;
    size_t row_bytes = dataset_row_words(self) * sizeof(uint64_t);
    const dataset_array_t all[DATASET_ARRAYS] = {
        {(void *)&self->text, head->text_bytes},
        {(void *)&self->contig, head->contig_count * sizeof(dataset_contig_t)},
        {(void *)&self->sample, head->sample_count * sizeof(dataset_sample_t)},
        {(void *)&self->position, head->site_count * sizeof(uint32_t)},
        {(void *)&self->allele, 2 * head->sample_count * row_bytes},
        {(void *)&self->missing, head->has_missing ? 2 * head->sample_count * row_bytes : 0},
        {(void *)&self->ancestral, head->has_ancestral ? 2 * row_bytes : 0},
        {(void *)&self->called, head->called_count * sizeof(span_t)},
        {(void *)&self->uncalled, head->uncalled_count * sizeof(span_t)},
        {(void *)&self->rejected, head->rejected_count * sizeof(span_t)},
        {(void *)&self->morgans,
         FORMAT_TRAITS[head->format].has_distances ? head->site_count * sizeof(double) : 0},
        {(void *)&self->substitution, head->has_substitution ? SUBSTITUTION_ROWS * row_bytes : 0},
        {(void *)&self->payload, head->payload_bytes},
        {(void *)&self->sample_quality,
         head->has_sample_quality ? head->sample_count * sizeof(sample_quality_t) : 0},
        {(void *)&self->draw_difference, head->has_draws ? 2 * head->sample_count * row_bytes : 0},
        {(void *)&self->site_weight, head->has_draws ? head->site_count * sizeof(float) : 0},
        {(void *)&self->weak, head->has_weak_calls ? 2 * head->sample_count * row_bytes : 0},
    };
    memcpy(array, all, sizeof all);
}

void dataset_release(dataset_t *self)
{
    dataset_array_t array[DATASET_ARRAYS];
    dataset_get_arrays(self, array);
    for (size_t k = 0; self->mapping == nullptr && k < DATASET_ARRAYS; k++) {
        void *items;
        memcpy(&items, array[k].pointer, sizeof items);
        free(items);
    }
    if (self->mapping != nullptr)
        munmap(self->mapping, self->mapping_bytes);
    free(self->label);
    *self = (dataset_t){};
}

void dataset_free(dataset_t *self)
{
    if (self != nullptr)
        dataset_release(self);
    free(self);
}
