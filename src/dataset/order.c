#include "dataset/order.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/bits.h"

typedef struct {
    uint32_t contig, position, site;
} entry_t;

static int compare_entries(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;
    if (a->contig != b->contig)
        return a->contig < b->contig ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->site < b->site ? -1 : 1;
}

static bool move_rows(uint64_t **rows, size_t row_count, size_t old_words, size_t new_words,
                      const bit_runs_t *runs)
{
    if (*rows == nullptr)
        return true;
    uint64_t *moved = calloc(row_count * new_words + 1, sizeof *moved);
    if (moved == nullptr)
        return false;
    for (size_t row = 0; row < row_count; row++)
        bits_gather(moved + row * new_words, *rows + row * old_words, runs);
    free(*rows);
    *rows = moved;
    return true;
}

/* `array` is the address of the pointer to one value a site, which may be nullptr. */
static bool move_values(void *array, size_t value_bytes, size_t site_count, const bit_runs_t *runs)
{
    char *values;
    memcpy(&values, array, sizeof values);
    if (values == nullptr)
        return true;
    char *moved = calloc(site_count + 1, value_bytes);
    if (moved == nullptr)
        return false;
    for (const bit_run_t *run = runs->run; run < runs->run + runs->count; run++)
        memcpy(moved + run->to * value_bytes, values + run->from * value_bytes,
               run->count * value_bytes);
    free(values);
    memcpy(array, &moved, sizeof moved);
    return true;
}

/* Writes the sorted positions, and returns where each site goes. */
static bit_runs_t assign_site_indices(dataset_t *data, const entry_t *entry)
{
    bit_runs_t runs = {};
    size_t count = 0;
    for (size_t c = 0; c < data->head.contig_count; c++)
        data->contig[c].first_site = data->contig[c].site_count = 0;
    for (size_t k = 0; k < data->head.site_count; k++) {
        dataset_contig_t *contig = &data->contig[entry[k].contig];
        if (contig->site_count == 0)
            contig->first_site = count;
        else if (data->position[count - 1] == entry[k].position)
            continue;
        contig->site_count++;
        data->position[count] = entry[k].position;
        bit_runs_add(&runs, (bit_run_t){entry[k].site, count++, 1});
    }
    data->head.tally.merged += data->head.site_count - count;
    data->head.site_count = count;
    return runs;
}

bool order_sites(dataset_t *data, const uint32_t *contig_of_site)
{
    size_t old_words = dataset_row_words(data), row_count = 2 * data->head.sample_count;
    entry_t *entry = calloc(data->head.site_count, sizeof *entry);
    if (entry == nullptr)
        return false;
    for (size_t site = 0; site < data->head.site_count; site++)
        entry[site] = (entry_t){contig_of_site[site], data->position[site], site};
    qsort(entry, data->head.site_count, sizeof *entry, compare_entries);
    bit_runs_t runs = assign_site_indices(data, entry);
    free(entry);
    size_t new_words = dataset_row_words(data);
    bool moved = !runs.failed &&
                 move_values(&data->morgans, sizeof(double), data->head.site_count, &runs) &&
                 move_values(&data->site_weight, sizeof(float), data->head.site_count, &runs) &&
                 move_rows(&data->weak, row_count, old_words, new_words, &runs) &&
                 move_rows(&data->draw_difference, row_count, old_words, new_words, &runs) &&
                 move_rows(&data->allele, row_count, old_words, new_words, &runs) &&
                 move_rows(&data->missing, row_count, old_words, new_words, &runs) &&
                 move_rows(&data->ancestral, 2, old_words, new_words, &runs) &&
                 move_rows(&data->substitution, SUBSTITUTION_ROWS, old_words, new_words, &runs);
    free(runs.run);
    return moved;
}
