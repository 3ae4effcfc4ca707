#include "kinds/mixture/mixture.h"

#include "infer/mcmc/sampler.h"
#include "kinds/mixture/components.h"
#include "model/formulas.h"
#include "model/kinds.h"
#include "num/special.h"

enum {
    LEAST_SLOTS = 40,
    SPARE_SDS = 8,
    USUAL_WIDTH = 2000, /* the values in a row that slots for a vague prior may take */
    MOST_VALUES = 1 << 29,
    PROCESS_CROWDING = 3
};

/* Past this many sds of the prior on the means, squares would lose the data in rounding. */
static const double MOST_SCORE = 1e12;

static bool sample(const struct model *model, struct arena *arena,
                   const struct sampler_options *options, struct model_draws *draws,
                   struct status *status)
{
    const struct mixture *mixture = mixture_of(model);
    size_t width = model->variables.count;
    if ((double)draws->n_chains * (double)draws->n_draws * (double)width > MOST_VALUES)
        return FAIL(status,
                    "so many draws of %zu values each would pass the limit of %d values\n"
                    "take fewer draws (-n), or run each chain by itself (--chain)",
                    width, MOST_VALUES);
    draws->method = mixture_method_names[mixture->settings.method];
    draws->rows = arena_vector(arena, draws->n_chains * draws->n_draws * width);
    return (mixture->settings.method == MIXTURE_GIBBS ? mixture_sample : mixture_approximate)(
        mixture, arena, options, draws, status);
}

static void *workspace_new(const void *mixture, struct arena *arena)
{
    return components_new(arena, mixture);
}

static void load(void *workspace, const double *row, uint64_t key)
{
    components_load(workspace, row, 1, key);
}

#define MIXTURE_METHODS                                                                            \
    .sample = sample, .evidence = mixture_evidence, .draw_prior = components_draw_prior,           \
    .simulate = components_simulate, .load = load, .evaluate = components_evaluate,                \
    .cdf = components_cdf

/* The draws of a process differ in dimension, so they have no common prior density. */
static const struct model_methods process_methods = {MIXTURE_METHODS};
static const struct model_methods finite_methods = {MIXTURE_METHODS,
                                                    .log_prior = components_log_prior};

static bool check_covariance(const struct mixture *mixture, const struct model_request *request,
                             const struct covariance_prior *prior, struct status *status)
{
    if (prior->kind == COVARIANCE_KNOWN && kind_setting(request, "covariance") &&
        mixture->settings.covariance != MIXTURE_DIAGONAL && !request->stored)
        return MISUSE(status, "--covariance has no effect when sigma is constant");
    return prior->kind != COVARIANCE_SEPARATED || mixture->settings.method == MIXTURE_GIBBS ||
           FAIL(status,
                "-m %s needs a conjugate prior on the covariance\n"
                "give sigma a constant, or sqrt_inv_gamma with one shape and no prior on cor; or "
                "use -m gibbs",
                mixture_method_names[mixture->settings.method]);
}

static bool add_facets(struct mixture *mixture, const struct model_request *request,
                       const struct choosing *choosing)
{
    const struct mixture_settings *settings = &mixture->settings;
    bool joint = settings->family == &facet_normal && settings->covariance != MIXTURE_DIAGONAL;
    size_t d = joint ? mixture->n_measures : 1;
    mixture->n_facets = mixture->n_measures / d;
    mixture->facets = NEW(choosing->arena, struct facet, mixture->n_facets);
    for (size_t f = 0; f < mixture->n_facets; f++) {
        struct facet *facet = &mixture->facets[f];
        *facet = (struct facet){settings->family,
                                mixture->measures + f * d,
                                f * d,
                                d,
                                settings->covariance == MIXTURE_SHARED,
                                .offset = mixture->n_cells};
        if (!facet->methods->prepare(facet, choosing) ||
            (facet->covariance &&
             !check_covariance(mixture, request, facet->covariance, choosing->status)))
            return false;
        mixture->n_cells += facet->size;
    }
    return true;
}

static bool choose_priors(struct arena *arena, const struct model_request *request,
                          struct mixture *mixture, struct status *status)
{
    struct model *model = &mixture->model;
    struct choosing choosing = {arena,
                                formulas_priors(arena, request, &model->description, status),
                                request->stored,
                                mixture->n_measures,
                                mixture->urn.k ? (double)MAX(mixture->urn.k, 2) : PROCESS_CROWDING,
                                status};
    bool measured = !request->stored || request->plan != PLAN_NONE;
    for (struct measure *m = mixture->measures; m < mixture->measures + mixture->n_measures; m++)
        m->span = measured ? measure_span(m) : (struct value_span){0, 1, 1, 1};
    if (!choosing.priors || !add_facets(mixture, request, &choosing) ||
        !urn_prior_choose(&mixture->urn, &choosing) || !priors_all_used(choosing.priors, status))
        return false;
    model->priors = priors_texts(choosing.priors);
    model->has_evidence = !header_get(&model->description, "default-prior");
    return true;
}

static bool standardise(struct arena *arena, struct mixture *mixture, struct status *status)
{
    size_t n = mixture->model.observations.n_rows;
    double *x = arena_vector(arena, n * mixture->n_measures);
    mixture->data = (struct data_points){n, x, n};
    if (mixture->settings.family == &facet_poisson)
        mixture->log_bases = arena_vector(arena, n);
    for (size_t j = 0; j < mixture->n_measures; j++) {
        const struct measure *measure = &mixture->measures[j];
        for (size_t i = 0; i < n; i++) {
            x[j * n + i] = (measure->values[i] - measure->origin) / measure->unit;
            if (fabs(x[j * n + i]) > MOST_SCORE)
                return FAIL(status, "%s = %g is too far from any value that the prior of mu allows",
                            measure->name, measure->values[i]);
        }
        for (size_t i = 0; mixture->log_bases && i < n; i++) {
            double slope, log_factorial = log_gamma(measure->values[i] + 1, &slope);
            mixture->log_bases[i] -= log_factorial;
            mixture->log_base -= log_factorial;
        }
    }
    return true;
}

/* Data can ask for more clusters than the prior expects. Their count varies by about its root. */
static size_t slots_for_data(struct mixture *mixture, size_t n_slots)
{
    size_t limit = MIN(mixture->data.count, MIXTURE_MOST_CLUSTERS), found = SIZE_MAX;
    while (n_slots < limit && found > 2 * mixture->layout.n_slots) {
        mixture->layout.n_slots = n_slots;
        found = mixture_scout(mixture);
        n_slots = MAX(n_slots, found + (size_t)(SPARE_SDS * sqrt((double)found)));
    }
    return MIN(n_slots, limit);
}

static size_t usual_slots(struct mixture *mixture, bool fitting)
{
    size_t n = mixture->data.count, width = 2;
    if (mixture->settings.method != MIXTURE_GIBBS)
        return MIN(USUAL_STICKS, n);
    EACH_FACET(mixture)
        width += facet->stems.count;
    double wanted = fmin(ceil(urn_prior_reach(&mixture->urn, n)), USUAL_WIDTH / (double)width);
    size_t n_slots = MIN(MAX((size_t)wanted, LEAST_SLOTS), n);
    return fitting ? slots_for_data(mixture, n_slots) : n_slots;
}

/* A stream has a fixed width, so a process's is settled before it is sampled, and kept. */
static bool lay_out(struct arena *arena, const struct model_request *request,
                    struct mixture *mixture, struct status *status)
{
    static const char key[] = "design-clusters";
    size_t n_slots = mixture->urn.k ? mixture->urn.k : mixture->settings.most_clusters;
    if (!n_slots) {
        double count =
            request->stored ? 0 : (double)usual_slots(mixture, request->plan != PLAN_NONE);
        if (request->stored && !header_get_numbers(request->stored, key, 1, &count, status))
            return false;
        if (!(count >= 1 && count <= MIXTURE_MOST_CLUSTERS))
            return FAIL(status, "the stream's %s is damaged", key);
        n_slots = (size_t)count;
        header_add(&mixture->model.description, key, "%zu", n_slots);
    }
    row_lay_out(arena, mixture, n_slots);
    return true;
}

struct model *mixture_new(struct arena *arena, const struct model_request *request,
                          struct status *status)
{
    struct mixture *mixture = NEW(arena, struct mixture, 1);
    struct mixture_settings *settings = &mixture->settings;
    struct model *model = &mixture->model;
    if (!mixture_settings_read(arena, request, settings, status))
        return NULL;
    bool finite = settings->process == URN_FINITE;
    *model = (struct model){finite ? &finite_methods : &process_methods, .description.arena = arena,
                            .target = {.model = mixture, .workspace_new = workspace_new}};
    mixture->urn = (struct urn_prior){settings->process, .k = finite ? settings->components : 0};
    mixture->margin = dist_find(settings->family->margin);
    const struct design *design = mixture_observe(arena, request, mixture, status);
    header_add(&model->description, "family", "%s", settings->family->family);
    bool ready = design && choose_priors(arena, request, mixture, status) &&
                 standardise(arena, mixture, status) &&
                 mixture_pilot(arena, request, mixture, status) &&
                 lay_out(arena, request, mixture, status) &&
                 formulas_finish(arena, request, design, model, status);
    return ready ? model : NULL;
}
