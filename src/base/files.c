#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr int COPY_STEP_BYTES = 1 << 30;
static constexpr int WALK_DESCRIPTORS = 8;

static path_t path_concatenate(const char *first, const char *second, const char *third)
{
    path_t path;
    if (snprintf(path.text, sizeof path.text, "%s%s%s", first, second, third) >= PATH_MAX) {
        path.text[0] = '\0';
        errno = ENAMETOOLONG;
    }
    return path;
}

path_t path_join(const char *directory, const char *name)
{
    return path_concatenate(directory, "/", name);
}

path_t path_add_suffix(const char *path, const char *suffix)
{
    return path_concatenate(path, suffix, "");
}

path_t path_get_parent(const char *path)
{
    path_t copy = path_add_suffix(path, "");
    return path_add_suffix(dirname(copy.text), "");
}

status_t files_set_error(const char *verb, const char *path, error_info_t *error)
{
    return set_error(error, ERR_IO, "cannot %s %s: %m", verb, path);
}

status_t files_make_directory(const char *path, error_info_t *error)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return STATUS_OK;
    if (errno == ENOENT && strchr(path, '/') != nullptr) {
        TRY(files_make_directory(path_get_parent(path).text, error));
        if (mkdir(path, 0700) == 0)
            return STATUS_OK;
    }
    return files_set_error("make the directory", path, error);
}

/* `file` may be -1. `succeeded` is whether opening and writing it did. */
static status_t sync_and_close(int file, bool succeeded, const char *path, error_info_t *error)
{
    status_t status =
        succeeded && fsync(file) == 0 ? STATUS_OK : files_set_error("write", path, error);
    if (file >= 0)
        close(file);
    return status;
}

static int create_private_file(const char *path)
{
    unlink(path);
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

status_t files_sync(const char *path, error_info_t *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    return sync_and_close(file, file >= 0, path, error);
}

FILE *files_open_temporary(path_t *temporary, const char *directory, mode_t mode)
{
    *temporary = path_join(directory, ".escapement-XXXXXX");
    int descriptor = mkostemp(temporary->text, O_CLOEXEC);
    FILE *stream = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    if (stream != nullptr) {
        fchmod(descriptor,
               mode); /* some shared file systems refuse, and choose the mode themselves */
        return stream;
    }
    if (descriptor >= 0) {
        close(descriptor);
        unlink(temporary->text);
    }
    temporary->text[0] = '\0';
    return nullptr;
}

bool files_commit_temporary(FILE *stream, const char *temporary, const char *path)
{
    bool written = fflush(stream) == 0 && !ferror(stream);
    written &= fclose(stream) == 0;
    if (written && path != nullptr && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

status_t files_write(const char *path, const char *text, error_info_t *error)
{
    path_t temporary;
    FILE *stream = files_open_temporary(&temporary, path_get_parent(path).text, S_IRUSR | S_IWUSR);
    if (stream == nullptr)
        return files_set_error("write", path, error);
    bool synced = fputs(text, stream) >= 0 && fflush(stream) == 0 && fsync(fileno(stream)) == 0;
    return files_commit_temporary(stream, temporary.text, synced ? path : nullptr)
               ? STATUS_OK
               : files_set_error("write", path, error);
}

status_t files_read(const char *path, char **text, error_info_t *error)
{
    FILE *file = fopen(path, "re");
    if (file == nullptr)
        return files_set_error("read", path, error);
    size_t size = 0;
    *text = nullptr;
    bool succeeded = getdelim(text, &size, '\0', file) > 0;
    fclose(file);
    if (succeeded)
        return STATUS_OK;
    free(*text);
    *text = nullptr;
    return set_error(error, ERR_IO, "%s is empty or cannot be read", path);
}

status_t files_copy(const char *from, const char *to, error_info_t *error)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return files_set_error("read", from, error);
    int target = create_private_file(to);
    ssize_t sent = target < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(target, source, nullptr, COPY_STEP_BYTES);
    status_t status = sync_and_close(target, sent == 0, to, error);
    close(source);
    return status;
}

status_t files_link(const char *from, const char *to, error_info_t *error)
{
    unlink(to);
    return link(from, to) == 0 ? STATUS_OK : files_copy(from, to, error);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    remove(path);
    return 0;
}

void files_remove(const char *path)
{
    nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void remove_child(void *directory, const char *name)
{
    files_remove(path_join(directory, name).text);
}

void files_empty_directory(const char *path)
{
    files_for_each(path, remove_child, (void *)path);
}

void files_for_each(const char *directory, void (*visit)(void *, const char *), void *context)
{
    DIR *stream = opendir(directory);
    if (stream == nullptr)
        return;
    for (const struct dirent *entry; (entry = readdir(stream)) != nullptr;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name);
    closedir(stream);
}
