/* Each layer against a plain version in double, and its gradient against finite differences, on
 * every instruction set. */
#include <cblas.h>

#include "nn/attention.h"
#include "nn/mlp.h"
#include "support/check.h"

static constexpr int SITES = 29;
static constexpr int SAMPLES = 11;
static constexpr int ROWS = SITES * SAMPLES;
static constexpr int WIDTH = 48;
static constexpr int CELLS = ROWS * WIDTH;

static const attention_shape_t OVER_SAMPLES = {SITES, SAMPLES, SAMPLES, 1};
static const attention_shape_t OVER_SITES = {SAMPLES, SITES, 1, SAMPLES};

typedef enum { LINEAR, NORM, MLP, FEEDFORWARD, ATTENTION } kind_t;

/* One of each layer, all from WIDTH to WIDTH, with random parameters. */
typedef struct {
    arena_t arena;
    rng_t rng;
    size_t parameter_count;
    float *value, *x, *y;
    pass_t pass;
    attention_shape_t sequences;
    feedforward_t block;
    feedforward_tape_t block_tape;
    attention_t attention;
    attention_tape_t attention_tape;
} fixture_t;

static float *make_random_array(fixture_t *fixture, size_t count, double sd)
{
    float *array = arena_array(&fixture->arena, float, count);
    for (size_t k = 0; k < count; k++)
        array[k] = (float)(sd * rng_normal(&fixture->rng));
    return array;
}

static void fixture_init(fixture_t *fixture, isa_t isa, size_t heads, bool banded, float dropout)
{
    *fixture =
        (fixture_t){.rng = rng_stream(1, heads), .sequences = banded ? OVER_SITES : OVER_SAMPLES};
    fixture->block = feedforward_reserve_parameters(&fixture->parameter_count, WIDTH);
    fixture->attention = attention_reserve_parameters(&fixture->parameter_count, WIDTH, heads);
    for (size_t h = 0; banded && h < heads; h++)
        fixture->attention.reach[h] = (attention_reach_t){h % 2 * 9, 5, 0.1F * (float)h};
    fixture->block_tape = feedforward_tape(&fixture->block, &fixture->arena, ROWS);
    fixture->attention_tape = attention_tape(&fixture->attention, &fixture->arena, ROWS, SITES);
    fixture->value = make_random_array(fixture, fixture->parameter_count, 0.15);
    fixture->x = make_random_array(fixture, CELLS, 1);
    fixture->y = arena_array(&fixture->arena, float, CELLS);
    fixture->pass =
        (pass_t){fixture->value, arena_array(&fixture->arena, float, fixture->parameter_count), isa,
                 dropout, 7};
}

static const float *forward(fixture_t *fixture, kind_t kind)
{
    switch (kind) {
    case LINEAR:
        linear_forward(&fixture->attention.merge, &fixture->pass, ROWS, fixture->x, fixture->y);
        return fixture->y;
    case NORM:
        memset(fixture->block_tape.norm.branch, 0, CELLS * sizeof(float));
        return norm_forward(&fixture->block.norm, &fixture->pass, &fixture->block_tape.norm, ROWS,
                            fixture->x);
    case MLP:
        mlp_forward(&fixture->block.mlp, &fixture->pass, &fixture->block_tape.mlp, ROWS, fixture->x,
                    fixture->y);
        return fixture->y;
    case FEEDFORWARD:
        return feedforward_forward(&fixture->block, &fixture->pass, &fixture->block_tape, ROWS,
                                   fixture->x);
    default:
        return attention_forward(&fixture->attention, &fixture->pass, &fixture->attention_tape,
                                 fixture->sequences, fixture->x);
    }
}

/* Returns the gradient of x. */
static float *backward(fixture_t *fixture, kind_t kind, const float *dy)
{
    float *d = arena_array(&fixture->arena, float, CELLS);
    if (kind != LINEAR && kind != MLP)
        memcpy(d, dy, CELLS * sizeof(float));
    if (kind == LINEAR)
        linear_backward(&fixture->attention.merge, &fixture->pass, ROWS, fixture->x, dy, d);
    else if (kind == NORM)
        norm_backward(&fixture->block.norm, &fixture->pass, &fixture->block_tape.norm, ROWS, d);
    else if (kind == MLP)
        mlp_backward(&fixture->block.mlp, &fixture->pass, &fixture->block_tape.mlp, ROWS,
                     fixture->x, dy, d);
    else if (kind == FEEDFORWARD)
        feedforward_backward(&fixture->block, &fixture->pass, &fixture->block_tape, ROWS,
                             fixture->x, d);
    else
        attention_backward(&fixture->attention, &fixture->pass, &fixture->attention_tape,
                           fixture->sequences, fixture->x, d);
    return d;
}

/* The slope of dy·y as `moved` goes in a random direction. */
static void check_slope(fixture_t *fixture, kind_t kind, const float *dy, float *moved,
                        const float *gradient, size_t count)
{
    const float step = 1e-3F;
    const float *direction = make_random_array(fixture, count, 1);
    cblas_saxpy((int)count, step, direction, 1, moved, 1);
    double above = cblas_dsdot(CELLS, dy, 1, forward(fixture, kind), 1);
    cblas_saxpy((int)count, -2 * step, direction, 1, moved, 1);
    double below = cblas_dsdot(CELLS, dy, 1, forward(fixture, kind), 1);
    cblas_saxpy((int)count, step, direction, 1, moved, 1);
    assert_close(cblas_dsdot((int)count, gradient, 1, direction, 1), (above - below) / (2 * step),
                 2e-3 * cblas_snrm2((int)count, gradient, 1));
}

static void check_gradient(kind_t kind, size_t heads, bool banded, float dropout)
{
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        fixture_t fixture;
        fixture_init(&fixture, isa, heads, banded, dropout);
        const float *dy = make_random_array(&fixture, CELLS, 1);
        forward(&fixture, kind);
        const float *dx = backward(&fixture, kind, dy);
        for (int trial = 0; trial < 2; trial++) {
            check_slope(&fixture, kind, dy, fixture.x, dx, CELLS);
            check_slope(&fixture, kind, dy, fixture.value, fixture.pass.gradient,
                        fixture.parameter_count);
        }
        arena_free(&fixture.arena);
    }
}

TEST(gradients_match_finite_differences)
{
    check_gradient(LINEAR, 1, false, 0);
    check_gradient(NORM, 1, false, 0);
    check_gradient(MLP, 1, false, 0);
    check_gradient(FEEDFORWARD, 1, false, 0);
    check_gradient(ATTENTION, 3, false, 0);
    check_gradient(ATTENTION, 4, true, 0);
}

TEST(gradients_match_finite_differences_under_dropout)
{
    check_gradient(FEEDFORWARD, 1, false, 0.3F);
    check_gradient(ATTENTION, 16, false, 0.3F);
    check_gradient(ATTENTION, 2, true, 0.3F);
}

static void compute_reference_linear(const fixture_t *fixture, const linear_t *layer,
                                     const float *x, float *y)
{
    for (size_t o = 0; o < layer->outputs; o++) {
        double sum = fixture->value[layer->bias + o];
        for (size_t i = 0; i < layer->inputs; i++)
            sum += (double)fixture->value[layer->weight + o * layer->inputs + i] * x[i];
        y[o] = (float)sum;
    }
}

static void check_row(const fixture_t *fixture, const norm_t *norm, size_t row, const float *branch,
                      const float *output)
{
    const float *x = fixture->x + row * WIDTH;
    double mean = 0, variance = 0;
    for (size_t c = 0; c < WIDTH; c++)
        mean += (x[c] + branch[c]) / WIDTH;
    for (size_t c = 0; c < WIDTH; c++)
        variance += pow(x[c] + branch[c] - mean, 2) / WIDTH;
    for (size_t c = 0; c < WIDTH; c++)
        assert_close(output[row * WIDTH + c],
                     (x[c] + branch[c] - mean) / sqrt(variance) *
                             (1 + fixture->value[norm->gain + c]) +
                         fixture->value[norm->shift + c],
                     2e-3);
}

TEST(the_feedforward_block_matches_its_definition)
{
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        fixture_t fixture;
        fixture_init(&fixture, isa, 1, false, 0);
        const float *output = forward(&fixture, FEEDFORWARD);
        for (size_t row = 0; row < ROWS; row += 3) {
            float hidden[4 * WIDTH] = {}, branch[WIDTH] = {};
            compute_reference_linear(&fixture, &fixture.block.mlp.first, fixture.x + row * WIDTH,
                                     hidden);
            for (size_t c = 0; c < COUNT_OF(hidden); c++)
                hidden[c] *= erfcf(-hidden[c] / sqrtf(2)) / 2;
            compute_reference_linear(&fixture, &fixture.block.mlp.second, hidden, branch);
            check_row(&fixture, &fixture.block.norm, row, branch, output);
        }
        arena_free(&fixture.arena);
    }
}

/* Adds head h's output for item t of the sequence whose projections are given. */
static void compute_reference_head(const fixture_t *fixture, float projected[][3 * WIDTH], size_t t,
                                   size_t h, float *mixed)
{
    const size_t channels = WIDTH / fixture->attention.heads, first = h * channels;
    const attention_reach_t reach = fixture->attention.reach[h];
    double total = 0;
    for (size_t u = 0; u < fixture->sequences.length; u++) {
        if (u < t ? t - u > reach.behind : u - t > reach.ahead)
            continue;
        double dot =
            cblas_dsdot((int)channels, projected[t] + first, 1, projected[u] + WIDTH + first, 1);
        double weight = exp(dot / sqrt(channels) - reach.slope * fabs((double)u - (double)t));
        total += weight;
        cblas_saxpy((int)channels, (float)weight, projected[u] + 2 * WIDTH + first, 1,
                    mixed + first, 1);
    }
    cblas_sscal((int)channels, (float)(1 / total), mixed + first, 1);
}

static void check_attention(isa_t isa, size_t heads, bool banded)
{
    fixture_t fixture;
    fixture_init(&fixture, isa, heads, banded, 0);
    const float *output = forward(&fixture, ATTENTION);
    const attention_shape_t shape = fixture.sequences;
    for (size_t s = 0; s < shape.count; s += 5) {
        float projected[SITES][3 * WIDTH];
        for (size_t t = 0; t < shape.length; t++)
            compute_reference_linear(
                &fixture, &fixture.attention.project,
                fixture.x + (s * shape.sequence_step + t * shape.item_step) * WIDTH, projected[t]);
        for (size_t t = 0; t < shape.length; t++) {
            float mixed[WIDTH] = {}, branch[WIDTH] = {};
            for (size_t h = 0; h < heads; h++)
                compute_reference_head(&fixture, projected, t, h, mixed);
            compute_reference_linear(&fixture, &fixture.attention.merge, mixed, branch);
            check_row(&fixture, &fixture.attention.norm,
                      s * shape.sequence_step + t * shape.item_step, branch, output);
        }
    }
    arena_free(&fixture.arena);
}

TEST(attention_matches_its_definition)
{
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        check_attention(isa, 4, false);
        check_attention(isa, 1, true);
        check_attention(isa, 6, true);
    }
}

/* With every value 1, a head's output is the sum of its kept weights. */
TEST(dropout_keeps_the_mean_and_adds_the_right_variance)
{
    fixture_t fixture;
    fixture_init(&fixture, isa_get_best(), 16, false, 0.25F);
    memset(fixture.value, 0, fixture.parameter_count * sizeof(float));
    for (size_t c = 0; c < WIDTH; c++)
        fixture.value[fixture.attention.project.bias + 2 * WIDTH + c] = 1;
    forward(&fixture, ATTENTION);
    double mean = 0, variance = 0;
    for (size_t k = 0; k < CELLS; k++) {
        mean += fixture.attention_tape.mixed[k] / CELLS;
        variance += pow(fixture.attention_tape.mixed[k] - 1, 2) / CELLS;
    }
    assert_close(mean, 1, 0.01);
    assert_close(variance, 0.25 / 0.75 / SAMPLES, 0.002);
    arena_free(&fixture.arena);
}

int main(void)
{
    openblas_set_num_threads(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(gradients_match_finite_differences_under_dropout),
        cmocka_unit_test(the_feedforward_block_matches_its_definition),
        cmocka_unit_test(attention_matches_its_definition),
        cmocka_unit_test(dropout_keeps_the_mean_and_adds_the_right_variance),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
