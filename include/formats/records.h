/* What VCF and BCF records mean: SNPs become sites, and reference records say what is called. */
#pragma once

#include "formats/record.h"

typedef struct records records_t;

/* The builder must have its samples, and outlive the result. */
status_t records_open(records_t **self, builder_t *builder, size_t sample_stats_count,
                      error_info_t *error);

/* One thread at a time may fill records with each, even while another adds them. */
sample_stats_t *records_get_sample_stats(records_t *self, size_t index);

/* In the order of the file. */
status_t records_add(records_t *self, const record_t *record, error_info_t *error);

/* After the last record: decides whether the file lists its called bases. */
status_t records_finish(records_t *self, error_info_t *error);

void records_free(records_t *self);
