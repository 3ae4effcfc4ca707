/* The kinds of plot, and what they share. Each adds panels to the figure, or fails. */
#ifndef PLOT_PLOT_H
#define PLOT_PLOT_H

#include "io/draws.h"
#include "io/table.h"
#include "plot/figure.h"
#include "stats/density.h"

enum { MOST_PANELS = 100 };

struct plot {
    struct arena *arena;
    struct status *status;
    struct figure figure;

    /* What was asked for. */
    struct strings operands; /* after the kind */
    const char *by, *data_path;
    size_t n_bins;
    double level, x_ends[2], y_ends[2]; /* an end may be NaN */
    uint64_t seed;
    bool log_x, log_y, apart;

    /* The input is draws, unless there is a table. */
    const char *path; /* or NULL */
    bool held;        /* a copy of it is on standard input */
    struct table *table;
    struct table *predicted; /* the rows behind draws that are predictions, once recalled */
    struct draws draws;
    double *weights;          /* of the draws, adding up to 1; or NULL */
    struct strings variables; /* those chosen */
    const double **columns;   /* the draws of each */
};

/* From draws.c and chains.c. */
bool plot_hist(struct plot *plot);
bool plot_dens(struct plot *plot);
bool plot_intervals(struct plot *plot);
bool plot_scatter(struct plot *plot);
bool plot_pairs(struct plot *plot);
bool plot_trace(struct plot *plot);
bool plot_rank(struct plot *plot);
bool plot_acf(struct plot *plot);
bool plot_energy(struct plot *plot);

/* From checks.c, pit.c and curves.c. */
bool plot_predictions(struct plot *plot); /* whichever of these suits them */
bool plot_ppc_dens(struct plot *plot);
bool plot_ppc_ecdf(struct plot *plot);
bool plot_ppc_hist(struct plot *plot);
bool plot_ppc_rootogram(struct plot *plot);
bool plot_ppc_stat(struct plot *plot);
bool plot_ppc_stat2d(struct plot *plot);
bool plot_ppc_scatter(struct plot *plot);
bool plot_ppc_intervals(struct plot *plot);
bool plot_pit(struct plot *plot);
bool plot_ribbon(struct plot *plot);

/* From lines.c, tables.c and heatmap.c. */
bool plot_line(struct plot *plot);
bool plot_khat(struct plot *plot);
bool plot_compare(struct plot *plot);
bool plot_bar(struct plot *plot);
bool plot_reliability(struct plot *plot);
bool plot_coverage(struct plot *plot);
bool plot_heatmap(struct plot *plot);

/* The rest is from plot.c. Operand i, or else the fallback. */
const char *plot_operand(const struct plot *plot, size_t i, const char *fallback);

/* How many of the variables are shown, if there is room for `most`; or if each takes so many
 * panels. A caption tells of any others. */
size_t plot_limit(struct plot *plot, size_t most);
size_t plot_n_shown(struct plot *plot, size_t each);

/* Up to `most` evenly spread draws, or a resample of that size if they have weights. */
size_t *plot_pick(const struct plot *plot, size_t most, size_t *count);

/* Such as "90%". */
const char *plot_percent(const struct plot *plot, double share);

/* A table's column as numbers, or NULL with the reason. */
double *plot_numbers(const struct plot *plot, const struct table *table, const char *name);

/* Likewise, but text becomes the categories of the axis. */
const double *plot_positions(struct plot *plot, const struct table *table, const char *name,
                             struct axis *axis);

bool plot_is_numeric(const struct plot *plot, const struct table *table, const char *name);

/* The labels in a column that exists. */
size_t plot_n_distinct(const struct plot *plot, const struct table *table, const char *name);

/* The first of a list such as "mean,median" that the table has, or NULL. */
const char *plot_first_of(const struct plot *plot, const char *list);

/* Rows that agree in some columns. */
struct group {
    const char *name; /* NULL if there were no columns */
    size_t n_rows, *rows;
};

/* For a list of columns such as "g,h", or NULL. Numbers come in order, and other labels as they
 * first appear. Fails past MOST_PANELS groups. */
struct group *plot_groups(const struct plot *plot, const struct table *table, const char *columns,
                          size_t *count);

/* Put a group's rows in order of x. */
void group_sort(struct group *group, const double *x);

/* Add a spot for each of its rows, from y to y2. */
void group_trace(struct mark *mark, const struct group *group, const double *x, const double *y,
                 const double *y2);

#endif
