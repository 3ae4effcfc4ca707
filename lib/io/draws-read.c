/* Gathering rows into one set of draws. */
#include "io/cursor.h"
#include "io/pile.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct arena *arena, *scratch;
    struct draws *draws;
    struct cursor cursor;
    struct pile pile;
};

static bool gather(struct reader *reader, struct status *status)
{
    struct cursor *cursor = &reader->cursor;
    const struct scanner *scanner = &cursor->scanner;
    reader->pile =
        (struct pile){.arena = reader->arena, .n_columns = cursor->names.count + N_ROLES};
    for (size_t n_runs = 0, size = 0; cursor_next(cursor, status); n_runs = cursor->n_runs) {
        if (cursor->n_runs != n_runs)
            size = input_size(&scanner->input);
        size_t bytes_left = size - MIN(size, scanner->line.end);
        pile_add(&reader->pile, cursor->values,
                 bytes_left / (scanner->line.end - scanner->line.start));
    }
    return cursor->finished;
}

static double *role_column(const struct reader *reader, enum role role)
{
    return pile_column(&reader->pile, reader->cursor.names.count + role);
}

static int compare_rows(const void *left, const void *right, void *reader)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const double *key = role_column(reader, ROLE_CHAIN);
    if (key[a] == key[b])
        key = role_column(reader, ROLE_ITERATION);
    return (key[a] > key[b]) - (key[a] < key[b]);
}

static void order_rows(struct reader *reader)
{
    size_t n_rows = reader->pile.n_rows, row = 1;
    while (row < n_rows && compare_rows(&(size_t){row - 1}, &row, reader) <= 0)
        row++;
    if (row == n_rows)
        return;
    size_t *order = NEW(reader->scratch, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        order[i] = i;
    qsort_r(order, n_rows, sizeof *order, compare_rows, reader);
    pile_permute(&reader->pile, order);
}

static bool find_chains(struct reader *reader, struct status *status)
{
    struct draws *draws = reader->draws;
    const double *chain = role_column(reader, ROLE_CHAIN),
                 *iteration = role_column(reader, ROLE_ITERATION);
    for (size_t start = 0, end; start < draws->n_draws; start = end) {
        for (end = start + 1; end < draws->n_draws && chain[end] == chain[start]; end++)
            if (iteration[end] == iteration[end - 1])
                return FAIL(status,
                            "%s: iteration %.0f of chain %.0f is repeated\n"
                            "give each chain its own number in a .chain column",
                            draws->name, iteration[end], chain[end]);
        bool numbered = iteration[start] >= 1 && iteration[end - 1] <= UINT32_MAX;
        *PUSH(reader->arena, draws->chains, draws->n_chains) = (struct draws_chain){
            (size_t)chain[start], start, end - start, numbered ? iteration + start : NULL};
        draws->ragged |= end - start != draws->chains[0].length;
    }
    return true;
}

static void describe(struct reader *reader)
{
    struct header *header = &reader->draws->header;
    const struct header *first = &reader->cursor.header;
    reader->draws->n_runs = reader->cursor.n_runs;
    for (size_t i = 0; i < first->count; i++)
        header_add(header, first->entries[i].key, "%s", first->entries[i].value);
    if (header_get(header, "chains") ||
        (reader->cursor.n_runs > 1 && header_get(header, "chain"))) {
        header_remove(header, "chain");
        header_remove(header, "chains");
        header_add(header, "chains", "%zu", reader->draws->n_chains);
    }
    if (reader->draws->n_chains > 1 || !reader->cursor.passes_on)
        header_remove(header, DRAWS_PLAN);
    if (reader->cursor.altered) {
        header_remove(header, "target");
        header_add(header, "target", "altered");
    }
}

static bool finish(struct reader *reader, struct status *status)
{
    struct draws *draws = reader->draws;
    draws->n_draws = reader->pile.n_rows;
    draws->name = text_format(reader->arena, "%s", reader->cursor.name);
    for (size_t j = 0; j < reader->cursor.names.count; j++) {
        const char *name = reader->cursor.names.items[j];
        strings_add(reader->arena, &draws->names, text_copy(reader->arena, name, strlen(name)));
    }
    pile_pack(&reader->pile);
    order_rows(reader);
    draws->values = reader->pile.values;
    if (!find_chains(reader, status))
        return false;
    describe(reader);
    if (!reader->cursor.weighted)
        return true;
    draws->log_weights = role_column(reader, ROLE_LOG_WEIGHT);
    for (size_t row = 0; row < draws->n_draws; row++)
        if (draws->log_weights[row] > -INFINITY)
            return true;
    return FAIL(status, "%s: every draw has a weight of zero", draws->name);
}

bool draws_read(struct arena *arena, const struct strings *paths,
                const struct draws_options *options, struct draws *draws, struct status *status)
{
    *draws = (struct draws){.name = "the input", .header = {.arena = arena}};
    struct reader reader = {.arena = arena, .scratch = arena_new(), .draws = draws};
    bool fine = cursor_open(&reader.cursor, reader.scratch, paths, options, status) &&
                gather(&reader, status);
    cursor_close(&reader.cursor);
    fine = fine && finish(&reader, status);
    arena_free(reader.scratch);
    return fine;
}

const double *draws_find(const struct draws *draws, const char *name)
{
    ptrdiff_t column = strings_find(&draws->names, name);
    return column < 0 ? NULL : draws->values + (size_t)column * draws->n_draws;
}

size_t draws_stem_length(const char *name)
{
    size_t length = strlen(name), stem = strcspn(name, "[");
    bool interaction = strstr(name, "]:");
    return stem && stem < length && name[length - 1] == ']' && !interaction ? stem : length;
}

bool draws_is_hidden(const char *name)
{
    size_t stem = strcspn(name, "[");
    return stem >= 2 && text_starts(name + stem - 2, "__") && !text_equal(name, "lp__");
}
