/* Finds the contigs that are not autosomes: by name, by haploid calls, and by heterozygosity. */
#pragma once

#include "cohort/cohort_builder.h"

/* Sets each contig's `is_hemizygous`. Needs the chosen samples and each source's `covered`. */
status_t find_hemizygous_contigs(cohort_builder_t *self, error_info_t *error);

/* 'X', 'Y', 'Z' or 'W' for a contig named as that chromosome, 'O' for an organelle, otherwise 0. */
char classify_contig_name(const cohort_builder_t *self, const char *name);

/* Whether the name is one of the highest contig numbers, which PLINK gives to X, Y, XY and MT. */
bool may_be_plink_sex_code(const cohort_builder_t *self, const char *name);
