#include "export/external.h"

#include <string.h>

#include "export/formats.h"
#include "formats/fields.h"
#include "spec/options.h"

static constexpr int MAX_FIELDS = 8;
static constexpr int MAX_MSMC_CURVES = 2;

/* A log axis has no zero, and the last step has no end: each is extended by this factor. */
static constexpr double END_STEP_RATIO = 2;

typedef struct {
    char *rest;
    size_t field_count;
    char *field[MAX_FIELDS];
} row_reader_t;

static bool read_row(row_reader_t *self, char separator)
{
    while (self->rest != nullptr) {
        char *line = strsep(&self->rest, "\r\n");
        fields_t fields;
        if (fields_init(&fields, line, strlen(line), separator)) {
            self->field_count = fields_split(&fields, self->field, MAX_FIELDS);
            return true;
        }
    }
    return false;
}

static double get_number(const row_reader_t *self, size_t index)
{
    double value;
    return index < self->field_count && field_parse_number(self->field[index], &value) ? value
                                                                                       : NAN;
}

/* Steps of equal size are merged, and those of infinite size, from a rate of 0, are skipped. */
static status_t append_step(curve_t *curve, double start_gen, double size, error_info_t *error)
{
    double previous_gen = curve->count > 0 ? curve->generations[curve->count - 1] : 0;
    if (!(start_gen >= previous_gen && isfinite(start_gen) && size > 0))
        return set_error(error, ERR_INPUT, "its times or sizes are missing or out of order");
    if (isinf(size) || (curve->count > 1 && size == curve->median[curve->count - 1]))
        return STATUS_OK;
    curve->count -= curve->count > 0 && start_gen == previous_gen;
    if (curve->count + 1 == CURVE_MAX_POINTS)
        return set_error(error, ERR_LIMIT, "a curve may have at most %d steps",
                         CURVE_MAX_POINTS - 1);
    curve->generations[curve->count] = start_gen;
    curve->median[curve->count++] = size;
    return STATUS_OK;
}

static status_t finish_curve(curve_set_t *set, curve_t *curve, const external_units_t *units,
                             error_info_t *error)
{
    size_t count = curve->count;
    if (count < 2)
        return set_error(error, ERR_INPUT, "it has fewer than two time steps");
    if (curve->generations[0] == 0)
        curve->generations[0] = curve->generations[1] / END_STEP_RATIO;
    curve->generations[count] = END_STEP_RATIO * curve->generations[count - 1];
    curve->median[count] = curve->median[count - 1];
    curve->count++;
    memcpy(curve->lower, curve->median, sizeof curve->median);
    memcpy(curve->upper, curve->median, sizeof curve->median);
    curve->is_external = true;
    curve->informative_from_gen = curve->generations[0];
    curve->informative_to_gen = curve->generations[count];
    curve->mutation_rate = units->mutation_rate;
    curve->generation_years = units->generation_years;
    return curve_set_append(set, curve, error);
}

/* The last complete round of the first run; later runs are bootstrap replicates. Our own export has
 * a run for each population, each after a comment that names it. */
static status_t add_psmc(curve_set_t *set, row_reader_t *rows, const char *label,
                         const external_units_t *units, error_info_t *error)
{
    double bin_rate =
        units->mutation_rate * (units->psmc_bin_bp > 0 ? units->psmc_bin_bp : PSMC_BIN_BP);
    bool is_ours = strstr(rows->rest, "fitted by Escapement") != nullptr;
    double n0 = NAN;
    curve_t round = {}, complete = {};
    while (read_row(rows, '\t')) {
        const char *tag = rows->field[0];
        if (strcmp(tag, "RD") == 0 && complete.count > 0 && is_ours)
            TRY(finish_curve(set, &complete, units, error));
        else if (strcmp(tag, "RD") == 0 && complete.count > 0 && get_number(rows, 1) == 0)
            break;
        if (strcmp(tag, "RD") == 0)
            round.count = 0;
        else if (strcmp(tag, "TR") == 0)
            n0 = get_number(rows, 1) / (4 * bin_rate);
        else if (strcmp(tag, "RS") == 0)
            TRY(append_step(&round, 2 * n0 * get_number(rows, 2), n0 * get_number(rows, 3), error));
        else if (strcmp(tag, "//") == 0)
            complete = round;
        curve_set_name(&complete, "%.110s (PSMC)", label);
    }
    return finish_curve(set, &complete, units, error);
}

/* One history, or the two of a combined file. */
static status_t add_msmc(curve_set_t *set, row_reader_t *rows, const char *label,
                         const external_units_t *units, error_info_t *error)
{
    static const char *const rates[][2] = {
        {"lambda", ""}, {"lambda_00", ", first"}, {"lambda_11", ", second"}};
    curve_t curve[MAX_MSMC_CURVES] = {};
    size_t column[MAX_MSMC_CURVES], count = 0;
    read_row(rows, '\0');
    for (size_t k = 0; k < rows->field_count; k++)
        for (size_t r = 0; r < COUNT_OF(rates) && count < MAX_MSMC_CURVES; r++)
            if (strcmp(rows->field[k], rates[r][0]) == 0) {
                curve_set_name(&curve[count], "%.100s%s (MSMC2)", label, rates[r][1]);
                column[count++] = k;
            }
    if (count == 0)
        return set_error(error, ERR_INPUT, "it has no column lambda or lambda_00");
    while (read_row(rows, '\0'))
        for (size_t c = 0; c < count; c++)
            TRY(append_step(&curve[c], get_number(rows, 1) / units->mutation_rate,
                            1 / (2 * units->mutation_rate * get_number(rows, column[c])), error));
    for (size_t c = 0; c < count; c++)
        TRY(finish_curve(set, &curve[c], units, error));
    return STATUS_OK;
}

/* Columns: label, x, y, plot_type, plot_num. Each label and number is one history. */
static status_t add_smcpp(curve_set_t *set, row_reader_t *rows, external_units_t units,
                          error_info_t *error)
{
    if (!(units.smcpp_generation_years > 0))
        return reject_option(error, "smcpp_generation_time",
                             "is required, since SMC++'s CSV does not say whether its times are "
                             "years: give the value of smc++ plot -g, or 1 for generations");
    if (units.smcpp_generation_years != 1)
        units.generation_years = units.smcpp_generation_years;
    curve_t curve = {};
    const char *label = "";
    double plot_number = 0;
    for (read_row(rows, ','); read_row(rows, ',');) {
        if (curve.count > 0 &&
            (strcmp(label, rows->field[0]) != 0 || plot_number != get_number(rows, 4))) {
            TRY(finish_curve(set, &curve, &units, error));
            curve.count = 0;
        }
        label = rows->field[0];
        plot_number = get_number(rows, 4);
        curve_set_name(&curve, "%.110s (SMC++)", label);
        TRY(append_step(&curve, get_number(rows, 1) / units.smcpp_generation_years,
                        get_number(rows, 2), error));
    }
    return finish_curve(set, &curve, &units, error);
}

status_t external_add_curves(curve_set_t *set, char *text, const char *label,
                             const external_units_t *units, error_info_t *error)
{
    set->source_count++;
    row_reader_t rows = {.rest = text};
    if (strstr(text, "plot_type") != nullptr)
        return add_smcpp(set, &rows, *units, error);
    bool is_msmc = strstr(text, "left_time_boundary") != nullptr;
    if (!is_msmc && strstr(text, "\nRS\t") == nullptr)
        return set_error(error, ERR_INPUT,
                         "it is not JSON of a result, a .psmc file, an MSMC2 .final.txt, or the "
                         "CSV of smc++ plot --csv");
    if (!(units->mutation_rate > 0))
        return reject_option(
            error, "mutation_rate",
            "is required to scale %.100s, unless a result in the same export has one", label);
    return is_msmc ? add_msmc(set, &rows, label, units, error)
                   : add_psmc(set, &rows, label, units, error);
}
