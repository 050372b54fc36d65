/* What a job kind provides. The kinds are listed in spec/kinds.h. */
#pragma once

#include "spec/kinds.h"
#include "stages/run.h"

/* What a kind writes besides its result document; the command line offers a flag for each. */
typedef enum {
    OUTPUT_TABLE = 1 << 0,          /* a table at host->table_path */
    OUTPUT_WINDOW_SUMMARY = 1 << 1, /* that table also has a summary over pairs, by window */
    OUTPUT_TREES = 1 << 2,          /* tree sequences */
    OUTPUT_RUNS = 1 << 3,           /* runs of homozygosity, held in the result itself */
} job_output_t;

typedef struct {
    const char *summary; /* one line, for --help */
    unsigned outputs;    /* job_output_t bits */

    /* The run's history is fitted to all the data, or read from the option `fit`, before run(). */
    bool needs_history;

    /* In run(), though not in validate(), run->whole then has the contigs of run->cohort, in the
     * same order, at their full length. */
    bool reads_beyond_region;

    /* Rejects what can be rejected without fitting, and adds the kind's requirements to `cost`,
     * which starts as the cost of one fit. It is always called before run(). */
    status_t (*validate)(run_t *run, job_cost_t *cost, error_info_t *error);

    /* Adds the kind's members to run->result. */
    status_t (*run)(run_t *run, error_info_t *error);
} job_kind_t;

#define JOB_KIND_DECLARATION(constant, name, ...) extern const job_kind_t name##_kind;
JOB_KIND_TABLE(JOB_KIND_DECLARATION)

const job_kind_t *job_get_kind(job_kind_index_t index);

/* The kind that a validated spec selects. */
const job_kind_t *job_get_spec_kind(const json_t *spec);
