#include "demography/observation_fit.h"

#include "likelihood/dispersion.h"

static constexpr double NORMAL_QUANTILE = 1.96; /* of a 95% interval */

/* The medians of log-normal or logit-normal priors, and the sds of the logs or logits. */
static constexpr double FALSE_RATE = 3e-6;
static constexpr double FALSE_RATE_SD = 2;
static constexpr double REPEAT_FRACTION = 0.001;
static constexpr double REPEAT_FRACTION_SD = 2;
static constexpr double REPEAT_HETEROZYGOSITY = 0.01;
static constexpr double REPEAT_BP = 3000;
static constexpr double REPEAT_SHAPE_SD = 0.25;
static constexpr double RAMP_SD = 0.4;

/* In a diverse species a repeat is at least this many times as heterozygous as the genome. */
static constexpr double MIN_REPEAT_CONTRAST = 10;

/* False calls from mismapping are transitions more often than the third that the alleles' estimate
 * assumes, so it is raised by this factor, and this relative sd is added to its own. */
static constexpr double MISMAPPING_FACTOR = 1.05;
static constexpr double MISMAPPING_SD = 0.12;

/* The variance of the log mutation rate is this many times the excess covariance of adjacent
 * windows, which misses the variation within them. Noise is first taken off, in standard errors. */
static constexpr double RATE_VARIANCE_FACTOR = 1.5;
static constexpr double RATE_NOISE_Z_SCORE = 1;
static constexpr double MAX_RATE_LN_SD = 0.4;

/* The prior sd that holds a parameter in place. */
static constexpr double FIXED_SD = 0.02;

/* Within these bounds, calls show no sign of a real genome. Lumping epochs into states alone moves
 * the middle ramp by up to 0.45. */
static constexpr double MAX_IDEAL_MULTINUCLEOTIDE_FRACTION = 0.005;
static constexpr double MAX_IDEAL_RATE_LN_SD = 0.15;
static constexpr double MAX_IDEAL_RAMP = 0.55;
static constexpr double IDEAL_FALSE_RATE = 1e-8;
static constexpr double MAX_DETECTED_LN_SD = 0.5; /* of a false rate that the likelihood shows */

static constexpr double MAX_MULTINUCLEOTIDE_FRACTION = 0.3;

/* Bins hide multinucleotide mutations: none are assumed, and this sd spans the published range. */
static constexpr double BINNED_MULTINUCLEOTIDE_SD = 0.02;

/* Layer estimates were this far from the truth, as a fraction of themselves, on real genomes. */
static constexpr double UNCALLABLE_MODEL_SD = 0.25;

/* False calls are a finding once they are surely this fraction of the heterozygous ones.
 * Without alleles the threshold is higher, since recent growth explains a small rate as well. */
static constexpr double MIN_REPORTED_FALSE_FRACTION = 0.002;
static constexpr double MIN_AMBIGUOUS_FALSE_FRACTION = 0.015;

static double compute_logit(double fraction)
{
    return log(fraction / (1 - fraction));
}

/* The mean and sd of a normal variable, given that it is positive. */
static point_estimate_t truncate_at_zero(point_estimate_t normal)
{
    static constexpr double MIN_Z_SCORE = -3;
    double z = fmax(normal.value / normal.standard_error, MIN_Z_SCORE);
    double hazard = exp(-z * z / 2) / sqrt(2 * M_PI) / stats_normal_cdf(z);
    return (point_estimate_t){normal.standard_error * (z + hazard),
                              normal.standard_error * sqrt(1 - hazard * (z + hazard))};
}

static void add_false_rate(observation_fit_t *self, parameter_layout_t *layout,
                           const pairs_t *pairs)
{
    bool is_deamination;
    point_estimate_t rate = estimate_false_heterozygote_rate(pairs->call_statistics,
                                                             pairs->block_count, &is_deamination);
    if (!isfinite(rate.standard_error)) {
        self->false_rate_source = FALSE_RATE_FROM_LIKELIHOOD;
        parameter_layout_add(layout, PARAMETER_LN_FALSE_RATE, 1, log(FALSE_RATE), FALSE_RATE_SD);
        return;
    }
    rate = truncate_at_zero(rate);
    double mean = is_deamination ? rate.value : MISMAPPING_FACTOR * rate.value;
    self->false_rate_source = FALSE_RATE_FROM_ALLELES;
    self->false_rate_sd = hypot(rate.standard_error, MISMAPPING_SD * mean);
    self->fixed.false_heterozygote_rate = mean;
    parameter_layout_add(layout, PARAMETER_LN_FALSE_RATE, 1, log(mean), self->false_rate_sd / mean);
}

static void add_repeats(parameter_layout_t *layout, double unit_bp)
{
    size_t offset =
        parameter_layout_add(layout, PARAMETER_REPEAT, REPEAT_PARAMETER_COUNT, 0, REPEAT_SHAPE_SD);
    double *mean = layout->prior_mean + offset;
    mean[REPEAT_LOGIT_FRACTION] = compute_logit(REPEAT_FRACTION);
    mean[REPEAT_LN_HETEROZYGOSITY] =
        log(fmax(REPEAT_HETEROZYGOSITY, MIN_REPEAT_CONTRAST / unit_bp));
    mean[REPEAT_LN_BP] = log(REPEAT_BP);
    layout->prior_sd[offset + REPEAT_LOGIT_FRACTION] = REPEAT_FRACTION_SD;
}

observation_fit_t observation_fit_make(parameter_layout_t *layout, const pairs_t *pairs,
                                       const call_settings_t *settings, const observation_t *within,
                                       bool has_frequency_filter)
{
    point_estimate_t multinucleotide =
        estimate_multinucleotide_fraction(pairs->call_statistics, pairs->block_count);
    observation_fit_t self = {
        .fixed = within == nullptr ? (observation_t){} : *within,
        .false_rate_source = FALSE_RATE_FIXED,
        .is_across_populations = within != nullptr,
        .multinucleotide_sd =
            settings->window_bp == 0 ? BINNED_MULTINUCLEOTIDE_SD : multinucleotide.standard_error,
    };
    self.fixed.multinucleotide_bp = pairs->thinning_bp;
    self.fixed.multinucleotide_fraction =
        pairs->thinning_bp == 0
            ? 0
            : fmin(fmax(multinucleotide.value, 0), MAX_MULTINUCLEOTIDE_FRACTION);
    if (within == nullptr && !has_frequency_filter)
        add_false_rate(&self, layout, pairs);
    add_repeats(layout, settings->unit_bp);
    parameter_layout_add(layout, PARAMETER_RECOMBINATION_RAMP, RECOMBINATION_RAMP_COUNT, 0,
                         RAMP_SD);
    return self;
}

static double estimate_mutation_rate_variation(const pairs_t *pairs, const pair_hmm_t *chain)
{
    point_estimate_t excess = estimate_excess_covariance(pairs, chain);
    double variance =
        RATE_VARIANCE_FACTOR * (excess.value - RATE_NOISE_Z_SCORE * excess.standard_error);
    return variance > 0 ? fmin(sqrt(variance), MAX_RATE_LN_SD) : 0;
}

static void fix_parameter(parameter_layout_t *layout, double *parameter, size_t index, double value)
{
    parameter[index] = layout->prior_mean[index] = value;
    layout->prior_sd[index] = FIXED_SD;
}

void observation_fit_refine(observation_fit_t *self, parameter_layout_t *layout,
                            const pairs_t *pairs, const pair_hmm_t *chain, double *parameter,
                            const double *variance)
{
    if (!self->is_across_populations)
        self->fixed.mutation_rate_ln_sd = estimate_mutation_rate_variation(pairs, chain);

    /* Real genomes have clusters of many lengths, among which a free shape drifts for many passes.
     */
    size_t repeat = layout->group[PARAMETER_REPEAT].offset;
    for (size_t k = repeat + REPEAT_LN_HETEROZYGOSITY; k <= repeat + REPEAT_LN_BP; k++)
        fix_parameter(layout, parameter, k, parameter[k]);

    /* Free ramps and false calls cost resolution, so ideal data are spared them. */
    size_t ramp = layout->group[PARAMETER_RECOMBINATION_RAMP].offset;
    if (self->fixed.multinucleotide_fraction > MAX_IDEAL_MULTINUCLEOTIDE_FRACTION ||
        self->fixed.mutation_rate_ln_sd > MAX_IDEAL_RATE_LN_SD ||
        fabs(parameter[ramp + MIDDLE_RAMP]) > MAX_IDEAL_RAMP || chain->state_count > STATES)
        return;
    if (!self->is_across_populations)
        self->fixed.mutation_rate_ln_sd = 0;
    for (size_t k = ramp; k < ramp + RECOMBINATION_RAMP_COUNT; k++)
        fix_parameter(layout, parameter, k, 0);
    size_t false_rate = layout->group[PARAMETER_LN_FALSE_RATE].offset;
    if (self->false_rate_source == FALSE_RATE_FROM_LIKELIHOOD &&
        sqrt(variance[false_rate]) > MAX_DETECTED_LN_SD)
        parameter[false_rate] = layout->prior_mean[false_rate] = log(IDEAL_FALSE_RATE);
}

static interval_t make_nonnegative_interval(double value, double sd)
{
    return (interval_t){value, fmax(value - NORMAL_QUANTILE * sd, 0), value + NORMAL_QUANTILE * sd};
}

static interval_t transform_normal_interval(double mean, double sd, double (*transform)(double))
{
    return (interval_t){transform(mean), transform(mean - NORMAL_QUANTILE * sd),
                        transform(mean + NORMAL_QUANTILE * sd)};
}

observation_estimate_t observation_fit_estimate(const observation_fit_t *self,
                                                const parameter_layout_t *layout,
                                                const double *parameter, const double *variance)
{
    observation_t model = observation_read_parameters(self->fixed, layout, parameter);
    observation_estimate_t estimate = {
        .false_rate_source = self->false_rate_source,
        .false_heterozygote_rate =
            make_nonnegative_interval(self->fixed.false_heterozygote_rate, self->false_rate_sd),
        .multinucleotide_fraction =
            make_nonnegative_interval(model.multinucleotide_fraction, self->multinucleotide_sd),
    };
    interval_t *rate = &estimate.false_heterozygote_rate;
    size_t k = layout->group[PARAMETER_LN_FALSE_RATE].offset;
    if (self->false_rate_source == FALSE_RATE_FROM_LIKELIHOOD)
        *rate = transform_normal_interval(parameter[k], sqrt(variance[k]), exp);
    double callable_fraction = 1 - model.uncallable_fraction;
    *rate = (interval_t){rate->median / callable_fraction, rate->lower / callable_fraction,
                         rate->upper / callable_fraction};

    k = layout->group[PARAMETER_REPEAT].offset + REPEAT_LOGIT_FRACTION;
    estimate.collapsed_repeat_fraction =
        transform_normal_interval(parameter[k], sqrt(variance[k]), compute_logistic);
    k = layout->group[PARAMETER_UNCALLABLE].offset + UNCALLABLE_LOGIT_FRACTION;
    if (layout->group[PARAMETER_UNCALLABLE].count > 0)
        estimate.uncallable_fraction = transform_normal_interval(
            parameter[k], hypot(sqrt(variance[k]), UNCALLABLE_MODEL_SD), compute_logistic);
    return estimate;
}

void observation_add_findings(const observation_estimate_t *estimate, double unit_bp,
                              findings_t *findings)
{
    if (estimate->false_rate_source == FALSE_RATE_FIXED &&
        estimate->uncallable_fraction.median == 0)
        return;
    bool has_alleles = estimate->false_rate_source == FALSE_RATE_FROM_ALLELES;
    double min_fraction = has_alleles ? MIN_REPORTED_FALSE_FRACTION : MIN_AMBIGUOUS_FALSE_FRACTION;
    if (estimate->false_heterozygote_rate.lower * unit_bp > min_fraction)
        findings_add(findings, "excess_singletons",
                     "Each individual has a false heterozygous call about every %.0f bases, which "
                     "adds singletons. Those calls were allowed for, and the band at recent times "
                     "includes the uncertainty of their rate.",
                     1 / estimate->false_heterozygote_rate.median);
    if (estimate->uncallable_fraction.median > 0)
        findings_add(findings, "uncallable_bases",
                     "About %.0f%% of the bases lie in short intervals without variants, as where "
                     "reads do not map, and no mask lists them. They were allowed for, and the "
                     "band was widened; an include mask of the callable bases would do better.",
                     100 * estimate->uncallable_fraction.median);
}

observation_t observation_average(const observation_t *first, const observation_t *second)
{
    observation_t mean =
        first->uncallable_fraction >= second->uncallable_fraction ? *first : *second;
    mean.false_heterozygote_rate =
        (first->false_heterozygote_rate + second->false_heterozygote_rate) / 2;
    mean.uncallable_fraction = (first->uncallable_fraction + second->uncallable_fraction) / 2;
    return mean;
}
