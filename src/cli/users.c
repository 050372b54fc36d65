/* Works on the database, so it needs no token and no running service. */
#include "store/users.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service_command.h"

static const flag_t flag_admin = {"admin", 0, nullptr, "With add: make the user an administrator."};
static const flag_t flag_label = {"label", 0, "TEXT", "With token: what the token is for."};

/* Tab-separated, with a header. Takes the reference to `rows`. */
static void print_table(json_t *rows)
{
    const char *key = nullptr, *separator = "";
    json_t *value = nullptr;
    json_object_foreach (json_array_get(rows, 0), key, value) {
        printf("%s%s", separator, key);
        separator = "\t";
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        separator = "\n";
        json_object_foreach (json_array_get(rows, i), key, value) {
            fputs(separator, stdout);
            separator = "\t";
            if (json_is_string(value))
                fputs(json_string_value(value), stdout);
            else if (!json_is_null(value))
                json_dumpf(value, stdout, JSON_ENCODE_ANY);
        }
    }
    putchar('\n');
    json_decref(rows);
}

static status_t list_users(store_t *store, const arguments_t *, error_info_t *error)
{
    json_t *users = nullptr;
    TRY(users_list(store, nullptr, &users, error));
    print_table(users);
    return STATUS_OK;
}

static status_t add_user(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    credential_t token;
    TRY(users_add(store, arguments_operand(arguments, 1),
                  arguments_flag(arguments, flag_admin.name) != nullptr, &token, error));
    puts(token.secret);
    return STATUS_OK;
}

static status_t remove_user(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    return users_remove(store, arguments_operand(arguments, 1), error);
}

static status_t add_token(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    const char *label = arguments_flag(arguments, flag_label.name);
    credential_t token;
    TRY(credentials_issue(store, arguments_operand(arguments, 1), CREDENTIAL_TOKEN,
                          label != nullptr ? label : "", nullptr, &token, error));
    puts(token.secret);
    return STATUS_OK;
}

static status_t list_tokens(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    json_t *tokens = nullptr;
    TRY(credentials_list(store, arguments_operand(arguments, 1), &tokens, error));
    print_table(tokens);
    return STATUS_OK;
}

static status_t revoke_tokens(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    return credentials_revoke(store, arguments_operand(arguments, 1),
                              arguments_operand(arguments, 2), error);
}

static status_t add_link(store_t *store, const arguments_t *arguments, error_info_t *error)
{
    char *url = nullptr;
    if (files_read(path_join(store->directory.text, STORE_URL).text, &url, error) != STATUS_OK)
        return set_error(error, ERR_INPUT,
                         "the service is not running, so it has no address to link to");
    credential_t link;
    status_t status = credentials_issue(store, arguments_operand(arguments, 1), CREDENTIAL_LINK,
                                        "link", nullptr, &link, error);
    if (status == STATUS_OK)
        printf("%.*s" USERS_LINK_PATH "%s\n", (int)strcspn(url, "\n"), url, link.secret);
    free(url);
    return status;
}

static status_t manage_users(const arguments_t *arguments, error_info_t *error)
{
    static const struct {
        const char *name;
        size_t min_operands, max_operands;
        store_action_t *run;
    } actions[] = {
        {"list", 1, 1, list_users}, {"add", 2, 2, add_user},       {"remove", 2, 2, remove_user},
        {"token", 2, 2, add_token}, {"tokens", 2, 2, list_tokens}, {"revoke", 2, 3, revoke_tokens},
        {"link", 2, 2, add_link},
    };
    size_t operand_count = json_array_size(arguments->operands);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (operand_count >= actions[i].min_operands && operand_count <= actions[i].max_operands &&
            strcmp(arguments_operand(arguments, 0), actions[i].name) == 0)
            return service_command_run(arguments, STORE_CLIENT, actions[i].run, error);
    return set_error(error, ERR_INPUT,
                     "expected an action and its user: see escapement users --help");
}

const command_t users_command = {
    .name = "users",
    .summary = "Manage users, tokens and login links",
    .details = "  list                        the users, and what they store\n"
               "  add NAME [--admin]          adds a user, and prints their token\n"
               "  remove NAME                 removes a user who owns nothing\n"
               "  token NAME [--label TEXT]   prints a new token\n"
               "  tokens NAME                 the ids of their tokens, sessions and links\n"
               "  revoke NAME [ID]            revokes one of those, or all\n"
               "  link NAME                   prints a link that logs a browser in, once\n",
    .operands = "ACTION... --state DIR",
    .operand_count = 1,
    .flags = FLAGS(&flag_state, &flag_config, &flag_admin, &flag_label),
    .run = manage_users,
};
