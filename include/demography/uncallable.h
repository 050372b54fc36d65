/* Whether the calls have uncallable bases that no mask lists. The layer that models them costs four
 * times as much a site, and finds a few percent in any genome, so it is enabled by evidence. */
#pragma once

#include "likelihood/composite.h"

/* Tests the composite's last pass, which was near the optimum without the layer. That pass is no
 * longer current afterwards. */
status_t uncallable_test(composite_t *composite, bool *is_suspected, error_info_t *error);

/* Appends the layer to `layout`, and sets its start in `parameter`. */
void uncallable_add_layer(parameter_layout_t *layout, double *parameter);

/* Whether a fit with the layer found enough to keep it. `variance` is the posterior's. */
bool uncallable_is_confirmed(const parameter_layout_t *layout, const double *parameter,
                             const double *variance);
