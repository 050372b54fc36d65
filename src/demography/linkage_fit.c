#include "demography/linkage_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "demography/calibrate.h"

/* With no rate or map, distances are binned at 1 cM/Mb. */
static constexpr double NOMINAL_RATE = 1e-8;
static constexpr double NOMINAL_RATE_SD = 0.7;

/* The long-range rate is then the pairs' effective rate times a log-normal factor, so nothing
 * depends on the mutation rate. Hotspots raise the factor's mean and its sd. */
static constexpr double FACTOR_MEAN = 0.1;
static constexpr double FACTOR_MEAN_PER_VARIATION = 0.4;
static constexpr double FACTOR_SD = 0.2;
static constexpr double FACTOR_SD_PER_VARIATION = 0.4;

/* Of the log of a given recombination rate over the given mutation rate. */
static constexpr double GIVEN_RATIO_SD = 0.15;
static constexpr double MAX_RATIO_DEVIATIONS = 3;

/* For marker data. The spacing in ln t is that of sequence data. */
static constexpr double EPOCH_SPACING = 0.155;
static constexpr double FIRST_EDGE_GEN = 1.3;
static constexpr double MIN_SIZE = 50;
static constexpr double MAX_SIZE = 1e6; /* that set the grid's unit */
static constexpr int MAX_STEPS = 60;
static constexpr double MAX_MOVE = 1;
static constexpr double STEP_DAMPING = 0.7;
static constexpr double CONVERGED_MOVE = 0.02;
static constexpr double MAX_MISFIT = 4;

/* Selfers are paired across samples, and their effective rate is below any map's. */
static bool has_known_rate(const fit_request_t *request)
{
    bool is_selfing =
        request->haplotype_count >= 2 && request->haplotype[0] / 2 != request->haplotype[1] / 2;
    return (request->map_count > 0 || request->recombination_rate > 0) &&
           (request->marker_evidence != nullptr || !is_selfing);
}

static double get_map_rate(const fit_request_t *request)
{
    return request->recombination_rate > 0 ? request->recombination_rate : NOMINAL_RATE;
}

static status_t measure_linkage(linkage_t *self, const fit_request_t *request,
                                const uint32_t *haplotype, size_t haplotype_count,
                                error_info_t *error)
{
    linkage_request_t linkage_request = {
        .cohort = request->cohort,
        .individual_count = haplotype_count / 2,
        .haplotype = haplotype,
        .map = {request->map_count, request->maps, get_map_rate(request)},
        .isa = isa_get_best(),
        .threads = request->threads,
        .monitor = request->monitor,
        .stage = request->stage == nullptr ? "fit" : request->stage,
    };
    return linkage_init(self, &linkage_request, has_known_rate(request) ? 0 : NOMINAL_RATE_SD,
                        error);
}

status_t linkage_fit_add_term(linkage_t *self, const fit_request_t *request, composite_t *composite,
                              parameter_layout_t *layout, double *parameter, error_info_t *error)
{
    *self = (linkage_t){};
    if (!request->uses_linkage || !request->cohort->joint)
        return STATUS_OK;
    TRY(measure_linkage(self, request, request->haplotype, request->haplotype_count, error));
    if (self->stats.bin_count == 0)
        return STATUS_OK;
    const grid_t *grid = self->grid = composite->setting.grid;
    self->layout = layout;
    if (has_known_rate(request)) {
        size_t index =
            parameter_layout_add(layout, PARAMETER_LN_LINKAGE_RATE, 1, 0, GIVEN_RATIO_SD);
        self->clock = (linkage_clock_t){log(grid->unit_gen), 1, {index}};
    } else {
        double variation = self->variation.mean;
        size_t index = parameter_layout_add(layout, PARAMETER_LN_LINKAGE_RATE, 1,
                                            FACTOR_MEAN + FACTOR_MEAN_PER_VARIATION * variation,
                                            FACTOR_SD + FACTOR_SD_PER_VARIATION * variation);
        double unit_per_rho =
            composite->pairs.called_fraction / (2 * grid->unit_bp * get_map_rate(request));
        self->clock = (linkage_clock_t){
            log(unit_per_rho), 2, {index, layout->group[PARAMETER_LN_RHO].offset}};
    }
    parameter[layout->count - 1] = layout->prior_mean[layout->count - 1];
    composite_add_term(composite, linkage_make_term(self));
    return STATUS_OK;
}

linkage_estimate_t linkage_fit_get_estimate(const linkage_t *self, const fit_request_t *request,
                                            const double *parameter, findings_t *findings)
{
    if (self->stats.bin_count == 0)
        return (linkage_estimate_t){};
    double ratio = exp(linkage_compute_ln_unit(self, parameter)) / self->grid->unit_gen;
    clock_source_t clock = request->marker_evidence != nullptr ? CLOCK_RECOMBINATION
                           : has_known_rate(request)           ? CLOCK_BOTH
                                                               : CLOCK_MUTATION;
    if (clock == CLOCK_BOTH && fabs(log(ratio)) > MAX_RATIO_DEVIATIONS * GIVEN_RATIO_SD)
        findings_add(findings, "rate_mismatch",
                     "The data imply a ratio of recombination to mutation at least %.1f times %s "
                     "than the given one, which distorts the last few hundred generations. Check "
                     "both rates, or omit the recombination rate or map to have it fitted.",
                     exp(fabs(log(ratio))), ratio > 1 ? "higher" : "lower");
    return (linkage_estimate_t){
        .individual_count = self->stats.individual_count,
        .clock = clock,
        .recombination_rate = request->map_count > 0 ? 0 : ratio * get_map_rate(request),
        .rate_variation = self->variation.mean,
    };
}

void linkage_fit_init_marker_grid(grid_t *grid, double size)
{
    grid_init_in_generations(grid, 2 * fmin(fmax(size, MIN_SIZE), MAX_SIZE), FIRST_EDGE_GEN,
                             EPOCH_SPACING);
}

/* The unit is twice the constant size that explains the shortest distance, from the approximation
 * σ_d² = 1/(2.2 + 4Nc). */
static void derive_marker_grid(grid_t *grid, const linkage_stats_t *stats)
{
    static constexpr double ZERO_DISTANCE_RECIPROCAL = 2.2;
    double size = stats->observed[0] > 0 ? (1 / stats->observed[0] - ZERO_DISTANCE_RECIPROCAL) /
                                               (4 * stats->morgans[0])
                                         : MAX_SIZE;
    linkage_fit_init_marker_grid(grid, size);
}

typedef struct {
    expansion_t expansion;
    gp_posterior_t mixture;
    double slope[LINKAGE_BINS * MAX_PARAMETERS];
    double ln_likelihood;
} marker_scratch_t;

/* Linearises the term at the expansion's parameters. */
static status_t summarize_term(const linkage_t *self, marker_scratch_t *scratch,
                               gaussian_likelihood_t *summary, error_info_t *error)
{
    expansion_t *expansion = &scratch->expansion;
    size_t count = self->layout->count;
    double residual[LINKAGE_BINS];
    size_t row_count =
        linkage_make_term(self).evaluate(self, expansion->parameter, residual, scratch->slope);
    scratch->ln_likelihood = -dense_dot(row_count, residual, residual) / 2;
    dense_apply_transposed(row_count, count, scratch->slope, residual, expansion->gradient);
    dense_product(DENSE_AT_B, count, count, row_count, scratch->slope, scratch->slope,
                  expansion->information);
    memcpy(expansion->score_covariance, expansion->information, sizeof expansion->information);
    expansion->block_count = self->stats.block_count;
    return calibrate(summary, expansion, self->grid, self->layout, error);
}

/* Moves x toward the posterior mean of the linearised model, and returns the largest distance. */
static double move_to_mean(marker_scratch_t *scratch, size_t epoch_count)
{
    double *x = scratch->expansion.parameter, move[MAX_EPOCHS] = {}, largest = 0;
    dense_add(epoch_count, -1, x, move);
    for (size_t c = 0; c < GP_COMPONENTS; c++)
        dense_add(epoch_count, scratch->mixture.weight[c], scratch->mixture.mean[c], move);
    for (size_t k = 0; k < epoch_count; k++)
        largest = fmax(largest, fabs(move[k]));
    dense_add(epoch_count, fmin(STEP_DAMPING, MAX_MOVE / largest), move, x);
    return largest;
}

static status_t iterate_markers(const linkage_t *self, const fit_request_t *request,
                                marker_scratch_t *scratch, fit_estimate_t *estimate,
                                error_info_t *error)
{
    const char *stage = request->stage == nullptr ? "fit" : request->stage;
    double initial = 0;
    for (size_t step = 0; step < MAX_STEPS && !estimate->converged; step++) {
        TRY(monitor_progress(request->monitor, stage, (double)step / MAX_STEPS, error));
        TRY(summarize_term(self, scratch, &estimate->summary, error));
        initial = step == 0 ? scratch->ln_likelihood : initial;
        double gain = scratch->ln_likelihood - initial;
        monitor_trace(request->monitor, &(trace_point_t){.stage = stage,
                                                         .step = step,
                                                         .elbo = gain,
                                                         .term_count = 1,
                                                         .term = {{"linkage", gain}}});
        TRY(gp_compute_posterior(&scratch->mixture, &estimate->summary, request->kernel, error));
        estimate->converged = move_to_mean(scratch, self->grid->epoch_count) < CONVERGED_MOVE;
    }
    return STATUS_OK;
}

/* Where screening dropped the spectrum, the term has the pairs' haplotypes. */
static status_t measure_markers(linkage_t *self, const fit_request_t *request, error_info_t *error)
{
    size_t count =
        request->haplotype_count > 0 ? request->haplotype_count : 2 * request->pair_count;
    if (count / 2 < LINKAGE_MIN_INDIVIDUALS)
        return set_field_error(error, ERR_INPUT, "datasets",
                               "marker data need at least %d diploid samples, got %zu",
                               LINKAGE_MIN_INDIVIDUALS, count / 2);
    uint32_t *haplotype = malloc(count * sizeof *haplotype);
    if (haplotype == nullptr)
        return set_memory_error(error);
    for (size_t h = 0; h < count; h++)
        haplotype[h] = request->haplotype_count > 0 ? request->haplotype[h]
                       : h % 2 == 0                 ? request->pair[h / 2].first
                                                    : request->pair[h / 2].second;
    status_t status = measure_linkage(self, request, haplotype, count, error);
    free(haplotype);
    if (status == STATUS_OK && self->stats.bin_count == 0)
        return set_field_error(
            error, ERR_INPUT, "datasets",
            "marker data need at least 10 cM of polymorphic markers, on contigs of 0.5 cM or more. "
            "Check the recombination rate, and that the genetic map names the same contigs");
    return status;
}

status_t linkage_fit_markers(linkage_t *self, const fit_request_t *request, grid_t *grid,
                             parameter_layout_t *layout, fit_estimate_t *estimate,
                             findings_t *findings, error_info_t *error)
{
    TRY(measure_markers(self, request, error));
    derive_marker_grid(grid, &self->stats);
    *layout = parameter_layout_make(grid->epoch_count, 0);
    self->grid = grid;
    self->layout = layout;
    self->clock = (linkage_clock_t){.ln_unit = log(grid->unit_gen)};
    marker_scratch_t *scratch = calloc(1, sizeof *scratch);
    if (scratch == nullptr)
        return set_memory_error(error);
    status_t status = iterate_markers(self, request, scratch, estimate, error);
    estimate->linkage =
        linkage_fit_get_estimate(self, request, scratch->expansion.parameter, findings);
    free(scratch);
    TRY(status);
    estimate->converged &= compute_misfit(&estimate->summary) < MAX_MISFIT;
    if (!estimate->converged) {
        inflate_covariance(&estimate->summary);
        findings_add(findings, "not_converged",
                     "No history of one population explains the linkage disequilibrium, so the "
                     "band was widened. Check the recombination rate or map, and the samples.");
    }
    estimate->recombination_rate = estimate->linkage.recombination_rate;
    compute_informative_range(&estimate->summary, &estimate->informative_from_gen,
                              &estimate->informative_to_gen);
    findings_add(findings, "marker_data",
                 "The SNPs %s, so the history was fitted to linkage disequilibrium alone, and the "
                 "mutation rate was not used. The data inform it from about %.0f to %.0f "
                 "generations ago; at other times the curve is the prior's.",
                 request->marker_evidence, estimate->informative_from_gen,
                 estimate->informative_to_gen);
    return STATUS_OK;
}
