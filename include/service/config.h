/* The service's settings. One table gives the file's keys, the flags and their help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"
#include "base/status.h"

/* docs/administration.md explains each. A string that is not set is nullptr. */
typedef struct {
    const char *state, *listen;
    const char *tls_certificate, *tls_key, *public_url;
    bool behind_proxy;
    uint64_t workers, worker_nice, idle_timeout_s, header_timeout_s;
    uint64_t max_upload_bytes, max_decompressed_bytes, max_disk_bytes, max_job_memory_bytes;
    uint64_t max_job_seconds, max_queued_jobs, max_requests_per_user, max_connections_per_address;
    const char *executor, *slurm_directory, *slurm_program, *slurm_options;
    uint64_t slurm_retries, slurm_timeout_s;
    arena_t strings;
} config_t;

typedef enum {
    SETTING_TEXT,
    SETTING_FLAGS,
    SETTING_SWITCH,
    SETTING_COUNT,
    SETTING_SIZE
} setting_type_t;

typedef struct {
    const char *key;
    setting_type_t type;
    size_t offset;
    const char
        *default_value; /* nullptr if it has no default, or one that depends on the machine */
    uint64_t minimum, maximum; /* of a count */
    const char *help;
} setting_t;

/* Ends with an entry whose key is nullptr. */
extern const setting_t config_settings[];

/* Sets the defaults. config_free() is safe afterwards, whatever the result. */
status_t config_init(config_t *self, error_info_t *error);
void config_free(config_t *self);

status_t config_set(config_t *self, const char *key, const char *value, error_info_t *error);

/* Reads `key = value` lines, which may end in LF, CRLF or CR. */
status_t config_read(config_t *self, const char *path, error_info_t *error);

/* Checks that the settings agree, and fills in the defaults that depend on the machine. */
status_t config_finish(config_t *self, error_info_t *error);

/* A number of bytes as the file would give it, such as "1.5G". */
typedef struct {
    char text[24];
} size_text_t;

size_text_t config_format_size(uint64_t bytes);
