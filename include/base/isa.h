/* Instruction-set dispatch. A kernel source is compiled once per instruction set, and exports one
 * table of function pointers:
 *
 *     header:  ISA_DECLARE(scan_kernels_t, scan_kernels);
 *     kernel:  const scan_kernels_t ISA_NAME(scan_kernels) = {...};
 *     caller:  const scan_kernels_t *kernels = ISA_SELECT(scan_kernels, isa_get_best());
 */
#pragma once

typedef enum { ISA_BASELINE, ISA_V3, ISA_V4 } isa_t;

static constexpr int ISA_MAX_LANES =
    16; /* floats in the widest vector: pad shared arrays to a multiple */

/* The widest that this processor runs; each below it runs too. The environment variable
 * ESCAPEMENT_ISA (baseline, v3 or v4) can lower it. */
isa_t isa_get_best(void);

const char *isa_get_name(isa_t isa);

/* Denormal floats are slow and never matter to a kernel. Per thread; pass the result back. */
unsigned isa_flush_denormals(void);
void isa_restore_denormals(unsigned saved);

#define ISA_PASTE(name, suffix) name##_##suffix
#define ISA_EXPAND(name, suffix) ISA_PASTE(name, suffix)
#define ISA_NAME(name) ISA_EXPAND(name, ISA_SUFFIX)

#ifdef __x86_64__
#define ISA_DECLARE(type, name) extern const type name##_baseline, name##_v3, name##_v4
#define ISA_SELECT(name, isa)                                                                      \
    ((isa) == ISA_V4 ? &name##_v4 : (isa) == ISA_V3 ? &name##_v3 : &name##_baseline)
#else
#define ISA_DECLARE(type, name) extern const type name##_baseline
#define ISA_SELECT(name, isa) ((void)(isa), &name##_baseline)
#endif
