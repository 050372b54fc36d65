/* One ARG that summarizes many draws, and the ages of the sites' mutations. */
#pragma once

#include "arg/allele_age.h"
#include "arg/draws.h"

static constexpr size_t MAX_POOLED_DRAWS = 256;

typedef struct {
    allele_age_t age;
    float root_gen;     /* of the consensus tree */
    float pairwise_gen; /* the geometric mean TMRCA over pairs and draws */
} site_summary_t;

/* Summarizes the sites [first_site, first_site + site_count) of model->sites, which the draws
 * cover, in `summary` [site_count]. The consensus ranks the haplotypes in their own order.
 * Progress runs from `first_fraction` to 1. arg_free() is safe afterwards, whatever the status. */
status_t arg_build_consensus(const arg_model_t *model, const arg_t *draw, size_t draw_count,
                             size_t first_site, size_t site_count, double first_fraction,
                             arg_t *consensus, site_summary_t *summary, error_info_t *error);

/* An upper bound on the scratch of one thread. */
uint64_t arg_estimate_consensus_bytes(size_t haplotype_count, size_t draw_count);
