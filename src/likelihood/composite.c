#include "likelihood/composite.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "likelihood/information.h"

/* How much is simulated for the information: half as much as is scored, within these bounds. */
static constexpr double MIN_SIMULATED = 60e3;
static constexpr double MAX_SIMULATED = 600e3;
static constexpr double STALE_DISTANCE = 0.5;  /* in any parameter */
static constexpr double STALE_PRIOR_SDS = 0.6; /* in a nuisance parameter, if that is further */

void composite_add_term(composite_t *self, likelihood_term_t term)
{
    assert(self->term_count < MAX_TERMS);
    self->term[self->term_count++] = term;
}

void composite_evaluate_terms(const composite_t *self, const double *parameter, term_rows_t *rows)
{
    rows->row_count = rows->first_row[0] = 0;
    for (size_t t = 0; t < self->term_count; t++) {
        double *residual = rows->residual + rows->row_count;
        double *slope = rows->slope + rows->row_count * self->setting.layout->count;
        size_t count = self->term[t].evaluate(self->term[t].state, parameter, residual, slope);
        rows->ln_likelihood[t] = -dense_dot(count, residual, residual) / 2;
        rows->first_row[t + 1] = rows->row_count += count;
    }
}

status_t composite_score(composite_t *self, const double *parameter, error_info_t *error)
{
    memmove(self->parameter, parameter, self->setting.layout->count * sizeof *parameter);
    self->passes += self->every == 1;
    TRY(pair_hmm_init(&self->chain, &self->setting, parameter, error));
    return pairs_score(&self->pairs, &self->chain, self->every, error);
}

/* For the log θ of a rate, the curvature is the information less the gradient, which at the optimum
 * is (θ - prior mean)/prior variance. Where the rate is near 0, that is the larger part. */
static void add_log_rate_curvature(const composite_t *self, double factor, double *matrix)
{
    static const parameter_group_t LOG_RATES[] = {PARAMETER_LN_FALSE_RATE, PARAMETER_REPEAT};
    const parameter_layout_t *layout = self->setting.layout;
    for (size_t i = 0; i < COUNT_OF(LOG_RATES); i++) {
        size_t k = layout->group[LOG_RATES[i]].offset;
        if (layout->group[LOG_RATES[i]].count > 0)
            matrix[k * layout->count + k] += factor *
                                             fmax(layout->prior_mean[k] - self->parameter[k], 0) /
                                             pow(layout->prior_sd[k], 2);
    }
}

status_t composite_compute_information(composite_t *self, parameter_matrix_t information,
                                       error_info_t *error)
{
    const size_t parameter_count = self->setting.layout->count;
    double length = fmin(fmax(self->pairs.length / 2, MIN_SIMULATED), MAX_SIMULATED);
    bool stale = length > self->information_length;
    for (size_t k = 0; k < parameter_count; k++)
        stale |= fabs(self->parameter[k] - self->information_at[k]) >
                 fmax(STALE_DISTANCE, STALE_PRIOR_SDS * self->setting.layout->prior_sd[k]);
    if (stale) {
        TRY(information_simulate(&self->pairs, &self->chain, length, self->information, error));
        memcpy(self->information_at, self->parameter, sizeof self->parameter);
        self->information_length = length;
        self->simulations++;
    }
    memcpy(information, self->information, parameter_count * parameter_count * sizeof *information);
    dense_scale(parameter_count * parameter_count, self->pairs.length, information);
    add_log_rate_curvature(self, 1 / self->pair_weight, information);
    return STATUS_OK;
}

static size_t count_scored_blocks(const pairs_t *pairs)
{
    size_t count = 0;
    for (size_t b = 0; b < pairs->block_count; b++)
        count += pairs->block_length[b] > 0;
    return count;
}

/* The covariance of a total, from its centred parts. */
static void compute_score_covariance(size_t block_count, size_t parameter_count,
                                     const double *block_score, parameter_matrix_t score_covariance)
{
    dense_product(DENSE_AT_B, parameter_count, parameter_count, block_count, block_score,
                  block_score, score_covariance);
    dense_scale(parameter_count * parameter_count,
                (double)block_count / fmax((double)block_count - 1, 1), score_covariance);
}

double composite_get_default_weight(const composite_t *self)
{
    static constexpr double OVERLAP = 0.25; /* what each further pair repeats of the first */
    return 1 / (1 + OVERLAP * fmax((double)self->pairs.per_block / (double)self->every - 1, 0));
}

void composite_update_weight(composite_t *self, const parameter_matrix_t covariance)
{
    const size_t parameter_count = self->setting.layout->count;
    static constexpr double PRIOR_BLOCKS = 4; /* the usual weight counts for as much as these */
    const pairs_t *pairs = &self->pairs;
    parameter_matrix_t score_covariance;
    compute_score_covariance(pairs->block_count, parameter_count, pairs->block_score,
                             score_covariance);
    double expected =
        dense_dot(parameter_count * parameter_count, covariance, self->information) * pairs->length;
    double observed = dense_dot(parameter_count * parameter_count, covariance, score_covariance);
    double default_ratio = 1 / composite_get_default_weight(self);
    double blocks = (double)count_scored_blocks(pairs);
    double ratio = expected > 0 ? (blocks * observed / expected + PRIOR_BLOCKS * default_ratio) /
                                      (blocks + PRIOR_BLOCKS)
                                : default_ratio;
    self->pair_weight = fmin(1, 1 / ratio);
}

/* The score of such a term has its information as its covariance. */
static void add_independent_terms(const composite_t *self, const term_rows_t *rows,
                                  parameter_matrix_t score_covariance)
{
    size_t count = self->setting.layout->count;
    for (size_t t = 0; t < self->term_count; t++) {
        if (self->term[t].get_block_residuals != nullptr)
            continue;
        for (size_t row = rows->first_row[t]; row < rows->first_row[t + 1]; row++) {
            const double *slope = rows->slope + row * count;
            for (size_t k = 0; k < count; k++)
                dense_add(count, slope[k], slope, score_covariance + k * count);
        }
    }
}

status_t composite_expand(composite_t *self, expansion_t *expansion, error_info_t *error)
{
    const pairs_t *pairs = &self->pairs;
    size_t count = self->setting.layout->count, block_count = pairs->block_count;
    double *pair_information = expansion->score_covariance; /* scratch until it is computed */
    TRY(composite_compute_information(self, pair_information, error));
    double *block_score = calloc(block_count * (count + MAX_TERM_ROWS), sizeof *block_score);
    if (block_score == nullptr)
        return set_memory_error(error);

    term_rows_t rows;
    composite_evaluate_terms(self, self->parameter, &rows);
    double *block_residual = block_score + block_count * count;
    for (size_t t = 0; t < self->term_count; t++)
        if (self->term[t].get_block_residuals != nullptr)
            memcpy(block_residual + rows.first_row[t] * block_count,
                   self->term[t].get_block_residuals(self->term[t].state),
                   (rows.first_row[t + 1] - rows.first_row[t]) * block_count * sizeof(double));
    dense_apply_transposed(rows.row_count, count, rows.slope, rows.residual, expansion->gradient);
    dense_product(DENSE_AT_B, count, count, rows.row_count, rows.slope, rows.slope,
                  expansion->information);
    dense_product(DENSE_AT_B, block_count, count, rows.row_count, block_residual, rows.slope,
                  block_score);

    dense_add(count, self->pair_weight, pairs->gradient, expansion->gradient);
    dense_add(count * count, self->pair_weight, pair_information, expansion->information);
    dense_add(block_count * count, self->pair_weight, pairs->block_score, block_score);
    compute_score_covariance(block_count, count, block_score, expansion->score_covariance);
    add_independent_terms(self, &rows, expansion->score_covariance);
    add_log_rate_curvature(self, 1, expansion->score_covariance);
    memcpy(expansion->parameter, self->parameter, sizeof self->parameter);
    expansion->block_count = rows.row_count > 0 ? block_count : count_scored_blocks(pairs);
    free(block_score);
    return STATUS_OK;
}
