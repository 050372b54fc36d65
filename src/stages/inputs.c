#include "stages/inputs.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "formats/read.h"
#include "spec/document.h"
#include "spec/spec.h"
#include "stages/sheet_inputs.h"

struct input_file {
    const char *path;
    dataset_options_t options;
    dataset_t *dataset;
    status_t status;
    error_info_t error;
};

static status_t add_file(inputs_t *self, const char *name, error_info_t *error)
{
    if (json_object_get(self->index, name) != nullptr)
        return STATUS_OK;
    struct input_file *file = &self->file[self->file_count];
    file->options.label = arena_string(&self->arena, name);
    file->path = file->options.label;
    if (self->arena.failed)
        return set_memory_error(error);
    struct stat info;
    if (stat(file->path, &info) == 0)
        self->file_bytes += (uint64_t)info.st_size;
    return document_set(self->index, name, json_integer((json_int_t)self->file_count++), error);
}

static void read_file(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct input_file *file = (struct input_file *)context + index;
    file->status = dataset_read(&file->dataset, file->path, &file->options, &file->error);
}

static status_t read_files(inputs_t *self, const json_t *spec, double flank_bp, size_t threads,
                           error_info_t *error)
{
    json_t *names = spec_list_datasets(spec);
    self->file = arena_array(&self->arena, struct input_file, json_array_size(names));
    status_t status =
        names == nullptr || self->file == nullptr ? set_memory_error(error) : STATUS_OK;
    for (size_t i = 0; i < json_array_size(names) && status == STATUS_OK; i++)
        status = add_file(self, json_string_value(json_array_get(names, i)), error);
    json_decref(names);
    TRY(status);

    /* Masks are small beside genotypes, so only the latter divide the threads. */
    size_t genotype_count = json_array_size(spec_get(spec, "datasets"));
    excerpt_request_t excerpt = {.region = flank_bp > 0 ? spec_get_text(spec, "region") : nullptr,
                                 .flank_bp = (uint32_t)fmin(ceil(flank_bp), UINT32_MAX)};
    for (size_t i = 0; i < self->file_count; i++) {
        self->file[i].options.threads = divide_up(threads, genotype_count);
        self->file[i].options.excerpt = excerpt;
    }
    parallel_for(threads, self->file_count, read_file, self->file);
    for (size_t i = 0; i < self->file_count; i++)
        if (self->file[i].status != STATUS_OK) {
            *error = self->file[i].error;
            return self->file[i].status;
        }
    return STATUS_OK;
}

static const dataset_t *get_named_dataset(const inputs_t *self, const json_t *name)
{
    const json_t *index = json_object_get(self->index, json_string_value(name));
    return self->file[json_integer_value(index)].dataset;
}

static const dataset_t *const *list_datasets(inputs_t *self, const json_t *names, size_t *count)
{
    *count = json_array_size(names);
    const dataset_t **list = arena_array(&self->arena, const dataset_t *, *count);
    for (size_t i = 0; list != nullptr && i < *count; i++)
        list[i] = get_named_dataset(self, json_array_get(names, i));
    return list;
}

static void list_sample_masks(inputs_t *self, const json_t *spec)
{
    const json_t *maps[] = {spec_get(spec, "sample_include_mask"),
                            spec_get(spec, "sample_exclude_mask")};
    sample_mask_t *masks = arena_array(&self->arena, sample_mask_t,
                                       json_object_size(maps[0]) + json_object_size(maps[1]));
    const char *sample = nullptr;
    json_t *name = nullptr;
    for (size_t exclude = 0; masks != nullptr && exclude < 2; exclude++)
        json_object_foreach ((json_t *)maps[exclude], sample, name)
            masks[self->request.sample_mask_count++] =
                (sample_mask_t){sample, get_named_dataset(self, name), exclude};
    self->request.sample_mask = masks;
}

static void list_missed_rates(inputs_t *self, const json_t *spec)
{
    json_t *rates = (json_t *)spec_get(spec, "missed_heterozygotes"), *rate = nullptr;
    missed_rate_t *missed = arena_array(&self->arena, missed_rate_t, json_object_size(rates));
    const char *sample = nullptr;
    if (missed != nullptr)
        json_object_foreach (rates, sample, rate)
            missed[self->request.missed_count++] = (missed_rate_t){
                strcmp(sample, "*") == 0 ? nullptr : sample, json_number_value(rate)};
    self->request.missed = missed;
}

status_t inputs_read(inputs_t *self, const json_t *spec, double flank_bp, size_t threads,
                     error_info_t *error)
{
    *self = (inputs_t){.index = json_object()};
    TRY(read_files(self, spec, flank_bp, threads, error));

    cohort_request_t *request = &self->request;
    request->genotypes = list_datasets(self, spec_get(spec, "datasets"), &request->genotype_count);
    request->include_mask =
        list_datasets(self, spec_get(spec, "include_mask"), &request->include_count);
    request->exclude_mask =
        list_datasets(self, spec_get(spec, "exclude_mask"), &request->exclude_count);
    self->map = list_datasets(self, spec_get(spec, "genetic_map"), &self->map_count);
    const json_t *sheet = spec_get(spec, "sample_sheet");
    TRY(sheet_inputs_apply(request, &self->populations, spec,
                           sheet != nullptr ? get_named_dataset(self, sheet) : nullptr,
                           &self->arena, error));
    list_sample_masks(self, spec);
    list_missed_rates(self, spec);
    request->region = spec_get_text(spec, "region");
    request->bin_bp = (uint32_t)spec_get_size(spec, "bin_size");
    request->span_bp = (uint32_t)spec_get_size(spec, "span");
    request->length_bp = (uint32_t)spec_get_size(spec, "length");
    request->threads = threads;
    if (self->arena.failed)
        return set_memory_error(error);
    TRY(fileset_join(&self->fileset, request->genotypes, request->genotype_count, self->map,
                     self->map_count, error));
    request->genotypes = self->fileset.genotypes;
    request->genotype_count = self->fileset.genotype_count;
    return STATUS_OK;
}

void inputs_free(inputs_t *self)
{
    fileset_free(&self->fileset);
    for (size_t i = 0; i < self->file_count; i++)
        dataset_free(self->file[i].dataset);
    json_decref(self->index);
    json_decref(self->populations);
    arena_free(&self->arena);
    *self = (inputs_t){};
}
