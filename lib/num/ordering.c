/* Tinney and Walker's (1967) minimum degree, on a matrix of bits. */
#include "num/sparse.h"

enum { WORD = 64 };

static void join(uint64_t *row, size_t column)
{
    row[column / WORD] |= (uint64_t)1 << column % WORD;
}

static void part(uint64_t *row, size_t column)
{
    row[column / WORD] &= ~((uint64_t)1 << column % WORD);
}

static size_t count_bits(const uint64_t *row, size_t n_words)
{
    size_t count = 0;
    for (size_t w = 0; w < n_words; w++)
        count += (size_t)__builtin_popcountll(row[w]);
    return count;
}

/* Its neighbours all become each other's. */
static void eliminate(uint64_t *bits, size_t n_words, size_t pivot, size_t *degrees)
{
    const uint64_t *own = bits + pivot * n_words;
    for (size_t word = 0; word < n_words; word++) {
        for (uint64_t left = own[word]; left; left &= left - 1) {
            size_t other = word * WORD + (size_t)__builtin_ctzll(left);
            uint64_t *row = bits + other * n_words;
            for (size_t w = 0; w < n_words; w++)
                row[w] |= own[w];
            part(row, pivot);
            part(row, other);
            degrees[other] = count_bits(row, n_words);
        }
    }
}

uint32_t *sparse_order(struct arena *arena, size_t n, size_t n_pairs,
                       const struct sparse_pair *pairs, double *cost)
{
    struct arena *scratch = arena_new();
    size_t n_words = n / WORD + 1, *degrees = NEW(scratch, size_t, n);
    uint64_t *bits = NEW(scratch, uint64_t, n * n_words);
    for (const struct sparse_pair *pair = pairs; pair < pairs + n_pairs; pair++) {
        if (pair->row == pair->column)
            continue;
        join(bits + pair->row * n_words, pair->column);
        join(bits + pair->column * n_words, pair->row);
    }
    for (size_t i = 0; i < n; i++)
        degrees[i] = count_bits(bits + i * n_words, n_words);
    uint32_t *order = NEW(arena, uint32_t, n);
    *cost = 0;
    for (size_t k = 0; k < n; k++) {
        size_t pivot = 0;
        for (size_t i = 1; i < n; i++)
            pivot = degrees[i] < degrees[pivot] ? i : pivot;
        order[k] = (uint32_t)pivot;
        double degree = (double)MIN(degrees[pivot], n - k - 1);
        *cost += (degree + 1) * (degree + 1) / 2;
        if (degrees[pivot] + 1 < n - k) /* or else the rest is dense already */
            eliminate(bits, n_words, pivot, degrees);
        degrees[pivot] = SIZE_MAX;
    }
    arena_free(scratch);
    return order;
}
