#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "dataset/bits.h"
#include "formats/read.h"

const char *temporary_file(const void *bytes, size_t size)
{
    static char path[64];
    snprintf(path, sizeof path, P_tmpdir "/escapement-test-XXXXXX");
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, bytes, size), size);
    close(descriptor);
    return path;
}

status_t read_bytes(dataset_t **dataset, const void *bytes, size_t size, error_info_t *error)
{
    const char *path = temporary_file(bytes, size);
    status_t status = dataset_read(dataset, path, &(dataset_options_t){.label = "input"}, error);
    unlink(path);
    return status;
}

static status_t read_text(dataset_t **dataset, const char *text, error_info_t *error)
{
    char *copy = strdup(text);
    for (char *at = strstr(copy, "#CHROM "); at != nullptr && *at != '\0'; at++)
        *at = *at == ' ' ? '\t' : *at;
    status_t status = read_bytes(dataset, copy, strlen(copy), error);
    free(copy);
    return status;
}

const dataset_t *fixture_read(fixture_t *self, const char *text)
{
    assert_ok(read_text(&self->dataset[self->dataset_count], text, &self->error), &self->error);
    return self->dataset[self->dataset_count++];
}

void fixture_add(fixture_t *self, const char *text)
{
    self->genotypes[self->request.genotype_count++] = fixture_read(self, text);
}

void fixture_include(fixture_t *self, const char *text)
{
    self->include[self->request.include_count++] = fixture_read(self, text);
}

void fixture_exclude(fixture_t *self, const char *text)
{
    self->exclude[self->request.exclude_count++] = fixture_read(self, text);
}

status_t fixture_build(fixture_t *self)
{
    cohort_free(&self->cohort);
    findings_free(&self->findings);
    self->request.genotypes = self->genotypes;
    self->request.include_mask = self->include;
    self->request.exclude_mask = self->exclude;
    return cohort_build(&self->cohort, &self->request, &self->findings, &self->error);
}

const cohort_t *fixture_cohort(fixture_t *self, const char *text)
{
    fixture_add(self, text);
    assert_ok(fixture_build(self), &self->error);
    return &self->cohort;
}

const char *fixture_sites(const fixture_t *self)
{
    static char text[1000];
    const cohort_t *cohort = &self->cohort;
    char *at = text;
    for (size_t site = 0; site < cohort->site_count; site++) {
        at += sprintf(at, "%s%u:", site > 0 ? " " : "", cohort->position[site]);
        for (size_t h = 0; h < 2 * cohort->individual_count; h++) {
            size_t row = h * cohort->row_words;
            bool missing = cohort->missing != nullptr && bits_get(cohort->missing + row, site);
            *at++ = missing ? '.' : '0' + bits_get(cohort->allele + row, site);
        }
    }
    *at = '\0';
    return text;
}

void fixture_free(fixture_t *self)
{
    cohort_free(&self->cohort);
    findings_free(&self->findings);
    for (size_t k = 0; k < self->dataset_count; k++)
        dataset_free(self->dataset[k]);
    *self = (fixture_t){};
}

void assert_unreadable(const char *text, const char *words)
{
    dataset_t *dataset;
    error_info_t error;
    assert_refused(read_text(&dataset, text, &error), ERR_INPUT, &error, words);
    assert_null(dataset);
}
