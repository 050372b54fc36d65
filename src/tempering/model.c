#include "tempering/model.h"

/* Proposes b ≠ a with probability π_b/(1 - π_a), and accepts with min(1, (1 - π_a)/(1 - π_b)). The
 * two together move to b with probability π_b / max(1 - π_a, 1 - π_b), so one uniform decides. */
static size_t draw_metropolized_gibbs(const double *probability, size_t states, size_t a,
                                      rng_t *rng)
{
    double others = 0;
    for (size_t b = 0; b < states; b++)
        others += b == a ? 0 : probability[b];
    double left = rng_uniform(rng);
    if (left * probability[a] >= others) /* the usual case: every denominator is at least π_a */
        return a;
    for (size_t b = 0; b < states; b++) {
        if (b == a || probability[b] == 0)
            continue;
        double excess = probability[a] - probability[b];
        left -= probability[b] / (excess > 0 ? others + excess : others);
        if (left < 0)
            return b;
    }
    return a;
}

static size_t draw_metropolis(const double *probability, size_t states, size_t a, rng_t *rng)
{
    size_t b = rng_below(rng, states);
    return rng_uniform(rng) * probability[a] < probability[b] ? b : a;
}

static size_t draw_next_state(move_t move, const double *probability, size_t states, size_t current,
                              rng_t *rng)
{
    if (move == MOVE_GIBBS)
        return rng_choose(rng, probability, states);
    if (move == MOVE_METROPOLIS)
        return draw_metropolis(probability, states, current, rng);
    return draw_metropolized_gibbs(probability, states, current, rng);
}

double model_sweep(const model_t *self, move_t move, double weight, size_t sweeps, uint8_t *x,
                   rng_t *rng)
{
    if (self->load != nullptr)
        self->load(self->context, x);
    for (size_t sweep = 0; sweep < sweeps; sweep++) {
        for (size_t position = 0; position < self->length; position++) {
            double probability[MODEL_MAX_STATES];
            self->conditional(self->context, x, position, weight, probability);
            size_t state = draw_next_state(move, probability, self->states, x[position], rng);
            if (state != x[position] && self->change != nullptr)
                self->change(self->context, x, position, (uint8_t)state);
            x[position] = (uint8_t)state;
        }
    }
    return self->energy(self->context, x);
}

double model_compute_distance(const model_t *self, const uint8_t *x, const uint8_t *y)
{
    size_t different = 0;
    for (size_t position = 0; position < self->length; position++)
        different += x[position] != y[position];
    return (double)different / (double)self->length;
}
