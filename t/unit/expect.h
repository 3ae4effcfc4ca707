/* Assertions for the unit tests. Each test-*.c defines `tests`; expect.c runs them, or those named
 * on the command line, each with a fresh arena, a quiet status and a fixed random stream. */
#ifndef UNIT_EXPECT_H
#define UNIT_EXPECT_H

#include "base/arena.h"
#include "base/random.h"
#include "base/status.h"

#include <math.h>

struct trial {
    struct arena *arena;
    struct status status;
    struct random random;
    const char *subject; /* set this in a loop over cases; failures print it */
    int n_checks, n_failures;
};

struct test {
    const char *name;
    void (*run)(struct trial *t);
};

extern const struct test tests[]; /* ends with {0} */

/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* The size of a statistical test: the usual one times BDA_EFFORT, if that is set. */
size_t effort(size_t usual);

PRINTF_LIKE(5)
bool expect_at(struct trial *t, bool holds, const char *file, int line, const char *format, ...);
bool expect_near_at(struct trial *t, double got, double want, double within, const char *file,
                    int line, const char *text);

#define EXPECT(t, condition) expect_at(t, condition, __FILE__, __LINE__, "%s", #condition)
#define EXPECT_NEAR(t, got, want, within)                                                          \
    expect_near_at(t, got, want, within, __FILE__, __LINE__, #got)

/* Leave the test if the rest of it would be meaningless. */
#define REQUIRE(t, condition)                                                                      \
    do {                                                                                           \
        bool required = (condition);                                                               \
        expect_at(t, required, __FILE__, __LINE__, "%s %s", #condition, (t)->status.message);      \
        if (!required)                                                                             \
            return;                                                                                \
    } while (0)

#endif
