#include "formats/sequence.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/readers.h"

const alphabet_t PSMCFA_ALPHABET = {"a psmcfa bin: K, T or N", FORMAT_PSMCFA,   "TACG0tacg", "",
                                    "NBDHVX-nbdhvx",           "KMRSWY1kmrswy", ""};
const alphabet_t NUCLEOTIDE_ALPHABET = {
    "a base or an IUPAC code", FORMAT_CONSENSUS, "ACGT",  "acgt",
    "NnBDHVXbdhvx-*?",         "RYKMSW",         "rykmsw"};
static const alphabet_t SNPABLE_ALPHABET = {
    "a SNPable code from 0 to 3", FORMAT_FASTA_MASK, "3", "", "012N", "", ""};
static const alphabet_t BINARY_MASK_ALPHABET = {
    "a mask's 0 or 1", FORMAT_FASTA_MASK, "1", "", "0N", "", ""};
static const alphabet_t ACCESSIBILITY_ALPHABET = {
    "an accessibility code: P, N, L, H, Z, Q or 0", FORMAT_FASTA_MASK, "P", "", "NLHZQ0", "", ""};

static constexpr size_t DETECTION_BYTES = 1 << 16;
/* GRCh38 has about one ambiguity code in 30 Mb, and the least diverse species one in 100 kb. */
static constexpr double MIN_HETEROZYGOSITY = 1e-6;
/* Repeats are at most this many times more, or less, heterozygous than unique sequence. */
static constexpr double MAX_REPEAT_HETEROZYGOSITY_RATIO = 1.4;

static size_t sum_counts(const size_t *count, const char *characters)
{
    size_t sum = 0;
    for (; *characters != '\0'; characters++)
        sum += count[(unsigned char)*characters];
    return sum;
}

void sequence_detect_alphabet(sequence_scanner_t *self, const char *text)
{
    size_t count[UCHAR_MAX + 1] = {};
    for (size_t k = 0; k < DETECTION_BYTES && text[k] != '\0'; k++)
        if (text[k] == '>' || text[k] == '#')
            k += strcspn(text + k, "\r\n") - 1;
        else
            count[toupper((unsigned char)text[k])]++;
    size_t base_count = sum_counts(count, "ACGT");
    if (2 * sum_counts(count, "ACG") > count['T'] && sum_counts(count, "ACG") > 0)
        self->alphabet = &NUCLEOTIDE_ALPHABET;
    else if (base_count == 0 && sum_counts(count, "PLZQ") > 0)
        self->alphabet = &ACCESSIBILITY_ALPHABET;
    else if (base_count == 0 && sum_counts(count, "23") > 0)
        self->alphabet = &SNPABLE_ALPHABET;
    else if (base_count == 0 && count['1'] > count['0'])
        self->alphabet = &BINARY_MASK_ALPHABET;
    else
        self->alphabet = &PSMCFA_ALPHABET;
    if (self->alphabet->format != FORMAT_FASTA_MASK)
        return;
    spans_t *zeros = &self->builder->called; /* scanned as psmcfa's homozygous bins */
    for (size_t k = 0; k < zeros->count; k++)
        spans_add(&self->uncalled, zeros->span[k]);
    zeros->count = 0;
}

status_t sequence_start(sequence_scanner_t *self, char *title, error_info_t *error)
{
    title += strspn(title, " \t");
    title[strcspn(title, " \t")] = '\0';
    size_t known_count = self->builder->data.head.contig_count;
    self->position = 0;
    TRY(builder_add_contig(self->builder, title, &self->contig, error));
    if (self->contig < known_count)
        return set_error(error, ERR_INPUT,
                         "sequence '%s' comes twice; give each individual its own file", title);
    return STATUS_OK;
}

/* Adds the run of `characters` at the start of `text` to `spans`, and returns its length. */
static size_t scan_run(sequence_scanner_t *self, const char *text, const char *characters,
                       spans_t *spans)
{
    size_t length = *characters != '\0' ? strspn(text, characters) : 0;
    if (length > 0)
        spans_add(spans, (span_t){self->contig, self->position, self->position + length, 1});
    self->position += length;
    return length;
}

/* Some tools write an upper-case code even where the bases around it are in lower case. */
static status_t add_heterozygote(sequence_scanner_t *self, const alphabet_t *alphabet,
                                 const char *text, error_info_t *error)
{
    const spans_t *lower_case = &self->lower_case;
    bool is_lower_case = strchr(alphabet->heterozygous, *text) == nullptr;
    if (is_lower_case && strchr(alphabet->heterozygous_lower_case, *text) == nullptr)
        return set_error(error, ERR_INPUT, "'%c' is not %s", *text, alphabet->name);
    is_lower_case |= lower_case->count > 0 && !isupper((unsigned char)text[1]) &&
                     lower_case->span[lower_case->count - 1].contig == self->contig &&
                     lower_case->span[lower_case->count - 1].end == self->position;
    if (!array_reserve(&self->heterozygote, &self->heterozygote_capacity,
                       self->heterozygote_count + 1))
        return set_memory_error(error);
    spans_add(is_lower_case ? &self->lower_case : &self->builder->called,
              (span_t){self->contig, self->position, self->position + 1, 1});
    self->heterozygote[self->heterozygote_count++] =
        (heterozygote_t){self->contig, ++self->position};
    self->lower_case_heterozygote_count += is_lower_case;
    return STATUS_OK;
}

status_t sequence_scan_line(sequence_scanner_t *self, const char *line, size_t length,
                            error_info_t *error)
{
    const alphabet_t *alphabet = self->alphabet != nullptr ? self->alphabet : &PSMCFA_ALPHABET;
    if (self->builder->data.head.contig_count == 0)
        return set_error(error, ERR_INPUT, "the file must start with a name, as in >chr1");
    if (self->position + length > POSITION_MAX)
        return set_error(error, ERR_LIMIT, "a sequence is longer than %u characters", POSITION_MAX);
    while (*line != '\0') {
        size_t run = scan_run(self, line, alphabet->called, &self->builder->called);
        run = run > 0 ? run : scan_run(self, line, alphabet->lower_case, &self->lower_case);
        run = run > 0 ? run : scan_run(self, line, alphabet->uncalled, &self->uncalled);
        if (run == 0 && *line != ' ' && *line != '\t')
            TRY(add_heterozygote(self, alphabet, line, error));
        line += max_size(run, 1);
    }
    return STATUS_OK;
}

bool sequence_has_heterozygotes(const sequence_scanner_t *self)
{
    double base_count = spans_bases(&self->builder->called) + spans_bases(&self->lower_case);
    return (double)self->heterozygote_count > MIN_HETEROZYGOSITY * base_count;
}

bool sequence_is_soft_masked(const sequence_scanner_t *self)
{
    double upper_bp = spans_bases(&self->builder->called);
    double observed = (double)self->lower_case_heterozygote_count;
    double upper_count = (double)self->heterozygote_count - observed;
    if (upper_count == 0)
        return true;
    double expected = upper_count / upper_bp * spans_bases(&self->lower_case);
    double margin = 2 * sqrt(expected);
    return observed > 0 && observed >= expected / MAX_REPEAT_HETEROZYGOSITY_RATIO - margin &&
           observed <= expected * MAX_REPEAT_HETEROZYGOSITY_RATIO + margin;
}

status_t sequence_store_genotypes(sequence_scanner_t *self, error_info_t *error)
{
    static const uint8_t call[2] = {0, 1};
    builder_t *builder = self->builder;
    dataset_head_t *head = &builder->data.head;
    head->format = self->alphabet != nullptr ? self->alphabet->format : FORMAT_PSMCFA;
    head->unit = head->format == FORMAT_PSMCFA ? UNIT_BIN : UNIT_BASE;
    head->listed = true;
    TRY(builder_add_sample(builder, nullptr, error));
    TRY(builder_start(builder, error));
    for (size_t k = 0; k < self->heterozygote_count; k++)
        TRY(builder_add_site(builder, self->heterozygote[k].contig, self->heterozygote[k].position,
                             call, ANCESTRAL_UNKNOWN, error));
    if (head->format == FORMAT_CONSENSUS)
        mark_samples_unphased(builder);
    return STATUS_OK;
}

void sequence_store_mask(sequence_scanner_t *self, format_t format)
{
    builder_t *builder = self->builder;
    builder->data.head.format = format;
    builder->data.head.listed = true;
    spans_append(&builder->rejected, &self->uncalled);
    spans_append(&builder->rejected, &self->lower_case);
}

void sequence_free(sequence_scanner_t *self)
{
    spans_free(&self->lower_case);
    spans_free(&self->uncalled);
    free(self->heterozygote);
}
