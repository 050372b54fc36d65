/* Independent draws of a contig's ARG, each threaded in its own random order. */
#pragma once

#include "arg/arg.h"
#include "arg/neighbors.h"
#include "arg/time_grid.h"

/* What the draws and the consensus of one contig share. Read-only. */
typedef struct {
    const arg_sites_t *sites;
    const neighbor_index_t *neighbors;
    const time_grid_t *grid;
    const float *sample_age; /* [haplotypes] generations */
    uint32_t start, end;     /* the reported coordinates are [start, end); other sites are flanks */
    size_t threads;
    const monitor_t *monitor;
} arg_model_t;

/* Fills `draw` [draw_count], which starts zeroed and is the caller's to free whatever the status.
 * Draw i uses the random stream (seed, first_stream + i). Progress runs to `last_fraction`. */
status_t arg_sample_draws(const arg_model_t *model, uint64_t seed, uint64_t first_stream,
                          size_t draw_count, arg_t *draw, double last_fraction,
                          error_info_t *error);

/* An upper bound on the scratch of one thread. */
uint64_t arg_estimate_sampler_bytes(size_t haplotype_count, size_t site_count);
