#include "base/simd.h"
#include "formula/frame.h"
#include "io/number.h"

#include <string.h>

static uint64_t bits_of(double number)
{
    uint64_t bits;
    number += 0.0; /* -0 is 0 */
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t hash_label(const char *label)
{
    double number;
    return number_parse(label, &number) ? bits_of(number) : hash_text(0, label);
}

uint64_t fingerprint_values(uint64_t hash, size_t n, const double *values,
                            const struct strings *levels)
{
    enum { AT_ONCE = 256 }; /* stored fingerprints depend on this */
    for (size_t first = 0; first < n; first += AT_ONCE) {
        uint64_t words[AT_ONCE];
        size_t count = MIN(AT_ONCE, n - first);
        SIMD
        for (size_t i = 0; i < count; i++)
            words[i] = bits_of(values[first + i]);
        for (size_t i = 0; levels && i < count; i++) {
            double value = values[first + i];
            if (value >= 0 && value < (double)levels->count)
                words[i] = hash_label(levels->items[(size_t)value]);
        }
        hash = hash_bytes(hash, words, count * sizeof *words);
    }
    return hash;
}

static uint64_t hash_column(const struct frame *frame, const struct frame_column *column,
                            const char *name)
{
    uint64_t hash = hash_text(0, name);
    if (column->numbers)
        hash = fingerprint_values(hash, frame->n_rows, column->numbers, NULL);
    const struct labels *labels = &column->labels;
    for (size_t row = 0; labels->codes && row < frame->n_rows; row++)
        hash = hash_text(hash, labels->codes[row] == LABEL_MISSING
                                   ? ""
                                   : labels->levels.items[labels->codes[row]]);
    return hash;
}

uint64_t frame_fingerprint(const struct frame *frame, struct strings *used)
{
    uint64_t sum = 0; /* so that the order of the columns does not matter */
    for (size_t i = 0; i < frame->table->names.count; i++) {
        const char *name = frame->table->names.items[i];
        if (!frame->columns[i].numbers && !frame->columns[i].labels.codes)
            continue;
        sum += hash_column(frame, &frame->columns[i], name);
        strings_add(frame->arena, used, text_copy(frame->arena, name, strlen(name)));
    }
    return sum;
}
