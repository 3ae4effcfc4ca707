#include "expect.h"

#include "base/hash.h"
#include "base/text.h"

#include <gsl/gsl_errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FAILURES_SHOWN = 20 };

size_t effort(size_t usual)
{
    const char *multiple = getenv("BDA_EFFORT");
    return multiple ? (size_t)((double)usual * strtod(multiple, NULL)) : usual;
}

bool expect_at(struct trial *t, bool holds, const char *file, int line, const char *format, ...)
{
    t->n_checks++;
    if (holds || t->n_failures++ >= MOST_FAILURES_SHOWN)
        return holds;
    fprintf(stderr, "%s:%d: %s%s", file, line, t->subject ? t->subject : "",
            t->subject ? ": " : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return false;
}

bool expect_near_at(struct trial *t, double got, double want, double within, const char *file,
                    int line, const char *text)
{
    return expect_at(t, got == want || fabs(got - want) <= within, file, line,
                     "%s is %.15g, not %.15g within %.3g", text, got, want, within);
}

static bool passes(const struct test *test)
{
    struct trial t = {.arena = arena_new(),
                      .status.quiet = true,
                      .random = random_stream(hash_text(0, test->name), 0)};
    test->run(&t);
    arena_free(t.arena);
    bool passed = t.n_checks && !t.n_failures;
    printf("%s %s (%d checks)\n", passed ? "ok" : "FAILED", test->name, t.n_checks);
    return passed;
}

int main(int argc, char **argv)
{
    gsl_set_error_handler_off();
    struct strings chosen = {(size_t)argc - 1, (const char **)argv + 1};
    int n_run = 0, n_failed = 0;
    for (const struct test *test = tests; test->name; test++) {
        if (chosen.count && strings_find(&chosen, test->name) < 0)
            continue;
        n_run++;
        n_failed += !passes(test);
    }
    return n_failed || !n_run;
}
