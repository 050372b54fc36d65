/* The database's tables, as the steps that build them. */
#pragma once

#include <stddef.h>

/* For database_migrate(). A released step never changes: append another. */
extern const char *const schema_steps[];
extern const size_t schema_version;
