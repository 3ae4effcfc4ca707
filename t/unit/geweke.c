#include "geweke.h"

#include "num/vector.h"

#include <stdlib.h>

static const double MOST_ERRORS = 4;

/* How far each statistic's mean over one chain lies from its mean over as many direct draws. */
static void run_chain(const struct geweke *geweke, size_t n, struct random *random,
                      double *statistics, double *gaps)
{
    double share = 1 / (double)geweke->n_sweeps;
    vector_fill(n, 0, gaps);
    for (size_t i = 0; i < geweke->n_sweeps; i++) {
        geweke->draw_prior(geweke->context, random);
        geweke->draw_data(geweke->context, random);
        geweke->measure(geweke->context, statistics);
        vector_axpy(n, -share, statistics, gaps);
    }
    for (size_t i = 0; i < geweke->n_sweeps; i++) {
        geweke->sweep(geweke->context, random);
        geweke->measure(geweke->context, statistics);
        vector_axpy(n, share, statistics, gaps);
        geweke->draw_data(geweke->context, random);
    }
}

void geweke_expect(struct trial *t, const struct geweke *geweke)
{
    size_t n_chains = effort(geweke->n_chains), n = 0;
    while (geweke->names[n])
        n++;
    double *statistics = arena_vector(t->arena, n), *gaps = arena_vector(t->arena, n);
    double *columns = arena_vector(t->arena, n * n_chains);
    for (size_t chain = 0; chain < n_chains; chain++) {
        run_chain(geweke, n, &t->random, statistics, gaps);
        for (size_t j = 0; j < n; j++)
            columns[j * n_chains + chain] = gaps[j];
    }
    for (size_t j = 0; j < n; j++) {
        double gap = vector_mean(n_chains, columns + j * n_chains);
        double error = sqrt(vector_variance(n_chains, columns + j * n_chains) / (double)n_chains);
        expect_at(t, fabs(gap) <= MOST_ERRORS * error, __FILE__, __LINE__,
                  "the sweeps move the mean of %s by %.3g, with an error of %.3g", geweke->names[j],
                  gap, error);
    }
}
