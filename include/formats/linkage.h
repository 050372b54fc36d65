/* How many of the SNPs that failed a filter are real.
 *
 * Dropping an artefact costs nothing. Dropping a real SNP while its neighbourhood stays called
 * lowers heterozygosity. A real SNP shares a genealogy with its neighbours, so it repeats one's
 * genotypes more often than a distant site's; an artefact does not. The excess among failed SNPs,
 * over that among passed ones, estimates the fraction that is real. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static constexpr int LINKAGE_MEMORY = 1024;

typedef struct {
    double count, near, far; /* SNPs, and those that match a near or a far one */
} linkage_counts_t;

/* Zero-initialise. */
typedef struct {
    uint64_t pattern[LINKAGE_MEMORY]; /* of the latest passed SNPs, in a ring */
    uint64_t pattern_count;
    linkage_counts_t passed, failed;
} linkage_t;

/* Takes SNPs in the file's order. `call` is [2 sample_count], as in a record. */
void linkage_add(linkage_t *self, const uint8_t *call, size_t sample_count, bool passed);

/* From 0 to 1; 0 unless the evidence is clear. */
double linkage_real_fraction(const linkage_t *self);
