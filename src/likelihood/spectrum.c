#include "likelihood/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "coalescent/frequencies.h"

static constexpr double MIN_SHRINKAGE = 0.05; /* of the covariance, toward its diagonal */
static constexpr double PSEUDOCOUNT = 0.5;

status_t spectrum_init(spectrum_t *self, const sfs_counts_t *sfs, const grid_t *grid,
                       const parameter_layout_t *layout, arena_t *arena, error_info_t *error)
{
    size_t n = sfs->haplotypes;
    *self = (spectrum_t){.grid = grid, .layout = layout, .sfs = *sfs};
    self->weight = arena_array(arena, double, sfs->class_count *(n + 1));
    self->block_residual = arena_array(arena, double, sfs->block_count *CLASSES);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t c = 0; c < sfs->class_count; c++) {
        for (size_t count = sfs->first_count[c]; count < sfs->first_count[c + 1]; count++) {
            frequencies_add_weights(n, count, self->weight + c * (n + 1));
            if (2 * count < n)
                frequencies_add_weights(n, n - count, self->weight + c * (n + 1));
        }
    }
    return STATUS_OK;
}

static double get_smoothed_count(const spectrum_t *self, size_t c)
{
    return self->sfs.total[c] + PSEUDOCOUNT;
}

double spectrum_covariance(const spectrum_t *self, size_t c, size_t d)
{
    const sfs_counts_t *sfs = &self->sfs;
    double blocks = (double)sfs->block_count, sum = 0;
    for (size_t b = 0; b < sfs->block_count; b++)
        sum += sfs->residual[b * CLASSES + c] * sfs->residual[b * CLASSES + d];
    sum *= blocks / fmax(blocks - 1, 1);
    if (c != d) {
        double classes = (double)sfs->class_count;
        return sum * (1 - fmax(MIN_SHRINKAGE, classes / (classes + 2 * blocks)));
    }
    /* Few blocks are short ones, and linked: they cannot vouch for a small variance. */
    double count = get_smoothed_count(self, c);
    return fmax(sum, count) + count * count / (blocks * blocks * blocks);
}

void spectrum_use(spectrum_t *self, size_t first)
{
    const sfs_counts_t *sfs = &self->sfs;
    size_t used = sfs->class_count - first, blocks = sfs->block_count;
    for (size_t c = 0; c < used; c++) {
        for (size_t d = 0; d < used; d++)
            self->factor[c * used + d] = spectrum_covariance(self, first + c, first + d);
        for (size_t b = 0; b < blocks; b++)
            self->block_residual[c * blocks + b] = sfs->residual[b * CLASSES + first + c];
    }
    self->first_used = first;
    self->used_count = dense_cholesky(used, self->factor) ? used : 0;
    dense_whiten(self->used_count, blocks, self->factor, self->block_residual);
}

/* Uncallable bases hide sites of every class, and false calls are singletons. */
static void apply_observation(const spectrum_t *self, const double *parameter,
                              double expected[CLASSES], double slope[CLASSES][MAX_PARAMETERS])
{
    const parameter_layout_t *layout = self->layout;
    const sfs_counts_t *sfs = &self->sfs;
    observation_t observation = observation_read_parameters(self->observation, layout, parameter);
    for (size_t c = 0; c < sfs->class_count; c++) {
        expected[c] *= 1 - observation.uncallable_fraction;
        dense_scale(self->grid->epoch_count, 1 - observation.uncallable_fraction, slope[c]);
        if (layout->group[PARAMETER_UNCALLABLE].count > 0)
            slope[c][layout->group[PARAMETER_UNCALLABLE].offset + UNCALLABLE_LOGIT_FRACTION] =
                -observation.uncallable_fraction * expected[c];
    }
    double false_count = observation.false_heterozygote_rate * self->grid->unit_bp * sfs->length *
                         (double)sfs->haplotypes / 2;
    expected[0] += false_count;
    if (layout->group[PARAMETER_LN_FALSE_RATE].count > 0)
        slope[0][layout->group[PARAMETER_LN_FALSE_RATE].offset] = false_count;
}

void spectrum_expect(const spectrum_t *self, const double *parameter, double expected[CLASSES],
                     double slope[CLASSES][MAX_PARAMETERS])
{
    const sfs_counts_t *sfs = &self->sfs;
    memset(expected, 0, CLASSES * sizeof *expected);
    memset(slope, 0, CLASSES * sizeof *slope);
    for (size_t j = 2; j <= frequencies_get_max_lineages(sfs->haplotypes) && sfs->class_count > 0;
         j++) {
        double time_slope[MAX_EPOCHS];
        double time = frequencies_first_coalescence(self->grid, parameter, j, time_slope);
        for (size_t c = 0; c < sfs->class_count; c++) {
            double weight = self->weight[c * (sfs->haplotypes + 1) + j] * sfs->length;
            expected[c] += weight * time;
            dense_add(self->grid->epoch_count, weight, time_slope, slope[c]);
        }
    }
    apply_observation(self, parameter, expected, slope);
}

static size_t evaluate_term(const void *state, const double *parameter, double *residual,
                            double *slope)
{
    const spectrum_t *self = state;
    size_t parameter_count = self->layout->count;
    double expected[CLASSES], expected_slope[CLASSES][MAX_PARAMETERS];
    spectrum_expect(self, parameter, expected, expected_slope);
    for (size_t row = 0; row < self->used_count; row++) {
        size_t c = self->first_used + row;
        double count = get_smoothed_count(self, c), mean = fmax(expected[c], 0) + PSEUDOCOUNT;
        residual[row] = count * log(count / mean);
        for (size_t k = 0; k < parameter_count; k++)
            slope[row * parameter_count + k] = expected_slope[c][k] * count / mean;
    }
    dense_whiten(self->used_count, 1, self->factor, residual);
    dense_whiten(self->used_count, parameter_count, self->factor, slope);
    return self->used_count;
}

static const double *get_block_residuals(const void *state)
{
    return ((const spectrum_t *)state)->block_residual;
}

likelihood_term_t spectrum_make_term(const spectrum_t *self)
{
    return (likelihood_term_t){"spectrum", self, evaluate_term, get_block_residuals};
}

void spectrum_check(const spectrum_t *self, const double *parameter, checks_t *checks)
{
    const sfs_counts_t *sfs = &self->sfs;
    check_t *check = &checks->spectrum;
    double slope[CLASSES][MAX_PARAMETERS];
    spectrum_expect(self, parameter, check->expected, slope);
    check->class_count = sfs->class_count;
    for (size_t c = 0; c < sfs->class_count; c++) {
        check->from[c] = (double)sfs->first_count[c];
        check->to[c] = (double)sfs->first_count[c + 1] - 1;
        check->observed[c] = sfs->total[c];
        check->standard_error[c] = sqrt(spectrum_covariance(self, c, c));
    }
    checks->haplotypes = sfs->haplotypes;
    checks->first_used = self->first_used;
}
