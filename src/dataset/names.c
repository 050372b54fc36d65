#include "dataset/names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <htslib/khash.h>

#include "base/rng.h"

/* khash's own string hash collides often on numbered names such as scaffold_12345. */
static khint_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name != '\0'; name++)
        hash = hash * 257 + (unsigned char)*name;
    return (khint_t)rng_mix(hash);
}

/* NOLINTNEXTLINE: the library's macro */
KHASH_INIT(name, char *, uint32_t, 1, hash_name, kh_str_hash_equal)

bool names_set(names_t *self, const char *name, uint32_t number)
{
    if (self->table == nullptr)
        self->table = kh_init(name);
    khash_t(name) *table = self->table;
    char *copy = table != nullptr ? strdup(name) : nullptr;
    int outcome = -1; /* 0 if the name was present */
    khint_t slot = copy != nullptr ? kh_put(name, table, copy, &outcome) : 0;
    if (outcome <= 0)
        free(copy);
    if (outcome >= 0)
        kh_value(table, slot) = number;
    return outcome >= 0; /* NOLINT(clang-analyzer-unix.Malloc): the table owns the copy */
}

uint32_t names_find(const names_t *self, const char *name)
{
    const khash_t(name) *table = self->table;
    if (table == nullptr)
        return NAME_NONE;
    khint_t slot = kh_get(name, table, (char *)name);
    return slot != kh_end(table) ? kh_value(table, slot) : NAME_NONE;
}

const char *names_plain_contig(const char *name)
{
    if (strncasecmp(name, "chr", 3) == 0 && name[3] != '\0')
        name += 3;
    return strcasecmp(name, "M") == 0 || strcasecmp(name, "MT") == 0 ? "MT" : name;
}

void names_free(names_t *self)
{
    khash_t(name) *table = self->table;
    for (khint_t slot = 0; table != nullptr && slot < kh_end(table); slot++)
        if (kh_exist(table, slot))
            free(kh_key(table, slot));
    kh_destroy(name, table);
    self->table = nullptr;
}
