#include "stages/screening_stage.h"

#include "stages/age_classes.h"

status_t screening_stage_fit_cohort(run_t *run, const cohort_t *cohort, double fraction,
                                    error_info_t *error)
{
    age_classes_t classes;
    TRY(age_classes_screen(&classes, run, cohort, nullptr, 0, error));
    return age_classes_fit(run, cohort, &classes, fraction, error);
}

status_t screening_stage_add_findings(const screening_request_t *request, findings_t *findings,
                                      error_info_t *error)
{
    if (request->cohort->individual_count == 0)
        return STATUS_OK;
    arena_t arena = {};
    sample_selection_t screen;
    status_t status = screen_run(&screen, request, &arena, findings, error);
    arena_free(&arena);
    return status;
}
