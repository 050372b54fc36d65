#include "tmrca/chains.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/dense.h"
#include "smc/pair_hmm.h"
#include "smc/thinning.h"

/* These tell how much of the genome is cut out as short uncalled gaps. */
static constexpr int SAMPLED_INDIVIDUALS = 16;

struct chain_set {
    const exact_model_t *model;
    uint32_t bin_bp;
    double called_fraction;
    pthread_mutex_t lock; /* guards the rest */
    exact_chain_t *chain[MAX_RATE_CLASS - MIN_RATE_CLASS + 1];
    pair_hmm_t *hmm; /* scratch */
    arena_t arena;
};

double exact_model_get_rate(const exact_model_t *self, int rate_class)
{
    double mutation_rate = 1 / (2 * self->grid->unit_gen * self->grid->unit_bp);
    return self->rho * mutation_rate * exp2(rate_class / 2.0);
}

uint32_t exact_model_count_bases(const exact_model_t *self, double units)
{
    return (uint32_t)fmin(ceil(units * self->grid->unit_bp), UINT32_MAX);
}

/* Short gaps are cut out of a sequence, which leaves more recombination to each called base. */
static status_t measure_called_fraction(chain_set_t *self, const decode_request_t *request,
                                        track_t *track, error_info_t *error)
{
    const cohort_t *cohort = request->cohort;
    size_t stride = divide_up(cohort->individual_count, SAMPLED_INDIVIDUALS);
    double called_bp = 1, covered_bp = 1;
    for (size_t r = 0; r < request->range_count; r++) {
        cohort_range_t range = request->range[r];
        track_request_t whole = {.contig = range.contig,
                                 .start = range.start,
                                 .end = range.end,
                                 .min_uncalled_gap_bp =
                                     exact_model_count_bases(self->model, SCAN_MIN_UNCALLED_GAP)};
        for (uint32_t i = 0; i < cohort->individual_count; i += stride) {
            TRY(track_fill(track, cohort, (pair_t){2 * i, 2 * i + 1}, &whole, error));
            for (size_t s = 0, from = range.start; s < track->step_count; s++) {
                track_step_t step = track->step[s];
                bool is_site = step.kind == TRACK_HETEROZYGOUS;
                called_bp += step.called_bp + (is_site ? (double)max_size(cohort->bin_bp, 1) : 0);
                covered_bp += step.kind == TRACK_UNCALLED_GAP ? 0 : (double)(step.position - from);
                from = step.position;
            }
        }
    }
    self->called_fraction = called_bp / covered_bp;
    return STATUS_OK;
}

status_t chain_set_create(chain_set_t **self, const exact_model_t *model,
                          const decode_request_t *request, error_info_t *error)
{
    chain_set_t *set = *self = malloc(sizeof *set);
    if (set == nullptr)
        return set_memory_error(error);
    *set = (chain_set_t){
        .model = model, .bin_bp = request->cohort->bin_bp, .lock = PTHREAD_MUTEX_INITIALIZER};
    set->hmm = arena_array(&set->arena, pair_hmm_t, 1);
    if (set->hmm == nullptr)
        return set_memory_error(error);
    track_t track = {};
    status_t status = measure_called_fraction(set, request, &track, error);
    track_free(&track);
    return status;
}

/* The first and last times are open-ended, and each gets the edge that centres it on its mean.
 * `states` are the coalescent's, before the observation model. */
static void set_edges(exact_chain_t *chain, const states_t *states, const grid_t *grid,
                      bool has_repeat_state)
{
    double edge[STATES + 1], mass = 0, time = 0;
    size_t first = has_repeat_state;
    for (size_t a = 1; a < STATES; a++)
        edge[a] = grid->edge[states_first_epoch(grid, a)];
    for (size_t a = 0; a <= first; a++) {
        mass += exp(states->ln_mass[a]);
        time += exp(states->ln_mass[a]) * states->rate[a];
    }
    edge[0] = edge[first] = pow(time / mass, 2) / edge[first + 1];
    edge[STATES] = pow(states->rate[STATES - 1], 2) / edge[STATES - 1];
    for (size_t a = 0; a <= STATES; a++)
        chain->ln_edge[a] = (float)log(edge[a] * grid->unit_gen);
    chain->has_repeat_state = has_repeat_state;
    for (size_t a = 1; has_repeat_state && a < STATES; a++)
        chain->prior.at[a] = (float)(a == 1 ? mass : exp(states->ln_mass[a]));
}

static void set_bases(exact_chain_t *chain, const pair_hmm_t *hmm)
{
    size_t n = hmm->state_count;
    chain_matrix_t uncalled_basis;
    dense_product(DENSE_AB, n, n, n, hmm->uncalled_basis, hmm->basis, uncalled_basis);
    for (size_t k = 0; k < n * n; k++) {
        chain->basis[k / STATES].at[k % STATES] = (float)hmm->basis[k];
        chain->uncalled_basis[k / STATES].at[k % STATES] = (float)uncalled_basis[k];
    }
    chain->scan = hmm->model;
    chain->layer_count = n / STATES;
    chain->scan_kernels = pair_hmm_select_kernels(hmm, isa_get_best());
}

static status_t build_chain(chain_set_t *self, int rate_class, exact_chain_t **result,
                            error_info_t *error)
{
    const exact_model_t *model = self->model;
    exact_chain_t *chain = arena_array(&self->arena, exact_chain_t, 1);
    if (chain == nullptr)
        return set_memory_error(error);
    double parameter[MAX_PARAMETERS];
    grid_convert_history(model->grid, model->history, parameter);
    parameter_layout_t layout = parameter_layout_make(model->grid->epoch_count, 0);
    parameter[layout.group[PARAMETER_LN_RHO].offset] =
        log(model->rho / self->called_fraction) + rate_class * M_LN2 / 2;
    states_t states;
    states_init(&states, self->hmm->slope, model->grid, &layout, parameter, nullptr);
    set_edges(chain, &states, model->grid, model->observation.repeat_fraction > 0);
    pair_hmm_settings_t settings = {.grid = model->grid,
                                    .layout = &layout,
                                    .bin_bp = self->bin_bp,
                                    .observation = model->observation};
    TRY(pair_hmm_init(self->hmm, &settings, parameter, error));
    set_bases(chain, self->hmm);
    *result = chain;
    return STATUS_OK;
}

status_t chain_set_get(chain_set_t *self, int rate_class, const exact_chain_t **chain,
                       error_info_t *error)
{
    pthread_mutex_lock(&self->lock);
    exact_chain_t **entry = &self->chain[rate_class - MIN_RATE_CLASS];
    status_t status = *entry == nullptr ? build_chain(self, rate_class, entry, error) : STATUS_OK;
    *chain = *entry;
    pthread_mutex_unlock(&self->lock);
    return status;
}

void chain_set_free(chain_set_t *self)
{
    if (self != nullptr)
        arena_free(&self->arena);
    free(self);
}

status_t exact_pair_load(exact_pair_t *self, track_t *track, const exact_model_t *model,
                         const cohort_t *cohort, pair_t pair, cohort_range_t range,
                         const crossover_points_t *points, error_info_t *error)
{
    /* A range with nothing called is a gap however short it is: it may lie within a long one. */
    track_request_t request = {
        .contig = range.contig,
        .start = range.start,
        .end = range.end,
        .min_uncalled_gap_bp = (uint32_t)min_size(
            exact_model_count_bases(model, SCAN_MIN_UNCALLED_GAP), range.end - range.start),
        .stop_count = points->count,
        .stop = points->position};
    TRY(track_fill(track, cohort, pair, &request, error));
    if (cohort->bin_bp == 0)
        track_thin_sites(track, model->observation.multinucleotide_bp);
    if (!crossover_points_insert(points, track, range.start) ||
        !array_reserve(&self->step, &self->step_capacity, track->step_count) ||
        !scan_rows_reserve(&self->rows, MAX_LAYERS * (track->step_count + 1)))
        return set_memory_error(error);
    self->track = track;
    scan_steps_from_track(self->step, track, range.start, model->grid->unit_bp);
    return STATUS_OK;
}

void exact_pair_free(exact_pair_t *self)
{
    free(self->step);
    scan_rows_free(&self->rows);
}
