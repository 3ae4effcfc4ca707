#include "io/draws-scan.h"

#include "io/cmdstan.h"
#include "io/draws.h"
#include "io/migrate.h"
#include "io/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "# bda-draws "
#define CLOSING "# end: "

enum { MOST_COMMENTS = 1000000, MOST_COMMENT_GIGABYTES = 2 };

bool scanner_open(struct scanner *scanner, struct arena *arena, const char *path, bool partial,
                  struct status *status)
{
    *scanner = (struct scanner){.arena = arena, .run.arena = arena, .partial = partial};
    return input_open(&scanner->input, arena, path, status);
}

static void free_run(struct scanner *scanner)
{
    if (scanner->run.arena != scanner->arena)
        arena_free(scanner->run.arena);
}

static void house_run(struct scanner *scanner, struct arena *arena)
{
    struct run *run = &scanner->run;
    run->arena = run->header.arena = run->settings.arena = scanner->record.arena = arena;
}

void scanner_keep_run(struct scanner *scanner)
{
    arena_adopt(scanner->arena, scanner->run.arena);
    house_run(scanner, scanner->arena);
}

void scanner_close(struct scanner *scanner)
{
    free_run(scanner);
    arena_release(scanner->comment);
    input_close(&scanner->input);
}

static enum scan_event fail_here(const struct scanner *scanner, struct status *status)
{
    status_prefix(status, "%s:%zu", scanner->input.name, scanner->line.last_number);
    return SCAN_FAILED;
}

static void open_run(struct scanner *scanner, enum run_origin origin)
{
    free_run(scanner);
    scanner->run = (struct run){.origin = origin, .line = scanner->line.number};
    scanner->record = (struct record){.separator = ','};
    house_run(scanner, arena_new());
    scanner->open = scanner->any_run = true;
    scanner->named = scanner->warmup_marked = false;
}

static enum scan_event close_run(struct scanner *scanner)
{
    scanner->open = false;
    return scanner->named ? SCAN_END : SCAN_ON;
}

/* The input has ended, or another run begins. */
static enum scan_event interrupt_run(struct scanner *scanner, struct status *status)
{
    struct run *run = &scanner->run;
    if (run->origin == RUN_CMDSTAN && !scanner->warmup_marked)
        run->n_leading = MIN(run->n_rows, cmdstan_leading_rows(&run->settings));
    size_t n_draws = run->n_rows - run->n_leading;
    if (run->origin != RUN_OURS && n_draws >= cmdstan_promised_draws(&run->settings))
        return close_run(scanner);
    if (!scanner->partial) {
        const char *chain = header_get(&run->header, "chain");
        status_set(status, STATUS_FAILED,
                   "the stream%s%s was cut short after %zu draws\n"
                   "run what wrote it again, or give --partial to use what there is",
                   chain ? " of chain " : "", chain ? chain : "", n_draws);
        return fail_here(scanner, status);
    }
    note(status, "%s: the stream was cut short; using its %zu draws", scanner->input.name, n_draws);
    return close_run(scanner);
}

static enum scan_event read_opening(struct scanner *scanner, const char *comment,
                                    struct status *status)
{
    if (scanner->open) {
        scanner->pending = true;
        return interrupt_run(scanner, status);
    }
    bool ours = text_starts(comment, OPENING);
    double version = 0;
    if (ours && !(number_scan(comment + strlen(OPENING), &version) && version <= DRAWS_VERSION)) {
        status_set(status, STATUS_FAILED,
                   "'%.40s' is a later format than this bda reads (%d)\nupgrade bda", comment + 2,
                   DRAWS_VERSION);
        return fail_here(scanner, status);
    }
    open_run(scanner, ours ? RUN_OURS : RUN_CMDSTAN);
    scanner->version = (int)fmax(version, 1);
    return SCAN_ON;
}

static enum scan_event read_closing(struct scanner *scanner, const char *comment,
                                    struct status *status)
{
    char *rest;
    size_t promised = strtoul(comment + strlen(CLOSING), &rest, 10);
    if (!text_starts(rest, " draws"))
        return SCAN_ON;
    if (!scanner->named) {
        status_set(status, STATUS_FAILED, "the stream has lost its column names and its rows");
        return fail_here(scanner, status);
    }
    scanner->run.altered |= promised != scanner->run.n_rows;
    if (promised != scanner->run.n_rows)
        note(status, "%s: the stream has %zu draws but was written with %zu; taking it as altered",
             scanner->input.name, scanner->run.n_rows, promised);
    return close_run(scanner);
}

static enum scan_event read_comment(struct scanner *scanner, const char *comment,
                                    struct status *status)
{
    struct run *run = &scanner->run;
    if (text_starts(comment, OPENING) || cmdstan_starts(comment))
        return read_opening(scanner, comment, status);
    if (!scanner->open)
        return SCAN_ON;
    if (run->origin == RUN_OURS) {
        if (text_starts(comment, CLOSING))
            return read_closing(scanner, comment, status);
        if (scanner->named)
            run->altered |= text_equal(comment, DRAWS_ALTERED);
        else
            header_read_line(&run->header, comment);
    } else if (cmdstan_ends_warmup(comment)) {
        run->n_leading = run->n_rows;
        scanner->warmup_marked = true;
    } else if (!scanner->named) {
        cmdstan_read_setting(&run->settings, comment);
    }
    return SCAN_ON;
}

static enum scan_event read_names(struct scanner *scanner, struct status *status)
{
    struct run *run = &scanner->run;
    if (!record_read(&scanner->record, &scanner->input, &scanner->line, status))
        return SCAN_FAILED;
    layout_from_header(&run->layout, &scanner->record);
    const char **names = run->layout.names.items;
    double number;
    if (number_parse(names[0], &number)) {
        status_set(status, STATUS_FAILED,
                   "the stream has lost its column names\nwhen filtering rows, keep that line too");
        return fail_here(scanner, status);
    }
    if (run->origin == RUN_OURS)
        migrate_header(&run->header, scanner->version);
    if (run->origin == RUN_CMDSTAN) {
        run->header = cmdstan_translate(&run->settings);
        for (size_t i = 0; i < run->layout.names.count; i++)
            names[i] = cmdstan_name(run->arena, names[i]);
    }
    scanner->named = true;
    return SCAN_NAMES;
}

static enum scan_event open_plain_table(struct scanner *scanner, struct line before,
                                        struct status *status)
{
    if (scanner->any_run) {
        status_set(status, STATUS_FAILED,
                   "a row follows the end of the stream\nkeep the '# end' line last");
        return fail_here(scanner, status);
    }
    open_run(scanner, RUN_PLAIN);
    scanner->line = before;
    scanner->named = true;
    return layout_read(&scanner->run.layout, &scanner->record, &scanner->input, &scanner->line,
                       (struct layout_options){0}, status)
               ? SCAN_NAMES
               : SCAN_FAILED;
}

static enum scan_event take_comment(struct scanner *scanner, const char *text, size_t length,
                                    struct status *status)
{
    scanner->comment_bytes += length;
    if (++scanner->n_comments > MOST_COMMENTS ||
        scanner->comment_bytes >> 30 >= MOST_COMMENT_GIGABYTES) {
        status_set(status, STATUS_FAILED,
                   "more than %d lines or %d GB of comments without a row of draws\n"
                   "if they are embedded data, fit without -E",
                   MOST_COMMENTS, MOST_COMMENT_GIGABYTES);
        return fail_here(scanner, status);
    }
    scanner->comment = arena_resize(scanner->arena, scanner->comment, length + 1, 1);
    *(char *)mempcpy(scanner->comment, text, length) = '\0';
    scanner->pending = true;
    return SCAN_ON;
}

static enum scan_event read_line(struct scanner *scanner, struct line before, struct status *status)
{
    const struct line *line = &scanner->line;
    const char *end = line->text + line->length;
    /* A stream that was cut within a row may have another joined to that very line. */
    const char *comment = memchr(line->text, '#', line->length);
    if (comment && comment > line->text)
        comment = scanner->named
                      ? memmem(comment, (size_t)(end - comment), OPENING, strlen(OPENING))
                      : NULL;
    else if (comment && scanner->open && scanner->run.origin == RUN_PLAIN &&
             isalpha((unsigned char)comment[1]))
        comment = NULL; /* such as a spreadsheet's #DIV/0! */
    if (comment)
        return take_comment(scanner, comment, (size_t)(end - comment), status);
    if (strspn(line->text, " \t,;") >= line->length)
        return SCAN_ON;
    if (!scanner->open)
        return open_plain_table(scanner, before, status);
    if (!line->ended && scanner->run.origin != RUN_PLAIN)
        return SCAN_ON; /* the last number may have lost digits */
    if (!scanner->named)
        return read_names(scanner, status);
    scanner->run.n_rows++;
    scanner->n_comments = scanner->comment_bytes = 0;
    return SCAN_ROW;
}

static enum scan_event step(struct scanner *scanner, struct status *status)
{
    if (scanner->pending) {
        scanner->pending = false;
        return read_comment(scanner, scanner->comment, status);
    }
    struct line before = scanner->line;
    if (input_next(&scanner->input, &scanner->line))
        return read_line(scanner, before, status);
    if (scanner->input.failed)
        return SCAN_FAILED;
    if (scanner->open)
        return interrupt_run(scanner, status);
    if (scanner->any_run)
        return SCAN_DONE;
    status_set(status, STATUS_FAILED, "%s: the input is empty", scanner->input.name);
    return SCAN_FAILED;
}

enum scan_event scanner_next(struct scanner *scanner, struct status *status)
{
    enum scan_event event;
    while ((event = step(scanner, status)) == SCAN_ON)
        continue;
    return event;
}

/* The usual row: bare numbers between single separators. */
static bool scan_bare_row(const struct scanner *scanner, const ptrdiff_t *slots, double *row)
{
    const char *text = scanner->line.text, *end = text + scanner->line.length;
    for (size_t i = 0; i < scanner->run.layout.names.count; i++) {
        double ignored;
        if (i && *text++ != scanner->record.separator)
            return false;
        double *value = slots[i] < 0 ? &ignored : &row[slots[i]];
        const char *stop = number_scan_within(text, end, value);
        text = stop ? stop : number_scan_any(text, value);
        if (!text)
            return false;
    }
    return text == end;
}

static bool read_word(struct cell cell, double *value)
{
    *value = NAN;
    return cell_is_missing(cell) || number_scan_any(cell.text, value) == cell.text + cell.length;
}

bool scanner_values(struct scanner *scanner, const ptrdiff_t *slots, double *row,
                    struct status *status)
{
    scanner->bare = !scanner->sparse && scan_bare_row(scanner, slots, row);
    if (scanner->bare)
        return true;
    const struct layout *layout = &scanner->run.layout;
    struct record *record = &scanner->record;
    if (!record_read(record, &scanner->input, &scanner->line, status) ||
        !layout_check(layout, record, &scanner->input, &scanner->line, status))
        return false;
    for (size_t i = 0; i < layout->n_needed; i++) {
        struct cell cell = record->cells[i];
        if (slots[i] < 0)
            continue;
        double *value = &row[slots[i]];
        if (!cell_number(cell, layout->decimal_comma, value) && !read_word(cell, value))
            return FAIL(status,
                        "%s:%zu: '%.*s' in column '%s' is not a number\n"
                        "correct it, or leave that column out",
                        scanner->input.name, scanner->line.number, (int)MIN(cell.length, 60),
                        cell.text, layout->names.items[i]);
    }
    return true;
}
