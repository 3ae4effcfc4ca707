/* How many tokens of each word each topic holds. That is all that a draw knows of the topics: with
 * the prior it gives each a Dirichlet distribution over the vocabulary. */
#ifndef KINDS_TOPICS_COUNTS_H
#define KINDS_TOPICS_COUNTS_H

#include "kinds/topics/corpus.h"

struct topic_counts_cell {
    uint32_t topic, count;
};

struct topic_counts {
    const struct vocabulary *vocabulary;
    size_t n_words, n_topics;
    size_t *starts; /* of each word's cells, and their end; then an unseen word's end */
    struct topic_counts_cell *cells; /* those that are not 0 */
    double *totals;                  /* of each topic */

    /* The rest is private. */
    size_t n_filled;
    uint32_t *pending;
};

struct topic_counts *topic_counts_new(struct arena *arena, const struct vocabulary *vocabulary,
                                      size_t n_topics);

/* To fill one: clear it, and for each word in turn add to its topics, then close the word. */
void topic_counts_clear(struct topic_counts *topic_counts);
void topic_counts_add(struct topic_counts *topic_counts, size_t topic, uint32_t count);
void topic_counts_close_word(struct topic_counts *topic_counts);

uint32_t topic_counts_count(const struct topic_counts *topic_counts, size_t word, size_t topic);

/* Put a word's counts in an array of zeros, by topic. */
void topic_counts_spread(const struct topic_counts *topic_counts, size_t word, float *counts);

/* The topics, largest first; and how many of them it takes to hold 99% of the tokens. */
uint32_t *topics_by_size(struct arena *arena, size_t n, const double *totals);
size_t topics_in_bulk(size_t n, const double *totals);

/* For each topic in turn, the n_top words of which it has most in all these tallies together. There
 * must be that many words. */
uint32_t *tallies_top_words(struct arena *arena, size_t n_tallies,
                            struct topic_counts *const *tallies, size_t n_top);

/* Give topic k the number labels[k], which is a permutation. */
void topic_counts_relabel(struct topic_counts *topic_counts, const size_t *labels);

/* The labels under which most tokens can have the same topic as in the reference. */
void topic_counts_match(const struct topic_counts *topic_counts,
                        const struct topic_counts *reference, size_t *labels);

/* Add to each topic's item the tokens that can have that topic in both tallies. */
void topic_counts_add_overlaps(const struct topic_counts *topic_counts,
                               const struct topic_counts *other, double *overlaps);

/* A table of counts as whole numbers of at most 12 digits. How many it takes depends only on the
 * vocabulary and the number of topics; those that are not needed are NaN. Unpacking is false if the
 * numbers are no such code. */
size_t topic_counts_packed_size(const struct vocabulary *vocabulary, size_t n_topics);
void topic_counts_pack(struct topic_counts *topic_counts, double *numbers);
bool topic_counts_unpack(struct topic_counts *topic_counts, size_t size, const double *numbers);

#endif
