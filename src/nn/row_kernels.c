#include <math.h>

#include "kernels.h"
#include "nn/activation.h"

static constexpr float NORM_EPSILON = 1e-5F;

static void repeat_row(size_t rows, size_t width, const float *restrict row, float *restrict y)
{
    size_t whole = width - width % SIMD_LANES;
    for (size_t r = 0; r < rows; r++, y += width) {
        for (size_t c = 0; c < whole; c += SIMD_LANES)
            vf_store(y + c, vf_load(row + c) + 0.0F); /* the sum keeps this from being a call */
        for (size_t c = whole; c < width; c++)
            y[c] = row[c] + 0.0F;
    }
}

static void sum_rows(size_t rows, size_t width, const float *x, float *sum)
{
    size_t c = 0;
    for (; c + SIMD_LANES <= width; c += SIMD_LANES) {
        vf total = vf_load(sum + c);
        for (size_t r = 0; r < rows; r++)
            total += vf_load(x + r * width + c);
        vf_store(sum + c, total);
    }
    for (; c < width; c++) {
        float total = sum[c];
        for (size_t r = 0; r < rows; r++)
            total += x[r * width + c];
        sum[c] = total;
    }
}

static void gelu(size_t count, const float *x, float *y)
{
    for (size_t k = 0; k < count; k += SIMD_LANES) {
        vf input = vf_load(x + k);
        vf_store(y + k, input * vf_gelu_gate(input));
    }
}

static void gelu_and_slope(size_t count, float *x, float *y)
{
    for (size_t k = 0; k < count; k += SIMD_LANES) {
        vf input = vf_load(x + k);
        vf gate = vf_gelu_gate(input);
        vf_store(y + k, input * gate);
        vf_store(x + k, vf_gelu_slope(input, gate));
    }
}

static void multiply(size_t count, const float *factor, float *x)
{
    for (size_t k = 0; k < count; k += SIMD_LANES)
        vf_store(x + k, vf_load(x + k) * vf_load(factor + k));
}

static void dropout(size_t count, float rate, uint64_t seed, const float *x, float *y)
{
    for (size_t k = 0; k < count; k += SIMD_LANES)
        vf_store(y + k, vf_load(x + k) * vf_dropout(rate, seed, vi_lanes() + (int32_t)k));
}

static void norm(const norm_t *self, const pass_t *pass, const norm_tape_t *tape, size_t rows,
                 const float *x)
{
    const size_t width = self->width;
    const float fraction = 1.0F / (float)width;
    const float *gain = pass->value + self->gain, *shift = pass->value + self->shift;
    for (size_t r = 0; r < rows; r++, x += width) {
        float *z = tape->branch + r * width, *y = tape->output + r * width;
        vf sum = {}, squares = {};
        for (size_t c = 0; c < width; c += SIMD_LANES) {
            vf total = vf_load(x + c) + vf_load(z + c);
            vf_store(z + c, total);
            sum += total;
            squares += total * total;
        }
        float mean = vf_sum(sum) * fraction;
        float variance = vf_sum(squares) * fraction - mean * mean;
        float inverse_sd = 1 / sqrtf(fabsf(variance) + NORM_EPSILON);
        tape->inverse_sd[r] = inverse_sd;
        for (size_t c = 0; c < width; c += SIMD_LANES) {
            vf standard = (vf_load(z + c) - mean) * inverse_sd;
            vf_store(z + c, standard);
            vf_store(y + c, standard * (1 + vf_load(gain + c)) + vf_load(shift + c));
        }
    }
}

/* With z standardised and g its gradient, the sum's is (g - mean g - z·mean(gz))/sd. */
static void norm_gradient(const norm_t *self, const pass_t *pass, const norm_tape_t *tape,
                          size_t rows, float *d)
{
    const size_t width = self->width;
    const float fraction = 1.0F / (float)width;
    const float *gain = pass->value + self->gain;
    float *d_gain = pass->gradient + self->gain, *d_shift = pass->gradient + self->shift;
    for (size_t r = 0; r < rows; r++, d += width) {
        const float *z = tape->branch + r * width;
        vf sum = {}, products = {};
        for (size_t c = 0; c < width; c += SIMD_LANES) {
            vf dy = vf_load(d + c), standard = vf_load(z + c);
            vf_store(d_gain + c, vf_load(d_gain + c) + dy * standard);
            vf_store(d_shift + c, vf_load(d_shift + c) + dy);
            vf g = dy * (1 + vf_load(gain + c));
            vf_store(d + c, g);
            sum += g;
            products += g * standard;
        }
        float mean = vf_sum(sum) * fraction, slope = vf_sum(products) * fraction;
        float inverse_sd = tape->inverse_sd[r];
        for (size_t c = 0; c < width; c += SIMD_LANES)
            vf_store(d + c, (vf_load(d + c) - mean - vf_load(z + c) * slope) * inverse_sd);
    }
}

const row_kernels_t ISA_NAME(row_kernels) = {repeat_row, sum_rows, gelu, gelu_and_slope,
                                             multiply,   dropout,  norm, norm_gradient};
