/* The roh job: each sample's runs of homozygosity, with their ages (schemas/roh.json). */
#include "roh/roh.h"

#include <math.h>

#include "job/kind.h"
#include "roh/windows.h"
#include "spec/document.h"
#include "spec/spec.h"

static constexpr double MIN_ASSESSED_FRACTION =
    0.8; /* of the genome, below which a finding says so */

static constexpr double SECONDS_PER_WINDOW = 1e-7;
static constexpr double SECONDS_PER_CALL = 1e-8;

/* Length classes start at min_run_length and double; the last class of each kind has no end. */
static constexpr int CLASS_COUNT = 5;
static const double AGE_CLASS_START_GEN[CLASS_COUNT] = {0, 5, 10, 20, 50};

static roh_request_t make_request(run_t *run)
{
    double recombination_rate = spec_get_number(run->spec, "recombination_rate");
    return (roh_request_t){
        .cohort = &run->cohort,
        .individual_count = run->cohort.individual_count,
        .map_count = run->map_count,
        .genetic_map = run->genetic_map,
        .recombination_rate =
            recombination_rate > 0 ? recombination_rate : ROH_DEFAULT_RECOMBINATION_RATE,
        .mutation_rate = spec_get_number(run->spec, "mutation_rate"),
        .min_length_bp = (uint32_t)spec_get_size(run->spec, "min_run_length"),
        .threads = run->threads,
        .monitor = &run->monitor,
    };
}

static status_t validate_roh(run_t *run, job_cost_t *cost, error_info_t *error)
{
    roh_request_t request = make_request(run);
    arena_t arena = {};
    roh_windows_t windows;
    status_t status = roh_windows_init(&windows, &request, &arena, error);
    arena_free(&arena);
    TRY(status);
    for (size_t i = 0; i < run->cohort.individual_count; i++)
        cost->cpu_seconds +=
            SECONDS_PER_WINDOW * (double)windows.count +
            SECONDS_PER_CALL * (double)run->cohort.individual[i].heterozygous_sites;
    cost->memory_bytes += run->threads * windows.max_per_contig * sizeof(roh_cell_t);
    return STATUS_OK;
}

static size_t find_class(const double start[CLASS_COUNT], double value)
{
    size_t index = 0;
    while (index + 1 < CLASS_COUNT && value >= start[index + 1])
        index++;
    return index;
}

static json_t *describe_classes(const double start[CLASS_COUNT])
{
    json_t *end = document_from_numbers(start + 1, CLASS_COUNT - 1);
    document_append(&end, json_null());
    return json_pack("{so so}", "from", document_from_numbers(start, CLASS_COUNT), "to", end);
}

/* Tenths of a generation, since the digits of ages are most of a result. */
static json_t *describe_age(double age_gen)
{
    return document_from_number(round(10 * age_gen) / 10);
}

static json_t *describe_runs(const roh_run_list_t *runs)
{
    json_t *contig = json_array(), *from = json_array(), *to = json_array();
    json_t *median = json_array(), *lower = json_array(), *upper = json_array();
    for (size_t r = 0; r < runs->count; r++) {
        const roh_run_t *run = &runs->run[r];
        document_append(&contig, json_integer((json_int_t)run->range.contig));
        document_append(&from, json_integer(run->range.start + 1LL));
        document_append(&to, json_integer(run->range.end));
        document_append(&median, describe_age(run->age_gen.median));
        document_append(&lower, describe_age(run->age_gen.lower));
        document_append(&upper, describe_age(run->age_gen.upper));
    }
    return json_pack("{so so so so so so}", "contig", contig, "from", from, "to", to, "median",
                     median, "lower", lower, "upper", upper);
}

static json_t *describe_sample(const char *name, const roh_run_list_t *runs, double genome_bp,
                               const double length_start_bp[CLASS_COUNT])
{
    double total = 0, by_length[CLASS_COUNT] = {}, by_age[CLASS_COUNT] = {};
    for (size_t r = 0; r < runs->count; r++) {
        const roh_run_t *run = &runs->run[r];
        double fraction = run->assessed_bp / genome_bp;
        total += fraction;
        by_length[find_class(length_start_bp, run->range.end - run->range.start)] += fraction;
        by_age[find_class(AGE_CLASS_START_GEN, run->age_gen.median)] += fraction;
    }
    return json_pack("{so sf so so so}", "name", document_from_text(name), "f_roh", total,
                     "f_roh_by_length", document_from_numbers(by_length, CLASS_COUNT),
                     "f_roh_by_age", document_from_numbers(by_age, CLASS_COUNT), "runs",
                     describe_runs(runs));
}

static json_t *describe_contigs(const cohort_t *cohort)
{
    json_t *contigs = json_array();
    for (const contig_t *c = cohort->contig; c < cohort->contig + cohort->contig_count; c++)
        document_append(&contigs, json_pack("{so sI sI}", "name", document_from_text(c->name),
                                            "from", c->start + 1LL, "to", (json_int_t)c->end));
    return contigs;
}

static json_t *describe_roh(const roh_t *roh, const roh_request_t *request)
{
    double length_start_bp[CLASS_COUNT];
    for (int k = 0; k < CLASS_COUNT; k++)
        length_start_bp[k] = ldexp(request->min_length_bp, k);
    json_t *samples = json_array();
    for (size_t i = 0; i < roh->individual_count; i++)
        document_append(&samples, describe_sample(request->cohort->individual[i].name,
                                                  &roh->runs[i], roh->genome_bp, length_start_bp));
    return json_pack(
        "{sI sf so so so so so so}", "min_length_bp", (json_int_t)request->min_length_bp,
        "genome_bp", roh->genome_bp, "recombination_rate",
        document_from_number(request->map_count > 0 ? NAN : request->recombination_rate),
        "false_heterozygote_rate", document_from_number(roh->false_rate), "length_classes",
        describe_classes(length_start_bp), "age_classes", describe_classes(AGE_CLASS_START_GEN),
        "contigs", describe_contigs(request->cohort), "samples", samples);
}

static void add_roh_findings(run_t *run, const roh_request_t *request)
{
    double total_bp = 0, long_bp = 0;
    for (size_t c = 0; c < run->cohort.contig_count; c++) {
        uint32_t span_bp = run->cohort.contig[c].end - run->cohort.contig[c].start;
        total_bp += span_bp;
        long_bp += span_bp >= request->min_length_bp ? span_bp : 0;
    }
    if (long_bp < MIN_ASSESSED_FRACTION * total_bp)
        findings_add(&run->findings, "short_contigs",
                     "Only %.0f%% of the genome lies on contigs of min_run_length (%u bases) or "
                     "more. F_ROH is a fraction of those, and contig ends shorten the runs.",
                     100 * long_bp / total_bp, request->min_length_bp);
    if (request->map_count == 0 && spec_get(run->spec, "recombination_rate") == nullptr)
        findings_add(&run->findings, "assumed_recombination_rate",
                     "The runs were dated at 1 cM a megabase. Their ages vary inversely with that "
                     "rate: give recombination_rate or genetic_map if yours differs.");
}

static status_t run_roh(run_t *run, error_info_t *error)
{
    roh_request_t request = make_request(run);
    uint32_t *individual = arena_array(&run->arena, uint32_t, request.individual_count);
    if (individual == nullptr)
        return set_memory_error(error);
    for (uint32_t i = 0; i < request.individual_count; i++)
        individual[i] = i;
    request.individual = individual;
    roh_t roh;
    status_t status = roh_find(&roh, &request, error);
    if (status == STATUS_OK)
        status = document_set(run->result, "roh", describe_roh(&roh, &request), error);
    roh_free(&roh);
    json_object_del(run->result, "history");
    add_roh_findings(run, &request);
    return status;
}

const job_kind_t roh_kind = {
    .summary = "Find each sample's runs of homozygosity, and date them",
    .outputs = OUTPUT_RUNS,
    .validate = validate_roh,
    .run = run_roh,
};
