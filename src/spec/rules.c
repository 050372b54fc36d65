#include "spec/rules.h"

#include <strings.h>

#include "spec/document.h"
#include "spec/spec.h"

/* Measured rates per generation lie above the first figure in animals and plants, with rare
 * exceptions, and in every species they come to more than the second figure a year. A rate per
 * year, mistaken for one per generation, usually fails one test or the other. */
static constexpr double LOWEST_USUAL_RATE = 1e-9;
static constexpr double LOWEST_RATE_PER_YEAR = 5e-11;

status_t rule_rate_is_per_generation(json_t *spec, error_info_t *error)
{
    double rate = spec_get_number(spec, "mutation_rate");
    double years = spec_get_number(spec, "generation_time");
    if (years == 0 && rate < LOWEST_USUAL_RATE)
        return reject_option(error, "mutation_rate",
                             "%g looks like a rate per year; multiply it by the years in a "
                             "generation. If it really is per generation, as in yeasts and "
                             "ciliates, confirm it by giving the generation time too",
                             rate);
    if (years > 0 && rate / years < LOWEST_RATE_PER_YEAR)
        return reject_option(error, "mutation_rate",
                             "%g looks like a rate per year: no species with generations of %g "
                             "years mutates so slowly. Per generation it would be %.3g",
                             rate, years, rate * years);
    return STATUS_OK;
}

/* Option `cause` only makes sense with `name` set to `value`, so sets that, or refuses. */
static status_t imply_option(json_t *spec, const char *cause, const char *name, const char *value,
                             error_info_t *error)
{
    if (spec_get(spec, name) == nullptr)
        return document_set(spec, name, json_string(value), error);
    if (!spec_is(spec, name, value))
        return reject_option(error, cause, "needs %s to be \"%s\", or left out", name, value);
    return STATUS_OK;
}

status_t rule_edges_are_piecewise(json_t *spec, error_info_t *error)
{
    return imply_option(spec, "epoch_edges", "history", "piecewise", error);
}

status_t rule_groups_are_paired(json_t *spec, error_info_t *error)
{
    return imply_option(spec, "groups", "pairs", "between", error);
}

status_t rule_between_has_groups(json_t *spec, error_info_t *error)
{
    if (spec_is(spec, "pairs", "between") && spec_get(spec, "groups") == nullptr)
        return reject_option(error, "pairs",
                             "\"between\" needs groups: two named lists of samples");
    return STATUS_OK;
}

status_t rule_times_are_several(json_t *spec, error_info_t *error)
{
    if (json_array_size(spec_get(spec, "compare_times")) < 2)
        return reject_option(error, "compare_times", "needs at least two times, as in 500,5000");
    return STATUS_OK;
}

status_t rule_group_by_has_sheet(json_t *spec, error_info_t *error)
{
    const char *column = spec_get_text(spec, "group_by");
    if (spec_get(spec, "populations") != nullptr)
        return reject_option(error, "group_by", "cannot be combined with populations; drop one");
    if (spec_get(spec, "sample_sheet") == nullptr && strcasecmp(column, "sample") != 0)
        return reject_option(
            error, "group_by",
            "'%.60s' needs a sample_sheet with that column; only sample needs none", column);
    return STATUS_OK;
}

status_t rule_populations_choose_samples(json_t *spec, error_info_t *error)
{
    if (spec_get(spec, "samples") != nullptr)
        return reject_option(error, "populations",
                             "it chooses the samples itself, so drop samples");
    return STATUS_OK;
}
