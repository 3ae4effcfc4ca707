#include "kinds/net/layers.h"

#include "base/simd.h"
#include "num/blas.h"

#include <string.h>

/* Rows are padded to whole vectors, so that each is rounded alike wherever it stands. */
enum { LANES = 16 };

static float *floats_new(struct arena *arena, size_t n_units)
{
    return (float *)arena_vector(arena, n_units * BLOCK / 2);
}

struct pass pass_new(struct arena *arena, const struct layers *layers)
{
    struct pass pass = {.layers = layers};
    for (size_t l = 0; l <= layers->count; l++) {
        pass.values[l] = floats_new(arena, layers->widths[l] + 1);
        pass.slopes[l] = l ? floats_new(arena, layers->widths[l]) : NULL;
        pass.partials[l] = l ? floats_new(arena, layers->widths[l]) : NULL;
    }
    return pass;
}

static void activate(enum activation activation, size_t n, float *values, float *slopes)
{
    if (activation == ACTIVATION_RELU) {
        SIMD
        for (size_t i = 0; i < n; i++) {
            slopes[i] = values[i] > 0 ? 1 : 0;
            values[i] = values[i] > 0 ? values[i] : 0;
        }
        return;
    }
    SIMD
    for (size_t i = 0; i < n; i++) {
        float small = expf(-2 * fabsf(values[i])), size = (1 - small) / (1 + small);
        values[i] = copysignf(size, values[i]);
        slopes[i] = 1 - size * size;
    }
}

static void drop_out(const struct pass *pass, size_t n, float *values, float *slopes)
{
    uint16_t lots[BLOCK], threshold = (uint16_t)(pass->dropout * 0x1p16);
    float gain = (float)(1 / (1 - pass->dropout));
    for (size_t first = 0; first < n; first += BLOCK) {
        size_t count = MIN(BLOCK, n - first);
        for (size_t i = 0; i < count; i += sizeof(uint64_t) / sizeof *lots)
            memcpy(lots + i, &(uint64_t){random_bits(pass->random)}, sizeof(uint64_t));
        SIMD
        for (size_t i = 0; i < count; i++) {
            float factor = lots[i] < threshold ? 0 : gain;
            values[first + i] *= factor;
            slopes[first + i] *= factor;
        }
    }
}

static void apply_slopes(const struct pass *pass, size_t level)
{
    size_t n = pass->layers->widths[level] * pass->stride;
    const float *slopes = pass->slopes[level];
    float *partials = pass->partials[level];
    SIMD
    for (size_t i = 0; i < n; i++)
        partials[i] *= slopes[i];
}

/* Add a layer's weights times the first n_used units of `from`. */
static void weigh(const struct pass *pass, const float *weights, size_t l, size_t n_used,
                  const float *from, float *to)
{
    const struct layers *layers = pass->layers;
    blas_multiply_floats(AS_IS, AS_IS, layers->widths[l + 1], pass->stride, n_used, 1,
                         weights + layers->starts[l], layers->widths[l] + 1, from, pass->stride, 1,
                         to, pass->stride);
}

/* OpenBLAS takes far longer to zero a result itself. */
static float *cleared(const struct pass *pass, float *const *levels, size_t level)
{
    return memset(levels[level], 0, pass->layers->widths[level] * pass->stride * sizeof(float));
}

void pass_forward(struct pass *pass, const float *weights, size_t count, const float *inputs,
                  size_t input_stride)
{
    const struct layers *layers = pass->layers;
    size_t stride = pass->stride = (count + LANES - 1) / LANES * LANES;
    for (size_t j = 0; j < layers->widths[0]; j++) {
        memcpy(pass->values[0] + j * stride, inputs + j * input_stride, count * sizeof *inputs);
        memset(pass->values[0] + j * stride + count, 0, (stride - count) * sizeof *inputs);
    }
    for (size_t l = 0; l < layers->count; l++) {
        size_t n = layers->widths[l] * stride;
        if (l)
            activate(layers->activation, n, pass->values[l], pass->slopes[l]);
        if (l && pass->dropout > 0)
            drop_out(pass, n, pass->values[l], pass->slopes[l]);
        for (size_t i = 0; i < stride; i++)
            pass->values[l][n + i] = 1;
        weigh(pass, weights, l, layers->widths[l] + 1, pass->values[l],
              cleared(pass, pass->values, l + 1));
    }
}

void pass_backward(struct pass *pass, const float *weights, size_t lowest, float *gradient)
{
    const struct layers *layers = pass->layers;
    size_t stride = pass->stride;
    for (size_t l = layers->count; l-- > lowest;) {
        size_t n_in = layers->widths[l], n_out = layers->widths[l + 1];
        if (gradient)
            blas_multiply_floats(AS_IS, TRANSPOSED, n_out, n_in + 1, stride, 1,
                                 pass->partials[l + 1], stride, pass->values[l], stride, 1,
                                 gradient + layers->starts[l], n_in + 1);
        if (l == lowest)
            break;
        blas_multiply_floats(TRANSPOSED, AS_IS, n_in, stride, n_out, 1, weights + layers->starts[l],
                             n_in + 1, pass->partials[l + 1], stride, 1,
                             cleared(pass, pass->partials, l), stride);
        apply_slopes(pass, l);
    }
}

/* Forward-mode differentiation, with the tangents in the place of the partials. */
void pass_shift(struct pass *pass, const float *weights, const float *shifts)
{
    const struct layers *layers = pass->layers;
    for (size_t l = 0; l < layers->count; l++) {
        bool last = l + 1 == layers->count;
        float *tangents = last ? pass->values[l + 1] : cleared(pass, pass->partials, l + 1);
        weigh(pass, shifts, l, layers->widths[l] + 1, pass->values[l], tangents);
        if (l)
            weigh(pass, weights, l, layers->widths[l], pass->partials[l], tangents);
        if (!last)
            apply_slopes(pass, l + 1);
    }
}
