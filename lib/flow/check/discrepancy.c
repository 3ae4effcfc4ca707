/* Expressions in a draw's variables and in vectors over a group's cases: the response, its mean,
 * and the columns of the data. */
#include "flow/check/check.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "calc/calculation.h"
#include "flow/check/impute.h"
#include "flow/predictions.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { MOST_VALUES = 1 << 27, DRAWS_A_JOB = 16 };

struct vector {
    const char *name;
    enum { FROM_RESPONSE, FROM_MEAN, FROM_DATA } origin;
    size_t column;             /* among those of its origin */
    const struct extra *extra; /* if it is one */
};

/* What one group's expressions may use, and where each lies among a checker's values. */
struct inputs {
    struct strings names;
    size_t *places;
    size_t twin; /* the first group with the same names, whose calculation serves it too */
};

struct checker {
    void *workspace;
    struct calculation **calculations; /* for each group that is its own twin */
    size_t *slots;                     /* for each such group and expression */

    /* The variables, and then columns over the rows: the means if they are used, the data, and the
     * response for each copy of a row. */
    double *values;
};

struct comparison {
    struct arena *arena;
    const struct cases *cases;
    const struct model *model;
    struct discrepancies *result;
    struct index *stems; /* of the names that are taken */
    size_t n_variables, *variables, n_vectors, n_data;
    struct vector *vectors;
    const double **data; /* by observation */
    bool uses_means;
    struct inputs *inputs; /* for each group */
    struct checker *checkers;
    struct progress progress;
};

/* Brackets would be read as a subscript, so y[1] is spelt y_1. */
static const char *without_brackets(struct arena *arena, const char *name)
{
    char *plain = NEW(arena, char, strlen(name) + 1), *next = plain;
    for (; *name; name++)
        if (*name != ']')
            *next++ = *name == '[' ? '_' : *name;
    return plain;
}

const char *discrepancy_response_name(struct arena *arena, const struct model *model, size_t column)
{
    return without_brackets(arena, model->observations.names.items[column]);
}

const char *discrepancy_mean_name(struct arena *arena, const struct model *model, size_t column)
{
    struct strings labels = prediction_labels(model, QUANTITY_MEAN);
    return labels.count
               ? text_format(arena, "fitted_%s", without_brackets(arena, labels.items[column]))
               : "fitted";
}

/* Only names that occur in the text are offered, since every group has its own copy of them. */
static bool is_mentioned(const struct comparison *comparison, const char *name, size_t length)
{
    const struct strings *texts = &comparison->result->expressions;
    for (size_t e = 0; e < texts->count; e++)
        if (memmem(texts->items[e], strlen(texts->items[e]), name, length))
            return true;
    return false;
}

static bool is_wanted(const struct comparison *comparison, const char *name)
{
    return is_mentioned(comparison, name, strlen(name)) &&
           index_find(comparison->stems, name, strlen(name)) < 0;
}

static void offer(struct comparison *comparison, struct vector vector)
{
    if (!is_wanted(comparison, vector.name))
        return;
    index_add(comparison->stems, vector.name, strlen(vector.name));
    *PUSH(comparison->arena, comparison->vectors, comparison->n_vectors) = vector;
    comparison->uses_means |= vector.origin == FROM_MEAN;
}

static void offer_data(struct comparison *comparison, const char *name, const double *values,
                       const struct extra *extra)
{
    offer(comparison, (struct vector){name, FROM_DATA, comparison->n_data, extra});
    *PUSH(comparison->arena, comparison->data, comparison->n_data) = values;
}

/* The columns behind a response are no data here, as they would stay the same in its replicates. */
static void choose_names(struct comparison *comparison)
{
    struct arena *arena = comparison->arena;
    const struct model *model = comparison->model;
    const struct observations *seen = &model->observations;
    const struct table *table = comparison->cases->fitted->stored_fit.table;
    for (size_t k = 0; k < seen->names.count; k++)
        offer(comparison, (struct vector){discrepancy_response_name(arena, model, k), FROM_RESPONSE,
                                          .column = k});
    for (size_t v = 0; v < model->variables.count; v++) {
        const char *name = model->variables.items[v];
        if (!is_mentioned(comparison, name, draws_stem_length(name)))
            continue;
        index_add(comparison->stems, name, draws_stem_length(name));
        *PUSH(arena, comparison->variables, comparison->n_variables) = v;
    }
    for (size_t k = 0; k < model_width(model, QUANTITY_MEAN); k++)
        offer(comparison,
              (struct vector){discrepancy_mean_name(arena, model, k), FROM_MEAN, .column = k});
    for (size_t j = 0; j < table->names.count; j++) {
        const char *name = table->names.items[j];
        const double *data =
            is_wanted(comparison, name) && !column_is_among(table, j, &seen->sources)
                ? cases_read_column(arena, comparison->cases->fitted, j)
                : NULL;
        if (data)
            offer_data(comparison, name, data, NULL);
    }
    const struct extra *extras = comparison->result->extras;
    for (size_t j = 0; j < comparison->result->n_extras; j++)
        offer_data(comparison, extras[j].name, extras[j].values, &extras[j]);
    if (seen->names.count == 1 && table_find(table, "y") < 0)
        offer(comparison, (struct vector){"y", .origin = FROM_RESPONSE});
}

/* Where samples differ in size, a response and its mean have only the cases that were observed. */
static bool has_case(const struct comparison *comparison, const struct vector *vector, size_t c)
{
    const struct observations *seen = &comparison->model->observations;
    size_t response = vector->extra ? vector->extra->response : vector->column;
    return (vector->origin == FROM_DATA && !vector->extra) || response >= seen->names.count ||
           !isnan(seen->y[response * seen->n_rows + comparison->cases->items[c].observation]);
}

/* Where a column starts among a checker's values. */
static size_t place_of(const struct comparison *comparison, struct vector vector, size_t copy)
{
    const struct model *model = comparison->model;
    size_t column = vector.column;
    if (vector.origin != FROM_MEAN && comparison->uses_means)
        column += model_width(model, QUANTITY_MEAN);
    if (vector.origin == FROM_RESPONSE)
        column += comparison->n_data + copy * model_width(model, QUANTITY_RESPONSE);
    return model->variables.count + column * model->observations.n_rows;
}

static void add_input(struct arena *arena, struct inputs *inputs, const char *name, size_t place)
{
    size_t count = inputs->names.count;
    *PUSH(arena, inputs->places, count) = place;
    strings_add(arena, &inputs->names, name);
}

static struct inputs find_inputs(const struct comparison *comparison, size_t group)
{
    struct arena *arena = comparison->arena;
    const struct cases *cases = comparison->cases;
    struct inputs inputs = {0};
    for (size_t j = 0; j < comparison->n_variables; j++) {
        size_t v = comparison->variables[j];
        add_input(arena, &inputs, comparison->model->variables.items[v], v);
    }
    for (size_t j = 0; j < comparison->n_vectors; j++) {
        const struct vector *vector = &comparison->vectors[j];
        for (size_t c = cases->starts[group]; c < cases->starts[group + 1]; c++)
            if (has_case(comparison, vector, c))
                add_input(arena, &inputs,
                          text_format(arena, "%s[%zu]", vector->name, c - cases->starts[group] + 1),
                          place_of(comparison, *vector, cases->items[c].copy) +
                              cases->items[c].observation);
    }
    return inputs;
}

/* A calculation for each of many small groups would not stay in the cache. */
static void find_twins(const struct comparison *comparison)
{
    struct arena *scratch = arena_new();
    struct index *lists = index_new(scratch);
    size_t n_firsts = 0, *firsts = NEW(scratch, size_t, comparison->cases->groups.count);
    for (size_t g = 0; g < comparison->cases->groups.count; g++) {
        const char *list = strings_join(scratch, &comparison->inputs[g].names, ",", SIZE_MAX);
        size_t number = index_add(lists, list, strlen(list));
        if (number == n_firsts)
            firsts[n_firsts++] = g;
        comparison->inputs[g].twin = firsts[number];
    }
    arena_free(scratch);
}

static bool checker_start(const struct comparison *comparison, struct checker *checker,
                          struct status *status)
{
    struct arena *arena = comparison->arena;
    const struct model *model = comparison->model;
    const struct observations *seen = &model->observations;
    const struct strings *texts = &comparison->result->expressions;
    size_t n_groups = comparison->cases->groups.count;
    size_t end = place_of(comparison, (struct vector){.origin = FROM_RESPONSE},
                          comparison->cases->most_copies);
    *checker =
        (struct checker){model->target.workspace_new(model->target.model, arena),
                         NEW(arena, struct calculation *, n_groups),
                         NEW(arena, size_t, n_groups * texts->count), arena_vector(arena, end)};
    for (size_t k = 0; k < comparison->n_data; k++)
        vector_copy(seen->n_rows, comparison->data[k],
                    checker->values +
                        place_of(comparison, (struct vector){.origin = FROM_DATA, k}, 0));
    for (size_t g = 0; g < n_groups; g++) {
        if (comparison->inputs[g].twin != g)
            continue;
        checker->calculations[g] = calculation_new(arena, &comparison->inputs[g].names);
        for (size_t e = 0; e < texts->count; e++)
            if (!calculation_add_number(checker->calculations[g], texts->items[e],
                                        &checker->slots[g * texts->count + e], status))
                return false;
    }
    return true;
}

/* Give each case a replicate, or else its observed value. Those that were censored are drawn, which
 * makes the data comparable to their replicates (Gelman et al. 2005). */
static void set_responses(const struct comparison *comparison, const struct checker *checker,
                          bool replicate, struct random *random)
{
    const struct model *model = comparison->model;
    size_t n_rows = model->observations.n_rows, width = model_width(model, QUANTITY_RESPONSE);
    for (size_t copy = 0; copy < comparison->cases->most_copies; copy++) {
        double *y =
            checker->values + place_of(comparison, (struct vector){.origin = FROM_RESPONSE}, copy);
        if (replicate) {
            model->methods->evaluate(checker->workspace, QUANTITY_RESPONSE, 0, n_rows, random, y);
        } else {
            vector_copy(n_rows * width, model->observations.y, y);
            impute_censored(model, checker->workspace, random, y);
        }
    }
}

static void calculate(const struct comparison *comparison, const struct checker *checker,
                      size_t draw, double *out)
{
    const struct cases *cases = comparison->cases;
    size_t n_expressions = comparison->result->expressions.count;
    for (size_t g = 0; g < cases->groups.count; g++) {
        const struct inputs *inputs = &comparison->inputs[g];
        struct calculation *calculation = checker->calculations[inputs->twin];
        const size_t *slots = checker->slots + inputs->twin * n_expressions;
        double *row = calculation_row(calculation);
        for (size_t j = 0; j < inputs->names.count; j++)
            row[j] = checker->values[inputs->places[j]];
        calculation_run(calculation);
        for (size_t e = 0; e < n_expressions; e++)
            out[(g * n_expressions + e) * cases->fitted->draws.n_draws + draw] = row[slots[e]];
    }
}

/* Whether the statistics of the data are the same in every draw, and are found for the first alone.
 */
static bool is_fixed(const struct comparison *comparison)
{
    return !comparison->n_variables && !comparison->uses_means &&
           !comparison->model->observations.above;
}

static void compare_draws(void *context, size_t job, size_t worker)
{
    struct comparison *comparison = context;
    const struct checker *checker = &comparison->checkers[worker];
    const struct fitted_draws *fitted = comparison->cases->fitted;
    const struct model *model = comparison->model;
    size_t end = MIN((job + 1) * DRAWS_A_JOB, fitted->draws.n_draws),
           width = model->variables.count;
    for (size_t draw = job * DRAWS_A_JOB; draw < end; draw++) {
        struct random random = fitted_draws_load(fitted, checker->workspace, draw, 0);
        vector_copy(width, fitted->rows + draw * width, checker->values);
        if (comparison->uses_means)
            model->methods->evaluate(checker->workspace, QUANTITY_MEAN, 0,
                                     model->observations.n_rows, &random, checker->values + width);
        if (!draw || !is_fixed(comparison)) {
            set_responses(comparison, checker, false, &random);
            calculate(comparison, checker, draw, comparison->result->observed);
        }
        if (comparison->result->replicated) {
            set_responses(comparison, checker, true, &random);
            calculate(comparison, checker, draw, comparison->result->replicated);
        }
    }
    progress_advance(&comparison->progress, 1);
}

bool discrepancies_find(struct arena *arena, const struct cases *cases, bool replicate,
                        struct discrepancies *result, struct status *status)
{
    const struct fitted_draws *fitted = cases->fitted;
    size_t n_draws = fitted->draws.n_draws, n_jobs = (n_draws + DRAWS_A_JOB - 1) / DRAWS_A_JOB;
    size_t n_values = cases->groups.count * result->expressions.count * n_draws;
    if (n_values > MOST_VALUES)
        return FAIL(status,
                    "groups times statistics times draws are limited to %d\nuse fewer of one",
                    MOST_VALUES);
    size_t n_workers = parallel_workers(n_jobs, fitted->threads);
    struct comparison comparison = {arena,
                                    cases,
                                    fitted->model,
                                    result,
                                    index_new(arena),
                                    .inputs = NEW(arena, struct inputs, cases->groups.count),
                                    .checkers = NEW(arena, struct checker, n_workers)};
    choose_names(&comparison);
    for (size_t g = 0; g < cases->groups.count; g++)
        comparison.inputs[g] = find_inputs(&comparison, g);
    find_twins(&comparison);
    for (size_t i = 0; i < n_workers; i++)
        if (!checker_start(&comparison, &comparison.checkers[i], status))
            return false;
    result->observed = NEW(arena, double, n_values);
    result->replicated = replicate ? NEW(arena, double, n_values) : NULL;
    progress_start(&comparison.progress, "checking", n_jobs, status);
    parallel_for(n_jobs, n_workers, compare_draws, &comparison);
    progress_finish(&comparison.progress);
    for (size_t i = 0; is_fixed(&comparison) && i < n_values; i += n_draws)
        vector_fill(n_draws, result->observed[i], result->observed + i);
    return true;
}
