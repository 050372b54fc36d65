#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

/* Those that are open, for the signal handler. More than any command has. */
static output_t *volatile open_outputs[8];

void output_remove_temporaries(void)
{
    for (size_t i = 0; i < COUNT_OF(open_outputs); i++)
        if (open_outputs[i] != nullptr)
            unlink(open_outputs[i]->temporary);
}

static void handle_fatal_signal(int number)
{
    output_remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void replace_open_output(const output_t *old, output_t *replacement)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(open_outputs) && open_outputs[i] != old)
        i++;
    if (open_outputs[i] == old)
        open_outputs[i] = replacement;
}

static void register_output(output_t *self)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ, SIGXCPU};
    replace_open_output(nullptr, self);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], handle_fatal_signal) == SIG_IGN) /* as under nohup */
            signal(fatal[i], SIG_IGN);
}

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

/* The second test catches "-o *.vcf", in which the first input is taken for the output. */
static status_t check_replaceable(const char *path, const struct stat *info, const json_t *inputs,
                                  error_info_t *error)
{
    static const char *const data[] = {
        ".vcf", ".bcf", ".gz", ".bgz", ".bed", ".psmcfa", ".multihetsep.txt", ".ms"};
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        struct stat input;
        if (stat(json_string_value(json_array_get(inputs, i)), &input) == 0 &&
            input.st_dev == info->st_dev && input.st_ino == info->st_ino)
            return set_error(error, ERR_INPUT, "%s is an input, so it cannot be an output too",
                             path);
    }
    for (size_t i = 0; i < COUNT_OF(data); i++)
        if (ends_with(path, data[i]))
            return set_error(error, ERR_INPUT,
                             "%s exists and is named like a file of data, so it was not replaced: "
                             "choose another output, or remove it first",
                             path);
    return STATUS_OK;
}

static status_t reject_path(const char *path, error_info_t *error)
{
    return set_error(error, errno == ENOSPC || errno == EDQUOT ? ERR_IO : ERR_INPUT,
                     "cannot write %s: %s", path, strerror(errno));
}

/* These return false, with errno set, on failure. */
static bool resolve_path(const char *path, char resolved[PATH_MAX])
{
    if (realpath(path, resolved) != nullptr)
        return true;
    if (errno != ENOENT || ends_with(path, "/") ||
        realpath(path_get_parent(path).text, resolved) == nullptr)
        return false;
    const char *slash = strrchr(path, '/');
    memcpy(resolved, path_join(resolved, slash != nullptr ? slash + 1 : path).text, PATH_MAX);
    return resolved[0] != '\0';
}

static bool create_temporary(output_t *self, const char *directory, mode_t mode)
{
    path_t temporary;
    self->stream = files_open_temporary(&temporary, directory, mode);
    memcpy(self->temporary, temporary.text, PATH_MAX);
    if (self->stream != nullptr)
        register_output(self);
    return self->stream != nullptr;
}

static mode_t get_new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

status_t output_open(output_t *self, const char *path, const json_t *inputs, error_info_t *error)
{
    *self = (output_t){};
    if (path == nullptr || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        self->stream = stdout;
        return STATUS_OK;
    }
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode)) {
        snprintf(self->path, sizeof self->path, "%s", path);
        self->stream = fopen(path, "we");
        return self->stream != nullptr ? STATUS_OK : reject_path(path, error);
    }
    if (exists)
        TRY(check_replaceable(path, &info, inputs, error));
    if ((exists && access(path, W_OK) != 0) || !resolve_path(path, self->path))
        return reject_path(path, error);
    for (size_t i = 0; i < COUNT_OF(open_outputs); i++)
        if (open_outputs[i] != nullptr && strcmp(open_outputs[i]->path, self->path) == 0)
            return set_error(error, ERR_INPUT, "%s is named for two outputs", path);
    if (!create_temporary(self, path_get_parent(self->path).text,
                          exists ? info.st_mode & 0777 : get_new_file_mode()))
        return reject_path(path, error);
    return STATUS_OK;
}

status_t output_open_file(output_t *self, const char *path, const json_t *inputs,
                          error_info_t *error)
{
    TRY(output_open(self, path, inputs, error));
    if (self->temporary[0] == '\0')
        return set_error(error, ERR_INPUT, "cannot write %s: packed data need an ordinary file",
                         path);
    return STATUS_OK;
}

status_t output_open_scratch(output_t *self, const output_t *near, error_info_t *error)
{
    *self = (output_t){};
    path_t parent = path_get_parent(near->temporary);
    const char *directory = getenv("TMPDIR");
    if (near->temporary[0] != '\0')
        directory = parent.text;
    else if (directory == nullptr || directory[0] == '\0')
        directory = P_tmpdir;
    return create_temporary(self, directory, 0600) ? STATUS_OK : reject_path(directory, error);
}

status_t output_close(output_t *self, status_t status, error_info_t *error)
{
    bool written = true;
    if (self->temporary[0] != '\0') {
        bool is_retained = status == STATUS_OK && self->path[0] != '\0';
        written = files_commit_temporary(self->stream, self->temporary,
                                         is_retained ? self->path : nullptr) ||
                  !is_retained;
    } else if (self->stream != nullptr) {
        written = fflush(self->stream) == 0 && !ferror(self->stream);
        written &= self->stream == stdout || fclose(self->stream) == 0;
    }
    if (status == STATUS_OK && !written)
        status = set_error(error, ERR_IO, "cannot write %s: %s",
                           self->path[0] != '\0' ? self->path : "the output", strerror(errno));
    replace_open_output(self, nullptr);
    *self = (output_t){};
    return status;
}

/* The last component of "run.1" or "mu_1.25e-8" is not an extension, which starts with a letter. */
static bool has_extension(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash != nullptr ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot != nullptr && dot != name && isalpha((unsigned char)dot[1]);
}

status_t output_format(const export_format_t **format, const arguments_t *arguments,
                       error_info_t *error)
{
    const char *name = arguments_flag(arguments, "format");
    const char *path = arguments_flag(arguments, "output");
    if (name != nullptr)
        return export_find(format, name, error);
    *format = &export_formats[0];
    size_t longest = 0;
    for (const export_format_t *each = export_formats; path != nullptr && each->name != nullptr;
         each++)
        if (ends_with(path, each->extension) && strlen(each->extension) > longest) {
            longest = strlen(each->extension);
            *format = each;
        }
    if (path == nullptr || longest > 0 || !has_extension(path))
        return STATUS_OK;
    const char *extension = strrchr(path, '.');
    if (strcasecmp(extension, ".yml") == 0)
        return export_find(format, "demes", error);
    char extensions[200] = "";
    for (const export_format_t *each = export_formats; each->name != nullptr; each++)
        snprintf(strchr(extensions, '\0'), sizeof extensions - strlen(extensions), " %s",
                 each->extension);
    return set_field_error(error, ERR_INPUT, "output",
                           "no format has the extension '%.40s' of %s: end the name in one of%s, "
                           "or choose a format with --format",
                           extension, path, extensions);
}
