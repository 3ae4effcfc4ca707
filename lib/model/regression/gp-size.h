/* Fits the basis of each gp() term to the length scale that the data show. */
#ifndef MODEL_REGRESSION_GP_SIZE_H
#define MODEL_REGRESSION_GP_SIZE_H

#include "model/regression/parts.h"

struct assembly;
typedef struct regression *assembler(const struct assembly *assembly, struct status *status);

/* The same fitted regression, or one assembled again with other bases; NULL on failure. */
struct regression *size_gps(struct regression *regression, assembler *assemble,
                            const struct assembly *assembly, struct status *status);

#endif
