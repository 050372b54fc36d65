#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/tabular.h"
#include "support/fixture.h"

enum { SAMPLE, SITE, AGE, RULE_COUNT };
static const column_rule_t RULES[RULE_COUNT] = {
    [SAMPLE] = {"sample sampleid id", .is_required = true},
    [SITE] = {.patterns = "site*"},
    [AGE] = {.patterns = "age*"},
};
static constexpr int OUTPUT_BYTES = 200;

static status_t append_row(void *output, const tabular_t *table, error_info_t *)
{
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        size_t length = strlen(output);
        snprintf((char *)output + length, OUTPUT_BYTES - length, "%s%c",
                 tabular_get_cell(table, table->layout.column[rule]),
                 rule + 1 < RULE_COUNT ? '/' : ';');
    }
    return STATUS_OK;
}

static status_t read_table(const char *text, char output[OUTPUT_BYTES], error_info_t *error)
{
    const char *path = temporary_file(text, strlen(text));
    lines_t lines = {.file = bgzf_dopen(open(path, O_RDONLY), "r")};
    unlink(path);
    assert_ok(lines_peek(&lines, &text, error), error);
    preview_t preview;
    preview_init(&preview, text);
    tabular_layout_t layout;
    assert_true(tabular_find_header(&layout, &preview, RULES, RULE_COUNT));
    output[0] = '\0';
    status_t status = tabular_read_rows(&lines, &layout, append_row, output, error);
    lines_free(&lines);
    bgzf_close(lines.file);
    return status;
}

TEST(columns_are_found_in_every_dialect)
{
    const char *const dialects[] = {
        "sample,site,age\na,New Zealand,\nb,,7\n",
        "sample\tsite\tage\na\tNew Zealand\nb\t\t7\n",
        ("\xef\xbb\xbfsep=;\r\nSamples;;\r\n;;\r\nAge (years);Sample ID;Site\r\n;a;New "
         "Zealand\r\n7;b;\r\n"),
        "Sample sheet 2024\n\nsample|site|age\na|New Zealand|\nb||7",
        "sample site age\ra \"New Zealand\" \"\"\rb \"\" 7\r",
        "\"sample\" \"site\" \"age\"\n\"1\" \"a\" \"New Zealand\" \"\"\n\"2\" \"b\" \"\" 7\n",
        "\tid\tsample\tsite\tage\n0\t5\ta\tNew Zealand\t\n1\t6\tb\t\t7\n",
        "# exported\n#sample,site,age,note\na,New Zealand,,x\n# b is old\nb,,7,y\n",
        ("note,sample,site,age\n\"5\"\" long,\nbent\",a,\"New\nZealand\",\n\"\",\"\"\n6\" long, b "
         ",,7\n"),
        "sample,site,age\na,New Zealand,\nsample,site,age\nb,,7\n",
    };
    for (size_t k = 0; k < COUNT_OF(dialects); k++) {
        char output[OUTPUT_BYTES];
        error_info_t error;
        assert_ok(read_table(dialects[k], output, &error), &error);
        assert_string_equal(output, "a/New Zealand/;b//7;");
    }
}

TEST(unclosed_quote_is_rejected)
{
    char output[OUTPUT_BYTES];
    error_info_t error;
    assert_refused(read_table("sample,site\na,\"x\nb,y\n", output, &error), ERR_INPUT, &error,
                   "opened on line 2");
}

TEST(positions_accept_digit_grouping_and_reject_fractions)
{
    const char *const spellings[] = {"1234000",   "1.234e6",   "1234000.0", "1,234,000",
                                     "1.234.000", "1 234 000", "1'234'000", "1234000,00"};
    uint32_t position;
    for (size_t k = 0; k < COUNT_OF(spellings); k++) {
        assert_true(field_parse_position(spellings[k], &position));
        assert_int_equal(position, 1234000);
    }
    const char *const invalid[] = {"", "1.234", "1,23", "-5", "1,234.000,000", "9,000,000,000"};
    for (size_t k = 0; k < COUNT_OF(invalid); k++)
        assert_false(field_parse_position(invalid[k], &position));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_found_in_every_dialect),
        cmocka_unit_test(unclosed_quote_is_rejected),
        cmocka_unit_test(positions_accept_digit_grouping_and_reject_fractions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
