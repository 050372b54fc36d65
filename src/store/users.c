#include "store/users.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Each user is charged for a shared file in full, or the figure would reveal what others store. */
#define STORED_BYTES(user)                                                                         \
    "CAST((SELECT total(stored_bytes) FROM jobs WHERE owner = " user ") + "                        \
    "(SELECT total(bytes) FROM (SELECT max(stored_bytes) AS bytes FROM datasets "                  \
    "WHERE owner = " user " GROUP BY digest)) AS INTEGER)"

#define EXPIRY SQL_TIME("nullif(?7, 0) || ' seconds'")
#define UNEXPIRED "(expires_at IS NULL OR expires_at > " SQL_NOW ")"

static constexpr int SECRET_BYTES = 20;
static constexpr int LABEL_BYTES = 128;

static const struct {
    const char *name;
    int seconds; /* 0 for ever */
} kinds[] = {
    [CREDENTIAL_TOKEN] = {"token", 0},
    [CREDENTIAL_SESSION] = {"session", SESSION_SECONDS},
    [CREDENTIAL_LINK] = {"link", LINK_SECONDS},
};

typedef struct {
    char text[2 * crypto_generichash_BYTES + 1];
} hash_t;

/* Secrets are long and random, so a fast unsalted hash is sufficient. */
static hash_t hash_secret(const char *secret)
{
    unsigned char bytes[crypto_generichash_BYTES];
    crypto_generichash(bytes, sizeof bytes, (const unsigned char *)secret, strlen(secret), nullptr,
                       0);
    hash_t hash;
    sodium_bin2hex(hash.text, sizeof hash.text, bytes, sizeof bytes);
    return hash;
}

user_t user_from_row(const json_t *row, const char *key)
{
    user_t user = {.admin = row_get_flag(row, "admin")};
    if (row != nullptr)
        snprintf(user.name, sizeof user.name, "%s", row_get_text(row, key));
    return user;
}

static bool user_exists(transaction_t *t, const char *name)
{
    return sql_get_integer(t, "SELECT 1 FROM users WHERE name = ?1", SQL_VALUES(SQL_TEXT(name)));
}

static void require_user(transaction_t *t, const char *name)
{
    if (!user_exists(t, name) && t->status == STATUS_OK)
        t->status = set_error(t->error, ERR_INPUT, "there is no user named %s", name);
}

static void issue_credential(transaction_t *t, const char *user, credential_kind_t kind,
                             const char *label, const char *parent, credential_t *issued)
{
    unsigned char bytes[SECRET_BYTES];
    randombytes_buf(bytes, sizeof bytes);
    *issued = (credential_t){.id = store_new_id()};
    sodium_bin2hex(issued->secret, sizeof issued->secret, bytes, sizeof bytes);
    hash_t hash = hash_secret(issued->secret);
    char clean_label[LABEL_BYTES];
    snprintf(clean_label, sizeof clean_label, "%s", label);
    text_sanitise(clean_label);
    sql_run(t, "DELETE FROM credentials WHERE NOT " UNEXPIRED, SQL_NO_VALUES);
    json_t *row = sql_get_row(
        t,
        "INSERT INTO credentials (id, user, kind, hash, label, parent, expires_at) VALUES "
        "(?1, ?2, ?3, ?4, ?5, ?6, " EXPIRY ") RETURNING expires_at",
        SQL_VALUES(SQL_TEXT(issued->id.text), SQL_TEXT(user), SQL_TEXT(kinds[kind].name),
                   SQL_TEXT(hash.text), SQL_TEXT(clean_label), SQL_TEXT(parent),
                   SQL_INTEGER(kinds[kind].seconds)));
    const char *expires_at = row_get_text(row, "expires_at");
    if (expires_at != nullptr)
        snprintf(issued->expires_at, sizeof issued->expires_at, "%s", expires_at);
    json_decref(row);
}

/* False if the name, in any case, is taken. */
static bool insert_user(transaction_t *t, const char *name, bool admin, credential_t *token)
{
    if (!sql_run(t,
                 "INSERT INTO users (name, admin) SELECT ?1, ?2 "
                 "WHERE NOT EXISTS (SELECT 1 FROM users WHERE name = ?1 COLLATE NOCASE)",
                 SQL_VALUES(SQL_TEXT(name), SQL_INTEGER(admin))))
        return false;
    issue_credential(t, name, CREDENTIAL_TOKEN, "first token", nullptr, token);
    return t->status == STATUS_OK;
}

status_t users_bootstrap(store_t *store, error_info_t *error)
{
    credential_t token;
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    if (insert_user(&t, USERS_FIRST_ADMIN, true, &token)) {
        char line[sizeof token.secret + 1];
        snprintf(line, sizeof line, "%s\n", token.secret);
        t.status =
            files_write(path_join(store->directory.text, STORE_ADMIN_TOKEN).text, line, error);
        if (t.status == STATUS_OK)
            t.status = files_sync(store->directory.text, error);
    }
    return transaction_end(&t);
}

static bool is_valid_name(const char *name)
{
    for (const char *c = name; *c != '\0'; c++)
        if (!isalnum((unsigned char)*c) && (c == name || strchr("._@-", *c) == nullptr))
            return false;
    return name[0] != '\0' && strlen(name) <= USER_NAME_MAX && strcmp(name, "me") != 0;
}

status_t users_add(store_t *store, const char *name, bool admin, credential_t *token,
                   error_info_t *error)
{
    if (!is_valid_name(name))
        return set_field_error(
            error, ERR_INPUT, "name",
            "a user's name has up to %d letters, digits and . _ @ -, starts with a "
            "letter or a digit, and is not \"me\"",
            USER_NAME_MAX);
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    if (!insert_user(&t, name, admin, token) && t.status == STATUS_OK)
        t.status =
            set_field_error(error, ERR_INPUT, "name", "there is already a user named %s", name);
    return transaction_end(&t);
}

status_t users_remove(store_t *store, const char *name, error_info_t *error)
{
    if (strcmp(name, USERS_FIRST_ADMIN) == 0)
        return set_error(error, ERR_INPUT, "%s cannot be removed: revoke its tokens instead", name);
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    require_user(&t, name);
    if (sql_get_integer(&t,
                        "SELECT 1 FROM datasets WHERE owner = ?1 UNION ALL "
                        "SELECT 1 FROM jobs WHERE owner = ?1",
                        SQL_VALUES(SQL_TEXT(name))))
        t.status = set_error(error, ERR_INPUT,
                             "%s still owns datasets or jobs: delete those first, or revoke the "
                             "user's tokens and keep them",
                             name);
    sql_run(&t, "DELETE FROM users WHERE name = ?1", SQL_VALUES(SQL_TEXT(name)));
    return transaction_end(&t);
}

status_t users_list(store_t *store, const char *name, json_t **users, error_info_t *error)
{
    static const char sql[] =
        "SELECT name, admin AS 'admin:bool', created_at, "
        "(SELECT count(*) FROM datasets WHERE owner = users.name) AS datasets, "
        "(SELECT count(*) FROM jobs WHERE owner = users.name) AS jobs, " STORED_BYTES(
            "users.name") " AS stored_bytes "
                          "FROM users WHERE ?1 IS NULL OR name = ?1 ORDER BY name";
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    return transaction_end_with_result(&t, sql_get_rows(&t, sql, SQL_VALUES(SQL_TEXT(name))),
                                       users);
}

status_t users_get_stored_bytes(store_t *store, const char *name, uint64_t *bytes,
                                error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    *bytes =
        (uint64_t)sql_get_integer(&t, "SELECT " STORED_BYTES("?1"), SQL_VALUES(SQL_TEXT(name)));
    return transaction_end(&t);
}

status_t credentials_issue(store_t *store, const char *user, credential_kind_t kind,
                           const char *label, const char *parent, credential_t *issued,
                           error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    require_user(&t, user);
    issue_credential(&t, user, kind, label, parent, issued);
    return transaction_end(&t);
}

static json_t *find_credential(transaction_t *t, credential_kind_t kind, const char *secret)
{
    hash_t hash = hash_secret(secret);
    return sql_get_row(t,
                       "SELECT id, parent, user, admin AS 'admin:bool' FROM credentials "
                       "JOIN users ON name = user WHERE hash = ?1 AND kind = ?2 AND " UNEXPIRED,
                       SQL_VALUES(SQL_TEXT(hash.text), SQL_TEXT(kinds[kind].name)));
}

status_t credentials_check(store_t *store, credential_kind_t kind, const char *secret, user_t *user,
                           store_id_t *id, error_info_t *error)
{
    json_t *row = nullptr;
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    TRY(transaction_end_with_result(&t, find_credential(&t, kind, secret), &row));
    *user = user_from_row(row, "user");
    if (row != nullptr)
        *id = store_id_from_text(row_get_text(row, "id"));
    json_decref(row);
    return STATUS_OK;
}

status_t credentials_is_valid(store_t *store, const char *id, bool *valid, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    *valid = sql_get_integer(&t, "SELECT 1 FROM credentials WHERE id = ?1 AND " UNEXPIRED,
                             SQL_VALUES(SQL_TEXT(id)));
    return transaction_end(&t);
}

status_t users_get_service_id(store_t *store, store_id_t *id, error_info_t *error)
{
    json_t *row = nullptr;
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    TRY(transaction_end_with_result(
        &t,
        sql_get_row(&t, "SELECT ifnull(min(created_at), '') AS created_at FROM users",
                    SQL_NO_VALUES),
        &row));
    *id = store_id_from_text(
        hash_secret(path_add_suffix(store->directory.text, row_get_text(row, "created_at")).text)
            .text);
    json_decref(row);
    return STATUS_OK;
}

status_t credentials_log_in(store_t *store, credential_kind_t kind, const char *secret,
                            user_t *user, credential_t *session, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    json_t *row = find_credential(&t, kind, secret);
    *user = user_from_row(row, "user");
    bool link = kind == CREDENTIAL_LINK;
    if (row != nullptr)
        issue_credential(&t, user->name, CREDENTIAL_SESSION, "browser",
                         row_get_text(row, link ? "parent" : "id"), session);
    if (link)
        sql_run(&t, "DELETE FROM credentials WHERE id = ?1",
                SQL_VALUES(SQL_TEXT(row_get_text(row, "id"))));
    json_decref(row);
    return transaction_end(&t);
}

status_t credentials_list(store_t *store, const char *user, json_t **list, error_info_t *error)
{
    static const char sql[] = "SELECT id, kind, label, created_at, expires_at FROM credentials "
                              "WHERE user = ?1 AND " UNEXPIRED " ORDER BY rowid";
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    require_user(&t, user);
    return transaction_end_with_result(&t, sql_get_rows(&t, sql, SQL_VALUES(SQL_TEXT(user))), list);
}

status_t credentials_revoke(store_t *store, const char *user, const char *id, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_RECLAIM, error);
    require_user(&t, user);
    bool found = sql_run(&t, "DELETE FROM credentials WHERE user = ?1 AND (?2 IS NULL OR id = ?2)",
                         SQL_VALUES(SQL_TEXT(user), SQL_TEXT(id)));
    if (!found && id != nullptr && t.status == STATUS_OK)
        t.status =
            set_error(error, ERR_INPUT, "%s has no token with that id: list the tokens", user);
    return transaction_end(&t);
}
