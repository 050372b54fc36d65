/* Who is calling, from where, and whether they may. */
#pragma once

#include "service/request.h"

/* Refuses a Host that is not ours, which is how DNS rebinding looks, and another site's Origin. */
status_t access_check_site(request_t *request);

/* Whether the Authorization header is a bearer token, and not, say, a proxy's Basic credentials. */
bool access_has_token(const request_t *request);

/* Sets `caller` from the bearer token, or else the session cookie; to nobody if that is invalid. */
status_t access_identify(request_t *request);

/* Applies the route's rule, and loads the `item` that it is about. */
status_t access_authorise(request_t *request);

/* For a request that has been open for a while: fails as a new one would, if its credential has
 * since been revoked. */
status_t access_recheck(request_t *request);

/* Whether the browser reaches us over TLS, ours or a proxy's. */
bool access_is_secure(const request_t *request);
