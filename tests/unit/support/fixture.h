/* Datasets and cohorts from strings. */
#pragma once

#include "base/memory.h"
#include "cohort/track.h"
#include "support/check.h"

/* Spaces stand for tabs in the text of a VCF. */
#define VCF(samples)                                                                               \
    "##fileformat=VCFv4.2\n##contig=<ID=1,length=1000>\n"                                          \
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " samples "\n"

/* Zero-initialise; set any of the request's options. */
typedef struct {
    cohort_request_t request;
    cohort_t cohort;
    findings_t findings;
    error_info_t error;
    size_t dataset_count;
    dataset_t *dataset[8];
    const dataset_t *genotypes[4], *include[2], *exclude[2];
} fixture_t;

/* The path of a new file with these contents, valid until the next call. The caller removes it. */
const char *temporary_file(const void *bytes, size_t size);

status_t read_bytes(dataset_t **dataset, const void *bytes, size_t size, error_info_t *error);

/* These fail the test unless the text is read. The fixture owns the result. */
const dataset_t *fixture_read(fixture_t *self, const char *text);
void fixture_add(fixture_t *self, const char *text);
void fixture_include(fixture_t *self, const char *text);
void fixture_exclude(fixture_t *self, const char *text);

status_t fixture_build(fixture_t *self);

/* Adds the genotypes, and builds; returns the cohort. */
const cohort_t *fixture_cohort(fixture_t *self, const char *text);

/* The sites as "position:calls", such as "10:01.. 25:1100"; valid until the next call. */
const char *fixture_sites(const fixture_t *self);

void fixture_free(fixture_t *self);

void assert_unreadable(const char *text, const char *words);

#define assert_finding(fixture, code) assert_non_null(findings_find(&(fixture).findings, code))
