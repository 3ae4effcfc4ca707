/* Writing a stream and reading it back. Damaged and foreign streams are in t/draws.bats. */
#include "expect.h"
#include "scratch.h"

#include "io/draws.h"

#include <stdlib.h>
#include <string.h>

static bool round_trip(struct trial *t, const struct header *header, const struct strings *names,
                       size_t n_rows, const double *values, struct draws *draws)
{
    char *stream, path[32];
    char *text = NEW(t->arena, char, draws_format_size(DRAWS_BLOCK_ROWS, names->count));
    size_t size;
    FILE *out = open_memstream(&stream, &size);
    draws_begin(out, header, names);
    for (size_t row = 0; row < n_rows; row += DRAWS_BLOCK_ROWS) {
        struct draws_block block = {3,
                                    row + 1,
                                    MIN(n_rows - row, DRAWS_BLOCK_ROWS),
                                    names->count,
                                    values + row * names->count,
                                    false,
                                    NULL};
        fwrite(text, 1, draws_format(&block, text), out);
    }
    draws_end(out, n_rows);
    fclose(out);
    struct strings paths = {1, (const char *[]){scratch_file(path, stream)}};
    free(stream);
    return draws_read(t->arena, &paths, NULL, draws, &t->status);
}

static void any_text_survives(struct trial *t)
{
    const char *odd[] = {"a,b", "say \"x\"", "two\nlines\r", "back\\n", "#1", "\x1b[0m\xc2\x9b",
                         "",    " pad "};
    struct strings labels = {LENGTH(odd), odd}, names = {6, odd};
    const double numbers[] = {1.0 / 3, -1e-300, INFINITY};
    struct header header = {.arena = t->arena};
    for (size_t i = 0; i < labels.count; i++)
        header_add(&header, "from-the-future", "%s", odd[i]);
    header_add_labels(&header, "levels", &labels);
    header_add_numbers(&header, "knots", 3, numbers);

    struct draws draws;
    REQUIRE(t, round_trip(t, &header, &names, 1, (double[6]){0}, &draws));
    struct strings values = header_get_all(&draws.header, "from-the-future");
    struct strings levels = header_parse_labels(t->arena, header_get(&draws.header, "levels"));
    REQUIRE(t, values.count == labels.count && levels.count == labels.count);
    REQUIRE(t, draws.names.count == names.count);
    for (size_t i = 0; i < labels.count; i++) {
        t->subject = odd[i];
        EXPECT(t, text_equal(values.items[i], odd[i]) && text_equal(levels.items[i], odd[i]));
        EXPECT(t, i >= names.count || text_equal(draws.names.items[i], odd[i]));
    }
    double knots[3];
    REQUIRE(t, header_get_numbers(&draws.header, "knots", 3, knots, &t->status));
    EXPECT(t, knots[0] == numbers[0] && knots[1] == numbers[1] && knots[2] == numbers[2]);
    EXPECT(t, !header_get_numbers(&draws.header, "knots", 2, knots, &t->status));
}

static void digits_follow_the_spread(struct trial *t)
{
    enum { N_ROWS = 10 * DRAWS_BLOCK_ROWS + 1, WIDTH = 5 };
    const double centres[WIDTH] = {0, 1e9, -1e15, 1e-15, 1e200};
    const double spreads[WIDTH] = {1, 1, 10, 1e-22, 1e199};
    double *values = NEW(t->arena, double, (size_t)N_ROWS *WIDTH);
    for (size_t i = 0; i < (size_t)N_ROWS * WIDTH; i++)
        values[i] = centres[i % WIDTH] + spreads[i % WIDTH] * random_normal(&t->random);
    struct strings names = text_split(t->arena, "a,b,c,d,e", ',');
    struct draws draws;
    REQUIRE(t, round_trip(t, &(struct header){.arena = t->arena}, &names, N_ROWS, values, &draws));
    REQUIRE(t, draws.n_draws == N_ROWS && draws.n_chains == 1 && draws.chains[0].id == 3);
    for (size_t j = 0; j < WIDTH; j++)
        for (size_t i = 0; i < N_ROWS; i++)
            EXPECT_NEAR(t, draws.values[j * N_ROWS + i], values[i * WIDTH + j], 1e-6 * spreads[j]);
}

static void rows_are_plain_csv(struct trial *t)
{
    double values[2 * 8];
    for (size_t i = 0; i < 8; i++) {
        values[2 * i] = 1.0 / 3 + (double)i;
        values[2 * i + 1] = NAN;
    }
    char *text = NEW(t->arena, char, draws_format_size(8, 2));
    size_t length = draws_format(&(struct draws_block){2, 99, 8, 2, values, false, NULL}, text);
    EXPECT(t, text_starts(text, "2,99,0.333333333333,NA\n2,100,1.33333333333,NA\n"));
    EXPECT(t, text[length - 1] == '\n');
}

const struct test tests[] = {
    TEST(any_text_survives), TEST(digits_follow_the_spread), TEST(rows_are_plain_csv), {0}};
