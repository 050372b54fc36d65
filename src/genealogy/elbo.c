#include "genealogy/elbo.h"

const char *elbo_get_term_name(term_t term)
{
    static const char *const name[TERMS] = {"mutation",         "coalescent_prior",
                                            "breakpoint_prior", "parent_entropy",
                                            "time_entropy",     "breakpoint_entropy"};
    return name[term];
}

void elbo_add(elbo_t *self, const elbo_t *other)
{
    for (int term = 0; term < TERMS; term++)
        self->term[term] += other->term[term];
    self->tokens += other->tokens;
}

double elbo_compute_mean(const elbo_t *self)
{
    double sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += self->term[term];
    return sum / self->tokens;
}
