/* Diploids simulated under the SMC' with a constant size, independently of the product's chain. */
#pragma once

#include "cohort/track.h"

static constexpr int SIMULATED_UNIT_BP = 1000; /* 1/π */
static constexpr double SIMULATED_RHO = 0.5;   /* r/μ */
static constexpr pair_t SIMULATED_PAIR = {0, 1};

/* One diploid with about `site_count` heterozygous sites. Release it with cohort_free(). */
cohort_t simulate_diploid(size_t site_count, uint64_t seed);
