#include <stdlib.h>

#include "base/isa.h"
#include "genealogy/branch.h"
#include "genealogy/exact.h"
#include "sample.h"

static constexpr int N = 4;
static constexpr int SITES = 600;
static constexpr int STATES = N * BRANCH_BINS;

/* Textbook forward-backward for one haplotype, with the transition written out, in double. */
typedef struct {
    const sample_t *sample;
    size_t haplotype;
    branch_bins_t bins;
    double forward[SITES][STATES], backward[SITES][STATES], scale[SITES];
} reference_t;

static double compute_emission(const reference_t *self, size_t l, size_t state)
{
    const site_weights_t *site = &self->sample->weighted_sites.site[l];
    const uint8_t *call = self->sample->weighted_sites.call + l * N,
                  child_call = call[self->haplotype];
    const double t = self->bins.time[state % BRANCH_BINS];
    if (state / BRANCH_BINS == self->haplotype)
        return 0;
    if (child_call == CALL_MISSING)
        return 1;
    return exp(site->ln_copy[child_call][call[state / BRANCH_BINS]] - site->exposure * t) *
           (site_is_private(site, child_call) ? t : 1);
}

static double compute_hazard(const reference_t *self, size_t l, size_t state)
{
    return (double)self->sample->weighted_sites.site[l].crossing *
           self->bins.time[state % BRANCH_BINS];
}

/* The weights of moving to each state by a redraw. */
static void fill_redraw_row(const reference_t *self, size_t l, size_t from, double *weight)
{
    const double leave = compute_hazard(self, l, from) * exp(-compute_hazard(self, l, from) / 2);
    for (size_t to = 0; to < STATES; to++)
        weight[to] = leave * self->bins.redraw[to % BRANCH_BINS] / (N - 1);
}

static void fill_transition_row(const reference_t *self, size_t l, size_t from, double *weight)
{
    fill_redraw_row(self, l, from, weight);
    weight[from] += exp(-compute_hazard(self, l, from));
}

static double run_reference_forward(reference_t *self)
{
    double ln_evidence = 0, weight[STATES];
    for (size_t l = 0; l < SITES; l++) {
        double *next = self->forward[l];
        for (size_t to = 0; to < STATES; to++)
            next[to] = l == 0 ? self->bins.mass[to % BRANCH_BINS] / (N - 1) : 0;
        for (size_t from = 0; l > 0 && from < STATES; from++) {
            fill_transition_row(self, l, from, weight);
            for (size_t to = 0; to < STATES; to++)
                next[to] += self->forward[l - 1][from] * weight[to];
        }
        self->scale[l] = 0;
        for (size_t to = 0; to < STATES; to++)
            self->scale[l] += next[to] *= compute_emission(self, l, to);
        for (size_t to = 0; to < STATES; to++)
            next[to] /= self->scale[l];
        ln_evidence += log(self->scale[l]);
    }
    return ln_evidence;
}

/* Also gives the probability of a breakpoint at each site. */
static void run_reference_backward(reference_t *self, double *breakpoint)
{
    double weight[STATES], ahead[STATES];
    for (size_t state = 0; state < STATES; state++)
        self->backward[SITES - 1][state] = 1;
    breakpoint[0] = 0;
    for (size_t l = SITES - 1; l > 0; l--) {
        for (size_t to = 0; to < STATES; to++)
            ahead[to] = compute_emission(self, l, to) * self->backward[l][to] / self->scale[l];
        breakpoint[l] = 0;
        for (size_t from = 0; from < STATES; from++) {
            double redrawn = 0;
            fill_redraw_row(self, l, from, weight);
            for (size_t to = 0; to < STATES; to++)
                redrawn += weight[to] * ahead[to];
            self->backward[l - 1][from] =
                redrawn + exp(-compute_hazard(self, l, from)) * ahead[from];
            breakpoint[l] += self->forward[l - 1][from] * redrawn;
        }
    }
}

static void check_site(const reference_t *self, size_t l)
{
    const sample_t *sample = self->sample;
    const size_t i = self->haplotype;
    double of_parent[N] = {}, best = 0, below[3] = {};
    for (size_t state = 0; state < STATES; state++) {
        double mass = self->forward[l][state] * self->backward[l][state];
        best = fmax(best, of_parent[state / BRANCH_BINS] += mass);
        for (int q = 0; q < 3; q++) {
            double ln_t =
                sample_get_value(sample, l, COLUMN_MEDIAN + q, i) - log(sample->panel.unit_gen);
            double bins = (ln_t - self->bins.ln_lowest) / self->bins.ln_width;
            below[q] += mass * fmin(fmax(bins - (double)(state % BRANCH_BINS), 0), 1);
        }
    }
    assert_close(sample_get_value(sample, l, COLUMN_PROBABILITY, i), best, 1e-4);
    assert_close(of_parent[(size_t)sample_get_value(sample, l, COLUMN_PARENT, i)], best, 1e-4);
    assert_close(below[0], 0.5, 1e-3);
    assert_close(below[1], 0.025, 1e-3);
    assert_close(below[2], 0.975, 1e-3);
}

TEST(decoding_matches_the_reference_on_every_instruction_set)
{
    sample_t sample;
    sample_init(&sample, N, SITES, 0.1);
    reference_t *book = arena_array(&sample.arena, reference_t, 1);
    book->sample = &sample;
    book->bins = branch_create_bins(N, &sample.history, sample.panel.unit_gen);
    double expected = 0, breakpoint[SITES];
    for (size_t i = 0; i < N; i++) {
        book->haplotype = i;
        expected += run_reference_forward(book) / (N * SITES);
    }
    run_reference_backward(book, breakpoint);
    const isa_t best = isa_get_best();
    for (isa_t isa = ISA_BASELINE; isa <= best; isa++) {
        setenv("ESCAPEMENT_ISA", isa_get_name(isa), 1);
        const decoding_t decoding = sample_create_decoding(&sample, 2);
        error_info_t error;
        double ln_evidence;
        assert_ok(exact_threads_decode(&decoding, &ln_evidence, &error), &error);
        assert_close(ln_evidence, expected, 1e-5);
        for (size_t l = 0; l < SITES; l++) {
            check_site(book, l);
            assert_close(sample_get_value(&sample, l, COLUMN_BREAKPOINT, N - 1), breakpoint[l],
                         1e-4);
        }
    }
    sample_free(&sample);
}

TEST(drawn_threads_have_the_posteriors_marginals)
{
    constexpr int DRAWS = 400;
    sample_t sample;
    sample_init(&sample, 6, 300, 0.05);
    decoding_t decoding = sample_create_decoding(&sample, 2);
    decoding.draw_count = DRAWS;
    decoding.draw = draws_create(sample.n * DRAWS, 1);
    error_info_t error;
    assert_ok(exact_threads_decode(&decoding, &(double){}, &error), &error);
    for (size_t l = 1; l < sample.sites; l += 15) {
        double same = 0, younger = 0, broken = 0;
        for (size_t k = 0; k < DRAWS; k++) {
            const segment_t *segment = find_segment(&decoding.draw[2 * DRAWS + k], l);
            same += (float)segment->parent == sample_get_value(&sample, l, COLUMN_PARENT, 2);
            younger += log(segment->generations) < sample_get_value(&sample, l, COLUMN_MEDIAN, 2);
            broken += segment->site == l;
        }
        assert_close(same / DRAWS, sample_get_value(&sample, l, COLUMN_PROBABILITY, 2), 0.09);
        assert_close(younger / DRAWS, 0.5, 0.09);
        assert_close(broken / DRAWS, sample_get_value(&sample, l, COLUMN_BREAKPOINT, 2), 0.07);
    }
    draws_free(decoding.draw, sample.n * DRAWS);
    sample_free(&sample);
}

TEST(a_region_reads_its_flanks)
{
    sample_t sample;
    sample_init(&sample, 6, 500, 0);
    const decoding_t decoding = sample_create_decoding(&sample, 1);
    error_info_t error;
    assert_ok(exact_threads_decode(&decoding, &(double){}, &error), &error);
    const float in_the_whole = sample_get_value(&sample, 300, COLUMN_MEDIAN, 0);
    memset(sample.value, 0, sample.sites * COLUMNS * sample.n * sizeof(float));
    sample.all = (site_range_t){0, 300, 1};
    assert_ok(exact_threads_decode(&decoding, &(double){}, &error), &error);
    assert_close(sample_get_value(&sample, 300, COLUMN_MEDIAN, 0), in_the_whole, 0);
    assert_close(sample_get_value(&sample, 301, COLUMN_MEDIAN, 0), 0, 0);
    sample_free(&sample);
}

static double compute_mean_ln_age(sample_t *sample, size_t site)
{
    const decoding_t decoding = sample_create_decoding(sample, 1);
    error_info_t error;
    assert_ok(exact_threads_decode(&decoding, &(double){}, &error), &error);
    double sum = 0;
    for (size_t i = 0; i < sample->n; i++)
        sum += sample_get_value(sample, site, COLUMN_MEDIAN, i);
    return sum / (double)sample->n;
}

TEST(an_unmasked_centromere_does_not_make_threads_young)
{
    sample_t sample;
    sample_init(&sample, 10, 2000, 0);
    const double without = compute_mean_ln_age(&sample, 1020);
    for (size_t s = 1020; s < sample.sites; s++)
        sample.position[s] += 3000000;
    sample_rebuild(&sample);
    assert_close(compute_mean_ln_age(&sample, 1020), without, 0.4);
    sample_free(&sample);
}

TEST(missing_calls_do_not_attract_threads)
{
    sample_t sample;
    sample_init(&sample, 10, 400, 0);
    for (size_t cell = 8 * sample.sites; cell < 10 * sample.sites; cell++)
        if (cell % 20 != 0)
            sample.matrix[cell] = 2;
    sample_rebuild(&sample);
    const decoding_t decoding = sample_create_decoding(&sample, 1);
    error_info_t error;
    assert_ok(exact_threads_decode(&decoding, &(double){}, &error), &error);
    double chosen = 0;
    for (size_t i = 0; i < 8; i++)
        for (size_t l = 0; l < sample.all.count; l++)
            chosen += sample_get_value(&sample, l, COLUMN_PARENT, i) >= 8;
    assert_true(chosen / (8.0 * (double)sample.all.count) < 0.1);
    sample_free(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoding_matches_the_reference_on_every_instruction_set),
        cmocka_unit_test(drawn_threads_have_the_posteriors_marginals),
        cmocka_unit_test(a_region_reads_its_flanks),
        cmocka_unit_test(an_unmasked_centromere_does_not_make_threads_young),
        cmocka_unit_test(missing_calls_do_not_attract_threads),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
