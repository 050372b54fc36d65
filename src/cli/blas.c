/* While it loads, OpenBLAS starts a thread for each processor that it may use, and each spins for a
 * while: on a large machine that costs more than a fit. A program cannot set OPENBLAS_NUM_THREADS
 * early enough, since the C library resets the environment after .preinit_array has run. So the
 * process confines itself to one processor until its libraries have loaded. */
#include "blas.h"

#include <cblas.h>
#include <sched.h>

static cpu_set_t allowed;
static bool confined;

/* This runs before the sanitizers are ready. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static void confine(void)
{
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    static cpu_set_t one;
    CPU_SET((size_t)current, &one);
    confined = sched_setaffinity(0, sizeof one, &one) == 0;
}

__attribute__((used,
               section(".preinit_array"))) static void (*const before_libraries)(void) = confine;

void blas_start(void)
{
    if (confined)
        sched_setaffinity(0, sizeof allowed, &allowed);
    openblas_set_num_threads(1);
}
