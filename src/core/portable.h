// The few operations that are written differently for the CPU and the GPU. Kernels use these, and
// the subset common to C17 and C++, so that one source serves both.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define KERNEL_FUNCTION static __host__ __device__ __forceinline__
// For a large function on a rare path, which would otherwise bloat every caller.
#define KERNEL_SUBROUTINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define KERNEL_FUNCTION static inline __attribute__((always_inline, unused))
#define KERNEL_SUBROUTINE static __attribute__((noinline, unused))
#endif

// Before a short loop of fixed length, so that the arrays it indexes stay in registers.
#if defined(__CUDA_ARCH__)
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 8")
#endif

// Before a loop on the CPU whose iterations are independent, even if its pointers seem to alias.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// On the declaration of a function under gpu/, which is absent from a build with no CUDA.
#define GPU_ONLY __attribute__((weak))

#define PI 3.14159265358979323846
#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

KERNEL_FUNCTION uint64_t double_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KERNEL_FUNCTION double bits_to_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Ternaries, because gcc does not vectorise fmin and fmax. nvcc would turn some of them into those,
// whose care for NaNs doubles their instructions.
KERNEL_FUNCTION double min_real(double a, double b) {
#ifdef __CUDA_ARCH__
    asm("{.reg .pred p; setp.lt.f64 p, %1, %2; selp.f64 %0, %1, %2, p;}"
        : "=d"(a)
        : "d"(a), "d"(b));
    return a;
#else
    return a < b ? a : b;
#endif
}

KERNEL_FUNCTION double max_real(double a, double b) {
#ifdef __CUDA_ARCH__
    asm("{.reg .pred p; setp.gt.f64 p, %1, %2; selp.f64 %0, %1, %2, p;}"
        : "=d"(a)
        : "d"(a), "d"(b));
    return a;
#else
    return a > b ? a : b;
#endif
}

KERNEL_FUNCTION int64_t min_int(int64_t a, int64_t b) {
    return a < b ? a : b;
}

KERNEL_FUNCTION int64_t max_int(int64_t a, int64_t b) {
    return a > b ? a : b;
}

KERNEL_FUNCTION int64_t divide_up(int64_t count, int64_t group) {
    return (count + group - 1) / group;
}

// Brings a word that will soon be read into the GPU's L2 cache. A CPU foresees its rows by itself.
KERNEL_FUNCTION void prefetch(const void *word) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(word)));
#else
    (void)word;
#endif
}

// a * b + c. Contraction is off everywhere; this is fused on the GPU, at every call alike.
KERNEL_FUNCTION double multiply_add(double a, double b, double c) {
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}

// 1/x for a normal x, to about an ulp. The GPU refines its 20-bit estimate by one cubic step, which
// is a third of the cost of its IEEE division.
KERNEL_FUNCTION double reciprocal(double x) {
#ifdef __CUDA_ARCH__
    double estimate;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    const double error = fma(-x, estimate, 1.0);
    return fma(estimate, fma(error, error, error), estimate);
#else
    return 1.0 / x;
#endif
}

// sqrt(a/b) for positive a and b whose product is normal, to a few ulp.
KERNEL_FUNCTION double root_of_ratio(double a, double b) {
#ifdef __CUDA_ARCH__
    const double product = a * b;
    double estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(product));
    const double error = fma(-product * estimate, estimate, 1.0);
    const double root = a * estimate;
    return fma(root * error, fma(0.375, error, 0.5), root);
#else
    return sqrt(a / b);
#endif
}

// 1/sqrt(x) for a normal x, to about an ulp; not finite for zero.
KERNEL_FUNCTION double inverse_root(double x) {
#ifdef __CUDA_ARCH__
    double estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    const double error = fma(-x * estimate, estimate, 1.0);
    return fma(estimate * error, fma(0.375, error, 0.5), estimate);
#else
    return 1.0 / sqrt(x);
#endif
}

// ln x for a positive, normal x, to 2e-7. The GPU takes the mantissa's in single precision.
KERNEL_FUNCTION double table_log(double x) {
#ifdef __CUDA_ARCH__
    const uint64_t bits = double_to_bits(x);
    const float mantissa = __uint_as_float(0x3f800000U | ((uint32_t)(bits >> 29) & 0x7fffffU));
    return M_LN2 * ((double)((int)(bits >> 52) - 1023) + (double)__log2f(mantissa));
#else
    return log(x);
#endif
}

// e^x for x below 700, to a part in 3e6; not more than 1e-300 for x below -700.
KERNEL_FUNCTION double table_exp(double x) {
#ifdef __CUDA_ARCH__
    const double binary = M_LOG2E * max_real(x, -700);
    const double shifted = binary + 0x1.8p52; // whose low word is the nearest whole number
    const double power = __hiloint2double((__double2loint(shifted) + 1023) * (1 << 20), 0);
    return power * (double)exp2f((float)(binary - (shifted - 0x1.8p52)));
#else
    return exp(x);
#endif
}

KERNEL_FUNCTION float inverse_root_float(float x) {
#ifdef __CUDA_ARCH__
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
#else
    return 1.0F / sqrtf(x);
#endif
}

KERNEL_FUNCTION float multiply_add_float(float a, float b, float c) {
#ifdef __CUDA_ARCH__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

// Whether the signs agree; either answer may come for a zero.
KERNEL_FUNCTION bool same_sign(double a, double b) {
#ifdef __CUDA_ARCH__
    unsigned differ; // written out, the test takes one instruction and not two
    asm("xor.b32 %0, %1, %2; and.b32 %0, %0, 0x80000000;"
        : "=r"(differ)
        : "r"(__double2hiint(a)), "r"(__double2hiint(b)));
    return differ == 0;
#else
    return (a < 0) == (b < 0);
#endif
}

// Guards work that has no effect unless it is `needed`. A GPU then skips it. The CPU always does
// it, since a branch would stop its loop from vectorising.
KERNEL_FUNCTION bool worth_doing(bool needed) {
#ifdef __cplusplus
    return needed;
#else
    (void)needed;
    return true;
#endif
}

KERNEL_FUNCTION int count_ones(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

// Atomics are on integers only, so that their order cannot change a result. Adding returns the old
// value.
KERNEL_FUNCTION int64_t atomic_add(int64_t *word, int64_t amount) {
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)word, (unsigned long long)amount);
#else
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

KERNEL_FUNCTION int32_t atomic_add_32(int32_t *word, int32_t amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(word, amount);
#else
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

// Sets bits. It reads first, so every thread may call it on bits that are mostly set.
KERNEL_FUNCTION void atomic_set_bits(int32_t *word, int32_t bits) {
#ifdef __CUDA_ARCH__
    if ((*word & bits) != bits) {
        atomicOr(word, bits);
    }
#else
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) != bits) {
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
    }
#endif
}

// Returns the old value. That depends on the threads' order, so no result may depend on it.
KERNEL_FUNCTION int64_t atomic_swap(int64_t *word, int64_t value) {
#ifdef __CUDA_ARCH__
    return (int64_t)atomicExch((unsigned long long *)word, (unsigned long long)value);
#else
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
#endif
}

// Compare and swap: sets a word if it holds `expected`, and returns whether it did.
KERNEL_FUNCTION bool atomic_replace_32(int32_t *word, int32_t expected, int32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(word, expected, value) == expected;
#else
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
#endif
}

// Increments a counter without blocking, and returns how many threads did so before. The caller
// then sees all that those threads had written.
KERNEL_FUNCTION int32_t atomic_arrive(int32_t *counter) {
#ifdef __CUDA_ARCH__
    int32_t earlier; // two full fences around a plain atomic would take far longer
    asm volatile("atom.acq_rel.gpu.add.s32 %0, [%1], 1;" : "=r"(earlier) : "l"(counter) : "memory");
    return earlier;
#else
    return __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL);
#endif
}

// A word that other threads may be changing.
KERNEL_FUNCTION uint64_t atomic_read(const uint64_t *word) {
#ifdef __CUDA_ARCH__
    return *(const volatile uint64_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

// An atomic maximum. It reads first and seldom writes, so every thread may call it on one word.
KERNEL_FUNCTION void atomic_raise(uint64_t *word, uint64_t value) {
#ifdef __CUDA_ARCH__
    if (*word < value) {
        atomicMax((unsigned long long *)word, (unsigned long long)value);
    }
#else
    uint64_t seen = atomic_read(word);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
}

// The atomic maximum of |value|. Doubles with no sign order as their bits do, with NaN above all.
KERNEL_FUNCTION void atomic_raise_magnitude(uint64_t *word, double value) {
    atomic_raise(word, double_to_bits(fabs(value)));
}
