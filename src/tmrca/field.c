#include "tmrca/field.h"

#include <math.h>

static const field_vector_t LOWEST = {-5, -2}, HIGHEST = {2, 0};

/* ---- the perturbation ---- */

static double digamma(double x)
{
    double step = 1e-4 * x;
    return (lgamma(x + step) - lgamma(x - step)) / (2 * step);
}

static double compute_density(belief_t belief, double t)
{
    return exp(belief.alpha * log(belief.beta * t) - belief.beta * t - lgamma(belief.alpha)) / t;
}

typedef struct {
    double mass, sinh_mass; /* ∫ f(s) ds and e^-to ∫ sinh(s) f(s) ds */
} integrals_t;

/* Simpson's rule over (from, to), in panels short enough for the factor e^(s - to). */
static integrals_t integrate(belief_t belief, double from, double to)
{
    int points = 2 * (int)ceil((to - from) / 0.25);
    double step = (to - from) / points;
    integrals_t sum = {};
    for (int i = 0; i <= points; i++) {
        double s = from + i * step;
        double weight = i == 0 || i == points ? 1 : 2 + 2 * (i % 2);
        double mass = weight * step / 3 * compute_density(belief, s);
        sum.mass += mass;
        sum.sinh_mass -= mass * exp(s - to) * expm1(-2 * s) / 2;
    }
    return sum;
}

void field_perturbation(belief_t belief, perturbation_t *out)
{
    /* Beyond these times the density of ln t is below e^-25 of its peak. */
    double reach = 25 / belief.alpha + sqrt(50 / belief.alpha);
    double step = (reach + log1p(reach)) / (FIELD_TIMES - 1);
    for (int i = 0; i < FIELD_TIMES; i++)
        out->time[i] = belief.alpha / belief.beta * exp(i * step - reach);

    double mass[FIELD_TIMES] = {};
    out->change[0] = 0;
    for (int i = 1; i < FIELD_TIMES; i++) {
        integrals_t part = integrate(belief, out->time[i - 1], out->time[i]);
        mass[i] = part.mass;
        out->change[i] = out->change[i - 1] * exp(out->time[i - 1] - out->time[i]) + part.sinh_mass;
    }
    double tail = 0;
    for (int i = FIELD_TIMES - 1; i >= 0; i--) {
        double t = out->time[i], joined = -expm1(-2 * t);
        out->change[i] += joined / 2 * tail - (t / 2 + joined / 4) * compute_density(belief, t);
        tail += mass[i];
    }
}

/* ---- the grid ---- */

belief_t field_belief(field_vector_t point)
{
    double alpha = exp10(-2 * point.cv);
    return (belief_t){alpha, alpha * exp10(-point.mean)};
}

static field_vector_t get_point(belief_t belief)
{
    return (field_vector_t){log10(belief.alpha / belief.beta), -log10(belief.alpha) / 2};
}

field_vector_t field_project(belief_t belief)
{
    perturbation_t d;
    field_perturbation(belief, &d);

    /* The normal equations, with m and c the derivatives of f by ln mean and by ln CV. */
    double psi = digamma(belief.alpha);
    double mm = 0, mc = 0, cc = 0, md = 0, cd = 0;
    for (int i = 0; i < FIELD_TIMES; i++) {
        double t = d.time[i],
               f = compute_density(belief, t); /* t is also the weight: dt = t d(ln t) */
        double m = f * (belief.beta * t - belief.alpha);
        double c = 2 * (m - f * belief.alpha * (log(belief.beta * t) - psi));
        mm += t * m * m;
        mc += t * m * c;
        cc += t * c * c;
        md += t * m * d.change[i];
        cd += t * c * d.change[i];
    }
    double scale = M_LOG10E / (mm * cc - mc * mc);
    return (field_vector_t){scale * (cc * md - mc * cd), scale * (mm * cd - mc * md)};
}

field_vector_t field_node(int mean_index, int cv_index)
{
    return (field_vector_t){LOWEST.mean +
                                (HIGHEST.mean - LOWEST.mean) * mean_index / (FIELD_MEANS - 1),
                            LOWEST.cv + (HIGHEST.cv - LOWEST.cv) * cv_index / (FIELD_CVS - 1)};
}

void field_init(field_t *self)
{
    for (int i = 0; i < FIELD_MEANS; i++)
        for (int j = 0; j < FIELD_CVS; j++)
            self->velocity[i][j] = field_project(field_belief(field_node(i, j)));
}

/* The cell that holds x on an axis of `nodes`, and the fraction of the way across it. */
static int locate(double x, double lowest, double highest, int nodes, double *fraction)
{
    double position = (fmin(fmax(x, lowest), highest) - lowest) / (highest - lowest) * (nodes - 1);
    int cell = (int)fmin(position, nodes - 2);
    *fraction = position - cell;
    return cell;
}

static field_vector_t blend(field_vector_t a, field_vector_t b, double fraction)
{
    return (field_vector_t){a.mean + fraction * (b.mean - a.mean), a.cv + fraction * (b.cv - a.cv)};
}

field_vector_t field_lookup(const field_t *self, field_vector_t point)
{
    double s, t;
    int i = locate(point.mean, LOWEST.mean, HIGHEST.mean, FIELD_MEANS, &s);
    int j = locate(point.cv, LOWEST.cv, HIGHEST.cv, FIELD_CVS, &t);
    return blend(blend(self->velocity[i][j], self->velocity[i][j + 1], t),
                 blend(self->velocity[i + 1][j], self->velocity[i + 1][j + 1], t), s);
}

belief_t field_advance(const field_t *self, belief_t belief, double distance)
{
    const double longest_move = 0.004; /* in log10, for each of Euler's steps */
    while (distance > 0) {
        field_vector_t point = get_point(belief), velocity = field_lookup(self, point);
        double step = fmin(distance, longest_move / hypot(velocity.mean, velocity.cv));
        point.mean += step * velocity.mean;
        point.cv += step * velocity.cv;
        belief = field_belief(point);
        distance -= step;
    }
    return belief;
}
