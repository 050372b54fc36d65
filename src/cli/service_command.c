#include "service_command.h"

#include <sys/stat.h>

const flag_t flag_config = {"config", 0, "FILE",
                            "Settings as `key = value` lines, which flags override."};
const flag_t flag_state = {"state", 0, "DIR", "The service's state directory."};

status_t service_command_read_config(config_t *config, const arguments_t *arguments,
                                     error_info_t *error)
{
    umask(S_IRWXG | S_IRWXO);
    TRY(config_init(config, error));
    const char *path = arguments_flag(arguments, flag_config.name);
    if (path != nullptr)
        TRY(config_read(config, path, error));
    for (const setting_t *setting = config_settings; setting->key != nullptr; setting++) {
        const char *value = arguments_flag(arguments, setting->key);
        if (value != nullptr)
            TRY(config_set(config, setting->key, value[0] != '\0' ? value : "true", error));
    }
    return config_finish(config, error);
}

status_t service_command_run(const arguments_t *arguments, store_role_t role,
                             store_action_t *action, error_info_t *error)
{
    config_t config;
    status_t status = service_command_read_config(&config, arguments, error);
    if (status == STATUS_OK) {
        store_t store;
        status = store_open(&store, config.state, role, error);
        if (status == STATUS_OK)
            status = action(&store, arguments, error);
        store_close(&store);
    }
    config_free(&config);
    return status;
}
