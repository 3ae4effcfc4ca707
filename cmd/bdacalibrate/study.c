#include "base/hash.h"
#include "bdacalibrate/generator.h"
#include "bdacalibrate/replicate.h"
#include "bdacalibrate/response.h"
#include "flow/stream.h"
#include "flow/tasks.h"
#include "io/selection.h"

#include <string.h>

/* A few refits look doubtful by chance. */
static const double MANY_DOUBTS = 0.1;

/* What the replicates of one size share. */
struct setting {
    struct table *table;
    const struct model *fitted; /* to the table as it came */
    struct generator generator;
    size_t *truths; /* for each of the experiment's variables, its place among the generator's */
};

struct job {
    struct arena *arena;
    const struct study *study;
    struct setting *settings;
    struct experiment *experiments;
};

/* Each row as often as fits, and the rest at random, but the same in every study. They keep their
 * order, and a larger size holds the rows of a smaller. */
static struct table *resize_table(struct arena *arena, const struct table *table,
                                  const struct observations *seen, size_t size)
{
    size_t n = seen->n_rows, count = 0;
    size_t *order = NEW(arena, size_t, n), *rows = NEW(arena, size_t, size);
    struct random random = random_stream(0, 0);
    random_order(&random, n, order);
    for (size_t i = 0; i < n; i++)
        for (size_t turn = order[i]; turn < size; turn += n)
            rows[count++] = seen->positions[i];
    return table_subset(table, size, rows);
}

static const struct model *build_fitted(const struct job *job, const struct table *table,
                                        bool quiet, struct status *status)
{
    struct model_request request = job->study->request;
    request.table = table;
    bool was_quiet = status->quiet;
    status->quiet |= quiet;
    const struct model *model = pattern_model(job->arena, request, status);
    status->quiet = was_quiet;
    return model;
}

static bool find_rows(const struct job *job, const struct model *model, const struct table *table,
                      struct observations *seen, struct status *status)
{
    return response_find_rows(job->arena, model, table, &job->study->generating.statements, seen,
                              status);
}

/* Those of the fitted model that are wanted, and that have a truth of the same name. */
static bool choose_variables(const struct job *job, struct setting *setting,
                             struct experiment *experiment, struct status *status)
{
    struct arena *arena = job->arena;
    const struct model *fitted = setting->fitted;
    struct selection selection = selection_new(arena, &job->study->variables);
    struct strings names = stream_names(arena, fitted), *known = &setting->generator.names;
    struct index *truths = index_new(arena);
    for (size_t v = 0; v < known->count; v++)
        index_add(truths, known->items[v], strlen(known->items[v]));
    bool named = selection.patterns.count;
    for (size_t v = 0, count = 0; v < names.count; v++) {
        bool effect = v >= fitted->n_main && v < fitted->variables.count;
        if (!selection_offer(&selection, names.items[v]) || (!named && effect && fitted->n_main))
            continue;
        ptrdiff_t truth = index_find(truths, names.items[v], strlen(names.items[v]));
        if (truth < 0 && named)
            return FAIL(status, "the generating model has no %s\ngive its value with --truth",
                        names.items[v]);
        if (truth < 0)
            continue;
        *PUSH(arena, setting->truths, count) = (size_t)truth;
        strings_add(arena, &experiment->variables, names.items[v]);
    }
    return selection_check(&selection, status) &&
           (experiment->variables.count ||
            FAIL(status, "the two models have no variable in common\n"
                         "say with --truth what the fitted ones should estimate"));
}

/* Without its first level, a factor's other coefficients would change their meaning. */
static bool check_levels(const struct model *whole, const struct model *part, struct status *status)
{
    for (size_t v = 0; part->n_main < whole->n_main && v < whole->n_main; v++)
        if (strings_find(&part->variables, whole->variables.items[v]) < 0)
            return FAIL(status,
                        "the model loses %s\nuse more rows, or declare labels with --levels",
                        whole->variables.items[v]);
    return true;
}

/* Only the first size makes notes. */
static bool prepare_size(const struct job *job, const struct model *whole, size_t k,
                         struct status *status)
{
    struct setting *setting = &job->settings[k];
    struct model_request request = job->study->request;
    request.table = setting->table;
    struct observations seen;
    bool quiet = status->quiet;
    status->quiet |= k > 0;
    bool ready = (setting->fitted = build_fitted(job, setting->table, true, status)) &&
                 check_levels(whole, setting->fitted, status) &&
                 find_rows(job, setting->fitted, setting->table, &seen, status) &&
                 generator_start(&setting->generator, job->arena, &job->study->generating, &request,
                                 setting->fitted, status) &&
                 choose_variables(job, setting, &job->experiments[k], status);
    status->quiet = quiet;
    if (ready)
        job->experiments[k].n_rows = seen.n_rows;
    else if (job->study->n_sizes)
        status_prefix(status, "with %zu rows", job->study->sizes[k]);
    return ready;
}

static bool prepare(const struct job *job, struct status *status)
{
    const struct study *study = job->study;
    const struct model *model = build_fitted(job, study->request.table, false, status);
    if (!model)
        return false;
    struct table *table = table_copy(study->request.table);
    struct observations seen;
    bool ready = find_rows(job, model, table, &seen, status) &&
                 response_make_room(job->arena, &seen, table, status) &&
                 (!study->n_sizes || ((model = build_fitted(job, table, true, status)) &&
                                      find_rows(job, model, table, &seen, status)));
    for (size_t k = 0; ready && k < study_n_experiments(study); k++) {
        job->settings[k].table = study->n_sizes
                                     ? resize_table(job->arena, table, &seen, study->sizes[k])
                                     : table_copy(table);
        ready = prepare_size(job, model, k, status);
    }
    table_free(table);
    return ready;
}

/* Calibration needs one prior throughout. But a study of fixed truths is of the whole procedure,
 * whose default priors follow each data set. */
static bool run_replicate(void *context, size_t task, size_t threads, struct arena *scratch,
                          double *values, const char **trouble, struct status *status)
{
    const struct job *job = context;
    const struct study *study = job->study;
    const struct setting *setting = &job->settings[task / study->n_replicates];
    const struct experiment *experiment = &job->experiments[task / study->n_replicates];
    uint64_t key = hash_integer(hash_text(study->seed, "replicate"), experiment->n_rows);
    struct random random = random_stream(key, task % study->n_replicates);
    struct table *table = table_copy(setting->table);
    struct header stored = setting->fitted->description;
    stored.arena = scratch;
    struct replicate replicate = {study, study->request, &experiment->variables, &random, threads};
    replicate.request.table = table;
    replicate.request.stored = study->generating.truths.count ? NULL : &stored;
    double *truths = arena_vector(scratch, setting->generator.names.count);
    bool done = generator_draw(&setting->generator, scratch, &random, truths, table, status);
    for (size_t v = 0; v < experiment->variables.count; v++)
        values[v * N_SHOWN + SHOWN_TRUTH] = truths[setting->truths[v]];
    done = done && replicate_fit(scratch, &replicate, values, trouble, status);
    table_free(table);
    return done;
}

static uint64_t job_key(const struct job *job)
{
    const struct study *study = job->study;
    const struct sampler_options *sampler = &study->sample.sampler;
    const char *method = study->fit_method      ? study->fit_method->name
                         : study->sample.method ? study->sample.method->name
                                                : "";
    const double numbers[] = {
        (double)study->n_replicates, study->level,          study->by_median,
        (double)study->fit.n_draws,  study->fit.raw,        (double)sampler->n_chains,
        (double)sampler->n_draws,    (double)sampler->thin, (double)sampler->warmup.iterations,
        sampler->warmup.adapt_delta, sampler->tuning.step};
    uint64_t key = hash_bytes(study->seed, numbers, sizeof numbers);
    for (size_t i = 0; i < study->generating.truths.count; i++)
        key = hash_text(key, study->generating.truths.items[i]);
    for (size_t k = 0; k < study_n_experiments(study); k++) {
        const struct setting *setting = &job->settings[k];
        key = stream_key(setting->generator.model, "", stream_key(setting->fitted, method, key));
        for (size_t v = 0; v < job->experiments[k].variables.count; v++)
            key = hash_text(key, job->experiments[k].variables.items[v]);
    }
    return key;
}

static bool review(const struct study *study, const struct experiment *experiment,
                   struct status *status)
{
    size_t n = study->n_replicates, n_failed = 0, n_doubtful = 0;
    const char *failure = NULL, *trouble = NULL;
    for (size_t r = n; r--;) {
        const struct task_result *result = &experiment->replicates[r];
        n_failed += result->failure != NULL;
        n_doubtful += result->trouble != NULL;
        failure = result->failure ? result->failure : failure;
        trouble = result->trouble ? result->trouble : trouble;
    }
    if (2 * n_failed > n)
        return FAIL(status, "%zu of %zu replicates with n = %zu failed; the first: %s", n_failed, n,
                    experiment->n_rows, failure);
    if (n_failed)
        note(status, "%zu of %zu replicates with n = %zu failed, and are left out; the first: %s",
             n_failed, n, experiment->n_rows, failure);
    if ((double)n_doubtful > MANY_DOUBTS * (double)n)
        note(status, "%zu of %zu refits with n = %zu may be unreliable; in the first:\n%s",
             n_doubtful, n, experiment->n_rows, trouble);
    return true;
}

static bool run_replicates(struct job *job, struct shards *shards, struct status *status)
{
    const struct study *study = job->study;
    size_t each = study->n_replicates, n_experiments = study_n_experiments(study), width = 0;
    for (size_t k = 0; k < n_experiments; k++)
        width += job->experiments[k].variables.count;
    if (width * each > STUDY_MOST_RESULTS)
        return FAIL(status,
                    "replicates times sizes times variables is limited to %d\n"
                    "choose fewer variables with -V",
                    STUDY_MOST_RESULTS);
    struct tasks tasks = {.label = "replicates",
                          .key = job_key(job),
                          .count = n_experiments * each,
                          .threads = study->threads,
                          .results = NEW(job->arena, struct task_result, n_experiments * each),
                          .run = run_replicate,
                          .context = job};
    double *values = arena_vector(job->arena, width * each * N_SHOWN);
    for (size_t task = 0; task < tasks.count; task++) {
        size_t count = job->experiments[task / each].variables.count * N_SHOWN;
        tasks.results[task] = (struct task_result){count, .values = values};
        values += count;
    }
    bool whole = tasks_run(job->arena, &tasks, shards, status);
    for (size_t k = 0; whole && k < n_experiments; k++) {
        job->experiments[k].replicates = tasks.results + k * each;
        whole = review(study, &job->experiments[k], status);
    }
    return whole;
}

const struct experiment *study_run(struct arena *arena, struct study *study, struct status *status)
{
    size_t count = study_n_experiments(study);
    struct job job = {arena, study, NEW(arena, struct setting, count),
                      NEW(arena, struct experiment, count)};
    bool done = prepare(&job, status) && run_replicates(&job, &study->shards, status);
    for (size_t k = 0; k < count; k++)
        table_free(job.settings[k].table);
    return done ? job.experiments : NULL;
}
