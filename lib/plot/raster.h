/* Marks as characters in a grid. */
#ifndef PLOT_RASTER_H
#define PLOT_RASTER_H

#include "plot/scale.h"

struct glyph {
    wchar_t text[4]; /* a character and its accents; empty if the one before is wide */
    int colour;      /* of the terminal's 256, or 0 */
    const struct mark *mark;
};

/* The part of a page that holds one panel's marks. */
struct raster {
    const struct figure *figure;
    struct glyph *foot; /* the lower left */
    int stride, n_columns, n_rows;
    struct scale x, y;
    bool shared; /* series have met in a cell */
};

enum { RASTER_SHARED = '#' };

void raster_draw(struct raster *raster, const struct mark *mark);

/* How a mark looks in the legend. */
struct glyph raster_sample(const struct figure *figure, const struct mark *mark);

/* Which of n cells holds a place. The ends belong to the cells; beyond them is -1, or n. */
int raster_cell(double place, int n);

#endif
