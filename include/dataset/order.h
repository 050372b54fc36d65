/* Sorting a dataset whose sites came out of order. */
#pragma once

#include "dataset/dataset_internal.h"

/* Orders the sites by contig and position, keeps the first at each, and sets each contig's range
 * of sites. False if memory ran out. */
bool order_sites(dataset_t *data, const uint32_t *contig_of_site);
