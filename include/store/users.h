/* Users, and their credentials. Only a secret's hash is stored. */
#pragma once

#include "store/store.h"

#define USERS_FIRST_ADMIN "admin"
#define USERS_LINK_PATH "/#/login/" /* a fragment, so that the code reaches no proxy's log */

static constexpr int USER_NAME_MAX = 64;
static constexpr int SESSION_SECONDS = 30 * 24 * 3600;
static constexpr int LINK_SECONDS = 24 * 3600;

typedef struct {
    char name[USER_NAME_MAX + 1]; /* "" for nobody */
    bool admin;
} user_t;

typedef enum { CREDENTIAL_TOKEN, CREDENTIAL_SESSION, CREDENTIAL_LINK } credential_kind_t;

typedef struct {
    store_id_t id;
    char secret[48]; /* known only when it has just been issued */
    char expires_at[32];
} credential_t;

/* From a row with a user's name under `key`, and "admin". */
user_t user_from_row(const json_t *row, const char *key);

/* If the first administrator does not exist, adds it and writes its token to the directory. */
status_t users_bootstrap(store_t *store, error_info_t *error);

/* A hash of the directory's path and its first user's creation time: stable across restarts, and
 * different for each service, a restored copy included. */
status_t users_get_service_id(store_t *store, store_id_t *id, error_info_t *error);

/* Adds a user with a first token. */
status_t users_add(store_t *store, const char *name, bool admin, credential_t *token,
                   error_info_t *error);

/* Refused while the user owns anything. */
status_t users_remove(store_t *store, const char *name, error_info_t *error);

/* An array of the API's User objects: everyone if `name` is nullptr, else that user or nobody. */
status_t users_list(store_t *store, const char *name, json_t **users, error_info_t *error);

/* What the user's datasets and jobs take on disk, with the tables that queued jobs will write. */
status_t users_get_stored_bytes(store_t *store, const char *name, uint64_t *bytes,
                                error_info_t *error);

/* `parent` is nullptr, or the id of a credential whose revocation also revokes this one. */
status_t credentials_issue(store_t *store, const char *user, credential_kind_t kind,
                           const char *label, const char *parent, credential_t *issued,
                           error_info_t *error);

/* Whose secret this is: nobody's if it is unknown, revoked or expired. */
status_t credentials_check(store_t *store, credential_kind_t kind, const char *secret, user_t *user,
                           store_id_t *id, error_info_t *error);

/* Whether the credential with this id is still neither revoked nor expired. */
status_t credentials_is_valid(store_t *store, const char *id, bool *valid, error_info_t *error);

/* Opens a session for the holder of a token, or of a link, which is used up. */
status_t credentials_log_in(store_t *store, credential_kind_t kind, const char *secret,
                            user_t *user, credential_t *session, error_info_t *error);

/* An array of the API's Token objects. */
status_t credentials_list(store_t *store, const char *user, json_t **list, error_info_t *error);

/* Revokes one of the user's credentials, or all if `id` is nullptr. ERR_INPUT if `id` is not
 * theirs.
 */
status_t credentials_revoke(store_t *store, const char *user, const char *id, error_info_t *error);
