/* gp(x): the eigenfunctions of the Laplacian on an interval around the data (Solin and Särkkä
 * 2020). The rules for its size are those of Riutort-Mayol and others (2023) for the squared
 * exponential kernel: with m functions on centre +- L, it represents length scales from 1.75 L / m
 * to L / 3.2. */

#include "formula/parts.h"
#include "io/number.h"
#include "lang/constant.h"
#include "num/vector.h"

#include <math.h>

enum { DEFAULT_FUNCTIONS = 40, MOST_FUNCTIONS = 500 };

static const double RESOLUTION = 1.75, REACH = 3.2;

/* L over half the range of x. The default allows length scales up to that half. */
static const double LEAST_MARGIN = 1.2, DEFAULT_MARGIN = 3.2, MOST_MARGIN = 100;

/* The constants, in the order in which they are kept. */
enum { CENTRE, HALF_RANGE, BOUNDARY, N_FUNCTIONS, N_CONSTANTS };

struct gp_basis {
    double constants[N_CONSTANTS];
};

static bool fill_basis(struct frame *frame, struct gp_term *term)
{
    struct gp_basis *basis = term->basis;
    size_t m = (size_t)basis->constants[N_FUNCTIONS];
    double boundary = basis->constants[BOUNDARY], centre = basis->constants[CENTRE];
    double **columns = frame_allot(frame, m, term->name);
    if (!columns)
        return false;
    double *frequencies = NEW(frame->arena, double, m), height = 1 / sqrt(boundary);
    for (size_t j = 0; j < m; j++)
        frequencies[j] = (double)(j + 1) * M_PI / (2 * boundary);
    for (size_t j = 0; j < m; j++)
        for (size_t row = 0; row < frame->n_rows; row++)
            columns[j][row] = height * sin(frequencies[j] * (term->x[row] - centre + boundary));
    term->n_columns = m;
    term->columns = (const double **)columns;
    term->frequencies = frequencies;
    term->range = 2 * basis->constants[HALF_RANGE];
    term->shortest = RESOLUTION * boundary / (double)m;
    term->longest = boundary / REACH;
    return true;
}

/* What is not given keeps the default's shortest length scale, or else shares the loss. */
static bool choose_size(struct frame *frame, const struct node *k, const struct node *c,
                        size_t *n_functions, double *margin)
{
    *n_functions = DEFAULT_FUNCTIONS;
    if (k && !constant_count(k, &frame->scope, 1, MOST_FUNCTIONS, n_functions, frame->status))
        return false;
    double share = fmin((double)*n_functions / DEFAULT_FUNCTIONS, 1);
    *margin = fmax(LEAST_MARGIN, DEFAULT_MARGIN * sqrt(share));
    if (!c)
        return true;
    if (!constant_number(c, &frame->scope, margin, frame->status))
        return false;
    if (*margin <= 1 || *margin > MOST_MARGIN)
        return FAIL_AT(c, frame->status, "c must be above 1, and at most %g", MOST_MARGIN);
    if (!k)
        *n_functions =
            MIN((size_t)ceil(DEFAULT_FUNCTIONS * *margin / DEFAULT_MARGIN), MOST_FUNCTIONS);
    return true;
}

static bool learn(struct frame *frame, const struct node *call, const struct gp_term *term,
                  size_t n_functions, double margin)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t row = 0; row < frame->n_rows; row++) {
        least = fmin(least, term->x[row]);
        most = fmax(most, term->x[row]);
    }
    if (least == most)
        return FAIL_AT(call, frame->status, "%s needs more than one distinct value", term->name);
    double half = (most - least) / 2;
    fitted_constants_keep_numbers(
        frame->fitted_constants, term->name, N_CONSTANTS,
        (double[]){least + half, half, margin * half, (double)n_functions});
    return true;
}

/* The functions vanish at the boundary, and beyond it would mirror the fitted curve. */
static bool check_reach(struct frame *frame, const struct gp_term *term)
{
    const double *constants = term->basis->constants, *x = term->x;
    double centre = constants[CENTRE], boundary = constants[BOUNDARY], farthest = 0;
    for (size_t row = 0; row < frame->n_rows; row++) {
        farthest = fmax(farthest, fabs(x[row] - centre));
        if (farthest >= boundary)
            return FAIL_IN_ROW(frame, row,
                               "%s is outside the basis of %s, from %g to %g\n"
                               "fit again with c above %.3g",
                               number_text(frame->arena, x[row]), term->name, centre - boundary,
                               centre + boundary, farthest / constants[HALF_RANGE]);
    }
    if (farthest > (constants[HALF_RANGE] + boundary) / 2)
        note(frame->status,
             "rows near the edge of the basis of %s get too little uncertainty\n"
             "fit again with a larger c",
             term->name);
    return true;
}

bool gp_build(struct frame *frame, const struct node *call, const char *prefix,
              struct predictor *predictor)
{
    static const char *const names[] = {"x", "k", "c", NULL};
    const struct node *arguments[3];
    size_t n_functions;
    double margin;
    if (!predictor_arguments(frame, call, names, arguments) ||
        !choose_size(frame, arguments[1], arguments[2], &n_functions, &margin))
        return false;
    struct gp_term *term = PUSH(frame->arena, predictor->gps, predictor->n_gps);
    term->sized_by_user = arguments[1] || arguments[2];
    term->basis = NEW(frame->arena, struct gp_basis, 1);
    if (!(term->name = predictor_name_term(frame, call, prefix, arguments[0], "")) ||
        !(term->x = frame_evaluate(frame, arguments[0])) ||
        (frame->fitting && !learn(frame, call, term, n_functions, margin)))
        return false;
    const double *kept = fitted_constants_recall_numbers(frame->fitted_constants, term->name,
                                                         N_CONSTANTS, frame->status);
    if (!kept)
        return false;
    if (kept[N_FUNCTIONS] < 1 || kept[N_FUNCTIONS] > MOST_FUNCTIONS)
        return fitted_constants_damaged(term->name, frame->status);
    vector_copy(N_CONSTANTS, kept, term->basis->constants);
    return check_reach(frame, term) && fill_basis(frame, term);
}

/* Past the limit the long scales give way, since missing short ones loses the signal itself. */
void design_resize_gp(struct design *design, struct gp_term *term, double shortest, double longest)
{
    struct frame *frame = design->frame;
    double *constants = term->basis->constants, half = constants[HALF_RANGE];
    frame_release(frame, term->n_columns, term->columns);
    double most = (double)MIN(MOST_FUNCTIONS, (DESIGN_MOST_CELLS - frame->n_cells) / frame->n_rows);
    double boundary = fmin(REACH * longest, most * shortest / RESOLUTION);
    constants[BOUNDARY] = fmin(fmax(boundary, LEAST_MARGIN * half), MOST_MARGIN * half);
    constants[N_FUNCTIONS] = fmax(1, fmin(ceil(RESOLUTION * constants[BOUNDARY] / shortest), most));
    fitted_constants_keep_numbers(frame->fitted_constants, term->name, N_CONSTANTS, constants);
    fill_basis(frame, term);
}
