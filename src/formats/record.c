#include "formats/record.h"

#include <math.h>

#include "base/rng.h"

/* What one read adds to PL: against the homozygote for the other allele, in typical short reads,
 * and against the heterozygote. */
static constexpr double MISMATCH_PHRED = 34;
static constexpr double HETEROZYGOTE_PHRED = 3.01;

format_field_t record_find_field(const char *key, size_t length)
{
    static const struct {
        const char *key;
        format_field_t field;
    } keys[] = {
        {"DP", FIELD_DP},     {"MIN_DP", FIELD_MIN_DP}, {"AD", FIELD_AD},   {"PL", FIELD_PL},
        {"FT", FIELD_FT},     {"PS", FIELD_PS},         {"LEN", FIELD_LEN}, {"GP", FIELD_GP},
        {"DS", FIELD_DOSAGE}, {"HDS", FIELD_DOSAGE},    {"PID", FIELD_PID},
    };
    for (size_t k = 0; k < COUNT_OF(keys); k++)
        if (strlen(keys[k].key) == length && memcmp(keys[k].key, key, length) == 0)
            return keys[k].field;
    return FIELD_OTHER;
}

field_set_t record_plan_fields(record_t *self, field_set_t present, bool needs_reads)
{
    field_set_t depth = present & 1 << (field_set_has(present, FIELD_DP) ? FIELD_DP : FIELD_MIN_DP);
    field_set_t evidence = present & 1 << (field_set_has(present, FIELD_AD) ? FIELD_AD : FIELD_PL);
    /* Callers that write GP write PL too. */
    self->is_imputed = field_set_has(present, FIELD_DOSAGE) ||
                       (field_set_has(present, FIELD_GP) && !field_set_has(present, FIELD_PL));
    self->has_reads =
        needs_reads && !self->is_reference && !self->is_imputed && (depth | evidence) != 0;
    /* GATK's sets, which come with PID, join only adjacent sites and leave the rest unphased. A
     * statistical phaser may carry them over, where they no longer limit the phase. */
    self->has_phase_sets = field_set_has(present, FIELD_PS) && !field_set_has(present, FIELD_PID) &&
                           !self->is_reference;
    self->has_block_lengths = field_set_has(present, FIELD_LEN);
    field_set_t needed =
        present & (1 << FIELD_FT | self->has_phase_sets << FIELD_PS | 1 << FIELD_LEN);
    if (self->is_imputed && !self->is_reference)
        return needed;
    return needed | depth | (self->has_reads || depth == 0 ? evidence : 0);
}

/* With a reads of one allele among d, its homozygote's opposite has a PL of
 * a MISMATCH_PHRED - d HETEROZYGOTE_PHRED above the heterozygote's. With DP alone, every read
 * counts as the reference's, which gives a depth but no correction. */
read_counts_t record_infer_reads(const call_fields_t *fields)
{
    const int *likelihood = fields->likelihood;
    if ((likelihood[0] | likelihood[1] | likelihood[2]) < 0)
        return read_counts_make(fields->depth > 0 && fields->allele[0] >= 0 ? fields->depth : 0, 0);
    double against_reference = likelihood[0] - likelihood[1];
    double against_alternative = likelihood[2] - likelihood[1];
    double depth = fields->depth;
    if (depth < 0) /* PL may be capped, which leaves the heterozygote's as the better guide */
        depth = round(fmax((against_reference + against_alternative) /
                               (MISMATCH_PHRED - 2 * HETEROZYGOTE_PHRED),
                           likelihood[1] / HETEROZYGOTE_PHRED));
    double alternative = fmax(against_reference + HETEROZYGOTE_PHRED * depth, 0);
    double reference = fmax(against_alternative + HETEROZYGOTE_PHRED * depth, 0);
    if (alternative + reference == 0 || (likelihood[0] | likelihood[1] | likelihood[2]) == 0)
        return (read_counts_t){};
    alternative = round(depth * alternative / (alternative + reference));
    return read_counts_make((size_t)(depth - alternative), (size_t)alternative);
}

uint32_t record_hash_phase_set(const char *text, size_t length)
{
    uint64_t hash = 0;
    for (size_t k = 0; k < length && !(length == 1 && text[0] == '.'); k++)
        hash = rng_mix(hash + (unsigned char)text[k]);
    return (uint32_t)hash;
}
