/* Fits the basis of each s() and gp() term to the detail that the data show. */
#ifndef MODEL_REGRESSION_RESOLUTION_H
#define MODEL_REGRESSION_RESOLUTION_H

#include "model/regression/parts.h"

struct assembly;
typedef struct regression *assembler(const struct assembly *assembly, struct status *status);

/* The same fitted regression, or one assembled again with other bases; NULL on failure. */
struct regression *size_bases(struct regression *regression, assembler *assemble,
                              const struct assembly *assembly, struct status *status);

#endif
