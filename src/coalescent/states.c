#include "coalescent/states.h"

#include <math.h>
#include <string.h>

/* Pairs carry negligible information on younger times, so those share the first state. */
static constexpr double YOUNGEST_RESOLVED = 0.99e-3;

/* In a diverse species those times span hundreds of generations, and one state could not represent
 * the runs of homozygosity after a crash. The youngest states then divide their epochs evenly. */
static constexpr size_t MIN_DIVERSE_EPOCHS = 28;
static constexpr size_t EPOCHS_PER_WIDE_STATE = 6;

/* The last epoch is given an end, at which survival is negligible. */
static constexpr double LAST_HAZARD = 60;

typedef struct {
    double mean_wait[MAX_EPOCHS]; /* 1/λ */
    double width[MAX_EPOCHS];
    double hazard[MAX_EPOCHS]; /* λ width, whose derivative in x is -hazard */
    double rho;
    size_t rho_index;
    const double *within_x;
} epochs_t;

size_t states_first_epoch(const grid_t *grid, size_t state)
{
    size_t skipped = 0;
    while (skipped < grid->epoch_count - STATES && grid->edge[skipped + 1] < YOUNGEST_RESOLVED)
        skipped++;
    size_t wide_count = skipped < MIN_DIVERSE_EPOCHS ? 1 : skipped / EPOCHS_PER_WIDE_STATE;
    size_t first_narrow = state > wide_count ? state : wide_count;
    size_t epoch = skipped + first_narrow * (grid->epoch_count - skipped) / STATES;
    return state < wide_count ? epoch * state / wide_count : epoch;
}

/* The mass and mean time of state `a`, which contains the epochs [first, end). With S the survival
 * from its start, the mean is start + (∫S dt - width S_end) / (1 - S_end). */
static void fill_mass_and_rate(states_t *self, states_t *slope, const grid_t *grid,
                               const epochs_t *epochs, size_t a, size_t first, size_t end)
{
    double before = 0, within = 0, width = 0, area = 0, area_of[MAX_EPOCHS], area_slope[MAX_EPOCHS];
    for (size_t k = 0; k < first; k++) {
        before += epochs->hazard[k];
        slope[k].ln_mass[a] = epochs->hazard[k];
    }
    for (size_t k = first; k < end; k++) {
        area_of[k] = -exp(-within) * expm1(-epochs->hazard[k]) * epochs->mean_wait[k];
        within += epochs->hazard[k];
        area_slope[k] = area_of[k] - epochs->width[k] * exp(-within);
        width += epochs->width[k];
        area += area_of[k];
    }
    double survival = exp(-within), fraction = -expm1(-within);
    double excess = (area - width * survival) / fraction;
    self->ln_mass[a] = log(fraction) - before;
    self->rate[a] = grid->edge[first] + excess;
    for (size_t k = first; k < end; k++) {
        double hazard = epochs->hazard[k];
        area -= area_of[k];
        slope[k].ln_mass[a] = -hazard * survival / fraction;
        slope[k].rate[a] =
            (area_slope[k] + hazard * (area + (excess - width) * survival)) / fraction;
    }
}

/* The flux is ρ ∫λg dt = ρ λ (Δt - Δg)/(λ + λ_own), where g' = 1 - (λ + λ_own) g and g(0) = 0. This
 * adds epoch k to state `a`, advancing g and its derivatives. */
static void add_flux(states_t *self, states_t *slope, const epochs_t *epochs, size_t a, size_t k,
                     double *g, double *g_slope)
{
    double fraction = epochs->within_x == nullptr
                          ? 0.5
                          : 1 / (1 + epochs->mean_wait[k] * exp(-epochs->within_x[k]));
    double response = epochs->within_x == nullptr ? 1 : fraction; /* -d ln(λ + λ_own)/dx */
    double hazard = epochs->hazard[k] / fraction, scale = epochs->rho * fraction;
    double decayed = -expm1(-hazard), retained = 1 - decayed,
           increment = decayed * fraction * epochs->mean_wait[k];
    double flux = scale * (epochs->width[k] - increment + decayed * *g);
    for (size_t j = 0; j < k; j++) {
        slope[j].flux[a] += scale * decayed * g_slope[j];
        g_slope[j] *= retained;
    }
    g_slope[k] = response * ((hazard * *g - epochs->width[k]) * retained + increment);
    slope[k].flux[a] -= scale * g_slope[k] + (1 - response) * flux;
    slope[epochs->rho_index].flux[a] += flux;
    self->flux[a] += flux;
    *g = *g * retained + increment;
}

void states_init(states_t *self, states_t *slope, const grid_t *grid,
                 const parameter_layout_t *layout, const double *parameter, const double *within_x)
{
    size_t rho_index = layout->group[PARAMETER_LN_RHO].offset;
    epochs_t epochs = {
        .rho = exp(parameter[rho_index]), .rho_index = rho_index, .within_x = within_x};
    for (size_t k = 0; k < grid->epoch_count; k++) {
        epochs.mean_wait[k] = exp(parameter[k]);
        epochs.width[k] = k + 1 < grid->epoch_count ? grid->edge[k + 1] - grid->edge[k]
                                                    : LAST_HAZARD * epochs.mean_wait[k];
        epochs.hazard[k] = epochs.width[k] / epochs.mean_wait[k];
    }
    *self = (states_t){};
    memset(slope, 0, layout->count * sizeof *slope);
    double g = 0, g_slope[MAX_EPOCHS] = {};
    for (size_t a = 0; a < STATES; a++) {
        size_t first = states_first_epoch(grid, a), end = states_first_epoch(grid, a + 1);
        fill_mass_and_rate(self, slope, grid, &epochs, a, first, end);
        for (size_t k = first; k < end && a + 1 < STATES; k++) /* nothing lies above the last */
            add_flux(self, slope, &epochs, a, k, &g, g_slope);
    }
}
