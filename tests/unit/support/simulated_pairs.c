#include "support/simulated_pairs.h"

#include <stdlib.h>

#include "base/rng.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

/* Below the TMRCA the detached lineage meets two lineages, and rejoins its own half the time. */
static double draw_next_tmrca(rng_t *rng, double tmrca)
{
    double time = tmrca * rng_uniform(rng) + rng_exponential(rng) / 2;
    if (time >= tmrca)
        return tmrca + rng_exponential(rng);
    return rng_uniform(rng) < 0.5 ? tmrca : time;
}

cohort_t simulate_diploid(size_t site_count, uint64_t seed)
{
    rng_t rng = rng_stream(seed, 0);
    uint32_t *position = calloc(site_count, sizeof *position);
    uint8_t *matrix = calloc(2, site_count);
    if (position == nullptr || matrix == nullptr)
        abort();
    double tmrca = rng_exponential(&rng), position_bp = 0;
    for (size_t site = 0; site < site_count;) {
        position_bp += SIMULATED_UNIT_BP * rng_exponential(&rng) / (tmrca * (1 + SIMULATED_RHO));
        if (rng_uniform(&rng) * (1 + SIMULATED_RHO) < SIMULATED_RHO) {
            tmrca = draw_next_tmrca(&rng, tmrca);
        } else if (site == 0 || (uint32_t)position_bp + 1 > position[site - 1]) {
            position[site] = (uint32_t)position_bp + 1;
            matrix[site++] = 1;
        }
    }
    cohort_t cohort;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2, site_count, matrix, position,
                                 (uint32_t)position_bp + 1, &error),
              &error);
    free(position);
    free(matrix);
    return cohort;
}
