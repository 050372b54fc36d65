/* The table of routes and the OpenAPI document say the same. */
#include "service/routes.h"

#include <ctype.h>

#include "service/assets.h"
#include "support/check.h"

static json_t *document;

static int load_document(void **state)
{
    (void)state;
    const asset_t *asset = asset_find("/openapi.json");
    document = json_loadb(asset->data, asset->size, JSON_REJECT_DUPLICATES, nullptr);
    return document == nullptr;
}

static int release_document(void **state)
{
    (void)state;
    json_decref(document);
    return 0;
}

static const json_t *find_operation(const route_t *route)
{
    char method[8] = "";
    for (size_t i = 0; route->method[i] != '\0'; i++)
        method[i] = (char)tolower(route->method[i]);
    const json_t *operation =
        json_object_get(json_object_get(json_object_get(document, "paths"), route->path), method);
    if (operation == nullptr)
        fail_msg("%s %s is not documented", route->method, route->path);
    return operation;
}

TEST(each_route_is_an_operation_and_there_are_no_others)
{
    size_t route_count = 0, operation_count = 0;
    for (; routes[route_count].method != nullptr; route_count++)
        find_operation(&routes[route_count]);
    const char *path = nullptr;
    json_t *methods = nullptr;
    json_object_foreach (json_object_get(document, "paths"), path, methods)
        operation_count += json_object_size(methods);
    assert_int_equal(route_count, operation_count);
}

TEST(routes_and_openapi_agree_on_bodies_and_security)
{
    for (const route_t *route = routes; route->method != nullptr; route++) {
        const json_t *operation = find_operation(route);
        bool public = route->access == ACCESS_PUBLIC;
        assert_int_equal(json_object_get(operation, "security") != nullptr, public);
        assert_int_equal(strncmp(route->path, "/v1/", 4) != 0, public);
        assert_int_equal(json_object_get(operation, "requestBody") != nullptr,
                         route->body != BODY_NONE);
    }
}

static const json_t *resolve_reference(const json_t *parameter)
{
    const char *reference = row_get_text(parameter, "$ref");
    if (reference == nullptr)
        return parameter;
    return json_object_get(json_object_get(json_object_get(document, "components"), "parameters"),
                           strrchr(reference, '/') + 1);
}

TEST(routes_and_openapi_agree_on_query_parameters)
{
    for (const route_t *route = routes; route->method != nullptr; route++) {
        const json_t *parameters = json_object_get(find_operation(route), "parameters");
        char documented[128] = "";
        size_t length = 0;
        for (size_t i = 0; i < json_array_size(parameters); i++) {
            const json_t *parameter = resolve_reference(json_array_get(parameters, i));
            if (strcmp(row_get_text(parameter, "in"), "query") == 0)
                length += (size_t)snprintf(documented + length, sizeof documented - length, "%s%s",
                                           length > 0 ? " " : "", row_get_text(parameter, "name"));
        }
        assert_string_equal(documented, route->query != nullptr ? route->query : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_route_is_an_operation_and_there_are_no_others),
        cmocka_unit_test(routes_and_openapi_agree_on_bodies_and_security),
        cmocka_unit_test(routes_and_openapi_agree_on_query_parameters),
    };
    return cmocka_run_group_tests(tests, load_document, release_document);
}
