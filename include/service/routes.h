/* The one table of what the service answers, and to whom. schemas/openapi.json describes it. */
#pragma once

#include "service/request.h"
#include "store/catalogue.h"

typedef enum {
    ACCESS_PUBLIC,
    ACCESS_USER,
    ACCESS_READER, /* of the item {id}: its owner, an administrator, or anyone once it is shared */
    ACCESS_OWNER,  /* of the item {id}, or an administrator */
    ACCESS_SELF,   /* the {user} named, or an administrator */
    ACCESS_ADMIN,
} access_t;

typedef enum { BODY_NONE, BODY_JSON, BODY_FILE } body_t;

typedef struct route {
    const char *method, *path;
    status_t (*handle)(request_t *request);
    access_t access;
    body_t body;
    const catalogue_t *catalogue;
    const char *query; /* the parameters that it takes, with spaces between; nullptr for none */
} route_t;

/* Ends with an entry whose method is nullptr. */
extern const route_t routes[];

/* Sets the request's route, and the parameters in its path. Refuses with 404 or 405. */
status_t routes_match(request_t *request);

/* Refuses a query parameter that the route does not take: ignoring it could give a wrong answer. */
status_t routes_check_query(request_t *request);

/* The methods that a path has, with commas between. */
void routes_list_methods(const char *path, char *methods, size_t size);
