#include "export/roh.h"

#include <string.h>

#include "base/memory.h"
#include "export/formats.h"
#include "spec/options.h"

static double get_number(const json_t *object, const char *key, size_t index)
{
    return json_number_value(json_array_get(json_object_get(object, key), index));
}

static const char *get_name(const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    return name != nullptr ? name : "";
}

static const char *get_contig_name(const json_t *roh, const json_t *runs, size_t index)
{
    json_int_t contig = json_integer_value(json_array_get(json_object_get(runs, "contig"), index));
    return get_name(json_array_get(json_object_get(roh, "contigs"), (size_t)contig));
}

static void write_runs(const json_t *roh, bool as_bed, FILE *out)
{
    if (!as_bed)
        fputs("sample\tcontig\tfrom\tto\tmedian\tlower\tupper\n", out);
    size_t index;
    const json_t *sample;
    json_array_foreach (json_object_get(roh, "samples"), index, sample) {
        const json_t *runs = json_object_get(sample, "runs");
        for (size_t r = 0; r < json_array_size(json_object_get(runs, "from")); r++) {
            if (!as_bed)
                export_write_label(get_name(sample), '\t', out);
            export_write_label(get_contig_name(roh, runs, r), '\t', out);
            fprintf(out, "%.0f\t%.0f\t", get_number(runs, "from", r) - as_bed,
                    get_number(runs, "to", r));
            if (as_bed)
                export_write_label(get_name(sample), '\n', out);
            else
                fprintf(out, "%g\t%g\t%g\n", get_number(runs, "median", r),
                        get_number(runs, "lower", r), get_number(runs, "upper", r));
        }
    }
}

static const struct {
    const char *classes, *values, *unit;
} BREAKDOWNS[] = {{"length_classes", "f_roh_by_length", "bp"},
                  {"age_classes", "f_roh_by_age", "generations"}};

static void write_samples(const json_t *roh, char separator, FILE *out)
{
    fprintf(out, "sample%cruns%cf_roh", separator, separator);
    for (size_t b = 0; b < COUNT_OF(BREAKDOWNS); b++) {
        const json_t *classes = json_object_get(roh, BREAKDOWNS[b].classes);
        for (size_t k = 0; k < json_array_size(json_object_get(classes, "from")); k++)
            fprintf(out, "%cf_roh_from_%.0f_%s", separator, get_number(classes, "from", k),
                    BREAKDOWNS[b].unit);
    }
    fputc('\n', out);
    size_t index;
    const json_t *sample;
    json_array_foreach (json_object_get(roh, "samples"), index, sample) {
        export_write_label(get_name(sample), separator, out);
        fprintf(out, "%zu%c%.5f",
                json_array_size(json_object_get(json_object_get(sample, "runs"), "from")),
                separator, json_number_value(json_object_get(sample, "f_roh")));
        for (size_t b = 0; b < COUNT_OF(BREAKDOWNS); b++)
            for (size_t k = 0; k < json_array_size(json_object_get(sample, BREAKDOWNS[b].values));
                 k++)
                fprintf(out, "%c%.5f", separator, get_number(sample, BREAKDOWNS[b].values, k));
        fputc('\n', out);
    }
}

static void write_chart(const json_t *roh, FILE *out)
{
    static const char BAR[] = "##################################################";
    fprintf(out, "%-20s %6s\n", "sample", "F_ROH");
    size_t index;
    const json_t *sample;
    json_array_foreach (json_object_get(roh, "samples"), index, sample) {
        double fraction = json_number_value(json_object_get(sample, "f_roh"));
        int width = fraction > 0 && fraction <= 1 ? (int)(fraction * (sizeof BAR - 1) + 0.5) : 0;
        fprintf(out, "%-20s %6.3f  %.*s\n", get_name(sample), fraction, width, BAR);
    }
}

status_t export_roh(const char *format, const json_t *result, FILE *out, error_info_t *error)
{
    const json_t *roh = json_object_get(result, "roh");
    if (strcmp(format, "tsv") == 0 || strcmp(format, "csv") == 0)
        write_samples(roh, format[0] == 't' ? '\t' : ',', out);
    else if (strcmp(format, "runs") == 0 || strcmp(format, "bed") == 0)
        write_runs(roh, format[0] == 'b', out);
    else if (strcmp(format, "text") == 0)
        write_chart(roh, out);
    else
        return reject_option(
            error, "format",
            "a roh result has no history to write as %.60s: use json, tsv, csv or text", format);
    return STATUS_OK;
}
