/* The exact posterior of a Gaussian model. With known scales it is normal. With one unknown, it is
 * Student's t under flat and conjugate priors, and otherwise a mixture of normals over a scale
 * whose own posterior comes from quadrature. */
#include "model/exact/piece.h"

#include "num/vector.h"

/* For a closed form to be written: the variables that it shows, and those with the effects. */
enum { MOST_WRITTEN = 30, MOST_IN_ALL = 300 };

/* Each draw of a mixture conditions on a new scale. */
static const double MOST_MIXTURE_COST = 3e6;

struct exact {
    struct arena *arena;
    const struct gaussian *gaussian;
    struct gaussian_work *work;
    enum { FORM_NORMAL, FORM_STUDENT, FORM_MIXTURE } form;

    double unit, df; /* of Student's t: the scale at which the normal has its spread */
    struct distribution conjugate;
    struct scale_posterior scale;

    struct moment_table {
        size_t n_nodes;
        double *means, *sds; /* each variable's, at each node; found when first wanted */
    } * moments;
};

static double log_evidence_given(void *context, double scale)
{
    struct gaussian_work *work = context;
    work->gaussian->condition(work->state, &scale);
    return work->gaussian->log_evidence(work->state, work->squares);
}

static void *work_new(const void *state, struct arena *arena)
{
    return gaussian_work_new(((const struct exact *)state)->gaussian, arena);
}

static double draw(const void *state, void *workspace, struct random *random, double *row)
{
    const struct exact *exact = state;
    const struct gaussian *gaussian = exact->gaussian;
    struct gaussian_work *work = workspace;
    double scale = 0;
    random_normals(random, gaussian->dimension, work->z);
    if (exact->form == FORM_STUDENT) {
        scale = dist_draw(exact->conjugate.dist, exact->conjugate.arguments, random);
        vector_scale(gaussian->dimension, pow(exact->unit / scale, gaussian->scales->power / 2),
                     work->z);
    } else if (exact->form == FORM_MIXTURE) {
        scale = scale_posterior_quantile(&exact->scale, random_uniform(random));
    }
    gaussian->condition(work->state, exact->form == FORM_STUDENT ? &exact->unit : &scale);
    gaussian->fill(work->state, work->z, &scale, row, NULL);
    return 0;
}

static bool find_moments(const struct exact *exact)
{
    struct moment_table *table = exact->moments;
    bool mixed = exact->form == FORM_MIXTURE;
    size_t n = exact->gaussian->names.count;
    size_t n_nodes = mixed ? (exact->scale.table.count - 1) / TABULATION_STRIDE + 1 : 1;
    if (table->n_nodes || !gaussian_affords_moments(exact->gaussian, n_nodes))
        return table->n_nodes;
    *table = (struct moment_table){n_nodes, NEW(exact->arena, double, n *n_nodes),
                                   NEW(exact->arena, double, n *n_nodes)};
    double *means = NEW(exact->arena, double, n), *sds = NEW(exact->arena, double, n);
    for (size_t node = 0; node < n_nodes; node++) {
        const double *scale = mixed ? &exact->scale.values[node * TABULATION_STRIDE] : &exact->unit;
        gaussian_moments(exact->work, scale, means, sds, 0, NULL);
        for (size_t i = 0; i < n; i++) {
            table->means[i * n_nodes + node] = means[i];
            table->sds[i * n_nodes + node] = sds[i];
        }
    }
    return true;
}

static struct distribution marginal_of(const struct exact *exact, size_t variable)
{
    double mean = exact->moments->means[variable], sd = exact->moments->sds[variable];
    return exact->form == FORM_STUDENT ? closed_form("student_t", exact->df, mean, sd)
                                       : closed_form("normal", mean, sd, 0);
}

static bool summarize(const void *state, size_t variable, double p, struct closed_summary *summary)
{
    const struct exact *exact = state;
    const struct gaussian *gaussian = exact->gaussian;
    if (gaussian->n_scales && variable == gaussian->scales->variable) {
        *summary = exact->form == FORM_STUDENT ? closed_summarize(&exact->conjugate, p)
                                               : scale_posterior_summarize(&exact->scale, p);
        return true;
    }
    if (!find_moments(exact))
        return false;
    size_t n_nodes = exact->moments->n_nodes;
    const double *means = exact->moments->means + variable * n_nodes;
    const double *sds = exact->moments->sds + variable * n_nodes;
    if (sds[n_nodes / 2] == 0) {
        *summary = closed_constant(means[0]);
    } else if (exact->form == FORM_MIXTURE) {
        *summary = mixture_summarize(&exact->scale.table, means, sds, p);
    } else {
        struct distribution scalar_prior = marginal_of(exact, variable);
        *summary = closed_summarize(&scalar_prior, p);
    }
    return true;
}

/* Write the closed form of the main variables that vary. */
static void describe(const struct exact *exact, struct header *comments)
{
    struct arena *arena = exact->arena;
    const struct gaussian *gaussian = exact->gaussian;
    const char *const *names = gaussian->names.items;
    size_t n = gaussian->names.count, n_main = gaussian->n_main;
    if (exact->form == FORM_STUDENT)
        closed_describe(comments, names[gaussian->scales->variable], &exact->conjugate);
    if (n_main > MOST_WRITTEN || n > MOST_IN_ALL)
        return;
    struct moment_table *table = exact->moments;
    double covariance[MOST_WRITTEN * MOST_WRITTEN];
    *table = (struct moment_table){1, NEW(arena, double, n), NEW(arena, double, n)};
    gaussian_moments(exact->work, &exact->unit, table->means, table->sds, n_main, covariance);
    size_t varying[MOST_WRITTEN], count = 0;
    for (size_t i = 0; i < n_main; i++)
        if (table->sds[i] > 0)
            varying[count++] = i;
    if (exact->form == FORM_NORMAL && count > 1) {
        struct strings members = {0};
        double means[MOST_WRITTEN];
        for (size_t i = 0; i < count; i++) {
            strings_add(arena, &members, names[varying[i]]);
            means[i] = table->means[varying[i]];
            for (size_t j = 0; j < count; j++)
                covariance[i * count + j] = covariance[varying[i] * n_main + varying[j]];
        }
        closed_describe_joint(comments, &members, means, covariance);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct distribution scalar_prior = marginal_of(exact, varying[i]);
        closed_describe(comments, names[varying[i]], &scalar_prior);
    }
}

/* Gelman and others (2013), sections 3.3 and 14.2. */
static bool find_student(struct exact *exact, struct gamma_kernel prior, struct piece *piece)
{
    const struct gaussian *gaussian = exact->gaussian;
    const struct gaussian_scale *scale = gaussian->scales;

    /* The expected squares exceed the least by a variance for each dimension. */
    double log_likelihood = log_evidence_given(exact->work, scale->start), slope;
    double least = exact->work->squares[0] - gaussian->dimension * pow(scale->start, -scale->power);
    least = least > 1e-12 * exact->work->squares[0] ? least : 0;
    struct gamma_kernel precision = {prior.shape + (scale->count - gaussian->dimension) / 2,
                                     prior.rate + least / 2};
    exact->form = FORM_STUDENT;
    exact->conjugate = gamma_kernel_distribution(precision, scale->power);
    exact->df = 2 * precision.shape;
    exact->unit = pow(precision.shape / precision.rate, 1 / scale->power);
    piece->log_evidence = log_likelihood +
                          scalar_prior_log_density(&scale->prior, scale->start, &slope) -
                          distribution_log_density(&exact->conjugate, scale->start);
    return distribution_is_valid(&exact->conjugate);
}

static bool integrate_scale(struct exact *exact, struct piece *piece, struct status *status)
{
    const struct gaussian *gaussian = exact->gaussian;
    const struct gaussian_scale *scale = gaussian->scales;
    const char *name = gaussian->names.items[scale->variable];
    struct gamma_kernel prior;
    if (gaussian->is_scale_free && scale->prior.range.lower == 0 &&
        isinf(scale->prior.range.upper) &&
        gamma_kernel_of(scale->prior.kind, scale->prior.fixed.dist, scale->prior.fixed.operands + 1,
                        scale->power, &prior))
        return find_student(exact, prior, piece) || IMPROPER(status, name);
    exact->form = FORM_MIXTURE;
    if (gaussian->cost > MOST_MIXTURE_COST)
        return FAIL(status, "the model is too large to integrate over %s", name);
    if (!scale_posterior_new(exact->arena, scale, log_evidence_given, exact->work, &exact->scale))
        return exact->scale.table.endless
                   ? FAIL(status,
                          IMPROPER_CAUSE ", or nearly so: nothing bounds %s\n"
                                         "give it a prior that does, such as a lognormal",
                          name)
                   : FAIL(status, "the posterior of %s cannot be followed into its tails", name);
    piece->log_evidence = exact->scale.table.log_integral;
    return true;
}

bool piece_normal(const struct gaussian *gaussian, struct piece *piece, struct header *comments,
                  struct status *status)
{
    struct arena *arena = comments->arena;
    const char *const *names = gaussian->names.items;
    if (gaussian->n_scales > 1)
        return FAIL(status, "both %s and %s are unknown", names[gaussian->scales[0].variable],
                    names[gaussian->scales[1].variable]);
    struct exact *exact = NEW(arena, struct exact, 1);
    *exact = (struct exact){arena, gaussian, gaussian_work_new(gaussian, arena),
                            .moments = NEW(arena, struct moment_table, 1)};
    *piece = (struct piece){
        gaussian->names.count, gaussian->variables, 0, exact, work_new, draw, summarize};
    if (!gaussian->n_scales)
        piece->log_evidence = log_evidence_given(exact->work, 0);
    else if (!integrate_scale(exact, piece, status))
        return false;
    if (exact->form != FORM_MIXTURE)
        describe(exact, comments);
    return true;
}
