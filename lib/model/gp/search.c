/* The modes of the hyperparameters. Starts are screened by their density alone, and the best are
 * climbed: as many as the cost of a factorisation allows. Where that is high, a pilot on a part of
 * the rows supplies the starts, and the scales for the climb. */
#include "base/parallel.h"
#include "model/gp/parts.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <stdlib.h>

enum { MOST_PERIODS = 8, MOST_CLIMBS = 12, LEAST_PILOT = 200, PILOT_PART = 4 };

static const double DEAR = 1e8;            /* the cost of a density, as solver->work counts it */
static const double NEGLIGIBLE_DEPTH = 12; /* of a mode below the highest */
static const double COARSE = 1e-2;         /* what a climb may leave of the height */
static const double LONGEST = 30; /* times its guess: a pilot's length scale must stay in reach */

struct start {
    double *x, height, cost;
    const double *factor; /* of a covariance that suits a climb from here; or NULL */
};

struct search {
    struct arena *arena;
    const struct gp *gp;
    size_t d, n_starts;
    struct start *starts;
    struct gp_workspace **workspaces;
    size_t threads;
    double tolerance;
};

static double *add_start(struct search *search, const double *like)
{
    return PUSH(search->arena, search->starts, search->n_starts)->x =
               COPY(search->arena, double, like, search->d);
}

static bool has_role(const struct gp *gp, size_t h, enum kernel_role role)
{
    return h < gp->kernel->n_parameters && gp->kernel->parameters[h].role == role &&
           gp->hypers[h].prior.kind != PRIOR_CONSTANT;
}

static void set_value(const struct gp_hyper *hyper, double value, double *x)
{
    x[hyper->coordinate] = gp_coordinate(hyper, gp_plausible(hyper, value));
}

static void add_periods(struct search *search, size_t h, const double *like)
{
    double periods[MOST_PERIODS];
    size_t count = gp_find_periods(search->gp, h, MOST_PERIODS, periods);
    for (size_t k = 0; k < count; k++)
        set_value(&search->gp->hypers[h], periods[k], add_start(search, like));
}

static double *add_stretched(struct search *search, const double *like, double stretch)
{
    const struct gp *gp = search->gp;
    double *x = add_start(search, like);
    for (size_t h = 0; h < gp->n_hypers; h++)
        if (has_role(gp, h, ROLE_LENGTHSCALE))
            set_value(&gp->hypers[h], stretch * gp->hypers[h].guess, x);
    return x;
}

/* These also part factors that are alike. */
static void add_scattered(struct search *search, const double *like, struct random *random)
{
    const struct gp *gp = search->gp;
    double *x = add_start(search, like);
    for (size_t h = 0; h < gp->n_hypers; h++)
        if (gp->hypers[h].prior.kind != PRIOR_CONSTANT && !has_role(gp, h, ROLE_PERIOD))
            set_value(&gp->hypers[h], gp->hypers[h].guess * exp(1.5 * random_normal(random) - 0.5),
                      x);
}

static void screen(void *context, size_t job, size_t worker)
{
    struct search *search = context;
    struct gp_workspace *work = search->workspaces[worker];
    struct start *start = &search->starts[job];
    if (start->cost)
        return;
    work->latent.solver.work = 1;
    start->height = fmax(gp_log_density(work, start->x, NULL), -INFINITY);
    start->cost = work->latent.solver.work;
}

static void climb(void *context, size_t job, size_t worker)
{
    struct search *search = context;
    struct start *start = &search->starts[job];
    gp_climb(search->workspaces[worker], start->x, start->factor, search->tolerance);
    start->cost = 0;
}

static int highest_first(const void *a, const void *b)
{
    double x = ((const struct start *)a)->height, y = ((const struct start *)b)->height;
    return (x < y) - (x > y);
}

/* Returns the highest start. */
static const double *rank_starts(struct search *search)
{
    parallel_for(search->n_starts, search->threads, screen, search);
    qsort(search->starts, search->n_starts, sizeof *search->starts, highest_first);
    return search->starts->x;
}

static void climb_best(struct search *search, size_t count)
{
    parallel_for(count, search->threads, climb, search);
    rank_starts(search);
}

/* Each free period in turn is tried at its candidates, and then kept at the best. */
static void screen_guesses(struct search *search)
{
    const struct gp *gp = search->gp;
    const double *best = search->starts->x;
    for (size_t h = 0; h < gp->n_hypers; h++) {
        if (has_role(gp, h, ROLE_PERIOD)) {
            add_periods(search, h, best);
            best = rank_starts(search);
        }
    }
    add_stretched(search, best, 0.25);
    add_stretched(search, best, 0.05);
    rank_starts(search);
}

static void climb_from_guesses(struct search *search, struct random *random)
{
    double least = 2 * (double)search->gp->kernel->n_factors;
    double most = search->gp->method == GP_MAP ? 2 * least : MOST_CLIMBS;
    size_t count = (size_t)fmax(fmin(DEAR / search->starts->cost, most), least);
    const double *best = search->starts->x;
    search->n_starts = MIN(search->n_starts, (count + 1) / 2);
    while (search->n_starts < count)
        add_scattered(search, best, random);
    climb_best(search, count);
}

static struct gp_survey survey_rows(struct arena *arena, const struct gp *gp, bool shaped,
                                    struct random *random, size_t threads);

static struct gp_rows choose_rows(struct arena *arena, const struct gp *gp, struct random *random)
{
    size_t n = gp->fitted.count, count = n / PILOT_PART;
    double *inputs = arena_vector(arena, gp->n_inputs * count), *y = arena_vector(arena, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = i * PILOT_PART + random_below(random, PILOT_PART);
        y[i] = gp->fitted.y[row];
        for (size_t k = 0; k < gp->n_inputs; k++)
            inputs[k * count + i] = gp->fitted.inputs[k * n + row];
    }
    return (struct gp_rows){count, inputs, y};
}

/* A start at a pilot's hill, with no length scale above a multiple of its guess. Returns the
 * largest factor by which one was cut. */
static double add_shortened(struct search *search, const struct hill *hill, double longest)
{
    const struct gp *gp = search->gp;
    double *x = add_start(search, hill->centre), cut = 1;
    double *factor = arena_copy(search->arena, hill->covariance, search->d * search->d, sizeof *x);
    search->starts[search->n_starts - 1].factor =
        matrix_cholesky(search->d, factor) ? factor : NULL;
    for (size_t h = 0; h < gp->n_hypers; h++) {
        const struct gp_hyper *hyper = &gp->hypers[h];
        double excess = gp_value(hyper, x).value / (longest * hyper->guess);
        if (has_role(gp, h, ROLE_LENGTHSCALE) && excess > 1) {
            set_value(hyper, longest * hyper->guess, x);
            cut = fmax(cut, excess);
        }
    }
    return cut;
}

/* Fewer rows miss weak effects, so the inputs that the pilot found dull get a second chance. */
static void climb_from_pilot(struct search *search, struct random *random)
{
    struct gp pilot = *search->gp;
    pilot.fitted = choose_rows(search->arena, search->gp, random);
    struct gp_survey survey = survey_rows(search->arena, &pilot, true, random, search->threads);
    for (size_t h = 0; h < survey.n_hills; h++)
        add_shortened(search, &survey.hills[h], LONGEST);
    rank_starts(search);
    search->n_starts = MIN(MAX(survey.n_hills, 1), pilot.kernel->n_factors + 1);
    if (survey.n_hills && add_shortened(search, survey.hills, 1) < 2)
        search->n_starts--;
    climb_best(search, search->n_starts);
}

/* What the best mode takes for noise may be detail, down to the spacing of the rows. */
static void probe_noise(struct search *search)
{
    const struct gp *gp = search->gp;
    const struct gp_hyper *sigma = &gp->hypers[gp->n_hypers - 1];
    if (gp->latent || sigma->prior.kind == PRIOR_CONSTANT)
        return;
    const double *best = search->starts->x;
    double noise = gp_value(sigma, best).value;
    size_t n_modes = search->n_starts;
    for (double stretch = 0.1; pow(stretch, (double)gp->n_inputs) * (double)gp->fitted.count > 4;
         stretch /= 4) {
        double *x = add_stretched(search, best, stretch);
        set_value(sigma, 0.85 * noise, x);
        for (size_t h = 0; h < gp->n_hypers; h++)
            if (has_role(gp, h, ROLE_AMPLITUDE))
                set_value(&gp->hypers[h], 0.5 * noise, x);
    }
    if (rank_starts(search) != best)
        climb_best(search, 1);
    search->n_starts = n_modes;
}

static void find_modes(struct search *search, struct random *random)
{
    const struct gp *gp = search->gp;
    add_start(search, gp->model.target.centre);
    screen_guesses(search);
    if (search->starts->cost > DEAR && gp->fitted.count >= PILOT_PART * (size_t)LEAST_PILOT)
        climb_from_pilot(search, random);
    else
        climb_from_guesses(search, random);
    probe_noise(search);
    if (gp->method == GP_MAP && search->starts->cost < DEAR && gp->fitted.count == gp->own.count) {
        search->tolerance = gp->latent ? 1e-4 : 1e-8;
        climb_best(search, 1);
    }
}

/* Whether a point is within an sd of one of the hills. */
static bool is_known(const struct search *search, const struct gp_survey *survey, const double *x)
{
    size_t d = search->d;
    double *gap = arena_vector(search->arena, d);
    for (const struct hill *hill = survey->hills; hill < survey->hills + survey->n_hills; hill++) {
        double *lower = COPY(search->arena, double, hill->covariance, d *d);
        matrix_cholesky(d, lower);
        vector_add_scaled(d, x, -1, hill->centre, gap);
        matrix_solve_lower(d, lower, gap);
        if (vector_dot(d, gap, gap) < 1)
            return true;
    }
    return false;
}

static struct gp_survey survey_rows(struct arena *arena, const struct gp *gp, bool shaped,
                                    struct random *random, size_t threads)
{
    size_t d = gp->model.target.dimension, n_workers = parallel_workers(MOST_CLIMBS, threads);
    struct search search = {arena_new(), gp, d, .threads = n_workers, COARSE};
    search.workspaces = NEW(search.arena, struct gp_workspace *, n_workers);
    for (size_t i = 0; i < n_workers; i++)
        search.workspaces[i] = gp_workspace_new(gp, search.arena);
    find_modes(&search, random);
    const struct start *top = search.starts;
    struct gp_survey survey = {.cost = top->cost};
    for (const struct start *mode = top; mode < top + (shaped ? search.n_starts : 1); mode++) {
        if (!(mode->height > top->height - NEGLIGIBLE_DEPTH) || is_known(&search, &survey, mode->x))
            continue;
        struct hill *hill = PUSH(arena, survey.hills, survey.n_hills);
        *hill = (struct hill){COPY(arena, double, mode->x, d), NULL, mode->height};
        if (shaped)
            gp_shape_hill(arena, search.workspaces, n_workers, hill);
    }
    arena_free(search.arena);
    return survey;
}

struct gp_survey gp_survey(struct arena *arena, const struct gp *gp, struct random *random,
                           size_t threads)
{
    return survey_rows(arena, gp, gp->method != GP_MAP, random, threads);
}
