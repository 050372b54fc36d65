#include "formats/site.h"

uint8_t site_allele(site_t *self, char base)
{
    for (size_t k = 0; k < self->allele_count; k++)
        if (self->base[k] == base)
            return k;
    if (self->allele_count == SITE_MAX_ALLELES)
        return CALL_MISSING;
    self->base[self->allele_count] = base;
    return self->allele_count++;
}

static bool is_vacant(uint8_t call)
{
    return call == 0 || call == CALL_MISSING;
}

void site_merge(site_t *self, const uint8_t *call, size_t sample_count, size_t first_new)
{
    for (size_t h = 0; h < 2 * sample_count; h++) {
        bool is_new = call[h] >= first_new && call[h] < CALL_ABSENT;
        if (self->call[h] == CALL_MISSING || (is_new && self->call[h] == 0))
            self->call[h] = call[h];
        else if (is_new && is_vacant(self->call[h ^ 1]))
            self->call[h ^ 1] = call[h];
    }
}

/* Makes the first allele that anyone carries 0, and the others 1. */
static void reduce(site_t *self, size_t sample_count)
{
    uint8_t *call = self->call, retained = CALL_ABSENT, other = CALL_ABSENT;
    for (size_t h = 0; h < 2 * sample_count; h++)
        retained = call[h] < retained ? call[h] : retained;
    for (size_t h = 0; h < 2 * sample_count; h += 2) {
        bool both_other = call[h] != call[h + 1] && call[h] != retained &&
                          call[h + 1] != retained && call[h] < CALL_ABSENT &&
                          call[h + 1] < CALL_ABSENT;
        if (both_other)
            call[h + (call[h + 1] > call[h])] = retained;
        for (size_t k = h; k < h + 2; k++)
            if (call[k] < CALL_ABSENT && call[k] != retained) {
                other = call[k] < other ? call[k] : other;
                call[k] = 1;
            } else if (call[k] == retained && retained < CALL_ABSENT) {
                call[k] = 0;
            }
    }
    self->base[0] = retained < CALL_ABSENT ? self->base[retained] : '\0';
    self->base[1] = other < CALL_ABSENT ? self->base[other] : '\0';
}

snp_t site_make_snp(site_t *self, size_t sample_count)
{
    if (self->allele_count > 2)
        reduce(self, sample_count);
    ancestral_t ancestral = self->ancestral == '\0'            ? ANCESTRAL_UNKNOWN
                            : self->ancestral == self->base[0] ? ANCESTRAL_REF
                            : self->ancestral == self->base[1] ? ANCESTRAL_ALT
                                                               : ANCESTRAL_UNKNOWN;
    return (snp_t){.contig = self->contig,
                   .position = self->position,
                   .base = {self->base[0], self->allele_count > 1 ? self->base[1] : '\0'},
                   .ancestral = ancestral,
                   .call = self->call};
}

status_t site_store(site_t *self, builder_t *builder, error_info_t *error)
{
    snp_t snp = site_make_snp(self, builder->data.head.sample_count);
    return snp_store(&snp, builder, error);
}
