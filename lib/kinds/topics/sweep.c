#include "base/simd.h"
#include "kinds/topics/assignments.h"

#include "dist/variate.h"
#include "num/special.h"

enum { LOOKAHEAD = 4, LINE_FLOATS = 16, MOST_PREFETCHED = 8 * LINE_FLOATS };

/* A token of word w in document d takes topic k in proportion to
 * (n_wk + beta) (n_dk + alpha weight_k) / (n_k + V beta). The factors hold all but the first. */
struct sweeper {
    struct seating *seating;
    struct uniforms uniforms;
    size_t width;
    float beta, all_betas;
    float prior[MOST_TOPICS], factors[MOST_TOPICS];
    float rare_counts[MOST_TOPICS]; /* zeros, but while a rare word's list is spread out in it */
    int32_t in_document[MOST_TOPICS];
};

INLINE float factor(const struct sweeper *s, size_t k, int32_t less)
{
    return ((float)(s->in_document[k] - less) + s->prior[k]) /
           ((float)(s->seating->totals[k] - less) + s->all_betas);
}

static void set_prior(struct sweeper *s, size_t k)
{
    s->prior[k] = (float)(s->seating->concentrations[ALPHA] * s->seating->weights[k]);
    s->factors[k] = factor(s, k, 0);
}

/* A token has taken the spare topic, which keeps a share of its weight and leaves the rest to a new
 * spare. If there is no room for one, it keeps all. */
static void break_stick(struct sweeper *s)
{
    struct seating *seating = s->seating;
    size_t taken = (size_t)seating->spare, next = 0;
    while (next < seating->n_topics && (seating->weights[next] || seating->totals[next]))
        next++;
    seating->spare = next < seating->n_topics ? (int32_t)next : NO_TOPIC;
    if (seating->spare == NO_TOPIC)
        return;
    struct chance share = chance_from_logit(
        variate_beta_logit(1, seating->concentrations[GAMMA], s->uniforms.random));
    seating->weights[next] = seating->weights[taken] * share.q;
    seating->weights[taken] *= share.p;
    set_prior(s, taken);
    set_prior(s, next);
    s->width = MAX(s->width, padded(next + 1));
}

INLINE void add_to_topic(struct sweeper *s, size_t k, int32_t change)
{
    s->in_document[k] += change;
    s->seating->totals[k] += change;
    s->factors[k] = factor(s, k, 0);
}

/* `counts` are those of the token's word. */
INLINE uint16_t move_token(struct sweeper *s, float *counts, uint16_t old)
{
    struct odds odds = {s->width, counts, s->factors,
                        s->beta,  old,    (counts[old] - 1 + s->beta) * factor(s, old, 1)};
    uint16_t topic = (uint16_t)choose_topic(odds, uniforms_next(&s->uniforms));
    if (topic != old) {
        counts[old]--;
        counts[topic]++;
        add_to_topic(s, old, -1);
        add_to_topic(s, topic, 1);
        if (topic == s->seating->spare)
            break_stick(s);
    }
    return topic;
}

INLINE uint16_t move_rare_token(struct sweeper *s, size_t word, uint16_t old)
{
    const struct seating *seating = s->seating;
    const size_t *start = &seating->list_starts[word - seating->n_common];
    uint16_t *first = seating->lists + start[0], *end = seating->lists + start[1], *own = first;
    for (uint16_t *item = first; item < end; item++) {
        s->rare_counts[*item]++;
        own = *item == old ? item : own;
    }
    *own = move_token(s, s->rare_counts, old);
    for (const uint16_t *item = first; item < end; item++)
        s->rare_counts[*item] = 0;
    return *own;
}

INLINE void prefetch_word(const struct sweeper *s, size_t word)
{
    const struct seating *seating = s->seating;
    if (word >= seating->n_common)
        __builtin_prefetch(seating->lists + seating->list_starts[word - seating->n_common]);
    else
        for (size_t k = 0; k < MIN(s->width, MOST_PREFETCHED); k += LINE_FLOATS)
            __builtin_prefetch(seating->counts + word * seating->stride + k);
}

static void sweep_document(struct sweeper *s, size_t first, size_t end)
{
    const struct seating *seating = s->seating;
    const uint32_t *tokens = seating->corpus->tokens;
    size_t last = seating->corpus->n_tokens - 1, width = s->width;
    uint16_t *topics = seating->topics;
    memset(s->in_document, 0, width * sizeof(int32_t));
    for (size_t i = first; i < end; i++)
        s->in_document[topics[i]]++;
    SIMD
    for (size_t k = 0; k < width; k++)
        s->factors[k] = factor(s, k, 0);

    for (size_t i = first; i < end; i++) {
        prefetch_word(s, tokens[MIN(i + LOOKAHEAD, last)]);
        topics[i] = tokens[i] < seating->n_common
                        ? move_token(s, seating->counts + tokens[i] * seating->stride, topics[i])
                        : move_rare_token(s, tokens[i], topics[i]);
    }
}

void seating_sweep(struct seating *seating, struct random *random)
{
    double beta = seating->concentrations[BETA];
    struct sweeper s = {seating,
                        {.random = random},
                        seating_width(seating),
                        (float)beta,
                        .all_betas = (float)(beta * (double)seating->tally->n_words)};
    for (size_t k = 0; k < s.width; k++)
        set_prior(&s, k);
    const size_t *starts = seating->corpus->starts;
    for (size_t d = 0; d < seating->corpus->n_documents; d++)
        sweep_document(&s, starts[d], starts[d + 1]);
}
