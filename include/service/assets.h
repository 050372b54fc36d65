/* Files compiled into the program by src/service/embed.py. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* where it is served, such as "/index.html" */
    const char *media_type;
    const char *data;
    size_t size;
} asset_t;

/* nullptr if there is none. */
const asset_t *asset_find(const char *path);
