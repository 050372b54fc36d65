/* One BCF record, decoded in place. htslib's bcf_unpack() copies and allocates for every field, and
 * cannot run while another thread reads. */
#pragma once

#include <htslib/vcf.h>

#include "formats/record.h"

/* A record starts with the byte counts of its site data and its sample data. */
static constexpr size_t BCF_PREFIX_BYTES = 8;

/* The header's dictionary, as far as it is used. Threads may share it. */
typedef struct {
    const bcf_hdr_t *header;
    uint8_t *field; /* [header->n[BCF_DT_ID]] the format_field_t of each key */
    int genotype_key, ancestral_key, depth_key, strand_depth_key; /* negative if absent */
} bcf_keys_t;

/* False if memory ran out. */
bool bcf_keys_init(bcf_keys_t *self, const bcf_hdr_t *header, arena_t *arena);

/* As record_source_t's parse_record. The bytes include the prefix, which must match `length`. */
status_t bcf_record_parse(const bcf_keys_t *keys, char *bytes, size_t length, record_t *record,
                          sample_stats_t *sample_stats, error_info_t *error);
