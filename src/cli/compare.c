/* compare: the change in size between two times of a saved result. */
#include "output.h"
#include "spec/document.h"
#include "spec/options.h"
#include "stages/history.h"

static const flag_t flag_times = {"times", 0, "T1,T2", "Two times, in generations ago."};

static status_t read_times(const arguments_t *arguments, double t_gen[2], error_info_t *error)
{
    json_t *times = nullptr;
    TRY(arguments_parse_flag(arguments, &flag_times, "compare_times", &times, error));
    bool is_pair = document_read_numbers(times, t_gen, 2);
    json_decref(times);
    return is_pair ? STATUS_OK
                   : reject_option(error, flag_times.name, "needs two times, as in 500,5000");
}

static status_t compare_sizes(const arguments_t *arguments, error_info_t *error)
{
    double t_gen[2];
    json_t *result = nullptr, *comparison = nullptr;
    TRY(read_times(arguments, t_gen, error));
    TRY(document_load(&result, arguments_operand(arguments, 0), error));
    status_t status =
        history_compare(&comparison, json_object_get(result, "history"), t_gen[0], t_gen[1], error);
    if (status == STATUS_OK)
        document_write(comparison, stdout);
    json_decref(comparison);
    json_decref(result);
    return status;
}

const command_t compare_command = {
    .name = "compare",
    .summary = "Give the probability that the size fell or rose between two times",
    .operands = "RESULT",
    .operand_count = 1,
    .flags = FLAGS(&flag_times),
    .run = compare_sizes,
};
