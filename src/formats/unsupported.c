#include "formats/unsupported.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define CALL_COMMAND "bcftools mpileup -f REF.fa READS.bam | bcftools call -mv -Oz -o calls.vcf.gz"

const char READS_MESSAGE[] = "these are sequencing reads, or a FASTQ consensus without IUPAC "
                             "codes, not genotypes; align reads to a reference, as with bwa mem, "
                             "and call variants: " CALL_COMMAND;
const char SEQUENCE_ALIGNMENT_MESSAGE[] =
    "this is a multiple sequence alignment; convert it with snp-sites -v -o calls.vcf "
    "ALIGNMENT.fa, or give each individual's consensus as its own FASTA file";

static const char READ_ALIGNMENT_MESSAGE[] =
    "this is an alignment of reads (SAM, BAM or CRAM), not genotypes; call variants "
    "first: " CALL_COMMAND;
static const char INDEX_MESSAGE[] = "this is the index of another file, and is not needed; give "
                                    "that file alone, as in calls.vcf.gz in place of calls.vcf.gz*";
static const char SPREADSHEET_MESSAGE[] = "this is a spreadsheet workbook; export the sheet as "
                                          "text, with File > Save As > CSV";
static const char PLINK2_MESSAGE[] =
    "this is part of a PLINK 2 fileset (.pgen, .pvar, .psam); convert it with plink2 --pfile "
    "PREFIX --export vcf bgz";
static const char BIG_TRACK_MESSAGE[] = "this is a bigBed or bigWig file; convert it to text with "
                                        "bigBedToBed or bigWigToBedGraph";
static const char WEB_PAGE_MESSAGE[] =
    "this is a web page or a Git LFS pointer, not the data; download the file itself";

typedef struct {
    const char *signature;
    size_t offset;
    const char *message;
} signature_t;

static const signature_t SIGNATURES[] = {
    {"TBI\1", 0, INDEX_MESSAGE},
    {"CSI\1", 0, INDEX_MESSAGE},
    {"BAI\1", 0, INDEX_MESSAGE},
    {"TIDX", 0, INDEX_MESSAGE},
    {"BAM\1", 0, READ_ALIGNMENT_MESSAGE},
    {"CRAM\2", 0, READ_ALIGNMENT_MESSAGE},
    {"CRAM\3", 0, READ_ALIGNMENT_MESSAGE},
    {"CRAM\4", 0, READ_ALIGNMENT_MESSAGE},
    {"\x6c\x1b", 0, PLINK2_MESSAGE}, /* the modes of a PLINK 1 .bed are tested first */
    {"#IID", 0, PLINK2_MESSAGE},
    {"#FID\tIID", 0, PLINK2_MESSAGE},
    {"#CHROM\tPOS\tID\tREF\tALT\n", 0, PLINK2_MESSAGE},
    {"\xd0\xcf\x11\xe0", 0, SPREADSHEET_MESSAGE},
    {"bgen", 16,
     "this is a BGEN file; convert it with plink2 --bgen FILE ref-first --sample SAMPLES --export "
     "vcf bgz"},
    {"PK\3\4", 0, "this is a zip archive; unpack it with unzip, and give the files in it"},
    {"ustar", 257, "this is a tar archive; unpack it with tar -xf, and give the files in it"},
    {"\xfd"
     "7zXZ",
     0, "this file is compressed by xz; unpack it with xz -d"},
    {"1AY&SY", 4, "this file is compressed by bzip2; unpack it with bzip2 -d"},
    {"\x28\xb5\x2f\xfd", 0, "this file is compressed by zstd; unpack it with zstd -d"},
    {"\x1f\x8b", 0, "this file is gzipped twice; unpack it once with gzip -d"},
    {"\x26\xfc\x8f\x88", 0, BIG_TRACK_MESSAGE},
    {"\xeb\xf2\x89\x87", 0, BIG_TRACK_MESSAGE},
    {"\x89KAS", 0, "this is a tskit tree sequence; convert it with tskit vcf FILE > calls.vcf"},
    {"\x93NUMPY", 0, "this is a NumPy array; write it as text with numpy.savetxt"},
    {"CLUSTAL", 0, SEQUENCE_ALIGNMENT_MESSAGE},
    {"#NEXUS", 0, SEQUENCE_ALIGNMENT_MESSAGE},
    {"# STOCKHOLM", 0, SEQUENCE_ALIGNMENT_MESSAGE},
    {"##maf", 0, SEQUENCE_ALIGNMENT_MESSAGE},
    {"marker\tallele1\t", 0,
     "these are genotype likelihoods in Beagle's format; give the caller's VCF or BCF, as from "
     "angsd -doBcf 1"},
    {"<!DOCTYPE", 0, WEB_PAGE_MESSAGE},
    {"<!doctype", 0, WEB_PAGE_MESSAGE},
    {"<html", 0, WEB_PAGE_MESSAGE},
    {"version https://git-lfs", 0, WEB_PAGE_MESSAGE},
};

/* .xlsx and .ods files are zip archives with these members. */
static bool is_workbook(const char *bytes, size_t size)
{
    static const char *const members[] = {"[Content_Types].xml", "xl/", "opendocument.spreadsheet"};
    for (size_t k = 0; size >= 2 && memcmp(bytes, "PK", 2) == 0 && k < COUNT_OF(members); k++)
        if (memmem(bytes, size, members[k], strlen(members[k])) != nullptr)
            return memchr(bytes, '\0', size) != nullptr;
    return false;
}

status_t reject_unsupported_binary(const char *bytes, size_t size, error_info_t *error)
{
    if (is_workbook(bytes, size))
        return set_error(error, ERR_INPUT, "%s", SPREADSHEET_MESSAGE);
    for (const signature_t *entry = SIGNATURES; entry < SIGNATURES + COUNT_OF(SIGNATURES);
         entry++) {
        size_t length = strlen(entry->signature);
        if (entry->offset + length <= size &&
            memcmp(bytes + entry->offset, entry->signature, length) == 0)
            return set_error(error, ERR_INPUT, "%s", entry->message);
    }
    return STATUS_OK;
}

/* Parses the fields from `first` on, and returns whether all are numbers. */
static bool parse_numbers(const preview_row_t *row, size_t first, double *value)
{
    for (size_t k = first; k < row->count; k++)
        if (!field_parse_number(row->field[k], &value[k]))
            return false;
    return true;
}

/* Name, length, offset, bases per line and bytes per line. */
static bool is_fasta_index_row(const preview_row_t *row)
{
    double value[PREVIEW_FIELDS];
    return row->count == 5 && parse_numbers(row, 1, value) && value[3] > 9 &&
           value[3] <= value[1] && value[4] - value[3] >= 1 && value[4] - value[3] <= 2;
}

/* Sequence, start, span, and the offsets and size of a container and a slice. */
static bool is_cram_index_row(const preview_row_t *row)
{
    double value[PREVIEW_FIELDS];
    return row->count == 6 && parse_numbers(row, 0, value) && value[3] > 9 && value[4] > 9 &&
           value[5] > value[4];
}

/* Name, flags, contig, position, mapping quality and CIGAR; or a header line. */
static bool is_sam_row(const preview_row_t *row)
{
    uint32_t number;
    const char *first = row->field[0];
    if (first[0] == '@')
        return strlen(first) == 3 && row->count > 1 && strchr(row->field[1], ':') != nullptr &&
               strstr("@HD @SQ @RG @PG @CO", first) != nullptr;
    return row->count >= 10 && field_parse_position(row->field[1], &number) &&
           field_parse_position(row->field[3], &number) &&
           field_parse_position(row->field[4], &number) &&
           strpbrk(row->field[5], "M=*") != nullptr &&
           row->field[5][strspn(row->field[5], "0123456789MIDNSHP=X*")] == '\0';
}

/* The columns of a .haps, then three probabilities per sample. */
static bool is_oxford_gen_row(const preview_row_t *row)
{
    static constexpr size_t FIRST = 5;
    static constexpr double TOLERANCE = 0.02;
    double value[PREVIEW_FIELDS], allele;
    if (row->count < FIRST + 6 || field_parse_number(row->field[FIRST - 1], &allele) ||
        !parse_numbers(row, FIRST, value) || (!row->is_truncated && (row->count - FIRST) % 3 != 0))
        return false;
    for (size_t k = FIRST; k + 2 < row->count; k += 3)
        if (fabs(value[k] + value[k + 1] + value[k + 2] - 1) > TOLERANCE &&
            (k == FIRST || value[k] + value[k + 1] + value[k + 2] != 0))
            return false;
    return true;
}

static bool is_eigenstrat_row(const preview_row_t *row)
{
    return row->count == 1 && row->field[0][strspn(row->field[0], "0129")] == '\0';
}

static bool all_rows_match(const preview_t *preview, bool (*matches)(const preview_row_t *row))
{
    for (size_t k = 0; k < preview->row_count; k++)
        if (!matches(&preview->row[k]))
            return false;
    return preview->row_count > 0;
}

/* Counts of sequences and sites, then a name and a sequence. */
static bool is_phylip(const preview_t *preview)
{
    static constexpr size_t MIN_BASES = 10;
    double value[PREVIEW_FIELDS];
    const preview_row_t *row = preview->row;
    return preview->row_count > 1 && row[0].count == 2 && parse_numbers(row, 0, value) &&
           row[1].count > 1 && strspn(row[1].field[1], "ACGTNRYKMSWacgtn-?") >= MIN_BASES;
}

status_t reject_unsupported_text(const preview_t *preview, error_info_t *error)
{
    static constexpr size_t MIN_GEN_ROWS = 4;
    const char *message = nullptr;
    if (all_rows_match(preview, is_fasta_index_row) || all_rows_match(preview, is_cram_index_row))
        message = INDEX_MESSAGE;
    else if (preview->row_count > 0 && is_sam_row(preview->row))
        message = READ_ALIGNMENT_MESSAGE;
    else if (is_phylip(preview))
        message = SEQUENCE_ALIGNMENT_MESSAGE;
    else if (preview->row_count >= MIN_GEN_ROWS && all_rows_match(preview, is_oxford_gen_row))
        message = "these are genotype probabilities in Oxford's .gen format; convert them with "
                  "bcftools convert --gensample2vcf";
    else if (all_rows_match(preview, is_eigenstrat_row) &&
             strpbrk(preview->text, "29") != nullptr && preview->comment.count == 0)
        message = "this is an EIGENSTRAT .geno file; convert it to PLINK's format with convertf";
    return message != nullptr ? set_error(error, ERR_INPUT, "%s", message) : STATUS_OK;
}
