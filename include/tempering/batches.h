/* States of a ladder over many rounds, kept for a sample, for ln Z and for the rungs' health. */
#pragma once

#include "tempering/ladder.h"

typedef enum { SERIES_ENERGY, SERIES_AGE, SERIES_VISITED_TOP, SERIES_COUNT } series_t;

typedef struct {
    size_t rung; /* whose configurations are kept */
    size_t capacity, count;
    uint8_t *x;     /* [capacity][chains][length] */
    double *series; /* [rung + 1][SERIES_COUNT][capacity][chains] */
    double *work;   /* [2][capacity][chains] scratch */
} batches_t;

typedef struct {
    double age_median, age_q99; /* rounds */
    double flow;                /* the fraction that has visited the top since birth */
} rung_health_t;

/* The batches last as long as the ladder. */
status_t batches_init(batches_t *self, ladder_t *ladder, size_t rung, size_t capacity,
                      error_info_t *error);

/* The capacity must allow it. */
void batches_add(batches_t *self, const ladder_t *ladder);

/* Drops every other batch, the first included. */
void batches_thin(batches_t *self, const ladder_t *ladder);

/* These need a batch. ln Z is of each rung up to `rung`, by Bennett's acceptance ratio. */
void batches_compute_ln_z(batches_t *self, const ladder_t *ladder, double *ln_z);
rung_health_t batches_compute_health(batches_t *self, const ladder_t *ladder, size_t rung);
