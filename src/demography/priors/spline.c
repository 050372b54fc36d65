#include "demography/priors/spline.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "demography/priors/smooth.h"

/* Knots stand at the middles of epochs 1, 5, 9, .... The rate is constant beyond them. */
static constexpr int FIRST_KNOT = 1;
static constexpr int KNOT_SPACING = 4;
static constexpr int MAX_KNOTS = MAX_EPOCHS / KNOT_SPACING;
static constexpr int MAX_ITERATIONS = 30;
static constexpr double TOLERANCE = 0.01; /* in any parameter */

/* The curve is evaluated on complex parameters: for f analytic, Im f(θ + ih)/h is its derivative
 * to rounding error when h is tiny (Squire and Trapp 1998). */
typedef double complex dual_t;
static constexpr double PROBE = 1e-30;

typedef struct {
    double time, ln_time;
    dual_t rate, hazard;
    dual_t height, slope; /* ln Λ, and d ln Λ / d ln t */
} knot_t;

static size_t count_knots(const grid_t *grid)
{
    return (grid->epoch_count - 1 - FIRST_KNOT) / KNOT_SPACING + 1;
}

static void set_knots(const grid_t *grid, const dual_t *theta, knot_t *knot)
{
    for (size_t i = 0; i < count_knots(grid); i++) {
        size_t epoch = FIRST_KNOT + i * KNOT_SPACING;
        knot_t *here = &knot[i];
        here->time = grid->middle[epoch];
        here->ln_time = log(here->time);
        here->rate = cexp(-theta[epoch]);
        here->hazard = here->rate * here->time;
        if (i > 0)
            here->hazard = knot[i - 1].hazard +
                           (here->time - knot[i - 1].time) * cexp(-theta[epoch - KNOT_SPACING / 2]);
        here->height = clog(here->hazard);
        here->slope = here->rate * here->time / here->hazard;
    }
}

static dual_t interpolate_height(const knot_t *left, const knot_t *right, double ln_time)
{
    double width = right->ln_time - left->ln_time, u = (ln_time - left->ln_time) / width;
    dual_t rise = right->height - left->height, secant = rise / width;
    dual_t numerator = secant * u * u + left->slope * u * (1 - u);
    dual_t denominator = secant + (left->slope + right->slope - 2 * secant) * u * (1 - u);
    return left->height + rise * numerator / denominator;
}

static dual_t evaluate_hazard(const grid_t *grid, const knot_t *knot, double time)
{
    size_t next = 0;
    while (next < count_knots(grid) && knot[next].time < time)
        next++;
    if (next > 0 && next < count_knots(grid))
        return cexp(interpolate_height(&knot[next - 1], &knot[next], log(time)));
    const knot_t *end = &knot[next == 0 ? 0 : count_knots(grid) - 1];
    return end->hazard + end->rate * (time - end->time);
}

/* An epoch's x is that of its mean rate, so the fit sees the spline's own Λ at every edge. */
static void evaluate(const grid_t *grid, const dual_t *theta, dual_t *x)
{
    knot_t knot[MAX_KNOTS];
    set_knots(grid, theta, knot);
    dual_t before = 0;
    for (size_t k = 0; k + 1 < grid->epoch_count; k++) {
        dual_t after = evaluate_hazard(grid, knot, grid->edge[k + 1]);
        x[k] = -clog((after - before) / (grid->edge[k + 1] - grid->edge[k]));
        before = after;
    }
    x[grid->epoch_count - 1] = -clog(knot[count_knots(grid) - 1].rate);
}

void spline_curve(const grid_t *grid, const double *theta, double *x, double *jacobian)
{
    const size_t epoch_count = grid->epoch_count;
    dual_t probed[MAX_EPOCHS], curve[MAX_EPOCHS];
    for (size_t j = 0; j < epoch_count; j++)
        probed[j] = theta[j];
    memset(jacobian, 0, epoch_count * epoch_count * sizeof *jacobian);
    for (size_t i = 0; i < 2 * count_knots(grid) - 1; i++) {
        size_t j = FIRST_KNOT + i * (KNOT_SPACING / 2);
        probed[j] = theta[j] + PROBE * I;
        evaluate(grid, probed, curve);
        probed[j] = theta[j];
        for (size_t k = 0; k < epoch_count; k++) {
            x[k] = creal(curve[k]);
            jacobian[k * epoch_count + j] = cimag(curve[k]) / PROBE;
        }
    }
}

/* The tangent at θ, and under it the likelihood of θ. */
static void linearise(const gaussian_likelihood_t *summary, const double *theta, tangent_t *tangent,
                      gaussian_likelihood_t *of_theta)
{
    const size_t epoch_count = summary->grid.epoch_count;
    const double *basis = summary->basis, *jacobian = tangent->jacobian;
    double moved[MAX_EPOCHS];
    spline_curve(&summary->grid, theta, tangent->offset, tangent->jacobian);
    dense_apply(epoch_count, epoch_count, jacobian, theta, moved);
    dense_add(epoch_count, -1, moved, tangent->offset);

    *of_theta = *summary;
    dense_product(DENSE_AB, summary->rank, epoch_count, epoch_count, basis, jacobian,
                  of_theta->basis);
    dense_apply(summary->rank, epoch_count, basis, tangent->offset, moved);
    dense_add(summary->rank, -1, moved, of_theta->target);
}

/* Moves θ toward the posterior mean, by at most 1 in any entry. Returns the distance before the
 * move. */
static double move_toward_mean(size_t epoch_count, double *theta, const gp_posterior_t *gp)
{
    double step[MAX_EPOCHS], largest = 0;
    dense_apply_transposed(GP_COMPONENTS, MAX_EPOCHS, (const double *)gp->mean, gp->weight, step);
    dense_add(epoch_count, -1, theta, step);
    for (size_t j = 0; j < epoch_count; j++)
        largest = fmax(largest, fabs(step[j]));
    dense_add(epoch_count, 1 / fmax(largest, 1), step, theta);
    return largest;
}

/* Laplace's approximation, by Gauss-Newton steps. */
status_t spline_infer(inference_t *inference, error_info_t *error)
{
    const gaussian_likelihood_t *summary = inference->mixture.summary;
    gaussian_likelihood_t of_theta;
    tangent_t tangent;
    gp_posterior_t gp = {};
    double theta[MAX_EPOCHS];
    memcpy(theta, summary->centre, sizeof theta);
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        linearise(summary, theta, &tangent, &of_theta);
        TRY(gp_compute_posterior(&gp, &of_theta, inference->request->kernel, error));
        if (move_toward_mean(inference->mixture.summary->grid.epoch_count, theta, &gp) < TOLERANCE)
            break;
    }
    inference->mixture.posterior->ln_evidence = gp.ln_evidence;
    return smooth_add(inference, &gp, &tangent, 1, error);
}
