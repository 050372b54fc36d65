/* The cohort's sites: those of all its files that lie in called bases. */
#include <stdlib.h>

#include "cohort/cohort_builder.h"

static uint32_t get_first_position(const contig_source_t *contig_source)
{
    return contig_source->source->data.position[contig_source->contig->first_site];
}

static uint32_t get_last_position(const contig_source_t *contig_source)
{
    return contig_source->source->data
        .position[contig_source->contig->first_site + contig_source->contig->site_count - 1];
}

static bool is_used(const contig_source_t *contig_source)
{
    return contig_source->source->chosen_count > 0 && contig_source->contig->site_count > 0;
}

/* A chosen sample that is in both files, or nullptr. */
static const char *find_shared_sample(const cohort_builder_t *self, const source_t *a,
                                      const source_t *b)
{
    for (size_t i = 0; i < a->data.head.sample_count; i++)
        for (size_t j = 0; j < b->data.head.sample_count; j++)
            if (a->sample[i] == b->sample[j] && self->sample[a->sample[i]].haplotype != NAME_NONE)
                return self->sample[a->sample[i]].name;
    return nullptr;
}

static status_t check_overlaps(const cohort_builder_t *self, const builder_contig_t *contig,
                               error_info_t *error)
{
    for (const contig_source_t *a = contig->sources; a != nullptr; a = a->next)
        for (const contig_source_t *b = a->next; is_used(a) && b != nullptr; b = b->next) {
            if (!is_used(b) || get_first_position(a) > get_last_position(b) ||
                get_first_position(b) > get_last_position(a))
                continue;
            const char *sample = find_shared_sample(self, a->source, b->source);
            if (sample != nullptr)
                return set_field_error(
                    error, ERR_INPUT, "datasets",
                    "%s and %s both have sample %s on the same part of contig %s; "
                    "give only one, or rename the sample or the contig in the other",
                    b->source->data.label, a->source->data.label, sample, contig->name);
        }
    return STATUS_OK;
}

static int compare_positions(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Appends to the source's runs its sites within the spans, bound for sites `*next` onwards. */
static void append_called_runs(const contig_source_t *contig_source, spans_t called,
                               bit_runs_t *runs, size_t *next)
{
    const uint32_t *position = contig_source->source->data.position;
    size_t site = contig_source->contig->first_site, end = site + contig_source->contig->site_count;
    for (size_t k = 0; k < called.count && site < end; k++) {
        while (site < end && position[site] <= called.span[k].start)
            site++;
        size_t first = site;
        if (position[end - 1] <= called.span[k].end)
            site = end;
        while (site < end && position[site] <= called.span[k].end)
            site++;
        bit_runs_add(runs, (bit_run_t){first, *next, site - first});
        *next += site - first;
    }
}

/* Where several files have sites on a contig, the cohort has each position once. */
static bool interleave_sites(const builder_contig_t *contig, spans_t called, size_t *next)
{
    size_t total = 0, count = 0, distinct = 0;
    for (const contig_source_t *contig_source = contig->sources; contig_source != nullptr;
         contig_source = contig_source->next)
        total += contig_source->contig->site_count;
    uint32_t *all = calloc(total + 1, sizeof *all);
    bit_runs_t retained = {.failed = all == nullptr};
    for (const contig_source_t *contig_source = contig->sources;
         !retained.failed && contig_source != nullptr; contig_source = contig_source->next) {
        retained.count = 0;
        if (is_used(contig_source))
            append_called_runs(contig_source, called, &retained, &count);
        for (size_t r = 0; r < retained.count; r++)
            for (size_t k = 0; k < retained.run[r].count; k++)
                all[retained.run[r].to + k] =
                    contig_source->source->data.position[retained.run[r].from + k];
    }
    if (!retained.failed)
        qsort(all, count, sizeof *all, compare_positions);
    for (size_t k = 0; !retained.failed && k < count; k++)
        if (distinct == 0 || all[k] != all[distinct - 1])
            all[distinct++] = all[k];
    for (const contig_source_t *contig_source = contig->sources;
         !retained.failed && contig_source != nullptr; contig_source = contig_source->next) {
        const uint32_t *position = contig_source->source->data.position;
        size_t at = is_used(contig_source)
                        ? positions_up_to(all, distinct, get_first_position(contig_source) - 1)
                        : 0;
        for (size_t k = 0; is_used(contig_source) && k < contig_source->contig->site_count; k++) {
            size_t site = contig_source->contig->first_site + k;
            while (at < distinct && all[at] < position[site])
                at++;
            if (at < distinct && all[at] == position[site])
                bit_runs_add(&contig_source->source->runs, (bit_run_t){site, *next + at, 1});
        }
    }
    *next += distinct;
    free(all);
    free(retained.run);
    return !retained.failed;
}

static status_t append_contig(cohort_builder_t *self, builder_contig_t *contig, spans_t called,
                              error_info_t *error)
{
    cohort_t *cohort = self->cohort;
    size_t first_site = cohort->site_count;
    const contig_source_t *contig_source = contig->sources;
    TRY(check_overlaps(self, contig, error));
    if (contig_source != nullptr && contig_source->next == nullptr && is_used(contig_source))
        append_called_runs(contig_source, called, &contig_source->source->runs,
                           &cohort->site_count);
    else if (contig_source != nullptr && !interleave_sites(contig, called, &cohort->site_count))
        return set_memory_error(error);
    if (cohort->site_count > MAX_SITES)
        return set_error(error, ERR_LIMIT, "the files have more than %d sites", MAX_SITES);
    contig->retained = cohort->contig_count++;
    cohort->contig[contig->retained] =
        (contig_t){contig->name, called.span[0].start, called.span[called.count - 1].end,
                   first_site, cohort->site_count - first_site};
    return STATUS_OK;
}

static void renumber_spans(const cohort_builder_t *self, spans_t *spans)
{
    size_t count = 0;
    for (size_t k = 0; k < spans->count; k++) {
        span_t span = spans->span[k];
        span.contig = self->contig[span.contig].retained;
        if (span.contig != NAME_NONE)
            spans->span[count++] = span;
    }
    spans->count = count;
}

status_t merge_sites(cohort_builder_t *self, error_info_t *error)
{
    cohort_t *cohort = self->cohort;
    struct cohort_state *state = cohort->state;
    cohort->contig = arena_array(&state->arena, contig_t, self->contig_count);
    if (cohort->contig == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < self->contig_count; c++) {
        spans_t called = spans_view(&self->called, c, 0, POSITION_MAX);
        if (called.count > 0)
            TRY(append_contig(self, &self->contig[c], called, error));
    }
    state->called = self->called;
    self->called = (spans_t){};
    renumber_spans(self, &state->called);
    for (size_t i = 0; i < cohort->individual_count; i++)
        renumber_spans(self, &state->sample_calls[i].spans);
    return STATUS_OK;
}
