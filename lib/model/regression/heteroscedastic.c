#include "model/regression/heteroscedastic.h"

#include "num/vector.h"

enum { MEAN, SIGMA }; /* operands */

/* Each pair of a row's coefficients has an entry. */
static const double MOST_ENTRIES_IN_A_ROW = 30, FREE_ENTRIES = 1e6;

/* The slots only shape the latent Gaussian, and add nothing to the density. */
static double row_precisions(const struct term *own, const double *values, double *slots)
{
    const struct graph *graph = own->detail;
    const double *offset = graph->operands[SIGMA].offset;
    for (size_t row = 0; row < own->n_slots; row++)
        slots[row] = offset ? offset[row] : 0;
    EACH_TERM(term, graph)
        for (size_t e = 0; term->operand == SIGMA && e < term->width; e++)
            for (size_t row = 0; row < own->n_slots; row++)
                slots[row] += values[term->first + e] * term_column(term, e, row);
    for (size_t row = 0; row < own->n_slots; row++)
        slots[row] = exp(-2 * slots[row]);
    return 0;
}

static void row_precisions_backward(const struct term *own, const double *values,
                                    const double *slots, const double *slot_partials,
                                    double *partials)
{
    (void)values;
    const struct graph *graph = own->detail;
    EACH_TERM(term, graph) {
        for (size_t e = 0; term->operand == SIGMA && e < term->width; e++) {
            double sum = 0;
            for (size_t row = 0; row < own->n_slots; row++)
                sum += slots[row] * slot_partials[row] * term_column(term, e, row);
            partials[term->first + e] -= 2 * sum;
        }
    }
}

static const struct effect noise_effect = {row_precisions, row_precisions_backward, NULL};

bool noise_can_be_followed(const struct regression *regression)
{
    if (!has_normal_rows(&regression->graph) || regression->graph.likelihood.se ||
        !regression->sources[SIGMA].predictor)
        return false;
    double width = 1, n_rows = (double)regression->design->n_rows;
    for (size_t t = 0; t < regression->graph.n_terms; t++) {
        const struct term *term = &regression->graph.terms[t];
        if (term->operand == SIGMA && term->effect)
            return false;
        width += term->operand == MEAN ? (double)term->width : 0;
    }
    return n_rows * width * (width + 1) / 2 <= fmax(MOST_ENTRIES_IN_A_ROW * n_rows, FREE_ENTRIES);
}

/* Their priors stay with their forms. */
static void give_by_hypers(struct regression *regression, struct term *term)
{
    for (size_t e = 0, value = term->first; e < term->width; e++, value++) {
        struct hyper_request request = {
            "sigma", value, 1, WHOLE_LINE, regression->graph.start[value], .scale = 1};

        const double *column = term->columns[e];
        double spread = column ? column_rms(regression, column, term->centres[e]) : 1;
        add_implied(regression, request)->unit = spread > 0 ? 1 / spread : 1;
    }
    term->given = true;
}

/* A row's error, as a form in the coefficients. Returns its length. */
static size_t spell_error(const struct graph *graph, size_t one, size_t row, double mean,
                          struct summand *items)
{

    double y = graph->likelihood.y[row];
    bool logged = graph->likelihood.family->response == RESPONSE_POSITIVE;
    size_t count = 0;
    items[count++] = (struct summand){one, mean - (logged ? log(y) : y)};
    EACH_TERM(term, graph) {
        size_t first = term->first + (term->level ? term->level[row] * term->width : 0);
        for (size_t e = 0; term->operand == MEAN && e < term->width; e++)
            items[count++] = (struct summand){first + e, term_column(term, e, row)};
    }
    return count;
}

/* The likelihood's precision, in the coefficients less the state's values. */
static void noise_precision(struct arena *arena, struct graph_state *state, struct entries *entries)
{
    const struct graph *graph = state->graph;
    const struct term *own = &graph->terms[graph->n_terms - 1], *one = own - 1;
    const double *weights = graph->likelihood.weights;
    size_t n_rows = graph->likelihood.n_rows;
    struct summand *items = NEW(arena, struct summand, graph->n_values);
    for (size_t row = 0; row < n_rows; row++) {
        if (row % BLOCK == 0)
            rows_predict(state, row, MIN(BLOCK, n_rows - row));
        size_t count = spell_error(graph, one->first, row, state->predictors[row % BLOCK], items);
        for (size_t i = 1; i < count; i++)
            for (size_t j = 0; j <= i; j++)
                entries_add(arena, entries, items[i].value, items[j].value, own->first_slot + row,
                            (weights ? weights[row] : 1) * items[i].weight * items[j].weight);
    }
}

void noise_follow(struct regression *regression)
{
    for (size_t t = 0; t < regression->graph.n_terms; t++)
        if (regression->graph.terms[t].operand == SIGMA && !regression->graph.terms[t].given)
            give_by_hypers(regression, &regression->graph.terms[t]);
    graph_add_one(&regression->graph); /* to multiply the response */
    struct term *own = graph_add_term(&regression->graph, (struct term){.operand = NONE});
    own->detail = &regression->graph;
    graph_set_effect(&regression->graph, own, &noise_effect, 0, regression->design->n_rows, 0);

    regression->graph.likelihood_precision = noise_precision;
}
