/* Each fast path either proves its result or leaves the number to the C library. */
#include "io/number.h"

#include "base/simd.h"

#include <endian.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_POWER = 99, /* in the table, either way */
    BATCH = 32,
    EXACT_POWER = 22,   /* the largest that a double holds exactly */
    EXACT_LONG = 27,    /* and a long double */
    WORD_DIGITS = 19,   /* any such number fits 64 bits */
    LONGEST_FAST = 15,  /* digits that the fast printer can settle */
    PADDED = 16,        /* digits that it lays out */
    HUGE_POWER = 100000 /* beyond any double */
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* clang-format off */
#define UP(e) e##0, e##1, e##2, e##3, e##4, e##5, e##6, e##7, e##8, e##9
#define DOWN(e) e##9, e##8, e##7, e##6, e##5, e##4, e##3, e##2, e##1
static const double powers[2 * MOST_POWER + 1] = {
    DOWN(1e-9), 1e-90, DOWN(1e-8), 1e-80, DOWN(1e-7), 1e-70, DOWN(1e-6), 1e-60, DOWN(1e-5), 1e-50,
    DOWN(1e-4), 1e-40, DOWN(1e-3), 1e-30, DOWN(1e-2), 1e-20, DOWN(1e-1), 1e-10, DOWN(1e-0),
    UP(1e0), UP(1e1), UP(1e2), UP(1e3), UP(1e4), UP(1e5), UP(1e6), UP(1e7), UP(1e8), UP(1e9)};
/* clang-format on */

static double power_of_ten(ptrdiff_t exponent)
{
    return powers[MOST_POWER + exponent];
}

static unsigned digit_value(char c)
{
    return (unsigned char)c - (unsigned)'0';
}

INLINE const char *scan_digits(const char *text, uint64_t *number)
{
    uint64_t sum = *number;
    for (; digit_value(*text) < 10; text++)
        sum = 10 * sum + digit_value(*text);
    *number = sum;
    return text;
}

/* The same, eight bytes at a time while they lie before `limit`. A fraction varies in length, and
 * this way its end is found by arithmetic instead of by a branch that would often be missed. */
INLINE const char *scan_many_digits(const char *text, const char *limit, uint64_t *number)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    for (uint64_t word; limit - text >= (ptrdiff_t)sizeof word; text += sizeof word) {
        memcpy(&word, text, sizeof word);
        word = le64toh(word) ^ EACH_BYTE('0');
        uint64_t others = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *number = *number * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        if (others)
            return text + count;
    }
    return scan_digits(text, number);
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
    if (digits >> DBL_MANT_DIG || exponent < -EXACT_POWER || exponent > EXACT_POWER)
        return scale_long(digits, exponent, value);
    double whole = (double)(int64_t)digits;
    *value = exponent < 0 ? whole / power_of_ten(-exponent) : whole * power_of_ten(exponent);
    return true;
}

/* Whether the digits have fitted in 64 bits, in which leading zeros take no room. */
static bool fit_word(const char *start, ptrdiff_t n_digits)
{
    ptrdiff_t excess = n_digits - WORD_DIGITS;
    return excess <= 0 || (excess < EXACT_LONG && (ptrdiff_t)strspn(start, "0.") > excess);
}

/* The size of a number with many digits or an exponent. Apart, to keep the usual case short. */
__attribute__((noinline)) static double scan_rest(const char *start, const char **end,
                                                  uint64_t digits, ptrdiff_t n_digits,
                                                  ptrdiff_t exponent)
{
    if (**end == 'e' || **end == 'E')
        *end = scan_exponent(*end, &exponent);
    double size;
    return fit_word(start, n_digits) && scale(digits, exponent, &size) ? size : strtod(start, NULL);
}

INLINE const char *scan(const char *text, const char *limit, double *value)
{
    static const double signs[] = {1, -1}; /* a branch on the sign would be a coin toss */
    bool negative = *text == '-';
    const char *start = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *end = scan_digits(start, &digits);
    ptrdiff_t n_digits = end - start, n_decimals = 0;
    if (*end == '.') {
        const char *fraction = end + 1;
        end = scan_many_digits(fraction, limit, &digits);
        n_decimals = end - fraction;
        n_digits += n_decimals;
    }
    if (!n_digits)
        return NULL;
    if (n_digits > DBL_DIG || *end == 'e' || *end == 'E') {
        const char *stop = end;
        *value = signs[negative] * scan_rest(start, &stop, digits, n_digits, -n_decimals);
        return stop;
    }
    /* As in scale, since both are exact. */
    *value = signs[negative] * (double)(int64_t)digits / power_of_ten(n_decimals);
    return end;
}

size_t number_scan_cells(const char **text, const char *limit, size_t most, double *values)
{
    const char *cell = *text;
    size_t count = 0;
    for (; count < most; count++) {
        double value;
        const char *end = scan(cell, limit, &value);
        if (!end || *end || isinf(value))
            break;
        values[count] = value;
        cell = end + 1;
    }
    *text = cell;
    return count;
}

const char *number_scan_within(const char *text, const char *limit, double *value)
{
    return scan(text, limit, value);
}

const char *number_scan(const char *text, double *value)
{
    return number_scan_within(text, text, value);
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

/* A number on its way to text. */
struct decimal {
    enum { ONE_DIGIT, ROUNDED, UNDECIDED } form;
    int exponent;       /* of the first digit */
    uint64_t whole;     /* the digits, with zeros after them to make PADDED */
    uint64_t halves[2]; /* the same, one a byte */
};

/* The scaled value has been rounded twice, so it cannot decide a case that is nearly a tie. */
static inline void round_decimal(double value, int digits, struct decimal *decimal)
{
    double size = fabs(value);
    decimal->form = size < 10 && size == (int)size ? ONE_DIGIT : UNDECIDED;
    if (decimal->form == ONE_DIGIT || digits > LONGEST_FAST || !(size > 1e-80 && size < 1e80))
        return;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int binary = (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
    int exponent = (binary * 78913) >> 18; /* floor(binary * log10(2)) */
    exponent += size >= power_of_ten(exponent + 1);

    double scaled = size * power_of_ten(digits - 1 - exponent);
    int64_t nearest = (int64_t)(scaled + 0.5);
    decimal->whole = (uint64_t)(nearest * (int64_t)power_of_ten(PADDED - digits));
    decimal->exponent = exponent;
    /* Rounding up to a power of ten is rare enough to leave, too. */
    if (fabs(scaled - (double)nearest) < 0.5 - 1.1 * DBL_EPSILON * scaled &&
        decimal->whole < (uint64_t)power_of_ten(PADDED))
        decimal->form = ROUNDED;
}

/* The eight digits of n, one a byte with the first lowest, by halving all fields at once. */
static inline uint64_t spread_digits(uint32_t n)
{
    uint64_t fours = n / 10000 | (uint64_t)(n % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f; /* each field / 100 */
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000f; /* each field / 10 */
    return high | (twos - 10 * high) << 8;
}

static inline void spread_decimal(struct decimal *decimal)
{
    if (decimal->form == ROUNDED) {
        decimal->halves[0] = spread_digits((uint32_t)(decimal->whole / 100000000));
        decimal->halves[1] = spread_digits((uint32_t)(decimal->whole % 100000000));
    }
}

static void put_digits(char *out, unsigned __int128 digits)
{
    uint64_t first = htole64((uint64_t)digits | EACH_BYTE('0'));
    uint64_t second = htole64((uint64_t)(digits >> 64) | EACH_BYTE('0'));
    memcpy(out, &first, sizeof first);
    memcpy(out + sizeof first, &second, sizeof second);
}

/* Write the digits without trailing zeros, and with the point after `point` of them, from -3. */
static inline char *put_fixed(char *out, const struct decimal *decimal, int point)
{
    uint64_t first = decimal->halves[0], second = decimal->halves[1];
    int length = second ? 16 - __builtin_clzll(second) / 8 : 8 - __builtin_clzll(first) / 8;
    unsigned __int128 digits = (unsigned __int128)second << 64 | first;
    /* Below 1, zeros stand before the point and after it. Masks, since either case is likely. */
    int large = -(point > 0), n_whole = point & large, n_zeros = -point & ~large;
    char *dot = out + n_whole + (1 & ~large), *fraction = dot + 1 + n_zeros;
    put_digits(out, digits & (unsigned __int128)large);
    *dot = '.';
    put_digits(fraction, digits >> 8 * n_whole);
    return length > n_whole ? fraction + (length - n_whole) : dot;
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

static inline char *put_decimal(char *out, double value, int digits, const struct decimal *decimal)
{
    if (decimal->form == UNDECIDED)
        return print_slowly(out, value, digits);
    *out = '-';
    out += value < 0;
    if (decimal->form == ONE_DIGIT) {
        *out = (char)('0' + (int)fabs(value));
        return out + 1;
    }
    int exponent = decimal->exponent;
    if (exponent >= -4 && exponent < digits)
        return put_fixed(out, decimal, exponent + 1);
    return put_pair(stpcpy(put_fixed(out, decimal, 1), exponent < 0 ? "e-" : "e+"), abs(exponent));
}

char *number_print(char *out, double value, int digits)
{
    struct decimal decimal = {0};
    round_decimal(value, digits, &decimal);
    spread_decimal(&decimal);
    char *end = put_decimal(out, value, digits, &decimal);
    *end = '\0';
    return end;
}

/* Each stage is a long chain of dependent steps. The processor overlaps those of several numbers
 * only if it meets them a stage at a time. */
char *number_print_cells(char *out, size_t count, const double *values, const char *digits)
{
    for (size_t n; (n = MIN(count, BATCH)); count -= n, values += n, digits += n) {
        struct decimal decimals[BATCH];
        for (size_t i = 0; i < n; i++)
            round_decimal(values[i], digits[i], &decimals[i]);
        for (size_t i = 0; i < n; i++)
            spread_decimal(&decimals[i]);
        for (size_t i = 0; i < n; i++) {
            *out++ = ',';
            out = digits[i] == NUMBER_EXACT ? number_print_exact(out, values[i])
                                            : put_decimal(out, values[i], digits[i], &decimals[i]);
        }
    }
    return out;
}

char *number_print_exact(char *out, double value)
{
    /* A shorter form that reads back is the 15-digit one without its trailing zeros. */
    for (int digits = fabs(value) < DBL_MIN ? 1 : DBL_DIG;; digits++) {
        char *end = number_print(out, value, digits);
        double back;
        if (digits == NUMBER_EXACT || (number_parse(out, &back) && back == value))
            return end;
    }
}

char *number_text(struct arena *arena, double value)
{
    char text[NUMBER_SIZE] = {0};
    return text_copy(arena, text, (size_t)(number_print_exact(text, value) - text));
}
