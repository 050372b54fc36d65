/* The log: one line an event, on standard error. */
#pragma once

/* Users' text cannot break the line. Never pass a secret, a URL as requested, or a header. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
