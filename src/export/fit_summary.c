#include "export/fit_summary.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static constexpr size_t MAX_LINE_BYTES = 256;

static const struct {
    const char *key, *label, *unit;
    double factor;
} ESTIMATES[] = {
    {"false_heterozygote_rate", "False heterozygotes", " per Mb", 1e6},
    {"multinucleotide_fraction", "Multinucleotide mutations", "% of sites", 100},
    {"collapsed_repeat_fraction", "Collapsed repeats", "% of bases", 100},
    {"uncallable_fraction", "Uncallable and not masked", "% of bases", 100},
};

/* The line may come from a user's file, so its control characters are replaced. */
static void append_line(char *text, size_t capacity, char *line)
{
    text_sanitise(line);
    size_t length = strlen(text);
    snprintf(text + length, capacity - length, "%s\n", line);
}

void format_fit_summary(char *text, size_t capacity, const json_t *owner)
{
    char line[MAX_LINE_BYTES];
    text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(ESTIMATES); i++) {
        json_t *estimate = json_object_get(json_object_get(owner, "observation"), ESTIMATES[i].key);
        double median, lower, upper, factor = ESTIMATES[i].factor;
        if (json_unpack(estimate, "{sF sF sF}", "median", &median, "lower", &lower, "upper",
                        &upper) != 0 ||
            upper == 0)
            continue;
        snprintf(line, sizeof line, "%s: %.3g%s (95%% interval %.3g to %.3g).", ESTIMATES[i].label,
                 factor * median, ESTIMATES[i].unit, factor * lower, factor * upper);
        append_line(text, capacity, line);
    }
    const char *verdict, *message;
    if (json_unpack(json_object_get(owner, "fit"), "{s{ss ss}}", "goodness_of_fit", "verdict",
                    &verdict, "message", &message) != 0)
        return;
    snprintf(line, sizeof line, "Goodness of fit: %.8s. %.200s", verdict, message);
    append_line(text, capacity, line);
}
