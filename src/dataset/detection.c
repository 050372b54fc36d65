#include "dataset/detection.h"

#include <math.h>

/* The phred-scaled likelihood ratio at a base error of 0.001 is READ_PHRED for each alternative
 * read, less DEPTH_PHRED for each read. Level 0 is where two good reads begin to outweigh the prior
 * against a variant, and LEVELS_PER_READ levels make one more read. */
static constexpr double READ_PHRED = 34.8;
static constexpr double DEPTH_PHRED = 3.01;
static constexpr double BASE_PHRED = 50;
static constexpr int LEVELS_PER_READ = 3;

/* Two reads of two cannot be tested against a binomial, and callers often drop them. */
static constexpr size_t MIN_ALTERNATIVE_READS = 3;

static constexpr int TESTED_LEVELS = DETECTION_LEVELS - LEVELS_PER_READ;
static constexpr double MAX_TESTED_FRACTION = 0.75; /* of alternative reads: more may be 1/1 */
static constexpr double MIN_REFERENCE_PROBABILITY = 0.05;
static constexpr double TOLERANCE = 0.02;    /* of the calls that reach a level */
static constexpr double STANDARD_ERRORS = 3; /* allowed for chance */
static constexpr double MIN_RETAINED = 0.2;  /* of the power at level 0, when none fits */
static constexpr double MIN_DAMAGE_EXCESS = 0.25;

/* Compares the calls within one read of a level with what the stronger calls predict. */
typedef struct {
    double observed, expected, variance, stronger;
} level_test_t;

typedef struct {
    level_test_t level[TESTED_LEVELS];
} level_tests_t;

/* P(at least `count` of `depth` reads), for a heterozygote. */
typedef struct {
    double at_least[MAX_READ_DEPTH + 1][MAX_READ_DEPTH + 2];
} binomial_tails_t;

static void fill_tables(detection_t *self, binomial_tails_t *tails)
{
    for (size_t depth = 0; depth <= MAX_READ_DEPTH; depth++) {
        tails->at_least[depth][0] = 1;
        for (size_t count = 1; count <= depth; count++)
            tails->at_least[depth][count] =
                (tails->at_least[depth - 1][count - 1] + tails->at_least[depth - 1][count]) / 2;
        for (size_t level = 0; level < DETECTION_LEVELS; level++) {
            size_t count = (size_t)ceil((BASE_PHRED + DEPTH_PHRED * (double)depth) / READ_PHRED +
                                        (double)level / LEVELS_PER_READ);
            count = max_size(count, MIN_ALTERNATIVE_READS);
            self->min_alternative[level][depth] = count;
            self->power[level][depth] = (float)tails->at_least[depth][count];
        }
    }
}

/* The only sample that reaches level 0, or SIZE_MAX. */
static size_t find_private_carrier(const detection_t *self, const snp_t *snp, size_t sample_count)
{
    size_t carrier = SIZE_MAX;
    for (size_t i = 0; i < sample_count; i++) {
        if (!detection_is_reached(self, 0, snp->reads[i]))
            continue;
        if (carrier != SIZE_MAX)
            return SIZE_MAX;
        carrier = i;
    }
    return carrier;
}

static void add_call(level_tests_t *tests, const detection_t *self, const binomial_tails_t *tails,
                     read_counts_t reads)
{
    size_t depth = read_counts_get_depth(reads);
    size_t end = (size_t)(MAX_TESTED_FRACTION * (double)depth) + 1;
    const double *tail = tails->at_least[depth];
    for (size_t k = 0; k < TESTED_LEVELS && reads.alternative < end; k++) {
        size_t weakest = self->min_alternative[k][depth];
        double stronger = tail[weakest + 1] - tail[end];
        if (reads.alternative < weakest || stronger < MIN_REFERENCE_PROBABILITY)
            return;
        double ratio = (tail[weakest] - tail[weakest + 1]) / stronger;
        level_test_t *test = &tests->level[k];
        if (reads.alternative == weakest) {
            test->observed++;
        } else {
            test->stronger++;
            test->expected += ratio;
            test->variance += ratio * ratio;
        }
    }
}

/* The relative excess of weak calls that chance does not explain; negative for a deficit. */
static double compute_excess(const level_test_t *test)
{
    double difference = test->observed - test->expected;
    double chance = STANDARD_ERRORS * sqrt(test->observed + test->variance + 1);
    return copysign(fmax(fabs(difference) - chance, 0), difference) /
           (test->expected + test->stronger + 1);
}

/* The first level from `first` on that fits, as does the next; otherwise the one that fits best.
 * Real reads are not exactly binomial, which must not drive the threshold up without end. */
static size_t choose_level(const level_tests_t *tests, size_t first, bool allow_deficit)
{
    size_t best = first;
    double best_misfit = INFINITY, max_stronger = 0;
    for (size_t k = first; k + 1 < TESTED_LEVELS; k++) {
        double misfit = 0;
        for (size_t j = k; j <= k + 1; j++) {
            double excess = compute_excess(&tests->level[j]);
            misfit = fmax(misfit, allow_deficit ? excess : fabs(excess));
        }
        /* False calls inflate the counts at low levels, so only near fits set the scale. */
        if (misfit < MIN_DAMAGE_EXCESS)
            max_stronger = fmax(max_stronger, tests->level[k].stronger);
        if (tests->level[k].stronger < MIN_RETAINED * max_stronger)
            break;
        if (misfit <= TOLERANCE)
            return k;
        if (misfit < best_misfit) {
            best_misfit = misfit;
            best = k;
        }
    }
    return best;
}

bool detection_fit(detection_t *self, const snp_t *snp, size_t snp_count, size_t sample_count,
                   arena_t *arena)
{
    arena_t scratch = {};
    binomial_tails_t *tails = arena_array(&scratch, binomial_tails_t, 1);
    level_tests_t *tests = arena_array(&scratch, level_tests_t, 2 * sample_count), pooled = {};
    self->level = arena_alloc(arena, sample_count, sizeof *self->level);
    bool allocated = !scratch.failed && self->level != nullptr;
    if (allocated) {
        fill_tables(self, tails);
        for (size_t s = 0; s < snp_count; s++) {
            size_t i = find_private_carrier(self, &snp[s], sample_count);
            if (i == SIZE_MAX)
                continue;
            bool is_damage = snp_is_deamination_product(&snp[s], 1);
            add_call(&tests[2 * i + is_damage], self, tails, snp[s].reads[i]);
            if (!is_damage)
                add_call(&pooled, self, tails, snp[s].reads[i]);
        }
        /* The caller's threshold is common to all samples; errors and damage are not. */
        size_t shared_level = choose_level(&pooled, 0, false);
        for (size_t i = 0; i < sample_count; i++) {
            self->level[i][0] = choose_level(&tests[2 * i], shared_level, true);
            self->level[i][1] = choose_level(&tests[2 * i + 1], self->level[i][0], true);
        }
    }
    arena_free(&scratch);
    return allocated;
}

bool detection_shows_damage(const detection_t *self, size_t sample)
{
    return self->level[sample][1] >= self->level[sample][0] + LEVELS_PER_READ - 1;
}
