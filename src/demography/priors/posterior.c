#include "demography/priors/posterior.h"

#include <stdlib.h>

#include "base/dense.h"
#include "demography/priors/history_prior.h"

status_t posterior_infer(posterior_t **self, const gaussian_likelihood_t *summary,
                         const posterior_request_t *request, findings_t *findings,
                         error_info_t *error)
{
    *self = nullptr;
    const history_prior_t *form = history_prior_find(request->form);
    if (form == nullptr)
        return set_field_error(error, ERR_INPUT, "history", "no form of history is named \"%s\"",
                               request->form);
    *self = calloc(1, sizeof **self);
    inference_t *inference = calloc(1, sizeof *inference);
    if (*self == nullptr || inference == nullptr) {
        free(inference);
        return set_memory_error(error);
    }
    (*self)->form = form->name;
    (*self)->grid = summary->grid;
    inference->request = request;
    inference->findings = findings;

    inference->mixture.posterior = *self;
    mixture_start(&inference->mixture, summary, request->seed);

    status_t status = form->infer(inference, error);
    if (status == STATUS_OK)
        mixture_finish(&inference->mixture);
    free(inference);
    return status;
}

void posterior_free(posterior_t *self)
{
    if (self == nullptr)
        return;
    free(self->sampling);
    free(self->steps);
    free(self);
}

history_t posterior_history(const posterior_t *self)
{
    return grid_make_history(&self->grid, self->median);
}

void posterior_shift(posterior_t *self, const double *shift)
{
    const size_t epoch_count = self->grid.epoch_count;
    double *curve[] = {self->mean, self->median, self->lower, self->upper};
    for (size_t i = 0; i < COUNT_OF(curve); i++)
        dense_add(epoch_count, 1, shift, curve[i]);
    for (size_t d = 0; d < POSTERIOR_DRAWS; d++)
        dense_add(epoch_count, 1, shift, self->draw[d]);
}
