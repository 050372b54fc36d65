#include "nn/attention.h"

#include <string.h>

#include "kernels.h"

attention_t attention_reserve_parameters(size_t *total, size_t width, size_t heads)
{
    attention_t self = {.heads = heads};
    self.project = linear_reserve_parameters(total, width, 3 * width);
    self.merge = linear_reserve_parameters(total, width, width);
    self.norm = norm_reserve_parameters(total, width);
    for (size_t h = 0; h < heads; h++)
        self.reach[h] = (attention_reach_t){.behind = SIZE_MAX, .ahead = SIZE_MAX};
    return self;
}

void attention_randomise(const attention_t *self, float *value, rng_t *rng)
{
    linear_randomise(&self->project, value, rng);
    linear_randomise(&self->merge, value, rng);
}

attention_tape_t attention_tape(const attention_t *self, arena_t *arena, size_t rows,
                                size_t longest)
{
    size_t scratch = attention_kernels_baseline.count_scratch_floats(self, longest);
    return (attention_tape_t){.projected = arena_array(arena, float, rows * 3 * self->norm.width),
                              .mixed = arena_array(arena, float, rows * self->norm.width),
                              .scratch = arena_array(arena, float, scratch),
                              .norm = norm_tape(&self->norm, arena, rows)};
}

const float *attention_forward(const attention_t *self, const pass_t *pass,
                               const attention_tape_t *tape, attention_shape_t sequences,
                               const float *x)
{
    const size_t rows = sequences.count * sequences.length;
    linear_forward(&self->project, pass, rows, x, tape->projected);
    ISA_SELECT(attention_kernels, pass->isa)->forward(self, pass, tape, sequences);
    linear_forward(&self->merge, pass, rows, tape->mixed, tape->norm.branch);
    return norm_forward(&self->norm, pass, &tape->norm, rows, x);
}

void attention_backward(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                        attention_shape_t sequences, const float *x, float *d)
{
    const size_t rows = sequences.count * sequences.length;
    norm_backward(&self->norm, pass, &tape->norm, rows, d);
    float *d_mixed = tape->norm.branch;
    memset(d_mixed, 0, rows * self->norm.width * sizeof(float));
    linear_backward(&self->merge, pass, rows, tape->mixed, d, d_mixed);
    ISA_SELECT(attention_kernels, pass->isa)->backward(self, pass, tape, sequences, d_mixed);
    linear_backward(&self->project, pass, rows, x, tape->projected, d);
}
