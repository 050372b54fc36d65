/* How a call fails: a status for the program, and a sentence for the user. */
#pragma once

typedef enum [[nodiscard]] {
    STATUS_OK,
    ERR_INPUT,     /* the user can correct it: exit 2, or HTTP 4xx */
    ERR_LIMIT,     /* the input passes a stated limit: exit 2, or HTTP 4xx */
    ERR_CANCELLED, /* the monitor asked to stop */
    ERR_MEMORY,
    ERR_IO,
    ERR_INTERNAL,
} status_t;

typedef struct {
    char field[48];    /* the job option at fault, or "" */
    char message[640]; /* names the file, line or field, and what to do */
} error_info_t;

void error_info_set(error_info_t *self, const char *field, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fill `error` and evaluate to `status`. Macros, so that static analysis sees the value. */
#define set_error(error, status, ...) (error_info_set(error, "", __VA_ARGS__), (status))
#define set_field_error(error, status, field, ...)                                                 \
    (error_info_set(error, field, __VA_ARGS__), (status))
#define set_memory_error(error) set_error(error, ERR_MEMORY, "out of memory in %s", __func__)

/* Passes a failure up. For functions that hold nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        status_t tried = (call);                                                                   \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)
