/* export and rescale: saved results, and other programs' files, written in another format. */
#include <stdlib.h>
#include <string.h>

#include "export/external.h"
#include "export/roh.h"
#include "output.h"
#include "spec/document.h"
#include "spec/options.h"

static constexpr size_t MAX_EXTERNAL_BYTES = 50 << 20;

static const flag_t flag_rate = {"mutation_rate", 0, "X",
                                 "Rescale to this rate, per base per generation."};
static const flag_t flag_years = {"generation_time", 0, "X", "Years in a generation."};
static const flag_t flag_population = {"population", 0, "NAME", "Export only this population."};
static const flag_t flag_bin_size = {"bin_size", 0, "N",
                                     "Bases in a bin of a .psmc file, if not the usual 100."};
static const flag_t flag_smcpp_years = {
    "smcpp_generation_time", 0, "X",
    "The unit of time in an SMC++ CSV: as given to smc++ plot -g, or 1 for generations."};

/* One operand: `result` if it is JSON, and otherwise `text`. */
typedef struct {
    json_t *result;
    char *text;
    char label[NAME_MAX + 1];
} source_t;

/* The file's name without its directory and extension. */
static void set_label(source_t *self, const char *path)
{
    const char *slash = strrchr(path, '/');
    snprintf(self->label, sizeof self->label, "%s", slash != nullptr ? slash + 1 : path);
    char *extension = strstr(self->label, ".final.txt");
    extension = extension != nullptr ? extension : strrchr(self->label, '.');
    if (extension != nullptr && extension != self->label)
        *extension = '\0';
}

static status_t read_source(source_t *self, FILE *in, const char *path, error_info_t *error)
{
    char first = '\0';
    if (fscanf(in, " %c", &first) == 1)
        ungetc((unsigned char)first, in);
    if (first == '{' || first == '[' || first == '\0')
        return document_read(&self->result, in, path, error);
    self->text = malloc(MAX_EXTERNAL_BYTES + 1);
    if (self->text == nullptr)
        return set_memory_error(error);
    size_t size = fread(self->text, 1, MAX_EXTERNAL_BYTES, in);
    self->text[size] = '\0';
    if (!feof(in))
        return set_error(
            error, ERR_INPUT,
            "%s is not JSON, and is larger than the %zu MB of another program's result", path,
            MAX_EXTERNAL_BYTES >> 20);
    return STATUS_OK;
}

static status_t load_source(source_t *self, const char *path, const json_t *flags,
                            error_info_t *error)
{
    set_label(self, path);
    FILE *in = nullptr;
    TRY(document_open_input(&in, path, error));
    status_t status = read_source(self, in, path, error);
    fclose(in);
    TRY(status);
    if (self->result == nullptr || result_has_roh(self->result))
        return STATUS_OK;
    status = result_rescale_to(self->result, flags, error);
    return status == ERR_INPUT && error->field[0] == '\0'
               ? set_error(error, status, "%s: %s", path, error->message)
               : status;
}

/* Parses the flag, if it was given, with the range of the job option `like`. */
static status_t read_number(const arguments_t *arguments, const flag_t *flag, const char *like,
                            double *value, error_info_t *error)
{
    json_t *parsed = nullptr;
    TRY(arguments_parse_flag(arguments, flag, like, &parsed, error));
    if (parsed != nullptr)
        *value = json_number_value(parsed);
    json_decref(parsed);
    return STATUS_OK;
}

/* Other programs' files take the rates of the first of our results, unless flags give them. */
static status_t choose_units(external_units_t *units, const arguments_t *arguments,
                             const source_t *source, size_t count, error_info_t *error)
{
    size_t first = 0;
    while (first + 1 < count && source[first].result == nullptr)
        first++;
    const json_t *spec = json_object_get(source[first].result, "spec");
    *units = (external_units_t){.mutation_rate = document_get_number(spec, "mutation_rate"),
                                .generation_years = document_get_number(spec, "generation_time")};
    TRY(read_number(arguments, &flag_rate, "mutation_rate", &units->mutation_rate, error));
    TRY(read_number(arguments, &flag_years, "generation_time", &units->generation_years, error));
    TRY(read_number(arguments, &flag_bin_size, "bin_size", &units->psmc_bin_bp, error));
    return read_number(arguments, &flag_smcpp_years, "generation_time",
                       &units->smcpp_generation_years, error);
}

static status_t write_sources(source_t *source, curve_set_t *set, const arguments_t *arguments,
                              const export_format_t *format, FILE *out, error_info_t *error)
{
    size_t count = json_array_size(arguments->operands);
    for (size_t i = 0; i < count; i++)
        TRY(load_source(&source[i], arguments_operand(arguments, i), arguments->flags, error));
    if (count == 1 && result_has_roh(source->result))
        return export_write(format, source->result, out, error);
    external_units_t units;
    TRY(choose_units(&units, arguments, source, count, error));
    for (size_t i = 0; i < count; i++) {
        status_t status =
            source[i].result == nullptr
                ? external_add_curves(set, source[i].text, source[i].label, &units, error)
                : curve_set_add_result(set, source[i].result, count > 1 ? source[i].label : nullptr,
                                       arguments_flag(arguments, flag_population.name), error);
        if (status != STATUS_OK)
            return error->field[0] != '\0'
                       ? status
                       : set_error(error, status, "%s: %s", arguments_operand(arguments, i),
                                   error->message);
    }
    return export_write_set(format, set, out, error);
}

static status_t export_files(const arguments_t *arguments, error_info_t *error)
{
    const export_format_t *format = nullptr;
    TRY(output_format(&format, arguments, error));
    size_t count = json_array_size(arguments->operands);
    source_t *source = calloc(count, sizeof *source);
    if (source == nullptr)
        return set_memory_error(error);
    output_t output;
    curve_set_t set = {};
    status_t status =
        output_open(&output, arguments_flag(arguments, "output"), arguments->operands, error);
    if (status == STATUS_OK)
        status = write_sources(source, &set, arguments, format, output.stream, error);
    curve_set_free(&set);
    for (size_t i = 0; i < count; i++) {
        json_decref(source[i].result);
        free(source[i].text);
    }
    free(source);
    return output_close(&output, status, error);
}

const command_t export_command = {
    .name = "export",
    .summary = "Write results as a table, a figure or another program's file",
    .operands = "RESULT...",
    .operand_count = 1,
    .flags = FLAGS(&flag_output, &flag_format, &flag_rate, &flag_years, &flag_population,
                   &flag_bin_size, &flag_smcpp_years),
    .run = export_files,
};

const command_t rescale_command = {
    .name = "rescale",
    .summary = "Bring a result to another mutation rate or generation time",
    .operands = "RESULT",
    .operand_count = 1,
    .flags = FLAGS(&flag_rate, &flag_years, &flag_output, &flag_format),
    .run = export_files,
};
