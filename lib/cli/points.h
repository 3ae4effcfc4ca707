/* Values of a parameter or of a sample size, as the command line gives them. */
#ifndef CLI_POINTS_H
#define CLI_POINTS_H

#include "cli/tool.h"
#include "dist/dist.h"

enum { MOST_POINTS = 1000000 };

struct points {
    size_t count;
    double *values;
};

/* At least two, evenly spaced, with both ends. */
struct points points_spaced(struct arena *arena, struct interval range, size_t count);

/* Likewise, but closer together near the ends, as the spread of a proportion is smaller there. */
struct points points_crowded(struct arena *arena, struct interval range, size_t count);

/* From the least to the greatest. */
struct interval points_span(struct points points);

/* A list of numbers, of LO:HI in steps of one, and of LO:HI:COUNT evenly spaced. */
bool flag_points(struct tool *tool, const char *text, void *target); /* struct points */
bool flag_grid(struct tool *tool, const char *text, void *target);   /* only LO:HI:COUNT */
bool flag_range(struct tool *tool, const char *text, void *target);  /* struct interval */

/* Where a look-up looks: at points, or else over a range. */
struct region {
    struct points at, grid;
    struct interval range; /* empty until it is given or settled */
    bool curve;            /* a row for each point is wanted, not a summary */
    struct points points;  /* once settled; none for the whole range */
};

/* clang-format off */
#define REGION_FLAGS(region) \
    {"range", 0, "LO:HI", "only these values of the parameter", flag_range, &(region)->range}, \
    {"grid", 0, "LO:HI:COUNT", "only these evenly spaced values", flag_grid, &(region)->grid}, \
    {"at", 0, "LIST", "a row for each of these values", flag_points, &(region)->at}, \
    {"curve", 0, NULL, "a row for each value on the grid, or across the range", flag_switch, \
     &(region)->curve}
/* clang-format on */

/* Check the options against each other and the parameter's space, and fill in the rest. */
bool region_settle(struct arena *arena, struct region *region, struct interval space,
                   struct interval usual, struct status *status);

/* As tool_choose, for the one operand, which names a model. */
int operand_choose(struct tool *tool, const char *const *names);

/* The items of lists, split at the commas outside brackets. */
struct strings lists_split(struct arena *arena, const struct strings *lists);

#endif
