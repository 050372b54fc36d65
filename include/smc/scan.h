/* The forward and backward passes of a pair's chain, in its eigenbasis: a gap of any length costs
 * STATES exponentials, and a heterozygous site one product with a matrix. */
#pragma once

#include "base/isa.h"
#include "coalescent/states.h"
#include "cohort/track.h"

typedef struct {
    float distance; /* in the grid's units: called, or for TRACK_UNCALLED_GAP uncalled */
    track_kind_t kind;
} scan_step_t;

typedef struct {
    alignas(64) float at[STATES];
} scan_row_t;

/* A chain has STATES states in each layer: callable, then optionally uncallable. A vector over
 * them is one row for each layer, and matrices are row-major with no padding. */
static constexpr int MAX_LAYERS = 2;
static constexpr int MAX_CHAIN_STATES = MAX_LAYERS * STATES;

typedef scan_row_t scan_matrix_t[MAX_CHAIN_STATES * MAX_LAYERS];
typedef double chain_matrix_t[MAX_CHAIN_STATES * MAX_CHAIN_STATES];

/* The chain in single precision; pair_hmm_init() fills it in. */
typedef struct {
    scan_matrix_t site;        /* H, symmetric */
    scan_matrix_t to_uncalled; /* row j: eigenvector j of A in the eigenbasis of Q */
    scan_matrix_t from_uncalled;
    scan_row_t start[MAX_LAYERS];          /* √p */
    scan_row_t decay[MAX_LAYERS];          /* the eigenvalues of A less the largest, over ln 2 */
    scan_row_t uncalled_decay[MAX_LAYERS]; /* those of Q, over ln 2 */
    double top_eigenvalue;
} scan_model_t;

/* Rows for sequences of up to `capacity` steps; two layers need the capacity of 2 steps + 1.
 * Row r belongs to the end of step r - 1: `forward`
 * stops just short of that step's heterozygous site, if it has one, and `backward` starts just
 * after it. Each row is scaled by 2 to the minus its exponent. */
typedef struct {
    size_t capacity;
    scan_row_t *forward, *backward; /* [capacity + 1] */
    scan_row_t *at_site;            /* `backward`, taken through the site */
    int *forward_exponent, *backward_exponent;
    void *memory;
} scan_rows_t;

/* What the gradient needs, summed over any number of sequences. With f and b the rows at a
 * position, scaled so that their product is 1: */
typedef struct {
    double ln_likelihood;
    size_t uncalled_gap_count;
    double gap[MAX_CHAIN_STATES];  /* Σ distance f∘b over called intervals */
    double ends[MAX_CHAIN_STATES]; /* Σ b at the start of a sequence + f at its end */
    double
        uncalled_distance[MAX_CHAIN_STATES]; /* Σ distance f∘b over uncalled gaps, in Q's basis */
    chain_matrix_t site;                     /* Σ f bᵀ across heterozygous sites */
    chain_matrix_t uncalled_gap; /* Σ f bᵀ at an uncalled gap's end - f bᵀ at its start */
} scan_sums_t;

/* Summing outer products has a fixed cost, which short sequences share by queueing their sites. */
static constexpr size_t SCAN_QUEUE_ROWS = 96;
static constexpr size_t SCAN_MAX_QUEUED_STEPS = 24;

/* Set `count` to 0. */
typedef struct {
    size_t count; /* of messages */
    scan_row_t forward[SCAN_QUEUE_ROWS], backward[SCAN_QUEUE_ROWS];
} scan_queue_t;

/* None allocates. Flush denormals around them. */
typedef struct {
    /* Fills `rows` from the `first` forward row and the `last` backward one. If both are the
     * model's start, it returns the log-likelihood. */
    double (*sweep)(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                    const scan_row_t *first, const scan_row_t *last, scan_rows_t *rows);

    /* Sweeps, and adds the sequence to `sums`. */
    void (*accumulate)(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                       scan_rows_t *rows, scan_sums_t *sums);

    /* The same, for at most SCAN_MAX_QUEUED_STEPS steps. `sums` is complete only after flush(). */
    void (*enqueue)(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                    scan_rows_t *rows, scan_queue_t *queue, scan_sums_t *sums);
    void (*flush)(scan_queue_t *queue, scan_sums_t *sums);
} scan_kernels_t;

ISA_DECLARE(scan_kernels_t, scan_kernels);         /* one layer */
ISA_DECLARE(scan_kernels_t, scan_layered_kernels); /* two */

/* An uncalled interval shorter than this, in the grid's units, is cut out of the sequence. That
 * raises the recombination rate per called base, and changes next to nothing else. */
#define SCAN_MIN_UNCALLED_GAP 3.0

/* Converts a track that starts after base `start`; `step` has capacity for its steps. */
void scan_steps_from_track(scan_step_t *step, const track_t *track, uint32_t start, double unit_bp);

/* Zero-initialise `self`. Growing discards the rows. */
[[nodiscard]] bool scan_rows_reserve(scan_rows_t *self, size_t step_count);
void scan_rows_free(scan_rows_t *self);
