#include "num/scalar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Clenshaw and Curtis's rule has nodes at the ends, so that no jump can hide beside one, as it can
 * from GSL's QAG. (Its CQUAD has them too, but takes some jumps for divergence.) */
enum { ORDER = INTEGRAL_NODES - 1, MOST_PIECES = 256 };

/* The relative error that is sought, and the greatest that is accepted. */
static const double SETTLED = 1e-11, TOLERABLE = 1e-6;

struct quadrature {
    struct scalar_batch f;
    double nodes[ORDER + 1], fine[ORDER + 1], coarse[ORDER + 1];
    double wild; /* the sum of any values that were not finite, all over some piece */
};

struct piece {
    double lower, upper, value, error;
};

/* The weight of node k in the rule that uses every stride-th node. */
static double node_weight(const double *cosines, int k, int stride)
{
    int order = ORDER / stride;
    double sum = 1;
    for (int j = 2; j <= order; j += 2)
        sum -= (j == order ? 1 : 2) * cosines[abs((j * k + ORDER) % (2 * ORDER) - ORDER)] /
               (j * j - 1);
    return sum / order / (k % ORDER ? 1 : 2);
}

/* A few values that are not finite are poles, and count as 0. */
static struct piece integrate_piece(struct quadrature *rule, double lower, double upper)
{
    enum { MOST_POLES = 3 };
    double fine = 0, coarse = 0, wild = 0, width = upper - lower;
    int n_poles = 0;
    double points[ORDER + 1], values[ORDER + 1];
    for (int k = 0; k <= ORDER; k++)
        points[k] = k == 0 ? upper : lower + width * (1 + rule->nodes[k]) / 2;
    rule->f.at(ORDER + 1, points, values, rule->f.context);
    for (int k = 0; k <= ORDER; k++) {
        double x = points[k], value = values[k];
        if (isfinite(value)) {
            fine += rule->fine[k] * value;
            coarse += rule->coarse[k] * value;
        } else if (x > lower && x < upper) {
            wild += value;
            n_poles++;
        }
    }
    rule->wild += n_poles > MOST_POLES ? wild : 0;
    return (struct piece){lower, upper, width * fine, width * fabs(fine - coarse)};
}

/* Halve the worst piece until all are good, or it is as short as can be told apart. */
double scalar_batch_integral(struct scalar_batch f, size_t n_cuts, const double *cuts)
{
    struct quadrature rule = {.f = f};
    for (int k = 0; k <= ORDER; k++)
        rule.nodes[k] = cos(M_PI * k / ORDER);
    for (int k = 0; 2 * k <= ORDER; k++) {
        rule.fine[k] = rule.fine[ORDER - k] = node_weight(rule.nodes, k, 1);
        rule.coarse[k] = rule.coarse[ORDER - k] = k % 2 ? 0 : node_weight(rule.nodes, k, 2);
    }
    struct piece pieces[MOST_PIECES];
    size_t count = 0;
    for (size_t i = 1; i < n_cuts; i++)
        if (cuts[i] > cuts[i - 1])
            pieces[count++] = integrate_piece(&rule, cuts[i - 1], cuts[i]);
    while (count && rule.wild == 0) {
        double total = 0, size = 0, doubt = 0;
        struct piece *worst = pieces;
        for (struct piece *piece = pieces; piece < pieces + count; piece++) {
            total += piece->value;
            size += fabs(piece->value);
            doubt += piece->error;
            worst = piece->error > worst->error ? piece : worst;
        }
        double lower = worst->lower, upper = worst->upper, middle = lower / 2 + upper / 2;
        if (doubt <= SETTLED * size || count == MOST_PIECES || upper - lower < 1e-14 * fabs(middle))
            return doubt <= TOLERABLE * size ? total : NAN;
        *worst = integrate_piece(&rule, lower, middle);
        pieces[count++] = integrate_piece(&rule, middle, upper);
    }
    return rule.wild;
}

static void one_by_one(size_t count, const double *x, double *values, void *context)
{
    const struct scalar_function *f = context;
    for (size_t i = 0; i < count; i++)
        values[i] = f->at(x[i], f->context);
}

struct scalar_batch scalar_as_batch(struct scalar_function *f)
{
    return (struct scalar_batch){one_by_one, f};
}

double scalar_integral(struct scalar_function f, size_t n_cuts, const double *cuts)
{
    return scalar_batch_integral(scalar_as_batch(&f), n_cuts, cuts);
}

/* What even steps beyond a cut show, as far as the integrand is finite. */
struct outskirts {
    double end, size;   /* the last such point, and roughly the integral of |f| up to it */
    double rest, doubt; /* the integral past the end */
};

static struct outskirts explore(struct scalar_batch f, double cut, double limit)
{
    const double level = 1e-9;
    struct outskirts seen = {.end = cut};
    double points[INTEGRAL_NODES], values[INTEGRAL_NODES], step = (limit - cut) / ORDER;
    if (step == 0)
        return seen;
    for (int k = 0; k <= ORDER; k++)
        points[k] = cut + k * step;
    f.at(INTEGRAL_NODES, points, values, f.context);
    int count = 0;
    for (; count <= ORDER && isfinite(values[count]); count++) {
        seen.end = points[count];
        seen.size += fabs(values[count] * step);
    }
    double last = count ? values[count - 1] * fabs(step) : 0;
    seen.doubt = fabs(last);
    if (count < 3 || last == 0)
        return seen;
    double fall = log(values[count - 2] / values[count - 1]);
    double fall_before = log(values[count - 3] / values[count - 2]);
    if (fall > level) {
        seen.rest = last / fall;
        seen.doubt = fmin(fabs(seen.rest - last / fall_before), fabs(seen.rest));
    } else if (fall < fall_before + level) {
        seen.rest = copysign(INFINITY, last);
    }
    return seen;
}

double scalar_open_integral(struct scalar_batch f, size_t n_cuts, const double *cuts,
                            const double limits[2])
{
    struct outskirts below = explore(f, cuts[0], limits[0]);
    struct outskirts above = explore(f, cuts[n_cuts - 1], limits[1]);
    if (!isfinite(below.rest + above.rest))
        return below.rest + above.rest;
    double total = scalar_batch_integral(f, n_cuts, cuts);
    if (isinf(total) || below.size + above.size <= SETTLED * fabs(total))
        return total;
    double wider[MOST_PIECES] = {below.end};
    memcpy(wider + 1, cuts, n_cuts * sizeof *cuts);
    wider[n_cuts + 1] = above.end;
    total = scalar_batch_integral(f, n_cuts + 2, wider) + below.rest + above.rest;
    return below.doubt + above.doubt <= TOLERABLE * fabs(total) ? total : NAN;
}
