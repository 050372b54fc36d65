#include "export/curve_set.h"

#include <float.h>
#include <string.h>

#include "spec/document.h"
#include "spec/options.h"

static bool has_name(const curve_set_t *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->curve[i].name, name) == 0)
            return true;
    return false;
}

status_t curve_set_append(curve_set_t *self, const curve_t *curve, error_info_t *error)
{
    if (self->count == CURVE_SET_MAX_CURVES)
        return set_error(error, ERR_LIMIT, "an export may have at most %d curves",
                         CURVE_SET_MAX_CURVES);
    if (!array_reserve(&self->curve, &self->capacity, self->count + 1))
        return set_memory_error(error);
    curve_t *copy = &self->curve[self->count];
    *copy = *curve;
    if (has_name(self, copy->name))
        curve_set_name(copy, "%.110s (%zu)", curve->name, self->count + 1);
    self->count++;
    return STATUS_OK;
}

static interval_t read_split_time(const json_t *split)
{
    const json_t *time = json_object_get(split, "split_generations");
    interval_t time_gen = {document_get_number(time, "median"), document_get_number(time, "lower"),
                           document_get_number(time, "upper")};
    return time_gen.median > 0 && time_gen.lower > 0 && time_gen.upper > 0 ? time_gen
                                                                           : (interval_t){};
}

/* The split of two populations is also that of `cross_coalescence`, which needs no `splits`. */
static status_t add_tree(curve_set_t *self, const json_t *result, size_t first_curve,
                         error_info_t *error)
{
    size_t leaf_count = self->count - first_curve, pair_count = leaf_count * (leaf_count - 1) / 2;
    const json_t *splits = json_object_get(result, "splits");
    const json_t *cross = leaf_count == 2 ? json_object_get(result, "cross_coalescence") : nullptr;
    if (pair_count == 0 || (cross == nullptr && json_array_size(splits) != pair_count))
        return STATUS_OK;
    interval_t *time_gen = arena_array(&self->arena, interval_t, pair_count);
    if (time_gen == nullptr ||
        !array_reserve(&self->tree, &self->tree_capacity, self->tree_count + 1))
        return set_memory_error(error);
    for (size_t i = 0; i < pair_count; i++)
        time_gen[i] = read_split_time(cross != nullptr ? cross : json_array_get(splits, i));
    curve_tree_t *tree = &self->tree[self->tree_count++];
    tree->first_curve = first_curve;
    return population_tree_build(&tree->tree, leaf_count, time_gen, &self->arena, error);
}

static status_t read_cross_rate(curve_set_t *self, const json_t *cross, error_info_t *error)
{
    self->has_cross_rate = true;
    self->cross_size = self->relative_rate = (curve_t){};
    size_t count = self->curve[0].count;
    if (curve_read_points(&self->relative_rate, cross, 0) &&
        curve_read_points(&self->cross_size, json_object_get(cross, "history"), DBL_MIN) &&
        self->relative_rate.count == count && self->cross_size.count == count &&
        self->curve[1].count == count)
        return STATUS_OK;
    return set_error(error, ERR_INPUT, "this is not a result: its cross_coalescence is damaged");
}

static status_t add_history(curve_set_t *self, const json_t *result, const json_t *owner,
                            const char *label, error_info_t *error)
{
    curve_t curve;
    TRY(curve_read_history(&curve, result, owner, error));
    const char *job_name = document_get_text(json_object_get(result, "spec"), "name");
    const char *name = owner == result ? "" : document_get_text(owner, "name");
    const char *prefix = *job_name != '\0' ? job_name : label != nullptr ? label : "population";
    if (owner == result)
        curve_set_name(&curve, "%s", prefix);
    else if (label == nullptr)
        curve_set_name(&curve, "%s", name);
    else
        curve_set_name(&curve, "%.60s: %s", prefix, name);
    return curve_set_append(self, &curve, error);
}

status_t curve_set_add_result(curve_set_t *self, const json_t *result, const char *label,
                              const char *population, error_info_t *error)
{
    self->source_count++;
    self->result = label == nullptr ? result : nullptr;
    size_t first_curve = self->count;
    const json_t *populations = json_object_get(result, "populations");
    if (json_array_size(populations) == 0)
        return add_history(self, result, result, label, error);
    for (size_t p = 0; p < json_array_size(populations); p++) {
        const json_t *owner = json_array_get(populations, p);
        if (population == nullptr || strcmp(population, document_get_text(owner, "name")) == 0)
            TRY(add_history(self, result, owner, label, error));
    }
    if (self->count == first_curve)
        return reject_option(error, "population", "the result has no population named '%.100s'",
                             population);
    const json_t *cross = json_object_get(result, "cross_coalescence");
    if (label == nullptr && self->count == 2 && cross != nullptr)
        TRY(read_cross_rate(self, cross, error));
    return add_tree(self, result, first_curve, error);
}

shared_rates_t curve_set_get_rates(const curve_set_t *self)
{
    const curve_t *first = self->curve;
    shared_rates_t rates = {first->mutation_rate, first->generation_years};
    for (const curve_t *curve = first; curve < first + self->count; curve++) {
        if (curve->mutation_rate != first->mutation_rate)
            rates.mutation_rate = 0;
        if (curve->generation_years != first->generation_years)
            rates.generation_years = 0;
    }
    return rates;
}

void curve_set_free(curve_set_t *self)
{
    free(self->curve);
    free(self->tree);
    arena_free(&self->arena);
    *self = (curve_set_t){};
}
