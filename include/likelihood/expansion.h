#pragma once

#include "coalescent/states.h"

/* The composite log-likelihood to second order about `parameter`. */
typedef struct {
    double parameter[MAX_PARAMETERS];
    double gradient[MAX_PARAMETERS];
    parameter_matrix_t information;      /* H: what the model expects */
    parameter_matrix_t score_covariance; /* J: the covariance of the blocks' scores */
    size_t block_count;
} expansion_t;
