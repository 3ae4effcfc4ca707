#include "bdapredict/moments.h"

#include "num/vector.h"

#include <math.h>

/* Most priors let a Student's nu be anything, so strictly no such prediction has a moment. It is
 * withheld only if one draw in so many lacks it. */
enum { RARE = 20, PROBED_DRAWS = 2 * RARE };

/* Past any location and scale, and so far apart that a tail's power shows to many digits. */
static const double FAR = -1e40, FARTHER = -1e80;

bool means_fail(size_t n, const double *means)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += !isfinite(means[i]);
    return count * RARE > n;
}

struct probe {
    const struct fitted_draws *fitted;
    enum moment *lacked;
};

/* The columns of the mean; and then one that is infinite if the lower tail allows no variance. The
 * CDF has no digits left for the upper one. */
static void fill(void *context, void *workspace, size_t first, size_t count, struct random *random,
                 double *out)
{
    const struct model *model = ((const struct probe *)context)->fitted->model;
    const double rounding = 1e-9;
    double *variances = out + model_width(model, QUANTITY_MEAN) * count;
    vector_fill(count, 0, variances);
    for (size_t start = 0; model->observations.has_cdf && start < count; start += BLOCK) {
        size_t n = MIN(BLOCK, count - start);
        double at[BLOCK], far[BLOCK], farther[BLOCK];
        vector_fill(n, FAR, at);
        model->methods->cdf(workspace, first + start, n, at, far);
        vector_fill(n, FARTHER, at);
        model->methods->cdf(workspace, first + start, n, at, farther);
        for (size_t i = 0; i < n; i++)
            if (farther[i] * FARTHER * FARTHER > far[i] * FAR * FAR * (1 - rounding))
                variances[start + i] = INFINITY;
    }
    model->methods->evaluate(workspace, QUANTITY_MEAN, first, count, random, out);
}

static void *no_state(void *context, struct arena *arena)
{
    (void)context, (void)arena;
    return NULL;
}

static void judge(void *context, void *state, size_t observation, double *values)
{
    (void)state;
    const struct probe *probe = context;
    size_t n = probe->fitted->draws.n_draws;
    size_t width = model_width(probe->fitted->model, QUANTITY_MEAN);
    for (size_t k = 0; k < width; k++)
        if (means_fail(n, values + k * n))
            probe->lacked[observation * width + k] = MOMENT_MEAN;
        else if (means_fail(n, values + width * n))
            probe->lacked[observation * width + k] = MOMENT_VARIANCE;
}

enum moment *moments_lacked(struct arena *arena, const struct fitted_draws *fitted,
                            enum quantity quantity, const struct status *status)
{
    const struct observations *seen = &fitted->model->observations;
    size_t width = model_width(fitted->model, quantity);
    struct fitted_draws few = *fitted;
    few.draws.n_draws = MIN(few.draws.n_draws, PROBED_DRAWS);
    struct probe probe = {&few, NEW(arena, enum moment, seen->n_rows * width)};
    for (size_t cell = 0; cell < seen->n_rows * width; cell++)
        probe.lacked[cell] = N_MOMENTS;
    /* Counts have every moment, and so have the normal responses of rows that are dependent. */
    if (quantity == QUANTITY_RESPONSE && !seen->discrete && !seen->dependent &&
        width == model_width(fitted->model, QUANTITY_MEAN))
        fitted_draws_sweep(&few, &(struct sweep){width + 1, fill, no_state, judge, &probe}, status);
    return probe.lacked;
}
