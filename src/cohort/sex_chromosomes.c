/* Callers usually write a male's X as homozygous diploid calls, and many assemblies do not name it.
 * It shows as a contig on which some samples are *depleted*: they have hardly any of the
 * heterozygous sites that their genome-wide rate predicts. Inbreeding does that too, but then the
 * same samples are also depleted in parts of other contigs. */
#include "cohort/sex_chromosomes.h"

#include <math.h>

/* Pseudoautosomal regions and false calls leave a male's X up to a tenth of its expectation. */
static constexpr double MAX_DEPLETED_RATIO = 0.2;
/* A stronger depletion is rarer by chance, so windows are counted at each of these ratios. */
static constexpr double DEPLETION_LEVELS[] = {0.02, 0.07, MAX_DEPLETED_RATIO};
static constexpr size_t LEVEL_COUNT = COUNT_OF(DEPLETION_LEVELS);
/* Expected heterozygous sites needed to judge one sample, and the heterogametic sex as a whole. */
static constexpr double MIN_EXPECTED = 50;
static constexpr double MIN_POOLED_EXPECTED = 150;
/* Other contigs are searched for depleted windows of the contig's length or, above this
 * expectation, of down to this fraction of it. */
static constexpr double MAX_WHOLE_WINDOW_EXPECTED = 200;
static constexpr double WINDOW_FRACTION = 0.125;
static constexpr size_t MIN_LONG_CONTIG_WINDOWS = 4;
/* The accepted number of autosomes, per job, that inbreeding makes look like a sex chromosome. */
static constexpr double MAX_FALSE_CONTIGS = 0.01;
/* One depleted sample among more than this is left to screening, as a run of homozygosity. */
static constexpr size_t MAX_COHORT_FOR_ONE_SAMPLE = 3;
static constexpr size_t MAX_COUNTED_WORDS = 256;
static constexpr size_t OCTAVE_COUNT = 32;

typedef struct {
    double observed, expected;
} heterozygote_count_t;

typedef struct {
    double count, depleted_count[LEVEL_COUNT];
} window_counts_t;

typedef struct {
    cohort_builder_t *builder;
    spans_t *exposed;            /* [source_count] a single-sample file's called, unmasked bases */
    double *rate;                /* [sample_count] heterozygous sites per unit of exposure */
    heterozygote_count_t *count; /* [sample_count] on the current contig */
    window_counts_t *windows[OCTAVE_COUNT]; /* by expectation: [sample_count], then their sum */
    size_t tested_count;                    /* contigs with a sample that can be judged */
} sex_test_t;

static bool is_tested(const builder_sample_t *sample)
{
    return sample->diploid && sample->haplotype != NAME_NONE;
}

static bool is_depleted(heterozygote_count_t count)
{
    return count.expected >= MIN_EXPECTED && count.observed < MAX_DEPLETED_RATIO * count.expected;
}

/* Counts heterozygous and called sites in [first, end), from a sample of the words. */
static heterozygote_count_t count_sites(const dataset_t *data, size_t i, size_t first, size_t end)
{
    size_t row_words = dataset_row_words(data), visited = 0, called = 0, heterozygous = 0;
    size_t stride = 1 + (end - first) / 64 / MAX_COUNTED_WORDS;
    for (size_t word = first / 64; first < end && 64 * word < end; word += stride) {
        size_t index = 2 * i * row_words + word;
        uint64_t sites = bits_within(word, first, end);
        visited += __builtin_popcountll(sites);
        if (data->missing != nullptr)
            sites &= ~(data->missing[index] | data->missing[index + row_words]);
        called += __builtin_popcountll(sites);
        heterozygous +=
            __builtin_popcountll((data->allele[index] ^ data->allele[index + row_words]) & sites);
    }
    double scale = (double)(end - first) / (double)max_size(visited, 1);
    return (heterozygote_count_t){scale * (double)heterozygous, scale * (double)called};
}

/* Returns the exposure as `expected`: called sites, or bases in a file of one sample, which may
 * list only its heterozygous sites. */
static heterozygote_count_t
measure_range(const sex_test_t *self, const contig_source_t *contig_source, size_t i, span_t range)
{
    const source_t *source = contig_source->source;
    size_t first = contig_source->contig->first_site,
           site_count = contig_source->contig->site_count;
    heterozygote_count_t count = {};
    if (site_count > 0) {
        const uint32_t *position = source->data.position + first;
        count = count_sites(&source->data, i,
                            first + positions_up_to(position, site_count, range.start),
                            first + positions_up_to(position, site_count, range.end));
    }
    if (source->data.head.sample_count > 1)
        return count;
    spans_t bases = spans_view(&self->exposed[source - self->builder->source], range.contig,
                               range.start, range.end);
    count.expected = 0;
    for (size_t k = 0; k < bases.count; k++) {
        span_t span = bases.span[k];
        span.start = max_size(span.start, range.start);
        span.end = min_size(span.end, range.end);
        count.expected += span_bases(span);
    }
    return count;
}

static bool measure_rates(sex_test_t *self)
{
    const cohort_builder_t *builder = self->builder;
    bool failed = false;
    for (size_t s = 0; s < builder->source_count; s++) {
        const source_t *source = &builder->source[s];
        const dataset_t *data = &source->data;
        bool is_single = data->head.sample_count == 1;
        if (is_single) {
            spans_append(&self->exposed[s], &source->covered);
            spans_intersect(&self->exposed[s], &builder->allowed);
            failed |= self->exposed[s].failed;
        }
        for (size_t i = 0; i < data->head.sample_count; i++) {
            if (!is_tested(&builder->sample[source->sample[i]]))
                continue;
            heterozygote_count_t count = count_sites(data, i, 0, data->head.site_count);
            self->count[source->sample[i]].observed += count.observed;
            self->count[source->sample[i]].expected +=
                is_single ? spans_bases(&self->exposed[s]) : count.expected;
        }
    }
    for (size_t k = 0; k < builder->sample_count; k++)
        self->rate[k] = self->count[k].observed / fmax(self->count[k].expected, 1);
    return !failed;
}

/* Whether a contig can have `expected` heterozygous sites in one sample. */
static bool may_reach(const sex_test_t *self, size_t c, double expected)
{
    for (const contig_source_t *contig_source = self->builder->contig[c].sources;
         contig_source != nullptr; contig_source = contig_source->next)
        if (contig_source->source->data.head.sample_count == 1 ||
            contig_source->contig->site_count >= expected)
            return true;
    return false;
}

/* Fills `count`. */
static void measure_contig(sex_test_t *self, size_t c)
{
    const cohort_builder_t *builder = self->builder;
    for (size_t k = 0; k < builder->sample_count; k++)
        self->count[k] = (heterozygote_count_t){};
    for (const contig_source_t *contig_source = builder->contig[c].sources;
         contig_source != nullptr; contig_source = contig_source->next)
        for (size_t i = 0; i < contig_source->source->data.head.sample_count; i++) {
            uint32_t k = contig_source->source->sample[i];
            if (self->rate[k] == 0)
                continue;
            heterozygote_count_t count =
                measure_range(self, contig_source, i, (span_t){c, 0, POSITION_MAX, 1});
            self->count[k].observed += count.observed;
            self->count[k].expected += count.expected * self->rate[k];
        }
}

/* Counts a contig's windows, unless it is long and depleted as a whole, like a sex chromosome. */
static void count_windows(const sex_test_t *self, const contig_source_t *contig_source, size_t c,
                          size_t i, double window_expected, window_counts_t *windows)
{
    double rate = self->rate[contig_source->source->sample[i]];
    spans_t covered = spans_view(&contig_source->source->covered, c, 0, POSITION_MAX);
    if (rate == 0 || covered.count == 0)
        return;
    span_t extent = {c, covered.span[0].start, covered.span[covered.count - 1].end, 1};
    heterozygote_count_t total = measure_range(self, contig_source, i, extent);
    total.expected *= rate;
    size_t window_count = (size_t)(total.expected / window_expected);
    if (window_count >= MIN_LONG_CONTIG_WINDOWS && is_depleted(total))
        return;
    for (size_t w = 0, length = extent.end - extent.start; w < window_count; w++) {
        span_t window = {c, extent.start + w * length / window_count,
                         extent.start + (w + 1) * length / window_count, 1};
        heterozygote_count_t count = measure_range(self, contig_source, i, window);
        if (2 * rate * count.expected < window_expected)
            continue; /* mostly a gap */
        for (size_t level = 0; level < LEVEL_COUNT; level++)
            windows->depleted_count[level] +=
                count.observed < DEPLETION_LEVELS[level] * rate * count.expected;
        windows->count++;
    }
}

/* nullptr if memory ran out. */
static const window_counts_t *get_window_counts(sex_test_t *self, size_t octave)
{
    cohort_builder_t *builder = self->builder;
    if (self->windows[octave] != nullptr)
        return self->windows[octave];
    double window_expected = ldexp(MIN_EXPECTED, (int)octave);
    window_counts_t *windows =
        arena_array(&builder->arena, window_counts_t, builder->sample_count + 1);
    if (windows == nullptr)
        return nullptr;
    for (size_t c = 0; c < builder->contig_count; c++)
        for (const contig_source_t *contig_source = builder->contig[c].sources;
             contig_source != nullptr && may_reach(self, c, window_expected);
             contig_source = contig_source->next)
            for (size_t i = 0; i < contig_source->source->data.head.sample_count; i++)
                count_windows(self, contig_source, c, i, window_expected,
                              &windows[contig_source->source->sample[i]]);
    window_counts_t *sum = &windows[builder->sample_count];
    for (size_t k = 0; k < builder->sample_count; k++) {
        sum->count += windows[k].count;
        for (size_t level = 0; level < LEVEL_COUNT; level++)
            sum->depleted_count[level] += windows[k].depleted_count[level];
    }
    return self->windows[octave] = windows;
}

/* The probability that an autosome is as depleted as the measured contig is in `sample`. The
 * frequency of such windows, in the sample or in the cohort, bounds it. The second term stands for
 * a frequency too low to be seen, and falls with the number of windows that the contig spans. */
static double bound_depletion_probability(sex_test_t *self, size_t sample)
{
    heterozygote_count_t count = self->count[sample];
    double window_expected =
        fmax(fmin(count.expected, MAX_WHOLE_WINDOW_EXPECTED), WINDOW_FRACTION * count.expected);
    size_t octave = min_size(ilogb(window_expected / MIN_EXPECTED), OCTAVE_COUNT - 1), level = 0;
    const window_counts_t *windows = get_window_counts(self, octave);
    if (windows == nullptr)
        return 1;
    while (level + 1 < LEVEL_COUNT && count.observed >= DEPLETION_LEVELS[level] * count.expected)
        level++;
    const window_counts_t *single = &windows[sample], *sum = &windows[self->builder->sample_count];
    double spanned = floor(count.expected / ldexp(MIN_EXPECTED, (int)octave));
    double counted = spanned < MIN_LONG_CONTIG_WINDOWS ? spanned : 0; /* the contig's own windows */
    return fmax((single->depleted_count[level] - counted) / fmax(single->count, 1),
                sum->depleted_count[level] / fmax(sum->count, 1)) +
           pow(sum->count + 1, -sqrt(count.expected / window_expected));
}

static sex_t get_sex(const cohort_builder_t *builder, size_t sample)
{
    return builder->cohort->individual[builder->sample[sample].haplotype / 2].sex;
}

/* Whether the measured contig is hemizygous in its depleted samples. */
static bool is_sex_linked(sex_test_t *self, size_t c)
{
    size_t judged[SEX_MALE + 1] = {}, depleted[SEX_MALE + 1] = {};
    size_t judged_count = 0, depleted_count = 0;
    for (size_t k = 0; k < self->builder->sample_count; k++)
        if (self->count[k].expected >= MIN_EXPECTED) {
            judged[get_sex(self->builder, k)]++;
            judged_count++;
            depleted[get_sex(self->builder, k)] += is_depleted(self->count[k]);
            depleted_count += is_depleted(self->count[k]);
        }
    bool follows_sex = false;
    for (sex_t sex = SEX_FEMALE; sex <= SEX_MALE; sex++)
        follows_sex |= judged[sex] > 0 && depleted[sex] == judged[sex] &&
                       depleted[sex] + depleted[SEX_UNKNOWN] == depleted_count;
    if (depleted_count == 0 ||
        (depleted_count == 1 && judged_count > MAX_COHORT_FOR_ONE_SAMPLE && !follows_sex))
        return false;
    /* contigs x ways to choose the depleted samples x the probability that each is depleted */
    bool is_suspect = may_be_plink_sex_code(self->builder, self->builder->contig[c].name);
    double ln_false_count = is_suspect ? 0 : log((double)self->tested_count);
    for (size_t k = 0, chosen = 0; k < self->builder->sample_count; k++)
        if (is_depleted(self->count[k])) {
            double ways = follows_sex ? 1 : (double)(judged_count - chosen) / (double)(chosen + 1);
            ln_false_count += log(ways * bound_depletion_probability(self, k));
            chosen++;
        }
    return ln_false_count < log(MAX_FALSE_CONTIGS);
}

static void mark_hemizygous(cohort_builder_t *builder, size_t c, size_t sample)
{
    builder_contig_t *contig = &builder->contig[c];
    if (contig->is_hemizygous == nullptr)
        contig->is_hemizygous = arena_array(&builder->arena, bool, builder->sample_count);
    if (contig->is_hemizygous != nullptr)
        builder->has_hemizygous_contigs = contig->is_hemizygous[sample] = true;
}

/* Returns the contig with the most evidence, or NAME_NONE. */
static size_t mark_depleted_contigs(sex_test_t *self)
{
    cohort_builder_t *builder = self->builder;
    size_t clearest = NAME_NONE;
    double max_expected = 0;
    for (size_t c = 0; c < builder->contig_count; c++)
        self->tested_count += may_reach(self, c, MIN_EXPECTED);
    for (size_t c = 0; c < builder->contig_count; c++) {
        if (!may_reach(self, c, MIN_EXPECTED))
            continue;
        measure_contig(self, c);
        if (!is_sex_linked(self, c))
            continue;
        double expected = 0;
        for (size_t k = 0; k < builder->sample_count; k++)
            if (is_depleted(self->count[k])) {
                mark_hemizygous(builder, c, k);
                expected += self->count[k].expected;
            }
        clearest = expected > max_expected ? c : clearest;
        max_expected = fmax(expected, max_expected);
    }
    return clearest;
}

/* Scaffolds too short to judge in one sample are judged in all the heterogametic samples together.
 */
static void mark_short_contigs(sex_test_t *self, const bool *is_heterogametic)
{
    cohort_builder_t *builder = self->builder;
    size_t member_count = 0;
    for (size_t k = 0; k < builder->sample_count; k++)
        member_count += is_heterogametic[k];
    for (size_t c = 0; member_count > 1 && c < builder->contig_count; c++) {
        if (!may_reach(self, c, MIN_POOLED_EXPECTED / (double)member_count))
            continue;
        measure_contig(self, c);
        heterozygote_count_t pooled = {};
        for (size_t k = 0; k < builder->sample_count; k++) {
            pooled.observed += is_heterogametic[k] ? self->count[k].observed : 0;
            pooled.expected += is_heterogametic[k] ? self->count[k].expected : 0;
        }
        bool is_linked = pooled.expected >= MIN_POOLED_EXPECTED && is_depleted(pooled);
        for (size_t k = 0; is_linked && k < builder->sample_count; k++)
            if (is_heterogametic[k])
                mark_hemizygous(builder, c, k);
    }
}

/* A lone "1/." is not enough. */
static bool has_haploid_calls(const contig_source_t *contig_source, size_t i)
{
    const dataset_t *data = &contig_source->source->data;
    size_t first = contig_source->contig->first_site, count = contig_source->contig->site_count;
    const uint64_t *missing = data->missing + 2 * i * dataset_row_words(data);
    size_t diploid_count =
        count - bits_count(missing + dataset_row_words(data), first, first + count);
    return 2 * diploid_count + 2 < count &&
           2 * diploid_count + 2 < count - bits_count(missing, first, first + count);
}

/* By haploid calls, or by the contig's name and the sample sheet's sex. */
static void mark_stated_contigs(cohort_builder_t *builder)
{
    for (size_t c = 0; c < builder->contig_count; c++) {
        const contig_source_t *contig_source = builder->contig[c].sources;
        int kind = contig_source != nullptr && builder->request->attribute_count > 0
                       ? classify_contig_name(builder, builder->contig[c].name)
                       : 0;
        bool is_named = kind != 0 && kind != 'O';
        sex_t heterogametic = kind == 'X' || kind == 'Y' ? SEX_MALE : SEX_FEMALE;
        for (; contig_source != nullptr; contig_source = contig_source->next) {
            const dataset_t *data = &contig_source->source->data;
            bool has_missing = data->missing != nullptr;
            for (size_t i = 0; (is_named || has_missing) && i < data->head.sample_count; i++) {
                uint32_t k = contig_source->source->sample[i];
                if (is_tested(&builder->sample[k]) &&
                    ((is_named && get_sex(builder, k) == heterogametic) ||
                     (has_missing && has_haploid_calls(contig_source, i))))
                    mark_hemizygous(builder, c, k);
            }
        }
    }
}

status_t find_hemizygous_contigs(cohort_builder_t *self, error_info_t *error)
{
    sex_test_t test = {
        .builder = self,
        .exposed = arena_array(&self->arena, spans_t, self->source_count),
        .rate = arena_array(&self->arena, double, self->sample_count),
        .count = arena_array(&self->arena, heterozygote_count_t, self->sample_count),
    };
    if (self->arena.failed)
        return set_memory_error(error);
    bool is_measured = measure_rates(&test);
    size_t clearest = is_measured ? mark_depleted_contigs(&test) : NAME_NONE;
    if (clearest != NAME_NONE && !self->arena.failed)
        mark_short_contigs(&test, self->contig[clearest].is_hemizygous);
    mark_stated_contigs(self);
    for (size_t s = 0; s < self->source_count; s++)
        spans_free(&test.exposed[s]);
    return is_measured && !self->arena.failed ? STATUS_OK : set_memory_error(error);
}
