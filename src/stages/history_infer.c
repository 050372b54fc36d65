/* From a job's options to a posterior. */
#include "spec/spec.h"
#include "stages/history.h"

/* Measured for one sweep between swaps; both are proportional to the sweeps. */
static constexpr double SECONDS_PER_CHAIN = 0.005;
static constexpr double FULL_DIAGNOSTICS_SECONDS = 1;
static constexpr size_t MIN_EFFECTIVE_CHAINS = 4;

static tempering_settings_t read_sampler_settings(const json_t *spec)
{
    return (tempering_settings_t){
        .chains = spec_get_size(spec, "sampler_chains"),
        .sweeps = spec_get_size(spec, "sampler_sweeps"),
        .move = (move_t)spec_get_choice(spec, "sampler_move"),
        .step = spec_get_number(spec, "sampler_step"),
        .check = spec_is(spec, "sampler_check", "autocorrelation") ? CHECK_AUTOCORRELATION
                                                                   : CHECK_RENEWAL,
        .max_rounds = spec_get_size(spec, "sampler_max_rounds"),
        .full_diagnostics = spec_is(spec, "diagnostics", "full"),
    };
}

/* Populations get independent draws. The seed depends on the population's name, so that neither
 * their order nor rounding errors in the likelihood change it. */
static uint64_t derive_seed(const run_t *run)
{
    uint64_t seed = rng_mix(run->seed);
    for (const char *c = run->population_name; c != nullptr && *c != '\0'; c++)
        seed = rng_mix(seed + (unsigned char)*c);
    return seed;
}

status_t history_infer(posterior_t **posterior, run_t *run, const gaussian_likelihood_t *summary,
                       error_info_t *error)
{
    const json_t *edges = spec_get(run->spec, "epoch_edges");
    double edge_gen[MAX_EPOCHS];
    posterior_request_t request = {
        .form = spec_get_text(run->spec, "history"),
        .kernel = (gp_kernel_t)spec_get_choice(run->spec, "kernel"),
        .edge_count = json_array_size(edges),
        .edge_gen = edge_gen,
        .seed = derive_seed(run),
        .sampler = read_sampler_settings(run->spec),
        .monitor = &run->monitor,
    };
    for (size_t e = 0; e < min_size(request.edge_count, MAX_EPOCHS); e++)
        edge_gen[e] = json_number_value(json_array_get(edges, e));
    return posterior_infer(posterior, summary, &request, &run->findings, error);
}

status_t history_infer_median(run_t *run, error_info_t *error)
{
    posterior_t *posterior;
    status_t status = history_infer(&posterior, run, &run->summary, error);
    if (status == STATUS_OK) {
        run->history = posterior_history(posterior);
        status = history_describe(run->result, posterior, run->spec, error);
    }
    posterior_free(posterior);
    return status;
}

double history_estimate_seconds(const json_t *spec)
{
    if (spec_is(spec, "history", "gp"))
        return 0;
    tempering_settings_t settings = read_sampler_settings(spec);
    double seconds = SECONDS_PER_CHAIN * (double)max_size(settings.chains, MIN_EFFECTIVE_CHAINS) +
                     (settings.full_diagnostics ? FULL_DIAGNOSTICS_SECONDS : 0);
    return seconds * (double)max_size(settings.sweeps, 1);
}
