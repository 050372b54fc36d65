#include "demography/split/cross.h"

static constexpr int MIN_PAIRS = 16;
static constexpr int MAX_PAIRS = 64;
static constexpr int MAX_ROUNDS = 5;

static constexpr double TOLERANCE = 0.02; /* in the split's ln t */

/* Pairs that share a haplotype share most of their old coalescences, so each haplotype is used
 * about once unless there are few. */
size_t cross_count_pairs(size_t first, size_t second)
{
    size_t requested = min_size(max_size(2 * max_size(first, second), MIN_PAIRS), MAX_PAIRS);
    return min_size(requested, 4 * first * second);
}

static uint32_t get_haplotype(const sample_selection_t *selection, size_t index)
{
    return 2 * selection->retained[index % selection->retained_count] +
           index / selection->retained_count;
}

/* Walks the diagonals of the table of all pairs, so that every haplotype is used equally often. */
static void choose_pairs(const sample_selection_t *const selection[2], pair_t *pair, size_t count)
{
    bool swap = selection[0]->retained_count < selection[1]->retained_count;
    const sample_selection_t *larger = selection[swap], *smaller = selection[!swap];
    size_t rows = 2 * larger->retained_count, columns = 2 * smaller->retained_count;
    for (size_t i = 0; i < count; i++)
        pair[i] = (pair_t){get_haplotype(larger, i % rows),
                           get_haplotype(smaller, (i % rows + i / rows) % columns)};
}

/* The smooth prior of the cross fit cannot follow a split, so its likelihood is expanded again
 * about each estimate of the split, until that converges. */
static status_t fit_split(split_t *split, fit_t *fit, const gaussian_likelihood_t *const within[2],
                          uint64_t seed, error_info_t *error)
{
    gaussian_likelihood_t across = fit_get_estimate(fit)->summary;
    split_fit_t *joint;
    status_t status = split_fit_init(
        &joint, (const gaussian_likelihood_t *[]){within[0], within[1], &across}, error);
    for (size_t round = 0; status == STATUS_OK; round++) {
        double x[MAX_EPOCHS], ln_time_change;
        status = split_fit_update(joint, x, &ln_time_change, error);
        if (status != STATUS_OK || round == MAX_ROUNDS || (round > 0 && ln_time_change < TOLERANCE))
            break;
        status = fit_expand_likelihood_at(fit, x, &across, error);
    }
    if (status == STATUS_OK)
        status = split_fit_describe(joint, seed, split, error);
    split_fit_free(joint);
    return status;
}

status_t cross_fit(split_t *split, const fit_request_t *request,
                   const sample_selection_t *const selection[2],
                   const gaussian_likelihood_t *const within[2], uint64_t seed,
                   findings_t *findings, error_info_t *error)
{
    pair_t pair[MAX_PAIRS];
    double within_x[MAX_EPOCHS];
    for (size_t k = 0; k < within[0]->grid.epoch_count; k++)
        within_x[k] = -log((exp(-within[0]->centre[k]) + exp(-within[1]->centre[k])) / 2);
    fit_request_t across = *request;
    across.pair_count =
        cross_count_pairs(selection[0]->retained_count, selection[1]->retained_count);
    across.pair = pair;
    across.haplotype_count = 0;
    across.within_x = within_x;
    observation_t observation =
        observation_average(&within[0]->observation, &within[1]->observation);
    across.within_observation = &observation;
    choose_pairs(selection, pair, across.pair_count);

    fit_t *fit;
    status_t status = fit_run(&fit, &across, findings, error);
    if (status == STATUS_OK)
        status = fit_split(split, fit, within, seed, error);
    fit_free(fit);
    return status;
}
