/* From priors to stages. */
#include "dist/domain.h"
#include "model/discrete.h"
#include "model/written/matrix.h"

static const struct node *tighten(const struct builder *b, const struct node *bound,
                                  const struct node *other, const char *formula)
{
    return bound && other ? BUILD(b, formula, bound, other) : bound ? bound : other;
}

static const struct node *if_finite(const struct builder *b, double value)
{
    return isfinite(value) ? build_number(b, value) : NULL;
}

/* Narrow the truncation to the range of use, and set the floor and ceiling of the value. */
static void set_range(const struct builder *b, struct recipe *recipe, struct interval support,
                      const struct usage *usage)
{
    const struct node **r = recipe->results;
    const struct dist *dist = recipe->dist;
    if (usage->range.lower > support.lower)
        r[RESULT_LOWER] =
            tighten(b, r[RESULT_LOWER], if_finite(b, usage->range.lower), "max(a, b)");
    if (usage->range.upper < support.upper)
        r[RESULT_UPPER] =
            tighten(b, r[RESULT_UPPER], if_finite(b, usage->range.upper), "min(a, b)");
    support = interval_meet(support, usage->wall);
    r[RESULT_FLOOR] = tighten(b, r[RESULT_LOWER], if_finite(b, support.lower), "max(a, b)");
    r[RESULT_CEILING] = tighten(b, r[RESULT_UPPER], if_finite(b, support.upper), "min(a, b)");
    if (dist && dist->lower_operand)
        r[RESULT_FLOOR] = tighten(b, r[RESULT_FLOOR], r[dist->lower_operand], "max(a, b)");
    if (dist && dist->upper_operand)
        r[RESULT_CEILING] = tighten(b, r[RESULT_CEILING], r[dist->upper_operand], "min(a, b)");
}

static void add_improper_form(const struct builder *b, struct recipe *recipe,
                              struct improper_form form)
{
    const char *const formulas[] = {"c + b * log(a)", "c + b * log1p(-a)", "c - b * a",
                                    "c - b / a"};
    const double weights[] = {form.power, form.other_power, form.rate, form.scale};
    const struct node **r = recipe->results;
    for (size_t i = 0; i < LENGTH(weights); i++)
        if (weights[i] != 0)
            r[RESULT_ADDEND] = BUILD(b, formulas[i], r[RESULT_OPERAND], build_number(b, weights[i]),
                                     r[RESULT_ADDEND] ? r[RESULT_ADDEND] : build_number(b, 0));
}

static bool check_range(struct written *written, const struct part *part)
{
    const struct stage *stage = &part->stage;
    for (size_t i = 0; has_fixed_range(part) && i < stage->count; i++)
        if (stage_fixed(stage, RESULT_FLOOR, i) >= stage_fixed(stage, RESULT_CEILING, i))
            return FAIL_AT(part->clause->statement, written->status,
                           "this prior allows no value that %s can take",
                           part->block->symbol->name);
    return true;
}

/* The model reads a beta's log odds, so its values are needed only for the draws. */
static bool add_chances(struct written *written, const struct part *of, size_t logit_slot)
{
    size_t count = of->block->count;
    struct part part = {PART_QUANTITY, .clause = of->clause, .block = of->block, .slot = of->slot,
                        .only_reported = true};
    block_of(written, of->block->symbol)->logit_slot = logit_slot;
    return add_value(
        written, part, count,
        BUILD(&written->builder, "inv_logit(a)", slots_leaf(written, logit_slot, count)));
}

static void measure_from_range(const struct builder *b, const struct node **r)
{
    const struct node *width = r[RESULT_CEILING]
                                   ? BUILD(b, "a - b", r[RESULT_CEILING], r[RESULT_FLOOR])
                                   : build_number(b, 1);
    r[RESULT_OPERAND] = BUILD(b, "(a - b) / c", r[RESULT_OPERAND], r[RESULT_FLOOR], width);
    r[RESULT_ADDEND] = BUILD(b, "-log(a)", width);
}

/* The recipe has its distribution and range. `rest` is the slot for what is left of a simplex. */
static bool add_stage(struct written *written, struct part part, struct recipe *recipe,
                      struct improper_form form, size_t rest)
{
    const struct builder *b = &written->builder;
    const struct node **r = recipe->results;
    part.improper = !recipe->dist && !part.n_components;
    part.form = form;
    part.on_simplex = rest != NO_SLOT;
    r[RESULT_OPERAND] = slots_leaf(written, part.slot, recipe->count);
    if (part.on_simplex) {
        r[RESULT_REST] = BUILD(b, "max(a - b, 1e-300)", r[RESULT_CEILING], r[RESULT_OPERAND]);
        r[RESULT_OPERAND] = BUILD(b, "log(a / b)", r[RESULT_OPERAND], r[RESULT_REST]);
    }
    if (has_coordinates(written))
        choose_coordinates(written, &part, recipe);
    else if (part.is_relative)
        measure_from_range(b, r);
    add_improper_form(b, recipe, form);
    if (part.n_components)
        add_mixed_density(b, &part, recipe);
    struct part *added = part_add(written, part, recipe);
    if (!added || !check_range(written, added))
        return false;
    if (part.on_simplex)
        stage_store_in(&added->stage, RESULT_REST, rest);
    if (!has_coordinates(written))
        return true;
    size_t free_slot = graph_add_values(&written->graph, recipe->count);
    if (r[RESULT_VALUE])
        stage_store_in(&added->stage, RESULT_VALUE, part.slot);
    stage_store_in(&added->stage, RESULT_FREE, free_slot);
    stage_hoist(written->arena, &added->stage);

    return r[RESULT_VALUE] || add_chances(written, &part, free_slot);
}

bool add_from_recipe(struct written *written, struct part part, struct recipe *recipe)
{
    return add_stage(written, part, recipe, (struct improper_form){0}, NO_SLOT);
}

static bool choose_jeffreys(struct written *written, const struct symbol *symbol,
                            struct usage *usage, struct recipe *recipe, struct improper_form *form)
{
    if (usage->jeffreys == JEFFREYS_CHANCE) {
        recipe->dist = dist_find("beta");
        recipe->results[1] = recipe->results[2] = build_number(&written->builder, 0.5);
    } else if (usage->jeffreys == JEFFREYS_ODDS) {
        *form = (struct improper_form){-1, .other_power = -0.5};
        usage->range = (struct interval){0, 1};
    } else if (usage->jeffreys != JEFFREYS_FLAT) {
        form->power = usage->jeffreys == JEFFREYS_RATE ? -0.5 : -1;
        usage->range.lower = 0;
    }
    return usage->jeffreys != JEFFREYS_UNKNOWN ||
           FAIL_AT(symbol->clause->statement->right, written->status,
                   "Jeffreys's prior is not known for %s, as it is used here\n"
                   "it is for locations, scales, rates and probabilities; give another prior",
                   symbol->name);
}

/* beta, gamma and inv_gamma with an argument of 0 are the improper limits of those priors. */
static void take_limit(struct recipe *recipe, struct improper_form *form)
{
    const char *name = recipe->dist->name;
    double a, b;
    if (recipe->dist->n_arguments != 2 || !bound_constant(recipe->results[1], &a) ||
        !bound_constant(recipe->results[2], &b) || fmin(a, b) != 0)
        return;
    if (text_equal(name, "beta"))
        *form = (struct improper_form){a - 1, .other_power = b - 1};
    else if (text_equal(name, "gamma"))
        *form = (struct improper_form){a - 1, .rate = b};
    else if (text_equal(name, "inv_gamma"))
        *form = (struct improper_form){-a - 1, .scale = b};
    else
        return;
    recipe->dist = NULL;
}

static bool is_word(const struct node *right, const char *word)
{
    return text_equal(right->text, word) && !right->n_children;
}

/* Between bounds, a flat prior is a proper one. */
static void bound_flat(const struct builder *b, struct recipe *recipe, struct interval range)
{
    const struct node **r = recipe->results;
    const struct node *lower = tighten(b, r[RESULT_LOWER], if_finite(b, range.lower), "max(a, b)");
    const struct node *upper = tighten(b, r[RESULT_UPPER], if_finite(b, range.upper), "min(a, b)");
    if (!lower || !upper)
        return;
    bool chance = !r[RESULT_LOWER] && !r[RESULT_UPPER];
    *recipe = (struct recipe){dist_find(chance ? "beta" : "uniform"),
                              recipe->count,
                              {NULL, chance ? upper : lower, upper}};
}

/* An ordered one stays above the one before it, but keeps the density that it would have alone. */
static bool add_independent(struct written *written, struct part part, struct extent extent,
                            const struct node *before)
{
    const struct symbol *symbol = part.block->symbol;
    struct statement alone = *symbol->clause->statement;
    alone.right = statement_distribution(&alone);
    const struct statement *statement = &alone;
    struct usage usage = usage_of(written, symbol);
    struct recipe recipe = {0};
    struct improper_form form = {0};
    bool flat = is_word(statement->right, "flat"), jeffreys = is_word(statement->right, "jeffreys");
    if (!(flat || jeffreys ? bounds_bind : recipe_bind)(written, statement, extent, &recipe) ||
        (jeffreys && !choose_jeffreys(written, symbol, &usage, &recipe, &form)))
        return false;
    if (!recipe.dist && form.power == 0)
        bound_flat(&written->builder, &recipe, usage.range);
    if (recipe.dist && recipe.dist->discrete)
        return FAIL_AT(statement, written->status,
                       "ordered() takes a continuous distribution, and %s is discrete",
                       recipe.dist->name);
    struct interval support = recipe.dist ? recipe.dist->support : WHOLE_LINE;
    if (recipe.dist)
        take_limit(&recipe, &form);
    set_range(&written->builder, &recipe, support, &usage);
    recipe.results[RESULT_FLOOR] =
        tighten(&written->builder, recipe.results[RESULT_FLOOR], before, "max(a, b)");
    if (part.n_alike && recipe.dist) /* only one of their orders counts */
        recipe.results[RESULT_ADDEND] = build_number(&written->builder, log((double)part.n_alike));
    if (has_coordinates(written) && !part.is_ordered && recipe.dist == dist_find("beta") &&
        isinf(usage.wall.lower) && isinf(usage.wall.upper) && !recipe.results[RESULT_LOWER] &&
        !recipe.results[RESULT_UPPER])
        recipe.dist = &dist_logit_beta;
    return add_stage(written, part, &recipe, form, NO_SLOT);
}

/* The members of a joint prior are those of its tuple, or else the elements of its one name. */
struct members {
    size_t count;
    struct extent extent;
    struct part *parts;
    const struct node **values;
};

static bool find_members(struct written *written, const struct clause *clause, struct members *m)
{
    const struct block *first = block_of(written, clause->symbols);
    bool tuple = clause->n_members > 1;
    m->count = tuple ? clause->n_members : first->count;
    m->extent = tuple ? extent_of_block(first) : SINGLE;
    m->parts = NEW(written->arena, struct part, m->count);
    m->values = NEW(written->arena, const struct node *, m->count);
    if (!tuple && first->n_fitted < first->count)
        return FAIL_AT(clause->statement, written->status, "the fit had no %s '%s'",
                       first->grouping.name, first->labels.items[first->n_fitted]);
    for (size_t j = 0; j < m->count; j++) {
        const struct block *block = first + (tuple ? j : 0);
        const char *index = block->symbol->n_indices ? block->symbol->left->text : "";
        if (!text_equal(index, first->symbol->n_indices ? first->symbol->left->text : ""))
            return FAIL_AT(clause->members[j], written->status, "these must all be indexed alike");
        m->parts[j] = (struct part){PART_PARAMETER, .clause = clause, .block = block,
                                    .slot = block->slot + (tuple ? 0 : j)};
        m->values[j] = slots_leaf(written, m->parts[j].slot, m->extent.count);
    }
    return true;
}

static bool add_multi_normal(struct written *written, const struct clause *clause,
                             const struct members *m)
{
    for (size_t i = 0; i < clause->n_members; i++)
        if (isfinite(usage_of(written, &clause->symbols[i]).range.lower))
            return FAIL_AT(clause->members[i], written->status,
                           "%s is used as a scale or a probability, so cannot be multi_normal\n"
                           "pass it through exp() or inv_logit()",
                           clause->symbols[i].name);
    struct recipe *chain =
        multi_normal_chain(written, clause->statement, m->extent, m->count, m->values, NULL);
    for (size_t j = 0; chain && j < m->count; j++)
        if (!add_from_recipe(written, m->parts[j], &chain[j]))
            return false;
    return chain;
}

static bool is_same_for_all(struct written *written, const struct statement *statement)
{
    const struct node *call = statement_distribution(statement),
                      *bounds[] = {statement->lower, statement->upper};
    bool same = true;
    for (size_t i = 0; i < call->n_children + LENGTH(bounds); i++) {
        const struct node *node =
            i < LENGTH(bounds) ? bounds[i] : call->children[i - LENGTH(bounds)];
        same &= !node || !vector_length(written, node, SINGLE);
    }
    return same;
}

static bool add_ordered(struct written *written, const struct clause *clause, struct members *m)
{
    bool alike = is_same_for_all(written, clause->statement);
    if (m->count < 2 || m->count > MOST_SIMPLEX || m->extent.count > 1)
        return FAIL_AT(clause->statement->left, written->status,
                       "ordered() is for one vector of 2 to %d numbers, such as c[1:3]",
                       MOST_SIMPLEX);
    if (!alike && clause->symbols->hierarchical)
        return FAIL_AT(clause->statement->right, written->status,
                       "the chance that these are in order would depend on a parameter\ngive them "
                       "all one distribution, or constant arguments");
    for (size_t j = 0; j < m->count; j++) {
        m->parts[j].is_ordered = true;
        m->parts[j].n_alike = alike ? m->count - j : 0;
        if (!add_independent(written, m->parts[j], extent_at(m->extent, j, m->count),
                             j ? m->values[j - 1] : NULL))
            return false;
    }
    return true;
}

/* Each member takes a beta share of what those before it have left. */
static bool add_dirichlet(struct written *written, const struct clause *clause,
                          const struct members *m)
{
    const struct builder *b = &written->builder;
    const struct node *right = clause->statement->right, *argument, **alpha;
    if (m->count < 2 || m->count > MOST_SIMPLEX)
        return FAIL_AT(clause->statement, written->status, "a simplex has from 2 to %d members",
                       MOST_SIMPLEX);
    if (right->kind == NODE_NAME)
        argument = BUILD(b, is_word(right, "flat") ? "1" : "0.5", NULL);
    else if (!joint_arguments(written, clause->statement, &argument))
        return false;
    if (!(alpha = vector_bind(written, argument, m->extent, m->count)))
        return false;
    size_t n = m->extent.count, last = m->count - 1;
    const struct node *left = build_number(b, 1);
    for (size_t j = 0; j < last; j++) {
        size_t rest = graph_add_values(&written->graph, n);
        struct recipe recipe = {&dist_logit_beta,
                                n,
                                {NULL, alpha[j], build_sum(b, last - j, alpha + j + 1),
                                 [RESULT_FLOOR] = build_number(b, 0), [RESULT_CEILING] = left}};
        if (!add_stage(written, m->parts[j], &recipe, (struct improper_form){0}, rest))
            return false;
        left = slots_leaf(written, rest, n);
    }
    m->parts[last].kind = PART_QUANTITY;
    m->parts[last].on_simplex = true;
    return add_value(written, m->parts[last], n, left);
}

/* A value from a stream may have been rounded. */
static bool add_discrete(struct written *written, const struct clause *clause)
{
    const struct builder *b = &written->builder;
    const struct block *block = block_of(written, clause->symbols);
    struct discrete table;
    const char *limit = "a discrete prior is for one number, and for bdafit's exact method";
    if (clause->n_members > 1 || block->labels.count)
        return FAIL_AT(clause->statement, written->status, "%s", limit);
    if (!refuse_to_sample(written, &clause->statement->place, limit))
        return false;
    if (!discrete_parse(written->arena, clause->statement, &table, written->status))
        return false;
    const struct node *x = slots_leaf(written, block->slot, 1);
    const struct node **masses = NEW(written->arena, const struct node *, table.count);
    for (size_t i = 0; i < table.count; i++)
        masses[i] = BUILD(b, "c * (abs(a - b) <= 1e-11 * abs(b))", x,
                          build_number(b, table.values[i]), build_number(b, table.masses[i]));
    struct recipe recipe = {
        NULL, 1, {[RESULT_ADDEND] = BUILD(b, "log(a)", build_sum(b, table.count, masses))}};
    return part_add(
        written,
        (struct part){PART_PARAMETER, .clause = clause, .block = block, .slot = block->slot},
        &recipe);
}

bool add_prior(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct node *right = statement->right, *value;
    if (node_is(right, NODE_CALL, "constant"))
        return (!(statement->lower || statement->upper) ||
                FAIL_AT(statement, written->status, "a constant cannot be truncated")) &&
               node_arguments(right, (const char *[]){"value", NULL}, 1, &value, written->status) &&
               add_quantity(written, clause, value);
    if (statement_is_discrete(statement))
        return add_discrete(written, clause);
    if (symmetry_of(statement))
        return add_matrix_prior(written, clause);
    struct members members;
    if (statement_distribution(statement) != right)
        return find_members(written, clause, &members) && add_ordered(written, clause, &members);
    if (node_is(right, NODE_CALL, "multi_normal"))
        return find_members(written, clause, &members) &&
               add_multi_normal(written, clause, &members);
    if (node_is(right, NODE_CALL, "dirichlet") ||
        (right->kind == NODE_NAME && clause->n_members == 1 && !statement->lower &&
         !statement->upper && usage_of(written, clause->symbols).counted))
        return find_members(written, clause, &members) && add_dirichlet(written, clause, &members);
    for (size_t i = 0; i < clause->n_members; i++) {
        struct extent extent = extent_of_block(block_of(written, &clause->symbols[i]));
        if (clause->n_members > 1)
            extent = extent_at(extent, i, clause->n_members);
        const struct block *block = block_of(written, &clause->symbols[i]);
        struct part part = {PART_PARAMETER, .clause = clause, .block = block, .slot = block->slot};
        if (node_is(right, NODE_CALL, "mixture") ? !add_mixed_prior(written, part, extent)
                                                 : !add_independent(written, part, extent, NULL))
            return false;
    }
    return true;
}
