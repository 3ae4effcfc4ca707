#include "plot/source.h"

#include "io/layout.h"
#include "io/number.h"
#include "io/selection.h"
#include "io/spool.h"
#include "stats/psis.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool source_hold(struct plot *plot, FILE *tee)
{
    struct stat file;
    if (!tee && (plot->path ? stat(plot->path, &file) : fstat(STDIN_FILENO, &file)) == 0 &&
        S_ISREG(file.st_mode))
        return true;
    struct spool spool;
    bool held = spool_copy(&spool, plot->arena, plot->path, tee, plot->status);
    if (held) {
        rewind(spool.file);
        dup2(fileno(spool.file), STDIN_FILENO);
        plot->held = true;
    }
    spool_close(&spool);
    return held;
}

static const char *path_to_read(const struct plot *plot)
{
    return plot->held || !plot->path ? "-" : plot->path;
}

static bool has_text(const struct record *record, const struct strings *names)
{
    for (size_t j = 0; j < MIN(record->count, names->count); j++) {
        struct cell cell = record->cells[j];
        const char *text = text_copy(record->arena, cell.text, cell.length);
        double value;
        if (*names->items[j] && !cell_is_missing(cell) && !cell_number(cell, true, &value) &&
            number_scan_any(text, &value) != text + cell.length)
            return true;
    }
    return false;
}

bool source_peek(struct plot *plot, struct glimpse *glimpse)
{
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct input input;
    if (!input_open(&input, plot->arena, path_to_read(plot), plot->status))
        return false;
    struct layout layout = {0};
    struct record record = {.arena = plot->arena};
    struct line line = {0};
    bool quiet = plot->status->quiet;
    plot->status->quiet = true; /* the reading itself will make the notes */
    bool read =
        layout_read(&layout, &record, &input, &line, (struct layout_options){0}, plot->status);
    plot->status->quiet = quiet;
    glimpse->names = layout.names;
    glimpse->has_chains =
        strings_find(&layout.names, ".chain") >= 0 || strings_find(&layout.names, "lp__") >= 0;
    glimpse->has_labels = read && !glimpse->has_chains && input_next(&input, &line) &&
                          record_split(&record, &line) && has_text(&record, &layout.names);
    input_close(&input);
    lseek(STDIN_FILENO, start, SEEK_SET);
    return read;
}

bool source_read_table(struct plot *plot)
{
    plot->table = table_read(path_to_read(plot), NULL, plot->status);
    return plot->table &&
           (plot->table->n_rows || FAIL(plot->status, "%s: there are no rows", plot->table->name));
}

static bool is_wanted(void *selection, const char *name)
{
    return selection_offer(selection, name) || text_equal(name, "divergent__");
}

/* The log density and the effects of single groups would crowd out what most people want. */
static bool is_minor(const char *name)
{
    return text_equal(name, "lp__") || (text_starts(name, "r_") && strchr(name, '['));
}

static void add_matches(struct plot *plot, struct strings patterns, bool minor, bool *taken)
{
    const struct strings *names = &plot->draws.names;
    struct selection selection = selection_new(plot->arena, &patterns);
    for (size_t j = 0; j < names->count; j++)
        if (!taken[j] && selection_offer(&selection, names->items[j]) &&
            (minor || !is_minor(names->items[j]))) {
            taken[j] = true;
            plot->columns[plot->variables.count] = plot->draws.values + j * plot->draws.n_draws;
            strings_add(plot->arena, &plot->variables, names->items[j]);
        }
}

/* In the order of the patterns, so that `scatter b a` has b across. */
static void choose_variables(struct plot *plot, const struct strings *patterns)
{
    bool *taken = NEW(plot->arena, bool, plot->draws.names.count);
    plot->columns = NEW(plot->arena, const double *, plot->draws.names.count);
    for (size_t i = 0; i < patterns->count; i++)
        add_matches(plot, (struct strings){1, patterns->items + i}, true, taken);
    for (int minor = 0; minor < 2 && !plot->variables.count; minor++)
        add_matches(plot, *patterns, minor, taken);
}

bool source_read_draws(struct plot *plot, bool choose, bool partial)
{
    struct draws *draws = &plot->draws;
    struct selection selection = selection_new(plot->arena, &plot->operands);
    struct draws_options options = {partial, choose ? is_wanted : NULL, .context = &selection};
    struct strings paths = {1, (const char *[]){path_to_read(plot)}};
    if (!draws_read(plot->arena, &paths, &options, draws, plot->status) ||
        (choose && !selection_check(&selection, plot->status)))
        return false;
    if (draws->log_weights) {
        plot->weights = NEW(plot->arena, double, draws->n_draws);
        weights_from_logs(draws->n_draws, draws->log_weights, plot->weights);
    }
    if (!choose)
        return true;
    choose_variables(plot, &selection.patterns);
    return plot->variables.count || FAIL(plot->status, "%s: there are no variables", draws->name);
}
