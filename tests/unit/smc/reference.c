#include "reference.h"

#include "support/history.h"
#include <math.h>
#include <string.h>

typedef struct {
    size_t state_count;
    double jump[MAX_CHAIN_STATES][MAX_CHAIN_STATES]; /* the rate from a to b */
    double exit_rate[MAX_CHAIN_STATES], site_rate[MAX_CHAIN_STATES];
    double max_rate;
} process_t;

/* The probabilities after `distance`, with no heterozygous site if `is_called`: a Taylor series
 * over slices short enough for it. */
static void propagate_probabilities(const process_t *process, double distance, bool is_called,
                                    double *p)
{
    size_t n = process->state_count, slice_count = (size_t)(distance * process->max_rate / 2) + 1;
    for (size_t slice = 0; slice < slice_count; slice++) {
        double term[MAX_CHAIN_STATES], next[MAX_CHAIN_STATES];
        memcpy(term, p, sizeof term);
        for (int order = 1; order < 24; order++) {
            for (size_t b = 0; b < n; b++)
                next[b] =
                    -term[b] * (process->exit_rate[b] + (is_called ? process->site_rate[b] : 0));
            for (size_t a = 0; a < n; a++)
                for (size_t b = 0; b < n; b++)
                    next[b] += term[a] * process->jump[a][b];
            for (size_t b = 0; b < n; b++) {
                term[b] = next[b] * distance / (double)slice_count / order;
                p[b] += term[b];
            }
        }
    }
}

static void apply_site(const process_t *process, double bin, double *p)
{
    double without_site[MAX_CHAIN_STATES];
    memcpy(without_site, p, sizeof without_site);
    propagate_probabilities(process, bin, false, p);
    propagate_probabilities(process, bin, true, without_site);
    for (size_t a = 0; a < process->state_count; a++)
        p[a] = bin > 0 ? p[a] - without_site[a] : p[a] * process->site_rate[a];
}

/* Also sets `p` to the stationary distribution. */
static void build_process(process_t *process, const states_t *states, double *p)
{
    double layer_mass[] = {1 - states->uncallable_fraction, states->uncallable_fraction};
    process->state_count = layer_mass[1] > 0 ? 2 * STATES : STATES;
    for (size_t i = 0; i < process->state_count; i++) {
        size_t a = i % STATES, layer = i / STATES;
        p[i] = exp(states->ln_mass[a]) * layer_mass[layer];
        process->site_rate[i] = layer == 0 ? states->rate[a] : 0;
        for (size_t b = 0; b < STATES; b++) {
            double upward = states->flux[a] * exp(states->ln_mass[b] - states->ln_mass[a]);
            process->jump[i][layer * STATES + b] = b > a ? upward : b < a ? states->flux[b] : 0;
        }
        process->jump[i][(1 - layer) * STATES + a] = states->layer_rate * layer_mass[1 - layer];
        for (size_t j = 0; j < process->state_count; j++)
            process->exit_rate[i] += process->jump[i][j];
        process->max_rate = fmax(process->max_rate, process->exit_rate[i] + process->site_rate[i]);
    }
}

double compute_reference_ln_likelihood(const states_t *states, double bin, const scan_step_t *step,
                                       size_t step_count)
{
    process_t process = {};
    double p[MAX_CHAIN_STATES] = {}, ln_likelihood = 0;
    build_process(&process, states, p);
    for (size_t i = 0; i < step_count; i++) {
        propagate_probabilities(&process, step[i].distance, step[i].kind != TRACK_UNCALLED_GAP, p);
        if (step[i].kind == TRACK_HETEROZYGOUS)
            apply_site(&process, bin, p);
        double total = 0;
        for (size_t a = 0; a < process.state_count; a++)
            total += p[a];
        for (size_t a = 0; a < process.state_count; a++)
            p[a] /= total;
        ln_likelihood += log(total);
    }
    return ln_likelihood;
}
