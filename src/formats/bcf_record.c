#include "formats/bcf_record.h"

#include <htslib/hts_endian.h>

/* Byte offsets of the fixed fields, from the start of the record. */
enum {
    OFFSET_CONTIG = 8,
    OFFSET_POSITION = 12,
    OFFSET_REFERENCE_LENGTH = 16,
    OFFSET_INFO_COUNT = 24,
    OFFSET_ALLELE_COUNT = 26,
    OFFSET_SAMPLE_COUNT = 28,
    OFFSET_FORMAT_COUNT = 31,
    OFFSET_ID = 32,
};

static constexpr int LONG_VECTOR = 15; /* a count that says that the real one follows */

typedef struct {
    uint8_t *next;
    const uint8_t *end;
    bool failed; /* a value was malformed or passed `end` */
} cursor_t;

/* A typed vector, or one for each sample. */
typedef struct {
    uint8_t *data;
    size_t count; /* of values in each */
    int type;
} vector_t;

bool bcf_keys_init(bcf_keys_t *self, const bcf_hdr_t *header, arena_t *arena)
{
    *self = (bcf_keys_t){
        .header = header,
        .field = arena_array(arena, uint8_t, header->n[BCF_DT_ID]),
        .genotype_key = bcf_hdr_id2int(header, BCF_DT_ID, "GT"),
        .ancestral_key = bcf_hdr_id2int(header, BCF_DT_ID, "AA"),
        .depth_key = bcf_hdr_id2int(header, BCF_DT_ID, "DP"),
        .strand_depth_key = bcf_hdr_id2int(header, BCF_DT_ID, "DP4"),
    };
    for (int k = 0; self->field != nullptr && k < header->n[BCF_DT_ID]; k++) {
        const char *key = header->id[BCF_DT_ID][k].key;
        self->field[k] = key == nullptr ? FIELD_OTHER : record_find_field(key, strlen(key));
    }
    return self->field != nullptr;
}

static inline bool is_integer(vector_t vector)
{
    return vector.type >= BCF_BT_INT8 && vector.type <= BCF_BT_INT32;
}

/* Negative for a missing value, one past the vector's end, and one that is not an integer. */
static inline int get_integer(vector_t vector, size_t sample, size_t k)
{
    if (k >= vector.count)
        return -1;
    size_t index = sample * vector.count + k;
    return vector.type == BCF_BT_INT8    ? le_to_i8(vector.data + index)
           : vector.type == BCF_BT_INT16 ? le_to_i16(vector.data + 2 * index)
           : vector.type == BCF_BT_INT32 ? le_to_i32(vector.data + 4 * index)
                                         : -1;
}

/* Gives the vector its data: `repeat_count` times its values. It is empty on failure. */
static inline vector_t take_data(cursor_t *cursor, vector_t vector, size_t repeat_count)
{
    static const uint8_t value_bytes[16] = {[BCF_BT_INT8] = 1,  [BCF_BT_INT16] = 2,
                                            [BCF_BT_INT32] = 4, [BCF_BT_INT64] = 8,
                                            [BCF_BT_FLOAT] = 4, [BCF_BT_CHAR] = 1};
    size_t bytes = repeat_count * vector.count * value_bytes[vector.type];
    if (bytes > (size_t)(cursor->end - cursor->next)) {
        cursor->failed = true;
        return (vector_t){.data = cursor->next};
    }
    vector.data = cursor->next;
    cursor->next += bytes;
    return vector;
}

static inline vector_t read_descriptor(cursor_t *cursor)
{
    cursor->failed |= cursor->next == cursor->end;
    uint8_t descriptor = cursor->failed ? 0 : *cursor->next++;
    return (vector_t){.count = descriptor >> 4, .type = descriptor & 15};
}

static inline int read_integer(cursor_t *cursor)
{
    int value = get_integer(take_data(cursor, read_descriptor(cursor), 1), 0, 0);
    cursor->failed |= value < 0;
    return value < 0 ? 0 : value;
}

static inline vector_t read_vector(cursor_t *cursor, size_t repeat_count)
{
    vector_t vector = read_descriptor(cursor);
    if (vector.count == LONG_VECTOR)
        vector.count = read_integer(cursor);
    return take_data(cursor, vector, repeat_count);
}

/* Reads the alleles and FILTER. Each allele's NUL overwrites the descriptor after it. */
static void read_alleles(cursor_t *cursor, size_t allele_count, record_t *record)
{
    uint8_t *previous_end = nullptr;
    record->allele_count = min_size(allele_count, RECORD_MAX_ALLELES);
    for (size_t k = 0; k <= allele_count; k++) {
        vector_t vector = read_vector(cursor, 1);
        if (cursor->failed)
            return;
        if (previous_end != nullptr)
            *previous_end = '\0';
        previous_end = cursor->next;
        if (k < record->allele_count)
            record->allele[k] = vector.count > 0 ? (char *)vector.data : "";
        if (k == allele_count) /* PASS is always filter 0 */
            record->passed = get_integer(vector, 0, 0) <= 0;
    }
}

static void read_info(cursor_t *cursor, const bcf_keys_t *keys, size_t info_count, record_t *record)
{
    record->ancestral = '\0';
    record->has_no_reads = false;
    for (size_t k = 0; k < info_count && (record->is_reference || keys->ancestral_key >= 0); k++) {
        int key = read_integer(cursor);
        vector_t value = read_vector(cursor, 1);
        if (key == keys->ancestral_key && value.type == BCF_BT_CHAR && value.count > 0)
            record->ancestral = (char)value.data[0];
        if (record->is_reference && (key == keys->depth_key || key == keys->strand_depth_key)) {
            size_t zero_count = 0;
            while (get_integer(value, 0, zero_count) == 0)
                zero_count++;
            record->has_no_reads |= zero_count > 0 && zero_count == value.count;
        }
    }
}

/* The usual record, of diploid calls of the first two alleles, in loops that are vectorised. A
 * byte is 2 (allele + 1) + phased. False for any other. */
static bool read_plain_calls(uint8_t *restrict call, const sample_stats_t *sample_stats,
                             const uint8_t *restrict code)
{
    size_t sample_count = sample_stats->count;
    uint16_t invalid = 0, all_phased = 0x100;
    for (size_t i = 0; i < sample_count; i++) {
        uint16_t pair = le_to_u16(code + 2 * i), alleles = pair - 0x0202;
        all_phased &= pair;
        invalid |= alleles;
        u16_to_le(alleles >> 1 & 0x0101, call + 2 * i);
    }
    if ((invalid & ~0x0303) != 0)
        return false;
    for (size_t i = 0; !all_phased && i < sample_count; i++)
        sample_stats->unphased[i] += ~code[2 * i + 1] & (call[2 * i] ^ call[2 * i + 1]);
    return true;
}

static bool is_positive_everywhere(vector_t depth, size_t sample_count)
{
    bool positive = depth.count == 1;
    for (size_t i = 0; depth.count == 1 && i < sample_count; i++)
        positive &= get_integer(depth, i, 0) > 0;
    return positive;
}

static inline void read_genotype(vector_t genotype, size_t sample, call_fields_t *fields)
{
    fields->phased = true;
    for (int code; (code = get_integer(genotype, sample, fields->ploidy)) >= 0; fields->ploidy++) {
        if (fields->ploidy < 2)
            fields->allele[fields->ploidy] = bcf_gt_allele(code);
        fields->phased &= fields->ploidy == 0 || bcf_gt_is_phased(code);
    }
}

static const char *get_text(vector_t vector, size_t sample, size_t *length)
{
    const char *text = (const char *)vector.data + sample * vector.count;
    *length = vector.type == BCF_BT_CHAR ? strnlen(text, vector.count) : 0;
    return text;
}

static inline void read_fields(const vector_t vector[FIELD_OTHER], field_set_t needed,
                               size_t sample, call_fields_t *fields)
{
    size_t length;
    fields->depth =
        get_integer(vector[field_set_has(needed, FIELD_DP) ? FIELD_DP : FIELD_MIN_DP], sample, 0);
    if (fields->depth < 0 || field_set_has(needed, FIELD_AD)) {
        for (size_t k = 0; k < 2; k++)
            fields->allele_depth[k] = get_integer(vector[FIELD_AD], sample, k);
        for (size_t k = 2; k < vector[FIELD_AD].count; k++)
            fields->has_other_reads |= get_integer(vector[FIELD_AD], sample, k) > 0;
    }
    for (size_t k = 0; k < 3 && (fields->depth < 0 || field_set_has(needed, FIELD_PL)); k++)
        fields->likelihood[k] = get_integer(vector[FIELD_PL], sample, k);
    if (field_set_has(needed, FIELD_FT)) {
        const char *text = get_text(vector[FIELD_FT], sample, &length);
        fields->failed = filter_has_failed(text, length);
    }
    if (field_set_has(needed, FIELD_PS)) {
        const char *text = get_text(vector[FIELD_PS], sample, &length);
        int number = get_integer(vector[FIELD_PS], sample, 0);
        fields->phase_set =
            number >= 0 ? (uint32_t)number + 1 : record_hash_phase_set(text, length);
    }
    int block_length = get_integer(vector[FIELD_LEN], sample, 0);
    fields->block_length = block_length > 0 ? block_length : 0;
}

static status_t read_samples(cursor_t *cursor, const bcf_keys_t *keys, size_t field_count,
                             record_t *record, sample_stats_t *sample_stats, error_info_t *error)
{
    size_t sample_count = sample_stats->count;
    vector_t genotype = {}, vector[FIELD_OTHER + 1];
    field_set_t present = 0;
    for (size_t k = 0; k < field_count; k++) {
        int key = read_integer(cursor);
        vector_t value = read_vector(cursor, sample_count);
        if (cursor->failed || key >= keys->header->n[BCF_DT_ID])
            return set_error(error, ERR_INPUT, "invalid BCF record: FORMAT field %zu is malformed",
                             k + 1);
        if (key == keys->genotype_key && is_integer(value))
            genotype = value;
        vector[keys->field[key]] = value;
        present |= 1 << keys->field[key];
    }
    field_set_t needed = record_plan_fields(record, present, sample_stats->needs_reads);
    bool has_depth = (present & (1 << FIELD_DP | 1 << FIELD_MIN_DP)) != 0;
    record->has_no_reads &= !has_depth;
    if (genotype.count == 0 && !(record->is_reference && has_depth)) {
        record->allele_count = 0;
        return STATUS_OK;
    }
    if (genotype.type == BCF_BT_INT8 && genotype.count == 2 && !record->is_reference &&
        (needed == 0 || (needed == 1 << FIELD_DP && !record->has_reads &&
                         is_positive_everywhere(vector[FIELD_DP], sample_count))) &&
        read_plain_calls(record->call, sample_stats, genotype.data))
        return STATUS_OK;
    for (format_field_t field = 0; field < FIELD_OTHER; field++)
        if (!field_set_has(present, field))
            vector[field] = (vector_t){};
    for (size_t i = 0; i < sample_count; i++) {
        call_fields_t fields = CALL_FIELDS_MISSING;
        read_genotype(genotype, i, &fields);
        read_fields(vector, needed, i, &fields);
        TRY(record_set_call(record, sample_stats, i, &fields, error));
    }
    return STATUS_OK;
}

static status_t read_locus(const bcf_hdr_t *header, const uint8_t *start, record_t *record,
                           error_info_t *error)
{
    int contig = le_to_i32(start + OFFSET_CONTIG);
    int64_t offset = le_to_i32(start + OFFSET_POSITION);
    int64_t reference_length = le_to_i32(start + OFFSET_REFERENCE_LENGTH);
    record->contig = bcf_hdr_id2name(header, contig);
    if (record->contig == nullptr)
        return set_error(error, ERR_INPUT, "invalid BCF record: contig %d is not in the header",
                         contig);
    if (offset < -1)
        return set_error(error, ERR_INPUT, "invalid BCF record: POS is %lld",
                         (long long)offset + 1);
    record->position = offset + 1;
    record->end = reference_length > 0 ? min_size(offset + reference_length, POSITION_MAX) : 0;
    return STATUS_OK;
}

status_t bcf_record_parse(const bcf_keys_t *keys, char *bytes, size_t length, record_t *record,
                          sample_stats_t *sample_stats, error_info_t *error)
{
    uint8_t *start = (uint8_t *)bytes;
    size_t site_bytes = BCF_PREFIX_BYTES + le_to_u32(start);
    if (site_bytes < OFFSET_ID)
        return set_error(error, ERR_INPUT, "invalid BCF record: l_shared is %u", le_to_u32(start));
    size_t sample_count = le_to_u32(start + OFFSET_SAMPLE_COUNT) & 0xffffff;
    if (sample_count != sample_stats->count)
        return set_error(error, ERR_INPUT, "invalid BCF record: n_sample is %zu, expected %zu",
                         sample_count, sample_stats->count);
    TRY(read_locus(keys->header, start, record, error));
    cursor_t site = {.next = start + OFFSET_ID, .end = start + site_bytes};
    read_vector(&site, 1);
    read_alleles(&site, le_to_u16(start + OFFSET_ALLELE_COUNT), record);
    if (site.failed || record->allele_count == 0)
        return set_error(error, ERR_INPUT, "invalid BCF record: malformed ID, alleles or FILTER");
    record_classify(record);
    read_info(&site, keys, le_to_u16(start + OFFSET_INFO_COUNT), record);
    if (site.failed)
        return set_error(error, ERR_INPUT, "invalid BCF record: malformed INFO");
    cursor_t samples = {.next = start + site_bytes, .end = start + length};
    return read_samples(&samples, keys, start[OFFSET_FORMAT_COUNT], record, sample_stats, error);
}
