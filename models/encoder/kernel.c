/* ESM2's layers for one window, with every matrix product in int16. All else is float32.
 *
 * Tokens lie across a vector's lanes, so that norms and softmax need no sums across lanes.
 * A "panel" has two vectors of tokens for each feature: x[2 * feature + half].
 * A product is "rows" (weights, keys or values) times a panel. Both are first scaled to a set length,
 * so that by Cauchy-Schwarz no sum leaves int32, whatever the input.
 */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lanes.h"

enum { PANEL = 2 * LANES, STRIDE = 4 };
enum { GROUP = 64 / PANEL }; /* So many panels share one reading of the weights, and stay in the cache. */

/* The two lengths' product is under 2^31, with room for rounding. */
static const float PANEL_LENGTH = 32700, ROW_LENGTH = 64000, LARGEST = 32700, TINY = 1e-20f;

typedef struct { const Pair *pairs; const float *scales, *biases; } Matrix;
typedef struct { const float *gains, *shifts; } Norm;
typedef struct {
    Norm attention_norm;
    Matrix query_key_value; /* By head: the first head's query, key and value, then the second's. */
    Matrix attention_output;
    Norm feed_forward_norm;
    Matrix widen, narrow;
} Layer;

typedef struct {
    size_t width, head, hidden, tokens, panels, positions;
    const float *cosines, *sines; /* (head / 2, positions) */
    Floats *state, *mixed, *projected, *wide, *logits;
    Ints *input, *query, *attention;
    Pair *keys, *values;
    float *value_scales;
} Work;

typedef enum { STORE, ADD, GELU } Ending;

#define UNROLLED _Pragma("GCC unroll 12")
#define EACH_HALF UNROLLED for (size_t h = 0; h < 2; h++)

INLINE size_t least(size_t a, size_t b) { return a < b ? a : b; }
INLINE size_t rounded_up(size_t a, size_t unit) { return (a + unit - 1) / unit * unit; }
INLINE Floats all(float value) { return value - (Floats){0}; }
INLINE Floats magnitude(Floats x) { return (Floats)((Ints)x & INT32_MAX); }

static float largest_lane(Floats x) {
    float top = TINY;
    for (int lane = 0; lane < LANES; lane++) top = x[lane] > top ? x[lane] : top;
    return top;
}

/* 2^x for x <= 0, within 3e-6 of it. Adding 1.5 * 2^23 leaves x's whole part in the low bits. */
INLINE Floats power_of_two(Floats x) {
    x = larger(x, all(-40));
    Floats shifted = x + 12582912.0f, f = x - (shifted - 12582912.0f);
    Floats y = (((0.0095701166f * f + 0.055917936f) * f + 0.24024745f) * f + 0.69312181f) * f + 0.99999926f;
    return (Floats)((Bits)y + ((Bits)shifted << 23));
}

/* Within 1e-6. The polynomial is a minimax fit to log2 of the normal distribution's tail. */
INLINE Floats gelu(Floats x) {
    Floats a = magnitude(x);
    Floats tail = ((-0.00047695499f * a + 0.0071131688f) * a - 0.051909137f) * a - 0.45988789f;
    return larger(x, all(0)) - a * power_of_two((tail * a - 1.1508463f) * a - 1.0000266f);
}

INLINE Ints paired(Floats low, Floats high) {
    return (Ints)(((Bits)rounded(low) & 0xffff) | ((Bits)rounded(high) << 16));
}

/* An int16 panel has each two features in one vector, and then its scales. This is its size. */
INLINE size_t packed(size_t features) { return features + 2; }

INLINE void pack(const Floats *x, size_t features, const Floats squares[2], Ints *out) {
    EACH_HALF {
        Floats scale = root(squares[h] + TINY) / PANEL_LENGTH, factor = 1 / scale;
        for (size_t i = 0; i < features; i += 2)
            out[i + h] = paired(x[2 * i + h] * factor, x[2 * i + 2 + h] * factor);
        out[features + h] = (Ints)scale;
    }
}

static void quantise_panel(const Floats *x, size_t features, Ints *out) {
    Floats even[2] = {0}, odd[2] = {0};
    for (size_t i = 0; i < features; i += 2)
        EACH_HALF {
            even[h] += x[2 * i + h] * x[2 * i + h];
            odd[h] += x[2 * i + 2 + h] * x[2 * i + 2 + h];
        }
    pack(x, features, (Floats[]){even[0] + odd[0], even[1] + odd[1]}, out);
}

/* Rows are stored as (tiles, columns / 2, TILE_ROWS). This is where one starts. */
INLINE size_t place(size_t row, size_t columns) { return row / TILE_ROWS * TILE_ROWS * columns / 2 + row % TILE_ROWS; }

static float row_scale(float squares, Floats tops) {
    float by_length = sqrtf(squares) / ROW_LENGTH, by_top = largest_lane(tops) / LARGEST;
    return by_length > by_top ? by_length : by_top;
}

/* The row comes in `pieces` of two vectors, `step` vectors apart. Returns its scale. */
static float quantise_row(const Floats *x, size_t pieces, size_t step, Pair *out) {
    Floats squares = {0}, tops = {0};
    for (size_t p = 0; p < pieces; p++)
        EACH_HALF {
            squares += x[p * step + h] * x[p * step + h];
            tops = larger(tops, magnitude(x[p * step + h]));
        }
    float total = 0;
    for (int lane = 0; lane < LANES; lane++) total += squares[lane];
    float scale = row_scale(total, tops), factor = 1 / scale;
    for (size_t p = 0; p < pieces; p++)
        EACH_HALF {
            Shorts shorts = __builtin_convertvector(rounded(x[p * step + h] * factor), Shorts);
            for (int i = 0; i < LANES / 2; i++, out += TILE_ROWS) *out = ((Pair *)&shorts)[i];
        }
    return scale;
}

/* TILE_ROWS rows times an int16 panel. It is not inlined, so that it has all the registers. */
static __attribute__((noinline)) void tile(const Pair *rows, const Ints *panel, size_t columns, Floats *out) {
    Ints sums[TILE_ROWS][2];
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) EACH_HALF sums[r][h] = (Ints){0};
    for (const Ints *end = panel + columns; panel < end;) {
        UNROLLED for (int line = 0; line < STRIDE * TILE_ROWS; line += 16) __builtin_prefetch(rows + 256 + line);
        UNROLLED for (int pair = 0; pair < STRIDE; pair++) {
            Ints first = *panel++, second = *panel++;
            UNROLLED for (int r = 0; r < TILE_ROWS; r++) add_products(sums[r], *rows++ + (Ints){0}, first, second);
        }
    }
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) EACH_HALF out[2 * r + h] = __builtin_convertvector(sums[r][h], Floats);
}

/* Rows `first` to `first + rows` of a matrix, times some int16 panels. */
INLINE void linear(Matrix m, size_t first, size_t rows, size_t columns, const Ints *in, size_t panels, Floats *out,
                   Ending ending) {
    for (size_t start = 0; start < rows; start += TILE_ROWS)
        for (size_t p = 0; p < panels; p++) {
            const Ints *panel = in + p * packed(columns);
            Floats sums[2 * TILE_ROWS], scales[2] = {(Floats)panel[columns], (Floats)panel[columns + 1]};
            tile(m.pairs + place(first + start, columns), panel, columns, sums);
            for (size_t r = start; r < least(start + TILE_ROWS, rows); r++)
                EACH_HALF {
                    Floats y = sums[2 * (r - start) + h] * scales[h] * m.scales[first + r] + m.biases[first + r];
                    Floats *to = out + 2 * (p * rows + r) + h;
                    if (ending == GELU) y = gelu(y);
                    if (ending == ADD) y += *to;
                    *to = y;
                }
        }
}

static void normalise(const Work *w, Norm norm, const Floats *x, Ints *out) {
    size_t width = w->width;
    Floats mean[2] = {0}, variance[2] = {0}, factor[2], squares[2] = {0}, *y = w->wide;
    for (size_t i = 0; i < width; i++) EACH_HALF mean[h] += x[2 * i + h];
    EACH_HALF mean[h] /= (float)width;
    for (size_t i = 0; i < width; i++) EACH_HALF variance[h] += (x[2 * i + h] - mean[h]) * (x[2 * i + h] - mean[h]);
    EACH_HALF factor[h] = 1 / root(variance[h] / (float)width + 1e-5f);
    for (size_t i = 0; i < width; i++)
        EACH_HALF {
            Floats value = y[2 * i + h] = (x[2 * i + h] - mean[h]) * factor[h] * norm.gains[i] + norm.shifts[i];
            squares[h] += value * value;
        }
    pack(y, width, squares, out);
}

/* Turn a head's queries and keys by their positions, and clear the tokens past the window's end. */
static void rotate(const Work *w) {
    size_t d = w->head;
    for (size_t p = 0; p < w->panels; p++)
        for (size_t i = 0; i < d / 2; i++)
            EACH_HALF {
                size_t at = i * w->positions + p * PANEL + h * LANES;
                Floats cos = *(const Floats *)(w->cosines + at), sin = *(const Floats *)(w->sines + at);
                for (size_t part = 0; part < 2; part++) {
                    Floats *x = w->projected + 2 * ((3 * p + part) * d + i) + h, low = x[0], high = x[d];
                    x[0] = low * cos - high * sin;
                    x[d] = high * cos + low * sin;
                }
            }
    float *last = (float *)(w->projected + 6 * d * (w->panels - 1));
    for (size_t t = w->tokens - PANEL * (w->panels - 1); t < PANEL; t++)
        for (size_t i = 0; i < 3 * d; i++) last[i * PANEL + t] = 0;
}

/* One scale serves all of a head's keys, and is returned. */
static float quantise_keys(const Work *w) {
    size_t d = w->head;
    Floats longest = {0}, tops = {0};
    for (size_t p = 0; p < w->panels; p++)
        EACH_HALF {
            Floats *x = w->projected + 2 * (3 * p + 1) * d + h, squares = {0};
            for (size_t i = 0; i < d; i++) {
                squares += x[2 * i] * x[2 * i];
                tops = larger(tops, magnitude(x[2 * i]));
            }
            longest = larger(longest, squares);
        }
    float scale = row_scale(largest_lane(longest), tops), factor = 1 / scale;
    for (size_t p = 0; p < w->panels; p++) {
        Floats *x = w->projected + 2 * (3 * p + 1) * d;
        for (size_t i = 0; i < d; i += 2) EACH_HALF w->query[i + h] = paired(x[2 * i + h] * factor, x[2 * i + 2 + h] * factor);
        for (size_t t = 0; t < PANEL; t++) {
            Pair *from = (Pair *)w->query + t, *to = w->keys + place(p * PANEL + t, d);
            for (size_t i = 0; i < d / 2; i++) to[i * TILE_ROWS] = from[i * PANEL];
        }
    }
    return scale;
}

/* From `logits` to the int16 panel `attention`. `factors` turn logits into powers of two. */
static void softmax(const Work *w, size_t keys, const Floats factors[2]) {
    Floats *logits = w->logits, totals[2] = {0}, squares[2] = {0};
    for (size_t t = w->tokens; t < keys; t++) EACH_HALF logits[2 * t + h] = all(-INFINITY);
    Floats tops[4] = {logits[0], logits[1], logits[2], logits[3]}, factor[2] = {factors[0], factors[1]};
    for (size_t t = 0; t < keys; t += 2) UNROLLED for (int i = 0; i < 4; i++) tops[i] = larger(tops[i], logits[2 * t + i]);
    EACH_HALF tops[h] = larger(tops[h], tops[2 + h]);
    for (size_t t = 0; t < keys; t++)
        EACH_HALF {
            Floats weight = logits[2 * t + h] = power_of_two((logits[2 * t + h] - tops[h]) * factor[h]);
            totals[h] += weight;
            squares[h] += weight * weight;
        }
    pack(logits, keys, squares, w->attention);
    EACH_HALF w->attention[keys + h] = (Ints)((Floats)w->attention[keys + h] / totals[h]);
}

static void attend(const Work *w, size_t head) {
    size_t d = w->head, keys = rounded_up(w->tokens, 2 * STRIDE), columns = w->panels * PANEL;
    rotate(w);
    float scale = quantise_keys(w) * 1.44269504f / sqrtf(d);
    for (size_t i = 0; i < d; i++)
        w->value_scales[i] = quantise_row(w->projected + 2 * (2 * d + i), w->panels, 6 * d, w->values + place(i, columns));
    for (size_t p = 0; p < w->panels; p++) {
        quantise_panel(w->projected + 6 * d * p, d, w->query);
        for (size_t t = 0; t < w->tokens; t += TILE_ROWS) tile(w->keys + place(t, d), w->query, d, w->logits + 2 * t);
        softmax(w, keys, (Floats[]){(Floats)w->query[d] * scale, (Floats)w->query[d + 1] * scale});
        Floats sums[2 * TILE_ROWS], *out = w->mixed + 2 * (p * w->width + head * d);
        for (size_t i = 0; i < d; i++) {
            if (i % TILE_ROWS == 0) tile(w->values + place(i, columns), w->attention, keys, sums);
            EACH_HALF out[2 * i + h] = sums[i % TILE_ROWS * 2 + h] * (Floats)w->attention[keys + h] * w->value_scales[i];
        }
    }
}

static void run_layer(const Work *w, const Layer *layer) {
    size_t width = w->width, hidden = w->hidden, d = w->head;
    for (size_t p = 0; p < w->panels; p++)
        normalise(w, layer->attention_norm, w->state + 2 * width * p, w->input + p * packed(width));
    for (size_t head = 0; head < width / d; head++) {
        for (size_t p = 0; p < w->panels; p += GROUP)
            linear(layer->query_key_value, 3 * d * head, 3 * d, width, w->input + p * packed(width),
                   least(GROUP, w->panels - p), w->projected + 6 * d * p, STORE);
        attend(w, head);
    }
    for (size_t first = 0; first < w->panels; first += GROUP) {
        size_t panels = least(GROUP, w->panels - first);
        Floats *state = w->state + 2 * width * first, *mixed = w->mixed + 2 * width * first;
        for (size_t p = 0; p < panels; p++) quantise_panel(mixed + 2 * width * p, width, w->input + p * packed(width));
        linear(layer->attention_output, 0, width, width, w->input, panels, state, ADD);
        for (size_t p = 0; p < panels; p++)
            normalise(w, layer->feed_forward_norm, state + 2 * width * p, w->input + p * packed(width));
        linear(layer->widen, 0, hidden, width, w->input, panels, w->wide, GELU);
        for (size_t p = 0; p < panels; p++)
            quantise_panel(w->wide + 2 * hidden * p, hidden, w->input + p * packed(hidden));
        linear(layer->narrow, 0, width, hidden, w->input, panels, state, ADD);
    }
}

/* `columns` is a multiple of 32. `pairs` has room for the rows, rounded up to a multiple of 12. */
void quantise_rows(const float *matrix, size_t rows, size_t columns, Pair *pairs, float *scales) {
    for (size_t r = 0; r < rows; r++)
        scales[r] = quantise_row((const Floats *)(matrix + r * columns), columns / PANEL, 2, pairs + place(r, columns));
}

/* Changes `state`, which is (tokens, width). `rotations` is (2, head / 2, positions).
 * `head` is a multiple of 8, and `positions` of 32. Returns 0 if memory ran out.
 */
int run_layers(const Layer *layers, size_t count, size_t width, size_t head, size_t hidden, const float *rotations,
               size_t positions, float *state, size_t tokens) {
    size_t panels = rounded_up(tokens, PANEL) / PANEL;
    Work w = {.width = width, .head = head, .hidden = hidden, .tokens = tokens, .panels = panels,
              .positions = positions, .cosines = rotations, .sines = rotations + head / 2 * positions};
    struct { void *array; size_t vectors; } parts[] = {
        {&w.state, 2 * width * panels},
        {&w.mixed, 2 * width * panels},
        {&w.projected, 6 * head * panels},
        {&w.wide, 2 * (hidden + width) * GROUP},
        {&w.logits, 2 * (tokens + PANEL)},
        {&w.input, packed(width) * panels + packed(hidden) * GROUP},
        {&w.query, packed(head)},
        {&w.attention, packed(tokens + PANEL)},
        {&w.keys, head * (panels + 1)},
        {&w.values, (head + TILE_ROWS) * panels},
        {&w.value_scales, head},
    };
    size_t total = 1, kinds = sizeof parts / sizeof *parts;
    for (size_t i = 0; i < kinds; i++) total += parts[i].vectors;
    char *memory = calloc(total, sizeof(Floats));
    if (!memory) return 0;
    Floats *next = (Floats *)rounded_up((uintptr_t)memory, sizeof(Floats));
    for (size_t i = 0; i < kinds; next += parts[i++].vectors) memcpy(parts[i].array, &next, sizeof next);

    float *turned = (float *)w.state;
    for (size_t t = 0; t < tokens; t++)
        for (size_t i = 0; i < width; i++) turned[(t / PANEL * width + i) * PANEL + t % PANEL] = state[t * width + i];
    for (size_t i = 0; i < count; i++) run_layer(&w, layers + i);
    for (size_t t = 0; t < tokens; t++)
        for (size_t i = 0; i < width; i++) state[t * width + i] = turned[(t / PANEL * width + i) * PANEL + t % PANEL];
    free(memory);
    return 1;
}
