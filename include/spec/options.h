/* The table of job options. Validation, flags, --help, the JSON Schema, the reference page and the
 * dashboard's form all come from it. */
#pragma once

#include <jansson.h>

#include "base/status.h"
#include "spec/kinds.h"

typedef struct option_row option_t;

typedef struct {
    /* Gives a new reference to the value in its canonical form. Every type also reads the text
     * that a command line would give it. */
    status_t (*parse)(const option_t *option, const json_t *value, json_t **parsed,
                      error_info_t *error);
    json_t *(*schema)(const option_t *option); /* of the canonical form; a new reference */
    const char *placeholder;                   /* nullptr to list the choices */
    bool several;                              /* a repeated flag adds to it */
} option_type_t;

extern const option_type_t option_number, option_integer, option_flag, option_choice, option_string;
extern const option_type_t option_names;         /* distinct strings */
extern const option_type_t option_times;         /* increasing numbers */
extern const option_type_t option_region;        /* a string, or several joined by commas */
extern const option_type_t option_sample_names;  /* {sample: string} */
extern const option_type_t option_sample_rates;  /* {sample or "*": number} */
extern const option_type_t option_sample_groups; /* {name: [sample], ...}, disjoint */
extern const option_type_t option_two_groups;    /* {name: [sample], name: [sample]} */
extern const option_type_t option_pairs;         /* a choice, or [[haplotype, haplotype]] */

/* What an option's strings refer to. */
typedef enum {
    INPUT_PLAIN,
    INPUT_GENOTYPES,
    INPUT_MASK,
    INPUT_SHEET,
    INPUT_MAP,
    INPUT_JOB,
    INPUT_SAMPLES,
    INPUT_SHEET_COLUMN,
} option_input_t;

struct option_row {
    const char *name;
    const option_type_t *type;
    const char *title;
    const char *help;
    const char *preset;         /* the default, as a user would type it; or nullptr */
    double min, max;            /* of a number, or of each number within; both allowed */
    size_t max_items;           /* of a list of times */
    const char *const *choices; /* ends with nullptr */
    option_input_t input;
    const char *guesses; /* what people call it instead, with spaces between: for "did you mean" */

    /* Checks the value against the other options, once all are read; may be nullptr. It may set an
     * option that the request left out, and is called only if the request has this one. */
    status_t (*check)(json_t *spec, error_info_t *error);
};

typedef struct {
    const char *title;
    unsigned uses;           /* FOR_... */
    const option_t *options; /* ends with a nullptr name */
} option_group_t;

extern const option_group_t option_groups[]; /* ends with a nullptr title */

/* nullptr if there is none. `group` may be nullptr. */
const option_t *option_find(const char *name, const option_group_t **group);

/* The option whose name is most like `name`, or nullptr if none is close. */
const option_t *option_find_nearest(const char *name);

/* The default in its canonical form; a new reference. The option must have one. */
json_t *option_parse_preset(const option_t *option);

/* False of the two that a command line gives otherwise: the kind, and the genotypes. */
bool option_is_flag(const option_t *option);

/* What the value looks like as text: "N", "FILE,..." or "exact|flow". */
void option_format_placeholder(const option_t *option, char *out, size_t size);

/* Refuses with a message that starts with the option's name. */
#define reject_option(error, name, ...)                                                            \
    (error_info_set(error, name, __VA_ARGS__),                                                     \
     set_field_error(error, ERR_INPUT, name, "%s: %s", name, (error)->message))
