/* What anyone may fetch. */
#include <string.h>

#include "service/api.h"
#include "service/assets.h"

status_t api_get_asset(request_t *request)
{
    const asset_t *asset =
        asset_find(strcmp(request->path, "/") == 0 ? "/index.html" : request->path);
    if (asset == nullptr)
        return reject(request, MHD_HTTP_NOT_FOUND, "this build has no dashboard");
    return reply_with(
        request, MHD_HTTP_OK, asset->media_type,
        MHD_create_response_from_buffer(asset->size, (void *)asset->data, MHD_RESPMEM_PERSISTENT));
}

status_t api_get_health(request_t *request)
{
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{ss ss}", "status", "ok", "version", ESCAPEMENT_VERSION));
}

static status_t print_metrics(request_t *request, const void *context, FILE *out)
{
    (void)context;
    service_t *service = request->service;
    return metrics_write(&service->metrics, &service->store, service->config->workers, out,
                         &request->error);
}

status_t api_get_metrics(request_t *request)
{
    return reply_printed(request, "text/plain; version=0.0.4; charset=utf-8", print_metrics,
                         nullptr);
}
