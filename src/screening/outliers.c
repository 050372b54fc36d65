/* Members that are unlike the rest in themselves: in their runs, or in their heterozygosity. */
#include <math.h>

#include "screening/recent_size.h"

static constexpr double MIN_INBREEDING = 0.04; /* a child of first cousins has 0.06 */
static constexpr double MIN_INBREEDING_FEW_RUNS = 0.18;
static constexpr double FALSE_ALARM = 1e-3; /* for one member */
static constexpr double MIN_RATIO = 1.25;   /* of heterozygosities */

/* Runs this long are younger than the first edge of the usual grid. */
static constexpr double RUN_PEDIGREE = 8 * MIN_RUN_LENGTH;

static double compute_run_fraction(const homozygosity_t *member)
{
    return homozygosity_sum_fraction(member, MIN_RUN_LENGTH);
}

/* The variance of that fraction, were the member's runs a Poisson sample. */
static double compute_fraction_variance(const homozygosity_t *member)
{
    double sum = 0;
    for (size_t r = 0; r < member->run_count; r++)
        sum += pow(member->run[r].length / member->genome, 2);
    return sum;
}

/* Fraction times length, for the longer runs. Random mating makes it the same at every length, but
 * real genomes have an excess of short runs, in regions that seldom recombine. */
static double compute_tail_weight(const homozygosity_t *member)
{
    const double longer = RUN_PEDIGREE / 2;
    return fmin(MIN_RUN_LENGTH * compute_run_fraction(member),
                longer *
                    (homozygosity_sum_fraction(member, longer) + longer / fmax(member->genome, 1)));
}

/* A short genome has too few blocks to show its error, which linkage keeps above this. */
static double compute_heterozygosity_error(const homozygosity_t *member)
{
    return fmax(member->standard_error, 2.5 / sqrt(member->genome));
}

static double compute_ln_heterozygosity(const homozygosity_t *member)
{
    return log(fmax(member->heterozygosity, 1e-12));
}

static double get_genome_length(const homozygosity_t *member)
{
    return member->genome;
}

static double compute_peer_median(screening_state_t *self, peers_t peers,
                                  double (*measure)(const homozygosity_t *))
{
    for (size_t k = 0; k < peers.count; k++)
        self->value[k] = measure(&self->homozygosity[peers.member[k]]);
    return screening_compute_median(self, peers.count);
}

static double compute_longest_contig_fraction(const cohort_t *cohort)
{
    double longest = 0, total = 0;
    for (const contig_t *c = cohort->contig; c < cohort->contig + cohort->contig_count; c++) {
        longest = fmax(longest, c->end - c->start);
        total += c->end - c->start;
    }
    return longest / total;
}

static double compute_longest_run_fraction(const homozygosity_t *member)
{
    double longest = 0;
    for (size_t r = 0; r < member->run_count; r++)
        longest = fmax(longest, member->run[r].length / member->genome);
    return longest;
}

/* The most that random mating adds to the typical fraction in runs. */
typedef struct {
    double in_all, without_longest;
} chance_excess_t;

/* Runs longer than L hold a fraction proportional to 1/L, so the chance of one run with a fraction
 * s is compute_tail_weight/(2 s² genome), until s passes a contig's; a second is as unlikely at a
 * fifth of that. After a crash there are many long runs, and their variance rules. */
static chance_excess_t compute_chance_excess(screening_state_t *self, peers_t peers)
{
    double genome = compute_peer_median(self, peers, get_genome_length), others = peers.count - 1;
    double one_run =
        sqrt(compute_peer_median(self, peers, compute_tail_weight) / (2 * FALSE_ALARM * genome));
    one_run = fmin(one_run, 1.5 * compute_longest_contig_fraction(self->cohort));
    double many_runs = 6 * sqrt(compute_peer_median(self, peers, compute_fraction_variance));
    double minimum = fmax(MIN_INBREEDING, CHANCE_LENGTH / genome / fmin(sqrt(others), 4));
    double widen = sqrt(1 + 1 / others); /* the typical fraction is itself an estimate */
    return (chance_excess_t){fmax(minimum, widen * fmax(one_run, many_runs)),
                             fmax(minimum, widen * fmax(one_run / 5, many_runs))};
}

static size_t count_members_above(const screening_state_t *self, peers_t peers, double fraction)
{
    size_t count = 0;
    for (size_t k = 0; k < peers.count; k++)
        count += self->value[k] >= fraction;
    return count;
}

status_t screening_check_inbred(screening_state_t *self, peers_t peers, error_info_t *error)
{
    if (peers.count < 2)
        return STATUS_OK;
    chance_excess_t chance = compute_chance_excess(self, peers);
    double typical = compute_peer_median(self, peers, compute_run_fraction); /* fills `value` */
    name_list_t names = {};
    for (const uint32_t *member = peers.member; member < peers.member + peers.count; member++) {
        double fraction = compute_run_fraction(&self->homozygosity[*member]),
               excess = fraction - typical;
        if (excess <= chance.in_all &&
            excess - compute_longest_run_fraction(&self->homozygosity[*member]) <=
                chance.without_longest)
            continue;
        TRY(recent_size_estimate(self, error));
        if ((double)count_members_above(self, peers, fraction) <=
            recent_size_count_plausible_inbred(self, peers.count, excess))
            continue;
        self->marked[*member] = true;
        name_list_add(&names, "%.100s (%.0f%%)", screening_get_name(self, *member), 100 * fraction);
    }
    if (names.count > 0)
        findings_add(self->findings, "inbred_samples",
                     "Inbred samples are left out of the fit, since their runs of homozygosity "
                     "would look like a recent crash: %s, where a typical sample has %.0f%% of its "
                     "genome in runs.",
                     name_list_finish(&names), 100 * typical);
    return STATUS_OK;
}

/* Runs from a pedigree are several times longer than those from even a few dozen generations of a
 * small population. Past any length, runs end at a rate of one for each meiosis and Morgan; a
 * contig's end tells nothing of that. No history, moreover, makes long runs without the shorter
 * ones that their rate of ending implies. A handful of runs shows neither, unless they hold a great
 * deal. */
bool screening_is_single_sample_inbred(const homozygosity_t *member)
{
    static constexpr double MAX_MEIOSES = 10;
    static constexpr double MORGANS_PER_BP = 1e-8;
    static constexpr double SHORTER = RUN_PEDIGREE / 4;
    double long_count = 0, shorter_count = 0, ends = 0, beyond = 0, beyond_bp = 0;
    for (const homozygous_run_t *run = member->run; run < member->run + member->run_count; run++) {
        shorter_count += run->length >= SHORTER && run->length < RUN_PEDIGREE;
        if (run->length < RUN_PEDIGREE)
            continue;
        long_count++;
        ends += run->interior_end_count / 2.0;
        beyond += run->length - RUN_PEDIGREE;
        beyond_bp += run->span_bp * (1 - RUN_PEDIGREE / run->length);
    }
    double minimum = long_count >= 5 ? MIN_INBREEDING : MIN_INBREEDING_FEW_RUNS;
    if (homozygosity_sum_fraction(member, RUN_PEDIGREE) <=
        fmax(minimum, CHANCE_LENGTH / member->genome))
        return false;
    double implied = long_count * expm1(ends * (RUN_PEDIGREE - SHORTER) / fmax(beyond, 1));
    bool isolated = 2 * shorter_count < long_count && implied > 4 * (shorter_count + 1);
    return ends < MAX_MEIOSES * MORGANS_PER_BP * beyond_bp || isolated;
}

bool screening_check_heterozygosity(screening_state_t *self, peers_t peers)
{
    if (compute_peer_median(self, peers, get_genome_length) < CHANCE_LENGTH / 2.0)
        return true;
    if (compute_peer_median(self, peers, compute_run_fraction) > 0.5)
        return true; /* what selfers have left is mostly error, and says nothing of them */
    double centre = compute_peer_median(self, peers, compute_ln_heterozygosity);
    double genome = compute_peer_median(self, peers, get_genome_length);
    double standard_error = compute_peer_median(self, peers, compute_heterozygosity_error);
    name_list_t names = {};
    for (const uint32_t *member = peers.member; member < peers.member + peers.count; member++) {
        const homozygosity_t *runs = &self->homozygosity[*member];
        double outside_runs = runs->genome * (1 - fmin(compute_run_fraction(runs), 0.9));
        double ln_ratio = compute_ln_heterozygosity(runs) - centre;
        if (fabs(ln_ratio) >
            fmax(log(MIN_RATIO), 5 * standard_error * sqrt(fmax(1, genome / outside_runs)))) {
            self->marked[*member] = true;
            name_list_add(&names, "%.100s (%.2f times the median)",
                          screening_get_name(self, *member), exp(ln_ratio));
        }
    }
    if (3 * names.count > peers.count) {
        for (size_t k = 0; k < peers.count; k++)
            self->marked[peers.member[k]] = false;
        return false;
    }
    if (names.count > 0)
        findings_add(self->findings, "heterozygosity_outlier",
                     "Samples whose heterozygosity is far from the others' are left out of the "
                     "fit: %s. Low coverage (see missed_heterozygotes), contamination or ancestry "
                     "from another population can do this.",
                     name_list_finish(&names));
    return true;
}
