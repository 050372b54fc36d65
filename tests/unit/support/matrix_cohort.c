#include "support/matrix_cohort.h"

#include <stdlib.h>

#include "formats/matrix.h"

/* A cohort borrows its dataset, so each dataset is retained until the test program exits. */
static dataset_t **datasets;
static size_t dataset_count, dataset_capacity;

static void retain_dataset(dataset_t *dataset)
{
    if (!array_reserve(&datasets, &dataset_capacity, dataset_count + 1))
        abort();
    datasets[dataset_count++] = dataset;
}

status_t cohort_from_matrix(cohort_t *self, size_t haplotype_count, size_t site_count,
                            const uint8_t *matrix, const uint32_t *position, uint32_t length_bp,
                            error_info_t *error)
{
    *self = (cohort_t){};
    builder_t builder = {.data.head.format = FORMAT_MATRIX};
    dataset_t *data = nullptr;
    matrix_t whole = {haplotype_count, site_count, matrix, position, length_bp};
    status_t status = matrix_store(&whole, &builder, error);
    if (status == STATUS_OK)
        status = builder_finish(&builder, &data, error);
    builder_free(&builder);
    cohort_request_t request = {.genotype_count = 1, .genotypes = (const dataset_t *[]){data}};
    if (status == STATUS_OK)
        status = cohort_build(self, &request, nullptr, error);
    retain_dataset(data);
    return status;
}
