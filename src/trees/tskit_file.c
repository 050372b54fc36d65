#include "trees/tskit_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arg/edges.h"
#include "base/rng.h"
#include "spec/document.h"
#include "trees/kastore.h"
#include "trees/mutated_trees.h"

static constexpr size_t MAX_ITEMS = 64;
static constexpr int32_t TSKIT_NULL = -1;
static constexpr uint32_t TSKIT_SAMPLE_FLAG = 1;
static constexpr uint64_t TSKIT_UNKNOWN_TIME = 0x7FF874736B697421; /* one particular NaN */
static const char JSON_SCHEMA[] = "{\"codec\":\"json\"}";

typedef struct {
    const archive_t *archive;
    size_t contig;
    mutated_trees_t trees;
    edge_table_t edges;
    struct site_mutation {
        uint32_t site, node;
        int32_t parent;
        char allele;
    } *mutation;
    size_t mutation_count, mutation_capacity;

    kastore_item_t item[MAX_ITEMS];
    size_t item_count;
    arena_t arena;
} builder_t;

static void add_array(builder_t *self, const char *key, kastore_type_t type, size_t length,
                      const void *data)
{
    self->item[self->item_count++] = (kastore_item_t){key, type, length, data};
}

/* Allocates a zeroed array for the caller to fill. */
static void *add_column(builder_t *self, const char *key, kastore_type_t type, size_t length)
{
    void *data = arena_alloc(&self->arena, length + 1, kastore_get_element_size(type));
    add_array(self, key, type, length, data);
    return data;
}

static void add_text(builder_t *self, const char *key, kastore_type_t type, const char *text)
{
    add_array(self, key, type, strlen(text), text);
}

/* A ragged column is its values, and the offset of each row's. */
#define add_empty_ragged_column(self, key, type, row_count)                                        \
    (add_array(self, key, type, 0, nullptr),                                                       \
     add_array(self, key "_offset", KASTORE_UINT32, (row_count) + 1, nullptr))

/* A ragged column of one character a row. */
static char *add_state_column(builder_t *self, const char *key, const char *offset_key,
                              size_t row_count)
{
    uint32_t *offset = add_column(self, offset_key, KASTORE_UINT32, row_count + 1);
    for (uint32_t row = 0; offset != nullptr && row <= row_count; row++)
        offset[row] = row;
    return add_column(self, key, KASTORE_UINT8, row_count);
}

/* Takes the reference to `value`. Returns nullptr if out of memory. */
static char *dump_json(builder_t *self, json_t *value)
{
    const size_t size = json_dumpb(value, nullptr, 0, JSON_COMPACT);
    char *text = size > 0 ? arena_array(&self->arena, char, size + 1) : nullptr;
    if (text != nullptr)
        json_dumpb(value, text, size, JSON_COMPACT);
    json_decref(value);
    return text;
}

static status_t add_individuals(builder_t *self, error_info_t *error)
{
    const size_t count = self->archive->header.haplotype_count / 2;
    uint32_t *offset = add_column(self, "individuals/metadata_offset", KASTORE_UINT32, count + 1);
    const char **row = arena_array(&self->arena, const char *, count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (size_t i = 0; i < count; i++) {
        json_t *name = document_from_text(self->archive->individual_name[i]);
        row[i] = dump_json(self, json_pack("{so}", "name", name));
        if (row[i] == nullptr)
            return set_memory_error(error);
        offset[i + 1] = offset[i] + (uint32_t)strlen(row[i]);
    }
    char *metadata = add_column(self, "individuals/metadata", KASTORE_UINT8, offset[count]);
    if (metadata == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < count; i++)
        memcpy(metadata + offset[i], row[i], offset[i + 1] - offset[i]);
    add_text(self, "individuals/metadata_schema", KASTORE_UINT8, JSON_SCHEMA);
    add_array(self, "individuals/flags", KASTORE_UINT32, count, nullptr);
    add_empty_ragged_column(self, "individuals/location", KASTORE_FLOAT64, count);
    add_empty_ragged_column(self, "individuals/parents", KASTORE_INT32, count);
    return STATUS_OK;
}

static status_t add_nodes(builder_t *self, error_info_t *error)
{
    const size_t count = self->edges.node_count;
    uint32_t *flags = add_column(self, "nodes/flags", KASTORE_UINT32, count);
    int32_t *individual = add_column(self, "nodes/individual", KASTORE_INT32, count);
    int32_t *population = add_column(self, "nodes/population", KASTORE_INT32, count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (size_t node = 0; node < count; node++) {
        const bool is_sample = node < self->edges.haplotype_count;
        flags[node] = is_sample ? TSKIT_SAMPLE_FLAG : 0;
        individual[node] = is_sample ? (int32_t)(node / 2) : TSKIT_NULL;
        population[node] = TSKIT_NULL;
    }
    add_array(self, "nodes/time", KASTORE_FLOAT64, count, self->edges.node_time);
    add_empty_ragged_column(self, "nodes/metadata", KASTORE_UINT8, count);
    return STATUS_OK;
}

static status_t add_edges(builder_t *self, error_info_t *error)
{
    const size_t count = self->edges.edge_count;
    double *left = add_column(self, "edges/left", KASTORE_FLOAT64, count);
    double *right = add_column(self, "edges/right", KASTORE_FLOAT64, count);
    uint32_t *parent = add_column(self, "edges/parent", KASTORE_INT32, count);
    uint32_t *child = add_column(self, "edges/child", KASTORE_INT32, count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (size_t i = 0; i < count; i++) {
        const edge_t *edge = &self->edges.edge[i];
        left[i] = edge->left;
        right[i] = edge->right;
        parent[i] = edge->parent;
        child[i] = edge->child;
    }
    add_empty_ragged_column(self, "edges/metadata", KASTORE_UINT8, count);
    add_array(self, "indexes/edge_insertion_order", KASTORE_INT32, count,
              self->edges.insertion_order);
    add_array(self, "indexes/edge_removal_order", KASTORE_INT32, count, self->edges.removal_order);
    return STATUS_OK;
}

static status_t record_mutations(builder_t *self, uint32_t site, error_info_t *error)
{
    const placement_t *placement = &self->trees.placement;
    const size_t first = self->mutation_count;
    if (!array_reserve(&self->mutation, &self->mutation_capacity, first + placement->count))
        return set_memory_error(error);
    for (size_t i = 0; i < placement->count; i++) {
        const mutation_t *mutation = &placement->mutation[i];
        self->mutation[self->mutation_count++] = (struct site_mutation){
            .site = site,
            .node = edge_table_get_node(&self->edges, &self->trees.tree, mutation->node),
            .parent = mutation->parent < 0 ? TSKIT_NULL : (int32_t)first + mutation->parent,
            .allele = mutation->allele ? '1' : '0'};
    }
    return STATUS_OK;
}

static status_t add_sites(builder_t *self, error_info_t *error)
{
    const size_t count = self->archive->contig[self->contig].site_count;
    double *position = add_column(self, "sites/position", KASTORE_FLOAT64, count);
    char *state =
        add_state_column(self, "sites/ancestral_state", "sites/ancestral_state_offset", count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (uint32_t i = 0; i < count; i++) {
        archive_site_t site;
        TRY(mutated_trees_next_site(&self->trees, &site, error));
        position[i] = site.position - 1;
        state[i] = self->trees.placement.ancestral_allele ? '1' : '0';
        TRY(record_mutations(self, i, error));
    }
    add_empty_ragged_column(self, "sites/metadata", KASTORE_UINT8, count);
    return STATUS_OK;
}

static status_t add_mutations(builder_t *self, error_info_t *error)
{
    const size_t count = self->mutation_count;
    uint32_t *site = add_column(self, "mutations/site", KASTORE_INT32, count);
    uint32_t *node = add_column(self, "mutations/node", KASTORE_INT32, count);
    int32_t *parent = add_column(self, "mutations/parent", KASTORE_INT32, count);
    uint64_t *time = add_column(self, "mutations/time", KASTORE_FLOAT64, count);
    char *state =
        add_state_column(self, "mutations/derived_state", "mutations/derived_state_offset", count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (size_t i = 0; i < count; i++) {
        site[i] = self->mutation[i].site;
        node[i] = self->mutation[i].node;
        parent[i] = self->mutation[i].parent;
        state[i] = self->mutation[i].allele;
        time[i] = TSKIT_UNKNOWN_TIME;
    }
    add_empty_ragged_column(self, "mutations/metadata", KASTORE_UINT8, count);
    return STATUS_OK;
}

/* tskit requires these tables, even empty. */
static void add_empty_tables(builder_t *self)
{
    add_array(self, "migrations/left", KASTORE_FLOAT64, 0, nullptr);
    add_array(self, "migrations/right", KASTORE_FLOAT64, 0, nullptr);
    add_array(self, "migrations/time", KASTORE_FLOAT64, 0, nullptr);
    add_array(self, "migrations/node", KASTORE_INT32, 0, nullptr);
    add_array(self, "migrations/source", KASTORE_INT32, 0, nullptr);
    add_array(self, "migrations/dest", KASTORE_INT32, 0, nullptr);
    add_empty_ragged_column(self, "populations/metadata", KASTORE_UINT8, 0);
    add_empty_ragged_column(self, "provenances/record", KASTORE_UINT8, 0);
    add_empty_ragged_column(self, "provenances/timestamp", KASTORE_UINT8, 0);
}

/* Derived from the node times, so that the same job gives the same bytes. */
static const char *format_uuid(builder_t *self)
{
    uint64_t high = 0;
    for (size_t node = 0; node < self->edges.node_count; node++) {
        uint64_t bits;
        memcpy(&bits, &self->edges.node_time[node], sizeof bits);
        high = rng_mix(high + bits);
    }
    const uint64_t low = rng_mix(high);
    char text[sizeof "01234567-0123-0123-0123-0123456789ab"];
    snprintf(text, sizeof text, "%08x-%04x-%04x-%04x-%012" PRIx64, (uint32_t)(high >> 32),
             (uint16_t)(high >> 16), (uint16_t)high, (uint16_t)low, low >> 16);
    return arena_string(&self->arena, text);
}

static status_t add_header(builder_t *self, error_info_t *error)
{
    static const uint32_t version[] = {12, 7};
    const archive_contig_t *contig = &self->archive->contig[self->contig];
    const int draw = self->trees.draw;
    const char *metadata =
        dump_json(self, json_pack("{so sI sI so ss}", "contig",
                                  document_from_text(self->archive->contig_name[self->contig]),
                                  "from", contig->start + 1LL, "to", (json_int_t)contig->end,
                                  "draw", draw == CONSENSUS ? json_null() : json_integer(draw),
                                  "software", "escapement " ESCAPEMENT_VERSION));
    const char *uuid = format_uuid(self);
    double *sequence_length = add_column(self, "sequence_length", KASTORE_FLOAT64, 1);
    if (metadata == nullptr || self->arena.failed)
        return set_memory_error(error);
    *sequence_length = contig->end;
    add_text(self, "format/name", KASTORE_INT8, "tskit.trees");
    add_array(self, "format/version", KASTORE_UINT32, COUNT_OF(version), version);
    add_text(self, "uuid", KASTORE_INT8, uuid);
    add_text(self, "time_units", KASTORE_INT8, "generations");
    add_text(self, "metadata", KASTORE_INT8, metadata);
    add_text(self, "metadata_schema", KASTORE_INT8, JSON_SCHEMA);
    return STATUS_OK;
}

static status_t add_tables(builder_t *self, int draw, error_info_t *error)
{
    const archive_t *archive = self->archive;
    TRY(mutated_trees_open(&self->trees, archive, self->contig, draw, error));
    TRY(edge_table_init(&self->edges, &self->trees.arg, archive->sample_age,
                        archive->contig[self->contig].end, error));
    TRY(add_header(self, error));
    TRY(add_individuals(self, error));
    TRY(add_nodes(self, error));
    TRY(add_edges(self, error));
    TRY(add_sites(self, error));
    add_empty_tables(self);
    return add_mutations(self, error);
}

status_t tskit_file_build(const archive_t *archive, size_t contig, int draw, char **file,
                          size_t *size, error_info_t *error)
{
    builder_t self = {.archive = archive, .contig = contig};
    status_t status = add_tables(&self, draw, error);
    *file = status == STATUS_OK ? kastore_serialize(self.item, self.item_count, size) : nullptr;
    if (status == STATUS_OK && *file == nullptr)
        status = set_memory_error(error);
    mutated_trees_close(&self.trees);
    edge_table_free(&self.edges);
    free(self.mutation);
    arena_free(&self.arena);
    return status;
}
