/* Levenberg and Marquardt's method, on the Hellinger distance as the points estimate it. */
#include "infer/mvt-regression.h"

#include "base/simd.h"
#include "num/linalg.h"
#include "num/product.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_STEPS = 15, POINTS_A_PARAMETER = 5, SQUARED_ROWS = 4 };

/* A step that removes a smaller share of the distance is the last. */
static const double LEAST_GAIN = 0.05;

/* What it costs to move a parameter by 1, which keeps a part from fleeing to where no point is. */
static const double RESTRAINT = 2e-4;

/* A part has these parameters: the log of its peak, its centre, and by rows the lower triangle of a
 * matrix R that standardises it. Arrays over the points have a row for each coordinate, part or
 * parameter. */
struct fit {
    size_t d, n, n_parts, part_size, size;
    double df;
    const struct mvt_evidence *evidence;
    double *points, *wanted; /* the second has the roots of the weights */
    double *start;
    double *gaps, *standard, *squares, *shares; /* the second and later for each part */
    double *roots, *residuals, *jacobian;
};

static void find_gaps(const struct fit *fit, const double *part)
{
    for (size_t j = 0; j < fit->d; j++)
        vector_offset(fit->n, -part[1 + j], fit->points + j * fit->n, fit->gaps + j * fit->n);
}

static void evaluate_part(const struct fit *fit, size_t k, const double *part)
{
    size_t n = fit->n, d = fit->d;
    double *standard = fit->standard + k * d * n, *squares = fit->squares + k * n;
    double *shares = fit->shares + k * n, df = fit->df, power = (df + (double)d) / 2;
    const double *row = part + 1 + d, *log_drawn = fit->evidence->log_drawn;
    find_gaps(fit, part);
    vector_fill(d * n, 0, standard);
    vector_fill(n, 0, squares);
    for (size_t j = 0; j < d; row += ++j, standard += n) {
        vectors_combine(j + 1, n, fit->gaps, n, row, standard);
        SIMD
        for (size_t i = 0; i < n; i++)
            squares[i] += standard[i] * standard[i];
    }
    double log_peak = part[0];
    SIMD
    for (size_t i = 0; i < n; i++)
        shares[i] = exp_bounded(log_peak - power * log(1 + squares[i] / df) - log_drawn[i]);
}

static double distance(const struct fit *fit, const double *parameters)
{
    size_t n = fit->n;
    double restraint = 0, *roots = fit->roots;
    vector_fill(n, 0, roots);
    for (size_t k = 0; k < fit->n_parts; k++) {
        evaluate_part(fit, k, parameters + k * fit->part_size);
        vector_axpy(n, 1, fit->shares + k * n, roots);
    }
    SIMD
    for (size_t i = 0; i < n; i++)
        roots[i] = sqrt(roots[i]);
    vector_add_scaled(n, roots, -1, fit->wanted, fit->residuals);
    for (size_t p = 0; p < fit->size; p++)
        restraint += RESTRAINT * pow(parameters[p] - fit->start[p], 2);
    return vector_dot(n, fit->residuals, fit->residuals) / (double)n + restraint;
}

/* At the parameters whose distance was found last. */
static void differentiate_part(const struct fit *fit, size_t k, const double *part)
{
    size_t n = fit->n, d = fit->d;
    double *by_peak = fit->jacobian + k * fit->part_size * n, *by_centre = by_peak + n;
    double *by_matrix = by_centre + d * n, *pulls = fit->squares + k * n, df = fit->df;
    const double *shares = fit->shares + k * n, *roots = fit->roots, *entry = part + 1 + d;
    SIMD
    for (size_t i = 0; i < n; i++) {
        by_peak[i] = shares[i] / (2 * roots[i]);
        pulls[i] = -by_peak[i] * (df + (double)d) / (df + pulls[i]);
    }
    find_gaps(fit, part);
    vector_fill(d * n, 0, by_centre);
    for (size_t j = 0; j < d; j++) {
        double *pulled = fit->standard + (k * d + j) * n;
        vector_multiply(n, pulls, pulled, pulled);
        for (size_t m = 0; m <= j; m++, by_matrix += n) {
            vector_multiply(n, pulled, fit->gaps + m * n, by_matrix);
            vector_axpy(n, -*entry++, pulled, by_centre + m * n);
        }
    }
}

/* The lower triangle of the normal equations, and their right side. */
static void linearise(const struct fit *fit, const double *parameters, double *matrix,
                      double *slope)
{
    size_t n = fit->n, size = fit->size;
    for (size_t k = 0; k < fit->n_parts; k++)
        differentiate_part(fit, k, parameters + k * fit->part_size);
    vector_fill(size * size, 0, matrix);
    for (size_t p = 0; p < size; p += SQUARED_ROWS) {
        size_t count = MIN(SQUARED_ROWS, size - p);
        product_add_transposed((struct product){count, n, p + count, 1 / (double)n,
                                                fit->jacobian + p * n, n, 1, fit->jacobian, n,
                                                matrix + p * size, size});
    }
    for (size_t p = 0; p < size; p++)
        slope[p] = vector_dot(n, fit->jacobian + p * n, fit->residuals) / (double)n +
                   RESTRAINT * (parameters[p] - fit->start[p]);
}

static void descend(struct arena *scratch, const struct fit *fit, double *parameters)
{
    size_t size = fit->size;
    double *matrix = arena_vector(scratch, size * size), *slope = arena_vector(scratch, size);
    double *factor = arena_vector(scratch, size * size), *trial = arena_vector(scratch, size);
    double damping = 0.003, now = distance(fit, parameters);
    bool moved = true;
    for (int step = 0; step < MOST_STEPS; step++) {
        if (moved)
            linearise(fit, parameters, matrix, slope);
        vector_copy(size * size, matrix, factor);
        for (size_t p = 0; p < size; p++)
            factor[p * size + p] += RESTRAINT + damping;
        if (!matrix_cholesky(size, factor))
            return;
        vector_copy(size, slope, trial);
        matrix_solve_lower(size, factor, trial);
        matrix_solve_lower_transposed(size, factor, trial);
        vector_add_scaled(size, parameters, -1, trial, trial);
        double next = distance(fit, trial);
        moved = next < now;
        damping *= moved ? 0.25 : 8;
        if (!moved)
            continue;
        vector_copy(size, trial, parameters);
        if (next > (1 - LEAST_GAIN) * now)
            return;
        now = next;
    }
}

/* R is the inverse of the Cholesky factor of the covariance. */
static void read_part(struct arena *scratch, const struct mvt *mvt, double log_weight, double *part)
{
    size_t d = mvt->metric.dimension;
    double *lower = mvt_covariance(scratch, mvt), *column = NEW(scratch, double, d);
    matrix_cholesky(d, lower);
    part[0] = log_weight - mvt_log_volume(mvt) - (double)d * LOG_SQRT_2PI;
    vector_copy(d, mvt->centre, part + 1);
    for (size_t m = 0; m < d; m++) {
        vector_fill(d, 0, column);
        column[m] = 1;
        matrix_solve_lower(d, lower, column);
        for (size_t j = m; j < d; j++)
            part[1 + d + j * (j + 1) / 2 + m] = column[j];
    }
}

static bool write_part(struct arena *arena, const struct fit *fit, const double *part,
                       struct mvt *mvt)
{
    size_t d = fit->d;
    double *lower = NEW(arena, double, d *d), *axes = NEW(arena, double, d *d);
    for (size_t j = 0; j < d; j++)
        vector_copy(j + 1, part + 1 + d + j * (j + 1) / 2, lower + j * d);
    for (size_t m = 0; m < d; m++) {
        axes[m * d + m] = 1;
        matrix_solve_lower(d, lower, axes + m * d);
    }
    *mvt = mvt_new(arena, d, part + 1);
    mvt->df = fit->df;
    if (!mvt_set_axes(mvt, axes))
        return false;
    mvt->log_weight = part[0] + mvt_log_volume(mvt) + (double)d * LOG_SQRT_2PI;
    return true;
}

/* Part k is a copy of the one that matters most where the fit falls shortest, moved there. */
static void add_part(struct fit *fit, double *parameters)
{
    const double share = 0.15, towards = 0.7;
    size_t worst = 0, owner = 0, n = fit->n;
    distance(fit, parameters);
    for (size_t i = 0; i < n; i++)
        worst = fit->residuals[i] < fit->residuals[worst] ? i : worst;
    for (size_t k = 0; k < fit->n_parts; k++)
        owner = fit->shares[k * n + worst] > fit->shares[owner * n + worst] ? k : owner;
    double *part = parameters + fit->size;
    vector_copy(fit->part_size, parameters + owner * fit->part_size, part);
    part[0] += log(share);
    for (size_t j = 0; j < fit->d; j++)
        part[1 + j] += towards * (fit->points[j * n + worst] - part[1 + j]);
    vector_copy(fit->part_size, part, fit->start + fit->size);
    fit->n_parts++;
    fit->size += fit->part_size;
}

static size_t size_of_part(size_t d)
{
    return 1 + d + d * (d + 1) / 2;
}

static struct fit fit_new(struct arena *scratch, size_t d, size_t most_parts,
                          const struct mvt_evidence *evidence)
{
    size_t n = evidence->count, part_size = size_of_part(d);
    struct fit fit = {d,
                      n,
                      .part_size = part_size,
                      .evidence = evidence,
                      .points = arena_vector(scratch, d * n),
                      .wanted = arena_vector(scratch, n),
                      .start = arena_vector(scratch, most_parts * part_size),
                      .gaps = arena_vector(scratch, d * n),
                      .standard = arena_vector(scratch, most_parts * d * n),
                      .squares = arena_vector(scratch, most_parts * n),
                      .shares = arena_vector(scratch, most_parts * n),
                      .roots = arena_vector(scratch, n),
                      .residuals = arena_vector(scratch, n),
                      .jacobian = arena_vector(scratch, most_parts * part_size * n)};
    for (size_t i = 0; i < n; i++) {
        fit.wanted[i] = exp((evidence->log_wanted[i] - evidence->log_drawn[i]) / 2);
        for (size_t j = 0; j < d; j++)
            fit.points[j * n + i] = evidence->points[i * d + j];
    }
    return fit;
}

struct mvt_mixture mvt_regress(struct arena *arena, const struct mvt_mixture *start, size_t n_parts,
                               double df, const struct mvt_evidence *evidence)
{
    size_t d = start->mvts->metric.dimension;
    n_parts = MAX(n_parts, start->count);
    if (evidence->count < POINTS_A_PARAMETER * n_parts * size_of_part(d))
        return *start;
    struct arena *scratch = arena_new();
    struct fit fit = fit_new(scratch, d, n_parts, evidence);
    fit.df = df;
    for (; fit.n_parts < start->count; fit.n_parts++, fit.size += fit.part_size)
        read_part(scratch, &start->mvts[fit.n_parts], mvt_mixture_log_weight(start, fit.n_parts),
                  fit.start + fit.size);
    double *parameters = COPY(scratch, double, fit.start, n_parts *fit.part_size);
    descend(scratch, &fit, parameters);
    while (fit.n_parts < n_parts) {
        add_part(&fit, parameters);
        descend(scratch, &fit, parameters);
    }
    struct mvt *mvts = NEW(arena, struct mvt, n_parts);
    size_t count = 0;
    for (size_t k = 0; k < n_parts; k++)
        count += write_part(arena, &fit, parameters + k * fit.part_size, &mvts[count]);
    arena_free(scratch);
    return count ? (struct mvt_mixture){count, .mvts = mvts} : *start;
}
