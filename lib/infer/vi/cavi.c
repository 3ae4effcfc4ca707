#include "infer/vi/cavi.h"

#include <math.h>

struct ascent ascend(double (*sweep)(void *context), void *context, size_t most_sweeps)
{
    const double tolerance = 1e-11;
    struct ascent ascent = {.elbo = -INFINITY};
    for (double last_gain = INFINITY; ascent.n_sweeps < most_sweeps && !ascent.converged;) {
        double before = ascent.elbo;
        ascent.elbo = sweep(context);
        ascent.n_sweeps++;
        if (!isfinite(ascent.elbo))
            break;
        /* Gains shrink geometrically, and a slow rate leaves much more than the last of them. Only
         * rounding can make one negative. */
        double gain = ascent.elbo - before, rate = gain / last_gain;
        ascent.converged = gain <= 0 || (rate < 1 && gain / (1 - rate) < tolerance);
        last_gain = gain;
    }
    return ascent;
}
