#include "support/check.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "support/matrix_cohort.h"
#include "table/stream.h"
#include "table/writer.h"

static constexpr int HAPLOTYPES = 20;
static constexpr int PAIRS = HAPLOTYPES - 1;
static constexpr int ROWS = 20000;
static constexpr int STRIDE = 10;

/* Haplotype 0 against each other one, so the table has a full group and a narrow one. */
typedef struct {
    char path[32];
    cohort_t cohort;
    pair_t pair[PAIRS];
    rows_t rows;
    table_layout_t layout;
    char *text;
    error_info_t error;
} fixture_t;

static int set_up(void **state)
{
    fixture_t *self = *state = calloc(1, sizeof *self);
    assert_non_null(self);
    *self = (fixture_t){.path = "/tmp/escapement-table-XXXXXX"};
    close(mkstemp(self->path));
    assert_ok(cohort_from_matrix(&self->cohort, HAPLOTYPES, 1, (uint8_t[HAPLOTYPES]){1},
                                 (uint32_t[]){1}, ROWS * STRIDE + 5, &self->error),
              &self->error);
    for (uint32_t p = 0; p < PAIRS; p++)
        self->pair[p] = (pair_t){0, p + 1};
    self->rows = rows_at_stride(0, ROWS * STRIDE + 5, STRIDE);
    self->layout = (table_layout_t){.kind = TABLE_TMRCA,
                                    .cohort = &self->cohort,
                                    .rows = &self->rows,
                                    .series_count = PAIRS,
                                    .pair = self->pair,
                                    .window_bp = 1000,
                                    .young_gen = 3500};
    return 0;
}

static int tear_down(void **state)
{
    fixture_t *self = *state;
    unlink(self->path);
    cohort_free(&self->cohort);
    free(self->text);
    free(self);
    return 0;
}

static void write_tiles(fixture_t *self, const table_tile_t *tile, size_t count)
{
    table_writer_t *writer;
    json_t *result = json_object();
    assert_ok(table_create(&writer, self->path, &self->layout, &self->error), &self->error);
    for (size_t i = 0; i < count; i++)
        assert_ok(table_write(writer, &tile[i], &self->error), &self->error);
    assert_ok(table_finish(writer, result, &self->error), &self->error);
    table_writer_free(writer);
    json_decref(result);
}

static double get_time(size_t row, size_t pair, size_t column)
{
    return 1000.0 * (double)(pair + 1) * (row % 2 ? 2 : 0.5) * pow(10, -(double)column);
}

static void write_times(fixture_t *self)
{
    static float value[ROWS][3][PAIRS];
    for (size_t row = 0; row < ROWS; row++)
        for (size_t c = 0; c < 3; c++)
            for (size_t p = 0; p < PAIRS; p++)
                value[row][c][p] = (float)log(get_time(row, p, c));
    table_tile_t tile[] = {{0, 777, ROWS - 777, 0, PAIRS, PAIRS, &value[777][0][0]},
                           {0, 0, 777, 16, PAIRS - 16, PAIRS, &value[0][0][16]},
                           {0, 0, 777, 0, 16, PAIRS, &value[0][0][0]}};
    write_tiles(self, tile, COUNT_OF(tile));
}

static status_t export_table(fixture_t *self, table_query_t query)
{
    size_t size;
    free(self->text);
    FILE *out = open_memstream(&self->text, &size);
    status_t status = table_export(self->path, &query, out, &self->error);
    fclose(out);
    return status;
}

static char *read_text(fixture_t *self, table_query_t query)
{
    assert_ok(export_table(self, query), &self->error);
    return self->text;
}

static double number_in(const json_t *object, const char *key, size_t i)
{
    return json_number_value(json_array_get(json_object_get(object, key), i));
}

TEST(every_cell_comes_back_in_order_whatever_the_order_of_the_tiles)
{
    fixture_t *self = *state;
    write_times(self);
    char *rest = read_text(self, (table_query_t){});
    assert_string_equal(strsep(&rest, "\n"),
                        "contig\tposition\tfirst\tsecond\tmedian\tlower\tupper");
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t p = 0; p < PAIRS; p++) {
            assert_string_equal(strsep(&rest, "\t"), "1");
            assert_int_equal(strtol(strsep(&rest, "\t"), nullptr, 10), (row + 1) * STRIDE);
            assert_string_equal(strsep(&rest, "\t"), "s0.0");
            assert_string_equal(strsep(&rest, "\t"), self->cohort.haplotype_name[p + 1]);
            for (size_t c = 0; c < 3; c++)
                assert_close(strtod(strsep(&rest, c < 2 ? "\t" : "\n"), nullptr) /
                                 get_time(row, p, c),
                             1, 1e-3);
        }
    }
    assert_string_equal(rest, "");
}

TEST(a_region_and_a_pair_can_be_read_a_few_bytes_at_a_time)
{
    fixture_t *self = *state;
    write_times(self);
    table_stream_t *stream;
    table_query_t query = {.region = "chr1:1,000-1,019", .haplotypes = "s9.1, s0.0"};
    assert_ok(table_stream_open(&stream, self->path, &query, &self->error), &self->error);
    char text[256] = "";
    for (size_t done = 0, length = 1; length > 0; done += length)
        assert_ok(table_stream_read(stream, text + done, 7, &length, &self->error), &self->error);
    table_stream_free(stream);
    assert_non_null(strstr(text, "upper\n1\t1000\ts0.0\ts9.1\t3"));
    assert_string_equal(strchr(strstr(text, "\n1\t1010\ts0.0\ts9.1\t9") + 1, '\n'), "\n");
}

TEST(names_cannot_become_formulas)
{
    fixture_t *self = *state;
    self->cohort.haplotype_name[0] = "=HYPERLINK(a name longer than a block).0";
    self->cohort.haplotype_name[1] = " @x\ty";
    write_times(self);
    assert_non_null(strstr(read_text(self, (table_query_t){.region = "1:1-10"}),
                           "\t'=HYPERLINK(a name longer than a block).0\t' @x?y\t"));
}

TEST(the_summary_averages_logarithms_and_counts_young_pairs)
{
    fixture_t *self = *state;
    self->layout.summary_only = true;
    self->layout.young_gen = 3700; /* 7 pairs in even rows, and 1 in odd ones */
    write_times(self);
    char *end,
        *text = read_text(self, (table_query_t){.format = "summary", .region = "1:1500-1600"});
    const char *start = "contig\tfrom\tto\trows\tmean_ln_tmrca\tshare_young\n1\t1001\t2000\t1900\t";
    assert_memory_equal(text, start, strlen(start));
    assert_close(strtod(text + strlen(start), &end), log(1000) + lgamma(PAIRS + 1) / PAIRS, 1e-3);
    assert_string_equal(end, "\t0.21053\n");
    assert_string_equal(
        read_text(self, (table_query_t){.format = "bedgraph-young", .region = "1:199001"}),
        "track type=bedGraph name=share_young\n1\t199000\t200000\t0.21053\n");
    assert_refused(export_table(self, (table_query_t){}), ERR_INPUT, &self->error, "summary_only");
}

TEST(a_track_has_geometric_means)
{
    fixture_t *self = *state;
    write_times(self);
    json_t *track = json_loads(
        read_text(self, (table_query_t){.region = "1:1-8000", .bins = "4", .haplotypes = "s0.0"}),
        0, nullptr);
    const json_t *series = json_object_get(track, "series");
    assert_int_equal(json_array_size(series), PAIRS);
    assert_close(number_in(track, "edges", 3), 6000, 0);
    for (size_t p = 0; p < PAIRS; p++)
        assert_close(number_in(json_array_get(series, p), "lower", 3) / (double)(p + 1), 100, 0.15);
    assert_close(number_in(json_object_get(track, "summary"), "mean", 0),
                 1000 * exp(lgamma(PAIRS + 1) / PAIRS), 8);
    json_decref(track);
}

TEST(a_genealogy_keeps_parents_and_probabilities)
{
    fixture_t *self = *state;
    self->rows = (rows_t){.count = 3, .listed = (uint32_t[]){5, 8, 30}};
    self->layout = (table_layout_t){TABLE_GENEALOGY, &self->cohort, &self->rows, .series_count = 1};
    const float value[] = {7, 1, 0, 0, 0, 0, 3, 0.25F, 1, 0, 2, 0.5F, 3, 0.25F, 2, 0, 4, 1};
    write_tiles(self, &(table_tile_t){0, 0, 3, 0, 1, 1, value}, 1);
    assert_string_equal(
        read_text(self, (table_query_t){.region = "1:1-5"}),
        "contig\tposition\thaplotype\tparent\tprobability\tmedian\tlower\tupper\tbreakpoint\n"
        "1\t5\ts0.0\ts3.1\t1\t1\t1\t1\t0\n");

    json_t *track = json_loads(read_text(self, (table_query_t){.bins = "2"}), 0, nullptr);
    const json_t *series = json_array_get(json_object_get(track, "series"), 0);
    assert_close(number_in(series, "parent", 0), 3, 0);
    assert_close(number_in(series, "probability", 0), 0.25, 1e-3); /* of parent 3 alone */
    assert_close(number_in(series, "median", 0), M_E, 3e-3);
    assert_close(number_in(series, "breakpoint", 0), 1.5, 2e-3);
    assert_true(json_is_null(json_array_get(json_object_get(series, "median"), 1)));
    json_decref(track);

    /* No row lies in 1:10-12, so its bin takes the row at 8, without that row's breakpoint. */
    track =
        json_loads(read_text(self, (table_query_t){.region = "1:10-12", .bins = "2"}), 0, nullptr);
    series = json_array_get(json_object_get(track, "series"), 0);
    assert_close(number_in(series, "median", 0), M_E, 3e-3);
    assert_true(number_in(series, "breakpoint", 0) < 1e-9);
    json_decref(track);
    assert_refused(export_table(self, (table_query_t){.format = "bedgraph"}), ERR_INPUT,
                   &self->error, "no summary");
}

TEST(a_bad_query_is_refused_by_field)
{
    fixture_t *self = *state;
    write_times(self);
    const struct {
        table_query_t query;
        const char *field;
    } bad[] = {
        {{.format = "xls"}, "format"},
        {{.region = "2"}, "region"},
        {{.region = "1:9-3"}, "region"},
        {{.region = "1:900000-900001", .bins = "9"}, "region"},
        {{.haplotypes = "s"}, "haplotypes"},
        {{.haplotypes = "s1,s2"}, "haplotypes"},
        {{.haplotypes = "s0", .format = "summary"}, "haplotypes"},
        {{.bins = "0"}, "bins"},
        {{.bins = "12x"}, "bins"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(export_table(self, bad[i].query), ERR_INPUT);
        assert_string_equal(self->error.field, bad[i].field);
    }
}

TEST(too_large_a_table_is_refused_with_a_stride_that_fits)
{
    fixture_t *self = *state;
    uint64_t bytes;
    self->layout.series_count = 1000000;
    assert_refused(table_check(&self->layout, &bytes, &self->error), ERR_LIMIT, &self->error,
                   "a stride of 200 would fit");
    self->rows = rows_at_stride(0, ROWS * STRIDE + 5, 200);
    assert_ok(table_check(&self->layout, &bytes, &self->error), &self->error);
}

TEST(an_unfinished_file_is_removed_and_a_truncated_one_refused)
{
    fixture_t *self = *state;
    write_times(self);
    assert_int_equal(truncate(self->path, 100000), 0);
    assert_refused(export_table(self, (table_query_t){}), ERR_IO, &self->error, "incomplete");
    table_writer_t *writer;
    assert_ok(table_create(&writer, self->path, &self->layout, &self->error), &self->error);
    table_writer_free(writer);
    assert_int_equal(access(self->path, F_OK), -1);
}

#define WITH_TABLE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_TABLE(every_cell_comes_back_in_order_whatever_the_order_of_the_tiles),
        WITH_TABLE(a_region_and_a_pair_can_be_read_a_few_bytes_at_a_time),
        WITH_TABLE(names_cannot_become_formulas),
        WITH_TABLE(the_summary_averages_logarithms_and_counts_young_pairs),
        WITH_TABLE(a_track_has_geometric_means),
        WITH_TABLE(a_genealogy_keeps_parents_and_probabilities),
        WITH_TABLE(a_bad_query_is_refused_by_field),
        WITH_TABLE(too_large_a_table_is_refused_with_a_stride_that_fits),
        WITH_TABLE(an_unfinished_file_is_removed_and_a_truncated_one_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
