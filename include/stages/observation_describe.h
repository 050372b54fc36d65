/* The observation model and the goodness of fit in a result. */
#pragma once

#include <jansson.h>

#include "demography/fit.h"

/* Sets `observation` in the object `into`, and `goodness_of_fit` in its member `fit`. */
status_t observation_describe(json_t *into, const fit_estimate_t *estimate, error_info_t *error);

/* The parameters, for jobs that reuse the fit. A new reference. */
json_t *observation_to_json(const observation_t *observation);

/* False if `stored` is malformed or out of range. A result without one, for which it is nullptr,
 * was fitted under the error-free model. */
[[nodiscard]] bool observation_from_json(observation_t *observation, const json_t *stored);
