/* A radix sort on the leading bits in which the values differ. Values that agree in those bits are
 * then sorted among themselves, so three passes usually do where all 64 bits would take six. */
#include "num/sort.h"

#include <stdbool.h>
#include <string.h>

enum { PASSES = 3, RADIX_BITS = 9, RADIX = 1 << RADIX_BITS, SHORT_RUN = 32 };

struct item {
    uint32_t prefix, index;
};

struct sorter {
    struct item *items, *spare;
};

struct sorter *sorter_new(struct arena *arena, size_t capacity)
{
    struct sorter *sorter = NEW(arena, struct sorter, 1);
    sorter->items = NEW(arena, struct item, capacity);
    sorter->spare = NEW(arena, struct item, capacity);
    return sorter;
}

/* An integer that is ordered as the double is, with both zeros alike. */
static uint64_t key_of(double x)
{
    uint64_t bits;
    x += 0.0;
    memcpy(&bits, &x, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static void insertion_sort(size_t n, struct item *items, const double *x)
{
    for (size_t i = 1; i < n; i++) {
        struct item item = items[i];
        size_t j = i;
        for (; j && x[items[j - 1].index] > x[item.index]; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

static void scatter(size_t n, const struct item *from, struct item *to, uint32_t *counts, int shift)
{
    uint32_t start = 0;
    for (size_t digit = 0; digit < RADIX; digit++) {
        uint32_t count = counts[digit];
        counts[digit] = start;
        start += count;
    }
    for (size_t i = 0; i < n; i++)
        to[counts[(from[i].prefix >> shift) % RADIX]++] = from[i];
}

/* Sort by prefix. True if the prefixes were the whole of the keys. */
static bool sort_prefixes(size_t n, struct item *items, struct item *spare, const double *x)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t key = key_of(x[items[i].index]);
        least = MIN(least, key);
        most = MAX(most, key);
    }
    if (least == most)
        return true;
    int shift = MAX(64 - __builtin_clzll(most - least) - PASSES * RADIX_BITS, 0);

    uint32_t counts[PASSES][RADIX] = {0};
    for (size_t i = 0; i < n; i++) {
        uint32_t prefix = (uint32_t)((key_of(x[items[i].index]) - least) >> shift);
        spare[i] = (struct item){prefix, items[i].index};
        counts[0][prefix % RADIX]++;
        counts[1][prefix / RADIX % RADIX]++;
        counts[2][prefix / RADIX / RADIX]++;
    }
    scatter(n, spare, items, counts[0], 0);
    scatter(n, items, spare, counts[1], RADIX_BITS);
    scatter(n, spare, items, counts[2], 2 * RADIX_BITS);
    return shift == 0;
}

static void sort_items(size_t n, struct item *items, struct item *spare, const double *x)
{
    if (n <= SHORT_RUN) {
        insertion_sort(n, items, x);
        return;
    }
    if (sort_prefixes(n, items, spare, x))
        return;
    for (size_t start = 0, end; start < n; start = end) {
        for (end = start + 1; end < n && items[end].prefix == items[start].prefix;)
            end++;
        if (end - start > 1)
            sort_items(end - start, items + start, spare, x);
    }
}

void sorter_run(struct sorter *sorter, size_t n, const double *x, double *sorted, uint32_t *order)
{
    for (size_t i = 0; i < n; i++)
        sorter->items[i].index = (uint32_t)i;
    sort_items(n, sorter->items, sorter->spare, x);
    for (size_t i = 0; i < n; i++) {
        order[i] = sorter->items[i].index;
        sorted[i] = x[order[i]];
    }
}

void sort_doubles(size_t n, double *x)
{
    struct arena *scratch = arena_new();
    sorter_run(sorter_new(scratch, n), n, COPY(scratch, double, x, n), x,
               NEW(scratch, uint32_t, n));
    arena_free(scratch);
}

/* Counts are stored two places on, so that filling leaves each start in its own. */
struct buckets sort_by_key(struct arena *arena, size_t n, const uint32_t *keys, size_t n_keys)
{
    struct buckets buckets = {NEW(arena, uint32_t, n), NEW(arena, uint32_t, n_keys + 2)};
    for (size_t i = 0; i < n; i++)
        buckets.starts[keys[i] + 2]++;
    for (size_t k = 2; k < n_keys + 2; k++)
        buckets.starts[k] += buckets.starts[k - 1];
    for (size_t i = 0; i < n; i++)
        buckets.items[buckets.starts[keys[i] + 1]++] = (uint32_t)i;
    return buckets;
}

double sorted_quantile(size_t n, const double *sorted, double p)
{
    double position = p * (double)(n - 1);
    size_t below = (size_t)position;
    double share = position - (double)below;
    if (share == 0 || sorted[below] == sorted[below + 1])
        return sorted[below];
    return (1 - share) * sorted[below] + share * sorted[below + 1];
}
