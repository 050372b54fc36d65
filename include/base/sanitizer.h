/* Whether this build has a sanitizer that replaces the allocator and maps terabytes of shadow. */
#pragma once

#define SANITIZER_ENABLED 0
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#undef SANITIZER_ENABLED
#define SANITIZER_ENABLED 1
#endif
