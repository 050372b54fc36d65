#include "formats/read.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <htslib/hfile.h>

#include "dataset/packed.h"
#include "formats/plink.h"
#include "formats/readers.h"
#include "formats/unsupported.h"

static constexpr int SHARED_FROM_BYTES = 2 << 20;
static constexpr int MAX_THREADS = 4;

/* In the order in which they are tried: the looser a test, the later. A reader may refine the
 * format. */
static const struct {
    format_t format;
    text_test_t *test;
    text_reader_t *read;
} text_formats[] = {
    {FORMAT_VCF, is_vcf, read_vcf},
    {FORMAT_SMCPP, is_smcpp, read_smcpp},
    {FORMAT_PSMCFA, is_fasta, read_fasta},
    {FORMAT_BED, is_interval_list, read_bed},
    {FORMAT_CONSENSUS, is_fastq, read_fastq},
    {FORMAT_MS, is_ms, read_ms},
    {FORMAT_MATRIX, is_json_matrix, read_json_matrix},
    {FORMAT_GFF, is_gff, read_gff},
    {FORMAT_SAMPLE_SHEET, is_sample_sheet, read_sample_sheet},
    {FORMAT_MULTIHETSEP, is_multihetsep, read_multihetsep},
    {FORMAT_TPED, is_tped, read_tped},
    {FORMAT_HAPS, is_haps, read_haps},
    {FORMAT_PLINK_PED, is_ped, read_ped},
    {FORMAT_MATRIX, is_text_matrix, read_text_matrix},
    {FORMAT_MAP, is_map, read_map},
    {FORMAT_SAMPLE_LIST, is_sample_list, read_sample_list},
    {FORMAT_PLINK_VARIANTS, is_plink_variants, read_plink_variants},
    {FORMAT_BED, is_bed, read_bed},
    {FORMAT_SAMPLE_SHEET, is_aliased_sample_sheet, read_sample_sheet},
};

static status_t read_lines(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    const char *text = preview.text;
    if (*text == '\0')
        return set_error(error, ERR_INPUT, "the file is empty");
    if (!is_interval_list(&preview))
        TRY(reject_unsupported_text(&preview, error));
    for (size_t k = 0; k < COUNT_OF(text_formats); k++)
        if (text_formats[k].test(&preview)) {
            builder->data.head.format = text_formats[k].format;
            return text_formats[k].read(builder, lines, error);
        }
    return set_error(error, ERR_INPUT,
                     "the format is not recognized as genotypes, a mask, a genetic map or a sample "
                     "sheet; the file starts with '%.*s'",
                     (int)min_size(strcspn(text, "\r\n"), 60), text);
}

/* The third byte of a PLINK 1 .bed is 1 if it has a row per variant, and 0 if per sample. */
static bool is_plink_bed(const char *bytes, size_t size)
{
    return size >= PLINK_BED_HEADER_BYTES && memcmp(bytes, "\x6c\x1b", 2) == 0 &&
           (unsigned char)bytes[2] <= 1;
}

static status_t read_decompressed(builder_t *builder, lines_t *lines, error_info_t *error)
{
    const char *bytes;
    size_t size;
    TRY(lines_peek_bytes(lines, &bytes, &size, error));
    if (is_plink_bed(bytes, size)) {
        builder->data.head.format = FORMAT_PLINK_BED;
        return lines_take_bytes(lines, &builder->data.payload, &builder->data.head.payload_bytes,
                                error);
    }
    TRY(reject_unsupported_binary(bytes, size, error));
    return read_lines(builder, lines, error);
}

static void enable_decompression_threads(BGZF *file, size_t threads)
{
    if (threads > 1 && bgzf_compression(file) == bgzf)
        bgzf_mt(file, (int)min_size(threads, MAX_THREADS), 256);
}

/* These two close the stream. */
static status_t read_text(builder_t *builder, hFILE *stream, const dataset_options_t *options,
                          size_t *line, error_info_t *error)
{
    lines_t lines = {.file = bgzf_hopen(stream, "r"),
                     .max_bytes = options->max_bytes,
                     .threads = options->threads,
                     .excerpt = &options->excerpt};
    if (lines.file == nullptr) {
        hclose_abruptly(stream);
        return set_error(error, ERR_INPUT, "the compressed data are damaged");
    }
    enable_decompression_threads(lines.file, options->threads);
    status_t status = read_decompressed(builder, &lines, error);
    *line = lines.number;
    lines_free(&lines);
    bgzf_close(lines.file);
    return status;
}

static status_t read_binary(builder_t *builder, hFILE *stream, const dataset_options_t *options,
                            error_info_t *error)
{
    htsFile *file = hts_hopen(stream, "-", "r");
    if (file == nullptr) {
        hclose_abruptly(stream);
        return set_error(error, ERR_INPUT, "the BCF header is damaged");
    }
    enable_decompression_threads(file->fp.bgzf, options->threads);
    builder->data.head.format = FORMAT_BCF;
    status_t status = read_bcf(builder, file, options, error);
    hts_close(file);
    return status;
}

/* htslib would follow a name, or some kinds of content, to the network. So it gets a descriptor,
 * and opens as a genomic file only what is BCF. */
static status_t read_stream(dataset_t **self, int descriptor, const dataset_options_t *options,
                            size_t *line, error_info_t *error)
{
    hFILE *stream = hdopen(descriptor, "r");
    if (stream == nullptr) {
        close(descriptor);
        return set_memory_error(error);
    }
    char start[PACKED_SIGNATURE_BYTES] = "";
    htsFormat format = {};
    status_t status;
    if (hpeek(stream, start, sizeof start) < 0 || hts_detect_format(stream, &format) < 0) {
        status = set_error(error, ERR_INPUT, "cannot read it: %s",
                           herrno(stream) != 0 ? strerror(herrno(stream)) : "it is damaged");
    } else if (memcmp(start, PACKED_SIGNATURE, sizeof start) == 0) {
        status = packed_open(self, descriptor, error);
    } else {
        builder_t builder = {};
        status = format.format == bcf ? read_binary(&builder, stream, options, error)
                                      : read_text(&builder, stream, options, line, error);
        if (status == STATUS_OK)
            status = builder_finish(&builder, self, error);
        builder_free(&builder);
        return status;
    }
    hclose_abruptly(stream);
    return status;
}

static void silence_htslib(void)
{
    hts_set_log_level(HTS_LOG_OFF);
}

status_t dataset_read(dataset_t **self, const char *path, const dataset_options_t *options,
                      error_info_t *error)
{
    *self = nullptr;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_htslib);
    const char *label = options->label != nullptr ? options->label : path;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return set_error(error, ERR_INPUT, "cannot open %s: %s", label, strerror(errno));
    dataset_options_t chosen = *options;
    chosen.excerpt.path = path;
    struct stat file;
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size < SHARED_FROM_BYTES)
        chosen.threads = 1; /* more would only slow a small file */
    size_t line = 0;
    status_t status = read_stream(self, descriptor, &chosen, &line, error);
    if (status == STATUS_OK) {
        (*self)->label = strdup(label);
        status = (*self)->label == nullptr ? set_memory_error(error) : STATUS_OK;
    }
    if (status == STATUS_OK)
        return status;
    dataset_free(*self);
    *self = nullptr;
    return line > 0 ? set_error(error, status, "%s, line %zu: %s", label, line, error->message)
                    : set_error(error, status, "%s: %s", label, error->message);
}
