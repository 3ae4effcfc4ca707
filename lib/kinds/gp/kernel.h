/* The kernels that bdagp takes, and the names of their parameters. */
#ifndef KINDS_GP_KERNEL_H
#define KINDS_GP_KERNEL_H

#include "base/text.h"
#include "num/covariance.h"

enum kernel_role { ROLE_LENGTHSCALE, ROLE_PERIOD, ROLE_ALPHA, ROLE_AMPLITUDE };

struct kernel_parameter {
    enum kernel_role role;
    const char *names[5];               /* its own, then those of its classes, then NULL */
    const struct kernel_factor *factor; /* NULL for an amplitude */
    size_t n_inputs;
    const size_t *inputs; /* that it scales */
};

/* From text such as "se(x) * periodic(t) + arccos(depth = 3)". A factor that names no inputs has
 * them all. Products of sums are multiplied out. */
struct gp_kernel *kernel_parse(struct arena *arena, const char *text, const struct strings *inputs,
                               struct status *status);

#endif
