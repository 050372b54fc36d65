/* Prints the time that the scan with its gradient takes for a site, on each instruction set, beside
 * the time of 3 K² multiply-adds at this processor's peak. */
#if defined(__AVX512F__)
#define SIMD_LANES 16
#elif defined(__AVX__)
#define SIMD_LANES 8
#else
#define SIMD_LANES 4
#endif

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/rng.h"
#include "base/simd.h"
#include "smc/sequences.h"
#include "support/history.h"

static constexpr int ROUNDS = 15;
static constexpr int SEQUENCES = 100;
static constexpr int SITES = 1000;
static constexpr int CHAINS = 12;
static constexpr int REPEATS = 1000000;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* The time of one multiply-add, in independent chains that never touch memory. */
static double multiply_add_ns(void)
{
    static volatile float seed = 0.5F;
    vf sum[CHAINS], factor = vf_splat(seed);
    for (int c = 0; c < CHAINS; c++)
        sum[c] = factor * (float)c;
    double start = now_ns();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            sum[c] = sum[c] * factor + factor;
    }
    for (int c = 0; c < CHAINS; c++)
        seed = vf_sum(sum[c]) / (2 * SIMD_LANES);
    return (now_ns() - start) / ((double)REPEATS * CHAINS * SIMD_LANES);
}

static double site_ns(isa_t isa, const pair_hmm_t *chain, const scan_step_t *step,
                      scan_rows_t *rows)
{
    double start = now_ns(), gradient[PARAMETERS];
    for (size_t s = 0; s < SEQUENCES; s++) {
        scan_sums_t sums = {};
        ISA_SELECT(scan_kernels, isa)
            ->accumulate(&chain->model, step + s * SITES, SITES, rows, &sums);
        pair_hmm_compute_gradient(chain, &sums, gradient);
    }
    return (now_ns() - start) / (SEQUENCES * SITES);
}

int main(void)
{
    static pair_hmm_t chain;
    static scan_step_t step[SEQUENCES * SITES];
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    error_info_t error;
    scan_rows_t rows = {};
    if (pair_hmm_init(&chain, &(pair_hmm_settings_t){.layout = &BASE_LAYOUT, .grid = &grid},
                      (double[PARAMETERS]){}, &error) != STATUS_OK ||
        !scan_rows_reserve(&rows, SITES))
        return 1;
    rng_t rng = rng_stream(1, 0);
    for (size_t i = 0; i < (size_t)SEQUENCES * SITES; i++)
        step[i] = (scan_step_t){(float)rng_exponential(&rng), TRACK_HETEROZYGOUS};

    unsigned saved = isa_flush_denormals();
    puts("| Scan with gradient | ns a site | floor | ratio |\n|---|--:|--:|--:|");
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        double best = INFINITY, floor_ns = INFINITY;
        for (int round = 0; round < ROUNDS; round++) {
            best = fmin(best, site_ns(isa, &chain, step, &rows));
            floor_ns = fmin(floor_ns, 3 * STATES * STATES * multiply_add_ns());
        }
        printf("| %s | %.0f | %.0f | %.2f |\n", isa_get_name(isa), best, floor_ns, best / floor_ns);
    }
    isa_restore_denormals(saved);
    scan_rows_free(&rows);
    return 0;
}
