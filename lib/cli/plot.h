/* What bdaplot-ascii and bdaplot-svg share, which is all but the canvas. */
#ifndef CLI_PLOT_H
#define CLI_PLOT_H

#include "cli/flags.h"
#include "io/number.h"
#include "model/stored-fit.h"
#include "plot/plot.h"

struct plot_command {
    struct plot plot;
    const char *x_label, *y_label;
    bool tee, partial;
};

/* With the defaults. */
struct plot_command plot_command_new(const struct canvas *canvas);

bool flag_ends(struct tool *tool, const char *text, void *target); /* double[2] */

/* clang-format off */
#define PLOT_FLAGS(c) \
    {"by", 0, "COLUMNS", "a panel or a line for each group of rows", flag_text, &(c)->plot.by}, \
    {"panels", 0, NULL, "give each line its own panel", flag_switch, &(c)->plot.apart}, \
    {"bins", 0, "N", "bars in a histogram", flag_positive, &(c)->plot.n_bins}, \
    {"level", 0, "P", "of intervals (default: 0.9) and envelopes (0.95)", flag_real, \
     &(c)->plot.level}, \
    {"log-x", 0, NULL, "a logarithmic horizontal axis", flag_switch, &(c)->plot.log_x}, \
    {"log-y", 0, NULL, "a logarithmic vertical axis", flag_switch, &(c)->plot.log_y}, \
    {"xlim", 0, "LO:HI", "the range across; either end may be left out", flag_ends, \
     (c)->plot.x_ends}, \
    {"ylim", 0, "LO:HI", "the range up", flag_ends, (c)->plot.y_ends}, \
    {"title", 0, "TEXT", "a title", flag_text, &(c)->plot.figure.title}, \
    {"xlabel", 0, "TEXT", "a name for the horizontal axis", flag_text, &(c)->x_label}, \
    {"ylabel", 0, "TEXT", "a name for the vertical axis", flag_text, &(c)->y_label}, \
    DATA_FLAG(&(c)->plot.data_path), \
    {"seed", 0, "S", "for resampling and for breaking ties (default: 1)", flag_seed, \
     &(c)->plot.seed}, \
    PARTIAL_FLAG(&(c)->partial)

#define PLOT_USAGE "[KIND [NAME...]] [OPTION...] [FILE]"

#define PLOT_KINDS \
    "Kinds, where a VARIABLE may be a pattern such as 'b_*':\n" \
    "  of draws        hist dens intervals trace rank acf pairs heatmap [VARIABLE...]\n" \
    "                  scatter [X Y]; energy\n" \
    "  of predictions  ppc-dens ppc-ecdf ppc-hist ppc-rootogram ppc-scatter pit\n" \
    "                  ppc-stat ppc-stat2d [STATISTIC...]; ppc-intervals ribbon [X]\n" \
    "  of tables       khat pit reliability coverage; compare [VALUE [SE]]; ribbon [X [Y]]\n" \
    "                  line [X [Y...]]; bar [LABEL [VALUE...]]; heatmap [X Y VALUE]"
/* clang-format on */

/* Read the input, and draw what the operands ask for. */
bool plot_command_run(struct tool *tool, struct plot_command *command, FILE *out);

#endif
