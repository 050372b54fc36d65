/* Parallel trajectory tempering: samples a model at weight 1, and estimates its ln Z.
 *
 * The weight rises from 0 along a trajectory, whose snapshots become the rungs of a ladder. The
 * ladder then runs until every configuration in it has been replaced twice. */
#pragma once

#include "base/monitor.h"
#include "tempering/batches.h"
#include "tempering/diagnosis.h"
#include "tempering/distance.h"
#include "tempering/health.h"
#include "tempering/mixing.h"
#include "tempering/renewal.h"

typedef enum { CHECK_RENEWAL, CHECK_AUTOCORRELATION } mixing_check_t;

/* A setting left at 0 takes its default. */
typedef struct {
    size_t chains; /* on each rung; at least 2 */
    size_t sweeps; /* in each round, at first */
    move_t move;
    double step; /* the fraction of the effective sample that a rise in weight may cost */
    double target_acceptance; /* a snapshot is stored below twice this, and inserted below it */
    double min_acceptance;    /* a link below this calls for a mixing check */
    mixing_check_t check;
    size_t max_replicas; /* with more rungs, the lower ones give way to a reservoir; at least 3 */
    size_t max_rounds;   /* a phase or a check that takes longer has failed */
    bool full_diagnostics;
} tempering_settings_t;

/* Measured on larger populations of their own, so asking for them leaves the sample unchanged. */
typedef struct {
    link_health_t link[LADDER_MAX_RUNGS - 1];
    autocorrelation_t autocorrelation;
    size_t plain_mixing_sweeps; /* 0 if local moves alone did not mix */
    distance_comparison_t distances;
} tempering_diagnostics_t;

typedef struct {
    bool renewed;                  /* if not, there is no sample and no ln Z */
    tempering_settings_t settings; /* as they ended, defaults and recoveries included */
    size_t rounds, rung_count, dropped_count;
    double ln_z; /* at weight 1 */

    struct {
        double weight, ln_z;
        double acceptance;    /* of the link above */
        double old_fraction;  /* at the end */
        rung_health_t health; /* over the stationary phase, or at the end of a failed run */
    } rung[LADDER_MAX_RUNGS];
    double acceptance_min;

    renewal_t warmup, stationary; /* a phase that never began has no rounds */
    size_t block_rounds;

    size_t failures, recoveries;
    diagnosis_t diagnosis; /* of the last failure */

    bool has_diagnostics;
    tempering_diagnostics_t diagnostics;
} tempering_report_t;

/* Fills `sample` [sample_count][length] from the top rung, over the stationary phase; neighbours in
 * it are correlated. A ladder that will not renew is no error: see `report->renewed`. Progress is
 * reported as stage "sampling". */
status_t tempering_run(tempering_report_t *report, uint8_t *sample, size_t sample_count,
                       const model_t *model, const tempering_settings_t *settings, uint64_t seed,
                       const monitor_t *monitor, error_info_t *error);
