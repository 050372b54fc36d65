/* Module 4 as a layer, for training the history together with the network. The threads have a
 * history of their own, y, which differs from the reported ln N, x, by a Gaussian-process model
 * error. The objective is the fit's likelihood and prior at x, plus `feedback` times the thread
 * ELBO of the whole panel at y, plus the log-prior of y - x. A spline's knots also get a small MLP
 * of the window's mean latent vector. */
#pragma once

#include "demography/priors/whitened_history.h"
#include "genealogy/network.h"

typedef struct {
    const whitened_history_t *form;
    double feedback;
    size_t shift;        /* [epochs] from the form's starting point */
    size_t thread_shift; /* [epochs] y, less x at the starting point */
    mlp_t knots;
    double start_x[MAX_EPOCHS];
} joint_t;

typedef struct {
    float *pooled, *d_pooled; /* [width] */
    mlp_tape_t knots;
    double z[MAX_EPOCHS], x[MAX_EPOCHS], y[MAX_EPOCHS];
    history_t history; /* of the threads */
    branch_prior_t prior;
    branch_prior_t d_prior; /* for network_elbo() to add to */
} joint_tape_t;

/* The most parameters that joint_reserve_parameters() takes. */
size_t joint_count_parameters(size_t width);

joint_t joint_reserve_parameters(size_t *total, size_t width, const whitened_history_t *form,
                                 double feedback);
joint_tape_t joint_create_tape(const joint_t *self, arena_t *arena);

/* After network_encode(): sets the tape's history and prior. */
void joint_forward(const joint_t *self, const pass_t *pass, joint_tape_t *tape,
                   const network_tape_t *network);

/* After network_elbo(). The layer's own gradient is that of the history's objective, with the
 * window standing for all the data, times the window's tokens. */
void joint_backward(const joint_t *self, const pass_t *pass, const joint_tape_t *tape,
                    const network_tape_t *network);
