/* Parts of a genealogy's result. Each is a new reference, or nullptr if there was no memory. */
#pragma once

#include <jansson.h>

#include "genealogy/training.h"

json_t *describe_network(const trained_t *trained, const elbo_t *elbo, double ln_evidence);
json_t *describe_draws(const decoding_t *decoding);
