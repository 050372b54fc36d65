/* A result's observation model and goodness of fit, as lines of text. */
#pragma once

#include <jansson.h>

/* `owner` is a result or one of its populations. The text is empty if it has neither member. */
void format_fit_summary(char *text, size_t capacity, const json_t *owner);
