#include "base/rng.h"
#include "dataset/bits.h"
#include "dataset/spans.h"
#include "support/check.h"

#include <stdlib.h>

static constexpr int CONTIGS = 3;
static constexpr int LENGTH = 9000;

typedef bool bases_t[CONTIGS][LENGTH + 100];

static spans_t make_random_spans(rng_t *rng, bases_t bases)
{
    spans_t spans = {};
    memset(bases, 0, sizeof(bases_t));
    for (size_t count = rng_below(rng, 500); count-- > 0;) {
        span_t span = {rng_below(rng, CONTIGS), rng_below(rng, LENGTH), 0, 1};
        span.end = span.start + rng_below(rng, 100);
        spans_add(&spans, span);
        memset(&bases[span.contig][span.start], 1, span.end - span.start);
    }
    spans_normalise(&spans);
    return spans;
}

TEST(set_operations_agree_with_base_by_base)
{
    rng_t rng = rng_stream(1, 0);
    static bases_t left, right;
    for (int round = 0; round < 40; round++) {
        spans_t a = make_random_spans(&rng, left), b = make_random_spans(&rng, right);
        bool subtract = round % 2;
        (subtract ? spans_subtract : spans_intersect)(&a, &b);
        for (uint32_t c = 0; c < CONTIGS; c++)
            for (uint32_t base = 0; base < LENGTH + 100; base++)
                assert_int_equal(spans_view(&a, c, base, base + 1).count,
                                 left[c][base] && right[c][base] != subtract);
        spans_free(&a);
        spans_free(&b);
    }
}

TEST(fractions_multiply)
{
    spans_t spans = {}, other = {};
    spans_add(&spans, (span_t){0, 0, 100, 0.5F});
    spans_add(&other, (span_t){0, 60, 200, 0.25F});
    spans_subtract(&spans, &other);
    assert_close(spans_bases(&spans), 60 * 0.5 + 40 * 0.5 * 0.75, 1e-9);
    spans_intersect(&spans, &other);
    assert_close(spans_bases(&spans), 40 * 0.5 * 0.75 * 0.25, 1e-9);
    spans_free(&spans);
    spans_free(&other);
}

TEST(gathered_bits_are_the_chosen_ones)
{
    rng_t rng = rng_stream(2, 0);
    uint64_t from[20], to[20] = {};
    for (size_t word = 0; word < 20; word++)
        from[word] = rng_bits(&rng);
    bit_runs_t runs = {};
    size_t origin[1280], count = 0, ones = 0;
    for (size_t site = 0; site < 1280; site++)
        if (rng_below(&rng, 40) > 0) {
            bit_runs_add(&runs, (bit_run_t){site, count, 1});
            origin[count++] = site;
        }
    bits_gather(to, from, &runs);
    for (size_t k = 0; k < count; k++) {
        assert_int_equal(bits_get(to, k), bits_get(from, origin[k]));
        ones += k >= 70 && bits_get(to, k);
    }
    assert_int_equal(bits_count(to, 70, 1280), ones);
    free(runs.run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_operations_agree_with_base_by_base),
        cmocka_unit_test(fractions_multiply),
        cmocka_unit_test(gathered_bits_are_the_chosen_ones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
