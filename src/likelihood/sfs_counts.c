#include "likelihood/sfs_counts.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/dense.h"
#include "base/parallel.h"

static constexpr int BATCH = 2048;
static constexpr int PROBES = 16;
static constexpr int MIN_HAPLOTYPES = 4;

/* The common size is the largest that this fraction of the sites reach. */
static constexpr double RETAINED_FRACTION = 0.9;

/* A collapsed repeat is heterozygous in nearly everyone, so it has no minor homozygote. Sites
 * within these bounds are also counted by their homozygotes alone, and those counts are used if
 * their total is lower by MIN_REPEAT_Z_SCORE standard errors. Inbreeding makes it higher. */
static constexpr double MIN_REPEAT_FREQUENCY = 0.3;
static constexpr double MAX_NO_HOMOZYGOTE_PROBABILITY = 0.7;
static constexpr double MIN_REPEAT_Z_SCORE = 2;

/* The contribution of a site with a given number of calls and minor count. */
typedef struct {
    float fraction[CLASSES + 1]; /* the hypergeometric probability of each class, then of none */
    float repeat_correction[2];  /* added to its weight, without and with a minor homozygote */
    bool is_ready;
} projection_t;

typedef struct {
    double count[CLASSES + 1], repeat_correction[CLASSES + 1];
} block_counts_t;

typedef struct {
    sfs_counts_t *sfs;
    const cohort_t *cohort;
    const blocks_t *blocks;
    const uint32_t *haplotype;
    size_t haplotype_count;
    uint8_t *class_of;         /* [haplotypes + 1] by allele count; CLASSES if monomorphic */
    double *ln_factorial;      /* [haplotype_count + 1] */
    double *length_bp;         /* [block_count] */
    double *repeat_correction; /* [block_count][CLASSES] */
    projection_t *
        *projection_cache[PARALLEL_MAX_THREADS]; /* [calls above the common size][minor count] */
    atomic_bool failed;
} counting_t;

static size_t choose_projected_size(const counting_t *self, size_t *sites_with)
{
    const cohort_t *cohort = self->cohort;
    if (cohort->missing == nullptr)
        return self->haplotype_count;
    uint16_t called[BATCH], alternative[BATCH];
    size_t count = min_size(BATCH, cohort->site_count / PROBES + 1), informative = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t first = (cohort->site_count - count) * probe / (PROBES - 1);
        cohort_count_alleles(cohort, self->haplotype, self->haplotype_count, first, count, called,
                             alternative);
        for (size_t i = 0; i < count; i++) {
            sites_with[called[i]]++;
            informative += called[i] >= MIN_HAPLOTYPES;
        }
    }
    size_t size = self->haplotype_count, retained = sites_with[size];
    while (size > 0 &&
           (retained == 0 || (double)retained < RETAINED_FRACTION * (double)informative))
        retained += sites_with[--size];
    return size;
}

static void assign_classes(sfs_counts_t *self, uint8_t *class_of)
{
    size_t maximum = self->haplotypes / 2, count = 1;
    class_of[0] = class_of[self->haplotypes] = CLASSES;
    for (size_t c = 0; count <= maximum; self->class_count = ++c) {
        double ratio = pow((double)(maximum + 1) / (double)count, 1.0 / (double)(CLASSES - c));
        size_t end = max_size(count + 1, (size_t)round((double)count * ratio));
        for (self->first_count[c] = count; count < end; count++)
            class_of[count] = class_of[self->haplotypes - count] = (uint8_t)c;
    }
    self->first_count[self->class_count] = count;
}

static double compute_ln_binomial(const counting_t *self, size_t n, size_t k)
{
    return self->ln_factorial[n] - self->ln_factorial[k] - self->ln_factorial[n - k];
}

/* Under Hardy-Weinberg proportions, among N diploids a site of minor count k has no minor
 * homozygote with probability 2^k C(N, k) / C(2N, k). */
static void set_repeat_correction(const counting_t *self, size_t called, size_t minor,
                                  projection_t *projection)
{
    if (called % 2 != 0 || (double)minor < MIN_REPEAT_FREQUENCY * (double)called)
        return;
    double probability = exp((double)minor * M_LN2 + compute_ln_binomial(self, called / 2, minor) -
                             compute_ln_binomial(self, called, minor));
    if (probability > MAX_NO_HOMOZYGOTE_PROBABILITY)
        return;
    projection->repeat_correction[0] = -1;
    projection->repeat_correction[1] = (float)(probability / (1 - probability));
}

static const projection_t *get_projection(counting_t *self, size_t worker, size_t called,
                                          size_t minor)
{
    size_t size = self->sfs->haplotypes, excess_calls = called - size;
    projection_t **row = &self->projection_cache[worker][excess_calls];
    if (*row == nullptr)
        *row = calloc(called / 2 + 1, sizeof **row);
    if (*row == nullptr)
        return nullptr;
    projection_t *projection = &(*row)[minor];
    if (projection->is_ready)
        return projection;
    for (size_t k = minor > excess_calls ? minor - excess_calls : 0; k <= min_size(minor, size);
         k++)
        projection->fraction[self->class_of[k]] +=
            (float)exp(compute_ln_binomial(self, minor, k) +
                       compute_ln_binomial(self, called - minor, size - k) -
                       compute_ln_binomial(self, called, size));
    set_repeat_correction(self, called, minor, projection);
    projection->is_ready = true;
    return projection;
}

/* For each allele, the sites of a word at which some individual is homozygous for it. */
static void find_homozygotes(const counting_t *self, size_t word, uint64_t has_homozygote[2])
{
    const cohort_t *cohort = self->cohort;
    has_homozygote[0] = has_homozygote[1] = 0;
    for (size_t i = 0; i + 1 < self->haplotype_count; i += 2) {
        size_t first = self->haplotype[i] * cohort->row_words + word;
        size_t second = self->haplotype[i + 1] * cohort->row_words + word;
        uint64_t missing =
            cohort->missing == nullptr ? 0 : cohort->missing[first] | cohort->missing[second];
        has_homozygote[0] |= ~(cohort->allele[first] | cohort->allele[second] | missing);
        has_homozygote[1] |= cohort->allele[first] & cohort->allele[second];
    }
}

/* Returns the number of sites that had enough calls. */
static size_t count_sites(counting_t *self, size_t worker, size_t first, size_t count,
                          block_counts_t *sum)
{
    uint16_t called[BATCH], alternative[BATCH];
    cohort_count_alleles(self->cohort, self->haplotype, self->haplotype_count, first, count, called,
                         alternative);
    size_t retained = 0;
    uint64_t has_homozygote[2] = {};
    for (size_t i = 0, site = first; i < count; i++, site++) {
        if (i == 0 || site % 64 == 0)
            find_homozygotes(self, site / 64, has_homozygote);
        if (called[i] < self->sfs->haplotypes)
            continue;
        retained++;
        size_t minor = min_size(alternative[i], called[i] - alternative[i]);
        const projection_t *projection = get_projection(self, worker, called[i], minor);
        if (projection == nullptr) {
            self->failed = true;
            break;
        }
        double correction =
            projection->repeat_correction[has_homozygote[minor == alternative[i]] >> site % 64 & 1];
        double weight = self->cohort->site_weight != nullptr ? self->cohort->site_weight[site] : 1;
        correction *= weight;
        if (called[i] == self->sfs->haplotypes) {
            sum->count[self->class_of[minor]] += weight;
            sum->repeat_correction[self->class_of[minor]] += correction;
            continue;
        }
        for (size_t c = 0; c < CLASSES; c++) {
            sum->count[c] += weight * projection->fraction[c];
            sum->repeat_correction[c] += correction * projection->fraction[c];
        }
    }
    return retained;
}

/* A site with too few calls removes its fraction of the block's called bases. */
static void count_block(void *context, size_t b, size_t worker)
{
    counting_t *self = context;
    block_counts_t sum = {};
    double called_bp = 0;
    size_t sites = 0, retained = 0;
    for (size_t p = self->blocks->first_interval[b]; p < self->blocks->first_interval[b + 1]; p++) {
        block_interval_t interval = self->blocks->interval[p];
        size_t first = cohort_site_after(self->cohort, interval.contig, interval.start);
        size_t end = cohort_site_after(self->cohort, interval.contig, interval.end);
        for (size_t site = first; site < end; site += BATCH)
            retained += count_sites(self, worker, site, min_size(BATCH, end - site), &sum);
        sites += end - first;
        called_bp += cohort_called_bp(self->cohort, interval.contig, interval.start, interval.end);
    }
    self->length_bp[b] = sites == 0 ? called_bp : called_bp * (double)retained / (double)sites;
    for (size_t c = 0; c < CLASSES; c++) {
        self->sfs->residual[b * CLASSES + c] = sum.count[c];
        self->repeat_correction[b * CLASSES + c] = sum.repeat_correction[c];
    }
}

static void exclude_repeats_if_present(const counting_t *self)
{
    sfs_counts_t *sfs = self->sfs;
    double total = 0, sum_of_squares = 0;
    for (size_t b = 0; b < sfs->block_count; b++) {
        double block_total = 0;
        for (size_t c = 0; c < CLASSES; c++)
            block_total += self->repeat_correction[b * CLASSES + c];
        total += block_total;
        sum_of_squares += block_total * block_total;
    }
    sfs->excludes_repeats = total < -MIN_REPEAT_Z_SCORE * sqrt(sum_of_squares);
    if (sfs->excludes_repeats)
        dense_add(sfs->block_count * CLASSES, 1, self->repeat_correction, sfs->residual);
}

static bool count_blocks(counting_t *self, size_t threads, arena_t *arena)
{
    size_t rows = self->haplotype_count - self->sfs->haplotypes + 1;
    projection_t **projection_cache = arena_array(arena, projection_t *, threads * rows);
    if (projection_cache == nullptr)
        return false;
    for (size_t worker = 0; worker < threads; worker++)
        self->projection_cache[worker] = projection_cache + worker * rows;
    for (size_t n = 1; n <= self->haplotype_count; n++)
        self->ln_factorial[n] = self->ln_factorial[n - 1] + log((double)n);
    parallel_for(threads, self->blocks->count, count_block, self);
    for (size_t i = 0; i < threads * rows; i++)
        free(projection_cache[i]);
    return !self->failed;
}

status_t sfs_counts_init(sfs_counts_t *self, const cohort_t *cohort, const blocks_t *blocks,
                         const uint32_t *haplotype, size_t haplotype_count, double unit_bp,
                         size_t threads, arena_t *arena, error_info_t *error)
{
    *self = (sfs_counts_t){.block_count = blocks->count};
    if (haplotype_count < MIN_HAPLOTYPES || !cohort->joint)
        return STATUS_OK;
    cohort_t drawn = *cohort;
    drawn.allele = cohort_get_drawn_alleles(cohort, arena);
    counting_t counting = {.sfs = self,
                           .cohort = &drawn,
                           .blocks = blocks,
                           .haplotype = haplotype,
                           .haplotype_count = haplotype_count};
    size_t *sites_with = arena_array(arena, size_t, haplotype_count + 1);
    counting.class_of = arena_array(arena, uint8_t, haplotype_count + 1);
    counting.ln_factorial = arena_array(arena, double, haplotype_count + 1);
    counting.length_bp = arena_array(arena, double, blocks->count);
    counting.repeat_correction = arena_array(arena, double, blocks->count *CLASSES);
    self->residual = arena_array(arena, double, blocks->count *CLASSES);
    if (arena->failed)
        return set_memory_error(error);
    self->haplotypes = choose_projected_size(&counting, sites_with);
    if (self->haplotypes < MIN_HAPLOTYPES)
        return STATUS_OK;
    assign_classes(self, counting.class_of);
    if (!count_blocks(&counting, threads, arena))
        return set_memory_error(error);
    exclude_repeats_if_present(&counting);
    for (size_t b = 0; b < blocks->count; b++) {
        self->length += counting.length_bp[b] / unit_bp;
        for (size_t c = 0; c < CLASSES; c++)
            self->total[c] += self->residual[b * CLASSES + c];
    }
    blocks_centre(blocks->count, CLASSES, counting.length_bp, self->residual);
    return STATUS_OK;
}
