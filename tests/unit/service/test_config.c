#include "service/config.h"

#include "service/listener.h"
#include "support/check.h"

static error_info_t error;
static config_t config;

static int set_defaults(void **state)
{
    (void)state;
    return config_init(&config, &error) != STATUS_OK ||
           config_set(&config, "state", "state", &error) != STATUS_OK;
}

static int free_config(void **state)
{
    (void)state;
    config_free(&config);
    return 0;
}

TEST(sizes_accept_common_suffixes)
{
    const char *forms[] = {"1536M", "1.5G", "1.5 GB", "1.5GiB", "1.5g", "1610612736"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_ok(config_set(&config, "max_upload", forms[i], &error), &error);
        assert_int_equal(config.max_upload_bytes, 3ULL << 29);
    }
    assert_string_equal(config_format_size(3ULL << 29).text, "1.5G");
    assert_string_equal(config_format_size(1000).text, "1000 bytes");
}

TEST(bad_values_are_refused_by_name)
{
    const char *cases[][2] = {{"max_upload", "1,5G"}, {"max_upload", "-1"}, {"max_upload", "G"},
                              {"max_upload", "nan"},  {"workers", "0"},     {"workers", "-2"},
                              {"workers", "2.5"},     {"behind_proxy", ""}, {"wrokers", "2"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(config_set(&config, cases[i][0], cases[i][1], &error), ERR_INPUT, &error,
                       cases[i][0]);
}

TEST(the_public_url_becomes_an_origin)
{
    assert_ok(config_set(&config, "public_url", "HTTPS://Genomes.Example.org:443/", &error),
              &error);
    assert_ok(config_finish(&config, &error), &error);
    assert_string_equal(config.public_url, "https://genomes.example.org");
    assert_ok(config_set(&config, "public_url", "https://example.org/genomes", &error), &error);
    assert_refused(config_finish(&config, &error), ERR_INPUT, &error, "no path");
}

TEST(a_proxy_must_have_an_https_address)
{
    assert_ok(config_set(&config, "behind_proxy", "yes", &error), &error);
    assert_refused(config_finish(&config, &error), ERR_INPUT, &error, "public_url");
    assert_ok(config_set(&config, "public_url", "http://example.org", &error), &error);
    assert_refused(config_finish(&config, &error), ERR_INPUT, &error, "https");
}

TEST(authority_splits_into_host_and_port)
{
    const char *cases[][3] = {{"localhost:80", "localhost", "80"},
                              {"localhost", "localhost", ""},
                              {"[::1]:80", "::1", "80"},
                              {"[::1]", "::1", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        authority_t authority = authority_split(cases[i][0]);
        assert_string_equal(authority.host, cases[i][1]);
        assert_string_equal(authority.port, cases[i][2]);
    }
}

#define CONFIG_TEST(name) cmocka_unit_test_setup_teardown(name, set_defaults, free_config)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONFIG_TEST(sizes_accept_common_suffixes),
        CONFIG_TEST(bad_values_are_refused_by_name),
        CONFIG_TEST(the_public_url_becomes_an_origin),
        CONFIG_TEST(a_proxy_must_have_an_https_address),
        cmocka_unit_test(authority_splits_into_host_and_port),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
