#include "formats/linkage.h"

#include <math.h>

#include "dataset/builder.h"

static constexpr int NEIGHBOURS = 4;
static constexpr int PATTERN_SAMPLES = 32;
static constexpr double MIN_PASSED_EXCESS = 0.02;
static constexpr double MIN_Z_SCORE = 4;
static constexpr double MAX_REAL_RATIO = 1.4;

/* Two bits for each sample's count of alternative alleles, so that phase does not matter. */
static uint64_t encode_pattern(const uint8_t *call, size_t sample_count)
{
    uint64_t pattern = 0;
    for (size_t h = 0; h < 2 * min_size(sample_count, PATTERN_SAMPLES); h++)
        pattern += (uint64_t)(call[h] > 0 && call[h] < CALL_ABSENT) << (h & ~(size_t)1);
    return pattern;
}

static bool has_match(const linkage_t *self, uint64_t pattern, uint64_t first)
{
    bool found = false;
    for (size_t k = 0; k < NEIGHBOURS; k++)
        found |= self->pattern[(first + k) % LINKAGE_MEMORY] == pattern;
    return found;
}

void linkage_add(linkage_t *self, const uint8_t *call, size_t sample_count, bool passed)
{
    uint64_t pattern = encode_pattern(call, sample_count);
    if (self->pattern_count >= LINKAGE_MEMORY) {
        linkage_counts_t *counts = passed ? &self->passed : &self->failed;
        counts->count++;
        counts->near += has_match(self, pattern, self->pattern_count - NEIGHBOURS);
        counts->far += has_match(self, pattern, self->pattern_count);
    }
    if (passed)
        self->pattern[self->pattern_count++ % LINKAGE_MEMORY] = pattern;
}

static double compute_excess(linkage_counts_t counts)
{
    return (counts.near - counts.far) / counts.count;
}

/* Far above 1, the failed records copy their neighbours: they are one event called twice. */
double linkage_real_fraction(const linkage_t *self)
{
    const linkage_counts_t *failed = &self->failed;
    if (failed->count == 0 || self->passed.count == 0 ||
        compute_excess(self->passed) < MIN_PASSED_EXCESS ||
        failed->near - failed->far <
            MIN_Z_SCORE * sqrt(fmin(failed->near + failed->far, failed->count / 2)))
        return 0;
    double fraction = compute_excess(*failed) / compute_excess(self->passed);
    return fraction > MAX_REAL_RATIO ? 0 : fmin(fraction, 1);
}
