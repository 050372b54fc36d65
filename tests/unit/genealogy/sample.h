/* Small simulated panels, and a decoding that keeps what it is given. */
#pragma once

#include "genealogy/decoding.h"
#include "support/check.h"

#define SAMPLE_MUTATION_RATE 1.25e-8

/* 10,000 individuals, but `dip` of them from about 1,000 to 4,000 generations ago. */
history_t sample_create_history(double dip);
grid_t sample_create_grid(void);

typedef struct {
    arena_t arena;
    size_t n, sites;
    uint8_t *matrix; /* [n][sites] */
    uint32_t *position;
    history_t history;
    cohort_t cohort;
    haplotype_panel_t panel;
    site_range_t all;
    weighted_sites_t weighted_sites;
    float *value; /* [sites][COLUMNS][n] what the last decoding delivered */
} sample_t;

/* Mutations on a new coalescent tree every 40 sites; each call is missing with that probability. */
void sample_init(sample_t *self, size_t n, size_t sites, double missing);

/* Builds the cohort and the panel again, after a change to the matrix or the positions. */
void sample_rebuild(sample_t *self);
void sample_free(sample_t *self);

decoding_t sample_create_decoding(sample_t *self, size_t threads);
float sample_get_value(const sample_t *self, size_t site, column_t column, size_t haplotype);

/* The segment of a drawn thread that covers a site. */
const segment_t *find_segment(const thread_draw_t *draw, size_t site);
