/* What a genealogy job will read and report, worked out before any fitting. */
#pragma once

#include "genealogy/encoder.h"
#include "genealogy/panel.h"
#include "stages/run.h"
#include "table/writer.h"

typedef struct {
    haplotype_panel_t panel; /* of the region's contigs, entire */
    size_t span_count;
    site_range_t *span; /* the sites to report */
    size_t row_count;   /* in all the spans */
    table_layout_t layout;
    encoder_shape_t shape;
    size_t window_sites; /* for decoding */
} plan_t;

/* plan_free() is safe afterwards, whatever the result. */
status_t plan_init(plan_t *self, const run_t *run, error_info_t *error);
void plan_free(plan_t *self);

/* The estimated CPU time for the network to decode the spans. */
double plan_estimate_decoding_seconds(const plan_t *self);

/* Adds to `cost`, and rejects a job that is too large. */
status_t plan_add_cost(const plan_t *self, const run_t *run, job_cost_t *cost, error_info_t *error);

/* Whether the network's table takes its ages from the exact posterior. Threads among more
 * haplotypes than it trains on are longer than its input window, and its own ages would be too old.
 */
bool plan_needs_exact_ages(const plan_t *self);

size_t plan_count_table_values(const plan_t *self);
