/* Documents under a fit's topics: their proportions, and how well half of each predicts the other
 * half (document completion; Wallach, Murray, Salakhutdinov and Mimno 2009, section 5.1). */
#include "kinds/topics/view.h"

#include "base/parallel.h"
#include "num/vector.h"

#include <gsl/gsl_randist.h>

enum {
    FEWEST_VISITS = 8, /* to each document, each under one draw */
    MOST_VISITS = 100,
    TOKEN_BUDGET = 2000000, /* tokens times visits */
    SETTLING_SWEEPS = 12,
    AVERAGED_SWEEPS = 8,
    DOCUMENTS_A_JOB = 64
};

struct reader {
    const struct viewer *viewer;
    struct mentions mentions;
    struct corpus corpus;
    bool completing;
    size_t n_visits;
    struct progress progress;
    struct page *pages;               /* one for each worker */
    struct beta_mixture *proportions; /* for each document, of the topics shown */
    double *probabilities;            /* summed over visits, at the places of held-out tokens */
};

static size_t count_seen(const struct reader *reader, size_t document)
{
    size_t length = corpus_length(&reader->corpus, document);
    return reader->completing ? (length + 1) / 2 : length;
}

/* Add what one assignment of the seen tokens says of the proportions; `means` gets their
 * expectation. */
static void add_state(const struct reader *reader, size_t document, const struct fold_in *fold,
                      double *means)
{
    size_t n_shown = reader->viewer->n_shown;
    double total = 0;
    for (size_t k = 0; k < fold->width; k++)
        total += (double)fold->counts[k] + fold->prior[k];
    for (size_t k = 0; k < fold->width; k++) {
        double shape = (double)fold->counts[k] + fold->prior[k];
        means[k] += shape / total / AVERAGED_SWEEPS;
        if (!reader->completing && k < n_shown)
            beta_mixture_add(&reader->proportions[document * n_shown + k], shape, total);
    }
}

static void visit(const struct reader *reader, size_t document,
                  const struct topic_counts *topic_counts, struct fold_in *fold, struct page *page,
                  struct random *random)
{
    size_t first = reader->corpus.starts[document], width = fold->width;
    page_set(page, corpus_length(&reader->corpus, document), reader->corpus.tokens + first, width);
    for (size_t i = 0; i < page->n_words; i++)
        topic_counts_spread(topic_counts, page->words[i], page->rows + i * width);
    fold->rows = page->rows;

    /* The halves owe nothing to the seed, so fits are compared on the same tokens. */
    struct random halving = random_stream(0, document);
    gsl_rng shuffler = random_as_gsl(&halving);
    if (reader->completing && page->n_tokens)
        gsl_ran_shuffle(&shuffler, page->tokens, page->n_tokens, sizeof *page->tokens);

    size_t n_seen = count_seen(reader, document);
    double means[MOST_TOPICS];
    vector_fill(width, 0, means);
    for (size_t i = 0; i < AVERAGED_SWEEPS; i++) {
        fold_sweep(fold, n_seen, page->tokens, page->topics, !i, i ? 1 : SETTLING_SWEEPS, random);
        add_state(reader, document, fold, means);
    }
    for (size_t i = n_seen; i < page->n_tokens; i++)
        reader->probabilities[first + i] +=
            fold_probability(fold, means, page->rows + page->tokens[i] * width);
}

static void read_some(void *context, size_t job, size_t worker)
{
    struct reader *reader = context;
    const struct viewer *viewer = reader->viewer;
    struct random random = random_stream(viewer->query->key, job);
    size_t end = MIN((job + 1) * DOCUMENTS_A_JOB, reader->corpus.n_documents);
    for (size_t i = 0; i < reader->n_visits; i++) {
        size_t draw = i * viewer->n_draws / reader->n_visits;
        struct fold_in fold = viewer->folds[draw];
        for (size_t d = job * DOCUMENTS_A_JOB; d < end; d++)
            visit(reader, d, viewer->tallies[draw], &fold, &reader->pages[worker], &random);
    }
    progress_advance(&reader->progress, 1);
}

static void read_all(struct reader *reader, const struct status *status)
{
    const struct viewer *viewer = reader->viewer;
    size_t n_jobs = (reader->corpus.n_documents + DOCUMENTS_A_JOB - 1) / DOCUMENTS_A_JOB;
    size_t n_workers = parallel_workers(n_jobs, viewer->query->threads);
    reader->pages = NEW(viewer->arena, struct page, n_workers);
    for (size_t i = 0; i < n_workers; i++)
        reader->pages[i] = page_new(viewer->arena, corpus_longest(&reader->corpus),
                                    viewer->tallies[0]->n_words, padded(viewer->n_topics));
    progress_start(&reader->progress, "documents", n_jobs, status);
    parallel_for(n_jobs, n_workers, read_some, reader);
    progress_finish(&reader->progress);
}

static void report_wide(struct report *report, const struct reader *reader)
{
    size_t n = reader->viewer->n_shown;
    report->names = text_split(report->arena, "doc,tokens,topic", ',');
    for (size_t k = 1; k <= n; k++)
        strings_add(report->arena, &report->names, text_format(report->arena, "theta[%zu]", k));
    for (size_t d = 0; d < reader->corpus.n_documents; d++) {
        const struct beta_mixture *proportions = reader->proportions + d * n;
        size_t best = 0;
        for (size_t k = 1; k < n; k++)
            best = proportions[k].mean > proportions[best].mean ? k : best;
        report_text(report, reader->mentions.documents.items[d]);
        report_number(report, (double)corpus_length(&reader->corpus, d));
        report_number(report, corpus_length(&reader->corpus, d) ? (double)best + 1 : NAN);
        for (size_t k = 0; k < n; k++)
            report_fixed(report, proportions[k].mean / (double)(reader->n_visits * AVERAGED_SWEEPS),
                         3);
    }
}

static void report_long(struct report *report, const struct reader *reader)
{
    size_t n = reader->viewer->n_shown;
    report->names = text_split(report->arena, "doc,topic,mean,sd", ',');
    for (size_t i = 0; i < reader->corpus.n_documents * n; i++) {
        report_text(report, reader->mentions.documents.items[i / n]);
        report_number(report, (double)(i % n + 1));
        report_beta_mixture(report, &reader->proportions[i],
                            (double)(reader->n_visits * AVERAGED_SWEEPS));
    }
}

/* The mean log probability is a ratio of sums over documents, whose spread gives its error. */
static bool report_perplexity(struct report *report, const struct reader *reader,
                              struct status *status)
{
    const struct corpus *corpus = &reader->corpus;
    size_t n = 0;
    double *scores = NEW(report->arena, double, corpus->n_documents);
    double *counts = NEW(report->arena, double, corpus->n_documents);
    for (size_t d = 0; d < corpus->n_documents; d++) {
        size_t n_seen = count_seen(reader, d), n_held = corpus_length(corpus, d) - n_seen;
        counts[n] = (double)n_held;
        scores[n] = vector_sum_logs(n_held, reader->probabilities + corpus->starts[d] + n_seen) -
                    counts[n] * log((double)reader->n_visits);
        n += n_held > 0;
    }
    if (!n)
        return FAIL(status, "%s: no document has two words that the fit knows",
                    reader->viewer->query->documents->name);
    double n_tokens = vector_sum(n, counts), mean = vector_sum(n, scores) / n_tokens;
    vector_axpy(n, -mean, counts, scores);
    double error = n > 1 ? sqrt((double)n * vector_variance(n, scores)) / n_tokens : NAN;
    report->names = text_split(report->arena, "documents,tokens,unseen,perplexity,se", ',');
    report_number(report, (double)n);
    report_number(report, n_tokens);
    report_number(report, (double)reader->mentions.n_unseen);
    report_number(report, exp(-mean));
    report_number(report, exp(-mean) * error);
    return true;
}

bool show_documents(struct report *report, const struct viewer *viewer, struct status *status)
{
    const struct topics_query *query = viewer->query;
    struct reader reader = {viewer, .completing = query->view == VIEW_PERPLEXITY};
    struct sieve sieve = {viewer->topics->sieve.stop_words,
                          .vocabulary = &viewer->topics->mentions.vocabulary};
    bool quiet = status->quiet;
    status->quiet |= query->fitted; /* the fit has made its notes */
    bool read = mentions_read(&reader.mentions, viewer->arena, query->documents, &sieve, status);
    status->quiet = quiet;
    if (!read)
        return false;
    reader.corpus = corpus_new(viewer->arena, &reader.mentions);
    mentions_release(&reader.mentions);
    size_t n_documents = reader.corpus.n_documents, n_tokens = reader.corpus.n_tokens;
    reader.n_visits = MAX(FEWEST_VISITS, MIN(MOST_VISITS, TOKEN_BUDGET / n_tokens));
    if (reader.completing)
        reader.probabilities = NEW(viewer->arena, double, n_tokens);
    else
        reader.proportions = NEW(viewer->arena, struct beta_mixture, n_documents * viewer->n_shown);

    read_all(&reader, status);
    if (reader.completing)
        return report_perplexity(report, &reader, status);
    if (reader.mentions.n_unseen && !query->fitted)
        note(status, "%s: left out %zu of %zu tokens, whose words are not in the vocabulary",
             query->documents->name, reader.mentions.n_unseen, n_tokens + reader.mentions.n_unseen);
    (query->view == VIEW_DOCUMENTS ? report_wide : report_long)(report, &reader);
    return true;
}
