#include "nn/norm.h"

#include "kernels.h"

norm_t norm_reserve_parameters(size_t *total, size_t width)
{
    norm_t self = {.width = width};
    self.gain = parameters_reserve(total, width);
    self.shift = parameters_reserve(total, width);
    return self;
}

norm_tape_t norm_tape(const norm_t *self, arena_t *arena, size_t rows)
{
    return (norm_tape_t){.branch = arena_array(arena, float, rows * self->width),
                         .inverse_sd = arena_array(arena, float, rows),
                         .output = arena_array(arena, float, rows * self->width)};
}

const float *norm_forward(const norm_t *self, const pass_t *pass, const norm_tape_t *tape,
                          size_t rows, const float *x)
{
    ISA_SELECT(row_kernels, pass->isa)->norm(self, pass, tape, rows, x);
    return tape->output;
}

void norm_backward(const norm_t *self, const pass_t *pass, const norm_tape_t *tape, size_t rows,
                   float *d)
{
    ISA_SELECT(row_kernels, pass->isa)->norm_backward(self, pass, tape, rows, d);
}
