/* Posterior decoding of the chain that a fit uses: exact, given the history and the SMC'. */
#pragma once

#include "tmrca/chains.h"

/* Delivers the median and the 95% interval of each row. */
status_t exact_decode(const exact_model_t *model, const decode_request_t *request,
                      error_info_t *error);
