/* Piecewise-constant population size. Plain data: copy it by assignment. */
#pragma once

#include <stddef.h>

/* The number of epochs is a run-time value. Arrays have the capacity MAX_EPOCHS, and matrices are
 * row-major with no padding, so their stride is the run-time count. */
static constexpr int MAX_EPOCHS = 112;
static constexpr int BASE_EPOCHS = 64; /* over the times that pairs and the spectrum resolve */

typedef struct {
    size_t epoch_count;
    double start_gen[MAX_EPOCHS]; /* increasing, from 0; the last epoch has no end */
    double size[MAX_EPOCHS];      /* diploid individuals */
} history_t;

/* The epochs that a fit works on. With π the heterozygosity, time is in units of π/2μ generations
 * and distance in 1/π bases, so that a pair whose TMRCA is t differs at rate t. A history on the
 * grid is x[k] = ln(2 N_k / unit_gen). */
typedef struct {
    size_t epoch_count;
    double edge[MAX_EPOCHS];   /* where each epoch starts: 0, then evenly spaced in ln t */
    double middle[MAX_EPOCHS]; /* the time that stands for each epoch, evenly spaced in ln t */
    double unit_gen;
    double unit_bp;
} grid_t;

/* `youngest` is edge[1], in the grid's units. */
void grid_init(grid_t *self, double heterozygosity, double mutation_rate, double youngest,
               size_t epoch_count);

/* For data with no heterozygosity per base: `unit_bp` is 0. `spacing` is approximate, in ln t. */
void grid_init_in_generations(grid_t *self, double unit_gen, double first_edge_gen, double spacing);

/* Adds young epochs until edge[1] is about one generation or less. The existing edges stay, unless
 * MAX_EPOCHS cannot reach that far at their spacing. */
void grid_extend_to_present(grid_t *self);

/* Results omit the epochs whose middle is under one generation. */
size_t grid_find_first_reported(const grid_t *self);

history_t grid_make_history(const grid_t *self, const double *x);

/* The inverse: sets x [epochs] from a history on the grid's epochs. */
void grid_convert_history(const grid_t *self, const history_t *history, double *x);

size_t history_find_epoch(const history_t *self, double t_gen);

/* The integral of 1/2N over (0, t_gen): two lineages stay apart with probability exp(-that). */
double history_compute_hazard(const history_t *self, double t_gen);

/* The time at which history_compute_hazard() reaches `hazard`. */
double history_invert_hazard(const history_t *self, double hazard);
