#include "batch.h"

#include <cblas.h>
#include <string.h>

#include "base/parallel.h"

void batch_allocate(batch_t *self, arena_t *arena)
{
    const haplotype_panel_t *panel = self->panel;
    const size_t n = panel->haplotype_count,
                 sites = self->window_sites = network_choose_window_sites(n);
    self->count =
        panel_select_window(panel, 0, sites).count == panel->site_count ? 1 : BATCH_WINDOWS;
    self->prior = branch_create_prior(n, self->request->history, panel->unit_gen);
    for (size_t k = 0; k < self->count; k++)
        self->window_gradient[k].gradient = arena_array(arena, float, self->parameter_count);
    for (size_t k = 0; k < min_size(self->request->threads, self->count); k++) {
        self->worker_scratch[k].sites = weighted_sites_init(arena, n, sites);
        self->worker_scratch[k].network =
            network_create_tape(self->network, arena, panel, sites, isa_get_best());
        if (self->joint != nullptr)
            self->worker_scratch[k].joint = joint_create_tape(self->joint, arena);
    }
}

static void run_network(const batch_t *self, window_gradient_t *window_gradient,
                        worker_scratch_t *worker_scratch)
{
    const pass_t *pass = &window_gradient->pass;
    const bool joint = self->joint != nullptr;
    network_encode(self->network, pass, &worker_scratch->network);
    if (joint) {
        joint_forward(self->joint, pass, &worker_scratch->joint, &worker_scratch->network);
        memcpy(window_gradient->x, worker_scratch->joint.x, sizeof window_gradient->x);
    }
    window_gradient->elbo =
        network_elbo(self->network, pass, &worker_scratch->network,
                     joint ? &worker_scratch->joint.prior : &self->prior, self->temperature,
                     joint ? &worker_scratch->joint.d_prior : nullptr);
    if (pass->gradient == nullptr)
        return;
    if (joint)
        joint_backward(self->joint, pass, &worker_scratch->joint, &worker_scratch->network);
    network_backward(self->network, pass, &worker_scratch->network);
}

/* The features see the window alone, as its ELBO does. Features from past its end would be
 * trained against a truncated ELBO, which biases the network against long, young threads. */
static void compute_window_gradient(void *context, size_t index, size_t worker)
{
    batch_t *self = context;
    window_gradient_t *window_gradient = &self->window_gradient[index];
    worker_scratch_t *worker_scratch = &self->worker_scratch[worker];
    unsigned saved = isa_flush_denormals();
    weighted_sites_load(&worker_scratch->sites, self->panel, window_gradient->span);
    window_gradient->status = network_inputs_fill(
        &worker_scratch->network.inputs, &worker_scratch->sites, window_gradient->span,
        window_gradient->pass.isa, &window_gradient->error);
    if (window_gradient->status == STATUS_OK)
        run_network(self, window_gradient, worker_scratch);
    isa_restore_denormals(saved);
}

static status_t compute_window_gradients(batch_t *self, float temperature, elbo_t *elbo,
                                         error_info_t *error)
{
    self->temperature = temperature;
    parallel_for(self->request->threads, self->count, compute_window_gradient, self);
    *elbo = (elbo_t){};
    for (const window_gradient_t *window_gradient = self->window_gradient;
         window_gradient < self->window_gradient + self->count; window_gradient++) {
        if (window_gradient->status != STATUS_OK) {
            *error = window_gradient->error;
            return window_gradient->status;
        }
        elbo_add(elbo, &window_gradient->elbo);
    }
    return STATUS_OK;
}

status_t batch_compute_gradient(batch_t *self, rng_t *rng, float temperature, elbo_t *elbo,
                                error_info_t *error)
{
    for (window_gradient_t *window_gradient = self->window_gradient;
         window_gradient < self->window_gradient + self->count; window_gradient++) {
        size_t site = rng_below(rng, self->panel->site_count);
        window_gradient->span = panel_select_window(self->panel, site, self->window_sites);
        window_gradient->pass = (pass_t){self->network->value, window_gradient->gradient,
                                         isa_get_best(), self->request->dropout, rng_bits(rng)};
        memset(window_gradient->gradient, 0, self->parameter_count * sizeof(float));
    }
    TRY(compute_window_gradients(self, temperature, elbo, error));
    float *gradient = self->window_gradient[0].gradient;
    for (size_t k = 1; k < min_size(self->count, BATCH_WINDOWS); k++)
        cblas_saxpy((int)self->parameter_count, 1, self->window_gradient[k].gradient, 1, gradient,
                    1);
    cblas_sscal((int)self->parameter_count, (float)(1 / elbo->tokens), gradient, 1);
    return STATUS_OK;
}

status_t batch_evaluate_elbo(batch_t *self, elbo_t *elbo, error_info_t *error)
{
    for (size_t k = 0; k < self->count; k++) {
        size_t site = (2 * k + 1) * self->panel->site_count / (2 * self->count);
        self->window_gradient[k].span = panel_select_window(self->panel, site, self->window_sites);
        self->window_gradient[k].pass =
            (pass_t){.value = self->network->value, .isa = isa_get_best()};
    }
    return compute_window_gradients(self, 0, elbo, error);
}
