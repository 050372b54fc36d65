#include "genealogy/heads.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

heads_t heads_reserve_parameters(size_t *total, size_t width)
{
    heads_t self = {.query = linear_reserve_parameters(total, width, width)};
    self.key = linear_reserve_parameters(total, width, width);
    self.time = mlp_reserve_parameters(total, width, width, 2);
    self.breakpoint = mlp_reserve_parameters(total, 2 * width, width, 1);
    self.pair = mlp_reserve_parameters(total, PAIR_FEATURES, PAIR_HIDDEN, PAIR_OUTPUTS);
    self.mix = parameters_reserve(total, MIXES);
    return self;
}

void heads_initialise(const heads_t *self, float *value, rng_t *rng)
{
    static const float mix[MIXES] = {[MIX_DISTANCE] = 3,    [MIX_COPY] = 1,
                                     [MIX_AGE_SLOPE] = 1,   [MIX_AGE_SHIFT] = -0.5F,
                                     [MIX_BREAK_ALPHA] = 1, [MIX_BREAK_AGE] = 1};
    memcpy(value + self->mix, mix, sizeof mix);
    linear_randomise(&self->key, value, rng);
    linear_randomise(&self->time.first, value, rng);
    linear_randomise(&self->breakpoint.first, value, rng);
    linear_randomise(&self->pair.first, value, rng);
}

heads_tape_t heads_create_tape(const heads_t *self, arena_t *arena, size_t haplotypes,
                               size_t padded, size_t sites)
{
    const size_t rows = sites * haplotypes, cells = rows * self->query.inputs;
    return (heads_tape_t){.affinity = arena_array(arena, float, (rows * padded)),
                          .time = arena_array(arena, float, 2 * rows),
                          .breakpoint = arena_array(arena, float, rows),
                          .haplotypes = haplotypes,
                          .padded = padded,
                          .query = arena_array(arena, float, cells),
                          .key = arena_array(arena, float, cells),
                          .extra = arena_array(arena, float, cells),
                          .adjacent = arena_array(arena, float, 2 * cells),
                          .d_adjacent = arena_array(arena, float, 2 * cells),
                          .time_tape = mlp_tape(&self->time, arena, rows),
                          .breakpoint_tape = mlp_tape(&self->breakpoint, arena, rows)};
}

/* The first site is its own predecessor. */
static size_t get_previous_row(const heads_tape_t *tape, size_t row)
{
    return row < tape->haplotypes ? row : row - tape->haplotypes;
}

void heads_forward(const heads_t *self, const pass_t *pass, const heads_tape_t *tape, size_t sites,
                   const float *latent)
{
    const size_t n = tape->haplotypes, width = self->query.inputs, rows = sites * n;
    linear_forward(&self->query, pass, rows, latent, tape->query);
    linear_forward(&self->key, pass, rows, latent, tape->key);
    for (size_t row = 0; row < rows; row += n)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)n, (int)n, (int)width,
                    1 / sqrtf((float)width), tape->key + row * width, (int)width,
                    tape->query + row * width, (int)width, 0, tape->affinity + row * tape->padded,
                    (int)tape->padded);

    mlp_forward(&self->time, pass, &tape->time_tape, rows, latent, tape->time);

    for (size_t row = 0; row < rows; row++) {
        float *both = tape->adjacent + 2 * row * width;
        memcpy(both, latent + get_previous_row(tape, row) * width, width * sizeof *both);
        memcpy(both + width, latent + row * width, width * sizeof *both);
    }
    mlp_forward(&self->breakpoint, pass, &tape->breakpoint_tape, rows, tape->adjacent,
                tape->breakpoint);
}

/* Leaves in `extra` the gradient of the keys, given the queries; or, transposed, the reverse. */
static void affinity_backward(const heads_tape_t *tape, size_t rows, size_t width,
                              CBLAS_TRANSPOSE transpose, const float *other)
{
    const int n = (int)tape->haplotypes;
    for (size_t row = 0; row < rows; row += tape->haplotypes)
        cblas_sgemm(CblasRowMajor, transpose, CblasNoTrans, n, (int)width, n,
                    1 / sqrtf((float)width), tape->affinity + row * tape->padded, (int)tape->padded,
                    other + row * width, (int)width, 0, tape->extra + row * width, (int)width);
}

void heads_backward(const heads_t *self, const pass_t *pass, const heads_tape_t *tape, size_t sites,
                    const float *latent, float *d_latent)
{
    const size_t width = self->query.inputs, rows = sites * tape->haplotypes;
    affinity_backward(tape, rows, width, CblasNoTrans, tape->query);
    linear_backward(&self->key, pass, rows, latent, tape->extra, d_latent);
    affinity_backward(tape, rows, width, CblasTrans, tape->key);
    linear_backward(&self->query, pass, rows, latent, tape->extra, d_latent);

    mlp_backward(&self->time, pass, &tape->time_tape, rows, latent, tape->time, d_latent);

    memset(tape->d_adjacent, 0, 2 * rows * width * sizeof(float));
    mlp_backward(&self->breakpoint, pass, &tape->breakpoint_tape, rows, tape->adjacent,
                 tape->breakpoint, tape->d_adjacent);
    for (size_t row = 0; row < rows; row++) {
        const float *both = tape->d_adjacent + 2 * row * width;
        float *before = d_latent + get_previous_row(tape, row) * width,
              *here = d_latent + row * width;
        for (size_t c = 0; c < width; c++)
            before[c] += both[c];
        for (size_t c = 0; c < width; c++)
            here[c] += both[width + c];
    }
}
