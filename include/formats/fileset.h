/* Joins the files of a multi-file format, which are read and stored as separate datasets:
 *
 *   .bed + .bim + .fam      .ped + .map      .tped [+ .tfam]      .haps [+ .sample]
 *
 * They are matched by their counts of samples and variants. Where that leaves a choice, it is made
 * by the labels without their extensions. */
#pragma once

#include "base/memory.h"
#include "dataset/dataset.h"

/* Zero-initialise. */
typedef struct {
    size_t genotype_count;
    const dataset_t **genotypes;

    size_t joined_count;
    dataset_t **joined;
    arena_t arena;
} fileset_t;

/* Sets `genotypes` to `datasets` with each set of parts replaced by one dataset. A .ped's .map may
 * also be among `maps`. Rejects a part that belongs to no complete set. The inputs must outlive
 * `self`; fileset_free() is safe afterwards, whatever the status. */
status_t fileset_join(fileset_t *self, const dataset_t *const *datasets, size_t dataset_count,
                      const dataset_t *const *maps, size_t map_count, error_info_t *error);

void fileset_free(fileset_t *self);

typedef struct {
    size_t sample_count, variant_count; /* 0 if the file does not state it */
    const char *required_files;         /* a phrase, such as "its .bim and .fam" */
} fileset_part_t;

/* False if the dataset is usable alone. */
bool fileset_describe_part(const dataset_t *dataset, fileset_part_t *part);
