#include "likelihood/dispersion.h"

#include <float.h>
#include <math.h>

#include "base/dense.h"

/* In the grid's units: far longer than most segments, and short enough to be numerous. */
static constexpr double WINDOW_LENGTH = 100;

/* Over the windows of some sequences: their site counts, and the products of adjacent counts. */
typedef struct {
    double window_count, sum, product_sum;
} window_sums_t;

static void add_sequence(window_sums_t *self, const scan_step_t *step, const scan_step_t *end,
                         double bin)
{
    double length = 0, count = 0, previous = NAN;
    for (; step < end; step++) {
        if (step->kind == TRACK_UNCALLED_GAP)
            continue;
        length += step->distance;
        while (length >= WINDOW_LENGTH) {
            length -= WINDOW_LENGTH;
            if (!isnan(previous)) {
                self->window_count++;
                self->sum += (previous + count) / 2;
                self->product_sum += previous * count;
            }
            previous = count;
            count = 0;
        }
        count += step->kind == TRACK_HETEROZYGOUS;
        length += step->kind == TRACK_HETEROZYGOUS ? bin : 0;
    }
}

/* The covariance of adjacent windows' counts under the chain, over their squared mean. */
static double compute_expected_covariance(const pair_hmm_t *chain)
{
    size_t n = chain->state_count;
    double at_site[MAX_CHAIN_STATES], amplitude[MAX_CHAIN_STATES], covariance = 0;
    dense_apply(n, n, chain->site, chain->start, at_site);
    dense_apply(n, n, chain->uncalled_basis, at_site, amplitude);
    for (size_t j = 1; j < n; j++) {
        double exponent = fmin(chain->uncalled_eigenvalue[j] * WINDOW_LENGTH, -DBL_EPSILON);
        covariance += pow(amplitude[j] * expm1(exponent) / exponent, 2);
    }
    return covariance / pow(dense_dot(n, chain->start, at_site), 2);
}

point_estimate_t estimate_excess_covariance(const pairs_t *pairs, const pair_hmm_t *chain)
{
    window_sums_t total = {};
    double square_sum[3][3] = {}; /* of the blocks' sums */
    for (size_t b = 0; b < pairs->block_count; b++) {
        const sequences_t *sequences = &pairs->block[b].sequences;
        window_sums_t block = {};
        for (size_t i = 0; i < sequences->count; i++)
            add_sequence(&block, sequences->step + sequences_first(sequences, i),
                         sequences->step + sequences->end[i], chain->bin);
        double value[3] = {block.window_count, block.sum, block.product_sum};
        for (int j = 0; j < 3; j++)
            dense_add(3, value[j], value, square_sum[j]);
        total = (window_sums_t){total.window_count + value[0], total.sum + value[1],
                                total.product_sum + value[2]};
    }
    if (total.product_sum == 0)
        return (point_estimate_t){0, INFINITY};
    /* The delta method for ln(ratio), whose gradient is orthogonal to the totals. */
    double ratio = total.product_sum * total.window_count / (total.sum * total.sum);
    double gradient[3] = {1 / total.window_count, -2 / total.sum, 1 / total.product_sum},
           product[3];
    dense_apply(3, 3, (const double *)square_sum, gradient, product);
    return (point_estimate_t){ratio - 1 - compute_expected_covariance(chain),
                              ratio * sqrt(fmax(dense_dot(3, gradient, product), 0))};
}
