#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "likelihood/pairs.h"

static constexpr int CLASS_COUNT = 15;
static constexpr int MIN_EXPONENT =
    -6;                               /* class c ends at 2^(MIN_EXPONENT + c) of the grid's units */
static constexpr int PART_COUNT = 32; /* of the blocks, however many threads there are */

/* A class is counted only in the unbroken intervals that are longer than its end. */
typedef struct {
    double interval_count[CLASS_COUNT], length[CLASS_COUNT], gaps[CLASS_COUNT];
} gap_counts_t;

static double get_class_end(int c)
{
    return c < 0 ? 0 : ldexp(1, MIN_EXPONENT + c);
}

static int find_class(float distance)
{
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    int c = (int)(bits >> 23) - 126 - MIN_EXPONENT;
    return c < 0 ? 0 : c > CLASS_COUNT ? CLASS_COUNT : c;
}

/* Counts from `step` up to the next uncalled gap, or `end`; returns the step after that. */
static const scan_step_t *count_interval(gap_counts_t *counts, const scan_step_t *step,
                                         const scan_step_t *end, double bin)
{
    size_t gaps[CLASS_COUNT + 1] = {};
    double length = 0;
    float since_site = INFINITY;
    for (; step < end && step->kind != TRACK_UNCALLED_GAP; step++) {
        length += step->distance;
        since_site += step->distance;
        if (step->kind == TRACK_HETEROZYGOUS) {
            gaps[find_class(since_site)]++;
            since_site = 0;
            length += bin;
        }
    }
    for (int c = 0; c < CLASS_COUNT && get_class_end(c) < length; c++) {
        counts->interval_count[c]++;
        counts->length[c] += length;
        counts->gaps[c] += (double)gaps[c];
    }
    return step < end ? step + 1 : end;
}

typedef struct {
    const pairs_t *pairs;
    double bin;
    gap_counts_t part[PART_COUNT];
} gap_counter_t;

static void count_part(void *context, size_t part, size_t)
{

    gap_counter_t *self = context;
    for (size_t b = part; b < self->pairs->block_count; b += PART_COUNT) {
        const sequences_t *sequences = &self->pairs->block[b].sequences;
        const scan_step_t *step = sequences->step;
        for (size_t i = 0; i < sequences->count; i++)
            while (step < sequences->step + sequences->end[i])
                step = count_interval(&self->part[part], step, sequences->step + sequences->end[i],
                                      self->bin);
    }
}

/* An interval of length L contains (L - d) f(d) gaps of length d, with f(d) = (H√p)ᵀ e^{Ad} (H√p).
 * This is that summed over the intervals, and over d from `from` upward: in whole bins if there
 * are any. */
static double expect_gaps_beyond(const pair_hmm_t *chain, double interval_count, double length,
                                 double from)
{
    double at_site[MAX_CHAIN_STATES], sum = 0, bin = chain->bin;
    dense_apply(chain->state_count, chain->state_count, chain->site, chain->start, at_site);
    if (bin > 0)
        from = bin * ceil(from / bin);
    for (size_t j = 0; j < chain->state_count; j++) {
        double rate = -chain->eigenvalue[j];
        double tail = exp(-rate * from) / (bin > 0 ? -expm1(-rate * bin) * bin : rate);
        sum += at_site[j] * at_site[j] * tail * (length - interval_count * (from + 1 / rate));
    }
    return sum;
}

/* Gaps are whole numbers of bases, which matters in the shortest classes of a diverse species. */
static double expect_class(const pair_hmm_t *chain, const gap_counts_t *counts, int c,
                           double unit_bp)
{
    double from = ceil(get_class_end(c - 1) * unit_bp) / unit_bp,
           to = ceil(get_class_end(c) * unit_bp) / unit_bp;
    return expect_gaps_beyond(chain, counts->interval_count[c], counts->length[c], from) -
           expect_gaps_beyond(chain, counts->interval_count[c], counts->length[c], to);
}

void pairs_check(const pairs_t *self, const pair_hmm_t *chain, double unit_bp, check_t *check)
{
    gap_counter_t counter = {.pairs = self, .bin = chain->bin};
    parallel_for(self->threads, PART_COUNT, count_part, &counter);
    *check = (check_t){};
    for (int c = 0; c < CLASS_COUNT; c++) {
        double part_expected[PART_COUNT], observed = 0, expected = 0, variance = 0;
        for (size_t part = 0; part < PART_COUNT; part++) {
            part_expected[part] = expect_class(chain, &counter.part[part], c, unit_bp);
            expected += part_expected[part];
            observed += counter.part[part].gaps[c];
        }
        if (!(expected > 0)) /* narrower than a bin, or longer than every interval */
            continue;
        for (size_t part = 0; part < PART_COUNT; part++)
            variance +=
                pow(counter.part[part].gaps[c] - part_expected[part] * observed / expected, 2);
        size_t index = check->class_count++;
        check->from[index] = get_class_end(c - 1) * unit_bp;
        check->to[index] = get_class_end(c) * unit_bp;
        check->observed[index] = observed;
        check->expected[index] = expected;
        check->standard_error[index] = sqrt(variance * PART_COUNT / (PART_COUNT - 1));
    }
}
