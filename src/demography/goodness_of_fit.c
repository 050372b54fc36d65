#include "demography/goodness_of_fit.h"

#include <math.h>

#include "base/memory.h"
#include "demography/calibrate.h"
#include "demography/gp.h"

/* A class needs this expected count for its log to be near normal. */
static constexpr double MIN_EXPECTED_COUNT = 30;

/* Each class is weighted by 1/(its sampling variance + this squared), so that the largest classes
 * do not decide alone. */
static constexpr double TYPICAL_MISFIT = 0.05;

/* A poor fit is both significant and large: a gigabase rejects any model by significance alone. */
static constexpr double POOR_CHI_SQUARE_PER_CLASS = 4;
static constexpr double POOR_MISFIT = 0.06;

/* The smooth error in ln N_e: its length in ln t, and its sd per unit of each cause. */
static constexpr double ERROR_LENGTH = 1;
static constexpr double ERROR_PER_MISFIT = 2;
static constexpr double ERROR_PER_RATE_VARIATION = 0.25;
static constexpr double ERROR_PER_FILTERED_FRACTION = 0.5;
static constexpr double ERROR_PER_OLDEST_RAMP = 0.15;
static constexpr double MIN_CHI_SQUARE_PER_CLASS = 2; /* below it, a misfit adds no error */
static constexpr double MAX_MODEL_ERROR = 1;

/* Its autocovariance is a sum over this many frequencies, whose gain is capped. */
static constexpr int FREQUENCY_COUNT = 96;
static constexpr double MAX_POWER_GAIN = 30;

/* The sd of the log of the factor by which times and sizes are wrong together: with the uncallable
 * layer, which misses the shortest intervals, and per unit of filtered heterozygosity. */
static constexpr double UNCALLABLE_SCALE_SD = 0.08;
static constexpr double SCALE_SD_PER_FILTERED_FRACTION = 0.5;

static check_misfit_t compute_check_misfit(const check_t *check, size_t first_class)
{
    check_misfit_t self = {};
    double excess_sum = 0, weight_sum = 0;
    for (size_t c = first_class; c < check->class_count; c++) {
        if (!(check->expected[c] >= MIN_EXPECTED_COUNT))
            continue;
        double observed = fmax(check->observed[c], 1);
        double square = pow(log(observed / check->expected[c]), 2);
        double variance = fmax(pow(check->standard_error[c] / observed, 2), 1 / observed);
        double weight = 1 / (variance + TYPICAL_MISFIT * TYPICAL_MISFIT);
        self.class_count++;
        self.chi_square += square / variance;
        excess_sum += weight * weight * (square - variance);
        weight_sum += weight * weight;
    }
    self.misfit = excess_sum > 0 ? sqrt(excess_sum / weight_sum) : 0;
    return self;
}

bool check_misfit_is_poor(check_misfit_t check)
{
    return check.misfit > POOR_MISFIT &&
           check.chi_square > POOR_CHI_SQUARE_PER_CLASS * (double)check.class_count;
}

static double get_significant_misfit(check_misfit_t check)
{
    return check.chi_square > MIN_CHI_SQUARE_PER_CLASS * (double)check.class_count ? check.misfit
                                                                                   : 0;
}

goodness_of_fit_t assess_goodness_of_fit(const checks_t *checks, const observation_t *observation,
                                         double filtered_fraction)
{
    goodness_of_fit_t self = {
        .distances = compute_check_misfit(&checks->distances, 0),
        .spectrum = compute_check_misfit(&checks->spectrum, checks->first_used),
    };
    self.is_good = !check_misfit_is_poor(self.distances) && !check_misfit_is_poor(self.spectrum);
    double from_misfit = ERROR_PER_MISFIT * hypot(get_significant_misfit(self.distances),
                                                  get_significant_misfit(self.spectrum));
    double from_model = hypot(ERROR_PER_RATE_VARIATION * observation->mutation_rate_ln_sd,
                              ERROR_PER_FILTERED_FRACTION * filtered_fraction);
    /* Hotspots lower the oldest ramp. What raises it is clusters of sites that the model lacks. */
    double from_clusters = ERROR_PER_OLDEST_RAMP *
                           fmax(observation->recombination_ramp[RECOMBINATION_RAMP_COUNT - 1], 0);
    self.model_error = fmin(hypot(hypot(from_misfit, from_model), from_clusters), MAX_MODEL_ERROR);
    return self;
}

/* The error is in the history that pairs see, an Ornstein-Uhlenbeck process in ln t. Undoing the
 * blur of rate variation multiplies its power at frequency ω by exp(ω² σ²), and likewise the power
 * of the ripple between states, which calibration allowed for without that gain. */
static void compute_error_autocovariance(size_t count, double spacing, double model_error,
                                         double ln_sd, double *at_lag)
{
    double step = M_PI / spacing / FREQUENCY_COUNT, length = ERROR_LENGTH;
    for (int i = 0; i < FREQUENCY_COUNT; i++) {
        double frequency = (i + 0.5) * step;
        double gain = fmin(exp(pow(frequency * ln_sd, 2)), MAX_POWER_GAIN);
        double power =
            model_error * model_error * M_2_PI * length / (1 + pow(frequency * length, 2));
        power = power * gain + (gain - 1) * compute_ripple_power(frequency * spacing) * spacing;
        for (size_t lag = 0; lag < count; lag++)
            at_lag[lag] += power * step * cos(frequency * spacing * (double)lag);
    }
}

void compute_model_error_covariance(const gaussian_likelihood_t *summary, double model_error,
                                    double filtered_fraction, double *covariance)
{
    const grid_t *grid = &summary->grid;
    size_t count = grid->epoch_count;
    double spacing = log(grid->middle[1] / grid->middle[0]), at_lag[MAX_EPOCHS] = {};
    compute_error_autocovariance(count, spacing, model_error,
                                 summary->observation.mutation_rate_ln_sd, at_lag);
    gp_fill_stationary(count, at_lag, covariance);

    /* Scaling times and sizes by e^s changes x by s (1 - dx/d ln t). */
    double scale_sd = hypot(summary->observation.uncallable_fraction > 0 ? UNCALLABLE_SCALE_SD : 0,
                            SCALE_SD_PER_FILTERED_FRACTION * filtered_fraction);
    double response[MAX_EPOCHS];
    for (size_t k = 0; k < count; k++) {
        size_t younger = k == 0 ? 0 : k - 1, older = min_size(k + 1, count - 1);
        response[k] = scale_sd * (1 - (summary->centre[older] - summary->centre[younger]) /
                                          (spacing * (double)(older - younger)));
    }
    for (size_t j = 0; j < count; j++)
        for (size_t k = 0; k < count; k++)
            covariance[j * count + k] += response[j] * response[k];
}
