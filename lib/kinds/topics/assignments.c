#include "kinds/topics/assignments.h"

#include "num/vector.h"

/* Beta starts not far below the mean count, since a smaller one would tie words to the first
 * topics that they meet. A prior's median serves if it rules a value out. */
static void start_concentrations(struct seating *seating)
{
    double n_cells = (double)seating->n_topics * (double)seating->tally->n_words;
    const double usual[] = {
        [ALPHA] = 2, [BETA] = 0.3 * (double)seating->corpus->n_tokens / n_cells, [GAMMA] = 2};
    for (size_t i = 0; i < N_CONCENTRATIONS; i++) {
        const struct marginal *prior = &seating->prior->concentrations[i];
        bool allowed = prior->kind != PRIOR_CONSTANT && usual[i] > prior->range.lower &&
                       usual[i] < prior->range.upper;
        seating->concentrations[i] = allowed ? usual[i] : prior->median;
    }
}

struct seating *seating_new(struct arena *arena, const struct corpus *corpus,
                            const struct vocabulary *vocabulary, const struct topic_prior *prior,
                            size_t n_topics)
{
    size_t stride = padded(n_topics), n_words = vocabulary->words.count, n_common = 0;
    while (n_common < n_words && vocabulary->totals[n_common] > stride / LANES)
        n_common++;
    size_t *starts = NEW(arena, size_t, n_words - n_common + 1);
    for (size_t i = 0; i < n_words - n_common; i++)
        starts[i + 1] = starts[i] + vocabulary->totals[n_common + i];

    struct seating *seating = NEW(arena, struct seating, 1);
    *seating = (struct seating){corpus,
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
                                .tally = tally_new(arena, vocabulary, n_topics)};
    start_concentrations(seating);
    vector_fill(n_topics, 1 / (double)n_topics, seating->weights);
    return seating;
}

void seating_recount(struct seating *seating)
{
    struct arena *scratch = arena_new();
    size_t n_rare = seating->tally->n_words - seating->n_common;
    size_t *next = COPY(scratch, size_t, seating->list_starts, n_rare);
    memset(seating->counts, 0, seating->n_common * seating->stride * sizeof(float));
    memset(seating->totals, 0, seating->stride * sizeof(int32_t));
    for (size_t i = 0; i < seating->corpus->n_tokens; i++) {
        size_t word = seating->corpus->tokens[i];
        uint16_t topic = seating->topics[i];
        seating->totals[topic]++;
        if (word < seating->n_common)
            seating->counts[word * seating->stride + topic]++;
        else
            seating->lists[next[word - seating->n_common]++] = topic;
    }
    arena_free(scratch);
}

void seating_copy(const struct seating *from, struct seating *to)
{
    vector_copy(N_CONCENTRATIONS, from->concentrations, to->concentrations);
    vector_copy(to->n_topics, from->weights, to->weights);
    to->spare = from->spare;
    memcpy(to->topics, from->topics, to->corpus->n_tokens * sizeof *to->topics);
    seating_recount(to);
}

size_t seating_width(const struct seating *seating)
{
    size_t used = seating->n_topics;
    while (!seating->weights[used - 1] && !seating->totals[used - 1])
        used--;
    return padded(used);
}

void seating_get_counts(const struct seating *seating, size_t word, size_t width, float *counts)
{
    if (word < seating->n_common) {
        memcpy(counts, seating->counts + word * seating->stride, width * sizeof *counts);
        return;
    }
    const size_t *start = &seating->list_starts[word - seating->n_common];
    memset(counts, 0, width * sizeof *counts);
    for (size_t i = start[0]; i < start[1]; i++)
        counts[seating->lists[i]]++;
}

struct tally *seating_tally(struct seating *seating)
{
    struct tally *tally = seating->tally;
    size_t width = seating_width(seating);
    tally_clear(tally);
    for (size_t w = 0; w < seating->n_common; w++) {
        const float *counts = seating->counts + w * seating->stride;
        for (size_t k = 0; k < width; k++)
            if (counts[k])
                tally_add(tally, k, (uint32_t)counts[k]);
        tally_close_word(tally);
    }
    for (size_t rare = 0; rare < tally->n_words - seating->n_common; rare++) {
        for (size_t i = seating->list_starts[rare]; i < seating->list_starts[rare + 1]; i++)
            tally_add(tally, seating->lists[i], 1);
        tally_close_word(tally);
    }
    return tally;
}
