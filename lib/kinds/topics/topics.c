#include "kinds/topics/parts.h"

#include "io/record.h"
#include "model/kinds.h"
#include "model/priors.h"
#include "model/stored-fit.h"

#include <inttypes.h>

enum { USUAL_ROOM = 100, MOST_TOP = 100, MOST_PASSES = 10000000 };

static const char *const concentration_names[] = {"alpha", "beta", "gamma"};

static bool read_settings(struct topics *topics, struct arena *arena,
                          const struct model_request *request, struct status *status)
{
    struct topic_prior *prior = &topics->prior;
    int hdp = kind_choice(arena, request, "process", NAMES("lda", "hdp"), status);
    int svi = kind_choice(arena, request, "method", NAMES("gibbs", "svi"), status);
    if (hdp < 0 || svi < 0)
        return false;
    prior->weighting = hdp                                  ? WEIGHTS_STICK
                       : kind_setting(request, "symmetric") ? WEIGHTS_EQUAL
                                                            : WEIGHTS_UNIFORM;
    prior->n_topics = USUAL_ROOM;
    topics->method = svi ? &topics_by_svi : &topics_by_gibbs;
    topics->n_top = USUAL_TOP;
    topics->sieve.stop_words = header_parse_labels(arena, kind_setting(request, "stop"));
    if (hdp && svi)
        return MISUSE(status, "--process hdp needs --method gibbs");
    return kind_count(request, "topics", 1, MOST_TOPICS, &prior->n_topics, status) &&
           kind_count(request, "min-count", 1, MOST_OF_A_WORD, &topics->sieve.min_count, status) &&
           kind_count(request, "top", 1, MOST_TOP, &topics->n_top, status) &&
           kind_count(request, "draws", 1, MOST_PASSES, &topics->n_draws, status) &&
           kind_count(request, "thin", 1, MOST_PASSES, &topics->thin, status) &&
           kind_count(request, "warmup", 1, MOST_PASSES, &topics->n_warmup, status);
}

static bool read_priors(struct topics *topics, struct arena *arena,
                        const struct model_request *request, struct status *status)
{
    static const char *const defaults[] = {"lognormal(0, 2)", "lognormal(-3, 2)",
                                           "exponential(0.2)"};
    static const struct interval support = {1e-8, 1e8}; /* so that odds stay within a float */
    struct model *model = &topics->model;
    struct priors *priors =
        priors_new(arena, &request->statements, NULL, false, &model->description, status);
    if (!priors)
        return false;
    priors_recall(priors, request->stored);
    for (size_t i = 0; i < topics_n_concentrations(topics); i++) {
        const char *name = concentration_names[i];
        struct scalar_prior *scalar_prior = &topics->prior.concentrations[i];
        const struct prior *prior = priors_choose(priors, NAMES(name), defaults[i], status);
        if (!prior || !scalar_prior_new(scalar_prior, prior, name, support, status))
            return false;
        if (prior->kind == PRIOR_FLAT || prior->kind == PRIOR_JEFFREYS)
            return FAIL(status,
                        "%s needs a proper prior, or the posterior is improper\nuse a "
                        "distribution, such as lognormal(0, 2)",
                        name);
        topics->prior_positions[i] = priors_position(priors, prior->statement);
    }
    model->priors = priors_texts(priors);
    return priors_all_used(priors, status);
}

static bool list_variables(struct topics *topics, struct arena *arena, struct status *status)
{
    struct model *model = &topics->model;
    size_t n_topics = topics->prior.n_topics;
    topics->packed_size = topic_counts_packed_size(&topics->mentions.vocabulary, n_topics);
    if (topics->packed_size + n_topics * (topics->n_top + 3) + N_STICK_VARIABLES > MOST_COLUMNS)
        return FAIL(status,
                    "%zu topics over %zu words need more than the %d columns of a stream\n"
                    "leave out rare words with --min-count, or lower -k",
                    n_topics, topics->mentions.vocabulary.words.count, MOST_COLUMNS);
    for (size_t i = 0; i < topics_n_concentrations(topics); i++)
        strings_add(arena, &model->variables, concentration_names[i]);
    if (topics->prior.weighting == WEIGHTS_STICK) {
        strings_add(arena, &model->variables, "n_topics");
        strings_add(arena, &model->variables, "n_occupied");
    }
    topics->weights_at = model->n_main = model->variables.count;
    for (size_t k = 1; k <= n_topics; k++)
        strings_add(arena, &model->variables, text_format(arena, "weight__[%zu]", k));
    topics->packed_at = model->variables.count;
    for (size_t i = 1; i <= topics->packed_size; i++)
        strings_add(arena, &model->variables, text_format(arena, "z__[%zu]", i));
    return true;
}

static void observe(struct topics *topics, struct arena *arena, const struct table *table)
{
    const struct mentions *mentions = &topics->mentions;
    size_t n = mentions->n_rows, *numbers = NEW(arena, size_t, n);
    double *y = NEW(arena, double, n);
    for (size_t i = 0; i < n; i++) {
        numbers[i] = table_row_number(table, mentions->positions[i]);
        bool seen = mentions->words[i] < mentions->vocabulary.words.count;
        y[i] = seen ? (double)mentions->words[i] + 1 : NAN;
    }
    struct strings word = {1, mentions->columns.items + 1}, words = mentions->vocabulary.words;
    topics->model.n_responses = n;
    topics->model.observations =
        (struct observations){n,
                              numbers,
                              mentions->positions,
                              word,
                              word,
                              y,
                              words,
                              words,
                              words,
                              .weights = mentions->counts,
                              .discrete = true,
                              .fingerprint = mentions->response_fingerprint};
}

/* New rows share the proportions of the fitted document that has their label. */
static bool find_fitted(struct topics *topics, struct arena *arena, struct stored_fit *stored_fit,
                        struct status *status)
{
    const struct model *model = stored_fit_model(stored_fit, status);
    if (!model)
        return false;
    const struct topics *fit = model->target.model;
    const struct index *index = index_of_labels(arena, &fit->mentions.documents);
    const struct strings *labels = &topics->mentions.documents;
    topics->corpus = fit->corpus;
    topics->fitted = NEW(arena, ptrdiff_t, labels->count);
    for (size_t d = 0; d < labels->count; d++)
        topics->fitted[d] = index_find(index, labels->items[d], strlen(labels->items[d]));
    return true;
}

static bool read_data(struct topics *topics, struct arena *arena,
                      const struct model_request *request, struct status *status)
{
    struct mentions *mentions = &topics->mentions;
    struct header *description = &topics->model.description;
    struct sieve sieve = topics->sieve;
    sieve.keeps_unseen = request->new_to;
    if (request->stored) {
        if (!vocabulary_load(&mentions->vocabulary, arena, request->stored, status))
            return false;
        sieve.vocabulary = &mentions->vocabulary;
    }
    if (!request->table)
        return true;
    if (!mentions_read(mentions, arena, request->table, &sieve, status))
        return false;
    topics->model.columns = mentions->columns;
    vocabulary_save(&mentions->vocabulary, description);
    header_add(description, "data-fingerprint", "%016" PRIx64, mentions->fingerprint);
    header_add(description, "response-fingerprint", "%016" PRIx64, mentions->response_fingerprint);
    if (!request->new_to)
        topics->corpus = corpus_new(arena, mentions);
    /* A fit needs only the corpus, which is a fraction of the size. */
    if (request->plan != PLAN_NONE)
        mentions_release(mentions);
    else
        observe(topics, arena, request->table);
    return !request->new_to || find_fitted(topics, arena, request->new_to, status);
}

struct model *topics_new(struct arena *arena, const struct model_request *request,
                         struct status *status)
{
    static const struct model_methods methods = {.sample = topics_sample,
                                                 .load = topics_load,
                                                 .evaluate = topics_evaluate,
                                                 .log_prior = topics_log_prior};
    struct topics *topics = NEW(arena, struct topics, 1);
    struct model *model = &topics->model;
    *model = (struct model){&methods,
                            {.arena = arena},
                            .target = {.model = topics, .workspace_new = topics_workspace_new}};
    header_add(&model->description, "model", "word ~ doc");
    bool ready = read_settings(topics, arena, request, status) &&
                 read_priors(topics, arena, request, status) &&
                 read_data(topics, arena, request, status) && list_variables(topics, arena, status);
    return ready ? model : NULL;
}
