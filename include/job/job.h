/* Running a job: the one path that the command line and the daemon share. */
#pragma once

#include "stages/host.h"

/* `result` is a new reference to the result document. */
status_t job_run(const json_t *spec, const job_host_t *host, json_t **result, error_info_t *error);
