/* Interprets the column after a mask's coordinates.
 *
 * Usually it has names or scores, and every row belongs to the mask. But GATK CallableLoci,
 * mosdepth and `bedtools genomecov` list every base, and that column says which are usable. */
#pragma once

#include "dataset/builder.h"

static constexpr int MASK_DEPTH_BINS = 1024;
static constexpr int MASK_LABEL_BYTES = 32;

typedef enum { LABEL_USABLE, LABEL_UNUSABLE, LABEL_OTHER, LABEL_CLASS_COUNT } label_class_t;

/* Zero-initialise. */
typedef struct {
    spans_t spans[LABEL_CLASS_COUNT];
    size_t row_count, numeric_count, fractional_count;
    size_t state_count[LABEL_CLASS_COUNT]; /* rows with a known state */
    size_t change_count;    /* rows whose label differs from the previous row's on that contig */
    size_t increment_count; /* those of them whose label is the previous number plus 1 */
    double row_bp, depth_bp[MASK_DEPTH_BINS]; /* summed over rows: all, and by rounded-up value */
    names_t distinct_labels;
    size_t distinct_count;
    uint32_t previous_contig;
    double previous_value;
    char previous_label[MASK_LABEL_BYTES], example_label[MASK_LABEL_BYTES];
} mask_labels_t;

/* The class of a state such as CALLABLE or NO_COVERAGE; LABEL_OTHER for any other text. */
label_class_t mask_labels_classify_state(const char *label);

void mask_labels_add_row(mask_labels_t *self, span_t span, const char *label);

/* Moves the intervals to the builder. If the labels say which rows are usable, the others go to
 * `rejected` and the format is changed. Rejects labels that need a threshold from the user, naming
 * `column` (from 1). */
status_t mask_labels_store(mask_labels_t *self, builder_t *builder, size_t column,
                           error_info_t *error);

void mask_labels_free(mask_labels_t *self);
