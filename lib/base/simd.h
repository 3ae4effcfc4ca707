/* Vector loops whose instruction set is chosen at run time.
 *
 * Mark the function VECTORIZED and the loop SIMD, or SIMD_SUM(variables) if it adds up. Helpers
 * that such a loop calls must be INLINE. It may call exp, expf, log, sin, cos and sqrt. */
#ifndef BASE_SIMD_H
#define BASE_SIMD_H

#include <math.h>

#if defined __x86_64__ && __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

/* glibc has vector forms of these, but declares them only under -ffast-math. */
__attribute__((simd("notinbranch"), const)) double exp(double);
__attribute__((simd("notinbranch"), const)) float expf(float);
__attribute__((simd("notinbranch"), const)) double log(double);
__attribute__((simd("notinbranch"), const)) double sin(double);
__attribute__((simd("notinbranch"), const)) double cos(double);
#else
#define VECTORIZED
#endif

#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define SIMD PRAGMA(omp simd)
#define SIMD_SUM(...) PRAGMA(omp simd reduction(+ : __VA_ARGS__))

/* Rows in one pass of a kernel: few enough that its operands stay in the first-level cache. */
enum { BLOCK = 128 };

#endif
