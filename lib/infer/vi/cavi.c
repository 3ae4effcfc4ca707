#include "infer/vi/cavi.h"

#include <math.h>

struct cavi ascend(double (*sweep)(void *context), void *context, size_t most_sweeps)
{
    const double tolerance = 1e-11;
    struct cavi cavi = {.elbo = -INFINITY};
    for (double last_gain = INFINITY; cavi.n_sweeps < most_sweeps && !cavi.converged;) {
        double before = cavi.elbo;
        cavi.elbo = sweep(context);
        cavi.n_sweeps++;
        if (!isfinite(cavi.elbo))
            break;
        /* Gains shrink geometrically, and a slow rate leaves much more than the last of them. Only
         * rounding can make one negative. */
        double gain = cavi.elbo - before, rate = gain / last_gain;
        cavi.converged = gain <= 0 || (rate < 1 && gain / (1 - rate) < tolerance);
        last_gain = gain;
    }
    return cavi;
}
