#include "tree_outputs.h"

#include <ctype.h>
#include <errno.h>
#include <htslib/kstring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trees/tskit_file.h"

static const char EXTENSION[] = ".trees";

const flag_t flag_trees = {
    "trees", 0, "FILE",
    "Write the consensus here, for tskit. With several contigs, out.trees becomes one "
    "out.CONTIG.trees each."};
const flag_t flag_draw_trees = {"draw_trees", 0, "DIRECTORY",
                                "Write each posterior draw here, as CONTIG.drawN.trees."};

static status_t create_directory(const char *path, error_info_t *error)
{
    struct stat info;
    if ((mkdir(path, 0777) == 0 || errno == EEXIST) && stat(path, &info) == 0) {
        errno = ENOTDIR;
        if (S_ISDIR(info.st_mode) && access(path, W_OK | X_OK) == 0)
            return STATUS_OK;
    }
    return set_field_error(error, ERR_INPUT, flag_draw_trees.name, "cannot write to %s: %s", path,
                           strerror(errno));
}

status_t tree_outputs_open(tree_outputs_t *self, const arguments_t *arguments, const json_t *inputs,
                           output_t *archive, error_info_t *error)
{
    self->consensus_path = arguments_flag(arguments, flag_trees.name);
    self->draw_directory = arguments_flag(arguments, flag_draw_trees.name);
    self->inputs = inputs;
    if (self->consensus_path != nullptr)
        TRY(output_open_file(&self->consensus, self->consensus_path, inputs, error));
    if (self->draw_directory != nullptr)
        TRY(create_directory(self->draw_directory, error));
    if (archive->stream != nullptr ||
        (self->consensus_path == nullptr && self->draw_directory == nullptr))
        return STATUS_OK;
    return output_open_scratch(archive, &self->consensus, error);
}

/* Percent-encoding keeps a contig's name within one file name, and distinct from the others. */
static bool append_contig_name(kstring_t *path, const char *name)
{
    for (const unsigned char *c = (const unsigned char *)name; *c != '\0'; c++) {
        const bool is_plain = isalnum(*c) || strchr("._-", *c) != nullptr;
        if (ksprintf(path, is_plain ? "%c" : "%%%02X", *c) < 0)
            return false;
    }
    return true;
}

static bool format_path(const tree_outputs_t *self, const char *contig, int draw, kstring_t *path)
{
    if (draw != CONSENSUS)
        return ksprintf(path, "%s/", self->draw_directory) >= 0 &&
               append_contig_name(path, contig) &&
               ksprintf(path, ".draw%d%s", draw, EXTENSION) >= 0;
    size_t stem_length = strlen(self->consensus_path);
    if (stem_length > strlen(EXTENSION) &&
        strcmp(self->consensus_path + stem_length - strlen(EXTENSION), EXTENSION) == 0)
        stem_length -= strlen(EXTENSION);
    return ksprintf(path, "%.*s.", (int)stem_length, self->consensus_path) >= 0 &&
           append_contig_name(path, contig) && kputs(EXTENSION, path) >= 0;
}

/* A write error is left in the stream, for output_close() to report. */
static status_t write_trees(const archive_t *archive, size_t contig, int draw, FILE *stream,
                            error_info_t *error)
{
    char *file;
    size_t size;
    TRY(tskit_file_build(archive, contig, draw, &file, &size, error));
    fwrite(file, 1, size, stream);
    free(file);
    return STATUS_OK;
}

static status_t write_named_file(const tree_outputs_t *self, const archive_t *archive,
                                 size_t contig, int draw, error_info_t *error)
{
    kstring_t path = {};
    output_t output = {};
    status_t status = format_path(self, archive->contig_name[contig], draw, &path)
                          ? output_open(&output, path.s, self->inputs, error)
                          : set_memory_error(error);
    if (status == STATUS_OK)
        status = write_trees(archive, contig, draw, output.stream, error);
    ks_free(&path);
    return output_close(&output, status, error);
}

static status_t write_files(tree_outputs_t *self, const archive_t *archive, error_info_t *error)
{
    const size_t contig_count = archive->header.contig_count;
    if (self->consensus_path != nullptr && contig_count == 1) {
        TRY(write_trees(archive, 0, CONSENSUS, self->consensus.stream, error));
    } else if (self->consensus_path != nullptr) {
        (void)output_close(&self->consensus, ERR_CANCELLED, error);
        for (size_t c = 0; c < contig_count; c++)
            TRY(write_named_file(self, archive, c, CONSENSUS, error));
    }
    for (size_t c = 0; self->draw_directory != nullptr && c < contig_count; c++)
        for (int draw = 0; draw < (int)archive->header.draw_count; draw++)
            TRY(write_named_file(self, archive, c, draw, error));
    return STATUS_OK;
}

status_t tree_outputs_write(tree_outputs_t *self, const char *archive_path, error_info_t *error)
{
    if (self->consensus_path == nullptr && self->draw_directory == nullptr)
        return STATUS_OK;
    archive_t archive;
    status_t status = archive_open(&archive, archive_path, nullptr, error);
    if (status == STATUS_OK)
        status = write_files(self, &archive, error);
    archive_close(&archive);
    return status;
}

status_t tree_outputs_close(tree_outputs_t *self, status_t status, error_info_t *error)
{
    return output_close(&self->consensus, status, error);
}
