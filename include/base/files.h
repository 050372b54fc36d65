/* Paths and whole-file operations. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/status.h"

/* By value, so that `path_join(a, b).text` can be an argument. */
typedef struct {
    char text[PATH_MAX];
} path_t;

/* A result that is too long is empty, with errno set, so every system call then rejects it. */
path_t path_join(const char *directory, const char *name);
path_t path_add_suffix(const char *path, const char *suffix);

/* The directory that contains `path`. */
path_t path_get_parent(const char *path);

/* ERR_IO, with "cannot VERB PATH: " and the text of errno. */
status_t files_set_error(const char *verb, const char *path, error_info_t *error);

/* Makes a private directory, and its parents, unless it exists. */
status_t files_make_directory(const char *path, error_info_t *error);

/* Flushes a file, or a directory's entries, to the disk. */
status_t files_sync(const char *path, error_info_t *error);

/* Replacing a file atomically. The first call creates a uniquely named file in `directory`, and
 * returns its stream; or nullptr, with errno set and `temporary` empty. The second closes the
 * stream and renames the file to `path`. If `path` is nullptr or writing failed, it removes the
 * file instead and returns false, with errno set in the latter case. */
FILE *files_open_temporary(path_t *temporary, const char *directory, mode_t mode);
bool files_commit_temporary(FILE *stream, const char *temporary, const char *path);

/* Replaces a private file atomically, and syncs it. */
status_t files_write(const char *path, const char *text, error_info_t *error);

/* `text` is malloc'd. */
status_t files_read(const char *path, char **text, error_info_t *error);

/* `to` is replaced, private and synced. */
status_t files_copy(const char *from, const char *to, error_info_t *error);

/* A hard link where the file system allows one, else a copy. */
status_t files_link(const char *from, const char *to, error_info_t *error);

/* Removes a file or a tree, if it is there. */
void files_remove(const char *path);

/* Removes everything in a directory. */
void files_empty_directory(const char *path);

/* Calls visit(context, name) for each entry of a directory, which it may remove. */
void files_for_each(const char *directory, void (*visit)(void *, const char *), void *context);
