/* The stored output of an arg job: every contig's sites, consensus and draws in one file, in the
 * machine's byte order. Tree sequences and tables are generated from it.
 *
 *     header
 *     for each contig: its ARGs, site records and calls
 *     index: ARG offsets, contig records, sample ages, names
 *
 * An ARG is its segment count (uint32_t), then the three arrays of arg_t. Names end in NUL: the
 * contigs', the haplotypes', then the individuals'. */
#pragma once

#include <stdio.h>

#include "arg/arg.h"
#include "base/memory.h"

#define ARCHIVE_MAGIC "ESCTREES"
static constexpr uint32_t ARCHIVE_VERSION = 1;
static constexpr size_t ARCHIVE_MAX_DRAWS = 10000;

/* Selects the consensus where a draw's index is expected. */
static constexpr int CONSENSUS = -1;

typedef struct {
    char magic[8];
    uint32_t version, haplotype_count, draw_count, contig_count;
    uint64_t index_offset, name_bytes;
} archive_header_t;

typedef struct {
    uint32_t start, end; /* the bases (start, end] */
    uint64_t site_count;
    uint64_t site_offset; /* the calls follow the site records */
} archive_contig_t;

/* Every site of the cohort has a record; the times are 0 unless it segregates. */
typedef struct {
    uint32_t position; /* 1-based */
    uint16_t derived_count;
    uint8_t ancestral_allele, is_ancestral_known;
    float median, lower, upper; /* the allele's age */
    float root_gen, pairwise_gen;
} archive_site_t;

static inline bool archive_site_segregates(const archive_site_t *site)
{
    return site->median > 0;
}

/* A site's calls take two bits a haplotype. */
static inline size_t archive_count_call_bytes(size_t haplotype_count)
{
    return divide_up(haplotype_count, 4);
}

/* `call` [haplotype_count] is 1 for ALT, -1 for REF and 0 for a missing call. */
void archive_pack_calls(const int8_t *call, size_t haplotype_count, uint8_t *packed);
void archive_unpack_calls(const uint8_t *packed, size_t haplotype_count, int8_t *call);
