/* From terms to columns, with treatment contrasts where R would use them. */
#include "formula/factor.h"
#include "formula/parts.h"
#include "num/vector.h"

#include <string.h>

enum { MOST_CELLS_COUNTED = 1 << 20, MOST_CELLS_NAMED = 6 };

/* A factor, or columns of numbers whose names are suffixes. */
struct variable {
    const char *name; /* NULL until it is read */
    bool is_factor, is_logical, multiplies;
    struct grouping factor;
    struct regressors columns;
    const struct latent_variable *latent; /* or NULL */
};

/* A variable as one term uses it: its columns, or its levels, from `first` on. */
struct coding {
    const struct variable *variable;
    size_t first, width;
};

struct coded_term {
    const char *name;
    size_t count;
    struct coding codings[TERM_MOST_VARIABLES];
    size_t width;                         /* capped just past DESIGN_MOST_COLUMNS */
    const struct latent_variable *latent; /* of one variable; or NULL */
    bool follows_levels;                  /* which stand in for the intercept */
};

/* Whether an expression multiplies variables or raises one to a power, as I(x^2) does. */
static bool multiplies(const struct node *node)
{
    if (node_is(node, NODE_CALL, "I") && node->n_children == 1)
        return multiplies(node->children[0]);
    return node_is(node, NODE_OPERATOR, "^") || node_is(node, NODE_OPERATOR, "*") ||
           node_is(node, NODE_CALL, "square") || node_is(node, NODE_CALL, "pow") ||
           (node_is(node, NODE_CALL, "poly") && node->n_children > 2);
}

bool regressors_add_numbered(struct frame *frame, const char *name, size_t count, double **values,
                             struct regressors *columns)
{
    for (size_t k = 0; k < count; k++) {
        if (!frame_check_finite(frame, name, values[k]))
            return false;
        *PUSH(frame->arena, columns->items, columns->count) =
            (struct regressor){text_format(frame->arena, "[%zu]", k + 1), .values = values[k]};
    }
    return true;
}

static bool read_variable(struct frame *frame, const struct node *node, struct variable *variable)
{
    variable->name = node_name(frame->arena, node);
    variable->multiplies = multiplies(node);
    if (node_is(node, NODE_CALL, "poly"))
        return poly_build(frame, node, &variable->columns);
    if (node_is(node, NODE_CALL, "bs") || node_is(node, NODE_CALL, "ns"))
        return bspline_build(frame, node, &variable->columns);
    if (is_latent_call(node)) {
        if (!(variable->latent = latent_build(frame, node)))
            return false;
        variable->name = variable->latent->name;
        *PUSH(frame->arena, variable->columns.items, variable->columns.count) =
            (struct regressor){"", .values = variable->latent->stand_ins};
        return true;
    }
    variable->is_factor = variable->is_logical = factor_is_logical(frame, node);
    if (variable->is_logical)
        return factor_from_logical(frame, node, &variable->factor);
    if (!factor_is_meant(frame, node, &variable->is_factor))
        return false;
    if (variable->is_factor) {
        if (!factor_from_labels(frame, node, &variable->factor))
            return false;
        if (frame->fitting && variable->factor.levels.count == 1)
            note(frame->status, "%s has only the level '%s', so it has no contrasts",
                 variable->name, variable->factor.levels.items[0]);
        return true;
    }
    const double *values = frame_evaluate(frame, node);
    *PUSH(frame->arena, variable->columns.items, variable->columns.count) =
        (struct regressor){"", .values = values};
    return values;
}

/* A factor needs no column for its first level if the rest of its term is within an earlier one
 * (Chambers and Hastie 1992, section 2.4.1). */
static bool has_margin(const struct terms *terms, size_t term, uint32_t variable)
{
    for (size_t earlier = 0; earlier < term; earlier++)
        if (term_within(&terms->items[term], variable, &terms->items[earlier]))
            return true;
    return terms->items[term].count == 1;
}

/* Without an intercept, the first factor takes its place, and so has all its levels. */
static bool code_term(struct frame *frame, const struct terms *terms, size_t number,
                      struct variable *variables, bool *has_constant, struct coded_term *coded)
{
    const struct formula_term *term = &terms->items[number];
    struct strings names = {0};
    *coded = (struct coded_term){
        .count = term->count, .width = 1, .follows_levels = *has_constant && !terms->has_intercept};
    for (size_t i = 0; i < term->count; i++) {
        struct variable *variable = &variables[term->variables[i]];
        if (!variable->name &&
            !read_variable(frame, terms->variables[term->variables[i]], variable))
            return false;
        if (variable->latent && coded->latent)
            return FAIL_AT(variable->latent->call, frame->status,
                           "an interaction can have only one mi(), me() or mo()");
        coded->latent = variable->latent ? variable->latent : coded->latent;
        struct coding *coding = &coded->codings[i];
        *coding = (struct coding){variable, 0, variable->columns.count};
        if (variable->is_factor) {
            coding->first = *has_constant && has_margin(terms, number, term->variables[i]);
            coding->width = variable->factor.levels.count - coding->first;
            *has_constant = true;
        }
        coded->width = MIN(coded->width * coding->width, DESIGN_MOST_COLUMNS + 1);
        strings_add(frame->arena, &names, variable->name);
    }
    coded->name = strings_join(frame->arena, &names, ":", names.count);
    return true;
}

/* The name of a term's column. The first variable changes fastest. The one contrast of a logical
 * expression is just its value, and is named so. */
static const char *column_name(struct arena *arena, const struct coded_term *term, size_t column)
{
    const char *name = "";
    for (size_t i = 0; i < term->count; column /= term->codings[i++].width) {
        const struct variable *variable = term->codings[i].variable;
        size_t k = term->codings[i].first + column % term->codings[i].width;
        const char *suffix = !variable->is_factor ? variable->columns.items[k].name
                             : variable->is_logical && term->codings[i].first
                                 ? ""
                                 : text_format(arena, "[%s]", variable->factor.levels.items[k]);
        name = text_format(arena, "%s%s%s%s", name, i ? ":" : "", variable->name, suffix);
    }
    return name;
}

/* Any latent variable is left out. */
static void fill_column(size_t n, const struct coded_term *term, size_t column, double *values)
{
    vector_fill(n, 1, values);
    for (size_t i = 0; i < term->count; column /= term->codings[i++].width) {
        const struct variable *variable = term->codings[i].variable;
        size_t k = term->codings[i].first + column % term->codings[i].width;
        if (variable->latent)
            continue;
        if (!variable->is_factor)
            vector_multiply(n, values, variable->columns.items[k].values, values);
        else
            for (size_t row = 0; row < n; row++)
                values[row] = variable->factor.level[row] == k ? values[row] : 0;
    }
}

/* The term's factors alone, with all their levels; of width 0 if there are too many to count. */
static struct coded_term cells_of(const struct coded_term *term)
{
    struct coded_term cells = {.width = 1};
    for (size_t i = 0; i < term->count; i++) {
        const struct variable *variable = term->codings[i].variable;
        if (!variable->is_factor)
            continue;
        cells.codings[cells.count++] = (struct coding){variable, 0, variable->factor.levels.count};
        cells.width *= variable->factor.levels.count;
        if (cells.width > MOST_CELLS_COUNTED)
            cells.width = 0;
    }
    return cells;
}

static void note_empty_cells(struct frame *frame, const struct coded_term *term)
{
    struct coded_term cells = cells_of(term);
    if (!cells.count || !cells.width)
        return;
    bool *filled = NEW(frame->arena, bool, cells.width);
    for (size_t row = 0; row < frame->n_rows; row++) {
        size_t cell = 0;
        for (size_t i = cells.count; i--;)
            cell = cell * cells.codings[i].width + cells.codings[i].variable->factor.level[row];
        filled[cell] = true;
    }
    const char *names[MOST_CELLS_NAMED];
    struct strings empty = {0, names};
    for (size_t cell = 0; cell < cells.width; cell++)
        if (!filled[cell] && empty.count++ < MOST_CELLS_NAMED)
            names[empty.count - 1] = column_name(frame->arena, &cells, cell);
    arena_release(filled);
    if (!empty.count)
        return;
    const char *message = text_format(frame->arena, "no row has %s; the prior alone speaks for %s",
                                      strings_join(frame->arena, &empty, ", ", MOST_CELLS_NAMED),
                                      empty.count == 1 ? "this empty cell" : "these empty cells");
    if (frame_claim(frame, message))
        note(frame->status, "%s", message);
}

static bool is_product(const struct coded_term *term)
{
    for (size_t i = 0; i < term->count; i++) {
        const struct variable *variable = term->codings[i].variable;
        if (!variable->is_factor &&
            (term->count > 1 || variable->multiplies || term->follows_levels))
            return true;
    }
    return false;
}

static bool is_ready(const struct coded_term *term)
{
    return term->count == 1 && !term->codings[0].variable->is_factor;
}

static bool add_columns(struct frame *frame, const struct coded_term *term,
                        struct regressors *columns)
{
    const struct variable *first = term->codings[0].variable;
    bool ready = is_ready(term);
    double **room =
        ready ? NULL : frame_allot(frame, (term->latent ? 2 : 1) * term->width, term->name);
    if (!ready && !room)
        return false;
    for (size_t j = 0; j < term->width; j++) {
        const char *name = column_name(frame->arena, term, j);
        double *rest = !ready && term->latent ? room[term->width + j] : NULL;
        if (!ready) {
            fill_column(frame->n_rows, term, j, rest ? rest : room[j]);
            if (rest)
                vector_multiply(frame->n_rows, rest, term->latent->stand_ins, room[j]);
            if (!frame_check_finite(frame, name, room[j]))
                return false;
        }
        *PUSH(frame->arena, columns->items, columns->count) =
            (struct regressor){name, ready ? first->columns.items[j].values : room[j],
                               is_product(term), term->latent, rest};
    }
    if (frame->fitting)
        note_empty_cells(frame, term);
    return true;
}

bool columns_build(struct frame *frame, const struct terms *terms, struct regressors *columns)
{
    struct variable *variables = NEW(frame->arena, struct variable, terms->n_variables);
    struct coded_term *coded = NEW(frame->arena, struct coded_term, terms->count);
    bool has_constant = terms->has_intercept;
    for (size_t i = 0, width = 0; i < terms->count; i++) {
        if (!code_term(frame, terms, i, variables, &has_constant, &coded[i]))
            return false;
        width += is_ready(&coded[i]) && coded[i].width == 1 ? 0 : coded[i].width;
        if (width > DESIGN_MOST_COLUMNS)
            return FAIL(frame->status,
                        "'%s' takes the formula past its limit of %d columns\n"
                        "for a factor with many levels, use a group term such as (1 | g)",
                        coded[i].name, DESIGN_MOST_COLUMNS);
    }
    for (size_t i = 0; i < terms->count; i++)
        if (!add_columns(frame, &coded[i], columns))
            return false;
    return true;
}
