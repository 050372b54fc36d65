/* The data as threads see them: the sites that segregate among the haplotypes, each with its
 * derived allele and its weights in the model of docs/genealogy.md.
 *
 * Throughout this directory time is in units of `unit_gen` generations, the expected length of an
 * external branch, so that the same constants serve any species and any number of haplotypes. */
#pragma once

#include "base/memory.h"
#include "coalescent/history.h"
#include "coalescent/observation.h"
#include "cohort/cohort.h"
#include "dataset/genetic_map.h"

static constexpr int PANEL_MIN_HAPLOTYPES = 4;
static constexpr int PANEL_MAX_HAPLOTYPES = 256; /* in the genealogy job */

/* Read-only once its rates are set, so threads may share it. */
typedef struct {
    const cohort_t *cohort;
    size_t haplotype_count, site_count;
    uint32_t *haplotype;  /* [haplotype_count] their numbers in the cohort */
    size_t *contig_start; /* [contigs + 1] each contig's first site */
    uint32_t *position;   /* [site_count] */
    size_t *cohort_site;  /* [site_count] */
    genetic_map_t *map;   /* [contigs], or nullptr */
    double heterozygosity, mean_gap_bp;

    double mutation_rate, recombination_rate; /* per base per generation */
    double unit_gen;
    observation_t observation; /* the fit's; all zeros unless the caller sets it */
    arena_t arena;
} haplotype_panel_t;

/* Rejects unphased data, and too few or too many haplotypes. The cohort must outlive the panel.
 * panel_free() is safe afterwards, whatever the result. */
status_t panel_init(haplotype_panel_t *self, const cohort_t *cohort, size_t max_haplotypes,
                    error_info_t *error);
void panel_free(haplotype_panel_t *self);

/* Rejects a contig that has sites and is in none of the maps. They must outlive the panel. */
status_t panel_set_maps(haplotype_panel_t *self, const dataset_t *const *maps, size_t map_count,
                        error_info_t *error);

void panel_set_rates(haplotype_panel_t *self, const history_t *history, double mutation_rate,
                     double recombination_rate);

/* The same data and rates for `count` evenly spaced haplotypes, which may differ at no site.
 * `whole` must outlive it. panel_free() is safe afterwards, whatever the result. */
status_t panel_init_subset(haplotype_panel_t *self, const haplotype_panel_t *whole, size_t count,
                           const history_t *history, error_info_t *error);

/* A run of one contig's sites. */
typedef struct {
    size_t contig;
    size_t first, count; /* in the panel's numbering */
} site_range_t;

/* The contig's sites in (start, end]. */
site_range_t panel_find_sites(const haplotype_panel_t *self, size_t contig, uint32_t start,
                              uint32_t end);

/* The span with up to `flank` more sites of its contig on each side. */
site_range_t panel_widen(const haplotype_panel_t *self, site_range_t span, size_t flank);

/* `count` sites around `site`, or all of its contig's if it has fewer. */
site_range_t panel_select_window(const haplotype_panel_t *self, size_t site, size_t count);

/* The interval from the previous site, or from the contig's start, to a site. */
typedef struct {
    double called_bp, morgans; /* both positive */
} site_gap_t;

site_gap_t panel_measure_gap(const haplotype_panel_t *self, size_t contig, size_t site);

typedef enum { CALL_ANCESTRAL, CALL_DERIVED, CALL_MISSING, CALLS } call_t;

/* Over the interval that ends at this site, a thread of age t is retained with weight exp(-crossing
 * t), or redrawn with weight crossing t exp(-crossing t/2). If its haplotype has a call, it then
 * takes the weight exp(ln_copy[that call][its parent's] - exposure t), times t + false_time for a
 * singleton's carrier. The ELBO bounds ln(t + false_time) by true_probability ln t + bound_offset.
 */
typedef struct {
    float exposure, crossing, ln_crossing;
    float ln_copy[CALLS][CALLS];
    float carriers, frequency; /* of the derived allele, among the calls */
    float false_time, true_probability, bound_offset;
} site_weights_t;

typedef struct {
    site_range_t span;
    size_t haplotype_count;
    site_weights_t *site; /* [span.count] */
    uint8_t *call;        /* [span.count][haplotype_count] call_t */
} weighted_sites_t;

/* Storage for `capacity` sites. */
weighted_sites_t weighted_sites_init(arena_t *arena, size_t haplotype_count, size_t capacity);
void weighted_sites_load(weighted_sites_t *self, const haplotype_panel_t *panel, site_range_t span);

/* A view of a span that lies within the interval. */
weighted_sites_t weighted_sites_slice(const weighted_sites_t *self, site_range_t span);

/* Per base per generation: the map's mean over the interval, or else the panel's own. */
double weighted_sites_get_recombination_rate(const weighted_sites_t *self,
                                             const haplotype_panel_t *panel);

static inline bool site_is_private(const site_weights_t *site, uint8_t call)
{
    return call == CALL_DERIVED && site->carriers == 1;
}
