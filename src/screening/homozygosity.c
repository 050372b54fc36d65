#include "screening/homozygosity.h"

#include <math.h>
#include <string.h>

#include "screening/site_sample.h"

/* In expected heterozygous sites. A run gains ERROR_FRACTION of the sites expected in each window
 * and loses those seen, up to WINDOW_LOSS, since miscalled sites come in clusters. It ends once it
 * has lost RUN_LOSS. */
static constexpr double WINDOW = 32;
static constexpr double ERROR_FRACTION = 0.12;
static constexpr double MAX_ERROR_FRACTION = 1.5 * ERROR_FRACTION; /* over a whole run */
static constexpr double WINDOW_LOSS = 16;
static constexpr double RUN_LOSS = 30;

/* Windows a base. Where little is called they widen, so that they never outnumber the sites. */
static double compute_window_density(const cohort_t *cohort, double heterozygosity)
{
    double span = 1;
    for (size_t c = 0; c < cohort->contig_count; c++)
        span += cohort->contig[c].end - cohort->contig[c].start;
    return fmin(heterozygosity / WINDOW, cohort->site_count / span / 4);
}

static size_t count_windows(const contig_t *contig, double density)
{
    return (size_t)ceil((contig->end - contig->start) * density);
}

status_t windows_init(windows_t *self, const cohort_t *cohort, double heterozygosity,
                      arena_t *arena, error_info_t *error)
{
    *self = (windows_t){.cohort = cohort, .arena = arena};
    double density = compute_window_density(cohort, heterozygosity);
    size_t count = 0;
    for (size_t c = 0; c < cohort->contig_count; c++)
        count += count_windows(&cohort->contig[c], density);
    self->range = arena_array(arena, cohort_range_t, count);
    self->called_bp = arena_array(arena, double, count);
    self->first_site = arena_array(arena, size_t, count + 1);
    self->differences = arena_array(arena, uint32_t, count);
    self->run = arena_array(arena, homozygous_run_t, count);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        uint64_t parts = count_windows(contig, density), span = contig->end - contig->start;
        for (uint64_t k = 0; k < parts; k++, self->count++) {
            uint32_t start = contig->start + k * span / parts;
            uint32_t end = contig->start + (k + 1) * span / parts;
            self->range[self->count] = (cohort_range_t){c, start, end};
            self->called_bp[self->count] = cohort_called_bp(cohort, c, start, end);
            self->first_site[self->count] = cohort_site_after(cohort, c, start);
        }
    }
    self->first_site[count] = cohort->site_count;
    return STATUS_OK;
}

/* The windows from `*window` that share its contig, up to `end`, as one range; moves past them. */
static cohort_range_t take_range(const windows_t *windows, size_t *window, size_t end)
{
    cohort_range_t range = windows->range[*window];
    for (; *window < end && windows->range[*window].contig == range.contig; ++*window)
        range.end = windows->range[*window].end;
    return range;
}

/* The interval from `first` that scores highest; it may be empty. */
static homozygous_run_t find_best_interval(const windows_t *windows, size_t first, double expected)
{
    homozygous_run_t best = {.first_window = first, .end_window = first};
    double score = 0, best_score = 0, length = 0;
    for (size_t w = first; w < windows->count; w++) {
        length += expected * windows->called_bp[w];
        score += ERROR_FRACTION * expected * windows->called_bp[w];
        score -= windows->differences[w] < WINDOW_LOSS ? windows->differences[w] : WINDOW_LOSS;
        if (score <= 0 || score < best_score - RUN_LOSS)
            break;
        if (score > best_score) {
            best_score = score;
            best.end_window = w + 1;
            best.length = length;
        }
    }
    return best;
}

static bool is_inside_contig(const windows_t *windows, size_t edge)
{
    return edge > 0 && edge < windows->count &&
           windows->range[edge - 1].contig == windows->range[edge].contig;
}

typedef struct {
    double span_bp, called_bp, heterozygous;
} content_t;

/* Windows know only the masks that all share, so a run is measured again on its individual's calls.
 */
static status_t measure_run(content_t *content, const homozygous_run_t *run,
                            const windows_t *windows, pair_t pair, track_t *track,
                            error_info_t *error)
{
    *content = (content_t){};
    for (size_t w = run->first_window; w < run->end_window;) {
        cohort_range_t range = take_range(windows, &w, run->end_window);
        content->span_bp += range.end - range.start;
        track_request_t request = {range.contig, range.start, range.end,
                                   .min_uncalled_gap_bp = UINT32_MAX};
        TRY(track_fill(track, windows->cohort, pair, &request, error));
        for (size_t s = 0; s < track->step_count; s++) {
            content->called_bp += track->step[s].called_bp;
            content->heterozygous += track->step[s].kind == TRACK_HETEROZYGOUS;
        }
    }
    return STATUS_OK;
}

/* Fills the runs, and `inside` with what they hold. */
static status_t find_runs(homozygosity_t *self, const windows_t *windows, pair_t pair,
                          double expected, content_t *inside, error_info_t *error)
{
    track_t track = {};
    status_t status = STATUS_OK;
    for (size_t w = 0; w < windows->count && status == STATUS_OK;) {
        homozygous_run_t run = find_best_interval(windows, w, expected);
        w = max_size(run.end_window, w + 1);
        if (run.length < MIN_RUN_LENGTH)
            continue;
        content_t content;
        status = measure_run(&content, &run, windows, pair, &track, error);
        run.length = fmin(run.length, expected * content.called_bp);
        if (run.length >= MIN_RUN_LENGTH &&
            content.heterozygous < MAX_ERROR_FRACTION * run.length) {
            run.span_bp = content.span_bp;
            run.interior_end_count = is_inside_contig(windows, run.first_window) +
                                     is_inside_contig(windows, run.end_window);
            self->run[self->run_count++] = run;
            inside->called_bp += content.called_bp;
            inside->heterozygous += content.heterozygous;
        }
    }
    track_free(&track);
    return status;
}

static double compute_heterozygosity_error(const windows_t *windows)
{
    contrast_t blocks = {};
    for (size_t w = 0; w < windows->count; w++) {
        blocks.near[w * SITE_SAMPLE_BLOCKS / windows->count] += windows->differences[w];
        blocks.far[w * SITE_SAMPLE_BLOCKS / windows->count] += windows->called_bp[w];
    }
    excess_t homozygous = contrast_compute_excess(&blocks);
    if (windows->count < SITE_SAMPLE_BLOCKS || homozygous.value == 1)
        return INFINITY;
    return homozygous.standard_error / (1 - homozygous.value);
}

status_t homozygosity_find(homozygosity_t *self, windows_t *windows, uint32_t individual,
                           double expected, error_info_t *error)
{
    const cohort_t *cohort = windows->cohort;
    const individual_t *record = &cohort->individual[individual];
    *self = (homozygosity_t){.genome = expected * get_effective_bp(record)};
    self->run = windows->run;
    pair_t pair = {2 * individual, 2 * individual + 1};
    ISA_SELECT(bits_kernels, isa_get_best())
        ->count_differences(cohort->allele + pair.first * cohort->row_words,
                            cohort->allele + pair.second * cohort->row_words, windows->first_site,
                            windows->count, windows->differences);
    content_t inside = {};
    TRY(find_runs(self, windows, pair, expected, &inside, error));
    self->run = arena_array(windows->arena, homozygous_run_t, self->run_count);
    if (self->run == nullptr)
        return set_memory_error(error);
    memcpy(self->run, windows->run, self->run_count * sizeof *self->run);
    if (record->heterozygous_sites - inside.heterozygous < MIN_RUN_LENGTH)
        inside = (content_t){};
    self->heterozygosity = (record->heterozygous_sites - inside.heterozygous) /
                           fmax(get_effective_bp(record) - inside.called_bp, 1);
    self->standard_error = compute_heterozygosity_error(windows);
    return STATUS_OK;
}

double homozygosity_sum_fraction(const homozygosity_t *self, double min_length)
{
    double fraction = 0;
    for (size_t r = 0; r < self->run_count; r++)
        if (self->run[r].length >= min_length)
            fraction += self->run[r].length / self->genome;
    return fmin(fraction, 1);
}

static void append_ranges(const windows_t *windows, size_t first, size_t end, cohort_range_t *range,
                          size_t *range_count)
{
    while (first < end)
        range[(*range_count)++] = take_range(windows, &first, end);
}

status_t homozygosity_get_ranges(const homozygosity_t *self, const windows_t *windows,
                                 double min_length, bool inside, arena_t *arena,
                                 cohort_range_t **range, size_t *range_count, error_info_t *error)
{
    *range = arena_array(arena, cohort_range_t, self->run_count + windows->cohort->contig_count);
    *range_count = 0;
    if (*range == nullptr)
        return set_memory_error(error);
    size_t done = 0;
    for (const homozygous_run_t *run = self->run; run < self->run + self->run_count; run++) {
        if (run->length < min_length)
            continue;
        append_ranges(windows, inside ? run->first_window : done,
                      inside ? run->end_window : run->first_window, *range, range_count);
        done = run->end_window;
    }
    if (!inside)
        append_ranges(windows, done, windows->count, *range, range_count);
    return STATUS_OK;
}
