/* The table of job kinds. The `kind` option's choices, the FOR_* masks of option groups, the
 * subcommands and job_get_kind() all derive from it. To add a kind, add its row and define
 * `const job_kind_t NAME_kind` (job/kind.h) in src/job/NAME.c. */
#pragma once

/* ROW(constant, name, whether mutation_rate is required). The first row is the default. */
#define JOB_KIND_TABLE(ROW)                                                                        \
    ROW(FIT, fit, true)                                                                            \
    ROW(TMRCA, tmrca, true)                                                                        \
    ROW(GENEALOGY, genealogy, true)                                                                \
    ROW(ARG, arg, true)                                                                            \
    ROW(ROH, roh, false)

#define JOB_KIND_INDEX(constant, ...) KIND_##constant,
typedef enum { JOB_KIND_TABLE(JOB_KIND_INDEX) JOB_KIND_COUNT } job_kind_index_t;

/* Bit masks of the commands that an option applies to. */
#define JOB_KIND_MASK(constant, ...)                                                               \
    static constexpr unsigned FOR_##constant = 1U << KIND_##constant;
JOB_KIND_TABLE(JOB_KIND_MASK)
static constexpr unsigned FOR_INSPECT = 1U << JOB_KIND_COUNT;
static constexpr unsigned FOR_JOBS = FOR_INSPECT - 1;

#define JOB_KIND_REQUIRED_BIT(constant, name, required) | ((required) ? FOR_##constant : 0)
static constexpr unsigned KINDS_REQUIRING_MUTATION_RATE = 0 JOB_KIND_TABLE(JOB_KIND_REQUIRED_BIT);

#define JOB_KIND_NAME(constant, name, ...) #name,
static const char *const JOB_KIND_NAMES[] = {JOB_KIND_TABLE(JOB_KIND_NAME) nullptr};
