/* The writers behind export_formats[]. Errors are left in ferror(out). */
#pragma once

#include <stdio.h>

#include "export/curve_set.h"

static constexpr double PSMC_BIN_BP = 100; /* what psmc_plot.pl assumes */

/* A user's text as a cell that stays text in a spreadsheet, and the separator after it. */
void export_write_label(const char *label, char separator, FILE *out);

/* Writes ", at a mutation rate of ..." if there is one. */
void export_write_rate_clause(double mutation_rate, FILE *out);

typedef void export_writer_t(const curve_set_t *set, FILE *out);

export_writer_t export_tsv, export_csv, export_smcpp, export_psmc, export_svg, export_text;

/* These need a set of one result. */
export_writer_t export_json, export_msmc2, export_demes, export_newick, export_splits,
    export_methods;
