#include "io/draws.h"
#include "io/number.h"
#include "io/record.h"

#include <float.h>
#include <math.h>

enum {
    LONGEST_CELL = 25, /* with its comma */
    SPREAD_DIGITS = 7, /* how finely the range of a column is resolved */
    FEW_ROWS = 8       /* so few may be equal by chance */
};

void draws_begin(FILE *out, const struct header *header, const struct strings *names)
{
    fprintf(out, "# bda-draws %d\n", DRAWS_VERSION);
    header_write(header, out);
    struct arena *scratch = arena_new();
    fputs(".chain,.iteration", out);
    for (size_t j = 0; j < names->count; j++)
        fprintf(out, ",%s", cell_quote(scratch, names->items[j], ','));
    putc('\n', out);
    arena_free(scratch);
}

void draws_end(FILE *out, size_t n_draws)
{
    fprintf(out, "# end: %zu draws\n", n_draws);
}

static int digits_needed(const struct draws_block *block, size_t column)
{
    const double wide = 1e-5; /* 10^(SPREAD_DIGITS - DRAWS_DIGITS) */
    double low = INFINITY, high = -INFINITY;
    for (size_t row = 0; row < block->n_rows; row++) {
        double value = block->values[row * block->n_columns + column];
        if (!isfinite(value))
            continue;
        low = MIN(low, value);
        high = MAX(high, value);
        if (high - low > wide * fabs(value))
            return DRAWS_DIGITS;
    }
    if (high <= low)
        return block->n_rows < FEW_ROWS ? DBL_DECIMAL_DIG : DRAWS_DIGITS;
    double digits = SPREAD_DIGITS + ceil(log10(fabs(high) / (high - low)));
    return (int)fmax(DRAWS_DIGITS, fmin(digits, DBL_DECIMAL_DIG));
}

static size_t text_size(size_t n_rows, size_t n_columns)
{
    return n_rows * (n_columns + 2) * LONGEST_CELL + NUMBER_SIZE;
}

/* The digits of each column are kept after the text. */
size_t draws_format_size(size_t n_rows, size_t n_columns)
{
    return text_size(n_rows, n_columns) + n_columns;
}

size_t draws_format(const struct draws_block *block, char *text)
{
    char *digits = text + text_size(block->n_rows, block->n_columns), *end = text;
    for (size_t j = 0; j < block->n_columns; j++)
        digits[j] = (char)digits_needed(block, j);

    const double *value = block->values;
    for (size_t row = 0; row < block->n_rows; row++) {
        end = number_print(end, (double)block->chain, DRAWS_DIGITS);
        *end++ = ',';
        end = number_print(end, (double)(block->first_iteration + row), DRAWS_DIGITS);
        for (size_t j = 0; j < block->n_columns; j++, value++) {
            *end++ = ',';
            end = digits[j] == DBL_DECIMAL_DIG ? number_print_exact(end, *value)
                                               : number_print(end, *value, digits[j]);
        }
        *end++ = '\n';
    }
    return (size_t)(end - text);
}
