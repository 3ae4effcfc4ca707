/* The best action after an outcome comes from weighting the scenarios by its likelihood. It changes
 * at a few outcomes, which are found by bisection between probes. The law's CDF at those then gives
 * each scenario's utility under the whole policy, so that no outcome is simulated. */
#include "bdadecide/evsi.h"

#include "bdadecide/sketch.h"
#include "calc/written.h"
#include "lang/parse.h"
#include "num/sort.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { PROBES = 192, MOST_SIZES = 10000 };

/* Take this action for the outcomes past the stretch before, up to and including `last`. */
struct stretch {
    size_t action;
    double last;
};

/* What it takes to choose after an outcome, in all the scenarios or in a sketch of them. */
struct panel {
    struct choice choice;
    double *log_weights, *arguments[DIST_ARGUMENTS];
};

struct stage {
    const struct choice *choice;
    const struct scenarios *scenarios;
    const struct dist *dist;
    struct loss_formula formulas[DIST_ARGUMENTS];
    double size;
    struct panel all, few;
    struct sketch *sketch; /* or NULL */
    struct interval outcomes;
    double *work, *below, *gains;
    size_t n_stretches;
    struct stretch *stretches;
};

static bool compile(struct stage *stage, const struct evsi *evsi, struct status *status)
{
    struct arena *arena = stage->scenarios->arena;
    if (draws_find(&stage->scenarios->draws, "n"))
        return FAIL(status, "n is the size of the sample, but also a variable\nrename that one");
    const struct node *call =
        parse_expression(arena, evsi->law, &stage->scenarios->draws.names, status);
    if (!call)
        return false;
    if (call->kind != NODE_CALL)
        return FAIL_AT(call, status, "expected a distribution, such as binomial(n, p)");
    if (!(stage->dist = dist_lookup(call->text, status)))
        return false;
    if (call->n_children != stage->dist->n_arguments)
        return dist_check(stage->dist, call->n_children, (double[DIST_ARGUMENTS]){0}, status);
    bool sized = false;
    for (size_t j = 0; j < call->n_children; j++) {
        const struct node *argument = call->children[j];
        if (argument->label)
            return FAIL_AT(argument, status, "expected one number, without a name");
        if (!formula_compile(&stage->formulas[j], stage->scenarios, node_text(arena, argument),
                             &(struct formula_names){"n", .value = &stage->size}, status))
            return false;
        sized |= stage->formulas[j].input != NULL;
    }
    return sized || !evsi->sizes.count ||
           MISUSE(status, "--size has no effect unless the sample's distribution has n");
}

static const double *arguments_of(const struct stage *stage, size_t scenario, double *room)
{
    for (size_t j = 0; j < DIST_ARGUMENTS; j++)
        room[j] = stage->all.arguments[j][scenario];
    return room;
}

static bool set_size(struct stage *stage, double n, struct status *status)
{
    stage->size = n;
    for (size_t j = 0; j < stage->dist->n_arguments; j++) {
        formula_run(&stage->formulas[j], stage->all.arguments[j]);
        if (stage->sketch)
            sketch_gather(stage->sketch, stage->all.arguments[j], stage->few.arguments[j]);
    }
    stage->outcomes = (struct interval){INFINITY, -INFINITY};
    for (size_t i = 0; i < stage->scenarios->count; i++) {
        double room[DIST_ARGUMENTS] = {0};
        arguments_of(stage, i, room);
        if (!dist_check(stage->dist, stage->dist->n_arguments, room, status)) {
            status_prefix(status, "the sample of size %g, in draw %zu", n, i + 1);
            return false;
        }
        struct interval support = dist_support(stage->dist, room);
        stage->outcomes.lower = MIN(stage->outcomes.lower, support.lower);
        stage->outcomes.upper = MAX(stage->outcomes.upper, support.upper);
    }
    return true;
}

/* Leave the weights after an outcome in `work`. False if no scenario can give it. */
static bool update(const struct stage *stage, const struct panel *panel, double outcome)
{
    size_t count = panel->choice.n_scenarios;
    for (size_t first = 0; first < count; first += BLOCK) {
        struct operand operands[DIST_OPERANDS] = {{.values = &outcome}};
        for (size_t j = 0; j < stage->dist->n_arguments; j++)
            operands[j + 1] = (struct operand){.values = panel->arguments[j] + first,
                                               stage->formulas[j].n_sources};
        dist_log_density_block(stage->dist, MIN(BLOCK, count - first), operands, NULL,
                               stage->work + first);
    }
    vector_axpy(count, 1, panel->log_weights, stage->work);
    return isfinite(weights_from_logs(count, stage->work, stage->work));
}

/* Whether an action leads every other in the sketch by five standard errors. */
static bool leads_clearly(const struct choice *few, const double *weights, size_t action)
{
    for (size_t rival = 0; rival < few->actions.count; rival++) {
        double leads[SKETCH_SIZE];
        vector_add_scaled(SKETCH_SIZE, few->utilities[action], -1, few->utilities[rival], leads);
        vector_multiply(SKETCH_SIZE, weights, leads, leads);
        if (rival != action &&
            !(vector_sum(SKETCH_SIZE, leads) > 5 * sqrt(vector_dot(SKETCH_SIZE, leads, leads))))
            return false;
    }
    return true;
}

/* `otherwise` if no scenario can give this outcome. */
static size_t action_after(const struct stage *stage, double outcome, size_t otherwise)
{
    double utility;
    if (stage->sketch && update(stage, &stage->few, outcome)) {
        size_t action = choice_best(&stage->few.choice, stage->work, &utility);
        if (leads_clearly(&stage->few.choice, stage->work, action))
            return action;
    }
    return update(stage, &stage->all, outcome) ? choice_best(stage->choice, stage->work, &utility)
                                               : otherwise;
}

/* Add the stretches that end between two outcomes, whose actions are known. */
static void split(struct stage *stage, struct stretch low, struct stretch high, int depth)
{
    enum { MOST_DEPTH = 30 };
    if (low.action == high.action)
        return;
    double middle = low.last / 2 + high.last / 2;
    if (stage->dist->discrete)
        middle = floor(middle);
    if (middle <= low.last || middle >= high.last ||
        (depth == MOST_DEPTH && !stage->dist->discrete)) {
        *PUSH(stage->scenarios->arena, stage->stretches, stage->n_stretches) = low;
        return;
    }
    struct stretch between = {action_after(stage, middle, low.action), middle};
    split(stage, low, between, depth + 1);
    split(stage, between, high, depth + 1);
}

/* Outcomes spread evenly over the predictive distribution, and some far into its tails. */
static size_t place_probes(const struct stage *stage, double *probes)
{
    const double golden = 0.6180339887498949, log_far = -20;
    double reached = 0, room[DIST_ARGUMENTS] = {0};
    size_t count = 0, n_inner = 0;
    probes[count++] = INFINITY;
    probes[count++] = -INFINITY;
    for (size_t i = 0; i < stage->scenarios->count; i++)
        for (reached += stage->scenarios->weights[i];
             n_inner < PROBES && n_inner + 0.5 < reached * PROBES; n_inner++) {
            const double *arguments = arguments_of(stage, i, room);
            double p = fmod((n_inner + 1) * golden, 1);
            probes[0] = fmin(probes[0], dist_quantile(stage->dist, log_far, arguments, TAIL_LOWER));
            probes[1] = fmax(probes[1], dist_quantile(stage->dist, log_far, arguments, TAIL_UPPER));
            probes[count++] = dist_quantile(stage->dist, log(p), arguments, TAIL_LOWER);
        }
    sort_doubles(count, probes);
    return count;
}

static void find_policy(struct stage *stage, size_t usual)
{
    double probes[PROBES + 2];
    size_t count = place_probes(stage, probes);
    struct stretch low = {action_after(stage, probes[0], usual), probes[0]};
    stage->n_stretches = 0;
    stage->stretches = NULL;
    for (size_t i = 1; i < count; i++)
        if (probes[i] > low.last) {
            struct stretch high = {action_after(stage, probes[i], low.action), probes[i]};
            split(stage, low, high, 0);
            low = high;
        }
    *PUSH(stage->scenarios->arena, stage->stretches, stage->n_stretches) =
        (struct stretch){low.action, stage->outcomes.upper};
}

/* The policy's gain on the usual action. If there is a report, add a row for each stretch. */
static struct estimate follow_policy(struct stage *stage, size_t usual, double n,
                                     struct report *report)
{
    const struct scenarios *scenarios = stage->scenarios;
    double from = stage->outcomes.lower, room[DIST_ARGUMENTS] = {0};
    vector_fill(scenarios->count, 0, stage->below);
    vector_fill(scenarios->count, 0, stage->gains);
    for (const struct stretch *s = stage->stretches; s < stage->stretches + stage->n_stretches;
         s++) {
        const double *utilities = stage->choice->utilities[s->action];
        double chance = 0, utility = 0;
        for (size_t i = 0; i < scenarios->count; i++) {
            double below = s->last < stage->outcomes.upper
                               ? exp(dist_log_cdf(stage->dist, s->last,
                                                  arguments_of(stage, i, room), TAIL_LOWER))
                               : 1;
            double mass = below - stage->below[i];
            stage->below[i] = below;
            stage->gains[i] += mass * (utilities[i] - stage->choice->utilities[usual][i]);
            chance += scenarios->weights[i] * mass;
            utility += scenarios->weights[i] * mass * utilities[i];
        }
        if (report) {
            report_number(report, n);
            report_number(report, from);
            report_number(report, s->last);
            report_text(report, stage->choice->actions.items[s->action]);
            report_number(report, chance);
            report_number(report, stage->choice->sense * utility / chance);
        }
        from = s->last + stage->dist->discrete;
    }
    return scenarios_mean(scenarios, stage->gains);
}

struct offer {
    double n, cost;
    struct estimate value;
};

/* The first offer is to take no sample. */
static struct offer *price_offers(struct arena *arena, const struct evsi *evsi, size_t *count,
                                  struct status *status)
{
    struct points sizes = evsi->sizes.count ? evsi->sizes : (struct points){1, (double[]){1}};
    struct machine *cost = written_compile(arena, evsi->cost ? evsi->cost : "0", "n", "", status);
    struct offer *offers = NEW(arena, struct offer, sizes.count + 1);
    *count = 1;
    if (!cost || !(sizes.count <= MOST_SIZES ||
                   MISUSE(status, "at most %d sizes can be compared", MOST_SIZES)))
        return NULL;
    for (const double *n = sizes.values; n < sizes.values + sizes.count; n++) {
        struct offer offer = {.n = *n, .cost = written_value(cost, n)};
        if (*n < 0 || (*n > 0 && !isfinite(offer.cost))) {
            status_set(status, STATUS_USAGE, "a sample of size %g has no cost or no meaning", *n);
            return NULL;
        }
        if (*n > 0)
            offers[(*count)++] = offer;
    }
    return offers;
}

static void add_offers(struct report *report, size_t count, const struct offer *offers, double evpi)
{
    const struct offer *best = offers;
    for (const struct offer *offer = offers; offer < offers + count; offer++)
        if (offer->value.value - offer->cost > best->value.value - best->cost)
            best = offer;
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        report_number(report, offer->n);
        report_estimate(report, offer->value.value, offer->value.error);
        report_number(report, offer->value.error);
        report_number(report, offer->cost);
        report_estimate(report, offer->value.value - offer->cost, offer->value.error);
        report_number(report, offer == best);
        report_number(report, evpi);
    }
}

static struct panel panel_new(struct arena *arena, struct choice choice, const double *weights)
{
    struct panel panel = {choice, .log_weights = NEW(arena, double, choice.n_scenarios)};
    for (size_t j = 0; j < DIST_ARGUMENTS; j++)
        panel.arguments[j] = NEW(arena, double, choice.n_scenarios);
    for (size_t i = 0; i < choice.n_scenarios; i++)
        panel.log_weights[i] = log(weights[i]);
    return panel;
}

/* Any action may be the best after some outcome, so the sketch favours the scenarios in which they
 * differ most. */
static void add_sketch(struct stage *stage, size_t usual)
{
    struct arena *arena = stage->scenarios->arena;
    struct choice few = *stage->choice;
    double *stakes = stage->work;
    for (size_t a = 0; a < few.actions.count; a++)
        for (size_t i = 0; i < few.n_scenarios; i++)
            stakes[i] = MAX(stakes[i], fabs(few.utilities[a][i] - few.utilities[usual][i]));
    stage->sketch = sketch_new(arena, stage->scenarios, stakes);
    few.n_scenarios = SKETCH_SIZE;
    few.utilities = NEW(arena, double *, few.actions.count);
    for (size_t a = 0; a < few.actions.count; a++) {
        few.utilities[a] = NEW(arena, double, SKETCH_SIZE);
        sketch_gather(stage->sketch, stage->choice->utilities[a], few.utilities[a]);
    }
    stage->few = panel_new(arena, few, stage->sketch->weights);
}

bool evsi_table(const struct evsi *evsi, const struct choice *choice,
                const struct scenarios *scenarios, struct report *report, struct status *status)
{
    struct arena *arena = scenarios->arena;
    struct stage stage = {choice, scenarios, .work = NEW(arena, double, scenarios->count),
                          .below = NEW(arena, double, scenarios->count),
                          .gains = NEW(arena, double, scenarios->count)};
    stage.all = panel_new(arena, *choice, scenarios->weights);
    size_t count;
    struct offer *offers = price_offers(arena, evsi, &count, status);
    if (!offers || !compile(&stage, evsi, status))
        return false;
    const char *names = evsi->policy ? text_format(arena, "n,from,to,action,probability,%s",
                                                   sense_column(choice->sense))
                                     : "n,evsi,mcse,cost,net_value,best,evpi";
    report->names = text_split(arena, names, ',');
    double utility;
    size_t usual = choice_best(choice, scenarios->weights, &utility);
    if (sketch_pays(scenarios))
        add_sketch(&stage, usual);
    for (struct offer *offer = offers + 1; offer < offers + count; offer++) {
        if (!set_size(&stage, offer->n, status))
            return false;
        find_policy(&stage, usual);
        offer->value = follow_policy(&stage, usual, offer->n, evsi->policy ? report : NULL);
    }
    if (!evsi->policy)
        add_offers(report, count, offers, choice_evpi(choice, scenarios).value);
    return true;
}
