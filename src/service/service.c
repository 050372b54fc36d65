#include "service/service.h"

#include <inttypes.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#include "base/parallel.h"
#include "service/http.h"
#include "service/log.h"
#include "store/recovery.h"

static constexpr int SUPERVISION_INTERVAL_S = 1;
static constexpr int READER_SLOTS = 4; /* half of the database's read connections */

static sem_t stop_requested;

static void request_stop(int)
{
    sem_post(&stop_requested);
}

static void prepare_process(void)
{
    json_object_seed(0);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    sem_init(&stop_requested, 0, 0);
    struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, nullptr);
    sigaction(SIGINT, &stop, nullptr);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void announce_readiness(const service_t *self, const char *url_path)
{
    const config_t *config = self->config;
    log_line("listening on %s: version=%s state=%s executor=%s workers=%" PRIu64,
             self->listener.url, ESCAPEMENT_VERSION, self->store.directory.text, config->executor,
             config->workers);
    log_line("the administrator's token is in %s/" STORE_ADMIN_TOKEN, self->store.directory.text);
    char line[sizeof self->listener.url + 1];
    snprintf(line, sizeof line, "%s\n",
             config->public_url != nullptr ? config->public_url : self->listener.url);
    error_info_t error;
    if (files_write(url_path, line, &error) != STATUS_OK)
        log_line("%s", error.message); /* a full disk must not keep users from deleting things */
    sd_notify(false, "READY=1");
}

static status_t recover_store(store_t *store, error_info_t *error)
{
    recovery_report_t report;
    TRY(recovery_run(store, &report, error));
    if (report.quarantined_count > 0)
        log_line(
            "warning: moved %zu files that the database does not reference to %s/" STORE_QUARANTINE
            ". If the database has lost rows, restore it, and the next start moves them back",
            report.quarantined_count, store->directory.text);
    if (report.restored_count > 0)
        log_line("moved %zu files back from " STORE_QUARANTINE, report.restored_count);
    if (report.missing_count > 0)
        log_line("warning: %zu stored files are missing: `escapement verify` lists them",
                 report.missing_count);
    return STATUS_OK;
}

static status_t start_subsystems(service_t *self, error_info_t *error)
{
    TRY(users_bootstrap(&self->store, error));
    TRY(recover_store(&self->store, error));

    /* Browsers send a cookie to every port of a host, so each service needs its own name. */
    store_id_t service_id;
    TRY(users_get_service_id(&self->store, &service_id, error));
    snprintf(self->cookie_name, sizeof self->cookie_name, "escapement_session_%s", service_id.text);
    uploads_init(&self->uploads, &self->store, self->config);
    slots_init(&self->checkers, parallel_count_cores() + 1);
    slots_init(&self->readers, READER_SLOTS);
    TRY(scheduler_start(&self->scheduler, &self->store, self->config, error));
    TRY(connections_start(&self->connections, &self->store, self->config, error));
    return http_start(&self->http, self, error);
}

static void stop_subsystems(service_t *self)
{
    sd_notify(false, "STOPPING=1");
    http_reject_new_requests(self->http);
    scheduler_stop(self->scheduler);
    self->stopping = true;
    http_stop(self->http);
    connections_stop(self->connections);
    scheduler_free(self->scheduler);
}

/* The regular checkpoint means that losing the -wal file loses at most the last interval. */
static void supervise_until_stopped(service_t *self)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += SUPERVISION_INTERVAL_S;
        if (sem_timedwait(&stop_requested, &deadline) == 0)
            return;
        scheduler_supervise(self->scheduler);
        database_checkpoint(self->store.database);
    }
}

static status_t serve_requests(service_t *self, error_info_t *error)
{
    path_t url_path = path_join(self->store.directory.text, STORE_URL);
    files_remove(url_path.text);
    status_t status = listener_open(&self->listener, self->config, error);
    if (status == STATUS_OK)
        status = start_subsystems(self, error);
    if (status == STATUS_OK) {
        announce_readiness(self, url_path.text);
        supervise_until_stopped(self);
        log_line("stopping");
        files_remove(url_path.text);
    }
    stop_subsystems(self);
    listener_close(&self->listener);
    return status;
}

status_t service_run(const config_t *config, error_info_t *error)
{
    prepare_process();
    service_t self = {.config = config};
    status_t status = store_open(&self.store, config->state, STORE_OWNER, error);
    if (status == STATUS_OK)
        status = serve_requests(&self, error);
    store_close(&self.store);
    return status;
}
