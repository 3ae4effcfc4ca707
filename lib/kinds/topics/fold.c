#include "kinds/topics/fold.h"

#include "base/simd.h"

INLINE float factor(const struct fold_in *fold, size_t k, float less)
{
    return (fold->counts[k] - less + fold->prior[k]) * fold->scales[k];
}

INLINE void add_to_topic(struct fold_in *fold, float *factors, size_t k, float change)
{
    fold->counts[k] += change;
    factors[k] = factor(fold, k, 0);
}

void fold_sweep(struct fold_in *fold, size_t n_tokens, const uint32_t *words, uint16_t *topics,
                bool fresh, size_t n_sweeps, struct random *random)
{
    float factors[MOST_TOPICS];
    size_t width = fold->width;
    struct uniforms uniforms = {.random = random};
    memset(fold->counts, 0, width * sizeof(float));
    for (size_t i = 0; !fresh && i < n_tokens; i++)
        fold->counts[topics[i]]++;
    SIMD
    for (size_t k = 0; k < width; k++)
        factors[k] = factor(fold, k, 0);

    for (size_t sweep = 0; sweep < n_sweeps; sweep++, fresh = false) {
        for (size_t i = 0; i < n_tokens; i++) {
            const float *row = fold->rows + words[i] * width;
            uint16_t old = fresh ? 0 : topics[i];
            float own_weight = (row[old] + fold->offset) * factor(fold, old, !fresh);
            struct odds odds = {width, row, factors, fold->offset, old, own_weight};
            uint16_t topic = (uint16_t)choose_topic(odds, uniforms_next(&uniforms));
            if (fresh || topic != old) {
                add_to_topic(fold, factors, old, fresh ? 0 : -1);
                add_to_topic(fold, factors, topic, 1);
                topics[i] = topic;
            }
        }
    }
}

double fold_probability(const struct fold_in *fold, const double *proportions, const float *row)
{
    double sum = 0;
    for (size_t k = 0; k < fold->width; k++)
        sum += proportions[k] * (row[k] + fold->offset) * fold->scales[k];
    return sum;
}

struct page page_new(struct arena *arena, size_t most_tokens, size_t most_words, size_t most_width)
{
    most_words = MIN(most_words, most_tokens);
    return (struct page){.tokens = NEW(arena, uint32_t, most_tokens),
                         .words = NEW(arena, uint32_t, most_words),
                         .topics = NEW(arena, uint16_t, most_tokens),
                         .rows = (float *)arena_vector(arena, most_words * most_width / 2)};
}

void page_set(struct page *page, size_t n_tokens, const uint32_t *tokens, size_t width)
{
    page->n_tokens = n_tokens;
    page->n_words = 0;
    for (size_t i = 0; i < n_tokens; i++) {
        if (!i || tokens[i] != tokens[i - 1])
            page->words[page->n_words++] = tokens[i];
        page->tokens[i] = (uint32_t)page->n_words - 1;
    }
    memset(page->rows, 0, page->n_words * width * sizeof *page->rows);
}
