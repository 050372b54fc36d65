/* Building a cohort, stage by stage. */
#include "cohort/cohort_builder.h"

#include <stdlib.h>

#include "cohort/call_quality.h"
#include "cohort/sex_chromosomes.h"

status_t cohort_builder_reject_unusable(cohort_builder_t *self, const char *code,
                                        const error_info_t *error)
{
    if (!self->request->describe_only)
        return ERR_INPUT;
    findings_add(self->findings, code, "These data cannot be fitted as they are: %s.",
                 error->message);
    return STATUS_OK;
}

static status_t count_bases(cohort_t *cohort, error_info_t *error)
{
    struct cohort_state *state = cohort->state;
    state->before = arena_array(&state->arena, double, state->called.count + 1);
    if (state->before == nullptr)
        return set_memory_error(error);
    spans_accumulate(&state->called, state->before);
    for (size_t i = 0; i < cohort->individual_count; i++)
        TRY(called_update_counts(cohort, i, error));
    return STATUS_OK;
}

static status_t run_stages(cohort_builder_t *self, error_info_t *error)
{
    TRY(sources_gather(self, error));
    TRY(choose_samples(self, error));
    add_parse_findings(self);
    TRY(masks_allow(self, error));
    TRY(infer_callable_regions(self, error));
    TRY(find_hemizygous_contigs(self, error));
    TRY(compute_called_regions(self, error));
    TRY(merge_sites(self, error));
    TRY(rows_gather(self, error));
    TRY(assess_call_quality(self, error));
    add_dropout_findings(self);
    TRY(count_bases(self->cohort, error));
    return reject_pseudo_haploid_calls(self, error);
}

status_t cohort_build(cohort_t *self, const cohort_request_t *request, findings_t *findings,
                      error_info_t *error)
{
    *self = (cohort_t){.state = calloc(1, sizeof *self->state)};
    if (self->state == nullptr)
        return set_memory_error(error);
    cohort_builder_t builder = {.request = request, .cohort = self, .findings = findings};
    status_t status = run_stages(&builder, error);
    for (size_t s = 0; s < builder.source_count; s++) {
        spans_free(&builder.source[s].covered);
        free(builder.source[s].runs.run);
    }
    free(builder.contig);
    free(builder.sample);
    names_free(&builder.contig_names);
    names_free(&builder.plain_contig_names);
    names_free(&builder.sample_names);
    spans_free(&builder.allowed);
    spans_free(&builder.called);
    arena_free(&builder.arena);
    return status;
}
