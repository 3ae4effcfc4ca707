/* The checks on a likelihood's data. */
#include "dist/domain.h"
#include "dist/family/methods.h"

static const double MOST_ROUNDING = 0.025; /* of the sum of shares with two decimals */

static bool check_additions(const struct likelihood *l, struct status *status)
{
    const struct {
        const char *name;
        enum addition bit;
        bool given;
    } additions[] = {
        {"trials", ADDITION_TRIALS, l->trials},          {"se", ADDITION_SE, l->se},
        {"weights", ADDITION_WEIGHTS, l->weights},       {"cens", ADDITION_CENS, l->censoring},
        {"trunc", ADDITION_TRUNC, l->lower || l->upper},
    };
    const struct family *family = l->family;
    unsigned needs =
        family->needs | (family->response == RESPONSE_COUNTS && !l->y ? ADDITION_TRIALS : 0);
    for (size_t i = 0; i < LENGTH(additions); i++) {
        const char *name = additions[i].name;
        if (additions[i].given && !((needs | family->allows) & additions[i].bit))
            return FAIL(status,
                        "the %s family does not take %s()\nremove it, or choose another family",
                        family->name, name);
        if (!additions[i].given && needs & additions[i].bit)
            return FAIL(status, "the %s family needs %s()\nwrite the response as y | %s(n)",
                        family->name, name, name);
    }
    if (l->n_knots && family != &family_cox)
        return FAIL(status, "bhaz() is for the cox family");
    if (family->response < RESPONSE_CATEGORY ||
        (l->n_categories >= 2 && l->n_categories <= FAMILY_CATEGORIES))
        return true;
    return FAIL(status, "the %s family takes from 2 to %d %s, not %zu", family->name,
                FAMILY_CATEGORIES, family->response == RESPONSE_REALS ? "responses" : "categories",
                l->n_categories);
}

static bool check_value(const double *column, size_t row, enum domain domain, const char *name,
                        struct status *status)
{
    return !column || domain_holds(domain, column[row]) ||
           FAIL(status, "%s must be %s, not %.15g", name, domain_rules[domain].text, column[row]);
}

/* What a response must be, or NULL if y is that. A censored one may lie on the edge. */
static const char *response_wanted(const struct likelihood *l, double y, bool censored)
{
    bool zeros = family_has_extra_zeros(l->family), ones = family_has_extra_ones(l->family);
    switch (l->family->response) {
    case RESPONSE_ANGLE:
        return fabs(y) <= M_PI ? NULL : "in radians from -pi to pi, as atan2(sin(y), cos(y)) is";
    case RESPONSE_POSITIVE:
        if (domain_holds(censored || zeros ? DOMAIN_NONNEGATIVE : DOMAIN_POSITIVE, y))
            return NULL;
        return domain_rules[zeros ? DOMAIN_NONNEGATIVE : DOMAIN_POSITIVE].text;
    case RESPONSE_UNIT:
    case RESPONSE_SHARES:
        if ((y > 0 && y < 1) || (y == 0 && (censored || zeros)) || (y == 1 && (censored || ones)))
            return NULL;
        return ones ? "from 0 to 1" : zeros ? "at least 0 and below 1" : "strictly between 0 and 1";
    case RESPONSE_BINARY:
        return y == 0 || y == 1 ? NULL : "0 or 1";
    case RESPONSE_COUNT:
    case RESPONSE_COUNTS:
        return domain_holds(DOMAIN_COUNT, y) ? NULL : domain_rules[DOMAIN_COUNT].text;
    case RESPONSE_CATEGORY:
    case RESPONSE_ORDINAL:
        return y == floor(y) && y >= 1 && y <= l->n_categories ? NULL
                                                               : "the number of a category, from 1";
    case RESPONSE_REALS:
        return isinf(y) ? domain_rules[DOMAIN_REAL].text : NULL;
    default:
        return isfinite(y) ? NULL : domain_rules[DOMAIN_REAL].text;
    }
}

static bool check_response(const struct likelihood *l, size_t row, struct status *status)
{
    double total = 0;
    for (size_t k = 0; k < likelihood_n_columns(l); k++) {
        double y = l->y[k * l->n_rows + row];
        const char *wanted =
            response_wanted(l, y, l->censoring && l->censoring[row] != CENSORED_NOT);
        if (wanted)
            return FAIL(status,
                        "the response of the %s family must be %s, not %.15g\ncorrect it, or "
                        "choose another family",
                        l->family->name, wanted, y);
        total += y;
    }
    if (l->trials && l->family->response == RESPONSE_COUNTS && total != l->trials[row])
        return FAIL(status, "the counts add up to %.15g, not to the %.15g trials", total,
                    l->trials[row]);
    if (l->family->response == RESPONSE_SHARES && fabs(total - 1) > MOST_ROUNDING)
        return FAIL(status, "the shares add up to %.15g, not to 1\ndivide each by their sum",
                    total);
    if (l->trials && total > l->trials[row])
        return FAIL(status, "the response, %.15g, is more than the %.15g trials", total,
                    l->trials[row]);
    return true;
}

/* Whether a range holds any probability. */
static bool is_possible(const struct likelihood *l, size_t row, struct interval range)
{
    const struct dist *dist = l->family->methods->dist;
    if (family_has_extra_zeros(l->family) && interval_holds(range, 0))
        return true;
    range = interval_meet(range, dist ? dist->support : (struct interval){0, INFINITY});
    if (l->trials)
        range.upper = fmin(range.upper, l->trials[row]);
    return family_is_discrete(l->family) ? isfinite(range.lower) && ceil(range.lower) <= range.upper
                                         : range.lower < range.upper;
}

static bool check_bounds(const struct likelihood *l, size_t row, struct status *status)
{
    struct interval bounds = likelihood_bounds(l, row);
    if (!(bounds.lower <= bounds.upper) || !is_possible(l, row, bounds))
        return FAIL(status, "no %s response lies between the bounds of trunc(), %.15g and %.15g",
                    l->family->name, bounds.lower, bounds.upper);
    bool exact = l->y && !(l->censoring && l->censoring[row] != CENSORED_NOT);
    if (exact && !interval_holds(bounds, l->y[row]))
        return FAIL(status,
                    "the response, %.15g, is outside the bounds of trunc(), %.15g and %.15g\n"
                    "widen them, or use cens() if such values were recorded",
                    l->y[row], bounds.lower, bounds.upper);
    return true;
}

static bool check_censoring(const struct likelihood *l, size_t row, struct status *status)
{
    double code = l->censoring[row];
    if (code != floor(code) || code < CENSORED_LEFT || code > CENSORED_INTERVAL)
        return FAIL(status,
                    "cens() must be -1 (left), 0 (none), 1 (right) or 2 (interval), not %.15g",
                    code);
    if (code == CENSORED_INTERVAL && !l->censored_upper)
        return FAIL(status,
                    "interval censoring needs the interval's upper end\nwrite cens(code, upper)");
    if (code == CENSORED_INTERVAL && !(l->censored_upper[row] > l->y[row]))
        return FAIL(status, "the upper end in cens(), %.15g, must be above the response, %.15g",
                    l->censored_upper[row], l->y[row]);
    if (code != CENSORED_NOT && !is_possible(l, row, likelihood_observed(l, row)))
        return FAIL(status, "censoring at %.15g leaves no possible response", l->y[row]);
    return true;
}

static bool check_row(const struct likelihood *l, size_t row, struct status *status)
{
    if (l->joint ||
        (l->may_lack && l->y && isnan(l->y[row]) && l->family->response != RESPONSE_REALS))
        return true;
    return check_value(l->trials, row, DOMAIN_COUNT, "trials()", status) &&
           check_value(l->weights, row, DOMAIN_NONNEGATIVE, "weights()", status) &&
           check_value(l->se, row, l->se_with_sigma ? DOMAIN_NONNEGATIVE : DOMAIN_POSITIVE, "se()",
                       status) &&
           (!l->y || check_response(l, row, status)) &&
           (!(l->lower || l->upper) || check_bounds(l, row, status)) &&
           (!l->y || !l->censoring || check_censoring(l, row, status));
}

bool likelihood_prepare(struct arena *arena, struct likelihood *likelihood, struct status *status)
{
    likelihood->constant = 0;
    likelihood->bad_row = likelihood->n_rows;
    if (!family_link(likelihood->family, link_name(likelihood->link), &likelihood->link, status) ||
        !check_additions(likelihood, status))
        return false;
    for (size_t row = 0; row < likelihood->n_rows; row++)
        if (!check_row(likelihood, row, status)) {
            likelihood->bad_row = row;
            return false;
        }
    likelihood_fill_cache(arena, likelihood);
    return true;
}
