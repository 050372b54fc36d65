/* MSMC's input: contig, position, bases called since the previous row, and alleles. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/readers.h"
#include "formats/site.h"

enum { CONTIG, POSITION, CALLED, ALLELES, COLUMNS };

/* The format does not say where a row's uncalled bases lie. Fewer than this are spread evenly;
 * more are mostly contiguous, and become one uncalled gap midway. */
static constexpr int UNCALLED_GAP_BP = 2000;

static const char ALLELE_CHARACTERS[] = "ACGTNacgtn01?";

static bool is_row(char *const *field, size_t count, uint32_t *position, uint32_t *called)
{
    return count == COLUMNS && field_parse_position(field[POSITION], position) &&
           field_parse_position(field[CALLED], called);
}

/* In a BED file the third column exceeds the second, and in a matrix neither exceeds 1. */
bool is_multihetsep(const preview_t *preview)
{
    uint32_t position, called;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++)
        if (is_row(row->field, min_size(row->count, COLUMNS), &position, &called)) {
            size_t width = strspn(row->field[ALLELES], ALLELE_CHARACTERS);
            if (position > 1 && called > 0 && called <= position && width >= 2 &&
                width == strcspn(row->field[ALLELES], ","))
                return true;
        }
    return false;
}

static void add_called(builder_t *builder, span_t since, uint32_t called, bool first_row)
{
    uint32_t distance = since.end - since.start;
    if (distance - called < UNCALLED_GAP_BP) {
        since.fraction = (float)called / (float)distance;
        spans_add(&builder->called, since);
        return;
    }
    uint32_t before = first_row ? 0 : called / 2;
    spans_add(&builder->called, (span_t){since.contig, since.start, since.start + before, 1});
    spans_add(&builder->called,
              (span_t){since.contig, since.end - (called - before), since.end, 1});
}

/* Takes the first phasing. A sample is unphased here if another gives it the other order. */
static status_t read_alleles(site_t *site, builder_t *builder, const char *text, size_t width,
                             error_info_t *error)
{
    size_t length = strlen(text);
    if (strspn(text, ALLELE_CHARACTERS) != width || (length + 1) % (width + 1) != 0)
        return set_error(error, ERR_INPUT,
                         "'%.40s' is not %zu alleles (A, C, G, T or ?), as in the "
                         "first row",
                         text, width);
    site->allele_count = 0;
    site->call[width] = CALL_ABSENT; /* read only if the haplotypes are odd in number */
    for (size_t h = 0; h < width; h++) {
        char base = (char)toupper((unsigned char)text[h]);
        site->call[h] = base == '?' || base == 'N' ? CALL_MISSING : site_allele(site, base);
    }
    for (size_t h = 0; length > width && h < width; h += 2) {
        size_t other = h;
        while (other < length && text[other] == text[h])
            other += width + 1;
        builder->data.sample[h / 2].unphased += other < length;
    }
    return site_store(site, builder, error);
}

static status_t add_samples(site_t *site, builder_t *builder, size_t width, error_info_t *error)
{
    if (width < 2)
        return set_error(error, ERR_INPUT, "a row needs the alleles of at least two haplotypes");
    for (size_t i = 0; i < divide_up(width, 2); i++)
        TRY(builder_add_sample(builder, nullptr, error));
    site->call = malloc(width + 1);
    return site->call == nullptr ? set_memory_error(error) : builder_start(builder, error);
}

/* A contig's length is its last position so far. */
static status_t read_rows(site_t *site, builder_t *builder, lines_t *lines, error_info_t *error)
{
    size_t width = 0;
    for (fields_t row;;) {
        TRY(fields_next_row(&row, lines, error));
        if (row.rest == nullptr)
            return width > 0 ? STATUS_OK : set_error(error, ERR_INPUT, "the file has no rows");
        char *field[COLUMNS];
        uint32_t called;
        size_t count = fields_split(&row, field, COLUMNS);
        if (width == 0 && fields_are_title(field, count))
            continue;
        if (!is_row(field, count, &site->position, &called))
            return set_error(
                error, ERR_INPUT,
                "a row needs a contig, a position, a count of called bases and alleles");
        if (width == 0)
            TRY(add_samples(site, builder, width = strcspn(field[ALLELES], ","), error));
        TRY(builder_add_contig(builder, field[CONTIG], &site->contig, error));
        uint32_t previous = builder->data.contig[site->contig].length;
        if (site->position == previous) {
            builder->data.head.tally.merged++;
            continue;
        }
        if (site->position < previous)
            return set_error(error, ERR_INPUT,
                             "position %u follows %u; rows must be in order, and each "
                             "set of samples in its own file",
                             site->position, previous);
        if (called > site->position - previous)
            return set_error(error, ERR_INPUT,
                             "%u bases are called, but the previous row is only %u "
                             "back",
                             called, site->position - previous);
        add_called(builder, (span_t){site->contig, previous, site->position, 1},
                   max_size(called, 1), previous == 0);
        builder->data.contig[site->contig].length = site->position;
        TRY(read_alleles(site, builder, field[ALLELES], width, error));
    }
}

status_t read_multihetsep(builder_t *builder, lines_t *lines, error_info_t *error)
{
    builder->data.head.listed = builder->data.head.dropouts = true;
    site_t site = {};
    status_t status = read_rows(&site, builder, lines, error);
    free(site.call);
    return status;
}
