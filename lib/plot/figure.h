/* A picture as panels of marks, in the units of the data. Each kind of plot fills one in, and
 * either canvas draws it. */
#ifndef PLOT_FIGURE_H
#define PLOT_FIGURE_H

#include "base/text.h"

#include <stdio.h>

enum shape {
    SHAPE_LINE,     /* through each (x, y), broken at a NaN */
    SHAPE_POINTS,   /* at each (x, y) */
    SHAPE_AREA,     /* between such a line and zero */
    SHAPE_BAND,     /* from y to y2, along increasing x */
    SHAPE_BARS,     /* from zero up to y, between x and x2 */
    SHAPE_BOXES,    /* with corners (x, y) and (x2, y2) */
    SHAPE_SEGMENTS, /* between the same two */
    SHAPE_RULE_X,   /* right across the panel, at x */
    SHAPE_RULE_Y
};

enum { N_SERIES_INKS = 8, N_SHADES = 7 };

/* What a mark means. The canvas chooses its look. */
enum ink {
    INK_MAIN,
    INK_OUTER, /* wide intervals, and replicates */
    INK_INNER,
    INK_CENTRE,
    INK_DATA,
    INK_ALERT,
    INK_GUIDE,
    INK_SERIES,
    INK_SHADE = INK_SERIES + N_SERIES_INKS, /* from light to dark */
    N_INKS = INK_SHADE + N_SHADES
};

struct spot {
    double x, y, x2, y2;
};

struct mark {
    struct arena *arena;
    enum shape shape;
    enum ink ink;
    const char *label; /* for the legend, or NULL */
    char symbol;       /* in place of the ink's own, or 0 */
    size_t count;
    struct spot *spots;
};

enum spacing { SPACING_EVEN, SPACING_LOG, SPACING_ROOT };

struct axis {
    const char *label;
    enum spacing spacing;
    double ends[2];            /* NaN to fit the marks */
    struct strings categories; /* one apart; they run down a vertical axis */
    double first_category;
    size_t n_bins; /* if equal bins fill it, so that each can be as wide as the next */
    bool blank;    /* there is nothing on it, so it has no ticks */
    bool whole;    /* ticks are at whole numbers */
};

struct panel {
    struct arena *arena;
    const char *title;
    struct axis x, y;
    size_t n_marks;
    struct mark **marks; /* later ones cover earlier ones */
    bool vacant;         /* it only keeps the others in their places */
};

struct figure {
    struct arena *arena;
    const struct canvas *canvas;
    size_t width, height; /* in the canvas's units; a height of 0 suits the panels */
    bool unicode, colour;

    const char *title;
    struct strings captions;
    size_t n_across; /* 0 to suit the width */
    bool same_x, same_y;
    size_t n_panels;
    struct panel **panels;
};

struct canvas {
    size_t least_width, least_height, most_size;
    size_t panel_width;       /* the least at which panels go side by side */
    size_t margin, bin_width; /* beside a panel's marks; and of the thinnest bar */
    bool (*draw)(const struct figure *figure, FILE *out, struct status *status);
};

/* They must draw under a UTF-8 locale. */
extern const struct canvas text_canvas, svg_canvas;

struct panel *figure_panel(struct figure *figure, const char *title, const char *x_label,
                           const char *y_label);
struct mark *panel_mark(struct panel *panel, enum shape shape, enum ink ink, const char *label);
void panel_rule(struct panel *panel, enum shape shape, enum ink ink, const char *label, double at);
void mark_point(struct mark *mark, double x, double y);
void mark_span(struct mark *mark, double x, double y, double x2, double y2);

enum ink series_ink(size_t series);

#define CAPTION(figure, ...)                                                                       \
    strings_add((figure)->arena, &(figure)->captions, text_format((figure)->arena, __VA_ARGS__))

/* How many of n_panels go in a row; and the most bars that fit in one of them. */
size_t figure_across(const struct figure *figure, size_t n_panels);
size_t figure_most_bins(const struct figure *figure, size_t n_panels);

/* Set each end that is NaN, and say in a caption what a log axis cannot show. Fails on a range at
 * the limits of a double. */
bool figure_fit(struct figure *figure, struct status *status);

/* The first mark with each label. */
const struct mark **figure_legend(const struct figure *figure, size_t *count);

/* Whether a panel's vertical axis needs its label, which its left neighbour may have shown. */
bool figure_labels_y(const struct figure *figure, size_t panel);

/* Whether it has bars or an area that rise from the foot of the panel. */
bool panel_is_grounded(const struct panel *panel);

#endif
