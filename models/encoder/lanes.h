/* All that kernel.c needs to know of the instruction set. It is compiled once for each. */

#include <immintrin.h>
#include <stdint.h>

#ifdef WITH_AVX512
enum { LANES = 16, TILE_ROWS = 12 };
#else
enum { LANES = 8, TILE_ROWS = 6 };
#endif

typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t Ints __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));
typedef int16_t Shorts __attribute__((vector_size(2 * LANES), aligned(2), may_alias));
typedef int32_t Pair __attribute__((aligned(2), may_alias)); /* Two int16. */

#define INLINE static inline __attribute__((always_inline))

#ifdef WITH_AVX512

int supported(void) { return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni"); }

/* In each lane, sums[0] gains row.low * a.low + row.high * a.high, and sums[1] the same with b. */
INLINE void add_products(Ints sums[2], Ints row, Ints a, Ints b) {
    sums[0] = (Ints)_mm512_dpwssd_epi32((__m512i)sums[0], (__m512i)row, (__m512i)a);
    sums[1] = (Ints)_mm512_dpwssd_epi32((__m512i)sums[1], (__m512i)row, (__m512i)b);
}
INLINE Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
INLINE Floats root(Floats a) { return _mm512_sqrt_ps(a); }
INLINE Ints rounded(Floats a) { return (Ints)_mm512_cvtps_epi32(a); }

#else

int supported(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

/* A tile fills all 16 registers. Left to itself, a compiler reorders the products and spills. */
INLINE void add_products(Ints sums[2], Ints row, Ints a, Ints b) {
    Ints product;
    __asm__ volatile("vpmaddwd %4, %3, %2; vpmaddwd %5, %3, %3; vpaddd %2, %0, %0; vpaddd %3, %1, %1"
                     : "+x"(sums[0]), "+x"(sums[1]), "=&x"(product), "+&x"(row)
                     : "x"(a), "x"(b));
}
INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
INLINE Floats root(Floats a) { return _mm256_sqrt_ps(a); }
INLINE Ints rounded(Floats a) { return (Ints)_mm256_cvtps_epi32(a); }

#endif
