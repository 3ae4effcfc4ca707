/* The kinds of basis that s() and te() may have. */
#ifndef FORMULA_SMOOTH_H
#define FORMULA_SMOOTH_H

#include "formula/parts.h"

/* Columns whose coefficients are not penalised, and are named by what follows the smooth's name. */
struct plain_columns {
    size_t count;
    struct regressor items[3];
};

/* A basis has a size, which `k` gives. */
struct smooth_kind {
    size_t fewest, usual, most;
    double growth;
    const char *what; /* that it needs enough of */

    /* Keep the constants for this size, or for the largest that the rows allow, which is returned.
     */
    size_t (*learn)(struct frame *frame, const struct smooth *smooth, size_t size);

    /* Set the smooth's size and columns from those constants. They are 0 where its x is NaN. */
    bool (*draw)(struct frame *frame, struct smooth *smooth, struct plain_columns *plain);
};

extern const struct smooth_kind natural_spline, cyclic_spline, thin_plate, tensor_product;

/* The rows that a smooth has, and their number. */
size_t *smooth_rows(struct arena *arena, const struct frame *frame, const struct smooth *smooth,
                    size_t *count);

/* A column less a centre in those rows, or NULL past the limit on size. */
double *smooth_centred(struct frame *frame, const struct smooth *smooth, const double *column,
                       double centre);

/* Given the values of m curves in n rows, and so many numbers that make each, turn the curves into
 * ones that are orthogonal over those rows, smoothest first, and whose mean squares sum to 1
 * (Demmler and Reinsch 1975). */
bool smooth_orthogonalise(size_t m, size_t n, const double *drawn, size_t length, double *curves);

/* What `by` makes of a term: one for each level of a factor, or one that a column multiplies. */
struct slice {
    const char *suffix;
    const double *by; /* 0 and 1 for a level; NULL without `by` */
    bool is_level;
};

struct slice *slices_read(struct frame *frame, const struct node *by, size_t n_columns,
                          size_t *count);

/* The variables of a call such as s(x, z, k = 5), of which the second may be NULL; and its labelled
 * arguments, as node_arguments gives them. */
bool curve_arguments(struct frame *frame, const struct node *call, const char *const *names,
                     const struct node *variables[2], const struct node **arguments);

/* Its name, as predictor_name_term gives it; and the variables' values. */
const char *curve_name(struct frame *frame, const struct node *call, const char *prefix,
                       const struct node *const variables[2], const char *suffix);
bool curve_inputs(struct frame *frame, const struct node *const variables[2],
                  const double *inputs[2]);

/* A number for each row, by which rows that are close in one variable or two come together. */
const double *curve_order(struct frame *frame, const double *const inputs[2]);

#endif
