#include "base/cpu.h"

#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>

static const char *const isa_names[WK_ISA_COUNT] = {"scalar", "avx2", "avx512", "avx512vnni"};

/* MXCSR: the low six bits record exceptions, and are not part of the mode. */
enum { MODE_BITS = 0xffc0, MODE_STANDARD = 0x1f80, MODE_FLUSH = 0x8040 };
static uint64_t read_control(void) { return _mm_getcsr(); }
static void write_control(uint64_t control) { _mm_setcsr((unsigned)control); }

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* Which registers the operating system keeps across a context switch. */
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

wk_isa wk_cpu_best_isa(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return WK_ISA_SCALAR;
    unsigned saved = saved_registers();
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    if (!has_all(saved, SAVES_YMM) || !has_all(ebx, bit_AVX2)) return WK_ISA_SCALAR;
#ifdef WK_EMULATE_ISAS /* the higher sets were compiled to AVX2, for testing */
    return WK_ISA_AVX512VNNI;
#else
    if (!has_all(saved, SAVES_ZMM) ||
        !has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL))
        return WK_ISA_AVX2;
    return has_all(ecx, bit_AVX512VNNI) ? WK_ISA_AVX512VNNI : WK_ISA_AVX512;
#endif
}

#elif defined(__aarch64__)
#ifdef __linux__
#include <sys/auxv.h>
#endif

static const char *const isa_names[WK_ISA_COUNT] = {"scalar", "neon", "neondot"};

/* FPCR */
enum { MODE_BITS = 0x7fffffff, MODE_STANDARD = 0, MODE_FLUSH = 1 << 24 };
static uint64_t read_control(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}
static void write_control(uint64_t control) { __asm__ volatile("msr fpcr, %0" : : "r"(control)); }

wk_isa wk_cpu_best_isa(void) {
#if defined(__ARM_FEATURE_DOTPROD)
    return WK_ISA_NEONDOT;
#elif defined(__linux__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? WK_ISA_NEONDOT : WK_ISA_NEON;
#else
    return WK_ISA_NEON;
#endif
}

#else
static const char *const isa_names[WK_ISA_COUNT] = {"scalar"};

/* Elsewhere the caller's mode is used as it is. */
enum { MODE_BITS = 0, MODE_STANDARD = 0, MODE_FLUSH = 0 };
static uint64_t read_control(void) { return 0; }
static void write_control(uint64_t control) { (void)control; }

wk_isa wk_cpu_best_isa(void) { return WK_ISA_SCALAR; }
#endif

/* The build defines WK_BUILT_ISAS, with a bit for each set. */
wk_isa wk_isa_built(wk_isa isa) {
    unsigned built = WK_BUILT_ISAS, up_to = built & ((2u << isa) - 1);
    return (wk_isa)(up_to ? 31 - __builtin_clz(up_to) : __builtin_ctz(built));
}

const char *wk_isa_name(wk_isa isa) { return isa_names[isa]; }

bool wk_isa_cap(const char *name, wk_isa *isa) {
    static const char *const every_name[] = {"avx2", "avx512", "avx512vnni", "neon", "neondot"};
    for (wk_isa named = WK_ISA_SCALAR; named < WK_ISA_COUNT; named++) {
        if (strcmp(name, isa_names[named]) != 0) continue;
        if (named < *isa) *isa = named;
        return true;
    }
    for (size_t i = 0; i < sizeof every_name / sizeof *every_name; i++) {
        if (strcmp(name, every_name[i]) != 0) continue;
        *isa = WK_ISA_SCALAR;
        return true;
    }
    return false;
}

/* Writing the register stalls the processor, so it is skipped where it changes nothing. */
static uint64_t switch_mode(uint64_t control) {
    uint64_t saved = read_control();
    if ((saved ^ control) & MODE_BITS) write_control(control);
    return saved;
}

uint64_t wk_fp_enter(void) { return switch_mode(MODE_STANDARD); }
uint64_t wk_fp_flush_denormals(void) { return switch_mode(MODE_STANDARD | MODE_FLUSH); }
void wk_fp_leave(uint64_t saved) { switch_mode(saved); }
