/* Decodes the calls of a .bed or .ped, once its variants and samples are known. */
#include <stdlib.h>
#include <string.h>

#include "formats/plink.h"
#include "formats/readers.h"

typedef struct {
    size_t sample_count, variant_count;
    const uint8_t *bytes;
    bool is_variant_major; /* a row per variant; otherwise a row per sample */
    const char *allele;    /* [variant_count][2] of a .ped; nullptr for a .bed */
} call_matrix_t;

const char *plink_read_name(const dataset_t *part, size_t *offset)
{
    if (*offset >= part->head.payload_bytes)
        return nullptr;
    const char *name = (const char *)part->payload + *offset;
    size_t max_bytes = min_size(part->head.payload_bytes - *offset, MAX_NAME_BYTES);
    size_t length = strnlen(name, max_bytes);
    *offset += length + 1;
    return length < max_bytes ? name : nullptr;
}

static size_t count_matrix_bytes(bool is_variant_major, size_t variant_count, size_t sample_count)
{
    return is_variant_major ? variant_count * divide_up(sample_count, PLINK_CALLS_PER_BYTE)
                            : sample_count * divide_up(variant_count, PLINK_CALLS_PER_BYTE);
}

static bool is_variant_major(const dataset_t *bed)
{
    return bed->head.payload_bytes >= PLINK_BED_HEADER_BYTES &&
           bed->payload[PLINK_BED_HEADER_BYTES - 1] == 1;
}

size_t plink_count_bed_bytes(const dataset_t *bed, size_t variant_count, size_t sample_count)
{
    return PLINK_BED_HEADER_BYTES +
           count_matrix_bytes(is_variant_major(bed), variant_count, sample_count);
}

/* The second allele is 0, since PLINK puts the reference or major allele there. `call` has capacity
 * for a multiple of PLINK_CALLS_PER_BYTE samples. */
static void unpack_variant(const call_matrix_t *self, size_t variant, uint8_t *call)
{
    static const uint8_t pair[4][2] = {
        [PLINK_FIRST_HOMOZYGOUS] = {1, 1},
        [PLINK_MISSING] = {CALL_MISSING, CALL_MISSING},
        [PLINK_HETEROZYGOUS] = {0, 1},
        [PLINK_SECOND_HOMOZYGOUS] = {0, 0},
    };
    if (self->is_variant_major) {
        size_t row_bytes = divide_up(self->sample_count, PLINK_CALLS_PER_BYTE);
        const uint8_t *row = self->bytes + variant * row_bytes;
        for (size_t k = 0; k < row_bytes; k++)
            for (size_t lane = 0; lane < PLINK_CALLS_PER_BYTE; lane++, call += 2)
                memcpy(call, pair[row[k] >> 2 * lane & 3], 2);
        return;
    }
    size_t row_bytes = divide_up(self->variant_count, PLINK_CALLS_PER_BYTE);
    const uint8_t *column = self->bytes + variant / PLINK_CALLS_PER_BYTE;
    size_t shift = 2 * (variant % PLINK_CALLS_PER_BYTE);
    for (size_t i = 0; i < self->sample_count; i++)
        memcpy(call + 2 * i, pair[column[i * row_bytes] >> shift & 3], 2);
}

static status_t reject_damaged(error_info_t *error)
{
    return set_error(error, ERR_INPUT,
                     "the PLINK fileset is inconsistent, or a sample's name is over %d bytes",
                     MAX_NAME_BYTES - 1);
}

static status_t add_variants(builder_t *builder, const call_matrix_t *matrix,
                             const dataset_t *variants, uint8_t *call, error_info_t *error)
{
    for (size_t k = 0; k < matrix->variant_count; k++) {
        plink_variant_t variant;
        memcpy(&variant, variants->payload + k * sizeof variant, sizeof variant);
        const char *allele = matrix->allele != nullptr ? matrix->allele + 2 * k : variant.allele;
        if (variant.position == 0)
            continue;
        if (variant.contig >= variants->head.contig_count || variant.position > POSITION_MAX)
            return reject_damaged(error);
        if (allele[0] == ALLELE_NOT_SNP || allele[1] == ALLELE_NOT_SNP) {
            builder->data.head.tally.not_snps++;
            continue;
        }
        uint32_t contig;
        TRY(builder_add_contig(builder, dataset_contig_name(variants, variant.contig), &contig,
                               error));
        unpack_variant(matrix, k, call);
        plink_set_bases(builder, allele[1], allele[0]);
        TRY(builder_add_site(builder, contig, variant.position, call, ANCESTRAL_UNKNOWN, error));
    }
    return STATUS_OK;
}

static status_t build(builder_t *builder, const dataset_t *calls, const dataset_t *variants,
                      const dataset_t *samples, error_info_t *error)
{
    call_matrix_t matrix = {.sample_count = samples->head.payload_sample_count,
                            .variant_count = variants->head.payload_variant_count};
    size_t offset = 0;
    for (size_t i = 0; i < matrix.sample_count; i++) {
        const char *name = plink_read_name(samples, &offset);
        TRY(name != nullptr ? builder_add_sample(builder, name, error) : reject_damaged(error));
    }
    bool is_bed = calls->head.format == FORMAT_PLINK_BED;
    size_t matrix_offset = is_bed ? PLINK_BED_HEADER_BYTES : offset + 2 * matrix.variant_count;
    matrix.is_variant_major = is_bed && is_variant_major(calls);
    size_t matrix_bytes =
        count_matrix_bytes(matrix.is_variant_major, matrix.variant_count, matrix.sample_count);
    if (matrix.sample_count == 0 || matrix_offset + matrix_bytes != calls->head.payload_bytes ||
        matrix.variant_count * sizeof(plink_variant_t) != variants->head.payload_bytes)
        return reject_damaged(error);
    matrix.bytes = calls->payload + matrix_offset;
    matrix.allele = is_bed ? nullptr : (const char *)calls->payload + offset;
    TRY(builder_start(builder, error));
    uint8_t *call = malloc(2 * (matrix.sample_count + PLINK_CALLS_PER_BYTE));
    status_t status = call != nullptr ? add_variants(builder, &matrix, variants, call, error)
                                      : set_memory_error(error);
    free(call);
    return status;
}

status_t plink_join(dataset_t **self, const dataset_t *calls, const dataset_t *variants,
                    const dataset_t *samples, error_info_t *error)
{
    builder_t builder = {
        .data.head = {.format = FORMAT_PLINK, .dropouts = true, .has_sample_names = true}};
    *self = nullptr;
    status_t status = build(&builder, calls, variants, samples, error);
    mark_samples_unphased(&builder);
    if (status == STATUS_OK)
        status = builder_finish(&builder, self, error);
    if (status == STATUS_OK) {
        (*self)->label = strdup(calls->label);
        status = (*self)->label != nullptr ? STATUS_OK : set_memory_error(error);
    }
    builder_free(&builder);
    return status;
}
