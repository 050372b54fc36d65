/* Results of PSMC, MSMC2 and SMC++, as curves to draw beside ours. */
#pragma once

#include "export/curve_set.h"

/* What those files do not state. */
typedef struct {
    double mutation_rate;          /* scales PSMC's and MSMC2's; 0 if unknown */
    double generation_years;       /* 0 if unknown */
    double psmc_bin_bp;            /* 0 for PSMC's default */
    double smcpp_generation_years; /* the unit of SMC++'s times; 0 if unknown */
} external_units_t;

/* Detects the program from `text`, which it modifies. `label` names the curves. */
status_t external_add_curves(curve_set_t *set, char *text, const char *label,
                             const external_units_t *units, error_info_t *error);
