/* What the service's subcommands share: settings from flags and a file, and the store. */
#pragma once

#include "command.h"
#include "service/config.h"
#include "store/store.h"

extern const flag_t flag_config, flag_state;

/* Reads --config, and then the flags that override it. config_free() is safe afterwards, whatever
 * the result. */
status_t service_command_read_config(config_t *config, const arguments_t *arguments,
                                     error_info_t *error);

typedef status_t store_action_t(store_t *store, const arguments_t *arguments, error_info_t *error);

/* Runs `action` on the state directory that the arguments name. */
status_t service_command_run(const arguments_t *arguments, store_role_t role,
                             store_action_t *action, error_info_t *error);
