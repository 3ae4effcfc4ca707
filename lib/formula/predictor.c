/* The right side of a formula: each term goes to the builder of its kind. */
#include "formula/parts.h"
#include "num/vector.h"

typedef bool term_builder(struct frame *frame, const struct node *node, const char *prefix,
                          struct predictor *predictor);

static bool offset_build(struct frame *frame, const struct node *call, const char *prefix,
                         struct predictor *predictor)
{
    (void)prefix;
    const struct node *argument;
    if (!node_arguments(call, (const char *[]){"x", NULL}, 1, &argument, frame->status))
        return false;
    const double *values = frame_evaluate(frame, argument);
    if (values && predictor->offset) {
        double *sum = COPY(frame->arena, double, values, frame->n_rows);
        vector_axpy(frame->n_rows, 1, predictor->offset, sum);
        values = sum;
    }
    predictor->offset = values;
    return values;
}

/* NULL for an ordinary variable. */
static term_builder *builder_of(const struct node *node)
{
    static const struct {
        const char *name;
        term_builder *build;
    } calls[] = {{"offset", offset_build}, {"s", smooth_build},  {"te", smooth_build},
                 {"car", car_build},       {"ma", series_build}, {"arma", series_build},
                 {"gp", gp_build},         {"rw", series_build}, {"ar", series_build}};
    for (size_t i = 0; i < LENGTH(calls); i++)
        if (node_is(node, NODE_CALL, calls[i].name))
            return calls[i].build;
    return is_group_term(node) ? groups_build : NULL;
}

bool is_special_term(const struct node *node)
{
    return builder_of(node);
}

const char *predictor_name_term(struct frame *frame, const struct node *call, const char *prefix,
                                const char *inside, const char *suffix)
{
    const char *name = text_format(frame->arena, "%s%s(%s)%s", prefix, call->text, inside, suffix);
    if (frame_claim(frame, text_format(frame->arena, "term %s", name)))
        return name;
    place_fail(&call->place, frame->status, "the model has %s already", name);
    return NULL;
}

/* Labels and odd names of columns can spell one another's coefficients. */
static const char *name_column(struct frame *frame, const char *prefix, const char *stem)
{
    const char *wanted = text_format(frame->arena, "%s%s", prefix, stem), *name = wanted;
    for (size_t k = 2; !frame_claim(frame, text_format(frame->arena, "b_%s", name)); k++)
        name = text_format(frame->arena, "%s_%zu", wanted, k);
    if (name != wanted && frame->fitting)
        note(frame->status, "two coefficients would be named b_%s, so that of '%s' is b_%s", wanted,
             stem, name);
    return name;
}

static bool split_terms(struct frame *frame, const struct terms *terms, struct terms *ordinary)
{
    *ordinary = *terms;
    ordinary->count = 0;
    ordinary->items = NULL;
    for (size_t i = 0; i < terms->count; i++) {
        const struct formula_term *term = &terms->items[i];
        for (size_t k = 0; term->count > 1 && k < term->count; k++)
            if (builder_of(terms->variables[term->variables[k]]))
                return FAIL_AT(terms->variables[term->variables[k]], frame->status,
                               "this cannot be part of an interaction\n"
                               "for a curve in each level of g, write g + s(x, by = g)");
        if (!builder_of(terms->variables[term->variables[0]]))
            *PUSH(frame->arena, ordinary->items, ordinary->count) = *term;
    }
    return true;
}

bool predictor_build(struct frame *frame, const struct formula *formula, const struct terms *terms,
                     struct predictor *predictor)
{
    struct terms ordinary;
    struct regressors columns = {0};
    if (!split_terms(frame, terms, &ordinary) || !columns_build(frame, &ordinary, &columns))
        return false;
    *predictor = (struct predictor){.has_intercept = terms->has_intercept,
                                    .names_intercept = terms->names_intercept,
                                    .n_columns = columns.count,
                                    .columns = columns.items};
    for (size_t i = 0; i < terms->count; i++) {
        const struct node *node = terms->variables[terms->items[i].variables[0]];
        term_builder *build = builder_of(node);
        if (build == series_build && !text_equal(node->text, "rw") && !formula->left)
            return FAIL_AT(node, frame->status, "%s() belongs in the formula of the response",
                           node->text);
        if (build && !build(frame, node, formula->prefix, predictor))
            return false;
    }
    for (size_t j = 0; j < predictor->n_columns; j++)
        predictor->columns[j].name =
            name_column(frame, formula->prefix, predictor->columns[j].name);
    return true;
}

bool predictor_is_plain(const struct predictor *predictor)
{
    for (size_t j = 0; j < predictor->n_columns; j++)
        if (predictor->columns[j].latent)
            return false;
    return !(predictor->n_groups || predictor->n_smooths || predictor->n_gps ||
             predictor->n_walks || predictor->n_cars || predictor->ar);
}
