#include "job/cross_coalescence.h"

#include <string.h>

#include "demography/split/cross.h"
#include "spec/document.h"

/* Keeps a relative rate off 0, so that the cross rate can be written as a size. */
static constexpr double MIN_RELATIVE_RATE = 1e-6;

/* Haplotypes date a split only if F_ST, which depends on no model, makes one this probable. */
static constexpr double MIN_DIVERGENCE_PROBABILITY = 0.5;

json_t *describe_split_time(interval_t time_gen)
{
    return time_gen.median > 0 ? json_pack("{sf sf sf}", "median", time_gen.median, "lower",
                                           time_gen.lower, "upper", time_gen.upper)
                               : json_null();
}

/* The cross rate is the relative rate times the mean of the two curves that the user sees. */
static json_t *describe_rates(const interval_t *relative_rate, const pair_split_t *split,
                              const fitted_population_t population[2])
{
    const grid_t *grid = &population->summary->grid;
    size_t first = grid_find_first_reported(grid), count = grid->epoch_count - first;
    double time[MAX_EPOCHS], median[MAX_EPOCHS], lower[MAX_EPOCHS], upper[MAX_EPOCHS],
        size[MAX_EPOCHS];
    for (size_t k = 0; k < count; k++) {
        time[k] = grid->middle[first + k] * grid->unit_gen;
        median[k] = fmax(relative_rate[first + k].median, MIN_RELATIVE_RATE);
        lower[k] = fmax(relative_rate[first + k].lower, MIN_RELATIVE_RATE);
        upper[k] = fmax(relative_rate[first + k].upper, MIN_RELATIVE_RATE);
        size[k] = 2 /
                  (1 / population[0].median->size[first + k] +
                   1 / population[1].median->size[first + k]) /
                  median[k];
    }
    return json_pack(
        "{so so so so s{so so} so sf sf so}", "generations", document_from_numbers(time, count),
        "median", document_from_numbers(median, count), "lower",
        document_from_numbers(lower, count), "upper", document_from_numbers(upper, count),
        "history", "generations", document_from_numbers(time, count), "median",
        document_from_numbers(size, count), "split_generations",
        describe_split_time(split->time_gen), "split_probability", split->probability,
        "gene_flow_probability", split->gene_flow_probability, "fst",
        document_from_number(split->fst));
}

static bool can_compare_haplotypes(const cohort_t *view, const fitted_population_t population[2])
{
    for (size_t p = 0; p < 2; p++) {
        const age_class_t *youngest = population[p].classes->item;
        if (youngest->age_gen > 0 || population[p].summary->grid.unit_bp == 0)
            return false;
        for (size_t i = 0; i < youngest->selection.retained_count; i++)
            if (!view->individual[youngest->selection.retained[i]].phased)
                return false;
    }
    return true;
}

/* The two are taken in the order of their samples' names, so that swapping them changes nothing. */
static status_t fit_haplotypes(split_t *cross, run_t *run, const cohort_t *view,
                               const fitted_population_t population[2], error_info_t *error)
{
    const sample_selection_t *selection[] = {&population[0].classes->item->selection,
                                             &population[1].classes->item->selection};
    bool swap = strcmp(view->individual[selection[0]->retained[0]].name,
                       view->individual[selection[1]->retained[0]].name) > 0;
    fit_request_t request = run_make_fit_request(run, view, "cross-coalescence");
    request.grid = &population->summary->grid;
    findings_t findings = {};
    run_begin_stage(run, 1);
    run->suppress_curves = true;
    status_t status = cross_fit(
        cross, &request, (const sample_selection_t *[]){selection[swap], selection[!swap]},
        (const gaussian_likelihood_t *[]){population[swap].summary, population[!swap].summary},
        run->seed, &findings, error);
    for (size_t i = 0; i < findings.count; i++)
        findings_add(&run->findings, findings.item[i].code, "Across the populations: %s",
                     findings.item[i].message);
    run->findings.failed |= findings.failed;
    findings_free(&findings);
    return status;
}

status_t cross_coalescence_describe(run_t *run, const cohort_t *view,
                                    const fitted_population_t population[2], pair_split_t *split,
                                    bool *used_haplotypes, error_info_t *error)
{
    split_t rates;
    *used_haplotypes = false;
    if (can_compare_haplotypes(view, population)) {
        TRY(fit_haplotypes(&rates, run, view, population, error));
        bool is_dated = rates.probability >= SPLIT_MIN_PROBABILITY &&
                        split->probability > MIN_DIVERGENCE_PROBABILITY;
        *used_haplotypes = is_dated || !split->is_dated;
        if (*used_haplotypes)
            *split = (pair_split_t){.is_dated = is_dated,
                                    .time_gen = is_dated ? rates.time_gen : (interval_t){},
                                    .probability = rates.probability,
                                    .gene_flow_probability = rates.gene_flow_probability,
                                    .fst = split->fst};
    }
    const grid_t *grid = &population->summary->grid;
    for (size_t k = 0; !*used_haplotypes && k < grid->epoch_count; k++) {
        double t_gen = grid->middle[k] * grid->unit_gen;
        rates.relative_rate[k] =
            (interval_t){t_gen > split->time_gen.median, t_gen > split->time_gen.upper,
                         t_gen > split->time_gen.lower};
    }
    return document_set(run->result, "cross_coalescence",
                        describe_rates(rates.relative_rate, split, population), error);
}
