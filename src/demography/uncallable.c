#include "demography/uncallable.h"

#include <math.h>

#include "coalescent/observed_states.h"

/* The priors of the fraction's logit and of the correlation length's log. */
static constexpr double PRIOR_LOGIT = -1.5;
static constexpr double PRIOR_BP = 1000;
static constexpr double PRIOR_SD = 1.5;

/* Many uncallable bases drive the middle recombination ramp up, and ln ρ above its prior mean,
 * where hotspots drive both down. Calls with multinucleotide mutations are real, and are tested
 * sooner. */
static constexpr double SUSPECT_RAMP = 0.5;
static constexpr double SUSPECT_LN_RHO = 0.3;
static constexpr double SUSPECT_REAL_LN_RHO = -0.8;

/* Fewer show in the log-likelihood that this small layer gains: in all, and per site. */
static constexpr double PROBE_FRACTION = 0.05;
static constexpr double PROBE_BP = 2000;
static constexpr double MIN_PROBE_GAIN = 3;
static constexpr double MIN_PROBE_GAIN_PER_SITE = 4e-4;

/* Variation in the mutation rate alone gives a fraction of up to about 0.06. */
static constexpr double MIN_FRACTION = 0.08;
static constexpr double MAX_LOGIT_SD = 0.5;

status_t uncallable_test(composite_t *composite, bool *is_suspected, error_info_t *error)
{
    pair_hmm_settings_t setting = composite->setting;
    pairs_t *pairs = &composite->pairs;
    size_t ramp = setting.layout->group[PARAMETER_RECOMBINATION_RAMP].offset + MIDDLE_RAMP;
    size_t rho = setting.layout->group[PARAMETER_LN_RHO].offset;
    double max_ln_rho = setting.layout->prior_mean[rho] +
                        (pairs->thinning_bp > 0 ? SUSPECT_REAL_LN_RHO : SUSPECT_LN_RHO);
    *is_suspected =
        composite->parameter[ramp] > SUSPECT_RAMP || composite->parameter[rho] > max_ln_rho;
    if (*is_suspected)
        return STATUS_OK;
    double unlayered = pairs->ln_likelihood;
    setting.observation.uncallable_fraction = PROBE_FRACTION;
    setting.observation.uncallable_correlation_bp = PROBE_BP;
    TRY(pair_hmm_init(&composite->chain, &setting, composite->parameter, error));
    TRY(pairs_score(pairs, &composite->chain, composite->every, error));
    *is_suspected = pairs->ln_likelihood - unlayered >
                    fmax(MIN_PROBE_GAIN, MIN_PROBE_GAIN_PER_SITE * pairs->length);
    return STATUS_OK;
}

void uncallable_add_layer(parameter_layout_t *layout, double *parameter)
{
    size_t offset = parameter_layout_add(layout, PARAMETER_UNCALLABLE, UNCALLABLE_PARAMETER_COUNT,
                                         PRIOR_LOGIT, PRIOR_SD);
    layout->prior_mean[offset + UNCALLABLE_LN_BP] = log(PRIOR_BP);
    for (size_t k = offset; k < layout->count; k++)
        parameter[k] = layout->prior_mean[k];
}

bool uncallable_is_confirmed(const parameter_layout_t *layout, const double *parameter,
                             const double *variance)
{
    size_t k = layout->group[PARAMETER_UNCALLABLE].offset + UNCALLABLE_LOGIT_FRACTION;
    return compute_logistic(parameter[k]) > MIN_FRACTION && sqrt(variance[k]) < MAX_LOGIT_SD;
}
