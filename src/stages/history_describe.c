/* The result's `history`. */
#include <math.h>

#include "demography/priors/changes.h"
#include "spec/document.h"
#include "spec/spec.h"
#include "stages/history.h"
#include "stages/sampling.h"

static json_t *describe_times(const grid_t *grid, const double *time, size_t first)
{
    json_t *array = json_array();
    for (size_t k = first; k < grid->epoch_count; k++)
        document_append(&array, document_from_number(time[k] * grid->unit_gen));
    return array;
}

static json_t *describe_sizes(const grid_t *grid, const double *x)
{
    size_t first = grid_find_first_reported(grid);
    history_t history = grid_make_history(grid, x);
    return document_from_numbers(history.size + first, grid->epoch_count - first);
}

/* Draws are most of a result. Whole numbers are short and quick to print, and from 1,000 up they
 * lose nothing that matters. */
static json_t *describe_draw(const grid_t *grid, const double *x)
{
    history_t history = grid_make_history(grid, x);
    json_t *array = json_array();
    for (size_t k = grid_find_first_reported(grid); k < grid->epoch_count; k++) {
        double size = history.size[k];
        document_append(&array, size >= 1e3 && size < 1e15 ? json_integer(llround(size))
                                                           : document_from_number(size));
    }
    return array;
}

static json_t *describe_draws(const posterior_t *posterior, size_t count)
{
    json_t *array = json_array();
    for (size_t d = 0; d < min_size(count, POSTERIOR_DRAWS); d++)
        document_append(&array, describe_draw(&posterior->grid, posterior->draw[d]));
    return array;
}

static json_t *describe_change(const change_t *change, const grid_t *grid)
{
    /* An edge stands for the time between the middles of the epochs on its two sides. */
    return json_pack("{sf sf sf sf sf sf sf}",                                   //
                     "generations", grid->edge[change->median] * grid->unit_gen, //
                     "from_generations", grid->middle[change->first - 1] * grid->unit_gen,
                     "to_generations", grid->middle[change->last] * grid->unit_gen, //
                     "probability", change->probability,                            //
                     "fold", exp(change->size.median),                              //
                     "fold_lower", exp(change->size.lower),                         //
                     "fold_upper", exp(change->size.upper));
}

static status_t add_changes(json_t *history, const posterior_t *posterior, error_info_t *error)
{
    const size_t epoch_count = posterior->grid.epoch_count;
    const grid_t *grid = &posterior->grid;
    changes_t changes;
    changes_find(&changes, posterior);
    json_t *likely = json_array();
    for (size_t i = 0; i < changes.count; i++)
        document_append(&likely, describe_change(&changes.likely[i], grid));
    TRY(document_set(history, "changes", likely, error));

    double fold[MAX_EPOCHS];
    for (size_t k = 0; k < epoch_count; k++)
        fold[k] = exp(changes.size[k]);
    size_t first = grid_find_first_reported(grid) + 1;
    json_t *profile = json_pack(
        "{so so so}",                                           //
        "generations", describe_times(grid, grid->edge, first), //
        "probability", document_from_numbers(changes.probability + first, epoch_count - first),
        "fold", document_from_numbers(fold + first, epoch_count - first));
    return document_set(history, "change_profile", profile, error);
}

static status_t add_comparisons(json_t *history, const json_t *times, error_info_t *error)
{
    json_t *comparisons = json_array();
    TRY(document_set(history, "comparisons", comparisons, error));
    for (size_t i = 1; i < json_array_size(times); i++) {
        json_t *comparison;
        TRY(history_compare(&comparison, history, json_number_value(json_array_get(times, i - 1)),
                            json_number_value(json_array_get(times, i)), error));
        if (json_array_append_new(comparisons, comparison) != 0)
            return set_memory_error(error);
    }
    return STATUS_OK;
}

status_t history_describe(json_t *into, const posterior_t *posterior, const json_t *spec,
                          error_info_t *error)
{
    const grid_t *grid = &posterior->grid;
    const json_t *times = spec_get(spec, "compare_times");
    size_t draw_count = spec_get_size(spec, "draws");
    json_t *history =
        json_pack("{ss sf sf so so so so so}",                           //
                  "form", posterior->form,                               //
                  "ln_evidence", posterior->ln_evidence,                 //
                  "change_point_weight", posterior->change_point_weight, //
                  "generations", describe_times(grid, grid->middle, grid_find_first_reported(grid)),
                  "median", describe_sizes(grid, posterior->median), //
                  "lower", describe_sizes(grid, posterior->lower),   //
                  "upper", describe_sizes(grid, posterior->upper),   //
                  "draws", describe_draws(posterior, POSTERIOR_DRAWS));
    TRY(document_set(into, "history", history, error));
    if (times != nullptr)
        TRY(add_comparisons(history, times, error));
    if (draw_count < POSTERIOR_DRAWS) /* only now, since the comparisons use them all */
        TRY(document_set(history, "draws", describe_draws(posterior, draw_count), error));
    if (posterior->steps != nullptr)
        TRY(add_changes(history, posterior, error));
    if (posterior->sampling == nullptr)
        return STATUS_OK;
    return document_set(into, "sampling", sampling_describe(posterior->sampling), error);
}
