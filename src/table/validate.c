#include "table/validate.h"

#include <stdckdint.h>

const char *table_validate_header(const stored_header_t *header, uint64_t file_bytes)
{
    if (header->kind > TABLE_GENEALOGY || header->summary_only > 1)
        return "kind";
    const uint64_t counts[] = {header->contig_count, header->haplotype_count, header->series_count,
                               header->window_count, header->pair_count,      header->listed_count,
                               header->name_bytes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > file_bytes)
            return "array length";
    if (header->contig_count == 0 || header->haplotype_count == 0)
        return "name count";
    bool has_pairs = table_get_columns(header->kind)->member_count == 2;
    if (header->series_count == 0 || header->series_count > UINT32_MAX ||
        header->pair_count != (has_pairs ? header->series_count : 0) ||
        (!has_pairs && header->series_count > header->haplotype_count))
        return "series count";
    uint64_t cell_count = 0;
    if (!header->summary_only &&
        (ckd_mul(&cell_count, header->series_count, header->row_count) || cell_count > file_bytes))
        return "row count";
    return stored_get_offsets(header).end == file_bytes ? nullptr : "file size";
}

/* Rows increase, and lie in (start, end]. */
static bool rows_are_valid(const stored_t *table, const stored_contig_t *contig)
{
    if (contig->row_count == 0)
        return true;
    if (contig->row_count > contig->end - contig->start)
        return false;
    if (contig->stride > 0)
        return contig->first > contig->start &&
               contig->first + (contig->row_count - 1) * contig->stride <= contig->end;
    if (contig->row_count > table->header.listed_count - contig->first_listed)
        return false;
    const uint32_t *position = table->listed + contig->first_listed;
    unsigned unordered = 0;
    for (size_t row = 1; row < contig->row_count; row++)
        unordered |= position[row] <= position[row - 1];
    return !unordered && position[0] > contig->start &&
           position[contig->row_count - 1] <= contig->end;
}

/* Each contig's rows, listed positions and windows directly follow those of the one before. */
static const char *validate_contigs(const stored_t *table)
{
    const stored_header_t *header = &table->header;
    uint64_t row_count = 0, listed_count = 0, window_count = 0;
    for (size_t c = 0; c < header->contig_count; c++) {
        const stored_contig_t *contig = &table->contig[c];
        if (contig->start > contig->end || contig->end == UINT32_MAX)
            return "contig range";
        if (contig->first_row != row_count || contig->first_listed != listed_count ||
            contig->first_window != window_count)
            return "contig offset";
        if (!rows_are_valid(table, contig))
            return "row position";
        row_count += contig->row_count;
        listed_count += contig->stride == 0 ? contig->row_count : 0;
        if (header->window_bp > 0 && contig->row_count > 0)
            window_count = stored_find_window(contig, header->window_bp, contig->end) + 1;
    }
    bool totals_match = row_count == header->row_count && listed_count == header->listed_count &&
                        window_count == header->window_count;
    return totals_match ? nullptr : "total of the contigs";
}

const char *table_validate_index(const stored_t *table)
{
    const stored_header_t *header = &table->header;
    for (size_t i = 0; i < header->pair_count; i++)
        if (table->pair[i].first >= header->haplotype_count ||
            table->pair[i].second >= header->haplotype_count)
            return "pair";
    return validate_contigs(table);
}
