#include "model/regression/states.h"

#include "model/regression/autoregression.h"
#include "num/vector.h"

enum { MOST_ROWS = 20000 };

struct states {
    struct state_space space; /* first, so that it can be cast to this */
    const struct regression *regression;
    const struct term *term;
    const struct autoregression *ar; /* or NULL for a walk */
    const struct time_term *walk;
    double first_gap;             /* of a walk */
    size_t *ages;                 /* of each time: how many come before it in its series */
    size_t *first_row, *next_row; /* each time's rows, as a list that ends with NONE */
    struct likelihood repeated;   /* BLOCK copies of each row: one for each particle */
};

struct states_work {
    const struct states *states;
    struct plan_state *work;
    double *gradient;
    double *predictors;       /* without the states: all the rows for each operand */
    struct operand *operands; /* like the workspace's, but without partials */
    struct filters predictor; /* the multiples of the lags, for each number of them */
    double sds[AR_MOST_ORDER + 1];
};

static void *states_work_new(const struct state_space *space, struct arena *arena)
{
    const struct states *states = (const struct states *)space;
    const struct regression *regression = states->regression;
    size_t n_operands = regression->graph.n_operands;
    struct states_work *own = NEW(arena, struct states_work, 1);
    own->states = states;
    own->gradient = arena_vector(arena, regression->model.target.dimension);
    own->work = plan_state_new(arena, &regression->plan);
    own->predictors = arena_vector(arena, n_operands * regression->design->n_rows);
    own->operands = COPY(arena, struct operand, own->work->state.operands, n_operands);
    for (size_t k = 0; k < n_operands; k++)
        own->operands[k].partials = NULL;
    return own;
}

/* A series starts from its stationary law, so its first values are predicted from fewer lags, and
 * less well (Durbin 1960). */
static void set_predictors(struct states_work *own)
{
    struct ar_process process = autoregression_process(own->states->ar, own->work->state.values);
    filters_find(&own->predictor, process.order, process.pacf);
    own->sds[process.order] = process.sd;
    for (size_t m = process.order; m; m--) {
        vector_scale(m + 1, -1, own->predictor.of_order[m]);
        own->sds[m - 1] = own->sds[m] / sqrt(1 - pow(process.pacf[m - 1], 2));
    }
}

/* The plain form's states are standard normal scores, whose prior is the same for any parameters.
 */
static double condition(void *workspace, const double *x)
{
    struct states_work *own = workspace;
    struct plan_state *work = own->work;
    const struct regression *regression = regression_of(work->state.graph);
    size_t n = regression->design->n_rows;
    double log_prior = plan_batch_density(work, NO_ROWS, x, own->gradient);
    vector_fill(own->states->space.n_times, 0, work->state.values + own->states->term->first);
    rows_start(&work->state);
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(&work->state, first, MIN(BLOCK, n - first));
        for (size_t k = 0; k < regression->graph.n_operands; k++)
            vector_copy(MIN(BLOCK, n - first), work->state.predictors + k * BLOCK,
                        own->predictors + k * n + first);
    }
    if (own->states->ar)
        set_predictors(own);
    return log_prior;
}

static struct innovation innovation(void *workspace, size_t time)
{
    static const double one = 1;
    const struct states_work *own = workspace;
    const struct states *states = own->states;
    size_t n_lags = MIN(states->ages[time], states->ar ? states->ar->order : 1);
    if (states->ar)
        return (struct innovation){n_lags, own->predictor.of_order[n_lags] + 1, own->sds[n_lags]};
    double gap = n_lags ? states->walk->gaps[time] : states->first_gap;
    return (struct innovation){n_lags, &one,
                               own->work->state.values[states->term->first_hyper] * sqrt(gap)};
}

static void observe(void *workspace, size_t time, size_t count, const double *values, double *sums)
{
    struct states_work *own = workspace;
    const struct states *states = own->states;
    const struct likelihood *original = &states->regression->graph.likelihood;
    double *predictors = own->work->state.predictors, pointwise[BLOCK];
    for (size_t row = states->first_row[time]; row != NONE; row = states->next_row[row]) {
        for (size_t k = 0; k < states->regression->graph.n_operands; k++)
            if (own->operands[k].per_row)
                vector_fill(count, own->predictors[k * original->n_rows + row],
                            predictors + k * BLOCK);
        vector_axpy(count, 1, values, predictors + states->term->operand * BLOCK);
        likelihood_evaluate(&states->repeated, row * BLOCK, count, own->operands, pointwise);
        double weight = original->weights ? original->weights[row] : 1;
        for (size_t i = 0; weight > 0 && i < count; i++)
            sums[i] += isnan(pointwise[i]) ? -INFINITY : weight * pointwise[i];
    }
}

static void report(void *workspace, const double *path, double *row)
{
    const struct states_work *own = workspace;
    vector_copy(own->states->space.n_times, path,
                own->work->state.values + own->states->term->first);
    graph_report(&own->work->state, row);
}

static const struct term *find_series(const struct model *model, struct status *status)
{
    const struct regression *regression = (const struct regression *)model;
    const struct term *found = NULL;
    size_t count = 0;
    for (size_t t = 0; model->plan && t < model->plan->graph->n_terms; t++) {
        const struct term *term = &model->plan->graph->terms[t];
        if (term->is_series) {
            found = term;
            count++;
        }
    }
    if (count != 1)
        status_set(status, STATUS_FAILED,
                   "the particle filter needs a formula with one latent rw() or ar() term, not "
                   "%zu\nGaussian ar() residuals need no filter: use -m nuts",
                   count);
    else if (regression->design->n_rows > MOST_ROWS)
        status_set(status, STATUS_FAILED, "the particle filter is limited to %d rows\nuse -m nuts",
                   MOST_ROWS);
    else
        return found;
    return NULL;
}

static void lay_times(struct arena *arena, struct states *states)
{
    const struct term *term = states->term;
    const size_t *starts = states->ar ? states->ar->starts : states->walk->starts;
    size_t n_rows = states->regression->design->n_rows;
    states->ages = NEW(arena, size_t, term->n_levels);
    states->first_row = NEW(arena, size_t, term->n_levels);
    states->next_row = NEW(arena, size_t, n_rows);
    for (size_t time = 0; time < term->n_levels; time++) {
        while (starts[1] <= time)
            starts++;
        states->ages[time] = time - *starts;
        states->first_row[time] = NONE;
    }
    for (size_t row = 0; row < n_rows; row++) {
        states->next_row[row] = states->first_row[term->level[row]];
        states->first_row[term->level[row]] = row;
    }
}

const struct state_space *regression_state_space(struct arena *arena, const struct model *model,
                                                 struct status *status)
{
    const struct regression *regression = (const struct regression *)model;
    const struct term *term = find_series(model, status);
    if (!term)
        return NULL;
    bool *is_state = NEW(arena, bool, model->target.dimension);
    for (size_t item = 0; item < latent_gaussian_dimension(regression->plan.latent); item++) {
        size_t value = latent_gaussian_value(regression->plan.latent, item);
        is_state[regression->plan.n_scalars + item] =
            value >= term->first && value < term->first + term->n_levels;
    }
    const struct autoregression *ar = term_autoregression(term);
    const struct time_term *walk = ar ? NULL : term->detail;
    struct states *states = NEW(arena, struct states, 1);
    *states =
        (struct states){{term->n_levels, model->target.dimension, is_state, states_work_new,
                         condition, innovation, observe, report},
                        regression,
                        term,
                        ar,
                        walk,
                        ar ? 0 : walk_mean_gap(walk),
                        .repeated = likelihood_repeat(arena, &regression->graph.likelihood, BLOCK)};
    lay_times(arena, states);
    return &states->space;
}
