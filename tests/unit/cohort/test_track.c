/* Tracks and allele counts, against a walk over every base. */
#include "base/rng.h"
#include "cohort/called.h"
#include "support/fixture.h"
#include "support/matrix_cohort.h"

static constexpr int HAPLOTYPES = 6;
static constexpr int SITES = 400;
static constexpr int LENGTH = 30000;
static constexpr int MISSING = 2;

typedef struct {
    uint8_t matrix[HAPLOTYPES][SITES];
    uint32_t position[SITES];
    bool called[HAPLOTYPES][LENGTH + 1];
    uint8_t allele[HAPLOTYPES][LENGTH + 1];
    cohort_t cohort;
} world_t;

static void mask_at_random(world_t *world, rng_t *rng, size_t individual)
{
    cohort_range_t range[200];
    for (size_t k = 0; k < COUNT_OF(range); k++) {
        uint32_t start = rng_below(rng, LENGTH - 2000), length = rng_below(rng, k < 3 ? 2000 : 20);
        range[k] = (cohort_range_t){0, start, start + length};
        for (size_t h = 2 * individual; h < 2 * individual + 2; h++)
            memset(&world->called[h][start + 1], 0, length);
    }
    error_info_t error;
    assert_ok(called_exclude_ranges(&world->cohort, individual, range, COUNT_OF(range), &error),
              &error);
}

static void make_world(world_t *world, rng_t *rng, bool with_missing)
{
    memset(world, 0, sizeof *world);
    memset(world->called, 1, sizeof world->called);
    for (uint32_t site = 0, previous = 0; site < SITES; previous = world->position[site++]) {
        uint32_t position = world->position[site] = previous + 1 + rng_below(rng, 120);
        for (size_t h = 0; h < HAPLOTYPES; h++) {
            bool missing = with_missing && rng_below(rng, 12) == 0;
            world->allele[h][position] = world->matrix[h][site] =
                missing ? MISSING : rng_below(rng, 2);
            if (missing)
                memset(&world->called[h][previous + 1], 0, position - previous);
        }
    }
    error_info_t error;
    assert_ok(cohort_from_matrix(&world->cohort, HAPLOTYPES, SITES, world->matrix[0],
                                 world->position, LENGTH, &error),
              &error);
    mask_at_random(world, rng, 0);
    mask_at_random(world, rng, 1);
}

static bool both_called(const world_t *world, pair_t pair, uint32_t base)
{
    return world->called[pair.first][base] && world->called[pair.second][base];
}

static bool differs(const world_t *world, pair_t pair, uint32_t base)
{
    return both_called(world, pair, base) &&
           world->allele[pair.first][base] != world->allele[pair.second][base];
}

static bool in_uncalled_gap(const world_t *world, pair_t pair, const track_request_t *request,
                            uint32_t base)
{
    uint32_t from = base, to = base;
    while (from > request->start && !both_called(world, pair, from))
        from--;
    while (to <= request->end && !both_called(world, pair, to))
        to++;
    return to > from && to - from - 1 >= request->min_uncalled_gap_bp;
}

static void check_track(const world_t *world, pair_t pair, const track_request_t *request,
                        const track_t *track)
{
    uint32_t base = request->start;
    size_t stops = 0;
    for (const track_step_t *step = track->step; step < track->step + track->step_count; step++) {
        assert_true(step->position > base);
        double alike = 0;
        while (base < step->position) {
            base++;
            assert_int_equal(differs(world, pair, base),
                             base == step->position && step->kind == TRACK_HETEROZYGOUS);
            assert_int_equal(in_uncalled_gap(world, pair, request, base),
                             step->kind == TRACK_UNCALLED_GAP);
            alike += both_called(world, pair, base) && !differs(world, pair, base);
        }
        assert_close(step->called_bp, alike, 0);
        stops += stops < request->stop_count && request->stop[stops] == base;
    }
    assert_int_equal(base, request->end);
    assert_int_equal(stops, request->stop_count);
}

TEST(steps_agree_with_every_base)
{
    static world_t world;
    rng_t rng = rng_stream(3, 0);
    track_t track = {};
    error_info_t error;
    for (int round = 0; round < 60; round++) {
        make_world(&world, &rng, round % 2);
        pair_t pair = {rng_below(&rng, HAPLOTYPES), rng_below(&rng, HAPLOTYPES)};
        uint32_t start = rng_below(&rng, 10000), stop[20];
        for (size_t k = 0; k < COUNT_OF(stop); k++)
            stop[k] = start + 500 * (k + 1);
        track_request_t request = {0,
                                   start,
                                   LENGTH - rng_below(&rng, 10000),
                                   1 + rng_below(&rng, 900),
                                   round % 3 ? COUNT_OF(stop) : 0,
                                   stop};
        assert_ok(track_fill(&track, &world.cohort, pair, &request, &error), &error);
        check_track(&world, pair, &request, &track);
        cohort_free(&world.cohort);
    }
    track_free(&track);
}

TEST(counts_agree_with_every_base)
{
    static world_t world;
    rng_t rng = rng_stream(4, 0);
    make_world(&world, &rng, true);
    for (uint32_t i = 0; i < HAPLOTYPES / 2; i++) {
        size_t called = 0, heterozygous = 0;
        for (uint32_t base = 1; base <= LENGTH; base++) {
            called += both_called(&world, (pair_t){2 * i, 2 * i + 1}, base);
            heterozygous += differs(&world, (pair_t){2 * i, 2 * i + 1}, base);
        }
        assert_close(world.cohort.individual[i].called_bp, called, 0);
        assert_int_equal(world.cohort.individual[i].heterozygous_sites, heterozygous);
    }
    const uint32_t chosen[] = {5, 0, 2, 3, 4};
    uint16_t called[300], alternative[300];
    cohort_count_alleles(&world.cohort, chosen, COUNT_OF(chosen), 37, 300, called, alternative);
    for (size_t k = 0; k < 300; k++) {
        uint32_t base = world.position[37 + k];
        for (size_t h = 0; h < COUNT_OF(chosen); h++) {
            called[k] -= world.called[chosen[h]][base];
            alternative[k] -= world.called[chosen[h]][base] && world.allele[chosen[h]][base];
        }
        assert_true(called[k] == 0 && alternative[k] == 0);
    }
    assert_close(cohort_called_bp(&world.cohort, 0, 100, 350), 250, 0);
    cohort_free(&world.cohort);
}

TEST(missed_heterozygotes_thin_an_individuals_own_pair)
{
    fixture_t f = {
        .request = {.missed_count = 2, .missed = (missed_rate_t[]){{"b", 0.5}, {nullptr, 0.2}}}};
    fixture_cohort(&f, VCF("a b") "1 101 . A C . . . GT 0|1 0|1\n");
    const pair_t pair[] = {{0, 1}, {2, 3}, {0, 3}};
    const double alike[] = {80, 50, 100};
    track_t track = {};
    for (size_t k = 0; k < COUNT_OF(pair); k++) {
        assert_ok(track_fill(&track, &f.cohort, pair[k], &(track_request_t){.end = 200}, &f.error),
                  &f.error);
        assert_close(track.step[0].called_bp, alike[k], 1e-4);
    }
    track_free(&track);
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_agree_with_every_base),
        cmocka_unit_test(counts_agree_with_every_base),
        cmocka_unit_test(missed_heterozygotes_thin_an_individuals_own_pair),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
