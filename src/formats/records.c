#include "formats/records.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/call_correction.h"
#include "formats/linkage.h"
#include "formats/reference_blocks.h"
#include "formats/sample_blocks.h"
#include "formats/site.h"

static constexpr int LONGEST_MNP = 200; /* a longer replacement is a structural variant */

/* A new phase set flips all later sites at random, where an unphased call affects only itself. So
 * it counts as this many unphased calls, which makes a sample unphased if its sets average fewer
 * than 50 heterozygotes: about the switch error of statistical phasing. */
static constexpr int PHASE_SET_BREAK_WEIGHT = 5;

typedef struct {
    bool started;
    uint32_t contig, phase_set;
} phase_state_t;

struct records {
    builder_t *builder;
    size_t sample_count, sample_stats_count;
    sample_stats_t *sample_stats;
    uint32_t contig; /* of the record being added */
    site_t site;     /* waits for more records at its position; none if it has no alleles */
    bool site_has_reads;
    read_counts_t *site_reads;
    uint8_t *recoded;
    call_corrector_t *corrector;
    phase_state_t *phase; /* [sample_count] at each one's last phased heterozygote */
    reference_blocks_t blocks;
    sample_blocks_t sample_blocks; /* replaces `blocks` from the first FORMAT/LEN on */
    linkage_t linkage;             /* fed from the first failed SNP on */
    arena_t arena;
};

/* The names are copied, since the builder's text moves as contigs are added. */
static status_t allocate_sample_stats(records_t *self, error_info_t *error)
{
    const dataset_t *data = &self->builder->data;
    char *text = arena_array(&self->arena, char, data->head.text_bytes);
    const char **name = arena_array(&self->arena, const char *, self->sample_count);
    self->sample_stats = arena_array(&self->arena, sample_stats_t, self->sample_stats_count);
    if (self->arena.failed)
        return set_memory_error(error);
    memcpy(text, data->text, data->head.text_bytes);
    for (size_t i = 0; i < self->sample_count; i++)
        name[i] = text + data->sample[i].name;
    for (size_t t = 0; t < self->sample_stats_count; t++)
        self->sample_stats[t] =
            (sample_stats_t){.count = self->sample_count,
                             .name = name,
                             .unphased = arena_array(&self->arena, uint64_t, self->sample_count)};
    return STATUS_OK;
}

status_t records_open(records_t **self, builder_t *builder, size_t sample_stats_count,
                      error_info_t *error)
{
    size_t sample_count = builder->data.head.sample_count;
    if (sample_count == 0)
        return set_error(error, ERR_INPUT,
                         "the file has no samples; it must have genotypes (GT), "
                         "not only a list of sites");
    records_t *records = *self = calloc(1, sizeof *records);
    if (records == nullptr)
        return set_memory_error(error);
    records->builder = records->blocks.builder = builder;
    records->sample_count = sample_count;
    records->sample_stats_count = sample_stats_count;
    TRY(allocate_sample_stats(records, error));
    records->site.call = arena_array(&records->arena, uint8_t, 2 * sample_count);
    records->recoded = arena_array(&records->arena, uint8_t, 2 * sample_count);
    records->blocks.uncalled_bp = arena_array(&records->arena, uint32_t, sample_count);
    records->site_reads = arena_array(&records->arena, read_counts_t, sample_count);
    records->phase = arena_array(&records->arena, phase_state_t, sample_count);
    records->corrector = call_corrector_create(builder);
    return records->arena.failed || records->corrector == nullptr ? set_memory_error(error)
                                                                  : builder_start(builder, error);
}

sample_stats_t *records_get_sample_stats(records_t *self, size_t index)
{
    self->sample_stats[index].needs_reads = call_corrector_needs_reads(self->corrector);
    return &self->sample_stats[index];
}

static char to_upper(char c)
{
    return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

/* Simulators write 0 and 1 for bases. */
static bool is_base(char c)
{
    return (c >= '0' && c <= '9') ||
           (to_upper(c) >= 'A' && to_upper(c) <= 'Z' && to_upper(c) != 'N');
}

/* The base that an allele has at an offset into REF: the reference's if the allele is an indel,
 * and 0 if that cannot be said. */
static char get_base(const record_t *record, size_t allele, size_t ref_length, size_t offset)
{
    const char *text = record->allele[allele];
    if (allele_is_placeholder(text))
        return '\0';
    bool aligned = text[0] != '\0' && text[1] == '\0'
                       ? ref_length == 1
                       : strlen(text) == ref_length && strpbrk(text, "<[].") == nullptr;
    if (!aligned)
        return to_upper(record->allele[0][offset]);
    return is_base(text[offset]) ? to_upper(text[offset]) : '\0';
}

static status_t store_site(records_t *self, error_info_t *error)
{
    if (self->site.allele_count == 0)
        return STATUS_OK;
    snp_t snp = site_make_snp(&self->site, self->sample_count);
    snp.reads = self->site_has_reads ? self->site_reads : nullptr;
    self->site.allele_count = 0;
    return call_corrector_add(self->corrector, &snp, error);
}

/* `base` is each allele's, from get_base(). */
static status_t add_snp(records_t *self, const record_t *record, uint32_t position,
                        const char *base, error_info_t *error)
{
    size_t allele_count = record->allele_count;
    site_t *site = &self->site;
    if (site->contig != self->contig || site->position != position)
        TRY(store_site(self, error));
    size_t first_new = site->allele_count;
    if (first_new == 0) {
        site->contig = self->contig;
        site->position = position;
        site->ancestral = position == record->position ? to_upper(record->ancestral) : '\0';
    }
    uint8_t code[RECORD_MAX_ALLELES];
    bool renumbered = false;
    for (size_t k = 0; k < allele_count; k++) {
        code[k] = base[k] == '\0' ? CALL_MISSING : site_allele(site, base[k]);
        renumbered |= code[k] != k;
    }
    const uint8_t *call = renumbered ? self->recoded : record->call;
    for (size_t h = 0; renumbered && h < 2 * self->sample_count; h++)
        self->recoded[h] = record->call[h] < CALL_ABSENT ? code[record->call[h]] : record->call[h];
    if (first_new == 0)
        memcpy(site->call, call, 2 * self->sample_count);
    else
        site_merge(site, call, self->sample_count, first_new);
    self->site_has_reads = record->has_reads && first_new == 0 && site->allele_count == 2 &&
                           allele_count > 1 && code[1] == 1;
    if (self->site_has_reads)
        memcpy(self->site_reads, record->reads, self->sample_count * sizeof *record->reads);
    self->builder->data.head.tally.merged += first_new > 0;
    return STATUS_OK;
}

/* Takes the SNP, if any, at an offset into REF. */
static status_t add_column(records_t *self, const record_t *record, size_t ref_length,
                           size_t offset, bool *any_snp, error_info_t *error)
{
    size_t allele_count = record->allele_count;
    char base[RECORD_MAX_ALLELES];
    bool varies = false;
    base[0] = to_upper(record->allele[0][offset]);
    for (size_t k = 1; k < allele_count; k++) {
        base[k] = get_base(record, k, ref_length, offset);
        varies |= base[k] != '\0' && base[k] != base[0];
    }
    if (!varies)
        return STATUS_OK;
    *any_snp = true;
    uint32_t position = record->position + offset;
    if (record->passed)
        return add_snp(self, record, position, base, error);
    spans_add(&self->builder->rejected, (span_t){self->contig, position - 1, position, 1});
    self->builder->data.head.tally.failed++;
    return STATUS_OK;
}

/* A record whose alleles are as long as its REF holds a SNP wherever they differ. */
static status_t add_variant(records_t *self, const record_t *record, size_t ref_length,
                            error_info_t *error)
{
    parse_counts_t *tally = &self->builder->data.head.tally;
    bool any_aligned = ref_length == 1, any_snp = false;
    for (size_t k = 1; !any_aligned && k < record->allele_count; k++)
        any_aligned = ref_length <= LONGEST_MNP && strlen(record->allele[k]) == ref_length;
    for (size_t offset = 0; any_aligned && offset < ref_length; offset++)
        TRY(add_column(self, record, ref_length, offset, &any_snp, error));
    if (any_snp && tally->failed > 0)
        linkage_add(&self->linkage, record->call, self->sample_count, record->passed);
    tally->not_snps += !any_snp;
    return STATUS_OK;
}

static void count_phase_set_breaks(records_t *self, const record_t *record)
{
    dataset_t *data = &self->builder->data;
    for (size_t i = 0; i < self->sample_count; i++) {
        if (record->phase_set[i] == PHASE_SET_NONE)
            continue;
        phase_state_t last = self->phase[i];
        if (last.started && last.contig == self->contig && last.phase_set != record->phase_set[i]) {
            data->sample[i].unphased += PHASE_SET_BREAK_WEIGHT;
            data->head.tally.phase_set_breaks++;
        }
        self->phase[i] = (phase_state_t){true, self->contig, record->phase_set[i]};
    }
}

static status_t add_called_bases(records_t *self, const record_t *record, span_t bases,
                                 error_info_t *error)
{
    if (record->has_block_lengths && self->sample_blocks.sample_count == 0 &&
        !sample_blocks_init(&self->sample_blocks, self->sample_count, &self->arena))
        return set_memory_error(error);
    if (self->sample_blocks.sample_count > 0)
        sample_blocks_add(&self->sample_blocks, record, bases);
    else
        reference_blocks_add(&self->blocks, bases, record->call, record->is_reference);
    return STATUS_OK;
}

status_t records_add(records_t *self, const record_t *record, error_info_t *error)
{
    TRY(builder_add_contig(self->builder, record->contig, &self->contig, error));
    if (record->position == 0) /* a telomere */
        return STATUS_OK;
    const char *ref = record->allele[0];
    size_t ref_length = ref[0] != '\0' && ref[1] == '\0' ? 1 : strlen(ref);
    if (ref_length == 0)
        return set_error(error, ERR_INPUT, "the record has no REF");
    if (record->position - 1 + ref_length > POSITION_MAX)
        return set_error(error, ERR_LIMIT, "the record ends past position %u", POSITION_MAX);
    bool reference = record->is_reference;
    span_t bases = {self->contig, record->position - 1, record->position - 1 + ref_length, 1};
    if (reference && record->end > bases.end)
        bases.end = record->end;
    if (record->passed)
        TRY(add_called_bases(self, record, bases, error));
    if (record->passed && record->has_phase_sets)
        count_phase_set_breaks(self, record);
    return reference ? STATUS_OK : add_variant(self, record, ref_length, error);
}

status_t records_finish(records_t *self, error_info_t *error)
{
    TRY(store_site(self, error));
    TRY(call_corrector_flush(self->corrector, error));
    dataset_head_t *head = &self->builder->data.head;
    for (const sample_stats_t *sample_stats = self->sample_stats;
         sample_stats < self->sample_stats + self->sample_stats_count; sample_stats++) {
        head->tally.polyploid += sample_stats->polyploid;
        head->tally.failed_calls += sample_stats->failed_calls;
        for (size_t i = 0; i < self->sample_count; i++)
            self->builder->data.sample[i].unphased += sample_stats->unphased[i];
    }
    sample_blocks_finish(&self->sample_blocks, self->builder);
    head->listed =
        reference_blocks_finish(&self->blocks) || self->sample_blocks.block_bp > head->site_count;
    head->dropouts = !head->listed;
    head->tally.failed_real = head->tally.failed * linkage_real_fraction(&self->linkage);
    return call_corrector_finish(self->corrector, error);
}

void records_free(records_t *self)
{
    if (self != nullptr) {
        call_corrector_free(self->corrector);
        sample_blocks_free(&self->sample_blocks);
        arena_free(&self->arena);
    }
    free(self);
}
