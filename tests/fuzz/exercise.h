/* What the fuzz targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "cohort/cohort.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The dataset in these bytes, or nullptr if they are refused. */
dataset_t *exercise_read(const void *bytes, size_t size);

/* A small VCF, read once. */
const dataset_t *exercise_genotypes(void);

/* Builds the cohort, if the request is accepted, and aborts unless its tracks are sound. */
void exercise_cohort(const cohort_request_t *request);

/* Uses the dataset as what it is: genotypes, a mask or a map. It must also survive packing. */
void exercise_dataset(const dataset_t *data);
