#include "infer/mode/blur.h"

#include "num/vector.h"

struct blur {
    const struct target *target;
    void *workspace;
    double *offset, *x, *gradient;
};

static void *blur_workspace(struct arena *arena, const struct target *target, void *workspace)
{
    size_t d = target->dimension;
    struct blur blur = {target, workspace, arena_vector(arena, d), arena_vector(arena, d),
                        arena_vector(arena, d)};
    struct random random = random_stream(0, 0);
    for (size_t i = target->n_unscaled; i < d - target->n_stepped; i++)
        blur.offset[i] = random_bits(&random) % 2 ? 1 : -1;
    return COPY(arena, struct blur, &blur, 1);
}

static void *workspace_new(const void *model, struct arena *arena)
{
    const struct target *target = model;
    return blur_workspace(arena, target, target->workspace_new(target->model, arena));
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    const struct blur *blur = workspace;
    size_t d = blur->target->dimension;
    double mean = 0;
    vector_fill(d, 0, gradient);
    for (int side = -1; side <= 1; side += 2) {
        vector_add_scaled(d, x, side, blur->offset, blur->x);
        mean += blur->target->log_density(blur->workspace, blur->x, blur->gradient) / 2;
        vector_axpy(d, 0.5, blur->gradient, gradient);
    }
    return mean;
}

static double work(void *workspace)
{
    const struct blur *blur = workspace;
    return blur->target->work ? blur->target->work(blur->workspace) : 0;
}

struct target target_blurred(const struct target *target)
{
    struct target blurred = target_like(target);
    blurred.model = target;
    blurred.workspace_new = workspace_new;
    blurred.log_density = log_density;
    blurred.work = work;
    return blurred;
}

struct climber climber_blurred(struct arena *arena, const struct climber *sharp)
{
    struct target blurred = target_blurred(sharp->target);
    return climber_new(arena, COPY(arena, struct target, &blurred, 1),
                       blur_workspace(arena, sharp->target, sharp->workspace));
}
