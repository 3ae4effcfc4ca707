/* s() and te(): penalised curves and surfaces, in the form of a mixed model. */
#include "formula/smooth.h"

#include "lang/constant.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

size_t *smooth_rows(struct arena *arena, const struct frame *frame, const struct smooth *smooth,
                    size_t *count)
{
    size_t *rows = NEW(arena, size_t, frame->n_rows);
    *count = 0;
    for (size_t row = 0; row < frame->n_rows; row++)
        if (!isnan(smooth->inputs[0][row]))
            rows[(*count)++] = row;
    return rows;
}

double *smooth_centred(struct frame *frame, const struct smooth *smooth, const double *column,
                       double centre)
{
    double **room = frame_allot(frame, 1, smooth->name);
    for (size_t row = 0; room && row < frame->n_rows; row++)
        room[0][row] = isnan(smooth->inputs[0][row]) ? 0 : column[row] - centre;
    return room ? *room : NULL;
}

bool smooth_orthogonalise(size_t m, size_t n, const double *drawn, size_t length, double *curves)
{
    struct arena *scratch = arena_new();
    double *gram = NEW(scratch, double, m *m), *sizes = NEW(scratch, double, m);
    const double *before = COPY(scratch, double, curves, m *length);
    matrix_multiply_transposed(m, n, m, drawn, drawn, gram);
    bool found = matrix_eigen(m, gram, sizes);
    double scale = sqrt((double)n / vector_sum(m, sizes));
    vector_fill(m * length, 0, curves);
    for (size_t j = 0; found && j < m; j++) {
        double *curve = curves + j * length;
        vectors_combine(m, length, before, length, gram + (m - 1 - j) * m, curve);
        vector_scale(length, copysign(scale, curve[0]), curve); /* whatever sign LAPACK chose */
    }
    arena_free(scratch);
    return found && vector_finite(m * length, curves);
}

static void multiply(const struct frame *frame, const struct smooth *smooth, const double *column)
{
    if (smooth->by)
        vector_multiply(frame->n_rows, smooth->by, column, (double *)column);
}

static bool draw(struct frame *frame, struct smooth *smooth, struct plain_columns *plain)
{
    if (!smooth->kind->draw(frame, smooth, plain))
        return false;
    for (size_t j = 0; j < smooth->n_columns; j++)
        multiply(frame, smooth, smooth->columns[j]);
    for (size_t j = 0; j < plain->count; j++)
        multiply(frame, smooth, plain->items[j].values);
    smooth->cubics = smooth->by ? NULL : smooth->cubics;
    return true;
}

static bool learn_first(struct frame *frame, const struct node *call, const struct smooth *smooth,
                        size_t given)
{
    const struct smooth_kind *kind = smooth->kind;
    size_t size = kind->learn(frame, smooth, given ? given : kind->usual);
    if (size < kind->fewest)
        return FAIL_AT(call, frame->status,
                       "%s needs at least %zu %s, and has %zu\nuse an ordinary term", smooth->name,
                       kind->fewest, kind->what, size);
    if (size < given)
        note(frame->status, "%s has only %zu %s, so k is %zu", smooth->name, size, kind->what,
             size);
    return fitted_constants_has(frame->fitted_constants, smooth->name) ||
           FAIL_AT(call, frame->status,
                   "the values of %s are spread too unevenly for a spline\ntransform them",
                   smooth->name);
}

enum { K, BY, BASIS, PERIOD, N_ARGUMENTS };

/* In one variable, mgcv's usual bases all stand for the same curves. */
static bool choose_kind(struct frame *frame, const struct node *call, bool is_surface,
                        const struct node *const *arguments, struct smooth *smooth)
{
    static const char *const bases[] = {"tp", "cr", "ps", "bs", "cc", "cp", NULL};
    enum { FIRST_CYCLIC = 4 };
    const struct node *basis = arguments[BASIS], *period = arguments[PERIOD];
    bool is_tensor = text_equal(call->text, "te");
    int which = basis ? text_choose(frame->arena, basis->text, bases, &(struct status){0}) : 0;
    if (basis && (which < 0 || basis->kind != NODE_STRING))
        return FAIL_AT(basis, frame->status,
                       "bs may be \"tp\", \"cr\", \"ps\", \"bs\", \"cc\" or \"cp\"%s",
                       text_equal(basis->text, "re") ? "\nfor group effects, write (1 | g)" : "");
    bool cyclic = which >= FIRST_CYCLIC || period;
    if (is_surface ? cyclic : is_tensor)
        return FAIL_AT(call, frame->status, "%s",
                       is_surface ? "a cyclic spline takes one variable"
                                  : "te() takes two variables");
    smooth->kind = is_tensor    ? &tensor_product
                   : is_surface ? &thin_plate
                   : cyclic     ? &cyclic_spline
                                : &natural_spline;
    return !period || (constant_number(period, &frame->scope, &smooth->period, frame->status) &&
                       ((smooth->period > 0 && isfinite(smooth->period)) ||
                        FAIL_AT(period, frame->status, "a period must be positive")));
}

static void confine(struct frame *frame, const struct slice *slice, struct smooth *smooth)
{
    smooth->by = slice->is_level ? NULL : slice->by;
    for (size_t d = 0; slice->is_level && d < 2 && smooth->inputs[d]; d++) {
        double *masked = NEW(frame->arena, double, frame->n_rows);
        for (size_t row = 0; row < frame->n_rows; row++)
            masked[row] = slice->by[row] > 0 ? smooth->inputs[d][row] : NAN;
        smooth->inputs[d] = masked;
    }
    smooth->x = curve_order(frame, smooth->inputs);
}

/* A coefficient that varies along a curve has a mean too, unless the formula has that already. */
static void add_multiplier(struct frame *frame, const struct slice *slice,
                           struct predictor *predictor)
{
    for (size_t j = 0; j < predictor->n_columns; j++)
        if (text_equal(predictor->columns[j].name, slice->suffix + 1))
            return;
    *PUSH(frame->arena, predictor->columns, predictor->n_columns) =
        (struct regressor){slice->suffix + 1, .values = slice->by};
}

bool smooth_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor)
{
    static const char *const names[] = {"k", "by", "bs", "period", NULL};
    const struct node *variables[2], *arguments[N_ARGUMENTS];
    struct smooth whole = {0};
    size_t k = 0, n_slices;
    if (!curve_arguments(frame, call, names, variables, arguments) ||
        !choose_kind(frame, call, variables[1], arguments, &whole) ||
        (arguments[K] && !constant_count(arguments[K], &frame->scope, whole.kind->fewest,
                                         whole.kind->most, &k, frame->status)) ||
        !curve_inputs(frame, variables, whole.inputs))
        return false;
    whole.sized_by_user = k;
    const struct slice *slices =
        slices_read(frame, arguments[BY], k ? k : whole.kind->usual, &n_slices);
    for (size_t i = 0; slices && i < n_slices; i++) {
        struct smooth smooth = whole;
        struct plain_columns plain = {0};
        confine(frame, &slices[i], &smooth);
        if (!(smooth.name = curve_name(frame, call, prefix, variables, slices[i].suffix)) ||
            (frame->fitting && !learn_first(frame, call, &smooth, k)) ||
            !draw(frame, &smooth, &plain))
            return false;
        if (smooth.by)
            add_multiplier(frame, &slices[i], predictor);
        for (size_t j = 0; j < plain.count; j++)
            *PUSH(frame->arena, predictor->columns, predictor->n_columns) =
                (struct regressor){text_format(frame->arena, "%s%s", smooth.name + strlen(prefix),
                                               plain.items[j].name),
                                   .values = plain.items[j].values};
        *PUSH(frame->arena, predictor->smooths, predictor->n_smooths) = smooth;
    }
    return slices;
}

void design_resize_smooth(struct design *design, struct smooth *smooth, size_t size)
{
    struct frame *frame = design->frame;
    struct plain_columns plain = {0};
    if (size == smooth->size || smooth->kind->learn(frame, smooth, size) == smooth->size)
        return;
    frame_release(frame, smooth->n_columns, smooth->columns);
    draw(frame, smooth, &plain);
    for (size_t j = 0; j < plain.count; j++)
        frame_release(frame, 1, &plain.items[j].values);
}

void design_refine_smooth(struct design *design, struct smooth *smooth)
{
    enum { MOST_GROWTH = 4 }; /* in columns, with some to spare */
    const struct frame *frame = design->frame;
    size_t size = (size_t)round(smooth->kind->growth * (double)smooth->size);
    if (MOST_GROWTH * smooth->n_columns < (DESIGN_MOST_CELLS - frame->n_cells) / frame->n_rows)
        design_resize_smooth(design, smooth, MIN(size, smooth->kind->most));
}
