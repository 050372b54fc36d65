/* The result's `sampling`. */
#pragma once

#include <jansson.h>

#include "tempering/tempering.h"

/* A new reference; nullptr if there is no memory. */
json_t *sampling_describe(const tempering_report_t *report);
