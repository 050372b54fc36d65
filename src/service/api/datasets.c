/* Adding and showing datasets. */
#include <string.h>

#include "service/api.h"
#include "service/assets.h"
#include "service/names.h"
#include "store/datasets.h"

#define EXAMPLE "example.vcf.gz"
#define DEFAULT_NAME "upload"

static status_t finish_upload(request_t *request, const char *given_name)
{
    item_name_t normalised;
    (void)names_normalise(&normalised, given_name); /* an overlong name is truncated */
    const char *name = normalised.text[0] != '\0' ? normalised.text : DEFAULT_NAME;
    store_id_t id;
    TRY(upload_finish(request->upload, name, request_get_stop_condition(request), &id,
                      &request->error));
    TRY(api_load_item(request, &datasets_catalogue, id.text));
    return api_reply_item(request, MHD_HTTP_CREATED, &datasets_catalogue);
}

status_t api_upload_dataset(request_t *request)
{
    const char *name = request->id[0] != '\0' ? request->id : request_get_query(request, "name");
    status_t status = finish_upload(request, name != nullptr ? name : DEFAULT_NAME);
    const char *type = request_get_header(request, "Content-Type");
    if (status == ERR_INPUT && !upload_has_lines(request->upload) && type != nullptr &&
        strcmp(type, MHD_HTTP_POST_ENCODING_FORM_URLENCODED) == 0)
        error_info_set(&request->error, "",
                       "%s. It arrived with no line breaks: curl -d strips them, so use "
                       "--data-binary @FILE",
                       request->error.message);
    return status;
}

status_t api_add_example(request_t *request)
{
    const asset_t *example = asset_find("/" EXAMPLE);
    TRY(upload_begin(&request->upload, &request->service->uploads, &request->caller, example->size,
                     &request->error));
    TRY(upload_write(request->upload, example->data, example->size, &request->error));
    return finish_upload(request, EXAMPLE);
}

status_t api_get_dataset(request_t *request)
{
    return api_reply_item(request, MHD_HTTP_OK, &datasets_catalogue);
}
