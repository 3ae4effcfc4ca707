/* The values that each domain holds. */
#ifndef DIST_DOMAIN_H
#define DIST_DOMAIN_H

#include "dist/dist.h"

#include <float.h>

static const struct domain_rule {
    struct interval range;
    const char *text;
} domain_rules[] = {
    [DOMAIN_REAL] = {{-DBL_MAX, DBL_MAX}, "a finite number"},
    [DOMAIN_POSITIVE] = {{DBL_MIN, DBL_MAX}, "positive and finite"},
    [DOMAIN_NONNEGATIVE] = {{0, DBL_MAX}, "finite and not negative"},
    [DOMAIN_PROBABILITY] = {{0, 1}, "a probability, from 0 to 1"},
    [DOMAIN_SHARE] = {{DBL_MIN, 1 - DBL_EPSILON / 2}, "strictly between 0 and 1"},
    [DOMAIN_COUNT] = {{0, DBL_MAX}, "a whole number from 0 up"},
};

static inline bool domain_is_unit(enum domain domain)
{
    return domain_rules[domain].range.upper <= 1;
}

INLINE bool interval_holds(struct interval range, double x)
{
    return (x >= range.lower) & (x <= range.upper);
}

INLINE bool domain_holds(enum domain domain, double x)
{
    return interval_holds(domain_rules[domain].range, x) &&
           (domain != DOMAIN_COUNT || x == floor(x));
}

static inline struct interval interval_meet(struct interval a, struct interval b)
{
    return (struct interval){fmax(a.lower, b.lower), fmin(a.upper, b.upper)};
}

#endif
