#include "model/linear-gaussian.h"

#include "num/vector.h"

struct gaussian_work *gaussian_work_new(const struct gaussian *gaussian, struct arena *arena)
{
    struct gaussian_work work = {
        gaussian, gaussian->state_new(gaussian, arena), arena_vector(arena, gaussian->dimension),
        arena_vector(arena, gaussian->n_scales), arena_vector(arena, gaussian->n_scales)};
    return COPY(arena, struct gaussian_work, &work, 1);
}

void gaussian_moments(struct gaussian_work *work, const double *scales, double *means, double *sds,
                      size_t n_joint, double *covariance)
{
    /* A long step along each axis keeps the digits of a spread that is small beside its mean. */
    const double reach = 0x1p200;
    const struct gaussian *gaussian = work->gaussian;
    size_t n = gaussian->names.count;
    struct arena *scratch = arena_new();
    double *axis = arena_vector(scratch, n);
    gaussian->condition(work->state, scales);
    vector_fill(gaussian->dimension, 0, work->z);
    gaussian->fill(work->state, work->z, scales, means, NULL);
    vector_fill(n, 0, sds);
    vector_fill(n_joint * n_joint, 0, covariance);
    for (size_t j = 0; j < gaussian->dimension; work->z[j++] = 0) {
        work->z[j] = reach;
        gaussian->fill(work->state, work->z, scales, axis, NULL);
        for (size_t i = 0; i < n; i++) {
            axis[i] = (axis[i] - means[i]) / reach;
            sds[i] += axis[i] * axis[i];
        }
        for (size_t i = 0; i < n_joint; i++)
            vector_axpy(n_joint, axis[i], axis, covariance + i * n_joint);
    }
    for (size_t i = 0; i < n; i++)
        sds[i] = sqrt(sds[i]);
    arena_free(scratch);
}

bool gaussian_affords_moments(const struct gaussian *gaussian, size_t times)
{
    const double most_cost = 5e7;
    return (double)times * gaussian->dimension * gaussian->names.count < most_cost;
}
