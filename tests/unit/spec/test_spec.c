#include <stdio.h>

#include "base/memory.h"
#include "base/rng.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "support/check.h"

/* JSON with ' for ", to be readable here. */
static json_t *load(const char *text)
{
    char copy[1024];
    snprintf(copy, sizeof copy, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\'')) != nullptr;)
        *quote = '"';
    json_t *value = json_loads(copy, JSON_DECODE_ANY, nullptr);
    assert_non_null(value);
    return value;
}

/* Parses the smallest good request, with `members` laid over it. */
static status_t parse(json_t **spec, const char *members, error_info_t *error)
{
    json_t *request = load("{'datasets': ['d'], 'mutation_rate': 1.25e-8}");
    assert_int_equal(json_object_update_new(request, load(members)), 0);
    status_t status = spec_parse(spec, request, error);
    json_decref(request);
    return status;
}

TEST(requests_are_understood_as_people_type_them)
{
    static const char *const cases[][3] = {
        {"{'mutation_rate': ' 1.25E-08 '}", "mutation_rate", "1.25e-8"},
        {"{'mutation_rate': 2e-10, 'generation_time': 0.001}", "mutation_rate", "2e-10"},
        {"{'datasets': 'a'}", "datasets", "['a']"},
        {"{'datasets': ['a,b', 'c', 'c']}", "datasets", "['a,b', 'c']"},
        {"{'samples': 's0, s1,\\ns2,'}", "samples", "['s0', 's1', 's2']"},
        {"{'samples': [101, 102]}", "samples", "['101', '102']"},
        {"{'region': 22}", "region", "'22'"},
        {"{'region': ['1', '2:1,000-2,000']}", "region", "'1,2:1,000-2,000'"},
        {"{'history': 'GP'}", "history", "'gp'"},
        {"{'history': null}", "history", "'auto'"},
        {"{'seed': ''}", "seed", "1"},
        {"{'seed': '9007199254740991'}", "seed", "9007199254740991"},
        {"{'screen': 'No'}", "screen", "false"},
        {"{'screen': 0}", "screen", "false"},
        {"{'epoch_edges': '1e3,5000'}", "epoch_edges", "[1000.0, 5000.0]"},
        {"{'epoch_edges': 1000}", "history", "'piecewise'"},
        {"{'missed_heterozygotes': '0.1'}", "missed_heterozygotes", "{'*': 0.1}"},
        {"{'missed_heterozygotes': 'a=0.1, b = 0'}", "missed_heterozygotes",
         "{'a': 0.1, 'b': 0.0}"},
        {"{'sample_include_mask': 'a=x.bed'}", "sample_include_mask", "{'a': 'x.bed'}"},
        {"{'populations': 'A=a,b;B=c'}", "populations", "{'A': ['a', 'b'], 'B': ['c']}"},
        {"{'populations': {'A': 'a,b', 'B': 'c'}}", "populations", "{'A': ['a', 'b'], 'B': ['c']}"},
        {"{'kind': 'tmrca', 'stride': 1e4}", "stride", "10000"},
        {"{'kind': 'tmrca', 'pairs': 'a.0:b.1,a.1:b.0'}", "pairs",
         "[['a.0', 'b.1'], ['a.1', 'b.0']]"},
        {"{'kind': 'tmrca', 'groups': 'A=a,B=b'}", "pairs", "'between'"},
        {"{'kind': 'tmrca', 'fit': 'j', 'mutation_rate': null}", "fit", "'j'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *spec = nullptr, *again = nullptr, *requested = load(cases[i][2]);
        error_info_t error;
        assert_ok(parse(&spec, cases[i][0], &error), &error);
        if (!json_equal(spec_get(spec, cases[i][1]), requested))
            fail_msg("%s is misread", cases[i][0]);
        assert_ok(spec_parse(&again, spec, &error), &error);
        assert_true(json_equal(again, spec));
        json_decref(requested);
        json_decref(again);
        json_decref(spec);
    }
}

TEST(a_refusal_names_the_field_and_the_cause)
{
    static const char *const cases[][3] = {
        {"{'mutation_rate': null}", "mutation_rate", "is required"},
        {"{'mutation_rate': 5e-10}", "mutation_rate", "per year"},
        {"{'mutation_rate': 1e-9, 'generation_time': 25}", "mutation_rate", "would be 2.5e-08"},
        {"{'mutation_rate': 1.25e8}", "mutation_rate", "minus sign"},
        {"{'mutation_rate': 1.25}", "mutation_rate", "outside the range"},
        {"{'mutation_rate': 0}", "mutation_rate", "outside the range"},
        {"{'mutation_rate': '1,25e-8'}", "mutation_rate", "not a plain number"},
        {"{'mutation_rate': '1.25x10^-8'}", "mutation_rate", "not a plain number"},
        {"{'mutation_rate': 'nan'}", "mutation_rate", "not a plain number"},
        {"{'mutation_rate': true}", "mutation_rate", "expected a number"},
        {"{'recombination_rate': 1.2}", "recombination_rate", "1 cM/Mb is 1e-8"},
        {"{'datasets': []}", "datasets", "at least one"},
        {"{'samples': []}", "samples", "0 items"},
        {"{'mutationRate': 1}", "mutationRate", "did you mean mutation_rate?"},
        {"{'mu': 1}", "mu", "did you mean mutation_rate?"},
        {"{'dataset': 1}", "dataset", "did you mean datasets?"},
        {"{'histroy': 1}", "histroy", "did you mean history?"},
        {"{'mask': 1}", "mask", "regions to keep"},
        {"{'history': 'smooth'}", "history", "auto|gp|piecewise|spline"},
        {"{'stride': 100}", "stride", "does not apply to fit"},
        {"{'seed': 1.5}", "seed", "whole number"},
        {"{'screen': 'maybe'}", "screen", "true or false"},
        {"{'epoch_edges': '1,500,2,500'}", "epoch_edges", "youngest first"},
        {"{'epoch_edges': [10], 'history': 'gp'}", "epoch_edges", "piecewise"},
        {"{'compare_times': [10]}", "compare_times", "at least two"},
        {"{'populations': 'a,b'}", "populations", "A=s0,s1,B=s2,s3"},
        {"{'kind': 'tmrca', 'groups': 'A=a,b'}", "groups", "two named lists"},
        {"{'group_by': 'site'}", "group_by", "needs a sample_sheet"},
        {"{'populations': 'A=a,A=b'}", "populations", "twice"},
        {"{'populations': 'A=a,b,B=b'}", "populations", "b is in two lists"},
        {"{'kind': 'tmrca', 'pairs': 'a.0,b.0'}", "pairs", "each pair is two"},
        {"{'kind': 'tmrca', 'pairs': 'between'}", "pairs", "needs groups"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *spec = nullptr;
        error_info_t error;
        assert_refused(parse(&spec, cases[i][0], &error), ERR_INPUT, &error, cases[i][2]);
        assert_string_equal(error.field, cases[i][1]);
        assert_memory_equal(error.message, error.field, strlen(error.field));
        assert_null(spec);
    }
}

TEST(every_file_that_a_spec_names_is_listed)
{
    json_t *spec = nullptr;
    error_info_t error;
    assert_ok(parse(&spec,
                    "{'kind': 'genealogy', 'name': 'n', 'samples': 's', 'include_mask': 'i', "
                    "'exclude_mask': 'e', 'sample_exclude_mask': 's=m', 'genetic_map': 'g', "
                    "'fit': 'j'}",
                    &error),
              &error);
    json_t *listed = json_pack("[oo]", spec_list_datasets(spec), spec_list_jobs(spec));
    json_t *requested = load("[['d', 'i', 'e', 'm', 'g'], ['j']]");
    assert_true(json_equal(listed, requested));
    json_decref(requested);
    json_decref(listed);
    json_decref(spec);
}

/* One row of the table: it is the only one of its name, and no value makes it misbehave. */
static void try_option(const option_t *option, rng_t *rng)
{
    static const char alphabet[] = "ab01.,:=; -e*\n";
    assert_ptr_equal(option_find(option->name, nullptr), option);
    for (size_t round = 0; round < 300; round++) {
        char text[12] = "";
        for (size_t i = rng_below(rng, sizeof text); i-- > 0;)
            text[i] = alphabet[rng_below(rng, sizeof alphabet - 1)];
        static const char *const shapes[] = {"s", "[s]", "[[s]]", "{sn}", "[{s[]}]"};
        json_t *value = json_pack(shapes[round % COUNT_OF(shapes)], text), *once = nullptr,
               *twice = nullptr;
        error_info_t error;
        status_t status = option->type->parse(option, value, &once, &error);
        assert_in_range(status, STATUS_OK, ERR_INPUT);
        if (status == STATUS_OK) {
            assert_ok(option->type->parse(option, once, &twice, &error), &error);
            assert_true(json_equal(once, twice));
        }
        json_decref(twice);
        json_decref(once);
        json_decref(value);
    }
}

TEST(any_value_is_refused_or_reaches_a_canonical_form)
{
    rng_t rng = rng_stream(1, 0);
    for (const option_group_t *group = option_groups; group->title != nullptr; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++)
            try_option(option, &rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_understood_as_people_type_them),
        cmocka_unit_test(a_refusal_names_the_field_and_the_cause),
        cmocka_unit_test(every_file_that_a_spec_names_is_listed),
        cmocka_unit_test(any_value_is_refused_or_reaches_a_canonical_form),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
