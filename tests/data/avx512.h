/* The four AVX-512 intrinsics that the kernel uses, lane by lane, so that any x86 can run its 16-lane form. */
#include <math.h>

typedef int __m512i __attribute__((vector_size(64)));
typedef float __m512 __attribute__((vector_size(64)));
typedef short Halves __attribute__((vector_size(64)));

#define LANEWISE(type, value) { type out; for (int i = 0; i < 16; i++) out[i] = value; return out; }

static __m512 _mm512_max_ps(__m512 a, __m512 b) LANEWISE(__m512, a[i] > b[i] ? a[i] : b[i])
static __m512 _mm512_sqrt_ps(__m512 a) LANEWISE(__m512, sqrtf(a[i]))
static __m512i _mm512_cvtps_epi32(__m512 a) LANEWISE(__m512i, lrintf(a[i]))
static __m512i _mm512_dpwssd_epi32(__m512i sum, __m512i a, __m512i b) LANEWISE(
    __m512i, sum[i] + ((Halves)a)[2 * i] * ((Halves)b)[2 * i] + ((Halves)a)[2 * i + 1] * ((Halves)b)[2 * i + 1])
