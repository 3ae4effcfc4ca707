#include "bdadecide/states.h"

#include "base/hash.h"
#include "io/number.h"
#include "io/table.h"
#include "num/vector.h"

#include <string.h>

static bool take_table(struct arena *arena, const struct table *table, struct states *states,
                       struct status *status)
{
    size_t n_states = states->choice.n_scenarios = table->names.count - 1;
    struct labels actions;
    if (n_states < 2)
        return FAIL(status,
                    "%s: expected a column of actions, then one for each of two or more "
                    "states",
                    table->name);
    if (!table_labels(arena, table, 0, &actions, status))
        return false;
    double *losses = NEW(arena, double, table->n_rows *n_states);
    for (size_t j = 0; j < n_states; j++) {
        const double *column = table_numbers(arena, table, j + 1, status);
        if (!column)
            return false;
        strings_add(arena, &states->names, text_format(arena, "%s", table->names.items[j + 1]));
        for (size_t i = 0; i < table->n_rows; i++)
            losses[i * n_states + j] = column[i];
    }
    for (size_t i = 0; i < table->n_rows; i++) {
        if (actions.codes[i] == LABEL_MISSING)
            return FAIL(status, "%s: the action has no name", table_where(arena, table, i));
        if (!choice_add(arena, &states->choice, actions.levels.items[actions.codes[i]],
                        losses + i * n_states, status)) {
            status_prefix(status, "%s", table_where(arena, table, i));
            return false;
        }
    }
    return true;
}

bool states_read(struct arena *arena, const char *path, struct states *states,
                 struct status *status)
{
    struct table *table = table_read(path, NULL, status);
    bool done = table && take_table(arena, table, states, status);
    table_free(table);
    return done;
}

/* Check `count` probabilities, and make them one for each state. */
static bool complete(size_t count, size_t n_states, double *chances, struct status *status)
{
    const double rounding = 1e-3;
    if (count != n_states && !(count == 1 && n_states == 2))
        return FAIL(status, "there are losses for %zu states, but probabilities for %zu", n_states,
                    MAX(count, 2));
    for (size_t j = 0; j < count; j++)
        if (chances[j] < 0 || chances[j] > 1)
            return FAIL(status, "%g is not a probability, from 0 to 1", chances[j]);
    if (count == 1) {
        chances[1] = chances[0];
        chances[0] = 1 - chances[1];
    }
    double total = vector_sum(n_states, chances);
    vector_scale(n_states, 1 / total, chances);
    return !(fabs(total - 1) > rounding) ||
           FAIL(status, "the probabilities add up to %g, not 1", total);
}

bool states_scenarios(struct arena *arena, const struct states *states, struct points given,
                      struct scenarios *scenarios, struct status *status)
{
    double *chances = NEW(arena, double, given.count + 1);
    vector_copy(given.count, given.values, chances);
    if (!complete(given.count, states->choice.n_scenarios, chances, status)) {
        status->code = STATUS_USAGE;
        return false;
    }
    *scenarios = scenarios_from_chances(arena, states->choice.n_scenarios, chances);
    return true;
}

/* Probabilities by row and by state, or of one of two states alone. */
struct forecasts {
    size_t n_rows, width;
    double *numbers, *chances;
    const char *event; /* the name that the input gives to such a lone state */
};

struct wanted {
    const struct strings *states, *columns;
    bool transformed; /* bdapredict has marked the table as one of links or log likelihoods */
};

static bool is_mean(const char *name)
{
    return text_starts(name, "mu[") && name[draws_stem_length(name)];
}

static bool is_wanted(void *context, const char *name)
{
    struct wanted *wanted = context;
    wanted->transformed |= text_equal(name, "prediction_type");
    return text_equal(name, "row") || text_equal(name, "mean") || is_mean(name) ||
           strings_find(wanted->states, name) >= 0 || strings_find(wanted->columns, name) >= 0;
}

static bool from_columns(const struct scenarios *input, const struct strings *columns,
                         struct forecasts *out, struct status *status)
{
    const struct draws *table = &input->draws;
    const double *numbers = draws_find(table, "row");
    if (header_get(&table->header, "target") || header_get(&table->header, "prediction"))
        return FAIL(status,
                    "%s: these draws have no mu[ROW]\n"
                    "pass a fit through bdapredict --type mean",
                    table->name);
    *out = (struct forecasts){input->count, columns->count, NEW(input->arena, double, input->count),
                              NEW(input->arena, double, input->count * columns->count),
                              columns->items[0]};
    for (size_t j = 0; j < columns->count; j++) {
        const double *column = draws_find(table, columns->items[j]);
        if (!column)
            return FAIL(status,
                        "%s: there is no column '%s' of probabilities\n"
                        "name the right ones with --column",
                        table->name, columns->items[j]);
        for (size_t i = 0; i < input->count; i++)
            out->chances[i * out->width + j] = column[i];
    }
    struct index *seen = index_new(input->arena);
    for (size_t i = 0; i < input->count; i++) {
        out->numbers[i] = numbers ? numbers[i] : i + 1;
        if (index_add(seen, &out->numbers[i], sizeof(double)) != i)
            return FAIL(status,
                        "%s: row %g comes twice\nfor several categories, pipe in the draws "
                        "of bdapredict --type mean",
                        table->name, out->numbers[i]);
    }
    return true;
}

/* The mean of each mu[ROW] or mu[ROW,LABEL]. Labels are matched to named states, else kept in
 * order. */
static bool from_draws(const struct scenarios *input, const struct strings *states,
                       struct forecasts *out, struct status *status)
{
    const struct draws *draws = &input->draws;
    struct index *rows = index_new(input->arena), *labels = index_new(input->arena);
    size_t *places = NEW(input->arena, size_t, 2 * draws->names.count);
    bool labelled = false;
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *row = draws->names.items[j] + strlen("mu["), *label = row + strcspn(row, ",]");
        places[2 * j] = index_add(rows, row, (size_t)(label - row));
        label =
            text_copy(input->arena, label + (*label == ','), *label == ',' ? strlen(label) - 2 : 0);
        places[2 * j + 1] = index_add(labels, label, strlen(label));
        ptrdiff_t state = strings_find(states, label);
        labelled |= *label != '\0';
        if (*label && states->count && state < 0)
            return FAIL(status, "the loss table has no column for the category '%s'", label);
        if (*label && states->count)
            places[2 * j + 1] = (size_t)state;
    }
    size_t n_rows = index_count(rows), width = index_count(labels);
    if (n_rows * width != draws->names.count ||
        (labelled && (width < MAX(states->count, 2) || index_find(labels, "", 0) >= 0)))
        return FAIL(status, "%s: each row needs a probability for every state", draws->name);
    struct strings order = {0};
    for (size_t j = 0; j < width; j++)
        strings_add(input->arena, &order, index_key(labels, j));
    if (width > 1 && !states->count)
        note(status, "the states are taken to be %s, in that order",
             strings_join(input->arena, &order, ", ", width));
    struct strings categories =
        header_parse_labels(input->arena, header_get(&draws->header, "categories"));
    *out = (struct forecasts){n_rows, width, NEW(input->arena, double, n_rows),
                              NEW(input->arena, double, draws->names.count),
                              categories.count == 2 ? categories.items[1] : "1"};
    for (size_t j = 0; j < draws->names.count; j++)
        out->chances[places[2 * j] * width + places[2 * j + 1]] =
            vector_dot(input->count, input->weights, draws->values + j * input->count);
    for (size_t i = 0; i < n_rows; i++)
        if (!number_parse(index_key(rows, i), &out->numbers[i]))
            return FAIL(status, "%s: in mu[%s], expected the number of a row", draws->name,
                        index_key(rows, i));
    return true;
}

static bool read_forecasts(struct arena *arena, const struct states *states,
                           const struct strings *paths, const struct strings *columns, bool partial,
                           struct forecasts *out, struct status *status)
{
    struct wanted wanted = {&states->names, .columns = columns};
    struct scenarios input;
    if (!scenarios_read(arena, paths,
                        &(struct draws_options){partial, is_wanted, .context = &wanted}, &input,
                        status))
        return false;
    if (wanted.transformed)
        return FAIL(status, "%s: these predictions are not probabilities\npredict with --type mean",
                    input.draws.name);
    const struct strings *names = &input.draws.names, mean = {1, (const char *[]){"mean"}};
    size_t n_predicted = 0;
    for (size_t j = 0; j < names->count; j++)
        n_predicted += is_mean(names->items[j]);
    if (columns->count)
        return from_columns(&input, columns, out, status);
    if (n_predicted && n_predicted == names->count)
        return from_draws(&input, &states->names, out, status);
    bool named = states->names.count && draws_find(&input.draws, states->names.items[0]);
    return from_columns(&input, named ? &states->names : &mean, out, status);
}

bool states_by_row(const struct states *states, const struct strings *paths,
                   const struct strings *columns, bool partial, struct report *report,
                   struct status *status)
{
    const struct choice *choice = &states->choice;
    struct forecasts forecasts;
    if (!read_forecasts(report->arena, states, paths, columns, partial, &forecasts, status))
        return false;
    bool binary = choice->n_scenarios == 2, lone = binary && forecasts.width == 1;
    ptrdiff_t event = lone ? strings_find(&states->names, forecasts.event) : -1;
    if (lone && states->names.count && event < 0)
        note(status, "the probabilities are taken to be those of '%s'", states->names.items[1]);
    const char *names = text_format(report->arena, "row,action,%s%s", sense_column(choice->sense),
                                    binary ? ",probability" : "");
    report->names = text_split(report->arena, names, ',');
    double *chances = NEW(report->arena, double, forecasts.width + 1), utility;
    for (size_t i = 0; i < forecasts.n_rows; i++) {
        vector_copy(forecasts.width, forecasts.chances + i * forecasts.width, chances);
        if (!complete(forecasts.width, choice->n_scenarios, chances, status)) {
            status_prefix(status, "row %.15g", forecasts.numbers[i]);
            return false;
        }
        if (event == 0)
            vector_copy(2, (double[]){chances[1], chances[0]}, chances);
        size_t best = choice_best(choice, chances, &utility);
        report_number(report, forecasts.numbers[i]);
        report_text(report, isnan(utility) ? NULL : choice->actions.items[best]);
        report_number(report, choice->sense * utility);
        if (binary)
            report_number(report, chances[1]);
    }
    return true;
}
