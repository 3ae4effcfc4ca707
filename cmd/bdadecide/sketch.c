#include "bdadecide/sketch.h"

#include "num/vector.h"

#include <math.h>

/* One pick from each of equal strata, at a place that no period in the scenarios keeps step with.
 */
struct sketch *sketch_new(struct arena *arena, const struct scenarios *scenarios,
                          const double *stakes)
{
    const double golden = 0.6180339887498949;
    struct sketch *sketch = NEW(arena, struct sketch, 1);
    double mean = stakes ? vector_dot(scenarios->count, scenarios->weights, stakes) : 0;
    double reached = 0, favour = 1;
    size_t next = 0;
    for (size_t k = 0; k < SKETCH_SIZE; k++) {
        double place = (k + fmod((k + 1) * golden, 1)) / SKETCH_SIZE;
        for (; reached < place && next < scenarios->count; next++) {
            favour = stakes && mean > 0 ? (1 + stakes[next] / mean) / 2 : 1;
            reached += scenarios->weights[next] * favour;
        }
        sketch->picks[k] = next - 1;
        sketch->weights[k] = 1 / (favour * SKETCH_SIZE);
    }
    return sketch;
}

void sketch_gather(const struct sketch *sketch, const double *values, double *picked)
{
    for (size_t k = 0; k < SKETCH_SIZE; k++)
        picked[k] = values[sketch->picks[k]];
}
