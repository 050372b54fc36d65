#include "service/config.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/parallel.h"

static constexpr int POOL_WORKERS = 8;
static constexpr int SLURM_WORKERS = 32;

static const char size_units[] = "KMGT";

#define AT(member) offsetof(config_t, member)

const setting_t config_settings[] = {
    {"state", SETTING_TEXT, AT(state), .help = "The directory that holds everything stored."},
    {"listen", SETTING_TEXT, AT(listen), "127.0.0.1:8470",
     .help = "ADDRESS:PORT; port 0 takes a free one."},
    {"workers", SETTING_COUNT, AT(workers), nullptr, 1, 1024,
     "Jobs run at once; by default the cores, up to 8, or 32 with Slurm."},
    {"worker_nice", SETTING_COUNT, AT(worker_nice), "5", 0, 19,
     "How far jobs yield the processor to requests."},
    {"tls_certificate", SETTING_TEXT, AT(tls_certificate), .help = "A PEM certificate chain."},
    {"tls_key", SETTING_TEXT, AT(tls_key), .help = "Its private key."},
    {"public_url", SETTING_TEXT, AT(public_url),
     .help = "The address that users type, such as https://genomes.example.org."},
    {"behind_proxy", SETTING_SWITCH, AT(behind_proxy), "false",
     .help = "A proxy at public_url provides TLS."},
    {"idle_timeout", SETTING_COUNT, AT(idle_timeout_s), "60", 1, 86400,
     "Seconds after which a silent connection is closed."},
    {"header_timeout", SETTING_COUNT, AT(header_timeout_s), "10", 1, 3600,
     "Seconds in which a new connection must send its request's headers."},
    {"max_connections_per_address", SETTING_COUNT, AT(max_connections_per_address), "250", 1,
     100000, "Connections from one address that have no authenticated request."},
    {"max_requests_per_user", SETTING_COUNT, AT(max_requests_per_user), "128", 1, 100000,
     "One user's open waits, event streams and downloads; and as many other requests."},
    {"max_upload", SETTING_SIZE, AT(max_upload_bytes), "20G", .help = "The largest upload."},
    {"max_decompressed", SETTING_SIZE, AT(max_decompressed_bytes), "2T",
     .help = "The most that an upload may decompress to."},
    {"max_disk_per_user", SETTING_SIZE, AT(max_disk_bytes), "200G",
     .help = "The disk that one user's datasets and results may take."},
    {"max_queued_jobs", SETTING_COUNT, AT(max_queued_jobs), "1000", 1, 100000,
     "The jobs that one user may have waiting."},
    {"max_job_memory", SETTING_SIZE, AT(max_job_memory_bytes),
     .help = "The memory that a job may allocate; by default half the machine's."},
    {"max_job_seconds", SETTING_COUNT, AT(max_job_seconds), "604800", 0, INT32_MAX,
     "Wall time after which a running job fails; 0 for no limit."},
    {"executor", SETTING_TEXT, AT(executor), "pool", .help = "Where jobs run: pool or slurm."},
    {"slurm_directory", SETTING_TEXT, AT(slurm_directory),
     .help = "A directory for this service alone, at the same path on every node."},
    {"slurm_program", SETTING_TEXT, AT(slurm_program),
     .help = "This program's path on the nodes; by default its path here."},
    {"slurm_options", SETTING_FLAGS, AT(slurm_options),
     .help = "More arguments for sbatch, with spaces between."},
    {"slurm_retries", SETTING_COUNT, AT(slurm_retries), "2", 0, 100,
     "How often a job that Slurm loses is submitted again."},
    {"slurm_timeout", SETTING_COUNT, AT(slurm_timeout_s), "1800", 1, INT32_MAX,
     "Seconds for which Slurm's commands may keep failing before the job fails."},
    {},
};

static status_t parse_switch(bool *out, const char *key, const char *text, error_info_t *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = i % 2 == 1;
            return STATUS_OK;
        }
    }
    return set_error(error, ERR_INPUT, "%s must be true or false, not \"%s\"", key, text);
}

static status_t parse_count(uint64_t *out, const setting_t *setting, const char *text,
                            error_info_t *error)
{
    char *end = nullptr;
    *out = strtoull(text, &end, 10);
    if (end == text || *end != '\0' || *out < setting->minimum || *out > setting->maximum)
        return set_error(error, ERR_INPUT,
                         "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                         setting->key, setting->minimum, setting->maximum, text);
    return STATUS_OK;
}

static status_t parse_size(uint64_t *out, const char *key, const char *text, error_info_t *error)
{
    char *end = nullptr;
    double bytes = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end == '\0' ? nullptr : strchr(size_units, toupper((unsigned char)*end));
    if (unit != nullptr) {
        bytes *= (double)(1ULL << (10 * (unit - size_units + 1)));
        end += end[1] == 'i' ? 2 : 1;
    }
    if ((*end != '\0' && strcasecmp(end, "B") != 0) || !(bytes >= 1 && bytes < 0x1p62))
        return set_error(error, ERR_INPUT, "%s must be a size such as 500M or 20G, not \"%s\"", key,
                         text);
    *out = (uint64_t)bytes;
    return STATUS_OK;
}

size_text_t config_format_size(uint64_t bytes)
{
    size_text_t size;
    snprintf(size.text, sizeof size.text, "%" PRIu64 " bytes", bytes);
    for (size_t i = 0; i < strlen(size_units) && bytes >> (10 * (i + 1)) > 0; i++)
        snprintf(size.text, sizeof size.text, "%.4g%c",
                 (double)bytes / (double)(1ULL << (10 * (i + 1))), size_units[i]);
    return size;
}

status_t config_set(config_t *self, const char *key, const char *value, error_info_t *error)
{
    const setting_t *setting = config_settings;
    while (setting->key != nullptr && strcmp(setting->key, key) != 0)
        setting++;
    if (setting->key == nullptr)
        return set_error(error, ERR_INPUT,
                         "there is no setting \"%s\": see escapement serve --help", key);
    void *member = (char *)self + setting->offset;
    switch (setting->type) {
    case SETTING_SWITCH:
        return parse_switch(member, key, value, error);
    case SETTING_COUNT:
        return parse_count(member, setting, value, error);
    case SETTING_SIZE:
        return parse_size(member, key, value, error);
    default:
        *(const char **)member =
            value[0] == '\0' ? setting->default_value : arena_string(&self->strings, value);
        return self->strings.failed ? set_memory_error(error) : STATUS_OK;
    }
}

status_t config_init(config_t *self, error_info_t *error)
{
    *self = (config_t){};
    for (const setting_t *setting = config_settings; setting->key != nullptr; setting++)
        if (setting->default_value != nullptr)
            TRY(config_set(self, setting->key, setting->default_value, error));
    return STATUS_OK;
}

void config_free(config_t *self)
{
    arena_free(&self->strings);
}

/* Rewrites it as a browser sends an origin: in lower case, with no path and no default port. */
static status_t normalise_url(char *url, error_info_t *error)
{
    for (char *c = url; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    bool secure = strncmp(url, "https://", 8) == 0;
    char *host = secure ? url + 8 : strncmp(url, "http://", 7) == 0 ? url + 7 : nullptr;
    size_t length = host == nullptr ? 0 : strcspn(host, "/?# ");
    if (length == 0 || (host[length] != '\0' && strcmp(host + length, "/") != 0))
        return set_error(error, ERR_INPUT,
                         "public_url must be like https://HOST[:PORT], with no path");
    host[length] = '\0';
    char *port = strrchr(host, ':');
    if (port != nullptr && strcmp(port, secure ? ":443" : ":80") == 0)
        *port = '\0';
    return STATUS_OK;
}

status_t config_finish(config_t *self, error_info_t *error)
{
    if (self->state == nullptr)
        return set_error(error, ERR_INPUT,
                         "name the state directory, with --state DIR or --config FILE");
    if ((self->tls_certificate == nullptr) != (self->tls_key == nullptr))
        return set_error(error, ERR_INPUT, "tls_certificate and tls_key must be set together");
    if (self->public_url != nullptr)
        TRY(normalise_url((char *)self->public_url, error));
    if (self->behind_proxy && (self->public_url == nullptr || self->public_url[4] != 's'))
        return set_error(error, ERR_INPUT,
                         "behind_proxy needs public_url, the proxy's https address");
    if (self->workers == 0)
        self->workers = strcmp(self->executor, "slurm") == 0
                            ? SLURM_WORKERS
                            : min_size(parallel_count_cores(), POOL_WORKERS);
    if (self->max_job_memory_bytes == 0)
        self->max_job_memory_bytes =
            (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2;
    return STATUS_OK;
}
