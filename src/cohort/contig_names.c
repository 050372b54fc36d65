/* What a contig's name says about its inheritance. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cohort/sex_chromosomes.h"

static const char SEPARATORS[] = "_.-";

static const struct {
    const char *name;
    char kind;
} NAMED_CONTIGS[] = {
    {"X", 'X'},    {"XY", 'X'},   {"Y", 'Y'},           {"Z", 'Z'},
    {"W", 'W'},    {"M", 'O'},    {"MT", 'O'},          {"Pt", 'O'},
    {"Cp", 'O'},   {"Mito", 'O'}, {"MtDNA", 'O'},       {"Pltd", 'O'},
    {"PAR1", 'X'}, {"PAR2", 'X'}, {"chloroplast", 'O'}, {"mitochondrion", 'O'},
};

/* RefSeq's accessions of the human X, Y and mitochondrion. */
static const struct {
    const char *prefix;
    char kind;
} ACCESSIONS[] = {{"NC_000023.", 'X'}, {"NC_000024.", 'Y'}, {"NC_012920.", 'O'}};

static size_t measure_prefix(const char *token)
{
    static const char *const prefixes[] = {"chromosome", "chrom", "chr", "LG"};
    for (size_t k = 0; k < COUNT_OF(prefixes); k++)
        if (strncasecmp(token, prefixes[k], strlen(prefixes[k])) == 0)
            return strlen(prefixes[k]);
    return 0;
}

/* Whether a chromosome's name may go on so: "chrX_KI270880v1_alt", "SUPER_Z_unloc_1". */
static bool is_fragment_suffix(const char *suffix)
{
    static const char *const words[] = {"random", "alt", "fix", "unloc", "genome"};
    for (size_t k = 0; *suffix != '\0' && k < COUNT_OF(words); k++)
        if (strcasestr(suffix, words[k]) != nullptr)
            return true;
    return *suffix == '\0';
}

static bool has_sibling(const cohort_builder_t *self, const char *name, const char *letter,
                        const char *replacement)
{
    char sibling[MAX_NAME_BYTES + 2];
    snprintf(sibling, sizeof sibling, "%.*s%s%s", (int)(letter - name), name, replacement,
             letter + 1);
    return sources_find_contig(self, sibling) != NAME_NONE;
}

/* A Roman ten, or a letter of an alphabetical series. */
static bool is_ordinal(const cohort_builder_t *self, const char *name, const char *letter)
{
    return (*letter == 'X' && has_sibling(self, name, letter, "IX")) ||
           (has_sibling(self, name, letter, "T") && has_sibling(self, name, letter, "S"));
}

char classify_contig_name(const cohort_builder_t *self, const char *name)
{
    for (size_t k = 0; name[0] == 'N' && k < COUNT_OF(ACCESSIONS); k++)
        if (strncmp(name, ACCESSIONS[k].prefix, strlen(ACCESSIONS[k].prefix)) == 0)
            return ACCESSIONS[k].kind;
    for (const char *token = name; *token != '\0'; token += strspn(token, SEPARATORS)) {
        token += measure_prefix(token);
        size_t length = strcspn(token, SEPARATORS);
        for (size_t k = 0; *token > '9' && k < COUNT_OF(NAMED_CONTIGS); k++) {
            const char *candidate = NAMED_CONTIGS[k].name;
            if ((*token | ' ') == (*candidate | ' ') && strlen(candidate) == length &&
                strncasecmp(token, candidate, length) == 0 && is_fragment_suffix(token + length))
                return length == 1 && is_ordinal(self, name, token) ? 0 : NAMED_CONTIGS[k].kind;
        }
        token += length;
    }
    return 0;
}

bool may_be_plink_sex_code(const cohort_builder_t *self, const char *name)
{
    static constexpr unsigned long CODE_COUNT = 4;
    char *end, higher[24];
    unsigned long number = strtoul(names_plain_contig(name), &end, 10);
    snprintf(higher, sizeof higher, "%lu", number + CODE_COUNT);
    return *end == '\0' && number > CODE_COUNT && sources_find_contig(self, higher) == NAME_NONE;
}
