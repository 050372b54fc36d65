/* The bases that an all-sites VCF or a gVCF lists as called, in some sample and in each. */
#pragma once

#include "dataset/builder.h"

/* Set `builder`, give `uncalled_bp` a zero for each sample, and zero the rest. */
typedef struct {
    builder_t *builder;
    uint64_t reference_bp;  /* in reference records */
    uint64_t contiguous_bp; /* those of them that follow another listed base */
    span_t last;            /* the latest record's bases */

    span_t window; /* what is lost is kept by short windows, not base by base */
    uint32_t listed_bp;
    uint32_t *uncalled_bp;
    bool any_uncalled;
} reference_blocks_t;

/* A record's bases, and its calls. Costs nothing until the first reference record: the
 * builder adds the bases of the sites before it. */
void reference_blocks_add(reference_blocks_t *self, span_t bases, const uint8_t *call,
                          bool reference);

/* Whether the file lists its called bases, and does not merely have some records without an
 * alternative allele, as a subset of a larger cohort does. */
bool reference_blocks_finish(reference_blocks_t *self);
