/* An axis laid along some length: where values fall, and its round ticks. */
#ifndef PLOT_SCALE_H
#define PLOT_SCALE_H

#include "plot/figure.h"
#include "plot/label.h"

struct tick {
    double place;
    struct label label;
};

struct scale {
    enum spacing spacing;
    double from, to; /* at places 0 and 1, after any log or root */
    size_t n_ticks;
    struct tick *ticks;
    int widest; /* of their labels */
};

/* From 0 to 1 between the ends. A log axis puts what is not positive at minus infinity. */
double scale_place(const struct scale *scale, double value);
struct spot scale_spot(const struct scale *x, const struct scale *y, struct spot spot);

/* The least of 1, 2 and 5 times a power of ten that is at least this. */
double scale_round_step(double least);

/* For an axis that is `length` characters wide, with this share of room beyond each end. */
struct scale scale_across(struct arena *arena, const struct axis *axis, int length, double room);

/* For a panel's vertical axis, with a place for each of n_rows lines of text. If `snap`, it is
 * stretched so that ticks are a whole number of lines apart. */
struct scale scale_up(struct arena *arena, const struct panel *panel, int n_rows, int label_width,
                      bool snap);

/* A line's places, less those that make no difference at this many steps across: of a run within
 * one step the first, lowest, highest and last stay, so a spike survives (Jugel and others 2014).
 */
struct mark scale_line(const struct scale *x, const struct scale *y, const struct mark *line,
                       double n_steps);

#endif
