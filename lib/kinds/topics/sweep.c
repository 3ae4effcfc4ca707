#include "base/simd.h"
#include "kinds/topics/assignments.h"

#include "dist/variate.h"
#include "num/special.h"

enum { LOOKAHEAD = 4, LINE_FLOATS = 16, MOST_PREFETCHED = 8 * LINE_FLOATS };

/* A token of word w in document d takes topic k in proportion to
 * (n_wk + beta) (n_dk + alpha weight_k) / (n_k + V beta). The factors hold all but the first. */
struct sweeper {
    struct assignments *assignments;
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
           ((float)(s->assignments->totals[k] - less) + s->all_betas);
}

static void set_prior(struct sweeper *s, size_t k)
{
    s->prior[k] = (float)(s->assignments->concentrations[ALPHA] * s->assignments->weights[k]);
    s->factors[k] = factor(s, k, 0);
}

/* A token has taken the spare topic, which keeps a share of its weight and leaves the rest to a new
 * spare. If there is no room for one, it keeps all. */
static void break_stick(struct sweeper *s)
{
    struct assignments *assignments = s->assignments;
    size_t taken = (size_t)assignments->spare, next = 0;
    while (next < assignments->n_topics &&
           (assignments->weights[next] || assignments->totals[next]))
        next++;
    assignments->spare = next < assignments->n_topics ? (int32_t)next : NO_TOPIC;
    if (assignments->spare == NO_TOPIC)
        return;
    struct chance share = chance_from_logit(
        variate_beta_logit(1, assignments->concentrations[GAMMA], s->uniforms.random));
    assignments->weights[next] = assignments->weights[taken] * share.q;
    assignments->weights[taken] *= share.p;
    set_prior(s, taken);
    set_prior(s, next);
    s->width = MAX(s->width, padded(next + 1));
}

INLINE void add_to_topic(struct sweeper *s, size_t k, int32_t change)
{
    s->in_document[k] += change;
    s->assignments->totals[k] += change;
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
        if (topic == s->assignments->spare)
            break_stick(s);
    }
    return topic;
}

INLINE uint16_t move_rare_token(struct sweeper *s, size_t word, uint16_t old)
{
    const struct assignments *assignments = s->assignments;
    const size_t *start = &assignments->list_starts[word - assignments->n_common];
    uint16_t *first = assignments->lists + start[0], *end = assignments->lists + start[1],
             *own = first;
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
    const struct assignments *assignments = s->assignments;
    if (word >= assignments->n_common)
        __builtin_prefetch(assignments->lists +
                           assignments->list_starts[word - assignments->n_common]);
    else
        for (size_t k = 0; k < MIN(s->width, MOST_PREFETCHED); k += LINE_FLOATS)
            __builtin_prefetch(assignments->counts + word * assignments->stride + k);
}

static void sweep_document(struct sweeper *s, size_t first, size_t end)
{
    const struct assignments *assignments = s->assignments;
    const uint32_t *tokens = assignments->corpus->tokens;
    size_t last = assignments->corpus->n_tokens - 1, width = s->width;
    uint16_t *topics = assignments->topics;
    memset(s->in_document, 0, width * sizeof(int32_t));
    for (size_t i = first; i < end; i++)
        s->in_document[topics[i]]++;
    SIMD
    for (size_t k = 0; k < width; k++)
        s->factors[k] = factor(s, k, 0);

    for (size_t i = first; i < end; i++) {
        prefetch_word(s, tokens[MIN(i + LOOKAHEAD, last)]);
        topics[i] =
            tokens[i] < assignments->n_common
                ? move_token(s, assignments->counts + tokens[i] * assignments->stride, topics[i])
                : move_rare_token(s, tokens[i], topics[i]);
    }
}

void assignments_sweep(struct assignments *assignments, struct random *random)
{
    double beta = assignments->concentrations[BETA];
    struct sweeper s = {assignments,
                        {.random = random},
                        assignments_width(assignments),
                        (float)beta,
                        .all_betas = (float)(beta * (double)assignments->topic_counts->n_words)};
    for (size_t k = 0; k < s.width; k++)
        set_prior(&s, k);
    const size_t *starts = assignments->corpus->starts;
    for (size_t d = 0; d < assignments->corpus->n_documents; d++)
        sweep_document(&s, starts[d], starts[d + 1]);
}
