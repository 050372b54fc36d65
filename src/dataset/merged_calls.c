/* In a joint call set, a group of samples is often called and all homozygous for the reference at a
 * site where another sample varies. A merged batch never is: at such sites it is all missing. */
#include "dataset/merged_calls.h"

#include <math.h>
#include <string.h>

#include "dataset/bits.h"

static constexpr size_t SAMPLED_WORDS = 128;
/* A batch is missing at so many sampled sites, and at so many for each with only reference calls,
 * and has only reference calls at this fraction of the rate in a joint call set. */
static constexpr double MIN_ABSENT_SITES = 40;
static constexpr double MIN_ABSENT_PER_REFERENCE = 3;
static constexpr double MAX_REFERENCE_RATIO = 0.35;
/* Members of a batch also have their own missing calls, so several degrees of overlap are tried. */
static const double MIN_OVERLAPS[] = {0.95, 0.8, 0.6, 0.4};
static constexpr double MIN_MEMBER_OVERLAP = 0.98;
/* These bound the search, which costs a pass over the samples for each attempt. */
static constexpr size_t MAX_FAILED_ATTEMPTS = 8;
static constexpr size_t MAX_BATCHES = 500;

/* The sampled sites of one sample. */
typedef struct {
    uint64_t absent[SAMPLED_WORDS], alternative[SAMPLED_WORDS], heterozygous[SAMPLED_WORDS];
    size_t absent_count;
    bool is_member, is_filled;
} profile_t;

typedef struct {
    dataset_t *data;
    size_t word_count;
    profile_t *profile;                /* [sample_count] */
    uint64_t varies[2][SAMPLED_WORDS]; /* sites heterozygous in at least one, and two, samples */
    uint64_t *batch_absent;            /* [row words] */
} merge_search_t;

static void fill_profiles(merge_search_t *self)
{
    const dataset_t *data = self->data;
    size_t row_words = dataset_row_words(data);
    for (size_t i = 0; i < data->head.sample_count; i++) {
        profile_t *profile = &self->profile[i];
        for (size_t w = 0; w < self->word_count; w++) {
            size_t first = 2 * i * row_words + w * row_words / self->word_count;
            size_t second = first + row_words;
            profile->absent[w] = data->missing[first] & data->missing[second];
            profile->alternative[w] = data->allele[first] | data->allele[second];
            profile->heterozygous[w] = (data->allele[first] ^ data->allele[second]) &
                                       ~(data->missing[first] | data->missing[second]);
            profile->absent_count += __builtin_popcountll(profile->absent[w]);
            self->varies[1][w] |= self->varies[0][w] & profile->heterozygous[w];
            self->varies[0][w] |= profile->heterozygous[w];
        }
    }
}

/* The sites at which a sample outside a group is heterozygous, by the group's calls there. */
typedef struct {
    double absent, reference, alternative;
} group_calls_t;

static void count_group_calls(group_calls_t *self, uint64_t varies_outside, uint64_t absent,
                              uint64_t alternative)
{
    self->absent += __builtin_popcountll(varies_outside & absent);
    self->alternative += __builtin_popcountll(varies_outside & alternative);
    self->reference += __builtin_popcountll(varies_outside & ~(absent | alternative));
}

/* At constant size the sites that vary among n haplotypes number about ln(n) + 0.58. */
static bool is_batch(group_calls_t calls, size_t member_count, size_t sample_count)
{
    double joint_reference_fraction = log((double)sample_count / (double)member_count) /
                                      (log(2.0 * (double)(sample_count - member_count)) + 0.58);
    return calls.absent >= MIN_ABSENT_SITES && calls.alternative >= MIN_ABSENT_SITES &&
           calls.absent > MIN_ABSENT_PER_REFERENCE * calls.reference &&
           calls.reference < MAX_REFERENCE_RATIO * joint_reference_fraction *
                                 (calls.reference + calls.alternative);
}

/* Fills the sample's missing calls at the `sites`, or at all sites if that is nullptr. */
static void fill_sample(dataset_t *data, size_t i, const uint64_t *sites)
{
    size_t row_words = dataset_row_words(data), site_count = data->head.site_count;
    uint64_t *first = data->missing + 2 * i * row_words, *second = first + row_words;
    bool is_diploid = bits_count(second, 0, site_count) < site_count;
    for (size_t word = 0; word < row_words; word++) {
        uint64_t absent =
            first[word] & second[word] & (sites != nullptr ? sites[word] : UINT64_MAX);
        first[word] &= ~absent;
        second[word] &= is_diploid ? ~absent : UINT64_MAX;
        data->head.tally.filled += __builtin_popcountll(absent);
    }
}

static void fill_single_samples(merge_search_t *self)
{
    size_t sample_count = self->data->head.sample_count;
    for (size_t i = 0; i < sample_count; i++) {
        profile_t *profile = &self->profile[i];
        group_calls_t calls = {};
        for (size_t w = 0; w < self->word_count; w++)
            count_group_calls(&calls,
                              self->varies[1][w] | (self->varies[0][w] & ~profile->heterozygous[w]),
                              profile->absent[w], profile->alternative[w]);
        profile->is_filled = is_batch(calls, 1, sample_count);
        if (profile->is_filled)
            fill_sample(self->data, i, nullptr);
    }
}

static size_t count_common(const merge_search_t *self, const uint64_t *a, const uint64_t *b)
{
    size_t count = 0;
    for (size_t w = 0; w < self->word_count; w++)
        count += __builtin_popcountll(a[w] & b[w]);
    return count;
}

/* Marks the samples that are missing wherever those that resemble `seed` all are. */
static size_t select_members(merge_search_t *self, const profile_t *seed, double min_overlap)
{
    profile_t *end = self->profile + self->data->head.sample_count;
    uint64_t core[SAMPLED_WORDS];
    memcpy(core, seed->absent, sizeof core);
    for (const profile_t *other = self->profile; other < end; other++)
        if (!other->is_filled &&
            (double)count_common(self, seed->absent, other->absent) >=
                min_overlap * (double)max_size(seed->absent_count, other->absent_count))
            for (size_t w = 0; w < self->word_count; w++)
                core[w] &= other->absent[w];
    double core_count = (double)count_common(self, core, core);
    size_t member_count = 0;
    for (profile_t *other = self->profile; other < end; other++) {
        other->is_member = !other->is_filled && (double)count_common(self, core, other->absent) >=
                                                    MIN_MEMBER_OVERLAP * core_count;
        member_count += other->is_member;
    }
    return member_count;
}

static group_calls_t count_member_calls(const merge_search_t *self)
{
    uint64_t called[SAMPLED_WORDS] = {}, alternative[SAMPLED_WORDS] = {},
             varies[SAMPLED_WORDS] = {};
    for (size_t i = 0; i < self->data->head.sample_count; i++) {
        const profile_t *profile = &self->profile[i];
        for (size_t w = 0; profile->is_member && w < self->word_count; w++) {
            called[w] |= ~profile->absent[w];
            alternative[w] |= profile->alternative[w];
        }
        for (size_t w = 0; !profile->is_member && w < self->word_count; w++)
            varies[w] |= profile->heterozygous[w];
    }
    group_calls_t calls = {};
    for (size_t w = 0; w < self->word_count; w++)
        count_group_calls(&calls, varies[w], ~called[w], alternative[w]);
    return calls;
}

static void fill_members(merge_search_t *self)
{
    dataset_t *data = self->data;
    size_t row_words = dataset_row_words(data);
    memset(self->batch_absent, 0xff, row_words * sizeof *self->batch_absent);
    for (size_t row = 0; row < 2 * data->head.sample_count; row++)
        for (size_t word = 0; self->profile[row / 2].is_member && word < row_words; word++)
            self->batch_absent[word] &= data->missing[row * row_words + word];
    for (size_t i = 0; i < data->head.sample_count; i++)
        if (self->profile[i].is_member) {
            fill_sample(data, i, self->batch_absent);
            self->profile[i].is_filled = true;
        }
}

static void fill_batches(merge_search_t *self, double min_overlap)
{
    size_t sample_count = self->data->head.sample_count, batch_count = 0, failed_count = 0;
    size_t stride = 1;
    for (size_t i = 0; i < sample_count && batch_count < MAX_BATCHES; i += stride) {
        const profile_t *seed = &self->profile[i];
        stride = 1;
        if (seed->is_filled || (double)seed->absent_count < MIN_ABSENT_SITES)
            continue;
        size_t member_count = select_members(self, seed, min_overlap);
        if (member_count > 1 && member_count < sample_count &&
            is_batch(count_member_calls(self), member_count, sample_count)) {
            fill_members(self);
            batch_count++;
        } else if (++failed_count == MAX_FAILED_ATTEMPTS) {
            return;
        } else {
            stride += sample_count / MAX_FAILED_ATTEMPTS;
        }
    }
}

/* The one test that also holds for small files, haploids and inbred lines. Reading an indel's
 * allele as the reference makes a few homozygotes even in a merged file. */
static bool lacks_reference_calls(const dataset_t *data)
{
    static constexpr size_t MIN_ABSENT_CALLS = 100;
    static constexpr size_t MIN_ABSENT_PER_CALL = 100;
    static constexpr double MIN_ABSENT_FRACTION = 0.1;
    size_t row_words = dataset_row_words(data), reference = 0, absent = 0;
    for (size_t i = 0; i < data->head.sample_count; i++)
        for (size_t word = 0, index = 2 * i * row_words; word < row_words; word++, index++) {
            uint64_t other =
                data->missing[index] | data->allele[index] | data->allele[index + row_words];
            reference += __builtin_popcountll(~other & bits_within(word, 0, data->head.site_count));
            absent += __builtin_popcountll(data->missing[index] & data->missing[index + row_words]);
        }
    return (double)absent >
               MIN_ABSENT_FRACTION * (double)(data->head.sample_count * data->head.site_count) &&
           absent > MIN_ABSENT_CALLS && MIN_ABSENT_PER_CALL * reference < absent;
}

bool fill_merged_calls(dataset_t *data)
{
    if (data->head.listed || data->missing == nullptr || data->head.sample_count < 2)
        return true;
    if (lacks_reference_calls(data)) {
        for (size_t i = 0; i < data->head.sample_count; i++)
            fill_sample(data, i, nullptr);
        return true;
    }
    arena_t arena = {};
    merge_search_t search = {
        .data = data,
        .word_count = min_size(dataset_row_words(data), SAMPLED_WORDS),
        .profile = arena_array(&arena, profile_t, data->head.sample_count),
        .batch_absent = arena_array(&arena, uint64_t, dataset_row_words(data)),
    };
    bool is_allocated = !arena.failed;
    if (is_allocated) {
        fill_profiles(&search);
        fill_single_samples(&search);
        for (size_t k = 0; k < COUNT_OF(MIN_OVERLAPS); k++)
            fill_batches(&search, MIN_OVERLAPS[k]);
    }
    arena_free(&arena);
    return is_allocated;
}
