/* The flow field: how recombination changes a gamma belief about a coalescence time. Time is in 2N
 * generations and distance in 1/ρ bases, so nothing here depends on the data. The build turns the
 * field into the maps of tmrca/maps.h; the program itself needs only those. */
#pragma once

typedef struct {
    double alpha, beta; /* shape and rate */
} belief_t;

static constexpr int FIELD_TIMES = 400;
static constexpr int FIELD_MEANS = 51;
static constexpr int FIELD_CVS = 50;

/* The rate at which the SMC' changes the belief's density f, at times that span its support:
 *
 *     D(t) = e^-t ∫_0^t sinh(s) f(s) ds + ½(1 - e^-2t) ∫_t^∞ f(s) ds - (t/2 + (1 - e^-2t)/4) f(t)
 */
typedef struct {
    double time[FIELD_TIMES]; /* evenly spaced in ln t */
    double change[FIELD_TIMES];
} perturbation_t;

void field_perturbation(belief_t belief, perturbation_t *out);

/* A point of the plane (log10 mean, log10 CV), or a velocity in it. */
typedef struct {
    double mean, cv;
} field_vector_t;

belief_t field_belief(field_vector_t point);

/* The movement among gamma distributions that is closest to D, by least squares. */
field_vector_t field_project(belief_t belief);

/* Means run from 1e-5 to 100 and CVs from 0.01 to 1. */
typedef struct {
    field_vector_t velocity[FIELD_MEANS][FIELD_CVS];
} field_t;

field_vector_t field_node(int mean_index, int cv_index);
void field_init(field_t *self);

/* Bilinear; a point outside the grid takes the value at the nearest edge. */
field_vector_t field_lookup(const field_t *self, field_vector_t point);

/* The belief after `distance` with no data. Entropy clipping is left to the filter: it would put a
 * kink in the maps, which interpolation turns into a bias. */
belief_t field_advance(const field_t *self, belief_t belief, double distance);
