#include "nn/mlp.h"

#include <string.h>

#include "kernels.h"

mlp_t mlp_reserve_parameters(size_t *total, size_t inputs, size_t hidden, size_t outputs)
{
    mlp_t self = {.first = linear_reserve_parameters(total, inputs, hidden)};
    self.second = linear_reserve_parameters(total, hidden, outputs);
    return self;
}

mlp_tape_t mlp_tape(const mlp_t *self, arena_t *arena, size_t rows)
{
    size_t hidden = self->first.outputs;
    return (mlp_tape_t){.hidden = arena_array(arena, float, (rows * hidden)),
                        .active = arena_array(arena, float, (TILE_ROWS * hidden)),
                        .d_active = arena_array(arena, float, (TILE_ROWS * hidden))};
}

void mlp_forward(const mlp_t *self, const pass_t *pass, const mlp_tape_t *tape, size_t rows,
                 const float *x, float *y)
{
    const size_t width = self->first.outputs;
    for (size_t first = 0; first < rows; first += TILE_ROWS) {
        size_t count = min_size(TILE_ROWS, rows - first);
        float *hidden = tape->hidden + first * width;
        linear_forward(&self->first, pass, count, x + first * self->first.inputs, hidden);
        ISA_SELECT(row_kernels, pass->isa)->gelu(count * width, hidden, tape->active);
        linear_forward(&self->second, pass, count, tape->active, y + first * self->second.outputs);
    }
}

void mlp_backward(const mlp_t *self, const pass_t *pass, const mlp_tape_t *tape, size_t rows,
                  const float *x, const float *dy, float *dx)
{
    const size_t width = self->first.outputs, inputs = self->first.inputs;
    for (size_t first = 0; first < rows; first += TILE_ROWS) {
        size_t count = min_size(TILE_ROWS, rows - first);
        float *hidden = tape->hidden + first * width;
        const row_kernels_t *kernels = ISA_SELECT(row_kernels, pass->isa);
        kernels->gelu_and_slope(count * width, hidden, tape->active);
        memset(tape->d_active, 0, count * width * sizeof(float));
        linear_backward(&self->second, pass, count, tape->active, dy + first * self->second.outputs,
                        tape->d_active);
        kernels->multiply(count * width, hidden, tape->d_active);
        linear_backward(&self->first, pass, count, x + first * inputs, tape->d_active,
                        dx == nullptr ? nullptr : dx + first * inputs);
    }
}

feedforward_t feedforward_reserve_parameters(size_t *total, size_t width)
{
    feedforward_t self = {.mlp = mlp_reserve_parameters(total, width, 4 * width, width)};
    self.norm = norm_reserve_parameters(total, width);
    return self;
}

void feedforward_randomise(const feedforward_t *self, float *value, rng_t *rng)
{
    linear_randomise(&self->mlp.first, value, rng);
    linear_randomise(&self->mlp.second, value, rng);
}

feedforward_tape_t feedforward_tape(const feedforward_t *self, arena_t *arena, size_t rows)
{
    return (feedforward_tape_t){mlp_tape(&self->mlp, arena, rows),
                                norm_tape(&self->norm, arena, rows)};
}

static void drop(const feedforward_t *self, const pass_t *pass, size_t rows, const float *from,
                 float *to)
{
    uint64_t seed = rng_stream(pass->seed, self->norm.gain).counter;
    const row_kernels_t *kernels = ISA_SELECT(row_kernels, pass->isa);
    kernels->dropout(rows * self->norm.width, pass->dropout, seed, from, to);
}

const float *feedforward_forward(const feedforward_t *self, const pass_t *pass,
                                 const feedforward_tape_t *tape, size_t rows, const float *x)
{
    mlp_forward(&self->mlp, pass, &tape->mlp, rows, x, tape->norm.branch);
    if (pass->dropout > 0)
        drop(self, pass, rows, tape->norm.branch, tape->norm.branch);
    return norm_forward(&self->norm, pass, &tape->norm, rows, x);
}

void feedforward_backward(const feedforward_t *self, const pass_t *pass,
                          const feedforward_tape_t *tape, size_t rows, const float *x, float *d)
{
    norm_backward(&self->norm, pass, &tape->norm, rows, d);
    float *d_branch = tape->norm.branch;
    drop(self, pass, rows, d, d_branch);
    mlp_backward(&self->mlp, pass, &tape->mlp, rows, x, d_branch, d);
}
