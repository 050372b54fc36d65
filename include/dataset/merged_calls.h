/* Restores the reference calls that merging variants-only VCFs turns into missing calls. */
#pragma once

#include "dataset/dataset_internal.h"

/* `bcftools merge` writes "./." for all the samples of an input file, a *batch*, at each site that
 * the file lacked. Finds the batches, makes those calls homozygous for the reference, and counts
 * them in `tally.filled`. False if memory ran out. */
[[nodiscard]] bool fill_merged_calls(dataset_t *data);
