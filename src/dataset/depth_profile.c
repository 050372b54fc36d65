#include "dataset/depth_profile.h"

#include <math.h>

static constexpr double FILTER_QUANTILE = 0.002; /* of depth: below it, a filter may have acted */
static constexpr double MIN_CALLS = 100;
static constexpr double MIN_REFERENCE_FRACTION = 0.05; /* of the heterozygous calls */
static constexpr double MIN_DISPERSION = 0.2;          /* variance, over that of random reads */
static constexpr double MIN_BALANCE = 0.1;             /* mean fraction of alternative reads */
static constexpr size_t FITTED_DEPTHS_PAST_MEDIAN = 3;

static double sum_counts(const depth_histogram_t *self)
{
    double total = 0;
    for (size_t depth = 0; depth <= MAX_READ_DEPTH; depth++)
        total += self->count[depth];
    return total;
}

size_t depth_histogram_get_quantile(const depth_histogram_t *self, double probability)
{
    double remaining = probability * sum_counts(self);
    size_t depth = 0;
    while (depth < MAX_READ_DEPTH && (remaining -= self->count[depth]) > 0)
        depth++;
    return depth;
}

/* In a negative binomial (d + 1) f(d + 1) / f(d) is linear in d, and in a Poisson constant. Only
 * the low depths are fitted, since real depths have a long tail of repeats. */
void depth_histogram_extrapolate(depth_histogram_t *self, size_t min_depth)
{
    size_t end = min_size(depth_histogram_get_quantile(self, 0.5) + FITTED_DEPTHS_PAST_MEDIAN,
                          MAX_READ_DEPTH);
    double weight = 0, x = 0, xx = 0, y = 0, xy = 0;
    for (size_t depth = min_depth; depth < end; depth++) {
        double d = (double)depth, weighted_ratio = (d + 1) * self->count[depth + 1];
        weight += self->count[depth];
        x += self->count[depth] * d;
        xx += self->count[depth] * d * d;
        y += weighted_ratio;
        xy += weighted_ratio * d;
    }
    double determinant = weight * xx - x * x;
    if (weight < MIN_CALLS || !(determinant > 0))
        return;
    /* The geometric distribution, whose intercept equals its slope, is the widest allowed. */
    double slope = fmin(fmax((weight * xy - x * y) / determinant, 0), y / (weight + x));
    double intercept = (y - slope * x) / weight;
    for (size_t depth = min_depth; intercept > 0 && depth-- > 0;)
        self->count[depth] =
            self->count[depth + 1] * (double)(depth + 1) / (intercept + slope * (double)depth);
}

typedef struct {
    depth_histogram_t *sample; /* [sample_count] */
    depth_histogram_t heterozygous, reference, missing;
    double balance, imbalance; /* of heterozygotes: sums of a / d and of (a - r)^2 / d */
} depth_sums_t;

static void add_call(depth_sums_t *sums, const snp_t *snp, size_t sample)
{
    read_counts_t reads = snp->reads[sample];
    size_t depth = read_counts_get_depth(reads), dosage = snp_get_dosage(snp, sample);
    if (depth == 0)
        return;
    sums->sample[sample].count[depth]++;
    sums->reference.count[depth] += reads.alternative == 0 && dosage != 1 && dosage != 2;
    sums->missing.count[depth] += dosage > 2;
    if (dosage == 1) {
        double difference = reads.alternative - reads.reference;
        sums->heterozygous.count[depth]++;
        sums->balance += reads.alternative / (double)depth;
        sums->imbalance += difference * difference / (double)depth;
    }
}

/* Depths at the cap have lost their variance, and count as random. */
static bool is_random(const depth_histogram_t *histogram)
{
    double count = sum_counts(histogram), sum = 0, squares = 0;
    for (size_t depth = 0; depth <= MAX_READ_DEPTH; depth++) {
        sum += histogram->count[depth] * (double)depth;
        squares += histogram->count[depth] * (double)(depth * depth);
    }
    return count >= MIN_CALLS && (squares - sum * sum / count >= MIN_DISPERSION * sum ||
                                  2 * histogram->count[MAX_READ_DEPTH] > count);
}

static void summarise(depth_profile_t *self, const depth_sums_t *sums, size_t sample_count)
{
    double heterozygous_count = sum_counts(&sums->heterozygous), call_count = 0;
    self->has_random_depth = is_random(&sums->heterozygous);
    self->has_allele_depths = self->has_random_depth &&
                              sums->balance >= MIN_BALANCE * heterozygous_count &&
                              sums->imbalance >= MIN_DISPERSION * heterozygous_count;
    self->has_reference_calls =
        sum_counts(&sums->reference) >= MIN_REFERENCE_FRACTION * heterozygous_count;
    self->min_depth = depth_histogram_get_quantile(&sums->heterozygous, FILTER_QUANTILE);
    if (self->has_reference_calls)
        self->min_depth = max_size(self->min_depth,
                                   depth_histogram_get_quantile(&sums->reference, FILTER_QUANTILE));
    for (size_t i = 0; i < sample_count; i++) {
        self->median_depth[i] = depth_histogram_get_quantile(&sums->sample[i], 0.5);
        call_count += sum_counts(&sums->sample[i]);
    }
    for (size_t depth = self->min_depth; depth <= MAX_READ_DEPTH; depth++)
        self->filtered_fraction += sums->missing.count[depth] / fmax(call_count, 1);
}

bool depth_profile_measure(depth_profile_t *self, const snp_t *snp, size_t snp_count,
                           size_t sample_count, arena_t *arena)
{
    arena_t scratch = {};
    depth_sums_t sums = {.sample = arena_array(&scratch, depth_histogram_t, sample_count)};
    *self = (depth_profile_t){.median_depth = arena_array(arena, size_t, sample_count)};
    bool allocated = sums.sample != nullptr && self->median_depth != nullptr;
    for (size_t s = 0; allocated && s < snp_count; s++)
        for (size_t i = 0; i < sample_count; i++)
            add_call(&sums, &snp[s], i);
    if (allocated)
        summarise(self, &sums, sample_count);
    arena_free(&scratch);
    return allocated;
}
