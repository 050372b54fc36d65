/* Corrects calls for low depth, genotype filters and deamination, on their way to the builder.
 *
 * The first SNPs with read counts are buffered, and decide whether the file needs correction. If
 * so, a genotype model is fitted to them, and then for every site:
 *   - it is dropped unless some sample detects it (detection.h);
 *   - calls too shallow to detect a heterozygote become missing, whatever their genotype;
 *   - filtered calls are restored from their reads, and doubtful heterozygotes become homozygous;
 *   - a heterozygote that does not itself detect the site is marked weak. Without those, a pair
 *     loses its young, rare variants no more often than its old, common ones;
 *   - genotypes are drawn from their posterior, and the site is weighted by the inverse of its
 *     probability of detection. Weighted counts of those draws are unbiased in any subset of
 *     samples and sites. */
#pragma once

#include "dataset/snp.h"

typedef struct call_corrector call_corrector_t;

/* The builder must have been started, and outlive the result. nullptr if memory ran out. */
call_corrector_t *call_corrector_create(builder_t *builder);

/* False once read counts are known to be needless. Any thread may ask. */
bool call_corrector_needs_reads(const call_corrector_t *self);

/* May modify the SNP's calls. */
status_t call_corrector_add(call_corrector_t *self, const snp_t *snp, error_info_t *error);

/* Passes on the buffered SNPs. */
status_t call_corrector_flush(call_corrector_t *self, error_info_t *error);

/* Sets the dataset's `sample_quality`, once its head says whether called bases are listed. */
status_t call_corrector_finish(call_corrector_t *self, error_info_t *error);

void call_corrector_free(call_corrector_t *self);
