/* The threading chain against a dense reference, and its draws against the coalescent. */
#include <stdlib.h>

#include "arg/chain.h"
#include "arg/draws.h"
#include "random_arg.h"
#include "support/check.h"

static constexpr size_t SITES = 12; /* one block */
static constexpr size_t THREADED = 3;
static constexpr size_t STATES = THREADED * TIME_BINS;
static constexpr uint32_t GAP_BP = 2000;
static constexpr double RATE = 1e-8; /* of mutation and of recombination */
static constexpr size_t MAX_HAPLOTYPES = 24;
static const float MODERN_AGES[MAX_HAPLOTYPES] = {};

/* By rank, the alleles at each site: rank 3 is the new haplotype. */
static const char *const ALLELES[] = {"001001100000", "001000100100", "000100100000",
                                      "011010000100"};

/* The tree ((0, 1), 2), and the chain of a fourth haplotype. */
typedef struct {
    arg_sites_t sites;
    time_grid_t grid;
    partial_arg_t arg;
    chain_t chain;
    double cherry_gen, root_gen;
} fixture_t;

static void append_constant_path(fixture_t *self, uint16_t bin, rng_t *rng)
{
    partial_arg_t *arg = &self->arg;
    assert_true(array_reserve(&arg->segment, &arg->segment_capacity, arg->segment_count + 1));
    arg->segment[arg->segment_count++] = (path_segment_t){.bin = bin};
    partial_arg_add_haplotype(arg, rng);
}

static void init_fixture(fixture_t *self)
{
    rng_t rng = rng_stream(1, 0);
    self->sites = make_uniform_sites(THREADED + 1, SITES, GAP_BP, RATE, RATE);
    self->grid = time_grid_create(&CONSTANT_HISTORY, THREADED + 1, 0);
    self->arg = partial_arg_create(&self->sites.arena, &self->sites, &self->grid, MODERN_AGES);
    self->chain = chain_create(&self->sites.arena, &self->arg, nullptr, SITES);
    partial_arg_reset(&self->arg, &rng);
    for (size_t rank = 0; rank <= THREADED; rank++)
        for (size_t site = 0; site < SITES; site++)
            bits_set(&self->arg.allele[rank], site, ALLELES[rank][site] == '1');
    append_constant_path(self, 8, &rng);
    append_constant_path(self, 18, &rng);
    self->cherry_gen = self->arg.segment[0].time;
    self->root_gen = self->arg.segment[1].time;
}

static void free_fixture(fixture_t *self)
{
    partial_arg_free(&self->arg);
    arg_sites_free(&self->sites);
}

static double clamp_fraction(double x)
{
    return fmin(fmax(x, 0), 1);
}

static double approximate_survival(double x)
{
    return 1 / (1 + x + x * x / 2);
}

/* The probability that the mutation lies between the parent and the point joined. */
static double compute_flip_probability(const fixture_t *self, size_t site, size_t parent,
                                       size_t bin)
{
    const char allele = ALLELES[parent][site];
    const bool cherry_agrees = ALLELES[0][site] == ALLELES[1][site];
    double lower = 0, upper = self->cherry_gen, on_stem = 1;
    if (cherry_agrees) {
        const double prior = ALLELES[0][site] == '1' ? 0.99 : 0.01;
        const double cherry_weight = prior * (self->root_gen - self->cherry_gen);
        const double outgroup_weight = (1 - prior) * self->root_gen;
        on_stem =
            (parent < 2 ? cherry_weight : outgroup_weight) / (cherry_weight + outgroup_weight);
        lower = parent < 2 ? self->cherry_gen : 0;
        upper = self->root_gen;
    } else if (allele == ALLELES[2][site]) {
        return 0;
    }
    const float *edge = &self->grid.edge[bin];
    return on_stem * clamp_fraction((edge[1] - lower) / (upper - lower + edge[1] - edge[0]));
}

static double compute_emission(const fixture_t *self, size_t site, size_t parent, size_t bin)
{
    const double time = self->grid.center[bin], above_root = fmax(time - self->root_gen, 0);
    const double no_mutation = exp(-RATE * GAP_BP * (time + above_root));
    const char allele = ALLELES[THREADED][site];
    if (ALLELES[0][site] == ALLELES[1][site] && ALLELES[0][site] == ALLELES[2][site]) {
        const double derived = allele == '1' ? 0.99 : 0.01;
        return allele == ALLELES[0][site]
                   ? no_mutation
                   : no_mutation * (derived * time + (1 - derived) * (above_root + 20));
    }
    const double flip = compute_flip_probability(self, site, parent, bin);
    return no_mutation * (0.0005 + (allele == ALLELES[parent][site] ? 1 - flip : flip));
}

typedef struct {
    double prior[STATES], detach_weight[TIME_BINS], normalizer[TIME_BINS];
} transition_t;

static transition_t compute_transition(const fixture_t *self)
{
    transition_t result = {};
    double hazard = 0, detach_sum = 0, joined[TIME_BINS];
    for (size_t bin = 0; bin < TIME_BINS; bin++) {
        const double start = self->grid.edge[bin], width = self->grid.edge[bin + 1] - start;
        const double lineages = 1 + clamp_fraction((self->cherry_gen - start) / width) +
                                clamp_fraction((self->root_gen - start) / width);
        const double step = lineages * width / (2 * POPULATION_SIZE);
        joined[bin] = exp(-hazard) * (1 - approximate_survival(step));
        const double detach = width * exp(hazard) / sqrt(approximate_survival(step));
        result.detach_weight[bin] = detach_sum + detach / 2;
        detach_sum += detach;
        hazard += step;
        for (size_t parent = 0; parent < THREADED; parent++) {
            const double time = self->grid.center[bin];
            const int clade_size =
                time >= self->root_gen ? 3 : 1 + (parent < 2 && time >= self->cherry_gen);
            result.prior[parent * TIME_BINS + bin] = joined[bin] / lineages / clade_size;
        }
    }
    for (size_t from = 0; from < TIME_BINS; from++)
        for (size_t to = 0; to < TIME_BINS; to++)
            result.normalizer[from] += joined[to] * result.detach_weight[min_size(from, to)];
    return result;
}

static double get_transition(const fixture_t *self, const transition_t *transition, size_t gaps,
                             size_t from, size_t to)
{
    const size_t bin = from % TIME_BINS;
    const double retain =
        approximate_survival(RATE * GAP_BP * (double)gaps * self->grid.center[bin]);
    return retain * (from == to) + (1 - retain) * transition->prior[to] *
                                       transition->detach_weight[min_size(bin, to % TIME_BINS)] /
                                       transition->normalizer[bin];
}

/* The joint posterior of the states at `query_site` (rows) and at the last site (columns), by dense
 * matrix products over the sites at which the kernel takes a step. */
static void compute_joint_posterior(const fixture_t *self, size_t query_site,
                                    double joint[STATES][STATES])
{
    static const size_t step_site[] = {1, 2, 3, 4, 5, 6, 9, 11};
    const transition_t transition = compute_transition(self);
    double total = 0;
    for (size_t query = 0; query < STATES; query++) {
        double *message = joint[query];
        for (size_t step = 0; step < COUNT_OF(step_site); step++) {
            const size_t site = step_site[step], first = step > 0 ? step_site[step - 1] + 1 : 0;
            double next[STATES] = {};
            for (size_t to = 0; to < STATES; to++) {
                for (size_t from = 0; step > 0 && from < STATES; from++)
                    next[to] += message[from] *
                                get_transition(self, &transition, site + 1 - first, from, to);
                next[to] = step > 0 ? next[to] : transition.prior[to];
                for (size_t s = first; s <= site; s++)
                    next[to] *= compute_emission(self, s, to / TIME_BINS, to % TIME_BINS);
                next[to] *= site != query_site || to == query;
            }
            memcpy(message, next, sizeof next);
        }
        for (size_t last = 0; last < STATES; last++)
            total += message[last];
    }
    for (size_t i = 0; i < STATES * STATES; i++)
        joint[i / STATES][i % STATES] /= total;
}

TEST(forward_messages_and_sampled_paths_match_the_dense_reference)
{
    static constexpr size_t QUERY_SITE = 3;
    static constexpr int PATHS = 40000;
    static double joint[STATES][STATES];
    fixture_t fixture;
    init_fixture(&fixture);
    compute_joint_posterior(&fixture, QUERY_SITE, joint);
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        const chain_kernels_t *kernels = ISA_SELECT(chain_kernels, isa);
        chain_t *chain = &fixture.chain;
        kernels->run_forward(chain, 0, SITES, nullptr);
        float last[STATES];
        memcpy(last, chain->forward + (chain->step_count - 1) * THREADED, sizeof last);
        double total = 0, frequency[STATES] = {};
        for (size_t i = 0; i < STATES; i++)
            total += last[i];
        rng_t rng = rng_stream(2, 0);
        for (int path = 0; path < PATHS; path++) {
            path_segment_t reversed[SITES], *segment = reversed;
            const size_t count = kernels->sample_path(chain, &rng, reversed);
            assert_int_equal(reversed[count - 1].first_site, 0);
            while (segment->first_site > QUERY_SITE)
                segment++;
            frequency[segment->parent * TIME_BINS + segment->bin] += 1.0 / PATHS;
        }
        for (size_t i = 0; i < STATES; i++) {
            double at_query = 0, at_last = 0;
            for (size_t other = 0; other < STATES; other++) {
                at_query += joint[i][other];
                at_last += joint[other][i];
            }
            assert_close(last[i] / total, at_last, 1e-4 * at_last + 1e-12);
            assert_close(frequency[i], at_query, 4.5 * sqrt(at_query / PATHS) + 1.0 / PATHS);
        }
    }
    free_fixture(&fixture);
}

static constexpr uint32_t PRIOR_GAP_BP = 5;

/* Draws with no data: no mutations, and so no exposure. */
static void sample_prior(size_t haplotype_count, size_t site_count, const float *sample_age,
                         size_t threads, size_t draw_count, arg_t *draw)
{
    arg_sites_t sites = make_uniform_sites(haplotype_count, site_count, PRIOR_GAP_BP, 0, RATE);
    neighbor_index_t neighbors;
    error_info_t error;
    assert_ok(neighbor_index_init(&neighbors, &sites, &sites.arena, nullptr, &error), &error);
    const time_grid_t grid = time_grid_create(&CONSTANT_HISTORY, haplotype_count, sample_age[0]);
    const arg_model_t model = {.sites = &sites,
                               .neighbors = &neighbors,
                               .grid = &grid,
                               .sample_age = sample_age,
                               .end = PRIOR_GAP_BP * (uint32_t)site_count,
                               .threads = threads};
    assert_ok(arg_sample_draws(&model, 1, 0, draw_count, draw, 1, &error), &error);
    for (size_t d = 0; d < draw_count; d++)
        assert_true(arg_is_valid(&draw[d], arg_count_segments(&draw[d]), model.end));
    arg_sites_free(&sites);
}

/* The mean TMRCA of two haplotypes in prior draws, over its expectation. Haplotype 0 has `age`. */
static double measure_prior_tmrca(size_t haplotype_count, uint32_t site_count, size_t draw_count,
                                  float age, size_t first, size_t second)
{
    static constexpr uint32_t SPACING_BP = 5000;
    arg_t *draw = calloc(draw_count, sizeof *draw);
    sample_prior(haplotype_count, site_count, (float[MAX_HAPLOTYPES]){age}, 2, draw_count, draw);
    const double min_time = first == 0 ? age : 0;
    double sum = 0, count = 0;
    for (size_t d = 0; d < draw_count; arg_free(&draw[d++]))
        for (uint32_t x = 0; x < PRIOR_GAP_BP * site_count; x += SPACING_BP, count++) {
            float tmrca[MAX_HAPLOTYPES * MAX_HAPLOTYPES];
            compute_reference_tmrca(&draw[d], x, tmrca);
            assert_true(tmrca[first * haplotype_count + second] > min_time);
            sum += tmrca[first * haplotype_count + second];
        }
    free(draw);
    return sum / count / (min_time + 2 * POPULATION_SIZE);
}

/* The chain is exact in two cases: at the first site, and for two haplotypes in short steps. */
TEST(prior_draws_have_the_mean_times_of_the_coalescent)
{
    static constexpr uint32_t TWO_WINDOWS = 12000;
    for (int age = 0; age <= 5000; age += 5000) {
        assert_close(measure_prior_tmrca(6, 1, 8000, (float)age, 0, 1), 1, 0.04);
        assert_close(measure_prior_tmrca(6, 1, 8000, (float)age, 2, 3), 1, 0.04);
        assert_close(measure_prior_tmrca(2, TWO_WINDOWS, 1000, (float)age, 0, 1), 1, 0.04);
    }
}

TEST(draws_do_not_depend_on_the_thread_count)
{
    arg_t serial[5] = {}, parallel[5] = {};
    sample_prior(MAX_HAPLOTYPES, 3000, MODERN_AGES, 1, 5, serial);
    sample_prior(MAX_HAPLOTYPES, 3000, MODERN_AGES, 3, 5, parallel);
    for (size_t d = 0; d < 5; d++) {
        assert_int_equal(arg_count_segments(&serial[d]), arg_count_segments(&parallel[d]));
        assert_memory_equal(serial[d].segment, parallel[d].segment,
                            arg_count_segments(&serial[d]) * sizeof(arg_segment_t));
        arg_free(&serial[d]);
        arg_free(&parallel[d]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forward_messages_and_sampled_paths_match_the_dense_reference),
        cmocka_unit_test(prior_draws_have_the_mean_times_of_the_coalescent),
        cmocka_unit_test(draws_do_not_depend_on_the_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
