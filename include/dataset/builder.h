/* Collects what a reader finds, in any order, into a dataset. */
#pragma once

#include "dataset/columns.h"
#include "dataset/dataset_internal.h"
#include "dataset/names.h"

/* A haplotype's call is the index of its allele, or one of these. */
static constexpr int CALL_ABSENT = 0xfe /* the second of a haploid */;
static constexpr int CALL_MISSING = 0xff;

typedef enum { ANCESTRAL_UNKNOWN, ANCESTRAL_REF, ANCESTRAL_ALT } ancestral_t;

/* Zero-initialise. A reader sets the head's format, unit, flags and tally, contigs' lengths and
 * samples' counts of unphased calls, and adds to the lists of spans. */
typedef struct {
    dataset_t data;
    spans_t called, rejected;
    spans_t *uncalled; /* [sample_count], after builder_start() */

    names_t contig_names, sample_names;
    uint32_t last_contig;
    uint32_t *contig_of_site; /* kept only once sites have come out of order */
    columns_t allele, missing, ancestral, substitution, draw_difference, weak;
    size_t weight_count; /* the sites that have their `site_weight` */
    struct {
        size_t text, contig, sample, position, morgans, contig_of_site, site_weight;
    } capacity;
} builder_t;

/* Refuses a name that came before. nullptr gives the next of "s0", "s1"... */
status_t builder_add_sample(builder_t *self, const char *name, error_info_t *error);

/* Call after the last sample, and before the first site. */
status_t builder_start(builder_t *self, error_info_t *error);

/* Finds a contig, or adds it. Quick if it is the last one asked for. */
status_t builder_add_contig(builder_t *self, const char *name, uint32_t *contig,
                            error_info_t *error);

/* `call` is [2 sample_count], each 0, 1 or not a call. Of sites at one position the first stays. */
status_t builder_add_site(builder_t *self, uint32_t contig, uint32_t position, const uint8_t *call,
                          ancestral_t ancestral, error_info_t *error);

/* Sets the two alleles, as upper-case bases, of the site that builder_add_site() adds next. Readers
 * of formats without alleles do not call it. */
void builder_set_bases(builder_t *self, char allele_0, char allele_1);

/* Sets the corrections of the site that builder_add_site() adds next. Other sites get their own
 * calls as the draw, and a weight of 1. Each array is [2 sample_count], of 0 or 1, for the
 * dataset's rows of the same name. */
status_t builder_set_corrections(builder_t *self, const uint8_t *draw_difference,
                                 const uint8_t *weak, double weight, error_info_t *error);

/* A point of a genetic map. */
status_t builder_add_point(builder_t *self, uint32_t contig, uint32_t position, double morgans,
                           error_info_t *error);

/* Moves what was collected into a new dataset, which has no label yet. */
status_t builder_finish(builder_t *self, dataset_t **dataset, error_info_t *error);

void builder_free(builder_t *self);
