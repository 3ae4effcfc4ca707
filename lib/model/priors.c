#include "model/priors.h"

#include "base/hash.h"
#include "io/number.h"

#include <string.h>

enum { SCALE_DIGITS = 3 };

struct given {
    const struct prior *prior;
    bool used;
};

struct priors {
    struct arena *arena;
    struct header *description;
    struct index *names; /* numbers the items of `given` */
    size_t count;
    struct given *given;
    struct index *known; /* every name that was asked for */
    struct strings texts;
    struct index *statements; /* numbers the texts, by the address of their statements */
    struct index *stored;     /* the left sides of an earlier fit's defaults, or NULL */
    struct strings stored_defaults;
    size_t n_given_texts; /* the defaults follow these */
    size_t n_defaults;
    struct chosen {
        const char *left;
        const struct prior *prior;
    } * defaults;
};

static void record(struct priors *priors, const char *key, const struct statement *statement,
                   const char *text)
{
    header_add(priors->description, key, "%s", text);
    strings_add(priors->arena, &priors->texts, text);
    index_add(priors->statements, &(uintptr_t){(uintptr_t)statement}, sizeof(uintptr_t));
}

struct strings priors_texts(const struct priors *priors)
{
    return priors->texts;
}

ptrdiff_t priors_position(const struct priors *priors, const struct statement *statement)
{
    return index_find(priors->statements, &(uintptr_t){(uintptr_t)statement}, sizeof(uintptr_t));
}

void priors_recall(struct priors *priors, const struct header *stored)
{
    priors->stored = stored ? index_new(priors->arena) : NULL;
    priors->stored_defaults = (struct strings){0};
    for (size_t i = 0; stored && i < stored->count; i++) {
        const char *text = stored->entries[i].value, *tilde = strrchr(text, '~');
        if (text_equal(stored->entries[i].key, "default-prior") && tilde &&
            index_add(priors->stored, text, (size_t)(tilde - text)) ==
                priors->stored_defaults.count)
            strings_add(priors->arena, &priors->stored_defaults, tilde + strspn(tilde, "~ "));
    }
}

static bool add_prior(struct priors *priors, const struct statement *statement,
                      const struct scope *constants, bool may_depend, struct status *status)
{
    bool depends = may_depend && prior_is_dependent(statement, constants);
    const struct prior *prior = (depends ? prior_parse_dependent : prior_parse)(
        priors->arena, statement, constants, status);
    if (!prior)
        return false;
    for (size_t i = 0; i < statement->names.count; i++) {
        const char *name = statement->names.items[i];
        if (index_add(priors->names, name, strlen(name)) < priors->count)
            return FAIL_AT(statement, status, "%s has two priors", name);
        PUSH(priors->arena, priors->given, priors->count)->prior = prior;
    }
    record(priors, "prior", statement, statement_text(priors->arena, statement));
    return true;
}

struct priors *priors_new(struct arena *arena, const struct statements *statements,
                          const struct scope *constants, bool may_depend,
                          struct header *description, struct status *status)
{
    struct priors *priors = NEW(arena, struct priors, 1);
    *priors = (struct priors){arena, description, index_new(arena), .known = index_new(arena),
                              .statements = index_new(arena)};
    for (size_t i = 0; i < statements->count; i++)
        if (statement_is_prior(&statements->items[i]) &&
            !add_prior(priors, &statements->items[i], constants, may_depend, status))
            return NULL;
    priors->n_given_texts = priors->texts.count;
    return priors;
}

const struct prior *priors_find(struct priors *priors, const char *const *names)
{
    const struct prior *prior = NULL;
    for (; *names; names++) {
        index_add(priors->known, *names, strlen(*names));
        ptrdiff_t i = index_find(priors->names, *names, strlen(*names));
        if (i >= 0 && !prior) {
            priors->given[i].used = true;
            prior = priors->given[i].prior;
        }
    }
    return prior;
}

/* The text before the tilde of a default. */
static const char *left_side(struct arena *arena, const char *name)
{
    const struct node *node = node_new(arena, NODE_NAME, name, 0, NULL, (struct place){0});
    return text_format(arena, "%s ", node_text(arena, node));
}

bool priors_given(const struct priors *priors, const char *const *names)
{
    for (; *names; names++)
        if (index_find(priors->names, *names, strlen(*names)) >= 0)
            return true;
    return false;
}

bool priors_were_sought(const struct priors *priors, const char *name)
{
    return index_find(priors->known, name, strlen(name)) >= 0;
}

bool priors_are_centred(const struct priors *priors, const char *centred, const char *const *names,
                        bool by_default)
{
    if (priors_given(priors, NAMES(centred)))
        return true;
    if (priors_given(priors, names))
        return false;
    if (!priors->stored)
        return by_default;
    const char *left = left_side(priors->arena, centred);
    return index_find(priors->stored, left, strlen(left)) >= 0;
}

const struct prior *priors_choose(struct priors *priors, const char *const *names,
                                  const char *fallback, struct status *status)
{
    const struct prior *prior = priors_find(priors, names);
    if (prior)
        return prior;
    const char *left = left_side(priors->arena, names[0]);
    ptrdiff_t stored = priors->stored ? index_find(priors->stored, left, strlen(left)) : -1;
    if (stored >= 0) {
        fallback = priors->stored_defaults.items[stored];
    } else if (priors->stored) {
        status_set(status, STATUS_FAILED, "the stored model has no prior for %s", names[0]);
        return NULL;
    }
    struct statements parsed = {0};
    const char *text = text_format(priors->arena, "x ~ %s", fallback);
    if (parse_statements(priors->arena, NULL, text, NULL, &parsed, status))
        prior = prior_parse(priors->arena, parsed.items, NULL, status);
    if (!prior) {
        status_set(status, STATUS_FAILED,
                   "%s is too large or too small for a default prior\nrescale the data", names[0]);
        return NULL;
    }
    record(priors, "default-prior", parsed.items,
           text_format(priors->arena, "%s~ %s", left, fallback));
    *PUSH(priors->arena, priors->defaults, priors->n_defaults) = (struct chosen){left, prior};
    return prior;
}

const struct prior *priors_default(const struct priors *priors, ptrdiff_t position)
{
    ptrdiff_t number = position - (ptrdiff_t)priors->n_given_texts;
    return number < 0 ? NULL : priors->defaults[number].prior;
}

static bool refuse_unused(const struct priors *priors, size_t which, struct status *status)
{
    const struct statement *statement = priors->given[which].prior->statement;
    const char *name = index_key(priors->names, which);
    if (priors_were_sought(priors, name))
        return FAIL_AT(statement, status,
                       "this prior has no effect, since others replace it\nremove one of them");
    struct suggestion suggestion = {.wanted = name};
    struct strings known = {0};
    for (size_t i = 0; i < index_count(priors->known); i++) {
        suggestion_offer(&suggestion, index_key(priors->known, i));
        strings_add(priors->arena, &known, index_key(priors->known, i));
    }
    return FAIL_AT(statement, status,
                   "the model has no parameter '%s'%s\npriors can be given to: %s", name,
                   suggestion_text(&suggestion), strings_join(priors->arena, &known, ", ", 20));
}

bool priors_all_used(const struct priors *priors, struct status *status)
{
    for (size_t i = 0; i < priors->count; i++)
        if (!priors->given[i].used)
            return refuse_unused(priors, i, status);
    return true;
}

/* The value, to the last digit that three digits of the scale would show. */
static const char *rounded(struct arena *arena, double value, double scale)
{
    double digits = SCALE_DIGITS + floor(log10(fabs(value))) - floor(log10(scale));
    char text[NUMBER_SIZE];
    number_print(text, digits < 1 ? 0 : value, (int)fmin(fmax(digits, 1), 17));
    return number_parse(text, &value) ? number_text(arena, value) : "NA";
}

static const char *widened_text(struct arena *arena, const struct chosen *chosen,
                                struct widening widening)
{
    struct prior wider = prior_widen(chosen->prior, widening.factor);
    struct strings arguments = {0};
    wider.arguments[0] += widening.shift;
    if (widening.freedom)
        strings_add(arena, &arguments, number_text(arena, widening.freedom));
    for (size_t i = 0; i < wider.dist->n_arguments; i++) {
        double value = wider.arguments[i];
        bool kept = value == chosen->prior->arguments[i];
        strings_add(arena, &arguments,
                    kept ? number_text(arena, value) : rounded(arena, value, value));
    }
    return text_format(arena, "%s~ %s(%s)", chosen->left,
                       widening.freedom ? "student_t" : wider.dist->name,
                       strings_join(arena, &arguments, ", ", arguments.count));
}

const struct header *priors_widened(const struct priors *priors, const struct widening *widenings)
{
    struct header *header = NEW(priors->arena, struct header, 1);
    header->arena = priors->arena;
    for (size_t i = 0, at = priors->n_given_texts; i < priors->n_defaults; i++, at++)
        header_add(header, "default-prior", "%s",
                   !widenings[at].factor
                       ? priors->texts.items[at]
                       : widened_text(priors->arena, &priors->defaults[i], widenings[at]));
    return header;
}

const char *default_normal(struct arena *arena, double mean, double sd)
{
    return text_format(arena, "normal(%s, %s)", rounded(arena, mean, sd), rounded(arena, sd, sd));
}

const char *default_exponential(struct arena *arena, double mean)
{
    return text_format(arena, "exponential(%s)", rounded(arena, 1 / mean, 1 / mean));
}

const char *default_half_t(struct arena *arena, double scale)
{
    return text_format(arena, "student_t(3, 0, %s)", rounded(arena, scale, scale));
}

const char *default_lognormal(struct arena *arena, double median)
{
    return text_format(arena, "lognormal(%s, 1)", rounded(arena, log(median), 1));
}
