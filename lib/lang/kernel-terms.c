#include "lang/kernel-terms.h"

const char *const kernel_shape_names[] = {"se", "matern12", "matern32", "matern52",
                                          "rq", "periodic", "linear",   "arccos"};

struct kernel_sum {
    size_t count;
    unsigned terms[KERNEL_MOST_TERMS];
};

bool refuse_choice(const struct node *node, const char *name, const char *what,
                   const struct strings *known, struct status *status)
{
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < known->count; i++)
        suggestion_offer(&suggestion, known->items[i]);
    struct arena *scratch = arena_new();
    place_fail(&node->place, status, "'%s' is not %s%s\nchoose from: %s", name, what,
               suggestion_text(&suggestion), strings_join(scratch, known, ", ", 20));
    arena_free(scratch);
    return false;
}

static bool read_factor(const struct node *node, struct gp_kernel *kernel,
                        const struct node **factors, struct status *status)
{
    const struct strings shapes = {LENGTH(kernel_shape_names), (const char **)kernel_shape_names};
    if (node->kind != NODE_NAME && node->kind != NODE_CALL)
        return FAIL_AT(node, status,
                       "a kernel is names joined by + and *, such as 'se * periodic + linear'");
    ptrdiff_t shape = strings_find(&shapes, node->text);
    if (shape < 0)
        return refuse_choice(node, node->text, "a kernel", &shapes, status);
    if (kernel->n_factors == KERNEL_MOST_FACTORS)
        return FAIL_AT(node, status, "a kernel is limited to %d factors", KERNEL_MOST_FACTORS);
    factors[kernel->n_factors] = node;
    kernel->factors[kernel->n_factors++] =
        (struct kernel_factor){.shape = (enum kernel_shape)shape, .depth = 1};
    return true;
}

static bool read_sum(const struct node *node, struct gp_kernel *kernel, const struct node **factors,
                     struct kernel_sum *sum, struct status *status)
{
    bool adds = node_is(node, NODE_OPERATOR, "+");
    if (node->n_children != 2 || !(adds || node_is(node, NODE_OPERATOR, "*"))) {
        *sum = (struct kernel_sum){1, {1U << kernel->n_factors}};
        return read_factor(node, kernel, factors, status);
    }
    struct kernel_sum a, b;
    if (!read_sum(node->children[0], kernel, factors, &a, status) ||
        !read_sum(node->children[1], kernel, factors, &b, status))
        return false;
    sum->count = adds ? a.count + b.count : a.count * b.count;
    if (sum->count > KERNEL_MOST_TERMS)
        return FAIL_AT(node, status, "a kernel is limited to %d products", KERNEL_MOST_TERMS);
    for (size_t t = 0; t < sum->count; t++)
        sum->terms[t] = !adds         ? a.terms[t / b.count] | b.terms[t % b.count]
                        : t < a.count ? a.terms[t]
                                      : b.terms[t - a.count];
    return true;
}

bool kernel_read_terms(const struct node *node, struct gp_kernel *kernel,
                       const struct node **factors, struct status *status)
{
    struct kernel_sum sum;
    if (!read_sum(node, kernel, factors, &sum, status))
        return false;
    for (kernel->n_terms = 0; kernel->n_terms < sum.count; kernel->n_terms++)
        kernel->terms[kernel->n_terms] = sum.terms[kernel->n_terms];
    return true;
}
