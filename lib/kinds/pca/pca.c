/* From a request to a model: its scales, its number of factors and its variables. */
#include "kinds/pca/parts.h"

#include "model/kinds.h"
#include "num/vector.h"

enum {
    MOST_FACTORS = 500,
    MOST_LOADINGS = 900000,
    MOST_ORDER = 5000, /* of the eigenproblem */

    /* Unless the user asks, the stream stays small enough to pipe. */
    USUAL_LOADINGS = 50000,
    USUAL_LEAST_ROOM = 10,
    USUAL_MOST_ROOM = 64
};

static const double UNLIKE = 100;      /* a ratio of sds at which the smaller column is lost */
static const double WIDEST_SD = 1e100; /* and its inverse; squares must have room */

static const struct model_methods methods = {
    .sample = pca_sample, .load = pca_load, .evaluate = pca_evaluate};

/* The mean and sd of those values that are there. */
static bool measure(struct arena *arena, size_t n, const double *values, double *mean, double *sd)
{
    double *present = NULL;
    if (!vector_finite(n, values)) {
        size_t all = n;
        present = NEW(arena, double, n);
        n = 0;
        for (size_t i = 0; i < all; i++)
            if (!isnan(values[i]))
                present[n++] = values[i];
        values = present;
    }
    *mean = vector_mean(n, values);
    *sd = n > 1 ? sqrt(vector_variance(n, values)) : 0;
    arena_release(present);
    return n;
}

static bool standardise(struct arena *arena, const struct model_request *request, struct pca *pca,
                        double *centres, double *scales, struct status *status)
{
    const char *const *names = pca->model.columns.items;
    size_t n = pca->data.n_rows, d = pca->data.n_columns, least = 0, most = 0;
    double *sds = NEW(arena, double, d);
    bool scaling = kind_setting(request, "scale");
    for (size_t j = 0; j < d; j++) {
        if (!measure(arena, n, pca->data.values + j * n, &centres[j], &sds[j]))
            return FAIL(status, "%s: '%s' has no values", request->table->name, names[j]);
        if (!(sds[j] < WIDEST_SD) || (request->shown && sds[j] < 1 / WIDEST_SD))
            return FAIL(status, "%s: the sd of '%s' is outside %g to %g\nchange its unit",
                        request->table->name, names[j], 1 / WIDEST_SD, WIDEST_SD);
        scales[j] = scaling && sds[j] > 0 ? sds[j] : 1;
        least = sds[j] < sds[least] ? j : least;
        most = sds[j] > sds[most] ? j : most;
    }
    if (!scaling && sds[most] > UNLIKE * sds[least])
        note(status,
             "the sd of '%s' is %.3g times that of '%s', but all columns share one noise level\n"
             "if their units differ, give --scale",
             names[most], sds[most] / sds[least], names[least]);
    return true;
}

/* The least and most factors. With more than the limit, they would leave no noise. */
static bool bound_factors(const struct model_request *request, const struct pca *pca, size_t *least,
                          size_t *most, struct status *status)
{
    size_t n = pca->data.n_rows, d = pca->data.n_columns;
    if (n < 3 || MIN(n, d) > MOST_ORDER)
        return FAIL(status, "%s: PCA needs at least 3 rows, and no more than %d rows or columns",
                    request->table->name, MOST_ORDER);
    size_t limit = MIN(d - 1, n - 2);
    *least = 0;
    *most = request->stored ? pca->most
                            : MAX(USUAL_LEAST_ROOM, MIN(USUAL_LOADINGS / d, USUAL_MOST_ROOM));
    if (!kind_count(request, "factors", 0, MOST_FACTORS, least, status) ||
        !kind_count(request, "factors", 0, MOST_FACTORS, most, status) ||
        (!request->stored && !kind_count(request, "max-factors", 0, MOST_FACTORS, most, status)))
        return false;
    if (*least > limit)
        return FAIL(status,
                    "%s: %zu factors would leave no noise in %zu rows of %zu columns\n"
                    "ask for %zu or fewer",
                    request->table->name, *least, n, d, limit);
    *most = MIN(*most, limit);
    return *most * d <= MOST_LOADINGS ||
           FAIL(status, "factors times columns are limited to %d\nask for fewer", MOST_LOADINGS);
}

static bool prepare(struct arena *arena, const struct model_request *request, struct pca *pca,
                    struct status *status)
{
    size_t least, most;
    if (!bound_factors(request, pca, &least, &most, status))
        return false;
    pca->maximising = kind_setting(request, "maximise");
    pca->summary = pca_summarise(arena, &pca->data);
    if (!pca_pilot_run(arena, &pca->summary, pca_default_prior(&pca->summary, least, most),
                       &pca->pilot))
        return FAIL(status, PCA_ROUNDED);
    if (request->stored)
        return true;
    pca->n_shown = MAX(pca->pilot.usual_factors, 1);
    pca->most = pca->maximising ? pca->n_shown : MAX(pca->pilot.posterior.prior.most, 1);
    if (least < most && pca->pilot.usual_factors == most &&
        most < MIN(pca->data.n_columns - 1, pca->data.n_rows - 2))
        note(status, "the data may want more factors than %zu\nallow them with --max-factors",
             most);
    return true;
}

static bool recall_design(const struct header *stored, struct pca *pca, double *scales,
                          struct status *status)
{
    double factors[2];
    size_t d = pca->data.n_columns;
    if (!header_get_numbers(stored, "design-factors", LENGTH(factors), factors, status))
        return false;
    if (!(factors[0] >= 1 && factors[0] <= factors[1] && factors[1] <= MOST_FACTORS &&
          factors[1] * (double)d <= MOST_LOADINGS))
        return FAIL(status, "the stream's design-factors are damaged\nfit again");
    pca->n_shown = (size_t)factors[0];
    pca->most = (size_t)factors[1];
    vector_fill(d, 1, scales);
    return !header_get(stored, "design-scales") ||
           header_get_numbers(stored, "design-scales", d, scales, status);
}

static void name_variables(struct arena *arena, struct pca *pca)
{
    struct model *model = &pca->model;
    struct strings *names = &model->variables;
    strings_add(arena, names, "n_factors");
    strings_add(arena, names, "sigma");
    for (size_t k = 1; k <= pca->n_shown; k++) {
        strings_add(arena, names, text_format(arena, "variance[%zu]", k));
        strings_add(arena, &model->observations.link_labels, text_format(arena, "%zu", k));
    }
    for (size_t k = 1; k <= pca->n_shown; k++)
        strings_add(arena, names, text_format(arena, "explained[%zu]", k));
    model->n_main = names->count;
    for (size_t j = 0; j < model->columns.count; j++)
        strings_add(arena, names, text_format(arena, "mu[%s]", model->columns.items[j]));
    for (size_t k = 1; k <= pca->most; k++)
        for (size_t j = 0; j < model->columns.count; j++)
            strings_add(arena, names,
                        text_format(arena, "loading%s[%s,%zu]", k > pca->n_shown ? "__" : "",
                                    model->columns.items[j], k));
}

struct model *pca_new(struct arena *arena, const struct model_request *request,
                      struct status *status)
{
    if (request->statements.count > request->n_own) {
        status_set(status, STATUS_FAILED, "the priors of PCA cannot be changed");
        return NULL;
    }
    struct pca *pca = NEW(arena, struct pca, 1);
    struct model *model = &pca->model;
    *model = (struct model){&methods, .description.arena = arena,
                            .target = {.model = pca, .workspace_new = pca_workspace_new}};
    header_add(&model->description, "model", "pca");
    if (!pca_observe(arena, request, model, status))
        return NULL;
    size_t d = model->columns.count;
    double *centres = NEW(arena, double, d), *scales = NEW(arena, double, d);
    pca->data =
        (struct pca_data){model->observations.n_rows, d, model->observations.y, centres, scales};
    bool fitting = request->plan != PLAN_NONE || !request->stored;
    if ((fitting && !standardise(arena, request, pca, centres, scales, status)) ||
        (request->stored && !recall_design(request->stored, pca, scales, status)) ||
        (fitting && !prepare(arena, request, pca, status)))
        return NULL;
    pca->log_scales = vector_sum_logs(d, scales);
    header_add(&model->description, "design-factors", "%zu,%zu", pca->n_shown, pca->most);
    if (kind_setting(request, "scale"))
        header_add_numbers(&model->description, "design-scales", d, scales);
    name_variables(arena, pca);
    return model;
}
