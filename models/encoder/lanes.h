/* All that kernel.c needs to know of the instruction set. It is compiled once for each. */

#include <immintrin.h>
#include <stdint.h>

#ifdef WITH_AVX512
enum { LANES = 16, TILE_ROWS = 12 };
#else
enum { LANES = 8, TILE_ROWS = 4 };
#endif

typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t Ints __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int16_t Shorts __attribute__((vector_size(2 * LANES), aligned(2), may_alias));
typedef int16_t Halves __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t Pair __attribute__((aligned(2), may_alias)); /* Two int16. */

#define INLINE static inline __attribute__((always_inline))

#ifdef WITH_AVX512

int supported(void) { return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni"); }

/* Add four columns of a row, times the same four features of a panel, to the sums of the panel's two halves.
 */
INLINE void add_products(Ints sums[2], Ints first, Ints second, const Ints panel[4]) {
    for (int h = 0; h < 2; h++) {
        sums[h] = (Ints)_mm512_dpwssd_epi32((__m512i)sums[h], (__m512i)first, (__m512i)panel[h]);
        sums[h] = (Ints)_mm512_dpwssd_epi32((__m512i)sums[h], (__m512i)second, (__m512i)panel[2 + h]);
    }
}
/* What `add_products` adds besides, for each row and for each token. */
INLINE Bits surplus(Ints first, Ints second) { return (void)first, (void)second, (Bits){0}; }
INLINE Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
INLINE Floats root(Floats a) { return _mm512_sqrt_ps(a); }
INLINE Ints rounded(Floats a) { return (Ints)_mm512_cvtps_epi32(a); }

#else

int supported(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

/* Winograd's 1968 inner product: a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1. It trades half of the
 * multiplications for additions, which more of a core's units can do. A tile fills all 16 registers,
 * and a compiler that is left to itself spills some.
 */
INLINE void add_products(Ints sums[2], Ints first, Ints second, const Ints panel[4]) {
    Ints x, y;
    __asm__ volatile("vpaddw %8, %4, %2; vpaddw %6, %5, %3; vpaddw %9, %4, %4; vpaddw %7, %5, %5;"
                     "vpmaddwd %3, %2, %2; vpmaddwd %5, %4, %4; vpaddd %2, %0, %0; vpaddd %4, %1, %1"
                     : "+x"(sums[0]), "+x"(sums[1]), "=&x"(x), "=&x"(y), "+&x"(first), "+&x"(second)
                     : "x"(panel[0]), "x"(panel[1]), "x"(panel[2]), "x"(panel[3]));
}
INLINE Bits surplus(Ints first, Ints second) {
    return (Bits)_mm256_madd_epi16((__m256i)first, (__m256i)second);
}
INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
INLINE Floats root(Floats a) { return _mm256_sqrt_ps(a); }
INLINE Ints rounded(Floats a) { return (Ints)_mm256_cvtps_epi32(a); }

#endif
