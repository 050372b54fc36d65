#include "likelihood/call_statistics.h"

#include <math.h>

/* In the grid's units: the chance that an independent mutation falls within the window. */
static constexpr double MAX_WINDOW = 0.04;
static constexpr double MIN_WINDOW_BP = 2;

/* In the grid's units: beyond this distance to the nearest call, the weight stays constant. */
static constexpr double MAX_ISOLATION = 20;

static constexpr double RANDOM_TRANSITION_FRACTION = 1.0 / 3;

/* The alleles are uninformative if mutations have a transition fraction this close to that of
 * false calls, or if one class is this rare, as when a simulator writes the same two alleles. */
static constexpr double MIN_TRANSITION_CONTRAST = 0.08;
static constexpr double MIN_CLASS_FRACTION = 0.005;

static constexpr double MIN_DEAMINATION_Z_SCORE = 4;

uint32_t choose_multinucleotide_window(double unit_bp, uint32_t bin_bp)
{
    if (bin_bp > 0)
        return 0;
    return (uint32_t)fmin(fmax(MAX_WINDOW * unit_bp, MIN_WINDOW_BP), MAX_MULTINUCLEOTIDE_BP);
}

void find_singletons(const cohort_t *cohort, const uint32_t *haplotype, size_t haplotype_count,
                     uint64_t *singleton)
{
    for (size_t word = 0; word < cohort->row_words; word++) {
        uint64_t seen_once[2] = {}, seen_twice[2] = {}; /* by allele */
        for (size_t i = 0; i < haplotype_count; i++) {
            size_t index = haplotype[i] * cohort->row_words + word;
            uint64_t missing = cohort->missing == nullptr ? 0 : cohort->missing[index];
            uint64_t carries[2] = {~(cohort->allele[index] | missing), cohort->allele[index]};
            for (int allele = 0; allele < 2; allele++) {
                seen_twice[allele] |= seen_once[allele] & carries[allele];
                seen_once[allele] |= carries[allele];
            }
        }
        singleton[word] = ~(seen_twice[0] & seen_twice[1]);
    }
}

/* The first site from `site` on at which the pair's alleles differ and whose position is at least
 * `position`. The caller knows that there is one. */
static size_t find_differing_site(const cohort_t *cohort, pair_t pair, size_t site,
                                  uint32_t position)
{
    const uint64_t *first = cohort->allele + pair.first * cohort->row_words;
    const uint64_t *second = cohort->allele + pair.second * cohort->row_words;
    uint64_t mask = ~UINT64_C(0) << site % 64;
    for (size_t word = site / 64;; word++, mask = ~UINT64_C(0)) {
        for (uint64_t bits = (first[word] ^ second[word]) & mask; bits != 0; bits &= bits - 1) {
            size_t candidate = 64 * word + (size_t)__builtin_ctzll(bits);
            if (cohort->position[candidate] >= position)
                return candidate;
        }
    }
}

static double get_bit(const uint64_t *row, size_t site)
{
    return (double)(row[site / 64] >> site % 64 & 1);
}

/* Adds the integral of each equation's weight over the positions of a gap. */
static void add_gap_exposure(call_statistics_t *self, double gap_bp, double max_isolation_bp)
{
    constexpr double MARGIN = MAX_MULTINUCLEOTIDE_BP;
    if (gap_bp <= 2 * MARGIN)
        return;
    double peak = gap_bp / 2 < max_isolation_bp ? gap_bp / 2 : max_isolation_bp;
    self->equation[0].exposure += gap_bp - 2 * MARGIN;
    self->equation[1].exposure += peak * (gap_bp - peak) - MARGIN * MARGIN;
}

static void add_call(call_statistics_t *self, const call_settings_t *settings, size_t site,
                     double isolation_bp)
{
    if (isolation_bp <= MAX_MULTINUCLEOTIDE_BP)
        return;
    double is_transition = get_bit(settings->cohort->transition, site);
    double is_singleton = settings->singleton == nullptr ? 1 : get_bit(settings->singleton, site);
    double weight[2] = {1, is_singleton * isolation_bp};
    for (int i = 0; i < 2; i++) {
        self->equation[i].weight += weight[i];
        self->equation[i].transition_weight += weight[i] * is_transition;
    }
}

/* The ends of the track and its uncalled gaps count as neighbours, in the weights and in the
 * exposures alike, so the equations stay unbiased. */
static void add_alleles(call_statistics_t *self, const call_settings_t *settings, pair_t pair,
                        const track_request_t *request, const track_t *track)
{
    double max_isolation_bp = fmax(MAX_ISOLATION * settings->unit_bp, MAX_MULTINUCLEOTIDE_BP);
    size_t site = cohort_site_after(settings->cohort, request->contig, request->start);
    double left_bp = 0; /* before the call at `site`; 0 if the last step ended at no call */
    for (size_t i = 0; i < track->step_count; i++) {
        track_step_t step = track->step[i];
        double gap_bp = step.kind == TRACK_UNCALLED_GAP ? 0 : step.called_bp + 1;
        add_gap_exposure(self, gap_bp, max_isolation_bp);
        add_call(self, settings, site, gap_bp < left_bp ? gap_bp : left_bp);
        left_bp = 0;
        if (step.kind == TRACK_HETEROZYGOUS) {
            site = find_differing_site(settings->cohort, pair, site, step.position);
            left_bp = gap_bp < max_isolation_bp ? gap_bp : max_isolation_bp;
        }
    }
}

void call_statistics_add_track(call_statistics_t *self, const call_settings_t *settings,
                               pair_t pair, const track_request_t *request, const track_t *track)
{
    uint32_t window_bp = settings->window_bp;
    size_t site_count = 0;
    for (size_t i = 0; i < track->step_count; i++) {
        if (track->step[i].kind != TRACK_HETEROZYGOUS)
            continue;
        site_count++;
        if (i == 0 || track->step[i - 1].kind != TRACK_HETEROZYGOUS)
            continue;
        uint32_t between_bp = track->step[i].position - track->step[i - 1].position - 1;
        if (between_bp < 3 * window_bp)
            self->short_gap_count[between_bp / window_bp]++;
    }
    self->site_count += (double)site_count;
    if (settings->cohort->transition != nullptr)
        add_alleles(self, settings, pair, request, track);
}

static call_statistics_t add_scaled(call_statistics_t sum, double factor,
                                    const call_statistics_t *term)
{
    sum.site_count += factor * term->site_count;
    for (int i = 0; i < 3; i++)
        sum.short_gap_count[i] += factor * term->short_gap_count[i];
    for (int i = 0; i < 2; i++) {
        sum.equation[i].weight += factor * term->equation[i].weight;
        sum.equation[i].transition_weight += factor * term->equation[i].transition_weight;
        sum.equation[i].exposure += factor * term->equation[i].exposure;
    }
    return sum;
}

static call_statistics_t sum_blocks(const call_statistics_t *block, size_t block_count)
{
    call_statistics_t total = {};
    for (size_t b = 0; b < block_count; b++)
        total = add_scaled(total, 1, &block[b]);
    return total;
}

static point_estimate_t run_jackknife(const call_statistics_t *block, size_t block_count,
                                      double (*compute)(call_statistics_t))
{
    call_statistics_t total = sum_blocks(block, block_count);
    double value = compute(total), sum_of_squares = 0;
    for (size_t b = 0; b < block_count; b++)
        sum_of_squares += pow(compute(add_scaled(total, -1, &block[b])) - value, 2);
    return (point_estimate_t){value, sqrt(sum_of_squares)};
}

/* The excess of the first class over the line through the other two. */
static double compute_multinucleotide_fraction(call_statistics_t sums)
{
    const double *count = sums.short_gap_count;
    return (count[0] - 2 * count[1] + count[2]) / fmax(sums.site_count, 1);
}

point_estimate_t estimate_multinucleotide_fraction(const call_statistics_t *block,
                                                   size_t block_count)
{
    return run_jackknife(block, block_count, compute_multinucleotide_fraction);
}

/* u = (f - the transition fraction of false calls) ε, from the two equations. */
static double solve_transition_deficit(call_statistics_t sums)
{
    allele_equation_t a = sums.equation[0], b = sums.equation[1];
    return (a.transition_weight * b.weight - b.transition_weight * a.weight) /
           (b.exposure * a.weight - a.exposure * b.weight);
}

point_estimate_t estimate_false_heterozygote_rate(const call_statistics_t *block,
                                                  size_t block_count, bool *is_deamination)
{
    point_estimate_t deficit = run_jackknife(block, block_count, solve_transition_deficit);
    allele_equation_t all = sum_blocks(block, block_count).equation[0];
    double called_fraction = all.transition_weight / all.weight;
    double true_fraction = called_fraction + deficit.value * all.exposure / all.weight;
    *is_deamination = deficit.value < -MIN_DEAMINATION_Z_SCORE * deficit.standard_error;
    double contrast = true_fraction - (*is_deamination ? 1 : RANDOM_TRANSITION_FRACTION);
    bool is_informative = fabs(contrast) > MIN_TRANSITION_CONTRAST &&
                          fmin(called_fraction, 1 - called_fraction) > MIN_CLASS_FRACTION &&
                          deficit.standard_error > 0; /* false for NaN */
    if (!is_informative) {
        *is_deamination = false;
        return (point_estimate_t){0, INFINITY};
    }
    return (point_estimate_t){deficit.value / contrast, deficit.standard_error / fabs(contrast)};
}
