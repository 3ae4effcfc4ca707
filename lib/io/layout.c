#include "io/layout.h"

#include "base/hash.h"
#include "base/unicode.h"
#include "io/survey.h"

#include <math.h>
#include <string.h>

/* A table whose first line has been found, and split into the record. */
struct opening {
    struct survey survey;
    size_t start;
    enum separator separator;
    const struct shape *first;
    struct shape below; /* the sums over the lines below it */
    struct layout_options options;
    struct record *record;
    struct input *input;
    struct line line;
    struct status *status;
};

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

static struct shape sum_below(const struct opening *o)
{
    struct shape sum = {.first = 0};
    for (size_t i = o->start + 1; i < o->survey.count; i++) {
        const struct shape *row = shape_of(&o->survey, i, o->separator);
        sum.used = MAX(sum.used, row->used);
        sum.values += row->values;
        sum.points += row->points;
        sum.commas += row->commas;
        sum.first += row->first;
        sum.counts_up |= row->counts_up;
    }
    return sum;
}

enum verdict { DATA, HEADER, UNCLEAR };

/* pandas numbers its columns from 0, and years head those of a wide table. */
static enum verdict judge_numbers(const struct opening *o)
{
    const struct shape *first = o->first;
    if (o->options.old_rules || !first->counts_up || o->below.counts_up || !o->below.values)
        return DATA;
    bool from_zero = first->first == 0, fractions = o->below.points || o->below.commas;
    if (first->filled < first->used ? first->filled > 1 : from_zero && first->used > 2 && fractions)
        return HEADER;
    if (from_zero && first->used + fractions > 2 && !o->options.names)
        return UNCLEAR;
    if (fractions && (from_zero || first->used > 1))
        note(o->status, "%s:%zu: read as data, though these numbers could be a header",
             o->input->name, o->line.number);
    return DATA;
}

/* With names given, a first line of text is a header only if the lines below it show that. */
static enum verdict judge_first(const struct opening *o)
{
    const struct shape *first = o->first, *next = shape_of(&o->survey, o->start + 1, o->separator);
    const struct strings *names = o->options.names;
    if (first->values && !first->words)
        return judge_numbers(o);
    if (!names)
        return HEADER;
    struct cell cell = o->record->cells[0];
    bool is_header = first->values < next->values && first->words
                         ? first->words > next->words
                         : names->count && strlen(names->items[0]) == cell.length &&
                               memcmp(names->items[0], cell.text, cell.length) == 0;
    return is_header ? HEADER : DATA;
}

/* numpy.savetxt and others write the header as a comment. It is one if it has a word for each
 * column, and the line below it is no better. The record then has its cells. */
static bool split_commented_header(const struct opening *o)
{
    const struct surveyed *first = &o->survey.lines[o->start];
    struct line comment = first->before_comment;
    if (o->options.old_rules || o->options.names || !first->after_comment || first->after_gap ||
        (!o->first->values && o->below.values) || !input_next(o->input, &comment))
        return false;
    size_t mark = strspn(comment.text, "# \t");
    bool spaced = comment.text[mark ? mark - 1 : 0] != '#';
    comment.text += mark;
    comment.length -= mark;
    struct shape shape = survey_measure(o->record, &comment);
    return mark && shape.words == o->first->width && shape.width == shape.words &&
           (o->first->values || !spaced) &&
           (shape.width > 1 || (o->first->values && !memchr(comment.text, ' ', comment.length)));
}

static bool read_first(struct opening *o)
{
    o->line = o->survey.lines[o->start].before;
    return input_next(o->input, &o->line) && record_read(o->record, o->input, &o->line, o->status);
}

static void take_header(struct layout *layout, const struct opening *o)
{
    const struct shape *next = shape_of(&o->survey, o->start + 1, o->separator);
    if (survey_has_row_names(&o->survey, o->start, o->separator)) {
        layout->row_names = index_new(o->record->arena);
        strings_add(o->record->arena, &layout->names, "");
        if (!next->quoted)
            note(o->status,
                 "%s: the header is one cell short, so each row's first is taken for its name",
                 o->input->name);
    } else if (o->first->words && o->first->values && o->first->values >= next->values &&
               o->start + 1 < o->survey.count) {
        note(o->status, "%s:%zu: taken for the header, though it looks like the rows below it",
             o->input->name, o->line.number);
    }
    layout_from_header(layout, o->record);
}

/* Leaves the opening's line just before the first row. */
static bool find_names(struct layout *layout, struct opening *o, struct line beginning)
{
    if (split_commented_header(o)) {
        layout_from_header(layout, o->record);
        o->line = o->survey.lines[o->start].before;
        return true;
    }
    if (!read_first(o))
        return false;
    enum verdict verdict = judge_first(o);
    if (verdict == UNCLEAR)
        return FAIL(o->status,
                    "%s:%zu: these numbers may be a header or a row of data\n"
                    "put names in their place, or above them",
                    o->input->name, o->line.number);
    if (verdict == HEADER) {
        take_header(layout, o);
        return true;
    }
    number_columns(layout, o->record->arena,
                   MIN(MAX(o->first->used, o->below.used), o->record->count));
    /* What passed for comments may be rows. */
    o->line = o->start || o->options.old_rules ? o->survey.lines[o->start].before : beginning;
    return true;
}

static bool check_encoding(const struct layout *layout, const struct opening *o)
{
    for (size_t j = 0; !o->options.old_rules && j < layout->names.count; j++)
        if (!text_normalize(o->record->arena, layout->names.items[j]))
            return FAIL(o->status, "%s:%zu: " NOT_UTF8, o->input->name, o->line.number);
    return true;
}

bool layout_read(struct layout *layout, struct record *record, struct input *input,
                 struct line *line, struct layout_options options, struct status *status)
{
    struct opening o = {.options = options, .record = record, .input = input, .status = status};
    input->holding = true;
    survey_take(&o.survey, record, input, *line);
    if (!o.survey.count)
        return !input->failed && FAIL(status, "%s: the input is empty", input->name);
    o.start = survey_find_start(&o.survey, &o.separator);
    o.first = shape_of(&o.survey, o.start, o.separator);
    o.below = sum_below(&o);
    record->separator = separators[o.separator];
    *layout =
        (struct layout){.decimal_comma = o.separator == SEMICOLON ||
                                         (o.below.commas && !o.below.points && !options.old_rules),
                        .has_values = o.below.values,
                        .starts_with_value = o.below.values && !isnan(o.below.first)};
    if (!find_names(layout, &o, *line) || !check_encoding(layout, &o))
        return false;
    if (o.start)
        note(status, "%s: passed over a title of %zu line%s", input->name, o.start,
             o.start > 1 ? "s" : "");
    input->holding = false;
    *line = o.line;
    return !options.names || rename_columns(layout, options.names, input->name, status);
}

bool layout_fits(const struct layout *layout, const struct record *record)
{
    return record->count >= layout->n_needed && record_used(record) <= layout->names.count;
}

static bool claim_row_name(struct index *row_names, struct cell name)
{
    size_t count = index_count(row_names);
    return index_add(row_names, name.text, name.length) == count;
}

bool layout_check(const struct layout *layout, const struct record *record,
                  const struct input *input, const struct line *line, struct status *status)
{
    static const char too_many[] =
        "put quotes around a cell that holds the separator, write numbers as "
        "1234.5, and keep to one table";
    if (!layout_fits(layout, record))
        return FAIL(
            status, "%s:%zu: this row has %zu cell%s, but the table has %zu column%s\n%s",
            input->name, line->number, record->count, record->count == 1 ? "" : "s",
            layout->names.count, layout->names.count == 1 ? "" : "s",
            record->count < layout->n_needed
                ? "write NA for a missing value, and remove any notes or tables below this one"
                : too_many);
    return !layout->row_names || claim_row_name(layout->row_names, record->cells[0]) ||
           FAIL(status,
                "%s:%zu: the rows have one cell more than the header, but '%.*s' is "
                "repeated, so that is no row name\nname every column; or %s",
                input->name, line->number, (int)MIN(record->cells[0].length, 60),
                record->cells[0].text, too_many);
}
