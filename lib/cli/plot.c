#include "cli/plot.h"

#include "plot/kinds.h"
#include "plot/source.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BINS = 10000, MOST_IN_OVERVIEW = 12 };

struct plot_command plot_command_new(const struct canvas *canvas)
{
    return (struct plot_command){.plot = {.figure = {.canvas = canvas},
                                          .level = 0.9,
                                          .x_ends = {NAN, NAN},
                                          .y_ends = {NAN, NAN},
                                          .seed = 1}};
}

bool flag_ends(struct tool *tool, const char *text, void *target)
{
    double *ends = target;
    struct strings parts = text_split(tool->arena, text, ':');
    bool valid = parts.count == 2 && (*parts.items[0] || *parts.items[1]);
    for (size_t i = 0; valid && i < 2; i++)
        valid = !*parts.items[i] || number_parse(parts.items[i], &ends[i]);
    return (valid && !(ends[0] >= ends[1])) ||
           MISUSE(&tool->status, "'%s' is not a range such as 0:10, 0: or :10", text);
}

static bool check_settings(struct tool *tool, const struct plot *plot)
{
    const struct figure *figure = &plot->figure;
    const struct canvas *canvas = figure->canvas;
    if (figure->width < canvas->least_width || figure->width > canvas->most_size)
        return MISUSE(plot->status, "--width must be from %zu to %zu", canvas->least_width,
                      canvas->most_size);
    if (figure->height &&
        (figure->height < canvas->least_height || figure->height > canvas->most_size))
        return MISUSE(plot->status, "--height must be from %zu to %zu", canvas->least_height,
                      canvas->most_size);
    if (plot->n_bins > MOST_BINS)
        return MISUSE(plot->status, "--bins must be at most %d", MOST_BINS);
    if (!(plot->level > 0 && plot->level < 1))
        return MISUSE(plot->status, "--level must be between 0 and 1, such as 0.95");
    if ((plot->log_x && fmin(plot->x_ends[0], plot->x_ends[1]) <= 0) ||
        (plot->log_y && fmin(plot->y_ends[0], plot->y_ends[1]) <= 0))
        return MISUSE(plot->status, "the ends of a log axis must be positive");
    return tool_has_input(tool, plot->path);
}

/* The last operand is the input if it is "-", or a file that is alone or has a dot or a slash. */
static bool take_operands(struct tool *tool, struct plot *plot, const struct kind **kind)
{
    struct strings operands = tool->operands;
    const char *last = operands.count ? operands.items[operands.count - 1] : "";
    bool exists = access(last, F_OK) == 0;
    if (text_equal(last, "-") ||
        (exists && (strpbrk(last, "./") || (operands.count == 1 && !kind_find(last))))) {
        plot->path = text_equal(last, "-") ? NULL : last;
        operands.count--;
    } else if (strpbrk(last, "./") && isatty(STDIN_FILENO)) {
        return FAIL(plot->status, "%s: no such file", last);
    }
    if (!operands.count)
        return true;
    plot->operands = (struct strings){operands.count - 1, operands.items + 1};
    if ((*kind = kind_find(operands.items[0])))
        return true;
    struct suggestion suggestion = {.wanted = operands.items[0]};
    for (const struct kind *other = kinds; other->name; other++)
        suggestion_offer(&suggestion, other->name);
    return tool_usage(tool, text_format(tool->arena, "'%s' is neither a kind of plot nor a file%s",
                                        operands.items[0], suggestion_text(&suggestion)));
}

static bool check_kind(struct tool *tool, struct plot *plot, const struct kind *kind)
{
    struct strings all = text_split(plot->arena, KIND_OPTIONS, ',');
    struct strings taken = text_split(plot->arena, kind->options, ',');
    for (size_t i = 0; i < all.count; i++)
        if (tool_was_given(tool, all.items[i]) && strings_find(&taken, all.items[i]) < 0)
            return MISUSE(plot->status, "--%s has no effect on %s", all.items[i], kind->name);
    if (plot->operands.count > kind->most_operands)
        return MISUSE(plot->status, "%s has no use for '%s'", kind->name,
                      plot->operands.items[kind->most_operands]);
    if (kind->plot == plot_pit && !tool_was_given(tool, "level"))
        plot->level = 0.95;
    return true;
}

static bool check_table(struct tool *tool, const struct kind *kind)
{
    const struct idle_rule rules[] = {{"partial,data,seed", true, "on a table"},
                                      {"level", kind->plot != plot_pit, "on a table"}};
    return tool_refuse_idle(tool, LENGTH(rules), rules);
}

static const struct kind *kind_of_draws(const struct plot *plot)
{
    static const struct kind predictions = {
        "an overview", plot_predictions, READS_DRAWS, 0, "by,data,seed", NULL};
    if (header_get(&plot->draws.header, "prediction"))
        return &predictions;
    return kind_find(plot->variables.count > MOST_IN_OVERVIEW ? "intervals" : "hist");
}

/* Sets the kind, if there was none. */
static bool read_input(struct tool *tool, struct plot_command *command, const struct kind **kind)
{
    struct plot *plot = &command->plot;
    bool unsure = !*kind || (*kind)->reads >= READS_EITHER;
    struct glimpse glimpse = {0};
    if ((*kind && !check_kind(tool, plot, *kind)) ||
        ((unsure || command->tee) && !source_hold(plot, command->tee ? tool->out : NULL)) ||
        (unsure && !source_peek(plot, &glimpse)))
        return false;
    if (!*kind && !glimpse.has_chains)
        *kind = kind_of_columns(plot->arena, &glimpse.names);
    if (!*kind && glimpse.has_labels)
        *kind = kind_find("bar");
    if (*kind && (*kind)->reads >= READS_TABLE && !glimpse.has_chains)
        return check_kind(tool, plot, *kind) && check_table(tool, *kind) && source_read_table(plot);
    bool choose =
        !*kind || (*kind)->reads == READS_VARIABLES || (*kind)->reads == READS_EITHER_VARIABLES;
    if (!source_read_draws(plot, choose, command->partial))
        return false;
    *kind = *kind ? *kind : kind_of_draws(plot);
    return check_kind(tool, plot, *kind);
}

static bool adjust(struct axis *axis, bool log, const double ends[2], const char *label,
                   struct status *status)
{
    bool limited = !isnan(fmin(ends[0], ends[1]));
    if (axis->categories.count && (log || limited))
        return MISUSE(status, "an axis of labels takes neither logs nor limits");
    /* Bins that were made for these limits may end just beside them. */
    double bin = axis->n_bins && !log ? (axis->ends[1] - axis->ends[0]) / (double)axis->n_bins : 0;
    for (size_t i = 0; i < 2; i++)
        if (!isnan(ends[i]) && !(fabs(axis->ends[i] - ends[i]) < bin))
            axis->ends[i] = ends[i];
    axis->spacing = log ? SPACING_LOG : axis->spacing;
    axis->label = label ? label : axis->label;
    return true;
}

static bool draw(struct plot_command *command, FILE *out)
{
    struct plot *plot = &command->plot;
    struct figure *figure = &plot->figure;
    for (size_t p = 0; p < figure->n_panels; p++) {
        struct panel *panel = figure->panels[p];
        if (!adjust(&panel->x, plot->log_x, plot->x_ends, command->x_label, plot->status) ||
            !adjust(&panel->y, plot->log_y, plot->y_ends, command->y_label, plot->status))
            return false;
    }
    if (!figure_fit(figure, plot->status))
        return false;
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), previous = uselocale(unicode);
    bool drawn = figure->canvas->draw(figure, out, plot->status);
    uselocale(previous);
    if (unicode)
        freelocale(unicode);
    return drawn;
}

bool plot_command_run(struct tool *tool, struct plot_command *command, FILE *out)
{
    struct plot *plot = &command->plot;
    const struct kind *kind = NULL;
    plot->arena = plot->figure.arena = tool->arena;
    plot->status = &tool->status;
    bool done = take_operands(tool, plot, &kind) && check_settings(tool, plot) &&
                read_input(tool, command, &kind) && kind->plot(plot) &&
                plot->status->code == STATUS_DONE && draw(command, out);
    table_free(plot->table);
    table_free(plot->predicted);
    return done;
}
