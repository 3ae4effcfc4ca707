/* Coordinate-ascent variational inference (Blei, Kucukelbir and McAuliffe 2017, algorithm 1). */
#ifndef INFER_VI_CAVI_H
#define INFER_VI_CAVI_H

#include <stdbool.h>
#include <stddef.h>

struct cavi {
    double elbo;
    size_t n_sweeps;
    bool converged;
};

/* Call `sweep`, which updates every factor and returns the ELBO, until there is no more to gain. */
struct cavi ascend(double (*sweep)(void *context), void *context, size_t most_sweeps);

#endif
