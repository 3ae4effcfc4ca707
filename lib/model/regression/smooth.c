/* Smooth curves and trends: s(x), gp(x) and rw(time). */
#include "model/regression/parts.h"

#include "base/hash.h"

/* Past this exponent a basis function is nothing beside the others, and its precision overflows. */
static const double LARGEST_DECAY = 100;

static struct term *add_basis(struct regression *regression, size_t operand, const char *name,
                              size_t n_columns, const double **columns)
{
    struct term *term = graph_add_term(&regression->graph,
                                       (struct term){operand, 0, 1, n_columns, .columns = columns});
    show_latent(regression, name, term->first, n_columns);
    return term;
}

static bool add_amplitude(struct regression *regression, const char *class, const char *name,
                          size_t value, double size, struct status *status)
{
    return add_scale(regression, NAMES(text_format(regression->arena, "%s_%s", class, name), class),
                     default_half_t(regression->arena, 2.5 * size), value, size, status);
}

/* The slots are those of scaled_effect, but each coefficient has a share of both. */
static double tensor_precision(const struct term *term, const double *values, double *slots)
{
    const struct smooth *smooth = term->detail;
    double sum = 0;
    scaled_effect.precision(term, values, slots);
    for (size_t j = 0; j < term->width; j++)
        sum += log(smooth->penalties[0][j] * slots[0] + smooth->penalties[1][j] * slots[1]) / 2;
    return sum;
}

static void tensor_backward(const struct term *term, const double *values, const double *slots,
                            const double *slot_partials, double *partials)
{
    const struct smooth *smooth = term->detail;
    double first = 0;
    for (size_t j = 0; j < term->width; j++) {
        double own = smooth->penalties[0][j] * slots[0];
        first += own / (own + smooth->penalties[1][j] * slots[1]);
    }
    for (size_t k = 0, sd = term->first_hyper; k < 2; k++, sd++)
        partials[sd] -=
            ((k ? (double)term->width - first : first) + 2 * slots[k] * slot_partials[k]) /
            values[sd];
}

static const struct effect tensor_effect = {tensor_precision, tensor_backward, NULL};

/* How large a curve is that makes a large difference, once `by` has multiplied it. */
static double curve_size(const struct regression *regression, size_t operand, const double *by)
{
    double spread = by ? column_rms(regression, by, 0) : 1;
    return regression->graph.operands[operand].guess.scale / (spread > 0 ? spread : 1);
}

/* The search starts where half the columns are free to wiggle, or it might not see that they do. */
static void start_wiggly(struct regression *regression, size_t operand, const struct smooth *smooth,
                         size_t k, size_t sd)
{
    const struct scalar_prior *prior = regression->graph.ops[regression->graph.n_ops - 1].detail;
    if (regression->plan.kind == PLAN_NONE || prior->kind == PRIOR_CONSTANT ||
        isfinite(prior->range.upper))
        return;
    double size = column_rms(regression, smooth->columns[smooth->n_columns / 2], 0), logs = 0,
           count = 0;
    for (size_t j = 0; smooth->penalties[k] && j < smooth->n_columns; j++) {
        count += smooth->penalties[k][j] > 0;
        logs += smooth->penalties[k][j] > 0 ? log(smooth->penalties[k][j]) : 0;
    }
    size *= count ? exp(-logs / count / 2) : 1;
    if (size > 0)
        regression->graph.start[sd] =
            fmax(regression->graph.start[sd],
                 regression->graph.operands[operand].guess.scale / size / 4);
}

bool add_smooth(struct regression *regression, size_t operand, struct smooth *smooth,
                struct status *status)
{
    struct arena *arena = regression->arena;
    const char *name =
        text_format(arena, "%s%s", regression->sources[operand].prefix, smooth->name);
    size_t n_sds = *smooth->penalties ? 2 : 1, sds = graph_add_values(&regression->graph, n_sds);
    struct term *term = add_basis(regression, operand, name, smooth->n_columns, smooth->columns);
    term->cubics = smooth->cubics;
    term->detail = COPY(arena, struct smooth, smooth, 1); /* which may be resized */
    graph_set_effect(&regression->graph, term, n_sds > 1 ? &tensor_effect : &scaled_effect, sds,
                     n_sds, term->width);
    *PUSH(arena, regression->smooths, regression->n_smooths) =
        (struct smooth_use){smooth, operand, smooth->size, regression->graph.n_terms - 1};
    for (size_t k = 0; k < n_sds; k++) {
        for (size_t j = 0; j < term->width; j++)
            if (n_sds == 1 || smooth->penalties[k][j] > 0)
                entries_add(arena, &regression->graph.precision, term->first + j, term->first + j,
                            term->first_slot + k, n_sds == 1 ? 1 : smooth->penalties[k][j]);
        if (!add_amplitude(regression, "sds",
                           n_sds > 1 ? text_format(arena, "%s[%zu]", name, k + 1) : name, sds + k,
                           curve_size(regression, operand, smooth->by), status))
            return false;
        start_wiggly(regression, operand, smooth, k, sds + k);
    }
    return true;
}

/* The variances are the squared exponential kernel's spectral density (Solin and Sarkka 2020). */
static double gp_precision(const struct term *term, const double *values, double *slots)
{
    const struct gp_term *gp = term->detail;
    double amplitude = values[term->first_hyper], lengthscale = values[term->first_hyper + 1];
    double log_peak =
               log(amplitude * amplitude * pow(lengthscale * sqrt(2 * M_PI), (double)gp->n_inputs)),
           sum = 0;
    for (size_t j = 0; j < term->width; j++) {
        double turns = lengthscale * gp->frequencies[j];
        double log_precision = fmin(turns * turns / 2, LARGEST_DECAY) - log_peak;
        slots[j] = exp(log_precision);
        sum += log_precision / 2;
    }
    return sum;
}

static void gp_backward(const struct term *term, const double *values, const double *slots,
                        const double *slot_partials, double *partials)
{
    const struct gp_term *gp = term->detail;
    double amplitude = values[term->first_hyper], lengthscale = values[term->first_hyper + 1];
    for (size_t j = 0; j < term->width; j++) {
        double in_log_precision = 0.5 + slots[j] * slot_partials[j];
        double turns = lengthscale * gp->frequencies[j];
        double decay_slope = turns * turns / 2 < LARGEST_DECAY ? turns * turns : 0;
        partials[term->first_hyper] -= 2 * in_log_precision / amplitude;
        partials[term->first_hyper + 1] +=
            (decay_slope - (double)gp->n_inputs) * in_log_precision / lengthscale;
    }
}

static const struct effect gp_effect = {gp_precision, gp_backward, NULL};

bool add_gp(struct regression *regression, size_t operand, struct gp_term *gp,
            struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[operand];
    const char *name = text_format(arena, "%s%s", source->prefix, gp->name);
    size_t amplitude = graph_add_values(&regression->graph, 2), lengthscale = amplitude + 1;
    struct term *term = add_basis(regression, operand, name, gp->n_columns, gp->columns);
    term->detail = COPY(arena, struct gp_term, gp, 1); /* which may be resized */
    graph_set_effect(&regression->graph, term, &gp_effect, amplitude, term->width, term->width);
    for (size_t j = 0; j < term->width; j++)
        entries_add(arena, &regression->graph.precision, term->first + j, term->first + j,
                    term->first_slot + j, 1);
    *PUSH(arena, regression->gps, regression->n_gps) =
        (struct gp_use){gp, operand, lengthscale, {gp->shortest, gp->longest}};

    /* From a short length scale the search can see wiggles, which a long one takes for noise. */
    return add_amplitude(regression, "sdgp", name, amplitude,
                         curve_size(regression, operand, gp->by), status) &&
           add_scale(regression, NAMES(text_format(arena, "lscale_%s", name), "lscale"),
                     default_lognormal(arena, gp->range / 8), lengthscale, gp->shortest, status);
}

/* The first fitted point from `point` on, or else `end`. */
static size_t next_fitted(const struct time_term *walk, size_t point, size_t end)
{
    while (point < end && walk->fitted[point] < 0)
        point++;
    return point;
}

double walk_mean_gap(const struct time_term *walk)
{
    double sum = 0;
    size_t count = 0;
    for (size_t s = 0; s < walk->series.n_fitted; s++) {
        size_t end = walk->starts[s + 1], next;
        for (size_t i = next_fitted(walk, walk->starts[s], end); i < end; i = next, count++) {
            next = next_fitted(walk, i + 1, end);
            sum += next < end ? walk->times[next] - walk->times[i] : 0;
        }
    }
    return sum > 0 ? sum / (double)(count - walk->series.n_fitted) : 1;
}

/* The walk goes on from the ends of a fitted series, and is a bridge between its points. */
static size_t extend_walk(const struct term *term, double *values, enum groups groups,
                          struct fresh fresh)
{
    (void)groups;
    const struct time_term *walk = term->detail;
    const double *times = walk->times, sd = values[term->first_hyper],
                 first_gap = walk_mean_gap(walk);
    double *path = values + term->first;
    for (size_t s = 0; fresh.key && s < walk->series.levels.count; s++) {
        struct random random =
            random_stream(*fresh.key, hash_text(0, walk->series.levels.items[s]));
        size_t start = walk->starts[s], end = walk->starts[s + 1];
        size_t anchor = next_fitted(walk, start, end), next = anchor;
        if (anchor == end && start < end)
            path[anchor = start] = sd * sqrt(first_gap) * random_normal(&random);
        for (size_t i = anchor + 1; i < end; i++) {
            next = next < i ? next_fitted(walk, i, end) : next;
            if (next == i)
                continue;
            double share = next < end ? walk->gaps[i] / (times[next] - times[i - 1]) : 0;
            path[i] = path[i - 1] + (next < end ? share * (path[next] - path[i - 1]) : 0) +
                      sd * sqrt(walk->gaps[i] * (1 - share)) * random_normal(&random);
        }
        for (size_t i = anchor; i > start; i--)
            path[i - 1] = path[i] + sd * sqrt(walk->gaps[i]) * random_normal(&random);
    }
    return 0;
}

/* The precision is tridiagonal, so to factorise it is to run a Kalman filter in information form.
 * Each series sets out from zero, one mean gap before its first point. */
bool add_walk(struct regression *regression, size_t operand, const struct time_term *walk,
              struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[operand];
    const char *name = text_format(arena, "%s%s", source->prefix, walk->name);
    size_t sd = graph_add_values(&regression->graph, 1);
    struct term *term = graph_add_term(
        &regression->graph,
        (struct term){operand, 0, walk->n_points, 1, walk->point,
                      .columns = NEW(arena, const double *, 1), .detail = walk,
                      .renew = regression->on_new_rows ? extend_walk : NULL, .is_series = true});
    graph_set_effect(&regression->graph, term, &scaled_effect, sd, 1, walk->n_points);
    double typical_gap = walk_mean_gap(walk);
    for (size_t i = 0, at = term->first; i < walk->n_points; i++, at++) {
        double weight = 1 / (walk->gaps[i] > 0 ? walk->gaps[i] : typical_gap);
        entries_add(arena, &regression->graph.precision, at, at, term->first_slot, weight);
        if (walk->gaps[i] > 0) {
            entries_add(arena, &regression->graph.precision, at, at - 1, term->first_slot, -weight);
            entries_add(arena, &regression->graph.precision, at - 1, at - 1, term->first_slot,
                        weight);
        }
        regression->graph.constant += log(weight) / 2;
    }
    for (size_t i = 0; i < walk->n_points; i++)
        if (walk->fitted[i] >= 0)
            show(regression, SHOW_EFFECTS,
                 text_format(arena, "%s__[%td]", name, walk->fitted[i] + 1), term->first + i);
    double size = source->operand->guess.scale / sqrt(typical_gap);
    return add_scale(regression, NAMES(text_format(arena, "sd_%s", name), "sd"),
                     default_exponential(arena, size), sd, size / 4, status);
}
