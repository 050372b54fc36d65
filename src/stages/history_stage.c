#include "stages/history_stage.h"

#include <math.h>

#include "base/dense.h"
#include "demography/sample_ages.h"
#include "export/curve.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "stages/history.h"
#include "stages/observation_describe.h"

static constexpr double SCAN_FRACTION = 0.75; /* of the stage; the prior takes the rest */

/* Free of the mutation rate, so that rescaling leaves it alone. */
static json_t *describe_likelihood(const gaussian_likelihood_t *summary)
{
    const size_t epoch_count = summary->grid.epoch_count;
    json_t *basis = json_array();
    for (size_t row = 0; row < summary->rank; row++)
        document_append(&basis,
                        document_from_numbers(summary->basis + row * epoch_count, epoch_count));
    return json_pack("{sf sf so so so so}", "heterozygosity", 1 / summary->grid.unit_bp,
                     "youngest_edge", summary->grid.edge[1], "centre",
                     document_from_numbers(summary->centre, epoch_count), "target",
                     document_from_numbers(summary->target, summary->rank), "basis", basis,
                     "observation", observation_to_json(&summary->observation));
}

static bool read_likelihood(gaussian_likelihood_t *summary, json_t *likelihood,
                            double mutation_rate)
{
    double heterozygosity = 0, youngest = 0;
    json_t *centre = nullptr, *target = nullptr, *basis = nullptr;
    if (json_unpack(likelihood, "{sF sF so so so}", "heterozygosity", &heterozygosity,
                    "youngest_edge", &youngest, "centre", &centre, "target", &target, "basis",
                    &basis) != 0)
        return false;
    summary->rank = json_array_size(basis);
    size_t epoch_count = json_array_size(centre);
    bool valid =
        heterozygosity > 0 && youngest > 0 && youngest < 1 && epoch_count >= BASE_EPOCHS &&
        epoch_count <= MAX_EPOCHS && summary->rank <= epoch_count &&
        observation_from_json(&summary->observation, json_object_get(likelihood, "observation")) &&
        document_read_numbers(centre, summary->centre, epoch_count) &&
        document_read_numbers(target, summary->target, summary->rank);
    for (size_t row = 0; valid && row < summary->rank; row++)
        valid = document_read_numbers(json_array_get(basis, row),
                                      summary->basis + row * epoch_count, epoch_count);
    if (valid)
        grid_init(&summary->grid, heterozygosity, mutation_rate, youngest, epoch_count);
    return valid;
}

static void choose_recombination_rate(run_t *run, double fitted)
{
    double given = spec_get_number(run->spec, "recombination_rate");
    run->recombination_rate = given > 0 ? given : fitted;
}

static status_t describe_linkage(json_t *fit, const linkage_estimate_t *estimate,
                                 error_info_t *error)
{
    static const char *const CLOCK_NAMES[] = {[CLOCK_MUTATION] = "mutation",
                                              [CLOCK_BOTH] = "both",
                                              [CLOCK_RECOMBINATION] = "recombination"};
    if (estimate->individual_count == 0)
        return STATUS_OK;
    json_t *rate =
        estimate->recombination_rate > 0 ? json_real(estimate->recombination_rate) : nullptr;
    return document_set(fit, "linkage",
                        json_pack("{sI ss sf so*}", "individuals",
                                  (json_int_t)estimate->individual_count, "clock",
                                  CLOCK_NAMES[estimate->clock], "rate_variation",
                                  estimate->rate_variation, "recombination_rate", rate),
                        error);
}

static status_t describe_fit(json_t *into, const fit_request_t *request,
                             const fit_estimate_t *estimate, error_info_t *error)
{
    TRY(document_set(into, "informative_generations",
                     json_pack("{sf sf}", "from", estimate->informative_from_gen, "to",
                               estimate->informative_to_gen),
                     error));
    if (request->marker_evidence != nullptr)
        return document_set(into, "fit", json_pack("{sb}", "converged", estimate->converged),
                            error);
    return document_set(
        into, "fit",
        json_pack("{sf sI sf sI sb so}", "recombination_rate", estimate->recombination_rate,
                  "pairs", (json_int_t)request->pair_count, "pair_weight", estimate->pair_weight,
                  "passes", (json_int_t)estimate->passes, "converged", estimate->converged,
                  "likelihood", describe_likelihood(&estimate->summary)),
        error);
}

static json_t *describe_check(const check_t *check)
{
    size_t count = check->class_count;
    bool has_errors = dense_dot(count, check->standard_error, check->standard_error) > 0;
    json_t *standard_error =
        has_errors ? document_from_numbers(check->standard_error, count) : nullptr;
    return json_pack("{so so so so so*}", "from", document_from_numbers(check->from, count), "to",
                     document_from_numbers(check->to, count), "observed",
                     document_from_numbers(check->observed, count), "expected",
                     document_from_numbers(check->expected, count), "standard_error",
                     standard_error);
}

static status_t describe_checks(json_t *into, const run_t *run, fit_t *fit, double age_gen,
                                error_info_t *error)
{
    double x[MAX_EPOCHS], shifted[MAX_EPOCHS];
    grid_convert_history(&run->summary.grid, &run->history, x);
    checks_t checks;
    sample_ages_shift_history(&run->summary.grid, x, age_gen, shifted);
    TRY(fit_compute_checks(fit, shifted, &checks, error));
    json_t *members = json_object();
    TRY(document_set(into, "checks", members, error));
    if (checks.distances.class_count > 0)
        TRY(document_set(members, "distances", describe_check(&checks.distances), error));
    if (checks.linkage.class_count > 0)
        TRY(document_set(members, "linkage", describe_check(&checks.linkage), error));
    if (checks.spectrum.class_count == 0)
        return STATUS_OK;
    json_t *spectrum = describe_check(&checks.spectrum);
    TRY(document_set(members, "spectrum", spectrum, error));
    TRY(document_set(spectrum, "haplotypes", json_integer((json_int_t)checks.haplotypes), error));
    return document_set(spectrum, "first_used", json_integer((json_int_t)checks.first_used), error);
}

static status_t finish_fit(run_t *run, fit_t *fit, const fit_request_t *request,
                           const age_classes_t *classes, double fraction, error_info_t *error)
{
    json_t *into = run->result;
    fit_estimate_t *estimate = arena_array(&run->arena, fit_estimate_t, 1);
    if (estimate == nullptr)
        return set_memory_error(error);
    *estimate = *fit_get_estimate(fit);
    TRY(age_classes_merge(classes, run, request, estimate, error));
    run->summary = estimate->summary;
    choose_recombination_rate(run, estimate->recombination_rate);
    run_begin_stage(run, (1 - SCAN_FRACTION) * fraction / (1 - SCAN_FRACTION * fraction));
    TRY(history_infer_median(run, error));
    TRY(describe_fit(into, request, estimate, error));
    if (request->marker_evidence == nullptr)
        TRY(observation_describe(into, estimate, error));
    TRY(describe_linkage(json_object_get(into, "fit"), &estimate->linkage, error));
    return describe_checks(into, run, fit, classes->item->age_gen, error);
}

status_t history_stage_fit(run_t *run, const fit_request_t *request, const age_classes_t *classes,
                           double fraction, error_info_t *error)
{
    if (request->marker_evidence == nullptr)
        TRY(spec_require_mutation_rate(run->spec, error));
    run_begin_stage(run, SCAN_FRACTION * fraction);
    fit_t *fit = nullptr;
    status_t status = fit_run(&fit, request, &run->findings, error);
    if (status == STATUS_OK)
        status = finish_fit(run, fit, request, classes, fraction, error);
    fit_free(fit);
    return status;
}

status_t history_stage_reuse(run_t *run, const json_t *earlier, error_info_t *error)
{
    curve_t curve;
    TRY(curve_read_history(&curve, earlier, earlier, error));
    const json_t *fit = json_object_get(earlier, "fit");
    double rate = json_number_value(json_object_get(fit, "recombination_rate"));
    if (!read_likelihood(&run->summary, json_object_get(fit, "likelihood"), curve.mutation_rate) ||
        !(rate > 0))
        return reject_option(error, "fit",
                             "%s is not a fit of sequence data from a single population",
                             spec_get_text(run->spec, "fit"));
    choose_recombination_rate(run, rate);

    const grid_t *grid = &run->summary.grid;
    double x[MAX_EPOCHS];
    for (size_t k = 0; k < grid->epoch_count; k++)
        x[k] = log(2 * curve_interpolate(&curve, curve.median, grid->middle[k] * grid->unit_gen) /
                   grid->unit_gen);
    run->history = grid_make_history(grid, x);

    static const char *const members[] = {"history", "informative_generations", "fit",
                                          "observation", "sampling"};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        json_t *member = json_object_get(earlier, members[i]);
        if (member != nullptr)
            TRY(document_set(run->result, members[i], json_incref(member), error));
    }
    return STATUS_OK;
}
