/* What the network reads for a window of sites: the flow filter's belief about every pair, which
 * is its warm start, and features of each token (one haplotype at one site). */
#pragma once

#include "base/isa.h"
#include "genealogy/panel.h"
#include "tmrca/flow.h"

typedef enum {
    TOKEN_DERIVED,
    TOKEN_MISSING,
    TOKEN_PRIVATE,
    TOKEN_RARITY,
    TOKEN_FREQUENCY,
    TOKEN_LN_CARRIERS,
    TOKEN_GAP,
    TOKEN_LN_CROSSING,
    TOKEN_LN_CROSSING_AHEAD,
    TOKEN_FIRST_SINGLETON, /* the distance to the haplotype's next singleton, second and fourth */
    TOKEN_SECOND_SINGLETON,
    TOKEN_FOURTH_SINGLETON,
    TOKEN_NEAREST_AHEAD, /* the least ln t over its pairs, by the backward filter */
    TOKEN_NEAREST,       /* and by the full posterior */
    TOKEN_NEAREST_SD,
    TOKEN_NEAREST_FRACTION,
    TOKEN_FEATURES
} token_feature_t;

typedef struct {
    const haplotype_panel_t *panel;
    size_t padded; /* the number of haplotypes, rounded up to whole vectors */
    size_t pair_count;
    pair_t *pair;
    uint32_t *pair_of; /* [haplotypes][padded] 0 where there is no such pair */

    weighted_sites_t sites; /* a view of the window */
    flow_moments_t flow;    /* each [sites][pair_count] */
    float *token;           /* [sites][haplotypes][TOKEN_FEATURES] */
} network_inputs_t;

/* Storage for a window of `capacity` sites. */
network_inputs_t network_inputs_init(arena_t *arena, const haplotype_panel_t *panel,
                                     size_t capacity);

/* The features see all of `context`, and no more. It holds the window, and must outlive the use of
 * the inputs. */
status_t network_inputs_fill(network_inputs_t *self, const weighted_sites_t *context,
                             site_range_t window, isa_t isa, error_info_t *error);
