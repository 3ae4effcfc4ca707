/* Marks for the spread of a sample along a panel's horizontal axis. */
#ifndef PLOT_SPREAD_H
#define PLOT_SPREAD_H

#include "plot/plot.h"

/* Of the values; or with --log-x, of their logs. The functions below undo that. */
struct empirical spread_of(const struct plot *plot, size_t n, const double *x,
                           const double *weights);

/* What to show of a sample that has some value: its bulk, or what --xlim says. The ends differ. */
void spread_view(const struct plot *plot, const struct empirical *sample, double ends[2]);

/* Caption the share of a sample that is outside a view, if there is any. */
void spread_tell_rest(struct plot *plot, const char *name, const struct empirical *sample,
                      const double ends[2]);

struct bins {
    size_t count;
    double ends[2];
};

/* Equal bins over a view, for one of n_panels, that suit a sample of this size. If its values are
 * multiples of a `grain` above 0, each bin holds equally many of those. */
struct bins spread_bins(const struct plot *plot, const double view[2], double grain, double size,
                        size_t n_panels);

/* Make the bins fill the axis. */
void spread_span(const struct plot *plot, struct bins bins, struct axis *axis);

/* Each bin's share of the sample, times `total`. */
void spread_histogram(const struct plot *plot, const struct empirical *sample, struct bins bins,
                      double total, struct mark *mark);

void spread_density(const struct plot *plot, const struct empirical *sample, const double view[2],
                    struct mark *mark);
void spread_steps(const struct plot *plot, const struct empirical *sample, const double view[2],
                  struct mark *mark);

/* A whole panel, one of n_panels: a histogram of something that each draw has a value of, or its
 * density. The view reaches `landmark`, unless that is NaN. */
void spread_draws(struct plot *plot, struct panel *panel, const double *x, bool smooth,
                  double landmark, size_t n_panels);

#endif
