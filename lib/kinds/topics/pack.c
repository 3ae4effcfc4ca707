/* A table of counts in few columns. A word with fewer tokens than there are topics is written as
 * the gaps between its tokens' sorted topics, and any other as its counts but the last. Either way
 * that is a known number of values with a known bound on their sum, so a Rice code of them has a
 * known greatest length, which is within a bit a value of the least possible. */
#include "kinds/topics/counts.h"

#include <math.h>

enum { NUMBER_BITS = 39 }; /* 2^39 has 12 digits */

struct code {
    bool by_token;
    size_t n_values, most_sum;
    unsigned low_bits; /* of each value; what is above them is in unary */
};

struct bits {
    double *next;
    const double *end; /* for reading */
    uint64_t held;
    unsigned n_held;
    bool damaged;
};

static struct code code_for(size_t n_tokens, size_t n_topics)
{
    struct code code = {n_tokens < n_topics, MIN(n_tokens, n_topics - 1),
                        MAX(n_tokens, n_topics - 1), 0};
    while (code.n_values && code.most_sum >> (code.low_bits + 1) >= code.n_values)
        code.low_bits++;
    return code;
}

size_t topic_counts_packed_size(const struct vocabulary *vocabulary, size_t n_topics)
{
    size_t n_bits = 0;
    for (size_t w = 0; n_topics > 1 && w < vocabulary->words.count; w++) {
        struct code code = code_for(vocabulary->totals[w], n_topics);
        n_bits += code.n_values * (code.low_bits + 1) + (code.most_sum >> code.low_bits);
    }
    return (n_bits + NUMBER_BITS - 1) / NUMBER_BITS;
}

/* At most 24 bits, which is what a count has. */
static void put_bits(struct bits *bits, uint64_t value, unsigned count)
{
    bits->held |= (value & ((UINT64_C(1) << count) - 1)) << bits->n_held;
    bits->n_held += count;
    if (bits->n_held >= NUMBER_BITS) {
        *bits->next++ = (double)(bits->held & ((UINT64_C(1) << NUMBER_BITS) - 1));
        bits->held >>= NUMBER_BITS;
        bits->n_held -= NUMBER_BITS;
    }
}

static void put_value(struct bits *bits, size_t value, unsigned low_bits)
{
    for (size_t high = value >> low_bits; high; high--)
        put_bits(bits, 1, 1);
    put_bits(bits, 0, 1);
    put_bits(bits, value, low_bits);
}

void topic_counts_pack(struct topic_counts *topic_counts, double *numbers)
{
    struct bits bits = {.next = numbers};
    uint32_t *counts = topic_counts->pending;
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        struct code code = code_for(topic_counts->vocabulary->totals[w], topic_counts->n_topics);
        for (size_t i = topic_counts->starts[w]; i < topic_counts->starts[w + 1]; i++)
            counts[topic_counts->cells[i].topic] = topic_counts->cells[i].count;
        for (size_t k = 0, previous = 0; k < topic_counts->n_topics; counts[k++] = 0) {
            if (!code.by_token && k < code.n_values)
                put_value(&bits, counts[k], code.low_bits);
            for (size_t i = 0; code.by_token && i < counts[k]; i++, previous = k)
                put_value(&bits, k - previous, code.low_bits);
        }
    }
    if (bits.n_held)
        *bits.next++ = (double)bits.held;
    for (double *end =
             numbers + topic_counts_packed_size(topic_counts->vocabulary, topic_counts->n_topics);
         bits.next < end;)
        *bits.next++ = NAN;
}

static size_t get_bits(struct bits *bits, unsigned count)
{
    if (bits->n_held < count) {
        double number = bits->next < bits->end ? *bits->next++ : NAN;
        bits->damaged |= !(number >= 0 && number < 0x1p39 && number == floor(number));
        bits->held |= (bits->damaged ? 0 : (uint64_t)number) << bits->n_held;
        bits->n_held += NUMBER_BITS;
    }
    size_t value = bits->held & ((UINT64_C(1) << count) - 1);
    bits->held >>= count;
    bits->n_held -= count;
    return value;
}

static size_t get_value(struct bits *bits, unsigned low_bits)
{
    size_t high = 0;
    while (get_bits(bits, 1))
        high++;
    return high << low_bits | get_bits(bits, low_bits);
}

bool topic_counts_unpack(struct topic_counts *topic_counts, size_t size, const double *numbers)
{
    struct bits bits = {(double *)numbers, .end = numbers + size};
    topic_counts_clear(topic_counts);
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        struct code code = code_for(topic_counts->vocabulary->totals[w], topic_counts->n_topics);
        size_t sum = 0;
        for (size_t i = 0; i < code.n_values; i++) {
            size_t value = get_value(&bits, code.low_bits);
            bits.damaged |= value > code.most_sum - sum;
            value = bits.damaged ? 0 : value;
            sum += value;
            topic_counts_add(topic_counts, code.by_token ? sum : i,
                             code.by_token ? 1 : (uint32_t)value);
        }
        if (!code.by_token)
            topic_counts_add(topic_counts, code.n_values, (uint32_t)(code.most_sum - sum));
        topic_counts_close_word(topic_counts);
    }
    return !bits.damaged;
}
