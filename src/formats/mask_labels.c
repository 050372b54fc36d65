#include "formats/mask_labels.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/fields.h"

/* A column with more distinct text labels than this has names, not states. */
static constexpr size_t MAX_STATES = 24;
/* In a track, at least these fractions of rows adjoin another row, and change the label. */
static constexpr double MIN_ADJOINING_FRACTION = 0.5;
static constexpr double MIN_CHANGE_FRACTION = 0.1;
/* Depths up to a third of the median miss heterozygotes, so PSMC's manual drops them too. */
static constexpr size_t LOW_DEPTH_DIVISOR = 3;
static constexpr double MAX_LOW_DEPTH_FRACTION = 0.002;
/* A smaller median is a mappability score or a class code. */
static constexpr size_t MIN_MEDIAN_DEPTH = 4;

label_class_t mask_labels_classify_state(const char *label)
{
    static const char *const states[][16] = {
        [LABEL_USABLE] = {"callable", "pass", "passed", "accessible", "called"},
        [LABEL_UNUSABLE] = {"nocoverage", "lowcoverage", "highcoverage", "excessivecoverage",
                            "poormappingquality", "refn", "uncallable", "notcallable",
                            "noncallable", "inaccessible", "uncalled", "fail", "failed"},
    };
    char letters[MASK_LABEL_BYTES];
    size_t length = 0;
    for (; *label != '\0' && length + 1 < sizeof letters; label++)
        if (isalnum((unsigned char)*label))
            letters[length++] = (char)tolower((unsigned char)*label);
    letters[length] = '\0';
    for (label_class_t kind = 0; length > 0 && kind < COUNT_OF(states); kind++)
        for (const char *const *state = states[kind]; *state != nullptr; state++)
            if (**state == letters[0] && strcmp(*state, letters) == 0)
                return kind;
    return LABEL_OTHER;
}

static void record_label(mask_labels_t *self, uint32_t contig, const char *label, double value)
{
    char truncated[MASK_LABEL_BYTES] = "";
    memcpy(truncated, label, strnlen(label, sizeof truncated - 1));
    if (self->row_count > 0 && contig == self->previous_contig &&
        memcmp(truncated, self->previous_label, sizeof truncated) != 0) {
        self->change_count++;
        self->increment_count += value == self->previous_value + 1;
        memcpy(self->example_label, self->previous_label, sizeof truncated);
    }
    if (self->distinct_count <= MAX_STATES &&
        names_find(&self->distinct_labels, truncated) == NAME_NONE) {
        self->spans[LABEL_OTHER].failed |= !names_set(&self->distinct_labels, truncated, 0);
        self->distinct_count++;
    }
    memcpy(self->previous_label, truncated, sizeof truncated);
    self->previous_contig = contig;
    self->previous_value = value;
}

void mask_labels_add_row(mask_labels_t *self, span_t span, const char *label)
{
    double value = NAN, length_bp = span.end - span.start;
    label_class_t kind = LABEL_OTHER;
    if (isdigit((unsigned char)*label) && field_parse_number(label, &value)) {
        self->numeric_count++;
        self->fractional_count += value != floor(value);
        self->depth_bp[(size_t)fmin(ceil(value), MASK_DEPTH_BINS - 1)] += length_bp;
        kind = value > 0 ? LABEL_USABLE : LABEL_UNUSABLE;
    } else if (*label != '\0') {
        value = NAN;
        kind = mask_labels_classify_state(label);
        self->state_count[kind]++;
    }
    record_label(self, span.contig, label, value);
    self->row_count++;
    self->row_bp += length_bp;
    spans_add(&self->spans[kind], span);
}

/* Whether the rows partition the bases that they cover, with a label that varies along them.
 * `united` is their union. */
static bool is_track(const mask_labels_t *self, const spans_t *united, size_t contig_count)
{
    double pair_count = (double)self->row_count - (double)contig_count;
    double adjoining_count = (double)(self->row_count - united->count);
    bool has_names = self->numeric_count == self->row_count
                         ? self->increment_count == self->change_count && self->change_count > 1
                         : self->distinct_count > min_size(MAX_STATES, self->row_count / 2);
    return !has_names && pair_count > 0 && spans_bases(united) == self->row_bp &&
           adjoining_count >= MIN_ADJOINING_FRACTION * pair_count &&
           (double)self->change_count >= MIN_CHANGE_FRACTION * pair_count;
}

/* Succeeds if 0 marks the unusable bases, and no other value is in doubt. */
static status_t check_depths(const mask_labels_t *self, size_t column, error_info_t *error)
{
    double covered_bp = self->row_bp - self->depth_bp[0], low_bp = 0;
    size_t median = 1;
    for (double below_bp = self->depth_bp[1];
         2 * below_bp < covered_bp && median + 1 < MASK_DEPTH_BINS;)
        below_bp += self->depth_bp[++median];
    for (size_t depth = 1; depth <= median / LOW_DEPTH_DIVISOR; depth++)
        low_bp += self->depth_bp[depth];
    bool is_binary = self->depth_bp[1] == covered_bp && self->fractional_count == 0;
    if (is_binary || (median >= MIN_MEDIAN_DEPTH && low_bp <= MAX_LOW_DEPTH_FRACTION * covered_bp))
        return STATUS_OK;
    return set_error(
        error, ERR_INPUT,
        "column %zu has a depth or score for every base, as in bedGraph, with a median "
        "of about %zu; choose a threshold and keep the usable rows, as with "
        "awk '$%zu >= %zu'",
        column, median, column,
        median >= MIN_MEDIAN_DEPTH ? median / LOW_DEPTH_DIVISOR + 1 : median);
}

/* Replaces the builder's intervals by the usable ones. */
static void split_by_class(const mask_labels_t *self, builder_t *builder, format_t format)
{
    builder->data.head.format = format;
    builder->called.count = 0;
    spans_append(&builder->called, &self->spans[LABEL_USABLE]);
    spans_append(&builder->rejected, &self->spans[LABEL_UNUSABLE]);
    spans_append(&builder->rejected, &self->spans[LABEL_OTHER]);
}

status_t mask_labels_store(mask_labels_t *self, builder_t *builder, size_t column,
                           error_info_t *error)
{
    for (label_class_t kind = 0; kind < LABEL_CLASS_COUNT; kind++)
        spans_append(&builder->called, &self->spans[kind]);
    spans_normalise(&builder->called);
    if (builder->called.failed)
        return set_memory_error(error);
    if (builder->called.count == 0)
        return set_error(error, ERR_INPUT,
                         "every interval is empty; in BED, position p alone runs from p - 1 to p");
    size_t usable_count = self->state_count[LABEL_USABLE];
    if ((usable_count > 0 && usable_count < self->row_count && self->numeric_count == 0) ||
        self->state_count[LABEL_UNUSABLE] == self->row_count) {
        split_by_class(self, builder, FORMAT_BED_STATES);
        return STATUS_OK;
    }
    if (!is_track(self, &builder->called, builder->data.head.contig_count))
        return STATUS_OK;
    if (self->numeric_count < self->row_count)
        return set_error(error, ERR_INPUT,
                         "the rows list consecutive bases with a state or depth range in column "
                         "%zu, such as '%s', as mosdepth --quantize writes; keep the usable rows, "
                         "as with awk '$%zu == \"STATE\"', or cut the column to use every row",
                         column, self->example_label, column);
    TRY(check_depths(self, column, error));
    if (self->depth_bp[0] > 0)
        split_by_class(self, builder, FORMAT_BEDGRAPH);
    return STATUS_OK;
}

void mask_labels_free(mask_labels_t *self)
{
    for (label_class_t kind = 0; kind < LABEL_CLASS_COUNT; kind++)
        spans_free(&self->spans[kind]);
    names_free(&self->distinct_labels);
}
