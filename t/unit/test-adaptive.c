#include "expect.h"
#include "infer/smc/amis.h"
#include "num/special.h"
#include "num/vector.h"

enum { D = 7 };

static void *no_workspace(const void *model, struct arena *arena)
{
    (void)model, (void)arena;
    return NULL;
}

/* A fifth of the mass is standard normal, and the rest is narrower and about (3.5, 1.5, 0, ...). */
static double two_hills(void *workspace, const double *x, double *kept)
{
    (void)workspace;
    *kept = x[0];
    double rest = vector_dot(D - 2, x + 2, x + 2);
    double near = log(0.2) - (x[0] * x[0] + x[1] * x[1]) / 2;
    double far = log(0.8 / 0.7) - (pow((x[0] - 3.5) / 0.7, 2) + pow(x[1] - 1.5, 2)) / 2;
    return log_add_exp(near, far) - rest / 2 - D * LOG_SQRT_2PI;
}

static void a_hill_that_was_missed_is_found(struct trial *t)
{
    struct mode_set near = modes_at_centre(t->arena, &(struct target){D, .centre = (double[D]){0}});
    struct amis_job job = {&(struct target){.dimension = D, .workspace_new = no_workspace},
                           two_hills,
                           1,
                           &near,
                           3500,
                           8,
                           1,
                           25};
    struct amis_sample sample;
    REQUIRE(t, amis_run(t->arena, &job, &t->random, &sample, &t->status));
    EXPECT_NEAR(t, sample.log_mass, 0, 0.03);
    EXPECT_NEAR(t, vector_dot(sample.count, sample.weights, sample.kept), 0.8 * 3.5, 0.08);
    EXPECT(t, (double)sample.count < 4 * job.wanted_ess);
}

const struct test tests[] = {TEST(a_hill_that_was_missed_is_found), {0}};
