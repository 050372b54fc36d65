#include "genealogy/encoder.h"

/* A redrawn thread explains the sites to its right, so all heads but the last attend only in that
 * direction, each with a different decay. */
static attention_reach_t get_attention_range(encoder_shape_t shape, size_t head)
{
    static const float slope[] = {1 / 2.0F, 1 / 8.0F, 1 / 32.0F};
    if (head + 1 == shape.heads)
        return (attention_reach_t){shape.window, shape.window, 1 / 8.0F};
    return (attention_reach_t){0, shape.window, slope[head % COUNT_OF(slope)]};
}

encoder_t encoder_reserve_parameters(size_t *total, size_t features, encoder_shape_t shape)
{
    encoder_t self = {.shape = shape,
                      .embed = linear_reserve_parameters(total, features, shape.width)};
    for (size_t k = 0; k < shape.layers; k++) {
        self.layer[k].samples = attention_reserve_parameters(total, shape.width, shape.heads);
        self.layer[k].sites = attention_reserve_parameters(total, shape.width, shape.heads);
        self.layer[k].feedforward = feedforward_reserve_parameters(total, shape.width);
        for (size_t head = 0; head < shape.heads; head++)
            self.layer[k].sites.reach[head] = get_attention_range(shape, head);
    }
    return self;
}

void encoder_randomise(const encoder_t *self, float *value, rng_t *rng)
{
    linear_randomise(&self->embed, value, rng);
    for (size_t k = 0; k < self->shape.layers; k++) {
        attention_randomise(&self->layer[k].samples, value, rng);
        attention_randomise(&self->layer[k].sites, value, rng);
        feedforward_randomise(&self->layer[k].feedforward, value, rng);
    }
}

encoder_tape_t encoder_create_tape(const encoder_t *self, arena_t *arena, size_t haplotypes,
                                   size_t sites)
{
    const size_t rows = sites * haplotypes;
    encoder_tape_t tape = {.haplotypes = haplotypes,
                           .embedded = arena_array(arena, float, (rows * self->shape.width))};
    for (size_t k = 0; k < self->shape.layers; k++) {
        tape.layer[k].samples = attention_tape(&self->layer[k].samples, arena, rows, haplotypes);
        tape.layer[k].sites = attention_tape(&self->layer[k].sites, arena, rows, sites);
        tape.layer[k].feedforward = feedforward_tape(&self->layer[k].feedforward, arena, rows);
    }
    return tape;
}

static attention_shape_t get_sample_axis(size_t haplotypes, size_t sites)
{
    return (attention_shape_t){sites, haplotypes, .sequence_step = haplotypes, .item_step = 1};
}

static attention_shape_t get_site_axis(size_t haplotypes, size_t sites)
{
    return (attention_shape_t){haplotypes, sites, .sequence_step = 1, .item_step = haplotypes};
}

const float *encoder_forward(const encoder_t *self, const pass_t *pass, const encoder_tape_t *tape,
                             size_t sites, const float *token)
{
    const size_t n = tape->haplotypes;
    linear_forward(&self->embed, pass, sites * n, token, tape->embedded);
    const float *x = tape->embedded;
    for (size_t k = 0; k < self->shape.layers; k++) {
        x = attention_forward(&self->layer[k].samples, pass, &tape->layer[k].samples,
                              get_sample_axis(n, sites), x);
        x = attention_forward(&self->layer[k].sites, pass, &tape->layer[k].sites,
                              get_site_axis(n, sites), x);
        x = feedforward_forward(&self->layer[k].feedforward, pass, &tape->layer[k].feedforward,
                                sites * n, x);
    }
    return x;
}

void encoder_backward(const encoder_t *self, const pass_t *pass, const encoder_tape_t *tape,
                      size_t sites, const float *token, float *d_latent)
{
    const size_t n = tape->haplotypes;
    for (size_t k = self->shape.layers; k-- > 0;) {
        const float *x = k > 0 ? tape->layer[k - 1].feedforward.norm.output : tape->embedded;
        feedforward_backward(&self->layer[k].feedforward, pass, &tape->layer[k].feedforward,
                             sites * n, tape->layer[k].sites.norm.output, d_latent);
        attention_backward(&self->layer[k].sites, pass, &tape->layer[k].sites,
                           get_site_axis(n, sites), tape->layer[k].samples.norm.output, d_latent);
        attention_backward(&self->layer[k].samples, pass, &tape->layer[k].samples,
                           get_sample_axis(n, sites), x, d_latent);
    }
    linear_backward(&self->embed, pass, sites * n, token, d_latent, nullptr);
}
