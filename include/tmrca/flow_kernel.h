/* The flow filter's inner loops, with pairs side by side in the lanes.
 *
 * The pairs of a chunk share its nodes. Each node takes the data nearer to it than to any other,
 * which update a gamma exactly, and between nodes the belief follows the field with no data. This
 * is Strang's splitting, whose error is of second order in the spacing. */
#pragma once

#include "base/isa.h"
#include "tmrca/decode.h"
#include "tmrca/maps.h"

/* At most: a chunk's rows, as many nodes again between them, and its two ends. */
static constexpr int FLOW_NODES = 2 * DECODE_ROWS + 2;

/* The columns of flow_kernels_t.moments. */
enum { FLOW_BACKWARD_MEAN, FLOW_BACKWARD_SD, FLOW_MEAN, FLOW_SD, FLOW_MOMENTS };

typedef struct {
    float alpha[DECODE_PAIRS], beta[DECODE_PAIRS];
} beliefs_t;

typedef struct {
    const flow_map_t *map; /* for the way from the node before ... */
    float fraction;        /* ... which is this fraction of the map's distance */
    uint32_t repeat_count; /* ... times this; above 1 only across a hotspot */
    float exposure;        /* θ times the bases that the node stands for */
} flow_node_t;

typedef struct {
    float differences[DECODE_PAIRS];
    float uncalled[DECODE_PAIRS]; /* the fraction of the node's bases */
} flow_data_t;

typedef struct {
    flow_data_t data[FLOW_NODES];
    beliefs_t forward[FLOW_NODES];  /* before the node's own data */
    beliefs_t backward[FLOW_NODES]; /* after them */
    flow_node_t node[FLOW_NODES];
    uint32_t position[FLOW_NODES];
    uint32_t row_node[DECODE_ROWS];
    float false_time; /* the time at which false differences are as frequent as true ones */
    size_t node_count, row_count, pair_count;
} flow_chunk_t;

/* Writes [row_count][columns][DECODE_PAIRS], with ln(unit in generations) added to each ln t. */
typedef void flow_report_t(const flow_chunk_t *chunk, float ln_unit, float *value);

typedef struct {
    /* Each carries `message` across the chunk, and fills the chunk's array of the same name. */
    void (*forward)(flow_chunk_t *chunk, beliefs_t *message);
    void (*backward)(flow_chunk_t *chunk, beliefs_t *message);
    flow_report_t *quantiles, *moments;
} flow_kernels_t;

ISA_DECLARE(flow_kernels_t, flow_kernels);
