/* The called bases of a gVCF in which each sample has its own reference blocks (FORMAT/LEN). A
 * sample that is missing in a record may still be covered by a block that began earlier. */
#pragma once

#include "formats/record.h"

/* Zero-initialise. */
typedef struct {
    size_t sample_count;
    spans_t *called;        /* [sample_count] */
    span_t *block;          /* [sample_count] the latest reference block */
    uint8_t *second_allele; /* [sample_count] of its call: 0, or CALL_ABSENT in a haploid */
    uint64_t block_bp;      /* over all samples */
} sample_blocks_t;

bool sample_blocks_init(sample_blocks_t *self, size_t sample_count, arena_t *arena);

/* `bases` are the record's own. Its missing calls that lie in a block become homozygous. */
void sample_blocks_add(sample_blocks_t *self, const record_t *record, span_t bases);

/* Adds to the builder's called and uncalled bases. */
void sample_blocks_finish(sample_blocks_t *self, builder_t *builder);

void sample_blocks_free(sample_blocks_t *self);
