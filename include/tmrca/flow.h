/* The flow filter (Gamma-SMC; Schweiger and Durbin 2023). The belief about a pair's coalescence
 * time is one gamma distribution, which the data update and recombination moves along a field. */
#pragma once

#include "coalescent/observation.h"
#include "tmrca/decode.h"

/* A population of constant size N. */
typedef struct {
    double theta; /* the rate of retained true differences per base at t = 2N; 4Nμ without errors */
    double rho;   /* 4Nr, per base */
    double unit_gen;   /* 2N */
    double false_rate; /* of false differences, per base */
    uint32_t multinucleotide_bp;
} flow_model_t;

/* The size that explains the true `heterozygosity`. All three rates are per base, and positive. */
flow_model_t flow_model_make(double heterozygosity, double mutation_rate, double recombination_rate,
                             const observation_t *observation);

/* Delivers the median and the 95% interval of each row. */
status_t flow_decode(const flow_model_t *model, const decode_request_t *request,
                     error_info_t *error);

typedef struct {
    size_t contig;
    rows_t rows;
    uint32_t start, end; /* the data read; 200/θ bases past the first and last row is ample */
    size_t pair_count;
    const pair_t *pair;
    size_t threads;
} flow_window_t;

/* The mean and standard deviation of ln(t in generations). The caller owns the arrays, each
 * [rows][pair_count]. The backward filter has seen the row's own site and all that follows it. */
typedef struct {
    float *backward_mean, *backward_sd;
    float *mean, *sd; /* of the full posterior */
} flow_moments_t;

status_t flow_moments(const flow_model_t *model, const cohort_t *cohort,
                      const flow_window_t *window, const flow_moments_t *out, error_info_t *error);
