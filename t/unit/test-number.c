/* The fast paths against the C library. */
#include "expect.h"

#include "base/text.h"
#include "io/number.h"

#include <stdlib.h>
#include <string.h>

enum { CASES = 400000 };

/* Any bits at all, ordinary magnitudes, short decimals, or near ties and powers of ten. */
static double awkward_double(struct random *random)
{
    double power = pow(10, (double)random_below(random, 60) - 30), value;
    uint64_t bits = random_bits(random);
    switch (random_below(random, 5)) {
    case 0:
        memcpy(&value, &bits, sizeof value);
        return isfinite(value) ? value : 1;
    case 1:
        return random_normal(random) * power;
    case 2:
        return (double)(bits % 100000 + 1) / pow(10, (double)random_below(random, 6));
    case 3:
        return ((double)(bits % 1000000000000) + 0.5) * power;
    default:
        return power * (1 + ((double)(bits % 2001) - 1000) * 1e-16 * (bits >> 63 ? 1 : 10));
    }
}

static void printing_matches_printf(struct trial *t)
{
    char got[NUMBER_SIZE], *want = NEW(t->arena, char, NUMBER_SIZE);
    t->subject = want;
    for (int i = 0; i < CASES; i++) {
        double value = awkward_double(&t->random);
        int digits = i % 2 ? 12 : 1 + (int)random_below(&t->random, 17);
        snprintf(want, NUMBER_SIZE, "%.*g", digits, value);
        const char *end = number_print(got, value, digits);
        REQUIRE(t, text_equal(got, want) && end == got + strlen(got));
    }
}

static void scanning_matches_strtod(struct trial *t)
{
    char *text = NEW(t->arena, char, NUMBER_SIZE);
    t->subject = text;
    for (int i = 0; i < CASES; i++) {
        snprintf(text, NUMBER_SIZE, "%.*g", 1 + i % 22, awkward_double(&t->random));
        double value;
        const char *end = number_scan_within(text, text + (i % 3 ? NUMBER_SIZE : 0), &value);
        REQUIRE(t, end == text + strlen(text) && value == strtod(text, NULL));
    }
}

/* Around the most digits that a word holds, after any number of zeros. */
static void leading_zeros_change_nothing(struct trial *t)
{
    const char *starts[] = {"0.", ".", "000.", "00", "1."};
    for (size_t i = 0; i < LENGTH(starts); i++)
        for (int zeros = 0; zeros < 30; zeros++)
            for (int digits = 14; digits <= 22; digits++) {
                t->subject = text_format(t->arena, "%s%.*d%.*s", starts[i], zeros, 0, digits,
                                         "9876543210987654321098");
                double value;
                REQUIRE(t, number_parse(t->subject, &value) && value == strtod(t->subject, NULL));
            }
}

static void exact_text_reads_back(struct trial *t)
{
    char text[NUMBER_SIZE];
    for (int i = 0; i < CASES / 10; i++) {
        double value = awkward_double(&t->random);
        number_print_exact(text, value);
        REQUIRE(t, strtod(text, NULL) == value);
    }
    const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},    {0.1 + 0.2, "0.30000000000000004"},
                 {-0.0, "0"},     {5e-324, "5e-324"},
                 {-NAN, "NA"},    {-INFINITY, "-Inf"},
                 {1e20, "1e+20"}, {-7, "-7"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT(t, text_equal(number_text(t->arena, cases[i].value), t->subject = cases[i].text));
}

static void only_decimals_are_numbers(struct trial *t)
{
    const char *bad[] = {"",     "-",   ".",   "e5", "1e",  "1e+",
                         "0x10", "nan", "inf", "1 ", "1,5", "12E999"};
    double value;
    for (size_t i = 0; i < LENGTH(bad); i++)
        EXPECT(t, !number_parse(t->subject = bad[i], &value));
    EXPECT(t, number_parse("+.5", &value) && value == 0.5);
    EXPECT(t, number_parse("9007199254740993", &value) && value == 9007199254740992.0);
    EXPECT(t, number_parse("0e99999999999999999999", &value) && value == 0);
    EXPECT(t, !*number_scan_any("-inf", &value) && value == -INFINITY);
    EXPECT(t, !*number_scan_any("NA", &value) && isnan(value));
}

const struct test tests[] = {TEST(printing_matches_printf),      TEST(scanning_matches_strtod),
                             TEST(leading_zeros_change_nothing), TEST(exact_text_reads_back),
                             TEST(only_decimals_are_numbers),    {0}};
