/* Chains, and the rows that their points become. */
#include "kinds/pca/parts.h"

#include "infer/mcmc/driver.h"
#include "num/linalg.h"
#include "num/vector.h"
#include "stats/verdict.h"

#include <gsl/gsl_linalg.h>

enum {
    WARMUP = 30,
    MOST_VALUES = 1 << 28,
    CHAIN_VALUES = 1 << 19, /* by default: about 4 MB */
    DEAR_ROWS = 1500,       /* passed over in an iteration */
    FAIR_TRIAL = 500        /* iterations: in a shorter chain R-hat raises false alarms */
};

static const double PRECISION = 0.003; /* to which loadings are written, as a share of their sd */

void pca_plan(const struct model *model, struct sampler_options *options)
{
    static const size_t choices[] = {1000, 500, 250, 100, 50, 25};
    const struct pca *pca = model->target.model;
    size_t i = pca->summary.n_rows * pca->pilot.n_sweeps > DEAR_ROWS;
    while (i + 1 < LENGTH(choices) && choices[i] * model->variables.count > CHAIN_VALUES)
        i++;
    options->n_draws = choices[i];
    options->thin *= MAX(FAIR_TRIAL / choices[i], 1);
}

/* Room to align the loadings of one draw. */
struct aligner {
    const struct pca *pca;
    const double *axes;
    double *left, *right, *rotation, *values, *work;
};

static struct aligner aligner_new(struct arena *arena, const struct pca *pca, const double *axes)
{
    size_t q = pca->most;
    return (struct aligner){pca,
                            axes,
                            arena_vector(arena, q * q),
                            arena_vector(arena, q * q),
                            arena_vector(arena, q * q),
                            arena_vector(arena, q),
                            arena_vector(arena, q)};
}

/* Replace `left` by U, `values` by S and `right` by V, where it was U S V'. */
static void decompose(const struct aligner *aligner, size_t q)
{
    gsl_matrix_view left = gsl_matrix_view_array(aligner->left, q, q);
    gsl_matrix_view right = gsl_matrix_view_array(aligner->right, q, q);
    gsl_vector_view values = gsl_vector_view_array(aligner->values, q);
    gsl_vector_view work = gsl_vector_view_array(aligner->work, q);
    gsl_linalg_SV_decomp(&left.matrix, &right.matrix, &values.vector, &work.vector);
}

/* Rotate and reflect the loadings to lie nearest the data's first axes (Schoenemann 1966). */
static void align(const struct aligner *aligner, const struct pca_point *point, double *loadings)
{
    size_t d = point->n_columns, q = point->n_factors;
    matrix_multiply_transposed(q, d, q, aligner->axes, pca_vector(point, 1), aligner->left);
    decompose(aligner, q);
    matrix_multiply_transposed(q, q, q, aligner->left, aligner->right, aligner->rotation);
    matrix_multiply(q, q, d, aligner->rotation, pca_vector(point, 1), loadings);
}

/* The variables that come before the means. */
static void write_main(const struct aligner *aligner, const struct pca_point *point, double *row)
{
    const struct pca *pca = aligner->pca;
    size_t d = point->n_columns, q = point->n_factors;
    matrix_multiply_transposed(q, d, q, pca_vector(point, 1), pca_vector(point, 1), aligner->left);
    if (q)
        matrix_eigen(q, aligner->left, aligner->values);
    row[PCA_N_FACTORS] = (double)q;
    row[PCA_SIGMA] = sqrt(point->variance);
    double total = (double)d * point->variance + vector_sum(q, aligner->values);
    for (size_t k = 0; k < pca->n_shown; k++) {
        double variance = point->variance + (k < q ? fmax(aligner->values[q - 1 - k], 0) : 0);
        row[PCA_VARIANCES + k] = variance;
        row[PCA_VARIANCES + pca->n_shown + k] = variance / total;
    }
}

/* The row starts as zeros, which are the loadings of absent factors. */
static void write_row(const struct aligner *aligner, const struct pca_point *point, double *row)
{
    const struct pca *pca = aligner->pca;
    size_t d = point->n_columns, q = point->n_factors;
    double *means = row + pca_first_mean(pca), *loadings = means + d;
    write_main(aligner, point, row);
    if (q)
        align(aligner, point, loadings);
    double least_sd = sqrt(point->variance / (double)pca->summary.n_cases);
    double per_unit = pow(10, -floor(log10(PRECISION * least_sd)));
    for (size_t i = 0; !pca->maximising && i < q * d; i++)
        loadings[i] = rint(loadings[i] * per_unit) / per_unit;
    for (size_t j = 0; j < d; j++)
        means[j] = pca->data.centres[j] + pca->data.scales[j] * point->vectors[j];
}

struct run {
    const struct pca *pca;
    const struct sampler_options *options;
    size_t n_sweeps; /* in an iteration */
    double *rows;
    double *unthinned; /* the main variables of FAIR_TRIAL iterations in each chain; or NULL */
};

/* Chains start apart, so that R-hat can see if they stay so. */
static void scatter(struct pca_point *point, struct random *random)
{
    point->variance *= exp(random_normal(random) / 2);
    for (size_t k = 1; k <= point->n_factors; k++)
        vector_scale(point->n_columns, exp(random_normal(random) / 2), pca_vector(point, k));
}

static bool iterate(struct pca_chain *chain, size_t n_sweeps, struct random *random)
{
    for (size_t sweep = 0; sweep < n_sweeps; sweep++)
        pca_sweep(chain, random);
    return !chain->scorer.failed;
}

static void run_chain(void *context, struct chain_task *task)
{
    const struct run *run = context;
    const struct sampler_options *options = run->options;
    const struct pca_pilot *pilot = &run->pca->pilot;
    size_t width = run->pca->model.variables.count;
    size_t warmup = options->warmup.iterations == WARMUP_AUTO ? WARMUP : options->warmup.iterations;
    struct aligner aligner = aligner_new(task->arena, run->pca, pilot->posterior.spectrum.axes);
    struct pca_chain *chain = pca_chain_new(task->arena, &pilot->posterior);
    pca_point_copy(&pilot->point, &chain->point);
    scatter(&chain->point, &task->random);
    iterate(chain, warmup * run->n_sweeps, &task->random);
    size_t n_iterations = options->n_draws * options->thin, gap = n_iterations / FAIR_TRIAL;
    for (size_t i = 0; i < n_iterations; i++) {
        if (!iterate(chain, run->n_sweeps, &task->random)) {
            status_set(&task->status, STATUS_FAILED, PCA_ROUNDED);
            return;
        }
        if (run->unthinned && i % gap == 0 && i / gap < FAIR_TRIAL)
            write_main(&aligner, &chain->point,
                       run->unthinned +
                           (task->index * FAIR_TRIAL + i / gap) * run->pca->model.n_main);
        if ((i + 1) % options->thin)
            continue;
        write_row(&aligner, &chain->point,
                  run->rows + (task->index * options->n_draws + i / options->thin) * width);
        progress_advance(task->progress, 1);
    }
}

static struct verdict *judge_unthinned(struct arena *arena, const struct run *run)
{
    const struct model *model = &run->pca->model;
    size_t total = run->options->n_chains * FAIR_TRIAL;
    struct verdict verdict = {.n_chains = run->options->n_chains, .n_draws = total};
    struct series *series = series_new(arena, total, verdict.n_chains, NULL);
    double *column = arena_vector(arena, total);
    for (size_t v = 0; v < model->n_main; v++) {
        for (size_t i = 0; i < total; i++)
            column[i] = run->unthinned[i * model->n_main + v];
        if (v == PCA_N_FACTORS && vector_variance(total, column) < 2 * PCA_RARE)
            continue;
        series_load(series, column);
        verdict_add_variable(&verdict, model->variables.items[v], series);
    }
    return COPY(arena, struct verdict, &verdict, 1);
}

static bool maximise(const struct pca *pca, struct arena *arena, struct model_draws *draws,
                     struct status *status)
{
    struct pca_point point = pca_point_new(arena, pca->data.n_columns, pca->most);
    struct pca_spectrum spectrum;
    if (!pca_maximise(arena, &pca->pilot, &point, &spectrum))
        return FAIL(status, "EM did not reach the greatest likelihood\n"
                            "ask for fewer factors, or draw from the posterior instead");
    draws->method = "ml";
    draws->approximate = draws->independent = true;
    draws->n_chains = draws->n_draws = 1;
    draws->rows = arena_vector(arena, pca->model.variables.count);
    struct aligner aligner = aligner_new(arena, pca, spectrum.axes);
    write_row(&aligner, &point, draws->rows);
    return true;
}

bool pca_sample(const struct model *model, struct arena *arena,
                const struct sampler_options *options, struct model_draws *draws,
                struct status *status)
{
    const struct pca *pca = model->target.model;
    if (pca->maximising)
        return maximise(pca, arena, draws, status);
    if (options->n_draws > MOST_VALUES / model->variables.count / options->n_chains)
        return FAIL(status, "draws times variables are limited to %d\nask for fewer draws",
                    MOST_VALUES);
    size_t total = options->n_chains * options->n_draws;
    bool is_long = options->n_draws * options->thin >= FAIR_TRIAL;
    /* Few draws from a long chain cannot vouch for it, so the chain itself is judged. */
    draws->independent = is_long && options->n_draws < FAIR_TRIAL;
    struct run run = {pca, options,
                      is_long ? pca_try_sweeps(&pca->pilot, draws->independent)
                              : pca->pilot.n_sweeps,
                      .rows = NEW(arena, double, total * model->variables.count)};
    if (draws->independent)
        run.unthinned = arena_vector(arena, options->n_chains * FAIR_TRIAL * model->n_main);
    if (!drive_chains(options, (struct chain_method){"sampling", options->n_draws, run_chain, &run},
                      status))
        return false;
    draws->method = "gibbs";
    draws->rows = run.rows;
    header_add(&draws->comments, "sweeps", "%zu", options->thin * run.n_sweeps);
    if (run.unthinned)
        draws->verdict = judge_unthinned(arena, &run);
    return true;
}
