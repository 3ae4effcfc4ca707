/* One document under topics that are held fixed. */
#ifndef KINDS_TOPICS_FOLD_H
#define KINDS_TOPICS_FOLD_H

#include "base/arena.h"
#include "kinds/topics/choice.h"

/* Topic k gives word w the probability (rows[w width + k] + offset) scales[k]. */
struct fold_in {
    size_t width; /* padded */
    const float *rows;
    float offset;
    float scales[MOST_TOPICS];
    float prior[MOST_TOPICS];  /* alpha weights; 0 for the padding */
    float counts[MOST_TOPICS]; /* of the document's tokens, as the last sweep left them */
};

/* Gibbs sweeps over the tokens' topics. If `fresh`, the first sweep gives them topics in turn. */
void fold_sweep(struct fold_in *fold, size_t n_tokens, const uint32_t *words, uint16_t *topics,
                bool fresh, size_t n_sweeps, struct random *random);

/* Of the word that has this row, in a document with these proportions. */
double fold_probability(const struct fold_in *fold, const double *proportions, const float *row);

/* A document with its words numbered afresh, so that a fold needs rows only for those. */
struct page {
    size_t n_tokens, n_words;
    uint32_t *tokens, *words; /* the second gives each one's position in the vocabulary */
    uint16_t *topics;
    float *rows;
};

struct page page_new(struct arena *arena, size_t most_tokens, size_t most_words, size_t most_width);

/* The tokens rise. The rows are then zeros, `width` for each word. */
void page_set(struct page *page, size_t n_tokens, const uint32_t *tokens, size_t width);

#endif
