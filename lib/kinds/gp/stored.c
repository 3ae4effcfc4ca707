/* Scores and predictions for a draw. What depends only on the hyperparameters is found when it is
 * first asked for, and kept for as long as the draws that follow share them. */
#include "base/hash.h"
#include "kinds/gp/parts.h"
#include "num/special.h"
#include "num/vector.h"

#include <string.h>

enum view {
    VIEW_NONE,
    VIEW_MARGINS, /* each row's latent value, given the fitted rows but for itself */
    VIEW_JOINT,   /* their outlook */
    VIEW_SEQUENCE /* as margins, but also given the new rows before it */
};

struct loaded {
    struct gp_workspace work; /* first, so that this is one */
    double level;
    uint64_t key;

    enum view view;
    size_t first, count;
    struct outlook outlook;
    double *means, *variances; /* for each of the model's rows */
    double *scores;
};

void *gp_stored_new(const void *model, struct arena *arena)
{
    const struct gp *gp = model;
    size_t n = gp->own.count, m = gp->inducing.count, most = m ? n : MIN(n, GP_MOST_EXACT);
    size_t rank = m ? m : MAX(most, (gp->fitted.count + most) / 2);
    struct loaded *loaded = NEW(arena, struct loaded, 1);
    gp_workspace_start(&loaded->work, gp, gp->forecasts ? most : 0, arena);
    loaded->outlook = (struct outlook){
        arena_vector(arena, 2 * most),
        .spread = {0, arena_vector(arena, rank * most), arena_vector(arena, most)}};
    loaded->means = arena_vector(arena, n);
    loaded->variances = arena_vector(arena, n);
    loaded->scores = arena_vector(arena, MAX(rank, most));
    return loaded;
}

static void load(void *workspace, const double *row, uint64_t key)
{
    struct loaded *loaded = workspace;
    const struct gp *gp = loaded->work.gp;
    if (memcmp(row, loaded->work.values, gp->n_hypers * sizeof *row) != 0)
        loaded->view = VIEW_NONE;
    vector_copy(gp->n_hypers, row, loaded->work.values);
    loaded->level = gp->has_mean ? row[gp->n_hypers] : 0;
    loaded->key = key;
}

/* The margins of an outlook, with the level integrated out. */
static void find_margins(struct loaded *loaded)
{
    const struct outlook *outlook = &loaded->outlook;
    size_t count = loaded->count;
    double *variances = loaded->variances + loaded->first;
    vector_copy(count, outlook->means, loaded->means + loaded->first);
    vector_multiply(count, outlook->slopes, outlook->slopes, variances);
    vector_add_scaled(count, outlook->spread.variances, loaded->work.latent.level.variance,
                      variances, variances);
    for (size_t k = 0; k < outlook->spread.rank; k++) {
        const double *row = outlook->spread.rows + k * count;
        vector_multiply(count, row, row, loaded->scores);
        vector_axpy(count, 1, loaded->scores, variances);
    }
}

/* The outlook is a regression on standard normal weights, which each row then updates. */
static void find_sequence(struct loaded *loaded)
{
    const struct outlook *outlook = &loaded->outlook;
    const struct latent *latent = &loaded->work.latent;
    struct arena *scratch = arena_new();
    size_t count = loaded->count, r = outlook->spread.rank + 1;
    double *covariance = arena_vector(scratch, r * r), *weights = arena_vector(scratch, r);
    double *x = arena_vector(scratch, r), *gain = arena_vector(scratch, r);
    for (size_t k = 0; k < r; k++)
        covariance[k * r + k] = k ? 1 : latent->level.variance;
    for (size_t i = 0, row = loaded->first; i < count; i++, row++) {
        for (size_t k = 0; k < r; k++)
            x[k] = k ? outlook->spread.rows[(k - 1) * count + i] : outlook->slopes[i];
        vector_fill(r, 0, gain);
        vectors_project(r, r, covariance, r, x, gain);
        loaded->means[row] = outlook->means[i] + vector_dot(r, x, weights);
        loaded->variances[row] = outlook->spread.variances[i] + fmax(vector_dot(r, x, gain), 0);
        double precision = 1 / (loaded->variances[row] + latent->noise);
        vector_axpy(r, precision * (loaded->work.gp->own.y[row] - loaded->means[row]), gain,
                    weights);
        for (size_t k = 0; k < r; k++)
            vector_axpy(r, -precision * gain[k], gain, covariance + k * r);
    }
    arena_free(scratch);
}

static void look(struct loaded *loaded, enum view view, size_t first, size_t count)
{
    struct gp_workspace *work = &loaded->work;
    const struct gp *gp = work->gp;
    if (!gp->forecasts && view == VIEW_MARGINS)
        first = 0, count = gp->own.count;
    if (view == loaded->view && first == loaded->first && count == loaded->count)
        return;
    loaded->view = view, loaded->first = first, loaded->count = count;
    if (gp->forecasts) {
        work->latent.solver.n_new = count;
        gp_place(work, &gp->own, first, count, gp->inducing.count + gp->fitted.count);
    }
    if (isnan(gp_condition(work))) {
        loaded->outlook.slopes = loaded->outlook.means;
        loaded->outlook.spread.rank = 0;
        vector_fill(count, NAN, view == VIEW_JOINT ? loaded->outlook.means : loaded->means + first);
    } else if (gp->forecasts) {
        latent_forecast(&work->latent, view != VIEW_MARGINS, &loaded->outlook);
        if (view != VIEW_JOINT)
            (view == VIEW_MARGINS ? find_margins : find_sequence)(loaded);
    } else if (view == VIEW_JOINT) {
        latent_smooth(&work->latent, first, count, &loaded->outlook);
    } else {
        latent_leave_out(&work->latent, loaded->means, loaded->variances);
    }
}

/* The rows of one call are drawn jointly. */
static void draw_function(struct loaded *loaded, size_t first, size_t count, double *f)
{
    const struct outlook *outlook = &loaded->outlook;
    const struct spread *spread = &outlook->spread;
    struct random random = random_stream(hash_text(loaded->key, "function"), first);
    look(loaded, VIEW_JOINT, first, count);
    random_normals(&random, count, f);
    for (size_t i = 0; i < count; i++)
        f[i] = outlook->means[i] + sqrt(spread->variances[i]) * f[i];
    vector_axpy(count, loaded->level - loaded->work.latent.level.mean, outlook->slopes, f);
    random_normals(&random, spread->rank, loaded->scores);
    vectors_combine(spread->rank, count, spread->rows, count, loaded->scores, f);
}

/* Of an outcome of 0 or 1, whose latent value is normal. */
static double log_chance(const struct gp *gp, double y, double mean, double variance)
{
    return ep_log_chance(gp->probit, y ? mean : -mean, variance);
}

static double normal_log_density(double x, struct normal normal)
{
    return -pow(x - normal.mean, 2) / (2 * normal.variance) - log(normal.variance) / 2 -
           LOG_SQRT_2PI;
}

static struct normal response_of(const struct loaded *loaded, size_t row)
{
    return (struct normal){loaded->means[row], loaded->variances[row] + loaded->work.latent.noise};
}

static void score(struct loaded *loaded, enum view view, size_t first, size_t count, double *out)
{
    const struct gp *gp = loaded->work.gp;
    look(loaded, view, first, count);
    for (size_t row = first; row < first + count; row++)
        *out++ = gp->latent
                     ? log_chance(gp, gp->own.y[row], loaded->means[row], loaded->variances[row])
                     : normal_log_density(gp->own.y[row], response_of(loaded, row));
}

static double mean_log_prior(const struct loaded *loaded)
{
    const struct gp *gp = loaded->work.gp;
    double slope;
    return gp->has_mean ? scalar_prior_log_density(&gp->mean.prior, loaded->level, &slope) : 0;
}

/* The fitted rows have no order, so they get equal shares of their likelihood, given the level. */
static void share_likelihood(struct loaded *loaded, size_t count, double *out)
{
    const struct gp_workspace *work = &loaded->work;
    if (loaded->view == VIEW_NONE) {
        gp_condition(&loaded->work);
        loaded->view = VIEW_SEQUENCE;
    }
    double total = work->log_likelihood;
    if (work->latent.level.variance)
        total += normal_log_density(loaded->level, work->latent.level) - mean_log_prior(loaded);
    vector_fill(count, total / (double)work->gp->own.count, out);
}

/* From latent values, in place. */
static void apply_link(const struct gp *gp, size_t count, double *f)
{
    for (size_t i = 0; gp->latent && i < count; i++)
        f[i] = exp(log_chance(gp, 1, f[i], 0));
}

static void draw_responses(const struct loaded *loaded, size_t count, struct random *random,
                           double *means)
{
    double sd = sqrt(loaded->work.latent.noise);
    for (size_t i = 0; i < count; i++)
        means[i] = loaded->work.gp->latent ? random_uniform(random) < means[i]
                                           : means[i] + sd * random_normal(random);
}

/* A classifier has no closed form for a sequence, but given a drawn function its rows add up. */
static void score_in_order(struct loaded *loaded, size_t first, size_t count, double *out)
{
    const struct gp *gp = loaded->work.gp;
    if (!gp->forecasts) {
        share_likelihood(loaded, count, out);
    } else if (!gp->latent) {
        score(loaded, VIEW_SEQUENCE, first, count, out);
    } else {
        draw_function(loaded, first, count, out);
        for (size_t i = 0; i < count; i++)
            out[i] = log_chance(gp, gp->own.y[first + i], out[i], 0);
    }
}

static void evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out)
{
    struct loaded *loaded = workspace;
    if (quantity == QUANTITY_LOG_LIK)
        score(loaded, VIEW_MARGINS, first, count, out);
    else if (quantity == QUANTITY_LOG_LIK_PAST)
        score_in_order(loaded, first, count, out);
    else
        draw_function(loaded, first, count, out);
    if (quantity <= QUANTITY_MEAN)
        apply_link(loaded->work.gp, count, out);
    if (quantity == QUANTITY_RESPONSE)
        draw_responses(loaded, count, random, out);
}

static void expect(void *workspace, size_t first, size_t count, double *out)
{
    struct loaded *loaded = workspace;
    const struct gp *gp = loaded->work.gp;
    look(loaded, VIEW_MARGINS, first, count);
    for (size_t row = first; row < first + count; row++)
        *out++ = gp->latent ? exp(log_chance(gp, 1, loaded->means[row], loaded->variances[row]))
                            : loaded->means[row];
}

static void cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    struct loaded *loaded = workspace;
    expect(loaded, first, count, out);
    for (size_t i = 0; i < count; i++) {
        if (loaded->work.gp->latent)
            out[i] = at[i] < 0 ? 0 : at[i] < 1 ? 1 - out[i] : 1;
        else
            out[i] = erfc((out[i] - at[i]) / sqrt(2 * response_of(loaded, first + i).variance)) / 2;
    }
}

static double log_prior(void *workspace, double *parts)
{
    const struct loaded *loaded = workspace;
    const struct gp *gp = loaded->work.gp;
    vector_fill(gp->model.priors.count, 0, parts);
    for (size_t h = 0; h < gp->n_hypers; h++)
        parts[gp->hypers[h].statement] +=
            scalar_prior_log_density(&gp->hypers[h].prior, loaded->work.values[h], &(double){0});
    if (gp->has_mean)
        parts[gp->mean.statement] += mean_log_prior(loaded);
    return vector_sum(gp->model.priors.count, parts);
}

static void draw_given(void *workspace, const double *given, struct random *random, double *row)
{
    const struct gp *gp = ((const struct gp_workspace *)workspace)->gp;
    for (size_t v = 0; v < gp->model.variables.count; v++) {
        const struct gp_hyper *hyper = v < gp->n_hypers ? &gp->hypers[v] : &gp->mean;
        row[v] = given && !isnan(given[v]) ? given[v] : scalar_prior_draw(&hyper->prior, random);
    }
}

static void draw_prior(void *workspace, struct random *random, double *row)
{
    draw_given(workspace, NULL, random, row);
}

static void simulate(void *workspace, const double *row, struct random *random, double *response)
{
    load(workspace, row, random_bits(random));
    evaluate(workspace, QUANTITY_RESPONSE, 0, ((struct gp_workspace *)workspace)->gp->own.count,
             random, response);
}

/* Draws of the prior are conditioned on no rows. */
static void prepare_prior(struct model *model)
{
    struct gp *gp = (struct gp *)model;
    gp->forecasts = true;
    gp->fitted.count = 0;
}

const struct model_methods gp_stored_methods = {.prepare_prior = prepare_prior,
                                                .draw_prior = draw_prior,
                                                .simulate = simulate,
                                                .draw_given = draw_given,
                                                .load = load,
                                                .evaluate = evaluate,
                                                .expect = expect,
                                                .cdf = cdf,
                                                .log_prior = log_prior};
