#include "demography/split/clean_split.h"

#include <string.h>

#include "base/dense.h"
#include "base/memory.h"
#include "demography/gp.h"

/* Standard deviations in ln N, of a constant and of a Matérn process. */
typedef struct {
    double level, amplitude, prior;
} size_prior_t;

static const size_prior_t ANCESTOR_PRIORS[] = {{1, 0.15, 1}, {1, 0.5, 1}, {1, 1.2, 1}};

/* After the split: the same size, another constant size, or another history. */
static const size_prior_t BRANCH_PRIORS[] = {{0.05, 0.05, 0.5}, {1, 0.1, 0.3}, {0.8, 1, 0.2}};
static constexpr size_t BRANCH_PRIOR_COUNT = COUNT_OF(BRANCH_PRIORS);
static constexpr double LENGTH_SCALE = 1.3; /* in ln t */

static constexpr int NEWTON_STEPS = 3;
static constexpr double DIFFERENCE_STEP = 1e-5;
static constexpr double MAX_LN_SIZE = 12; /* relative to the level; bounds a diverging iterate */

/* The scan in ln(T - oldest age) moves outward, in growing steps, while the posterior matters. */
static constexpr double MIN_ELAPSED_GEN = 1;
static constexpr double MAX_ELAPSED_GEN = 1e9;
static constexpr int BISECTION_STEPS = 20;
static constexpr double FIRST_STEP = 0.04;
static constexpr double STEP_GROWTH = 1.15;
static constexpr double NEGLIGIBLE_LN_DENSITY = 6;
static constexpr int MAX_SCAN_STEPS = 28; /* in each direction */
static constexpr int SUBDIVISIONS = 16;

static constexpr int MAX_ROWS = 2 * MAX_EPOCHS + 3; /* with one spare */
static constexpr int MAX_COLUMNS = 4 * MAX_EPOCHS;

/* The state is ln 2N - ln_level of the ancestor on both grids, then each branch's addition on its
 * own grid. The rows are the first likelihood's, the second's, and the two ratios. */
typedef struct {
    const clean_split_data_t *data;
    double ln_level;
    size_t epoch_count[2], offset[2], first_row[2];
    size_t point_count, column_count, likelihood_rows, row_count;
    size_prior_t ancestor, branch[2];
    double time_gen;

    double correlation[4 * MAX_EPOCHS * MAX_EPOCHS]; /* [point_count][point_count] */
    double branch_correlation[2][MAX_EPOCHS * MAX_EPOCHS];
    double observed[MAX_ROWS];
    double design[MAX_ROWS * MAX_COLUMNS];     /* [row_count][column_count] */
    double correlated[MAX_ROWS * MAX_COLUMNS]; /* the design times the correlation */
    double gain[MAX_ROWS * MAX_COLUMNS];       /* the design times the prior covariance */
    double marginal[MAX_ROWS * MAX_ROWS];      /* the design times the gain, transposed */
    double factor[MAX_ROWS * MAX_ROWS];
    double state[MAX_COLUMNS];
} split_model_t;

void clean_split_predict_separately(ratio_prediction_t prediction[2],
                                    const clean_split_data_t *data, double time_gen)
{
    split_side_t sides[2];
    for (size_t side = 0; side < 2; side++) {
        const gaussian_likelihood_t *summary = data->summary[side];
        sides[side] = (split_side_t){.grid = &summary->grid, .age_gen = data->age_gen[side]};
        for (size_t k = 0; k < summary->grid.epoch_count; k++)
            sides[side].ancestor_size[k] = sides[side].branch_size[k] =
                summary->grid.unit_gen * exp(summary->centre[k]);
    }
    for (size_t side = 0; side < 2; side++)
        split_moments_predict_ratio(&prediction[side], sides, side, time_gen);
}

static double get_split_time(const clean_split_data_t *data, double ln_elapsed)
{
    return fmax(data->age_gen[0], data->age_gen[1]) + exp(ln_elapsed);
}

/* The time at which the two separate fits imply the observed divergence. */
static double guess_ln_elapsed(const clean_split_data_t *data)
{
    double low = log(MIN_ELAPSED_GEN), high = log(MAX_ELAPSED_GEN);
    for (int step = 0; step < BISECTION_STEPS; step++) {
        double middle = (low + high) / 2;
        ratio_prediction_t prediction[2];
        clean_split_predict_separately(prediction, data, get_split_time(data, middle));
        bool is_too_old =
            prediction[0].ln_ratio + prediction[1].ln_ratio > data->ln_ratio[0] + data->ln_ratio[1];
        *(is_too_old ? &high : &low) = middle;
    }
    return low;
}

static void init_correlation(split_model_t *self)
{
    double ln_time[2 * MAX_EPOCHS];
    for (size_t side = 0; side < 2; side++) {
        const grid_t *grid = &self->data->summary[side]->grid;
        for (size_t k = 0; k < grid->epoch_count; k++)
            ln_time[self->offset[side] + k] = log(grid->middle[k] * grid->unit_gen);
    }
    size_t count = self->point_count;
    for (size_t j = 0; j < count; j++)
        for (size_t k = 0; k <= j; k++)
            self->correlation[j * count + k] = self->correlation[k * count + j] =
                gp_compute_correlation(GP_MATERN, fabs(ln_time[j] - ln_time[k]) / LENGTH_SCALE);
    for (size_t side = 0; side < 2; side++)
        for (size_t k = 0, width = self->epoch_count[side]; k < width; k++)
            memcpy(self->branch_correlation[side] + k * width,
                   self->correlation + (self->offset[side] + k) * count + self->offset[side],
                   width * sizeof(double));
}

static void correlate_ancestor(split_model_t *self, size_t row)
{
    dense_apply(self->point_count, self->point_count, self->correlation,
                self->design + row * self->column_count,
                self->correlated + row * self->column_count);
}

static void correlate_branch(split_model_t *self, size_t row, size_t side)
{
    size_t start = row * self->column_count + self->point_count + self->offset[side];
    dense_apply(self->epoch_count[side], self->epoch_count[side], self->branch_correlation[side],
                self->design + start, self->correlated + start);
}

/* `self` is zeroed. */
static void init_model(split_model_t *self, const clean_split_data_t *data)
{
    self->data = data;
    for (size_t side = 0; side < 2; side++) {
        self->ln_level += log(data->summary[side]->grid.unit_gen) / 2;
        self->offset[side] = self->point_count;
        self->first_row[side] = self->likelihood_rows;
        self->point_count += self->epoch_count[side] = data->summary[side]->grid.epoch_count;
        self->likelihood_rows += data->summary[side]->rank;
    }
    self->column_count = 2 * self->point_count;
    self->row_count = self->likelihood_rows + 2;
    init_correlation(self);
    for (size_t side = 0; side < 2; side++) {
        const gaussian_likelihood_t *summary = data->summary[side];
        double shift = self->ln_level - log(summary->grid.unit_gen);
        for (size_t i = 0, width = self->epoch_count[side]; i < summary->rank; i++) {
            size_t row = self->first_row[side] + i;
            double *design = self->design + row * self->column_count + self->offset[side];
            memcpy(design, summary->basis + i * width, width * sizeof(double));
            self->observed[row] = summary->target[i] - shift * dense_sum(width, design);
            correlate_ancestor(self, row);
        }
    }
}

/* An epoch has its branch's addition in proportion to the part of it that is younger than T. */
static void set_time(split_model_t *self, double time_gen)
{
    self->time_gen = time_gen;
    for (size_t side = 0; side < 2; side++) {
        const grid_t *grid = &self->data->summary[side]->grid;
        double fraction[MAX_EPOCHS];
        for (size_t k = 0; k < grid->epoch_count; k++) {
            double start_gen = grid->edge[k] * grid->unit_gen;
            double span_gen = k + 1 < grid->epoch_count
                                  ? grid->edge[k + 1] * grid->unit_gen - start_gen
                                  : start_gen;
            fraction[k] = fmin(fmax((time_gen - start_gen) / span_gen, 0), 1);
        }
        for (size_t i = 0; i < self->data->summary[side]->rank; i++) {
            size_t row = self->first_row[side] + i;
            double *design = self->design + row * self->column_count + self->offset[side];
            for (size_t k = 0; k < grid->epoch_count; k++)
                design[self->point_count + k] = fraction[k] * design[k];
            correlate_branch(self, row, side);
        }
    }
}

static void apply_size_prior(split_model_t *self, size_prior_t prior, size_t start, size_t count)
{
    double constant = prior.level * prior.level * dense_sum(count, self->design + start);
    for (size_t k = start; k < start + count; k++)
        self->gain[k] = constant + prior.amplitude * prior.amplitude * self->correlated[k];
}

static void update_gain(split_model_t *self, size_t row)
{
    size_t start = row * self->column_count;
    apply_size_prior(self, self->ancestor, start, self->point_count);
    for (size_t side = 0; side < 2; side++)
        apply_size_prior(self, self->branch[side], start + self->point_count + self->offset[side],
                         self->epoch_count[side]);
}

/* Updates `gain` and `marginal` for the rows from `first_row` on. */
static void update_covariance(split_model_t *self, size_t first_row)
{
    for (size_t row = first_row; row < self->row_count; row++)
        update_gain(self, row);
    size_t rows = self->row_count;
    dense_product(DENSE_A_BT, rows - first_row, rows, self->column_count,
                  self->gain + first_row * self->column_count, self->design,
                  self->marginal + first_row * rows);
    for (size_t i = first_row; i < rows; i++)
        for (size_t j = 0; j < first_row; j++)
            self->marginal[j * rows + i] = self->marginal[i * rows + j];
}

static double get_size(const split_model_t *self, double relative_ln_size)
{
    return exp(self->ln_level + fmin(fmax(relative_ln_size, -MAX_LN_SIZE), MAX_LN_SIZE));
}

static void get_sides(const split_model_t *self, split_side_t sides[2])
{
    for (size_t side = 0; side < 2; side++) {
        const double *ancestor = self->state + self->offset[side],
                     *branch = ancestor + self->point_count;
        sides[side].grid = &self->data->summary[side]->grid;
        sides[side].age_gen = self->data->age_gen[side];
        for (size_t k = 0; k < self->epoch_count[side]; k++) {
            sides[side].ancestor_size[k] = get_size(self, ancestor[k]);
            sides[side].branch_size[k] = get_size(self, ancestor[k] + branch[k]);
        }
    }
}

/* Replaces one ratio by its tangent at the current state, which `sides` describes. */
static void linearize_ratio(split_model_t *self, const split_side_t sides[2], size_t side)
{
    size_t width = self->epoch_count[side], row = self->likelihood_rows + side;
    ratio_prediction_t prediction;
    split_moments_predict_ratio(&prediction, sides, side, self->time_gen);
    double *design = self->design + row * self->column_count;
    memcpy(design + self->offset[side], prediction.ancestor_slope, width * sizeof(double));
    memcpy(design + self->point_count + self->offset[side], prediction.branch_slope,
           width * sizeof(double));
    self->observed[row] = self->data->ln_ratio[side] - prediction.ln_ratio +
                          dense_dot(self->column_count, design, self->state);
    correlate_ancestor(self, row);
    correlate_branch(self, row, side);
}

/* Moves the state to the posterior mean given the first `rows` rows. Returns their log-evidence. */
static double condition_state(split_model_t *self, size_t rows)
{
    for (size_t i = 0; i < rows; i++) {
        double *factor = memcpy(self->factor + i * rows, self->marginal + i * self->row_count,
                                rows * sizeof(double));
        if (i < self->likelihood_rows)
            factor[i] += 1;
        else
            dense_add(2, 1, self->data->covariance[i - self->likelihood_rows],
                      factor + self->likelihood_rows);
    }
    if (!dense_cholesky(rows, self->factor))
        return -INFINITY;
    double weight[MAX_ROWS];
    memcpy(weight, self->observed, rows * sizeof(double));
    dense_solve(rows, 1, self->factor, weight);
    dense_apply_transposed(rows, self->column_count, self->gain, weight, self->state);
    double ln_evidence = -dense_dot(rows, weight, self->observed) / 2;
    for (size_t i = 0; i < rows; i++)
        ln_evidence -= log(self->factor[i * rows + i]);
    return isfinite(ln_evidence) ? ln_evidence : -INFINITY;
}

/* The best single fit so far. */
typedef struct {
    double ln_weight;
    size_prior_t ancestor, branch[2];
    double time_gen;
} best_fit_t;

static double fit_histories(split_model_t *self, best_fit_t *best)
{
    update_covariance(self, 0);
    double ln_weight = condition_state(self, self->likelihood_rows);
    for (int step = 0; step < NEWTON_STEPS && isfinite(ln_weight); step++) {
        split_side_t sides[2];
        get_sides(self, sides);
        for (size_t side = 0; side < 2; side++)
            linearize_ratio(self, sides, side);
        update_covariance(self, self->likelihood_rows);
        ln_weight = condition_state(self, self->row_count);
    }
    ln_weight += log(self->branch[0].prior * self->branch[1].prior);
    if (ln_weight > best->ln_weight)
        *best = (best_fit_t){
            ln_weight, self->ancestor, {self->branch[0], self->branch[1]}, self->time_gen};
    return ln_weight;
}

/* The log posterior density of `ln_elapsed`, up to a constant. The prior is uniform in T: one
 * uniform in ln T favors splits so recent that the sizes since then are unconstrained. */
static double compute_ln_density(split_model_t *self, double ln_elapsed, best_fit_t *best)
{
    set_time(self, get_split_time(self->data, ln_elapsed));
    double ln_weight[BRANCH_PRIOR_COUNT * BRANCH_PRIOR_COUNT], maximum = -INFINITY, sum = 0;
    for (size_t c = 0; c < COUNT_OF(ln_weight); c++) {
        self->branch[0] = BRANCH_PRIORS[c / BRANCH_PRIOR_COUNT];
        self->branch[1] = BRANCH_PRIORS[c % BRANCH_PRIOR_COUNT];
        ln_weight[c] = fit_histories(self, best);
        maximum = fmax(maximum, ln_weight[c]);
    }
    for (size_t c = 0; c < COUNT_OF(ln_weight) && isfinite(maximum); c++)
        sum += exp(ln_weight[c] - maximum);
    return maximum + log(sum) + ln_elapsed;
}

/* The points from `first` to `last` inclusive. */
typedef struct {
    size_t first, last;
    double ln_elapsed[2 * MAX_SCAN_STEPS + 1], ln_density[2 * MAX_SCAN_STEPS + 1];
    double max_ln_density;
} scan_t;

static void scan_times(scan_t *self, split_model_t *model, double start, best_fit_t *best)
{
    *self = (scan_t){.first = MAX_SCAN_STEPS, .last = MAX_SCAN_STEPS};
    self->ln_elapsed[self->first] = start;
    self->max_ln_density = self->ln_density[self->first] = compute_ln_density(model, start, best);
    for (int direction = -1; direction <= 1; direction += 2) {
        size_t *end = direction < 0 ? &self->first : &self->last;
        for (int step = 0; step < MAX_SCAN_STEPS; step++) {
            double next = self->ln_elapsed[*end] + direction * FIRST_STEP * pow(STEP_GROWTH, step);
            *end += direction;
            self->ln_elapsed[*end] = next;
            self->ln_density[*end] = compute_ln_density(model, next, best);
            self->max_ln_density = fmax(self->max_ln_density, self->ln_density[*end]);
            if (self->ln_density[*end] < self->max_ln_density - NEGLIGIBLE_LN_DENSITY ||
                next < log(MIN_ELAPSED_GEN))
                break;
        }
    }
}

/* Integrates the density, log-linear between the points, until the mass reaches `max_mass`.
 * Returns the mass, and sets where it stopped. */
static double integrate_density(const scan_t *self, double max_mass, double *ln_elapsed)
{
    double mass = 0;
    for (size_t i = self->first; i < self->last; i++)
        for (int part = 0; part < SUBDIVISIONS; part++) {
            double fraction = (part + 0.5) / SUBDIVISIONS;
            double width = (self->ln_elapsed[i + 1] - self->ln_elapsed[i]) / SUBDIVISIONS;
            double density = exp((1 - fraction) * self->ln_density[i] +
                                 fraction * self->ln_density[i + 1] - self->max_ln_density);
            if (mass + density * width > max_mass) {
                *ln_elapsed = self->ln_elapsed[i] + part * width + (max_mass - mass) / density;
                return max_mass;
            }
            mass += density * width;
        }
    *ln_elapsed = self->ln_elapsed[self->last];
    return mass;
}

static double find_quantile(const scan_t *scan, const clean_split_data_t *data, double probability)
{
    double ln_elapsed;
    integrate_density(scan, probability * integrate_density(scan, INFINITY, &ln_elapsed),
                      &ln_elapsed);
    return get_split_time(data, ln_elapsed);
}

static double predict_sharing(const split_model_t *self)
{
    split_side_t sides[2];
    get_sides(self, sides);
    return split_moments_predict_sharing(sides, self->time_gen);
}

/* The posterior mean and sd of the sharing statistic at the best fit, from its tangent, which is
 * put in the spare row. */
static void estimate_sharing(clean_split_t *result, split_model_t *self, best_fit_t best)
{
    self->ancestor = best.ancestor;
    memcpy(self->branch, best.branch, sizeof best.branch);
    set_time(self, best.time_gen);
    fit_histories(self, &best);
    result->sharing = predict_sharing(self);
    size_t row = self->row_count;
    double *slope = self->design + row * self->column_count,
           *gain = self->gain + row * self->column_count;
    for (size_t k = 0; k < self->column_count; k++) {
        self->state[k] += DIFFERENCE_STEP;
        slope[k] = (predict_sharing(self) - result->sharing) / DIFFERENCE_STEP;
        self->state[k] -= DIFFERENCE_STEP;
    }
    correlate_ancestor(self, row);
    for (size_t side = 0; side < 2; side++)
        correlate_branch(self, row, side);
    update_gain(self, row);
    double explained[MAX_ROWS];
    dense_apply(row, self->column_count, self->design, gain, explained);
    dense_whiten(row, 1, self->factor, explained);
    result->sharing_sd = sqrt(
        fmax(dense_dot(self->column_count, slope, gain) - dense_dot(row, explained, explained), 0));
}

status_t clean_split_fit(clean_split_t *self, const clean_split_data_t *data, error_info_t *error)
{
    split_model_t *model = calloc(1, sizeof *model);
    if (model == nullptr)
        return set_memory_error(error);
    init_model(model, data);
    double start = guess_ln_elapsed(data);
    best_fit_t best = {.ln_weight = -INFINITY};
    for (size_t a = 0; a < COUNT_OF(ANCESTOR_PRIORS); a++) {
        model->ancestor = ANCESTOR_PRIORS[a];
        compute_ln_density(model, start, &best);
    }
    model->ancestor = best.ancestor;
    scan_t scan;
    scan_times(&scan, model, start, &best);
    if (isfinite(best.ln_weight))
        estimate_sharing(self, model, best);
    free(model);
    if (!isfinite(scan.max_ln_density))
        return set_error(error, ERR_INTERNAL, "the likelihood of the split time is not finite");
    self->time_gen =
        (interval_t){find_quantile(&scan, data, 0.5), find_quantile(&scan, data, 0.025),
                     find_quantile(&scan, data, 0.975)};
    return STATUS_OK;
}
