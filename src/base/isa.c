#include "base/isa.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>

static isa_t detect_widest_isa(void)
{
    if (!__builtin_cpu_supports("x86-64-v3"))
        return ISA_BASELINE;
#ifndef ISA_EMULATE_V4
    if (!__builtin_cpu_supports("x86-64-v4"))
        return ISA_V3;
#endif
    return ISA_V4;
}

unsigned isa_flush_denormals(void)
{
    constexpr int FLUSH_RESULTS = 0x8000;
    constexpr int FLUSH_OPERANDS = 0x40;
    unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | FLUSH_RESULTS | FLUSH_OPERANDS);
    return saved;
}

void isa_restore_denormals(unsigned saved)
{
    _mm_setcsr(saved);
}
#else
static isa_t detect_widest_isa(void)
{
    return ISA_BASELINE;
}

unsigned isa_flush_denormals(void)
{
    return 0;
}

void isa_restore_denormals(unsigned saved)
{
    (void)saved;
}
#endif

const char *isa_get_name(isa_t isa)
{
    return isa == ISA_V4 ? "v4" : isa == ISA_V3 ? "v3" : "baseline";
}

isa_t isa_get_best(void)
{
    const char *cap = getenv("ESCAPEMENT_ISA");
    isa_t widest = detect_widest_isa();
    for (isa_t isa = ISA_BASELINE; cap != nullptr && isa < widest; isa++)
        if (strcmp(cap, isa_get_name(isa)) == 0)
            return isa;
    return widest;
}
