/* One reader a format. A text format also has a test, which sees the start of the file and may
 * find its last line cut. Messages name neither the file nor the line: dataset_read() adds both. */
#pragma once

#include <htslib/hts.h>

#include "dataset/builder.h"
#include "formats/fields.h"
#include "formats/read.h"

typedef bool text_test_t(const preview_t *preview);
typedef status_t text_reader_t(builder_t *builder, lines_t *lines, error_info_t *error);

text_test_t is_vcf, is_fasta, is_fastq, is_smcpp, is_tped, is_haps, is_ped, is_plink_variants,
    is_sample_list, is_gff, is_interval_list, is_multihetsep, is_ms, is_json_matrix, is_text_matrix,
    is_bed, is_map, is_sample_sheet, is_aliased_sample_sheet;
text_reader_t read_vcf, read_fasta, read_fastq, read_smcpp, read_tped, read_haps, read_ped,
    read_plink_variants, read_sample_list, read_gff, read_multihetsep, read_ms, read_json_matrix,
    read_text_matrix, read_bed, read_map, read_sample_sheet;

status_t read_bcf(builder_t *builder, htsFile *file, const dataset_options_t *options,
                  error_info_t *error);

/* For formats without phase. Call after the last site is added. */
static inline void mark_samples_unphased(builder_t *builder)
{
    for (size_t i = 0; i < builder->data.head.sample_count; i++)
        builder->data.sample[i].unphased = builder->data.head.site_count;
}
