#include "tempering/diagnosis.h"

#include "tempering/renewal.h"

static constexpr int PARTNERS = 8;

static bool is_immobile(ladder_t *ladder, size_t rung, const replica_t *chain)
{
    const replica_t *below = ladder->rung[rung - 1].chain;
    double sum = 0;
    for (int i = 0; i < PARTNERS; i++) {
        const replica_t *partner = &below[rng_below(&ladder->rng, ladder->chain_count)];
        sum += ladder_compute_swap_probability(ladder, rung - 1, partner, chain);
    }
    return sum / PARTNERS < IMMOBILE_BELOW;
}

diagnosis_t diagnose_failure(ladder_t *ladder, size_t reference, double target_acceptance)
{
    diagnosis_t diagnosis = {.weakest_link = ladder_find_weakest_link(ladder)};
    diagnosis.acceptance = ladder_get_acceptance(ladder, diagnosis.weakest_link);
    diagnosis.below_target = diagnosis.acceptance < target_acceptance;
    for (size_t k = 1; k < ladder->rung_count; k++) {
        for (size_t n = 0; n < ladder->chain_count; n++) {
            const replica_t *chain = &ladder->rung[k].chain[n];
            diagnosis.immobile += chain->birth < reference && is_immobile(ladder, k, chain);
        }
    }
    if ((double)diagnosis.immobile > RENEWAL_TOLERANCE * (double)ladder->chain_count)
        diagnosis.cause = CAUSE_BLOCKING;
    else
        diagnosis.cause = diagnosis.below_target ? CAUSE_WEAK_LINK : CAUSE_SLOW;
    return diagnosis;
}

status_t diagnosis_apply_remedy(const diagnosis_t *self, ladder_t *ladder, error_info_t *error)
{
    if (self->cause != CAUSE_WEAK_LINK)
        ladder->sweeps *= 2;
    if (!self->below_target || ladder->rung_count == LADDER_MAX_RUNGS)
        return STATUS_OK;
    const rung_t *lower = &ladder->rung[self->weakest_link], *upper = lower + 1;
    return ladder_insert(ladder, self->weakest_link + 1, (lower->weight + upper->weight) / 2,
                         upper->chain, error);
}
