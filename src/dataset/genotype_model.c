#include "dataset/genotype_model.h"

#include <math.h>
#include <string.h>

static constexpr double MIN_POWER = 0.1;        /* which bounds a site's weight */
static constexpr double MIN_ALLELE_COUNT = 0.2; /* expected, at the lowest frequency of the grid */
static constexpr double MIN_ERROR_RATE = 1e-4;
static constexpr double ERROR_RATE_STEP = 1.45; /* between levels */
static constexpr double PRIOR_ERROR_RATE = 1e-3;
static constexpr double INITIAL_DAMAGE_RATE = 1e-2;
static constexpr double PRIOR_READS = 300;
static constexpr double PRIOR_HETEROZYGOTES = 20; /* pull F toward 0 */
static constexpr double MIN_PRIOR = 1e-7;

static constexpr int ROUNDS = 5;
static constexpr int PRIOR_ITERATIONS = 12; /* in each round */
static constexpr size_t FITTED_CALLS = 200'000;
static constexpr size_t MIN_FITTED_SITES = 1024;
static constexpr size_t MAX_FITTED_SITES = 8192;

/* A factor is at least the squared lowest frequency, so this many cannot underflow. */
static constexpr size_t RESCALE_INTERVAL = 16;
static constexpr double MIN_PRODUCT = 1e-100;

static double get_level_rate(size_t level)
{
    return MIN_ERROR_RATE * pow(ERROR_RATE_STEP, (double)level);
}

static uint8_t find_error_level(double rate)
{
    double level = round(log(rate / MIN_ERROR_RATE) / log(ERROR_RATE_STEP));
    return (uint8_t)fmin(fmax(level, 0), ERROR_LEVELS - 1);
}

bool genotype_model_uses_depth(const genotype_model_t *self, size_t level, size_t depth)
{
    return depth >= self->min_depth && self->detection.power[level][depth] >= MIN_POWER;
}

/* A call without read counts is taken as certain. */
static call_evidence_t make_certain_evidence(size_t dosage)
{
    if (dosage > 2)
        return (call_evidence_t){.likelihood = {1, 1, 1}};
    call_evidence_t evidence = {.power = 1, .is_usable = true, .detects = dosage > 0};
    evidence.likelihood[dosage] = 1;
    return evidence;
}

static call_evidence_t make_evidence(const genotype_model_t *self, const snp_t *snp, size_t sample,
                                     const bool is_damage[2])
{
    read_counts_t reads = snp->reads[sample];
    size_t depth = read_counts_get_depth(reads), dosage = snp_get_dosage(snp, sample);
    bool has_depth_only = reads.alternative == 0 && (dosage == 1 || dosage == 2);
    if (depth == 0 || has_depth_only || (dosage > 2 && depth > self->max_restored_depth[sample]))
        return make_certain_evidence(dosage);
    size_t level = self->detection.level[sample][is_damage[1]];
    if (!genotype_model_uses_depth(self, level, depth))
        return (call_evidence_t){.likelihood = {1, 1, 1}, .has_reads = true};
    auto given_reference = self->read_ratio[self->error_level[sample][is_damage[1]]];
    auto given_alternative = self->read_ratio[self->error_level[sample][is_damage[0]]];
    double reference = given_reference[1][reads.reference] * given_reference[0][reads.alternative];
    double alternative =
        given_alternative[0][reads.reference] * given_alternative[1][reads.alternative];
    double largest = reference > alternative ? reference : alternative;
    double scale = largest > 1 ? 1 / largest : 1;
    return (call_evidence_t){.likelihood = {reference * scale, scale, alternative * scale},
                             .power = self->detection.power[level][depth],
                             .is_usable = true,
                             .has_reads = true,
                             .detects = detection_is_reached(&self->detection, level, reads)};
}

size_t genotype_model_load_site(genotype_model_t *self, const snp_t *snp)
{
    const bool is_damage[2] = {snp_is_deamination_product(snp, 0),
                               snp_is_deamination_product(snp, 1)};
    size_t detection_count = 0;
    for (size_t i = 0; i < self->sample_count; i++) {
        self->evidence[i] = make_evidence(self, snp, i, is_damage);
        detection_count += self->evidence[i].detects;
    }
    return detection_count;
}

/* Multiplies `product`, at each frequency, by the sample's expectation of value[dosage]. */
static inline void multiply_expectation(const genotype_model_t *self, size_t sample,
                                        const double value[3], double *restrict product)
{
    double outbred = self->outbred[sample];
    double mixed = 2 * outbred * value[1] + (1 - outbred) * (value[0] + value[2]);
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        product[g] *= value[0] * self->hardy_weinberg[0][g] + mixed * self->hardy_weinberg[1][g] +
                      value[2] * self->hardy_weinberg[2][g];
}

static void normalise(double value[FREQUENCY_POINTS], double min_value)
{
    double sum = 0;
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        sum += value[g];
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        value[g] = value[g] * (1 / sum) + min_value;
}

/* Multiplies `product` by the loaded site's likelihood, and normalises it. */
static void multiply_likelihood(const genotype_model_t *self, double product[FREQUENCY_POINTS])
{
    for (size_t i = 0; i < self->sample_count; i++) {
        multiply_expectation(self, i, self->evidence[i].likelihood, product);
        if ((i + 1) % RESCALE_INTERVAL == 0 || i + 1 == self->sample_count)
            normalise(product, MIN_PRODUCT);
    }
}

site_frequency_t genotype_model_infer_frequency(const genotype_model_t *self, rng_t *rng)
{
    double posterior[FREQUENCY_POINTS], mean = 0;
    memcpy(posterior, self->prior, sizeof posterior);
    multiply_likelihood(self, posterior);
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        mean += posterior[g] * self->frequency[g];
    return (site_frequency_t){mean, self->frequency[rng_choose(rng, posterior, FREQUENCY_POINTS)]};
}

void genotype_model_infer_dosage(const genotype_model_t *self, size_t sample, double frequency,
                                 double probability[3])
{
    const double *likelihood = self->evidence[sample].likelihood;
    double half = self->outbred[sample] * frequency * (1 - frequency);
    const double joint[3] = {likelihood[0] * (1 - frequency - half), likelihood[1] * 2 * half,
                             likelihood[2] * (frequency - half)};
    double scale = 1 / (joint[0] + joint[1] + joint[2]);
    for (size_t dosage = 0; dosage < 3; dosage++)
        probability[dosage] = joint[dosage] * scale;
}

/* What the EM of the prior needs of one site, by frequency. */
typedef struct {
    double likelihood[FREQUENCY_POINTS];
    double weighted[FREQUENCY_POINTS]; /* over the probability of detection */
} site_terms_t;

typedef struct {
    double heterozygotes, expected_heterozygotes;
    double wrong_reads[2], reads[2]; /* in homozygotes, by class of error */
} sample_sums_t;

static void compute_site_terms(const genotype_model_t *self, site_terms_t *terms)
{
    double undetected[FREQUENCY_POINTS];
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        terms->likelihood[g] = undetected[g] = 1;
    multiply_likelihood(self, terms->likelihood);
    for (size_t i = 0; i < self->sample_count; i++) {
        if (self->evidence[i].is_usable)
            multiply_expectation(self, i, (double[]){1, 1 - self->evidence[i].power, 0},
                                 undetected);
        for (size_t g = 0; i % RESCALE_INTERVAL == 0 && g < FREQUENCY_POINTS; g++)
            undetected[g] += MIN_PRODUCT;
    }
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        terms->weighted[g] = terms->likelihood[g] / (1 - undetected[g]);
}

/* A sample's reads are unbiased by the selection of sites only where another sample detects the
 * site. A homozygote for the alternative allele nearly always does so itself. */
static void add_to_sums(const genotype_model_t *self, const snp_t *snp, size_t detection_count,
                        rng_t *rng, sample_sums_t *sums)
{
    double frequency = genotype_model_infer_frequency(self, rng).draw;
    for (size_t i = 0; i < self->sample_count; i++) {
        const call_evidence_t *evidence = &self->evidence[i];
        if (!evidence->is_usable || !evidence->has_reads)
            continue;
        double probability[3];
        genotype_model_infer_dosage(self, i, frequency, probability);
        if (detection_count > evidence->detects) {
            sums[i].heterozygotes += probability[1];
            sums[i].expected_heterozygotes += 2 * frequency * (1 - frequency);
        } else {
            probability[0] = 0;
        }
        read_counts_t reads = snp->reads[i];
        for (size_t allele = 0; allele < 2; allele++) {
            bool is_damage = snp_is_deamination_product(snp, !allele);
            double weight = probability[2 * allele];
            sums[i].wrong_reads[is_damage] +=
                weight * (allele ? reads.reference : reads.alternative);
            sums[i].reads[is_damage] += weight * (double)read_counts_get_depth(reads);
        }
    }
}

static void update_samples(genotype_model_t *self, const sample_sums_t *sums)
{
    for (size_t i = 0; i < self->sample_count; i++) {
        self->outbred[i] = fmin((sums[i].heterozygotes + PRIOR_HETEROZYGOTES) /
                                    (sums[i].expected_heterozygotes + PRIOR_HETEROZYGOTES),
                                1);
        for (size_t k = 0; k < 2; k++)
            self->error_level[i][k] =
                find_error_level((sums[i].wrong_reads[k] + PRIOR_READS * PRIOR_ERROR_RATE) /
                                 (sums[i].reads[k] + PRIOR_READS));
    }
}

static void update_prior(genotype_model_t *self, const site_terms_t *terms, size_t site_count)
{
    double gain[FREQUENCY_POINTS] = {};
    for (size_t s = 0; s < site_count; s++) {
        double marginal = 0;
        for (size_t g = 0; g < FREQUENCY_POINTS; g++)
            marginal += self->prior[g] * terms[s].likelihood[g];
        for (size_t g = 0; g < FREQUENCY_POINTS; g++)
            gain[g] += terms[s].weighted[g] * (1 / marginal);
    }
    for (size_t g = 0; g < FREQUENCY_POINTS; g++)
        self->prior[g] *= gain[g];
    normalise(self->prior, MIN_PRIOR);
}

/* The grid is even in the logit, on which the neutral density 1/p has the mass 1 - p. */
static void set_initial_values(genotype_model_t *self)
{
    double max_logit = log(2 * (double)self->sample_count / MIN_ALLELE_COUNT);
    for (size_t g = 0; g < FREQUENCY_POINTS; g++) {
        double p = 1 / (1 + exp(max_logit * (1 - 2 * (double)g / (FREQUENCY_POINTS - 1))));
        self->frequency[g] = p;
        self->prior[g] = self->hardy_weinberg[0][g] = 1 - p;
        self->hardy_weinberg[0][g] *= 1 - p;
        self->hardy_weinberg[1][g] = p * (1 - p);
        self->hardy_weinberg[2][g] = p * p;
    }
    for (size_t level = 0; level < ERROR_LEVELS; level++)
        for (size_t count = 0; count <= MAX_READ_DEPTH; count++) {
            self->read_ratio[level][0][count] = pow(2 * get_level_rate(level), (double)count);
            self->read_ratio[level][1][count] = pow(2 - 2 * get_level_rate(level), (double)count);
        }
    for (size_t i = 0; i < self->sample_count; i++) {
        self->outbred[i] = 1;
        self->error_level[i][0] = find_error_level(PRIOR_ERROR_RATE);
        self->error_level[i][1] = find_error_level(INITIAL_DAMAGE_RATE);
    }
}

/* Lists detected sites, evenly spaced, and returns their count. `index` is [snp_count]. */
static size_t choose_sites(genotype_model_t *self, const snp_t *snp, size_t snp_count,
                           size_t *index)
{
    size_t detected_count = 0;
    for (size_t s = 0; s < snp_count; s++)
        if (genotype_model_load_site(self, &snp[s]) > 0)
            index[detected_count++] = s;
    size_t limit = max_size(FITTED_CALLS / self->sample_count, MIN_FITTED_SITES);
    size_t count = min_size(detected_count, min_size(limit, MAX_FITTED_SITES));
    for (size_t k = 0; k < count; k++)
        index[k] = index[k * detected_count / count];
    return count;
}

bool genotype_model_fit(genotype_model_t *self, const snp_t *snp, size_t snp_count, arena_t *arena)
{
    arena_t scratch = {};
    self->outbred = arena_array(arena, double, self->sample_count);
    self->error_level = arena_alloc(arena, self->sample_count, sizeof *self->error_level);
    self->evidence = arena_array(arena, call_evidence_t, self->sample_count);
    sample_sums_t *sums = arena_array(&scratch, sample_sums_t, self->sample_count);
    site_terms_t *terms = arena_array(&scratch, site_terms_t, MAX_FITTED_SITES);
    size_t *index = arena_array(&scratch, size_t, snp_count), site_count = 0;
    bool allocated = !arena->failed && !scratch.failed;
    if (allocated) {
        set_initial_values(self);
        site_count = choose_sites(self, snp, snp_count, index);
    }
    for (size_t round = 0; site_count > 0 && round < ROUNDS; round++) {
        rng_t rng = rng_stream(0, round);
        memset(sums, 0, self->sample_count * sizeof *sums);
        for (size_t k = 0; k < site_count; k++) {
            size_t detection_count = genotype_model_load_site(self, &snp[index[k]]);
            compute_site_terms(self, &terms[k]);
            add_to_sums(self, &snp[index[k]], detection_count, &rng, sums);
        }
        for (size_t iteration = 0; iteration < PRIOR_ITERATIONS; iteration++)
            update_prior(self, terms, site_count);
        update_samples(self, sums);
    }
    arena_free(&scratch);
    return allocated;
}
