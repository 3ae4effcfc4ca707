#include "num/scalar.h"

#include <math.h>
#include <stdlib.h>

/* Clenshaw and Curtis's rule has nodes at the ends, so that no jump can hide beside one, as it can
 * from GSL's QAG. (Its CQUAD has them too, but takes some jumps for divergence.) */
enum { ORDER = INTEGRAL_NODES - 1, MOST_PIECES = 256 };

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
        if (doubt <= 1e-11 * size || count == MOST_PIECES || upper - lower < 1e-14 * fabs(middle))
            return doubt <= 1e-6 * size ? total : NAN;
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

double scalar_integral(struct scalar_function f, size_t n_cuts, const double *cuts)
{
    return scalar_batch_integral((struct scalar_batch){one_by_one, &f}, n_cuts, cuts);
}
