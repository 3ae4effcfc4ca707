/* The digits of a computed column depend on its neighbouring rows. So rows wait in a block of text,
 * in which a NUL holds the place of each computed number. */
#include "io/filter.h"

#include "io/number.h"

#include <string.h>

enum { FULL_BLOCK = 1 << 20, LEAST_BLOCK_ROWS = 8, WHOLE_DIGITS = 15 };

struct filter_column {
    struct cursor *from;
    size_t j;
    const double *value;
};

/* Not open_memstream, which drops text without a sign when memory runs out. */
static ssize_t hold_text(void *context, const char *text, size_t length)
{
    struct filter *filter = context;
    if (filter->length + length > filter->room) {
        filter->room = 2 * (filter->length + length);
        filter->text = arena_resize(filter->arena, filter->text, filter->room, 1);
    }
    memcpy(filter->text + filter->length, text, length);
    filter->length += length;
    return (ssize_t)length;
}

/* Other chains may follow the first. Several files of a planned run must hold them all, and so make
 * what a joint run would have written. */
static void describe_chains(struct filter *filter, bool several, bool partial)
{
    struct header *header = &filter->header;
    if (several)
        header_remove(header, "chains");
    for (size_t i = 0; several && !partial && filter->in.n_planned && i < header->count; i++)
        if (text_equal(header->entries[i].key, "chain"))
            header->entries[i] = (struct header_entry){
                "chains", text_format(filter->arena, "%zu", filter->in.n_planned)};
    header_remove(header, "chain");
    if (several || partial)
        header_remove(header, DRAWS_PLAN);
}

bool filter_open(struct filter *filter, struct arena *arena, const struct strings *paths,
                 bool partial, struct status *status)
{
    *filter = (struct filter){.header = {.arena = arena}, .arena = arena};
    struct draws_options options = {.partial = partial, .passes_on = true};
    if (!cursor_open(&filter->in, arena, paths, &options, status))
        return cursor_close(&filter->in);
    filter->block = fopencookie(filter, "w", (cookie_io_functions_t){.write = hold_text});
    if (!filter->block)
        end_program("out of memory");
    header_append(&filter->header, &filter->in.header);
    describe_chains(filter, paths->count > 1, partial);
    return true;
}

static void add_column(struct filter *filter, const char *name, struct filter_column column)
{
    size_t count = filter->names.count;
    *PUSH(filter->arena, filter->columns, count) = column;
    strings_add(filter->arena, &filter->names, name);
}

void filter_copy(struct filter *filter, const char *name, struct cursor *from, size_t j)
{
    add_column(filter, name, (struct filter_column){.from = from, .j = j});
}

void filter_compute(struct filter *filter, const char *name, const double *value)
{
    add_column(filter, name, (struct filter_column){.value = value});
    filter->n_computed++;
}

void filter_copy_weights(struct filter *filter)
{
    if (filter->in.weighted)
        filter_copy(filter, role_names[ROLE_LOG_WEIGHT], &filter->in,
                    filter->in.names.count + ROLE_LOG_WEIGHT);
}

void filter_begin(struct filter *filter, FILE *out)
{
    filter->out = out;
    filter->held = NEW(filter->arena, double, DRAWS_BLOCK_ROWS * filter->n_computed);
    draws_begin(out, &filter->header, &filter->names);
}

bool filter_next(struct filter *filter, struct status *status)
{
    return !ferror(filter->out) && cursor_next(&filter->in, status);
}

static void release_block(struct filter *filter)
{
    struct draws_block block = {
        .n_rows = filter->n_held, .n_columns = filter->n_computed, .values = filter->held};
    int *digits = NEW(filter->arena, int, block.n_columns);
    for (size_t j = 0; j < block.n_columns; j++)
        digits[j] = draws_digits(&block, j);
    fflush(filter->block);
    const char *text = filter->text, *end = text + filter->length;
    for (size_t i = 0; i < block.n_rows * block.n_columns; i++) {
        char number[NUMBER_SIZE];
        int wanted = digits[i % block.n_columns];
        if (wanted == NUMBER_EXACT)
            number_print_exact(number, block.values[i]);
        else
            number_print(number, block.values[i], wanted);
        fputs_unlocked(text, filter->out);
        fputs_unlocked(number, filter->out);
        text += strlen(text) + 1;
    }
    fwrite(text, 1, (size_t)(end - text), filter->out);
    arena_release(digits);
    filter->length = 0;
    filter->n_held = 0;
}

void filter_put(struct filter *filter)
{
    char start[2 * NUMBER_SIZE],
        *end = number_print(start, filter->in.roles[ROLE_CHAIN], WHOLE_DIGITS);
    *end++ = ',';
    number_print(end, filter->in.roles[ROLE_ITERATION], WHOLE_DIGITS);
    fputs_unlocked(start, filter->block);
    double *held = filter->held + filter->n_held * filter->n_computed;
    for (size_t i = 0; i < filter->names.count; i++) {
        const struct filter_column *column = &filter->columns[i];
        putc_unlocked(',', filter->block);
        if (column->from) {
            cursor_print(column->from, column->j, filter->block);
        } else {
            putc_unlocked('\0', filter->block);
            *held++ = *column->value;
        }
    }
    putc_unlocked('\n', filter->block);
    filter->n_written++;
    if (++filter->n_held == DRAWS_BLOCK_ROWS ||
        (filter->n_held >= LEAST_BLOCK_ROWS && filter->length > FULL_BLOCK))
        release_block(filter);
}

bool filter_close(struct filter *filter)
{
    bool whole = cursor_close(&filter->in) && filter->n_written;
    if (whole) {
        release_block(filter);
        if (filter->in.altered)
            fputs(DRAWS_ALTERED "\n", filter->out);
        if (!ferror(filter->out))
            draws_end(filter->out, filter->n_written);
    }
    filter_abandon(filter);
    return whole;
}

bool filter_abandon(struct filter *filter)
{
    cursor_close(&filter->in);
    fclose(filter->block);
    return false;
}
