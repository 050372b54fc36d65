/* The change-point energy under rank-one updates. M⁻¹ is kept in double: switching off a shape that
 * the data pin down cancels five digits or more. */
#include <math.h>

#include "demography/priors/changepoints.h"

/* The algebra takes the widest vectors of doubles. The vectors of floats hold one lane a state. */
static constexpr int LANES = SIMD_LANES / 2;
#undef SIMD_LANES
#define SIMD_LANES 4
#include "base/simd.h"

typedef double vd __attribute__((vector_size(8 * LANES), may_alias));
typedef double by_state_t __attribute__((vector_size(8 * CHANGE_STATES), aligned(8), may_alias));

/* Likelihood ratios are capped at the exponential of this, to fit a float. Only a configuration
 * that is itself vanishingly improbable can meet the cap. */
static constexpr float MAX_GAIN = 80;
static constexpr double MAX_DETERMINANT = 1e100; /* beyond it, the factor moves into the log */

static const by_state_t ONE_OF[CHANGE_STATES] = {
    {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};

SIMD_INLINE double vd_sum(vd x)
{
    double sum = x[0];
    for (int lane = 1; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

/* `vectors` adjacent vectors of M⁻¹ u, in registers: it is a constant wherever this is inlined. */
SIMD_INLINE void multiply_columns(changepoints_t *self, const double *u, size_t first,
                                  size_t vectors)
{
    vd sum[8] = {{}};
    const double *row = self->inverse + first * LANES;
    for (size_t i = 0; i < self->rank; i++, row += self->stride) {
        for (size_t v = 0; v < vectors; v++)
            sum[v] += u[i] * ((const vd *)row)[v];
    }
    for (size_t v = 0; v < vectors; v++)
        ((vd *)self->inverse_product)[first + v] = sum[v];
}

/* Subtracts those columns of factor × (M⁻¹ u)(M⁻¹ u)ᵀ. */
SIMD_INLINE void update_columns(changepoints_t *self, double factor, size_t first, size_t vectors)
{
    size_t rank = self->rank, stride = self->stride;
    vd scaled[8];
    for (size_t v = 0; v < vectors; v++)
        scaled[v] = factor * ((const vd *)self->inverse_product)[first + v];
    double *row = self->inverse + first * LANES;
    for (size_t i = 0; i < rank; i++, row += stride) {
        double inverse_product = self->inverse_product[i];
        for (size_t v = 0; v < vectors; v++)
            ((vd *)row)[v] -= inverse_product * scaled[v];
    }
}

SIMD_INLINE size_t count_vectors(const changepoints_t *self)
{
    return (self->rank + LANES - 1) / LANES;
}

/* Covers a row with calls whose last argument is a constant. */
#define OVER_COLUMNS(function, self, argument)                                                     \
    for (size_t first = 0, count = count_vectors(self); first < count; first += 8) {               \
        switch (count - first) {                                                                   \
        case 1:                                                                                    \
            function(self, argument, first, 1);                                                    \
            break;                                                                                 \
        case 2:                                                                                    \
            function(self, argument, first, 2);                                                    \
            break;                                                                                 \
        case 3:                                                                                    \
            function(self, argument, first, 3);                                                    \
            break;                                                                                 \
        case 4:                                                                                    \
            function(self, argument, first, 4);                                                    \
            break;                                                                                 \
        case 5:                                                                                    \
            function(self, argument, first, 5);                                                    \
            break;                                                                                 \
        case 6:                                                                                    \
            function(self, argument, first, 6);                                                    \
            break;                                                                                 \
        case 7:                                                                                    \
            function(self, argument, first, 7);                                                    \
            break;                                                                                 \
        default:                                                                                   \
            function(self, argument, first, 8);                                                    \
        }                                                                                          \
    }

SIMD_INLINE double compute_dot(const changepoints_t *self, const double *x, const double *y)
{
    vd sum = {};
    for (size_t v = 0; v < count_vectors(self); v++)
        sum += ((const vd *)x)[v] * ((const vd *)y)[v];
    return vd_sum(sum);
}

static void apply_inverse(changepoints_t *self, size_t position)
{
    const double *u = self->projection + position * self->stride;
    OVER_COLUMNS(multiply_columns, self, u)
    self->precision = compute_dot(self, u, self->inverse_product);
    self->score = compute_dot(self, u, self->residual);
}

/* Adds `extra` to the variance at the position of the last apply_inverse() (Sherman and Morrison).
 */
static void add_variance(changepoints_t *self, double extra)
{
    double growth = 1 + extra * self->precision, factor = extra / growth;
    OVER_COLUMNS(update_columns, self, factor)
    for (size_t v = 0; v < count_vectors(self); v++)
        ((vd *)self->residual)[v] -= factor * self->score * ((const vd *)self->inverse_product)[v];
    self->determinant *= growth;
    if (self->determinant > MAX_DETERMINANT || self->determinant < 1 / MAX_DETERMINANT) {
        self->ln_determinant += log(self->determinant);
        self->determinant = 1;
    }
}

static void load_configuration(void *context, const uint8_t *x)
{
    changepoints_t *self = context;
    memset(self->inverse, 0, self->stride * self->stride * sizeof *self->inverse);
    for (size_t i = 0; i < self->rank; i++)
        self->inverse[i * self->stride + i] = 1;
    memcpy(self->residual, self->target, sizeof self->residual);
    self->determinant = 1;
    self->ln_determinant = 0;
    apply_inverse(self, self->length);
    add_variance(self, 1);

    for (size_t f = 0; f < CHANGE_FAMILIES; f++)
        memcpy(self->count[f], self->family[f].concentration, sizeof self->count[f]);
    for (size_t p = 0; p < self->length; p++) {
        size_t f = self->family_of[p];
        self->count[f][x[p]]++;
        if (x[p] != 0) {
            apply_inverse(self, p);
            add_variance(self, self->variance[p][x[p]]);
        }
    }
}

static double compute_energy(void *context, __attribute__((unused)) const uint8_t *x)
{
    const changepoints_t *self = context;
    return (compute_dot(self, self->target, self->residual) + self->ln_determinant +
            log(self->determinant)) /
           2;
}

/* With s and q the position's precision and score, adding v to its variance lowers the energy by
 * ½ v q²/(1 + v s) - ½ ln(1 + v s). */
static void compute_conditional(void *context, const uint8_t *x, size_t position, double weight,
                                double *probability)
{
    changepoints_t *self = context;
    size_t f = self->family_of[position], state = x[position];
    const double *variance = self->variance[position];
    by_state_t extra = *(const by_state_t *)variance - variance[state];
    by_state_t others = *(const by_state_t *)self->count[f] - ONE_OF[state];
    apply_inverse(self, position);

    vf growth = __builtin_convertvector(1 + extra * self->precision, vf);
    vf explained = __builtin_convertvector(extra * (self->score * self->score), vf) / growth;
    vf gain = (explained - vf_log(growth)) * (float)(weight / 2);
    vf likelihood = vf_exp(vf_min(gain, vf_splat(MAX_GAIN)));
    *(by_state_t *)probability = others * __builtin_convertvector(likelihood, by_state_t);
}

static void change_state(void *context, const uint8_t *x, size_t position, uint8_t state)
{
    changepoints_t *self = context;
    size_t f = self->family_of[position];
    const double *variance = self->variance[position];
    add_variance(self, variance[state] - variance[x[position]]);
    *(by_state_t *)self->count[f] += ONE_OF[state] - ONE_OF[x[position]];
}

const model_t ISA_NAME(changepoints_kernels) = {.load = load_configuration,
                                                .energy = compute_energy,
                                                .conditional = compute_conditional,
                                                .change = change_state};
