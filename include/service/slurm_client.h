/* Slurm's commands. Slurm knows a job by the name of its directory, so there is no id to parse, or
 * to lose in a crash. */
#pragma once

#include "service/executor.h"

#define SLURM_JOB_PREFIX "escapement-"
#define SLURM_SCRIPT_FILE "run.sh"
#define SLURM_LOG_FILE "slurm.log"

typedef struct {
    const config_t *config;
    char name[sizeof SLURM_JOB_PREFIX + sizeof(store_id_t)];
    path_t directory;
    stop_condition_t stop; /* interrupts a command */
} slurm_job_t;

slurm_job_t slurm_job_create(const config_t *config, const char *id, stop_condition_t stop);

/* Runs the directory's SLURM_SCRIPT_FILE with `arguments`, which ends with nullptr. */
status_t slurm_job_submit(const slurm_job_t *self, uint64_t memory_bytes,
                          const char *const *arguments, error_info_t *error);

/* `is_listed` is whether the job is pending or running. */
status_t slurm_job_query(const slurm_job_t *self, bool *is_listed, error_info_t *error);

/* Cancels the job and removes its directory. If cancelling fails, the empty directory remains as a
 * reminder to try again. */
void slurm_job_release(const slurm_job_t *self);

/* This program's path on the nodes. */
status_t slurm_find_program(const config_t *config, path_t *program, error_info_t *error);

/* The executor's open(). */
status_t slurm_start_up(const executor_start_t *start, error_info_t *error);
