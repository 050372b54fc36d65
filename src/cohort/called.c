#include "cohort/called.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/bits.h"

/* The range, less the bases that the two haplotypes' dropouts take. */
static spans_t without_dropouts(const cohort_t *cohort, uint32_t first, uint32_t second,
                                cohort_range_t range)
{
    const contig_t *contig = &cohort->contig[range.contig];
    const uint64_t *dropout = cohort->state->dropout;
    spans_t retained = {};
    uint32_t from = range.start;
    size_t first_site = cohort_site_after(cohort, range.contig, range.start);
    size_t end_site = min_size(cohort_site_after(cohort, range.contig, range.end) + 1,
                               contig->first_site + contig->site_count);
    for (size_t word = first_site / 64; dropout != nullptr && 64 * word < end_site; word++) {
        uint64_t bits =
            dropout[first * cohort->row_words + word] | dropout[second * cohort->row_words + word];
        for (bits &= bits_within(word, first_site, end_site); bits != 0; bits &= bits - 1) {
            size_t site = 64 * word + __builtin_ctzll(bits);
            if (site > first_site)
                spans_add(&retained, (span_t){range.contig, from, cohort->position[site - 1], 1});
            from = cohort->position[site];
        }
    }
    spans_add(&retained, (span_t){range.contig, from, range.end, 1});
    return retained;
}

bool called_in_pair(pair_bases_t *self, const cohort_t *cohort, uint32_t first, uint32_t second,
                    cohort_range_t range)
{
    const struct cohort_state *state = cohort->state;
    const sample_bases_t *sample_calls[2] = {&state->sample_calls[first / 2],
                                             &state->sample_calls[second / 2]};
    spans_t shared = spans_view(&state->called, range.contig, range.start, range.end);
    spans_free(&self->spans);
    if (shared.count == 0 || (state->dropout == nullptr && !sample_calls[0]->restricted &&
                              !sample_calls[1]->restricted)) {
        self->spans = shared;
        self->before = state->before + (shared.count > 0 ? shared.span - state->called.span : 0);
        return true;
    }
    self->spans = without_dropouts(cohort, first, second, range);
    for (size_t k = 0; k < (sample_calls[0] == sample_calls[1] ? 1 : 2); k++)
        if (sample_calls[k]->restricted)
            spans_intersect(&self->spans, &sample_calls[k]->spans);
    spans_intersect(&self->spans, &shared);
    if (self->spans.failed || !array_reserve(&self->sums, &self->capacity, self->spans.count + 1))
        return false;
    spans_accumulate(&self->spans, self->sums);
    self->before = self->sums;
    return true;
}

void called_free(pair_bases_t *self)
{
    spans_free(&self->spans);
    free(self->sums);
    *self = (pair_bases_t){};
}

bool called_restrict(sample_bases_t *sample_calls, size_t contig_count, const spans_t *spans,
                     bool outside)
{
    if (outside && spans->count == 0)
        return !spans->failed;
    if (!sample_calls->restricted)
        *sample_calls = (sample_bases_t){true, spans_everything(contig_count)};
    if (outside)
        spans_subtract(&sample_calls->spans, spans);
    else
        spans_intersect(&sample_calls->spans, spans);
    return !sample_calls->spans.failed;
}

static bool copy_rows(cohort_t *cohort, uint64_t **rows, bool *owned)
{
    if (*owned)
        return true;
    size_t word_count = 2 * cohort->individual_count * cohort->row_words;
    uint64_t *copy = arena_array(&cohort->state->arena, uint64_t, word_count);
    if (copy == nullptr)
        return false;
    *rows = *rows == nullptr ? copy : memcpy(copy, *rows, word_count * sizeof *copy);
    *owned = true;
    return true;
}

static bool mask_sites(cohort_t *cohort, size_t individual, size_t first, size_t end)
{
    if (first == end)
        return true;
    if (!copy_rows(cohort, &cohort->allele, &cohort->state->owns_allele) ||
        !copy_rows(cohort, &cohort->missing, &cohort->state->owns_missing))
        return false;
    for (size_t h = 2 * individual; h < 2 * individual + 2; h++) {
        bits_fill(cohort->allele + h * cohort->row_words, first, end, false);
        bits_fill(cohort->missing + h * cohort->row_words, first, end, true);
    }
    return true;
}

/* Hides the contig's sites that lie between the individual's own spans. */
static bool mask_outside(cohort_t *cohort, size_t individual, size_t c)
{
    const contig_t *contig = &cohort->contig[c];
    spans_t sample_calls =
        spans_view(&cohort->state->sample_calls[individual].spans, c, 0, POSITION_MAX);
    size_t site = contig->first_site, end = site + contig->site_count;
    for (size_t k = 0; k < sample_calls.count; k++) {
        size_t first = site;
        while (site < end && cohort->position[site] <= sample_calls.span[k].start)
            site++;
        if (!mask_sites(cohort, individual, first, site))
            return false;
        while (site < end && cohort->position[site] <= sample_calls.span[k].end)
            site++;
    }
    return mask_sites(cohort, individual, site, end);
}

status_t called_update_counts(cohort_t *cohort, size_t individual, error_info_t *error)
{
    pair_bases_t bases = {};
    double called_bp = 0;
    bool done = true;
    for (size_t c = 0; done && c < cohort->contig_count; c++) {
        cohort_range_t range = {c, cohort->contig[c].start, cohort->contig[c].end};
        done = (!cohort->state->sample_calls[individual].restricted ||
                mask_outside(cohort, individual, c)) &&
               called_in_pair(&bases, cohort, 2 * individual, 2 * individual + 1, range);
        called_bp += done ? bases.before[bases.spans.count] - bases.before[0] : 0;
    }
    called_free(&bases);
    cohort->individual[individual].called_bp = round(called_bp);
    cohort->individual[individual].heterozygous_sites =
        bits_count_heterozygous(cohort->allele, cohort->missing, cohort->row_words, individual);
    return done ? STATUS_OK : set_memory_error(error);
}

status_t called_exclude_ranges(cohort_t *cohort, size_t individual, const cohort_range_t *range,
                               size_t range_count, error_info_t *error)
{
    spans_t excluded = {};
    for (size_t k = 0; k < range_count; k++)
        spans_add(&excluded, (span_t){range[k].contig, range[k].start, range[k].end, 1});
    spans_normalise(&excluded);
    bool succeeded = called_restrict(&cohort->state->sample_calls[individual], cohort->contig_count,
                                     &excluded, true);
    spans_free(&excluded);
    return succeeded ? called_update_counts(cohort, individual, error) : set_memory_error(error);
}
