/* Angles in radians, where mu is their mean direction. The link tan_half cannot cross pi, so it is
 * not the default. */
#include "dist/family/methods.h"
#include "num/vector.h"

static void direction(const struct family_rows *rows, double *out)
{
    struct parameter_rows mu;
    parameter_rows_set(&mu, rows, 0, rows->operands);
    for (size_t i = 0; i < rows->count; i++)
        out[i] = remainder(mu.values[i], 2 * M_PI);
}

/* kappa is about r (2 - r^2) / (1 - r^2), for a mean resultant length r (Banerjee and others 2005).
 */
static void guess_angles(const struct likelihood *l, struct guess *guesses)
{
    double east = 0, north = 0;
    for (size_t row = 0; row < l->n_rows; row++) {
        east += likelihood_weight(l, row) * cos(l->y[row]);
        north += likelihood_weight(l, row) * sin(l->y[row]);
    }
    double r = fmin(fmax(hypot(east, north) / likelihood_total_weight(l), 0.05), 1 - 1e-9);
    double location = link_apply(l->link, atan2(north, east));
    guesses[0] = (struct guess){location, l->link == LINK_IDENTITY ? 0.4 : hypot(1, location)};
    guesses[1] = (struct guess){log(r * (2 - r * r) / (1 - r * r)), 1};
}

const struct family family_von_mises = {
    .name = "von_mises",
    .response = RESPONSE_ANGLE,
    .n_parameters = 2,
    .parameters = {{.name = "mu", .support = SUPPORT_REAL, .link = LINK_IDENTITY}, SHAPE("kappa")},
    .links = LINK_BIT(TAN_HALF) | LINK_BIT(IDENTITY),
    .allows = ADDITION_WEIGHTS,
    .methods = &(const struct family_methods){univariate_evaluate, univariate_simulate, direction,
                                              univariate_cdf, guess_angles, univariate_prepare,
                                              .dist = &dist_von_mises, .slots = {1, 2}},
};
