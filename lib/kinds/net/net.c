/* Puts a network together from its formula, its settings and its priors. */
#include "kinds/net/net.h"

#include "kinds/net/residual.h"
#include "model/formulas.h"
#include "model/priors.h"
#include "model/responses.h"
#include "num/vector.h"

enum {
    MOST_WEIGHTS = 2000000,
    USUAL_VALUES = 1 << 20, /* in a stream: about 10 MB */
    FEWEST_DRAWS = 100,
    MOST_DRAWS = 1000
};

struct assembly {
    struct arena *arena;
    const struct model_request *request;
    struct net *net;
    struct formulas formulas;
    const struct design *design;
    struct priors *priors;
    struct status *status;
};

static bool check_formulas(const struct assembly *b)
{
    enum response response = b->net->likelihood.family->response;
    const struct predictor *predictors = b->design->predictors;
    if (response == RESPONSE_ORDINAL)
        return FAIL(b->status, "a network has no ordinal family\nuse -f categorical");
    if (b->net->likelihood.n_knots)
        return FAIL(b->status, "a network has no baseline hazard\nuse -f weibull");
    const double *weights = b->net->likelihood.weights;
    if (!b->request->stored && weights && !(vector_sum(b->design->n_rows, weights) > 0))
        return FAIL(b->status, "every row has a weight of zero");
    if (response == RESPONSE_REALS)
        return FAIL(b->status, "a network has one real response\nfit one for each");
    for (size_t f = 0; f < b->formulas.count; f++) {
        const struct predictor *p = &predictors[f];
        const struct node *right = b->formulas.items[f].right;
        if (!predictor_is_plain(p) || !p->has_intercept)
            return FAIL_AT(right, b->status,
                           "a network takes plain inputs, and always has an intercept\n"
                           "list them, as in y ~ x + log(z) + factor(g)");
        if (!p->n_columns)
            return FAIL_AT(right, b->status, "a network needs an input, as in y ~ x");
        if (f && !text_equal(node_text(b->arena, right),
                             node_text(b->arena, b->formulas.items[0].right)))
            return FAIL_AT(right, b->status,
                           "this is a second output of the same network\nrepeat the first inputs");
    }
    return true;
}

/* Constants from the data: a stored fit's, or else those in `values`. They are recorded. */
static bool settle(const struct assembly *b, const char *key, size_t count, double *values)
{
    if (b->request->stored &&
        !header_get_numbers(b->request->stored, key, count, values, b->status))
        return false;
    header_add_numbers(&b->net->model.description, key, count, values);
    return true;
}

/* Where each row of the design goes. */
static size_t *place_rows(struct arena *arena, size_t n_rows, bool shuffle)
{
    size_t *places = NEW(arena, size_t, n_rows);
    struct random random = random_stream(0, 0);
    if (shuffle)
        random_order(&random, n_rows, places);
    for (size_t i = 0; !shuffle && i < n_rows; i++)
        places[i] = i;
    return places;
}

/* The sd, without overflow or underflow. That of a constant column is its size. */
static double spread_about(size_t n, const double *x, double mean)
{
    double reach = 0, squares = 0;
    for (size_t i = 0; i < n; i++)
        reach = MAX(reach, fabs(x[i] - mean));
    if (reach <= 1e-14 * fabs(mean))
        return mean ? fabs(mean) : 1;
    for (size_t i = 0; i < n; i++)
        squares += pow((x[i] - mean) / reach, 2);
    return reach * sqrt(squares / ((double)n - 1));
}

static bool add_inputs(const struct assembly *b)
{
    struct net *net = b->net;
    const struct predictor *predictor = b->design->predictors;
    size_t n = b->design->n_rows, p = predictor->n_columns;
    double *centres = NEW(b->arena, double, p), *scales = NEW(b->arena, double, p);
    for (size_t j = 0; !b->request->stored && j < p; j++) {
        centres[j] = vector_mean(n, predictor->columns[j].values);
        scales[j] = spread_about(n, predictor->columns[j].values, centres[j]);
    }
    if (!settle(b, "design-centres", p, centres) || !settle(b, "design-scales", p, scales))
        return false;

    bool fitting = b->request->plan != PLAN_NONE;
    const size_t *places = place_rows(b->arena, n, fitting);
    float *inputs = NEW(b->arena, float, n *p);
    double *offset = predictor->offset ? NEW(b->arena, double, n) : NULL;
    for (size_t j = 0; j < p; j++)
        for (size_t i = 0; i < n; i++)
            inputs[j * n + places[i]] =
                (float)((predictor->columns[j].values[i] - centres[j]) / scales[j]);
    for (size_t i = 0; offset && i < n; i++)
        offset[places[i]] = predictor->offset[i];
    if (fitting)
        net->likelihood = likelihood_merge(b->arena, &net->likelihood, places, n);
    net->inputs = inputs;
    net->offset = offset;
    net->layers.widths[0] = p;
    return true;
}

static bool add_hyper(const struct assembly *b, const char *const *names, const char *fallback,
                      struct interval support, double guess)
{
    struct net *net = b->net;
    struct net_hyper *hyper = &net->hypers[net->n_hypers++];
    const struct prior *prior = priors_choose(b->priors, names, fallback, b->status);
    if (!prior || !scalar_prior_new(&hyper->prior, prior, names[0], support, b->status))
        return false;
    if (!scalar_prior_is_proper(&hyper->prior))
        return FAIL_AT(prior->statement, b->status, "%s needs a proper prior", names[0]);
    struct interval range = hyper->prior.range;
    bool plausible = guess > range.lower && guess < range.upper &&
                     fabs(guess - hyper->prior.median) < 3 * hyper->prior.spread;
    hyper->origin = unconstrain(plausible ? guess : hyper->prior.median, range.lower, range.upper);
    hyper->statement = (size_t)priors_position(b->priors, prior->statement);
    hyper->coordinate = hyper->prior.kind == PRIOR_CONSTANT ? NOWHERE : net->n_free++;
    strings_add(b->arena, &net->model.variables, names[0]);
    return true;
}

static bool add_scalar(const struct assembly *b, const struct family_parameter *parameter,
                       struct net_operand *operand)
{
    double guess = link_invert(parameter->link, operand->location);
    operand->output = NOWHERE;
    operand->hyper = b->net->n_scalars++;
    const char *usual = parameter->prior ? parameter->prior : default_exponential(b->arena, guess);
    if (parameter->response_scale) {
        b->net->sigma = operand->hyper;
        /* Such rows would take it to 0. It stays where a prior worth one row would leave it. */
        guess /= b->net->constant ? sqrt((double)b->design->n_rows) : 1;
    }
    return add_hyper(b, NAMES(parameter->name), usual, parameter_range(parameter), guess);
}

/* A location and a scale for each operand, from the response alone. */
static const struct guess *guess_operands(const struct assembly *b)
{
    const struct net *net = b->net;
    struct guess *guesses = NEW(b->arena, struct guess, net->n_operands);
    size_t n = net->likelihood.n_rows;
    if (!b->request->stored) {
        likelihood_guess(&net->likelihood, guesses);
        for (size_t k = 0; net->offset && k < net->n_means; k++)
            guesses[k].location -= vector_mean(n, net->offset);
    }
    return settle(b, "design-outputs", 2 * net->n_operands, (double *)guesses) ? guesses : NULL;
}

static bool is_constant(const struct observations *seen)
{
    for (size_t i = 0; i < seen->n_rows; i++)
        if (seen->y[i] != *seen->y)
            return false;
    return seen->names.count == 1;
}

static bool add_operands(const struct assembly *b)
{
    struct net *net = b->net;
    const struct family *family = net->likelihood.family;
    net->n_operands = likelihood_n_operands(&net->likelihood);
    net->n_means = likelihood_parameter_size(&net->likelihood, 0);
    net->constant = b->request->plan != PLAN_NONE && is_constant(&net->model.observations);
    net->contrasts = family->parameters[0].size == SIZE_ALL_BUT_ONE;
    net->operands = NEW(b->arena, struct net_operand, net->n_operands);
    const struct guess *guesses = guess_operands(b);
    size_t n_outputs = net->contrasts;
    for (size_t p = 0, k = 0; guesses && p < family->n_parameters; p++) {
        if (b->formulas.of_parameter[p] && !likelihood_parameter_size(&net->likelihood, p))
            return FAIL(b->status, "with se() there is no sigma\nwrite se(..., sigma = TRUE)");
        for (size_t j = 0; j < likelihood_parameter_size(&net->likelihood, p); j++, k++) {
            net->operands[k] =
                (struct net_operand){NOWHERE, n_outputs, guesses[k].location, guesses[k].scale};
            if (!p || b->formulas.of_parameter[p])
                n_outputs++;
            else if (!add_scalar(b, &family->parameters[p], &net->operands[k]))
                return false;
        }
    }
    net->layers.widths[net->layers.count] = n_outputs;
    return guesses;
}

static bool add_scales(const struct assembly *b)
{
    for (size_t l = 0; l < b->net->layers.count; l++)
        if (!add_hyper(b, NAMES(text_format(b->arena, "scale[%zu]", l + 1), "scale"),
                       "lognormal(0.5, 1)", (struct interval){0, INFINITY}, NAN))
            return false;
    return true;
}

/* A unit's sum has the same prior whatever the width below it (Neal 1996, section 2.1). A rectifier
 * halves the mean square, which the next weights make up (He and others 2015). */
static bool add_weights(const struct assembly *b)
{
    struct net *net = b->net;
    struct layers *layers = &net->layers;
    for (size_t l = 0; l < layers->count; l++)
        layers->starts[l + 1] = layers->starts[l] + (layers->widths[l] + 1) * layers->widths[l + 1];
    size_t n = net->n_weights = layers->starts[layers->count];
    if (n > MOST_WEIGHTS)
        return FAIL(b->status,
                    "the network would have %zu weights, but the limit is %d\n"
                    "use narrower layers or fewer inputs",
                    n, MOST_WEIGHTS);
    double *units = arena_vector(b->arena, n);
    for (size_t l = 0; l < layers->count; l++) {
        size_t n_in = layers->widths[l];
        double gain = l && layers->activation == ACTIVATION_RELU ? 2 : 1;
        for (size_t i = layers->starts[l]; i < layers->starts[l + 1]; i += n_in + 1) {
            vector_fill(n_in, sqrt(gain / (double)n_in), units + i);
            units[i + n_in] = 1;
        }
    }
    net->units = units;
    for (size_t i = 0; i < (net->settings.method == NET_LAPLACE ? 2 * n : n); i++)
        strings_add(b->arena, &net->model.variables,
                    text_format(b->arena, "%s__[%zu]", i < n ? "weight" : "shift", i % n + 1));
    return true;
}

/* A stream that has none keeps to its networks. */
static bool add_residual(const struct assembly *b)
{
    struct net *net = b->net;
    const struct header *stored = b->request->stored;
    bool fitting = b->request->plan != PLAN_NONE;
    if (net->settings.method != NET_ENSEMBLE ||
        !(stored ? !!header_get(stored, RESIDUAL_KEY) : fitting))
        return true;
    net->seed = net->model.variables.count;
    strings_add(b->arena, &net->model.variables, "residual__");
    return fitting || residual_recall(b->arena, net, stored, b->status);
}

struct model *net_new(struct arena *arena, const struct model_request *request,
                      struct status *status)
{
    struct net *net = NEW(arena, struct net, 1);
    struct model *model = &net->model;
    *net = (struct net){.model.description.arena = arena, .sigma = NOWHERE, .seed = NOWHERE};
    struct assembly b = {arena, request, net, .status = status};
    if (!net_settings_read(arena, request, &net->settings, status) ||
        !formulas_sort(arena, request, &b.formulas, &model->description, status))
        return NULL;
    net->layers = net->settings.layers;
    if (!(b.design = formulas_design(arena, &b.formulas, request, status)) ||
        !formulas_likelihood(arena, &b.formulas, b.design, request->predicting, &net->likelihood,
                             &model->observations, status) ||
        !check_formulas(&b) ||
        !(b.priors = formulas_priors(arena, request, &model->description, status)) ||
        !add_inputs(&b) || !add_operands(&b) || !add_scales(&b) || !add_weights(&b) ||
        !add_residual(&b) || !priors_all_used(b.priors, status) ||
        !formulas_finish(arena, request, b.design, model, status))
        return NULL;

    struct model_methods *methods = COPY(arena, struct model_methods, &net_methods, 1);
    methods->sample = net->settings.method == NET_NUTS ? NULL : net_sample;
    model->methods = methods;
    model->n_main = net->n_hypers;
    model->n_responses = b.design->n_rows * likelihood_n_columns(&net->likelihood);
    model->priors = priors_texts(b.priors);
    net_start_target(arena, net);
    return model;
}

size_t net_n_draws(const struct model *model, size_t n_chains)
{
    const struct net *net = (const struct net *)model;
    size_t total = MIN(MAX(USUAL_VALUES / model->variables.count, FEWEST_DRAWS), MOST_DRAWS);
    return net->settings.draws ? (size_t)net->settings.draws : (total + n_chains - 1) / n_chains;
}
