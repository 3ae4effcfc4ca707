/* Fits the basis of each s() and gp() term to the detail that the data show. */
#ifndef MODEL_REGRESSION_RESOLUTION_H
#define MODEL_REGRESSION_RESOLUTION_H

#include "model/regression/parts.h"

struct assembly;
typedef struct regression *assembler(const struct assembly *assembly, struct status *status);

/* The same fitted regression, or one assembled again with other bases; NULL on failure. */
struct regression *size_bases(struct regression *regression, assembler *assemble,
                              const struct assembly *assembly, struct status *status);

/* A model's `review`: whether the draws of a length scale have left what its basis serves. */
void review_bases(const struct model *model, size_t variable, double q5, double q95,
                  const struct status *status);

#endif
