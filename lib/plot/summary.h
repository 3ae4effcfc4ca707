/* Nothing marks the response in a table of predictions, so it is told by how it behaves. */
#ifndef PLOT_SUMMARY_H
#define PLOT_SUMMARY_H

#include "plot/plot.h"

/* Whether the last of one or more columns of the plot's table is the only one of numbers that
 * varies, and yet is no predictor of the column `centre`. */
bool summary_ends_in_response(const struct plot *plot, const struct strings *names,
                              const char *centre);

#endif
