#include "stages/observation_describe.h"

#include "spec/document.h"

static constexpr double MAX_FRACTION = 0.999;
static constexpr double MAX_LENGTH_BP = 1e12;
static constexpr double MAX_LN_FACTOR = 10;

#define FIELD(name, minimum, maximum) {#name, offsetof(observation_t, name), minimum, maximum}

/* The scalar members of observation_t that are doubles, and their valid ranges. */
static const struct {
    const char *name;
    size_t offset;
    double minimum, maximum;
} FIELDS[] = {
    FIELD(false_heterozygote_rate, 0, MAX_FRACTION),
    FIELD(multinucleotide_fraction, 0, MAX_FRACTION),
    FIELD(repeat_fraction, 0, MAX_FRACTION),
    FIELD(repeat_heterozygosity, 0, MAX_LENGTH_BP),
    FIELD(repeat_bp, 0, MAX_LENGTH_BP),
    FIELD(mutation_rate_ln_sd, 0, 1),
    FIELD(uncallable_fraction, 0, MAX_FRACTION),
    FIELD(uncallable_correlation_bp, 0, MAX_LENGTH_BP),
};

json_t *observation_to_json(const observation_t *observation)
{
    json_t *stored = json_pack(
        "{si so}", "multinucleotide_bp", (int)observation->multinucleotide_bp, "recombination_ramp",
        document_from_numbers(observation->recombination_ramp, RECOMBINATION_RAMP_COUNT));
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        const double *value = (const double *)((const char *)observation + FIELDS[i].offset);
        if (json_object_set_new(stored, FIELDS[i].name, document_from_number(*value)) != 0) {
            json_decref(stored);
            return nullptr;
        }
    }
    return stored;
}

static bool read_number(const json_t *stored, const char *name, double minimum, double maximum,
                        double *value)
{
    const json_t *member = json_object_get(stored, name);
    *value = json_number_value(member);
    return json_is_number(member) && *value >= minimum && *value <= maximum;
}

bool observation_from_json(observation_t *observation, const json_t *stored)
{
    *observation = (observation_t){};
    if (stored == nullptr)
        return true;
    double window_bp;
    if (!read_number(stored, "multinucleotide_bp", 0, MAX_MULTINUCLEOTIDE_BP, &window_bp))
        return false;
    observation->multinucleotide_bp = (uint32_t)window_bp;
    bool is_valid =
        document_read_numbers(json_object_get(stored, "recombination_ramp"),
                              observation->recombination_ramp, RECOMBINATION_RAMP_COUNT);
    for (int j = 0; j < RECOMBINATION_RAMP_COUNT; j++)
        is_valid &= fabs(observation->recombination_ramp[j]) <= MAX_LN_FACTOR;
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        is_valid &= read_number(stored, FIELDS[i].name, FIELDS[i].minimum, FIELDS[i].maximum,
                                (double *)((char *)observation + FIELDS[i].offset));
    return is_valid && (observation->repeat_fraction == 0 || observation->repeat_bp > 0) &&
           (observation->uncallable_fraction == 0 || observation->uncallable_correlation_bp > 0);
}

static json_t *describe_interval(interval_t interval)
{
    return json_pack("{sf sf sf}", "median", interval.median, "lower", interval.lower, "upper",
                     interval.upper);
}

/* nullptr for a check that is absent. */
static json_t *describe_misfit(check_misfit_t check)
{
    if (check.class_count == 0)
        return nullptr;
    return json_pack("{sf sf sI}", "misfit", check.misfit, "chi_square", check.chi_square,
                     "classes", (json_int_t)check.class_count);
}

static json_t *describe_verdict(const fit_estimate_t *estimate)
{
    const goodness_of_fit_t *goodness = &estimate->goodness_of_fit;
    if (!estimate->converged)
        return json_string("No history of one population explains the data.");
    if (goodness->is_good && goodness->distances.class_count == 0)
        return json_string("There are too few sites to test the model.");
    if (goodness->is_good)
        return json_sprintf("The model explains the spacing of heterozygous sites%s.",
                            goodness->spectrum.class_count > 0 ? " and the frequency spectrum"
                                                               : "");
    bool is_spectrum = check_misfit_is_poor(goodness->spectrum);
    return json_sprintf(
        "The model misses the %s by %.0f%%, as with %s. The band was widened to match.",
        is_spectrum ? "frequency spectrum" : "spacing of heterozygous sites",
        100 * (is_spectrum ? goodness->spectrum : goodness->distances).misfit,
        is_spectrum ? "population structure, selection or filtered calls"
                    : "poorly called regions that no mask lists");
}

status_t observation_describe(json_t *into, const fit_estimate_t *estimate, error_info_t *error)
{
    static const char *const SOURCE_NAMES[] = {[FALSE_RATE_FROM_ALLELES] = "alleles",
                                               [FALSE_RATE_FROM_LIKELIHOOD] = "likelihood",
                                               [FALSE_RATE_FIXED] = "fixed"};
    const observation_estimate_t *observation = &estimate->observation;
    TRY(document_set(
        into, "observation",
        json_pack(
            "{so ss so so so sf}", //
            "false_heterozygote_rate", describe_interval(observation->false_heterozygote_rate),
            "false_heterozygote_source", SOURCE_NAMES[observation->false_rate_source],
            "multinucleotide_fraction", describe_interval(observation->multinucleotide_fraction),
            "collapsed_repeat_fraction", describe_interval(observation->collapsed_repeat_fraction),
            "uncallable_fraction", describe_interval(observation->uncallable_fraction),
            "mutation_rate_variation", estimate->summary.observation.mutation_rate_ln_sd),
        error));
    const goodness_of_fit_t *goodness = &estimate->goodness_of_fit;
    return document_set(json_object_get(into, "fit"), "goodness_of_fit",
                        json_pack("{ss so so* so* sf}", //
                                  "verdict",
                                  goodness->is_good && estimate->converged ? "good" : "poor",
                                  "message", describe_verdict(estimate),             //
                                  "distances", describe_misfit(goodness->distances), //
                                  "spectrum", describe_misfit(goodness->spectrum),   //
                                  "model_error", goodness->model_error),
                        error);
}
