#include "cohort/track.h"

#include <stdlib.h>

#include "cohort/called.h"
#include "dataset/bits.h"

static constexpr int GAP_SEARCH_STRIDE = 32;

typedef struct {
    track_t *track;
    const track_request_t *request;
    const spans_t *spans;
    const double *before;
    double detected_fraction; /* the fraction of heterozygotes that are called so */
    double site_bp;           /* the bases that a heterozygous site stands for */

    uint32_t position; /* where the last step ended */
    double called_bp;  /* up to there */
    size_t span, stop;
    span_t uncalled_gap;      /* the first that ends past `position` */
    size_t uncalled_gap_span; /* the span that ends it */
    uint32_t next_edge;       /* no stop or uncalled gap comes before this position */
    bool failed;
} walk_t;

/* Gap k is the one before span k, or after the last, cut to the request. */
static span_t get_gap_before(const walk_t *self, size_t k)
{
    const span_t *span = self->spans->span;
    uint32_t start = k == 0 ? self->request->start : span[k - 1].end;
    return (span_t){.start = start,
                    .end = k == self->spans->count ? self->request->end : span[k].start};
}

/* Finds the first uncalled gap from index `k` on. Intervals with too few uncalled bases for one, as
 * in most of a fine mask, are passed many spans at a time. */
static void find_uncalled_gap(walk_t *self, size_t k)
{
    const span_t *span = self->spans->span;
    size_t count = self->spans->count;
    uint32_t shortest = max_size(self->request->min_uncalled_gap_bp, 1);
    while (k <= count) {
        size_t stride_end = k + GAP_SEARCH_STRIDE;
        if (k > 0 && stride_end <= count &&
            span[stride_end - 1].end - span[k - 1].end -
                    (self->before[stride_end] - self->before[k]) + 1 <
                shortest) {
            k = stride_end;
            continue;
        }
        for (; k < stride_end && k <= count; k++) {
            self->uncalled_gap = get_gap_before(self, k);
            self->uncalled_gap_span = k;
            if (self->uncalled_gap.end > self->uncalled_gap.start &&
                self->uncalled_gap.end - self->uncalled_gap.start >= shortest)
                return;
        }
    }
    self->uncalled_gap = (span_t){.start = UINT32_MAX, .end = UINT32_MAX};
}

static inline void append_step(walk_t *self, uint32_t position, track_kind_t kind)
{
    const span_t *span = self->spans->span;
    if (self->span < self->spans->count && span[self->span].end < position)
        self->span = spans_seek(self->spans, self->span + 1, self->request->contig, position);
    double total =
        spans_bases_to(self->spans, self->before, self->span, self->request->contig, position);
    double identical_bp =
        total - self->called_bp - (kind == TRACK_HETEROZYGOUS ? self->site_bp : 0);
    self->position = position;
    self->called_bp = total;
    track_t *track = self->track;
    if (array_reserve(&track->step, &track->capacity, track->step_count + 1))
        track->step[track->step_count++] = (track_step_t){
            position, identical_bp > 0 ? identical_bp * self->detected_fraction : 0, kind};
    else
        self->failed = true;
}

/* Takes the steps that end at stops and at the edges of uncalled gaps, then one that ends at
 * `position`. */
static void walk_to(walk_t *self, uint32_t position, track_kind_t kind)
{
    const track_request_t *request = self->request;
    while (self->position < position) {
        while (self->stop < request->stop_count && request->stop[self->stop] <= self->position)
            self->stop++;
        if (self->uncalled_gap.end <= self->position)
            find_uncalled_gap(self, self->uncalled_gap_span + 1);
        bool in_uncalled_gap = self->uncalled_gap.start <= self->position;
        uint32_t edge = in_uncalled_gap ? self->uncalled_gap.end : self->uncalled_gap.start;
        if (self->stop < request->stop_count && request->stop[self->stop] < edge)
            edge = request->stop[self->stop];
        self->next_edge = in_uncalled_gap ? 0 : edge;
        append_step(self, edge < position ? edge : position,
                    in_uncalled_gap   ? TRACK_UNCALLED_GAP
                    : edge < position ? TRACK_PLAIN
                                      : kind);
    }
}

static void walk_sites(walk_t *self, const cohort_t *cohort, pair_t pair)
{
    const track_request_t *request = self->request;
    size_t first = cohort_site_after(cohort, request->contig, request->start);
    size_t end = cohort_site_after(cohort, request->contig, request->end);
    size_t row[2] = {pair.first * cohort->row_words, pair.second * cohort->row_words};
    const uint64_t *weak = pair.first / 2 == pair.second / 2 ? cohort->weak : nullptr;
    for (size_t word = first / 64; 64 * word < end; word++) {
        uint64_t differ = cohort->allele[row[0] + word] ^ cohort->allele[row[1] + word];
        if (cohort->missing != nullptr)
            differ &= ~(cohort->missing[row[0] + word] | cohort->missing[row[1] + word]);
        if (weak != nullptr)
            differ &= ~weak[row[0] + word];
        for (differ &= bits_within(word, first, end); differ != 0; differ &= differ - 1) {
            uint32_t position = cohort->position[64 * word + __builtin_ctzll(differ)];
            if (position <= self->next_edge)
                append_step(self, position, TRACK_HETEROZYGOUS);
            else
                walk_to(self, position, TRACK_HETEROZYGOUS);
        }
    }
    walk_to(self, request->end, TRACK_PLAIN);
}

status_t track_fill(track_t *self, const cohort_t *cohort, pair_t pair,
                    const track_request_t *request, error_info_t *error)
{
    self->step_count = 0;
    if (request->start >= request->end)
        return STATUS_OK;
    if (self->scratch == nullptr)
        self->scratch = calloc(1, sizeof *self->scratch);
    pair_bases_t *bases = self->scratch;
    cohort_range_t range = {request->contig, request->start, request->end};
    if (bases == nullptr || !called_in_pair(bases, cohort, pair.first, pair.second, range))
        return set_memory_error(error);
    /* A missed heterozygote is as likely to gain a difference from another individual as to lose
     * one, so only an individual's own pair is thinned. */
    bool within = pair.first / 2 == pair.second / 2;
    const individual_t *individual = &cohort->individual[pair.first / 2];
    walk_t walk = {
        .track = self,
        .request = request,
        .spans = &bases->spans,
        .before = bases->before,
        .detected_fraction =
            within ? (1 - individual->missed_rate) * (1 - individual->weak_fraction) : 1,
        .site_bp = cohort->bin_bp > 0 ? cohort->bin_bp : 1,
        .position = request->start,
        .called_bp = spans_bases_to(&bases->spans, bases->before, 0, range.contig, range.start),
    };
    find_uncalled_gap(&walk, 0);
    walk_sites(&walk, cohort, pair);
    return walk.failed ? set_memory_error(error) : STATUS_OK;
}

void track_free(track_t *self)
{
    if (self->scratch != nullptr)
        called_free(self->scratch);
    free(self->scratch);
    free(self->step);
    *self = (track_t){};
}
