/* Finding contigs and samples by name. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NAME_NONE UINT32_MAX

/* Zero-initialise. */
typedef struct {
    void *table;
} names_t;

/* Copies the name. False if memory ran out. */
bool names_set(names_t *self, const char *name, uint32_t number);

/* The name's number, or NAME_NONE. */
uint32_t names_find(const names_t *self, const char *name);

/* The part of a contig's name that all its spellings share: "1" for "chr1", "MT" for "chrM". */
const char *names_plain_contig(const char *name);

void names_free(names_t *self);
