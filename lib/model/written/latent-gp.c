/* f[x] ~ gp(se(amplitude, length)). */
#include "model/written/fields.h"

#include "graph/ops/gp.h"
#include "lang/constant.h"
#include "lang/kernel-terms.h"

/* A density takes about ten times the cube of their number in operations. */
enum { MOST_FITTED_POINTS = 2000, MOST_POINTS = 5000 };

struct gp_reading {
    struct written *written;
    const struct symbol *symbol;
    struct gp_kernel *kernel;
    const struct node **parameters; /* as bound */
};

/* The fit keeps each input's values at its points, since other rows may not have them all. */
static bool find_points(struct written *written, const struct block *block, double *points)
{
    struct frame *frame = written->frame;
    const struct symbol *symbol = block->symbol;
    for (size_t k = 0; k < symbol->n_indices; k++, points += block->count) {
        const char *name = text_format(written->arena, "input %zu of %s", k + 1, symbol->name);
        const double *by_row = frame_evaluate(frame, symbol->indices[k]), *fitted = NULL;
        for (size_t row = 0; by_row && row < frame->n_rows; row++)
            points[block->grouping.level[row]] = by_row[row];
        if (frame->fitting)
            fitted_constants_keep_numbers(frame->fitted_constants, name, block->count, points);
        if (!by_row || !(fitted = fitted_constants_recall_numbers(frame->fitted_constants, name,
                                                                  block->n_fitted, frame->status)))
            return false;
        for (size_t i = 0; i < block->n_fitted; i++)
            points[i] = fitted[i];
    }
    return true;
}

static bool choose_inputs(const struct gp_reading *reading, const struct node *on,
                          struct kernel_factor *factor)
{
    struct arena *arena = reading->written->arena;
    struct strings inputs = {0};
    for (size_t k = 0; k < reading->symbol->n_indices; k++)
        strings_add(arena, &inputs, node_name(arena, reading->symbol->indices[k]));
    for (size_t k = 0; k < (!on ? inputs.count : node_is_vector(on) ? on->n_children : 1); k++) {
        const struct node *name = on && node_is_vector(on) ? on->children[k] : on;
        ptrdiff_t input = name ? strings_find(&inputs, node_name(arena, name)) : (ptrdiff_t)k;
        if (input < 0)
            return refuse_choice(name, node_name(arena, name), "an index of the process", &inputs,
                                 reading->written->status);
        *PUSH(arena, factor->inputs, factor->n_inputs) = (size_t)input;
    }
    return true;
}

/* One number for all, or else a vector. */
static bool add_parameters(struct gp_reading *reading, const struct node *node, size_t count,
                           size_t *first)
{
    *first = reading->kernel->n_parameters;
    for (size_t k = 0; k < count; k++) {
        const struct node *bound;
        if (!bind_scale(reading->written, node, extent_at(SINGLE, k, count), &bound))
            return false;
        *PUSH(reading->written->arena, reading->parameters, reading->kernel->n_parameters) = bound;
    }
    return true;
}

static bool read_factor(struct gp_reading *reading, const struct node *call,
                        struct kernel_factor *factor, const struct node **amplitude)
{
    static const char *const extras[] = {
        [SHAPE_RQ] = "alpha", [SHAPE_PERIODIC] = "period", [SHAPE_ARCCOS] = "depth"};
    const char *extra = extras[factor->shape];
    const char *names[] = {"amplitude", "length", extra ? extra : "on", extra ? "on" : NULL, NULL};
    const struct node *arguments[4];
    struct status *status = reading->written->status;
    if (!node_arguments(call, names, extra ? 3 : 2, arguments, status) ||
        !choose_inputs(reading, arguments[extra ? 3 : 2], factor) ||
        !bind_scale(reading->written, arguments[0], SINGLE, amplitude) ||
        !add_parameters(reading, arguments[1], factor->n_inputs, &factor->lengthscales))
        return false;
    if (factor->shape == SHAPE_ARCCOS)
        return constant_count(arguments[2], NULL, 1, KERNEL_MOST_DEPTH, &factor->depth, status);
    return factor->shape == SHAPE_RQ ? add_parameters(reading, arguments[2], 1, &factor->alpha)
                                     : !extra || add_parameters(reading, arguments[2],
                                                                factor->n_inputs, &factor->periods);
}

/* A product's amplitude is the product of its factors'. */
static bool read_kernel(struct gp_reading *reading, const struct node *node)
{
    struct written *written = reading->written;
    struct gp_kernel *kernel = reading->kernel;
    const struct node *factors[KERNEL_MOST_FACTORS], *amplitudes[KERNEL_MOST_FACTORS];
    if (!kernel_read_terms(node, kernel, factors, written->status))
        return false;
    for (size_t f = 0; f < kernel->n_factors; f++)
        if (!read_factor(reading, factors[f], &kernel->factors[f], &amplitudes[f]))
            return false;
    kernel->amplitudes = kernel->n_parameters;
    for (size_t t = 0; t < kernel->n_terms; t++) {
        const struct node *product = build_number(&written->builder, 1);
        for (size_t f = 0; f < kernel->n_factors; f++)
            if (kernel->terms[t] >> f & 1)
                product = BUILD(&written->builder, "a * b", product, amplitudes[f]);
        *PUSH(written->arena, reading->parameters, kernel->n_parameters) = product;
    }
    return true;
}

bool add_latent_gp(struct written *written, struct block *block, const struct node *call)
{
    const struct symbol *symbol = block->symbol;
    const struct node *kernel;
    if (symbol->shape != SHAPE_INDEXED)
        return FAIL_AT(symbol->left, written->status,
                       "a process is indexed by its inputs, as in f[x]");
    if (block->n_fitted > MOST_FITTED_POINTS || block->count > MOST_POINTS)
        return FAIL_AT(symbol->left, written->status,
                       "this has %zu points; the limit is %d in a fit, and %d with new ones\n"
                       "round the inputs, or use bdagp or gp() in a formula",
                       block->count, MOST_FITTED_POINTS, MOST_POINTS);
    struct latent_gp *gp = NEW(written->arena, struct latent_gp, 1);
    double *points = arena_vector(written->arena, symbol->n_indices * block->count);
    struct gp_reading reading = {written, symbol, &gp->kernel, NULL};
    gp->points = points;
    gp->n_fitted = block->n_fitted;
    return node_arguments(call, (const char *[]){"kernel", NULL}, 1, &kernel, written->status) &&
           find_points(written, block, points) && read_kernel(&reading, kernel) &&
           field_add_part(written,
                          (struct part){.block = block,
                                        .type = &gp_op,
                                        .detail = gp,
                                        .pseudo_likelihood = PSEUDO_LIKELIHOOD_JOINT,
                                        .n_coordinates = block->count},
                          gp->kernel.n_parameters, reading.parameters, &gp->parameters);
}
