#include "export/export.h"

#include <errno.h>
#include <string.h>

#include "export/formats.h"
#include "export/roh.h"
#include "spec/document.h"
#include "spec/options.h"

#define TSV_TYPE "text/tab-separated-values; charset=utf-8"
#define CSV_TYPE "text/csv; charset=utf-8"
#define TEXT_TYPE "text/plain; charset=utf-8"

const export_format_t export_formats[] = {
    {"json", "application/json", ".json", "The whole result", export_json, NEEDS_ONE_RESULT},
    {"tsv", TSV_TYPE, ".tsv", "The curve and its band", export_tsv, 0},
    {"csv", CSV_TYPE, ".csv", "The same, for a spreadsheet", export_csv, 0},
    {"svg", "image/svg+xml", ".svg", "A figure for a paper", export_svg, 0},
    {"methods", TEXT_TYPE, ".methods.txt", "A paragraph for a paper", export_methods,
     NEEDS_ONE_RESULT},
    {"demes", "application/yaml", ".yaml", "A demes model, for simulators", export_demes,
     NEEDS_ONE_RESULT},
    {"splits", TSV_TYPE, ".splits.tsv", "The split of every pair of populations", export_splits,
     NEEDS_ONE_RESULT | NEEDS_SPLITS},
    {"newick", TEXT_TYPE, ".nwk", "The tree of the populations", export_newick,
     NEEDS_ONE_RESULT | NEEDS_SPLITS},
    {"psmc", TEXT_TYPE, ".psmc", "As PSMC writes, for psmc_plot.pl", export_psmc,
     NEEDS_MUTATION_RATE},
    {"msmc2", TEXT_TYPE, ".final.txt", "As MSMC2 writes", export_msmc2,
     NEEDS_ONE_RESULT | NEEDS_MUTATION_RATE | NEEDS_ONE_GRID},
    {"smcpp", CSV_TYPE, ".smcpp.csv", "As SMC++'s plot command writes", export_smcpp, 0},
    {"text", TEXT_TYPE, ".chart.txt", "A chart for a terminal", export_text, 0},
    {},
};

status_t export_find(const export_format_t **format, const char *name, error_info_t *error)
{
    char names[160] = "";
    for (*format = export_formats; (*format)->name != nullptr; ++*format) {
        if (strcasecmp(name, (*format)->name) == 0)
            return STATUS_OK;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used > 0 ? ", " : "", (*format)->name);
    }
    return reject_option(error, "format", "\"%.60s\" is not one of %s", name, names);
}

bool result_has_finding(const json_t *result, const char *code)
{
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(document_get_text(json_array_get(findings, i), "code"), code) == 0)
            return true;
    return false;
}

void export_json(const curve_set_t *set, FILE *out)
{
    document_write(set->result, out);
}

void export_write_rate_clause(double mutation_rate, FILE *out)
{
    if (mutation_rate > 0)
        fprintf(out, ", at a mutation rate of %g per base per generation", mutation_rate);
}

static status_t check_requirements(const export_format_t *format, const curve_set_t *set,
                                   error_info_t *error)
{
    if ((format->requirements & NEEDS_ONE_RESULT) && set->result == nullptr)
        return reject_option(error, "format",
                             "%s takes exactly one of our results; for several, or another "
                             "program's, choose svg, tsv or csv",
                             format->name);
    for (size_t i = 0; (format->requirements & NEEDS_MUTATION_RATE) && i < set->count; i++)
        if (!(set->curve[i].mutation_rate > 0))
            return reject_option(error, "mutation_rate",
                                 "is required for the format %s, whose times are scaled by it",
                                 format->name);
    if ((format->requirements & NEEDS_SPLITS) && set->tree_count == 0)
        return reject_option(error, "format", "%s needs a fit of several populations, with splits",
                             format->name);

    /* A result with `fit` named no populations, and its `history` stands for it. */
    if ((format->requirements & NEEDS_ONE_GRID) && set->count > 1 && !set->has_cross_rate &&
        json_object_get(set->result, "fit") == nullptr)
        return reject_option(
            error, "population",
            "is required, since the format %s has room for one history or two, and "
            "the result has %zu",
            format->name, set->count);
    return STATUS_OK;
}

static status_t flush_output(FILE *out, error_info_t *error)
{
    if (fflush(out) != 0 || ferror(out))
        return set_error(error, ERR_IO, "cannot write the result: %s", strerror(errno));
    return STATUS_OK;
}

status_t export_write_set(const export_format_t *format, const curve_set_t *set, FILE *out,
                          error_info_t *error)
{
    TRY(check_requirements(format, set, error));
    format->write(set, out);
    return flush_output(out, error);
}

status_t export_write(const export_format_t *format, const json_t *result, FILE *out,
                      error_info_t *error)
{
    if (result_has_roh(result)) {
        if (format->write == export_json)
            document_write(result, out);
        else
            TRY(export_roh(format->name, result, out, error));
        return flush_output(out, error);
    }
    curve_set_t set = {};
    status_t status = curve_set_add_result(&set, result, nullptr, nullptr, error);
    if (status == STATUS_OK)
        status = export_write_set(format, &set, out, error);
    curve_set_free(&set);
    return status;
}
