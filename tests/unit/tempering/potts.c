#include "potts.h"

#include "support/check.h"

static void draw(void *context, uint8_t *x, rng_t *rng)
{
    const potts_t *self = context;
    for (size_t i = 0; i < self->length; i++)
        x[i] = (uint8_t)rng_below(rng, self->states);
}

static double potts_energy(const potts_t *self, const uint8_t *x)
{
    double energy = 0;
    for (size_t i = 0; i < self->length; i++) {
        energy -= self->field[i][x[i]];
        for (size_t j = 0; j < i; j++)
            energy -= self->coupling[i][j] * (x[i] == x[j]);
    }
    return energy;
}

static double energy(void *context, const uint8_t *x)
{
    return potts_energy(context, x);
}

static void conditional(void *context, const uint8_t *x, size_t position, double weight,
                        double *probability)
{
    const potts_t *self = context;
    memcpy(probability, self->field[position], self->states * sizeof *probability);
    for (size_t j = 0; j < self->length; j++)
        probability[x[j]] += self->coupling[position][j];
    for (size_t b = 0; b < self->states; b++)
        probability[b] = exp(weight * probability[b]);
}

static model_t model_of(potts_t *self)
{
    return (model_t){self->length, self->states,     self,
                     .draw = draw, .energy = energy, .conditional = conditional};
}

model_t potts_small(potts_t *self, double strength, uint64_t seed)
{
    rng_t rng = rng_stream(seed, 0);
    *self = (potts_t){.length = 5, .states = 3};
    for (size_t i = 0; i < self->length; i++) {
        for (size_t b = 0; b < self->states; b++)
            self->field[i][b] = strength * rng_normal(&rng);
        for (size_t j = 0; j < i; j++)
            self->coupling[i][j] = self->coupling[j][i] = strength * rng_normal(&rng);
    }
    return model_of(self);
}

double potts_enumerate(const potts_t *self, double weight, double probability[POTTS_SMALL_SIZE])
{
    double total = 0;
    for (size_t index = 0; index < POTTS_SMALL_SIZE; index++) {
        uint8_t x[POTTS_MAX_LENGTH];
        for (size_t i = 0, rest = index; i < self->length; i++, rest /= self->states)
            x[i] = (uint8_t)(rest % self->states);
        probability[index] = exp(-weight * potts_energy(self, x));
        total += probability[index];
    }
    for (size_t index = 0; index < POTTS_SMALL_SIZE; index++)
        probability[index] /= total;
    return log(total / POTTS_SMALL_SIZE);
}

size_t potts_index(const potts_t *self, const uint8_t *x)
{
    size_t index = 0;
    for (size_t i = self->length; i-- > 0;)
        index = index * self->states + x[i];
    return index;
}

model_t potts_two_modes(potts_t *self)
{
    *self = (potts_t){.length = POTTS_MAX_LENGTH, .states = 2};
    for (size_t i = 0; i < self->length; i++) {
        self->field[i][1] = 0.04;
        for (size_t j = 0; j < i; j++)
            self->coupling[i][j] = self->coupling[j][i] = 0.3;
    }
    return model_of(self);
}

double potts_two_modes_exact(const potts_t *self, double *mostly_ones)
{
    uint8_t x[POTTS_MAX_LENGTH] = {};
    double total = 0, upper = 0, ways = 1;
    for (size_t ones = 0; ones <= self->length; ones++) {
        memset(x, 1, ones);
        double mass = ways * exp(-potts_energy(self, x));
        total += mass;
        upper += potts_mostly_ones(self, x) * mass;
        ways *= (double)(self->length - ones) / (double)(ones + 1);
    }
    *mostly_ones = upper / total;
    return log(total) - (double)self->length * M_LN2;
}

bool potts_mostly_ones(const potts_t *self, const uint8_t *x)
{
    size_t ones = 0;
    for (size_t i = 0; i < self->length; i++)
        ones += x[i];
    return 2 * ones > self->length;
}

void potts_ladder(ladder_t *ladder, const model_t *model, size_t chains, const double *weight,
                  size_t count)
{
    error_info_t error;
    assert_ok(ladder_init(ladder, model, MOVE_GIBBS, 1, chains, rng_stream(1, 0), &error), &error);
    for (size_t k = 1; k < count; k++)
        assert_ok(ladder_insert(ladder, k, weight[k], ladder->rung[0].chain, &error), &error);
}

double potts_variation(const double *probability, const double *tally)
{
    double total = 0, variation = 0;
    for (size_t i = 0; i < POTTS_SMALL_SIZE; i++)
        total += tally[i];
    for (size_t i = 0; i < POTTS_SMALL_SIZE; i++)
        variation += fabs(tally[i] / total - probability[i]) / 2;
    return variation;
}
