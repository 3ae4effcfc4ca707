#include "base/random.h"

#include "base/simd.h"

#include <Random123/philox.h>
#include <gsl/gsl_cdf.h>
#include <limits.h>
#include <string.h>

struct random random_stream(uint64_t key, uint64_t stream)
{
    return (struct random){.key = key, .stream = stream};
}

static void fill_bits(struct random *random, uint64_t bits[RANDOM_BATCH])
{
    philox4x64_key_t key = {{random->key, random->stream}};
    for (size_t i = 0; i < RANDOM_BATCH; i += 4) {
        philox4x64_ctr_t block = philox4x64((philox4x64_ctr_t){{random->counter++}}, key);
        memcpy(&bits[i], block.v, sizeof block.v);
    }
}

uint64_t random_bits(struct random *random)
{
    if (!random->n_bits) {
        fill_bits(random, random->bits);
        random->n_bits = RANDOM_BATCH;
    }
    return random->bits[--random->n_bits];
}

/* The midpoint of one of 2^52 equal parts of (0, 1), by way of a double in [1, 2). */
INLINE double to_unit_interval(uint64_t bits)
{
    union {
        uint64_t bits;
        double value;
    } number = {bits >> 12 | UINT64_C(0x3ff) << 52};
    return number.value - (1 - 0x1p-53);
}

double random_uniform(struct random *random)
{
    return to_unit_interval(random_bits(random));
}

/* One of the stream's numbers seeds SplitMix64 (Steele, Lea and Flood 2014). */
void random_floats(struct random *random, size_t n, float *out)
{
    uint32_t halves[BLOCK];
    for (size_t first = 0; first < n; first += BLOCK) {
        size_t count = n - first < BLOCK ? n - first : BLOCK;
        uint64_t state = random_bits(random);
        for (size_t i = 0; i < count; i += 2) {
            uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
            bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
            bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
            memcpy(halves + i, &(uint64_t){bits ^ bits >> 31}, sizeof bits);
        }
        SIMD
        for (size_t i = 0; i < count; i++)
            out[first + i] = (float)(int32_t)(halves[i] >> 8 | 1) * 0x1p-24F;
    }
}

size_t random_below(struct random *random, size_t n)
{
    return (size_t)((unsigned __int128)random_bits(random) * n >> 64);
}

/* Box and Muller's method has no branches, so it vectorises. */
static void fill_normals(struct random *random)
{
    enum { HALF = RANDOM_BATCH / 2 };
    uint64_t bits[RANDOM_BATCH];
    double radius[HALF], angle[HALF], *normals = random->normals;
    fill_bits(random, bits);
    SIMD
    for (size_t i = 0; i < HALF; i++) {
        radius[i] = sqrt(-2 * log(to_unit_interval(bits[i])));
        angle[i] = 2 * M_PI * to_unit_interval(bits[HALF + i]);
        normals[i] = radius[i] * cos(angle[i]);
    }
    /* Apart, or the compiler would merge sin and cos into a scalar call. */
    SIMD
    for (size_t i = 0; i < HALF; i++)
        normals[HALF + i] = radius[i] * sin(angle[i]);
    random->n_normals = RANDOM_BATCH;
}

double random_normal(struct random *random)
{
    if (!random->n_normals)
        fill_normals(random);
    return random->normals[--random->n_normals];
}

void random_normals(struct random *random, size_t n, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = random_normal(random);
}

void random_few_normals(uint64_t key, uint64_t stream, size_t n, double *out)
{
    philox4x64_key_t both = {{key, stream}};
    for (size_t i = 0; i < n; i++) {
        philox4x64_ctr_t block = philox4x64((philox4x64_ctr_t){{i}}, both);
        out[i] = gsl_cdf_ugaussian_Pinv(to_unit_interval(block.v[0]));
    }
}

static unsigned long gsl_bits(void *state)
{
    return random_bits(state);
}

static double gsl_uniform(void *state)
{
    return random_uniform(state);
}

gsl_rng random_as_gsl(struct random *random)
{
    static const gsl_rng_type philox = {
        .name = "philox", .max = ULONG_MAX, .get = gsl_bits, .get_double = gsl_uniform};
    return (gsl_rng){&philox, random};
}

void random_order(struct random *random, size_t n, size_t *order)
{
    for (size_t i = 0; i < n; i++) {
        size_t j = random_below(random, i + 1);
        order[i] = order[j];
        order[j] = i;
    }
}
