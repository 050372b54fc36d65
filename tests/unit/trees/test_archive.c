/* An archive reads back as written, and a corrupt one is rejected or read without a crash. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/check.h"
#include "support/matrix_cohort.h"
#include "table/stream.h"
#include "trees/archive_reader.h"
#include "trees/archive_writer.h"

static constexpr size_t HAPLOTYPES = 4;
static constexpr size_t SITES = 2;
static const int8_t CALLS[SITES][HAPLOTYPES] = {{1, 1, -1, 0}, {-1, -1, -1, -1}};
static const archive_site_t SITE_RECORDS[SITES] = {
    {.position = 10, .derived_count = 2, .median = 500, .lower = 150, .upper = 950},
    {.position = 70, .derived_count = 4, .ancestral_allele = 1, .is_ancestral_known = 1}};

/* The tree ((0, 1), (2, 3)), whose root changes at coordinate 50. */
static void write_archive(const char *path, bool is_finished)
{
    const arg_t arg = {
        HAPLOTYPES, (uint32_t[]){0, 1, 2, 3}, (uint32_t[]){0, 0, 1, 3, 4},
        (arg_segment_t[]){{0, 0, 100, 0}, {0, 0, 1000, 1}, {50, 0, 2000, 2}, {0, 2, 400, 3}}};
    cohort_t cohort;
    archive_writer_t writer;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, HAPLOTYPES, SITES, (uint8_t[]){1, 0, 1, 0, 0, 1, 2, 0},
                                 (uint32_t[]){10, 70}, 100, &error),
              &error);
    const float sample_age[HAPLOTYPES] = {};
    assert_ok(archive_writer_open(&writer, path, &cohort, sample_age, 1, &error), &error);
    assert_ok(archive_write_arg(&writer, 0, &arg, &error), &error);
    assert_ok(archive_write_arg(&writer, CONSENSUS, &arg, &error), &error);
    uint8_t packed[SITES];
    for (size_t site = 0; site < SITES; site++)
        archive_pack_calls(CALLS[site], HAPLOTYPES, &packed[site]);
    assert_ok(archive_write_sites(&writer, cohort.contig, SITE_RECORDS, packed, &error), &error);
    if (is_finished)
        assert_ok(archive_writer_finish(&writer, &error), &error);
    archive_writer_free(&writer);
    cohort_free(&cohort);
}

static int create_file(void **state)
{
    static char path[] = P_tmpdir "/escapement-archive-XXXXXX";
    *state = path;
    const int descriptor = mkstemp(path);
    return descriptor >= 0 ? close(descriptor) : -1;
}

static int remove_file(void **state)
{
    unlink(*state);
    return 0;
}

/* `*text` is from malloc(). */
static status_t export_text(const char *path, table_query_t query, char **text, error_info_t *error)
{
    size_t size;
    FILE *out = open_memstream(text, &size);
    const status_t status = table_export(path, &query, out, error);
    fclose(out);
    return status;
}

static void assert_export_equals(const char *path, table_query_t query, const char *expected)
{
    char *text;
    error_info_t error;
    assert_ok(export_text(path, query, &text, &error), &error);
    assert_string_equal(text, expected);
    free(text);
}

TEST(archive_reads_back_as_written)
{
    write_archive(*state, true);
    assert_export_equals(*state, (table_query_t){},
                         "contig\tposition\tderived_count\tmedian\tlower\tupper\n"
                         "1\t10\t2\t500.1\t150\t950\n");
    assert_export_equals(
        *state, (table_query_t){.format = "tree", .position = "51", .draw = "0"},
        "{\"contig\":\"1\",\"position\":51,\"from\":51,\"to\":100,\"draw\":0,"
        "\"haplotypes\":[\"s0.0\",\"s0.1\",\"s1.0\",\"s1.1\"],\"parent\":[4,4,5,5,6,6,-1],"
        "\"generations\":[0.0,0.0,0.0,0.0,100.0,400.0,2000.0],"
        "\"mutations\":[{\"position\":70,\"node\":6,\"allele\":0,\"derived_count\":4,"
        "\"median\":null,\"lower\":null,\"upper\":null}],\"truncated\":false}\n");
}

TEST(unfinished_archive_is_removed)
{
    write_archive(*state, false);
    assert_int_not_equal(access(*state, F_OK), 0);
}

static void flip_bits(const char *path, long offset, int mask)
{
    const int descriptor = open(path, O_RDWR | O_CLOEXEC);
    uint8_t byte = 0;
    assert_int_equal(pread(descriptor, &byte, 1, offset), 1);
    byte ^= (uint8_t)mask;
    assert_int_equal(pwrite(descriptor, &byte, 1, offset), 1);
    close(descriptor);
}

/* Without checksums, a corrupt value that meets the invariants can pass; with them, none does. */
TEST(corruption_of_any_byte_is_detected_or_harmless)
{
    static const char *const formats[] = {"tsv", "json", "tree", "trees"};
    write_archive(*state, true);
    checksums_t checksums;
    error_info_t error;
    assert_ok(checksums_compute(&checksums, *state, &error), &error);
    for (long offset = 0; offset < (long)checksums.file_bytes; offset++)
        for (int mask = 1; mask <= UINT8_MAX; mask <<= 7) {
            flip_bits(*state, offset, mask);
            char *text;
            table_query_t query = {.checksums = &checksums};
            assert_int_equal(export_text(*state, query, &text, &error), ERR_IO);
            free(text);
            for (size_t i = 0; i < COUNT_OF(formats); i++) {
                query = (table_query_t){.format = formats[i], .position = "10", .bins = "4"};
                const status_t status = export_text(*state, query, &text, &error);
                assert_true(status == STATUS_OK || status == ERR_IO || status == ERR_INPUT);
                free(text);
            }
            flip_bits(*state, offset, mask);
        }
    checksums_free(&checksums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(archive_reads_back_as_written),
        cmocka_unit_test(unfinished_archive_is_removed),
        cmocka_unit_test(corruption_of_any_byte_is_detected_or_harmless),
    };
    return cmocka_run_group_tests(tests, create_file, remove_file);
}
