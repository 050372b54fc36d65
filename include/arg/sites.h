/* The segregating sites of one contig, as the threading chain reads them. */
#pragma once

#include "base/monitor.h"
#include "coalescent/observation.h"
#include "dataset/bits.h"
#include "genealogy/panel.h"

/* Site s is bit s % 64 of word s / 64 in each row of bits. */
typedef struct {
    size_t haplotype_count, count, word_count;
    uint32_t *coordinate; /* [count] increasing */
    double *morgans;      /* [count] cumulative, increasing */

    /* [count + 1] the cumulative mutation rate per generation: site s stands for the called bases
     * from halfway to the previous site to halfway to the next, exposure[s + 1] - exposure[s]. */
    double *exposure;
    float *alt_derived_probability; /* [count] */
    uint16_t (*allele_count)[2];    /* [count] calls of REF and of ALT */

    uint64_t *allele;    /* [haplotype_count][word_count] 1 for ALT; the major allele if missing */
    uint64_t *missing;   /* [haplotype_count][word_count], or nullptr */
    uint64_t *singleton; /* [word_count] one haplotype has the minor allele */
    uint64_t *ignored;   /* [word_count] not an independent mutation, so it has no likelihood */

    /* The branch length whose mutations are as frequent as one haplotype's false calls. */
    float false_call_gen;
    arena_t arena;
} arg_sites_t;

/* `range` has at least one site, and the panel's rates are set. arg_sites_free() is safe
 * afterwards, whatever the status. */
status_t arg_sites_init(arg_sites_t *self, const haplotype_panel_t *panel, site_range_t range,
                        const observation_t *observation, const monitor_t *monitor,
                        error_info_t *error);
void arg_sites_free(arg_sites_t *self);

/* The call at `site` in the row that starts at word `row`: 1 for ALT, -1 for REF, 0 if missing.
 * `missing` may be nullptr. */
static inline int8_t get_signed_call(const uint64_t *allele, const uint64_t *missing, size_t row,
                                     size_t site)
{
    if (missing != nullptr && bits_get(missing + row, site))
        return 0;
    return bits_get(allele + row, site) ? 1 : -1;
}
