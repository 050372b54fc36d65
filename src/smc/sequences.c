#include "smc/sequences.h"

#include <stdlib.h>

#include "base/memory.h"

scan_step_t *sequences_extend(sequences_t *self, size_t count)
{
    if (!array_reserve(&self->step, &self->step_capacity, self->step_count + max_size(count, 1)))
        return nullptr;
    self->step_count += count;
    return self->step + self->step_count - count;
}

bool sequences_close(sequences_t *self)
{
    if (self->step_count == sequences_first(self, self->count))
        return true;
    if (!array_reserve(&self->end, &self->end_capacity, self->count + 1))
        return false;
    self->end[self->count++] = self->step_count;
    return true;
}

bool sequences_score(const sequences_t *self, size_t first, size_t every, const pair_hmm_t *chain,
                     scan_rows_t *rows, score_t *score)
{
    *score = (score_t){};
    if (first >= self->count)
        return true;
    const scan_kernels_t *kernels = pair_hmm_select_kernels(chain, isa_get_best());
    scan_sums_t sums = {};
    scan_queue_t queue;
    queue.count = 0;
    bool has_capacity = true;
    unsigned saved = isa_flush_denormals();
    for (size_t i = first; i < self->count && has_capacity; i += every) {
        size_t start = sequences_first(self, i), length = self->end[i] - start;
        has_capacity = scan_rows_reserve(rows, (length + 1) * (chain->state_count / STATES));
        if (has_capacity && length <= SCAN_MAX_QUEUED_STEPS)
            kernels->enqueue(&chain->model, self->step + start, length, rows, &queue, &sums);
        else if (has_capacity)
            kernels->accumulate(&chain->model, self->step + start, length, rows, &sums);
    }
    kernels->flush(&queue, &sums);
    score->ln_likelihood = sums.ln_likelihood;
    pair_hmm_compute_gradient(chain, &sums, score->gradient);
    isa_restore_denormals(saved);
    return has_capacity;
}

void sequences_free(sequences_t *self)
{
    free(self->end);
    free(self->step);
    *self = (sequences_t){};
}
