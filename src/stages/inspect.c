#include "stages/inspect.h"

#include "base/parallel.h"
#include "formats/sample_sheet.h"
#include "spec/document.h"
#include "spec/spec.h"
#include "stages/inputs.h"
#include "stages/screening_stage.h"

static constexpr int MAX_CONTIGS_LISTED = 1000; /* an assembly may have 100,000 scaffolds */

static json_t *describe_individual(const individual_t *individual)
{
    double sites = (double)individual->heterozygous_sites;
    double heterozygosity = sites / (individual->called_bp * (1 - individual->missed_rate));
    return json_pack(
        "{so sI sI so sb so* so* so*}", "name", document_from_text(individual->name), "called_bp",
        (json_int_t)(individual->called_bp + 0.5), "heterozygous_sites",
        (json_int_t)individual->heterozygous_sites, "heterozygosity",
        document_from_number(heterozygosity), "phased", individual->phased, "missed_heterozygotes",
        individual->missed_rate > 0 ? document_from_number(individual->missed_rate) : nullptr,
        "median_depth",
        individual->median_depth > 0 ? document_from_number(individual->median_depth) : nullptr,
        "deaminated", individual->is_damaged ? json_true() : nullptr);
}

json_t *inspect_cohort(const cohort_t *cohort)
{
    json_t *samples = json_array(), *contigs = json_array();
    for (size_t i = 0; i < cohort->individual_count; i++)
        document_append(&samples, describe_individual(&cohort->individual[i]));
    json_int_t span_bp = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        span_bp += contig->end - contig->start;
        if (c < MAX_CONTIGS_LISTED)
            document_append(&contigs,
                            json_pack("{so sI sI sI}", "name", document_from_text(contig->name),
                                      "from", (json_int_t)contig->start + 1, "to",
                                      (json_int_t)contig->end, "sites",
                                      (json_int_t)contig->site_count));
    }
    return json_pack("{sI sI sI so so}", "sites", (json_int_t)cohort->site_count, "span_bp",
                     span_bp, "num_contigs", (json_int_t)cohort->contig_count, "samples", samples,
                     "contigs", contigs);
}

/* A population's name also prefixes the message, so that the message can be shown alone. */
static json_t *describe_finding(const finding_t *finding)
{
    if (finding->population == nullptr)
        return json_pack("{ss ss}", "code", finding->code, "message", finding->message);
    return json_pack("{ss ss++ ss}", "code", finding->code, "message", finding->population, ": ",
                     finding->message, "population", finding->population);
}

json_t *inspect_findings(const findings_t *findings)
{
    json_t *list = findings->failed ? nullptr : json_array();
    for (size_t i = 0; i < findings->count; i++)
        document_append(&list, describe_finding(&findings->item[i]));
    return list;
}

static status_t describe_genotypes(cohort_request_t request, size_t max_compared_count,
                                   json_t **members, findings_t *findings, error_info_t *error)
{
    cohort_t cohort;
    request.describe_only = true;
    status_t status = cohort_build(&cohort, &request, findings, error);
    if (status == STATUS_OK)
        status = screening_stage_add_findings(
            &(screening_request_t){.cohort = &cohort,
                                   .threads = request.threads,
                                   .max_compared_count = max_compared_count},
            findings, error);
    if (status == STATUS_OK)
        *members = inspect_cohort(&cohort);
    cohort_free(&cohort);
    return status;
}

/* A mask, or a genetic map. */
static json_t *describe_annotation(const dataset_t *dataset)
{
    dataset_counts_t counts = dataset_get_counts(dataset);
    json_int_t contigs = (json_int_t)counts.contig_count;
    if (dataset_get_kind(dataset) == DATASET_MAP)
        return json_pack("{sI sI}", "num_contigs", contigs, "points",
                         (json_int_t)counts.point_count);
    return json_pack("{sI sI sI}", "num_contigs", contigs, "intervals",
                     (json_int_t)counts.interval_count, "listed_bp", (json_int_t)counts.masked_bp);
}

static status_t describe_sheet(const dataset_t *dataset, json_t **members, error_info_t *error)
{
    arena_t arena = {};
    sample_sheet_t sheet;
    status_t status = sample_sheet_open(&sheet, dataset, &arena, error);
    if (status == STATUS_OK) {
        json_t *columns = json_array();
        for (size_t k = 1; k < sheet.column_count; k++)
            document_append(&columns, document_from_text(sheet.header[k]));
        *members = json_pack("{si sI so}", "num_contigs", 0, "num_samples",
                             (json_int_t)sheet.row_count, "columns", columns);
    }
    arena_free(&arena);
    return status;
}

/* One file of a set has no genotypes until a job joins it with the others. */
static json_t *describe_part(const dataset_t *dataset, const fileset_part_t *part)
{
    return json_pack("{si si sI s[] s[] s{ss sI sI}}", "sites", 0, "span_bp", 0, "num_contigs",
                     (json_int_t)dataset_get_counts(dataset).contig_count, "samples", "contigs",
                     "part", "needs", part->required_files, "num_samples",
                     (json_int_t)part->sample_count, "num_variants",
                     (json_int_t)part->variant_count);
}

static status_t describe_datasets(const cohort_request_t *request, size_t max_compared_count,
                                  json_t **summary, error_info_t *error)
{
    static const char *const kinds[] = {[DATASET_GENOTYPES] = "genotypes",
                                        [DATASET_MASK] = "mask",
                                        [DATASET_MAP] = "map",
                                        [DATASET_SHEET] = "sheet"};
    const dataset_t *first = request->genotypes[0];
    findings_t findings = {};
    json_t *members = nullptr;
    status_t status = STATUS_OK;
    fileset_part_t part;
    if (fileset_describe_part(first, &part))
        members = describe_part(first, &part);
    else if (dataset_get_kind(first) == DATASET_GENOTYPES || request->genotype_count > 1)
        status = describe_genotypes(*request, max_compared_count, &members, &findings, error);
    else if (dataset_get_kind(first) == DATASET_SHEET)
        status = describe_sheet(first, &members, error);
    else
        members = describe_annotation(first);
    json_t *list = status == STATUS_OK ? inspect_findings(&findings) : nullptr;
    findings_free(&findings);
    TRY(status);
    *summary = json_pack("{ss ss so}", "kind", kinds[dataset_get_kind(first)], "format",
                         dataset_get_format(first), "findings", list);
    if (json_object_update_new(*summary, members) == 0)
        return STATUS_OK;
    json_decref(*summary);
    *summary = nullptr;
    return set_memory_error(error);
}

status_t inspect_files(const json_t *spec, json_t **summary, error_info_t *error)
{
    size_t threads = spec_get_size(spec, "threads");
    inputs_t inputs;
    status_t status =
        inputs_read(&inputs, spec, 0, threads > 0 ? threads : parallel_count_cores(), error);
    if (status == STATUS_OK)
        status = describe_datasets(&inputs.request, 0, summary, error);
    inputs_free(&inputs);
    return status;
}

status_t inspect_dataset(const dataset_t *dataset, json_t **summary, error_info_t *error)
{
    cohort_request_t request = {.genotype_count = 1, .genotypes = &dataset, .threads = 1};
    constexpr size_t MAX_COMPARED_COUNT = 1000; /* keeps an upload linear in its size */
    return describe_datasets(&request, MAX_COMPARED_COUNT, summary, error);
}
