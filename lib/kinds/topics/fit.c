/* Chains, and their draws as rows. A topic's number means nothing to the posterior, so each draw's
 * are matched to those of a reference: the first draw of chain 1, largest topic first. */
#include "kinds/topics/parts.h"

#include "base/parallel.h"
#include "dist/variate.h"
#include "infer/mcmc/driver.h"
#include "num/special.h"
#include "num/vector.h"

enum {
    NUMBERS_A_CHAIN = 200000, /* by default; about 2 MB of a stream */
    FEWEST_DRAWS = 6,         /* as R-hat needs */
    MOST_DRAWS = 250,
    TOKEN_WORK = 6, /* assigning a token takes as long as so many rows of a gradient */
    MOST_NUMBERS = 1 << 29
};

struct run {
    const struct topics *topics;
    const struct sampler_options *options;
    struct model_draws *draws;
    size_t thin, n_warmup;

    struct topic_counts *reference;
    size_t n_shown, n_top; /* topics, and words of each */
    uint32_t *top_words;
};

/* Returns the log density. */
static double write_row(const struct topics *topics, struct assignments *assignments, double *row)
{
    double log_density = assignments_log_density(assignments);
    vector_copy(topics_n_concentrations(topics), assignments->concentrations, row);
    if (topics->prior.weighting == WEIGHTS_STICK) {
        row[N_TOPICS] =
            (double)topics_in_bulk(topics->prior.n_topics, assignments->topic_counts->totals);
        for (size_t k = 0; k < topics->prior.n_topics; k++)
            row[N_OCCUPIED] += assignments->totals[k] > 0;
    }
    vector_copy(topics->prior.n_topics, assignments->weights, row + topics->weights_at);
    topic_counts_pack(assignments->topic_counts, row + topics->packed_at);
    return log_density;
}

/* A job past the chains that were asked for runs chain 1 as far as the reference. */
static void run_chain(void *context, struct chain_task *task)
{
    const struct run *run = context;
    const struct topics *topics = run->topics;
    struct model_draws *draws = run->draws;
    bool wanted = task->index < draws->n_chains;
    struct random random = wanted ? task->random : random_stream(run->options->key, 1);
    struct assignments *assignments =
        assignments_new(task->arena, &topics->corpus, &topics->mentions.vocabulary, &topics->prior,
                        topics->prior.n_topics);
    void *mover =
        topics->method->warm_up(task->arena, assignments, run->n_warmup, &random, task->progress);
    for (size_t i = 0; i < (wanted ? draws->n_draws : 1); i++) {
        size_t draw = task->index * draws->n_draws + i;
        topics->method->advance(mover, run->thin, &random);
        draws->log_densities[draw] =
            write_row(topics, assignments, draws->rows + draw * topics->model.variables.count);
        progress_advance(task->progress, run->thin);
    }
}

static struct topic_counts *unpack(struct arena *arena, const struct topics *topics,
                                   const double *row)
{
    struct topic_counts *topic_counts =
        topic_counts_new(arena, &topics->mentions.vocabulary, topics->prior.n_topics);
    topic_counts_unpack(topic_counts, topics->packed_size, row + topics->packed_at);
    return topic_counts;
}

/* Choose the reference, and by it the columns that show the topics. */
static void choose_columns(struct arena *arena, struct run *run, const double *row)
{
    const struct topics *topics = run->topics;
    const struct strings *words = &topics->mentions.vocabulary.words;
    struct topic_counts *reference = run->reference = unpack(arena, topics, row);
    size_t n = reference->n_topics, *labels = NEW(arena, size_t, n);
    const uint32_t *order = topics_by_size(arena, n, reference->totals);
    for (size_t rank = 0; rank < n; rank++)
        labels[order[rank]] = rank;
    topic_counts_relabel(reference, labels);

    run->n_shown =
        topics->prior.weighting == WEIGHTS_STICK ? topics_in_bulk(n, reference->totals) : n;
    run->n_top = MIN(topics->n_top, words->count);
    run->top_words = tallies_top_words(arena, 1, &reference, run->n_top);
    for (size_t k = 0; k < run->n_shown; k++)
        strings_add(arena, &run->draws->shown_names, text_format(arena, "share[%zu]", k + 1));
    for (size_t i = 0; i < run->n_shown * run->n_top; i++)
        strings_add(
            arena, &run->draws->shown_names,
            text_format(arena, "phi[%zu,%s]", i / run->n_top + 1, words->items[run->top_words[i]]));
}

/* The probabilities of a topic's top words, and of all the rest together, are Dirichlet. */
static void draw_top_words(const struct run *run, const struct topic_counts *topic_counts,
                           size_t topic, double beta, struct random *random, double *probabilities)
{
    size_t n = run->n_top;
    double others = topic_counts->totals[topic];
    for (size_t j = 0; j < n; j++) {
        double count = topic_counts_count(topic_counts, run->top_words[topic * n + j], topic);
        others -= count;
        probabilities[j] = variate_log_gamma(count + beta, random);
    }
    others += beta * (double)(topic_counts->n_words - n);
    double log_total = log_add_exp(log_sum_exp(n, probabilities),
                                   others ? variate_log_gamma(others, random) : -INFINITY);
    for (size_t j = 0; j < n; j++)
        probabilities[j] = exp(probabilities[j] - log_total);
}

static void finish_draw(void *context, size_t draw, size_t worker)
{
    (void)worker;
    const struct run *run = context;
    const struct topics *topics = run->topics;
    const struct model_draws *draws = run->draws;
    struct arena *scratch = arena_new();
    double *row = draws->rows + draw * topics->model.variables.count;
    struct topic_counts *topic_counts = unpack(scratch, topics, row);
    size_t n = topic_counts->n_topics, *labels = NEW(scratch, size_t, n);
    const double *weights = COPY(scratch, double, row + topics->weights_at, n);
    topic_counts_match(topic_counts, run->reference, labels);
    topic_counts_relabel(topic_counts, labels);
    topic_counts_pack(topic_counts, row + topics->packed_at);
    for (size_t k = 0; k < n; k++)
        row[topics->weights_at + labels[k]] = weights[k];

    size_t chain = run->options->first_chain + draw / draws->n_draws;
    struct random random =
        random_stream(hash_integer(run->options->key, chain), draw % draws->n_draws);
    double *shown = NEW(scratch, double, draws->shown_names.count);
    for (size_t k = 0; k < run->n_shown; k++) {
        shown[k] = topic_counts->totals[k] / (double)topics->corpus.n_tokens;
        draw_top_words(run, topic_counts, k, row[BETA], &random,
                       shown + run->n_shown + k * run->n_top);
    }
    for (size_t j = 0; j < draws->shown_names.count; j++)
        draws->shown[j * draws->n_chains * draws->n_draws + draw] = shown[j];
    arena_free(scratch);
}

static void plan(struct run *run)
{
    const struct topics *topics = run->topics;
    struct model_draws *draws = run->draws;
    size_t affordable = NUMBERS_A_CHAIN / topics->model.variables.count;
    struct passes usual = topics->method->usual_passes(topics->corpus.n_tokens);
    draws->method = topics->method->name;
    draws->approximate = draws->independent = topics->method->approximate;
    draws->n_draws = topics->n_draws
                         ? topics->n_draws
                         : MAX(FEWEST_DRAWS, MIN(MIN(MOST_DRAWS, usual.span), affordable));
    size_t length = run->options->thin; /* more than 1 when a run goes on */
    run->thin =
        topics->thin ? topics->thin : length * ((usual.span + draws->n_draws - 1) / draws->n_draws);
    run->n_warmup = topics->n_warmup ? topics->n_warmup : length * usual.warmup;
    draws->work = TOKEN_WORK * (double)topics->corpus.n_tokens * (double)draws->n_chains *
                  (double)(run->n_warmup + draws->n_draws * run->thin);
    header_add(&draws->comments, "warmup", "%zu", run->n_warmup);
    header_add(&draws->comments, "thin", "%zu", run->thin);
}

static void note_crowding(const struct run *run, const struct status *status)
{
    const struct topics *topics = run->topics;
    bool full = false;
    for (size_t i = 0; i < run->draws->n_chains * run->draws->n_draws; i++)
        full |= run->draws->rows[i * topics->model.variables.count + N_OCCUPIED] ==
                (double)topics->prior.n_topics;
    if (full)
        note(status,
             "some draws fill all %zu topics that there is room for, so the process is cut "
             "short\nraise -k",
             topics->prior.n_topics);
}

bool topics_sample(const struct model *model, struct arena *arena,
                   const struct sampler_options *options, struct model_draws *draws,
                   struct status *status)
{
    const struct topics *topics = model->target.model;
    struct run run = {topics, options, .draws = draws};
    plan(&run);
    size_t width = model->variables.count;
    if ((double)draws->n_chains * (double)draws->n_draws * (double)width > MOST_NUMBERS)
        return FAIL(status, "these draws would hold more than %d numbers\nlower -n or -c",
                    MOST_NUMBERS);
    size_t total = draws->n_chains * draws->n_draws;
    bool lacks_first = options->first_chain > 1;
    draws->rows = NEW(arena, double, (total + lacks_first) * width);
    draws->log_densities = NEW(arena, double, total + lacks_first);
    struct sampler_options jobs = *options;
    jobs.n_chains += lacks_first;
    drive_chains(
        &jobs,
        (struct chain_method){"fitting", run.n_warmup + draws->n_draws * run.thin, run_chain, &run},
        status);

    choose_columns(arena, &run, draws->rows + (lacks_first ? total * width : 0));
    draws->shown = NEW(arena, double, draws->shown_names.count *total);
    parallel_for(total, options->threads, finish_draw, &run);
    if (topics->prior.weighting == WEIGHTS_STICK)
        note_crowding(&run, status);
    return true;
}
