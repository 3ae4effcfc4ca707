#include "kinds/topics/assignments.h"

#include "num/vector.h"

/* Beta starts not far below the mean count, since a smaller one would tie words to the first
 * topics that they meet. A prior's median serves if it rules a value out. */
static void start_concentrations(struct assignments *assignments)
{
    double n_cells = (double)assignments->n_topics * (double)assignments->topic_counts->n_words;
    const double usual[] = {
        [ALPHA] = 2, [BETA] = 0.3 * (double)assignments->corpus->n_tokens / n_cells, [GAMMA] = 2};
    for (size_t i = 0; i < N_CONCENTRATIONS; i++) {
        const struct scalar_prior *prior = &assignments->prior->concentrations[i];
        bool allowed = prior->kind != PRIOR_CONSTANT && usual[i] > prior->range.lower &&
                       usual[i] < prior->range.upper;
        assignments->concentrations[i] = allowed ? usual[i] : prior->median;
    }
}

struct assignments *assignments_new(struct arena *arena, const struct corpus *corpus,
                                    const struct vocabulary *vocabulary,
                                    const struct topic_prior *prior, size_t n_topics)
{
    size_t stride = padded(n_topics), n_words = vocabulary->words.count, n_common = 0;
    while (n_common < n_words && vocabulary->totals[n_common] > stride / LANES)
        n_common++;
    size_t *starts = NEW(arena, size_t, n_words - n_common + 1);
    for (size_t i = 0; i < n_words - n_common; i++)
        starts[i + 1] = starts[i] + vocabulary->totals[n_common + i];

    struct assignments *assignments = NEW(arena, struct assignments, 1);
    *assignments =
        (struct assignments){corpus,
                             vocabulary,
                             prior,
                             n_topics,
                             .weights = NEW(arena, double, stride),
                             .spare = NO_TOPIC,
                             .topics = NEW(arena, uint16_t, corpus->n_tokens),
                             .stride = stride,
                             .n_common = n_common,
                             .counts = (float *)arena_vector(arena, n_common * stride / 2),
                             .list_starts = starts,
                             .lists = NEW(arena, uint16_t, starts[n_words - n_common]),
                             .totals = NEW(arena, int32_t, stride),
                             .topic_counts = topic_counts_new(arena, vocabulary, n_topics)};
    start_concentrations(assignments);
    vector_fill(n_topics, 1 / (double)n_topics, assignments->weights);
    return assignments;
}

void assignments_recount(struct assignments *assignments)
{
    struct arena *scratch = arena_new();
    size_t n_rare = assignments->topic_counts->n_words - assignments->n_common;
    size_t *next = COPY(scratch, size_t, assignments->list_starts, n_rare);
    memset(assignments->counts, 0, assignments->n_common * assignments->stride * sizeof(float));
    memset(assignments->totals, 0, assignments->stride * sizeof(int32_t));
    for (size_t i = 0; i < assignments->corpus->n_tokens; i++) {
        size_t word = assignments->corpus->tokens[i];
        uint16_t topic = assignments->topics[i];
        assignments->totals[topic]++;
        if (word < assignments->n_common)
            assignments->counts[word * assignments->stride + topic]++;
        else
            assignments->lists[next[word - assignments->n_common]++] = topic;
    }
    arena_free(scratch);
}

void assignments_copy(const struct assignments *from, struct assignments *to)
{
    vector_copy(N_CONCENTRATIONS, from->concentrations, to->concentrations);
    vector_copy(to->n_topics, from->weights, to->weights);
    to->spare = from->spare;
    memcpy(to->topics, from->topics, to->corpus->n_tokens * sizeof *to->topics);
    assignments_recount(to);
}

size_t assignments_width(const struct assignments *assignments)
{
    size_t used = assignments->n_topics;
    while (!assignments->weights[used - 1] && !assignments->totals[used - 1])
        used--;
    return padded(used);
}

void assignments_get_counts(const struct assignments *assignments, size_t word, size_t width,
                            float *counts)
{
    if (word < assignments->n_common) {
        memcpy(counts, assignments->counts + word * assignments->stride, width * sizeof *counts);
        return;
    }
    const size_t *start = &assignments->list_starts[word - assignments->n_common];
    memset(counts, 0, width * sizeof *counts);
    for (size_t i = start[0]; i < start[1]; i++)
        counts[assignments->lists[i]]++;
}

struct topic_counts *assignments_topic_counts(struct assignments *assignments)
{
    struct topic_counts *topic_counts = assignments->topic_counts;
    size_t width = assignments_width(assignments);
    topic_counts_clear(topic_counts);
    for (size_t w = 0; w < assignments->n_common; w++) {
        const float *counts = assignments->counts + w * assignments->stride;
        for (size_t k = 0; k < width; k++)
            if (counts[k])
                topic_counts_add(topic_counts, k, (uint32_t)counts[k]);
        topic_counts_close_word(topic_counts);
    }
    for (size_t rare = 0; rare < topic_counts->n_words - assignments->n_common; rare++) {
        for (size_t i = assignments->list_starts[rare]; i < assignments->list_starts[rare + 1]; i++)
            topic_counts_add(topic_counts, assignments->lists[i], 1);
        topic_counts_close_word(topic_counts);
    }
    return topic_counts;
}
