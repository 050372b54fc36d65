#include <cblas.h>

#include "base/stats.h"
#include "genealogy/joint.h"
#include "sample.h"

static const encoder_shape_t SHAPE = {.width = 16, .heads = 2, .layers = 2, .window = 5};

/* A network whose parameters have all left their start, on one window of a whole sample. */
typedef struct {
    sample_t sample;
    network_t network;
    network_tape_t tape;
    branch_prior_t prior;
    pass_t pass;
    rng_t rng;
    size_t parameter_count;
    joint_t joint; /* if `form` is set */
    joint_tape_t joint_tape;
} fixture_t;

static void fixture_load(fixture_t *fixture)
{
    error_info_t error;
    assert_ok(network_inputs_fill(&fixture->tape.inputs, &fixture->sample.weighted_sites,
                                  fixture->sample.all, fixture->pass.isa, &error),
              &error);
}

static void fixture_init(fixture_t *fixture, size_t n, size_t sites, isa_t isa)
{
    *fixture = (fixture_t){.rng = rng_stream(3, n)};
    sample_init(&fixture->sample, n, sites, 0.05);
    arena_t *arena = &fixture->sample.arena;
    const size_t extra = joint_count_parameters(SHAPE.width);
    fixture->network = network_create(arena, SHAPE, extra, 1);
    fixture->parameter_count = fixture->network.parameter_count + extra;
    for (size_t k = 0; k < fixture->parameter_count; k++)
        fixture->network.value[k] += (float)(0.05 * rng_normal(&fixture->rng));
    fixture->tape =
        network_create_tape(&fixture->network, arena, &fixture->sample.panel, sites, isa);
    fixture->prior =
        branch_create_prior(n, &fixture->sample.history, fixture->sample.panel.unit_gen);
    fixture->pass = (pass_t){.value = fixture->network.value, .isa = isa};
    fixture_load(fixture);
}

static elbo_t evaluate_elbo(fixture_t *fixture, float temperature)
{
    network_encode(&fixture->network, &fixture->pass, &fixture->tape);
    return network_elbo(&fixture->network, &fixture->pass, &fixture->tape, &fixture->prior,
                        temperature, nullptr);
}

/* Returns the objective, summed over tokens, and takes its gradient if the pass has one. */
/* The fit's objective, and the log-prior of the model error: an Ornstein-Uhlenbeck process with an
 * sd of 0.7 and a correlation length of 2 in ln t. */
static double compute_history_objective(const fixture_t *fixture)
{
    const joint_tape_t *tape = &fixture->joint_tape;
    const double *middle = fixture->joint.form->summary.grid.middle;
    double sum = whitened_history_compute_objective(fixture->joint.form, tape->z, nullptr,
                                                    (double[BASE_EPOCHS]){});
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        const double correlation = k > 0 ? sqrt(middle[k - 1] / middle[k]) : 0;
        const double previous = k > 0 ? tape->y[k - 1] - tape->x[k - 1] : 0;
        const double innovation = tape->y[k] - tape->x[k] - correlation * previous;
        sum -= innovation * innovation / (2 * 0.7 * 0.7 * (1 - correlation * correlation));
    }
    return sum;
}

static double compute_objective(fixture_t *fixture)
{
    const bool joint = fixture->joint.form != nullptr;
    network_encode(&fixture->network, &fixture->pass, &fixture->tape);
    if (joint)
        joint_forward(&fixture->joint, &fixture->pass, &fixture->joint_tape, &fixture->tape);
    elbo_t elbo = network_elbo(&fixture->network, &fixture->pass, &fixture->tape,
                               joint ? &fixture->joint_tape.prior : &fixture->prior, 0,
                               joint ? &fixture->joint_tape.d_prior : nullptr);
    if (fixture->pass.gradient != nullptr && joint)
        joint_backward(&fixture->joint, &fixture->pass, &fixture->joint_tape, &fixture->tape);
    if (fixture->pass.gradient != nullptr)
        network_backward(&fixture->network, &fixture->pass, &fixture->tape);
    const double thread_elbo = elbo_compute_mean(&elbo) * elbo.tokens;
    return joint ? thread_elbo + compute_history_objective(fixture) : thread_elbo;
}

static float *compute_gradient(fixture_t *fixture)
{
    float *gradient = arena_array(&fixture->sample.arena, float, fixture->parameter_count);
    fixture->pass.gradient = gradient;
    compute_objective(fixture);
    fixture->pass.gradient = nullptr;
    return gradient;
}

/* Moves the parameters [first, end) along their gradient plus as much noise, so that the slope is
 * large and an error in any of them shows. */
static void check_slope(fixture_t *fixture, const float *gradient, size_t first, size_t end,
                        double scale)
{
    const int count = (int)(end - first);
    const double norm = cblas_snrm2(count, gradient + first, 1);
    float *direction = arena_array(&fixture->sample.arena, float, end - first);
    for (int k = 0; k < count; k++)
        direction[k] =
            (float)(gradient[first + k] / norm + rng_normal(&fixture->rng) / sqrt(count));
    const float step = 5e-3F;
    cblas_saxpy(count, step, direction, 1, fixture->network.value + first, 1);
    const double above = compute_objective(fixture);
    cblas_saxpy(count, -2 * step, direction, 1, fixture->network.value + first, 1);
    const double below = compute_objective(fixture);
    cblas_saxpy(count, step, direction, 1, fixture->network.value + first, 1);
    assert_close(scale * cblas_dsdot(count, gradient + first, 1, direction, 1),
                 (above - below) / (2 * step), 0.01 * scale * norm + 0.04);
}

TEST(the_whole_elbos_gradient_matches_finite_differences)
{
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        fixture_t fixture;
        fixture_init(&fixture, 10, 70, isa);
        fixture.pass.dropout = 0.1F;
        for (int knot = 0; knot < BRANCH_KNOTS; knot++) /* kinks would spoil the differences */
            fixture.prior.smooth[knot] = 6 - 0.05F * (float)knot;
        const float *gradient = compute_gradient(&fixture);
        const encoder_t *encoder = &fixture.network.encoder;
        const heads_t *heads = &fixture.network.heads;
        const size_t part[] = {0,
                               encoder->layer[0].samples.project.weight,
                               encoder->layer[0].sites.project.weight,
                               encoder->layer[1].samples.project.weight,
                               heads->query.weight,
                               heads->key.weight,
                               heads->time.first.weight,
                               heads->breakpoint.first.weight,
                               heads->pair.first.weight,
                               heads->pair.second.weight,
                               heads->mix};
        for (size_t k = 0; k + 1 < COUNT_OF(part); k++)
            check_slope(&fixture, gradient, part[k], part[k + 1], 1);
        for (size_t k = heads->mix; k < heads->mix + MIXES; k++)
            check_slope(&fixture, gradient, k, k + 1, 1);
        sample_free(&fixture.sample);
    }
}

/* A fit that pins every fourth epoch loosely. */
static const whitened_history_t *create_spline_form(arena_t *arena)
{
    gaussian_likelihood_t *summary = arena_array(arena, gaussian_likelihood_t, 1);
    summary->grid = sample_create_grid();
    for (summary->rank = 0; summary->rank < BASE_EPOCHS / 4; summary->rank++)
        summary->basis[summary->rank * BASE_EPOCHS + 4 * summary->rank] = 3;
    posterior_t *posterior;
    whitened_history_t *form = arena_array(arena, whitened_history_t, 1);
    error_info_t error;
    assert_ok(posterior_infer(&posterior, summary, &(posterior_request_t){.form = "spline"},
                              nullptr, &error),
              &error);
    assert_ok(whitened_history_init(form, posterior, summary, &error), &error);
    posterior_free(posterior);
    assert_true(form->knots);
    return form;
}

TEST(the_gradient_of_a_jointly_trained_spline_matches_finite_differences)
{
    fixture_t fixture;
    fixture_init(&fixture, 6, 70, isa_get_best());
    size_t total = fixture.network.parameter_count;
    fixture.joint =
        joint_reserve_parameters(&total, SHAPE.width, create_spline_form(&fixture.sample.arena), 1);
    fixture.joint_tape = joint_create_tape(&fixture.joint, &fixture.sample.arena);
    linear_randomise(&fixture.joint.knots.first, fixture.network.value, &fixture.rng);
    linear_randomise(&fixture.joint.knots.second, fixture.network.value, &fixture.rng);
    const float *gradient = compute_gradient(&fixture);
    const double per_token = 1.0 / (6 * 70);
    check_slope(&fixture, gradient, fixture.joint.shift, fixture.joint.shift + BASE_EPOCHS,
                per_token);
    check_slope(&fixture, gradient, fixture.joint.thread_shift,
                fixture.joint.thread_shift + BASE_EPOCHS, per_token);
    check_slope(&fixture, gradient, fixture.joint.knots.first.weight, total, per_token);
    check_slope(&fixture, gradient, 0, fixture.network.heads.query.weight, 1);
    sample_free(&fixture.sample);
}

static void assert_mean_is(const double *value, size_t count, double expected)
{
    const moments_t moments = stats_moments(value, count);
    assert_close(moments.mean, expected, 4 * sqrt(moments.variance / (double)count) + 1e-3);
}

TEST(the_gumbel_estimator_averages_to_the_closed_form)
{
    constexpr int DRAWS = 500;
    fixture_t fixture;
    fixture_init(&fixture, 6, 50, isa_get_best());
    const elbo_t closed = evaluate_elbo(&fixture, 0);
    static double drawn[TERMS][DRAWS];
    for (size_t k = 0; k < DRAWS; k++) {
        fixture.pass.seed = k;
        elbo_t elbo = network_elbo(&fixture.network, &fixture.pass, &fixture.tape, &fixture.prior,
                                   0.5F, nullptr);
        for (int term = 0; term < TERMS; term++)
            drawn[term][k] = elbo.term[term];
    }
    for (int term = 0; term < TERMS; term++)
        assert_mean_is(drawn[term], DRAWS, closed.term[term]);
    sample_free(&fixture.sample);
}

/* ln p(t) from the definition of the survival function. */
static double compute_ln_density(const sample_t *sample, double t_gen)
{
    const double n = (double)sample->n, u = history_compute_hazard(&sample->history, t_gen);
    double sum = 0, product = 1;
    for (size_t lineages = 2; lineages <= sample->n; lineages++) {
        const double a = (double)lineages, rate = a * (a - 1) / 2;
        product *= (n - a + 1) / (n + a - 1);
        sum += (2 * a - 1) * a * (a - 1) / (n * (n - 1)) * product * rate * exp(-rate * u);
    }
    const double size = sample->history.size[history_find_epoch(&sample->history, t_gen)];
    return log(sum * sample->panel.unit_gen / (2 * size));
}

/* Adds the model's log-weights of one drawn thread to the first three terms. */
static void weigh_thread(const sample_t *sample, size_t i, const thread_draw_t *draw, double *term)
{
    double t = 0;
    for (size_t l = 0; l < sample->sites; l++) {
        const site_weights_t *site = &sample->weighted_sites.site[l];
        const uint8_t *call = sample->weighted_sites.call + l * sample->n;
        const segment_t *segment = find_segment(draw, l);
        const double hazard = site->crossing * t;
        t = segment->generations / sample->panel.unit_gen;
        if (l > 0)
            term[TERM_BREAKPOINT_PRIOR] += segment->site == l ? log(hazard) - hazard / 2 : -hazard;
        if (segment->site == l)
            term[TERM_COALESCENT_PRIOR] += compute_ln_density(sample, segment->generations) +
                                           (l > 0 ? log(t) : 0) - log((double)sample->n - 1);
        if (call[i] != CALL_MISSING)
            term[TERM_MUTATION] += site->ln_copy[call[i]][call[segment->parent]] +
                                   (site_is_private(site, call[i]) ? log(t) : 0) -
                                   site->exposure * t;
    }
}

TEST(the_closed_form_matches_the_mean_over_drawn_threads)
{
    constexpr int DRAWS = 2000;
    constexpr int N = 6;
    fixture_t fixture;
    fixture_init(&fixture, N, 60, isa_get_best());
    decoding_t decoding = sample_create_decoding(&fixture.sample, 2);
    decoding.draw_count = DRAWS;
    decoding.draw = draws_create((size_t)N * DRAWS, 1);
    elbo_t closed;
    error_info_t error;
    assert_ok(network_decode(&fixture.network, &decoding, 64, &closed, &error), &error);
    static double drawn[TERM_PARENT_ENTROPY][DRAWS];
    for (size_t k = 0; k < DRAWS; k++) {
        double term[TERMS] = {};
        for (size_t i = 0; i < N; i++)
            weigh_thread(&fixture.sample, i, &decoding.draw[i * DRAWS + k], term);
        for (int t = 0; t < TERM_PARENT_ENTROPY; t++)
            drawn[t][k] = term[t];
    }
    for (int t = 0; t < TERM_PARENT_ENTROPY; t++)
        assert_mean_is(drawn[t], DRAWS, closed.term[t]);
    draws_free(decoding.draw, (size_t)N * DRAWS);
    sample_free(&fixture.sample);
}

TEST(decoding_in_windows_gives_the_elbo_of_one_pass)
{
    fixture_t fixture;
    fixture_init(&fixture, 10, 300, isa_get_best());
    const elbo_t whole = evaluate_elbo(&fixture, 0);
    const decoding_t decoding = sample_create_decoding(&fixture.sample, 3);
    elbo_t pieces;
    error_info_t error;
    assert_ok(network_decode(&fixture.network, &decoding, 64, &pieces, &error), &error);
    assert_close(pieces.tokens, whole.tokens, 0);
    for (int term = 0; term < TERMS; term++)
        assert_close(pieces.term[term], whole.term[term], 2e-3 * fabs(whole.term[term]));
    sample_free(&fixture.sample);
}

TEST(output_is_equivariant_to_haplotype_order)
{
    constexpr int N = 18;
    constexpr int SITES = 60;
    fixture_t fixture;
    fixture_init(&fixture, N, SITES, isa_get_best());
    sample_t *sample = &fixture.sample;
    const decoding_t decoding = sample_create_decoding(sample, 1);
    elbo_t elbo, mirrored;
    error_info_t error;
    assert_ok(network_decode(&fixture.network, &decoding, 64, &elbo, &error), &error);
    static float value[SITES][COLUMNS][N];
    static uint8_t matrix[N][SITES];
    memcpy(value, sample->value, sizeof value);
    memcpy(matrix, sample->matrix, sizeof matrix);
    for (size_t i = 0; i < N; i++)
        memcpy(sample->matrix + i * SITES, matrix[N - 1 - i], SITES);
    sample_rebuild(sample);
    assert_ok(network_decode(&fixture.network, &decoding, 64, &mirrored, &error), &error);
    assert_close(elbo_compute_mean(&mirrored), elbo_compute_mean(&elbo), 1e-5);
    for (size_t l = 0; l < SITES; l++) {
        for (size_t i = 0; i < N; i++) {
            for (column_t column = COLUMN_PROBABILITY; column < COLUMNS; column++)
                assert_close(sample_get_value(sample, l, column, N - 1 - i), value[l][column][i],
                             1e-3);
            if (value[l][COLUMN_PROBABILITY][i] > 0.51)
                assert_close(sample_get_value(sample, l, COLUMN_PARENT, N - 1 - i),
                             N - 1 - value[l][COLUMN_PARENT][i], 0);
        }
    }
    sample_free(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_elbos_gradient_matches_finite_differences),
        cmocka_unit_test(the_gradient_of_a_jointly_trained_spline_matches_finite_differences),
        cmocka_unit_test(the_gumbel_estimator_averages_to_the_closed_form),
        cmocka_unit_test(the_closed_form_matches_the_mean_over_drawn_threads),
        cmocka_unit_test(decoding_in_windows_gives_the_elbo_of_one_pass),
        cmocka_unit_test(output_is_equivariant_to_haplotype_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
