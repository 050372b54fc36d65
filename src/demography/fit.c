#include "demography/fit.h"

#include <math.h>
#include <string.h>

#include "demography/linkage_fit.h"
#include "demography/optimizer.h"
#include "demography/uncallable.h"
#include "likelihood/rare_variants.h"

/* Fewer heterozygous sites than this, per pair or in all, say nothing about a history. */
static constexpr double MIN_SITES_PER_PAIR = 15;
static constexpr double MIN_SITES = 100;

/* Large data are first fitted roughly on about this many sites, and whole genomes then on more. */
static constexpr int WARM_UP_SITES = 50000;
static constexpr int REFINING_SITES = 600000;
static constexpr double WARM_UP_DECREMENT = 4;
static constexpr double REFINING_DECREMENT = 1;
static constexpr double FINAL_DECREMENT = 0.3;

/* Without the uncallable layer, these steps suffice to show whether it is needed. */
static constexpr size_t DETECTION_STEPS = 4;

static constexpr double FEW_SITES = 1000;    /* per pair */
static constexpr double UNEVEN_WEIGHT = 0.1; /* of the pairs' usual weight */

/* The blocks cannot show an excess that they all share, as when they are copies of one another. */
static constexpr double MAX_MISFIT = 4;

static constexpr double DEFAULT_RHO = 0.8; /* r/μ, the centre of its prior when r is not given */

struct fit {
    composite_t composite;
    optimizer_t optimizer;
    grid_t grid;
    parameter_layout_t layout;
    spectrum_t spectrum;
    linkage_t linkage;
    call_settings_t call_settings;
    observation_fit_t observation;
    double filtered_fraction[STATES];
    fit_estimate_t estimate;
    arena_t arena; /* holds this structure too */
};

static size_t count_differences(const cohort_t *cohort, pair_t pair)
{
    size_t first = pair.first * cohort->row_words, second = pair.second * cohort->row_words;
    size_t count = 0;
    for (size_t w = 0; w < cohort->row_words; w++) {
        uint64_t differ = cohort->allele[first + w] ^ cohort->allele[second + w];
        if (cohort->missing != nullptr)
            differ &= ~(cohort->missing[first + w] | cohort->missing[second + w]);
        count += (size_t)__builtin_popcountll(differ);
    }
    return count;
}

status_t fit_derive_grid(const fit_request_t *request, grid_t *grid, error_info_t *error)
{
    if (request->marker_evidence != nullptr) {
        linkage_fit_init_marker_grid(grid, 0);
        return STATUS_OK;
    }
    const cohort_t *cohort = request->cohort;
    double sites = 0, called_bp = 0;
    for (size_t i = 0; i < request->pair_count; i++) {
        pair_t pair = request->pair[i];
        sites += (double)count_differences(cohort, pair);
        called_bp += fmin(cohort->individual[pair.first / 2].called_bp,
                          cohort->individual[pair.second / 2].called_bp);
    }
    double pairs = fmax((double)request->pair_count, 1),
           needed = fmax(MIN_SITES_PER_PAIR, ceil(MIN_SITES / pairs));
    if (sites < needed * pairs || called_bp <= 0)
        return set_error(
            error, ERR_INPUT,
            "too little data to fit a history: %.0f heterozygous sites an individual, and at "
            "least %.0f are needed. Give more of the genome, and check the masks and the region",
            floor(sites / pairs), needed);
    /* The spectrum of n haplotypes sees back from about 1/n of the time that a pair does. */
    double youngest = 1e-3 * fmin(1, fmax(40 / fmax((double)request->haplotype_count, 1), 0.05));
    grid_init(grid, sites / called_bp, request->mutation_rate, youngest, BASE_EPOCHS);
    grid_extend_to_present(grid);
    return STATUS_OK;
}

static status_t prepare_call_settings(fit_t *self, const fit_request_t *request,
                                      error_info_t *error)
{
    const cohort_t *cohort = request->cohort;
    self->call_settings = (call_settings_t){
        .cohort = cohort,
        .window_bp = choose_multinucleotide_window(self->grid.unit_bp, cohort->bin_bp),
        .unit_bp = self->grid.unit_bp,
    };
    if (cohort->transition == nullptr || !cohort->joint || request->haplotype_count <= 2)
        return STATUS_OK;
    uint64_t *singleton = arena_array(&self->arena, uint64_t, cohort->row_words);
    if (singleton == nullptr)
        return set_memory_error(error);
    find_singletons(cohort, request->haplotype, request->haplotype_count, singleton);
    self->call_settings.singleton = singleton;
    return STATUS_OK;
}

static status_t read_data(fit_t *self, const fit_request_t *request, error_info_t *error)
{
    composite_t *composite = &self->composite;
    size_t threads = min_size(max_size(request->threads, 1), PARALLEL_MAX_THREADS);
    TRY(prepare_call_settings(self, request, error));
    blocks_t blocks;
    sfs_counts_t sfs;
    status_t status = blocks_init(&blocks, request->cohort, self->grid.unit_bp, error);
    if (status == STATUS_OK)
        status = pairs_init(&composite->pairs, &self->call_settings, &blocks, request->pair,
                            request->pair_count, threads, error);
    if (status == STATUS_OK)
        status = sfs_counts_init(&sfs, request->cohort, &blocks, request->haplotype,
                                 request->haplotype_count, self->grid.unit_bp, threads,
                                 &self->arena, error);
    if (status == STATUS_OK)
        status =
            spectrum_init(&self->spectrum, &sfs, &self->grid, &self->layout, &self->arena, error);
    blocks_free(&blocks);
    return status;
}

static void initialize_model(fit_t *self, const fit_request_t *request)
{
    composite_t *composite = &self->composite;
    composite->setting = (pair_hmm_settings_t){.grid = &self->grid,
                                               .layout = &self->layout,
                                               .bin_bp = request->cohort->bin_bp,
                                               .within_x = request->within_x};
    composite->pair_weight = 1;
    composite_add_term(composite, spectrum_make_term(&self->spectrum));
    optimizer_t *optimizer = &self->optimizer;
    double rho = request->recombination_rate > 0
                     ? request->recombination_rate / request->mutation_rate
                     : DEFAULT_RHO;
    optimizer->composite = composite;
    optimizer->kernel = request->kernel;
    optimizer->stage = request->stage == nullptr ? "fit" : request->stage;
    optimizer->monitor = request->monitor;
    self->layout =
        parameter_layout_make(self->grid.epoch_count, log(rho / composite->pairs.called_fraction));
    self->observation =
        observation_fit_make(&self->layout, &composite->pairs, &self->call_settings,
                             request->within_observation, self->spectrum.first_used > 0);
    composite->setting.observation = self->spectrum.observation = self->observation.fixed;
    composite->setting.fixes_false_rate =
        self->observation.false_rate_source == FALSE_RATE_FROM_ALLELES;
    composite->setting.filtered_fraction =
        self->spectrum.first_used > 0 ? self->filtered_fraction : nullptr;
    memcpy(optimizer->parameter, self->layout.prior_mean, sizeof optimizer->parameter);
    if (request->start_x != nullptr)
        memcpy(optimizer->parameter, request->start_x, self->grid.epoch_count * sizeof(double));
}

/* Excludes the classes of the spectrum that a frequency filter depleted. */
static void detect_frequency_filter(fit_t *self, findings_t *findings)
{
    spectrum_t *spectrum = &self->spectrum;
    spectrum_use(spectrum, find_first_unfiltered_class(spectrum));
    if (spectrum->first_used == 0)
        return;

    findings_add(
        findings, "frequency_filter",
        "Rare variants are missing, as after a minor-allele filter. Sites with a minor-allele "
        "count "
        "below %zu of %zu were left out of the spectrum, and the heterozygous sites lost with them "
        "were allowed for. The unfiltered calls would say more about recent times.",
        spectrum->sfs.first_count[spectrum->first_used], spectrum->sfs.haplotypes);
}

/* The filtered fraction depends on the history, so then the two are estimated alternately. */
static status_t maximize_elbo(fit_t *self, double tolerance, error_info_t *error)
{
    for (int turn = 0; turn < (self->composite.setting.filtered_fraction == nullptr ? 1 : 3);
         turn++) {
        if (self->composite.setting.filtered_fraction != nullptr)
            estimate_filtered_fraction(&self->spectrum, self->optimizer.parameter,
                                       self->filtered_fraction);
        TRY(optimizer_maximize_elbo(&self->optimizer, tolerance, &self->estimate.converged, error));
    }
    return STATUS_OK;
}

/* Fits the uncallable layer from the start, and keeps it if it finds enough. */
static status_t try_uncallable_layer(fit_t *self, const double *start, error_info_t *error)
{
    optimizer_t *optimizer = &self->optimizer;
    parameter_layout_t unlayered = self->layout;
    double unlayered_parameter[MAX_PARAMETERS];
    memcpy(unlayered_parameter, optimizer->parameter, sizeof unlayered_parameter);
    memcpy(optimizer->parameter, start, sizeof unlayered_parameter);
    uncallable_add_layer(&self->layout, optimizer->parameter);
    self->composite.information_length = 0;
    TRY(maximize_elbo(self, WARM_UP_DECREMENT, error));
    if (!uncallable_is_confirmed(&self->layout, optimizer->parameter, optimizer->variance)) {
        self->layout = unlayered;
        memcpy(optimizer->parameter, unlayered_parameter, sizeof unlayered_parameter);
        self->composite.information_length = 0;
    }
    return STATUS_OK;
}

static status_t detect_uncallable_bases(fit_t *self, error_info_t *error)
{
    optimizer_t *optimizer = &self->optimizer;
    double start[MAX_PARAMETERS];
    memcpy(start, optimizer->parameter, sizeof start);
    optimizer->step_limit = DETECTION_STEPS;
    TRY(maximize_elbo(self, WARM_UP_DECREMENT, error));
    optimizer->step_limit = 0;
    bool is_suspected;
    TRY(uncallable_test(&self->composite, &is_suspected, error));
    return is_suspected ? try_uncallable_layer(self, start, error) : STATUS_OK;
}

static status_t refine_observation_model(fit_t *self, error_info_t *error)
{
    composite_t *composite = &self->composite;
    optimizer_t *optimizer = &self->optimizer;
    TRY(pair_hmm_init(&composite->chain, &composite->setting, optimizer->parameter, error));
    observation_fit_refine(&self->observation, &self->layout, &composite->pairs, &composite->chain,
                           optimizer->parameter, optimizer->variance);
    composite->setting.observation = self->observation.fixed;
    return STATUS_OK;
}

static status_t maximize_in_stages(fit_t *self, const fit_request_t *request, error_info_t *error)
{
    composite_t *composite = &self->composite;
    size_t every = composite->pairs.step_count / WARM_UP_SITES;
    composite->every = every >= 3 ? every : 1;
    if (!request->cohort->lists_called_bases && request->within_observation == nullptr)
        TRY(detect_uncallable_bases(self, error));
    if (!self->estimate.converged)
        TRY(maximize_elbo(self, WARM_UP_DECREMENT, error));
    TRY(refine_observation_model(self, error));
    composite->every = composite->pairs.step_count / REFINING_SITES;
    if (composite->every >= 4)
        TRY(maximize_elbo(self, REFINING_DECREMENT, error));
    composite->every = 1;
    return maximize_elbo(self, FINAL_DECREMENT, error);
}

static void add_fit_findings(const fit_t *self, findings_t *findings)
{
    const composite_t *composite = &self->composite;
    double sites = composite->pairs.length / (double)composite->pairs.per_block;
    if (sites < FEW_SITES)
        findings_add(findings, "little_data",
                     "With about %.0f heterozygous sites an individual the curve is mostly the "
                     "prior, and its "
                     "band is wide to match. More of the genome would sharpen it.",
                     sites);
    else if (composite->pair_weight < UNEVEN_WEIGHT * composite_get_default_weight(composite))
        findings_add(findings, "uneven_genome",
                     "Heterozygous sites are spread far more unevenly than any history explains, "
                     "as when poorly "
                     "called regions are not masked. The band was widened to match; a mask would "
                     "do better.");
    observation_add_findings(&self->estimate.observation, self->grid.unit_bp, findings);
    if (!self->estimate.converged)
        findings_add(
            findings, "not_converged",
            "The fit found no history of one population that explains the data, so the band was "
            "widened. Read the fit checks before trusting the curve.");
}

/* Of the pairs' heterozygosity. */
static double compute_filtered_fraction(const fit_t *self)
{
    const states_t *states = &self->composite.chain.states;
    double retained = 0, total = 0;
    for (size_t a = 1; a < STATES; a++) {
        double rate = exp(states->ln_mass[a]) * states->rate[a];
        retained += rate;
        total += rate / (1 - self->filtered_fraction[a]);
    }
    return 1 - retained / total;
}

/* Completes a likelihood that was calibrated about the last pass. */
static status_t add_model_error(const fit_t *self, gaussian_likelihood_t *summary,
                                error_info_t *error)
{
    const pair_hmm_settings_t *setting = &self->composite.setting;
    summary->observation =
        observation_read_parameters(setting->observation, &self->layout, self->optimizer.parameter);
    if (setting->fixes_false_rate)
        summary->observation.false_heterozygote_rate = setting->observation.false_heterozygote_rate;
    double covariance[MAX_EPOCHS * MAX_EPOCHS];
    compute_model_error_covariance(summary, self->estimate.goodness_of_fit.model_error,
                                   compute_filtered_fraction(self), covariance);
    return add_history_error(summary, covariance, error);
}

static status_t finalize_estimate(fit_t *self, const fit_request_t *request, findings_t *findings,
                                  error_info_t *error)
{
    fit_estimate_t *estimate = &self->estimate;
    checks_t checks;
    TRY(fit_compute_checks(self, self->optimizer.parameter, &checks, error));
    observation_t observation = observation_read_parameters(self->observation.fixed, &self->layout,
                                                            self->optimizer.parameter);
    estimate->goodness_of_fit =
        assess_goodness_of_fit(&checks, &observation, compute_filtered_fraction(self));
    estimate->summary = self->optimizer.summary;
    TRY(add_model_error(self, &estimate->summary, error));
    estimate->observation = observation_fit_estimate(
        &self->observation, &self->layout, self->optimizer.parameter, self->optimizer.variance);
    estimate->converged &= compute_misfit(&self->optimizer.summary) < MAX_MISFIT;
    if (!estimate->converged)
        inflate_covariance(&estimate->summary);
    estimate->recombination_rate =
        exp(self->optimizer.parameter[self->layout.group[PARAMETER_LN_RHO].offset]) *
        self->composite.pairs.called_fraction * request->mutation_rate;
    estimate->linkage =
        linkage_fit_get_estimate(&self->linkage, request, self->optimizer.parameter, findings);
    estimate->pair_weight = self->composite.pair_weight;
    estimate->passes = self->composite.passes;
    compute_informative_range(&estimate->summary, &estimate->informative_from_gen,
                              &estimate->informative_to_gen);
    add_fit_findings(self, findings);
    return STATUS_OK;
}

status_t fit_run(fit_t **self, const fit_request_t *request, findings_t *findings,
                 error_info_t *error)
{
    arena_t arena = {};
    fit_t *fit = *self = arena_array(&arena, fit_t, 1);
    if (fit == nullptr)
        return set_memory_error(error);
    fit->arena = arena;
    if (request->marker_evidence != nullptr)
        return linkage_fit_markers(&fit->linkage, request, &fit->grid, &fit->layout, &fit->estimate,
                                   findings, error);
    TRY(fit_derive_grid(request, &fit->grid, error));
    if (request->grid != nullptr)
        fit->grid = *request->grid;
    TRY(read_data(fit, request, error));
    detect_frequency_filter(fit, findings);
    initialize_model(fit, request);
    TRY(linkage_fit_add_term(&fit->linkage, request, &fit->composite, &fit->layout,
                             fit->optimizer.parameter, error));
    TRY(maximize_in_stages(fit, request, error));
    return finalize_estimate(fit, request, findings, error);
}

const fit_estimate_t *fit_get_estimate(const fit_t *self)
{
    return &self->estimate;
}

/* x, with the fitted nuisance parameters. */
static void make_parameters(const fit_t *self, const double *x, double *parameter)
{
    memcpy(parameter, self->optimizer.parameter, self->layout.count * sizeof *parameter);
    memcpy(parameter, x, self->grid.epoch_count * sizeof *x);
}

status_t fit_expand_likelihood_at(fit_t *self, const double *x, gaussian_likelihood_t *summary,
                                  error_info_t *error)
{
    double parameter[MAX_PARAMETERS];
    make_parameters(self, x, parameter);
    TRY(composite_score(&self->composite, parameter, error));
    TRY(composite_expand(&self->composite, &self->optimizer.expansion, error));
    TRY(calibrate(summary, &self->optimizer.expansion, &self->grid, &self->layout, error));
    return add_model_error(self, summary, error);
}

status_t fit_compute_checks(fit_t *self, const double *x, checks_t *checks, error_info_t *error)
{
    composite_t *composite = &self->composite;
    double parameter[MAX_PARAMETERS];
    make_parameters(self, x, parameter);
    *checks = (checks_t){};
    linkage_check(&self->linkage, parameter, &checks->linkage);
    if (self->estimate.linkage.clock == CLOCK_RECOMBINATION)
        return STATUS_OK;
    TRY(pair_hmm_init(&composite->chain, &composite->setting, parameter, error));
    pairs_check(&composite->pairs, &composite->chain, self->grid.unit_bp, &checks->distances);
    spectrum_check(&self->spectrum, parameter, checks);
    return STATUS_OK;
}

void fit_free(fit_t *self)
{
    if (self == nullptr)
        return;
    pairs_free(&self->composite.pairs);
    arena_t arena = self->arena;
    arena_free(&arena);
}
