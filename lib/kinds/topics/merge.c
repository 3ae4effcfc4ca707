/* Two topics are better merged if one explains their tokens better than all the ways of dividing
 * those between two. The log of the sum over those ways is estimated as the log density of the
 * present one plus its entropy, which is taken token by token, given all the others. */
#include "base/simd.h"
#include "kinds/topics/method.h"

#include "model/concentration.h"
#include "num/vector.h"

enum { FACTORS_A_LOG = 8 }; /* each is within the range of a float */

/* The part of each gain that is summed token by token. */
struct survey {
    size_t width;
    double *gains, *products; /* a row for each topic; the second are yet to be added, as logs */
    size_t *n_factors;        /* that each topic has had */

    /* What a token sees. */
    float beta, all_betas;
    float prior[MOST_TOPICS], in_word[MOST_TOPICS], totals[MOST_TOPICS];
    float in_document[MOST_TOPICS], before[MOST_TOPICS]; /* the second has only earlier tokens */
};

static void take_logs(struct survey *s, size_t topic)
{
    double *gains = s->gains + topic * s->width, *products = s->products + topic * s->width;
    SIMD
    for (size_t k = 0; k < s->width; k++) {
        gains[k] += log(products[k]);
        products[k] = 1;
    }
}

/* For each other topic: what merging with it does to the token's term of log p(topics), less its
 * term of the entropy. */
static void add_token(struct survey *s, size_t own)
{
    float stay = (s->in_word[own] - 1 + s->beta) * (s->in_document[own] - 1 + s->prior[own]) /
                 (s->totals[own] - 1 + s->all_betas);
    float per_own = 1 / (s->before[own] + s->prior[own]);
    double *products = s->products + own * s->width;
    SIMD
    for (size_t k = 0; k < s->width; k++) {
        float staying = stay * (s->totals[k] + s->all_betas);
        float moving = (s->in_word[k] + s->beta) * (s->in_document[k] + s->prior[k]);
        products[k] *= (1 + (s->before[k] + s->prior[k]) * per_own) * staying / (staying + moving);
    }
    s->before[own]++;
    if (++s->n_factors[own] % FACTORS_A_LOG == 0)
        take_logs(s, own);
}

static void add_document(struct survey *s, const struct seating *seating, size_t document)
{
    const uint32_t *tokens = seating->corpus->tokens;
    size_t first = seating->corpus->starts[document], end = seating->corpus->starts[document + 1];
    memset(s->in_document, 0, s->width * sizeof(float));
    memset(s->before, 0, s->width * sizeof(float));
    for (size_t i = first; i < end; i++)
        s->in_document[seating->topics[i]]++;
    for (size_t i = first; i < end; i++) {
        if (i == first || tokens[i] != tokens[i - 1])
            seating_get_counts(seating, tokens[i], s->width, s->in_word);
        add_token(s, seating->topics[i]);
    }
}

/* What merging does to log p(words | topics). */
static void add_words(struct arena *arena, const struct tally *tally, double beta, size_t width,
                      double *gains)
{
    size_t most = 0;
    for (size_t i = 0; i < tally->starts[tally->n_words]; i++)
        most = MAX(most, tally->cells[i].count);
    double *risings = NEW(arena, double, 2 * most + 1);
    for (size_t n = 0; n < 2 * most; n++)
        risings[n + 1] = risings[n] + log(beta + (double)n);
    for (size_t w = 0; w < tally->n_words; w++) {
        const struct tally_cell *first = tally->cells + tally->starts[w];
        for (const struct tally_cell *a = first; a < tally->cells + tally->starts[w + 1]; a++)
            for (const struct tally_cell *b = first; b < a; b++)
                gains[a->topic * width + b->topic] +=
                    risings[a->count + b->count] - risings[a->count] - risings[b->count];
    }
    double all_betas = beta * (double)tally->n_words;
    for (size_t a = 0; a < MIN(width, tally->n_topics); a++)
        for (size_t b = 0; b < a; b++)
            gains[a * width + b] -= log_rising(all_betas + tally->totals[a], tally->totals[b]) -
                                    log_rising(all_betas, tally->totals[b]);
}

/* The gain from merging two topics is the sum of their two items in the result. */
static double *find_gains(struct arena *arena, struct seating *seating, size_t width)
{
    double beta = seating->concentrations[BETA];
    const struct tally *tally = seating_tally(seating);
    struct survey s = {width,
                       arena_vector(arena, width * width),
                       arena_vector(arena, width * width),
                       NEW(arena, size_t, width),
                       (float)beta,
                       .all_betas = (float)(beta * (double)tally->n_words)};
    vector_fill(width * width, 1, s.products);
    for (size_t k = 0; k < width; k++) {
        s.prior[k] = (float)(seating->concentrations[ALPHA] * seating->weights[k]);
        s.totals[k] = (float)seating->totals[k];
    }
    for (size_t d = 0; d < seating->corpus->n_documents; d++)
        add_document(&s, seating, d);
    for (size_t k = 0; k < width; k++)
        take_logs(&s, k);
    add_words(arena, tally, beta, width, s.gains);
    return s.gains;
}

struct merger {
    size_t kept, absorbed; /* the second is the later, and 0 if there is no pair */
    double gain;
};

static struct merger best_merger(size_t width, const double *gains, const bool *free_to_merge)
{
    struct merger best = {0};
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; free_to_merge[a] && b < a; b++) {
            double gain = gains[a * width + b] + gains[b * width + a];
            if (free_to_merge[b] && (!best.absorbed || gain > best.gain))
                best = (struct merger){b, a, gain};
        }
    return best;
}

/* Move each topic's tokens and weight to its heir, and close the gaps. */
static void inherit(struct arena *arena, struct seating *seating, size_t width, const size_t *heirs)
{
    uint16_t *labels = NEW(arena, uint16_t, width), n_labels = 0;
    const double *weights = COPY(arena, double, seating->weights, width);
    vector_fill(width, 0, seating->weights);
    for (size_t k = 0; k < width; k++) {
        if (!seating->totals[k])
            continue;
        labels[k] = heirs[k] == k ? n_labels++ : labels[heirs[k]];
        seating->weights[labels[k]] += weights[k];
    }
    seating->spare = NO_TOPIC;
    for (size_t i = 0; i < seating->corpus->n_tokens; i++)
        seating->topics[i] = labels[seating->topics[i]];
    seating_recount(seating);
}

size_t seating_merge(struct seating *seating, size_t least, size_t most)
{
    struct arena *scratch = arena_new();
    size_t width = seating_width(seating), n_topics = 0, *heirs = NEW(scratch, size_t, width);
    const double *gains = find_gains(scratch, seating, width);
    bool *free_to_merge = NEW(scratch, bool, width);
    for (size_t k = 0; k < width; k++) {
        heirs[k] = k;
        n_topics += free_to_merge[k] = seating->totals[k] > 0;
    }
    for (; n_topics > least; n_topics--) {
        struct merger merger = best_merger(width, gains, free_to_merge);
        if (!merger.absorbed || (merger.gain < 0 && n_topics <= most))
            break;
        heirs[merger.absorbed] = merger.kept;
        free_to_merge[merger.kept] = free_to_merge[merger.absorbed] = false;
    }
    inherit(scratch, seating, width, heirs);
    arena_free(scratch);
    return n_topics;
}
