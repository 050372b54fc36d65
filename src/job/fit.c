/* The fit job: the history of one population, or of several and their splits. */
#include <string.h>

#include "job/kind.h"
#include "job/populations.h"
#include "spec/spec.h"
#include "stages/age_classes.h"

static status_t validate_fit(run_t *run, job_cost_t *cost, error_info_t *error)
{
    if (!run->cohort.has_marker_data)
        TRY(spec_require_mutation_rate(run->spec, error));
    population_list_t list;
    TRY(population_list_read(&list, run, error));
    if (list.count > 0)
        populations_scale_cost(&list, run, cost);
    return STATUS_OK;
}

/* Screening removes duplicates and relatives before it finds groups. Its findings from `first` on
 * about anything else are replaced by those of each group. */
static void keep_kinship_findings(findings_t *findings, size_t first)
{
    size_t count = first;
    for (size_t i = first; i < findings->count; i++)
        if (strcmp(findings->item[i].code, "duplicate_samples") == 0 ||
            strcmp(findings->item[i].code, "related_samples") == 0)
            findings->item[count++] = findings->item[i];
    findings->count = count;
}

static status_t fit_groups(run_t *run, const sample_selection_t *selection, error_info_t *error)
{
    population_list_t list;
    TRY(population_list_from_groups(&list, run, selection, error));
    findings_add(&run->findings, "population_structure",
                 "The samples fall into %zu groups (F_ST %.2f), and each was fitted by itself. The "
                 "result's history is that of the largest, %s, with %zu of the %zu unrelated "
                 "samples. A sample with many miscalled sites also forms a group. Name the "
                 "populations with sample_sheet and group_by.",
                 list.count, selection->group_fst, list.name[0], list.individual_count[0],
                 selection->group_start[list.count]);
    return populations_fit(&list, run, error);
}

static status_t run_fit(run_t *run, error_info_t *error)
{
    population_list_t list;
    TRY(population_list_read(&list, run, error));
    if (list.count > 0)
        return populations_fit(&list, run, error);
    size_t first_finding = run->findings.count;
    age_classes_t classes;
    TRY(age_classes_screen(&classes, run, &run->cohort, nullptr, 0, error));
    if (classes.count > 1 || classes.item->selection.group_count == 0)
        return age_classes_fit(run, &run->cohort, &classes, 1, error);
    keep_kinship_findings(&run->findings, first_finding);
    return fit_groups(run, &classes.item->selection, error);
}

const job_kind_t fit_kind = {
    .summary = "Fit the population's size through time",
    .validate = validate_fit,
    .run = run_fit,
};
