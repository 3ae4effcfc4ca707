#include "designs.h"

#include "io/number.h"
#include "io/table.h"
#include "lang/parse.h"
#include "scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct table *read_data(struct trial *t, const struct example *example, const char *data)
{
    char path[32], *text = text_copy(t->arena, data, strlen(data));
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '\n';
    struct table_options options = {0};
    if (example->levels)
        strings_add(t->arena, &options.levels, example->levels);
    return table_read(scratch_file(path, text), &options, &t->status);
}

static struct design *make(struct trial *t, const struct example *example, const char *data,
                           const struct header *header, enum design_use use)
{
    struct statements statements = {0};
    if (!parse_statements(t->arena, NULL, example->model, NULL, &statements, &t->status))
        return NULL;
    struct formula *formulas = NEW(t->arena, struct formula, statements.count);
    for (size_t i = 0; i < statements.count; i++) {
        const struct statement *statement = &statements.items[i];
        formulas[i] =
            node_is(statement->left, NODE_NAME, "sigma") && i
                ? (struct formula){.right = statement->right, .prefix = "sigma_"}
                : (struct formula){statement->left, statement->right, "", .kind = example->kind};
    }
    struct table *table = read_data(t, example, data);
    if (!table)
        return NULL;
    struct design_request request = {statements.count, formulas, .table = table};
    struct design *design = header ? design_rebuild(t->arena, &request, header, use, &t->status)
                                   : design_build(t->arena, &request, &t->status);
    table_free(table);
    return design;
}

static struct design *make_with_notes(struct trial *t, struct example *example, const char *data,
                                      const struct header *header, enum design_use use)
{
    enum { LONGEST_NOTES = 4096 };
    char *notes = NEW(t->arena, char, LONGEST_NOTES + 1);
    FILE *real = stderr;
    stderr = fmemopen(notes, LONGEST_NOTES, "w");
    t->status = (struct status){0};
    t->subject = example->model;
    struct design *design = make(t, example, data, header, use);
    fclose(stderr);
    stderr = real;
    example->notes = notes;
    return design;
}

struct design *example_build(struct trial *t, struct example *example)
{
    return make_with_notes(t, example, example->data, NULL, DESIGN_SCORE);
}

struct design *example_rebuild(struct trial *t, struct example *example, const struct design *fit,
                               const char *data, enum design_use use)
{
    struct header saved = {.arena = t->arena}, read = {.arena = t->arena};
    design_save(fit, &saved);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    header_write(&saved, out);
    fclose(out);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        header_read_line(&read, line);
    free(text);
    return make_with_notes(t, example, data, &read, use);
}

const char *numbers_text(struct trial *t, size_t n, const double *values)
{
    struct strings texts = {0};
    for (size_t i = 0; values && i < n; i++)
        strings_add(t->arena, &texts, number_text(t->arena, values[i]));
    return strings_join(t->arena, &texts, ",", n);
}

void expect_text_at(struct trial *t, const char *got, const char *want, bool whole,
                    const char *file, int line)
{
    bool holds = whole ? text_equal(got, want) : strstr(got, want) != NULL;
    expect_at(t, holds, file, line, "wanted \"%s\", got \"%s\"", want, got);
}
