/* From the text of a kernel to its factors, its products and the names of its parameters. */
#include "kinds/gp/kernel.h"
#include "lang/constant.h"
#include "lang/kernel-terms.h"
#include "lang/parse.h"

#include <string.h>

struct reading {
    struct arena *arena;
    struct gp_kernel *kernel;
    const struct strings *inputs;
    bool *used; /* for each input */
    struct status *status;
};

/* A factor of the data stands for all its columns. */
static bool choose_input(const struct reading *reading, const struct node *node, bool *chosen)
{
    const char *name = node_name(reading->arena, node);
    bool found = false;
    for (size_t k = 0; k < reading->inputs->count; k++) {
        const char *input = reading->inputs->items[k];
        if (text_equal(input, name) || (text_starts(input, name) && input[strlen(name)] == '['))
            found = chosen[k] = true;
    }
    return found ||
           refuse_choice(node, name, "an input of the formula", reading->inputs, reading->status);
}

static bool read_option(const struct reading *reading, const struct node *node,
                        struct kernel_factor *factor)
{
    bool deep = factor->shape == SHAPE_ARCCOS;
    if (deep && text_equal(node->label, "depth"))
        return constant_count(node, NULL, 1, KERNEL_MOST_DEPTH, &factor->depth, reading->status);
    if (!text_equal(node->label, "shared"))
        return FAIL_AT(node, reading->status,
                       "%s has no argument '%s'\nit takes inputs%s and shared",
                       kernel_shape_names[factor->shape], node->label, deep ? ", depth" : "");
    size_t shared = 0;
    bool read = constant_count(node, NULL, 0, 1, &shared, reading->status);
    factor->shared = shared;
    return read;
}

static bool read_factor(const struct reading *reading, const struct node *node,
                        struct kernel_factor *factor)
{
    bool *chosen = NEW(reading->arena, bool, reading->inputs->count), all = true;
    for (size_t i = 0; i < node->n_children; i++) {
        const struct node *argument = node->children[i];
        all &= argument->label != NULL;
        if (argument->label ? !read_option(reading, argument, factor)
                            : !choose_input(reading, argument, chosen))
            return false;
    }
    for (size_t k = 0; k < reading->inputs->count; k++) {
        if (all || chosen[k])
            *PUSH(reading->arena, factor->inputs, factor->n_inputs) = k;
        reading->used[k] |= all || chosen[k];
    }
    return true;
}

/* The number is 0, and the input NULL, where the name needs none. */
static void add_parameter(const struct reading *reading, struct kernel_parameter parameter,
                          size_t number, const char *input)
{
    static const char *const stems[] = {"lengthscale", "period", "alpha", "amplitude"};
    const char *stem = stems[parameter.role], **name = parameter.names;
    const char *classes[] = {text_format(reading->arena, "%s_%zu", stem, number), stem};
    for (size_t k = !number; k < LENGTH(classes); k++) {
        if (input)
            *name++ = text_format(reading->arena, "%s[%s]", classes[k], input);
        *name++ = classes[k];
    }
    *PUSH(reading->arena, reading->kernel->parameters, reading->kernel->n_parameters) = parameter;
}

static bool has_role(const struct kernel_factor *factor, enum kernel_role role)
{
    return role == ROLE_LENGTHSCALE ||
           factor->shape == (role == ROLE_PERIOD ? SHAPE_PERIODIC : SHAPE_RQ);
}

/* Returns where they start. */
static size_t add_parameters(const struct reading *reading, size_t f, enum kernel_role role)
{
    const struct gp_kernel *kernel = reading->kernel;
    const struct kernel_factor *factor = &kernel->factors[f];
    size_t start = kernel->n_parameters, n_alike = 0;
    for (size_t other = 0; other < kernel->n_factors; other++)
        n_alike += has_role(&kernel->factors[other], role);
    bool one = role == ROLE_ALPHA || (role == ROLE_LENGTHSCALE && factor->shared);
    size_t count = one ? 1 : factor->n_inputs;
    for (size_t k = 0; has_role(factor, role) && k < count; k++)
        add_parameter(
            reading,
            (struct kernel_parameter){role, .factor = factor, .n_inputs = factor->n_inputs / count,
                                      .inputs = factor->inputs + k},
            n_alike > 1 ? f + 1 : 0, count > 1 ? reading->inputs->items[factor->inputs[k]] : NULL);
    return start;
}

struct gp_kernel *kernel_parse(struct arena *arena, const char *text, const struct strings *inputs,
                               struct status *status)
{
    struct gp_kernel *kernel = NEW(arena, struct gp_kernel, 1);
    struct reading reading = {arena, kernel, inputs, NEW(arena, bool, inputs->count), status};
    const struct node *node = parse_expression(arena, text, NULL, status);
    const struct node *factors[KERNEL_MOST_FACTORS];
    if (!node || !kernel_read_terms(node, kernel, factors, status))
        return NULL;
    for (size_t f = 0; f < kernel->n_factors; f++)
        if (!read_factor(&reading, factors[f], &kernel->factors[f]))
            return NULL;
    for (size_t k = 0; k < inputs->count; k++) {
        if (!reading.used[k]) {
            place_fail(&node->place, status,
                       "the kernel does not use the input %s\nadd it there, or drop it from the "
                       "formula",
                       inputs->items[k]);
            return NULL;
        }
    }
    for (size_t f = 0; f < kernel->n_factors; f++) {
        kernel->factors[f].lengthscales = add_parameters(&reading, f, ROLE_LENGTHSCALE);
        kernel->factors[f].periods = add_parameters(&reading, f, ROLE_PERIOD);
        kernel->factors[f].alpha = add_parameters(&reading, f, ROLE_ALPHA);
    }
    kernel->amplitudes = kernel->n_parameters;
    for (size_t t = 0; t < kernel->n_terms; t++)
        add_parameter(&reading, (struct kernel_parameter){.role = ROLE_AMPLITUDE},
                      kernel->n_terms > 1 ? t + 1 : 0, NULL);
    return kernel;
}
