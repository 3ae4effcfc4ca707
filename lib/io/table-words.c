/* Text, with a document on each line or in each cell of a column, as a table of its words. */
#include "base/unicode.h"
#include "base/words.h"
#include "io/column.h"
#include "io/number.h"
#include "io/record.h"

enum { SAMPLE_LINES = 32, FIRST_LINES = 8, MOST_NAMES = 4 };

/* The names on a line, were it a header. */
static struct strings split_names(struct arena *arena, const struct line *line)
{
    struct strings names = {0};
    char *rest = text_copy(arena, line->text, line->length);
    for (const char *name; (name = strtok_r(rest, ",;\t \"", &rest));)
        strings_add(arena, &names, name);
    return names;
}

static bool has_name(const struct strings *names, const char *wanted)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], wanted) == 0)
            return true;
    return false;
}

/* The cells that commas, semicolons or tabs make of a line; 0 if it has blanks, as prose does. */
static size_t count_cells(const struct line *line)
{
    size_t count = 1;
    for (size_t i = 0; i < line->length; i++)
        count += strchr(",;\t", line->text[i]) != NULL;
    bool blanks =
        memchr(line->text, ' ', line->length) || memmem(line->text, line->length, "\u00a0", 2);
    return blanks ? 0 : count;
}

/* Below a title, a header must be less like a short document than it need be on the first line. */
static bool is_header(const struct line *line, bool first)
{
    struct arena *scratch = arena_new();
    struct strings names = split_names(scratch, line);
    bool brief = names.count <= MOST_NAMES && (first || has_name(&names, "count"));
    bool header =
        has_name(&names, "doc") && has_name(&names, "word") && (count_cells(line) || brief);
    arena_free(scratch);
    return header;
}

/* Whether the lines are even from the first, or most are as wide as the one before. */
static bool look_tabular(size_t n_lines, const size_t *widths)
{
    size_t n_alike = 0;
    bool even = widths[0] > 1;
    for (size_t i = 1; i < n_lines; i++) {
        even &= i >= FIRST_LINES || !widths[i] || widths[i] == widths[0];
        n_alike += widths[i] > 1 && widths[i] == widths[i - 1];
    }
    return even || 2 * n_alike > n_lines;
}

bool corpus_is_text(struct input *input, bool *text, struct status *status)
{
    struct line line = {0};
    size_t n_lines = 0, widths[SAMPLE_LINES] = {0};
    *text = input->holding = true;
    while (*text && n_lines < SAMPLE_LINES && input_next(input, &line)) {
        if (text_starts(line.text, "# bda-draws "))
            return FAIL(status,
                        "%s: these are draws, not a corpus\nto show their topics, leave out -k",
                        input->name);
        if (!line.length || *line.text == '#')
            continue;
        *text = !is_header(&line, !n_lines);
        widths[n_lines++] = count_cells(&line);
    }
    input->holding = false;
    if (*text && look_tabular(n_lines, widths))
        return FAIL(status,
                    "%s: this looks like a table, but its columns are not called doc and word\n"
                    "name them, as in --names doc,word,count; or name a column of texts with "
                    "--text; or if it is text, give --lines",
                    input->name);
    return !input->failed;
}

static struct words *start_corpus(struct table *table)
{
    table_column(table, "doc");
    table_column(table, "word");
    return words_new();
}

/* `number` is the document's line or row, and its label if it has no other. */
static bool add_document(struct table *table, struct words *words, struct cell text, size_t number,
                         const char *label, struct status *status)
{
    if (!words_start(words, text.text, text.length))
        return FAIL(status, "%s:%zu: " NOT_UTF8, table->name, number);
    char digits[NUMBER_SIZE];
    number_print(digits, (double)number, NUMBER_EXACT);
    label = label ? label : digits;
    size_t label_length = strlen(label);
    for (const char *word; (word = words_next(words)); table->n_rows++) {
        if (table->n_rows == MOST_ROWS)
            return FAIL(status, "%s: more than %d words", table->name, MOST_ROWS);
        column_append(table->arena, &table->columns[0], label, label_length);
        column_append(table->arena, &table->columns[1], word, strlen(word));
    }
    return true;
}

static bool has_words(const struct table *table, struct status *status)
{
    return table->n_rows || FAIL(status, "%s: there are no words", table->name);
}

bool table_add_words(struct table *table, struct input *input, struct status *status)
{
    table->was_text = true;
    struct words *words = start_corpus(table);
    bool sound = true;
    for (struct line line = {0}; sound && input_next(input, &line); table->n_read++) {
        if ((table->has_more = table->options.n_rows && table->n_read == table->options.n_rows))
            break;
        sound = add_document(table, words, (struct cell){line.text, line.length}, line.number, NULL,
                             status);
    }
    words_free(words);
    return sound && !input->failed && has_words(table, status);
}

struct table *table_of_words(const struct table *texts, struct status *status)
{
    ptrdiff_t column = table_require(texts, texts->options.text, status);
    if (column < 0 || !table_check_name(texts, (size_t)column, status))
        return NULL;
    ptrdiff_t doc = table_find(texts, "doc");
    struct table *table = table_like(texts, 0);
    struct words *words = start_corpus(table);
    const char *text = texts->columns[column].text;
    const char *label = doc < 0 || doc == column ? NULL : texts->columns[doc].text;
    bool sound = true;
    for (size_t row = 0; sound && row < texts->n_rows; row++, text = column_next(text)) {
        sound =
            add_document(table, words, (struct cell){text, strlen(text)}, row + 1, label, status);
        label = label ? column_next(label) : NULL;
    }
    words_free(words);
    if (sound && has_words(table, status))
        return table;
    table_free(table);
    return NULL;
}
