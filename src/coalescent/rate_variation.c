#include "coalescent/rate_variation.h"

#include <math.h>
#include <string.h>

/* The trapezoid rule over the standard normal, from -4 to 4. */
static constexpr int NODE_COUNT = 17;
static constexpr double NODE_SPACING = 0.5;

typedef struct {
    const grid_t *grid;
    double coalescence_rate[MAX_EPOCHS];
    double hazard[MAX_EPOCHS]; /* up to each edge */
    double inverse_factor[NODE_COUNT], ln_weight[NODE_COUNT];
} mixture_t;

/* -ln E[exp(-H(time / u))], and its derivative in x. */
static double compute_apparent_hazard(const mixture_t *self, double time, double *slope)
{
    const grid_t *grid = self->grid;
    double weight[NODE_COUNT], last_hazard[NODE_COUNT], max_ln_weight = -INFINITY, total = 0;
    size_t epoch[NODE_COUNT], k = 0;
    for (int node = 0; node < NODE_COUNT; node++) { /* in increasing time */
        double true_time = time * self->inverse_factor[node];
        while (k + 1 < grid->epoch_count && grid->edge[k + 1] <= true_time)
            k++;
        epoch[node] = k;
        last_hazard[node] = (true_time - grid->edge[k]) * self->coalescence_rate[k];
        weight[node] = self->ln_weight[node] - self->hazard[k] - last_hazard[node];
        max_ln_weight = fmax(max_ln_weight, weight[node]);
    }
    for (int node = 0; node < NODE_COUNT; node++) {
        weight[node] = exp(weight[node] - max_ln_weight);
        total += weight[node];
    }
    memset(slope, 0, grid->epoch_count * sizeof *slope);
    for (int node = 0; node < NODE_COUNT; node++) {
        double probability = weight[node] / total;
        for (size_t i = 0; i < epoch[node]; i++)
            slope[i] -= probability * (self->hazard[i + 1] - self->hazard[i]);
        slope[epoch[node]] -= probability * last_hazard[node];
    }
    return -max_ln_weight - log(total);
}

static mixture_t make_mixture(const grid_t *grid, const double *x, double ln_sd)
{
    mixture_t self = {.grid = grid};
    for (size_t k = 0; k < grid->epoch_count; k++) {
        self.coalescence_rate[k] = exp(-x[k]);
        if (k > 0)
            self.hazard[k] = self.hazard[k - 1] +
                             (grid->edge[k] - grid->edge[k - 1]) * self.coalescence_rate[k - 1];
    }
    double total = 0;
    for (int node = 0; node < NODE_COUNT; node++) {
        double z = (node - (NODE_COUNT - 1) / 2.0) * NODE_SPACING;
        self.inverse_factor[node] = exp(ln_sd * z + ln_sd * ln_sd / 2);
        self.ln_weight[node] = -z * z / 2;
        total += exp(self.ln_weight[node]);
    }
    for (int node = 0; node < NODE_COUNT; node++)
        self.ln_weight[node] -= log(total);
    return self;
}

void compute_apparent_history(const grid_t *grid, const double *x, double ln_sd, double *apparent_x,
                              double *jacobian)
{
    size_t count = grid->epoch_count;
    mixture_t mixture = make_mixture(grid, x, ln_sd);
    double start_hazard = 0, start_slope[MAX_EPOCHS] = {}, end_slope[MAX_EPOCHS];
    for (size_t k = 0; k < count; k++) {
        /* The last epoch has no end, and takes the rate of an interval as wide as the others. */
        double end = k + 1 < count ? grid->edge[k + 1] : pow(grid->edge[k], 2) / grid->edge[k - 1];
        double end_hazard = compute_apparent_hazard(&mixture, end, end_slope);
        apparent_x[k] = log((end - grid->edge[k]) / (end_hazard - start_hazard));
        for (size_t i = 0; i < count; i++)
            jacobian[i * count + k] = (start_slope[i] - end_slope[i]) / (end_hazard - start_hazard);
        start_hazard = end_hazard;
        memcpy(start_slope, end_slope, count * sizeof *end_slope);
    }
}
