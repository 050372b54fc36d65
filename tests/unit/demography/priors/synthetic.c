#include "synthetic.h"

#include "base/dense.h"
#include "support/check.h"

static grid_t make_human_grid(void)
{
    grid_t grid;
    grid_init(&grid, 5e-4, 1.25e-8, 1e-3, BASE_EPOCHS);
    return grid;
}

void synthetic_bottleneck(double depth, double x[BASE_EPOCHS])
{
    grid_t grid = make_human_grid();
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        double t_gen = grid.middle[k] * grid.unit_gen;
        x[k] = t_gen > 1000 && t_gen < 4000 ? depth : 0;
    }
}

gaussian_likelihood_t synthetic_summary(const double x[BASE_EPOCHS], size_t rank, double noise,
                                        uint64_t seed)
{
    gaussian_likelihood_t summary = {.grid = make_human_grid(), .rank = rank};
    rng_t rng = rng_stream(seed, 0);
    memcpy(summary.centre, x, BASE_EPOCHS * sizeof *x);
    for (size_t i = 0; i < rank; i++) {
        double centre = 12 + 48 * (double)i / (double)rank;
        for (size_t k = 0; k < BASE_EPOCHS; k++)
            summary.basis[i * BASE_EPOCHS + k] =
                exp(-pow(((double)k - centre) / 2, 2) / 2) / (5 * noise);
        summary.target[i] =
            dense_dot(BASE_EPOCHS, summary.basis + i * BASE_EPOCHS, x) + rng_normal(&rng);
    }
    return summary;
}

posterior_t *synthetic_infer(const gaussian_likelihood_t *summary, posterior_request_t request)
{
    posterior_t *posterior;
    error_info_t error;
    assert_ok(posterior_infer(&posterior, summary, &request, nullptr, &error), &error);
    return posterior;
}
