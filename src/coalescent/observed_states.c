#include "coalescent/observed_states.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"

/* Ramp j rises from 0 to 1 between knots j and j + 1, in ln t. Old segments are short and lie
 * between hotspots, while young ones are long and average over them. */
static constexpr double RAMP_KNOT[RECOMBINATION_RAMP_COUNT + 1] = {-5, -2.5, 0, 2};

/* The transform is smooth and cheap, so central differences give its derivative to about 1e-9. */
static constexpr double DIFFERENCE_STEP = 1e-6;

double compute_logistic(double logit)
{
    return 1 / (1 + exp(-logit));
}

/* nullptr if the group is not fitted. */
static const double *find_group(const parameter_layout_t *layout, parameter_group_t group,
                                const double *parameter)
{
    return layout->group[group].count == 0 ? nullptr : parameter + layout->group[group].offset;
}

observation_t observation_read_parameters(observation_t fixed, const parameter_layout_t *layout,
                                          const double *parameter)
{
    const double *value = find_group(layout, PARAMETER_LN_FALSE_RATE, parameter);
    if (value != nullptr)
        fixed.false_heterozygote_rate = exp(*value);
    value = find_group(layout, PARAMETER_REPEAT, parameter);
    if (value != nullptr) {
        fixed.repeat_fraction = compute_logistic(value[REPEAT_LOGIT_FRACTION]);
        fixed.repeat_heterozygosity = exp(value[REPEAT_LN_HETEROZYGOSITY]);
        fixed.repeat_bp = exp(value[REPEAT_LN_BP]);
    }
    value = find_group(layout, PARAMETER_RECOMBINATION_RAMP, parameter);
    if (value != nullptr)
        memcpy(fixed.recombination_ramp, value, sizeof fixed.recombination_ramp);
    value = find_group(layout, PARAMETER_UNCALLABLE, parameter);
    if (value != nullptr) {
        fixed.uncallable_fraction = compute_logistic(value[UNCALLABLE_LOGIT_FRACTION]);
        fixed.uncallable_correlation_bp = exp(value[UNCALLABLE_LN_BP]);
    }
    return fixed;
}

static double evaluate_ramp(int ramp, double ln_time)
{
    double fraction = (ln_time - RAMP_KNOT[ramp]) / (RAMP_KNOT[ramp + 1] - RAMP_KNOT[ramp]);
    return fmin(fmax(fraction, 0), 1);
}

/* Each ramp at the oldest epoch of each state, less its value at t = 1. */
typedef struct {
    double value[STATES][RECOMBINATION_RAMP_COUNT];
} ramp_basis_t;

static ramp_basis_t make_ramp_basis(const grid_t *grid)
{
    ramp_basis_t basis;
    for (size_t a = 0; a < STATES; a++) {
        double ln_time = log(grid->middle[states_first_epoch(grid, a + 1) - 1]);
        for (int j = 0; j < RECOMBINATION_RAMP_COUNT; j++)
            basis.value[a][j] = evaluate_ramp(j, ln_time) - evaluate_ramp(j, 0);
    }
    return basis;
}

/* Merges the two youngest states into state 1, and makes state 0 the repeat. Every state enters
 * it at the rate flux[0], and it is left for a state drawn from the stationary distribution. */
static void insert_repeat_state(states_t *self, const observation_t *observation, double unit_bp)
{
    double first_fraction = compute_logistic(self->ln_mass[0] - self->ln_mass[1]);
    self->ln_mass[1] = log(exp(self->ln_mass[0]) + exp(self->ln_mass[1]));
    self->rate[1] += first_fraction * (self->rate[0] - self->rate[1]);
    self->flux[1] += self->flux[0];
    double ln_unique_fraction = log1p(-observation->repeat_fraction);
    for (int a = 1; a < STATES; a++)
        self->ln_mass[a] += ln_unique_fraction;
    self->ln_mass[0] = log(observation->repeat_fraction);
    self->rate[0] = observation->repeat_heterozygosity * unit_bp;
    self->flux[0] = observation->repeat_fraction * unit_bp / observation->repeat_bp;
}

/* The window after each site is cut out of the sequence, which removes more of a state the higher
 * its rate is. */
static void remove_windows(states_t *self, double window)
{
    double total = 0;
    for (int a = 0; a < STATES; a++) {
        self->ln_mass[a] -= log1p(self->rate[a] * window);
        total += exp(self->ln_mass[a]);
    }
    double ln_total = log(total);
    for (int a = 0; a < STATES; a++)
        self->ln_mass[a] -= ln_total;
}

static states_t transform_states(states_t states, observation_t observation,
                                 const ramp_basis_t *ramps, double unit_bp)
{
    double callable_fraction = 1 - observation.uncallable_fraction;
    double false_rate = observation.false_heterozygote_rate * unit_bp / callable_fraction;
    for (int a = 0; a < STATES; a++) {
        double ln_factor = 0;
        for (int j = 0; j < RECOMBINATION_RAMP_COUNT; j++)
            ln_factor += observation.recombination_ramp[j] * ramps->value[a][j];
        states.flux[a] *= exp(ln_factor);
        states.rate[a] = states.rate[a] * (1 - observation.multinucleotide_fraction) + false_rate;
    }
    if (observation.repeat_fraction > 0)
        insert_repeat_state(&states, &observation, unit_bp);
    if (observation.multinucleotide_bp > 0)
        remove_windows(&states, callable_fraction * observation.multinucleotide_bp / unit_bp);
    if (observation.uncallable_fraction > 0) {
        states.uncallable_fraction = observation.uncallable_fraction;
        states.layer_rate = unit_bp / observation.uncallable_correlation_bp;
    }
    return states;
}

void states_apply_observation(states_t *self, states_t *slope, const grid_t *grid,
                              observation_t fixed, const parameter_layout_t *layout,
                              const double *parameter)
{
    ramp_basis_t ramps = make_ramp_basis(grid);
    double shifted[MAX_PARAMETERS];
    memcpy(shifted, parameter, layout->count * sizeof *parameter);
    for (size_t k = 0; k < layout->count; k++) {
        states_t side[2];
        for (int i = 0; i < 2; i++) {
            double step = i == 0 ? DIFFERENCE_STEP : -DIFFERENCE_STEP;
            shifted[k] = parameter[k] + step;
            side[i] = *self;
            dense_add(STATE_VALUES, step, (const double *)&slope[k], (double *)&side[i]);
            side[i] = transform_states(side[i], observation_read_parameters(fixed, layout, shifted),
                                       &ramps, grid->unit_bp);
        }
        shifted[k] = parameter[k];
        slope[k] = side[0];
        dense_add(STATE_VALUES, -1, (const double *)&side[1], (double *)&slope[k]);
        dense_scale(STATE_VALUES, 1 / (2 * DIFFERENCE_STEP), (double *)&slope[k]);
    }
    *self = transform_states(*self, observation_read_parameters(fixed, layout, parameter), &ramps,
                             grid->unit_bp);
}
