/* Von Mises's distribution of angles, from -pi to pi. Its moments are those of such numbers. */
#include "base/simd.h"
#include "dist/entry.h"
#include "num/scalar.h"
#include "num/sort.h"

#include <gsl/gsl_sf_bessel.h>

TERM(mises_kernel)
{
    double half_sine = sin((x[0] - x[1]) / 2);
    d[1] = x[2] * sin(x[0] - x[1]);
    d[0] = -d[1];
    d[2] = -2 * half_sine * half_sine;
    return x[2] * d[2];
}
DEFINE_TERM(mises_kernel, VALUE | FIRST | SECOND);

TERM(mises_normaliser)
{
    double scaled = gsl_sf_bessel_I0_scaled(x[2]);
    d[2] = 1 - gsl_sf_bessel_I1_scaled(x[2]) / scaled;
    return -log(2 * M_PI * scaled);
}
DEFINE_TERM(mises_normaliser, SECOND);

struct arc {
    double mu, kappa;
    double top;   /* the greatest log kernel on it */
    double about; /* the moment's origin */
    int power;
};

static double log_kernel(const struct arc *arc, double x)
{
    return -2 * arc->kappa * pow(sin((x - arc->mu) / 2), 2);
}

static double arc_at(double x, void *context)
{
    const struct arc *arc = context;
    return exp(log_kernel(arc, x) - arc->top) * pow(x - arc->about, arc->power);
}

/* The density falls away from the mode or from an end, perhaps steeply. The result is to be
 * multiplied by exp(arc->top). */
static double integrate_arc(struct arc *arc, double from, double to)
{
    enum { N_SCALES = 12 };
    double mode = remainder(arc->mu, 2 * M_PI), cuts[2 + 3 * 2 * N_SCALES] = {from, to};
    const double peaks[] = {from, to, fmin(fmax(mode, from), to)};
    size_t count = 2;
    arc->top = -INFINITY;
    for (size_t k = 0; k < LENGTH(peaks); k++) {
        arc->top = fmax(arc->top, log_kernel(arc, peaks[k]));
        double width = 1 / (arc->kappa * fabs(sin(peaks[k] - mode)) + sqrt(arc->kappa));
        for (int j = 0; j < 2 * N_SCALES; j++) {
            double cut = peaks[k] + ldexp(j % 2 ? width : -width, j / 2 + 1);
            if (cut > from && cut < to)
                cuts[count++] = cut;
        }
    }
    sort_doubles(count, cuts);
    double integral = scalar_integral((struct scalar_function){arc_at, arc}, count, cuts);
    return integral / (2 * M_PI * gsl_sf_bessel_I0_scaled(arc->kappa));
}

static double log_arc(const double *a, double from, double to)
{
    struct arc arc = {.mu = a[0], .kappa = a[1]};
    double integral = integrate_arc(&arc, from, to);
    return log(integral) + arc.top;
}

static double mises_log_cdf(double x, const double *a, enum tail tail)
{
    double below = log_arc(a, -M_PI, x);
    return below < -M_LN2 ? log_in_tail(below, TAIL_LOWER, tail)
                          : log_in_tail(log_arc(a, x, M_PI), TAIL_UPPER, tail);
}

static struct moments mises_moments(const double *a)
{
    struct arc arc = {a[0], a[1], .about = -M_PI, .power = 1};
    arc.about += integrate_arc(&arc, -M_PI, M_PI);
    arc.power = 2;
    return (struct moments){arc.about, integrate_arc(&arc, -M_PI, M_PI)};
}

/* By rejection from a wrapped Cauchy (Best and Fisher 1979), in the tangent of half the angle,
 * which keeps its digits at any kappa. */
static double mises_draw(const double *a, struct random *random)
{
    double kappa = a[1], root = hypot(1, 2 * kappa);
    double narrowing = 1 / sqrt(2 * kappa + root);
    for (;;) {
        double tangent = narrowing * tan(M_PI * (random_uniform(random) - 0.5));
        double square = tangent * tangent;
        double c = (1 + 1 / (2 * kappa + root)) / 2 + 2 * kappa * square / (1 + square);
        if (random_uniform(random) < c * exp(1 - c))
            return remainder(a[0] + 2 * atan(tangent), 2 * M_PI);
    }
}

/* As mu moves, mass leaves by one end and comes back by the other. */
static void mises_slopes(double x, const double *a, double *slopes)
{
    const struct arc arc = {.mu = a[0], .kappa = a[1]};
    slopes[0] = expm1(log_kernel(&arc, M_PI) - log_kernel(&arc, x));
}

static const struct dist_law mises_law = {
    .log_cdf = mises_log_cdf, .moments = mises_moments, .draw = mises_draw};

const struct dist dist_von_mises = {
    .name = "von_mises",
    .n_arguments = 2,
    .arguments = {{"mu", DOMAIN_REAL}, {"kappa", DOMAIN_POSITIVE}},
    .support = {-M_PI, M_PI},
    .kernel = &mises_kernel_term,
    .normaliser = &mises_normaliser_term,
    .cdf_slopes = mises_slopes,
    .law = &mises_law,
};
