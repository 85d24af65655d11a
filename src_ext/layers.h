/* The arithmetic of the quantised networks, once in portable C and again for two kinds of vector unit.
 *
 * An activation in [-1, 1] is the byte 128 + 127 x. Weights are integers from -63 to 63, so that AVX2 can add
 * two products in 16 bits. Sums of integers are exact, and the build forbids fused multiply-adds, so every
 * version gives the same bits.
 */
#ifndef MCX_LAYERS_H
#define MCX_LAYERS_H
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define MCX_X86 1
#define MCX_INLINE static inline __attribute__((always_inline))
#else
#define MCX_INLINE static inline
#endif

#define MCX_STRIP 64 /* outputs that are summed together */
#define MCX_GROUP 4  /* inputs that one instruction multiplies and adds */

typedef struct {
    const int8_t *weights; /* [n_outputs / MCX_STRIP][n_inputs / MCX_GROUP][MCX_STRIP][MCX_GROUP] */
    const float *scales;   /* per output */
    const float *biases;
    int n_inputs, n_outputs;
} mcx_layer;

typedef struct {
    const char *name;
    /* out[row] = in[row] · weights * scales + biases. Rows lie end to end. */
    void (*dense)(const mcx_layer *layer, const uint8_t *in, int64_t n_rows, float *out);
    /* out = tanh(in), as bytes. */
    void (*squash)(const float *in, int64_t count, uint8_t *out);
    /* One step of an LSTM, for each row. The two arrays add up to its input, forget, candidate and output gates. */
    void (*lstm)(const float *gates, const float *more_gates, int width, int64_t n_rows, float *cells, uint8_t *hidden);
} mcx_arithmetic;

/* Division is slow, so the activations come as fractions, and a product of them is divided only once. */
typedef struct {
    float above, below;
} mcx_fraction;

/* The [5/4] Padé approximant, which reaches 1 at the clamp. It is within 0.0014, a sixth of a byte's step. */
MCX_INLINE mcx_fraction mcx_tanh(float x) {
    x = x < 3.64f ? x : 3.64f;
    x = x > -3.64f ? x : -3.64f;
    float square = x * x;
    return (mcx_fraction){x * (945.0f + square * (105.0f + square)), 945.0f + square * (420.0f + 15.0f * square)};
}

/* sigmoid(x) = (1 + tanh(x / 2)) / 2 */
MCX_INLINE mcx_fraction mcx_sigmoid(float x) {
    mcx_fraction half = mcx_tanh(0.5f * x);
    return (mcx_fraction){half.above + half.below, half.below + half.below};
}

MCX_INLINE uint8_t mcx_byte(float x) { return (uint8_t)(int32_t)(127.0f * x + 128.5f); }

/* These loops vectorise by themselves, for whichever processor they are inlined into. */
MCX_INLINE void mcx_squash(const float *__restrict in, int64_t count, uint8_t *__restrict out) {
    for (int64_t i = 0; i < count; i++) {
        mcx_fraction value = mcx_tanh(in[i]);
        out[i] = mcx_byte(value.above / value.below);
    }
}

MCX_INLINE void mcx_cells(const float *__restrict a, const float *__restrict b, int width, float *__restrict cells) {
    for (int64_t i = 0; i < width; i++) {
        int64_t f = i + width, c = f + width;
        mcx_fraction input = mcx_sigmoid(a[i] + b[i]), forget = mcx_sigmoid(a[f] + b[f]), candidate = mcx_tanh(a[c] + b[c]);
        float added = input.above * candidate.above, below = input.below * candidate.below;
        cells[i] = (forget.above * cells[i] * below + added * forget.below) / (below * forget.below);
    }
}

MCX_INLINE void mcx_outputs(const float *__restrict a, const float *__restrict b, int width,
                            const float *__restrict cells, uint8_t *__restrict hidden) {
    for (int64_t i = 0; i < width; i++) {
        mcx_fraction output = mcx_sigmoid(a[i] + b[i]), cell = mcx_tanh(cells[i]);
        hidden[i] = mcx_byte(output.above * cell.above / (output.below * cell.below));
    }
}

/* All the cells come first, so that no output waits for the division that makes its own. */
MCX_INLINE void mcx_lstm(const float *a, const float *b, int width, int64_t n_rows, float *cells, uint8_t *hidden) {
    for (int64_t at = 0; at < n_rows * width; at += width) mcx_cells(a + 4 * at, b + 4 * at, width, cells + at);
    for (int64_t at = 0, o = 3 * width; at < n_rows * width; at += width, o += 4 * width)
        mcx_outputs(a + o, b + o, width, cells + at, hidden + at);
}

#define MCX_ELEMENTWISE(name, target)                                                                       \
    target static void mcx_squash_##name(const float *in, int64_t count, uint8_t *out) {                    \
        mcx_squash(in, count, out);                                                                         \
    }                                                                                                       \
    target static void mcx_lstm_##name(const float *a, const float *b, int w, int64_t n, float *c, uint8_t *h) { \
        mcx_lstm(a, b, w, n, c, h);                                                                         \
    }

MCX_ELEMENTWISE(portable, )

#define MCX_MAX_INPUTS 1024
#define MCX_LANES 16

/* Each group of inputs is first repeated to fill a vector, so that the inner loop is a plain multiply and add. */
static void mcx_dense_portable(const mcx_layer *layer, const uint8_t *in, int64_t n_rows, float *out) {
    const int64_t n_groups = layer->n_inputs / MCX_GROUP;
    int16_t repeated[MCX_MAX_INPUTS / MCX_GROUP][MCX_LANES];
    for (; n_rows; n_rows--, in += layer->n_inputs, out += layer->n_outputs) {
        for (int64_t k = 0; k < n_groups; k++)
            for (int lane = 0; lane < MCX_LANES; lane++) repeated[k][lane] = in[k * MCX_GROUP + lane % MCX_GROUP];
        for (int64_t first = 0; first < layer->n_outputs; first += MCX_LANES / MCX_GROUP) {
            const int64_t in_strip = first % MCX_STRIP;
            const int8_t *w = layer->weights + (first - in_strip) * layer->n_inputs + in_strip * MCX_GROUP;
            int32_t sums[MCX_LANES] = {0};
            for (int64_t k = 0; k < n_groups; k++, w += MCX_STRIP * MCX_GROUP)
#pragma GCC unroll 1
                for (int lane = 0; lane < MCX_LANES; lane++) sums[lane] += (int16_t)(repeated[k][lane] * w[lane]);
            for (int j = 0; j < MCX_LANES / MCX_GROUP; j++) {
                int32_t sum = sums[4 * j] + sums[4 * j + 1] + sums[4 * j + 2] + sums[4 * j + 3];
                out[first + j] = (float)sum * layer->scales[first + j] + layer->biases[first + j];
            }
        }
    }
}

#ifdef MCX_X86
#define MCX_AVX2 __attribute__((target("avx2")))
#define MCX_VNNI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
MCX_ELEMENTWISE(avx2, MCX_AVX2)
MCX_ELEMENTWISE(vnni, MCX_VNNI)

MCX_INLINE int32_t mcx_group_at(const uint8_t *in) {
    int32_t four;
    memcpy(&four, in, sizeof four);
    return four;
}

MCX_AVX2 static void mcx_dense_avx2(const mcx_layer *layer, const uint8_t *in, int64_t n_rows, float *out) {
    for (; n_rows; n_rows--, in += layer->n_inputs) {
        const __m256i *w = (const __m256i *)layer->weights;
        for (int first = 0; first < layer->n_outputs; first += MCX_STRIP) {
            __m256i sums[8];
            for (int j = 0; j < 8; j++) sums[j] = _mm256_setzero_si256();
            for (int k = 0; k < layer->n_inputs; k += MCX_GROUP) {
                __m256i group = _mm256_set1_epi32(mcx_group_at(in + k));
                for (int j = 0; j < 8; j++) {
                    __m256i pairs = _mm256_maddubs_epi16(group, _mm256_loadu_si256(w++));
                    sums[j] = _mm256_add_epi32(sums[j], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                }
            }
            for (int j = 0; j < 8; j++, out += 8)
                _mm256_storeu_ps(out, _mm256_cvtepi32_ps(sums[j]) * _mm256_loadu_ps(layer->scales + first + 8 * j) +
                                          _mm256_loadu_ps(layer->biases + first + 8 * j));
        }
    }
}

/* With sums of type __m512i, GCC copies each from register to register around every instruction. */
typedef int32_t mcx_sums __attribute__((vector_size(64)));

/* `height` rows by `strips` strips at a time, four at most. Rows share each load of weights, and several strips
 * keep a lone row from waiting on its own sums. Both are constants, so the sums stay in registers. */
MCX_VNNI MCX_INLINE void mcx_tiles_vnni(const mcx_layer *layer, const uint8_t *in, const int height,
                                        const int strips, float *out) {
    const int64_t n_inputs = layer->n_inputs, n_outputs = layer->n_outputs;
    for (int64_t first = 0; first < n_outputs; first += strips * MCX_STRIP) {
        const int8_t *w = layer->weights + first * n_inputs;
        mcx_sums sums[16];
        for (int at = 0; at < height * strips * 4; at++) sums[at] = (mcx_sums){0};
        for (int64_t k = 0; k < n_inputs; k += MCX_GROUP, w += MCX_STRIP * MCX_GROUP)
            for (int at = 0; at < height * strips * 4; at++) {
                const int row = at / (4 * strips), strip = at / 4 % strips;
                __m512i group = _mm512_set1_epi32(mcx_group_at(in + row * n_inputs + k));
                __m512i weights = _mm512_loadu_si512(w + strip * MCX_STRIP * n_inputs + at % 4 * 64);
                sums[at] = (mcx_sums)_mm512_dpbusd_epi32((__m512i)sums[at], group, weights);
            }
        for (int at = 0; at < height * strips * 4; at++) {
            const int64_t column = first + at % (4 * strips) * 16;
            __m512 scaled = _mm512_cvtepi32_ps((__m512i)sums[at]) * _mm512_loadu_ps(layer->scales + column);
            _mm512_storeu_ps(out + at / (4 * strips) * n_outputs + column, scaled + _mm512_loadu_ps(layer->biases + column));
        }
    }
}

MCX_VNNI static void mcx_dense_vnni(const mcx_layer *layer, const uint8_t *in, int64_t n_rows, float *out) {
    const int n_strips = layer->n_outputs / MCX_STRIP;
    for (; n_rows >= 4; n_rows -= 4, in += 4 * layer->n_inputs, out += 4 * layer->n_outputs)
        mcx_tiles_vnni(layer, in, 4, 1, out);
    if (n_rows == 3) mcx_tiles_vnni(layer, in, 3, 1, out);
    else if (n_rows == 2) mcx_tiles_vnni(layer, in, 2, 1, out);
    else if (n_rows == 1 && n_strips % 4 == 0) mcx_tiles_vnni(layer, in, 1, 4, out);
    else if (n_rows == 1 && n_strips % 2 == 0) mcx_tiles_vnni(layer, in, 1, 2, out);
    else if (n_rows == 1) mcx_tiles_vnni(layer, in, 1, 1, out);
}
#endif

/* From the slowest to the fastest. */
static const mcx_arithmetic mcx_versions[] = {
    {"portable", mcx_dense_portable, mcx_squash_portable, mcx_lstm_portable},
#ifdef MCX_X86
    {"avx2", mcx_dense_avx2, mcx_squash_avx2, mcx_lstm_avx2},
    {"avx512vnni", mcx_dense_vnni, mcx_squash_vnni, mcx_lstm_vnni},
#endif
};

/* How many of mcx_versions this processor can run. */
static int mcx_usable_versions(void) {
#ifdef MCX_X86
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return 3;
    if (__builtin_cpu_supports("avx2")) return 2;
#endif
    return 1;
}

#endif
