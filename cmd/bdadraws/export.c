#include "bdadraws/export.h"

#include "io/cmdstan.h"
#include "io/cursor.h"
#include "io/number.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

static size_t count_roles(const struct cursor *cursor)
{
    return cursor->weighted ? N_ROLES : ROLE_LOG_WEIGHT;
}

static void write_wide_row(struct cursor *cursor, FILE *out)
{
    size_t n = cursor->names.count;
    for (size_t role = 0; role < count_roles(cursor); role++) {
        cursor_print(cursor, n + role, out);
        putc_unlocked(',', out);
    }
    for (size_t j = 0; j < n; j++) {
        cursor_print(cursor, j, out);
        putc_unlocked(j + 1 == n ? '\n' : ',', out);
    }
}

/* `line` has room for the roles and for any name. */
static void write_long_rows(struct cursor *cursor, const struct strings *names, char *line,
                            FILE *out)
{
    char *rest = line;
    for (size_t role = 0; role < count_roles(cursor); role++) {
        rest = number_print_exact(rest, cursor->roles[role]);
        *rest++ = ',';
    }
    for (size_t j = 0; j < names->count; j++) {
        char *end = stpcpy(rest, names->items[j]);
        *end++ = ',';
        fwrite_unlocked(line, 1, (size_t)(end - line), out);
        cursor_print(cursor, j, out);
        putc_unlocked('\n', out);
    }
}

static bool write_table(struct arena *arena, struct cursor *cursor, bool tall, FILE *out,
                        struct status *status)
{
    struct strings names = {0};
    for (size_t j = 0; j < cursor->names.count; j++) {
        strings_add(arena, &names, cell_defuse(arena, cursor->names.items[j], ',', out));
        cursor_ignore(cursor, j);
    }
    for (size_t role = 0; role < count_roles(cursor); role++)
        fprintf(out, "%s,", role_names[role]);
    const char *all_names = strings_join(arena, &names, ",", SIZE_MAX);
    char *line = NEW(arena, char, (size_t)N_ROLES *NUMBER_SIZE + strlen(all_names) + 1);
    fprintf(out, "%s\n", tall ? "variable,value" : all_names);
    while (!ferror(out) && cursor_next(cursor, status))
        if (tall)
            write_long_rows(cursor, &names, line, out);
        else
            write_wide_row(cursor, out);
    return cursor->finished;
}

/* Read it all, for the length of its chains. */
static bool survey(struct cursor *cursor, bool several, size_t *length, struct status *status)
{
    if (cursor->weighted)
        return FAIL(status, "CmdStan's files cannot hold weights\nadd --resample N");
    while (cursor_next(cursor, status))
        continue;
    if (!cursor->finished)
        return false;
    if (cursor->n_chains > 1 && !several)
        return FAIL(status,
                    "there are %zu chains, and a CmdStan file holds one\n"
                    "give --output PREFIX for a file each, or choose one with --chain",
                    cursor->n_chains);
    *length = cursor->chains[0].n_rows;
    for (size_t i = 1; i < cursor->n_chains; i++)
        if (cursor->chains[i].n_rows != *length)
            return FAIL(status, "CmdStan's chains must be equally long\nadd --resample N");
    return true;
}

static void write_cmdstan_row(struct cursor *cursor, const struct cmdstan_layout *layout, FILE *out)
{
    for (size_t i = 0; i < layout->names.count; i++) {
        ptrdiff_t j = layout->sources[i];
        double value = j < 0 ? 0 : cursor->values[j];
        if (j >= 0 && isfinite(value))
            cursor_print(cursor, (size_t)j, out);
        else
            fputs(j < 0 ? "0" : isnan(value) ? "nan" : value > 0 ? "inf" : "-inf", out);
        putc_unlocked(i + 1 < layout->names.count ? ',' : '\n', out);
    }
}

/* One file is open at a time, however many chains there are. */
struct target {
    const char *path;
    FILE *file;
};

static bool close_target(struct target *target, struct status *status)
{
    bool failed = target->file && ferror(target->file);
    failed |= target->file && fclose(target->file) != 0;
    target->file = NULL;
    return !failed || FAIL(status, "%s: %s", target->path, strerror(errno));
}

static bool write_cmdstan(struct arena *arena, struct cursor *cursor, size_t length,
                          const char *prefix, FILE *out, struct status *status)
{
    struct cmdstan_layout layout = cmdstan_lay_out(arena, &cursor->names);
    const char *sampled = header_get(&cursor->header, "target");
    if (sampled && !text_equal(sampled, "posterior"))
        note(status,
             "the target of these draws is '%s', which only a comment can say in this format",
             sampled);
    size_t current = SIZE_MAX;
    struct target target = {0};
    while (cursor_next(cursor, status)) {
        size_t id = cursor->chains[cursor->chain].id, row = cursor->chains[cursor->chain].n_rows;
        bool fresh = row == 1;
        if (prefix && cursor->chain != current) {
            if (!close_target(&target, status))
                return false;
            target.path = text_format(arena, "%s-%zu.csv", prefix, id);
            out = target.file = fopen(target.path, fresh ? "w" : "a");
            if (!out)
                return FAIL(status, "%s: %s", target.path, strerror(errno));
        }
        current = cursor->chain;
        if (fresh)
            cmdstan_write_opening(out, &cursor->header, &layout, id, length);
        write_cmdstan_row(cursor, &layout, out);
        if (row == length)
            cmdstan_write_closing(out);
    }
    return close_target(&target, status) && cursor->finished;
}

bool export_draws(struct arena *arena, enum export_form form, const char *prefix,
                  const struct strings *paths, FILE *out, struct status *status)
{
    struct cursor cursor;
    bool fine = cursor_open(&cursor, arena, paths, NULL, status);
    if (fine && form == EXPORT_CMDSTAN) {
        size_t length = 0;
        fine = survey(&cursor, prefix, &length, status);
        cursor_close(&cursor);
        fine = fine && cursor_open(&cursor, arena, paths, NULL, status) &&
               write_cmdstan(arena, &cursor, length, prefix, out, status);
    } else if (fine) {
        fine = write_table(arena, &cursor, form == EXPORT_LONG, out, status);
    }
    cursor_close(&cursor);
    return fine;
}
