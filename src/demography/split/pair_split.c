#include "demography/split/pair_split.h"

#include "demography/split/clean_split.h"

/* Under a split, the excess divergence is half-normal with this scale, in standard errors. */
static constexpr double SPLIT_EFFECT_SCALE = 10;
static constexpr double SPLIT_PRIOR = 0.5;

/* The relative error of the drift that is predicted between two sampling times. */
static constexpr double AGE_DRIFT_ERROR = 0.3;

/* Model errors in ln(divergence / diversity): one relative and shared, for miscalled sites that
 * dilute the ratio, and one of opposite sign on the two sides, for unequal error rates. */
static constexpr double RELATIVE_RATIO_ERROR = 0.04;
static constexpr double OPPOSITE_RATIO_ERROR = 0.005;

/* Of compute_sharing(): its excess under gene flow, and its error under a clean split. */
static constexpr double GENE_FLOW_EFFECT = 0.06;
static constexpr double SHARING_MODEL_ERROR = 0.008;
static constexpr double GENE_FLOW_PRIOR = 0.3;

/* The posterior probability that a normal estimate has a half-normal mean rather than 0. */
static double compute_effect_probability(double value, double standard_error, double scale,
                                         double prior)
{
    double z = value / standard_error, ratio = scale / standard_error;
    double shrinkage = ratio * ratio / (1 + ratio * ratio);
    double ln_odds = log(2 * prior / (1 - prior)) - log1p(ratio * ratio) / 2 +
                     shrinkage * z * z / 2 + log(stats_normal_cdf(z * sqrt(shrinkage)));
    return isnan(ln_odds) ? prior : 1 / (1 + exp(-ln_odds));
}

static double compute_standardized_fst(const double moment[MOMENT_COUNT], const void *)
{
    return 1 - moment[MOMENT_STANDARDIZED_WITHIN] / moment[MOMENT_STANDARDIZED_BETWEEN];
}

typedef struct {
    double weight[2];
    double spurious_fraction[2]; /* of each population's diversity */
} ratio_combination_t;

/* False calls and collapsed repeats add to the divergence the mean of what they add to each side.
 */
static double combine_ln_ratios(const double moment[MOMENT_COUNT], const void *context)
{
    const ratio_combination_t *self = context;
    const double *within = moment + MOMENT_WITHIN_FIRST, *spurious = self->spurious_fraction;
    double between =
        moment[MOMENT_BETWEEN] - (spurious[0] * within[0] + spurious[1] * within[1]) / 2;
    return self->weight[0] * log(between / ((1 - spurious[0]) * within[0])) +
           self->weight[1] * log(between / ((1 - spurious[1]) * within[1]));
}

/* Haplotypes of two individuals differ at half the sites of a collapsed repeat. */
static double compute_spurious_fraction(const gaussian_likelihood_t *summary, double within_gen)
{
    const observation_t *observation = &summary->observation;
    double spurious = observation->false_heterozygote_rate +
                      observation->repeat_fraction * observation->repeat_heterozygosity / 2;
    double mutations = (1 - observation->uncallable_fraction) * within_gen /
                       (summary->grid.unit_gen * summary->grid.unit_bp);
    return spurious / (spurious + mutations);
}

/* Returns the sum of the two log ratios. */
static jackknife_t measure_ratios(clean_split_data_t *data, const pair_moments_t *moments,
                                  const ratio_prediction_t unsplit[2])
{
    ratio_combination_t combination = {.weight = {1, 1}};
    for (size_t side = 0; side < 2; side++)
        combination.spurious_fraction[side] =
            compute_spurious_fraction(data->summary[side], unsplit[side].within_gen);
    jackknife_t sum = divergence_jackknife(moments, combine_ln_ratios, &combination);
    double shared_covariance = sum.standard_error * sum.standard_error / 2, model_error[2];
    for (size_t side = 0; side < 2; side++) {
        combination.weight[side] = 1;
        combination.weight[!side] = 0;
        jackknife_t ratio = divergence_jackknife(moments, combine_ln_ratios, &combination);
        data->ln_ratio[side] = ratio.value;
        data->covariance[side][side] = ratio.standard_error * ratio.standard_error;
        shared_covariance -= data->covariance[side][side] / 2;
        model_error[side] = RELATIVE_RATIO_ERROR * fmin(ratio.value, 1);
    }
    data->covariance[0][1] = data->covariance[1][0] = shared_covariance;
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < 2; j++)
            data->covariance[i][j] += model_error[i] * model_error[j] + (i == j ? 1 : -1) *
                                                                            OPPOSITE_RATIO_ERROR *
                                                                            OPPOSITE_RATIO_ERROR;
    return sum;
}

static double compute_sharing(const double moment[MOMENT_COUNT], const void *)
{
    return (moment[MOMENT_H3_H3] + moment[MOMENT_H4_H2] + moment[MOMENT_H2_H4]) /
           moment[MOMENT_H2_H2];
}

static double compute_gene_flow_probability(const pair_moments_t *moments,
                                            const clean_split_t *split)
{
    jackknife_t sharing = divergence_jackknife(moments, compute_sharing, nullptr);
    double standard_error =
        hypot(hypot(sharing.standard_error, split->sharing_sd), SHARING_MODEL_ERROR);
    return compute_effect_probability(sharing.value - split->sharing, standard_error,
                                      GENE_FLOW_EFFECT, GENE_FLOW_PRIOR);
}

status_t pair_split_estimate(pair_split_t *self, const pair_moments_t *moments,
                             const gaussian_likelihood_t *const summary[2], const double age_gen[2],
                             error_info_t *error)
{
    *self = (pair_split_t){.fst = NAN};
    clean_split_data_t data = {{summary[0], summary[1]}, .age_gen = {age_gen[0], age_gen[1]}};
    ratio_prediction_t unsplit[2];
    clean_split_predict_separately(unsplit, &data, fmax(age_gen[0], age_gen[1]));
    jackknife_t sum = measure_ratios(&data, moments, unsplit);
    if (!isfinite(sum.value) || !(sum.standard_error > 0))
        return STATUS_OK;
    self->fst = divergence_compute_fst(moments->total);

    jackknife_t excess = divergence_jackknife(moments, compute_standardized_fst, nullptr);
    if (age_gen[0] != age_gen[1]) {
        /* Samples of one population differ by the drift between their ages. */
        double baseline = unsplit[0].ln_ratio + unsplit[1].ln_ratio;
        excess = (jackknife_t){sum.value - baseline,
                               hypot(sum.standard_error, AGE_DRIFT_ERROR * baseline)};
    }
    self->probability =
        compute_effect_probability(excess.value, excess.standard_error,
                                   SPLIT_EFFECT_SCALE * excess.standard_error, SPLIT_PRIOR);
    if (self->probability < SPLIT_MIN_PROBABILITY)
        return STATUS_OK;
    clean_split_t split;
    TRY(clean_split_fit(&split, &data, error));
    self->is_dated = true;
    self->time_gen = split.time_gen;
    self->gene_flow_probability = compute_gene_flow_probability(moments, &split);
    return STATUS_OK;
}
