/* The cohort's positions and rows of bits: a file's own if it supplies them all, else a copy. */
#include <string.h>

#include "base/parallel.h"
#include "cohort/cohort_builder.h"

static constexpr int MANY_RUNS = 10000; /* enough to be worth starting threads for */

static bool supplies_everything(const cohort_builder_t *self, const source_t *source)
{
    const cohort_t *cohort = self->cohort;
    const bit_runs_t *runs = &source->runs;
    if (runs->count != 1 || runs->run[0].count != source->data.head.site_count ||
        runs->run[0].count != cohort->site_count ||
        source->data.head.sample_count != cohort->individual_count)
        return false;
    for (size_t i = 0; i < cohort->individual_count; i++) {
        const builder_sample_t *sample = &self->sample[source->sample[i]];
        if (!sample->diploid || sample->haplotype != 2 * i)
            return false;
    }
    return true;
}

static void set_ancestral(cohort_t *cohort, uint64_t *rows)
{
    cohort->ancestral_known = rows;
    cohort->ancestral_is_alt = rows == nullptr ? nullptr : rows + cohort->row_words;
}

static void set_substitution(cohort_t *cohort, uint64_t *rows)
{
    if (rows == nullptr)
        return;
    cohort->transition = rows + SUBSTITUTION_TRANSITION * cohort->row_words;
    cohort->reference_is_cg = rows + SUBSTITUTION_FROM_CG * cohort->row_words;
}

/* Gathers rows that describe sites rather than haplotypes. `from` may be nullptr. */
static void gather_site_rows(const cohort_t *cohort, const source_t *source, const uint64_t *from,
                             size_t row_count, uint64_t *to)
{
    for (size_t row = 0; from != nullptr && row < row_count; row++)
        bits_gather(to + row * cohort->row_words, from + row * dataset_row_words(&source->data),
                    &source->runs);
}

static void borrow_rows(cohort_t *cohort, const dataset_t *data)
{
    cohort->position = data->position;
    cohort->allele = data->allele;
    cohort->missing = data->missing;
    cohort->state->dropout = data->head.dropouts ? data->missing : nullptr;
    set_ancestral(cohort, data->ancestral);
    set_substitution(cohort, data->substitution);
    cohort->weak = data->weak;
    if (!data->head.has_separate_calls) {
        cohort->draw_difference = data->draw_difference;
        cohort->site_weight = data->site_weight;
    }
}

typedef struct {
    const cohort_builder_t *builder;
    const source_t *source;
    const uint64_t *from;
    uint64_t *to;
} gather_task_t;

static void gather_sample(void *context, size_t i, size_t worker)
{
    (void)worker;
    const gather_task_t *self = context;
    const builder_sample_t *sample = &self->builder->sample[self->source->sample[i]];
    size_t from_words = dataset_row_words(&self->source->data);
    size_t to_words = self->builder->cohort->row_words;
    for (size_t k = 0; sample->haplotype != NAME_NONE && k < 1U + sample->diploid; k++)
        bits_gather(self->to + (sample->haplotype + k) * to_words,
                    self->from + (2 * i + k) * from_words, &self->source->runs);
}

/* Brings the chosen haplotypes' rows of one file's array into the cohort's. */
static void gather_rows(const cohort_builder_t *self, const source_t *source, const uint64_t *from,
                        uint64_t *to)
{
    size_t threads = source->runs.count > MANY_RUNS ? max_size(self->request->threads, 1) : 1;
    if (from != nullptr)
        parallel_for(threads, source->data.head.sample_count, gather_sample,
                     &(gather_task_t){self, source, from, to});
}

/* Rows that stay empty are dropped, so that later code takes its faster path. */
static uint64_t *discard_if_empty(uint64_t *rows, size_t word_count)
{
    for (size_t word = 0; rows != nullptr && word < word_count; word++)
        if (rows[word] != 0)
            return rows;
    return nullptr;
}

static bool copy_rows(cohort_builder_t *self)
{
    cohort_t *cohort = self->cohort;
    arena_t *arena = &cohort->state->arena;
    bool any_missing[2] = {false, false}; /* by whether they are dropouts */
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++)
        any_missing[source->data.head.dropouts != 0] |= source->data.missing != nullptr;
    size_t word_count = 2 * cohort->individual_count * cohort->row_words;
    cohort->position = arena_array(arena, uint32_t, cohort->site_count);
    cohort->allele = arena_array(arena, uint64_t, word_count);
    uint64_t *dropout = any_missing[1] ? arena_array(arena, uint64_t, word_count) : nullptr;
    uint64_t *missing = any_missing[0] ? arena_array(arena, uint64_t, word_count) : dropout;
    uint64_t *ancestral = arena_array(arena, uint64_t, 2 * cohort->row_words);
    uint64_t *substitution = arena_array(arena, uint64_t, SUBSTITUTION_ROWS * cohort->row_words);
    bool all_have_bases = true;
    if (arena->failed)
        return false;
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++) {
        const dataset_t *data = &source->data;
        for (size_t r = 0; r < source->runs.count; r++) {
            bit_run_t run = source->runs.run[r];
            memcpy(cohort->position + run.to, data->position + run.from,
                   run.count * sizeof(uint32_t));
        }
        gather_rows(self, source, data->allele, cohort->allele);
        gather_rows(self, source, data->missing, missing);
        if (data->head.dropouts && dropout != missing)
            gather_rows(self, source, data->missing, dropout);
        gather_site_rows(cohort, source, data->ancestral, 2, ancestral);
        gather_site_rows(cohort, source, data->substitution, SUBSTITUTION_ROWS, substitution);
        all_have_bases &= data->substitution != nullptr || source->runs.count == 0;
    }
    cohort->missing = discard_if_empty(missing, word_count);
    cohort->state->dropout = discard_if_empty(dropout, word_count);
    cohort->state->owns_allele = true;
    cohort->state->owns_missing = cohort->missing != nullptr && missing != dropout;
    set_ancestral(cohort, discard_if_empty(ancestral, cohort->row_words));
    set_substitution(cohort,
                     all_have_bases ? discard_if_empty(substitution, cohort->row_words) : nullptr);
    return true;
}

/* A site's weight applies to all of one file's samples, so each file must have all the chosen. */
static bool has_joint_draws(const cohort_builder_t *self)
{
    bool any_draws = false;
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++) {
        if (source->chosen_count == 0)
            continue;
        if (source->chosen_count != self->chosen_count || source->data.head.has_separate_calls)
            return false;
        any_draws |= source->data.site_weight != nullptr;
    }
    return any_draws;
}

static bool copy_draws(cohort_builder_t *self)
{
    cohort_t *cohort = self->cohort;
    arena_t *arena = &cohort->state->arena;
    cohort->draw_difference =
        arena_array(arena, uint64_t, 2 * cohort->individual_count * cohort->row_words);
    cohort->site_weight = arena_array(arena, float, cohort->site_count);
    for (size_t s = 0; !arena->failed && s < self->source_count; s++) {
        const source_t *source = &self->source[s];
        const float *weight = source->data.site_weight;
        gather_rows(self, source, source->data.draw_difference, cohort->draw_difference);
        for (size_t r = 0; r < source->runs.count; r++) {
            bit_run_t run = source->runs.run[r];
            for (size_t k = 0; k < run.count; k++)
                cohort->site_weight[run.to + k] = weight != nullptr ? weight[run.from + k] : 1;
        }
    }
    return !arena->failed;
}

static bool copy_weak_calls(cohort_builder_t *self)
{
    cohort_t *cohort = self->cohort;
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++) {
        if (source->data.weak != nullptr && cohort->weak == nullptr)
            cohort->weak = arena_array(&cohort->state->arena, uint64_t,
                                       2 * cohort->individual_count * cohort->row_words);
        if (cohort->state->arena.failed)
            return false;
        gather_rows(self, source, source->data.weak, cohort->weak);
    }
    return true;
}

uint64_t *cohort_get_drawn_alleles(const cohort_t *self, arena_t *arena)
{
    if (self->draw_difference == nullptr)
        return self->allele;
    size_t word_count = 2 * self->individual_count * self->row_words;
    uint64_t *drawn = arena_array(arena, uint64_t, word_count);
    for (size_t word = 0; drawn != nullptr && word < word_count; word++)
        drawn[word] = (self->allele[word] ^ self->draw_difference[word]) &
                      ~(self->missing != nullptr ? self->missing[word] : 0);
    return drawn;
}

status_t rows_gather(cohort_builder_t *self, error_info_t *error)
{
    self->cohort->row_words = divide_up(self->cohort->site_count, 64);
    for (size_t s = 0; s < self->source_count; s++)
        if (self->source[s].runs.failed)
            return set_memory_error(error);
    if (self->source_count > 1 || !supplies_everything(self, self->source))
        return copy_rows(self) && copy_weak_calls(self) &&
                       (!has_joint_draws(self) || copy_draws(self))
                   ? STATUS_OK
                   : set_memory_error(error);
    borrow_rows(self->cohort, &self->source->data);
    return STATUS_OK;
}
