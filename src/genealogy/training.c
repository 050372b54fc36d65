#include "genealogy/training.h"

#include <math.h>

#include "batch.h"
#include "nn/adam.h"

static constexpr int WARM_UP_STEPS = 5;
static constexpr int EVALUATION_INTERVAL = 15;
static constexpr int EARLY_STOPPING_STEPS = 30;
static constexpr int ANNEALING_STEPS = 200;
static constexpr int PRETRAINING_HAPLOTYPES = 24;
static constexpr int FINE_TUNING_STEPS = 24;
static constexpr float NETWORK_RATE = 3e-2F;
static constexpr float MIX_RATE = 0.1F;
static constexpr float HISTORY_RATE = 1e-2F;
static constexpr float MAX_GRADIENT_NORM = 0.5F;
static constexpr float FINE_TUNING_RATE_FRACTION = 0.3F;
static constexpr float GUMBEL_RATE_FRACTION = 0.5F; /* its gradients are noisier */
static constexpr float FIRST_TEMPERATURE = 1;
static constexpr float LAST_TEMPERATURE = 0.1F;

/* The ELBO has converged once EARLY_STOPPING_STEPS add less than this fraction of all its gain. */
static constexpr double MIN_GAIN_FRACTION = 0.02;

typedef struct {
    const char *name;
    size_t haplotypes, steps;
    float rate_fraction;
} stage_t;

typedef struct {
    const training_request_t *request;
    trained_t *trained;
    joint_t joint;
    size_t parameter_count;
    adam_t adam;
    rng_t rng;
    double seconds, seconds_done; /* expected, for progress */
} trainer_t;

/* The ELBO of random windows varies far more than it improves, so progress is judged on the same
 * few each time. Once it is slow, the rate falls linearly to zero by `last_step`. */
typedef struct {
    double first_elbo, best_elbo;
    size_t best_step, decay_step, last_step;
} schedule_t;

/* Returns how many there are. */
static size_t plan_stages(size_t n, size_t steps, stage_t stage[2])
{
    const size_t maximum = min_size(n, MAX_TRAINING_HAPLOTYPES);
    if (n <= PRETRAINING_HAPLOTYPES || steps <= FINE_TUNING_STEPS) {
        stage[0] = (stage_t){"genealogy", maximum, steps, 1};
        return 1;
    }
    stage[0] = (stage_t){"genealogy_subset", PRETRAINING_HAPLOTYPES, steps - FINE_TUNING_STEPS, 1};
    stage[1] = (stage_t){"genealogy", maximum, FINE_TUNING_STEPS, FINE_TUNING_RATE_FRACTION};
    return 2;
}

static double estimate_stage_seconds(encoder_shape_t shape, const stage_t *stage)
{
    return (double)(stage->steps * BATCH_WINDOWS * network_choose_window_sites(stage->haplotypes)) *
           network_estimate_site_seconds(shape, stage->haplotypes);
}

double training_estimate_seconds(encoder_shape_t shape, size_t haplotype_count, size_t max_steps)
{
    stage_t stage[2];
    double seconds = 0;
    for (size_t k = plan_stages(haplotype_count, max_steps, stage); k-- > 0;)
        seconds += estimate_stage_seconds(shape, &stage[k]);
    return seconds;
}

static float get_temperature(const trainer_t *self)
{
    if (!self->request->gumbel)
        return 0;
    float done =
        (float)self->trained->steps / (float)min_size(ANNEALING_STEPS, self->request->max_steps);
    return fmaxf(FIRST_TEMPERATURE * powf(LAST_TEMPERATURE / FIRST_TEMPERATURE, done),
                 LAST_TEMPERATURE);
}

static status_t check_progress(const trainer_t *self, batch_t *batch, size_t step,
                               schedule_t *schedule, error_info_t *error)
{
    elbo_t elbo;
    TRY(batch_evaluate_elbo(batch, &elbo, error));
    const double now = elbo_compute_mean(&elbo);
    if (step == 0) {
        schedule->first_elbo = schedule->best_elbo = now;
    } else if (now - schedule->best_elbo > MIN_GAIN_FRACTION * fabs(now - schedule->first_elbo)) {
        schedule->best_elbo = now;
        schedule->best_step = step;
    }
    if (step >= schedule->best_step + EARLY_STOPPING_STEPS &&
        get_temperature(self) <= LAST_TEMPERATURE) {
        self->trained->converged = true;
        schedule->decay_step = step;
        schedule->last_step = min_size(schedule->last_step, step + step / 3);
    }
    return STATUS_OK;
}

static float get_rate_fraction(const schedule_t *schedule, size_t step)
{
    float fraction = fminf((float)(step + 1) / WARM_UP_STEPS, 1);
    if (step >= schedule->decay_step)
        fraction *= (float)(schedule->last_step - step) /
                    (float)(schedule->last_step - schedule->decay_step);
    return fraction;
}

static void apply_gradient(trainer_t *self, const float *gradient, float rate_fraction)
{
    const network_t *network = &self->trained->network;

    /* Wide layers add up more changes of the same size, so they take smaller ones. */
    const float rate = NETWORK_RATE * NN_WIDTH_UNIT / (float)network->encoder.shape.width;
    const adam_group_t group[] = {{0, network->heads.mix, rate, MAX_GRADIENT_NORM},
                                  {network->heads.mix, MIXES, MIX_RATE, MAX_GRADIENT_NORM},
                                  {network->parameter_count,
                                   self->parameter_count - network->parameter_count, HISTORY_RATE,
                                   INFINITY}};
    if (self->request->gumbel)
        rate_fraction *= GUMBEL_RATE_FRACTION;
    adam_step(&self->adam, group, COUNT_OF(group), rate_fraction, gradient, network->value);
}

static void trace_step(const trainer_t *self, const stage_t *stage, size_t step, const elbo_t *elbo)
{
    trace_point_t point = {
        .stage = stage->name, .step = step, .elbo = elbo_compute_mean(elbo), .term_count = TERMS};
    for (term_t term = 0; term < TERMS; term++) {
        point.term[term].name = elbo_get_term_name(term);
        point.term[term].value = elbo->term[term] / elbo->tokens;
    }
    monitor_trace(self->request->monitor, &point);
}

static status_t run_steps(trainer_t *self, const stage_t *stage, batch_t *batch,
                          error_info_t *error)
{
    schedule_t schedule = {.decay_step = stage->steps - stage->steps / 3,
                           .last_step = stage->steps};
    const bool may_stop_early = schedule.decay_step > EARLY_STOPPING_STEPS;
    const double seconds = estimate_stage_seconds(self->request->shape, stage);
    for (size_t step = 0; step < schedule.last_step; step++) {
        double done = self->seconds_done + seconds * (double)step / (double)schedule.last_step;
        TRY(monitor_progress(self->request->monitor, "training", done / self->seconds, error));
        if (may_stop_early && step % EVALUATION_INTERVAL == 0 && step < schedule.decay_step)
            TRY(check_progress(self, batch, step, &schedule, error));
        elbo_t elbo;
        TRY(batch_compute_gradient(batch, &self->rng, get_temperature(self), &elbo, error));
        apply_gradient(self, batch->window_gradient[0].gradient,
                       stage->rate_fraction * get_rate_fraction(&schedule, step));
        trace_step(self, stage, step, &elbo);
        self->trained->steps++;
    }
    self->seconds_done += seconds;
    return STATUS_OK;
}

/* The history is the mean of what the fixed windows give. */
static status_t read_history(const trainer_t *self, batch_t *batch, error_info_t *error)
{
    TRY(batch_evaluate_elbo(batch, &(elbo_t){}, error));
    const double *start = self->joint.start_x;
    for (size_t k = 0; k < self->request->history->epoch_count; k++) {
        double shift = 0;
        for (size_t window = 0; window < batch->count; window++)
            shift += (batch->window_gradient[window].x[k] - start[k]) / (double)batch->count;
        self->trained->history_shift[k] = shift;
        self->trained->history.size[k] = self->request->history->size[k] * exp(shift);
    }
    return STATUS_OK;
}

/* The batch's buffers are allocated in the panel's arena. */
static status_t train_on_panel(trainer_t *self, const stage_t *stage, haplotype_panel_t *panel,
                               error_info_t *error)
{
    const training_request_t *request = self->request;
    batch_t batch = {.request = request,
                     .panel = panel,
                     .network = &self->trained->network,
                     .joint = request->form != nullptr ? &self->joint : nullptr,
                     .parameter_count = self->parameter_count};
    batch_allocate(&batch, &panel->arena);
    if (panel->arena.failed)
        return set_memory_error(error);
    self->trained->haplotypes = panel->haplotype_count;
    self->trained->window_sites = batch.window_sites;
    TRY(run_steps(self, stage, &batch, error));
    return request->form != nullptr ? read_history(self, &batch, error) : STATUS_OK;
}

static status_t run_stage(trainer_t *self, const stage_t *stage, error_info_t *error)
{
    haplotype_panel_t panel;
    status_t status = panel_init_subset(&panel, self->request->panel, stage->haplotypes,
                                        self->request->history, error);
    if (status == STATUS_OK && panel.site_count > 0)
        status = train_on_panel(self, stage, &panel, error);
    panel_free(&panel);
    return status;
}

status_t training_run(trained_t *self, const training_request_t *request, arena_t *arena,
                      error_info_t *error)
{
    const encoder_shape_t shape = request->shape;
    const size_t n = request->panel->haplotype_count;
    *self = (trained_t){
        .network = network_create(arena, shape, joint_count_parameters(shape.width), request->seed),
        .history = *request->history};
    trainer_t trainer = {.request = request,
                         .trained = self,
                         .parameter_count = self->network.parameter_count,
                         .rng = rng_stream(request->seed, 1),
                         .seconds = training_estimate_seconds(shape, n, request->max_steps)};
    if (request->form != nullptr)
        trainer.joint = joint_reserve_parameters(&trainer.parameter_count, shape.width,
                                                 request->form, request->feedback);
    trainer.adam = adam_make(arena, trainer.parameter_count);
    if (arena->failed)
        return set_memory_error(error);
    if (request->form != nullptr)
        linear_randomise(&trainer.joint.knots.first, self->network.value, &trainer.rng);
    stage_t stage[2];
    const size_t stage_count = plan_stages(n, request->max_steps, stage);
    for (size_t k = 0; k < stage_count; k++)
        TRY(run_stage(&trainer, &stage[k], error));
    return STATUS_OK;
}
