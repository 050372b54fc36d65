#include "cohort/called.h"
#include "support/check.h"

#include <stdlib.h>

#include "base/dense.h"
#include "base/isa.h"
#include "coalescent/observed_states.h"
#include "support/history.h"
#include "support/matrix_cohort.h"
#include "tmrca/decoded.h"
#include "tmrca/exact.h"

typedef struct {
    grid_t grid;
    double parameter[PARAMETERS];
    history_t history;
} bottleneck_t;

static bottleneck_t make_bottleneck(void)
{
    bottleneck_t self = {.parameter[LN_RHO] = log(0.8)};
    grid_init(&self.grid, 1e-3, 1.25e-8, 1e-3, BASE_EPOCHS);
    for (size_t k = 25; k < 35; k++)
        self.parameter[k] = -1.5;
    self.history = grid_make_history(&self.grid, self.parameter);
    return self;
}

static void decode(decoded_t *out, const cohort_t *cohort, uint32_t stride, size_t threads)
{
    bottleneck_t truth = make_bottleneck();
    error_info_t error;
    decoded_init(out, cohort, stride);
    out->request.threads = threads;
    assert_ok(
        exact_decode(&(exact_model_t){.grid = &truth.grid, .history = &truth.history, .rho = 0.8},
                     &out->request, &error),
        &error);
}

/* ---- a plain chain over the states of both layers, in double, with no eigenvectors ---- */

static constexpr int PLAIN_STATES = 2 * STATES;
typedef double matrix_t[PLAIN_STATES][PLAIN_STATES];

static double get_site_rate(const states_t *states, int state)
{
    return state < STATES ? states->rate[state] : 0;
}

static double get_layer_mass(const states_t *states, int state)
{
    return state < STATES ? 1 - states->uncallable_fraction : states->uncallable_fraction;
}

static double get_transition_rate(const states_t *states, int from, int to)
{
    int a = from % STATES, b = to % STATES;
    if (from / STATES != to / STATES)
        return a == b ? states->layer_rate * get_layer_mass(states, to) : 0;
    return states->flux[a < b ? a : b] *
           (a < b ? exp(states->ln_mass[b] - states->ln_mass[a]) : a > b);
}

/* From one site to the next, with no difference between: a tiny step, squared 20 times. */
static void compute_step_matrix(const states_t *states, double distance, bool called, matrix_t out)
{
    double h = distance / (1 << 20);
    for (int a = 0; a < PLAIN_STATES; a++) {
        double stay = 1 - h * called * get_site_rate(states, a);
        for (int b = 0; b < PLAIN_STATES; b++) {
            out[a][b] = h * get_transition_rate(states, a, b);
            stay -= out[a][b];
        }
        out[a][a] = stay;
    }
    for (int i = 0; i < 20; i++) {
        matrix_t half;
        memcpy(half, out, sizeof half);
        dense_product(DENSE_AB, PLAIN_STATES, PLAIN_STATES, PLAIN_STATES, (double *)half,
                      (double *)half, (double *)out);
    }
}

static void normalise(double *v)
{
    double sum = 0;
    for (int a = 0; a < PLAIN_STATES; a++)
        sum += v[a];
    for (int a = 0; a < PLAIN_STATES; a++)
        v[a] /= sum;
}

static constexpr int LENGTH_BP = 700000;
static constexpr int SITES = LENGTH_BP / SITE_STEP_BP;
static constexpr int UNCALLED_FROM = 200000;
static constexpr int UNCALLED_TO = 212000;

/* A map with a cold region, and a hotspot in every 40 kb outside it. */
static const double RELATIVE_RATE[] = {1, 0.125, 30};
static constexpr int MAP_STEP_BP = 1000;

static size_t get_rate_index(uint32_t position)
{
    uint32_t cell = (position - 1) / MAP_STEP_BP;
    return cell >= 384 && cell < 512 ? 1 : cell % 40 == 17 ? 2 : 0;
}

typedef struct {
    bool has_map;
    observation_t observation;
} variant_t;

/* Sets the posterior of the time at each site, in the first STATES entries. */
static void compute_plain_posterior(const cohort_t *cohort, const bottleneck_t *truth,
                                    variant_t variant, double (*posterior)[PLAIN_STATES])
{
    static matrix_t step[COUNT_OF(RELATIVE_RATE)][2];
    states_t states, slope[PARAMETERS];
    for (size_t r = 0; r < COUNT_OF(RELATIVE_RATE); r++) {
        bottleneck_t local = *truth;
        local.parameter[LN_RHO] += variant.has_map ? log(RELATIVE_RATE[r]) : 0;
        states_init(&states, slope, &truth->grid, &BASE_LAYOUT, local.parameter, nullptr);
        states_apply_observation(&states, slope, &truth->grid, variant.observation, &BASE_LAYOUT,
                                 local.parameter);
        for (int called = 0; called < 2; called++)
            compute_step_matrix(&states, SITE_STEP_BP / truth->grid.unit_bp, called,
                                step[r][called]);
    }
    double backward[PLAIN_STATES], next[PLAIN_STATES];
    for (int a = 0; a < PLAIN_STATES; a++) {
        posterior[0][a] = exp(states.ln_mass[a % STATES]) * get_layer_mass(&states, a);
        backward[a] = 1;
    }
    for (uint32_t s = 1; s <= SITES; s++) {
        uint32_t position = s * SITE_STEP_BP;
        bool called = position <= UNCALLED_FROM || position > UNCALLED_TO;
        bool differs = called && differ_at(cohort, (pair_t){0, 1}, position);
        dense_apply_transposed(PLAIN_STATES, PLAIN_STATES,
                               (double *)step[get_rate_index(position)][called], posterior[s - 1],
                               posterior[s]);
        for (int a = 0; a < PLAIN_STATES && differs; a++)
            posterior[s][a] *= get_site_rate(&states, a);
        normalise(posterior[s]);
    }
    for (uint32_t s = SITES; s > 0; s--) {
        uint32_t position = s * SITE_STEP_BP;
        bool called = position <= UNCALLED_FROM || position > UNCALLED_TO;
        bool differs = called && differ_at(cohort, (pair_t){0, 1}, position);
        for (int a = 0; a < PLAIN_STATES; a++) {
            posterior[s][a] *= backward[a];
            next[a] = backward[a] * (differs ? get_site_rate(&states, a) : 1);
        }
        normalise(posterior[s]);
        for (int a = 0; a < STATES; a++)
            posterior[s][a] += posterior[s][STATES + a];
        dense_apply(PLAIN_STATES, PLAIN_STATES, (double *)step[get_rate_index(position)][called],
                    next, backward);
        normalise(backward);
    }
}

/* The mass below a time that lies in neither open-ended state. */
static double compute_mass_below(const grid_t *grid, const double *posterior, double ln_gen)
{
    double mass = posterior[0];
    for (size_t a = 1; a + 1 < STATES; a++) {
        double low = log(grid->edge[states_first_epoch(grid, a)] * grid->unit_gen);
        double high = log(grid->edge[states_first_epoch(grid, a + 1)] * grid->unit_gen);
        mass += posterior[a] * fmin(fmax((ln_gen - low) / (high - low), 0), 1);
    }
    return mass;
}

static genetic_map_t make_map(double base_rate)
{
    constexpr size_t POINT_COUNT = LENGTH_BP / MAP_STEP_BP + 1;
    static uint32_t position[POINT_COUNT];
    static double morgans[POINT_COUNT];
    for (uint32_t k = 1; k < POINT_COUNT; k++) {
        position[k] = k * MAP_STEP_BP;
        morgans[k] =
            morgans[k - 1] + base_rate * MAP_STEP_BP * RELATIVE_RATE[get_rate_index(position[k])];
    }
    return (genetic_map_t){.point_count = POINT_COUNT, .position = position, .morgans = morgans};
}

/* Compares the plain chain's probability below each quantile with the quantile's level. */
static void assert_matches_plain_chain(variant_t variant, double max_error, double max_mean_error)
{
    static double posterior[SITES + 1][PLAIN_STATES];
    constexpr uint32_t STRIDE_BP = 250;
    const double level[] = {0.5, 0.025, 0.975};
    bottleneck_t truth = make_bottleneck();
    exact_model_t model = {&truth.grid, &truth.history, 0.8, variant.observation};
    genetic_map_t map = make_map(exact_model_get_rate(&model, 0));
    cohort_t cohort = wandering_cohort(2, LENGTH_BP, 1);
    error_info_t error;
    assert_ok(called_exclude_ranges(&cohort, 0, &(cohort_range_t){0, UNCALLED_FROM, UNCALLED_TO}, 1,
                                    &error),
              &error);
    compute_plain_posterior(&cohort, &truth, variant, posterior);
    for (int isa = (int)isa_get_best(); isa >= 0; isa--) {
        setenv("ESCAPEMENT_ISA", isa_get_name(isa), 1);
        decoded_t actual;
        decoded_init(&actual, &cohort, STRIDE_BP);
        actual.request.map = variant.has_map ? &map : nullptr;
        assert_ok(exact_decode(&model, &actual.request, &error), &error);
        double median_error = 0;
        for (uint32_t position = STRIDE_BP; position <= LENGTH_BP; position += STRIDE_BP)
            for (int q = 0; q < DECODE_QUANTILES; q++) {
                double mass = compute_mass_below(&truth.grid, posterior[position / SITE_STEP_BP],
                                                 decoded_at(&actual, position, 0)[q]);
                assert_close(mass, level[q], max_error);
                median_error += q == DECODE_MEDIAN ? fabs(mass - level[q]) : 0;
            }
        assert_close(median_error / (double)actual.rows.count, 0, max_mean_error);
        free(actual.value);
    }
    unsetenv("ESCAPEMENT_ISA");
    cohort_free(&cohort);
}

TEST(every_instruction_set_matches_a_plain_chain_across_chunks_and_an_uncalled_gap)
{
    assert_matches_plain_chain((variant_t){}, 5e-3, 5e-3);
}

TEST(false_calls_and_the_uncallable_layer_match_a_plain_chain)
{
    observation_t observation = {.false_heterozygote_rate = 5e-5,
                                 .uncallable_fraction = 0.3,
                                 .uncallable_correlation_bp = 1500};
    assert_matches_plain_chain((variant_t){.observation = observation}, 5e-3, 5e-3);
}

/* A hotspot becomes one point, so only rows within it may differ much. */
TEST(a_genetic_map_matches_a_plain_chain_with_local_rates)
{
    assert_matches_plain_chain((variant_t){.has_map = true}, 0.5, 0.012);
}

TEST(nested_checkpoints_and_an_uncalled_gap_in_tiny_chunks_change_nothing)
{
    cohort_t cohort = wandering_cohort(2, 600000, 2);
    error_info_t error;
    assert_ok(called_exclude_ranges(&cohort, 0, &(cohort_range_t){0, 10240, 204800}, 1, &error),
              &error);
    decoded_t coarse, fine;
    decode(&coarse, &cohort, 7000, 1);
    decode(&fine, &cohort, 1, 1); /* more chunks than there are checkpoints */
    assert_decoded_alike(&coarse, &fine, 5e-3);
    free(coarse.value);
    free(fine.value);
    cohort_free(&cohort);
}

TEST(threads_change_nothing)
{
    cohort_t cohort = wandering_cohort(14, 100000, 3);
    decoded_t one, three;
    decode(&one, &cohort, 1000, 1);
    decode(&three, &cohort, 1000, 3);
    assert_decoded_alike(&one, &three, 0);
    free(one.value);
    free(three.value);
    cohort_free(&cohort);
}

TEST(twenty_megabases_with_no_difference_are_very_young)
{
    cohort_t cohort;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2, 2, (uint8_t[]){0, 0, 1, 1}, (uint32_t[]){5, 20000000},
                                 20000100, &error),
              &error);
    decoded_t actual;
    decode(&actual, &cohort, 1000000, 1);
    for (uint32_t position = 1000000; position < 20000000; position += 1000000)
        assert_in_range(lroundf(expf(decoded_at(&actual, position, 0)[DECODE_MEDIAN])), 1, 50);
    free(actual.value);
    cohort_free(&cohort);
}

static bool is_always_cancelled(void *context)
{
    (void)context;
    return true;
}

TEST(decoding_can_be_cancelled)
{
    bottleneck_t truth = make_bottleneck();
    cohort_t cohort = wandering_cohort(2, 10000, 4);
    decoded_t actual;
    error_info_t error;
    decoded_init(&actual, &cohort, 1000);
    actual.request.monitor = &(monitor_t){.cancelled = is_always_cancelled};
    assert_int_equal(
        exact_decode(&(exact_model_t){.grid = &truth.grid, .history = &truth.history, .rho = 1},
                     &actual.request, &error),
        ERR_CANCELLED);
    free(actual.value);
    cohort_free(&cohort);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            every_instruction_set_matches_a_plain_chain_across_chunks_and_an_uncalled_gap),
        cmocka_unit_test(false_calls_and_the_uncallable_layer_match_a_plain_chain),
        cmocka_unit_test(a_genetic_map_matches_a_plain_chain_with_local_rates),
        cmocka_unit_test(nested_checkpoints_and_an_uncalled_gap_in_tiny_chunks_change_nothing),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(twenty_megabases_with_no_difference_are_very_young),
        cmocka_unit_test(decoding_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
