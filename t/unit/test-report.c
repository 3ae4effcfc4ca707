#include "expect.h"

#include "io/report.h"

#include <stdlib.h>

static void expect_output(struct trial *t, const struct report *report, enum report_format format,
                          const char *wanted)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_write(report, format, out);
    fclose(out);
    expect_at(t, text_equal(text, wanted), __FILE__, __LINE__, "wanted\n%sgot\n%s", wanted, text);
    free(text);
}

static void text_stays_text(struct trial *t)
{
    struct report report = {.arena = t->arena, .names = text_split(t->arena, "name,@x", ',')};
    const char *texts[] = {"=1+1", "a,\"b\"", "\x1b[0m\t\\", NULL};
    const double values[] = {-1.0 / 3, INFINITY, 2, NAN};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        report_text(&report, texts[i]);
        report_number(&report, values[i]);
    }
    expect_output(t, &report, REPORT_AUTO,
                  "name,'@x\n'=1+1,-0.333333333333\n\"a,\"\"b\"\"\",Inf\n\x1b[0m\t\\,2\nNA,NA\n");
    expect_output(
        t, &report, REPORT_TSV,
        "name\t'@x\n'=1+1\t-0.333333333333\n\"a,\"\"b\"\"\"\tInf\n\"\x1b[0m\t\\\"\t2\nNA\tNA\n");
    expect_output(t, &report, REPORT_JSON,
                  "[\n"
                  "  {\"name\": \"=1+1\", \"@x\": -0.333333333333},\n"
                  "  {\"name\": \"a,\\\"b\\\"\", \"@x\": 1e999},\n"
                  "  {\"name\": \"\\u001b[0m\\u0009\\\\\", \"@x\": 2},\n"
                  "  {\"name\": null, \"@x\": null}\n"
                  "]\n");
    expect_output(t, &report, REPORT_TABLE,
                  "name        @x\n"
                  "=1+1   -0.3333\n"
                  "a,\"b\"      Inf\n"
                  "[0m \\   2\n"
                  "NA          NA\n");
}

static void people_see_the_digits_that_matter(struct trial *t)
{
    struct report report = {.arena = t->arena, .names = text_split(t->arena, "name,mean", ',')};
    const char *names[] = {"\u65e5\u672c", "\u00e9", "tiny", "far"};
    const double values[] = {12.3456, -0.004, 1.23456e-9, 1e12 + 0.25};
    const double errors[] = {0.003, 0.02, 2e-11, 0.1};
    for (size_t i = 0; i < LENGTH(names); i++) {
        report_text(&report, names[i]);
        report_estimate(&report, values[i], errors[i]);
    }
    expect_output(t, &report, REPORT_TABLE,
                  "name                  mean\n"
                  "\u65e5\u672c             12.346\n"
                  "\u00e9                 0.00\n"
                  "tiny              1.23e-09\n"
                  "far   1000000000000.2\n");
    expect_output(
        t, &report, REPORT_CSV,
        "name,mean\n\u65e5\u672c,12.3456\n\u00e9,-0.004\ntiny,1.23456e-09\nfar,1000000000000.25\n");
}

const struct test tests[] = {TEST(text_stays_text), TEST(people_see_the_digits_that_matter), {0}};
