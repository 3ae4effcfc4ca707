#include "kinds/topics/counts.h"

#include "num/assignment.h"
#include "num/sort.h"
#include "num/vector.h"

struct topic_counts *topic_counts_new(struct arena *arena, const struct vocabulary *vocabulary,
                                      size_t n_topics)
{
    size_t n_words = vocabulary->words.count, room = 0;
    for (size_t w = 0; w < n_words; w++)
        room += MIN(vocabulary->totals[w], n_topics);
    struct topic_counts *topic_counts = NEW(arena, struct topic_counts, 1);
    *topic_counts = (struct topic_counts){vocabulary,
                                          n_words,
                                          n_topics,
                                          NEW(arena, size_t, n_words + 2),
                                          NEW(arena, struct topic_counts_cell, room),
                                          NEW(arena, double, n_topics),
                                          .pending = NEW(arena, uint32_t, n_topics)};
    return topic_counts;
}

void topic_counts_clear(struct topic_counts *topic_counts)
{
    topic_counts->n_filled = topic_counts->starts[1] = 0;
    vector_fill(topic_counts->n_topics, 0, topic_counts->totals);
}

void topic_counts_add(struct topic_counts *topic_counts, size_t topic, uint32_t count)
{
    if (count && !topic_counts->pending[topic])
        topic_counts->cells[topic_counts->starts[topic_counts->n_filled + 1]++].topic =
            (uint32_t)topic;
    topic_counts->pending[topic] += count;
}

void topic_counts_close_word(struct topic_counts *topic_counts)
{
    size_t *start = &topic_counts->starts[topic_counts->n_filled++];
    for (struct topic_counts_cell *cell = topic_counts->cells + start[0];
         cell < topic_counts->cells + start[1]; cell++) {
        cell->count = topic_counts->pending[cell->topic];
        topic_counts->totals[cell->topic] += cell->count;
        topic_counts->pending[cell->topic] = 0;
    }
    start[2] = start[1];
}

uint32_t topic_counts_count(const struct topic_counts *topic_counts, size_t word, size_t topic)
{
    for (size_t i = topic_counts->starts[word]; i < topic_counts->starts[word + 1]; i++)
        if (topic_counts->cells[i].topic == topic)
            return topic_counts->cells[i].count;
    return 0;
}

uint32_t *topics_by_size(struct arena *arena, size_t n, const double *totals)
{
    double *negated = COPY(arena, double, totals, n);
    uint32_t *order = NEW(arena, uint32_t, n);
    vector_scale(n, -1, negated);
    sorter_run(sorter_new(arena, n), n, negated, NEW(arena, double, n), order);
    return order;
}

size_t topics_in_bulk(size_t n, const double *totals)
{
    struct arena *scratch = arena_new();
    const uint32_t *order = topics_by_size(scratch, n, totals);
    size_t count = 0;
    for (double wanted = 0.99 * vector_sum(n, totals); wanted > 0; count++)
        wanted -= totals[order[count]];
    arena_free(scratch);
    return count;
}

/* Insert a word in a list that is sorted by falling scores, if it belongs there. */
static void offer(size_t n, uint32_t *words, double *scores, size_t word, double score)
{
    for (size_t j = n; j && score > scores[j - 1]; j--) {
        if (j < n) {
            words[j] = words[j - 1];
            scores[j] = scores[j - 1];
        }
        words[j - 1] = (uint32_t)word;
        scores[j - 1] = score;
    }
}

uint32_t *tallies_top_words(struct arena *arena, size_t n_tallies,
                            struct topic_counts *const *tallies, size_t n_top)
{
    size_t n = tallies[0]->n_topics;
    uint32_t *words = NEW(arena, uint32_t, n * n_top);
    double *scores = NEW(arena, double, n *n_top), *sums = NEW(arena, double, n);
    vector_fill(n * n_top, -1, scores);
    for (size_t w = 0; w < tallies[0]->n_words; w++) {
        vector_fill(n, 0, sums);
        for (size_t t = 0; t < n_tallies; t++)
            for (size_t i = tallies[t]->starts[w]; i < tallies[t]->starts[w + 1]; i++)
                sums[tallies[t]->cells[i].topic] += tallies[t]->cells[i].count;
        for (size_t k = 0; k < n; k++)
            offer(n_top, words + k * n_top, scores + k * n_top, w, sums[k]);
    }
    return words;
}

void topic_counts_relabel(struct topic_counts *topic_counts, const size_t *labels)
{
    vector_fill(topic_counts->n_topics, 0, topic_counts->totals);
    for (size_t i = 0; i < topic_counts->starts[topic_counts->n_words]; i++) {
        struct topic_counts_cell *cell = &topic_counts->cells[i];
        cell->topic = (uint32_t)labels[cell->topic];
        topic_counts->totals[cell->topic] += cell->count;
    }
}

void topic_counts_match(const struct topic_counts *topic_counts,
                        const struct topic_counts *reference, size_t *labels)
{
    struct arena *scratch = arena_new();
    size_t n = topic_counts->n_topics;
    double *costs = NEW(scratch, double, n *n);
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        for (size_t i = topic_counts->starts[w]; i < topic_counts->starts[w + 1]; i++) {
            struct topic_counts_cell own = topic_counts->cells[i];
            for (size_t j = reference->starts[w]; j < reference->starts[w + 1]; j++) {
                struct topic_counts_cell other = reference->cells[j];
                costs[own.topic * n + other.topic] -= MIN(own.count, other.count);
            }
        }
    }
    assignment_solve(n, costs, labels);
    arena_free(scratch);
}

void topic_counts_spread(const struct topic_counts *topic_counts, size_t word, float *counts)
{
    for (size_t i = topic_counts->starts[word]; i < topic_counts->starts[word + 1]; i++)
        counts[topic_counts->cells[i].topic] = (float)topic_counts->cells[i].count;
}

void topic_counts_add_overlaps(const struct topic_counts *topic_counts,
                               const struct topic_counts *other, double *overlaps)
{
    struct arena *scratch = arena_new();
    uint32_t *counts = NEW(scratch, uint32_t, topic_counts->n_topics);
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        for (size_t i = other->starts[w]; i < other->starts[w + 1]; i++)
            counts[other->cells[i].topic] = other->cells[i].count;
        for (size_t i = topic_counts->starts[w]; i < topic_counts->starts[w + 1]; i++) {
            struct topic_counts_cell own = topic_counts->cells[i];
            overlaps[own.topic] += MIN(own.count, counts[own.topic]);
        }
        for (size_t i = other->starts[w]; i < other->starts[w + 1]; i++)
            counts[other->cells[i].topic] = 0;
    }
    arena_free(scratch);
}
