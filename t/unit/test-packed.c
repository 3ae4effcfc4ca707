/* Every layout of a term's columns, against the columns as they were given. */
#include "expect.h"

#include "graph/cross.h"
#include "num/vector.h"

enum { ROWS = 331, WIDTH = 40, PIECES = 5 };

static double *normals(struct trial *t, size_t count)
{
    double *x = arena_vector(t->arena, count);
    random_normals(&t->random, count, x);
    return x;
}

static size_t coefficient_at(const struct term *term, size_t e, size_t row)
{
    return (term->level ? term->level[row] * term->width : 0) + e;
}

static void expect_passes(struct trial *t, const struct packed *packed)
{
    const struct term *term = packed->term;
    size_t size = term_size(term);
    const double *b = normals(t, size), *slopes = normals(t, ROWS + BLOCK);
    double *predictor = arena_vector(t->arena, ROWS), *partials = arena_vector(t->arena, size);
    for (size_t first = 0; first < ROWS; first += BLOCK) {
        packed_predict(packed, first, MIN(BLOCK, ROWS - first), b, predictor + first);
        packed_backward(packed, first, MIN(BLOCK, ROWS - first), slopes + first, partials);
    }
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t e = 0; e < term->width; e++) {
            predictor[row] -= term_column(term, e, row) * b[coefficient_at(term, e, row)];
            partials[coefficient_at(term, e, row)] -= term_column(term, e, row) * slopes[row];
        }
    }
    EXPECT_NEAR(t, vector_dot(ROWS, predictor, predictor), 0, 1e-20);
    EXPECT_NEAR(t, vector_dot(size, partials, partials), 0, 1e-20);
}

/* Returns the number of entries. */
static size_t expect_square(struct trial *t, const struct packed *packed)
{
    const double *weights = normals(t, ROWS);
    struct entries entries = {0};
    cross_terms(&(struct cross){t->arena, &entries, weights, 0}, packed, packed);
    double *left = arena_vector(t->arena, (size_t)WIDTH * WIDTH);
    for (size_t i = 0; i < entries.count; i++)
        left[entries.items[i].row * WIDTH + entries.items[i].column] += entries.items[i].weight;
    for (size_t e = 0; e < WIDTH; e++)
        for (size_t f = 0; f <= e; f++)
            for (size_t row = 0; row < ROWS; row++)
                left[e * WIDTH + f] -= weights[row] * term_column(packed->term, e, row) *
                                       term_column(packed->term, f, row);
    EXPECT_NEAR(t, vector_dot((size_t)WIDTH * WIDTH, left, left), 0, 1e-20);
    return entries.count;
}

static void levels_may_come_in_runs(struct trial *t)
{
    for (size_t length = 1; length <= 50; length += 49) {
        uint32_t level[ROWS];
        for (size_t row = 0; row < ROWS; row++)
            level[row] = row / length % 5;
        struct term term = {.n_levels = 5,
                            .width = 2,
                            .level = level,
                            .columns = (const double *[]){NULL, normals(t, ROWS)}};
        struct packed packed = rows_pack(t->arena, &term, ROWS, NULL);
        EXPECT(t, !packed.runs == (length == 1));
        expect_passes(t, &packed);
    }
}

/* An intercept, a slope, and then a pair of columns for each group but the first. */
static void sparse_columns_become_strands(struct trial *t)
{
    for (int centred = 0; centred < 2; centred++) {
        const double *columns[WIDTH] = {NULL, normals(t, ROWS)};
        for (size_t e = 2; e < WIDTH; e++) {
            double *column = normals(t, ROWS);
            for (size_t row = 0; row < ROWS; row++)
                column[row] *= (centred ? row : row / 17) % (WIDTH / 2) == e / 2;
            columns[e] = column;
        }
        struct term term = {.n_levels = 1,
                            .width = WIDTH,
                            .columns = columns,
                            .centres = centred ? normals(t, WIDTH) : NULL};
        struct packed packed = rows_pack(t->arena, &term, ROWS, NULL);
        EXPECT(t, packed.n_strands == 4);
        expect_passes(t, &packed);
        EXPECT(t, expect_square(t, &packed) < (size_t)4 * WIDTH || centred);
    }
}

static void dense_columns_stay_so(struct trial *t)
{
    const double *columns[WIDTH];
    for (size_t e = 0; e < WIDTH; e++)
        columns[e] = normals(t, ROWS);
    struct term term = {.n_levels = 1, .width = WIDTH, .columns = columns};
    struct packed packed = rows_pack(t->arena, &term, ROWS, NULL);
    EXPECT(t, !packed.n_strands);
    expect_passes(t, &packed);
    expect_square(t, &packed);
}

static void cubics_are_taken_by_pieces(struct trial *t)
{
    uint32_t piece[ROWS];
    const double *columns[WIDTH] = {NULL}, *sum = normals(t, (size_t)PIECES * CUBIC_TERMS);
    const double *slopes = normals(t, ROWS + BLOCK);
    for (size_t row = 0; row < ROWS; row++)
        piece[row] = (uint32_t)random_below(&t->random, PIECES - 1);
    struct cubics cubics = {PIECES, NULL, piece, normals(t, ROWS)};
    struct term term = {.n_levels = 1, .width = WIDTH, .columns = columns, .cubics = &cubics};
    struct packed packed = rows_pack(t->arena, &term, ROWS, NULL);
    REQUIRE(t, packed.piece);
    double predictor[ROWS + BLOCK] = {0}, partials[PIECES * CUBIC_TERMS] = {0};
    for (size_t first = 0; first < ROWS; first += BLOCK) {
        packed_predict_cubics(&packed, first, MIN(BLOCK, ROWS - first), sum, predictor + first);
        packed_backward_cubics(&packed, first, MIN(BLOCK, ROWS - first), slopes + first, partials);
    }
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t k = 0, at = (size_t)piece[row] * CUBIC_TERMS; k < CUBIC_TERMS; k++, at++) {
            predictor[row] -= sum[at] * pow(cubics.offset[row], (double)k);
            partials[at] -= slopes[row] * pow(cubics.offset[row], (double)k);
        }
    }
    EXPECT_NEAR(t, vector_dot(ROWS, predictor, predictor), 0, 1e-20);
    EXPECT_NEAR(t, vector_dot((size_t)(PIECES - 1) * CUBIC_TERMS, partials, partials), 0, 1e-20);
}

const struct test tests[] = {TEST(levels_may_come_in_runs),
                             TEST(sparse_columns_become_strands),
                             TEST(dense_columns_stay_so),
                             TEST(cubics_are_taken_by_pieces),
                             {0}};
