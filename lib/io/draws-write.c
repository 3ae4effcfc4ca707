#include "io/draws.h"
#include "io/number.h"
#include "io/path.h"
#include "io/record.h"

#include <math.h>

enum {
    LONGEST_CELL = 25, /* with its comma */
    SPREAD_DIGITS = 7, /* how finely the range of a column is resolved */
    FEW_ROWS = 8       /* so few may be equal by chance */
};

void draws_begin(FILE *out, const struct header *header, const struct strings *names)
{
    fprintf(out, "# bda-draws %d\n", DRAWS_VERSION);
    struct arena *scratch = arena_new();
    struct header marked = {.arena = scratch};
    header_append(&marked, header);
    path_mark_data(&marked, path_of(scratch, fileno(out), NULL));
    header_write(&marked, out);
    fputs(".chain,.iteration", out);
    for (size_t j = 0; j < names->count; j++)
        fprintf(out, ",%s", cell_quote(scratch, text_for(scratch, names->items[j], out), ','));
    putc('\n', out);
    arena_free(scratch);
}

void draws_end(FILE *out, size_t n_draws)
{
    fprintf(out, "# end: %zu draws\n", n_draws);
}

int draws_digits(const struct draws_block *block, size_t column)
{
    if (block->exact)
        return NUMBER_EXACT;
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
        return block->n_rows < FEW_ROWS ? NUMBER_EXACT : DRAWS_DIGITS;
    double digits = SPREAD_DIGITS + ceil(log10(fabs(high) / (high - low)));
    return (int)fmax(DRAWS_DIGITS, fmin(digits, NUMBER_EXACT));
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

static char *put_count(char *out, size_t count)
{
    if (count >= 10)
        out = put_count(out, count / 10);
    *out = (char)('0' + count % 10);
    return out + 1;
}

size_t draws_format(const struct draws_block *block, char *text)
{
    char *digits = text + text_size(block->n_rows, block->n_columns), *end = text;
    for (size_t j = 0; j < block->n_columns; j++)
        digits[j] = (char)draws_digits(block, j);

    for (size_t row = 0; row < block->n_rows; row++) {
        end = put_count(end, block->chain);
        *end++ = ',';
        size_t count = block->first_iteration + row;
        end = put_count(end, block->iterations ? (size_t)block->iterations[count - 1] : count);
        end = number_print_cells(end, block->n_columns, block->values + row * block->n_columns,
                                 digits);
        *end++ = '\n';
    }
    return (size_t)(end - text);
}
