#include "export/curve.h"

#include <math.h>

#include "base/text.h"
#include "export/fit_summary.h"
#include "spec/document.h"

static constexpr double MIN_VALUE = 1e-30;
static constexpr double MAX_VALUE = 1e30;

bool curve_read_points(curve_t *self, const json_t *object, double minimum)
{
    self->count = json_array_size(json_object_get(object, "generations"));
    bool has_band = json_object_get(object, "lower") != nullptr;
    const char *keys[] = {"generations", "median", has_band ? "lower" : "median",
                          has_band ? "upper" : "median"};
    double *arrays[] = {self->generations, self->median, self->lower, self->upper};
    if (self->count < 2 || self->count > CURVE_MAX_POINTS)
        return false;
    for (size_t a = 0; a < 4; a++) {
        if (!document_read_numbers(json_object_get(object, keys[a]), arrays[a], self->count))
            return false;
        for (size_t k = 0; k < self->count; k++)
            if (arrays[a][k] < minimum || arrays[a][k] > MAX_VALUE)
                return false;
    }
    for (size_t k = 0; k < self->count; k++)
        if (self->generations[k] <= (k == 0 ? MIN_VALUE : self->generations[k - 1]))
            return false;
    return true;
}

status_t curve_read_history(curve_t *self, const json_t *result, const json_t *owner,
                            error_info_t *error)
{
    const json_t *spec = json_object_get(result, "spec");
    const json_t *range = json_object_get(owner, "informative_generations");
    *self = (curve_t){.informative_from_gen = document_get_number(range, "from"),
                      .informative_to_gen = document_get_number(range, "to"),
                      .mutation_rate = document_get_number(spec, "mutation_rate"),
                      .generation_years = document_get_number(spec, "generation_time")};
    bool has_rate = self->mutation_rate > 0 ||
                    document_get_number(spec, "recombination_rate") > 0 ||
                    json_object_get(spec, "genetic_map") != nullptr;
    if (!has_rate || !curve_read_points(self, json_object_get(owner, "history"), MIN_VALUE))
        return set_error(
            error, ERR_INPUT,
            "this is not a result: it needs the history and the spec of a finished job");
    if (!(self->informative_from_gen > 0 &&
          self->informative_to_gen > self->informative_from_gen)) {
        self->informative_from_gen = self->generations[0];
        self->informative_to_gen = self->generations[self->count - 1];
    }
    format_fit_summary(self->fit_summary, sizeof self->fit_summary, owner);
    return STATUS_OK;
}

void curve_set_name(curve_t *self, const char *format, ...)
{
    char name[sizeof self->name]; /* an argument may be the old name */
    va_list args;
    va_start(args, format);
    text_format(name, sizeof name, format, args);
    va_end(args);
    snprintf(self->name, sizeof self->name, "%s", name);
}

bool curve_is_informative(const curve_t *self, double t_gen)
{
    return t_gen >= self->informative_from_gen && t_gen <= self->informative_to_gen;
}

double curve_interpolate(const curve_t *self, const double *value, double t_gen)
{
    const double *time = self->generations;
    size_t next = 1;
    while (next + 1 < self->count && time[next] < t_gen)
        next++;
    double fraction = log(t_gen / time[next - 1]) / log(time[next] / time[next - 1]);
    fraction = self->is_external ? fraction >= 1 : fmin(fmax(fraction, 0), 1);
    return pow(value[next - 1], 1 - fraction) * pow(value[next], fraction);
}

double curve_get_step_start(const curve_t *self, size_t point)
{
    if (point == 0)
        return 0;
    return self->is_external ? self->generations[point]
                             : sqrt(self->generations[point - 1] * self->generations[point]);
}
