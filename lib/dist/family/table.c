/* The table of families. */
#include "base/lacking.h"
#include "base/text.h"
#include "dist/family/methods.h"

#define ADDRESS(name) &family_##name,
const struct family *const family_table[] = {FAMILIES(ADDRESS) NULL};

/* As R, glmmTMB and Stan have them. */
static const char *own_name(const char *name)
{
    static const char *const others[][2] = {{"normal", "gaussian"},
                                            {"student_t", "student"},
                                            {"Gamma", "gamma"},
                                            {"Beta", "beta"},
                                            {"nbinom2", "negbinomial"},
                                            {"neg_binomial_2", "negbinomial"},
                                            {"betabinomial", "beta_binomial"}};
    for (size_t i = 0; i < LENGTH(others); i++)
        if (text_equal(name, others[i][0]))
            return others[i][1];
    return name;
}

const struct family *family_lookup(const char *name, struct status *status)
{
    const char *advice = lacking_advice(LACKING_FAMILY, name);
    if (advice) {
        status_set(status, STATUS_USAGE, "bda has no family %s\n%s", name, advice);
        return NULL;
    }
    struct suggestion nearest = {.wanted = name};
    for (const struct family *const *family = family_table; *family; family++) {
        if (text_equal(own_name(name), (*family)->name))
            return *family;
        suggestion_offer(&nearest, (*family)->name);
    }
    struct arena *arena = arena_new();
    struct strings names = {0};
    for (const struct family *const *family = family_table; *family; family++)
        strings_add(arena, &names, (*family)->name);
    const char *remedy = suggestion_text(&nearest);
    if (!*remedy)
        remedy =
            text_format(arena, "\nuse one of %s", strings_join(arena, &names, ", ", names.count));
    status_set(status, STATUS_USAGE, "no family is named '%s'%s", name, remedy);
    arena_free(arena);
    return NULL;
}

bool family_link(const struct family *family, const char *name, enum link *link,
                 struct status *status)
{
    *link = family->parameters[0].link;
    if (!name)
        return true;
    const char *allowed[N_LINKS];
    struct strings names = {0, allowed};
    for (enum link candidate = 0; candidate < N_LINKS; candidate++) {
        if (!(family->links >> candidate & 1))
            continue;
        allowed[names.count++] = link_name(candidate);
        if (text_equal(name, link_name(candidate))) {
            *link = candidate;
            return true;
        }
    }
    struct arena *arena = arena_new();
    status_set(status, STATUS_USAGE, "the %s family has no link '%s'\nuse one of %s", family->name,
               name, strings_join(arena, &names, ", ", N_LINKS));
    arena_free(arena);
    return false;
}

bool family_has_cdf(const struct family *family)
{
    return family->methods->cdf;
}

bool family_is_discrete(const struct family *family)
{
    return family->response >= RESPONSE_BINARY && family->response <= RESPONSE_COUNTS;
}

bool family_has_extra_zeros(const struct family *family)
{
    size_t last = family->n_parameters - 1;
    return family->methods->dist && !family->methods->slots[last - family_has_extra_ones(family)];
}

bool family_has_extra_ones(const struct family *family)
{
    const struct family_methods *methods = family->methods;
    return methods->dist && methods->slots[family->n_parameters - 1] > methods->dist->n_arguments;
}

struct interval parameter_range(const struct family_parameter *parameter)
{
    return (struct interval){parameter->support == SUPPORT_REAL ? -INFINITY : 0,
                             parameter->support == SUPPORT_UNIT ? 1 : INFINITY};
}
