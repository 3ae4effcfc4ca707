/* The header is the first line that splits into as many cells as the line after it. What comes
 * before is a title, but only if it could not itself be a header or a row. */
#include "io/survey.h"

#include "io/date.h"
#include "io/number.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

const char separators[N_SEPARATORS] = {'\t', ';', ',', '|', ' '};

static bool is_digits(struct cell cell)
{
    return cell.length && strspn(cell.text, DIGITS) >= cell.length;
}

static bool has_decimal(struct cell cell, char mark)
{
    return memchr(cell.text, mark, cell.length) && !cell_may_be_grouped(cell, mark);
}

struct shape survey_measure(struct record *record, const struct line *line)
{
    if (!record_split(record, line))
        return (struct shape){.width = 1, .used = 1, .filled = 1, .words = 1, .first = NAN};
    struct shape shape = {.width = record->count,
                          .used = record_used(record),
                          .quoted = *line->text == '"',
                          .first = NAN,
                          .counts_up = true};
    double value, last = NAN;
    for (size_t i = 0; i < shape.used; i++, last = value) {
        struct cell cell = record->cells[i];
        bool number = cell_number(cell, record->separator != ',', &value) ||
                      date_parse(cell.text, cell.length, &value);
        shape.words += !number && !cell_is_missing(cell) &&
                       number_scan_any(cell.text, &value) != cell.text + cell.length;
        value = number ? value : NAN;
        shape.first = i ? shape.first : value;
        shape.counts_up &=
            (!i && !cell.length) || (is_digits(cell) && (!shape.filled || value == last + 1));
        shape.may_be_cut |=
            last == floor(last) && number && (is_digits(cell) || strspn(cell.text, DIGITS) == 3);
        shape.filled += cell.length > 0;
        shape.values += number;
        shape.points += number && has_decimal(cell, '.');
        shape.commas += number && has_decimal(cell, ',');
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

/* Lengthen a line while any separator leaves a quote open. A title may have a lone one. */
static void complete(struct record *record, struct input *input, struct line *line)
{
    for (enum separator s = TAB; s < BLANKS; s++) {
        struct line longer = *line;
        record->separator = separators[s];
        if (record_read(record, input, &longer, &(struct status){0}))
            *line = longer;
        input_refresh(input, line);
    }
}

void survey_take(struct survey *survey, struct record *record, struct input *input,
                 struct line line)
{
    struct surveyed next = {.before = line};
    for (; survey->count < SURVEYED_LINES && input_next(input, &line); next.before = line) {
        if (is_empty(&line)) {
            next.after_gap = true;
        } else if (is_comment(&line)) {
            next.after_comment = true;
            next.before_comment = next.before;
        } else {
            complete(record, input, &line);
            for (enum separator s = TAB; s < N_SEPARATORS; s++) {
                record->separator = separators[s];
                next.shapes[s] = survey_measure(record, &line);
            }
            survey->lines[survey->count++] = next;
            next.after_gap = next.after_comment = false;
        }
    }
}

/* The separator that makes the most cells of a line, and blanks only if there is no other. */
static enum separator evident_separator(const struct survey *survey, size_t i)
{
    enum separator best = BLANKS;
    size_t most = 1;
    for (enum separator s = TAB; s < BLANKS; s++) {
        const struct shape *shape = shape_of(survey, i, s);
        size_t width = s == TAB ? shape->used : shape->width;
        if (width > most) {
            best = s;
            most = width;
        }
    }
    return best;
}

/* Rows that are one cell too long might instead hold a separator that lacks its quotes. So their
 * first cells must be quoted, or be whole numbers, or words. Where commas separate, or one column
 * could hold all of a line, only quotes will do if a number may have been cut. */
bool survey_has_row_names(const struct survey *survey, size_t header, enum separator s)
{
    const struct shape *head = shape_of(survey, header, s);
    bool quoted = head->quoted, counted = true, worded = head->width > 1,
         cut = s == COMMA || head->width == 1;
    bool reached = false;
    for (size_t i = header + 1; i < survey->count; i++) {
        const struct shape *row = shape_of(survey, i, s);
        if (row->width != head->width + 1)
            break;
        reached |= row->used == row->width;
        quoted &= row->quoted;
        counted &= row->first == floor(row->first) && (head->width > 1 || !row->words);
        worded &= isnan(row->first);
        cut &= row->may_be_cut;
    }
    bool below_title =
        !shape_of(survey, header + 1, s)->values && shape_of(survey, header + 2, s)->values;
    return head->words && reached && (quoted || ((counted || worded) && !cut)) && !below_title;
}

static bool could_head(const struct survey *survey, size_t i, enum separator s)
{
    const struct shape *head = shape_of(survey, i, s), *next = shape_of(survey, i + 1, s);
    if (s == BLANKS && (evident_separator(survey, i) != BLANKS ||
                        (evident_separator(survey, i + 1) != BLANKS && !next->commas)))
        return false;
    return (head->used > 1 && next->width >= head->used && next->used <= head->width) ||
           survey_has_row_names(survey, i, s);
}

/* Whether line i holds names, with numbers soon below it. */
static bool names_numbers(const struct survey *survey, size_t i, enum separator s)
{
    const struct shape *head = shape_of(survey, i, s);
    return head->words == head->filled &&
           (shape_of(survey, i + 1, s)->values || shape_of(survey, i + 2, s)->values);
}

/* Whether all above line i can be dropped. */
static bool follows_title(const struct survey *survey, size_t i, enum separator s)
{
    const struct shape *head = shape_of(survey, i, s);
    bool named = names_numbers(survey, i, s), set_apart = named && survey->lines[i].after_gap;
    size_t widest = s != BLANKS; /* the most cells that a line of a title may fill */
    if (named)
        widest = set_apart || s == BLANKS ? SIZE_MAX : head->filled - 1;
    for (size_t above = 0; above < i; above++) {
        const struct shape *title = shape_of(survey, above, s);
        if (!title->words || title->filled > widest ||
            (title->values && title->width == head->width && title->filled > 1))
            return false;
    }
    return i == 0 || (head->words && i + 1 < survey->count);
}

static bool is_one_column(const struct survey *survey, size_t i)
{
    for (size_t below = i + 1; below < survey->count; below++)
        if (shape_of(survey, below, BLANKS)->width > 1)
            return shape_of(survey, i, BLANKS)->width == 1;
    return true;
}

/* The separator by which line i starts a table, or N_SEPARATORS. */
static enum separator starts_table(const struct survey *survey, size_t i)
{
    for (enum separator s = TAB; s < N_SEPARATORS; s++)
        if (could_head(survey, i, s) && follows_title(survey, i, s))
            return s;
    if (survey->lines[i].after_gap && evident_separator(survey, i) == BLANKS &&
        is_one_column(survey, i) && names_numbers(survey, i, COMMA) &&
        follows_title(survey, i, COMMA))
        return COMMA;
    return N_SEPARATORS;
}

size_t survey_find_start(const struct survey *survey, enum separator *separator)
{
    size_t start = 0, n_values = 0;
    *separator = N_SEPARATORS;
    /* A title can look like a header. An empty row and a second header show that it was not, unless
     * it has had data below it. */
    for (size_t i = 0; i < survey->count && n_values < 2; i++) {
        bool wanted = *separator == N_SEPARATORS || survey->lines[i].after_gap;
        enum separator s = wanted ? starts_table(survey, i) : N_SEPARATORS;
        if (s != N_SEPARATORS) {
            *separator = s;
            start = i;
        }
        if (*separator != N_SEPARATORS)
            n_values += shape_of(survey, i, *separator)->values;
    }
    if (*separator == N_SEPARATORS) {
        *separator = evident_separator(survey, 0);
        if (*separator == BLANKS && is_one_column(survey, 0))
            *separator = COMMA;
    }
    return start;
}
