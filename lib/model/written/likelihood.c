/* From likelihoods to stages: one for each column of the response. */
#include "dist/domain.h"
#include "formula/factor.h"
#include "formula/parts.h"
#include "io/number.h"
#include "model/written/hidden.h"
#include "num/vector.h"

/* The columns of a response, each with a value for every item of the extent. */
struct outcomes {
    const struct clause *clause;
    struct extent extent;
    size_t count;
    const double **y;
    const struct node **values; /* y as data; or in slots, where it is also to be simulated */
    size_t *slots;
    const struct node *const *members; /* of the left side, if each column is one */
};

static void set_column(struct written *written, struct outcomes *response, size_t j,
                       const double *y)
{
    size_t n = response->extent.count;
    response->y[j] = y;
    response->values[j] = data_leaf(written, n, y);
    if (has_coordinates(written))
        return;
    response->slots[j] = graph_add_values(&written->graph, n);
    response->values[j] = slots_leaf(written, response->slots[j], n);
    vector_copy(n, y, written->graph.start + response->slots[j]);
}

static struct outcomes outcomes_new(struct written *written, const struct clause *clause,
                                    struct extent extent, size_t count)
{
    return (struct outcomes){clause,
                             extent,
                             count,
                             NEW(written->arena, const double *, count),
                             NEW(written->arena, const struct node *, count),
                             NEW(written->arena, size_t, count),
                             NULL};
}

static void name_column(struct written *written, const char *name, const char *source)
{
    strings_add(written->arena, &written->model.observations.names, name);
    strings_add(written->arena, &written->model.observations.sources, source);
}

/* A member's value in each row, NaN where it is missing. */
static const double *read_member(struct written *written, const struct node *member,
                                 enum read_as kind)
{
    struct frame *frame = written->frame;
    struct observations *seen = &written->model.observations;
    if (symbol_table_depends(written->symbol_table, member, NULL)) {
        place_fail(&member->place, written->status, "a response cannot depend on a parameter");
        return NULL;
    }
    struct observed observed = {0};
    frame->missing_allowed = true; /* see rows.c */
    bool built = response_build(frame, &(struct left_side){.n_outcomes = 1, .outcomes = &member},
                                kind, &observed, &seen->fingerprint);
    frame->missing_allowed = false;
    if (!built)
        return NULL;
    const struct outcome *outcome = observed.outcomes;
    name_column(written, outcome->name, outcome->column);
    seen->labels = observed.levels.count ? observed.levels : seen->labels;
    double *y = NEW(written->arena, double, frame->n_rows);
    double *jacobian = outcome->log_jacobian ? NEW(written->arena, double, frame->n_rows) : NULL;
    for (size_t i = 0; i < frame->n_rows; i++) {
        y[i] = outcome->values ? outcome->values[i] : NAN;
        if (jacobian)
            jacobian[i] =
                outcome->log_jacobian[i] + (seen->log_jacobian ? seen->log_jacobian[i] : 0);
    }
    seen->log_jacobian = jacobian ? jacobian : seen->log_jacobian;
    return y;
}

/* As far as the data fix it. */
static struct interval range_of(const struct stage *stage, size_t item)
{
    const struct dist *dist = stage->dist;
    const size_t lowers[] = {RESULT_LOWER, dist->lower_operand},
                 uppers[] = {RESULT_UPPER, dist->upper_operand};
    struct interval range = dist->support;
    for (size_t k = 0; k < LENGTH(lowers); k++) {
        if (lowers[k] && stage_is_fixed(stage, lowers[k]))
            range.lower = fmax(range.lower, stage_fixed(stage, lowers[k], item));
        if (uppers[k] && stage_is_fixed(stage, uppers[k]))
            range.upper = fmin(range.upper, stage_fixed(stage, uppers[k], item));
    }
    return range;
}

/* Against the last parts, which are several if they are the components of a mixture. */
static bool check_response(struct written *written, size_t n_parts)
{
    const struct part *part = written->parts + written->n_parts - n_parts;
    const struct dist *dist = part->stage.dist;
    for (size_t i = 0; !written->frame->predicting && i < part->stage.count; i++) {
        struct interval range = range_of(&part->stage, i);
        for (size_t k = 1; k < n_parts; k++) {
            struct interval other = range_of(&part[k].stage, i);
            range =
                (struct interval){fmin(range.lower, other.lower), fmax(range.upper, other.upper)};
        }
        double y = part->y[i];
        if (isnan(y) || (interval_holds(range, y) && (!dist->discrete || y == floor(y))))
            continue;
        place_fail(&part->clause->statement->left->place, written->status,
                   "the response is %s, but must be %s from %s to %s",
                   number_text(written->arena, y), dist->discrete ? "a whole number" : "a number",
                   number_text(written->arena, range.lower),
                   number_text(written->arena, range.upper));
        status_prefix(written->status, "%s", frame_where(written->frame, i));
        return false;
    }
    return true;
}

/* Pass a linear predictor as it is, where the distribution has a form that takes one. */
static size_t fuse(struct recipe *recipe)
{
    static const struct {
        const char *name, *function, *fused;
        size_t operand;
    } forms[] = {{"binomial", "inv_logit", "binomial_logit", 2},
                 {"bernoulli", "inv_logit", "bernoulli_logit", 1},
                 {"poisson", "exp", "poisson_log", 1},
                 {"neg_binomial_2", "exp", "neg_binomial_2_log", 1}};
    for (size_t i = 0; i < LENGTH(forms); i++) {
        const struct node **operand = &recipe->results[forms[i].operand];
        if (text_equal(recipe->dist->name, forms[i].name) &&
            build_unshared(*operand)->n_children == 1 &&
            node_is(build_unshared(*operand), NODE_CALL, forms[i].function)) {
            *operand = build_unshared(*operand)->children[0];
            recipe->dist = dist_find(forms[i].fused);
        }
        if (text_equal(recipe->dist->name, forms[i].fused))
            return forms[i].operand;
    }
    return 0;
}

/* Normal rows that share their arguments need only the mean and the variance of their responses. */
static void summarise(struct written *written, struct recipe *recipe, const double *y,
                      const size_t *classes, const double *sizes, size_t n_classes)
{
    size_t n = recipe->count;
    double *means = NEW(written->arena, double, n_classes),
           *spreads = NEW(written->arena, double, n_classes);
    double *seen = NEW(written->arena, double, n_classes);
    for (size_t i = 0; i < n; i++) {
        if (isnan(y[i]))
            continue;
        double gap = y[i] - means[classes[i]];
        means[classes[i]] += gap / ++seen[classes[i]];
        spreads[classes[i]] += gap * (y[i] - means[classes[i]]) / sizes[classes[i]];
    }
    double *mean = NEW(written->arena, double, n), *half_variance = NEW(written->arena, double, n);
    for (size_t i = 0; i < n; i++) {
        mean[i] = means[classes[i]];
        half_variance[i] = -spreads[classes[i]] / 2;
    }
    recipe->results[RESULT_OPERAND] = data_leaf(written, n, mean);
    recipe->results[RESULT_ADDEND] = BUILD(
        &written->builder, "a / b^2", data_leaf(written, n, half_variance), recipe->results[2]);
}

/* Leave out the rows that have no response, and merge those that are alike. */
static bool merge_rows(struct written *written, struct part *part, struct recipe *recipe)
{
    struct stage *stage = &part->stage, keyed = *stage;
    struct recipe arguments = *recipe;
    arguments.results[RESULT_OPERAND] = NULL;
    bool normal = recipe->dist == dist_find("normal") && !stage->truncated;
    if (normal && !stage_compile(&written->builder, &arguments, &keyed, written->status))
        return false;
    size_t n = stage->count, most = n * 3 / 4, count = 0;
    size_t *classes = NEW(written->arena, size_t, n), *rows = NEW(written->arena, size_t, n);
    double *sizes = NEW(written->arena, double, n);
    size_t n_classes = program_classify_rows(keyed.program, most, classes);
    bool merging = n_classes <= most;
    for (size_t i = 0; i < n; i++) {
        classes[i] = merging ? classes[i] : i;
        if (!isnan(part->y[i]) && sizes[classes[i]]++ == 0)
            rows[count++] = i;
    }
    if (count == n)
        return true;
    if (normal && merging) {
        summarise(written, recipe, part->y, classes, sizes, n_classes);
        if (!stage_compile(&written->builder, recipe, stage, written->status))
            return false;
    }
    double *weights = NEW(written->arena, double, count);
    for (size_t i = 0; i < count; i++)
        weights[i] = sizes[classes[rows[i]]];
    stage->program = program_select_rows(written->arena, stage->program, count, rows);
    stage->count = count;
    stage->weights = weights;
    return true;
}

static struct part *add_part(struct written *written, const struct outcomes *response, size_t j,
                             struct recipe *recipe)
{
    const struct symbol *discrete = hidden_in(written, response->clause->statement->right);
    recipe->results[RESULT_OPERAND] = response->values[j];
    struct part part = {
        PART_LIKELIHOOD,
        .clause = response->clause,
        .slot = response->slots[j],
        .y = response->y[j],
        .n_rows = recipe->count,
        .category =
            node_is(response->clause->statement->right, NODE_CALL, "categorical") ? j + 1 : 0,
        .link = fuse(recipe),
        .member = response->members ? response->members[j] : NULL,
        .hidden = discrete ? block_of(written, discrete)->hidden : NULL};
    return part_add(written, part, recipe);
}

static bool add_column(struct written *written, const struct outcomes *response, size_t j,
                       struct recipe *recipe)
{
    if (hidden_in(written, response->clause->statement->right) &&
        recipe->count != written->frame->n_rows)
        return FAIL_AT(response->clause->statement, written->status,
                       "to depend on a discrete parameter, this needs a column for each category");
    return add_part(written, response, j, recipe) && check_response(written, 1);
}

bool likelihoods_merge(struct written *written)
{
    for (struct part *part = written->parts; part < written->parts + written->n_parts; part++) {
        if (part->type == &hidden_sum_op)
            hidden_merge(written, part->hidden);
        if (part->kind != PART_LIKELIHOOD || part->hidden)
            continue;
        if (!merge_rows(written, part, part->recipe))
            return false;
        if (part->stage.count)
            stage_hoist(written->arena, &part->stage);
    }
    return true;
}

static bool read_members(struct written *written, struct outcomes *response)
{
    for (size_t j = 0; j < response->count; j++) {
        const double *y = read_member(written, response->clause->members[j], READ_NUMBERS);
        if (!y)
            return false;
        set_column(written, response, j, y);
    }
    return true;
}

/* Each count is binomial among those that the earlier categories have left. */
static bool add_counts(struct written *written, const struct outcomes *response,
                       const struct node *argument, const double *totals)
{
    const struct builder *b = &written->builder;
    size_t k = response->count, n = response->extent.count;
    if (k > MOST_SIMPLEX)
        return FAIL_AT(argument, written->status, "there is a limit of %d categories",
                       MOST_SIMPLEX);
    const struct node **p = vector_bind(written, argument, response->extent, k);
    const struct node *total = data_leaf(written, n, totals);
    for (size_t j = 0; p && j < k; j++) {
        const struct node *tail = build_shared(b, build_sum(b, k - j, p + j));
        struct recipe recipe = {dist_find("binomial"), .count = n};
        recipe.results[1] = BUILD(b, "a - b", total, build_sum(b, j, response->values));
        recipe.results[2] =
            j + 1 < k ? BUILD(b, "ifelse(b == 0, 0, a / b)", p[j], tail) : build_number(b, 1);
        if (!has_coordinates(written))
            recipe.results[RESULT_MEAN] = BUILD(b, "a * b / c", total, p[j], build_sum(b, k, p));
        if (!add_column(written, response, j, &recipe))
            return false;
        written->parts[written->n_parts - 1].chance = p[j];
    }
    return p;
}

/* The categories are the members of a tuple, or else the rows of one column. */
static bool add_multinomial(struct written *written, const struct clause *clause,
                            const struct node *argument)
{
    bool tuple = clause->n_members > 1;
    struct outcomes response =
        outcomes_new(written, clause, tuple ? extent_of_rows(written) : SINGLE,
                     tuple ? clause->n_members : written->frame->n_rows);
    const double *column = tuple ? NULL : read_member(written, clause->members[0], READ_NUMBERS);
    if (tuple ? !read_members(written, &response) : !column)
        return false;
    double *totals = NEW(written->arena, double, response.extent.count);
    struct observations *seen = &written->model.observations;
    const char *source = seen->sources.items[seen->sources.count - 1];
    seen->names.count = seen->sources.count -= !tuple; /* it gives way to a name for each row */
    for (size_t j = 0; j < response.count; j++) {
        if (!tuple) {
            set_column(written, &response, j, column + j);
            name_column(written, text_format(written->arena, "%s[%zu]", source, j + 1), source);
        }
        vector_axpy(response.extent.count, 1, response.y[j], totals);
    }
    if (!vector_finite(response.extent.count, totals))
        return FAIL_AT(clause->statement->left, written->status,
                       "every count is needed, for the total");
    return add_counts(written, &response, argument, totals);
}

/* The labels of the categories: the elements' own if the response has just those, else its levels.
 */
static bool find_categories(struct written *written, const struct node *member,
                            const struct node *argument, struct strings *categories)
{
    struct frame *frame = written->frame;
    const char *name = text_format(written->arena, "categories of %s", member->text);
    if (!frame->fitting)
        return fitted_constants_recall(frame->fitted_constants, name, categories, written->status);
    const struct symbol *symbol = symbol_table_find(written->symbol_table, argument);
    size_t k = vector_length(written, argument, extent_of_rows(written));
    if (symbol && block_of(written, symbol)->labels.count)
        *categories = block_of(written, symbol)->labels;
    while (categories->count < k)
        strings_add(written->arena, categories,
                    text_format(written->arena, "%zu", categories->count + 1));
    struct grouping seen;
    if (!factor_from_groups(frame, 1, &member, false, &seen))
        return false;
    for (size_t i = 0; i < seen.levels.count; i++)
        if (strings_find(categories, seen.levels.items[i]) < 0)
            *categories = seen.levels;
    fitted_constants_keep(frame->fitted_constants, name, *categories);
    return categories->count == k ||
           FAIL_AT(argument, written->status,
                   "wanted %zu probabilities, for %s\n--levels declares the labels",
                   categories->count, strings_join(written->arena, categories, ", ", 8));
}

static bool add_categorical(struct written *written, const struct clause *clause,
                            const struct node *argument)
{
    struct frame *frame = written->frame;
    const struct node *member = clause->statement->left;
    struct strings categories = {0};
    if (member->kind != NODE_NAME)
        return FAIL_AT(member, written->status, "categorical takes one column of labels");
    if (!find_categories(written, member, argument, &categories))
        return false;
    frame->missing_allowed = true;
    ptrdiff_t column = frame_find(frame, member);
    const struct labels *seen = column < 0 ? NULL : frame_labels(frame, (size_t)column);
    frame->missing_allowed = false;
    size_t n = frame->n_rows, k = categories.count;
    double *y = NEW(written->arena, double, k *n), *ones = NEW(written->arena, double, n);
    for (size_t i = 0; i < n; i++) {
        const char *label =
            seen && seen->codes[i] != LABEL_MISSING ? seen->levels.items[seen->codes[i]] : NULL;
        ptrdiff_t found = label ? strings_find(&categories, label) : -1;
        if (label && found < 0)
            return FAIL_IN_ROW(frame, i, "the fit had no category '%s'", label);
        for (size_t j = 0; j < k; j++)
            y[j * n + i] = label ? (double)((size_t)found == j) : NAN;
        ones[i] = 1;
    }
    struct outcomes response = outcomes_new(written, clause, extent_of_rows(written), k);
    for (size_t j = 0; j < k; j++)
        set_column(written, &response, j, y + j * n);
    struct observations *all = &written->model.observations;
    all->labels = categories;
    for (size_t j = 0; j < k; j++)
        all->fingerprint = fingerprint_values(all->fingerprint, n, y + j * n, NULL);
    name_column(written, member->text, member->text);
    return (column < 0 || seen) && add_counts(written, &response, argument, ones);
}

/* Each member has the rows in which it is not missing. A statement in which nothing varies by row
 * is one observation. */
static bool add_univariate(struct written *written, const struct clause *clause, size_t j)
{
    struct extent extent = extent_of_rows(written);
    struct recipe recipe;
    bool binary = text_starts(clause->statement->right->text, "bernoulli");
    const double *y = read_member(written, clause->members[j], binary ? READ_BINARY : READ_NUMBERS);
    written->read_rows =
        written->frame->predicting || natural_extent(written, clause->members[j]).by_row;
    if (!y || !recipe_bind(written, clause->statement,
                           clause->n_members > 1 ? extent_at(extent, j, clause->n_members) : extent,
                           &recipe))
        return false;
    struct outcomes response =
        outcomes_new(written, clause, written->read_rows ? extent : SINGLE, 1);
    response.members = clause->members + j;
    recipe.count = response.extent.count;
    set_column(written, &response, 0, y);
    return add_column(written, &response, 0, &recipe);
}

static bool add_mixture(struct written *written, const struct clause *clause)
{
    const struct node *call = clause->statement->right;
    if (clause->n_members > 1)
        return FAIL_AT(clause->statement, written->status, "a mixture is of one column");
    size_t count = call->n_children - 1;
    struct outcomes response = outcomes_new(written, clause, extent_of_rows(written), 1);
    struct recipe *recipes = read_members(written, &response)
                                 ? components_bind(written, clause->statement, response.extent)
                                 : NULL;
    struct hidden *hidden =
        recipes ? hidden_of_mixture(written, call->children[0], response.extent) : NULL;
    for (size_t k = 0; hidden && k < count; k++) {
        struct part *part = add_part(written, &response, 0, &recipes[k]);
        if (!part)
            return false;
        part->hidden = hidden;
        part->component = k + 1;
    }
    return hidden && check_response(written, count) && hidden_add_sum(written, hidden);
}

bool add_likelihood(struct written *written, const struct clause *clause)
{
    if (node_is(clause->statement->right, NODE_CALL, "mixture"))
        return add_mixture(written, clause);
    const struct node *right = clause->statement->right, *argument;
    bool counts = node_is(right, NODE_CALL, "multinomial");
    if (counts || node_is(right, NODE_CALL, "categorical"))
        return joint_arguments(written, clause->statement, &argument) &&
               (counts ? add_multinomial : add_categorical)(written, clause, argument);
    if (!node_is(right, NODE_CALL, "multi_normal")) {
        for (size_t j = 0; j < clause->n_members; j++)
            if (!add_univariate(written, clause, j))
                return false;
        return true;
    }
    struct outcomes response =
        outcomes_new(written, clause, extent_of_rows(written), clause->n_members);
    response.members = clause->members;
    const struct node ***factor = NEW(written->arena, const struct node **, response.count);
    struct recipe *chain = read_members(written, &response)
                               ? multi_normal_chain(written, clause->statement, response.extent,
                                                    response.count, response.values, factor)
                               : NULL;
    for (size_t j = 0; chain && j < response.count; j++) {
        if (!add_column(written, &response, j, &chain[j]))
            return false;
        written->parts[written->n_parts - 1].factor = factor[j];
    }
    return chain;
}
