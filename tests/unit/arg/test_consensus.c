/* Clustering against the textbook algorithm, allele ages against closed forms, and the consensus.
 */
#include "arg/clusterer.h"
#include "arg/consensus.h"
#include "random_arg.h"
#include "support/check.h"

static constexpr size_t HAPLOTYPES = 37;
static constexpr size_t DRAWS = 6;
static const float SAMPLE_AGE[HAPLOTYPES] = {};

typedef struct {
    double of[HAPLOTYPES][HAPLOTYPES];
} pair_matrix_t;

static double compute_cluster_distance(const pair_matrix_t *distance, const size_t *cluster,
                                       size_t a, size_t b)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < HAPLOTYPES; i++)
        for (size_t j = 0; cluster[i] == a && j < HAPLOTYPES; j++)
            if (cluster[j] == b) {
                sum += distance->of[i][j];
                count++;
            }
    return count > 0 ? sum / count : INFINITY;
}

/* The height at which average linkage joins each pair. */
static pair_matrix_t cluster_naively(const pair_matrix_t *distance)
{
    pair_matrix_t height = {};
    size_t cluster[HAPLOTYPES];
    for (size_t i = 0; i < HAPLOTYPES; i++)
        cluster[i] = i;
    for (size_t merge = 1; merge < HAPLOTYPES; merge++) {
        size_t first = 0, second = 0;
        double minimum = INFINITY;
        for (size_t a = 0; a < HAPLOTYPES; a++)
            for (size_t b = 0; b < a; b++) {
                const double value = compute_cluster_distance(distance, cluster, a, b);
                first = value < minimum ? a : first;
                second = value < minimum ? b : second;
                minimum = fmin(minimum, value);
            }
        for (size_t i = 0; i < HAPLOTYPES; i++)
            for (size_t j = 0; cluster[i] == first && j < HAPLOTYPES; j++)
                if (cluster[j] == second)
                    height.of[i][j] = height.of[j][i] = minimum;
        for (size_t i = 0; i < HAPLOTYPES; i++)
            cluster[i] = cluster[i] == first ? second : cluster[i];
    }
    return height;
}

static float get_merge_height(const cluster_tree_t *tree, uint32_t a, uint32_t b)
{
    while (a != b)
        if (a < b)
            a = tree->parent[a];
        else
            b = tree->parent[b];
    return tree->ln_time[a];
}

TEST(clustering_equals_average_linkage_of_the_mean_ln_tmrca)
{
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        const clusterer_kernels_t *kernels = ISA_SELECT(clusterer_kernels, isa);
        rng_t rng = rng_stream(1, 0);
        arena_t arena = {};
        tree_cursor_t cursor = tree_cursor_create(&arena, HAPLOTYPES);
        local_tree_t tree = local_tree_create(&arena, HAPLOTYPES, SAMPLE_AGE);
        clusterer_t clusterer = clusterer_create(&arena, HAPLOTYPES, DRAWS, 100, 50000);
        pair_matrix_t mean = {};
        for (size_t d = 0; d < DRAWS; d++) {
            arg_t arg = make_random_arg(HAPLOTYPES, 1, 1, 100000, &rng);
            float tmrca[HAPLOTYPES][HAPLOTYPES];
            compute_reference_tmrca(&arg, 0, tmrca[0]);
            for (size_t a = 0; a < HAPLOTYPES; a++)
                for (size_t b = 0; b < HAPLOTYPES; b++)
                    mean.of[a][b] += logf(tmrca[a][b]) / DRAWS;
            tree_cursor_reset(&cursor, &arg);
            local_tree_build(&tree, &cursor);
            kernels->add_tree(&clusterer, &tree);
            arg_free(&arg);
        }
        cluster_tree_t actual = cluster_tree_create(&arena, HAPLOTYPES);
        kernels->cluster(&clusterer, DRAWS, nullptr, 0, &actual);
        const pair_matrix_t expected = cluster_naively(&mean);
        for (uint32_t a = 0; a < HAPLOTYPES; a++)
            for (uint32_t b = 0; b < a; b++)
                assert_close(get_merge_height(&actual, a, b), expected.of[a][b], 1e-3);
        arena_free(&arena);
    }
}

/* The tree ((0, 1), (2, 3)), with its nodes at 100, 400 and 1,000 generations. */
static allele_age_t estimate_age(const int8_t call[4], float alt_derived_probability)
{
    const arg_t arg = {4, (uint32_t[]){0, 1, 2, 3}, (uint32_t[]){0, 0, 1, 2, 3},
                       (arg_segment_t[]){{0, 0, 100, 0}, {0, 0, 1000, 1}, {0, 2, 400, 2}}};
    arena_t arena = {};
    tree_cursor_t cursor = tree_cursor_create(&arena, 4);
    local_tree_t tree = local_tree_create(&arena, 4, SAMPLE_AGE);
    age_mixture_t mixture = age_mixture_create(&arena, 4, 1);
    tree_cursor_reset(&cursor, &arg);
    local_tree_build(&tree, &cursor);
    age_mixture_add_tree(&mixture, &tree, call, alt_derived_probability);
    const allele_age_t age = age_mixture_finish(&mixture);
    arena_free(&arena);
    return age;
}

TEST(allele_age_is_uniform_on_the_branch_of_its_carriers)
{
    allele_age_t age = estimate_age((int8_t[]){1, 1, -1, -1}, 1 - 1e-6F);
    assert_true(age.alt_is_derived);
    assert_close(age.median, 550, 0.5);
    assert_close(age.lower, 122.5, 0.5);
    assert_close(age.upper, 977.5, 0.5);

    /* With the ancestral allele unknown, both branches below the root count: 1,500 in all. */
    assert_close(estimate_age((int8_t[]){1, 1, -1, -1}, 0.5F).median, 625, 0.5);

    /* The tree shows that REF is derived, since the carriers of ALT are no clade. */
    age = estimate_age((int8_t[]){1, 1, 1, -1}, 0.25F);
    assert_false(age.alt_is_derived);
    assert_close(age.median, 200, 1);

    /* A missing call lets the mutation lie above or below the node at 100. */
    assert_close(estimate_age((int8_t[]){1, 0, -1, -1}, 1 - 1e-6F).median, 500, 0.5);
}

TEST(consensus_of_identical_draws_follows_them_and_shares_nodes)
{
    static constexpr size_t SITES = 1100; /* two chunks */
    rng_t rng = rng_stream(2, 0);
    arg_sites_t sites = make_uniform_sites(HAPLOTYPES, SITES, 10, 1e-8, 1e-8);
    memset(sites.allele, UINT8_MAX, sites.word_count * sizeof *sites.allele);
    arg_t draw = make_random_arg(HAPLOTYPES, 3, 10 * SITES, 100000, &rng), consensus;
    const time_grid_t grid = time_grid_create(&CONSTANT_HISTORY, HAPLOTYPES, 0);
    const arg_model_t model = {
        .sites = &sites, .grid = &grid, .sample_age = SAMPLE_AGE, .threads = 2};
    static site_summary_t summary[SITES];
    error_info_t error;
    assert_ok(arg_build_consensus(&model, (arg_t[]){draw, draw}, 2, 0, SITES, 0, &consensus,
                                  summary, &error),
              &error);
    assert_true(arg_is_valid(&consensus, arg_count_segments(&consensus), 10 * SITES));
    assert_true(arg_count_segments(&consensus) < 5 * arg_count_segments(&draw));
    for (size_t site = 0; site < SITES; site += 7) {
        float actual[HAPLOTYPES][HAPLOTYPES], expected[HAPLOTYPES][HAPLOTYPES];
        compute_reference_tmrca(&consensus, sites.coordinate[site], actual[0]);
        compute_reference_tmrca(&draw, sites.coordinate[site], expected[0]);
        double ln_sum = 0;
        for (size_t a = 0; a < HAPLOTYPES; a++)
            for (size_t b = 0; b < a; b++) {
                assert_close(logf(actual[a][b]), logf(expected[a][b]), 0.2); /* the two margins */
                ln_sum += logf(expected[a][b]);
            }
        assert_close(logf(summary[site].pairwise_gen), 2 * ln_sum / (HAPLOTYPES * (HAPLOTYPES - 1)),
                     1e-3);
    }
    arg_free(&consensus);
    arg_free(&draw);
    arg_sites_free(&sites);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clustering_equals_average_linkage_of_the_mean_ln_tmrca),
        cmocka_unit_test(allele_age_is_uniform_on_the_branch_of_its_carriers),
        cmocka_unit_test(consensus_of_identical_draws_follows_them_and_shares_nodes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
