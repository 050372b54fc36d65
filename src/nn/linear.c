#include "nn/linear.h"

#include <cblas.h>
#include <math.h>

#include "kernels.h"

linear_t linear_reserve_parameters(size_t *total, size_t inputs, size_t outputs)
{
    linear_t self = {.inputs = inputs, .outputs = outputs};
    self.weight = parameters_reserve(total, outputs * inputs);
    self.bias = parameters_reserve(total, outputs);
    return self;
}

void linear_randomise(const linear_t *self, float *value, rng_t *rng)
{
    for (size_t k = 0; k < self->outputs * self->inputs; k++)
        value[self->weight + k] = (float)((2 * rng_uniform(rng) - 1) / sqrt((double)self->inputs));
}

void linear_forward(const linear_t *self, const pass_t *pass, size_t rows, const float *x, float *y)
{
    const row_kernels_t *kernels = ISA_SELECT(row_kernels, pass->isa);
    const int in = (int)self->inputs, out = (int)self->outputs;
    for (size_t first = 0; first < rows; first += TILE_ROWS) {
        size_t count = min_size(TILE_ROWS, rows - first);
        kernels->repeat_row(count, self->outputs, pass->value + self->bias, y + first * out);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, out, in, 1, x + first * in,
                    in, pass->value + self->weight, in, 1, y + first * out, out);
    }
}

void linear_backward(const linear_t *self, const pass_t *pass, size_t rows, const float *x,
                     const float *dy, float *dx)
{
    const row_kernels_t *kernels = ISA_SELECT(row_kernels, pass->isa);
    const int in = (int)self->inputs, out = (int)self->outputs;
    for (size_t first = 0; first < rows; first += TILE_ROWS) {
        size_t count = min_size(TILE_ROWS, rows - first);
        const float *tile = dy + first * out;
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, out, in, (int)count, 1, tile, out,
                    x + first * in, in, 1, pass->gradient + self->weight, in);
        kernels->sum_rows(count, self->outputs, tile, pass->gradient + self->bias);
        if (dx != nullptr)
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, in, out, 1, tile,
                        out, pass->value + self->weight, in, 1, dx + first * in, in);
    }
}
