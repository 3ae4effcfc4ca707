/* A row lacks the topics' word probabilities and the documents' proportions, so they are drawn when
 * they are wanted, from the row's own hash: every tool sees the same ones. For new rows the word
 * probabilities are replaced by their means, which serves rare words far better. */
#include "kinds/topics/parts.h"

#include "dist/variate.h"
#include "num/special.h"
#include "num/vector.h"

enum {
    SWEEPS = 20, /* to forget where a document's tokens started */
    MEMORIES = 8192
};

struct workspace {
    const struct topics *topics;
    const double *row;
    uint64_t row_key, key;
    bool sound;
    struct topic_counts *topic_counts;
    struct fold_in fold;
    struct page page;

    /* A topic's probabilities are gamma variates over their sum, which is worth remembering. */
    uint64_t remembered[MEMORIES]; /* the row_key that each place holds */
    float *scales;

    size_t document;                 /* of the mentions; SIZE_MAX for none */
    double proportions[MOST_TOPICS]; /* of that */
    float masses[MOST_TOPICS];       /* of one word */
    double *probabilities;           /* of every word */
};

bool topics_read_row(const struct topics *topics, const double *row,
                     struct topic_counts *topic_counts, struct fold_in *fold)
{
    size_t n = topic_counts->n_topics, used = 1;
    const double *weights = row + topics->weights_at;
    bool sound = topic_counts_unpack(topic_counts, topics->packed_size, row + topics->packed_at) &&
                 row[ALPHA] > 0 && row[BETA] > 0 && vector_finite(topics->packed_at, row);
    fold->offset = (float)row[BETA];
    for (size_t k = 0; k < n; k++) {
        sound &= weights[k] >= 0;
        used = weights[k] || topic_counts->totals[k] ? k + 1 : used;
        fold->prior[k] = (float)(row[ALPHA] * weights[k]);
        fold->scales[k] =
            (float)(1 / (topic_counts->totals[k] + row[BETA] * (double)topic_counts->n_words));
    }
    fold->width = padded(used);
    return sound && vector_sum(n, weights) > 0;
}

void *topics_workspace_new(const void *model, struct arena *arena)
{
    const struct topics *topics = model;
    struct workspace *work = NEW(arena, struct workspace, 1);
    work->topics = topics;
    work->topic_counts =
        topic_counts_new(arena, &topics->mentions.vocabulary, topics->prior.n_topics);
    size_t stride = padded(topics->prior.n_topics);
    work->page =
        page_new(arena, corpus_longest(&topics->corpus), work->topic_counts->n_words, stride);
    work->scales = NEW(arena, float, MEMORIES *stride);
    work->probabilities = NEW(arena, double, work->topic_counts->n_words);
    return work;
}

/* A word's row of the fold, into zeros. */
static void find_masses(const struct workspace *work, size_t word, float *masses)
{
    topic_counts_spread(work->topic_counts, word, masses);
    if (work->topics->fitted)
        return;
    struct random random = random_stream(work->row_key, word);
    for (size_t k = 0; k < work->fold.width; k++)
        if (work->fold.prior[k])
            masses[k] = (float)variate_gamma(masses[k] + work->row[BETA], &random);
}

static const float *masses_of(struct workspace *work, size_t word)
{
    memset(work->masses, 0, work->fold.width * sizeof(float));
    find_masses(work, word, work->masses);
    return work->masses;
}

static void find_scales(struct workspace *work, float *scales)
{
    size_t width = work->fold.width;
    double sums[MOST_TOPICS] = {0};
    for (size_t w = 0; w < work->topic_counts->n_words; w++) {
        const float *masses = masses_of(work, w);
        for (size_t k = 0; k < width; k++)
            sums[k] += masses[k];
    }
    for (size_t k = 0; k < width; k++)
        scales[k] = sums[k] > 1e-20 ? (float)(1 / sums[k]) : 0;
}

void topics_load(void *workspace, const double *row, uint64_t key)
{
    struct workspace *work = workspace;
    const struct topics *topics = work->topics;
    work->row = row;
    work->key = key;
    work->row_key = hash_bytes(0, row, topics->model.variables.count * sizeof *row);
    work->document = SIZE_MAX;
    work->sound = topics_read_row(topics, row, work->topic_counts, &work->fold);
    if (!work->sound || topics->fitted)
        return;
    size_t place = work->row_key % MEMORIES;
    float *scales = work->scales + place * padded(topics->prior.n_topics);
    if (work->remembered[place] != work->row_key)
        find_scales(work, scales);
    work->remembered[place] = work->row_key;
    memcpy(work->fold.scales, scales, work->fold.width * sizeof *scales);
    work->fold.offset = 0;
}

static void draw_proportions(struct workspace *work, size_t document)
{
    const struct topics *topics = work->topics;
    const struct corpus *corpus = &topics->corpus;
    struct fold_in *fold = &work->fold;
    struct page *page = &work->page;
    ptrdiff_t fitted = topics->fitted ? topics->fitted[document] : (ptrdiff_t)document;
    const char *label = topics->mentions.documents.items[document];
    struct random random =
        random_stream(hash_text(fitted < 0 ? work->key : work->row_key, label), 0);
    page_set(page, fitted < 0 ? 0 : corpus_length(corpus, (size_t)fitted),
             corpus->tokens + corpus->starts[MAX(fitted, 0)], fold->width);
    for (size_t i = 0; i < page->n_words; i++)
        find_masses(work, page->words[i], page->rows + i * fold->width);
    fold->rows = page->rows;
    fold_sweep(fold, page->n_tokens, page->tokens, page->topics, true, SWEEPS, &random);

    double *logs = work->proportions;
    for (size_t k = 0; k < fold->width; k++)
        logs[k] = fold->prior[k]
                      ? variate_log_gamma((double)fold->counts[k] + fold->prior[k], &random)
                      : -INFINITY;
    double log_total = log_sum_exp(fold->width, logs);
    for (size_t k = 0; k < fold->width; k++)
        work->proportions[k] = exp(logs[k] - log_total);
    work->document = document;
}

static double probability_of(struct workspace *work, size_t word)
{
    return fold_probability(&work->fold, work->proportions, masses_of(work, word));
}

static double draw_word(const struct workspace *work, struct random *random)
{
    size_t word = 0;
    for (double left = random_uniform(random); word + 1 < work->topic_counts->n_words; word++)
        if ((left -= work->probabilities[word]) < 0)
            break;
    return (double)word + 1;
}

void topics_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out)
{
    struct workspace *work = workspace;
    const struct mentions *mentions = &work->topics->mentions;
    size_t n_words = work->topic_counts->n_words, described = SIZE_MAX;
    vector_fill(count * model_width(&work->topics->model, quantity), NAN, out);
    for (size_t i = 0; work->sound && i < count; i++) {
        size_t document = mentions->of_document[first + i];
        if (document != work->document)
            draw_proportions(work, document);
        if (quantity >= QUANTITY_LOG_LIK) {
            out[i] = log(probability_of(work, mentions->words[first + i]));
            continue;
        }
        for (size_t w = 0; document != described && w < n_words; w++)
            work->probabilities[w] = probability_of(work, w);
        described = document;
        if (quantity == QUANTITY_RESPONSE)
            out[i] = draw_word(work, random);
        for (size_t w = 0; quantity != QUANTITY_RESPONSE && w < n_words; w++)
            out[w * count + i] = work->probabilities[w];
    }
}

double topics_log_prior(void *workspace, double *parts)
{
    const struct workspace *work = workspace;
    const struct topics *topics = work->topics;
    double sum = 0, slope;
    for (size_t i = 0; i < topics_n_concentrations(topics); i++)
        sum += parts[topics->prior_positions[i]] =
            scalar_prior_log_density(&topics->prior.concentrations[i], work->row[i], &slope);
    return sum;
}
