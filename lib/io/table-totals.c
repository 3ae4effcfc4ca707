/* A spreadsheet's row of totals would pass for one more case, and an outlier at that. It may come
 * first, or among the last few. */
#include "io/column.h"
#include "io/number.h"

#include <math.h>

enum { LAST_ROWS = 3, PROBED_ROWS = 32 };

/* What one row's cells say. */
struct signs {
    size_t n_numbers, n_sums;
    size_t surprise; /* of those sums: terms beyond two, and digits beyond one */
    size_t summed;   /* one of those columns */
    enum mark { UNMARKED, OWN_LABEL, ODD_LABEL, CALLED_TOTAL } mark;
};

static const char *cell_from_end(const struct column *column, size_t rows_below)
{
    const char *cell = column->text + column->length;
    for (size_t i = 0; i <= rows_below; i++)
        for (cell--; cell > column->text && cell[-1];)
            cell--;
    return cell;
}

/* The count of terms other than zero, if the cells add up to `total` in as many digits as a sheet
 * might show; else 0. Most columns are dismissed after a few rows: a long one's total is larger
 * than its first terms, and positive terms must not pass it. */
static size_t count_terms(const char *cell, size_t n_cells, double total)
{
    const double slack = 1e-3 * fabs(total);
    double sum = 0, least = 0, largest = 0, value;
    size_t count = 0;
    for (size_t i = 0; i < n_cells; i++, cell = column_next(cell)) {
        if (!number_parse(cell, &value))
            continue;
        sum += value;
        count += value != 0;
        least = fmin(least, value);
        largest = fmax(largest, fabs(value));
        if ((i == PROBED_ROWS && largest >= fabs(total)) ||
            (i >= PROBED_ROWS && !least && sum > total + slack))
            return 0;
    }
    return count > 1 && fabs(sum - total) < slack ? count : 0;
}

static bool is_unique(const struct column *column, size_t n_rows, const char *label)
{
    const char *cell = column->text;
    for (size_t row = 0; row < n_rows; row++, cell = column_next(cell))
        if (cell != label && text_equal(cell, label))
            return false;
    return true;
}

static const char *cell_in(const struct table *table, size_t column, size_t row)
{
    const struct column *cells = &table->columns[column];
    return row ? cell_from_end(cells, table->n_rows - 1 - row) : cells->text;
}

static size_t count_digits(const char *number)
{
    size_t count = 0, zeros = 0;
    for (; *number; number++) {
        zeros += *number == '0' && count;
        if (*number > '0' && *number <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

static struct signs find_sums(const struct table *table, size_t row)
{
    struct signs signs = {0};
    for (size_t j = 0; j < table->names.count; j++) {
        const char *cell = cell_in(table, j, row);
        double total;
        if (!number_parse(cell, &total))
            continue;
        signs.n_numbers++;
        size_t n_terms = row ? count_terms(table->columns[j].text, row, total)
                             : count_terms(column_next(cell), table->n_rows - 1, total);
        if (!n_terms)
            continue;
        signs.n_sums++;
        signs.surprise += n_terms - 2 + count_digits(cell) - 1;
        signs.summed = j;
    }
    return signs;
}

/* A label is odd if it is not even as long as the second row's. */
static enum mark mark_of(const struct table *table, size_t column, size_t row)
{
    const char *cell = cell_in(table, column, row);
    if (strcasestr(cell, "total") || strcasecmp(cell, "sum") == 0)
        return CALLED_TOTAL;
    if (number_parse(cell, &(double){0}) ||
        !is_unique(&table->columns[column], table->n_rows, cell))
        return UNMARKED;
    return strlen(cell) == strlen(column_next(table->columns[column].text)) ? OWN_LABEL : ODD_LABEL;
}

/* A few small counts may add up by chance, so the less else marks the row, the more must. The last
 * row is the usual place. */
static bool is_total(struct signs signs, bool is_last)
{
    static const size_t least_surprise[] = {[UNMARKED] = 4, [OWN_LABEL] = 3, [ODD_LABEL] = 1};
    enum { MORE_ELSEWHERE = 3 };
    return signs.mark == CALLED_TOTAL ||
           (2 * signs.n_sums + (signs.mark != UNMARKED) > signs.n_numbers &&
            signs.surprise >= least_surprise[signs.mark] + (is_last ? 0 : MORE_ELSEWHERE));
}

bool table_check_no_totals(const struct table *table, bool has_row_names, struct status *status)
{
    size_t n = table->n_rows;
    for (size_t k = 0; k <= LAST_ROWS && k + 2 <= n; k++) {
        size_t row = k ? n - k : 0;
        struct signs signs = find_sums(table, row);
        signs.mark = has_row_names ? OWN_LABEL : UNMARKED;
        for (size_t j = 0; signs.n_sums && j < table->names.count; j++) {
            enum mark mark = mark_of(table, j, row);
            signs.mark = MAX(signs.mark, mark);
        }
        if (signs.n_sums && is_total(signs, k == 1))
            return FAIL(status,
                        "%s: this row holds the total of column '%s'\n"
                        "remove it; or if it is data, move it among the other rows",
                        table_where(table->arena, table, row), table->names.items[signs.summed]);
    }
    return true;
}
