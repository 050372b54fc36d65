#include "tmrca/decoded.h"

#include <stdlib.h>

#include "base/rng.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

cohort_t wandering_cohort(size_t haplotype_count, uint32_t length_bp, uint64_t seed)
{
    size_t site_count = length_bp / SITE_STEP_BP;
    uint8_t *matrix = malloc(haplotype_count * site_count);
    uint32_t *position = malloc(site_count * sizeof *position);
    rng_t rng = rng_stream(seed, 0);
    double time = 1;
    for (size_t s = 0; s < site_count; s++) {
        position[s] = (uint32_t)(s + 1) * SITE_STEP_BP;
        if (rng_uniform(&rng) < 0.01 * time)
            time = rng_exponential(&rng) + rng_exponential(&rng) / 2;
        for (size_t h = 0; h < haplotype_count; h++)
            matrix[h * site_count + s] = rng_uniform(&rng) < time * SITE_STEP_BP / 2000;
    }
    cohort_t cohort;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, haplotype_count, site_count, matrix, position, length_bp,
                                 &error),
              &error);
    free(matrix);
    free(position);
    return cohort;
}

bool differ_at(const cohort_t *cohort, pair_t pair, uint32_t position)
{
    size_t site = position / SITE_STEP_BP - 1;
    const uint64_t *word = cohort->allele + site / 64;
    return (word[pair.first * cohort->row_words] ^ word[pair.second * cohort->row_words]) >>
               site % 64 &
           1;
}

static status_t store_values(void *context, const decode_chunk_t *chunk, const float *value,
                             error_info_t *error)
{
    (void)error;
    decoded_t *self = context;
    for (size_t row = chunk->first_row; row < chunk->first_row + chunk->row_count; row++)
        for (size_t q = 0; q < DECODE_QUANTILES; q++, value += DECODE_PAIRS)
            for (size_t p = 0; p < chunk->pair_count; p++)
                self->value[row * self->request.pair_count + chunk->first_pair + p][q] = value[p];
    return STATUS_OK;
}

void decoded_init(decoded_t *self, const cohort_t *cohort, uint32_t stride)
{
    self->range = (cohort_range_t){0, 0, cohort->contig[0].end};
    self->rows = rows_at_stride(0, self->range.end, stride);
    self->request = (decode_request_t){.cohort = cohort,
                                       .range_count = 1,
                                       .range = &self->range,
                                       .rows = &self->rows,
                                       .pair_count = 1,
                                       .pair = self->pair,
                                       .deliver = store_values,
                                       .context = self,
                                       .threads = 1};
    self->pair[0] = (pair_t){0, 1};
    for (uint32_t second = 2; second < 2 * cohort->individual_count; second++)
        for (uint32_t first = 0; first < second; first++)
            self->pair[self->request.pair_count++] = (pair_t){first, second};
    self->value = calloc(self->rows.count * self->request.pair_count, sizeof *self->value);
    assert_non_null(self->value);
}

const float *decoded_at(const decoded_t *self, uint32_t position, size_t pair)
{
    return self->value[(rows_through(&self->rows, position) - 1) * self->request.pair_count + pair];
}

void assert_decoded_alike(const decoded_t *coarse, const decoded_t *fine, double tolerance)
{
    for (size_t row = 0; row < coarse->rows.count; row++) {
        uint32_t position = rows_position(&coarse->rows, row);
        for (size_t p = 0; p < coarse->request.pair_count; p++)
            for (size_t q = 0; q < DECODE_QUANTILES; q++)
                assert_close(decoded_at(coarse, position, p)[q], decoded_at(fine, position, p)[q],
                             tolerance);
    }
}
