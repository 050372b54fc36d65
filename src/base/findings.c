#include "base/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void push_finding(findings_t *self, const finding_t *finding)
{
    if (array_reserve(&self->item, &self->capacity, self->count + 1))
        self->item[self->count++] = *finding;
    else
        self->failed = true;
}

void findings_add(findings_t *self, const char *code, const char *format, ...)
{
    if (self == nullptr)
        return;
    finding_t finding = {};
    snprintf(finding.code, sizeof finding.code, "%s", code);
    va_list args;
    va_start(args, format);
    text_format(finding.message, sizeof finding.message, format, args);
    va_end(args);
    for (size_t i = 0; i < self->count; i++)
        if (self->item[i].population == nullptr &&
            strcmp(self->item[i].message, finding.message) == 0)
            return;
    push_finding(self, &finding);
}

void findings_append(findings_t *self, const findings_t *source, const char *population)
{
    self->failed |= source->failed;
    for (size_t i = 0; i < source->count; i++) {
        finding_t finding = source->item[i];
        if (population != nullptr)
            finding.population = population;
        push_finding(self, &finding);
    }
}

void findings_free(findings_t *self)
{
    free(self->item);
    *self = (findings_t){};
}
