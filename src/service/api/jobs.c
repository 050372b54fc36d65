/* Watching and stopping a job. */
#include <math.h>

#include "service/access.h"
#include "service/api.h"
#include "service/clock.h"
#include "store/results.h"

static constexpr double MAX_WAIT_S = 3600;
static constexpr double STOP_CHECK_S = 0.25;

static void wait_for_end(const request_t *request, double seconds)
{
    task_t *task = scheduler_find(request->service->scheduler, request->id);
    double deadline = clock_get_seconds() + seconds;
    while (task != nullptr &&
           !task_wait(task, fmin(deadline - clock_get_seconds(), STOP_CHECK_S)) &&
           clock_get_seconds() < deadline &&
           !stop_condition_is_set(request_get_stop_condition(request)))
        continue;
    task_release(task);
}

status_t api_wait_for_job(request_t *request)
{
    double seconds = 0;
    TRY(request_get_number(request, "wait", 0, MAX_WAIT_S, &seconds));
    if (seconds == 0 || jobs_has_ended(request->item))
        return STATUS_OK;
    TRY(request_begin_stream(request));
    wait_for_end(request, seconds);
    TRY(access_recheck(request));
    return api_load_item(request, &jobs_catalogue, request->id);
}

status_t api_get_job(request_t *request)
{
    TRY(api_wait_for_job(request));
    return api_reply_item(request, MHD_HTTP_OK, &jobs_catalogue);
}

status_t api_cancel_job(request_t *request)
{
    TRY(scheduler_cancel(request->service->scheduler, request->id, &request->error));
    TRY(api_load_item(request, &jobs_catalogue, request->id));
    return api_reply_item(request, MHD_HTTP_OK, &jobs_catalogue);
}

status_t api_delete_job(request_t *request)
{
    if (!jobs_has_ended(request->item))
        TRY(scheduler_cancel(request->service->scheduler, request->id, &request->error));
    return api_delete_item(request);
}

status_t api_get_trace(request_t *request)
{
    service_t *service = request->service;
    double offset = 0;
    TRY(request_get_number(request, "offset", 0, INT32_MAX, &offset));
    TRY(request_acquire_reader_slot(request));
    task_t *task =
        jobs_has_ended(request->item) ? nullptr : scheduler_find(service->scheduler, request->id);
    json_t *trace = nullptr;
    if (task == nullptr)
        TRY(results_get_trace(&service->store, request->id, (size_t)offset, &trace,
                              &request->error));
    else
        trace = task_get_trace(task, (size_t)offset);
    json_t *curves = task == nullptr ? json_array() : task_get_curves(task);
    task_release(task);
    return reply_json(request, MHD_HTTP_OK, json_pack("{so so}", "trace", trace, "curves", curves));
}
