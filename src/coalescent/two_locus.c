/* With a = exp(-x) the coalescence rate and c the recombination rate, the moments
 * evolve toward the present by
 *
 *     D²' = a (-3 D² + Dz + π₂) - 2c D²       π₂' = a (Dz - 2 π₂) + 2H
 *     Dz' = a (4 D² - 5 Dz) - c Dz            H'  = -a H + 1
 *
 * The system is stiff, so an epoch is one step of the L-stable, second-order SDIRK scheme: two
 * implicit Euler stages, combined linearly. It is exact at equilibrium. Derivatives come from one
 * adjoint pass. */
#include "coalescent/two_locus.h"

#include <math.h>

static constexpr double STAGE_LENGTH = 1 - M_SQRT1_2; /* as a fraction of the step */
static constexpr double SECOND_STAGE_WEIGHT = 1 / STAGE_LENGTH - 1;
static constexpr double EQUILIBRIUM_DURATION = 1e12; /* of the last epoch's single Euler stage */
static constexpr int FIRST_EPOCH_STEPS = 4; /* it is several times as long as the second epoch */

typedef struct {
    double d2, dz, pi2, h;
} moments_t;

/* One step. Rates are multiplied by the duration of a stage. */
typedef struct {
    size_t epoch;
    double coalescence, recombination, mutation;
    double start_slope;   /* the derivative of the log of its duration */
    double inverse[3][3]; /* of the implicit stage's matrix for D², Dz and π₂ */
    moments_t stage[2];
} step_t;

static void prepare_step(step_t *step, double duration, double coalescence_rate, double rate)
{
    double a = step->coalescence = duration * coalescence_rate;
    double c = step->recombination = duration * rate;
    step->mutation = duration;
    double p = 1 + 3 * a + 2 * c, q = 1 + 5 * a + c, r = 1 + 2 * a;
    double scale = 1 / (p * q * r - 4 * a * a * (r + a));
    double adjugate[3][3] = {{q * r, a * (r + a), a * q},
                             {4 * a * r, p * r, 4 * a * a},
                             {4 * a * a, a * p, p * q - 4 * a * a}};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            step->inverse[i][j] = scale * adjugate[i][j];
}

static moments_t advance_stage(const step_t *step, moments_t y)
{
    const double (*m)[3] = step->inverse;
    double h = (y.h + step->mutation) / (1 + step->coalescence);
    double pi2 = y.pi2 + 2 * step->mutation * h;
    return (moments_t){m[0][0] * y.d2 + m[0][1] * y.dz + m[0][2] * pi2,
                       m[1][0] * y.d2 + m[1][1] * y.dz + m[1][2] * pi2,
                       m[2][0] * y.d2 + m[2][1] * y.dz + m[2][2] * pi2, h};
}

/* Maps the adjoint of a stage's output `y` to that of its input, and adds to the derivatives. */
static moments_t reverse_stage(two_locus_t *self, const step_t *step, moments_t y,
                               moments_t adjoint)
{
    const double (*m)[3] = step->inverse;
    moments_t w = {m[0][0] * adjoint.d2 + m[1][0] * adjoint.dz + m[2][0] * adjoint.pi2,
                   m[0][1] * adjoint.d2 + m[1][1] * adjoint.dz + m[2][1] * adjoint.pi2,
                   m[0][2] * adjoint.d2 + m[1][2] * adjoint.dz + m[2][2] * adjoint.pi2, 0};
    w.h = (adjoint.h + 2 * step->mutation * w.pi2) / (1 + step->coalescence);
    double drift = w.d2 * (y.dz + y.pi2 - 3 * y.d2) + w.dz * (4 * y.d2 - 5 * y.dz) +
                   w.pi2 * (y.dz - 2 * y.pi2) - w.h * y.h;
    double by_drift = step->coalescence * drift;
    double by_recombination = -step->recombination * (2 * w.d2 * y.d2 + w.dz * y.dz);
    double by_mutation = step->mutation * (2 * w.pi2 * y.h + w.h);
    self->x_slope[step->epoch] -= by_drift;
    self->ln_rate_slope += by_recombination;
    self->start_slope += step->start_slope * (by_drift + by_recombination + by_mutation);
    return w;
}

static moments_t combine_moments(double first_weight, moments_t first, double second_weight,
                                 moments_t second)
{
    return (moments_t){first_weight * first.d2 + second_weight * second.d2,
                       first_weight * first.dz + second_weight * second.dz,
                       first_weight * first.pi2 + second_weight * second.pi2,
                       first_weight * first.h + second_weight * second.h};
}

void two_locus_compute(two_locus_t *self, const grid_t *grid, const double *x, double rate,
                       double start)
{
    size_t last = grid->epoch_count - 1, step_count = 0;
    step_t equilibrium = {.epoch = last}, steps[MAX_EPOCHS + FIRST_EPOCH_STEPS];
    prepare_step(&equilibrium, EQUILIBRIUM_DURATION, exp(-x[last]), rate);
    moments_t y = equilibrium.stage[0] = advance_stage(&equilibrium, (moments_t){});
    for (size_t end = last; end > 0 && grid->edge[end] > start; end--) {
        size_t k = end - 1;
        int repeat_count = k == 0 ? FIRST_EPOCH_STEPS : 1;
        double width = grid->edge[k + 1] - fmax(grid->edge[k], start);
        double duration = STAGE_LENGTH * width / repeat_count;
        for (int repeat = 0; repeat < repeat_count; repeat++) {
            step_t *step = &steps[step_count++];
            step->epoch = k;
            step->start_slope = start > grid->edge[k] ? -1 / width : 0;
            prepare_step(step, duration, exp(-x[k]), rate);
            step->stage[0] = advance_stage(step, y);
            step->stage[1] = advance_stage(step, step->stage[0]);
            y = combine_moments(1 - SECOND_STAGE_WEIGHT, step->stage[0], SECOND_STAGE_WEIGHT,
                                step->stage[1]);
        }
    }

    *self = (two_locus_t){.value = y.d2 / y.pi2};
    moments_t adjoint = {.d2 = 1 / y.pi2, .pi2 = -self->value / y.pi2};
    while (step_count-- > 0) {
        const step_t *step = &steps[step_count];
        moments_t second = combine_moments(SECOND_STAGE_WEIGHT, adjoint, 0, adjoint);
        moments_t first = combine_moments(1 - SECOND_STAGE_WEIGHT, adjoint, 1,
                                          reverse_stage(self, step, step->stage[1], second));
        adjoint = reverse_stage(self, step, step->stage[0], first);
    }
    reverse_stage(self, &equilibrium, equilibrium.stage[0], adjoint);
}
