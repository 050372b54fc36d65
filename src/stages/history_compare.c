/* Whether the size fell or rose between two times, from a result's draws. */
#include <math.h>

#include "base/stats.h"
#include "spec/document.h"
#include "stages/history.h"

static constexpr int MIN_DRAWS = 20;
static constexpr double MIN_LN_CHANGE = 1e-9; /* less is a rounding error */

/* A time between two points of the curve. */
typedef struct {
    size_t before;
    double fraction; /* of the way to the next point, in ln t */
} interpolation_t;

/* The curve is constant beyond its ends. */
static interpolation_t locate_time(size_t epoch_count, const double *generations, double t_gen)
{
    size_t k = 0;
    while (k + 2 < epoch_count && generations[k + 1] <= t_gen)
        k++;
    double fraction = log(t_gen / generations[k]) / log(generations[k + 1] / generations[k]);
    return (interpolation_t){k, fmin(fmax(fraction, 0), 1)};
}

static double interpolate_ln_size(const double *size, interpolation_t point)
{
    return (1 - point.fraction) * log(size[point.before]) +
           point.fraction * log(size[point.before + 1]);
}

static status_t read_changes(double *change, size_t count, const json_t *history, double recent_gen,
                             double older_gen, error_info_t *error)
{
    double generations[MAX_EPOCHS], size[MAX_EPOCHS];
    const json_t *times = json_object_get(history, "generations");
    size_t epoch_count = json_array_size(times);
    if (epoch_count < 2 || epoch_count > MAX_EPOCHS ||
        !document_read_numbers(times, generations, epoch_count))
        return set_error(error, ERR_INPUT, "the result's history.generations is damaged");
    if (older_gen <= generations[0] || recent_gen >= generations[epoch_count - 1])
        return set_error(error, ERR_INPUT,
                         "cannot compare %g and %g generations ago: both lie beyond the curve, "
                         "which runs from %g to %g",
                         recent_gen, older_gen, generations[0], generations[epoch_count - 1]);
    interpolation_t recent = locate_time(epoch_count, generations, recent_gen),
                    older = locate_time(epoch_count, generations, older_gen);
    for (size_t d = 0; d < count; d++) {
        const json_t *draw = json_array_get(json_object_get(history, "draws"), d);
        change[d] = document_read_numbers(draw, size, epoch_count)
                        ? interpolate_ln_size(size, recent) - interpolate_ln_size(size, older)
                        : NAN;
        if (!isfinite(change[d]))
            return set_error(error, ERR_INPUT, "the result's history.draws[%zu] is damaged", d);
    }
    return STATUS_OK;
}

status_t history_compare(json_t **comparison, const json_t *history, double first_gen,
                         double second_gen, error_info_t *error)
{
    size_t count = min_size(json_array_size(json_object_get(history, "draws")), POSTERIOR_DRAWS);
    if (!(first_gen >= 0 && second_gen >= 0 && isfinite(first_gen + second_gen)) ||
        first_gen == second_gen)
        return set_error(error, ERR_INPUT,
                         "compare two different times, in generations ago; got %g and %g",
                         first_gen, second_gen);
    if (count < MIN_DRAWS)
        return set_error(error, ERR_INPUT,
                         "the result has %zu draws of the history, and a comparison needs at least "
                         "%d; run the job again with more draws",
                         count, MIN_DRAWS);
    double recent_gen = fmin(first_gen, second_gen), older_gen = fmax(first_gen, second_gen);
    double change[POSTERIOR_DRAWS], fell = 0, rose = 0;
    TRY(read_changes(change, count, history, recent_gen, older_gen, error));
    for (size_t d = 0; d < count; d++) {
        fell += change[d] < -MIN_LN_CHANGE; /* a piecewise curve may do neither */
        rose += change[d] > MIN_LN_CHANGE;
    }
    interval_t ln_fold = stats_interval(change, count);
    *comparison = json_pack("{sf sf sf sf sf sf sf}",         //
                            "recent_generations", recent_gen, //
                            "older_generations", older_gen,   //
                            "fell", fell / (double)count,     //
                            "rose", rose / (double)count,     //
                            "fold", exp(ln_fold.median),      //
                            "fold_lower", exp(ln_fold.lower), //
                            "fold_upper", exp(ln_fold.upper));
    return *comparison == nullptr ? set_memory_error(error) : STATUS_OK;
}
