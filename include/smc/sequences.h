/* A batch of independent sequences of steps, scored together. */
#pragma once

#include "smc/pair_hmm.h"

/* Zero-initialise. */
typedef struct {
    size_t count, step_count;
    size_t *end; /* [count] one past each sequence's last step */
    scan_step_t *step;
    size_t end_capacity, step_capacity;
} sequences_t;

static inline size_t sequences_first(const sequences_t *self, size_t index)
{
    return index == 0 ? 0 : self->end[index - 1];
}

/* Storage for `count` more steps of the open sequence; nullptr if there is no memory. */
scan_step_t *sequences_extend(sequences_t *self, size_t count);

/* Ends the open sequence, if it has any steps. */
[[nodiscard]] bool sequences_close(sequences_t *self);

typedef struct {
    double ln_likelihood;
    double gradient[MAX_PARAMETERS];
} score_t;

/* Scores the sequences first, first + every, ... False if `rows` could not grow. */
[[nodiscard]] bool sequences_score(const sequences_t *self, size_t first, size_t every,
                                   const pair_hmm_t *chain, scan_rows_t *rows, score_t *score);

void sequences_free(sequences_t *self);
