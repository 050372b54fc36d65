/* Building the ladder. The top rung's weight rises in small steps, and leaves snapshots behind. */
#include <math.h>

#include "tempering/free_energy.h"
#include "tempering/sampler.h"

/* Swaps to observe on a link before its acceptance is believed. */
static constexpr int MIN_ATTEMPTS = 64;

typedef struct {
    sampler_t *sampler;
    double *energy; /* [chains] scratch */
    struct {
        bool stored;
        double weight;
        replica_t *chain; /* [chains] */
    } snapshot;
    bool checked; /* a mixing check has passed since the last rung was placed */
} trajectory_t;

/* The largest weight, to within a factor of √2 in the rise, that the top population can be
 * reweighted to at the cost of `step` of its effective size. A population whose energies happen to
 * be alike says little about the next, so the weight at most doubles; and it gains at least 1%, so
 * that the climb ends. */
static double compute_next_weight(const trajectory_t *self)
{
    const ladder_t *ladder = &self->sampler->ladder;
    const rung_t *top = ladder_get_top(ladder);
    for (size_t n = 0; n < ladder->chain_count; n++)
        self->energy[n] = top->chain[n].energy;
    double weight_step = top->weight > 0 ? top->weight : 1;
    while (compute_reweighting_ess(self->energy, ladder->chain_count, -weight_step) <
           1 - self->sampler->settings.step)
        weight_step *= M_SQRT1_2;
    return fmin(top->weight + fmax(weight_step, top->weight / 100), 1);
}

/* The top link moves too fast for a count of its swaps, so this is their expectation. */
static double measure_top_acceptance(const ladder_t *ladder)
{
    double sum = 0;
    for (size_t n = 0; n < ladder->chain_count; n++)
        sum += ladder_compute_mobility(ladder, ladder->rung_count - 2, n, true);
    return sum / (double)ladder->chain_count;
}

static status_t apply_snapshot_rules(trajectory_t *self, error_info_t *error)
{
    ladder_t *ladder = &self->sampler->ladder;
    const rung_t *top = ladder_get_top(ladder);
    double acceptance = measure_top_acceptance(ladder),
           target = self->sampler->settings.target_acceptance;
    if (self->snapshot.stored && acceptance < target && ladder->rung_count < LADDER_MAX_RUNGS) {
        self->snapshot.stored = self->checked = false;
        return ladder_insert(ladder, ladder->rung_count - 1, self->snapshot.weight,
                             self->snapshot.chain, error);
    }
    if (!self->snapshot.stored && acceptance < 2 * target) {
        self->snapshot.stored = true;
        self->snapshot.weight = top->weight;
        for (size_t n = 0; n < ladder->chain_count; n++)
            replica_copy(&self->snapshot.chain[n], &top->chain[n], ladder->model->length);
    }
    return STATUS_OK;
}

static bool needs_check(const trajectory_t *self)
{
    const ladder_t *ladder = &self->sampler->ladder;
    size_t link = ladder_find_weakest_link(ladder);
    return !self->checked && ladder->rung[link].attempts >= MIN_ATTEMPTS &&
           ladder_get_acceptance(ladder, link) < self->sampler->settings.min_acceptance;
}

/* Checks a doubtful ladder and shortens a long one, recovering until both are done. */
static status_t maintain_ladder(trajectory_t *self, bool *passed, error_info_t *error)
{
    sampler_t *sampler = self->sampler;
    const ladder_t *ladder = &sampler->ladder;
    bool needs_mixing_check = needs_check(self);
    *passed = true;
    while (*passed && (needs_mixing_check || ladder->rung_count > sampler->settings.max_replicas)) {
        if (needs_mixing_check) {
            TRY(sampler_check_mixing(sampler, passed, error));
            self->checked = *passed;
            needs_mixing_check = !*passed;
        } else {
            TRY(sampler_compress(sampler, ladder->rung_count / 2, passed, error));
        }
        if (!*passed) {
            self->snapshot.stored = false; /* a new rung may now lie above it */
            TRY(sampler_recover(sampler, passed, error));
        }
    }
    return STATUS_OK;
}

static status_t trajectory_init(trajectory_t *self, sampler_t *sampler, error_info_t *error)
{
    ladder_t *ladder = &sampler->ladder;
    *self = (trajectory_t){
        .sampler = sampler,
        .energy = arena_array(&ladder->arena, double, ladder->chain_count),
        .snapshot.chain = ladder_allocate_chains(ladder),
    };
    if (self->energy == nullptr || self->snapshot.chain == nullptr)
        return set_memory_error(error);
    return ladder_insert(ladder, 1, 0, ladder->rung[0].chain, error);
}

status_t sampler_build_ladder(sampler_t *self, double progress_at_end, bool *passed,
                              error_info_t *error)
{
    ladder_t *ladder = &self->ladder;
    trajectory_t trajectory;
    TRY(trajectory_init(&trajectory, self, error));
    *passed = true;
    while (*passed && ladder_get_top(ladder)->weight < 1) {
        ladder->rung[ladder->rung_count - 1].weight = compute_next_weight(&trajectory);
        ladder_run_round(ladder);
        TRY(apply_snapshot_rules(&trajectory, error));
        TRY(maintain_ladder(&trajectory, passed, error));
        TRY(sampler_report_progress(self, progress_at_end * ladder_get_top(ladder)->weight, error));
    }
    return STATUS_OK;
}
