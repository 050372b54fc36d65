/* From a stream of bytes to a dataset: to disk, through a parser in a child process, and into the
 * store. Memory does not grow with the upload, and nothing is left of one that fails. */
#pragma once

#include "service/config.h"
#include "service/slots.h"

typedef struct upload upload_t;

/* The uploads under way. */
typedef struct {
    store_t *store;
    const config_t *config;
    slots_t parsers;
    pthread_mutex_t lock;
    upload_t *first;
} uploads_t;

void uploads_init(uploads_t *self, store_t *store, const config_t *config);

/* ERR_LIMIT unless the user may store `bytes` more, counting their uploads under way. */
status_t uploads_check_quota(uploads_t *self, const char *user, uint64_t bytes,
                             error_info_t *error);

/* `declared_bytes` is 0 if unknown. upload_free() takes whatever this leaves, nullptr included. */
status_t upload_begin(upload_t **out, uploads_t *uploads, const user_t *owner,
                      uint64_t declared_bytes, error_info_t *error);
status_t upload_write(upload_t *self, const void *data, size_t size, error_info_t *error);

/* Parses and stores it, unless `stop` is set first. */
status_t upload_finish(upload_t *self, const char *name, stop_condition_t stop, store_id_t *id,
                       error_info_t *error);
void upload_free(upload_t *self);

/* Whether it contains a newline. */
bool upload_has_lines(const upload_t *self);
