/* The exact posterior of the thread model: forward-backward over every parent and bin of time. */
#pragma once

#include "genealogy/decoding.h"

/* Gives the log-evidence of the spans with their flanks, per haplotype and site. If `deliver` is
 * nullptr that is all it does, at a quarter of the cost. */
status_t exact_threads_decode(const decoding_t *decoding, double *ln_evidence, error_info_t *error);

/* The memory that decoding a span of this many sites takes. */
uint64_t exact_threads_estimate_bytes(size_t haplotype_count, size_t sites, size_t threads);
