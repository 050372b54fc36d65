#include "demography/priors/changepoints.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "base/memory.h"
#include "demography/priors/convexity.h"

static double evaluate_step(double distance)
{
    return distance > 0;
}

/* The slope changes by 1. */
static double evaluate_bend(double distance)
{
    return fabs(distance) / 2;
}

/* Steps come first, one at every edge: changepoints_compute_steps() relies on it. Neighbouring
 * bends are so alike that more of them would only slow the sampler. The variances are modest
 * because the likelihood is an expansion, which overstates the information about a large change; a
 * larger one is still drawn where the data require it. Recent steps may be larger: populations have
 * fallen thirtyfold within a few generations, and the likelihood is corrected for such changes
 * there. */
static const family_t FAMILY[CHANGE_FAMILIES] = {
    {evaluate_step, 1, .variance = {0, 0.05, 0.3, 1}, .recent_variance = {0, 0.05, 0.5, 4},
     .concentration = {10, 0.2, 0.2, 0.25}},
    {evaluate_bend, 3, .variance = {0, 0.003, 0.05, 1}, .recent_variance = {0, 0.003, 0.05, 1},
     .concentration = {3, 0.4, 0.3, 0.1}},
};
static constexpr double LEVEL_SD = 1;

/* Every shape is 0 at t = 1, the mean TMRCA. The grid's units make x near 0 there whatever the
 * history, so that is where the level's prior applies. */
static void set_shapes(changepoints_t *self, const grid_t *grid)
{
    const size_t epoch_count = grid->epoch_count;
    for (size_t f = 0; f < CHANGE_FAMILIES; f++) {
        const family_t *family = &FAMILY[f];
        for (size_t e = 1 + family->spacing / 2; e < epoch_count; e += family->spacing) {
            double *shape = self->shape[self->length], origin = family->shape(-log(grid->edge[e]));
            for (size_t k = 0; k < epoch_count; k++)
                shape[k] = family->shape(log(grid->middle[k] / grid->edge[e])) - origin;
            double recency = compute_recency(grid, grid->edge[e]);
            for (size_t state = 0; state < CHANGE_STATES; state++)
                self->variance[self->length][state] = (1 - recency) * family->variance[state] +
                                                      recency * family->recent_variance[state];
            self->family_of[self->length++] = (uint8_t)f;
        }
    }
    for (size_t k = 0; k < epoch_count; k++)
        self->shape[self->length][k] = LEVEL_SD;
}

/* Pólya's urn draws the states with their frequencies integrated out. */
static void draw_configuration(void *context, uint8_t *x, rng_t *rng)
{
    const changepoints_t *self = context;
    double urn[CHANGE_FAMILIES][CHANGE_STATES];
    for (size_t f = 0; f < CHANGE_FAMILIES; f++)
        memcpy(urn[f], FAMILY[f].concentration, sizeof urn[f]);
    for (size_t p = 0; p < self->length; p++) {
        x[p] = (uint8_t)rng_choose(rng, urn[self->family_of[p]], CHANGE_STATES);
        urn[self->family_of[p]][x[p]]++;
    }
}

model_t changepoints_init(changepoints_t *self, const gaussian_likelihood_t *summary, isa_t isa)
{
    const size_t widest = ISA_MAX_LANES / 2; /* doubles in a vector */
    memset(self, 0, sizeof *self);
    self->family = FAMILY;
    self->epoch_count = summary->grid.epoch_count;
    self->rank = summary->rank;
    self->stride = divide_up(summary->rank, widest) * widest;
    memcpy(self->target, summary->target, self->rank * sizeof *self->target);
    set_shapes(self, &summary->grid);
    for (size_t p = 0; p <= self->length; p++)
        dense_apply(self->rank, summary->grid.epoch_count, summary->basis, self->shape[p],
                    self->projection + p * self->stride);

    model_t model = *ISA_SELECT(changepoints_kernels, isa);
    model.length = self->length;
    model.states = CHANGE_STATES;
    model.context = self;
    model.draw = draw_configuration;
    return model;
}

static double get_coefficient_sd(const changepoints_t *self, const uint8_t *x, size_t position)
{
    if (position == self->length)
        return 1;
    return sqrt(self->variance[position][x[position]]);
}

void changepoints_make_prior(const changepoints_t *self, const uint8_t *x, gaussian_t *prior)
{
    memset(prior->mean, 0, sizeof prior->mean);
    prior->epoch_count = self->epoch_count;
    prior->rows = 0;
    for (size_t p = 0; p <= self->length; p++) {
        double sd = get_coefficient_sd(self, x, p);
        if (sd == 0)
            continue;
        double *row = prior->factor + prior->rows++ * self->epoch_count;
        for (size_t k = 0; k < self->epoch_count; k++)
            row[k] = sd * self->shape[p][k];
    }
}

void changepoints_compute_steps(const changepoints_t *self, const uint8_t *x, const double *z,
                                double *step)
{
    step[0] = 0;
    for (size_t p = 0; p + 1 < self->epoch_count; p++)
        step[p + 1] = x[p] == 0 ? 0 : get_coefficient_sd(self, x, p) * *z++;
}
