/* Decoding pairs along contigs, by either method, in memory that grows with neither.
 *
 * A contig is cut into chunks. A first sweep from its end keeps only the backward message at each
 * cut; a second goes forward, and works out each chunk in full from the messages at its two ends.
 * No chunk starts afresh, so a cut loses nothing. */
#pragma once

#include "base/monitor.h"
#include "cohort/track.h"
#include "dataset/genetic_map.h"
#include "tmrca/rows.h"

static constexpr int DECODE_PAIRS = 32; /* pairs in a chunk */
static constexpr int DECODE_ROWS = 512; /* rows in a chunk */

/* The columns that a decoder gives unless it says otherwise, as ln(generations). */
enum { DECODE_MEDIAN, DECODE_LOWER, DECODE_UPPER, DECODE_QUANTILES };

/* Some pairs over an interval of one contig. */
typedef struct {
    const cohort_t *cohort;
    size_t contig;
    const genetic_map_t *map; /* nullptr for the model's uniform rate */
    uint32_t start, end;      /* (start, end] */
    size_t first_row, row_count;
    uint32_t position[DECODE_ROWS]; /* of its rows */
    size_t first_pair, pair_count;
    const pair_t *pair; /* [pair_count] */
} decode_chunk_t;

/* What one thread works in. Only the decoder reads the messages. */
typedef struct {
    void *scratch;
    track_t track;
    float *forward;  /* at the chunk's start; decode() moves it to the end */
    float *backward; /* at the chunk's end; rewind() moves it to the start. decode() may overwrite
                        it */
    float *value;    /* decode()'s answer: [row_count][columns][DECODE_PAIRS] */
} workspace_t;

/* A method. It is the first member of a struct that holds its model. */
typedef struct decoder decoder_t;
struct decoder {
    size_t columns;
    size_t scratch_bytes, message_floats;
    uint32_t longest_bp; /* of a chunk */
    uint32_t window_bp;  /* if not 0, a chunk also ends at each multiple of it */
    const float *prior;  /* [message_floats] the message of no data, in either direction */
    status_t (*rewind)(const decoder_t *self, const decode_chunk_t *chunk, workspace_t *work,
                       error_info_t *error);
    status_t (*decode)(const decoder_t *self, const decode_chunk_t *chunk, workspace_t *work,
                       error_info_t *error);
    void (*release)(
        void *scratch); /* frees what the scratch, zero at first, points to; or nullptr */
};

typedef struct {
    const cohort_t *cohort;
    size_t range_count;
    const cohort_range_t *range; /* [range_count] the data to use */
    const rows_t *rows;          /* [range_count] each within its range */
    const genetic_map_t *map;    /* [range_count], or nullptr for the model's uniform rate */
    size_t pair_count;
    const pair_t *pair;

    /* Passes the values of each chunk that has rows: in any order, from any of the threads. */
    status_t (*deliver)(void *context, const decode_chunk_t *chunk, const float *value,
                        error_info_t *error);
    void *context;

    size_t threads;
    const monitor_t *monitor;
} decode_request_t;

status_t decode_run(const decoder_t *decoder, const decode_request_t *request, error_info_t *error);
