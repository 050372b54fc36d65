#include "demography/priors/piecewise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "demography/priors/changepoints.h"
#include "demography/priors/convexity.h"
#include "demography/priors/smooth.h"

static constexpr int PILOT_CHAINS = 2;
static constexpr int PILOT_SAMPLES = 80;

/* Of the level, and of the change at one of the user's edges: wide enough to leave sizes free. */
static constexpr double FREE_SD = 1.5;

/* An epoch of the grid that contains an edge changes by the fraction of it that is older. */
static void fill_step(const grid_t *grid, double edge, double sd, double *row)
{
    for (size_t k = 0; k + 1 < grid->epoch_count; k++) {
        double older = (grid->edge[k + 1] - edge) / (grid->edge[k + 1] - grid->edge[k]);
        row[k] = sd * fmin(fmax(older, 0), 1);
    }
    row[grid->epoch_count - 1] = sd;
}

static status_t infer_on_edges(inference_t *inference, error_info_t *error)
{
    const size_t epoch_count = inference->mixture.summary->grid.epoch_count;
    const posterior_request_t *request = inference->request;
    mixture_t *mixture = &inference->mixture;
    const grid_t *grid = &mixture->summary->grid;
    double oldest_gen = grid->edge[epoch_count - 1] * grid->unit_gen;
    if (request->edge_count >= epoch_count)
        return set_field_error(error, ERR_LIMIT, "epoch_edges", "give at most %zu epoch edges",
                               epoch_count - 1);
    fill_step(grid, 0, 2 * FREE_SD, mixture->prior.factor);
    for (size_t e = 0; e < request->edge_count; e++) {
        if (!(request->edge_gen[e] <= oldest_gen))
            return set_field_error(error, ERR_INPUT, "epoch_edges",
                                   "the epoch edge at %.0f generations is older than these data "
                                   "reach; keep edges below %.0f",
                                   request->edge_gen[e], floor(oldest_gen));
        fill_step(grid, request->edge_gen[e] / grid->unit_gen, FREE_SD,
                  mixture->prior.factor + (e + 1) * epoch_count);
    }
    mixture->prior.rows = request->edge_count + 1;
    TRY(mixture_add(mixture, 1, error));
    mixture->posterior->ln_evidence = mixture->coefficients.ln_evidence;
    return STATUS_OK;
}

/* One run of the sampler, and what is made of it. */
typedef struct {
    changepoints_t prior;
    uint8_t configurations[POSTERIOR_SAMPLES * CHANGE_MAX_POSITIONS];
    size_t count;
    tempering_settings_t settings;
    const monitor_t *monitor;
    double smooth_prior; /* the prior probability of the Gaussian process */
} pass_t;

static status_t add_sample(mixture_t *mixture, const pass_t *pass, double fraction,
                           error_info_t *error)
{
    memset(mixture->posterior->steps, 0, sizeof(steps_t));
    for (size_t d = 0; d < pass->count && fraction > MIXTURE_NEGLIGIBLE; d++) {
        const uint8_t *x = pass->configurations + d * pass->prior.length;
        double z[GAUSSIAN_MAX_ROWS];
        changepoints_make_prior(&pass->prior, x, &mixture->prior);
        TRY(mixture_add(mixture, fraction / (double)pass->count, error));
        gaussian_draw_coefficients(&mixture->prior, &mixture->coefficients, &mixture->rng, z);
        changepoints_compute_steps(&pass->prior, x, z, mixture->posterior->steps->step[d]);
    }
    return STATUS_OK;
}

/* Adds both priors by their evidence, or nothing if the ladder does not renew. */
static status_t add_weighted_priors(inference_t *inference, pass_t *pass, error_info_t *error)
{
    mixture_t *mixture = &inference->mixture;
    posterior_t *posterior = mixture->posterior;
    gp_posterior_t gp;
    TRY(gp_compute_posterior(&gp, mixture->summary, inference->request->kernel, error));
    model_t model = changepoints_init(&pass->prior, mixture->summary, isa_get_best());
    TRY(tempering_run(posterior->sampling, pass->configurations, pass->count, &model,
                      &pass->settings, inference->request->seed, pass->monitor, error));
    if (!posterior->sampling->renewed)
        return STATUS_OK;

    double abrupt = log(1 - pass->smooth_prior) + posterior->sampling->ln_z;
    double smooth = log(pass->smooth_prior) + gp.ln_evidence;
    double fraction = posterior->change_point_weight = 1 / (1 + exp(smooth - abrupt));
    posterior->ln_evidence = fmax(abrupt, smooth) + log1p(exp(-fabs(abrupt - smooth)));
    TRY(smooth_add(inference, &gp, nullptr, 1 - fraction, error));
    return add_sample(mixture, pass, fraction, error);
}

static status_t fall_back_to_gp(inference_t *inference, const gaussian_likelihood_t *summary,
                                error_info_t *error)
{
    posterior_t *posterior = inference->mixture.posterior;
    findings_add(inference->findings, "sampler_failed",
                 "The search for abrupt changes did not converge, so this is the smooth history "
                 "(gp), which blurs them. The sampler's verdict says which setting to change.");
    free(posterior->steps);
    posterior->steps = nullptr;
    posterior->form = "gp";
    posterior->change_point_weight = 0;
    mixture_start(&inference->mixture, summary, inference->request->seed);
    return smooth_infer(inference, error);
}

/* A short pilot shows how rough the curves are, and the likelihood is corrected for that. */
static status_t run_passes(inference_t *inference, pass_t *pass, error_info_t *error)
{
    const posterior_request_t *request = inference->request;
    mixture_t *mixture = &inference->mixture;
    const posterior_t *posterior = mixture->posterior;
    const gaussian_likelihood_t *summary = mixture->summary;
    pass->count = PILOT_SAMPLES;
    pass->settings.chains = PILOT_CHAINS;
    TRY(add_weighted_priors(inference, pass, error));
    inference->corrected = *summary;
    if (posterior->sampling->renewed)
        convexity_correct(&inference->corrected, posterior->draw, POSTERIOR_DRAWS);

    mixture_start(mixture, &inference->corrected, request->seed);
    pass->count = POSTERIOR_SAMPLES;
    pass->settings = request->sampler;
    pass->monitor = request->monitor;
    TRY(add_weighted_priors(inference, pass, error));
    return posterior->sampling->renewed ? STATUS_OK : fall_back_to_gp(inference, summary, error);
}

static status_t infer_change_points(inference_t *inference, double smooth_prior,
                                    error_info_t *error)
{
    posterior_t *posterior = inference->mixture.posterior;
    posterior->sampling = calloc(1, sizeof *posterior->sampling);
    posterior->steps = calloc(1, sizeof *posterior->steps);
    if (posterior->sampling == nullptr || posterior->steps == nullptr)
        return set_memory_error(error);
    arena_t arena = {}; /* for its alignment */
    pass_t *pass = arena_array(&arena, pass_t, 1);
    if (pass == nullptr)
        return set_memory_error(error);
    pass->smooth_prior = smooth_prior;
    status_t status = run_passes(inference, pass, error);
    arena_free(&arena);
    return status;
}

status_t piecewise_infer(inference_t *inference, error_info_t *error)
{
    if (inference->request->edge_count > 0)
        return infer_on_edges(inference, error);
    return infer_change_points(inference, 0, error);
}

status_t piecewise_or_smooth_infer(inference_t *inference, error_info_t *error)
{
    return infer_change_points(inference, 0.5, error);
}
