/* One ARG of an archive, with each site's mutations placed on its local tree. */
#pragma once

#include "arg/parsimony.h"
#include "trees/archive_reader.h"

typedef struct {
    int draw;
    arg_t arg;
    tree_cursor_t cursor;
    local_tree_t tree;
    site_reader_t sites;
    placement_t placement; /* of the latest site */
    arena_t arena;
} mutated_trees_t;

/* Starts at the first tree, with all the contig's sites to read. `draw` is an index or CONSENSUS.
 * mutated_trees_close() is safe afterwards, whatever the status. */
status_t mutated_trees_open(mutated_trees_t *self, const archive_t *archive, size_t contig,
                            int draw, error_info_t *error);
void mutated_trees_close(mutated_trees_t *self);

/* Reads the next site, moves to its tree and places its mutations. */
status_t mutated_trees_next_site(mutated_trees_t *self, archive_site_t *site, error_info_t *error);
