/* gp(x): the eigenfunctions of the Laplacian on an interval around the data (Solin and Särkkä
 * 2020). The rules for its size are those of Riutort-Mayol and others (2023) for the squared
 * exponential kernel: with m functions on centre +- L, it represents length scales from 1.75 L / m
 * to L / 3.2. Two inputs share a square, and have the products whose frequency is no higher. */

#include "formula/smooth.h"
#include "io/number.h"
#include "lang/constant.h"
#include "num/vector.h"

#include <math.h>

/* Along one input, by the number of inputs. The default margin is L over half the range of x. */
static const struct sizes {
    size_t usual, most;
    double margin;
} sizes[] = {[1] = {40, 500, 3.2}, [2] = {14, 26, 2}};

static const double RESOLUTION = 1.75, REACH = 3.2;

static const double LEAST_MARGIN = 1.2, MOST_MARGIN = 100;

/* The constants, in the order in which they are kept. */
enum { CENTRE, HALF_RANGE, BOUNDARY, N_FUNCTIONS, SECOND_CENTRE, MOST_CONSTANTS };

struct gp_basis {
    double constants[MOST_CONSTANTS];
    const double *inputs[2];
};

static size_t count_constants(const struct gp_term *term)
{
    return SECOND_CENTRE + term->n_inputs - 1;
}

static double centre_of(const struct gp_term *term, size_t input)
{
    return term->basis->constants[input ? SECOND_CENTRE : CENTRE];
}

/* Multiply a column by one input's function of this frequency. */
static void multiply_wave(const struct frame *frame, const struct gp_term *term, size_t input,
                          double frequency, double *column)
{
    const double *x = term->basis->inputs[input], boundary = term->basis->constants[BOUNDARY];
    double height = 1 / sqrt(boundary), centre = centre_of(term, input);
    for (size_t row = 0; row < frame->n_rows; row++)
        column[row] *= height * sin(frequency * (x[row] - centre + boundary));
}

static bool fill_basis(struct frame *frame, struct gp_term *term)
{
    const struct gp_basis *basis = term->basis;
    size_t m = (size_t)basis->constants[N_FUNCTIONS], rows = term->n_inputs > 1 ? m : 1;
    double boundary = basis->constants[BOUNDARY], *frequencies = NEW(frame->arena, double, m *rows);
    term->columns = NEW(frame->arena, const double *, m *rows);
    term->n_columns = 0;
    for (size_t cell = 0; cell < m * rows; cell++) {
        size_t turns[] = {cell % m + 1, cell / m + term->n_inputs - 1};
        if (turns[0] * turns[0] + turns[1] * turns[1] > m * m + 1)
            continue;
        double **column = frame_allot(frame, 1, term->name),
               *frequency = &frequencies[term->n_columns];
        if (!column)
            return false;
        for (size_t row = 0; row < frame->n_rows; row++)
            column[0][row] = term->by ? term->by[row] : 1;
        for (size_t d = 0; d < MIN(term->n_inputs, LENGTH(turns)); d++) {
            double own = (double)turns[d] * M_PI / (2 * boundary);
            multiply_wave(frame, term, d, own, *column);
            *frequency = hypot(*frequency, own);
        }
        term->columns[term->n_columns++] = *column;
    }
    term->frequencies = frequencies;
    term->range = 2 * basis->constants[HALF_RANGE];
    term->shortest = RESOLUTION * boundary / (double)m;
    term->longest = boundary / REACH;
    return true;
}

/* What is not given keeps the default's shortest length scale, or else shares the loss. */
static bool choose_size(struct frame *frame, const struct node *k, const struct node *c,
                        const struct sizes *usual, size_t *n_functions, double *margin)
{
    *n_functions = usual->usual;
    if (k && !constant_count(k, &frame->scope, 1, usual->most, n_functions, frame->status))
        return false;
    double share = fmin((double)*n_functions / (double)usual->usual, 1);
    *margin = fmax(LEAST_MARGIN, usual->margin * sqrt(share));
    if (!c)
        return true;
    if (!constant_number(c, &frame->scope, margin, frame->status))
        return false;
    if (*margin <= 1 || *margin > MOST_MARGIN)
        return FAIL_AT(c, frame->status, "c must be above 1, and at most %g", MOST_MARGIN);
    if (!k)
        *n_functions =
            MIN((size_t)ceil((double)usual->usual * *margin / usual->margin), usual->most);
    return true;
}

static bool learn(struct frame *frame, const struct node *call, const struct gp_term *term,
                  size_t n_functions, double margin)
{
    double constants[MOST_CONSTANTS] = {[N_FUNCTIONS] = (double)n_functions};
    for (size_t d = 0; d < term->n_inputs; d++) {
        struct interval range = frame_range(frame, term->basis->inputs[d]);
        double half = (range.upper - range.lower) / 2;
        if (half == 0)
            return FAIL_AT(call, frame->status, "%s needs more than one distinct value",
                           term->name);
        constants[d ? SECOND_CENTRE : CENTRE] = range.lower + half;
        constants[HALF_RANGE] = fmax(constants[HALF_RANGE], half);
    }
    constants[BOUNDARY] = margin * constants[HALF_RANGE];
    fitted_constants_keep_numbers(frame->fitted_constants, term->name, count_constants(term),
                                  constants);
    return true;
}

/* The functions vanish at the boundary, and beyond it would mirror the fitted curve. */
static bool check_reach(struct frame *frame, const struct gp_term *term)
{
    const double *constants = term->basis->constants;
    double boundary = constants[BOUNDARY], farthest = 0;
    for (size_t d = 0; d < term->n_inputs; d++) {
        const double *x = term->basis->inputs[d], centre = centre_of(term, d);
        for (size_t row = 0; row < frame->n_rows; row++) {
            farthest = fmax(farthest, fabs(x[row] - centre));
            if (farthest >= boundary)
                return FAIL_IN_ROW(frame, row,
                                   "%s is outside the basis of %s, from %g to %g\n"
                                   "fit again with c above %.3g",
                                   number_text(frame->arena, x[row]), term->name, centre - boundary,
                                   centre + boundary, farthest / constants[HALF_RANGE]);
        }
    }
    if (farthest > (constants[HALF_RANGE] + boundary) / 2)
        note(frame->status,
             "rows near the edge of the basis of %s get too little uncertainty\n"
             "fit again with a larger c",
             term->name);
    return true;
}

static bool recall(struct frame *frame, struct gp_term *term)
{
    const double *kept = fitted_constants_recall_numbers(frame->fitted_constants, term->name,
                                                         count_constants(term), frame->status);
    if (!kept || kept[N_FUNCTIONS] < 1 || kept[N_FUNCTIONS] > (double)sizes[term->n_inputs].most)
        return fitted_constants_damaged(term->name, frame->status);
    vector_copy(count_constants(term), kept, term->basis->constants);
    return check_reach(frame, term) && fill_basis(frame, term);
}

bool gp_build(struct frame *frame, const struct node *call, const char *prefix,
              struct predictor *predictor)
{
    enum { K, C, BY, N_ARGUMENTS };
    static const char *const names[] = {"k", "c", "by", NULL};
    const struct node *variables[2], *arguments[N_ARGUMENTS];
    struct gp_basis basis = {0};
    size_t n_functions, n_slices;
    double margin;
    if (!curve_arguments(frame, call, names, variables, arguments) ||
        !curve_inputs(frame, variables, basis.inputs))
        return false;
    size_t n_inputs = variables[1] ? 2 : 1;
    if (!choose_size(frame, arguments[K], arguments[C], &sizes[n_inputs], &n_functions, &margin))
        return false;
    const struct slice *slices = slices_read(
        frame, arguments[BY], n_functions * (variables[1] ? n_functions : 1), &n_slices);
    for (size_t i = 0; slices && i < n_slices; i++) {
        struct gp_term *term = PUSH(frame->arena, predictor->gps, predictor->n_gps);
        *term = (struct gp_term){curve_name(frame, call, prefix, variables, slices[i].suffix),
                                 n_inputs,
                                 .x = curve_order(frame, basis.inputs),
                                 .by = slices[i].by,
                                 .sized_by_user = arguments[K] || arguments[C],
                                 .basis = COPY(frame->arena, struct gp_basis, &basis, 1)};
        if (!term->name || (frame->fitting && !learn(frame, call, term, n_functions, margin)) ||
            !recall(frame, term))
            return false;
    }
    return slices;
}

/* Past the limit the long scales give way, since missing short ones loses the signal itself. */
void design_resize_gp(struct design *design, struct gp_term *term, double shortest, double longest)
{
    struct frame *frame = design->frame;
    double *constants = term->basis->constants, half = constants[HALF_RANGE];
    frame_release(frame, term->n_columns, term->columns);
    size_t room = (DESIGN_MOST_CELLS - frame->n_cells) / frame->n_rows;
    double most = fmin((double)sizes[term->n_inputs].most,
                       floor(pow((double)room, 1 / (double)term->n_inputs)));
    double boundary = fmin(REACH * longest, most * shortest / RESOLUTION);
    constants[BOUNDARY] = fmin(fmax(boundary, LEAST_MARGIN * half), MOST_MARGIN * half);
    constants[N_FUNCTIONS] = fmax(1, fmin(ceil(RESOLUTION * constants[BOUNDARY] / shortest), most));
    fitted_constants_keep_numbers(frame->fitted_constants, term->name, count_constants(term),
                                  constants);
    fill_basis(frame, term);
}
