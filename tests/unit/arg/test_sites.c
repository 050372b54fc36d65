/* The sites' artifacts, the PBWT, and the task scheduler. */
#include "arg/artifacts.h"
#include "arg/neighbors.h"
#include "arg/tasks.h"
#include "random_arg.h"
#include "support/check.h"

static constexpr size_t HAPLOTYPES = 20;

/* Bit h of `carriers` is haplotype h. */
static void set_site(arg_sites_t *sites, size_t site, uint32_t carriers)
{
    for (size_t h = 0; h < HAPLOTYPES; h++)
        bits_set(sites->allele + h * sites->word_count, site, carriers >> h & 1);
    sites->allele_count[site][1] = (uint16_t)__builtin_popcount(carriers);
    sites->allele_count[site][0] = (uint16_t)(HAPLOTYPES - sites->allele_count[site][1]);
}

static size_t measure_match(const arg_sites_t *sites, size_t a, size_t b, size_t first_site)
{
    size_t site = first_site;
    while (site < sites->count && bits_get(sites->allele + a * sites->word_count, site) ==
                                      bits_get(sites->allele + b * sites->word_count, site))
        site++;
    return site - first_site;
}

TEST(neighbors_include_the_longest_match_of_lower_rank)
{
    rng_t rng = rng_stream(1, 0);
    arg_sites_t sites = make_uniform_sites(HAPLOTYPES, 100, 100, 1e-8, 1e-8);
    for (size_t site = 0; site < sites.count; site++)
        set_site(&sites, site, (uint32_t)(rng_bits(&rng) >> 44) & (uint32_t)rng_bits(&rng));
    neighbor_index_t index;
    error_info_t error;
    assert_ok(neighbor_index_init(&index, &sites, &sites.arena, nullptr, &error), &error);
    uint16_t rank[HAPLOTYPES];
    for (uint16_t h = 0; h < HAPLOTYPES; h++)
        rank[h] = h;
    for (size_t checkpoint = 0; checkpoint < index.checkpoint_count; checkpoint++)
        for (size_t h = 1; h < HAPLOTYPES; h++) {
            const size_t site = checkpoint * NEIGHBOR_INTERVAL_SITES;
            uint16_t found[2];
            size_t expected = 0, actual = 0;
            for (size_t other = 0; other < h; other++)
                expected = max_size(expected, measure_match(&sites, h, other, site));
            for (size_t i = neighbor_index_find(&index, checkpoint, h, rank, 1, found); i-- > 0;) {
                assert_true(found[i] < h);
                actual = max_size(actual, measure_match(&sites, h, found[i], site));
            }
            assert_int_equal(actual, expected);
        }
    arg_sites_free(&sites);
}

TEST(only_a_dense_run_of_heterozygous_sites_is_a_collapsed_repeat)
{
    const uint32_t nine_heterozygotes = 0x2aaaa;
    arg_sites_t sites = make_uniform_sites(HAPLOTYPES, 200, 100, 1e-8, 1e-8);
    for (size_t site = 0; site < sites.count; site++) {
        const bool is_repeat = site >= 60 && site < 80 && site != 70;
        set_site(&sites, site, is_repeat || site == 20 || site == 150 ? nine_heterozygotes : 0x1ff);
    }
    const observation_t observation = {
        .repeat_fraction = 0.002, .repeat_heterozygosity = 0.01, .repeat_bp = 3000};
    ignore_collapsed_repeats(&sites, &(observation_t){}, 5e-4);
    assert_int_equal(bits_count(sites.ignored, 0, sites.count), 0);
    ignore_collapsed_repeats(&sites, &observation, 5e-4);
    for (size_t site = 0; site < sites.count; site++)
        assert_int_equal(bits_get(sites.ignored, site), site >= 60 && site < 80 && site != 70);
    arg_sites_free(&sites);
}

TEST(the_expected_number_of_close_identical_sites_is_ignored)
{
    /* Every fourth site repeats the one before it, 25 in all. */
    static const struct {
        uint32_t gap_bp;
        double fraction;
        size_t expected;
    } cases[] = {{10, 0.5, 25}, {10, 0.1, 10}, {30, 0.5, 0}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        arg_sites_t sites = make_uniform_sites(HAPLOTYPES, 101, cases[c].gap_bp, 1e-8, 1e-8);
        for (uint32_t site = 0; site < sites.count; site++)
            set_site(&sites, site, site + (site % 4 != 0));
        const observation_t observation = {.multinucleotide_bp = 20,
                                           .multinucleotide_fraction = cases[c].fraction};
        error_info_t error;
        assert_ok(ignore_multinucleotide_sites(&sites, &observation, &error), &error);
        assert_int_equal(bits_count(sites.ignored, 0, sites.count), cases[c].expected);
        for (size_t site = 0; site < sites.count; site++)
            assert_true(site % 4 == 0 || !bits_get(sites.ignored, site));
        arg_sites_free(&sites);
    }
}

static void start_task(void *, size_t, size_t)
{
}

static status_t step_without_end(void *, size_t task, size_t, double *fraction, error_info_t *error)
{
    *fraction = task == 0 ? 1 : 0.5;
    return task == 2 ? set_error(error, ERR_MEMORY, "task 2 failed") : STATUS_OK;
}

static bool report_cancelled(void *)
{
    return true;
}

TEST(cancellation_and_failure_interrupt_a_running_task)
{
    task_set_t tasks = {.task_count = 2,
                        .worker_count = 2,
                        .start = start_task,
                        .step = step_without_end,
                        .monitor = &(monitor_t){.cancelled = report_cancelled},
                        .stage = "test"};
    error_info_t error;
    assert_int_equal(task_set_run(&tasks, &error), ERR_CANCELLED);
    tasks.task_count = 3;
    tasks.monitor = nullptr;
    assert_refused(task_set_run(&tasks, &error), ERR_MEMORY, &error, "task 2 failed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbors_include_the_longest_match_of_lower_rank),
        cmocka_unit_test(only_a_dense_run_of_heterozygous_sites_is_a_collapsed_repeat),
        cmocka_unit_test(the_expected_number_of_close_identical_sites_is_ignored),
        cmocka_unit_test(cancellation_and_failure_interrupt_a_running_task),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
