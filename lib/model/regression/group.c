/* Effects that vary by group: (1 + x | g). */
#include "model/regression/centring.h"

#include "model/regression/group-law.h"
#include "num/vector.h"

/* Past a mean of this many sds, a reported correlation is so near 1 that it needs every digit. */
static const double FAR_MEAN = 10;

/* A group term while it is being added. Arrays have an item for each effect. */
struct varying {
    struct regression *regression;
    const struct operand_source *source;
    const struct group_term *group;
    const char *sd_class, *cor_class;
    struct strings labels, sd_names;
    struct basis_column *columns;
    double *means; /* taken from the columns */
    size_t offset; /* of its effects, among those that are linked */
};

static bool prefers_centred(const struct varying *varying, size_t e)
{
    const struct regression *regression = varying->regression;
    const char *name = varying->sd_names.items[e];
    bool by_default = !varying->group->correlated ||
                      !priors_given(regression->priors, NAMES(varying->cor_class, "cor"));
    return priors_are_centred(regression->priors, centred_name(regression, name),
                              NAMES(name, varying->sd_class, "sd"), by_default);
}

/* As at the population level, the intercept moves to the means, and products lose what earlier
 * columns explain. A prior on something that this would change keeps it as it is. Returns whether
 * the slopes are to change. */
static bool choose_centred(struct varying *varying)
{
    const struct group_term *group = varying->group;
    size_t k = group->n_effects, first = group->has_intercept;
    if (first && k && (group->correlated || group->origins))
        varying->columns[0].is_centred = prefers_centred(varying, 0);
    bool has_product = false,
         free = group->correlated && (!first || varying->columns[0].is_centred);
    for (size_t e = first; e < k; e++) {
        has_product |= e > first && group->effects[e].is_product;
        free = free && (e == k - 1 || prefers_centred(varying, e));
    }
    for (size_t e = first; free && has_product && e < k; e++) {
        varying->columns[e].is_centred = e < k - 1;
        varying->columns[e].is_product = group->effects[e].is_product;
    }
    return free && has_product;
}

/* Returns NULL if the columns stay as they are. New rows need no priors, and so need no centring
 * unless it is what makes effects uncorrelated. */
static struct centring *centre_columns(struct varying *varying)
{
    struct regression *regression = varying->regression;
    const struct group_term *group = varying->group;
    size_t k = group->n_effects, first = group->has_intercept;
    bool moves_slopes = choose_centred(varying);
    if (!varying->columns[0].is_centred || (group->correlated && regression->on_new_rows))
        return NULL;
    regression->model.cancels |= moves_slopes;
    for (size_t e = 1; first && e < k; e++) {
        const double *column = group->effects[e].values;
        double mean = group->correlated ? column_mean(regression, column) : group->origins[e];
        varying->columns[e].centre = varying->means[e] = mean;
        regression->model.cancels |= fabs(mean) > FAR_MEAN * column_rms(regression, column, mean);
    }
    if (moves_slopes)
        basis_settle(regression, k - first, varying->columns + first, true,
                     &(struct status){.quiet = true});
    return centring_new(regression, group, varying->columns, varying->means);
}

/* The sd of an effect that makes a large difference. An intercept away from the data must be able
 * to undo the slopes. */
static double effect_scale(const struct varying *varying, size_t e)
{
    const struct regression *regression = varying->regression;
    const double *column = varying->columns[e].values;
    double spread = column_rms(regression, column, column_mean(regression, column));
    if (!(spread > 0))
        spread = column[0] ? fabs(column[0]) : 1;
    double scale = varying->source->operand->guess.scale / spread;
    bool is_raw_intercept = !e && varying->group->has_intercept && !varying->columns[0].is_centred;
    for (size_t j = 1; is_raw_intercept && varying->group->correlated && j < varying->labels.count;
         j++)
        scale = hypot(scale, column_mean(regression, varying->columns[j].values) *
                                 effect_scale(varying, j));
    return scale;
}

static bool add_sds(const struct varying *varying, size_t own, size_t reported,
                    struct status *status)
{
    struct regression *regression = varying->regression;
    for (size_t e = 0; e < varying->labels.count; e++) {
        const char *name = varying->sd_names.items[e];
        show(regression, SHOW_SCALES, name, reported + e);
        const char *const *names = varying->columns[e].is_centred
                                       ? NAMES(centred_name(regression, name))
                                       : NAMES(name, varying->sd_class, "sd");
        double size = effect_scale(varying, e);
        const struct prior *prior = priors_choose(
            regression->priors, names, default_exponential(regression->arena, size), status);
        struct hyper_request request = {names[0], own + e,  1,
                                        POSITIVE, size / 2, .scale = size / 2};
        if (!add_hyper(regression, request, prior, status))
            return false;
    }
    return true;
}

static struct varying varying_new(struct regression *regression, size_t operand,
                                  const struct group_term *group)
{
    struct arena *arena = regression->arena;
    struct varying varying = {regression,
                              &regression->sources[operand],
                              group,
                              text_format(arena, "sd_%s", group->grouping.name),
                              text_format(arena, "cor_%s", group->grouping.name),
                              .columns = NEW(arena, struct basis_column, group->n_effects),
                              .means = NEW(arena, double, group->n_effects)};
    for (size_t e = 0; e < group->n_effects; e++) {
        const char *label =
            text_format(arena, "%s%s", varying.source->prefix, group->effects[e].name);
        strings_add(arena, &varying.labels, label);
        strings_add(arena, &varying.sd_names,
                    text_format(arena, "%s__%s", varying.sd_class, label));
        varying.columns[e] = (struct basis_column){label, .values = group->effects[e].values};
    }
    return varying;
}

/* Group terms whose effects are one set: those of (1 | p | g) in every formula, or else just one.
 */
struct linked {
    size_t count, width;
    struct varying *items;
    struct strings labels;
};

static bool are_linked(const struct group_term *a, const struct group_term *b)
{
    return a->link && b->link && text_equal(a->link, b->link) &&
           text_equal(a->grouping.name, b->grouping.name) && !a->relations == !b->relations;
}

static struct linked find_linked(struct regression *regression, size_t operand,
                                 const struct group_term *group)
{
    struct linked linked = {0};
    for (size_t k = 0; k < regression->graph.n_operands; k++) {
        const struct predictor *predictor = regression->sources[k].predictor;
        for (size_t i = 0; predictor && i < predictor->n_groups; i++) {
            const struct group_term *other = &predictor->groups[i];
            if (!(other == group && k == operand) && !are_linked(group, other))
                continue;
            struct varying *varying = PUSH(regression->arena, linked.items, linked.count);
            *varying = varying_new(regression, k, other);
            varying->offset = linked.width;
            for (size_t e = 0; e < other->n_effects; e++, linked.width++)
                strings_add(regression->arena, &linked.labels, varying->labels.items[e]);
        }
    }
    return linked;
}

/* The other formulas' effects get columns of zeros. */
static void give_columns(const struct varying *varying, struct term *term)
{
    struct regression *regression = varying->regression;
    size_t n_own = varying->labels.count;
    const double *zeros =
        n_own < term->width ? NEW(regression->arena, double, regression->design->n_rows) : NULL;
    double *centres = NEW(regression->arena, double, term->width);
    term->operand = (size_t)(varying->source - regression->sources);
    term->level = varying->group->grouping.level;
    term->columns = NEW(regression->arena, const double *, term->width);
    term->centres = centres;
    for (size_t at = 0; at < term->width; at++) {
        size_t e = at - varying->offset;
        term->columns[at] = e >= n_own                           ? zeros
                            : e >= varying->group->has_intercept ? varying->columns[e].values
                                                                 : NULL;
        centres[at] = e < n_own && term->columns[at] ? varying->columns[e].centre : 0;
    }
}

static void weigh_by_member(struct regression *regression, const struct member *member,
                            struct term *term)
{
    const double **columns = NEW(regression->arena, const double *, term->width);
    for (size_t e = 0; e < term->width; e++) {
        double *column = NEW(regression->arena, double, regression->design->n_rows);
        for (size_t row = 0; row < regression->design->n_rows; row++)
            column[row] = member->weights[row] * term_column(term, e, row);
        columns[e] = column;
    }
    term->columns = columns;
    term->centres = NULL;
    term->level = member->level;
}

/* The graph's last term serves the first member of the first formula, and each other gets a view.
 */
static void add_views(struct regression *regression, const struct linked *linked)
{
    struct graph *graph = &regression->graph;
    size_t t = graph->n_terms - 1;
    for (const struct varying *varying = linked->items; varying < linked->items + linked->count;
         varying++) {
        const struct group_term *group = varying->group;
        for (size_t m = 0; m < MAX(group->n_members, 1); m++) {
            bool is_first = !m && varying == linked->items;
            struct term *term =
                is_first ? &graph->terms[t] : graph_add_view(graph, &graph->terms[t]);
            give_columns(varying, term);
            if (group->members)
                weigh_by_member(regression, &group->members[m], term);
        }
    }
}

static void show_effects(struct regression *regression, const struct grouping *grouping,
                         const struct strings *labels, size_t first)
{
    for (size_t e = 0; e < labels->count; e++)
        for (size_t level = 0; level < grouping->n_fitted; level++)
            show(regression, SHOW_EFFECTS,
                 text_format(regression->arena, "r_%s__%s[%s]", grouping->name, labels->items[e],
                             grouping->levels.items[level]),
                 first + level * labels->count + e);
}

bool add_group(struct regression *regression, size_t operand, const struct group_term *group,
               struct status *status)
{
    struct graph *graph = &regression->graph;
    struct linked linked = find_linked(regression, operand, group);
    struct varying *first = linked.items;
    if (!first || first->group != group || first->source != &regression->sources[operand])
        return true;
    size_t k = linked.width, sds = graph_add_values(graph, k);
    bool correlated = group->correlated || linked.count > 1;
    if (correlated && k > MOST_CORRELATED)
        return FAIL(status, "%zu effects of %s are correlated, and the limit is %d\nwrite || for |",
                    k, group->grouping.name, MOST_CORRELATED);
    if (linked.count > 1 && graph->groups == GROUPS_AVERAGE)
        return FAIL(
            status,
            "effects that are linked by '| %s |' cannot be averaged over\ndraw new groups instead",
            group->link);
    struct centring *centring = linked.count == 1 ? centre_columns(first) : NULL;
    for (const struct varying *each = first; each < first + linked.count; each++)
        if (!add_sds(each, sds + each->offset, (centring ? centring->sds : sds) + each->offset,
                     status))
            return false;
    struct term *term =
        graph_add_term(graph, (struct term){operand, 0, group->grouping.levels.count, k,
                                            .separable = linked.count == 1 && !group->members &&
                                                         !group->relations});
    give_columns(first, term);
    show_effects(regression, &group->grouping, &linked.labels,
                 centring ? centring->effects : term->first);
    const struct correlation *correlation = NULL;
    if (correlated &&
        !(correlation = add_correlation(regression, SHOW_SCALES, NAMES(first->cor_class, "cor"),
                                        &linked.labels, status)))
        return false;
    if (centring)
        centring_add_op(graph, centring, term->first, sds, correlation);
    group_law_add(graph, term, group, sds, correlation);
    add_views(regression, &linked);
    return true;
}
