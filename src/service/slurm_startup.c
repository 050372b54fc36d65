/* What the Slurm executor checks and cleans up when the daemon starts. */
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/clock.h"
#include "service/log.h"
#include "service/slurm_client.h"

#define PROBE_FILE "probe"

static constexpr double PROBE_TIMEOUT_S = 5; /* a busy cluster must not delay the start */
static constexpr int PROBE_POLL_MS = 50;
static constexpr uint64_t PROBE_MEMORY_BYTES = 128 << 20;

/* Writes the name that the node has for our uid, and the version of the program there. */
static const char probe_script[] =
    "#!/bin/sh\n"
    "echo \"$(id -un)\" \"$(\"$1\" --version)\" >" PROBE_FILE ".new\n"
    "mv " PROBE_FILE ".new " PROBE_FILE "\n";

static status_t check_directory(const slurm_job_t *probe, error_info_t *error)
{
    const char *directory = probe->config->slurm_directory;
    path_t script = path_join(probe->directory.text, SLURM_SCRIPT_FILE);
    struct stat file;
    if (files_make_directory(probe->directory.text, error) != STATUS_OK ||
        files_write(script.text, probe_script, error) != STATUS_OK || stat(script.text, &file) != 0)
        return set_error(
            error, ERR_INPUT,
            "slurm_directory is not writable (%s). Under systemd, run `systemctl edit escapement` "
            "and "
            "add ReadWritePaths=%s, and for a path under /home also ProtectHome=read-only",
            error->message, directory);
    if (file.st_uid != geteuid())
        return set_error(error, ERR_INPUT,
                         "a new file in %s is owned by uid %u, expected %u: the service's user "
                         "needs the same uid "
                         "here, on the file server and on the nodes",
                         directory, file.st_uid, geteuid());
    return STATUS_OK;
}

/* `report` is what probe_script wrote. `id` prints the number if the node has no name for it. */
static status_t check_probe_report(const char *report, const char *program, error_info_t *error)
{
    const struct passwd *account = getpwuid(geteuid());
    int name_length = (int)strcspn(report, " ");
    if (account != nullptr && (strlen(account->pw_name) != (size_t)name_length ||
                               strncmp(report, account->pw_name, (size_t)name_length) != 0)) {
        if (strspn(report, "0123456789") < (size_t)name_length)
            return set_error(
                error, ERR_INPUT,
                "uid %u is %s here but %.*s on a node, who could read every job's inputs: run the "
                "service as a user who has the same uid on the nodes",
                geteuid(), account->pw_name, name_length, report);
        log_line("warning: a node has no user with uid %u, which is %s here", geteuid(),
                 account->pw_name);
    }
    if (strcmp(report + name_length, " escapement " ESCAPEMENT_VERSION "\n") != 0)
        log_line("warning: %s on a node is missing or is not version " ESCAPEMENT_VERSION
                 ": set slurm_program",
                 program);
    return STATUS_OK;
}

static bool is_past(const void *deadline_s)
{
    return clock_get_seconds() > *(const double *)deadline_s;
}

/* Fails only on evidence from a node: a cluster that is busy or down must not stop the service. */
static status_t run_probe(const slurm_job_t *probe, error_info_t *error)
{
    path_t program, report_path = path_join(probe->directory.text, PROBE_FILE);
    TRY(slurm_find_program(probe->config, &program, error));
    status_t status =
        slurm_job_submit(probe, PROBE_MEMORY_BYTES, (const char *[]){program.text, nullptr}, error);
    if (status == ERR_INTERNAL) /* sbatch is not installed */
        return status;
    char *report = nullptr;
    if (status == ERR_IO) {
        log_line("warning: the nodes were not checked: %s", error->message);
        return STATUS_OK;
    }
    while (files_read(report_path.text, &report, error) != STATUS_OK &&
           !stop_condition_is_set(probe->stop))
        poll(nullptr, 0, PROBE_POLL_MS);
    if (report == nullptr)
        log_line("warning: the nodes were not checked: no test job answered within %g s. Either "
                 "the cluster is "
                 "busy, or its nodes cannot write to %s as uid %u",
                 PROBE_TIMEOUT_S, probe->config->slurm_directory, geteuid());
    status = report == nullptr ? STATUS_OK : check_probe_report(report, program.text, error);
    free(report);
    return status;
}

/* Cancelling gets a timeout of its own, for the same reason as the probe. */
static void release_with_timeout(const config_t *config, const char *id)
{
    double deadline_s = clock_get_seconds() + PROBE_TIMEOUT_S;
    slurm_job_t job = slurm_job_create(config, id, (stop_condition_t){is_past, &deadline_s});
    slurm_job_release(&job);
}

static void release_if_ended(void *context, const char *name)
{
    const executor_start_t *start = context;
    if (strncmp(name, SLURM_JOB_PREFIX, strlen(SLURM_JOB_PREFIX)) != 0)
        return;
    const char *id = name + strlen(SLURM_JOB_PREFIX);
    if (strlen(id) == sizeof(store_id_t) - 1 && !start->is_queued(start->context, id))
        release_with_timeout(start->config, id);
}

status_t slurm_start_up(const executor_start_t *start, error_info_t *error)
{
    const config_t *config = start->config;
    if (config->slurm_directory == nullptr || config->slurm_directory[0] != '/')
        return set_error(
            error, ERR_INPUT,
            "executor = slurm needs slurm_directory, an absolute path that nodes share");
    files_for_each(config->slurm_directory, release_if_ended, (void *)start);

    store_id_t probe_id = store_new_id();
    double deadline_s = clock_get_seconds() + PROBE_TIMEOUT_S;
    slurm_job_t probe =
        slurm_job_create(config, probe_id.text, (stop_condition_t){is_past, &deadline_s});
    status_t status = check_directory(&probe, error);
    if (status == STATUS_OK)
        status = run_probe(&probe, error);
    release_with_timeout(config, probe_id.text);
    return status;
}
