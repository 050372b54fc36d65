/* A coarse genetic map, estimated from the individuals' own pairs of haplotypes. */
#pragma once

#include "tmrca/chains.h"

/* Sets `*map` to one map for each of the request's ranges, from the arena; or to nullptr if the
 * data show no departure from the model's rate. */
status_t estimate_genetic_maps(const genetic_map_t **map, const exact_model_t *model,
                               const decode_request_t *request, arena_t *arena,
                               error_info_t *error);
