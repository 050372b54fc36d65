#include "smc/pair_hmm.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "coalescent/observed_states.h"
#include "coalescent/rate_variation.h"

/* Eigenvalues closer than this fraction of their size cannot be resolved by single-precision sums.
 * That happens only between states with negligible flux between them. */
static constexpr double DEGENERATE_FRACTION = 1e-6;

/* Below this product of an eigenvalue difference and a width, a divided difference is a
 * derivative. */
static constexpr double MIN_EXPONENT_DIFFERENCE = 1e-8;

/* In this file n is the chain's state count, and matrices are [n][n]. */

static void multiply_matrices(size_t n, dense_order_t order, const double *a, const double *b,
                              double *out)
{
    dense_product(order, n, n, n, a, b, out);
}

/* basisᵀ matrix basis: from the coordinates of the rows of `basis` to those they are written in. */
static void transform_from_basis(size_t n, const double *basis, double *matrix)
{
    chain_matrix_t product;
    multiply_matrices(n, DENSE_AB, matrix, basis, product);
    multiply_matrices(n, DENSE_AT_B, basis, product, matrix);
}

static void transform_to_basis(size_t n, const double *basis, double *matrix)
{
    chain_matrix_t product;
    multiply_matrices(n, DENSE_A_BT, matrix, basis, product);
    multiply_matrices(n, DENSE_AB, basis, product, matrix);
}

static double get_layer_mass(const states_t *states, size_t layer)
{
    return layer == 0 ? 1 - states->uncallable_fraction : states->uncallable_fraction;
}

/* The Kronecker sum of the coalescent's generator and the layers'. */
static void fill_generator(pair_hmm_t *self, double *generator)
{
    const states_t *states = &self->states;
    size_t n = self->state_count;
    memset(generator, 0, n * n * sizeof *generator);
    for (size_t a = 0; a < STATES; a++) {
        for (size_t b = a + 1; b < STATES; b++) {
            double root = exp((states->ln_mass[b] - states->ln_mass[a]) / 2);
            self->root_ratio[a][b] = root;
            for (size_t i = a, j = b; j < n; i += STATES, j += STATES) {
                generator[i * n + j] = generator[j * n + i] = states->flux[a] * root;
                generator[i * n + i] -= states->flux[a] * root * root;
                generator[j * n + j] -= states->flux[a];
            }
        }
    }
    double fraction = states->uncallable_fraction, rate = states->layer_rate;
    for (size_t i = 0, j = STATES; j < n; i++, j++) {
        generator[i * n + j] = generator[j * n + i] = rate * sqrt(fraction * (1 - fraction));
        generator[i * n + i] -= rate * fraction;
        generator[j * n + j] -= rate * (1 - fraction);
    }
}

static void fill_site(pair_hmm_t *self)
{
    size_t n = self->state_count;
    memset(self->site, 0, n * n * sizeof *self->site);
    if (self->bin == 0) {
        for (size_t a = 0; a < STATES; a++)
            self->site[a * n + a] = self->states.rate[a];
        transform_to_basis(n, self->basis, self->site);
        return;
    }
    for (size_t j = 0; j < n; j++)
        self->site[j * n + j] = exp(self->uncalled_eigenvalue[j] * self->bin);
    transform_from_basis(n, self->uncalled_basis, self->site);
    for (size_t j = 0; j < n; j++)
        self->site[j * n + j] -= exp(self->eigenvalue[j] * self->bin);
}

static void set_element(scan_row_t *rows, size_t index, double value)
{
    rows[index / STATES].at[index % STATES] = (float)value;
}

static void fill_model(pair_hmm_t *self)
{
    scan_model_t *model = &self->model;
    size_t n = self->state_count;
    model->top_eigenvalue = self->eigenvalue[0];
    for (size_t j = 0; j < n; j++) {
        set_element(model->start, j, self->start[j]);
        set_element(model->decay, j, (self->eigenvalue[j] - self->eigenvalue[0]) / M_LN2);
        set_element(model->uncalled_decay, j, self->uncalled_eigenvalue[j] / M_LN2);
        for (size_t k = 0; k < n; k++) {
            set_element(model->site, j * n + k,
                        (self->site[j * n + k] + self->site[k * n + j]) / 2);
            set_element(model->to_uncalled, j * n + k, self->uncalled_basis[k * n + j]);
            set_element(model->from_uncalled, j * n + k, self->uncalled_basis[j * n + k]);
        }
    }
}

/* The states of the coalescent, as regions that differ in mutation rate show it. */
static void fill_apparent_states(pair_hmm_t *self, const pair_hmm_settings_t *setting,
                                 const double *parameter)
{
    const grid_t *grid = setting->grid;
    double ln_sd = setting->observation.mutation_rate_ln_sd;
    double apparent[MAX_PARAMETERS], jacobian[MAX_EPOCHS * MAX_EPOCHS];
    memcpy(apparent, parameter, self->parameter_count * sizeof *parameter);
    if (ln_sd > 0)
        compute_apparent_history(grid, parameter, ln_sd, apparent, jacobian);
    states_init(&self->states, self->slope, grid, setting->layout, apparent, setting->within_x);
    if (ln_sd == 0)
        return;
    states_t apparent_slope[MAX_EPOCHS];
    memcpy(apparent_slope, self->slope, grid->epoch_count * sizeof *self->slope);
    dense_product(DENSE_AB, grid->epoch_count, STATE_VALUES, grid->epoch_count, jacobian,
                  (const double *)apparent_slope, (double *)self->slope);
}

static void fill_states(pair_hmm_t *self, const pair_hmm_settings_t *setting,
                        const double *parameter)
{
    self->parameter_count = setting->layout->count;
    fill_apparent_states(self, setting, parameter);
    for (size_t a = 0; a < STATES && setting->filtered_fraction != nullptr; a++) {
        double retained_fraction = 1 - setting->filtered_fraction[a];
        self->states.rate[a] *= retained_fraction;
        for (size_t k = 0; k < self->parameter_count; k++)
            self->slope[k].rate[a] *= retained_fraction;
    }
    parameter_layout_t layout = *setting->layout;
    if (setting->fixes_false_rate)
        layout.group[PARAMETER_LN_FALSE_RATE].count = 0;
    states_apply_observation(&self->states, self->slope, setting->grid, setting->observation,
                             &layout, parameter);
    self->state_count = self->states.uncallable_fraction > 0 ? MAX_CHAIN_STATES : STATES;
}

status_t pair_hmm_init(pair_hmm_t *self, const pair_hmm_settings_t *setting,
                       const double *parameter, error_info_t *error)
{
    self->bin = setting->bin_bp / setting->grid->unit_bp;
    fill_states(self, setting, parameter);
    size_t n = self->state_count;
    chain_matrix_t generator;
    fill_generator(self, generator);
    memcpy(self->basis, generator, n * n * sizeof *generator);
    for (size_t a = 0; a < STATES; a++)
        self->basis[a * n + a] -= self->states.rate[a];
    for (size_t i = 0; i < n; i++)
        self->root_mass[i] = exp(self->states.ln_mass[i % STATES] / 2) *
                             sqrt(get_layer_mass(&self->states, i / STATES));
    if (!dense_eigen(n, self->basis, self->eigenvalue) ||
        !dense_eigen(n, generator, self->uncalled_eigenvalue))
        return set_error(error, ERR_INTERNAL, "the chain of a history could not be diagonalised");
    self->uncalled_eigenvalue[0] = 0; /* exactly, so that a long uncalled gap loses no mass */
    multiply_matrices(n, DENSE_A_BT, generator, self->basis, self->uncalled_basis);
    dense_apply(n, n, self->basis, self->root_mass, self->start);
    fill_site(self);
    fill_model(self);
    return STATUS_OK;
}

const scan_kernels_t *pair_hmm_select_kernels(const pair_hmm_t *self, isa_t isa)
{
    return self->state_count == STATES ? ISA_SELECT(scan_kernels, isa)
                                       : ISA_SELECT(scan_layered_kernels, isa);
}

/* The gradient in a symmetric generator, in its eigenbasis. `change` contains Σ f bᵀ at the end of
 * each interval less that at its start, and is replaced; `diagonal` is known directly. */
static void convert_change_to_gradient(size_t n, double *change, const double *eigenvalue,
                                       const double *diagonal)
{
    for (size_t j = 0; j < n; j++) {
        change[j * n + j] = diagonal[j];
        for (size_t k = j + 1; k < n; k++) {
            double difference = eigenvalue[j] - eigenvalue[k];
            bool is_distinct = difference > -DEGENERATE_FRACTION * eigenvalue[k];
            change[j * n + k] = change[k * n + j] =
                is_distinct ? (change[j * n + k] - change[k * n + j]) / (2 * difference) : 0;
        }
    }
}

/* Adds `sign` times the gradient in a generator X that a gradient `outer` in e^{Xw} gives. */
static void add_through_exponential(size_t n, double *sum, double sign, const double *outer,
                                    const double *eigenvalue, double width)
{
    double power[MAX_CHAIN_STATES];
    for (size_t j = 0; j < n; j++)
        power[j] = exp(eigenvalue[j] * width);
    for (size_t j = 0; j < n; j++) {
        for (size_t k = 0; k < n; k++) {
            double difference = eigenvalue[j] - eigenvalue[k];
            bool is_distinct = fabs(difference * width) > MIN_EXPONENT_DIFFERENCE;
            sum[j * n + k] += sign * outer[j * n + k] *
                              (is_distinct ? (power[j] - power[k]) / difference : width * power[j]);
        }
    }
}

/* The gradient in A, in its eigenbasis. Across a site f becomes H f and H b becomes b, so the
 * changes over all called intervals follow from `site` and the ends alone. */
static void compute_called_gradient(const pair_hmm_t *self, const scan_sums_t *sums,
                                    const double *site, double *out)
{
    size_t n = self->state_count;
    multiply_matrices(n, DENSE_AB, site, self->site, out);
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++)
            out[j * n + k] =
                2 * out[j * n + k] + sums->ends[j] * self->start[k] - sums->uncalled_gap[j * n + k];
    convert_change_to_gradient(n, out, self->eigenvalue, sums->gap);
    if (self->bin > 0)
        add_through_exponential(n, out, -1, site, self->eigenvalue, self->bin);
}

/* The gradient in Q through uncalled gaps and bins, in the basis of the states. */
static void compute_uncalled_gradient(const pair_hmm_t *self, const scan_sums_t *sums,
                                      const double *site, double *out)
{
    size_t n = self->state_count;
    memcpy(out, sums->uncalled_gap, n * n * sizeof *out);
    transform_to_basis(n, self->uncalled_basis, out);
    convert_change_to_gradient(n, out, self->uncalled_eigenvalue, sums->uncalled_distance);
    out[0] = 0; /* the stationary eigenvalue is constant */
    if (self->bin > 0) {
        chain_matrix_t outer;
        memcpy(outer, site, n * n * sizeof *outer);
        transform_to_basis(n, self->uncalled_basis, outer);
        add_through_exponential(n, out, 1, outer, self->uncalled_eigenvalue, self->bin);
    }
    transform_from_basis(n, self->uncalled_basis, out);
    transform_from_basis(n, self->basis, out);
}

/* Adds the gradient in the states that a gradient `outer` in Q gives. */
static void add_through_generator(const pair_hmm_t *self, const double *outer, states_t *sum)
{
    size_t n = self->state_count;
    for (size_t offset = 0; offset < n; offset += STATES) {
        const double *layer = outer + offset * n + offset;
        for (size_t a = 0; a < STATES; a++) {
            for (size_t b = a + 1; b < STATES; b++) {
                double root = self->root_ratio[a][b], between = layer[a * n + b];
                double shared = (between - layer[a * n + a] * root) * root;
                sum->flux[a] += shared + between * root - layer[b * n + b];
                sum->ln_mass[a] -= self->states.flux[a] * shared;
                sum->ln_mass[b] += self->states.flux[a] * shared;
            }
        }
    }
    double fraction = self->states.uncallable_fraction, root = sqrt(fraction * (1 - fraction));
    for (size_t i = 0, j = STATES; j < n; i++, j++) {
        double callable = outer[i * n + i], uncallable = outer[j * n + j];
        double between = outer[i * n + j];
        sum->layer_rate += 2 * root * between - fraction * callable - (1 - fraction) * uncallable;
        sum->uncallable_fraction +=
            self->states.layer_rate * (uncallable - callable + between * (1 - 2 * fraction) / root);
    }
}

static void add_through_start(const pair_hmm_t *self, const scan_sums_t *sums, states_t *sum)
{
    size_t n = self->state_count;
    double outer[MAX_CHAIN_STATES];
    dense_apply_transposed(n, n, self->basis, sums->ends, outer);
    for (size_t i = 0; i < n; i++) {
        double in_ln_mass = outer[i] * self->root_mass[i] / 2;
        sum->ln_mass[i % STATES] += in_ln_mass;
        sum->uncallable_fraction +=
            (i < STATES ? -in_ln_mass : in_ln_mass) / get_layer_mass(&self->states, i / STATES);
    }
}

void pair_hmm_compute_gradient(const pair_hmm_t *self, const scan_sums_t *sums, double *gradient)
{
    size_t n = self->state_count;
    chain_matrix_t site, outer;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++)
            site[j * n + k] = (sums->site[j * n + k] + sums->site[k * n + j]) / 2;

    states_t sum = {};
    add_through_start(self, sums, &sum);
    compute_called_gradient(self, sums, site, outer);
    transform_from_basis(n, self->basis, outer);
    for (size_t a = 0; a < STATES; a++)
        sum.rate[a] = -outer[a * n + a];
    add_through_generator(self, outer, &sum);

    if (self->bin > 0 || sums->uncalled_gap_count > 0) {
        compute_uncalled_gradient(self, sums, site, outer);
        add_through_generator(self, outer, &sum);
    }
    if (self->bin == 0) {
        multiply_matrices(n, DENSE_AB, site, self->basis, outer);
        for (size_t j = 0; j < n; j++)
            for (size_t a = 0; a < STATES; a++)
                sum.rate[a] += self->basis[j * n + a] * outer[j * n + a];
    }
    dense_apply(self->parameter_count, STATE_VALUES, (const double *)self->slope,
                (const double *)&sum, gradient);
}
