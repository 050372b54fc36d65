/* What two haplotypes show along a contig: where they differ, and how much was called between. */
#pragma once

#include "cohort/cohort.h"

typedef struct {
    uint32_t first, second;
} pair_t;

typedef enum {
    TRACK_HETEROZYGOUS, /* the haplotypes differ at the step's last base (or bin) only */
    TRACK_PLAIN,        /* they do not differ */
    TRACK_UNCALLED_GAP, /* nothing is called */
} track_kind_t;

/* A step covers (the previous step's position, position]. */
typedef struct {
    uint32_t position;
    float called_bp; /* bases known to be identical. Masks, short uncalled gaps, missing calls and
                        missed heterozygotes all lower it; a heterozygous base or bin is not
                        counted. */
    track_kind_t kind;
} track_step_t;

/* Zero-initialise, and reuse from call to call. */
typedef struct {
    size_t step_count, capacity;
    track_step_t *step;
    struct track_scratch *scratch;
} track_t;

typedef struct {
    size_t contig;
    uint32_t start, end;          /* (start, end], within the contig's own range */
    uint32_t min_uncalled_gap_bp; /* a shorter uncalled interval gets no step of its own */
    size_t stop_count;
    const uint32_t *stop; /* increasing positions at which some step must end; may be nullptr */
} track_request_t;

/* The steps tile (start, end]. Costs the number of steps plus a 64th of the number of sites. */
status_t track_fill(track_t *self, const cohort_t *cohort, pair_t pair,
                    const track_request_t *request, error_info_t *error);
void track_free(track_t *self);
