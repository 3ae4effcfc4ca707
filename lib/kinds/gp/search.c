/* Where to look for the modes of the hyperparameters: at likely periods, and along each length
 * scale. Where a factorisation is dear, a pilot on a part of the rows does that looking, and
 * supplies the starts and the scales for the climbs. */
#include "kinds/gp/parts.h"
#include "num/sort.h"
#include "num/vector.h"

enum {
    MOST_PERIODS = 8,
    LEAST_PILOT = 200,
    PILOT_PART = 4,
    PROFILE_STEPS = 3,
    MOST_PROFILES = 4,
    LEAST_WIDE = 100 /* evaluations that are worth a wide search */
};

/* Costs, as solver->work counts them: of a density that is dear, and of a wide search. */
static const double DEAR = 1e8, WIDE_BUDGET = 1e8;

/* The steps of a profile, on the log of a length scale. They begin short, since the modes of a wave
 * and of its harmonics lie within a factor of two. */
static const double FIRST_STEP = 0.28, STEP_GROWTH = 1.25, LONGEST_STEP = 0.8;

static const double LONGEST = 30; /* times its guess: a length scale that is still in reach */
static const double WIDEST = 3;   /* the sd of a log, where a pilot's curvature gives none */

struct search {
    struct arena *arena;
    const struct gp *gp;
    struct mode_search modes;
    size_t d, n_starts;
    double *starts; /* rows, which wait to be screened */
};

static double *add_start(struct search *search, const double *like)
{
    size_t d = search->d;
    like = COPY(search->arena, double, like, d); /* it may be one of the starts */
    search->starts =
        arena_resize(search->arena, search->starts, ++search->n_starts, d * sizeof *like);
    double *x = search->starts + (search->n_starts - 1) * d;
    vector_copy(d, like, x);
    return x;
}

static void climb_best(struct search *search, size_t count, double floor)
{
    mode_search_screen(&search->modes, search->n_starts, search->starts, count, floor);
    search->n_starts = 0;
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
static void scatter(const void *model, const double *mode, size_t n, struct random *random,
                    double *points)
{
    const struct gp *gp = model;
    size_t d = gp->model.target.dimension;
    for (double *x = points; x < points + n * d; x += d) {
        vector_copy(d, mode, x);
        for (size_t h = 0; h < gp->n_hypers; h++)
            if (gp->hypers[h].prior.kind != PRIOR_CONSTANT && !has_role(gp, h, ROLE_PERIOD))
                set_value(&gp->hypers[h],
                          gp->hypers[h].guess * exp(1.5 * random_normal(random) - 0.5), x);
    }
}

/* Each free period in turn is tried at its candidates, which become starts, and kept at the best.
 */
static void choose_periods(struct search *search, double *best)
{
    const struct gp *gp = search->gp;
    double top = -INFINITY, periods[MOST_PERIODS];
    for (size_t h = 0; h < gp->n_hypers; h++) {
        size_t count =
            has_role(gp, h, ROLE_PERIOD) ? gp_find_periods(gp, h, MOST_PERIODS, periods) : 0;
        for (size_t k = 0; k < count; k++) {
            double *x = add_start(search, best);
            set_value(&gp->hypers[h], periods[k], x);
            double height = climber_height(&search->modes.climber, x);
            if (height > top)
                vector_copy(search->d, x, best);
            top = fmax(top, height);
        }
    }
}

/* Whether length scales that are this multiple of their guesses still span a few rows. */
static bool spans_rows(const struct gp *gp, double stretch)
{
    return pow(stretch, (double)gp->n_inputs) * (double)gp->fitted.count > 2;
}

static void profile_length(struct search *search, const struct gp_hyper *hyper)
{
    const double longest = 5; /* times its guess, past which the function is all but straight */
    const struct mode *best = search->modes.modes;
    double *values = NULL, own = gp_value(hyper, best->mvt.centre).value / hyper->guess;
    struct profile profile = {hyper->coordinate, .n_steps = PROFILE_STEPS, .n_climbs = 2};
    for (int side = -1; side <= 1; side += 2) {
        double stretch = own, step = FIRST_STEP;
        while (stretch *= exp(side * step),
               side < 0 ? spans_rows(search->gp, stretch) : stretch < longest) {
            *PUSH(search->arena, values, profile.n_values) =
                gp_coordinate(hyper, gp_plausible(hyper, stretch * hyper->guess));
            step = fmin(STEP_GROWTH * step, LONGEST_STEP);
        }
    }
    sort_doubles(profile.n_values, values);
    profile.values = values;
    mode_search_profile(&search->modes, best, &profile);
}

/* Those that serve a whole factor, and again from any better mode. Where many inputs each have one,
 * the rows are too sparse for detail. */
static void profile_lengths(struct search *search)
{
    const struct gp *gp = search->gp;
    const double *last = NULL;
    for (int round = 0;
         round < MOST_PROFILES && search->modes.count && search->modes.modes->mvt.centre != last;
         round++) {
        last = search->modes.modes->mvt.centre;
        for (size_t h = 0; h < gp->kernel->n_parameters; h++) {
            const struct kernel_parameter *parameter = &gp->kernel->parameters[h];
            if (has_role(gp, h, ROLE_LENGTHSCALE) &&
                (parameter->n_inputs == parameter->factor->n_inputs || gp->n_inputs <= 2))
                profile_length(search, &gp->hypers[h]);
        }
    }
}

static void climb_from_guesses(struct search *search, const double *guess, double cost,
                               struct random *random)
{
    const struct gp *gp = search->gp;
    add_start(search, guess);
    add_stretched(search, guess, 0.25);
    add_stretched(search, guess, 0.05);
    climb_best(search, gp->kernel->n_factors, -INFINITY);
    for (size_t k = 1; k < 2 * gp->kernel->n_factors; k++)
        scatter(gp, guess, 1, random, add_start(search, guess));
    climb_best(search, gp->kernel->n_factors, -INFINITY);
    profile_lengths(search);
    size_t budget = (size_t)fmin(WIDE_BUDGET / cost, 10 * LEAST_WIDE);
    if (budget > LEAST_WIDE)
        mode_search_widely(&search->modes, budget, random);
}

static struct search search_rows(struct arena *arena, const struct gp *gp, enum mode_rank rank,
                                 struct random *random);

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

/* Cut each length scale to a multiple of its guess, and return the largest factor of a cut. */
static double shorten(const struct gp *gp, double longest, double *x)
{
    double cut = 1;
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

/* Fewer rows miss weak effects. So modes that were far down may now be the best, and the inputs
 * that the pilot found dull get a second chance. */
static void climb_from_pilot(struct search *search, struct random *random)
{
    struct gp *pilot = COPY(search->arena, struct gp, search->gp, 1);
    pilot->fitted = choose_rows(search->arena, search->gp, random);
    struct mode_search found = search_rows(search->arena, pilot, RANK_BY_MASS, random).modes;
    if (!found.count)
        return;
    struct metric *metric = &found.modes->mvt.metric;
    for (size_t h = 0; h < pilot->n_hypers; h++) {
        const struct gp_hyper *hyper = &pilot->hypers[h];
        if (hyper->prior.kind != PRIOR_CONSTANT)
            metric->scales[hyper->coordinate] =
                fmin(metric->scales[hyper->coordinate], WIDEST / hyper->unit);
    }
    search->modes.first_metric = metric;
    for (size_t k = 0; k < found.count; k++)
        shorten(pilot, LONGEST, add_start(search, found.modes[k].mvt.centre));
    climb_best(search, MIN(mode_search_count(&found), pilot->kernel->n_factors + 1), -INFINITY);
    double *x = COPY(search->arena, double, found.modes->mvt.centre, search->d);
    if (shorten(pilot, 1, x) > 2)
        mode_search_climb(&search->modes, x, metric);
}

/* What the best mode takes for noise may be detail, down to the spacing of the rows. */
static void probe_noise(struct search *search)
{
    const struct gp *gp = search->gp;
    const struct gp_hyper *sigma = &gp->hypers[gp->n_hypers - 1];
    const struct mode *best = search->modes.modes;
    if (!search->modes.count || gp->latent || sigma->prior.kind == PRIOR_CONSTANT)
        return;
    double noise = gp_value(sigma, best->mvt.centre).value;
    for (double stretch = 0.1; spans_rows(gp, stretch / 2); stretch /= 4) {
        double *x = add_stretched(search, best->mvt.centre, stretch);
        set_value(sigma, 0.85 * noise, x);
        for (size_t h = 0; h < gp->n_hypers; h++)
            if (has_role(gp, h, ROLE_AMPLITUDE))
                set_value(&gp->hypers[h], 0.5 * noise, x);
    }
    climb_best(search, 1, best->height);
}

/* The density alone costs a third of its gradient. */
static double density_or_slope(void *workspace, struct batch batch, const double *x,
                               double *gradient)
{
    return gp_log_density(workspace, x, batch.value_only ? NULL : gradient);
}

static double cost_at(struct search *search, const double *x)
{
    struct gp_workspace *work = search->modes.climber.workspace;
    work->latent.solver.work = 1;
    work->latent.remembers = false;
    climber_height(&search->modes.climber, x);
    work->latent.remembers = true;
    return work->latent.solver.work;
}

static struct search search_rows(struct arena *arena, const struct gp *gp, enum mode_rank rank,
                                 struct random *random)
{
    struct target *target = COPY(arena, struct target, &gp->model.target, 1);
    target->model = gp;
    target->batch_density = density_or_slope;
    target->guesser = (struct guesser){gp, scatter};
    struct search search = {arena, gp, mode_search_new(arena, target, rank),
                            .d = target->dimension};
    double *guess = COPY(arena, double, target->centre, search.d);
    choose_periods(&search, guess);
    double cost = cost_at(&search, add_stretched(&search, guess, 0.05));
    search.n_starts--;
    if (cost > DEAR && gp->fitted.count >= PILOT_PART * (size_t)LEAST_PILOT) {
        search.n_starts = 0;
        climb_from_pilot(&search, random);
    } else {
        climb_from_guesses(&search, guess, cost, random);
    }
    probe_noise(&search);
    return search;
}

struct mode_set gp_find_modes(struct arena *arena, const struct gp *gp, struct random *random)
{
    bool maximize = gp->method == GP_MAP;
    struct arena *scratch = arena_new(); /* its workspaces are large */
    struct search search =
        search_rows(scratch, gp, maximize ? RANK_BY_HEIGHT : RANK_BY_MASS, random);
    struct mode_set modes = mode_search_result(&search.modes);
    if (maximize && modes.count && cost_at(&search, modes.items->mvt.centre) < DEAR) {
        struct climb exact = {&modes.items->mvt.metric, gp->latent ? 1e-4 : 1e-8, 300, NULL, NULL};
        climber_climb(&search.modes.climber, &exact, modes.items->mvt.centre);
    }
    modes.items = COPY(arena, struct mode, modes.items, modes.count);
    for (size_t k = 0; k < modes.count; k++)
        modes.items[k].mvt = mvt_copy(arena, &modes.items[k].mvt);
    arena_free(scratch);
    return modes;
}
