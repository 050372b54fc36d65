#include "service/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/jobs.h"

static const double bucket_s[METRICS_BUCKETS] = {0.001, 0.01, 0.1, 1, 10, 100};

void metrics_count_reply(metrics_t *self, unsigned code, double seconds)
{
    size_t bucket = 0;
    while (bucket < METRICS_BUCKETS && seconds > bucket_s[bucket])
        bucket++;
    self->replies[code]++;
    self->durations[bucket]++;
    self->total_us += (uint64_t)llround(1e6 * seconds);
}

static void write_declaration(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_value(FILE *out, const char *name, const char *type, const char *help,
                        uint64_t value)
{
    write_declaration(out, name, type, help);
    fprintf(out, "%s %" PRIu64 "\n", name, value);
}

static void write_replies(metrics_t *self, FILE *out)
{
    const char *name = "escapement_http_replies_total";
    write_declaration(out, name, "counter", "Replies, by status code.");
    for (size_t code = 0; code < METRICS_CODES; code++)
        if (self->replies[code] > 0)
            fprintf(out, "%s{code=\"%zu\"} %" PRIu64 "\n", name, code,
                    (uint64_t)self->replies[code]);

    name = "escapement_http_reply_seconds";
    write_declaration(out, name, "histogram",
                      "Time to the start of a reply, uploads and waits included.");
    uint64_t count = 0;
    for (size_t i = 0; i < METRICS_BUCKETS; i++) {
        count += self->durations[i];
        fprintf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bucket_s[i], count);
    }
    count += self->durations[METRICS_BUCKETS];
    fprintf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(out, "%s_sum %.6f\n", name, 1e-6 * (double)self->total_us);
    fprintf(out, "%s_count %" PRIu64 "\n", name, count);
}

static uint64_t get_resident_bytes(void)
{
    char *text = nullptr;
    if (files_read("/proc/self/statm", &text, &(error_info_t){}) != STATUS_OK)
        return 0;
    uint64_t pages = strtoull(text + strcspn(text, " "), nullptr, 10);
    free(text);
    return pages * (uint64_t)getpagesize();
}

status_t metrics_write(metrics_t *self, store_t *store, uint64_t workers, FILE *out,
                       error_info_t *error)
{
    json_t *counts = nullptr;
    TRY(jobs_count(store, &counts, error));
    write_declaration(out, "escapement_jobs", "gauge", "Stored jobs, by state.");
    for (size_t i = 0; i < json_array_size(counts); i++) {
        const json_t *row = json_array_get(counts, i);
        fprintf(out, "escapement_jobs{state=\"%s\"} %" PRId64 "\n", row_get_text(row, "state"),
                row_get_integer(row, "count"));
    }
    json_decref(counts);
    write_value(out, "escapement_workers", "gauge", "Jobs that may run at once.", workers);
    write_value(out, "escapement_uploaded_bytes_total", "counter", "Bytes of uploads received.",
                self->uploaded_bytes);
    write_value(out, "escapement_disk_free_bytes", "gauge",
                "Free space on the state directory's disk.", store_get_free_bytes(store));
    write_value(out, "process_resident_memory_bytes", "gauge", "The daemon's resident memory.",
                get_resident_bytes());
    write_replies(self, out);
    return STATUS_OK;
}
