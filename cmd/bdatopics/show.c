/* Tables of what a fit says of its topics. */
#include "kinds/topics/view.h"

#include "num/vector.h"

enum { MOST_DRAWS = 100 }; /* more would change little */

const char *const topics_views[] = {"topics",      "words",      "documents",
                                    "proportions", "perplexity", NULL};

/* A stick's topics are shown as far as the last of those that hold nearly all tokens. */
static void find_shares(struct viewer *viewer)
{
    size_t n = viewer->n_topics;
    double *shares = viewer->shares = NEW(viewer->arena, double, n);
    for (size_t i = 0; i < viewer->n_draws; i++)
        vector_axpy(n, 1, viewer->tallies[i]->totals, shares);
    vector_scale(n, 1 / vector_sum(n, shares), shares);
    const uint32_t *order = topics_by_size(viewer->arena, n, shares);
    bool stick = viewer->topics->prior.weighting == WEIGHTS_STICK;
    for (size_t rank = stick ? topics_in_bulk(n, shares) : n; rank--;)
        viewer->n_shown = MAX(viewer->n_shown, order[rank] + 1);
}

static bool read_draws(struct viewer *viewer, struct status *status)
{
    const struct topics *topics = viewer->topics;
    const struct topics_query *query = viewer->query;
    size_t n = viewer->n_draws = MIN(query->n_draws, MOST_DRAWS);
    viewer->n_topics = topics->prior.n_topics;
    viewer->tallies = NEW(viewer->arena, struct topic_counts *, n);
    viewer->folds = NEW(viewer->arena, struct fold_in, n);
    for (size_t i = 0; i < n; i++) {
        size_t draw = i * query->n_draws / n;
        const double *row = query->rows + draw * topics->model.variables.count;
        viewer->tallies[i] =
            topic_counts_new(viewer->arena, &topics->mentions.vocabulary, viewer->n_topics);
        if (!topics_read_row(topics, row, viewer->tallies[i], &viewer->folds[i]))
            return FAIL(status,
                        "the topics of draw %zu are damaged\n"
                        "keep the columns that end in __[...] as bdatopics wrote them",
                        draw + 1);
    }
    find_shares(viewer);
    return true;
}

/* For each topic, the share of its tokens on which draws half the stream apart can agree. */
static double *find_stabilities(const struct viewer *viewer)
{
    size_t n = viewer->n_draws, n_topics = viewer->n_topics;
    double *overlaps = NEW(viewer->arena, double, n_topics);
    double *totals = NEW(viewer->arena, double, n_topics);
    for (size_t i = 0; n > 1 && i < n; i++) {
        topic_counts_add_overlaps(viewer->tallies[i], viewer->tallies[(i + n / 2) % n], overlaps);
        vector_axpy(n_topics, 1, viewer->tallies[i]->totals, totals);
    }
    for (size_t k = 0; k < n_topics; k++)
        overlaps[k] /= totals[k];
    return overlaps;
}

static void show_topics(struct report *report, const struct viewer *viewer, size_t n_top,
                        const uint32_t *top_words)
{
    const struct strings *vocabulary = &viewer->topics->mentions.vocabulary.words;
    const double *stabilities = find_stabilities(viewer);
    report->names = text_split(report->arena, "topic,share,stability,words", ',');
    for (size_t k = 0; k < viewer->n_shown; k++) {
        struct strings words = {0};
        for (size_t j = 0; j < n_top; j++)
            strings_add(viewer->arena, &words, vocabulary->items[top_words[k * n_top + j]]);
        report_number(report, (double)k + 1);
        report_fixed(report, viewer->shares[k], 3);
        report_fixed(report, stabilities[k], 2);
        report_text(report, strings_join(report->arena, &words, " ", n_top));
    }
}

static void show_words(struct report *report, const struct viewer *viewer, size_t n_top,
                       const uint32_t *top_words)
{
    report->names = text_split(report->arena, "topic,rank,word,mean,sd", ',');
    for (size_t k = 0; k < viewer->n_shown; k++) {
        for (size_t j = 0; j < n_top; j++) {
            size_t word = top_words[k * n_top + j];
            struct beta_mixture mixture = {0};
            for (size_t i = 0; i < viewer->n_draws; i++) {
                const struct topic_counts *topic_counts = viewer->tallies[i];
                double beta = viewer->folds[i].offset;
                beta_mixture_add(&mixture, topic_counts_count(topic_counts, word, k) + beta,
                                 topic_counts->totals[k] + beta * (double)topic_counts->n_words);
            }
            report_number(report, (double)k + 1);
            report_number(report, (double)j + 1);
            report_text(report, viewer->topics->mentions.vocabulary.words.items[word]);
            report_beta_mixture(report, &mixture, (double)viewer->n_draws);
        }
    }
}

void report_beta_mixture(struct report *report, const struct beta_mixture *mixture, double count)
{
    double mean = mixture->mean / count;
    report_number(report, mean);
    report_number(report, sqrt(fmax(mixture->square / count - mean * mean, 0)));
}

bool topics_show(struct report *report, const struct topics_query *query, struct status *status)
{
    struct viewer viewer = {query->model->target.model, query, .arena = report->arena};
    if (!read_draws(&viewer, status))
        return false;
    if (query->view >= VIEW_DOCUMENTS)
        return show_documents(report, &viewer, status);
    size_t n_top = MIN(query->n_top ? query->n_top : USUAL_TOP, viewer.tallies[0]->n_words);
    (query->view == VIEW_TOPICS ? show_topics : show_words)(
        report, &viewer, n_top,
        tallies_top_words(viewer.arena, viewer.n_draws, viewer.tallies, n_top));
    return true;
}
