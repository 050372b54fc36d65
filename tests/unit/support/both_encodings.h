/* Reads a VCF as text and, converted by htslib, as BCF. The two must agree. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include <htslib/vcf.h>

#include "formats/read.h"
#include "support/fixture.h"

#define DECLARED(samples)                                                                          \
    "##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description=\"\">\n"               \
    "##FORMAT=<ID=DP,Number=1,Type=Integer,Description=\"\">\n"                                    \
    "##FORMAT=<ID=MIN_DP,Number=1,Type=Integer,Description=\"\">\n"                                \
    "##FORMAT=<ID=AD,Number=R,Type=Integer,Description=\"\">\n"                                    \
    "##FORMAT=<ID=PL,Number=G,Type=Integer,Description=\"\">\n"                                    \
    "##FORMAT=<ID=FT,Number=1,Type=String,Description=\"\">\n"                                     \
    "##FORMAT=<ID=PS,Number=1,Type=Integer,Description=\"\">\n"                                    \
    "##FORMAT=<ID=PID,Number=1,Type=String,Description=\"\">\n"                                    \
    "##FORMAT=<ID=LEN,Number=1,Type=Integer,Description=\"\">\n"                                   \
    "##FORMAT=<ID=DS,Number=1,Type=Float,Description=\"\">\n"                                      \
    "##FORMAT=<ID=GP,Number=G,Type=Float,Description=\"\">\n"                                      \
    "##INFO=<ID=DP,Number=1,Type=Integer,Description=\"\">\n"                                      \
    "##INFO=<ID=DP4,Number=4,Type=Integer,Description=\"\">\n"                                     \
    "##INFO=<ID=END,Number=1,Type=Integer,Description=\"\">\n"                                     \
    "##INFO=<ID=AA,Number=1,Type=String,Description=\"\">\n"                                       \
    "##FILTER=<ID=low,Description=\"\">\n##contig=<ID=1,length=1000>\n"                            \
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " samples "\n"

/* The path of the converted file. */
static inline const char *convert_vcf(const char *text, const char *mode)
{
    char *tabbed = strdup(text);
    for (char *at = tabbed; (at = strchr(at, ' ')) != nullptr;)
        *at = '\t';
    const char *path = temporary_file(tabbed, strlen(tabbed));
    free(tabbed);
    htsFile *in = hts_open(path, "r");
    unlink(path);
    htsFile *out = hts_open(path = temporary_file("", 0), mode);
    bcf_hdr_t *header = bcf_hdr_read(in);
    bcf1_t *line = bcf_init();
    assert_int_equal(bcf_hdr_write(out, header), 0);
    while (bcf_read(in, header, line) == 0)
        assert_int_equal(bcf_write(out, header, line), 0);
    bcf_destroy(line);
    bcf_hdr_destroy(header);
    hts_close(in);
    hts_close(out);
    return path;
}

static inline const cohort_t *assert_sites_in_both_encodings(fixture_t *f, const char *text,
                                                             const char *sites)
{
    fixture_cohort(f, text);
    assert_string_equal(fixture_sites(f), sites);
    fixture_t binary = {.dataset_count = 1, .request.genotype_count = 1};
    const char *path = convert_vcf(text, "wb");
    assert_ok(dataset_read(binary.dataset, path, &(dataset_options_t){}, &f->error), &f->error);
    unlink(path);
    binary.genotypes[0] = binary.dataset[0];
    assert_ok(fixture_build(&binary), &binary.error);
    assert_string_equal(dataset_get_format(binary.dataset[0]), "bcf");
    assert_string_equal(fixture_sites(&binary), sites);
    for (size_t i = 0; i < f->cohort.individual_count; i++) {
        assert_close(binary.cohort.individual[i].called_bp, f->cohort.individual[i].called_bp, 0);
        assert_int_equal(binary.cohort.individual[i].phased, f->cohort.individual[i].phased);
    }
    if (f->cohort.ancestral_known != nullptr)
        assert_int_equal(*binary.cohort.ancestral_is_alt, *f->cohort.ancestral_is_alt);
    fixture_free(&binary);
    return &f->cohort;
}
