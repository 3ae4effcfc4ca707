/* Random streams from the Philox generator. A stream depends only on its key and its number, so
 * results do not depend on which thread draws them. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <gsl/gsl_rng.h>
#include <stddef.h>
#include <stdint.h>

enum { RANDOM_BATCH = 32 };

struct random {
    uint64_t key, stream, counter;
    unsigned n_bits, n_normals; /* what is left of each batch */
    uint64_t bits[RANDOM_BATCH];
    double normals[RANDOM_BATCH];
};

struct random random_stream(uint64_t key, uint64_t stream);

uint64_t random_bits(struct random *random);

/* Strictly between 0 and 1. */
double random_uniform(struct random *random);

/* The same in 23 bits, at a fraction of the cost, for samplers that need one for every row. */
void random_floats(struct random *random, size_t n, float *out);

/* One of 0, ..., n - 1. */
size_t random_below(struct random *random, size_t n);

/* The numbers below n, shuffled. */
void random_order(struct random *random, size_t n, size_t *order);

double random_normal(struct random *random);
void random_normals(struct random *random, size_t n, double *out);

/* From a stream that is used for nothing else, without the cost of filling a batch. */
void random_few_normals(uint64_t key, uint64_t stream, size_t n, double *out);

/* A view of the stream for GSL's variates. */
gsl_rng random_as_gsl(struct random *random);

#endif
