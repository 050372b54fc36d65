#include "cohort/view.h"

#include <stdlib.h>

#include "cohort/called.h"

/* Copies the per-individual records, and borrows every array. */
static status_t borrow_cohort(cohort_t *view, const cohort_t *base, error_info_t *error)
{
    *view = *base;
    struct cohort_state *state = view->state = malloc(sizeof *state);
    if (state == nullptr)
        return set_memory_error(error);
    *state = *base->state;
    state->arena = (arena_t){};
    state->called.capacity = 0;
    state->owns_allele = state->owns_missing = false;
    state->sample_calls = arena_array(&state->arena, sample_bases_t, base->individual_count);
    view->individual = arena_array(&state->arena, individual_t, base->individual_count);
    if (state->arena.failed)
        return set_memory_error(error);
    for (size_t i = 0; i < base->individual_count; i++) {
        view->individual[i] = base->individual[i];
        state->sample_calls[i] = base->state->sample_calls[i];
        state->sample_calls[i].spans.capacity = 0;
    }
    return STATUS_OK;
}

status_t cohort_view_init(cohort_t *view, const cohort_t *base, const cohort_exclusion_t *exclusion,
                          size_t exclusion_count, error_info_t *error)
{
    TRY(borrow_cohort(view, base, error));
    for (size_t i = 0; i < exclusion_count; i++)
        TRY(called_exclude_ranges(view, exclusion[i].individual, exclusion[i].range,
                                  exclusion[i].range_count, error));
    return STATUS_OK;
}
