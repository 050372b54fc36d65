/* The tskit files that --trees and --draw-trees write. */
#pragma once

#include "output.h"

extern const flag_t flag_trees, flag_draw_trees;

typedef struct {
    const char *consensus_path, *draw_directory; /* nullptr if not requested */
    const json_t *inputs;
    output_t consensus;
} tree_outputs_t;

/* Call before the job, so that a bad path costs nothing. If either flag is given, opens `archive`,
 * unless it is open, as the scratch file for the job's output. */
status_t tree_outputs_open(tree_outputs_t *self, const arguments_t *arguments, const json_t *inputs,
                           output_t *archive, error_info_t *error);

status_t tree_outputs_write(tree_outputs_t *self, const char *archive_path, error_info_t *error);

/* As output_close(). Safe on a zeroed structure. */
status_t tree_outputs_close(tree_outputs_t *self, status_t status, error_info_t *error);
