/* The No-U-Turn sampler, with multinomial selection and the generalised U-turn criterion
 * (Betancourt 2017, appendix A). Its step is an angle: see leapfrog_by. */
#ifndef INFER_MCMC_NUTS_H
#define INFER_MCMC_NUTS_H

#include "infer/mcmc/kernel.h"

enum { NUTS_USUAL_DEPTH = 10, NUTS_MOST_DEPTH = 20 };

#define NUTS_USUAL_ACCEPTANCE 0.8 /* as Stan has it */

/* The start of its kernel's own state. */
struct nuts_paths {
    size_t depth, max_depth; /* paths stop at the first even if they have not turned */

    size_t n_parts; /* of a step, in a path that is one step long */

    /* Short paths of long steps seldom reach a heavy or curved tail, and then stick there. So some
     * paths take shorter steps, and run until they turn. */
    double free_chance;
};

/* From nuts-tuning.c, for its kernel type. */
bool nuts_try_quarter_turn(struct warmup *warmup, size_t iterations);
void nuts_finish_tuning(struct warmup *warmup, size_t iterations);

#endif
