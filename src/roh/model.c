#include "roh/model.h"

#include <math.h>

static constexpr double YOUNGEST_AGE_GEN = 1.3; /* so that its interval includes selfing, 1 */
static constexpr double MIN_OLDEST_AGE_GEN = 20;

/* The priors of the two rates weigh as much as this many heterozygous calls. */
static constexpr double PRIOR_CALLS = 3;
static constexpr double DEFAULT_MUTATIONS_PER_CROSSOVER = 1.25;
static constexpr double PRIOR_FALSE_FRACTION = 0.003;  /* of the cohort's heterozygous calls */
static constexpr double PRIOR_MARKER_AGE_GEN = 10'000; /* at which markers are fully heterozygous */
static constexpr double INITIAL_FALSE_FRACTION = 0.03;
static constexpr int RATE_ITERATIONS = 50;

/* A window holds at most one change of state, so the oldest states' rates are capped. */
static constexpr double MAX_RECOMBINATIONS_PER_WINDOW = 0.3;

/* In these states the mean segment spans about ten windows or more. They alone give the rates. */
static constexpr int LONG_STATES = ROH_BACKGROUND - 4;
static constexpr float INITIAL_OUTLIER_PROBABILITY = 1e-3F;
static constexpr double MAX_OUTLIER_PROBABILITY = 0.1;
static constexpr double OUTLIER_PSEUDOCOUNT = 0.1;

static constexpr double INITIAL_SHAPE = 2;
static constexpr double MIN_SHAPE = 0.5;
static constexpr double MAX_SHAPE = 50;

/* Each update moves ln(occupancy) this far toward the mean of its neighbours, which leaves a power
 * of the age unchanged. The pseudocount keeps every age possible. */
static constexpr double SMOOTHING = 0.25;
static constexpr double WINDOW_PSEUDOCOUNT = 1;

static double compute_ln_coefficient(const roh_model_t *self, double count)
{
    double shape = self->background_shape;
    return lgamma_r(count + shape, &(int){}) - lgamma_r(shape, &(int){}) + shape * log(shape) +
           count * log(self->background_rate);
}

/* Under the SMC with stationary masses p, the rate from a young age s to t is 2 p(t) min(s, t) a
 * Morgan. So young segments are often neighbours, which a model of independent ages would merge. */
static void derive_hmm(roh_model_t *self, const double occupancy[ROH_STATES])
{
    roh_hmm_t *hmm = &self->hmm;
    double total = 0, max_age_gen = MAX_RECOMBINATIONS_PER_WINDOW / (2 * self->window_morgans);
    for (int k = 0; k < ROH_STATES; k++)
        total += occupancy[k];
    for (int k = 0; k < ROH_STATES; k++) {
        double rate[ROH_STATES], decay = 0;
        for (int j = 0; j < ROH_STATES; j++)
            decay += rate[j] =
                2 * occupancy[j] / total * fmin(self->age_gen[j < k ? j : k], max_age_gen);
        for (int j = 0; j < ROH_STATES; j++)
            hmm->jump[k].at[j] = hmm->jump_into[j].at[k] = (float)(rate[j] / decay);
        hmm->decay.at[k] = (float)decay;
        hmm->start.at[k] = (float)(occupancy[k] / total);
        hmm->rate.at[k] = (float)(self->false_rate + self->slope * self->age_gen[k]);
    }
    for (int count = 0; count < ROH_TABULATED_COUNTS; count++)
        self->ln_coefficient[count] = (float)compute_ln_coefficient(self, count);
}

/* The oldest state before the background has segments of about one window. */
void roh_model_init(roh_model_t *self, const roh_request_t *request, const roh_windows_t *windows,
                    double mean_rate)
{
    double mutation_rate = request->mutation_rate > 0
                               ? request->mutation_rate
                               : DEFAULT_MUTATIONS_PER_CROSSOVER * request->recombination_rate;
    *self = (roh_model_t){
        .hmm.outlier_probability = INITIAL_OUTLIER_PROBABILITY,
        .window_morgans = windows->total_morgans / (double)windows->count,
        .prior_slope =
            request->cohort->has_marker_data ? mean_rate / PRIOR_MARKER_AGE_GEN : 2 * mutation_rate,
        .prior_false_rate = PRIOR_FALSE_FRACTION * mean_rate,
        .background_rate = mean_rate,
        .background_shape = INITIAL_SHAPE,
    };
    self->slope = self->prior_slope;
    self->false_rate = INITIAL_FALSE_FRACTION * mean_rate;
    double oldest_gen = fmax(1 / (2 * self->window_morgans), MIN_OLDEST_AGE_GEN);
    for (int k = 0; k < ROH_STATES; k++) {
        double age_gen =
            YOUNGEST_AGE_GEN * pow(oldest_gen / YOUNGEST_AGE_GEN, (double)k / (ROH_BACKGROUND - 1));
        self->age_gen[k] = age_gen;
    }
    derive_hmm(self, self->age_gen); /* a constant size gives masses in proportion to the age */
}

void roh_model_fill_background(const roh_model_t *self, roh_window_t *window, size_t window_count)
{
    const float shape = (float)self->background_shape, rate = (float)self->background_rate;
    for (size_t w = 0; w < window_count; w++) {
        float count = window[w].count;
        float ln_coefficient = count < ROH_TABULATED_COUNTS
                                   ? self->ln_coefficient[(int)count]
                                   : (float)compute_ln_coefficient(self, count);
        window[w].ln_background =
            ln_coefficient - (shape + count) * logf(shape + window[w].exposure * rate);
    }
}

void roh_totals_add(roh_totals_t *self, const roh_sums_t *sums)
{
    for (int k = 0; k < ROH_STATES; k++) {
        self->windows[k] += sums->windows.at[k];
        self->outliers[k] += sums->outliers.at[k];
        self->count[k] += sums->count.at[k];
        self->exposure[k] += sums->exposure.at[k];
    }
    self->count_squared += sums->count_squared.at[ROH_BACKGROUND];
    self->count_exposure += sums->count_exposure.at[ROH_BACKGROUND];
    self->exposure_squared += sums->exposure_squared.at[ROH_BACKGROUND];
}

/* Apportions the calls between errors and mutations, and re-estimates both rates, repeatedly. */
static void update_rates(roh_model_t *self, const roh_totals_t *totals)
{
    for (int iteration = 0; iteration < RATE_ITERATIONS; iteration++) {
        double false_count = PRIOR_CALLS, exposure = PRIOR_CALLS / self->prior_false_rate;
        double mutation_count = PRIOR_CALLS, aged_exposure = PRIOR_CALLS / self->prior_slope;
        for (int k = 0; k < LONG_STATES; k++) {
            double age_gen = self->age_gen[k];
            double false_fraction = self->false_rate / (self->false_rate + self->slope * age_gen);
            false_count += totals->count[k] * false_fraction;
            mutation_count += totals->count[k] * (1 - false_fraction);
            exposure += totals->exposure[k];
            aged_exposure += totals->exposure[k] * age_gen;
        }
        self->false_rate = false_count / exposure;
        self->slope = mutation_count / aged_exposure;
    }
}

/* By moments: the variance of a count with mean m is m + m²/shape. */
static void update_background(roh_model_t *self, const roh_totals_t *totals)
{
    double count = totals->count[ROH_BACKGROUND];
    if (!(count > PRIOR_CALLS))
        return;
    double rate = self->background_rate = count / totals->exposure[ROH_BACKGROUND];
    double mean_squares = rate * rate * totals->exposure_squared;
    double excess =
        totals->count_squared - 2 * rate * totals->count_exposure + mean_squares - count;
    self->background_shape = fmax(mean_squares / fmax(excess, mean_squares / MAX_SHAPE), MIN_SHAPE);
}

static void update_outlier_probability(roh_model_t *self, const roh_totals_t *totals)
{
    double outliers = OUTLIER_PSEUDOCOUNT, windows = outliers / INITIAL_OUTLIER_PROBABILITY;
    for (int k = 0; k < LONG_STATES; k++) {
        outliers += totals->outliers[k];
        windows += totals->windows[k];
    }
    self->hmm.outlier_probability = (float)fmin(outliers / windows, MAX_OUTLIER_PROBABILITY);
}

void roh_model_update(roh_model_t *self, const roh_totals_t *totals)
{
    double ln_windows[ROH_STATES], occupancy[ROH_STATES];
    for (int k = 0; k < ROH_STATES; k++)
        ln_windows[k] = log(totals->windows[k] + WINDOW_PSEUDOCOUNT);
    for (int k = 0; k < ROH_STATES; k++) {
        bool is_interior = k > 0 && k + 1 < ROH_BACKGROUND;
        double neighbours =
            is_interior ? (ln_windows[k - 1] + ln_windows[k + 1]) / 2 : ln_windows[k];
        occupancy[k] = exp((1 - SMOOTHING) * ln_windows[k] + SMOOTHING * neighbours);
    }
    update_outlier_probability(self, totals);
    update_rates(self, totals);
    update_background(self, totals);
    derive_hmm(self, occupancy);
}

/* A state's mass is uniform in ln t, half-way to each neighbour. */
static double compute_quantile(const roh_model_t *self, const double *mass, double probability)
{
    double remaining = 0;
    for (int k = 0; k < ROH_BACKGROUND; k++)
        remaining += probability * mass[k];
    int k = 0;
    for (; k + 1 < ROH_BACKGROUND && remaining > mass[k]; k++)
        remaining -= mass[k];
    const double *age_gen = self->age_gen;
    return age_gen[k] * pow(age_gen[1] / age_gen[0], remaining / mass[k] - 0.5);
}

interval_t roh_model_compute_age(const roh_model_t *self, const double *mass)
{
    return (interval_t){compute_quantile(self, mass, 0.5), compute_quantile(self, mass, 0.025),
                        compute_quantile(self, mass, 0.975)};
}
