#include "base/monitor.h"

status_t monitor_progress(const monitor_t *self, const char *stage, double fraction,
                          error_info_t *error)
{
    if (self == nullptr)
        return STATUS_OK;
    if (self->cancelled != nullptr && self->cancelled(self->context))
        return set_error(error, ERR_CANCELLED, "the job was cancelled");
    if (self->progress != nullptr)
        self->progress(self->context, stage, fraction);
    return STATUS_OK;
}

void monitor_trace(const monitor_t *self, const trace_point_t *point)
{
    if (self != nullptr && self->trace != nullptr)
        self->trace(self->context, point);
}
