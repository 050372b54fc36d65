#include "genealogy/joint.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* The thread model ignores that the ages on the two sides of a breakpoint are correlated, and
 * counts an event once for each thread that it touches, so its estimate of ln N has a systematic
 * error that more data do not reduce. These are that error's sd, and its correlation length in
 * ln t. */
static constexpr double MODEL_ERROR_SD = 0.7;
static constexpr double MODEL_ERROR_LENGTH = 2;

joint_t joint_reserve_parameters(size_t *total, size_t width, const whitened_history_t *form,
                                 double feedback)
{
    size_t epoch_count = form != nullptr ? form->summary.grid.epoch_count : MAX_EPOCHS;
    joint_t self = {form, feedback, .shift = parameters_reserve(total, epoch_count)};
    self.thread_shift = parameters_reserve(total, epoch_count);
    if (form != nullptr)
        whitened_history_evaluate(form, form->start, self.start_x);
    self.knots = mlp_reserve_parameters(total, width, NN_WIDTH_UNIT, epoch_count);
    return self;
}

size_t joint_count_parameters(size_t width)
{
    size_t total = 0;
    joint_reserve_parameters(&total, width, nullptr, 0);
    return total;
}

joint_tape_t joint_create_tape(const joint_t *self, arena_t *arena)
{
    return (joint_tape_t){.pooled = arena_array(arena, float, self->knots.first.inputs),
                          .d_pooled = arena_array(arena, float, self->knots.first.inputs),
                          .knots = mlp_tape(&self->knots, arena, 1)};
}

static size_t count_window_tokens(const network_tape_t *network)
{
    return network->inputs.sites.span.count * network->inputs.sites.haplotype_count;
}

/* An Ornstein-Uhlenbeck process in ln t: each epoch's error is normal given the one before. */
static void differentiate_error_prior(const grid_t *grid, const double *model_error,
                                      double *gradient)
{
    const double variance = MODEL_ERROR_SD * MODEL_ERROR_SD;
    gradient[0] = -model_error[0] / variance;
    for (size_t k = 1; k < grid->epoch_count; k++) {
        const double correlation =
            pow(grid->middle[k - 1] / grid->middle[k], 1 / MODEL_ERROR_LENGTH);
        gradient[k] = (correlation * model_error[k - 1] - model_error[k]) /
                      (variance * (1 - correlation * correlation));
        gradient[k - 1] -= correlation * gradient[k];
    }
}

void joint_forward(const joint_t *self, const pass_t *pass, joint_tape_t *tape,
                   const network_tape_t *network)
{
    float from_latent[MAX_EPOCHS] = {};
    if (self->form->knots) {
        const size_t width = self->knots.first.inputs, tokens = count_window_tokens(network);
        memset(tape->pooled, 0, width * sizeof(float));
        for (size_t row = 0; row < tokens; row++)
            cblas_saxpy((int)width, 1 / (float)tokens, network->latent + row * width, 1,
                        tape->pooled, 1);
        mlp_forward(&self->knots, pass, &tape->knots, 1, tape->pooled, from_latent);
    }
    for (size_t k = 0; k < self->form->summary.grid.epoch_count; k++) {
        tape->z[k] = self->form->start[k] + pass->value[self->shift + k] + from_latent[k];
        tape->y[k] = self->start_x[k] + pass->value[self->thread_shift + k];
    }
    whitened_history_evaluate(self->form, tape->z, tape->x);
    tape->history = grid_make_history(&self->form->summary.grid, tape->y);
    const haplotype_panel_t *panel = network->inputs.panel;
    tape->prior = branch_create_prior(panel->haplotype_count, &tape->history, panel->unit_gen);
    tape->d_prior = (branch_prior_t){};
}

void joint_backward(const joint_t *self, const pass_t *pass, const joint_tape_t *tape,
                    const network_tape_t *network)
{
    const size_t epoch_count = self->form->summary.grid.epoch_count;
    const haplotype_panel_t *panel = network->inputs.panel;
    const size_t width = self->knots.first.inputs, tokens = count_window_tokens(network);
    const double all_tokens = (double)(panel->site_count * panel->haplotype_count);
    double d_x[MAX_EPOCHS], d_y[MAX_EPOCHS], d_z[MAX_EPOCHS];
    branch_prior_backward(panel->haplotype_count, &tape->history, panel->unit_gen, &tape->d_prior,
                          d_y);
    double model_error[MAX_EPOCHS] = {}, d_error[MAX_EPOCHS];
    for (size_t k = 0; k < epoch_count; k++)
        model_error[k] = tape->y[k] - tape->x[k];
    differentiate_error_prior(&self->form->summary.grid, model_error, d_error);
    for (size_t k = 0; k < epoch_count; k++) {
        pass->gradient[self->thread_shift + k] +=
            (float)(self->feedback * all_tokens * d_y[k] + d_error[k] * (double)tokens);
        d_x[k] = -d_error[k];
    }
    whitened_history_compute_objective(self->form, tape->z, d_x, d_z);
    float d_shift[MAX_EPOCHS];
    for (size_t k = 0; k < epoch_count; k++) {
        d_shift[k] = (float)(d_z[k] * (double)tokens);
        pass->gradient[self->shift + k] += d_shift[k];
    }
    if (!self->form->knots)
        return;
    memset(tape->d_pooled, 0, width * sizeof(float));
    mlp_backward(&self->knots, pass, &tape->knots, 1, tape->pooled, d_shift, tape->d_pooled);

    /* The encoder's gradient is that of one window's ELBO, so it gets this window's fraction. */
    const float fraction = (float)(1 / (all_tokens * (double)tokens));
    for (size_t row = 0; row < tokens; row++)
        cblas_saxpy((int)width, fraction, tape->d_pooled, 1, network->d_latent + row * width, 1);
}
