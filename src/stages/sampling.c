#include "stages/sampling.h"

#include <math.h>

#include "spec/document.h"

typedef struct {
    const char *name;
    double value; /* NaN for null */
} field_t;

/* These add to an object. On failure they release it, and give nullptr, which they also accept. */
static json_t *add_member(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return nullptr;
}

static json_t *add_fields(json_t *object, const field_t *field, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = field[i].value;
        bool whole = value == floor(value) && fabs(value) < 1e15;
        object = add_member(object, field[i].name,
                            whole ? json_integer((json_int_t)value) : document_from_number(value));
    }
    return object;
}

#define WITH_FIELDS(object, ...)                                                                   \
    add_fields(object, (field_t[]){__VA_ARGS__}, COUNT_OF(((field_t[]){__VA_ARGS__})))

static const struct {
    const char *name, *setting, *advice;
} CAUSES[] = {
    [CAUSE_BLOCKING] = {"blocking", "sampler_sweeps",
                        "some chains are trapped; raise sampler_sweeps"},
    [CAUSE_WEAK_LINK] = {"weak_link", "sampler_step",
                         "two rungs of its ladder seldom swap; lower sampler_step"},
    [CAUSE_SLOW] = {"slow", "sampler_sweeps", "its chains move slowly; raise sampler_sweeps"},
};

static json_t *describe_verdict(const tempering_report_t *report)
{
    if (!report->renewed)
        return json_sprintf("The search for abrupt changes did not converge, so the smooth history "
                            "is shown instead: %s.",
                            CAUSES[report->diagnosis.cause].advice);
    return json_sprintf("The search for abrupt changes converged%s: every chain was replaced twice "
                        "over, so the result does not depend on where the search began.",
                        report->recoveries > 0 ? " after adjusting its own settings" : "");
}

static json_t *describe_diagnosis(const diagnosis_t *diagnosis)
{
    json_t *object =
        json_pack("{ss ss ss sb}", "cause", CAUSES[diagnosis->cause].name, "setting",
                  CAUSES[diagnosis->cause].setting, "message", CAUSES[diagnosis->cause].advice,
                  "blocking", diagnosis->cause == CAUSE_BLOCKING);
    return WITH_FIELDS(object, {"immobile", diagnosis->immobile},
                       {"weakest_link", diagnosis->weakest_link},
                       {"acceptance", diagnosis->acceptance});
}

static json_t *describe_phase(const char *name, const renewal_t *phase)
{
    size_t count = phase->point_count;
    json_t *object = json_pack("{ss so so so}", "name", name, "rounds",
                               document_from_numbers(phase->round, count), "ladder_old",
                               document_from_numbers(phase->ladder_old, count), "endpoint_fresh",
                               document_from_numbers(phase->endpoint_fresh, count));
    return WITH_FIELDS(object, {"predicted_renewal_rounds", phase->predicted_rounds},
                       {"decay_rounds", phase->decay_rounds});
}

static json_t *add_phases(json_t *object, const tempering_report_t *report)
{
    const renewal_t *warmup = &report->warmup, *stationary = &report->stationary;
    json_t *phases = json_array();
    if (warmup->rounds > 0)
        document_append(&phases, describe_phase("warmup", warmup));
    if (stationary->rounds > 0)
        document_append(&phases, describe_phase("stationary", stationary));
    object = WITH_FIELDS(
        object, {"warmup_rounds", warmup->rounds}, {"block_rounds", report->block_rounds},
        {"renewal_rounds", stationary->renewal_rounds},
        {"spacing_rounds", stationary->renewal_rounds},
        {"warmup_decay_rounds", warmup->rounds > 0 ? warmup->decay_rounds : NAN},
        {"stationary_decay_rounds", stationary->rounds > 0 ? stationary->decay_rounds : NAN},
        {"renewal_threshold", RENEWAL_TOLERANCE / (double)report->rung_count},
        {"trapped_fraction", report->rung[report->rung_count - 1].old_fraction});
    return add_member(object, "phases", phases);
}

static json_t *add_link_health(json_t *object, const link_health_t *link)
{
    return WITH_FIELDS(
        object, {"dF_forward", link->forward.free_energy.value},
        {"dF_forward_error", link->forward.free_energy.standard_error},
        {"dF_reverse", link->reverse.free_energy.value},
        {"dF_reverse_error", link->reverse.free_energy.standard_error},
        {"dF_bar", link->bennett.value}, {"dF_bar_error", link->bennett.standard_error},
        {"hysteresis", link->hysteresis}, {"ess_forward", link->forward.ess},
        {"ess_reverse", link->reverse.ess}, {"top1_share_forward", link->forward.top1_fraction},
        {"top1_share_reverse", link->reverse.top1_fraction}, {"crooks_slope", link->crooks_slope},
        {"mean_acceptance", link->mean_acceptance}, {"acceptance_down_q50", link->down.q50},
        {"acceptance_down_q10", link->down.q10}, {"acceptance_down_q01", link->down.q01},
        {"acceptance_up_q50", link->up.q50}, {"acceptance_up_q10", link->up.q10},
        {"acceptance_up_q01", link->up.q01},
        {"immobile_down_fraction", link->down.immobile_fraction},
        {"immobile_up_fraction", link->up.immobile_fraction},
        {"immobile_mean_age", link->immobile_mean_age}, {"mobile_mean_age", link->mobile_mean_age});
}

static json_t *add_ladder(json_t *object, const tempering_report_t *report)
{
    json_t *rungs = json_array(), *links = json_array(), *old = json_array();
    for (size_t k = 0; k < report->rung_count; k++) {
        const rung_health_t *health = &report->rung[k].health;
        document_append(&old, document_from_number(report->rung[k].old_fraction));
        document_append(&rungs, WITH_FIELDS(json_object(), {"weight", report->rung[k].weight},
                                            {"ln_z", report->renewed ? report->rung[k].ln_z : NAN},
                                            {"age_median", health->age_median},
                                            {"age_q99", health->age_q99}, {"flow", health->flow}));
    }
    for (size_t k = 0; k + 1 < report->rung_count; k++) {
        json_t *link = WITH_FIELDS(json_object(), {"acceptance", report->rung[k].acceptance});
        if (report->has_diagnostics)
            link = add_link_health(link, &report->diagnostics.link[k]);
        document_append(&links, link);
    }
    return add_member(add_member(add_member(object, "old_fraction_by_model", old), "rungs", rungs),
                      "links", links);
}

static json_t *describe_distance_summary(distance_summary_t spread)
{
    return WITH_FIELDS(json_object(), {"q05", spread.q05}, {"median", spread.median},
                       {"q95", spread.q95});
}

static json_t *describe_distances(const distance_comparison_t *found)
{
    return json_pack(
        "{s{so so so so so so sf}}", "summary",                                           //
        "within_sample", describe_distance_summary(found->within_sample.all_pairs),       //
        "within_reference", describe_distance_summary(found->within_reference.all_pairs), //
        "between", describe_distance_summary(found->between.all_pairs),                   //
        "nearest_within_sample", describe_distance_summary(found->within_sample.nearest), //
        "nearest_within_reference", describe_distance_summary(found->within_reference.nearest),
        "nearest_between", describe_distance_summary(found->between.nearest), //
        "identical_fraction", found->between.identical_fraction);
}

static json_t *add_diagnostics(json_t *object, const tempering_diagnostics_t *found)
{
    const autocorrelation_t *times = &found->autocorrelation;
    size_t plain = found->plain_mixing_sweeps;
    object = add_member(object, "autocorrelation",
                        WITH_FIELDS(json_pack("{sb}", "passed", times->passed),
                                    {"tau_int", times->tau_int}, {"tau_exp", times->tau_exp},
                                    {"rounds", times->rounds},
                                    {"spacing_rounds", times->spacing_rounds}));
    object = WITH_FIELDS(object, {"plain_mixing_sweeps", plain > 0 ? (double)plain : NAN});
    return add_member(object, "distance_comparison", describe_distances(&found->distances));
}

json_t *sampling_describe(const tempering_report_t *report)
{
    json_t *object =
        json_pack("{so sb}", "verdict", describe_verdict(report), "renewed", report->renewed);
    object = WITH_FIELDS(
        object, {"chains", report->settings.chains}, {"sweeps", report->settings.sweeps},
        {"replicas", report->rung_count}, {"models", report->rung_count + report->dropped_count},
        {"recoveries", report->recoveries}, {"rounds", report->rounds},
        {"acceptance_min", report->acceptance_min}, {"ln_z", report->renewed ? report->ln_z : NAN});
    object = add_ladder(add_phases(object, report), report);
    if (report->failures > 0)
        object = add_member(object, "diagnosis", describe_diagnosis(&report->diagnosis));
    return report->has_diagnostics ? add_diagnostics(object, &report->diagnostics) : object;
}
