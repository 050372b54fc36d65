#include "dataset/packed.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libdeflate.h>

#include "dataset/bits.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed files are mapped as they are");

typedef struct {
    char signature[PACKED_SIGNATURE_BYTES];
    uint64_t version, checksum, head_bytes, tally_bytes;
} preamble_t;

static constexpr size_t CHECKSUM_START = offsetof(preamble_t, head_bytes);
static constexpr size_t HEAD_BYTES = offsetof(dataset_head_t, tally);
static constexpr size_t VERSION_1_HEAD_BYTES = 104;
static constexpr size_t VERSION_1_TALLY_BYTES = 48;

static size_t pad_size(size_t bytes)
{
    return 8 * divide_up(bytes, 8);
}

/* Passes the bytes that the checksum covers to `file`, unless it is nullptr, and returns their
 * checksum. */
static uint32_t write_body(const dataset_t *self, FILE *file)
{
    const uint64_t sizes[] = {HEAD_BYTES, sizeof self->head.tally}, padding = 0;
    struct {
        const void *items;
        size_t bytes;
    } part[2 + 2 * DATASET_ARRAYS] = {{sizes, sizeof sizes}, {&self->head, sizeof self->head}};
    dataset_array_t array[DATASET_ARRAYS];
    dataset_get_arrays(self, array);
    for (size_t k = 0; k < DATASET_ARRAYS; k++) {
        memcpy(&part[2 + 2 * k].items, array[k].pointer, sizeof(void *));
        part[2 + 2 * k].bytes = array[k].bytes;
        part[3 + 2 * k].items = &padding;
        part[3 + 2 * k].bytes = pad_size(array[k].bytes) - array[k].bytes;
    }
    uint32_t checksum = 0;
    for (size_t k = 0; k < COUNT_OF(part); k++) {
        if (part[k].bytes == 0)
            continue;
        if (file != nullptr)
            fwrite(part[k].items, 1, part[k].bytes, file);
        checksum = libdeflate_crc32(checksum, part[k].items, part[k].bytes);
    }
    return checksum;
}

static bool write_all(const dataset_t *self, FILE *file)
{
    preamble_t preamble = {.version = PACKED_VERSION, .checksum = write_body(self, nullptr)};
    memcpy(preamble.signature, PACKED_SIGNATURE, sizeof preamble.signature);
    fwrite(&preamble, CHECKSUM_START, 1, file);
    write_body(self, file);
    return !ferror(file) && fflush(file) == 0 && fsync(fileno(file)) == 0;
}

status_t dataset_write(const dataset_t *self, const char *path, error_info_t *error)
{
    FILE *file = fopen(path, "wbe");
    bool written = file != nullptr && write_all(self, file);
    if (file != nullptr && fclose(file) != 0)
        written = false;
    return written ? STATUS_OK
                   : set_error(error, ERR_IO, "cannot write %s: %s", path, strerror(errno));
}

/* Bounds every count, so that the sizes of the arrays cannot overflow. */
static bool head_is_valid(const dataset_head_t *head, size_t file_bytes)
{
    if (head->format >= FORMAT_COUNT)
        return false;
    const format_traits_t *traits = &FORMAT_TRAITS[head->format];
    bool genotypes = traits->kind == DATASET_GENOTYPES && !traits->is_part;
    return head->payload_bytes <= file_bytes && head->payload_sample_count <= MAX_SAMPLES &&
           head->payload_variant_count <= MAX_SITES && head->unit < UNIT_COUNT &&
           (head->unit == UNIT_BIN) == (head->format == FORMAT_PSMCFA) &&
           (head->sample_count > 0) == genotypes && head->sample_count <= MAX_SAMPLES &&
           head->contig_count <= MAX_CONTIGS && head->site_count <= MAX_SITES &&
           head->called_count <= file_bytes && head->uncalled_count <= file_bytes &&
           head->rejected_count <= file_bytes && head->text_bytes <= file_bytes &&
           head->tally.failed_real <= head->tally.failed;
}

static bool spans_are_valid(spans_t spans, size_t contig_count)
{
    span_t last = {};
    for (size_t k = 0; k < spans.count; k++) {
        span_t span = spans.span[k];
        if (span.contig >= contig_count || span.start >= span.end || span.end > POSITION_MAX ||
            !(span.fraction > 0 && span.fraction <= 1) || span.contig < last.contig ||
            (span.contig == last.contig && span.start < last.end))
            return false;
        last = span;
    }
    return true;
}

static bool name_is_valid(const dataset_t *self, size_t offset)
{
    if (offset >= self->head.text_bytes)
        return false;
    size_t max_bytes = min_size(self->head.text_bytes - offset, MAX_NAME_BYTES);
    return strnlen(self->text + offset, max_bytes) < max_bytes;
}

static bool contig_is_valid(const dataset_t *self, dataset_contig_t contig)
{
    size_t first = contig.first_site, end = first + contig.site_count;
    if (!name_is_valid(self, contig.name) || contig.length > POSITION_MAX ||
        end > self->head.site_count)
        return false;
    if (first == end)
        return true;
    unsigned faults = self->position[first] == 0 || self->position[end - 1] > POSITION_MAX;
    for (size_t site = first + 1; site < end; site++)
        faults |= self->position[site] <= self->position[site - 1];
    for (size_t site = first; self->morgans != nullptr && site < end; site++)
        faults |= !isfinite(self->morgans[site]) ||
                  (site > first && self->morgans[site] < self->morgans[site - 1]);
    return faults == 0;
}

/* No allele is set where the call is missing. */
static bool calls_are_valid(const dataset_t *self)
{
    size_t word_count = 2 * self->head.sample_count * dataset_row_words(self);
    uint64_t stray = 0;
    for (size_t word = 0; self->missing != nullptr && word < word_count; word++)
        stray |= self->allele[word] & self->missing[word];
    return stray == 0;
}

/* No bit is set past the last site. */
static bool site_rows_are_valid(const dataset_t *self, const uint64_t *rows, size_t row_count)
{
    size_t row_words = dataset_row_words(self);
    uint64_t stray = 0;
    for (size_t row = 1; rows != nullptr && row <= row_count; row++)
        stray |= rows[row * row_words - 1] & ~bits_within(row_words - 1, 0, self->head.site_count);
    return stray == 0;
}

static bool corrections_are_valid(const dataset_t *self)
{
    bool valid = site_rows_are_valid(self, self->draw_difference, 2 * self->head.sample_count) &&
                 site_rows_are_valid(self, self->weak, 2 * self->head.sample_count);
    for (size_t site = 0; self->site_weight != nullptr && site < self->head.site_count; site++)
        valid &= self->site_weight[site] >= 1 && isfinite(self->site_weight[site]);
    for (size_t i = 0; self->sample_quality != nullptr && i < self->head.sample_count; i++) {
        const sample_quality_t *quality = &self->sample_quality[i];
        valid &= isfinite(quality->median_depth) && quality->median_depth >= 0 &&
                 quality->unusable_fraction >= 0 && quality->unusable_fraction < 1;
    }
    return valid;
}

static bool contents_are_valid(const dataset_t *self)
{
    const dataset_head_t *head = &self->head;
    size_t sites_left = head->site_count, uncalled_total = 0;
    for (size_t c = 0; c < head->contig_count; c++) {
        if (self->contig[c].site_count > sites_left || !contig_is_valid(self, self->contig[c]))
            return false;
        sites_left -= self->contig[c].site_count;
    }
    for (size_t i = 0; i < head->sample_count; i++) {
        const dataset_sample_t *sample = &self->sample[i];
        if (!name_is_valid(self, sample->name) || sample->first_uncalled != uncalled_total ||
            sample->uncalled_count > head->uncalled_count - uncalled_total ||
            !spans_are_valid(dataset_get_uncalled(self, i), head->contig_count))
            return false;
        uncalled_total += sample->uncalled_count;
    }
    return sites_left == 0 && spans_are_valid(dataset_get_called(self), head->contig_count) &&
           spans_are_valid(dataset_get_rejected(self), head->contig_count) &&
           calls_are_valid(self) && corrections_are_valid(self) &&
           site_rows_are_valid(self, self->allele, 2 * head->sample_count) &&
           site_rows_are_valid(self, self->missing, 2 * head->sample_count) &&
           site_rows_are_valid(self, self->ancestral, 2) &&
           site_rows_are_valid(self, self->substitution, SUBSTITUTION_ROWS);
}

/* Points the arrays into the mapping, which they must fill exactly. */
static bool locate_arrays(dataset_t *self, size_t offset)
{
    dataset_array_t array[DATASET_ARRAYS];
    dataset_get_arrays(self, array);
    for (size_t k = 0; k < DATASET_ARRAYS && offset <= self->mapping_bytes; k++) {
        void *items = array[k].bytes > 0 ? (char *)self->mapping + offset : nullptr;
        memcpy(array[k].pointer, &items, sizeof items);
        offset += pad_size(array[k].bytes);
    }
    return offset == self->mapping_bytes;
}

static status_t reject_damaged(error_info_t *error, const char *cause)
{
    return set_error(error, ERR_INPUT,
                     "the packed file is damaged (%s); use the file that it was made from", cause);
}

static status_t reject_newer(error_info_t *error, uint64_t version)
{
    return set_error(
        error, ERR_INPUT,
        "the file is packed in version %llu by a later release, and this program reads "
        "up to version %d; upgrade it, or use the file that this one was made from",
        (unsigned long long)version, PACKED_VERSION);
}

static status_t read_mapping(dataset_t *self, error_info_t *error)
{
    const char *bytes = self->mapping;
    preamble_t preamble = *(const preamble_t *)self->mapping;
    size_t offset = sizeof preamble;
    if (preamble.version == 1) {
        preamble.head_bytes = VERSION_1_HEAD_BYTES;
        preamble.tally_bytes = VERSION_1_TALLY_BYTES;
        offset = offsetof(preamble_t, checksum);
    } else if (preamble.version > PACKED_VERSION) {
        return reject_newer(error, preamble.version);
    } else if (preamble.version == 0 ||
               preamble.checksum != libdeflate_crc32(0, bytes + CHECKSUM_START,
                                                     self->mapping_bytes - CHECKSUM_START)) {
        return reject_damaged(error, "checksum mismatch");
    }
    if (preamble.head_bytes > HEAD_BYTES || preamble.tally_bytes > sizeof self->head.tally)
        return reject_newer(error, preamble.version);
    size_t arrays_offset = offset + preamble.head_bytes + preamble.tally_bytes;
    if (arrays_offset > self->mapping_bytes || arrays_offset % 8 != 0)
        return reject_damaged(error, "truncated header");
    memcpy(&self->head, bytes + offset, preamble.head_bytes);
    memcpy(&self->head.tally, bytes + offset + preamble.head_bytes, preamble.tally_bytes);
    if (!head_is_valid(&self->head, self->mapping_bytes))
        return reject_damaged(error, "a header count is out of range");
    if (!locate_arrays(self, arrays_offset))
        return reject_damaged(error, "the file size does not match the header");
    return contents_are_valid(self) ? STATUS_OK : reject_damaged(error, "inconsistent arrays");
}

status_t packed_open(dataset_t **self, int descriptor, error_info_t *error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0 || (size_t)file.st_size < sizeof(preamble_t))
        return reject_damaged(error, "truncated header");
    dataset_t *data = *self = calloc(1, sizeof *data);
    if (data == nullptr)
        return set_memory_error(error);
    void *mapping = mmap(nullptr, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping == MAP_FAILED)
        return set_error(error, ERR_MEMORY, "cannot map the file: %s", strerror(errno));
    *data = (dataset_t){.mapping = mapping, .mapping_bytes = file.st_size};
    return read_mapping(data, error);
}
