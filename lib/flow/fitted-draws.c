#include "flow/fitted-draws.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "num/vector.h"

enum { TILE = 8 }; /* draws that are turned from rows into columns together: one cache line */

bool fitted_draws_require_kind(const struct fitted_draws *fitted, const char *kind,
                               struct status *status)
{
    const struct draws *draws = &fitted->draws;
    const char *found = header_get(&draws->header, "kind");
    if (!found || !text_equal(found, kind))
        return FAIL(status, "%s: these draws are not of a %s model", draws->name, kind);
    return !draws->log_weights ||
           FAIL(status, "%s: these draws have weights\nresample them with bdadraws", draws->name);
}

void fitted_draws_note_target(const struct fitted_draws *fitted, const struct status *status)
{
    enum sampled sampled = fitted->stored_fit.sampled;
    if (header_get(fitted->stored_fit.header, "imputations"))
        note(status, "the fit's own rows are those of the first of the imputed data sets");
    if (sampled != SAMPLED_POSTERIOR)
        note(status, "these results are for %s",
             sampled == SAMPLED_PRIOR           ? "the prior, before the data"
             : sampled == SAMPLED_APPROXIMATION ? "an approximation to the posterior"
             : sampled == SAMPLED_TEMPERED      ? "a tempered posterior"
                                                : "draws that a filter has altered");
}

bool fitted_draws_use(struct fitted_draws *fitted, const struct model *model, struct status *status)
{
    fitted->model = model;
    fitted->rows =
        model ? stored_fit_rows(fitted->stored_fit.arena, model, &fitted->draws, status) : NULL;
    return fitted->rows;
}

bool fitted_draws_has_response(const struct fitted_draws *fitted, struct status *status)
{
    return fitted->model->observations.n_rows ||
           FAIL(status, "%s: the model has no response\nfit one that has data on the left of a ~",
                fitted->draws.name);
}

double fitted_draws_log_jacobian(const struct observations *seen, size_t row)
{
    return seen->log_jacobian ? (seen->weights ? seen->weights[row] : 1) * seen->log_jacobian[row]
                              : 0;
}

void fitted_draws_weigh(const struct model *model, size_t first, size_t count, double *log_lik)
{
    const struct observations *seen = &model->observations;
    if (seen->log_jacobian)
        vector_axpy(count, 1, seen->log_jacobian + first, log_lik);
    for (size_t i = 0; seen->weights && i < count; i++)
        log_lik[i] = seen->weights[first + i] > 0 ? seen->weights[first + i] * log_lik[i] : 0;
}

void fitted_draws_log_lik(const struct model *model, void *workspace, enum quantity quantity,
                          double *out)
{
    model->methods->evaluate(workspace, quantity, 0, model->observations.n_rows, NULL, out);
    fitted_draws_weigh(model, 0, model->observations.n_rows, out);
}

void fitted_draws_evaluate_row(const struct model *model, void *workspace, enum quantity quantity,
                               size_t row, double *block, double *out)
{
    size_t place = row % BLOCK, count = place + 1;
    if (quantity == QUANTITY_MEAN && model->methods->expect)
        model->methods->expect(workspace, row - place, count, block);
    else
        model->methods->evaluate(workspace, quantity, row - place, count, NULL, block);
    for (size_t k = 0; k < model_width(model, quantity); k++)
        out[k] = block[k * count + place];
}

struct random fitted_draws_load(const struct fitted_draws *fitted, void *workspace, size_t draw,
                                size_t part)
{
    size_t low = 0, high = fitted->draws.n_chains;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(fitted->draws.chains[middle].start <= draw ? &low : &high) = middle;
    }
    /* So a chain gives the same results alone as among others. */
    const struct draws_chain *chain = &fitted->draws.chains[low];
    uint64_t key = hash_integer(hash_integer(fitted->key, chain->id), draw - chain->start);
    const struct model *model = fitted->model;
    /* A new label has one effect in every prediction, unless each row is to have its own. */
    model->methods->load(workspace, fitted->rows + draw * model->variables.count,
                         fitted->stored_fit.groups == GROUPS_AVERAGE ? key ^ fitted->noise : key);
    return random_stream(hash_text(key, "replay") ^ fitted->noise, part);
}

struct sweeper {
    void *workspace, *state;
    double *tile, *values;
    struct arena *arena;
};

struct pass {
    const struct fitted_draws *fitted;
    const struct sweep *sweep;
    size_t block_rows;
    struct sweeper *sweepers;
    struct progress progress;
};

static void sweep_block(void *context, size_t block, size_t worker)
{
    struct pass *pass = context;
    const struct sweep *sweep = pass->sweep;
    const struct sweeper *own = &pass->sweepers[worker];
    size_t n_draws = pass->fitted->draws.n_draws, first = block * pass->block_rows;
    size_t count = MIN(pass->block_rows, pass->fitted->model->observations.n_rows - first);
    size_t width = sweep->width, n_cells = width * count;
    for (size_t start = 0; start < n_draws; start += TILE) {
        size_t n = MIN(TILE, n_draws - start);
        for (size_t d = 0; d < n; d++) {
            struct random random =
                fitted_draws_load(pass->fitted, own->workspace, start + d, block);
            sweep->fill(sweep->context, own->workspace, first, count, &random,
                        own->tile + d * n_cells);
        }
        for (size_t k = 0; k < width; k++)
            for (size_t i = 0; i < count; i++)
                for (size_t d = 0; d < n; d++)
                    own->values[(i * width + k) * n_draws + start + d] =
                        own->tile[d * n_cells + k * count + i];
    }
    for (size_t i = 0; i < count; i++)
        sweep->finish(sweep->context, own->state, first + i, own->values + i * width * n_draws);
    progress_advance(&pass->progress, 1);
}

/* Each block loads every draw, so blocks are longer where that is dear. If one costs as much as all
 * the rows, it may take half a gigabyte, or as much memory as the draws do. */
static size_t count_block_rows(const struct fitted_draws *fitted, size_t width)
{
    enum { DEAR_ROWS = 8 * BLOCK, WHOLE_ROWS = 80 * BLOCK, MOST_CELLS = 1 << 26 };
    const struct model *model = fitted->model;
    if (!model->observations.whole)
        return model->observations.dependent || model->variables.count > BLOCK ? DEAR_ROWS : BLOCK;
    size_t n_rows = MAX(MOST_CELLS / fitted->draws.n_draws, model->variables.count) / width;
    return MAX(n_rows / BLOCK * BLOCK + BLOCK, WHOLE_ROWS);
}

void fitted_draws_sweep(const struct fitted_draws *fitted, const struct sweep *sweep,
                        const struct status *status)
{
    const struct model *model = fitted->model;
    size_t n_rows = model->observations.n_rows;
    struct pass pass = {fitted, sweep, .block_rows = count_block_rows(fitted, sweep->width)};
    size_t n_blocks = (n_rows + pass.block_rows - 1) / pass.block_rows;
    size_t n_workers = parallel_workers(n_blocks, fitted->threads);
    size_t n_cells = sweep->width * MIN(pass.block_rows, n_rows);
    struct arena *scratch = arena_new();
    pass.sweepers = NEW(scratch, struct sweeper, n_workers);
    for (size_t i = 0; i < n_workers; i++) {
        struct arena *own = arena_new();
        pass.sweepers[i] = (struct sweeper){
            model->target.workspace_new(model->target.model, own),
            sweep->state_new(sweep->context, own), arena_vector(own, TILE * n_cells),
            arena_vector(own, fitted->draws.n_draws * n_cells), own};
    }
    progress_start(&pass.progress, "rows", n_blocks, status);
    parallel_for(n_blocks, n_workers, sweep_block, &pass);
    progress_finish(&pass.progress);
    for (size_t i = 0; i < n_workers; i++)
        arena_free(pass.sweepers[i].arena);
    arena_free(scratch);
}
