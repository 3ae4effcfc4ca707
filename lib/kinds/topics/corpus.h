/* A table of documents and words, as numbers. */
#ifndef KINDS_TOPICS_CORPUS_H
#define KINDS_TOPICS_CORPUS_H

#include "base/hash.h"
#include "io/table.h"

enum {
    MOST_TOKENS = INT32_MAX,
    MOST_OF_A_WORD = 1 << 24 /* a float counts that far */
};

/* The words of a fit, commonest first. */
struct vocabulary {
    struct strings words;
    const uint32_t *totals; /* of their tokens */
};

/* Documents as bags of tokens. A token is a position in a vocabulary, and each document's rise. */
struct corpus {
    size_t n_documents, n_tokens;
    const size_t *starts; /* of each document's tokens, and their end */
    const uint32_t *tokens;
};

/* Which words of a table count. */
struct sieve {
    struct strings stop_words;
    size_t min_count;
    const struct vocabulary *vocabulary; /* only these; or NULL to find one */
    bool keeps_unseen; /* other words too, all numbered as if they came just after those */
};

/* The rows of a table that hold such words. */
struct mentions {
    struct vocabulary vocabulary;
    struct strings columns;   /* doc, word and any count */
    struct strings documents; /* all the table's labels, in order */
    size_t n_rows, n_tokens;
    size_t n_unseen;               /* tokens of words that a given vocabulary lacks */
    size_t *positions;             /* in the table */
    uint32_t *of_document, *words; /* for each row */
    double *counts;                /* likewise; or NULL if each row is one token */
    uint64_t fingerprint, response_fingerprint;
};

bool mentions_read(struct mentions *mentions, struct arena *arena, const struct table *table,
                   const struct sieve *sieve, struct status *status);

/* Free the arrays by row. */
void mentions_release(struct mentions *mentions);

/* It does not depend on the order of the rows. There must be no unseen words among them. */
struct corpus corpus_new(struct arena *arena, const struct mentions *mentions);

static inline size_t corpus_length(const struct corpus *corpus, size_t document)
{
    return corpus->starts[document + 1] - corpus->starts[document];
}

size_t corpus_longest(const struct corpus *corpus);

void vocabulary_save(const struct vocabulary *vocabulary, struct header *description);
bool vocabulary_load(struct vocabulary *vocabulary, struct arena *arena,
                     const struct header *stored, struct status *status);

/* Numbers distinct labels by their positions. */
struct index *index_of_labels(struct arena *arena, const struct strings *labels);

#endif
