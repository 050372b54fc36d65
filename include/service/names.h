/* Display names of datasets and jobs, and the file names of their downloads. */
#pragma once

#include "service/request.h"

typedef struct {
    char text[REQUEST_NAME_MAX + 1];
} item_name_t;

/* Sanitises and trims `text`. Returns false if nothing remains or it is over the length limit;
 * `name` then holds the truncated text. */
bool names_normalise(item_name_t *name, const char *text);

/* As names_normalise(), with ERR_INPUT for the field "name" in place of false. */
status_t names_validate(item_name_t *name, const char *text, error_info_t *error);

/* Sets Content-Disposition to a file name made of the name of the request's job, `qualifier` (a
 * region, for example, or nullptr) and `extension`. */
status_t names_set_download(request_t *request, const char *qualifier, const char *extension);
