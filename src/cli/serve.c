#include <assert.h>

#include "service/service.h"
#include "service_command.h"

static constexpr int MAX_SETTINGS = 48;

/* --config, and a flag for each setting. */
static const flag_t *const *list_setting_flags(void)
{
    static const char *const placeholders[] = {[SETTING_TEXT] = "TEXT",
                                               [SETTING_FLAGS] = PLACEHOLDER_FLAGS,
                                               [SETTING_SWITCH] = "[=false]",
                                               [SETTING_COUNT] = "N",
                                               [SETTING_SIZE] = "SIZE"};
    static flag_t flags[MAX_SETTINGS];
    static char help[MAX_SETTINGS][256];
    static const flag_t *list[MAX_SETTINGS + 2] = {&flag_config};
    for (size_t i = 0; config_settings[i].key != nullptr; i++) {
        assert(i < MAX_SETTINGS);
        const setting_t *setting = &config_settings[i];
        help_format_text(help[i], sizeof help[i], setting->help, setting->default_value);
        flags[i] = (flag_t){setting->key, 0, placeholders[setting->type], help[i]};
        list[i + 1] = &flags[i];
    }
    return list;
}

static status_t run_service(const arguments_t *arguments, error_info_t *error)
{
    config_t config;
    status_t status = service_command_read_config(&config, arguments, error);
    if (status == STATUS_OK)
        status = service_run(&config, error);
    config_free(&config);
    return status;
}

const command_t serve_command = {
    .name = "serve",
    .summary = "Run the service and its dashboard",
    .details =
        "It runs until SIGTERM or Ctrl-C. The first start writes the administrator's token to\n"
        "admin.token in the state directory.\n",
    .operands = "--state DIR",
    .list_flags = list_setting_flags,
    .run = run_service,
};
