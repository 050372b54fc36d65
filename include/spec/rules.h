/* Checks that involve more than one option, or more than a range: the table's `check` column. */
#pragma once

#include "spec/options.h"

status_t rule_rate_is_per_generation(json_t *spec, error_info_t *error);
status_t rule_edges_are_piecewise(json_t *spec, error_info_t *error);
status_t rule_groups_are_paired(json_t *spec, error_info_t *error);
status_t rule_between_has_groups(json_t *spec, error_info_t *error);
status_t rule_times_are_several(json_t *spec, error_info_t *error);
status_t rule_group_by_has_sheet(json_t *spec, error_info_t *error);
status_t rule_populations_choose_samples(json_t *spec, error_info_t *error);
