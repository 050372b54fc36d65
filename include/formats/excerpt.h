/* Reading only the parts of a bgzipped VCF or BCF file that its index gives for some regions. */
#pragma once

#include <htslib/bgzf.h>
#include <htslib/vcf.h>

#include "dataset/builder.h"
#include "formats/read.h"

/* Ranges of virtual offsets that contain every record of the regions, and perhaps some more. */
typedef struct {
    bool is_used; /* if not, the whole file must be read */
    size_t range_count, next_range;
    hts_pair64_t *range;
    uint64_t end; /* of the current range */
} excerpt_t;

/* Leaves `is_used` false if there is no region, or no valid index that is as new as the file. Call
 * after reading the header: `bcf_header` is a BCF file's, or nullptr. */
status_t excerpt_open(excerpt_t *self, const excerpt_request_t *request, BGZF *file,
                      const bcf_hdr_t *bcf_header, builder_t *builder, error_info_t *error);

/* Call before each record. Moves to the next range if need be, or sets `*is_end`. */
status_t excerpt_advance(excerpt_t *self, BGZF *file, bool *is_end, error_info_t *error);

void excerpt_free(excerpt_t *self);
