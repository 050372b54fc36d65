/* backup and verify. */
#include "store/backup.h"

#include "service_command.h"
#include "store/verify.h"

static status_t verify_state(store_t *store, const arguments_t *, error_info_t *error)
{
    verify_report_t report;
    TRY(verify_store(store, stdout, &report, error));
    printf("%zu files and %zu results checked: %zu problems\n", report.file_count,
           report.result_count, report.problem_count);
    fflush(stdout);
    if (report.problem_count > 0)
        return set_error(error, ERR_IO, "%s has damaged or missing data", store->directory.text);
    return STATUS_OK;
}

/* Verifying the copy finds the files that were skipped, and those that were damaged already. */
static status_t back_up_state(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    const char *destination = arguments_operand(arguments, 0);
    TRY(backup_write(store, destination, error));
    store_t copy;
    verify_report_t report = {};
    status_t status = store_open(&copy, destination, STORE_READER, error);
    if (status == STATUS_OK)
        status = verify_store(&copy, stderr, &report, error);
    store_close(&copy);
    if (status == STATUS_OK && report.problem_count > 0)
        return set_error(
            error, ERR_IO,
            "the backup in %s is complete, except for the damaged or missing data listed above",
            destination);
    return status;
}

static status_t run_verify(const arguments_t *arguments, error_info_t *error)
{
    return service_command_run(arguments, STORE_READER, verify_state, error);
}

static status_t run_backup(const arguments_t *arguments, error_info_t *error)
{
    return service_command_run(arguments, STORE_CLIENT, back_up_state, error);
}

const command_t backup_command = {
    .name = "backup",
    .summary = "Copy the service's state while it runs",
    .details = "DEST is a new directory. To restore it, serve with --state DEST.\n",
    .operands = "DEST --state DIR",
    .operand_count = 1,
    .flags = FLAGS(&flag_state, &flag_config),
    .run = run_backup,
};

const command_t verify_command = {
    .name = "verify",
    .summary = "Check the service's database against its files and their checksums",
    .details =
        "It changes nothing, and may run beside the service. The exit status is 0 only if no data\n"
        "are damaged or missing.\n",
    .operands = "--state DIR",
    .flags = FLAGS(&flag_state, &flag_config),
    .run = run_verify,
};
