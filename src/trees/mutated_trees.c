#include "trees/mutated_trees.h"

status_t mutated_trees_open(mutated_trees_t *self, const archive_t *archive, size_t contig,
                            int draw, error_info_t *error)
{
    const size_t n = archive->header.haplotype_count;
    *self = (mutated_trees_t){.draw = draw};
    self->cursor = tree_cursor_create(&self->arena, n);
    self->tree = local_tree_create(&self->arena, n, archive->sample_age);
    self->sites = site_reader_create(&self->arena, archive, true);
    self->placement = placement_create(&self->arena, n);
    if (self->arena.failed)
        return set_memory_error(error);
    TRY(archive_read_arg(archive, contig, draw, &self->arg, error));
    tree_cursor_reset(&self->cursor, &self->arg);
    local_tree_build(&self->tree, &self->cursor);
    return site_reader_seek(&self->sites, contig, 0, UINT32_MAX, error);
}

void mutated_trees_close(mutated_trees_t *self)
{
    arg_free(&self->arg);
    arena_free(&self->arena);
}

/* The consensus has the ancestral allele of the table of ages. A draw chooses its own, unless the
 * input states it. */
status_t mutated_trees_next_site(mutated_trees_t *self, archive_site_t *site, error_info_t *error)
{
    TRY(site_reader_next(&self->sites, site, error));
    local_tree_seek(&self->tree, &self->cursor, site->position - 1);
    placement_compute(&self->placement, &self->tree, self->sites.call, site->ancestral_allele != 0,
                      self->draw == CONSENSUS || site->is_ancestral_known != 0);
    return STATUS_OK;
}
