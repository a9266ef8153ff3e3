/* Matrix products in int16: "rows" (weights, keys or values) times a "panel" of tokens.
 *
 * A panel has two vectors of tokens for each feature: x[2 * feature + half].
 * Each row and each token is scaled to at most LENGTH, so that by Cauchy-Schwarz no result leaves int32,
 * whatever the input. Sums on the way may wrap, which changes no result.
 */

#include <math.h>
#include <stddef.h>

#include "lanes.h"

enum { PANEL = 2 * LANES, STRIDE = 8 /* Columns. Every width is a multiple. */ };

/* So that Winograd's sums of two fit in int16, and with Strassen's, those of four. */
static const float LENGTH = 46000, LARGEST = 16380, LARGEST_SUMMED = 8190, TINY = 1e-20f;

#define UNROLLED _Pragma("GCC unroll 12")
#define EACH_HALF UNROLLED for (size_t h = 0; h < 2; h++)

INLINE Floats all(float value) { return value - (Floats){0}; }
INLINE Floats magnitude(Floats x) { return (Floats)((Ints)x & INT32_MAX); }

/* Each lane's sum of squares and largest magnitude. */
typedef struct {
    Floats squares, tops;
} Extent;

INLINE void extend(Extent *e, Floats x) {
    e->squares += x * x;
    e->tops = larger(e->tops, magnitude(x));
}

INLINE Floats unit(Extent e, float largest) {
    return larger(root(e.squares + TINY) / LENGTH, e.tops / largest);
}

/* One unit for all lanes, which are pieces of one row, or else rows of their own. */
static float common_unit(Extent e, int one_row, float largest) {
    Extent most = {0};
    for (int lane = 0; lane < LANES; lane++) {
        if (one_row) most.squares += e.squares[lane];
        else most.squares = larger(most.squares, all(e.squares[lane]));
        most.tops = larger(most.tops, all(e.tops[lane]));
    }
    return unit(most, largest)[0];
}

INLINE Ints paired(Floats low, Floats high) {
    return (Ints)(((Bits)rounded(low) & 0xffff) | ((Bits)rounded(high) << 16));
}

/* An int16 panel has each two features in one vector, and ends with its surplus. */
INLINE size_t panel_size(size_t features) { return features + 2; }

INLINE void end_panel(Ints *panel, size_t features) {
    Bits sums[2] = {0};
    for (size_t i = 0; i < features; i += 4)
        EACH_HALF sums[h] += surplus(panel[i + h], panel[i + 2 + h]);
    EACH_HALF panel[features + h] = (Ints)sums[h];
}

INLINE void round_panel(const Floats *x, size_t features, const Floats units[2], Ints *out) {
    Floats factors[2] = {1 / units[0], 1 / units[1]};
    for (size_t i = 0; i < features; i += 2)
        EACH_HALF out[i + h] = paired(x[2 * i + h] * factors[h], x[2 * i + 2 + h] * factors[h]);
}

INLINE void quantise_panel(const Floats *x, size_t features, float largest, Ints *out, Floats units[2]) {
    Extent e[2] = {0};
    for (size_t i = 0; i < features; i++)
        EACH_HALF extend(e + h, x[2 * i + h]);
    EACH_HALF units[h] = unit(e[h], largest);
    round_panel(x, features, units, out);
}

/* The row comes in `pieces` of two vectors, `step` vectors apart. Returns its unit. */
static float quantise_row(const Floats *x, size_t pieces, size_t step, float largest, Shorts *out) {
    Extent e = {0};
    for (size_t p = 0; p < pieces; p++)
        EACH_HALF extend(&e, x[p * step + h]);
    float its_unit = common_unit(e, 1, largest), factor = 1 / its_unit;
    for (size_t p = 0; p < pieces; p++)
        EACH_HALF out[2 * p + h] = __builtin_convertvector(rounded(x[p * step + h] * factor), Shorts);
    return its_unit;
}

/* A tile is TILE_ROWS rows, as (1 + columns / 2, TILE_ROWS) pairs. The first of each row is its surplus. */
INLINE size_t tile_size(size_t columns) { return (1 + columns / 2) * TILE_ROWS; }

INLINE void put_row(Pair *tile, size_t row, const Pair *pairs, size_t step, size_t columns) {
    uint32_t sum = 0;
    for (size_t i = 0; i < columns / 2; i += 2) {
        Pair first = pairs[i * step], second = pairs[(i + 1) * step];
        tile[(1 + i) * TILE_ROWS + row] = first;
        tile[(2 + i) * TILE_ROWS + row] = second;
        sum += surplus((Ints){first}, (Ints){second})[0];
    }
    tile[row] = sum;
}

INLINE void add_four_columns(Ints sums[TILE_ROWS][2], const Pair *tile, const Ints *panel) {
    Ints tokens[4] = {panel[0], panel[1], panel[2], panel[3]};
    UNROLLED for (int r = 0; r < TILE_ROWS; r++)
        add_products(sums[r], tile[r] + (Ints){0}, tile[TILE_ROWS + r] + (Ints){0}, tokens);
}

/* It is not inlined, so that it has all the registers. */
static __attribute__((noinline)) void multiply(const Pair *tile, const Ints *panel, size_t columns, Bits *out) {
    Ints sums[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < TILE_ROWS; r++, tile++)
        EACH_HALF sums[r][h] = (Ints)(-(Bits)panel[columns + h] - (uint32_t)*tile);
    for (const Ints *end = panel + columns; panel < end; panel += STRIDE, tile += STRIDE / 2 * TILE_ROWS) {
        UNROLLED for (int line = 0; line < STRIDE / 2 * TILE_ROWS; line += 16) __builtin_prefetch(tile + 640 + line);
        add_four_columns(sums, tile, panel);
        add_four_columns(sums, tile + 2 * TILE_ROWS, panel + 4);
    }
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) EACH_HALF out[2 * r + h] = (Bits)sums[r][h];
}

INLINE Floats real(Bits sums) { return __builtin_convertvector((Ints)sums, Floats); }

/* Strassen's seven products in place of eight, for two tiles of weights times two panels, each cut in half
 * by columns. The quarters are numbered 2 * tile + half, and 2 * panel + half. In integers it is exact.
 */
enum { PRODUCTS = 7, BAND = 2 * TILE_ROWS };
static const int8_t WEIGHT_SIGNS[PRODUCTS][4] = {
    {1, 0, 0, 1}, {0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 0, 1}, {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}};

INLINE size_t band_size(size_t columns) { return PRODUCTS * tile_size(columns / 2); }

/* `columns` is a multiple of 32, and `pairs` has room for `weights_size`. */
void quantise_weights(const float *matrix, size_t rows, size_t columns, Pair *pairs, float *units) {
    size_t half = columns / 2;
    int16_t quarters[2 * columns], sum[half];
    for (size_t band = 0; band * BAND < rows; band++)
        for (size_t r = 0; r < TILE_ROWS; r++) {
            for (size_t tile = 0, row = band * BAND + r; tile < 2; tile++, row += TILE_ROWS) {
                size_t real_row = row < rows ? row : rows - 1;
                units[real_row] = quantise_row((const Floats *)(matrix + real_row * columns), columns / PANEL, 2,
                                               LARGEST_SUMMED, (Shorts *)(quarters + tile * columns));
            }
            for (int k = 0; k < PRODUCTS; k++) {
                for (size_t i = 0; i < half; i += LANES) {
                    Shorts total = {0};
                    for (int q = 0; q < 4; q++)
                        total += *(Shorts *)(quarters + q * half + i) * (int16_t)WEIGHT_SIGNS[k][q];
                    *(Shorts *)(sum + i) = total;
                }
                put_row(pairs + band * band_size(columns) + k * tile_size(half), r, (Pair *)sum, 1, half);
            }
        }
}

size_t weights_size(size_t rows, size_t columns) { return (rows + BAND - 1) / BAND * band_size(columns); }

/* The operands of two panels: seven of half their width, then the panels' four vectors of units. */
INLINE size_t operands_size(size_t columns) { return PRODUCTS * panel_size(columns / 2) + 4; }

/* `x` is one or two panels. `scratch` has room for two in int16. */
static void make_operands(const Floats *x, size_t panels, size_t columns, Ints *scratch, Ints *out) {
    size_t half = columns / 2, size = panel_size(half);
    for (size_t p = 0; p < panels; p++)
        quantise_panel(x + 2 * columns * p, columns, LARGEST_SUMMED, scratch + columns * p,
                       (Floats *)out + PRODUCTS * size + 2 * p);
    Halves *q = (Halves *)scratch, *to = (Halves *)out;
    for (size_t i = 0; i < half; i++) {
        Halves a = q[i], b = q[half + i];
        to[size + i] = a;
        to[3 * size + i] = b - a;
        if (panels == 1) { /* Four products do, of the same weights. */
            to[2 * size + i] = a - b;
            to[4 * size + i] = b;
            continue;
        }
        Halves c = q[columns + i], d = q[columns + half + i];
        to[i] = a + d;
        to[2 * size + i] = c - d;
        to[4 * size + i] = d;
        to[5 * size + i] = a + c;
        to[6 * size + i] = b + d;
    }
    for (size_t k = 0; k < PRODUCTS; k++) end_panel(out + k * size, half);
}

/* Into out[panel][2 * row + half], before any units. */
INLINE void multiply_band(const Pair *band, const Ints *operands, size_t panels, size_t columns,
                          Floats out[2][2 * BAND]) {
    Bits m[PRODUCTS][BAND];
    for (size_t k = panels == 1; k < (panels == 1 ? 5 : PRODUCTS); k++)
        multiply(band + k * tile_size(columns / 2), operands + k * panel_size(columns / 2), columns / 2, m[k]);
    for (int i = 0; i < BAND; i++) {
        out[0][BAND + i] = real(m[1][i] + m[3][i]);
        out[panels - 1][i] = real(m[2][i] + m[4][i]);
        if (panels == 1) continue;
        out[0][i] = real(m[0][i] + m[3][i] - m[4][i] + m[6][i]);
        out[1][BAND + i] = real(m[0][i] - m[1][i] + m[2][i] + m[5][i]);
    }
}
