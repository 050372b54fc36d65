/* What was noticed in the data, and what was done about it. */
#pragma once

#include <stddef.h>

typedef struct {
    char code[40];          /* snake_case; users script against it */
    char message[480];      /* a sentence for a geneticist */
    const char *population; /* borrowed; nullptr if the finding is about all the data */
} finding_t;

/* Zero-initialise. Add one finding per kind of thing seen, never one per record. */
typedef struct {
    size_t count, capacity;
    finding_t *item;
    bool failed; /* an allocation failed, so a finding is missing */
} findings_t;

/* Does nothing if `self` is nullptr or already contains an identical finding. */
void findings_add(findings_t *self, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends every finding of `source`, attributed to `population` unless that is nullptr. */
void findings_append(findings_t *self, const findings_t *source, const char *population);

void findings_free(findings_t *self);
