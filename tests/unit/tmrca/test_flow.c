#include "cohort/called.h"
#include "support/check.h"

#include <htslib/kfunc.h>
#include <stdlib.h>

#include "base/isa.h"
#include "support/matrix_cohort.h"
#include "tmrca/decoded.h"
#include "tmrca/field.h"
#include "tmrca/flow.h"

static const flow_model_t HUMAN = {.theta = 1e-3, .rho = 8e-4, .unit_gen = 40000};

static void decode(decoded_t *out, const flow_model_t *model, const cohort_t *cohort,
                   uint32_t stride, size_t threads)
{
    error_info_t error;
    decoded_init(out, cohort, stride);
    out->request.threads = threads;
    assert_ok(flow_decode(model, &out->request, &error), &error);
}

static double compute_mass_below(belief_t belief, double ln_gen)
{
    return kf_gammap(belief.alpha, belief.beta * exp(ln_gen) / HUMAN.unit_gen);
}

/* One pair that differs at `count` sites, 2,000 bases apart. */
static cohort_t make_evenly_differing_cohort(size_t count, uint32_t length_bp)
{
    uint8_t matrix[64] = {};
    uint32_t position[32];
    for (size_t s = 0; s < count; s++) {
        matrix[s] = 1;
        position[s] = 2000 * ((uint32_t)s + 1);
    }
    cohort_t cohort;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2, count, matrix, position, length_bp, &error), &error);
    return cohort;
}

TEST(without_recombination_the_posterior_is_the_conjugate_gamma)
{
    const double level[] = {0.5, 0.025, 0.975};
    flow_model_t linked = {.theta = HUMAN.theta, .rho = 1e-15, .unit_gen = HUMAN.unit_gen};
    for (size_t count = 1; count < 32; count *= 3) {
        cohort_t cohort = make_evenly_differing_cohort(count, 100000);
        belief_t expected = {1 + (double)count, 1 + HUMAN.theta * 100000};
        decoded_t actual;
        decode(&actual, &linked, &cohort, 100, 1);
        for (uint32_t position = 100; position <= 100000; position += 3700)
            for (int q = 0; q < DECODE_QUANTILES; q++)
                assert_close(compute_mass_below(expected, decoded_at(&actual, position, 0)[q]),
                             level[q], 3e-4);
        free(actual.value);
        cohort_free(&cohort);
    }
}

TEST(the_backward_filter_sees_its_own_site_and_what_follows)
{
    const double euler = 0.5772156649, zeta_2 = M_PI * M_PI / 6;
    flow_model_t linked = {.theta = HUMAN.theta, .rho = 1e-15, .unit_gen = HUMAN.unit_gen};
    cohort_t cohort = make_evenly_differing_cohort(2, 50000);
    flow_window_t window = {.rows = {.count = 3, .listed = (uint32_t[]){3999, 4000, 4001}},
                            .end = 50000,
                            .pair_count = 1,
                            .pair = &(pair_t){0, 1}};
    float ahead[3], ahead_sd[3], mean[3], sd[3];
    error_info_t error;
    assert_ok(flow_moments(&linked, &cohort, &window, &(flow_moments_t){ahead, ahead_sd, mean, sd},
                           &error),
              &error);
    assert_close(ahead[1], 1 - euler + log(HUMAN.unit_gen / 47), 1e-3); /* Gamma(2, 47) */
    assert_close(ahead_sd[1], sqrt(zeta_2 - 1), 1e-3);
    assert_close(mean[1], 1.5 - euler + log(HUMAN.unit_gen / 51), 1e-3); /* Gamma(3, 51) */
    assert_close(sd[1], sqrt(zeta_2 - 1.25), 1e-3);
    cohort_free(&cohort);
}

static constexpr int LENGTH_BP = 300000;
static constexpr int SITES = LENGTH_BP / SITE_STEP_BP;
static constexpr int UNCALLED_FROM = 90000;
static constexpr int UNCALLED_TO = 99000;

static double compute_entropy(belief_t g)
{
    double digamma = (lgamma(g.alpha + 1e-4) - lgamma(g.alpha - 1e-4)) / 2e-4;
    return g.alpha - log(g.beta) + lgamma(g.alpha) + (1 - g.alpha) * digamma;
}

static belief_t clip_entropy(belief_t g)
{
    while (g.alpha < 1 || compute_entropy(g) > 1)
        g = (belief_t){1.001 * g.alpha, 1.001 * g.beta};
    return g;
}

/* Site by site, straight from the field, in double. */
static void run_plain_filter(const field_t *field, const cohort_t *cohort, int direction,
                             belief_t *out)
{
    belief_t belief = {1, 1};
    for (int s = direction > 0 ? 1 : SITES; s >= 1 && s <= SITES; s += direction) {
        uint32_t position = (uint32_t)s * SITE_STEP_BP;
        bool called = position <= UNCALLED_FROM || position > UNCALLED_TO;
        belief_t before = field_advance(field, clip_entropy(belief), HUMAN.rho * SITE_STEP_BP);
        belief.alpha = before.alpha + (called && differ_at(cohort, (pair_t){0, 1}, position));
        belief.beta = before.beta + called * HUMAN.theta * SITE_STEP_BP;
        out[s] = direction > 0 ? before : belief;
    }
}

TEST(every_instruction_set_is_close_to_a_plain_filter_across_chunks_and_an_uncalled_gap)
{
    static field_t field;
    static belief_t forward[SITES + 1], backward[SITES + 1];
    cohort_t cohort = wandering_cohort(2, LENGTH_BP, 5);
    error_info_t error;
    assert_ok(called_exclude_ranges(&cohort, 0, &(cohort_range_t){0, UNCALLED_FROM, UNCALLED_TO}, 1,
                                    &error),
              &error);
    field_init(&field);
    run_plain_filter(&field, &cohort, 1, forward);
    run_plain_filter(&field, &cohort, -1, backward);
    for (int isa = (int)isa_get_best(); isa >= 0; isa--) {
        setenv("ESCAPEMENT_ISA", isa_get_name(isa), 1);
        decoded_t actual;
        decode(&actual, &HUMAN, &cohort, SITE_STEP_BP, 1);
        double squares = 0;
        for (uint32_t s = 1; s <= SITES; s++) {
            belief_t expected = {forward[s].alpha + backward[s].alpha - 1,
                                 forward[s].beta + backward[s].beta - 1};
            double median = decoded_at(&actual, s * SITE_STEP_BP, 0)[DECODE_MEDIAN];
            squares += pow(compute_mass_below(expected, median) - 0.5, 2);
        }
        assert_close(sqrt(squares / SITES), 0, 0.03);
        free(actual.value);
    }
    unsetenv("ESCAPEMENT_ISA");
    cohort_free(&cohort);
}

TEST(a_pair_does_not_depend_on_its_neighbours_or_on_threads)
{
    cohort_t cohort = wandering_cohort(14, 400000, 6);
    decoded_t all, alone;
    decode(&all, &HUMAN, &cohort, 1000, 3);
    decoded_init(&alone, &cohort, 1000);
    alone.request.pair = &all.pair[77];
    alone.request.pair_count = 1;
    error_info_t error;
    assert_ok(flow_decode(&HUMAN, &alone.request, &error), &error);
    for (uint32_t position = 1000; position <= 400000; position += 1000)
        assert_memory_equal(decoded_at(&alone, position, 0), decoded_at(&all, position, 77),
                            sizeof *all.value);
    free(all.value);
    free(alone.value);
    cohort_free(&cohort);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_recombination_the_posterior_is_the_conjugate_gamma),
        cmocka_unit_test(the_backward_filter_sees_its_own_site_and_what_follows),
        cmocka_unit_test(
            every_instruction_set_is_close_to_a_plain_filter_across_chunks_and_an_uncalled_gap),
        cmocka_unit_test(a_pair_does_not_depend_on_its_neighbours_or_on_threads),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
