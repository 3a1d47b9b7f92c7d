/* The instruction sets that kernels are built for, and the floating-point mode they run in. */
#ifndef WK_BASE_CPU_H
#define WK_BASE_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* Each set includes the ones before it. */
typedef enum wk_isa {
    WK_ISA_SCALAR,
#if defined(__x86_64__)
    WK_ISA_AVX2,   /* with FMA and F16C */
    WK_ISA_AVX512, /* F, BW, DQ and VL */
    WK_ISA_AVX512VNNI,
#elif defined(__aarch64__)
    WK_ISA_NEON,
    WK_ISA_NEONDOT,
#endif
    WK_ISA_COUNT
} wk_isa;

/* The highest set that this processor and its operating system support. */
wk_isa wk_cpu_best_isa(void);
/* The highest set up to `isa` that WICK_ISAS has left in the build; failing that, the lowest. */
wk_isa wk_isa_built(wk_isa isa);
const char *wk_isa_name(wk_isa isa);

/* Lowers *isa to the named set, if that is lower. A set of another architecture means scalar.
 * Returns false for an unknown name. */
bool wk_isa_cap(const char *name, wk_isa *isa);

/* Sets the mode that PyTorch computes in: round to nearest, no traps, denormals kept. Returns the
 * caller's mode, for wk_fp_leave. */
uint64_t wk_fp_enter(void);

/* Treats denormals as zero until wk_fp_leave, since many processors take a hundred times as long
 * over them. It is for matrix products and recurrences, where the change is far below the rounding
 * error of ordinary terms; elementwise and scalar arithmetic stay exact. */
uint64_t wk_fp_flush_denormals(void);

void wk_fp_leave(uint64_t saved);

#endif
