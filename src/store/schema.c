#include "store/schema.h"

#include "store/database.h"

#define CREATED_AT "created_at TEXT NOT NULL DEFAULT (" SQL_NOW ")"

/* What datasets and jobs have in common. `number` gives the order of arrival. */
#define OWNED                                                                                      \
    "number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL REFERENCES users, "  \
    "name TEXT NOT NULL, shared INTEGER NOT NULL DEFAULT 0, kind TEXT NOT NULL, "                  \
    "stored_bytes INTEGER NOT NULL, " CREATED_AT

#define OF_JOB "job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE"

static const char version_1[] =
    "CREATE TABLE users (name TEXT PRIMARY KEY, admin INTEGER NOT NULL, " CREATED_AT ");"

    /* A session or a link dies with the `parent` that it was made from. */
    "CREATE TABLE credentials ("
    "id TEXT PRIMARY KEY, user TEXT NOT NULL REFERENCES users ON DELETE CASCADE, "
    "kind TEXT NOT NULL, hash TEXT NOT NULL UNIQUE, label TEXT NOT NULL, "
    "parent TEXT REFERENCES credentials ON DELETE CASCADE, expires_at TEXT, " CREATED_AT ");"

    /* `digest` is the hash of the packed file, and its name. */
    "CREATE TABLE datasets (" OWNED ", format TEXT NOT NULL, size_bytes INTEGER NOT NULL, "
    "num_samples INTEGER NOT NULL, digest TEXT NOT NULL, summary TEXT NOT NULL);"
    "CREATE INDEX datasets_by_digest ON datasets (digest);"
    "CREATE INDEX datasets_by_owner ON datasets (owner, digest, stored_bytes);"

    /* `inputs` lists the ids of the datasets and earlier jobs that it reads. */
    "CREATE TABLE jobs (" OWNED ", state TEXT NOT NULL DEFAULT 'queued', started_at TEXT, "
    "finished_at TEXT, crashes INTEGER NOT NULL DEFAULT 0, has_table INTEGER NOT NULL DEFAULT 0, "
    "cpu_seconds INTEGER NOT NULL, memory_bytes INTEGER NOT NULL, idempotency_key TEXT, "
    "error TEXT, datasets TEXT NOT NULL, inputs TEXT NOT NULL, spec TEXT NOT NULL, "
    "UNIQUE (owner, idempotency_key));"
    "CREATE INDEX jobs_by_state ON jobs (state);"
    "CREATE INDEX jobs_by_owner ON jobs (owner, stored_bytes);"

    /* A result is its `document` with the rows of `trace` and `posterior` put back. */
    "CREATE TABLE results (" OF_JOB " PRIMARY KEY, document TEXT NOT NULL);"
    "CREATE TABLE trace (" OF_JOB ", number INTEGER NOT NULL, stage TEXT NOT NULL, "
    "step INTEGER NOT NULL, elbo REAL, terms TEXT NOT NULL, "
    "PRIMARY KEY (job, number)) WITHOUT ROWID;"
    "CREATE TABLE posterior (" OF_JOB ", number INTEGER NOT NULL, generations REAL NOT NULL, "
    "median REAL NOT NULL, lower REAL NOT NULL, upper REAL NOT NULL, "
    "PRIMARY KEY (job, number)) WITHOUT ROWID;";

static const char version_2[] =
    /* store/checksums.h. `table_crc` is an array of 32-bit values, or NULL if there is no table. */
    "CREATE TABLE checksums (" OF_JOB " PRIMARY KEY, result_crc INTEGER NOT NULL, "
    "table_bytes INTEGER NOT NULL, table_crc BLOB);"

    /* The files of deleted rows, until they have been removed. */
    "CREATE TABLE removals (directory TEXT NOT NULL, name TEXT NOT NULL, "
    "PRIMARY KEY (directory, name)) WITHOUT ROWID;";

const char *const schema_steps[] = {version_1, version_2};
const size_t schema_version = COUNT_OF(schema_steps);
