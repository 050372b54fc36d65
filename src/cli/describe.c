/* inspect and schema: commands that fit nothing. */
#include "output.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "stages/inspect.h"

static status_t inspect(const arguments_t *arguments, error_info_t *error)
{
    json_t *spec = nullptr, *summary = nullptr;
    TRY(document_set(arguments->request, "datasets", json_incref(arguments->operands), error));
    TRY(spec_parse_inspection(&spec, arguments->request, error));
    json_t *inputs = spec_list_datasets(spec);
    output_t output;
    status_t status = output_open(&output, arguments_flag(arguments, "output"), inputs, error);
    if (status == STATUS_OK)
        status = inspect_files(spec, &summary, error);
    if (status == STATUS_OK)
        document_write(summary, output.stream);
    json_decref(summary);
    json_decref(inputs);
    json_decref(spec);
    return output_close(&output, status, error);
}

static status_t print_schema(const arguments_t *arguments, error_info_t *error)
{
    (void)arguments;
    json_t *schema = spec_build_schema();
    if (schema == nullptr)
        return set_memory_error(error);
    document_write(schema, stdout);
    json_decref(schema);
    return STATUS_OK;
}

const command_t inspect_command = {
    .name = "inspect",
    .summary = "Summarise genotypes, a mask or a genetic map, as JSON",
    .operands = "FILE...",
    .operand_count = 1,
    .flags = FLAGS(&flag_output),
    .uses = FOR_INSPECT,
    .run = inspect,
};

const command_t schema_command = {
    .name = "schema",
    .summary = "Print the JSON Schema of a job's options",
    .operands = "",
    .flags = FLAGS(nullptr),
    .run = print_schema,
};
