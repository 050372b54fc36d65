#include "dataset/genetic_map.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "dataset/dataset_internal.h"
#include "dataset/names.h"

status_t genetic_map_check_kind(const dataset_t *map, error_info_t *error)
{
    if (!FORMAT_TRAITS[map->head.format].has_distances)
        return set_field_error(error, ERR_INPUT, "genetic_map", "%s is not a genetic map, but %s",
                               map->label, dataset_get_format(map));
    if (map->head.site_count == 0)
        return set_field_error(error, ERR_INPUT, "genetic_map",
                               "the genetic distances in column 3 of %s are all 0, or are not "
                               "cumulative",
                               map->label);
    return STATUS_OK;
}

bool genetic_map_names_contigs(const dataset_t *map)
{
    return dataset_contig_name(map, 0)[0] != '\0';
}

static const dataset_contig_t *find_named_contig(const dataset_t *map, const char *plain_name)
{
    for (size_t c = 0; c < map->head.contig_count; c++)
        if (map->contig[c].site_count >= 2 &&
            strcmp(names_plain_contig(dataset_contig_name(map, c)), plain_name) == 0)
            return &map->contig[c];
    return nullptr;
}

/* 2 if the label's file name has the contig as a word after "chr", 1 if without, otherwise 0. */
static int score_label(const char *label, const char *plain_name)
{
    const char *slash = strrchr(label, '/'), *name = slash != nullptr ? slash + 1 : label;
    size_t length = strlen(plain_name);
    int score = 0;
    for (const char *word = name; length > 0 && (word = strstr(word, plain_name)) != nullptr;
         word++) {
        if (isalnum((unsigned char)word[length]))
            continue;
        if (word - name >= 3 && strncasecmp(word - 3, "chr", 3) == 0)
            return 2;
        score |= word == name || !isalnum((unsigned char)word[-1]);
    }
    return score;
}

/* Among maps that name no contig: the one whose label names it best, or nullptr. */
static const dataset_t *find_by_label(const dataset_t *const *maps, size_t map_count,
                                      const char *plain_name)
{
    const dataset_t *best = nullptr;
    int best_score = 0;
    for (size_t k = 0; k < map_count; k++) {
        int score = genetic_map_names_contigs(maps[k]) ? 0
                    : map_count == 1                   ? 1
                                                       : score_label(maps[k]->label, plain_name);
        if (score >= best_score)
            best = score > best_score ? maps[k] : nullptr;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

status_t genetic_map_find(genetic_map_t *self, const dataset_t *const *maps, size_t map_count,
                          const char *contig, error_info_t *error)
{
    const char *plain_name = names_plain_contig(contig);
    const dataset_t *map = nullptr;
    const dataset_contig_t *points = nullptr;
    bool has_unnamed = false;
    for (size_t k = 0; k < map_count; k++) {
        TRY(genetic_map_check_kind(maps[k], error));
        has_unnamed |= !genetic_map_names_contigs(maps[k]);
        if (points == nullptr)
            points = find_named_contig(map = maps[k], plain_name);
    }
    if (points == nullptr) {
        map = find_by_label(maps, map_count, plain_name);
        points = map != nullptr ? find_named_contig(map, "") : nullptr;
    }
    if (points == nullptr)
        return set_field_error(error, ERR_INPUT, "genetic_map",
                               "the genetic map has no contig '%s'%s", contig,
                               has_unnamed ? "; where there are several maps, each needs a contig "
                                             "column or, on the command line, the contig in its "
                                             "file name"
                                           : "");
    *self = (genetic_map_t){points->site_count, map->position + points->first_site,
                            map->morgans + points->first_site};
    if (self->morgans[self->point_count - 1] > self->morgans[0])
        return STATUS_OK;
    return set_field_error(error, ERR_INPUT, "genetic_map",
                           "%s gives contig %s no genetic length: its distances are all the same",
                           map->label, contig);
}

double genetic_map_morgans(const genetic_map_t *self, uint32_t position)
{
    size_t right = positions_up_to(self->position, self->point_count, position), left = right - 1;
    if (right == 0 || right == self->point_count) {
        left = 0;
        right = self->point_count - 1;
    }
    double rate = (self->morgans[right] - self->morgans[left]) /
                  (self->position[right] - self->position[left]);
    return self->morgans[left] + rate * ((double)position - self->position[left]);
}
