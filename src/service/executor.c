#include "service/executor.h"

#include <string.h>

static status_t run_in_child(const job_execution_t *execution, json_t **result, error_info_t *error)
{
    task_t *task = execution->task;
    job_process_t *process = task->process;
    task->process = nullptr;
    job_process_request_t request = {
        execution->store, execution->config,       &task->owner,
        task->spec,       execution->thread_count, stop_condition_from_flag(&task->stop)};
    status_t status = process != nullptr
                          ? STATUS_OK
                          : job_process_start(&process, &request, &(job_cost_t){}, error);
    if (status == STATUS_OK)
        status = job_process_finish(process, task, result, execution->table_path, error);
    job_process_free(process);
    return status;
}

const executor_t pool_executor = {.name = "pool", .run = run_in_child};

status_t executor_find(const executor_t **executor, const char *name, error_info_t *error)
{
    const executor_t *const executors[] = {&pool_executor, &slurm_executor};
    for (size_t i = 0; i < COUNT_OF(executors); i++) {
        *executor = executors[i];
        if (strcmp(executors[i]->name, name) == 0)
            return STATUS_OK;
    }
    return set_error(error, ERR_INPUT, "executor must be pool or slurm, not \"%s\"", name);
}
