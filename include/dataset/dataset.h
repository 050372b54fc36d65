/* One file that a user brought, parsed: genotypes, a mask, a genetic map or a sample sheet. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

typedef enum { DATASET_GENOTYPES, DATASET_MASK, DATASET_MAP, DATASET_SHEET } dataset_kind_t;

typedef struct dataset dataset_t;

/* Writes the packed, versioned form, and syncs it to disk. The bytes depend on the content alone.
 * Reading them back maps the file, and checks all that later code relies on. */
status_t dataset_write(const dataset_t *self, const char *path, error_info_t *error);

dataset_kind_t dataset_get_kind(const dataset_t *self);

/* The format that the user's file had: "vcf", "bcf", "psmcfa", "bed", ... */
const char *dataset_get_format(const dataset_t *self);

typedef struct {
    size_t contig_count;
    size_t interval_count; /* of a mask, once overlaps are merged */
    double masked_bp;      /* in those intervals */
    size_t point_count;    /* of a map */
} dataset_counts_t;

dataset_counts_t dataset_get_counts(const dataset_t *self);

void dataset_free(dataset_t *self);
