#include "coalescent/parameter_layout.h"

#include <assert.h>

static constexpr double LN_RHO_PRIOR_SD = 1;

parameter_layout_t parameter_layout_make(size_t epoch_count, double prior_ln_rho)
{
    parameter_layout_t self = {};
    parameter_layout_add(&self, PARAMETER_LN_SIZE, epoch_count, 0, 0);
    parameter_layout_add(&self, PARAMETER_LN_RHO, 1, prior_ln_rho, LN_RHO_PRIOR_SD);
    return self;
}

size_t parameter_layout_add(parameter_layout_t *self, parameter_group_t group, size_t count,
                            double prior_mean, double prior_sd)
{
    assert(self->group[group].count == 0 && self->count + count <= MAX_PARAMETERS);
    size_t offset = self->group[group].offset = self->count;
    self->group[group].count = count;
    self->count += count;
    for (size_t k = offset; k < self->count; k++) {
        self->prior_mean[k] = prior_mean;
        self->prior_sd[k] = prior_sd;
    }
    return offset;
}
