/* FASTA: psmcfa, a consensus with IUPAC codes, or a mask. FASTQ: a consensus. */
#include <ctype.h>
#include <string.h>

#include "formats/readers.h"
#include "formats/sequence.h"
#include "formats/unsupported.h"

static constexpr size_t COMPARED_BASES = 4096;
static constexpr size_t MIN_COMPARED_BASES = 20;
static constexpr double MIN_ALIGNED_IDENTITY = 0.8;

/* The threshold that PSMC's manual gives to fq2psmcfa. */
static constexpr char MIN_QUALITY_CHARACTER = '!' + 20;
/* FASTQ with this many sequences and no IUPAC code is rejected without reading the rest. */
static constexpr size_t READ_COUNT_LIMIT = 1000;

/* The same positions of the first two sequences, to recognize an alignment. */
typedef struct {
    uint32_t start, length[2];
    char bases[2][COMPARED_BASES];
} comparison_t;

bool is_fasta(const preview_t *preview)
{
    return preview->row_count > 0 && preview->row[0].field[0][0] == '>';
}

bool is_fastq(const preview_t *preview)
{
    return preview->row_count > 1 && preview->text[0] == '@' && preview->row[1].count == 1 &&
           isalpha((unsigned char)preview->row[1].field[0][0]);
}

/* Records a line that starts after the scanner's position. */
static void record_line(comparison_t *self, const sequence_scanner_t *scanner, const char *line,
                        size_t length)
{
    size_t sequence = scanner->contig, position = scanner->position;
    if (sequence >= 2)
        return;
    self->length[sequence] = position + length;
    size_t end = min_size(position + length, self->start + COMPARED_BASES);
    for (size_t k = max_size(position, self->start); k < end; k++)
        self->bases[sequence][k - self->start] = (char)toupper((unsigned char)line[k - position]);
}

static bool is_alignment(const comparison_t *self)
{
    size_t compared_count = 0, identical_count = 0;
    for (size_t k = 0; k < COMPARED_BASES; k++) {
        char first = self->bases[0][k], second = self->bases[1][k];
        bool is_compared = isalpha((unsigned char)first) && isalpha((unsigned char)second) &&
                           first != 'N' && second != 'N';
        compared_count += is_compared;
        identical_count += is_compared && first == second;
    }
    return self->length[0] == self->length[1] && compared_count >= MIN_COMPARED_BASES &&
           (double)identical_count > MIN_ALIGNED_IDENTITY * (double)compared_count;
}

/* Chooses the alphabet if the next line has a character that depends on it. A chromosome may start
 * with megabases that do not. */
static status_t detect_alphabet(sequence_scanner_t *scanner, lines_t *lines,
                                comparison_t *comparison, error_info_t *error)
{
    const char *text;
    TRY(lines_look_ahead(lines, &text, error));
    text += strspn(text, " \t\r\n");
    size_t offset = strspn(text, "Nn0 \t");
    if (strchr("\r\n", text[offset]) == nullptr && *text != '>' && *text != '#') {
        sequence_detect_alphabet(scanner, text + offset);
        comparison->start = scanner->position + offset;
    }
    return STATUS_OK;
}

static status_t scan_fasta(sequence_scanner_t *scanner, lines_t *lines, error_info_t *error)
{
    comparison_t comparison = {};
    for (char *line;;) {
        if (scanner->alphabet == nullptr)
            TRY(detect_alphabet(scanner, lines, &comparison, error));
        TRY(lines_next(lines, &line, error));
        if (line == nullptr)
            break;
        char *first = *line > ' ' ? line : line + strspn(line, " \t");
        if (*first == '>') {
            TRY(sequence_start(scanner, first + 1, error));
        } else if (*first != '#') {
            record_line(&comparison, scanner, line, lines->length);
            TRY(sequence_scan_line(scanner, line, lines->length, error));
        }
    }
    if (scanner->alphabet == &NUCLEOTIDE_ALPHABET && is_alignment(&comparison))
        return set_error(error, ERR_INPUT, "%s", SEQUENCE_ALIGNMENT_MESSAGE);
    return STATUS_OK;
}

status_t read_fasta(builder_t *builder, lines_t *lines, error_info_t *error)
{
    sequence_scanner_t scanner = {.builder = builder};
    status_t status = scan_fasta(&scanner, lines, error);
    bool has_bases = scanner.alphabet == &NUCLEOTIDE_ALPHABET;
    if (scanner.alphabet != nullptr && scanner.alphabet->format == FORMAT_FASTA_MASK) {
        sequence_store_mask(&scanner, FORMAT_FASTA_MASK);
    } else if (has_bases && !sequence_has_heterozygotes(&scanner)) {
        sequence_store_mask(&scanner, FORMAT_REFERENCE_FASTA);
    } else if (status == STATUS_OK) {
        if (has_bases && sequence_is_soft_masked(&scanner))
            spans_append(&builder->called, &scanner.lower_case);
        status = sequence_store_genotypes(&scanner, error);
    }
    builder->called.failed |= scanner.lower_case.failed;
    sequence_free(&scanner);
    return status;
}

/* Reads the qualities of the sequence just scanned. A line of them may start with '@' or '+'. */
static status_t scan_qualities(const sequence_scanner_t *scanner, lines_t *lines,
                               spans_t *low_quality, error_info_t *error)
{
    for (size_t position = 0; position < scanner->position; position += lines->length) {
        char *line;
        TRY(lines_next(lines, &line, error));
        if (line == nullptr || position + lines->length > scanner->position)
            return set_error(error, ERR_INPUT,
                             "FASTQ sequence '%s' has %u bases, but another number of qualities",
                             dataset_contig_name(&scanner->builder->data, scanner->contig),
                             scanner->position);
        bool has_low_quality = false;
        for (size_t k = 0, length = lines->length; k < length; k++)
            has_low_quality |= line[k] < MIN_QUALITY_CHARACTER;
        for (size_t k = 0; has_low_quality && k < lines->length; k++)
            if (line[k] < MIN_QUALITY_CHARACTER)
                spans_add(low_quality,
                          (span_t){scanner->contig, position + k, position + k + 1, 1});
    }
    return STATUS_OK;
}

static status_t scan_fastq(sequence_scanner_t *scanner, lines_t *lines, spans_t *low_quality,
                           error_info_t *error)
{
    const dataset_t *data = &scanner->builder->data;
    bool is_in_sequence = false;
    for (char *line;
         scanner->heterozygote_count > 0 || data->head.contig_count < READ_COUNT_LIMIT;) {
        TRY(lines_next(lines, &line, error));
        if (line == nullptr && is_in_sequence)
            return set_error(error, ERR_INPUT, "the FASTQ file ends before the qualities of '%s'",
                             dataset_contig_name(data, scanner->contig));
        if (line == nullptr)
            break;
        if (!is_in_sequence && *line != '@')
            return set_error(error, ERR_INPUT, "a FASTQ record must start with '@'");
        if (!is_in_sequence) {
            status_t status = sequence_start(scanner, line + 1, error);
            if (status == ERR_INPUT && scanner->heterozygote_count == 0)
                break; /* the two reads of a pair have one name */
            TRY(status);
            is_in_sequence = true;
        } else if (*line == '+') {
            TRY(scan_qualities(scanner, lines, low_quality, error));
            is_in_sequence = false;
        } else {
            TRY(sequence_scan_line(scanner, line, lines->length, error));
        }
    }
    lines->number = 0;
    return scanner->heterozygote_count > 0 ? STATUS_OK
                                           : set_error(error, ERR_INPUT, "%s", READS_MESSAGE);
}

status_t read_fastq(builder_t *builder, lines_t *lines, error_info_t *error)
{
    sequence_scanner_t scanner = {.builder = builder, .alphabet = &NUCLEOTIDE_ALPHABET};
    spans_t low_quality = {};
    status_t status = scan_fastq(&scanner, lines, &low_quality, error);
    if (status == STATUS_OK) {
        spans_subtract(&builder->called, &low_quality);
        status = sequence_store_genotypes(&scanner, error);
    }
    spans_free(&low_quality);
    sequence_free(&scanner);
    return status;
}
