/* A screening in progress: what was measured, and the checks that narrow the cohort by it. */
#pragma once

#include "base/findings.h"
#include "screening/homozygosity.h"
#include "screening/screen.h"
#include "screening/site_sample.h"

/* Members are numbered by their index in `individual`. */
typedef struct {
    const screening_request_t *request;
    const cohort_t *cohort;
    uint32_t *individual;
    site_sample_t site_sample;
    windows_t windows;
    homozygosity_t *homozygosity; /* [members] */

    double recent_size; /* 0 until recent_size_estimate() */

    size_t retained_count;
    uint32_t *retained; /* members */
    bool *marked;       /* [members] to be left out */
    double *value;      /* [members] scratch */
    findings_t *findings;
} screening_state_t;

/* The arrays live in `arena`. */
status_t screening_init(screening_state_t *self, const screening_request_t *request, arena_t *arena,
                        findings_t *findings, error_info_t *error);

/* Comes before any check. */
status_t screening_measure(screening_state_t *self, arena_t *arena, error_info_t *error);

/* Of the first `count` in `value`, which it sorts: the lower one if two share the middle. */
double screening_compute_median(screening_state_t *self, size_t count);

/* The first few of a list, for a sentence. Zero-initialise. */
typedef struct {
    size_t count, shown;
    char text[220];
} name_list_t;

void name_list_add(name_list_t *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Completes the list, once, with how many more there were. */
const char *name_list_finish(name_list_t *self);

static inline const individual_t *screening_get_individual(const screening_state_t *self,
                                                           size_t member)
{
    return &self->cohort->individual[self->individual[member]];
}

static inline const char *screening_get_name(const screening_state_t *self, size_t member)
{
    return screening_get_individual(self, member)->name;
}

/* Each check marks the members that it finds, never all, and adds a finding. This one needs a
 * site sample with members. */
status_t screening_check_relatives(screening_state_t *self, arena_t *arena, error_info_t *error);

/* Members that should be alike. */
typedef struct {
    const uint32_t *member;
    size_t count;
} peers_t;

status_t screening_check_inbred(screening_state_t *self, peers_t peers, error_info_t *error);

/* False, with none marked, if the outliers are too many to be distinguished from the rest. */
bool screening_check_heterozygosity(screening_state_t *self, peers_t peers);

/* As far as its runs alone can tell. */
bool screening_is_single_sample_inbred(const homozygosity_t *member);
