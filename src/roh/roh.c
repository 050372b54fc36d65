#include "roh/roh.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "roh/model.h"

/* The model is fitted to evenly chosen contigs of individuals, with about this many windows. */
static constexpr double TRAINING_WINDOWS = 200'000;

/* Incremental EM (Neal and Hinton 1998): after the first, an update renews one batch's sums. */
static constexpr int TRAINING_BATCHES = 4;
static constexpr int TRAINING_UPDATES = 24;

static constexpr float MIN_RUN_PROBABILITY = 0.5F;
static constexpr int INDIVIDUALS_PER_THREAD = 4; /* between checks for cancellation */

typedef struct {
    track_t track;
    roh_window_t *window; /* [max_per_contig], as are the next two */
    roh_cell_t *cell;
    float *probability;
} worker_scratch_t;

/* One contig of one individual. */
typedef struct {
    size_t individual, contig;
    roh_window_t *window;
    roh_sums_t sums;
} training_sequence_t;

typedef struct {
    const roh_request_t *request;
    const roh_kernels_t *kernels;
    roh_windows_t windows;
    roh_model_t model;
    size_t sequence_count;
    training_sequence_t *sequence;
    size_t first_sequence, sequence_stride; /* of the batch that is being summed */
    size_t first_individual;                /* of the batch that is being decoded */
    roh_t *result;
    worker_scratch_t scratch[PARALLEL_MAX_THREADS];
    atomic_bool failed;
    arena_t arena;
} finder_t;

static status_t allocate_scratch(finder_t *self, error_info_t *error)
{
    size_t count = self->windows.max_per_contig;
    for (size_t worker = 0; worker < self->request->threads; worker++) {
        self->scratch[worker].window = arena_array(&self->arena, roh_window_t, count);
        self->scratch[worker].cell = arena_array(&self->arena, roh_cell_t, count);
        self->scratch[worker].probability = arena_array(&self->arena, float, count);
    }
    return self->arena.failed ? set_memory_error(error) : STATUS_OK;
}

/* Takes evenly spaced individuals on every contig. Multiples of the golden ratio shift the choice
 * from one contig to the next. */
static status_t choose_training_sequences(finder_t *self, error_info_t *error)
{
    constexpr double GOLDEN_RATIO = 0.6180339887498949;
    const cohort_t *cohort = self->request->cohort;
    const roh_windows_t *windows = &self->windows;
    double fraction =
        fmin(TRAINING_WINDOWS / (double)(windows->count * self->request->individual_count), 1);
    size_t per_contig = (size_t)ceil(fraction * (double)self->request->individual_count);
    size_t capacity =
        min_size(cohort->contig_count, windows->count / WINDOWS_PER_MIN_RUN) * per_contig;
    self->sequence = arena_array(&self->arena, training_sequence_t, capacity);
    for (size_t c = 0; c < cohort->contig_count && !self->arena.failed; c++) {
        size_t window_count = roh_windows_count_in(windows, c);
        double phase = fmod((double)c * GOLDEN_RATIO, 1);
        for (size_t k = 0; k < per_contig && window_count > 0; k++)
            self->sequence[self->sequence_count++] = (training_sequence_t){
                .individual =
                    self->request->individual[(size_t)(((double)k + phase) *
                                                       (double)self->request->individual_count) /
                                              per_contig],
                .contig = c,
                .window = arena_array(&self->arena, roh_window_t, window_count),
            };
    }
    return self->arena.failed ? set_memory_error(error) : STATUS_OK;
}

static void read_training_sequence(void *context, size_t index, size_t worker)
{
    finder_t *self = context;
    const training_sequence_t *sequence = &self->sequence[index];
    if (!roh_windows_fill(&self->windows, sequence->individual, sequence->contig,
                          &self->scratch[worker].track, sequence->window))
        self->failed = true;
}

static void sum_training_sequence(void *context, size_t index, size_t worker)
{
    finder_t *self = context;
    training_sequence_t *sequence =
        &self->sequence[self->first_sequence + index * self->sequence_stride];
    size_t window_count = roh_windows_count_in(&self->windows, sequence->contig);
    unsigned saved = isa_flush_denormals();
    roh_model_fill_background(&self->model, sequence->window, window_count);
    self->kernels->sweep(&self->model.hmm, sequence->window, window_count,
                         self->scratch[worker].cell);
    self->kernels->sum(&self->model.hmm, sequence->window, self->scratch[worker].cell, window_count,
                       &sequence->sums);
    isa_restore_denormals(saved);
}

static status_t train_model(finder_t *self, error_info_t *error)
{
    const roh_request_t *request = self->request;
    TRY(choose_training_sequences(self, error));
    parallel_for(request->threads, self->sequence_count, read_training_sequence, self);
    if (self->failed)
        return set_memory_error(error);
    double count = 0, exposure = 0;
    for (size_t i = 0; i < self->sequence_count; i++)
        for (size_t w = 0; w < roh_windows_count_in(&self->windows, self->sequence[i].contig);
             w++) {
            count += self->sequence[i].window[w].count;
            exposure += self->sequence[i].window[w].exposure;
        }
    if (count == 0 || exposure == 0)
        return set_field_error(error, ERR_INPUT, "datasets",
                               "the samples have no heterozygous call, so runs of homozygosity "
                               "cannot be told from the rest of the genome: give diploid calls");
    roh_model_init(&self->model, request, &self->windows, count / exposure);
    for (size_t update = 0; update < TRAINING_UPDATES; update++) {
        self->sequence_stride = update == 0 ? 1 : min_size(TRAINING_BATCHES, self->sequence_count);
        self->first_sequence = update % self->sequence_stride;
        parallel_for(request->threads,
                     divide_up(self->sequence_count - self->first_sequence, self->sequence_stride),
                     sum_training_sequence, self);
        roh_totals_t totals = {};
        for (size_t i = 0; i < self->sequence_count; i++)
            roh_totals_add(&totals, &self->sequence[i].sums);
        roh_model_update(&self->model, &totals);
    }
    return STATUS_OK;
}

/* The run over the windows [first, end) of a contig. */
static roh_run_t make_run(const finder_t *self, const roh_cell_t *cell, size_t contig, size_t first,
                          size_t end)
{
    const size_t offset = self->windows.first[contig];
    uint32_t start = first == 0 ? self->request->cohort->contig[contig].start
                                : self->windows.end[offset + first - 1];
    roh_run_t run = {.range = {contig, start, self->windows.end[offset + end - 1]}};
    double mass[ROH_STATES] = {};
    for (size_t w = first; w < end; w++) {
        run.assessed_bp += self->windows.assessed_bp[offset + w];
        for (int k = 0; k < ROH_STATES; k++)
            mass[k] += cell[w].forward.at[k] * cell[w].backward.at[k];
    }
    run.age_gen = roh_model_compute_age(&self->model, mass);
    return run;
}

static bool decode_contig(const finder_t *self, worker_scratch_t *scratch, size_t index,
                          size_t contig)
{
    size_t count = roh_windows_count_in(&self->windows, contig);
    if (!roh_windows_fill(&self->windows, self->request->individual[index], contig, &scratch->track,
                          scratch->window))
        return false;
    roh_model_fill_background(&self->model, scratch->window, count);
    self->kernels->sweep(&self->model.hmm, scratch->window, count, scratch->cell);
    self->kernels->find_coverage(scratch->cell, count, WINDOWS_PER_MIN_RUN, scratch->probability);
    roh_run_list_t *runs = &self->result->runs[index];
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && scratch->probability[end] > MIN_RUN_PROBABILITY)
            end++;
        if (end - first < WINDOWS_PER_MIN_RUN)
            continue;
        if (!array_reserve(&runs->run, &runs->capacity, runs->count + 1))
            return false;
        runs->run[runs->count++] = make_run(self, scratch->cell, contig, first, end);
    }
    return true;
}

static void decode_individual(void *context, size_t index, size_t worker)
{
    finder_t *self = context;
    unsigned saved = isa_flush_denormals();
    for (size_t c = 0; c < self->request->cohort->contig_count; c++)
        if (roh_windows_count_in(&self->windows, c) > 0 &&
            !decode_contig(self, &self->scratch[worker], self->first_individual + index, c))
            self->failed = true;
    isa_restore_denormals(saved);
}

static status_t train_and_decode(finder_t *self, error_info_t *error)
{
    const roh_request_t *request = self->request;
    TRY(roh_windows_init(&self->windows, request, &self->arena, error));
    if (request->cohort->has_marker_data)
        TRY(roh_windows_weigh_markers(&self->windows, &self->arena, error));
    TRY(allocate_scratch(self, error));
    TRY(train_model(self, error));
    size_t count = request->individual_count, batch = INDIVIDUALS_PER_THREAD * request->threads;
    for (; self->first_individual < count && !self->failed; self->first_individual += batch) {
        TRY(monitor_progress(request->monitor, "roh",
                             (double)self->first_individual / (double)count, error));
        parallel_for(request->threads, min_size(batch, count - self->first_individual),
                     decode_individual, self);
    }
    self->result->genome_bp = self->windows.total_assessed_bp;
    self->result->false_rate = request->cohort->has_marker_data ? NAN : self->model.false_rate;
    return self->failed ? set_memory_error(error) : STATUS_OK;
}

status_t roh_find(roh_t *self, const roh_request_t *request, error_info_t *error)
{
    *self = (roh_t){.runs = calloc(request->individual_count, sizeof *self->runs)};
    if (self->runs == nullptr)
        return set_memory_error(error);
    self->individual_count = request->individual_count;
    finder_t finder = {
        .request = request, .kernels = ISA_SELECT(roh_kernels, isa_get_best()), .result = self};
    status_t status = train_and_decode(&finder, error);
    for (size_t worker = 0; worker < request->threads; worker++)
        track_free(&finder.scratch[worker].track);
    arena_free(&finder.arena);
    return status;
}

void roh_free(roh_t *self)
{
    for (size_t i = 0; i < self->individual_count; i++)
        free(self->runs[i].run);
    free(self->runs);
    *self = (roh_t){};
}
