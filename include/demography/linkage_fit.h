/* The linkage disequilibrium term within a fit: beside pairs and the spectrum for sequence data,
 * and alone for marker data. */
#pragma once

#include "demography/fit.h"
#include "likelihood/composite.h"
#include "likelihood/linkage.h"

/* If the samples and contigs support the term, adds it to `composite`, and its parameter to
 * `layout` and, at its prior mean, to `parameter`. The term borrows `self`, `layout` and the
 * composite's grid. */
status_t linkage_fit_add_term(linkage_t *self, const fit_request_t *request, composite_t *composite,
                              parameter_layout_t *layout, double *parameter, error_info_t *error);

/* At the fitted parameters. Reports a given rate or map that the fit contradicts. */
linkage_estimate_t linkage_fit_get_estimate(const linkage_t *self, const fit_request_t *request,
                                            const double *parameter, findings_t *findings);

/* The grid for marker data from a population of about `size` diploids. */
void linkage_fit_init_marker_grid(grid_t *grid, double size);

/* Fits the term alone, under the Gaussian-process prior. Sets `grid` and `layout`, which `self`
 * borrows. */
status_t linkage_fit_markers(linkage_t *self, const fit_request_t *request, grid_t *grid,
                             parameter_layout_t *layout, fit_estimate_t *estimate,
                             findings_t *findings, error_info_t *error);
