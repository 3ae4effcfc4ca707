/* Reads what a program computes as a sum that is affine in a model's coefficients.
 *
 * The reader is told which slots would be coefficients. Where one is used in any other way, it pins
 * the source of that slot. The caller then reads again without those, until nothing more is pinned.
 */
#ifndef GRAPH_AFFINE_H
#define GRAPH_AFFINE_H

#include "graph/graph.h"
#include "graph/scalars.h"

/* For item i: scale * factor * column[i] * slots[slot + index[i]]. */
struct addend {
    size_t scale;
    double factor;
    const double *column;  /* NULL for ones */
    size_t slot;           /* NONE for 1 */
    const uint32_t *index; /* NULL for zeros */
};

static inline double addend_weight(const struct addend *addend, size_t item)
{
    return addend->factor * (addend->column ? addend->column[item] : 1);
}

static inline size_t addend_offset(const struct addend *addend, size_t item)
{
    return addend->index ? addend->index[item] : 0;
}

struct affine_sum {
    size_t n_items, count;
    struct addend *items;
};

void sum_append(struct arena *arena, struct affine_sum *sum, struct addend addend);

/* Whether two addends take the same element of their slots for each item. */
bool addends_align(size_t n_items, const struct addend *a, const struct addend *b);

/* What sets a run of slots. */
struct slot_source {
    size_t first, count;
    bool is_parameter;
    bool pinned;
    const struct affine_sum *sum; /* what its slots stand for; NULL if they hold no coefficient */
};

struct sum_reader {
    struct arena *arena;
    struct scalars scalars;
    struct slot_source **sources; /* by slot; NULL for those that are only data */
    bool has_pinned;              /* since the caller last cleared this */
};

void sum_reader_pin(struct sum_reader *reader, struct slot_source *source);

/* How many slots, from its own, a step may read. */
size_t step_span(const struct step *step, size_t n_items);

/* Whether a program may read any of `count` slots. */
bool program_reads(const struct program *program, size_t n_items, size_t first, size_t count);

/* One program, with a value for each of n_items. It suits only the sums that the sources had when
 * it was made. */
struct sum_program {
    struct sum_reader *reader;
    const struct program *program;
    size_t n_items;
    bool *varies;    /* each step, with some coefficient */
    size_t *scalars; /* of each step that is one */
    /* A step with several readers is read once, or a recurrence would take exponential time. */
    unsigned *n_readers;
    struct affine_sum *shared;
    size_t budget; /* of visits to factors, which are not so kept */
};

struct sum_program sum_program_new(struct sum_reader *reader, const struct program *program,
                                   size_t n_items);

/* Pin all that a step reads. */
void sum_pin_step(struct sum_program *in, size_t step);

/* A step, or its log. False if that is not affine, or has a weight that is not finite. */
bool sum_read(struct sum_program *in, size_t step, struct affine_sum *sum);
bool sum_read_log(struct sum_program *in, size_t step, struct affine_sum *sum);

/* Pin a step that is the same for all items, and return its number among the scalars. */
size_t sum_read_scalar(struct sum_program *in, size_t step);

/* Pin a step, and read it as a scalar times positive data. */
bool sum_read_monomial(struct sum_program *in, size_t step, struct addend *monomial);

/* Multiply each item by the weights of an addend, or divide it. */
void sum_weigh(struct arena *arena, struct affine_sum *sum, const struct addend *by, bool divide);

/* 0, 1, 2, ...; or NULL for a single item. */
const uint32_t *index_of_each(struct arena *arena, size_t n_items);

#endif
