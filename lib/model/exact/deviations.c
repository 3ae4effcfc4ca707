#include "model/exact/deviations.h"

#include "base/union-find.h"

bool part_is_normal(const struct part *part)
{
    const struct dist *dist = part->stage.dist;
    return dist && !part->stage.truncated &&
           (text_equal(dist->name, "normal") ||
            (text_equal(dist->name, "lognormal") && part->kind == PART_LIKELIHOOD));
}

static void add_term(struct deviations *d, struct arena *arena, size_t variable, double weight)
{
    *PUSH(arena, d->terms, d->n_terms) = (struct deviation_term){variable, weight};
}

static void add_item(struct deviations *d, const struct algebra *algebra, const struct part *part,
                     size_t i, const struct affine_sum *mean, const struct monomial *sd)
{
    struct deviation made = {.first = d->n_terms,
                             .scale = sd->variables ? sd->variables[i] : NO_VARIABLE};
    double weight = 1 / sd->factors[i];
    if (part->kind == PART_PARAMETER) {
        add_term(d, algebra->arena, algebra->variables[part->slot + i], weight);
    } else if (text_equal(part->stage.dist->name, "lognormal")) {
        made.offset = log(part->y[i]);
        d->log_constant -= made.offset;
    } else {
        made.offset = part->y[i];
    }
    for (const struct addend *addend = mean->items; addend < mean->items + mean->count; addend++) {
        if (addend->slot == NONE)
            made.offset -= addend_weight(addend, i);
        else
            add_term(d, algebra->arena, algebra->variables[addend->slot + addend_offset(addend, i)],
                     -weight * addend_weight(addend, i));
    }
    made.offset *= weight;
    made.count = d->n_terms - made.first;
    d->log_constant += log(weight / sqrt(2 * M_PI));
    *PUSH(algebra->arena, d->items, d->count) = made;
}

bool deviations_add(struct deviations *d, struct algebra *algebra, const struct part *part,
                    struct status *status)
{
    struct affine_sum mean;
    struct monomial sd;
    if (!read_affine(algebra, part, 1, &mean, status) ||
        !read_monomial(algebra, part, 2, &sd, status))
        return false;
    if (sd.variables && (sd.other_power != 0 || sd.power == 0))
        return FAIL_AT(part->clause->statement->right, status,
                       "this is not a power of one parameter");
    if ((sd.variables && !algebra_set_use(algebra, *sd.variables,
                                          (struct use){USE_SCALE, -2 * sd.power}, status)) ||
        (part->kind == PART_PARAMETER &&
         !algebra_set_use(algebra, algebra->variables[part->slot],
                          (struct use){.kind = USE_LOCATION}, status)))
        return false;
    for (size_t i = 0; i < part->stage.count; i++)
        if (part->kind == PART_PARAMETER || !isnan(part->y[i]))
            add_item(d, algebra, part, i, &mean, &sd);
    return true;
}

/* Some variable of a deviation; NO_VARIABLE if it is a constant. */
static size_t any_variable(const struct deviations *d, const struct deviation *item)
{
    return item->count ? d->terms[item->first].variable : item->scale;
}

struct deviation_block *deviations_blocks(const struct deviations *d, const struct algebra *algebra,
                                          size_t *n_blocks)
{
    struct arena *arena = algebra->arena;
    size_t n = algebra->model->variables.count;
    size_t *parents = NEW(arena, size_t, n), *numbers = NEW(arena, size_t, n); /* from 1 */
    for (size_t v = 0; v < n; v++)
        parents[v] = v;
    for (const struct deviation *item = d->items; item < d->items + d->count; item++)
        for (size_t t = 0; t < item->count; t++) {
            size_t root = find_root(parents, item->scale != NO_VARIABLE ? item->scale
                                                                        : any_variable(d, item));
            parents[find_root(parents, d->terms[item->first + t].variable)] = root;
        }
    struct deviation_block *blocks = NEW(arena, struct deviation_block, n);
    *n_blocks = 0;
    for (size_t v = 0; v < n; v++) {
        if (!d->priors[v] && algebra_use(algebra, algebra_part(algebra, v))->kind != USE_LOCATION)
            continue;
        size_t *number = &numbers[find_root(parents, v)];
        if (!*number)
            *number = ++*n_blocks;
        *PUSH(arena, blocks[*number - 1].variables, blocks[*number - 1].n_variables) = v;
    }
    for (size_t i = 0; i < d->count && *n_blocks; i++) {
        size_t v = any_variable(d, &d->items[i]);
        struct deviation_block *block =
            v == NO_VARIABLE ? blocks : &blocks[numbers[find_root(parents, v)] - 1];
        *PUSH(arena, block->deviations, block->n_deviations) = i;
    }
    return blocks;
}
