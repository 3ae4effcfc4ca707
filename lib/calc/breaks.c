#include "calc/breaks.h"

#include "calc/batch.h"
#include "calc/calculation.h"
#include "lang/parse.h"
#include "num/scalar.h"
#include "num/vector.h"

#include <math.h>
#include <stdlib.h>

/* Steps that are closer than this, to a cell of the grid, are as good as smooth. */
enum { MOST_STEPS_A_CELL = 8 };

/* The expression breaks where this one is 0; for steps, wherever it is whole. */
struct trigger {
    struct batch *batch;
    enum break_kind kind;
};

struct breaks {
    struct arena *arena;
    const struct strings *names;
    struct strings texts;
    size_t n_triggers;
    struct trigger *triggers; /* inner ones first */

    size_t n_points, room; /* the grid, with the breaks so far */
    double *points, *values;
    size_t count;
    struct break_point found[MOST_BREAKS];
};

/* How the trigger of a function is made from its arguments. */
static const struct form {
    const char *functions;
    size_t n_arguments;
    enum break_kind kind;
    size_t argument; /* from 1; or 0 for the difference of the two */
    double offset;
} forms[] = {
    {"<,<=,>,>=", 2, BREAK_SWITCH, 0, 0},
    {"==,!=", 2, BREAK_SWITCH, 0, -0.5}, /* the ends of a stretch in which whole numbers agree */
    {"==,!=", 2, BREAK_SWITCH, 0, 0.5},
    {"floor,ceil", 1, BREAK_STEP, 1, 0},
    {"round", 1, BREAK_STEP, 1, 0.5},
    {"abs,square", 1, BREAK_CENTRE, 1, 0},
    {"^,pow", 2, BREAK_CENTRE, 1, 0},
    {"/", 2, BREAK_CENTRE, 2, 0},
    {"min,max,==,!=", 2, BREAK_CENTRE, 0, 0},
};

/* A density or a CDF, such as normal_lpdf(x, 1, 0.001), is mostly centred on its first argument. */
static const struct form located = {.kind = BREAK_CENTRE};

static void add_trigger(struct breaks *breaks, const struct node *node, const struct form *form)
{
    struct arena *arena = breaks->arena;
    const char *text = text_format(
        arena, "(%s) - (%s) - %g", node_text(arena, node->children[MAX(form->argument, 1) - 1]),
        form->argument ? "0" : node_text(arena, node->children[1]), form->offset);
    const char *label = text_format(arena, "%d %s", form->kind, text);
    if (strings_find(&breaks->texts, label) >= 0)
        return;
    strings_add(arena, &breaks->texts, label);
    struct batch *batch = batch_new(arena, breaks->names, text, &(struct status){.quiet = true});
    if (batch)
        *PUSH(arena, breaks->triggers, breaks->n_triggers) = (struct trigger){batch, form->kind};
}

static void add_triggers(struct breaks *breaks, const struct node *node)
{
    for (size_t i = 0; i < node->n_children; i++)
        add_triggers(breaks, node->children[i]);
    if (node->kind != NODE_CALL && node->kind != NODE_OPERATOR)
        return;
    for (const struct form *form = forms; form < forms + LENGTH(forms); form++) {
        struct strings functions = text_split(breaks->arena, form->functions, ',');
        if (node->n_children == form->n_arguments && strings_find(&functions, node->text) >= 0)
            add_trigger(breaks, node, form);
    }
    if (node->n_children > 2 && !text_equal(node->text, "ifelse"))
        add_trigger(breaks, node, &located);
}

struct breaks *breaks_new(struct arena *arena, const struct strings *names, const char *text)
{
    struct breaks *breaks = NEW(arena, struct breaks, 1);
    breaks->arena = arena;
    breaks->names = names;
    const struct strings *known = calculation_known(calculation_new(arena, names));
    add_triggers(breaks, parse_expression(arena, text, known, &(struct status){0}));
    return breaks;
}

/* A trigger, less a level and times a sign. */
struct gap {
    struct batch *batch;
    const double *const *held;
    double level, sign;
};

/* False if it does not depend on x. */
static bool evaluate(const struct gap *gap, size_t count, const double *x, double *values)
{
    size_t n_feeds;
    bool moves = false;
    struct feed *feeds = batch_feeds(gap->batch, &n_feeds);
    for (struct feed *feed = feeds; feed < feeds + n_feeds; feed++) {
        const double *held = gap->held[feed->name];
        feed_point(feed, held ? held : x, !held);
        moves |= !held;
    }
    if (moves)
        batch_run(gap->batch, count, values);
    return moves;
}

static double gap_at(double x, void *context)
{
    const struct gap *gap = context;
    double value = NAN;
    evaluate(gap, 1, &x, &value);
    return gap->sign * (value - gap->level);
}

static void add_break(struct breaks *breaks, double x, enum break_kind kind)
{
    if (isfinite(x) && breaks->count < MOST_BREAKS)
        breaks->found[breaks->count++] = (struct break_point){x, kind};
}

static void add_root(struct breaks *breaks, struct gap *gap, double lower, double upper,
                     enum break_kind kind)
{
    add_break(breaks, scalar_root((struct scalar_function){gap_at, gap}, lower, upper), kind);
}

/* A trigger may cross 0 and come back, between the neighbours of a point where it comes near. */
static void add_grazes(struct breaks *breaks, struct gap *gap, size_t middle, enum break_kind kind)
{
    const double *x = breaks->points + middle - 1, *values = breaks->values + middle - 1;
    gap->sign = copysign(1, values[1]);
    double heights[] = {gap->sign * values[0], gap->sign * values[1], gap->sign * values[2]};
    struct extremum deepest = scalar_minimum((struct scalar_function){gap_at, gap}, 3, x, heights,
                                             (struct extremum){NAN, 0});
    if (!isnan(deepest.at)) {
        add_root(breaks, gap, x[0], deepest.at, kind);
        add_root(breaks, gap, deepest.at, x[2], kind);
    }
}

static void add_zeros(struct breaks *breaks, struct gap *gap, enum break_kind kind)
{
    const double *x = breaks->points, *values = breaks->values;
    for (size_t i = 1; i < breaks->n_points; i++) {
        double before = values[i - 1], here = values[i];
        double after = values[MIN(i + 1, breaks->n_points - 1)], sign = copysign(1, here);
        if (here == 0 && (before != 0 || after != 0))
            add_break(breaks, x[i], kind);
        else if (sign * before < 0 && here != 0)
            add_root(breaks, gap, x[i - 1], x[i], kind);
        else if (sign * before > sign * here && sign * after >= sign * here &&
                 i + 1 < breaks->n_points)
            add_grazes(breaks, gap, i, kind);
    }
}

static void add_steps(struct breaks *breaks, struct gap *gap)
{
    size_t n_before = breaks->count;
    for (size_t i = 1; i < breaks->n_points; i++) {
        double from = floor(breaks->values[i - 1]), to = floor(breaks->values[i]);
        double n_steps = fabs(to - from) <= MOST_STEPS_A_CELL ? fabs(to - from) : 0;
        for (int step = 1; step <= n_steps; step++) {
            gap->level = fmin(from, to) + step;
            add_root(breaks, gap, breaks->points[i - 1], breaks->points[i], BREAK_STEP);
        }
    }
    if (breaks->count > MOST_BREAKS / 2) /* so many are nearly smooth, and would leave no room */
        breaks->count = n_before;
}

static int compare_breaks(const void *left, const void *right)
{
    double a = ((const struct break_point *)left)->x, b = ((const struct break_point *)right)->x;
    return (a > b) - (a < b);
}

/* An outer trigger may turn only around an inner one's break, as in abs(x - 1) < 0.001. */
static void refine_grid(struct breaks *breaks, size_t first_new)
{
    for (size_t k = first_new; k < breaks->count; k++)
        vector_insert(&breaks->n_points, breaks->points, breaks->found[k].x);
}

const struct break_point *breaks_find(struct breaks *breaks, const double *const *held,
                                      size_t n_points, const double *grid, size_t *count)
{
    if (breaks->room < n_points + MOST_BREAKS) {
        breaks->room = n_points + MOST_BREAKS;
        breaks->points = arena_resize(breaks->arena, breaks->points, breaks->room, sizeof(double));
        breaks->values = arena_resize(breaks->arena, breaks->values, breaks->room, sizeof(double));
    }
    vector_copy(breaks->n_points = n_points, grid, breaks->points);
    breaks->count = 0;
    for (const struct trigger *trigger = breaks->triggers;
         trigger < breaks->triggers + breaks->n_triggers; trigger++) {
        struct gap gap = {trigger->batch, held, .sign = 1};
        size_t n_before = breaks->count;
        if (!evaluate(&gap, breaks->n_points, breaks->points, breaks->values))
            continue;
        if (trigger->kind == BREAK_STEP)
            add_steps(breaks, &gap);
        else
            add_zeros(breaks, &gap, trigger->kind);
        refine_grid(breaks, n_before);
    }
    qsort(breaks->found, *count = breaks->count, sizeof *breaks->found, compare_breaks);
    return breaks->found;
}
