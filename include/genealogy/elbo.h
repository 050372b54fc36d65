/* Module 3: the terms of the thread ELBO. */
#pragma once

typedef enum {
    TERM_MUTATION,
    TERM_COALESCENT_PRIOR,
    TERM_BREAKPOINT_PRIOR,
    TERM_PARENT_ENTROPY,
    TERM_TIME_ENTROPY,
    TERM_BREAKPOINT_ENTROPY,
    TERMS
} term_t;

/* Zero-initialise, and add to it. */
typedef struct {
    double term[TERMS];
    double tokens; /* haplotypes times sites */
} elbo_t;

const char *elbo_get_term_name(term_t term);
void elbo_add(elbo_t *self, const elbo_t *other);

/* The sum of the terms, for each haplotype and site. */
double elbo_compute_mean(const elbo_t *self);
