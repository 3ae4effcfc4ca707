/* The arithmetic of a multilayer perceptron, on a block of rows, in single precision. */
#ifndef KINDS_NET_LAYERS_H
#define KINDS_NET_LAYERS_H

#include "base/arena.h"
#include "base/random.h"

#include <stdbool.h>

enum { MOST_LAYERS = 21 };

enum activation { ACTIVATION_RELU, ACTIVATION_TANH };

/* Layer l takes widths[l] values to widths[l + 1]. Its weights begin at starts[l]: for each unit,
 * one for each input, and then its bias. starts[count] is the number of them all. */
struct layers {
    size_t count, widths[MOST_LAYERS + 1], starts[MOST_LAYERS + 1];
    enum activation activation;
};

/* Level 0 is the inputs, and level `count` the outputs. At each, a unit has a run of `stride`. */
struct pass {
    const struct layers *layers;
    size_t stride;
    float *values[MOST_LAYERS + 1];   /* below the outputs, one more unit is all ones */
    float *slopes[MOST_LAYERS + 1];   /* of the hidden units' activations */
    float *partials[MOST_LAYERS + 1]; /* in each unit's value before its activation */

    double dropout; /* the chance that a hidden unit is silent in a row */
    struct random *random;
};

struct pass pass_new(struct arena *arena, const struct layers *layers);

/* Evaluate count <= BLOCK rows, whose input j starts at inputs + j * input_stride. */
void pass_forward(struct pass *pass, const float *weights, size_t count, const float *inputs,
                  size_t input_stride);

/* From the outputs' partials, which must be zero past the count of rows, find those of the layers
 * from `lowest` up. Add the partials in their weights to `gradient`, unless it is NULL. */
void pass_backward(struct pass *pass, const float *weights, size_t lowest, float *gradient);

/* Move the outputs as far as they would go, were they linear in the weights. */
void pass_shift(struct pass *pass, const float *weights, const float *shifts);

#endif
