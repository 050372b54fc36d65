/* The likelihood of a history from the folded spectrum.
 *
 * Linked sites make the counts y far from Poisson, so y∘(ln y - ln E[y]) is taken as Gaussian, with
 * the covariance that the blocks show. */
#pragma once

#include "coalescent/observed_states.h"
#include "likelihood/checks.h"
#include "likelihood/sfs_counts.h"
#include "likelihood/term.h"

typedef struct {
    const grid_t *grid;
    const parameter_layout_t *layout;
    observation_t observation; /* the layout's groups override its members */
    sfs_counts_t sfs;
    double *weight; /* [classes][haplotypes + 1] see frequencies_add_weights() */

    size_t first_used, used_count;
    double factor[CLASSES * CLASSES]; /* [used_count][used_count] Cholesky, of the covariance */
    double *block_residual;           /* [used_count][blocks] whitened */
} spectrum_t;

/* Takes over the tally, and uses no class until spectrum_use() is called. */
status_t spectrum_init(spectrum_t *self, const sfs_counts_t *sfs, const grid_t *grid,
                       const parameter_layout_t *layout, arena_t *arena, error_info_t *error);

/* Uses the classes from `first` upward. */
void spectrum_use(spectrum_t *self, size_t first);

/* The expected count of every class, and its derivative in the parameters. */
void spectrum_expect(const spectrum_t *self, const double *parameter, double expected[CLASSES],
                     double slope[CLASSES][MAX_PARAMETERS]);

/* The classes in use, as a term of the composite likelihood. It borrows `self`. */
likelihood_term_t spectrum_make_term(const spectrum_t *self);

/* The covariance of two classes' totals. */
double spectrum_covariance(const spectrum_t *self, size_t c, size_t d);

void spectrum_check(const spectrum_t *self, const double *parameter, checks_t *checks);
