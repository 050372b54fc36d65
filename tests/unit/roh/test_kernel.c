/* The kernel against an enumeration of every division of a short contig into segments. */
#include "base/rng.h"
#include "roh/kernel.h"
#include "support/check.h"

static constexpr int WINDOWS = 8;
static constexpr int MIN_WINDOWS = 3;

typedef struct {
    roh_hmm_t hmm;
    roh_window_t window[WINDOWS];
} example_t;

static example_t make_example(uint64_t seed)
{
    example_t self = {.hmm.outlier_probability = 0.005F};
    rng_t rng = rng_stream(seed, 0);
    for (int k = 0; k < ROH_STATES; k++) {
        self.hmm.decay.at[k] = 2 * powf(1.6F, (float)k);
        self.hmm.rate.at[k] = 0.02F + 0.001F * self.hmm.decay.at[k];
        for (int j = 0; j < ROH_STATES; j++)
            self.hmm.jump[k].at[j] = self.hmm.jump_into[j].at[k] =
                (float)(2 * rng_uniform(&rng) / ROH_STATES);
        self.hmm.start.at[k] = 1.0F / ROH_STATES;
    }
    for (int w = 0; w < WINDOWS; w++) {
        float count = rng_uniform(&rng) < 0.7 ? 0 : (float)rng_below(&rng, 6);
        self.window[w] = (roh_window_t){(float)(0.004 * rng_uniform(&rng)),
                                        (float)(2 * rng_uniform(&rng)), count, -1 - count / 3};
    }
    return self;
}

static double compute_stay(const example_t *self, int w, int k)
{
    return exp(-(double)self->hmm.decay.at[k] * self->window[w].morgans);
}

/* The probability of a segment over [first, end) in state k, with its calls and its ending. */
static double compute_segment_weight(const example_t *self, int first, int end, int k)
{
    double weight = 1;
    for (int w = first; w < end; w++) {
        double rate = self->hmm.rate.at[k];
        double ratio = pow(rate, self->window[w].count) *
                       exp(-rate * self->window[w].exposure - self->window[w].ln_background);
        weight *= k == ROH_BACKGROUND ? 1 : ratio + self->hmm.outlier_probability * (1 - ratio);
        weight *= w > first ? compute_stay(self, w, k) : 1;
    }
    return end < WINDOWS ? weight * (1 - compute_stay(self, end, k)) : weight;
}

/* Bit w of `ends` says that a segment ends with window w. Returns the probability of that division
 * and, unless `covered` is -1, of that window being in a long segment outside the background. */
static double evaluate_division(const example_t *self, unsigned ends, int covered)
{
    double entering[ROH_STATES], ending[ROH_STATES], total = 0;
    for (int k = 0; k < ROH_STATES; k++)
        entering[k] = self->hmm.start.at[k];
    for (int first = 0, end = 1; end <= WINDOWS; end++) {
        if (!(ends >> (end - 1) & 1))
            continue;
        total = 0;
        for (int k = 0; k < ROH_STATES; k++) {
            bool is_excluded = covered >= first && covered < end &&
                               (end - first < MIN_WINDOWS || k == ROH_BACKGROUND);
            total += ending[k] =
                is_excluded ? 0 : entering[k] * compute_segment_weight(self, first, end, k);
        }
        memset(entering, 0, sizeof entering);
        for (int k = 0; k < ROH_STATES; k++)
            for (int j = 0; j < ROH_STATES; j++)
                entering[j] += ending[k] * self->hmm.jump[k].at[j];
        first = end;
    }
    return total;
}

static double sum_divisions(const example_t *self, int covered)
{
    double total = 0;
    for (unsigned ends = 1U << (WINDOWS - 1); ends < 1U << WINDOWS; ends++)
        total += evaluate_division(self, ends, covered);
    return total;
}

TEST(coverage_matches_enumeration_on_every_instruction_set)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        example_t example = make_example(seed);
        double expected[WINDOWS];
        for (int w = 0; w < WINDOWS; w++)
            expected[w] = sum_divisions(&example, w) / sum_divisions(&example, -1);
        for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
            const roh_kernels_t *kernels = ISA_SELECT(roh_kernels, isa);
            roh_cell_t cell[WINDOWS];
            roh_sums_t sums;
            float coverage[WINDOWS];
            kernels->sweep(&example.hmm, example.window, WINDOWS, cell);
            kernels->sum(&example.hmm, example.window, cell, WINDOWS, &sums);
            kernels->find_coverage(cell, WINDOWS, MIN_WINDOWS, coverage);
            for (int w = 0; w < WINDOWS; w++)
                assert_close(coverage[w], expected[w], 1e-4);
            double window_total = 0;
            for (int k = 0; k < ROH_STATES; k++)
                window_total += sums.windows.at[k];
            assert_close(window_total, WINDOWS, 1e-4);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coverage_matches_enumeration_on_every_instruction_set),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
