/* The table of distributions, and the checks on their arguments. */
#include "base/text.h"
#include "dist/domain.h"
#include "dist/entry.h"

#define ADDRESS(name) &dist_##name,
const struct dist *const dist_table[] = {DISTRIBUTIONS(ADDRESS) NULL};

const struct dist *dist_find(const char *name)
{
    if (text_equal(name, "laplace"))
        return &dist_double_exponential;
    for (const struct dist *const *dist = dist_table; *dist; dist++)
        if (text_equal(name, (*dist)->name))
            return *dist;
    return NULL;
}

const struct dist *dist_lookup(const char *name, struct status *status)
{
    const struct dist *found = dist_find(name);
    if (found)
        return found;
    struct suggestion nearest = {.wanted = name};
    suggestion_offer(&nearest, "laplace");
    for (const struct dist *const *dist = dist_table; *dist; dist++)
        suggestion_offer(&nearest, (*dist)->name);
    status_set(status, STATUS_FAILED, "no distribution is named '%s'%s", name,
               suggestion_text(&nearest));
    return NULL;
}

struct interval dist_support(const struct dist *dist, const double *arguments)
{
    return (struct interval){
        dist->lower_operand ? arguments[dist->lower_operand - 1] : dist->support.lower,
        dist->upper_operand ? arguments[dist->upper_operand - 1] : dist->support.upper};
}

static bool has_room(const struct dist *dist, const double *arguments)
{
    struct interval support = dist_support(dist, arguments);
    return dist->discrete || support.lower < support.upper;
}

bool dist_accepts(const struct dist *dist, const double *arguments)
{
    for (size_t j = 0; j < dist->n_arguments; j++)
        if (!domain_holds(dist->arguments[j].domain, arguments[j]))
            return false;
    return has_room(dist, arguments);
}

bool dist_check_argument(const struct dist *dist, size_t argument, double value,
                         struct status *status)
{
    const struct dist_argument *wanted = &dist->arguments[argument];
    return domain_holds(wanted->domain, value) ||
           FAIL(status, "the argument %s of %s must be %s, not %.15g", wanted->name, dist->name,
                domain_rules[wanted->domain].text, value);
}

static bool refuse_count(const struct dist *dist, size_t n_given, struct status *status)
{
    struct arena *arena = arena_new();
    struct strings names = {0};
    for (size_t j = 0; j < dist->n_arguments; j++)
        strings_add(arena, &names, dist->arguments[j].name);
    status_set(status, STATUS_FAILED, "%s takes %zu argument%s, not %zu\nwrite %s(%s)", dist->name,
               names.count, names.count == 1 ? "" : "s", n_given, dist->name,
               strings_join(arena, &names, ", ", DIST_ARGUMENTS));
    arena_free(arena);
    return false;
}

bool dist_check(const struct dist *dist, size_t n_arguments, const double *arguments,
                struct status *status)
{
    if (n_arguments != dist->n_arguments)
        return refuse_count(dist, n_arguments, status);
    for (size_t j = 0; j < n_arguments; j++)
        if (!dist_check_argument(dist, j, arguments[j], status))
            return false;
    struct interval support = dist_support(dist, arguments);
    return has_room(dist, arguments) ||
           FAIL(status, "the lower end of %s must be below the upper, but they are %.15g and %.15g",
                dist->name, support.lower, support.upper);
}

bool has_location_and_scale(const struct dist *dist)
{
    return dist->n_arguments > 1 && !dist->discrete && isinf(dist->support.upper) &&
           text_equal(dist->arguments[dist->n_arguments - 2].name, "mu");
}
