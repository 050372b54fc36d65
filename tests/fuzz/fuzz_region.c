/* The `region` option. */
#include <stdlib.h>
#include <string.h>

#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const dataset_t *genotypes = exercise_genotypes();
    char *region = strndup((const char *)bytes, size);
    exercise_cohort(
        &(cohort_request_t){.genotype_count = 1, .genotypes = &genotypes, .region = region});
    free(region);
    return 0;
}
