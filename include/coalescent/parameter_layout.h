/* The order of a fit's parameters, and the priors of those that calibration integrates out. */
#pragma once

#include "coalescent/history.h"

/* To add a parameter, name its group here, and append it with parameter_layout_add(). */
typedef enum {
    PARAMETER_LN_SIZE,       /* x, one value an epoch, at offset 0; its prior is the history's */
    PARAMETER_LN_RHO,        /* ρ = r/μ, per called base */
    PARAMETER_LN_FALSE_RATE, /* these four are described in observed_states.h */
    PARAMETER_REPEAT,
    PARAMETER_RECOMBINATION_RAMP,
    PARAMETER_UNCALLABLE,
    PARAMETER_LN_LINKAGE_RATE, /* a factor of the long-range recombination rate */
    PARAMETER_GROUP_COUNT,
} parameter_group_t;

static constexpr int MAX_NUISANCE_PARAMETERS = 16;
static constexpr int MAX_PARAMETERS = MAX_EPOCHS + MAX_NUISANCE_PARAMETERS;

/* [count][count] with no padding, where count is the layout's. */
typedef double parameter_matrix_t[MAX_PARAMETERS * MAX_PARAMETERS];

typedef struct {
    size_t count;
    struct {
        size_t offset, count; /* a count of 0: the group is not fitted */
    } group[PARAMETER_GROUP_COUNT];

    /* Independent normal priors of the nuisance parameters, which are those after x. */
    double prior_mean[MAX_PARAMETERS], prior_sd[MAX_PARAMETERS];
} parameter_layout_t;

/* x, then ln ρ. */
parameter_layout_t parameter_layout_make(size_t epoch_count, double prior_ln_rho);

/* Appends a group of `count` parameters with one prior, and returns its offset. */
size_t parameter_layout_add(parameter_layout_t *self, parameter_group_t group, size_t count,
                            double prior_mean, double prior_sd);
