#include "bdasens/sensitivity.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "num/sort.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <string.h>

/* Each component is raised to this power and to its inverse. */
static const double POWER = 1.01;

/* The components; each prior statement follows. */
enum { LIKELIHOOD, ALL_PRIORS, FIRST_STATEMENT };

struct strings sensitivity_variables(struct arena *arena, const struct fitted_draws *fitted,
                                     bool all)
{
    const struct strings *own = &fitted->model->variables, *names = &fitted->draws.names;
    struct index *left_out = index_new(arena);
    for (size_t v = fitted->model->n_main; !all && v && v < own->count; v++)
        index_add(left_out, own->items[v], strlen(own->items[v]));
    struct strings shown = {0};
    for (const char **name = names->items; name < names->items + names->count; name++)
        if (!draws_is_hidden(*name) && !text_equal(*name, "lp__") &&
            index_find(left_out, *name, strlen(*name)) < 0)
            strings_add(arena, &shown, *name);
    return shown;
}

struct study {
    const struct fitted_draws *fitted;
    size_t n, n_components;
    double *logs;    /* of the components, a column each */
    double *base;    /* the weights of the draws */
    double *weights; /* two columns for each component: weakened, and strengthened */
    size_t n_shares;
};

static void evaluate_share(void *context, size_t share, size_t worker)
{
    (void)worker;
    const struct study *study = context;
    const struct model *model = study->fitted->model;
    size_t n = study->n, n_rows = model->observations.n_rows, n_priors = model->priors.count;
    struct arena *scratch = arena_new();
    void *workspace = model->target.workspace_new(model->target.model, scratch);
    double *rows = arena_vector(scratch, n_rows), *parts = arena_vector(scratch, n_priors);
    for (size_t i = share * n / study->n_shares; i < (share + 1) * n / study->n_shares; i++) {
        fitted_draws_load(study->fitted, workspace, i, 0);
        fitted_draws_log_lik(model, workspace, QUANTITY_LOG_LIK_PAST, rows);
        model->methods->log_prior(workspace, parts);
        study->logs[LIKELIHOOD * n + i] = vector_sum(n_rows, rows);
        study->logs[ALL_PRIORS * n + i] = vector_sum(n_priors, parts);
        for (size_t k = 0; k < n_priors; k++)
            study->logs[(FIRST_STATEMENT + k) * n + i] = parts[k];
    }
    arena_free(scratch);
}

static const char *component_name(const struct study *study, size_t c)
{
    return c == LIKELIHOOD   ? "the likelihood"
           : c == ALL_PRIORS ? "the prior"
                             : study->fitted->model->priors.items[c - FIRST_STATEMENT];
}

/* So small a power leaves the weights nearly equal, and they need no smoothing. */
static bool weigh(struct arena *arena, struct study *study, struct status *status)
{
    const struct draws *draws = &study->fitted->draws;
    size_t n = study->n;
    const double *log_base = draws->log_weights ? draws->log_weights : arena_vector(arena, n);
    study->base = arena_vector(arena, n);
    study->weights = arena_vector(arena, 2 * study->n_components * n);
    weights_from_logs(n, log_base, study->base);
    for (size_t c = study->n_components; c--;) {
        for (size_t side = 0; side < 2; side++) {
            double *weights = study->weights + (2 * c + side) * n;
            for (size_t i = 0; i < n; i++)
                weights[i] = study->base[i] ? log_base[i] + ((side ? POWER : 1 / POWER) - 1) *
                                                                study->logs[c * n + i]
                                            : -INFINITY;
            if (!isfinite(weights_from_logs(n, weights, weights)))
                return FAIL(status, "%s: some draws have no finite density under %s", draws->name,
                            component_name(study, c));
            if (weights_ess(n, weights) < weights_ess(n, study->base) / 10)
                return FAIL(status,
                            "%s: %s varies too much over the draws to be scaled by weights\n"
                            "try other priors with -p",
                            draws->name, component_name(study, c));
        }
    }
    return true;
}

/* ((1 + gap) log(1 + gap) + (1 - gap) log(1 - gap)) / 2. Its series is cheaper, and cancels less.
 */
static double divergence_at(double gap)
{
    double x = gap * gap;
    return x < 0.01 ? x * (1. / 2 + x * (1. / 12 + x * (1. / 30 + x * (1. / 56 + x / 90))))
                    : ((1 + gap) * log1p(gap) + (1 - gap) * log1p(-gap)) / 2;
}

/* The cumulative Jensen-Shannon distance (Nguyen and Vreeken 2015) between two weightings of the
 * sorted values, by their lower tails or by their upper ones. */
static double tail_distance(size_t n, const double *sorted, const uint32_t *order, const double *a,
                            const double *b, bool upper)
{
    double p = 0, q = 0, divergence = 0, bound = 0;
    for (size_t k = 0; k + 1 < n; k++) {
        size_t i = upper ? n - 1 - k : k;
        double width = fabs(sorted[upper ? i - 1 : i + 1] - sorted[i]);
        p += a[order[i]];
        q += b[order[i]];
        if (p > 0 && q > 0) {
            divergence += width * (p + q) * divergence_at((p - q) / (p + q));
            bound += width * (p + q);
        }
    }
    return sqrt(fmax(divergence, 0) / M_LN2 / bound);
}

/* The slope of the distance in the log to base 2 of the power, for each component. */
static void measure(const struct study *study, const double *values, double *slopes)
{
    size_t n = study->n;
    vector_fill(study->n_components, NAN, slopes);
    if (!vector_finite(n, values))
        return;
    struct arena *scratch = arena_new();
    double *sorted = NEW(scratch, double, n);
    uint32_t *order = NEW(scratch, uint32_t, n);
    sorter_run(sorter_new(scratch, n), n, values, sorted, order);
    for (size_t c = 0; sorted[0] < sorted[n - 1] && c < study->n_components; c++) {
        slopes[c] = 0;
        for (size_t side = 0; side < 2; side++) {
            const double *weights = study->weights + (2 * c + side) * n;
            slopes[c] += fmax(tail_distance(n, sorted, order, study->base, weights, false),
                              tail_distance(n, sorted, order, study->base, weights, true)) /
                         (2 * log2(POWER));
        }
    }
    arena_free(scratch);
}

/* Returns whether it has a diagnosis. */
static bool report_line(const struct study *study, const struct scaling *scaling, const char *name,
                        const double *slopes, size_t prior, struct report *report)
{
    bool flagged = slopes[prior] >= scaling->threshold;
    size_t strongest = prior;
    for (size_t c = FIRST_STATEMENT; prior == ALL_PRIORS && c < study->n_components; c++)
        strongest = c == FIRST_STATEMENT || slopes[c] > slopes[strongest] ? c : strongest;
    report_text(report, name);
    report_fixed(report, slopes[prior], 3);
    report_fixed(report, slopes[LIKELIHOOD], 3);
    report_text(report, isnan(slopes[prior])                       ? NULL
                        : !flagged                                 ? "none"
                        : slopes[LIKELIHOOD] >= scaling->threshold ? "conflict"
                                                                   : "weak likelihood");
    report_text(report, scaling->each || slopes[strongest] > 1e-9 ? component_name(study, strongest)
                                                                  : NULL);
    return flagged;
}

bool sensitivity_scale(const struct fitted_draws *fitted, const struct scaling *scaling,
                       struct report *report, size_t *n_flagged, struct status *status)
{
    struct arena *arena = report->arena;
    struct study study = {fitted, fitted->draws.n_draws,
                          FIRST_STATEMENT + fitted->model->priors.count,
                          .n_shares = parallel_workers(fitted->draws.n_draws, fitted->threads)};
    study.logs = arena_vector(arena, study.n_components * study.n);
    parallel_for(study.n_shares, study.n_shares, evaluate_share, &study);
    if (!weigh(arena, &study, status))
        return false;
    report->names = text_split(arena, "variable,prior,likelihood,diagnosis,statement", ',');
    double *slopes = NEW(arena, double, study.n_components);
    size_t first = scaling->each ? FIRST_STATEMENT : ALL_PRIORS;
    size_t end = scaling->each ? study.n_components : FIRST_STATEMENT;
    *n_flagged = 0;
    for (size_t v = 0; v < scaling->variables.count; v++) {
        const char *name = scaling->variables.items[v];
        measure(&study, draws_find(&fitted->draws, name), slopes);
        for (size_t prior = first; prior < end; prior++)
            *n_flagged += report_line(&study, scaling, name, slopes, prior, report);
    }
    return true;
}
