/* Each fast path either proves its result or leaves the number to the C library. */
#include "io/number.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    POWERS = 100,       /* the tables reach 10^99 and 10^-99 */
    EXACT_POWER = 22,   /* the largest that a double holds exactly */
    EXACT_LONG = 27,    /* and a long double */
    WORD_DIGITS = 19,   /* any such number fits 64 bits */
    LONGEST_FAST = 15,  /* digits that the fast printer can settle */
    HUGE_POWER = 100000 /* beyond any double */
};

/* clang-format off */
#define TEN(e) e##0, e##1, e##2, e##3, e##4, e##5, e##6, e##7, e##8, e##9
#define HUNDRED(e) TEN(e##0), TEN(e##1), TEN(e##2), TEN(e##3), TEN(e##4), \
                   TEN(e##5), TEN(e##6), TEN(e##7), TEN(e##8), TEN(e##9)
static const double powers[2][POWERS] = {{HUNDRED(1e+)}, {HUNDRED(1e-)}};
/* clang-format on */

static double power_of_ten(int exponent)
{
    return powers[exponent < 0][abs(exponent)];
}

static unsigned digit_value(char c)
{
    return (unsigned char)c - (unsigned)'0';
}

static const char *scan_digits(const char *text, uint64_t *number)
{
    uint64_t sum = *number;
    for (; digit_value(*text) < 10; text++)
        sum = 10 * sum + digit_value(*text);
    *number = sum;
    return text;
}

static const char *scan_exponent(const char *text, ptrdiff_t *exponent)
{
    const char *c = text + 1 + (text[1] == '-' || text[1] == '+');
    if (digit_value(*c) > 9)
        return text;
    ptrdiff_t size = 0;
    for (; digit_value(*c) < 10; c++)
        size = MIN(10 * size + digit_value(*c), HUGE_POWER);
    *exponent += text[1] == '-' ? -size : size;
    return c;
}

/* digits * 10^exponent by way of a long double. Rounding twice can only go wrong if the first
 * result lies midway between two doubles. */
static bool scale_long(uint64_t digits, ptrdiff_t exponent, double *value)
{
    if ((LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113) || labs(exponent) > EXACT_LONG)
        return false;
    int size = abs((int)exponent);
    long double power = (long double)power_of_ten(size / 2) * power_of_ten(size - size / 2);
    long double wide = exponent < 0 ? digits / power : digits * power;
    *value = (double)wide;
    long double mirrored = wide + (wide - *value);
    return mirrored == wide || mirrored != (double)mirrored;
}

/* One operation on exact operands is correctly rounded (Clinger 1990). */
static bool scale(uint64_t digits, ptrdiff_t exponent, double *value)
{
    if (digits >> DBL_MANT_DIG || labs(exponent) > EXACT_POWER)
        return scale_long(digits, exponent, value);
    double whole = (double)(int64_t)digits;
    *value = exponent < 0 ? whole / powers[0][-exponent] : whole * powers[0][exponent];
    return true;
}

const char *number_scan(const char *text, double *value)
{
    static const double signs[] = {1, -1}; /* a branch on the sign would be a coin toss */
    bool negative = *text == '-';
    const char *start = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *end = scan_digits(start, &digits);
    ptrdiff_t n_digits = end - start, exponent = 0;
    if (*end == '.') {
        const char *fraction = end + 1;
        end = scan_digits(fraction, &digits);
        exponent = fraction - end;
        n_digits -= exponent;
    }
    if (!n_digits)
        return NULL;
    if (*end == 'e' || *end == 'E')
        end = scan_exponent(end, &exponent);
    double size;
    if (n_digits > WORD_DIGITS || !scale(digits, exponent, &size))
        size = strtod(start, NULL);
    *value = size * signs[negative];
    return end;
}

bool number_parse(const char *text, double *value)
{
    const char *end = number_scan(text, value);
    return end && !*end && isfinite(*value);
}

const char *number_scan_any(const char *text, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"nan", NAN},           {"na", NAN},      {"n/a", NAN}, {"null", NAN},
                 {"infinity", INFINITY}, {"inf", INFINITY}};
    const char *end = number_scan(text, value);
    if (end)
        return end;
    const char *start = text + (*text == '-' || *text == '+');
    for (size_t i = 0; i < LENGTH(words); i++) {
        size_t length = strlen(words[i].word);
        if (strncasecmp(start, words[i].word, length) == 0) {
            *value = *text == '-' ? -words[i].value : words[i].value;
            return start + length;
        }
    }
    return NULL;
}

/* Round size to `digits` digits, as a whole number and the exponent of its first digit. The scaled
 * value has been rounded twice, so it cannot decide a case that is nearly a tie. */
static bool round_decimal(double size, int digits, uint64_t *whole, int *exponent)
{
    if (digits > LONGEST_FAST || size < 1e-80 || size > 1e80)
        return false;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int binary = (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
    *exponent = (binary * 78913) >> 18; /* floor(binary * log10(2)) */
    *exponent += size >= power_of_ten(*exponent + 1);

    double scaled = size * power_of_ten(digits - 1 - *exponent);
    double nearest = (double)(int64_t)(scaled + 0.5);
    if (fabs(scaled - nearest) >= 0.5 - 1.1 * DBL_EPSILON * scaled)
        return false;
    if (nearest == powers[0][digits]) {
        nearest /= 10;
        ++*exponent;
    }
    *whole = (uint64_t)(int64_t)nearest;
    return true;
}

/* The eight digits of n, one a byte with the first lowest, by halving all fields at once. */
static uint64_t spread_digits(uint64_t n)
{
    uint64_t fours = n / 10000 | n % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f; /* each field / 100 */
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000f; /* each field / 10 */
    return high | (twos - 10 * high) << 8;
}

static void put_digits(char *out, unsigned __int128 digits)
{
    const uint64_t zeros = 0x3030303030303030;
    uint64_t first = htole64((uint64_t)digits | zeros);
    uint64_t second = htole64((uint64_t)(digits >> 64) | zeros);
    memcpy(out, &first, sizeof first);
    memcpy(out + sizeof first, &second, sizeof second);
}

/* Write a number of exactly 16 digits, with the point after `point` of them (which may be negative)
 * and without trailing zeros. */
static char *put_decimal(char *out, uint64_t number, int point)
{
    uint64_t first = spread_digits(number / 100000000), second = spread_digits(number % 100000000);
    int length = second ? 16 - __builtin_clzll(second) / 8 : 8 - __builtin_clzll(first) / 8;
    unsigned __int128 digits = (unsigned __int128)second << 64 | first;
    if (point <= 0) {
        strcpy(out, "0.00000");
        put_digits(out + 2 - point, digits);
        return out + 2 - point + length;
    }
    put_digits(out, digits);
    out[point] = '.';
    put_digits(out + point + 1, digits >> 8 * point);
    return out + (length > point ? length + 1 : point);
}

static char *put_pair(char *out, int n)
{
    out[0] = (char)('0' + n / 10);
    out[1] = (char)('0' + n % 10);
    return out + 2;
}

static char *print_slowly(char *out, double value, int digits)
{
    if (isfinite(value))
        return out + snprintf(out, NUMBER_SIZE, "%.*g", digits, value);
    return stpcpy(out, isnan(value) ? "NA" : value > 0 ? "Inf" : "-Inf");
}

char *number_print(char *out, double value, int digits)
{
    double size = fabs(value);
    char *end = out + (value < 0);
    *out = '-';
    uint64_t whole;
    int exponent;
    if (size == (int)(size < 9 ? size : 9)) {
        *end++ = (char)('0' + (int)size);
    } else if (isnan(size) || !round_decimal(size, digits, &whole, &exponent)) {
        return print_slowly(out, value, digits);
    } else {
        bool plain = exponent >= -4 && exponent < digits;
        whole *= (uint64_t)(int64_t)powers[0][16 - digits];
        end = put_decimal(end, whole, plain ? exponent + 1 : 1);
        if (!plain)
            end = put_pair(stpcpy(end, exponent < 0 ? "e-" : "e+"), abs(exponent));
    }
    *end = '\0';
    return end;
}

char *number_print_exact(char *out, double value)
{
    /* A shorter form that reads back is the 15-digit one without its trailing zeros. */
    for (int digits = fabs(value) < DBL_MIN ? 1 : DBL_DIG;; digits++) {
        char *end = number_print(out, value, digits);
        double back;
        if (digits == DBL_DECIMAL_DIG || (number_parse(out, &back) && back == value))
            return end;
    }
}

char *number_text(struct arena *arena, double value)
{
    char text[NUMBER_SIZE];
    return text_copy(arena, text, (size_t)(number_print_exact(text, value) - text));
}

bool flag_real(struct tool *tool, const char *text, void *target)
{
    return number_parse(text, target) || MISUSE(&tool->status, "'%s' is not a number", text);
}
