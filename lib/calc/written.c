#include "calc/written.h"

#include "dist/entry.h"
#include "lang/constant.h"
#include "lang/parse.h"

#include <string.h>

struct vocabulary {
    struct strings names, others;
};

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    UNUSED struct status *status)
{
    const struct vocabulary *words = context;
    ptrdiff_t slot = node->kind == NODE_NAME ? strings_find(&words->names, node->text) : -1;
    if (slot >= 0) {
        binding->kind = BINDING_SCALAR;
        binding->slot = (size_t)slot;
    }
    for (size_t i = 0; i < words->names.count; i++)
        suggestion_offer(&binding->suggestion, words->names.items[i]);
    for (size_t i = 0; i < words->others.count; i++)
        suggestion_offer(&binding->suggestion, words->others.items[i]);
    return true;
}

struct machine *written_compile(struct arena *arena, const char *text, const char *names,
                                const char *other_words, struct status *status)
{
    struct vocabulary words = {text_split(arena, names, ','), text_split(arena, other_words, ',')};
    const struct node *node = parse_expression(arena, text, NULL, status);
    const struct program *program =
        node ? program_compile(arena, 1, &node, &(struct scope){resolve, &words}, status) : NULL;
    if (program && !program_rows(program))
        return machine_new(arena, program);
    const char *cause =
        program ? "expected one number, not a vector" : text_format(arena, "%s", status->message);
    status_set(status, STATUS_USAGE, "%s\nexpected %s%san expression in %s", cause, other_words,
               *other_words ? " or " : "", names);
    return NULL;
}

double written_value(struct machine *machine, const double *inputs)
{
    machine_start(machine, inputs);
    return machine_forward(machine, 0, 1)[0][0];
}

bool written_is_call(const char *text, const char *name)
{
    return text_starts(text, name) && text[strlen(name)] == '(';
}

bool written_arguments(struct arena *arena, const char *text, const char *name, size_t count,
                       double *arguments, struct status *status)
{
    const struct node *call = parse_expression(arena, text, NULL, status);
    bool valid = call && ((node_is(call, NODE_CALL, name) && call->n_children == count) ||
                          FAIL_AT(call, status, "expected %s() of %zu number%s", name, count,
                                  count == 1 ? "" : "s"));
    for (size_t i = 0; valid && i < count; i++) {
        const struct node *argument = call->children[i];
        valid = constant_number(argument, NULL, &arguments[i], status) &&
                ((isfinite(arguments[i]) && !argument->label) ||
                 FAIL_AT(argument, status, "expected a finite number, without a name"));
    }
    if (!valid)
        status->code = STATUS_USAGE;
    return valid;
}

bool written_is_prior(const char *text, const struct dist *family)
{
    return text_equal(text, "uniform") || text_equal(text, "jeffreys") ||
           written_is_call(text, family->name);
}

bool written_prior(struct arena *arena, const char *text, const struct dist *family,
                   double *arguments, struct status *status)
{
    const double greatest = 1e12;
    bool normal = family == &dist_normal;
    if (!written_is_prior(text, family))
        return MISUSE(status, "'%s' is not a conjugate prior here\nwrite %s(%s, %s)", text,
                      family->name, family->arguments[0].name, family->arguments[1].name);
    if (!written_is_call(text, family->name)) {
        arguments[0] = normal ? 0 : text_equal(text, "uniform") ? 1 : 0.5;
        arguments[1] = normal ? INFINITY : family == &dist_beta ? arguments[0] : 0;
        return true;
    }
    if (!written_arguments(arena, text, family->name, 2, arguments, status))
        return false;
    if (normal)
        return arguments[1] > 0 || MISUSE(status, "%s: the sd must be positive", text);
    return (fmin(arguments[0], arguments[1]) >= 0 &&
            fmax(arguments[0], arguments[1]) <= greatest) ||
           MISUSE(status, "%s: both numbers must be from 0 to %g", text, greatest);
}
