/* An arg job's local tree at one position, with its mutations (schemas/tree.json). */
#include <math.h>

#include "spec/document.h"
#include "table/arg_view.h"
#include "trees/mutated_trees.h"

/* Bounds the document where recombination is absent, and one tree spans a contig. */
static constexpr size_t MAX_LISTED_MUTATIONS = 10000;

static json_t *describe_mutation(const archive_site_t *site, const mutation_t *mutation)
{
    const bool has_age = archive_site_segregates(site);
    return json_pack("{sI sI si si so so so}", "position", (json_int_t)site->position, "node",
                     (json_int_t)mutation->node, "allele", (int)mutation->allele, "derived_count",
                     (int)site->derived_count, "median",
                     document_from_number(has_age ? site->median : NAN), "lower",
                     document_from_number(has_age ? site->lower : NAN), "upper",
                     document_from_number(has_age ? site->upper : NAN));
}

/* `trees` is at the tree that the selected sites lie in. */
static status_t list_mutations(mutated_trees_t *trees, json_t **mutations, error_info_t *error)
{
    while (trees->sites.next < trees->sites.end &&
           json_array_size(*mutations) < MAX_LISTED_MUTATIONS) {
        archive_site_t site;
        TRY(mutated_trees_next_site(trees, &site, error));
        for (size_t i = 0; i < trees->placement.count; i++)
            document_append(mutations, describe_mutation(&site, &trees->placement.mutation[i]));
    }
    return STATUS_OK;
}

static json_t *describe_tree(const arg_view_t *view, const local_tree_t *tree, size_t start,
                             size_t end)
{
    const archive_t *archive = &view->archive;
    json_t *haplotypes = json_array(), *parent = json_array(), *generations = json_array();
    for (size_t leaf = 0; leaf < tree->leaf_count; leaf++)
        document_append(&haplotypes, document_from_text(archive->haplotype_name[leaf]));
    for (size_t node = 0; node < tree->node_count; node++) {
        const bool is_root = node + 1 == tree->node_count;
        document_append(&parent, json_integer(is_root ? -1 : (json_int_t)tree->parent[node]));
        document_append(&generations, document_from_number(tree->time[node]));
    }
    return json_pack("{so sI sI sI so so so so}", "contig",
                     document_from_text(archive->contig_name[view->region.first_contig]),
                     "position", (json_int_t)view->position, "from", (json_int_t)start + 1, "to",
                     (json_int_t)end, "draw",
                     view->draw == CONSENSUS ? json_null() : json_integer(view->draw), "haplotypes",
                     haplotypes, "parent", parent, "generations", generations);
}

static status_t build_document(const arg_view_t *view, mutated_trees_t *trees, json_t **document,
                               error_info_t *error)
{
    const size_t index = view->region.first_contig;
    const archive_contig_t *contig = &view->archive.contig[index];
    TRY(mutated_trees_open(trees, &view->archive, index, view->draw, error));
    local_tree_seek(&trees->tree, &trees->cursor, view->position - 1);
    const size_t start = max_size(trees->cursor.start, contig->start);
    const size_t end = min_size(trees->cursor.end, contig->end);
    TRY(site_reader_seek(&trees->sites, index, (uint32_t)start, (uint32_t)end, error));
    *document = describe_tree(view, &trees->tree, start, end);
    json_t *mutations = json_array();
    const status_t status = list_mutations(trees, &mutations, error);
    TRY(document_set(*document, "mutations", mutations, error));
    TRY(status);
    return document_set(*document, "truncated", json_boolean(trees->sites.next < trees->sites.end),
                        error);
}

static status_t open_tree(void **, arg_view_t *view, kstring_t *text, error_info_t *error)
{
    if (view->position == 0)
        return set_field_error(error, ERR_INPUT, "position",
                               "position is required, as in ?position=%u",
                               view->archive.contig[view->region.first_contig].end);
    mutated_trees_t trees;
    json_t *document = nullptr;
    const status_t status = build_document(view, &trees, &document, error);
    mutated_trees_close(&trees);
    if (status == STATUS_OK)
        return arg_view_append_json(text, document, error);
    json_decref(document);
    return status;
}

const arg_format_t arg_format_tree = {"tree", "application/json", ".json", open_tree, nullptr};
