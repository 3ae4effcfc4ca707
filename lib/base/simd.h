/* Vector loops. A source file that includes this header itself is compiled for each level of
 * x86-64, and the loader takes the library that suits the processor.
 *
 * Mark a loop SIMD, or SIMD_SUM(variables) if it adds up. Helpers that it calls must be INLINE. It
 * may call exp, expf, log, sin, cos and sqrt. */
#ifndef BASE_SIMD_H
#define BASE_SIMD_H

#include <float.h>
#include <math.h>

/* glibc has vector forms of these, but declares them only under -ffast-math. clang learns of them
 * from an option. */
#if defined __x86_64__ && !defined __clang__
__attribute__((simd("notinbranch"), const)) double exp(double);
__attribute__((simd("notinbranch"), const)) float expf(float);
__attribute__((simd("notinbranch"), const)) double log(double);
__attribute__((simd("notinbranch"), const)) double sin(double);
__attribute__((simd("notinbranch"), const)) double cos(double);
#endif

#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define SIMD PRAGMA(omp simd)
#define UNROLL PRAGMA(GCC unroll 8)
#define SIMD_SUM(...) PRAGMA(omp simd reduction(+ : __VA_ARGS__))

/* The result of a reduction by min or max that began at an infinity. clang begins at DBL_MAX. */
INLINE double simd_extreme(double x)
{
    return fabs(x) == DBL_MAX ? x * INFINITY : x;
}

/* The lanes of two vectors, by their numbers. */
#ifdef __clang__
#define SHUFFLE(index_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(index_type, a, b, ...) __builtin_shuffle(a, b, (index_type){__VA_ARGS__})
#endif

/* Rows in one pass of a kernel: few enough that its operands stay in the first-level cache. */
enum { BLOCK = 128 };

#endif
