/* How many tokens of each word each topic holds. That is all that a draw knows of the topics: with
 * the prior it gives each a Dirichlet distribution over the vocabulary. */
#ifndef KINDS_TOPICS_COUNTS_H
#define KINDS_TOPICS_COUNTS_H

#include "kinds/topics/corpus.h"

struct tally_cell {
    uint32_t topic, count;
};

struct tally {
    const struct vocabulary *vocabulary;
    size_t n_words, n_topics;
    size_t *starts;           /* of each word's cells, and their end; then an unseen word's end */
    struct tally_cell *cells; /* those that are not 0 */
    double *totals;           /* of each topic */

    /* The rest is private. */
    size_t n_filled;
    uint32_t *pending;
};

struct tally *tally_new(struct arena *arena, const struct vocabulary *vocabulary, size_t n_topics);

/* To fill one: clear it, and for each word in turn add to its topics, then close the word. */
void tally_clear(struct tally *tally);
void tally_add(struct tally *tally, size_t topic, uint32_t count);
void tally_close_word(struct tally *tally);

uint32_t tally_count(const struct tally *tally, size_t word, size_t topic);

/* Put a word's counts in an array of zeros, by topic. */
void tally_spread(const struct tally *tally, size_t word, float *counts);

/* The topics, largest first; and how many of them it takes to hold 99% of the tokens. */
uint32_t *topics_by_size(struct arena *arena, size_t n, const double *totals);
size_t topics_in_bulk(size_t n, const double *totals);

/* For each topic in turn, the n_top words of which it has most in all these tallies together. There
 * must be that many words. */
uint32_t *tallies_top_words(struct arena *arena, size_t n_tallies, struct tally *const *tallies,
                            size_t n_top);

/* Give topic k the number labels[k], which is a permutation. */
void tally_relabel(struct tally *tally, const size_t *labels);

/* The labels under which most tokens can have the same topic as in the reference. */
void tally_match(const struct tally *tally, const struct tally *reference, size_t *labels);

/* Add to each topic's item the tokens that can have that topic in both tallies. */
void tally_add_overlaps(const struct tally *tally, const struct tally *other, double *overlaps);

/* A tally as whole numbers of at most 12 digits. How many it takes depends only on the vocabulary
 * and the number of topics; those that are not needed are NaN. Unpacking is false if the numbers
 * are no such code. */
size_t tally_packed_size(const struct vocabulary *vocabulary, size_t n_topics);
void tally_pack(struct tally *tally, double *numbers);
bool tally_unpack(struct tally *tally, size_t size, const double *numbers);

#endif
