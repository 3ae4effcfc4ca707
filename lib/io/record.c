#include "io/record.h"

#include "base/simd.h"
#include "io/number.h"

#include <csv.h>
#include <string.h>

enum { MOST_LINES = 1000, LONGEST_NUMBER = 63, SPAN = LINE_SLACK };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

bool cell_is_formula(struct cell cell)
{
    size_t i = 0;
    while (i < cell.length && cell.text[i] == '\'')
        i++;
    return i < cell.length && strchr("=+-@", cell.text[i]);
}

static struct cell tidy(const char *text, const char *end)
{
    while (text < end && is_blank(*text))
        text++;
    while (text < end && is_blank(end[-1]))
        end--;
    struct cell cell = {text, (size_t)(end - text)};
    if (*text == '\'' && cell_is_formula(cell))
        cell = (struct cell){text + 1, cell.length - 1};
    return cell;
}

static inline void add_cell(struct record *record, const char *text, const char *end)
{
    struct cell cell = {text, (size_t)(end - text)};
    /* Blanks and the apostrophe come before all that a number is made of. */
    if (cell.length && (*text <= '\'' || end[-1] <= ' '))
        cell = tidy(text, end);
    if (record->count == record->capacity) {
        if (record->count > MOST_COLUMNS)
            return;
        record->capacity = 2 * record->capacity + 16;
        record->cells = arena_resize(record->arena, record->cells, record->capacity, sizeof cell);
    }
    record->cells[record->count++] = cell;
}

/* Bit i tells whether text[i] is this byte, and lies before `end`. It reads SPAN bytes even so. */
static uint64_t find_all(const char *text, const char *end, char byte)
{
    typedef unsigned char bytes __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t words __attribute__((vector_size(16)));
    const bytes bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t gather = 0x0101010101010101; /* adds up a word's bytes in its highest */
    uint64_t found = 0;
    PRAGMA(GCC unroll 4)
    for (unsigned i = 0; i < SPAN; i += sizeof(bytes)) {
        words hits = (words)((*(const bytes *)(text + i) == (unsigned char)byte) & bits);
        found |= (hits[0] * gather >> 56 | hits[1] * gather >> 56 << 8) << i;
    }
    return end - text < SPAN ? found & ((UINT64_C(1) << (end - text)) - 1) : found;
}

/* Cells are short, so a search for each would spend its time waiting on the one before. */
static void split_at_separators(struct record *record, const char *text, const char *end)
{
    for (const char *span = text; span < end; span += SPAN) {
        for (uint64_t found = find_all(span, end, record->separator); found; found &= found - 1) {
            const char *stop = span + __builtin_ctzll(found);
            add_cell(record, text, stop);
            text = stop + 1;
        }
    }
    add_cell(record, text, end);
}

static void split_at_blanks(struct record *record, const char *text, const char *end)
{
    for (const char *stop; text < end; text = stop + 1) {
        for (stop = text; stop < end && !is_blank(*stop);)
            stop++;
        if (stop > text)
            add_cell(record, text, stop);
    }
}

/* libcsv passes NULL for an empty cell without quotes, which between blanks is no cell at all. */
static void take_cell(void *text, size_t length, void *context)
{
    struct record *record = context;
    if (!text && record->separator == ' ')
        return;
    char *copy = record->unquoted_end, *end = mempcpy(copy, text ? text : "", length);
    *end = '\0';
    record->unquoted_end = end + 1;
    add_cell(record, copy, end);
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static int is_tab(unsigned char c)
{
    return c == '\t';
}

enum quoting { QUOTES_FINE, QUOTE_OPEN, QUOTE_MISPLACED };

static enum quoting parse(struct record *record, const char *text, size_t length, bool strict)
{
    record->count = 0;
    record->unquoted = arena_resize(record->arena, record->unquoted, length + LINE_SLACK, 1);
    record->unquoted_end = record->unquoted;
    struct csv_parser parser;
    csv_init(&parser, (strict ? CSV_STRICT : 0) | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)record->separator);
    if (is_blank(record->separator))
        csv_set_space_func(&parser, record->separator == ' ' ? is_tab : is_space);
    enum quoting outcome = QUOTE_MISPLACED;
    if (csv_parse(&parser, text, length, take_cell, NULL, record) == length) {
        csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
        outcome = csv_fini(&parser, take_cell, NULL, record) == 0 ? QUOTES_FINE : QUOTE_OPEN;
    }
    csv_free(&parser);
    return outcome;
}

/* R's write.table escapes a quote by a backslash, where others double it. */
static bool parse_escaped(struct record *record, const struct line *line)
{
    if (!memmem(line->text, line->length, "\\\"", 2))
        return false;
    char *doubled = text_copy(record->arena, line->text, line->length);
    for (char *c = doubled; (c = strstr(c, "\\\""));)
        *c = '"';
    bool fine = parse(record, doubled, line->length, true) == QUOTES_FINE;
    arena_release(doubled);
    return fine;
}

/* A quote within a cell, such as an inch mark, is text. That is allowed only in a row of one line,
 * since it could otherwise swallow the rows below. */
static enum quoting split_quoted(struct record *record, const struct line *line)
{
    enum quoting outcome = parse(record, line->text, line->length, true);
    bool fine = outcome == QUOTES_FINE || parse_escaped(record, line) ||
                (outcome == QUOTE_MISPLACED && line->number == line->last_number &&
                 parse(record, line->text, line->length, false) == QUOTES_FINE);
    return fine ? QUOTES_FINE : outcome;
}

/* Quotes mostly just wrap whole cells, and can then be taken off in place. */
static bool unwrap(struct record *record, const struct line *line)
{
    const char *end = line->text + line->length;
    size_t n_quotes = 0;
    for (const char *span = line->text; span < end; span += SPAN)
        n_quotes += (size_t)__builtin_popcountll(find_all(span, end, '"'));
    for (struct cell *cell = record->cells; n_quotes && cell < record->cells + record->count;
         cell++) {
        if (cell->length > 1 && *cell->text == '"' && cell->text[cell->length - 1] == '"') {
            *cell = tidy(cell->text + 1, cell->text + cell->length - 1);
            n_quotes -= 2;
        }
    }
    return !n_quotes;
}

static enum quoting split(struct record *record, const struct line *line)
{
    record->count = 0;
    if (record->separator == ' ')
        split_at_blanks(record, line->text, line->text + line->length);
    else
        split_at_separators(record, line->text, line->text + line->length);
    bool plain = !memchr(line->text, '"', line->length) || unwrap(record, line);
    return plain ? QUOTES_FINE : split_quoted(record, line);
}

bool record_split(struct record *record, const struct line *line)
{
    return split(record, line) == QUOTES_FINE && record->count <= MOST_COLUMNS;
}

/* Lengthen a line to one with another quote. */
static bool reach_quote(struct input *input, struct line *line)
{
    for (size_t seen = line->length;
         line->last_number - line->number < MOST_LINES && input_extend(input, line);
         seen = line->length)
        if (memchr(line->text + seen, '"', line->length - seen))
            return true;
    return false;
}

bool record_read(struct record *record, struct input *input, struct line *line,
                 struct status *status)
{
    enum quoting outcome;
    while ((outcome = split(record, line)) == QUOTE_OPEN && reach_quote(input, line))
        continue;
    if (outcome == QUOTES_FINE && record->count <= MOST_COLUMNS)
        return true;
    if (input->failed)
        return false;
    if (record->count > MOST_COLUMNS)
        return FAIL(status, "%s:%zu: more than %d columns", input->name, line->number,
                    MOST_COLUMNS);
    return FAIL(status,
                "%s:%zu: a quote is misplaced or never closed\n"
                "put the whole cell in quotes, and double each quote inside it",
                input->name, line->number);
}

size_t record_used(const struct record *record)
{
    size_t used = record->count;
    while (used && !record->cells[used - 1].length)
        used--;
    return used;
}

bool cell_number(struct cell cell, bool decimal_comma, double *value)
{
    char copy[LONGEST_NUMBER + 1];
    const char *comma = decimal_comma ? memchr(cell.text, ',', cell.length) : NULL;
    if (comma && cell.length <= LONGEST_NUMBER) {
        *(char *)mempcpy(copy, cell.text, cell.length) = '\0';
        copy[comma - cell.text] = '.';
        cell.text = copy;
    }
    return number_scan(cell.text, value) == cell.text + cell.length;
}

bool cell_may_be_grouped(struct cell cell, char mark)
{
    const char *text = cell.text + (*cell.text == '-'), *end = cell.text + cell.length;
    const char *at = memchr(text, mark, (size_t)(end - text));
    return at && *text != '0' && at > text && at - text <= 3 && end - at == 4 &&
           strspn(at + 1, "0123456789") >= 3;
}

bool cell_is_missing(struct cell cell)
{
    for (const char *marker = MISSING_MARKERS, *end; *marker; marker = end + (*end == ',')) {
        end = strchrnul(marker, ',');
        if ((size_t)(end - marker) == cell.length && memcmp(marker, cell.text, cell.length) == 0)
            return true;
    }
    return !cell.length;
}

const char *cell_quote(struct arena *arena, const char *text, char separator)
{
    size_t length = strlen(text);
    if (length && !strchr(text, separator) && !strpbrk(text, "\"\r\n#") && !is_blank(*text) &&
        !is_blank(text[length - 1]))
        return text;
    size_t size = csv_write(NULL, 0, text, length);
    char *quoted = NEW(arena, char, size + 1);
    csv_write(quoted, size, text, length);
    return quoted;
}

const char *cell_defuse(struct arena *arena, const char *text, char separator, FILE *out)
{
    text = text_for(arena, text, out);
    /* A spreadsheet would run such text as a formula, even after blanks. */
    const char *start = text + strspn(text, " \t\r\n");
    if (cell_is_formula((struct cell){start, strlen(start)}))
        text = text_format(arena, "'%s", text);
    return cell_quote(arena, text, separator);
}
