/* The header is the first line that splits into as many cells as the line after it. What comes
 * before is a title, but only if it could not itself be a header or a row. */
#include "io/layout.h"

#include "io/date.h"
#include "io/number.h"

#include <string.h>

enum separator { TAB, SEMICOLON, COMMA, BLANKS, N_SEPARATORS };
static const char separators[N_SEPARATORS] = {'\t', ';', ',', ' '};

enum { SAMPLE_LINES = 32 };

/* What a line looks like under one separator. */
struct shape {
    size_t width;  /* cells */
    size_t used;   /* up to the last that is not empty */
    size_t filled; /* not empty */
    size_t values, words;
    bool labelled; /* its first cell is a word, or in quotes */
    double first;  /* or else its value */
};

struct sample {
    size_t count;
    struct sampled {
        struct line before;
        bool after_gap;
        struct shape shapes[N_SEPARATORS];
    } lines[SAMPLE_LINES];
};

static struct shape measure(struct record *record, const struct line *line)
{
    if (!record_split(record, line))
        return (struct shape){.width = 1, .used = 1, .filled = 1, .words = 1};
    struct shape shape = {.width = record->count, .used = record_used(record)};
    for (size_t i = 0; i < shape.used; i++) {
        struct cell cell = record->cells[i];
        double value;
        bool number = cell_number(cell, record->separator == ';', &value) ||
                      date_parse(cell.text, cell.length, &value);
        bool word =
            cell.length && !number && number_scan_any(cell.text, &value) != cell.text + cell.length;
        shape.filled += cell.length > 0;
        shape.values += number;
        shape.words += word;
        if (i == 0) {
            shape.labelled = word || *line->text == '"';
            shape.first = number ? value : 0;
        }
    }
    return shape;
}

static bool is_empty(const struct line *line)
{
    return strspn(line->text, " \t,;") >= line->length;
}

/* A header may call its first column "#". */
static bool is_comment(const struct line *line)
{
    const char *text = line->text + (*line->text == '"');
    return *text == '#' && (!text[1] || !strchr("\t,;\"", text[1]));
}

static void take_sample(struct sample *sample, struct record *record, struct input *input,
                        struct line line)
{
    bool gap = false;
    for (struct line before = line; sample->count < SAMPLE_LINES && input_next(input, &line);
         before = line) {
        gap |= is_empty(&line);
        if (is_empty(&line) || is_comment(&line))
            continue;
        if (!record_complete(input, &line)) {
            line = before; /* a lone quote, as a title may have */
            if (!input_next(input, &line))
                return;
        }
        struct sampled *sampled = &sample->lines[sample->count++];
        *sampled = (struct sampled){.before = before, .after_gap = gap};
        for (int s = 0; s < N_SEPARATORS; s++) {
            record->separator = separators[s];
            sampled->shapes[s] = measure(record, &line);
        }
        gap = false;
    }
}

/* Past the end of the sample, the last line stands in. */
static const struct shape *shape_of(const struct sample *sample, size_t i, enum separator s)
{
    return &sample->lines[MIN(i, sample->count - 1)].shapes[s];
}

/* The separator that makes the most cells of a line, and blanks only if there is no other. */
static enum separator evident_separator(const struct sample *sample, size_t i)
{
    enum separator best = BLANKS;
    size_t most = 1;
    for (enum separator s = TAB; s < BLANKS; s++) {
        const struct shape *shape = shape_of(sample, i, s);
        size_t width = s == TAB ? shape->used : shape->width;
        if (width > most) {
            best = s;
            most = width;
        }
    }
    return best;
}

/* R's write.table gives no name to its column of row names. */
static bool has_row_names(const struct sample *sample, size_t i, enum separator s)
{
    const struct shape *head = shape_of(sample, i, s), *next = shape_of(sample, i + 1, s);
    bool counted = i + 2 < sample->count;
    for (size_t below = i + 1; below < sample->count; below++)
        counted &= shape_of(sample, below, s)->first == (double)(below - i);
    return head->words && next->used == head->width + 1 && (next->labelled || counted) &&
           head->width > 1 && (next->values || !shape_of(sample, i + 2, s)->values);
}

static bool could_head(const struct sample *sample, size_t i, enum separator s)
{
    const struct shape *head = shape_of(sample, i, s), *next = shape_of(sample, i + 1, s);
    if (head->used < 2 || (s == BLANKS && (evident_separator(sample, i) != BLANKS ||
                                           evident_separator(sample, i + 1) != BLANKS)))
        return false;
    return (next->width >= head->used && next->used <= head->width) || has_row_names(sample, i, s);
}

/* Whether line i holds names, with numbers soon below it. */
static bool names_numbers(const struct sample *sample, size_t i, enum separator s)
{
    const struct shape *head = shape_of(sample, i, s);
    return head->words == head->filled &&
           (shape_of(sample, i + 1, s)->values || shape_of(sample, i + 2, s)->values);
}

/* Whether all above line i can be dropped. */
static bool follows_title(const struct sample *sample, size_t i, enum separator s)
{
    const struct shape *head = shape_of(sample, i, s);
    bool named = names_numbers(sample, i, s), set_apart = named && sample->lines[i].after_gap;
    size_t widest = s != BLANKS; /* the most cells that a line of a title may fill */
    if (named)
        widest = set_apart || s == BLANKS ? SIZE_MAX : head->filled - 1;
    for (size_t above = 0; above < i; above++) {
        const struct shape *title = shape_of(sample, above, s);
        if (!title->words || title->filled > widest ||
            (title->values && title->width == head->width && title->filled > 1))
            return false;
    }
    return i == 0 || (head->words && i + 1 < sample->count);
}

static bool is_one_column(const struct sample *sample, size_t i)
{
    for (size_t below = i + 1; below < sample->count; below++)
        if (shape_of(sample, below, BLANKS)->width > 1)
            return shape_of(sample, i, BLANKS)->width == 1;
    return true;
}

/* The separator by which line i starts a table, or N_SEPARATORS. */
static enum separator starts_table(const struct sample *sample, size_t i)
{
    for (enum separator s = TAB; s < N_SEPARATORS; s++)
        if (could_head(sample, i, s) && follows_title(sample, i, s))
            return s;
    if (sample->lines[i].after_gap && evident_separator(sample, i) == BLANKS &&
        is_one_column(sample, i) && names_numbers(sample, i, COMMA) &&
        follows_title(sample, i, COMMA))
        return COMMA;
    return N_SEPARATORS;
}

static size_t find_start(const struct sample *sample, enum separator *separator)
{
    size_t start = 0;
    *separator = N_SEPARATORS;
    for (size_t i = 0; i < sample->count; i++) {
        /* A title can look like a header; an empty row and a second header show that it was not. */
        bool wanted = *separator == N_SEPARATORS || sample->lines[i].after_gap;
        enum separator s = wanted ? starts_table(sample, i) : N_SEPARATORS;
        if (s != N_SEPARATORS) {
            *separator = s;
            start = i;
        }
        if (*separator != N_SEPARATORS && !names_numbers(sample, i, *separator) &&
            shape_of(sample, i, *separator)->values > 1)
            break;
    }
    if (*separator == N_SEPARATORS) {
        *separator = evident_separator(sample, 0);
        if (*separator == BLANKS && is_one_column(sample, 0))
            *separator = COMMA;
    }
    return start;
}

void layout_from_header(struct layout *layout, const struct record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        struct cell cell = record->cells[i];
        strings_add(record->arena, &layout->names,
                    text_copy(record->arena, cell.text, cell.length));
        if (cell.length)
            layout->n_needed = layout->names.count;
    }
}

static void number_columns(struct layout *layout, struct arena *arena, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings_add(arena, &layout->names, text_format(arena, "V%zu", i + 1));
    layout->n_needed = count;
}

static bool rename_columns(struct layout *layout, const struct strings *names, const char *file,
                           struct status *status)
{
    size_t n_named = 0;
    for (size_t i = 0; i < layout->names.count; i++)
        if (*layout->names.items[i] && n_named++ < names->count)
            layout->names.items[i] = names->items[n_named - 1];
    return n_named == names->count ||
           MISUSE(status, "--names gives %zu names, but %s has %zu columns", names->count, file,
                  n_named);
}

/* With names given, a first line of text is a header only if the lines below it show that. */
static bool has_header(const struct sample *sample, size_t start, enum separator s,
                       const struct record *first, const struct strings *names)
{
    const struct shape *head = shape_of(sample, start, s);
    if (!names)
        return head->words || !head->values;
    struct cell cell = first->cells[0];
    return head->values < shape_of(sample, start + 1, s)->values && head->words
               ? head->words > shape_of(sample, start + 1, s)->words
               : names->count && strlen(names->items[0]) == cell.length &&
                     memcmp(names->items[0], cell.text, cell.length) == 0;
}

bool layout_read(struct layout *layout, struct record *record, struct input *input,
                 struct line *line, const struct strings *names, struct status *status)
{
    struct sample sample = {0};
    input->holding = true;
    take_sample(&sample, record, input, *line);
    if (!sample.count)
        return !input->failed && FAIL(status, "%s: the input is empty", input->name);

    enum separator s;
    size_t start = find_start(&sample, &s);
    record->separator = separators[s];
    *line = sample.lines[start].before;
    if (!input_next(input, line) || !record_read(record, input, line, status))
        return false;
    input->holding = false;

    *layout = (struct layout){0};
    if (has_header(&sample, start, s, record, names)) {
        if (has_row_names(&sample, start, s))
            strings_add(record->arena, &layout->names, "");
        layout_from_header(layout, record);
    } else {
        size_t used = 0;
        for (size_t i = start; i < sample.count; i++)
            used = MAX(used, shape_of(&sample, i, s)->used);
        number_columns(layout, record->arena, MIN(used, record->count));
        *line = sample.lines[start].before;
    }
    return !names || rename_columns(layout, names, input->name, status);
}

bool layout_fits(const struct layout *layout, const struct record *record)
{
    return record->count >= layout->n_needed && record_used(record) <= layout->names.count;
}

bool layout_check(const struct layout *layout, const struct record *record,
                  const struct input *input, const struct line *line, struct status *status)
{
    return layout_fits(layout, record) ||
           FAIL(status, "%s:%zu: this row has %zu cell%s, but the table has %zu column%s\n%s",
                input->name, line->number, record->count, record->count == 1 ? "" : "s",
                layout->names.count, layout->names.count == 1 ? "" : "s",
                record->count < layout->n_needed
                    ? "write NA for a missing value, and remove any notes below the table"
                    : "put quotes around a cell that holds the separator, and write numbers as "
                      "1234.5");
}
