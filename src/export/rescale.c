/* Sequence data fix only the products of the mutation rate with times and with sizes. So dividing
 * the rate by c multiplies every time and size by c, and divides the recombination rate by c. Those
 * numbers are identified by their keys, so that new parts of a result need no code here.
 *
 * Linkage disequilibrium at a given recombination rate fixes times and sizes themselves. Alone it
 * makes the result independent of the mutation rate; with the other terms, a refit is required. */
#include <string.h>

#include "base/memory.h"
#include "export/curve.h"
#include "export/export.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"

/* A time is named `generations` or `..._generations`, and a size is part of a `history`. */
static bool is_time_or_size(const char *parent, const char *key)
{
    static const char *const curve[] = {"median", "lower", "upper", "draws"};
    static const char *const options[] = {"epoch_edges", "compare_times", "young_threshold"};
    for (size_t i = 0; i < COUNT_OF(curve); i++)
        if (strcmp(parent, "history") == 0 && strcmp(key, curve[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(parent, "spec") == 0 && strcmp(key, options[i]) == 0)
            return true;
    const char *underscore = strrchr(key, '_');
    return strcmp(underscore == nullptr ? key : underscore + 1, "generations") == 0;
}

/* `value` stands under `key`. `factor` is 1 until a name says that what lies below it scales. */
static bool scale_value(json_t **value, const char *key, double c, double factor)
{
    if (json_is_number(*value) && factor != 1)
        return (*value = json_real(json_number_value(*value) * factor)) != nullptr;
    for (size_t i = 0; i < json_array_size(*value); i++) {
        json_t *old = json_array_get(*value, i), *item = old;
        if (!scale_value(&item, key, c, factor) ||
            (item != old && json_array_set_new(*value, i, item)))
            return false;
    }
    const char *name = nullptr;
    json_t *old = nullptr;
    json_object_foreach (*value, name, old) {
        json_t *member = old;
        bool is_rate =
            strcmp(name, "recombination_rate") == 0 || strcmp(name, "mutation_rate") == 0;
        double within = is_rate ? 1 / c : is_time_or_size(key, name) ? c : factor;
        if (strcmp(key, "spec") == 0 && json_is_object(member))
            continue; /* its keys are the user's own names */
        if (!scale_value(&member, name, c, within) ||
            (member != old && json_object_set_new(*value, name, member)))
            return false;
    }
    return true;
}

/* The validated rates: those of `requested` where it has them, else those of `original`. */
static status_t choose_scale(json_t **checked, const json_t *original, const json_t *requested,
                             error_info_t *error)
{
    const json_t *rate = spec_get(requested, "mutation_rate"),
                 *years = spec_get(requested, "generation_time");
    json_t *request = json_pack(
        "{ss sO* sO* sO* sO*}", "datasets", "-", "recombination_rate",
        spec_get(original, "recombination_rate"), "genetic_map", spec_get(original, "genetic_map"),
        "mutation_rate", rate != nullptr ? rate : spec_get(original, "mutation_rate"),
        "generation_time", years != nullptr ? years : spec_get(original, "generation_time"));
    status_t status =
        request == nullptr ? set_memory_error(error) : spec_parse(checked, request, error);
    json_decref(request);
    return status;
}

/* Whether `fit.linkage.clock` is `clock` in the result, or in any of its populations. */
static bool has_clock(const json_t *result, const char *clock)
{
    const json_t *linkage = json_object_get(json_object_get(result, "fit"), "linkage");
    const char *name = json_string_value(json_object_get(linkage, "clock"));
    bool is_found = name != nullptr && strcmp(name, clock) == 0;
    const json_t *populations = json_object_get(result, "populations");
    for (size_t p = 0; p < json_array_size(populations); p++)
        is_found |= has_clock(json_array_get(populations, p), clock);
    return is_found;
}

static status_t apply_mutation_rate(json_t *result, double old_rate, double rate,
                                    error_info_t *error)
{
    if (rate == old_rate)
        return STATUS_OK;
    if (has_clock(result, "both"))
        return reject_option(
            error, "mutation_rate",
            "cannot rescale from %g to %g: this fit dates recent times by the given recombination "
            "rate or map, and older times by the mutation rate, so no single factor is correct. "
            "Fit again with the new rate",
            old_rate, rate);
    if (old_rate > 0 && !has_clock(result, "recombination") &&
        result_has_finding(result, "sample_ages"))
        return reject_option(
            error, "mutation_rate",
            "cannot rescale from %g to %g: the samples' ages are fixed in generations, so no "
            "single factor is correct. Fit again with the new rate",
            old_rate, rate);
    if (old_rate > 0 && !has_clock(result, "recombination") &&
        !scale_value(&result, "", old_rate / rate, 1))
        return set_memory_error(error);
    return document_set(json_object_get(result, "spec"), "mutation_rate", json_real(rate), error);
}

status_t result_rescale_to(json_t *result, const json_t *requested, error_info_t *error)
{
    curve_t curve;
    TRY(curve_read_history(&curve, result, result, error));
    json_t *spec = json_object_get(result, "spec"), *checked = nullptr;
    TRY(choose_scale(&checked, spec, requested, error));
    double rate = spec_get_number(checked, "mutation_rate");
    double years = spec_get_number(checked, "generation_time");
    json_decref(checked);

    TRY(apply_mutation_rate(result, curve.mutation_rate, rate, error));
    return years > 0 ? document_set(spec, "generation_time", json_real(years), error) : STATUS_OK;
}

static json_t *make_optional_text(const char *text)
{
    return text == nullptr || *text == '\0' ? nullptr : document_from_text(text);
}

status_t result_rescale(json_t *result, const char *mutation_rate, const char *generation_time,
                        error_info_t *error)
{
    json_t *requested = json_pack("{so* so*}", "mutation_rate", make_optional_text(mutation_rate),
                                  "generation_time", make_optional_text(generation_time));
    status_t status = requested == nullptr ? set_memory_error(error)
                                           : result_rescale_to(result, requested, error);
    json_decref(requested);
    return status;
}
