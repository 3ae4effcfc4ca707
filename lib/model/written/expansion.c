#include "model/written/expansion.h"

#include "formula/parts.h"
#include "graph/prior.h"
#include "model/priors.h"
#include "model/written/symbols.h"
#include "num/vector.h"

#include <string.h>

/* What tells the priors of the formulas' variables from the others. */
struct claims {
    struct strings owners; /* the names that have formulas */
    const struct index *read;
};

struct expander {
    struct arena *arena;
    struct frame *frame;
    const struct statements *given;
    struct claims claims;
    bool *used; /* of those given */
    struct expansion *expansion;
    const struct statement *formula;
    struct strings addends; /* of its name */
    size_t n_groups;
    struct group_term *groups; /* those that are correlated across formulas are one */
};

bool has_formulas(const struct statements *statements)
{
    for (size_t i = 0; i < statements->count; i++)
        if (statement_is_formula(&statements->items[i]))
            return true;
    return false;
}

static struct claims find_claims(struct arena *arena, const struct statements *all)
{
    struct claims claims = {0};
    for (const struct statement *s = all->items; s < all->items + all->count; s++)
        if (statement_is_formula(s))
            strings_add(arena, &claims.owners, s->left->text);
    claims.read = statements_read(arena, all);
    return claims;
}

static bool names_a_variable(const struct claims *claims, const char *name)
{
    static const char *const classes[] = {"b", "sd", "cor", "sds"};
    bool is_read = index_find(claims->read, name, strlen(name)) >= 0, named = false;
    for (size_t i = 0; i < claims->owners.count; i++) {
        const char *own = claims->owners.items[i];
        named |= text_starts(name, own) && text_equal(name + strlen(own), "_Intercept");
        for (size_t k = 0; k < LENGTH(classes); k++) {
            const char *rest = text_starts(name, classes[k]) ? name + strlen(classes[k]) : NULL;
            named |= rest && (is_read ? *rest == '_' && strstr(rest, own) : !*rest || *rest == '_');
        }
    }
    return named;
}

/* Take a prior's names that are the formulas' out of it, and return how many there were. */
static size_t drop_variables(struct arena *arena, const struct claims *claims,
                             struct statement *statement)
{
    const struct strings names =
        statement_is_prior(statement) ? statement->names : (struct strings){0};
    struct strings kept = {0};
    const struct node **members = NEW(arena, const struct node *, names.count),
                      *left = statement->left;
    for (size_t k = 0; k < names.count; k++) {
        if (names_a_variable(claims, names.items[k]))
            continue;
        members[kept.count] = left->kind == NODE_TUPLE ? left->children[k] : left;
        strings_add(arena, &kept, names.items[k]);
    }
    if (kept.count < names.count) {
        statement->names = kept;
        statement->left = kept.count == 1
                              ? *members
                              : node_new(arena, NODE_TUPLE, "", kept.count, members, left->place);
    }
    return names.count - kept.count;
}

struct statements formulas_outline(struct arena *arena, const struct model_request *request,
                                   size_t *n_own)
{
    const struct statements *all = &request->statements;
    const struct claims claims = find_claims(arena, all);
    struct statements outline = {0};
    *n_own = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct statement statement = all->items[i];
        if (drop_variables(arena, &claims, &statement) && !statement.names.count)
            continue;
        statement.kind = statement_is_formula(&statement) ? STATEMENT_ASSIGN : statement.kind;
        *PUSH(arena, outline.items, outline.count) = statement;
        *n_own += i < request->n_own;
    }
    return outline;
}

static const char *quoted(const struct expander *e, const char *name)
{
    return node_text(e->arena, node_new(e->arena, NODE_NAME, name, 0, NULL, e->formula->place));
}

static bool add_text(struct expander *e, const char *text)
{
    return parse_statements(e->arena, NULL, text, NULL, &e->expansion->statements,
                            e->frame->status);
}

/* The prior for the first of these names that has one, and its position among them; or NULL. */
static const struct statement *find_prior(struct expander *e, const char *const *names,
                                          size_t *which)
{
    for (*which = 0; names[*which]; ++*which) {
        for (size_t i = e->given->count; i--;) {
            const struct statement *statement = &e->given->items[i];
            if (statement_is_prior(statement) && names_a_variable(&e->claims, names[*which]) &&
                strings_find(&statement->names, names[*which]) >= 0) {
                e->used[i] = true;
                return statement;
            }
        }
    }
    return NULL;
}

static bool add_prior_as(struct expander *e, const char *left, const struct statement *prior,
                         bool is_scale)
{
    if (!add_text(e, text_format(e->arena, "%s ~ flat", left)))
        return false;
    struct statement *added = &e->expansion->statements.items[e->expansion->statements.count - 1];
    const struct dist *dist = dist_find(prior->right->text);
    *added = (struct statement){STATEMENT_TILDE, added->left,           prior->right, prior->lower,
                                prior->upper,    .names = added->names, prior->place};
    if (is_scale && !added->lower && dist && dist->support.lower < 0)
        added->lower = node_new(e->arena, NODE_NUMBER, "0", 0, NULL, prior->place);
    return !node_is(prior->right, NODE_CALL, "multi_normal") ||
           FAIL_AT(prior, e->frame->status, "here each coefficient needs a prior of its own");
}

/* The first name is the variable's, and the last is its class. */
static bool add_prior(struct expander *e, const char *const *names, bool is_scale)
{
    size_t which, last = 0;
    const struct statement *prior = find_prior(e, names, &which);
    while (names[last + 1])
        last++;
    return prior ? add_prior_as(e, quoted(e, *names), prior, is_scale)
                 : FAIL_AT(e->formula, e->frame->status,
                           "%s has no prior, and a written-out model has no defaults\ngive it one, "
                           "or give one to %s",
                           *names, names[last]);
}

/* The name of a new column of the frame. */
static const char *add_column(struct expander *e, const char *of, const double *values)
{
    const char *name = text_format(e->arena, "column of %s", of);
    frame_add_computed(e->frame, name, values);
    return quoted(e, name);
}

static void add_product(struct expander *e, const char *coefficient, const char *column)
{
    strings_add(e->arena, &e->addends,
                column ? text_format(e->arena, "%s * %s", coefficient, column) : coefficient);
}

static const double *recall_means(struct expander *e, const struct predictor *predictor)
{
    struct frame *frame = e->frame;
    const char *name = text_format(e->arena, "means of %s", e->formula->left->text);
    double *means = NEW(e->arena, double, predictor->n_columns);
    for (size_t j = 0; j < predictor->n_columns; j++)
        means[j] = vector_sum(frame->n_rows, predictor->columns[j].values) / (double)frame->n_rows;
    if (frame->fitting)
        fitted_constants_keep_numbers(frame->fitted_constants, name, predictor->n_columns, means);
    return fitted_constants_recall_numbers(frame->fitted_constants, name, predictor->n_columns,
                                           frame->status);
}

/* A prior on NAME_Intercept is for the intercept at the means of the columns. */
static bool add_intercept(struct expander *e, const struct predictor *predictor, const char *class)
{
    const char *name = text_format(e->arena, "%s_Intercept", class), *centred = name + 2;
    size_t which;
    const struct statement *prior = find_prior(e, NAMES(name, centred), &which);
    add_product(e, quoted(e, name), NULL);
    if (predictor->names_intercept)
        return add_prior(e, NAMES(name, class, "b"), false);
    if (!prior || !which || !predictor->n_columns)
        return add_prior(e, NAMES(name, centred), false);
    const double *means = recall_means(e, predictor);
    struct strings parts = {0};
    strings_add(e->arena, &parts,
                text_format(e->arena, "%s = %s", quoted(e, name), quoted(e, centred)));
    for (size_t j = 0; means && j < predictor->n_columns; j++)
        strings_add(
            e->arena, &parts,
            text_format(e->arena, "%s * %.17g",
                        quoted(e, text_format(e->arena, "b_%s", predictor->columns[j].name)),
                        means[j]));
    return means && add_text(e, strings_join(e->arena, &parts, " - ", parts.count)) &&
           add_prior_as(e, quoted(e, centred), prior, false);
}

static bool add_population(struct expander *e, const struct predictor *predictor)
{
    const char *class = text_format(e->arena, "b_%s", e->formula->left->text);
    if (predictor->has_intercept && !add_intercept(e, predictor, class))
        return false;
    for (size_t j = 0; j < predictor->n_columns; j++) {
        const char *name = text_format(e->arena, "b_%s", predictor->columns[j].name);
        if (!add_prior(e, NAMES(name, class, "b"), false))
            return false;
        add_product(e, quoted(e, name), add_column(e, name, predictor->columns[j].values));
    }
    if (predictor->offset)
        add_product(e, add_column(e, class, predictor->offset), NULL);
    return true;
}

static bool add_smooth(struct expander *e, const struct smooth *smooth)
{
    const char *sd = text_format(e->arena, "sds_%s", smooth->name),
               *weights = quoted(e, text_format(e->arena, "s_%s", smooth->name));
    if (!smooth->sized_by_user)
        return FAIL_AT(e->formula, e->frame->status,
                       "here a spline's size is not checked\ngive it k, as in s(x, k = 10)");
    for (size_t j = 0; j < smooth->n_columns; j++) {
        const char *weight = text_format(e->arena, "%s[%zu]", weights, j + 1);
        add_product(e, weight,
                    add_column(e, text_format(e->arena, "%s %zu", sd, j), smooth->columns[j]));
    }
    return add_prior(e, NAMES(sd, "sds"), true) &&
           add_text(e, text_format(e->arena, "%s[1:%zu] ~ normal(0, %s)", weights,
                                   smooth->n_columns, quoted(e, sd)));
}

static const char *effect_name(const struct expander *e, const char *kind,
                               const struct group_term *group, size_t k)
{
    return text_format(e->arena, "%s_%s__%s", kind, group->grouping.name, group->effects[k].name);
}

static const char *effect_by_level(const struct expander *e, const struct group_term *group,
                                   size_t k)
{
    const char *index = group->grouping.name;
    return text_format(e->arena, "%s[%s]", quoted(e, effect_name(e, "r", group, k)),
                       table_find(e->frame->table, index) < 0 ? index : quoted(e, index));
}

static void add_effects(struct expander *e, const struct group_term *group)
{
    struct group_term *set = e->groups;
    while (set < e->groups + e->n_groups &&
           !(group->link && set->link && text_equal(set->link, group->link) &&
             text_equal(set->grouping.name, group->grouping.name)))
        set++;
    if (set == e->groups + e->n_groups)
        *(set = PUSH(e->arena, e->groups, e->n_groups)) = (struct group_term){
            group->grouping, .correlated = group->correlated || group->link, .link = group->link};
    for (size_t k = 0; k < group->n_effects; k++) {
        *PUSH(e->arena, set->effects, set->n_effects) = group->effects[k];
        add_product(e, effect_by_level(e, group, k),
                    !k && group->has_intercept
                        ? NULL
                        : add_column(e, effect_name(e, "r", group, k), group->effects[k].values));
    }
}

static bool add_correlated(struct expander *e, const struct group_term *set,
                           const struct strings *effects, const struct strings *sds)
{
    size_t k = set->n_effects, which;
    const char *matrix = effect_name(e, "cor", set, 0);
    for (size_t i = 1; i < k; i++) {
        for (size_t j = 0; j < i; j++) {
            strings_add(e->arena, &e->expansion->written,
                        text_format(e->arena, "%s[%zu,%zu]", matrix, j + 1, i + 1));
            strings_add(e->arena, &e->expansion->shown,
                        text_format(e->arena, "%s__%s", effect_name(e, "cor", set, j),
                                    set->effects[i].name));
        }
    }
    const char *left = text_format(e->arena, "%s[1:%zu, 1:%zu]", quoted(e, matrix), k, k);
    const struct statement *prior =
        find_prior(e, NAMES(text_format(e->arena, "cor_%s", set->grouping.name), "cor"), &which);
    return (prior ? add_prior_as(e, left, prior, false)
                  : add_text(e, text_format(e->arena, "%s ~ lkj(1)", left))) &&
           add_text(e, text_format(e->arena, "(%s) ~ multi_normal(0, covariance([%s], %s))",
                                   strings_join(e->arena, effects, ", ", k),
                                   strings_join(e->arena, sds, ", ", k), quoted(e, matrix)));
}

static bool add_set(struct expander *e, const struct group_term *set)
{
    struct strings effects = {0}, sds = {0};
    bool correlated = set->correlated && set->n_effects > 1;
    for (size_t k = 0; k < set->n_effects; k++) {
        const char *sd = effect_name(e, "sd", set, k);
        strings_add(e->arena, &effects, effect_by_level(e, set, k));
        strings_add(e->arena, &sds, quoted(e, sd));
        if (!add_prior(e, NAMES(sd, text_format(e->arena, "sd_%s", set->grouping.name), "sd"),
                       true) ||
            (!correlated && !add_text(e, text_format(e->arena, "%s ~ normal(0, %s)",
                                                     effects.items[k], sds.items[k]))))
            return false;
    }
    return !correlated || add_correlated(e, set, &effects, &sds);
}

static bool check_terms(const struct expander *e)
{
    static const char *const others[] = {"te",  "gp", "rw", "ar", "ma", "arma",
                                         "car", "mo", "mi", "me", "mm", "gr"};
    for (size_t i = 0; i < LENGTH(others); i++) {
        const struct node *call = node_find_call(e->formula->right, others[i]);
        if (call)
            return FAIL_AT(
                call, e->frame->status,
                "a written-out model's formulas cannot have %s()\nwrite this part out too",
                others[i]);
    }
    return true;
}

static bool add_formula(struct expander *e)
{
    const char *name = e->formula->left->text;
    struct formula formula = {NULL, e->formula->right,
                              .prefix = text_format(e->arena, "%s_", name)};
    struct terms terms;
    struct predictor predictor = {0};
    e->addends = (struct strings){0};
    if (!check_terms(e) || !terms_expand(e->frame, formula.right, NULL, &terms) ||
        !predictor_build(e->frame, &formula, &terms, &predictor) || !add_population(e, &predictor))
        return false;
    for (size_t i = 0; i < predictor.n_smooths; i++)
        if (!add_smooth(e, &predictor.smooths[i]))
            return false;
    for (size_t i = 0; i < predictor.n_groups; i++)
        add_effects(e, &predictor.groups[i]);
    return add_text(e, text_format(e->arena, "%s = %s", quoted(e, name),
                                   e->addends.count ? strings_join(e->arena, &e->addends, " + ",
                                                                   e->addends.count)
                                                    : "0"));
}

bool formulas_expand(struct frame *frame, const struct model_request *request,
                     struct expansion *expansion)
{
    const struct statements *given = &request->statements;
    struct arena *arena = frame->arena;
    struct expander e = {arena,
                         frame,
                         given,
                         find_claims(arena, given),
                         NEW(arena, bool, given->count),
                         .expansion = expansion};
    *expansion = (struct expansion){0};
    for (size_t i = 0; i < given->count; i++) {
        if (!statement_is_formula(&given->items[i]))
            continue;
        e.formula = &given->items[i];
        if (!add_formula(&e))
            return false;
    }
    for (size_t i = 0; i < e.n_groups; i++)
        if (!add_set(&e, &e.groups[i]))
            return false;
    expansion->n_own = expansion->statements.count;
    for (size_t i = 0; i < given->count; i++) {
        struct statement statement = given->items[i];
        bool is_theirs = drop_variables(arena, &e.claims, &statement);
        if (is_theirs && !e.used[i])
            return FAIL_AT(&given->items[i], frame->status,
                           "this prior is for none of the formulas' variables");
        if (statement_is_formula(&statement) || (is_theirs && !statement.names.count))
            continue;
        *PUSH(arena, expansion->statements.items, expansion->statements.count) = statement;
        expansion->n_own += i < request->n_own;
    }
    return true;
}

void expansion_rename(const struct expansion *expansion, struct strings *variables)
{
    for (size_t i = 0; i < expansion->written.count; i++)
        variables->items[strings_find(variables, expansion->written.items[i])] =
            expansion->shown.items[i];
}
