/* Sums of D² over pairs of sites, resolved by pair of individuals.
 *
 * For a window A, G_A is the Gram matrix of the individuals' centred dosages, and U_A its U-centred
 * form (Székely and Rizzo 2014). W_A[i][j] is the summed dosage variance of the sites, reduced by
 * the missing calls of i and j. For n individuals and windows A and B,
 *
 *     σ_d² = (n - 1)/(n - 3) · E Σ_{i<j} U_A[i][j] U_B[i][j] / E Σ_{i<j} W_A[i][j] W_B[i][j],
 *
 * so a pair of windows costs n², whatever its number of sites. A prefix sum over windows makes the
 * cost of a distance bin independent of its width. */
#pragma once

#include "base/isa.h"
#include "likelihood/linkage_windows.h"

static constexpr int LINKAGE_MAX_GROUP_SIZE = 128;

/* Individuals that are compared with one another. Slot (s - 1) * row_width + i stands for the pair
 * of i and (i + s) % size, for s from 1 to size / 2. */
typedef struct {
    const cohort_t *cohort;
    size_t size;
    const uint32_t *haplotype; /* [2 size] */
    size_t row_width;          /* size, rounded up to a multiple of ISA_MAX_LANES */
    size_t slot_count;
} linkage_group_t;

/* Sums over windows, by slot. */
typedef struct {
    float *product;        /* [LINKAGE_BINS][slot_count] of U_A U_B */
    float *weight_product; /* [LINKAGE_BINS][slot_count] of W_A W_B */
    float *relationship;   /* [slot_count] of U_A */
    float *weight;         /* [slot_count] of W_A */
} linkage_sums_t;

typedef struct {
    /* The number of floats of scratch for segments of up to `span` windows, overlap included. */
    size_t (*get_scratch_size)(const linkage_group_t *group, size_t span);

    /* Adds a segment to `sums`. Slots that stand for no pair, or repeat one, get arbitrary finite
     * values. `scratch` is aligned to 64 bytes. */
    void (*add_segment)(const linkage_group_t *group, const linkage_segment_t *segment,
                        float *scratch, const linkage_sums_t *sums);
} linkage_kernels_t;

ISA_DECLARE(linkage_kernels_t, linkage_kernels);
