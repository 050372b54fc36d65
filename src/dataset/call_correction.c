#include "dataset/call_correction.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/depth_profile.h"
#include "dataset/genotype_model.h"

/* The buffer, at four bytes a call. */
static constexpr size_t MAX_BUFFERED_SITES = 1 << 17;
static constexpr size_t MAX_BUFFERED_CALLS = 1 << 24;

/* From this median depth on, under 1% of heterozygotes are missed. */
static constexpr size_t SUFFICIENT_DEPTH = 18;
static constexpr double MAX_FILTERED_FRACTION = 0.02;
/* Filters on high depth, which do not depend on the genotype, lie at twice the median or above. */
static constexpr size_t RESTORED_DEPTH_FACTOR = 2;
/* A false heterozygote ends a young segment, while a missed one only thins the data. */
static constexpr double MIN_HETEROZYGOTE_PROBABILITY = 0.9;
/* No heterozygote is reported with fewer reads, so a higher minimum is a filter's. */
static constexpr size_t UNFILTERED_MIN_DEPTH = 4;
static constexpr double DAMAGE_CLASS_FRACTION = 0.3; /* of true SNPs, C to T and G to A */
static constexpr double MIN_SHARED_SITES = 200;      /* to measure the rate of missing calls */

typedef enum { STATE_BUFFERING, STATE_PASSING, STATE_CORRECTING } state_t;

typedef struct {
    depth_histogram_t depth; /* weighted, outside the class of deamination */
    double sole_detection_count;
    double missing_count; /* at the sites that other samples detect */
} sample_sums_t;

struct call_corrector {
    builder_t *builder;
    size_t sample_count;
    _Atomic state_t state;

    size_t buffered_count, buffer_capacity;
    snp_t *buffer;
    uint8_t *buffered_calls;
    read_counts_t *buffered_reads;
    arena_t buffer_arena;

    depth_profile_t profile;
    genotype_model_t model;
    sample_sums_t *sums; /* [sample_count] */
    double corrected_count;
    uint8_t *draw, *weak; /* [2 sample_count] */
    arena_t arena;
};

call_corrector_t *call_corrector_create(builder_t *builder)
{
    call_corrector_t *self = calloc(1, sizeof *self);
    if (self != nullptr) {
        self->builder = builder;
        self->sample_count = builder->data.head.sample_count;
    }
    return self;
}

bool call_corrector_needs_reads(const call_corrector_t *self)
{
    return self->state != STATE_PASSING;
}

static bool is_merged(const call_corrector_t *self)
{
    return self->sample_count > 1 && !self->profile.has_reference_calls;
}

static void set_dosage(uint8_t *call, size_t dosage)
{
    call[0] = dosage == 2;
    call[1] = dosage > 0;
}

/* A homozygous call stands, since a missed heterozygote is allowed for. */
static void correct_call(call_corrector_t *self, const snp_t *snp, size_t sample, double frequency)
{
    size_t called_dosage = snp_get_dosage(snp, sample);
    if (called_dosage == 0 || called_dosage == 2)
        return;
    double probability[3];
    genotype_model_infer_dosage(&self->model, sample, frequency, probability);
    size_t dosage = probability[1] >= MIN_HETEROZYGOTE_PROBABILITY ? 1
                    : probability[2] > probability[0]              ? 2
                                                                   : 0;
    if (dosage == called_dosage)
        return;
    set_dosage(snp->call + 2 * sample, dosage);
    self->builder->data.head.tally.restored_calls += called_dosage > 2;
    self->builder->data.sample[sample].unphased += dosage == 1;
}

/* Sets `draw`, and returns the site's weight. In a merged file each sample was called alone, so its
 * own detection is what counts. */
static double draw_genotypes(call_corrector_t *self, const snp_t *snp, double frequency, rng_t *rng)
{
    double undetected = 1, inverse_power = 0, heterozygous_count = 0;
    memcpy(self->draw, snp->call, 2 * self->sample_count);
    for (size_t i = 0; i < self->sample_count; i++) {
        const call_evidence_t *evidence = &self->model.evidence[i];
        if (!evidence->is_usable)
            continue;
        double probability[3], uniform = rng_uniform(rng);
        genotype_model_infer_dosage(&self->model, i, frequency, probability);
        size_t dosage = (uniform > probability[0]) + (uniform > probability[0] + probability[1]);
        if (dosage != snp_get_dosage(snp, i))
            set_dosage(self->draw + 2 * i, dosage);
        undetected *= dosage == 0 ? 1 : dosage == 1 ? 1 - evidence->power : 0;
        heterozygous_count += dosage == 1;
        inverse_power += dosage == 1 ? 1 / evidence->power : 0;
    }
    if (is_merged(self))
        return heterozygous_count > 0 ? inverse_power / heterozygous_count : 1;
    return undetected < 1 ? 1 / (1 - undetected) : 1;
}

static void add_to_sums(call_corrector_t *self, const snp_t *snp, size_t detection_count,
                        double weight)
{
    bool is_damage = snp_is_deamination_product(snp, 1);
    self->corrected_count++;
    for (size_t i = 0; i < self->sample_count; i++) {
        const call_evidence_t *evidence = &self->model.evidence[i];
        self->sums[i].sole_detection_count += evidence->detects && detection_count == 1;
        self->sums[i].missing_count += !evidence->is_usable;
        if (!evidence->is_usable || !evidence->has_reads || is_damage)
            continue;
        bool is_heterozygous = self->draw[2 * i] != self->draw[2 * i + 1];
        self->sums[i].depth.count[read_counts_get_depth(snp->reads[i])] += !is_merged(self) ? weight
                                                                           : is_heterozygous
                                                                               ? 1 / evidence->power
                                                                               : 1;
    }
}

static status_t correct_site(call_corrector_t *self, const snp_t *snp, error_info_t *error)
{
    size_t detection_count = genotype_model_load_site(&self->model, snp);
    if (detection_count == 0) {
        self->builder->data.head.tally.undetected_sites++;
        return STATUS_OK;
    }
    rng_t rng = rng_stream(0, snp->position);
    site_frequency_t frequency = genotype_model_infer_frequency(&self->model, &rng);
    for (size_t i = 0; i < self->sample_count; i++) {
        call_evidence_t *evidence = &self->model.evidence[i];
        evidence->is_usable &= evidence->detects || !is_merged(self);
        if (evidence->has_reads && evidence->is_usable)
            correct_call(self, snp, i, frequency.mean);
        else if (evidence->has_reads)
            snp->call[2 * i] = snp->call[2 * i + 1] = CALL_MISSING;
        self->weak[2 * i] = self->weak[2 * i + 1] =
            !evidence->detects && snp_get_dosage(snp, i) == 1;
    }
    double weight = draw_genotypes(self, snp, frequency.draw, &rng);
    add_to_sums(self, snp, detection_count, weight);
    for (size_t h = 0; h < 2 * self->sample_count; h++)
        self->draw[h] ^= snp->call[h];
    TRY(builder_set_corrections(self->builder, self->draw, self->weak, weight, error));
    return snp_store(snp, self->builder, error);
}

static status_t pass_on(call_corrector_t *self, const snp_t *snp, error_info_t *error)
{
    if (self->state == STATE_CORRECTING && snp->reads != nullptr)
        return correct_site(self, snp, error);
    return snp_store(snp, self->builder, error);
}

static bool needs_correction(const call_corrector_t *self)
{
    for (size_t i = 0; i < self->sample_count; i++) {
        size_t depth = self->profile.median_depth[i];
        if ((depth > 0 && depth < SUFFICIENT_DEPTH) ||
            detection_shows_damage(&self->model.detection, i))
            return true;
    }
    return self->profile.filtered_fraction > MAX_FILTERED_FRACTION;
}

/* Leaves the state as it is unless the file needs correction. False if memory ran out. */
static bool fit_model(call_corrector_t *self, const snp_t *snp, size_t snp_count)
{
    size_t sample_count = self->sample_count;
    genotype_model_t *model = &self->model;
    if (!depth_profile_measure(&self->profile, snp, snp_count, sample_count, &self->arena))
        return false;
    if (!self->profile.has_allele_depths)
        return true;
    if (!detection_fit(&model->detection, snp, snp_count, sample_count, &self->arena))
        return false;
    if (!needs_correction(self))
        return true;
    model->sample_count = sample_count;
    model->min_depth = self->profile.min_depth;
    model->max_restored_depth = arena_array(&self->arena, size_t, sample_count);
    self->sums = arena_array(&self->arena, sample_sums_t, sample_count);
    self->weak = arena_array(&self->arena, uint8_t, 2 * sample_count);
    self->draw = arena_array(&self->arena, uint8_t, 2 * sample_count);
    if (self->arena.failed)
        return false;
    for (size_t i = 0; i < sample_count; i++)
        model->max_restored_depth[i] = RESTORED_DEPTH_FACTOR * self->profile.median_depth[i];
    self->state = STATE_CORRECTING;
    return genotype_model_fit(model, snp, snp_count, &self->arena);
}

status_t call_corrector_flush(call_corrector_t *self, error_info_t *error)
{
    if (self->buffered_count == 0)
        return STATUS_OK;
    snp_t *with_reads = arena_array(&self->buffer_arena, snp_t, self->buffered_count);
    size_t count = 0;
    for (size_t s = 0; with_reads != nullptr && s < self->buffered_count; s++)
        if (self->buffer[s].reads != nullptr)
            with_reads[count++] = self->buffer[s];
    if (with_reads == nullptr || !fit_model(self, with_reads, count))
        return set_memory_error(error);
    if (self->state == STATE_BUFFERING)
        self->state = STATE_PASSING;
    for (size_t s = 0; s < self->buffered_count; s++)
        TRY(pass_on(self, &self->buffer[s], error));
    self->buffered_count = 0;
    arena_free(&self->buffer_arena);
    return STATUS_OK;
}

static bool allocate_buffer(call_corrector_t *self)
{
    size_t capacity = min_size(MAX_BUFFERED_SITES, MAX_BUFFERED_CALLS / self->sample_count);
    arena_t *arena = &self->buffer_arena;
    self->buffer_capacity = capacity;
    self->buffer = arena_array(arena, snp_t, capacity);
    self->buffered_calls = arena_alloc(arena, capacity, 2 * self->sample_count);
    self->buffered_reads = arena_array(arena, read_counts_t, capacity * self->sample_count);
    return !arena->failed;
}

status_t call_corrector_add(call_corrector_t *self, const snp_t *snp, error_info_t *error)
{
    if (self->state != STATE_BUFFERING || (snp->reads == nullptr && self->buffered_count == 0))
        return pass_on(self, snp, error);
    if (self->buffered_count == 0 && !allocate_buffer(self))
        return set_memory_error(error);
    size_t count = self->sample_count, offset = self->buffered_count * count;
    snp_t *copy = &self->buffer[self->buffered_count++];
    *copy = *snp;
    copy->call = memcpy(self->buffered_calls + 2 * offset, snp->call, 2 * count);
    if (snp->reads != nullptr)
        copy->reads = memcpy(self->buffered_reads + offset, snp->reads, count * sizeof *snp->reads);
    return self->buffered_count < self->buffer_capacity ? STATUS_OK
                                                        : call_corrector_flush(self, error);
}

/* The fraction of a sample's bases that are too shallow to use, from its distribution of depth. A
 * file that lists its called bases has already left out those with no read. */
static double estimate_shallow_fraction(const call_corrector_t *self, size_t sample)
{
    const genotype_model_t *model = &self->model;
    const uint8_t *level = model->detection.level[sample];
    bool is_listed = self->builder->data.head.listed;
    depth_histogram_t histogram = self->sums[sample].depth;
    size_t min_depth = 0;
    while (min_depth < MAX_READ_DEPTH && !genotype_model_uses_depth(model, level[0], min_depth))
        min_depth++;
    if (model->min_depth <= UNFILTERED_MIN_DEPTH)
        depth_histogram_extrapolate(&histogram, min_depth);
    double total = 0, unusable = 0;
    for (size_t depth = is_listed; depth <= MAX_READ_DEPTH; depth++) {
        total += histogram.count[depth];
        for (size_t is_damage = 0; is_damage < 2; is_damage++)
            if (!genotype_model_uses_depth(model, level[is_damage], depth))
                unusable += histogram.count[depth] *
                            (is_damage ? DAMAGE_CLASS_FRACTION : 1 - DAMAGE_CLASS_FRACTION);
    }
    return unusable / (total + 1);
}

/* The fraction of bases that count as called although they cannot be used. In a file of variants
 * missing calls account for most, but not at the sites that only this sample could detect. */
static double estimate_unusable_fraction(const call_corrector_t *self, size_t sample)
{
    if (self->builder->data.head.listed || is_merged(self))
        return estimate_shallow_fraction(self, sample);
    const sample_sums_t *sums = &self->sums[sample];
    double shared_count = self->corrected_count - sums->sole_detection_count;
    double fraction = shared_count >= MIN_SHARED_SITES ? sums->missing_count / (shared_count + 1)
                                                       : estimate_shallow_fraction(self, sample);
    double sole_fraction = sums->sole_detection_count / (self->corrected_count + 1);
    return fraction * sole_fraction / (1 - fraction * (1 - sole_fraction));
}

status_t call_corrector_finish(call_corrector_t *self, error_info_t *error)
{
    dataset_t *data = &self->builder->data;
    if (!self->profile.has_random_depth)
        return STATUS_OK;
    data->sample_quality = calloc(self->sample_count, sizeof *data->sample_quality);
    if (data->sample_quality == nullptr)
        return set_memory_error(error);
    data->head.has_sample_quality = true;
    data->head.has_separate_calls = self->state == STATE_CORRECTING && is_merged(self);
    for (size_t i = 0; i < self->sample_count; i++) {
        sample_quality_t *quality = &data->sample_quality[i];
        quality->median_depth = self->profile.median_depth[i];
        if (self->state != STATE_CORRECTING)
            continue;
        quality->unusable_fraction = (float)estimate_unusable_fraction(self, i);
        quality->is_damaged = detection_shows_damage(&self->model.detection, i);
    }
    return STATUS_OK;
}

void call_corrector_free(call_corrector_t *self)
{
    if (self != nullptr) {
        arena_free(&self->buffer_arena);
        arena_free(&self->arena);
    }
    free(self);
}
