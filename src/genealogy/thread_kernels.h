/* The variational posterior of threads, and its ELBO. Each lane of a vector follows one haplotype's
 * thread, so a kernel works on a group of `lanes` haplotypes and never sums across a vector. */
#pragma once

#include "genealogy/branch.h"
#include "genealogy/decoding.h"
#include "genealogy/elbo.h"
#include "genealogy/heads.h"
#include "genealogy/inputs.h"

typedef struct {
    const network_inputs_t *inputs;
    const heads_t *heads;
    const heads_tape_t *outputs;
    const pass_t *pass;
    const branch_prior_t *prior;
    float temperature; /* of the Gumbel estimator; 0 for the closed form */

    size_t first_haplotype;
    size_t from, to;   /* the window's sites to follow */
    bool starts_chain; /* the chain starts at `from` */
    void *scratch;
} lane_group_t;

typedef struct {
    size_t lanes;
    size_t (*get_scratch_bytes)(size_t haplotypes, size_t sites);
    size_t (*get_carry_bytes)(size_t haplotypes);

    /* Fills the token features that come from the flow filter. */
    void (*describe_neighbours)(const network_inputs_t *inputs);

    /* Adds the group's terms. `carry`, unless nullptr, takes the chain from call to call. */
    void (*forward)(const lane_group_t *group, void *carry, elbo_t *elbo);

    /* After forward(): adds to the gradients of the pair MLP, the mixing weights and `d_prior`
     * (which may be nullptr), and replaces the group's fraction of the heads' outputs by its
     * gradient.
     */
    void (*backward)(const lane_group_t *group, branch_prior_t *d_prior);

    /* After forward(): fills the group's fraction of value[to - from][COLUMNS][haplotypes]. */
    void (*describe)(const lane_group_t *group, float *value);

    /* Extends the group's fraction of the draws. `parent` has each draw's current parent. */
    void (*draw)(const lane_group_t *group, const decoding_t *decoding, site_range_t reported,
                 size_t *parent);
} thread_kernels_t;

ISA_DECLARE(thread_kernels_t, thread_kernels);
