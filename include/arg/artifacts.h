/* Finds the sites that are not independent mutations, and sets their bits in sites->ignored. */
#pragma once

#include "arg/sites.h"

/* Dense runs of sites at which most individuals are heterozygous and none is a minor homozygote. */
void ignore_collapsed_repeats(arg_sites_t *sites, const observation_t *observation,
                              double heterozygosity);

/* Sites that closely follow one with the same carriers, up to the expected number. */
status_t ignore_multinucleotide_sites(arg_sites_t *sites, const observation_t *observation,
                                      error_info_t *error);
