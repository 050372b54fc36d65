#include "exercise.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cohort/map_check.h"
#include "cohort/track.h"
#include "dataset/genetic_map.h"
#include "formats/fileset.h"
#include "formats/read.h"

typedef struct {
    int descriptor;
    char path[32];
} memory_file_t;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static memory_file_t memory_file(const void *bytes, size_t size)
{
    memory_file_t file = {.descriptor = memfd_create("input", 0)};
    require(write(file.descriptor, bytes, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/dev/fd/%d", file.descriptor);
    return file;
}

static dataset_t *read_and_close(memory_file_t file)
{
    dataset_t *data;
    error_info_t error;
    status_t status = dataset_read(&data, file.path, &(dataset_options_t){}, &error);
    require(status == STATUS_OK || status == ERR_INPUT || status == ERR_LIMIT);
    close(file.descriptor);
    return data;
}

dataset_t *exercise_read(const void *bytes, size_t size)
{
    return read_and_close(memory_file(bytes, size));
}

const dataset_t *exercise_genotypes(void)
{
    static const char text[] = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\n"
                               "1\t50\t.\tA\tC\t.\t.\t.\tGT\t0|1\n"
                               "1\t90\t.\tA\tC\t.\t.\t.\tGT\t.|1\n"
                               "a:b\t70\t.\tA\tC\t.\t.\t.\tGT\t0|1\n";
    static dataset_t *data;
    if (data == nullptr)
        data = exercise_read(text, sizeof text - 1);
    return data;
}

static void check_track(const cohort_t *cohort, size_t c, pair_t pair)
{
    track_t track = {};
    error_info_t error;
    track_request_t request = {c, cohort->contig[c].start, cohort->contig[c].end,
                               .min_uncalled_gap_bp = 10};
    require(track_fill(&track, cohort, pair, &request, &error) == STATUS_OK);
    uint32_t position = request.start;
    for (size_t k = 0; k < track.step_count; position = track.step[k++].position)
        require(track.step[k].position > position && track.step[k].called_bp >= 0 &&
                track.step[k].called_bp <= 1.001 * (track.step[k].position - position));
    require(position == request.end);
    track_free(&track);
}

void exercise_cohort(const cohort_request_t *request)
{
    cohort_t cohort;
    error_info_t error;
    findings_t findings = {};
    if (cohort_build(&cohort, request, &findings, &error) == STATUS_OK)
        for (size_t c = 0; cohort.individual_count > 0 && c < cohort.contig_count; c++)
            check_track(&cohort, c, (pair_t){0, 2 * cohort.individual_count - 1});
    cohort_free(&cohort);
    findings_free(&findings);
}

/* Joins `data` with each subset of the files of a valid set, which match those of the seeds. */
static void exercise_fileset(const dataset_t *data)
{
    static const char *const texts[] = {"\x6c\x1b\x01\x0b\x36", "1 a 0 100 G A\n1 b 0 250 T C\n",
                                        "f a 0 0 1 -9\nf b 0 0 2 -9\nf c 0 0 0 1\n",
                                        "f a 0 0 1 -9 A G T C\n"};
    static dataset_t *parts[COUNT_OF(texts)];
    for (size_t subset = 1; subset < 1U << COUNT_OF(texts); subset++) {
        const dataset_t *files[COUNT_OF(texts) + 1] = {data};
        size_t file_count = 1;
        for (size_t k = 0; k < COUNT_OF(texts); k++) {
            parts[k] = parts[k] != nullptr ? parts[k] : exercise_read(texts[k], strlen(texts[k]));
            if (subset >> k & 1)
                files[file_count++] = parts[k];
        }
        fileset_t set = {};
        error_info_t error;
        if (file_count <= 3 &&
            fileset_join(&set, files, file_count, nullptr, 0, &error) == STATUS_OK &&
            set.genotype_count == 1)
            exercise_cohort(&(cohort_request_t){.genotype_count = 1, .genotypes = set.genotypes});
        fileset_free(&set);
    }
}

void exercise_dataset(const dataset_t *data)
{
    error_info_t error;
    memory_file_t file = memory_file("", 0);
    require(dataset_write(data, file.path, &error) == STATUS_OK);
    dataset_t *mapped = read_and_close(file);
    require(mapped != nullptr);
    dataset_free(mapped);

    const dataset_t *both[] = {data, exercise_genotypes()};
    exercise_cohort(
        &(cohort_request_t){.genotype_count = 1, .genotypes = both, .describe_only = true});
    exercise_cohort(&(cohort_request_t){.genotype_count = 2, .genotypes = both, .span_bp = 7});
    exercise_cohort(&(cohort_request_t){
        .genotype_count = 1, .genotypes = both + 1, .exclude_count = 1, .exclude_mask = both});
    exercise_fileset(data);
    cohort_t cohort = {.contig_count = 2,
                       .contig = (contig_t[]){{"1", .end = 400}, {"2", .end = 400}}};
    require(cohort_check_maps(&cohort, both, 1, &error) <= ERR_INPUT);
    genetic_map_t map;
    if (genetic_map_find(&map, both, 1, "1", &error) == STATUS_OK)
        require(!isnan(genetic_map_morgans(&map, 150)));
}
