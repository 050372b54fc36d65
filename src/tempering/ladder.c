#include "tempering/ladder.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* A reservoir is finite, so what it emits gets local moves too. */
static void renew_chain(ladder_t *self, replica_t *chain)
{
    const model_t *model = self->model;
    size_t sweeps = 0;
    if (self->reservoir == nullptr) {
        model->draw(model->context, chain->x, &self->rng);
    } else {
        size_t pick = rng_below(&self->rng, self->reservoir_size);
        memcpy(chain->x, self->reservoir + pick * model->length, model->length);
        sweeps = self->sweeps;
    }
    chain->energy =
        model_sweep(model, self->move, self->rung[0].weight, sweeps, chain->x, &self->rng);
    chain->birth = self->round;
    chain->visited_top = false;
}

static void renew_rung(ladder_t *self, size_t rung)
{
    for (size_t n = 0; n < self->chain_count; n++)
        renew_chain(self, &self->rung[rung].chain[n]);
}

replica_t *ladder_allocate_chains(ladder_t *self)
{
    size_t length = self->model->length;
    replica_t *chain = arena_array(&self->arena, replica_t, self->chain_count);
    uint8_t *x = arena_array(&self->arena, uint8_t, self->chain_count *length);
    if (chain == nullptr || x == nullptr)
        return nullptr;
    for (size_t n = 0; n < self->chain_count; n++)
        chain[n].x = x + n * length;
    return chain;
}

static status_t make_rung(ladder_t *self, size_t index, double weight, error_info_t *error)
{
    assert(self->rung_count < LADDER_MAX_RUNGS);
    replica_t *chain = ladder_allocate_chains(self);
    if (chain == nullptr)
        return set_memory_error(error);
    memmove(&self->rung[index + 1], &self->rung[index],
            (self->rung_count - index) * sizeof *self->rung);
    self->rung[index] = (rung_t){.weight = weight, .chain = chain};
    self->rung_count++;
    return STATUS_OK;
}

status_t ladder_init(ladder_t *self, const model_t *model, move_t move, size_t sweeps,
                     size_t chain_count, rng_t rng, error_info_t *error)
{
    assert(model->states <= MODEL_MAX_STATES);
    *self = (ladder_t){
        .model = model, .move = move, .sweeps = sweeps, .chain_count = chain_count, .rng = rng};
    TRY(make_rung(self, 0, 0, error));
    renew_rung(self, 0);
    return STATUS_OK;
}

status_t ladder_init_like(ladder_t *self, const ladder_t *source, size_t chain_count, rng_t rng,
                          error_info_t *error)
{
    *self = *source;
    self->arena = (arena_t){};
    self->chain_count = chain_count;
    self->rung_count = self->round = 0;
    self->rng = rng;
    for (size_t k = 0; k < source->rung_count; k++) {
        TRY(make_rung(self, k, source->rung[k].weight, error));
        renew_rung(self, k);
    }
    return STATUS_OK;
}

void ladder_free(ladder_t *self)
{
    arena_free(&self->arena);
}

status_t ladder_insert(ladder_t *self, size_t index, double weight, const replica_t *chain,
                       error_info_t *error)
{
    TRY(make_rung(self, index, weight, error));
    for (size_t n = 0; n < self->chain_count; n++)
        replica_copy(&self->rung[index].chain[n], &chain[n], self->model->length);
    ladder_reset_acceptance(self);
    return STATUS_OK;
}

void replica_copy(replica_t *self, const replica_t *source, size_t length)
{
    uint8_t *x = self->x;
    *self = *source;
    self->x = memcpy(x, source->x, length);
}

static void exchange_replicas(replica_t *a, replica_t *b)
{
    replica_t stored_count = *a;
    *a = *b;
    *b = stored_count;
}

/* Shuffles the lower rung as it goes, so that partners are random. */
static void swap_link(ladder_t *self, size_t link)
{
    rung_t *lower = &self->rung[link], *upper = lower + 1;
    for (size_t n = 0; n < self->chain_count; n++) {
        exchange_replicas(&lower->chain[n],
                          &lower->chain[n + rng_below(&self->rng, self->chain_count - n)]);
        double chance =
            ladder_compute_swap_probability(self, link, &lower->chain[n], &upper->chain[n]);
        if (rng_uniform(&self->rng) < chance) {
            exchange_replicas(&lower->chain[n], &upper->chain[n]);
            lower->accepted++;
        }
    }
    lower->attempts += self->chain_count;
}

void ladder_run_round(ladder_t *self)
{
    self->round++;
    for (size_t k = 1; k < self->rung_count; k++) {
        const rung_t *rung = &self->rung[k];
        for (replica_t *chain = rung->chain; chain < rung->chain + self->chain_count; chain++)
            chain->energy = model_sweep(self->model, self->move, rung->weight, self->sweeps,
                                        chain->x, &self->rng);
    }
    /* From the top, so that an old configuration can go all the way down in one round. */
    for (size_t link = self->rung_count - 1; link-- > 0;)
        swap_link(self, link);
    for (size_t n = 0; n < self->chain_count; n++)
        ladder_get_top(self)->chain[n].visited_top = true;
    renew_rung(self, 0);
}

size_t ladder_count_old(const ladder_t *self, size_t rung, size_t reference)
{
    size_t old = 0;
    for (size_t n = 0; n < self->chain_count; n++)
        old += self->rung[rung].chain[n].birth < reference;
    return old;
}

double ladder_compute_swap_probability(const ladder_t *self, size_t link, const replica_t *lower,
                                       const replica_t *upper)
{
    double gain = ladder_get_weight_step(self, link) * (upper->energy - lower->energy);
    return gain >= 0 ? 1 : exp(gain);
}

double ladder_compute_mobility(const ladder_t *self, size_t link, size_t chain, bool downward)
{
    const replica_t *lower = self->rung[link].chain, *upper = self->rung[link + 1].chain;
    double sum = 0;
    for (size_t partner = 0; partner < self->chain_count; partner++)
        sum += ladder_compute_swap_probability(self, link, &lower[downward ? partner : chain],
                                               &upper[downward ? chain : partner]);
    return sum / (double)self->chain_count;
}

double ladder_get_acceptance(const ladder_t *self, size_t link)
{
    const rung_t *rung = &self->rung[link];
    return rung->attempts == 0 ? 1 : (double)rung->accepted / (double)rung->attempts;
}

size_t ladder_find_weakest_link(const ladder_t *self)
{
    size_t weakest = 0;
    for (size_t link = 1; link + 1 < self->rung_count; link++) {
        if (ladder_get_acceptance(self, link) < ladder_get_acceptance(self, weakest))
            weakest = link;
    }
    return weakest;
}

void ladder_reset_acceptance(ladder_t *self)
{
    for (size_t k = 0; k < self->rung_count; k++)
        self->rung[k].attempts = self->rung[k].accepted = 0;
}
