/* Each window's likelihood is evaluated at three rates, and extended to all as a ln ρ - b ρ^λ + c,
 * which for λ = 1 is that of a Poisson count of crossovers. A hidden Markov chain over the windows
 * then smooths the rate. It has a state for a uniform genome, so that noise alone gives no map. */
#include "tmrca/rate_estimate.h"

#include <math.h>
#include <stdlib.h>

#include "base/parallel.h"

static constexpr int PROBES = 3;
static constexpr int PROBE_CLASS[PROBES] = {-4, 0, 3};
/* λ: with it, the interpolated score has mean 0 on simulations of a uniform rate. */
static constexpr double RATE_EXPONENT = 0.3;
static constexpr int MAX_PAIRS = 16;
static constexpr int WINDOWS_PER_BATCH = 512; /* between checks for cancellation */

/* Pairs share crossovers, so m of them count as m / (1 + (m - 1) PAIR_CORRELATION). */
static constexpr double PAIR_CORRELATION = 0.15;

/* The prior: states 0 to CLASS_COUNT - 1 are rate classes, and the last is the uniform genome. */
static constexpr int FIRST_CLASS = -7;
static constexpr int CLASS_COUNT = 12;
static constexpr int UNIFORM_STATE = CLASS_COUNT;
static constexpr int STATE_COUNT = CLASS_COUNT + 1;
static constexpr double LN_RATE_SD = 0.7;
static constexpr double CLASS_RETENTION = 0.5;            /* from one window to the next */
static constexpr double REGIME_SWITCH_PROBABILITY = 1e-4; /* between uniform and variable */
static constexpr double VARIABLE_PROBABILITY = 0.01;      /* at the start of a range */

typedef struct {
    cohort_range_t range;
    double ln_likelihood[PROBES];
    double emission[STATE_COUNT], forward[STATE_COUNT];
    int rate_class;
} window_t;

typedef struct {
    exact_pair_t pair;
    track_t track;
    status_t status;
    error_info_t error;
} worker_t;

typedef struct {
    const exact_model_t *model;
    const cohort_t *cohort;
    const exact_chain_t *chain[PROBES];
    size_t pair_count;
    window_t *batch;
    worker_t *worker;
} estimator_t;

static double get_ln_rate(int rate_class)
{
    return rate_class * M_LN2 / 2;
}

static void set_emissions(window_t *window, size_t pair_count)
{
    double x[PROBES], rate[PROBES];
    for (int k = 0; k < PROBES; k++) {
        x[k] = get_ln_rate(PROBE_CLASS[k]);
        rate[k] = expm1(RATE_EXPONENT * x[k]) / RATE_EXPONENT;
    }
    /* Relative to the middle probe, at which both x and `rate` are 0. */
    double low = window->ln_likelihood[0] - window->ln_likelihood[1];
    double high = window->ln_likelihood[2] - window->ln_likelihood[1];
    double determinant = x[0] * rate[2] - x[2] * rate[0];
    double weight = 1 / (1 + PAIR_CORRELATION * (double)(pair_count - 1)) / determinant;
    double a = weight * (low * rate[2] - high * rate[0]), b = weight * (low * x[2] - high * x[0]);
    double largest = 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        double ln_rate = state == UNIFORM_STATE ? 0 : get_ln_rate(FIRST_CLASS + state);
        double value = a * ln_rate - b * expm1(RATE_EXPONENT * ln_rate) / RATE_EXPONENT;
        window->emission[state] = isfinite(value) ? value : 0;
        largest = fmax(largest, window->emission[state]);
    }
    for (int state = 0; state < STATE_COUNT; state++)
        window->emission[state] = exp(window->emission[state] - largest);
}

static void score_window(void *context, size_t index, size_t worker_index)
{
    const estimator_t *self = context;
    window_t *window = &self->batch[index];
    worker_t *worker = &self->worker[worker_index];
    exact_pair_t *pair = &worker->pair;
    unsigned saved = isa_flush_denormals();
    for (size_t p = 0; p < self->pair_count && worker->status == STATUS_OK; p++) {
        uint32_t i = (uint32_t)(p * self->cohort->individual_count / self->pair_count);
        worker->status = exact_pair_load(pair, &worker->track, self->model, self->cohort,
                                         (pair_t){2 * i, 2 * i + 1}, window->range,
                                         &(crossover_points_t){}, &worker->error);
        for (int k = 0; k < PROBES && worker->status == STATUS_OK; k++) {
            const scan_model_t *scan = &self->chain[k]->scan;
            window->ln_likelihood[k] += self->chain[k]->scan_kernels->sweep(
                scan, pair->step, worker->track.step_count, scan->start, scan->start, &pair->rows);
        }
    }
    isa_restore_denormals(saved);
    set_emissions(window, self->pair_count);
}

static status_t score_windows(estimator_t *self, const decode_request_t *request, window_t *window,
                              size_t window_count, error_info_t *error)
{
    size_t threads = max_size(request->threads, 1);
    for (size_t first = 0; first < window_count; first += WINDOWS_PER_BATCH) {
        TRY(monitor_progress(request->monitor, "decode", 0, error));
        self->batch = window + first;
        parallel_for(threads, min_size(WINDOWS_PER_BATCH, window_count - first), score_window,
                     self);
        for (size_t t = 0; t < threads; t++)
            if (self->worker[t].status != STATUS_OK) {
                *error = self->worker[t].error;
                return self->worker[t].status;
            }
    }
    return STATUS_OK;
}

static void normalise(double value[STATE_COUNT])
{
    double sum = 0;
    for (int state = 0; state < STATE_COUNT; state++)
        sum += value[state];
    for (int state = 0; state < STATE_COUNT; state++)
        value[state] /= sum;
}

/* The stationary distribution of the chain, with the two regimes weighted as given. */
static void set_prior(double prior[STATE_COUNT], double variable_probability)
{
    for (int state = 0; state < CLASS_COUNT; state++)
        prior[state] = exp(-pow(get_ln_rate(FIRST_CLASS + state) / LN_RATE_SD, 2) / 2);
    prior[UNIFORM_STATE] = 0;
    normalise(prior);
    for (int state = 0; state < CLASS_COUNT; state++)
        prior[state] *= variable_probability;
    prior[UNIFORM_STATE] = 1 - variable_probability;
}

/* Takes a distribution one window further. The chain is reversible, so this serves both ways. */
static void advance(double probability[STATE_COUNT], const double class_prior[STATE_COUNT])
{
    double uniform = probability[UNIFORM_STATE], variable = 1 - uniform;
    double stay = 1 - REGIME_SWITCH_PROBABILITY;
    double redrawn = stay * (1 - CLASS_RETENTION) * variable + REGIME_SWITCH_PROBABILITY * uniform;
    for (int state = 0; state < CLASS_COUNT; state++)
        probability[state] =
            stay * CLASS_RETENTION * probability[state] + redrawn * class_prior[state];
    probability[UNIFORM_STATE] = stay * uniform + REGIME_SWITCH_PROBABILITY * variable;
}

static void observe(double probability[STATE_COUNT], const window_t *window)
{
    for (int state = 0; state < STATE_COUNT; state++)
        probability[state] *= window->emission[state];
    normalise(probability);
}

/* Sets each window's class to the nearest to its posterior mean ln ρ. */
static void smooth_classes(window_t *window, size_t window_count)
{
    double class_prior[STATE_COUNT], stationary[STATE_COUNT], probability[STATE_COUNT];
    set_prior(class_prior, 1);
    set_prior(stationary, 0.5);
    set_prior(probability, VARIABLE_PROBABILITY);
    for (size_t w = 0; w < window_count; w++) {
        observe(probability, &window[w]);
        for (int state = 0; state < STATE_COUNT; state++)
            window[w].forward[state] = probability[state];
        advance(probability, class_prior);
    }
    set_prior(probability, 0.5);
    for (size_t w = window_count; w-- > 0;) {
        double posterior[STATE_COUNT], mean_class = 0;
        for (int state = 0; state < STATE_COUNT; state++)
            posterior[state] = window[w].forward[state] * probability[state] / stationary[state];
        normalise(posterior);
        for (int state = 0; state < CLASS_COUNT; state++)
            mean_class += posterior[state] * (FIRST_CLASS + state);
        window[w].rate_class = (int)round(mean_class);
        observe(probability, &window[w]);
        advance(probability, class_prior);
    }
}

static size_t count_windows(cohort_range_t range, uint32_t window_bp)
{
    return range.start < range.end ? divide_up(range.end, window_bp) - range.start / window_bp : 0;
}

/* Windows lie at multiples of their width, as the exact decoder's do. */
static cohort_range_t get_window(cohort_range_t range, uint32_t window_bp, size_t index)
{
    size_t start = (range.start / window_bp + index) * window_bp;
    return (cohort_range_t){range.contig, (uint32_t)start,
                            (uint32_t)min_size(start + window_bp, UINT32_MAX)};
}

static status_t make_maps(const genetic_map_t **result, const exact_model_t *model,
                          const decode_request_t *request, window_t *window, size_t window_count,
                          arena_t *arena, error_info_t *error)
{
    uint32_t window_bp = exact_model_count_bases(model, RATE_WINDOW_UNITS);
    genetic_map_t *map = arena_array(arena, genetic_map_t, request->range_count);
    uint32_t *position = arena_array(arena, uint32_t, window_count + request->range_count);
    double *morgans = arena_array(arena, double, window_count + request->range_count);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t r = 0; r < request->range_count; r++) {
        size_t count = count_windows(request->range[r], window_bp);
        smooth_classes(window, count);
        map[r] =
            (genetic_map_t){.point_count = count + 1, .position = position, .morgans = morgans};
        for (size_t w = 0; w < count; w++, window++, position++, morgans++) {
            cohort_range_t whole = get_window(request->range[r], window_bp, w);
            position[0] = whole.start;
            position[1] = whole.end;
            morgans[1] = morgans[0] + exact_model_get_rate(model, window->rate_class) *
                                          (whole.end - whole.start);
            *result = window->rate_class != 0 ? map : *result;
        }
        position++;
        morgans++;
    }
    return STATUS_OK;
}

static status_t estimate_with_chains(const genetic_map_t **map, estimator_t *self,
                                     const decode_request_t *request, arena_t *arena,
                                     arena_t *scratch, error_info_t *error)
{
    uint32_t window_bp = exact_model_count_bases(self->model, RATE_WINDOW_UNITS);
    size_t window_count = 0;
    for (size_t r = 0; r < request->range_count; r++)
        window_count += count_windows(request->range[r], window_bp);
    window_t *window = arena_array(scratch, window_t, window_count), *next = window;
    self->worker = arena_array(scratch, worker_t, max_size(request->threads, 1));
    if (scratch->failed)
        return set_memory_error(error);
    for (size_t r = 0; r < request->range_count; r++) {
        cohort_range_t range = request->range[r];
        for (size_t w = 0; w < count_windows(range, window_bp); w++) {
            cohort_range_t whole = get_window(range, window_bp, w);
            (next++)->range = (cohort_range_t){range.contig, max_size(whole.start, range.start),
                                               min_size(whole.end, range.end)};
        }
    }
    TRY(score_windows(self, request, window, window_count, error));
    return make_maps(map, self->model, request, window, window_count, arena, error);
}

status_t estimate_genetic_maps(const genetic_map_t **map, const exact_model_t *model,
                               const decode_request_t *request, arena_t *arena, error_info_t *error)
{
    *map = nullptr;
    estimator_t self = {.model = model,
                        .cohort = request->cohort,
                        .pair_count = min_size(request->cohort->individual_count, MAX_PAIRS)};
    arena_t scratch = {};
    chain_set_t *chains;
    status_t status = chain_set_create(&chains, model, request, error);
    for (int k = 0; k < PROBES && status == STATUS_OK; k++)
        status = chain_set_get(chains, PROBE_CLASS[k], &self.chain[k], error);
    if (status == STATUS_OK)
        status = estimate_with_chains(map, &self, request, arena, &scratch, error);
    for (size_t t = 0; self.worker != nullptr && t < max_size(request->threads, 1); t++) {
        exact_pair_free(&self.worker[t].pair);
        track_free(&self.worker[t].track);
    }
    arena_free(&scratch);
    chain_set_free(chains);
    return status;
}
