#include "screening/recent_size.h"

#include <math.h>

#include "roh/roh.h"

static constexpr int MAX_MEMBERS = 24;
static constexpr int TRIMMED_ONE_IN = 5;
static constexpr double RECENT_GEN = 10;
static constexpr double MIN_RUN_MORGANS = 0.04; /* most segments of that age are longer */

static constexpr double POISSON_SDS = 3;
static constexpr double DEFICIT_SDS = 4; /* the variance of one individual's F is under 1/N */
static constexpr double MIN_INBRED_PROBABILITY = 0.005;

/* Under Wright-Fisher mating in a population of N, two individuals share a parent with probability
 * 4/N. One has an inbreeding of F or more with probability about (1 + 0.08/F²)/N: 5/N at F = 1/8,
 * four times as much for each halving, and 1/N for selfing. */
static constexpr double SHARED_PARENT_COEFFICIENT = 4;
static constexpr double INBREEDING_COEFFICIENT = 0.08;

/* Families reach an F_ST of 10/N in simulated pedigrees, and the estimate of N is up to twice too
 * high after a crash. Full siblings would give 0.25. */
static constexpr double FAMILY_FST_COEFFICIENT = 20;
static constexpr double MAX_FAMILY_FST = 0.2;

/* The mean, with the highest values lowered to the next, so that a few suspects cannot set it. */
static double compute_recent_inbreeding(const roh_t *roh)
{
    double fraction[MAX_MEMBERS] = {};
    for (size_t i = 0; i < roh->individual_count; i++)
        for (size_t r = 0; r < roh->runs[i].count; r++)
            if (roh->runs[i].run[r].age_gen.median < RECENT_GEN)
                fraction[i] += roh->runs[i].run[r].assessed_bp / roh->genome_bp;
    stats_sort(fraction, roh->individual_count);
    size_t count = roh->individual_count - divide_up(roh->individual_count, TRIMMED_ONE_IN);
    double sum = 0;
    for (size_t i = 0; i < roh->individual_count; i++)
        sum += fraction[min_size(i, count - 1)];
    return sum / (double)roh->individual_count;
}

/* The heterozygote deficit is the part of the inbreeding that different members do not share. */
static double compute_deficit(const screening_state_t *self, const uint32_t *member, size_t count)
{
    double deficit[MAX_MEMBERS];
    for (size_t k = 0; k < count; k++)
        deficit[k] = 1 - site_sample_compute_distance(&self->site_sample, member[k], member[k]) /
                             self->site_sample.summary[member[k]].lower_quartile;
    stats_sort(deficit, count);
    return deficit[(count - 1) / 2];
}

status_t recent_size_estimate(screening_state_t *self, error_info_t *error)
{
    if (self->recent_size > 0)
        return STATUS_OK;
    self->recent_size = INFINITY;
    size_t count = min_size(self->site_sample.member_count, MAX_MEMBERS);
    if (count == 0)
        return STATUS_OK;
    uint32_t member[MAX_MEMBERS], individual[MAX_MEMBERS];
    for (size_t k = 0; k < count; k++) {
        member[k] = (uint32_t)(k * self->site_sample.member_count / count);
        individual[k] = self->individual[member[k]];
    }
    double rate = self->request->recombination_rate > 0 ? self->request->recombination_rate
                                                        : ROH_DEFAULT_RECOMBINATION_RATE;
    roh_request_t request = {.cohort = self->cohort,
                             .individual_count = count,
                             .individual = individual,
                             .recombination_rate = rate,
                             .min_length_bp = (uint32_t)fmin(
                                 fmax(MIN_RUN_MORGANS / rate, ROH_MIN_LENGTH_BP), UINT32_MAX),
                             .threads = max_size(self->request->threads, 1)};
    roh_t roh;
    status_t status = roh_find(&roh, &request, error);
    if (status == STATUS_OK) {
        double inbreeding = compute_recent_inbreeding(&roh);
        if (inbreeding > 0 && compute_deficit(self, member, count) < inbreeding / 2)
            self->recent_size = RECENT_GEN / (2 * inbreeding);
    }
    roh_free(&roh);
    return status == ERR_INPUT ? STATUS_OK : status; /* the contigs are too short to show runs */
}

static double compute_poisson_bound(double expected)
{
    return expected + POISSON_SDS * sqrt(expected);
}

double recent_size_count_plausible_relatives(const screening_state_t *self)
{
    double n = (double)self->site_sample.member_count;
    double expected = n * (n - 1) / 2 * SHARED_PARENT_COEFFICIENT / self->recent_size;
    return expected >= 1 ? compute_poisson_bound(expected) : 0;
}

double recent_size_count_plausible_inbred(const screening_state_t *self, size_t member_count,
                                          double inbreeding)
{
    double probability =
        (1 + INBREEDING_COEFFICIENT / (inbreeding * inbreeding)) / self->recent_size;
    return probability >= MIN_INBRED_PROBABILITY
               ? 1 + compute_poisson_bound(probability * (double)member_count)
               : 0;
}

double recent_size_compute_chance_deficit(const screening_state_t *self)
{
    return DEFICIT_SDS / sqrt(self->recent_size * (double)self->retained_count);
}

double recent_size_compute_family_fst(const screening_state_t *self)
{
    return fmin(FAMILY_FST_COEFFICIENT / self->recent_size, MAX_FAMILY_FST);
}
