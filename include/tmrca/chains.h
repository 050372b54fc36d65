/* The fit's chain at several recombination rates, for decoding along a genetic map. */
#pragma once

#include "coalescent/observation.h"
#include "smc/crossover_points.h"
#include "tmrca/exact_kernel.h"

typedef struct {
    const grid_t *grid;
    const history_t *history; /* on the grid's epochs */
    double rho;               /* the recombination rate over the mutation rate */
    observation_t observation;
} exact_model_t;

/* Class c has the model's rate times 2^(c/2). */
static constexpr int MIN_RATE_CLASS = -14;
static constexpr int MAX_RATE_CLASS = 8;

/* The rate class is constant within each window of this many 1/heterozygosity bases. */
static constexpr int RATE_WINDOW_UNITS = 128;

typedef struct chain_set chain_set_t;

/* The model and the request must outlive the set. chain_set_free() is safe afterwards, whatever
 * the result. */
status_t chain_set_create(chain_set_t **self, const exact_model_t *model,
                          const decode_request_t *request, error_info_t *error);

/* Builds the chain on first use. Any thread may call it. */
status_t chain_set_get(chain_set_t *self, int rate_class, const exact_chain_t **chain,
                       error_info_t *error);

void chain_set_free(chain_set_t *self);

/* In Morgans per base. */
double exact_model_get_rate(const exact_model_t *self, int rate_class);

/* So many 1/heterozygosity bases, rounded up. */
uint32_t exact_model_count_bases(const exact_model_t *self, double units);

/* Fills `track` for `range`, with `points` inserted, and converts it to `pair`'s steps. */
status_t exact_pair_load(exact_pair_t *self, track_t *track, const exact_model_t *model,
                         const cohort_t *cohort, pair_t pair, cohort_range_t range,
                         const crossover_points_t *points, error_info_t *error);

void exact_pair_free(exact_pair_t *self);
