#include "demography/priors/smooth.h"

#include <string.h>

#include "base/dense.h"

static void apply_tangent(gaussian_t *prior, const tangent_t *tangent)
{
    const size_t epoch_count = prior->epoch_count;
    double factor[MAX_EPOCHS * MAX_EPOCHS];
    memcpy(factor, prior->factor, epoch_count * epoch_count * sizeof *factor);
    dense_product(DENSE_A_BT, epoch_count, epoch_count, epoch_count, factor, tangent->jacobian,
                  prior->factor);
    memcpy(prior->mean, tangent->offset, sizeof prior->mean);
}

status_t smooth_add(inference_t *inference, const gp_posterior_t *gp, const tangent_t *tangent,
                    double fraction, error_info_t *error)
{
    mixture_t *mixture = &inference->mixture;
    for (size_t c = 0; c < GP_COMPONENTS; c++) {
        if (fraction * gp->weight[c] < MIXTURE_NEGLIGIBLE)
            continue;
        double covariance[MAX_EPOCHS * MAX_EPOCHS];
        gp_fill_component_covariance(&mixture->summary->grid, inference->request->kernel, c,
                                     covariance);
        TRY(gaussian_from_covariance(&mixture->prior, inference->mixture.summary->grid.epoch_count,
                                     covariance, error));
        if (tangent != nullptr)
            apply_tangent(&mixture->prior, tangent);
        TRY(mixture_add(mixture, fraction * gp->weight[c], error));
    }
    return STATUS_OK;
}

status_t smooth_infer(inference_t *inference, error_info_t *error)
{
    gp_posterior_t gp;
    TRY(gp_compute_posterior(&gp, inference->mixture.summary, inference->request->kernel, error));
    inference->mixture.posterior->ln_evidence = gp.ln_evidence;
    return smooth_add(inference, &gp, nullptr, 1, error);
}
