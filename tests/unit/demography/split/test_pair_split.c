#include "base/rng.h"
#include "demography/split/clean_split.h"
#include "demography/split/pair_split.h"
#include "demography/split/tree.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

static constexpr int SITES = 1500;
static constexpr int INDIVIDUALS = 7;
static constexpr int MISSING = 2;

typedef uint8_t allele_matrix_t[2 * INDIVIDUALS][SITES];

static bool is_called(const allele_matrix_t allele, size_t individual, size_t site)
{
    return allele[2 * individual][site] != MISSING;
}

/* The mean over pairs of haplotypes of different individuals; NaN if there is none. */
static double compute_mean_difference(const allele_matrix_t allele, individual_set_t a,
                                      individual_set_t b, size_t site)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < 2 * a.count; i++)
        for (size_t j = 0; j < 2 * b.count; j++) {
            size_t first = a.individual[i / 2], second = b.individual[j / 2];
            if (first == second || !is_called(allele, first, site) ||
                !is_called(allele, second, site))
                continue;
            sum += allele[2 * first + i % 2][site] != allele[2 * second + j % 2][site];
            count++;
        }
    return sum / count;
}

static void measure_pair(pair_moments_t *moments, const allele_matrix_t allele,
                         const individual_set_t sets[2], size_t threads)
{
    uint32_t position[SITES];
    for (uint32_t s = 0; s < SITES; s++)
        position[s] = 10 * (s + 1);
    cohort_t cohort;
    divergence_t divergence;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2 * INDIVIDUALS, SITES, (const uint8_t *)allele, position,
                                 10 * SITES, &error),
              &error);
    assert_ok(divergence_init(&divergence, &cohort, sets, 2, threads, nullptr, &error), &error);
    divergence_get_pair(&divergence, 0, 1, moments);
    divergence_free(&divergence);
    cohort_free(&cohort);
}

static const individual_set_t SETS[] = {{3, (const uint32_t[]){0, 2, 4}},
                                        {4, (const uint32_t[]){1, 3, 5, 6}}};

TEST(divergence_equals_the_mean_over_pairs_of_haplotypes)
{
    static allele_matrix_t allele;
    rng_t rng = rng_stream(1, 0);
    double between = 0, within[2] = {};
    for (size_t s = 0; s < SITES; s++) {
        double frequency = rng_uniform(&rng);
        for (size_t h = 0; h < 2 * INDIVIDUALS; h += 2) {
            bool is_missing = rng_uniform(&rng) < 0.2;
            allele[h][s] = is_missing ? MISSING : rng_uniform(&rng) < frequency;
            allele[h + 1][s] = is_missing ? MISSING : rng_uniform(&rng) < frequency;
        }
        double first = compute_mean_difference(allele, SETS[0], SETS[0], s);
        double second = compute_mean_difference(allele, SETS[1], SETS[1], s);
        if (isnan(first + second))
            continue;
        between += compute_mean_difference(allele, SETS[0], SETS[1], s);
        within[0] += first;
        within[1] += second;
    }
    static pair_moments_t moments, threaded;
    measure_pair(&moments, allele, SETS, 1);
    measure_pair(&threaded, allele, SETS, 3);
    assert_close(moments.total[MOMENT_BETWEEN], between, 1e-3);
    assert_close(moments.total[MOMENT_WITHIN_FIRST], within[0], 1e-3);
    assert_close(moments.total[MOMENT_WITHIN_SECOND], within[1], 1e-3);
    assert_memory_equal(moments.block, threaded.block, sizeof moments.block);
}

/* Both populations have the frequency 0.2, so H2 = 0.16, H3 = 0.096 and H4 = 0.032. */
TEST(frequency_polynomials_are_unbiased)
{
    static allele_matrix_t allele;
    static pair_moments_t moments;
    const int replicate_count = 40;
    double mean[MOMENT_COUNT] = {};
    rng_t rng = rng_stream(2, 0);
    for (int replicate = 0; replicate < replicate_count; replicate++) {
        for (size_t h = 0; h < 2 * INDIVIDUALS; h++)
            for (size_t s = 0; s < SITES; s++)
                allele[h][s] = rng_uniform(&rng) < 0.2;
        measure_pair(&moments, allele, SETS, 1);
        for (size_t m = 0; m < MOMENT_COUNT; m++)
            mean[m] += moments.total[m] / (SITES * replicate_count);
    }
    assert_close(mean[MOMENT_H2_H2], 0.16 * 0.16, 5e-4);
    assert_close(mean[MOMENT_H3_H3], 0.096 * 0.096, 3e-4);
    assert_close(mean[MOMENT_H4_H2], 0.032 * 0.16, 3e-4);
    assert_close(mean[MOMENT_H2_H4], 0.032 * 0.16, 3e-4);
    assert_close(mean[MOMENT_STANDARDIZED_WITHIN] / mean[MOMENT_STANDARDIZED_BETWEEN], 1, 0.005);
}

static void init_constant_side(split_side_t *side, const grid_t *grid, double branch_size,
                               double ancestor_size)
{
    *side = (split_side_t){.grid = grid};
    for (size_t k = 0; k < grid->epoch_count; k++) {
        side->branch_size[k] = 2 * branch_size;
        side->ancestor_size[k] = 2 * ancestor_size;
    }
}

static double compute_exact_ln_ratio(double branch_size, double ancestor_size, double time_gen)
{
    double survival = exp(-time_gen / (2 * branch_size));
    return log((time_gen + 2 * ancestor_size) /
               (2 * branch_size * (1 - survival) + 2 * ancestor_size * survival));
}

TEST(moments_match_the_closed_form_and_finite_differences)
{
    grid_t grid;
    grid_init(&grid, 5e-4, 1.25e-8, 1e-3, BASE_EPOCHS);
    split_side_t sides[2];
    init_constant_side(&sides[0], &grid, 3000, 1e4);
    init_constant_side(&sides[1], &grid, 2e4, 1e4);
    ratio_prediction_t at, moved;
    split_moments_predict_ratio(&at, sides, 0, 2000);
    assert_close(at.ln_ratio, compute_exact_ln_ratio(3000, 1e4, 2000), 1e-12);
    assert_close(split_moments_predict_sharing(sides, 2000), exp(-2 * (1 / 3.0 + 1 / 20.0)) / 5,
                 1e-12);
    const double step = 1e-6;
    for (size_t k = 0; k < grid.epoch_count; k++) {
        split_side_t changed[] = {sides[0], sides[1]};
        changed[0].branch_size[k] *= exp(step);
        split_moments_predict_ratio(&moved, changed, 0, 2000);
        assert_close(at.branch_slope[k], (moved.ln_ratio - at.ln_ratio) / step, 1e-6);
        changed[0].ancestor_size[k] *= exp(step);
        split_moments_predict_ratio(&moved, changed, 0, 2000);
        assert_close(at.ancestor_slope[k], (moved.ln_ratio - at.ln_ratio) / step, 1e-6);
    }
}

/* Each pair of neighboring epochs is measured to about 7%, on grids that differ. */
TEST(a_split_with_a_jump_in_size_is_recovered)
{
    static gaussian_likelihood_t summary[2];
    const double branch_size[] = {3000, 3e4}, time_gen = 2000;
    clean_split_data_t data = {{&summary[0], &summary[1]}, .covariance = {{1e-5, 0}, {0, 1e-5}}};
    for (size_t side = 0; side < 2; side++) {
        gaussian_likelihood_t *each = &summary[side];
        grid_init(&each->grid, side == 0 ? 4e-4 : 6e-4, 1.25e-8, 1e-3, BASE_EPOCHS);
        each->rank = BASE_EPOCHS / 2;
        for (size_t k = 0; k < BASE_EPOCHS; k++) {
            bool is_recent = each->grid.middle[k] * each->grid.unit_gen < time_gen;
            each->centre[k] = log(2 * (is_recent ? branch_size[side] : 1e4) / each->grid.unit_gen);
            each->basis[k / 2 * BASE_EPOCHS + k] = 7;
            each->target[k / 2] += 7 * each->centre[k];
        }
        data.ln_ratio[side] = compute_exact_ln_ratio(branch_size[side], 1e4, time_gen);
    }
    clean_split_t split;
    error_info_t error;
    assert_ok(clean_split_fit(&split, &data, &error), &error);
    assert_close(split.time_gen.median, time_gen, 0.04 * time_gen);
    assert_true(split.time_gen.lower < time_gen && time_gen < split.time_gen.upper);
    assert_true(split.time_gen.upper < 1.3 * split.time_gen.lower);
}

static population_tree_t build_tree(const double median_gen[6], arena_t *arena)
{
    interval_t time_gen[6];
    for (size_t i = 0; i < 6; i++)
        time_gen[i] = (interval_t){median_gen[i], median_gen[i] / 1.1, median_gen[i] * 1.1};
    population_tree_t tree;
    error_info_t error;
    assert_ok(population_tree_build(&tree, 4, time_gen, arena, &error), &error);
    return tree;
}

TEST(a_tree_joins_the_youngest_pairs_first_and_detects_a_conflict)
{
    arena_t arena = {};
    population_tree_t tree = build_tree((double[]){4000, 0, 4000, 4000, 900, 4000}, &arena);
    assert_true(tree.is_consistent);
    assert_memory_equal(tree.node[4].child, ((size_t[]){0, 2}), sizeof tree.node[4].child);
    assert_memory_equal(tree.node[5].child, ((size_t[]){1, 3}), sizeof tree.node[5].child);
    assert_close(tree.node[4].time_gen.median, 0, 0);
    assert_close(tree.node[5].time_gen.median, 900, 1e-6);
    assert_close(tree.node[6].time_gen.upper, 4400, 1e-6);

    tree = build_tree((double[]){4000, 500, 4000, 4000, 900, 1500}, &arena);
    assert_false(tree.is_consistent);
    assert_memory_equal(tree.worst_pair, ((size_t[]){2, 3}), sizeof tree.worst_pair);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergence_equals_the_mean_over_pairs_of_haplotypes),
        cmocka_unit_test(frequency_polynomials_are_unbiased),
        cmocka_unit_test(moments_match_the_closed_form_and_finite_differences),
        cmocka_unit_test(a_split_with_a_jump_in_size_is_recovered),
        cmocka_unit_test(a_tree_joins_the_youngest_pairs_first_and_detects_a_conflict),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
