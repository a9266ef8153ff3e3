/* ESM2's layers for one window, with every matrix product in int16. All else is float32.
 *
 * Tokens lie across a vector's lanes, so that norms and softmax need no sums across lanes.
 */

#include <stdlib.h>
#include <string.h>

#include "products.h"

enum { GROUP = 64 / PANEL }; /* So many panels share one reading of the weights, and stay in the cache. */

typedef struct {
    const Pair *pairs;
    const float *units, *biases;
} Matrix;
typedef struct {
    const float *gains, *shifts;
} Norm;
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
    Ints *operands, *scratch, *query;
    Pair *keys, *values;
    float *value_units;
} Work;

typedef enum { STORE, ADD, GELU } Ending;

INLINE size_t least(size_t a, size_t b) { return a < b ? a : b; }
INLINE size_t rounded_up(size_t a, size_t unit) { return (a + unit - 1) / unit * unit; }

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

/* Rows `first` to `first + rows` of a matrix, times the operands of some panels. */
INLINE void linear(Matrix m, size_t first, size_t rows, size_t columns, const Ints *in, size_t panels,
                   Floats *out, Ending ending) {
    for (size_t start = 0; start < rows; start += BAND)
        for (size_t p = 0; p < panels; p += 2) {
            const Ints *operands = in + p / 2 * operands_size(columns);
            const Floats *units = (const Floats *)operands + operands_size(columns) - 4;
            Floats sums[2][2 * BAND];
            size_t count = least(2, panels - p);
            multiply_band(m.pairs + (first + start) / BAND * band_size(columns), operands, count, columns,
                          sums);
            for (size_t i = 0; i < count; i++)
                for (size_t r = start; r < least(start + BAND, rows); r++)
                    EACH_HALF {
                        Floats y = sums[i][2 * (r - start) + h] * units[2 * i + h] * m.units[first + r] +
                                   m.biases[first + r];
                        Floats *to = out + 2 * ((p + i) * rows + r) + h;
                        if (ending == GELU) y = gelu(y);
                        if (ending == ADD) y += *to;
                        *to = y;
                    }
        }
}

static void normalise(size_t width, Norm norm, const Floats *x, Floats *y) {
    Floats mean[2] = {0}, variance[2] = {0}, factor[2];
    for (size_t i = 0; i < width; i++)
        EACH_HALF mean[h] += x[2 * i + h];
    EACH_HALF mean[h] /= (float)width;
    for (size_t i = 0; i < width; i++)
        EACH_HALF variance[h] += (x[2 * i + h] - mean[h]) * (x[2 * i + h] - mean[h]);
    EACH_HALF factor[h] = 1 / root(variance[h] / (float)width + 1e-5f);
    for (size_t i = 0; i < width; i++)
        EACH_HALF y[2 * i + h] = (x[2 * i + h] - mean[h]) * factor[h] * norm.gains[i] + norm.shifts[i];
}

/* From panels to `operands`, through a norm if there is one. */
static void prepare(const Work *w, const Norm *norm, const Floats *x, size_t panels, size_t columns) {
    for (size_t p = 0; p < panels; p += 2, x += 4 * columns) {
        size_t count = least(2, panels - p);
        for (size_t i = 0; norm && i < count; i++)
            normalise(columns, *norm, x + 2 * columns * i, w->wide + 2 * columns * i);
        make_operands(norm ? w->wide : x, count, columns, w->scratch,
                      w->operands + p / 2 * operands_size(columns));
    }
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

/* One unit serves all of a head's keys, and is returned. */
static float quantise_keys(const Work *w) {
    size_t d = w->head;
    Extent most = {0};
    for (size_t p = 0; p < w->panels; p++)
        EACH_HALF {
            Extent e = {0};
            for (size_t i = 0; i < d; i++) extend(&e, w->projected[2 * ((3 * p + 1) * d + i) + h]);
            most = (Extent){larger(most.squares, e.squares), larger(most.tops, e.tops)};
        }
    float common = common_unit(most, 0, LARGEST);
    for (size_t p = 0; p < w->panels; p++) {
        round_panel(w->projected + 2 * (3 * p + 1) * d, d, (Floats[]){all(common), all(common)}, w->query);
        for (size_t t = p * PANEL; t < (p + 1) * PANEL; t++)
            put_row(w->keys + t / TILE_ROWS * tile_size(d), t % TILE_ROWS, (Pair *)w->query + t % PANEL,
                    PANEL, d);
    }
    return common;
}

/* From `logits` to an int16 panel in `scratch`. `units` come in as the logits', in bits, and leave as its
 * own. */
static void softmax(const Work *w, size_t keys, Floats units[2]) {
    Floats *logits = w->logits, tops[4], totals[2] = {0}, squares[2] = {0}, factor[2] = {units[0], units[1]};
    for (size_t t = w->tokens; t < keys; t++)
        EACH_HALF logits[2 * t + h] = (Floats)(INT32_MIN + (Ints){0});
    UNROLLED for (int i = 0; i < 4; i++) tops[i] = real((Bits)logits[i]);
    for (size_t t = 0; t < keys; t += 2)
        UNROLLED for (int i = 0; i < 4; i++) tops[i] = larger(tops[i], real((Bits)logits[2 * t + i]));
    EACH_HALF tops[h] = larger(tops[h], tops[2 + h]);
    for (size_t t = 0; t < w->tokens; t++)
        EACH_HALF {
            Floats weight = logits[2 * t + h] = power_of_two((real((Bits)logits[2 * t + h]) - tops[h]) * factor[h]);
            totals[h] += weight;
            squares[h] += weight * weight;
        }
    memset(logits + 2 * w->tokens, 0, 2 * (keys - w->tokens) * sizeof(Floats));
    EACH_HALF units[h] = unit((Extent){squares[h], all(1)}, LARGEST);
    round_panel(logits, keys, units, w->scratch);
    end_panel(w->scratch, keys);
    EACH_HALF units[h] /= totals[h];
}

static void attend(const Work *w, size_t head) {
    size_t d = w->head, keys = rounded_up(w->tokens, STRIDE);
    rotate(w);
    float scale = quantise_keys(w) * 1.44269504f / sqrtf(d);
    for (size_t i = 0; i < d; i++) {
        w->value_units[i] =
            quantise_row(w->projected + 2 * (2 * d + i), w->panels, 6 * d, LARGEST, (Shorts *)w->scratch);
        put_row(w->values + i / TILE_ROWS * tile_size(keys), i % TILE_ROWS, (Pair *)w->scratch, 1, keys);
    }
    for (size_t p = 0; p < w->panels; p++) {
        Floats units[2], *out = w->mixed + 2 * (p * w->width + head * d);
        quantise_panel(w->projected + 6 * d * p, d, LARGEST, w->query, units);
        end_panel(w->query, d);
        for (size_t t = 0; t < w->tokens; t += TILE_ROWS)
            multiply(w->keys + t / TILE_ROWS * tile_size(d), w->query, d, (Bits *)w->logits + 2 * t);
        EACH_HALF units[h] *= scale;
        softmax(w, keys, units);
        Bits sums[2 * TILE_ROWS];
        for (size_t i = 0; i < d; i++) {
            if (i % TILE_ROWS == 0) multiply(w->values + i / TILE_ROWS * tile_size(keys), w->scratch, keys, sums);
            EACH_HALF out[2 * i + h] = real(sums[i % TILE_ROWS * 2 + h]) * units[h] * w->value_units[i];
        }
    }
}

static void run_layer(const Work *w, const Layer *layer) {
    size_t width = w->width, hidden = w->hidden, d = w->head;
    prepare(w, &layer->attention_norm, w->state, w->panels, width);
    for (size_t head = 0; head < width / d; head++) {
        for (size_t p = 0; p < w->panels; p += GROUP)
            linear(layer->query_key_value, 3 * d * head, 3 * d, width, w->operands + p / 2 * operands_size(width),
                   least(GROUP, w->panels - p), w->projected + 6 * d * p, STORE);
        attend(w, head);
    }
    for (size_t first = 0; first < w->panels; first += GROUP) {
        size_t panels = least(GROUP, w->panels - first);
        Floats *state = w->state + 2 * width * first;
        prepare(w, NULL, w->mixed + 2 * width * first, panels, width);
        linear(layer->attention_output, 0, width, width, w->operands, panels, state, ADD);
        prepare(w, &layer->feed_forward_norm, state, panels, width);
        linear(layer->widen, 0, hidden, width, w->operands, panels, w->wide, GELU);
        prepare(w, NULL, w->wide, panels, hidden);
        linear(layer->narrow, 0, width, hidden, w->operands, panels, state, ADD);
    }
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
        {&w.operands, operands_size(width) * (panels + 1) / 2 + operands_size(hidden) * GROUP / 2},
        {&w.scratch, 2 * (hidden + width) + panel_size(tokens + PANEL)},
        {&w.query, panel_size(head)},
        {&w.keys, (head + 2) * (panels + 1)},
        {&w.values, (head + TILE_ROWS) * (panels + 1)},
        {&w.value_units, head},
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
