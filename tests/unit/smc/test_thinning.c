#include "smc/thinning.h"
#include "support/check.h"

static void assert_thinned(track_t track, const track_step_t *expected, size_t expected_count)
{
    track_thin_sites(&track, 20);
    assert_int_equal(track.step_count, expected_count);
    assert_memory_equal(track.step, expected, expected_count * sizeof *expected);
}

TEST(the_window_starts_at_the_retained_site_only)
{
    track_step_t step[] = {{100, 99, TRACK_HETEROZYGOUS},
                           {105, 4, TRACK_HETEROZYGOUS},
                           {120, 14, TRACK_HETEROZYGOUS},
                           {121, 0, TRACK_HETEROZYGOUS},
                           {200, 79, TRACK_PLAIN}};
    track_step_t expected[] = {
        {100, 99, TRACK_HETEROZYGOUS}, {121, 0, TRACK_HETEROZYGOUS}, {200, 59, TRACK_PLAIN}};
    assert_thinned((track_t){.step_count = 5, .step = step}, expected, 3);
}

TEST(a_dropped_site_before_an_uncalled_gap_keeps_its_position)
{
    track_step_t step[] = {
        {100, 99, TRACK_HETEROZYGOUS}, {103, 2, TRACK_HETEROZYGOUS}, {9000, 0, TRACK_UNCALLED_GAP}};
    track_step_t expected[] = {
        {100, 99, TRACK_HETEROZYGOUS}, {103, 0, TRACK_PLAIN}, {9000, 0, TRACK_UNCALLED_GAP}};
    assert_thinned((track_t){.step_count = 3, .step = step}, expected, 3);
}

TEST(the_window_counts_called_bases)
{
    track_step_t step[] = {
        {100, 99, TRACK_HETEROZYGOUS}, {400, 0, TRACK_HETEROZYGOUS}, {500, 100, TRACK_PLAIN}};
    track_step_t expected[] = {{100, 99, TRACK_HETEROZYGOUS}, {500, 81, TRACK_PLAIN}};
    assert_thinned((track_t){.step_count = 3, .step = step}, expected, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_starts_at_the_retained_site_only),
        cmocka_unit_test(a_dropped_site_before_an_uncalled_gap_keeps_its_position),
        cmocka_unit_test(the_window_counts_called_bases),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
