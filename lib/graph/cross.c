#include "graph/cross.h"

#include "num/product.h"
#include "num/vector.h"

enum { AT_ONCE = 4 }; /* columns that are weighted, and then multiplied by all the others */

/* Add the products of one level of a with one level of b. */
static void emit(const struct cross *cross, const struct packed *a, size_t level_a,
                 const struct packed *b, size_t level_b, const double *products)
{
    size_t width_a = a->term->width, width_b = b->term->width;
    for (size_t e = 0; e < width_a; e++) {
        for (size_t f = 0; f < (a == b ? e + 1 : width_b); f++) {
            size_t row = a->term->first + level_a * width_a + e;
            size_t column = b->term->first + level_b * width_b + f;
            double product = products[e * width_b + f];
            entries_add(cross->arena, cross->entries, row, column, cross->slot,
                        a != b && row == column ? 2 * product : product);
        }
    }
}

static void cross_dense(struct arena *scratch, const struct cross *cross, const struct packed *a,
                        const struct packed *b)
{
    size_t width_a = a->term->width, width_b = b->term->width;
    double *products = NEW(scratch, double, width_a *width_b);
    _Alignas(64) double weighted[AT_ONCE * BLOCK];
    for (size_t first = 0; first < a->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, a->n_rows - first);
        for (size_t e = 0; e < width_a; e += AT_ONCE) {
            size_t m = MIN(AT_ONCE, width_a - e);
            for (size_t k = 0; k < m; k++)
                vector_multiply(count, cross->weights + first,
                                a->columns + first * width_a + (e + k) * BLOCK,
                                weighted + k * BLOCK);
            product_add_transposed((struct product){m, count, a == b ? e + m : width_b, 1, weighted,
                                                    BLOCK, 1, b->columns + first * width_b, BLOCK,
                                                    products + e * width_b, width_b});
        }
    }
    emit(cross, a, 0, b, 0, products);
}

/* Only columns that share a row or have centres get an entry. */
static void square_strands(struct arena *scratch, const struct cross *cross, const struct packed *a)
{
    size_t width = a->term->width, first = a->term->first;
    double *products = NEW(scratch, double, width *width), *sums = NEW(scratch, double, width);
    bool *meet = NEW(scratch, bool, width *width);
    for (const struct strand *s = a->strands; s < a->strands + a->n_strands; s++) {
        for (size_t i = 0; i < a->n_rows; i++) {
            double weighted = cross->weights[i] * s->values[i];
            sums[s->index[i]] += weighted;
            for (const struct strand *t = a->strands; t <= s; t++) {
                size_t at = MAX(s->index[i], t->index[i]) * width + MIN(s->index[i], t->index[i]);
                products[at] += weighted * t->values[i];
                meet[at] |= s->values[i] != 0 && t->values[i] != 0;
            }
        }
    }
    const double *centres = a->centres ? a->centres : NEW(scratch, double, width),
                 total = vector_sum(a->n_rows, cross->weights);
    for (size_t e = 0; e < width; e++)
        for (size_t f = 0; f <= e; f++)
            if (meet[e * width + f] || centres[e] != 0 || centres[f] != 0)
                entries_add(cross->arena, cross->entries, first + e, first + f, cross->slot,
                            products[e * width + f] - sums[e] * centres[f] -
                                centres[e] * (sums[f] - total * centres[f]));
}

static void add_row(const struct cross *cross, const struct packed *a, const struct packed *b,
                    size_t row, double *products)
{
    size_t width_a = a->term->width, width_b = b->term->width, first = row - row % BLOCK;
    const double *of_a = a->columns + first * width_a + row % BLOCK;
    const double *of_b = b->columns + first * width_b + row % BLOCK;
    for (size_t e = 0; e < width_a; e++)
        for (size_t f = 0; f < width_b; f++)
            *products++ += cross->weights[row] * of_a[e * BLOCK] * of_b[f * BLOCK];
}

/* Each level of a meets one level of b, so the rows can be taken in their own order. */
static void cross_aligned(struct arena *scratch, const struct cross *cross, const struct packed *a,
                          const struct packed *b)
{
    size_t size = a->term->width * b->term->width;
    double *products = NEW(scratch, double, a->term->n_levels *size);
    for (size_t row = 0; row < a->n_rows; row++)
        add_row(cross, a, b, row, products + a->level[row] * size);
    for (size_t level = 0; level < a->term->n_levels; level++)
        emit(cross, a, level, b, a == b ? level : 0, products + level * size);
}

/* Take the rows one level of a at a time, and collect the levels of b that they meet. */
static void cross_sparse(struct arena *scratch, const struct cross *cross, const struct packed *a,
                         const struct packed *b)
{
    size_t size = a->term->width * b->term->width;
    size_t *heads = NEW(scratch, size_t, a->term->n_levels),
           *nexts = NEW(scratch, size_t, a->n_rows);
    for (size_t row = a->n_rows; row--;) {
        nexts[row] = heads[a->level[row]];
        heads[a->level[row]] = row + 1;
    }
    double *products = NEW(scratch, double, b->term->n_levels *size);
    size_t *met = NEW(scratch, size_t, b->term->n_levels);
    bool *is_met = NEW(scratch, bool, b->term->n_levels);
    for (size_t level = 0; level < a->term->n_levels; level++) {
        size_t n_met = 0;
        for (size_t link = heads[level]; link; link = nexts[link - 1]) {
            size_t other = b->level[link - 1];
            if (!is_met[other])
                met[n_met++] = other;
            is_met[other] = true;
            add_row(cross, a, b, link - 1, products + other * size);
        }
        for (size_t i = 0; i < n_met; i++) {
            emit(cross, a, level, b, met[i], products + met[i] * size);
            vector_fill(size, 0, products + met[i] * size);
            is_met[met[i]] = false;
        }
    }
}

void cross_terms(const struct cross *cross, const struct packed *a, const struct packed *b)
{
    struct arena *scratch = arena_new();
    if (a == b && a->n_strands)
        square_strands(scratch, cross, a);
    else if (!a->level && !b->level)
        cross_dense(scratch, cross, a, b);
    else if (a->level && b->level && a != b)
        cross_sparse(scratch, cross, a, b);
    else
        cross_aligned(scratch, cross, a->level ? a : b, a->level ? b : a);
    arena_free(scratch);
}

void cross_diagonal(const struct cross *cross, const struct packed *a)
{
    double weighted[BLOCK];
    for (size_t e = 0, at = a->term->first; e < a->term->width; e++, at++) {
        double sum = 0;
        for (size_t first = 0; first < a->n_rows; first += BLOCK) {
            size_t count = MIN(BLOCK, a->n_rows - first);
            const double *run = a->columns + first * a->term->width + e * BLOCK;
            vector_multiply(count, cross->weights + first, run, weighted);
            sum += vector_dot(count, weighted, run);
        }
        entries_add(cross->arena, cross->entries, at, at, cross->slot, sum);
    }
}
