#include "dist/family/joint.h"

#include "dist/family/univariate.h"
#include "num/vector.h"

/* A part on the rows of one likelihood. */
struct prepared {
    struct likelihood predicted; /* without a response */
    struct likelihood scored;    /* a row that lacks it is a copy of another, and weighs nothing */
    const double *counted;       /* a row's log likelihood has the part's times this */
    const double *values, *stand_ins, *latent;
};

struct tables {
    struct prepared *parts;
    const double **columns; /* of the products */
};

bool joint_is_latent(const struct joint_part *part, size_t row)
{
    return part->values &&
           (isnan(part->values[row]) || (part->is_noisy && part->likelihood.se[row] > 0));
}

static const double *gather(struct arena *arena, const double *column, size_t n, const size_t *rows)
{
    double *gathered = column ? arena_vector(arena, n) : NULL;
    for (size_t i = 0; column && i < n; i++)
        gathered[i] = column[rows[i]];
    return gathered;
}

static size_t count_shown(const struct joint *joint)
{
    size_t count = 0;
    for (size_t p = 0; p < joint->n_parts; p++)
        count += !joint->parts[p].is_hidden;
    return count;
}

static bool has_row(const struct likelihood *own, size_t row)
{
    bool has = false;
    for (size_t k = 0; own->y && k < likelihood_n_columns(own); k++)
        has |= !isnan(own->y[k * own->n_rows + row]);
    return has;
}

static void prepare_scoring(struct arena *arena, const struct likelihood *l,
                            const struct joint_part *part, const size_t *rows,
                            struct prepared *prepared)
{
    const struct likelihood *own = &part->likelihood;
    size_t n = l->n_rows, other = 0, *sources = NEW(arena, size_t, n);
    while (other < own->n_rows && !has_row(own, other))
        other++;
    if (other == own->n_rows)
        return;
    double *counted = arena_vector(arena, n), *weights = arena_vector(arena, n);
    bool has_own = own->weights && count_shown(l->joint) > 1, weighted = false;
    for (size_t i = 0; i < n; i++) {
        sources[i] = has_row(own, rows[i]) ? rows[i] : other;
        counted[i] = sources[i] != rows[i] ? 0 : has_own ? own->weights[rows[i]] : 1;
        weighted |= (weights[i] = counted[i] * likelihood_weight(l, i)) != 1;
    }
    prepared->counted = counted;
    prepared->scored = likelihood_select(arena, own, n, sources);
    prepared->scored.weights = weighted ? weights : NULL;
    likelihood_fill_cache(arena, &prepared->scored);
}

static void prepare(struct arena *arena, const struct likelihood *l, struct likelihood_cache *cache)
{
    const struct joint *joint = l->joint;
    size_t n = l->n_rows, *rows = NEW(arena, size_t, n);
    for (size_t i = 0; i < n; i++)
        rows[i] = l->joint_rows ? l->joint_rows[i] : i;
    struct tables tables = {NEW(arena, struct prepared, joint->n_parts),
                            NEW(arena, const double *, joint->n_products)};
    for (size_t p = 0; p < joint->n_parts; p++) {
        const struct joint_part *part = &joint->parts[p];
        struct likelihood bare = part->likelihood;
        double *latent = arena_vector(arena, n);
        bare.y = NULL;
        for (size_t i = 0; i < n; i++)
            latent[i] = joint_is_latent(part, rows[i]);
        tables.parts[p] = (struct prepared){likelihood_select(arena, &bare, n, rows),
                                            .values = gather(arena, part->values, n, rows),
                                            gather(arena, part->stand_ins, n, rows), latent};
        prepare_scoring(arena, l, part, rows, &tables.parts[p]);
    }
    for (size_t k = 0; k < joint->n_products; k++)
        tables.columns[k] = gather(arena, joint->products[k].column, n, rows);
    cache->own = COPY(arena, struct tables, &tables, 1);
}

/* One pass over the parts, in their order, and back if partials are wanted. */
struct walk {
    const struct family_rows *rows;
    const struct tables *tables;
    void (*visit)(struct walk *walk, size_t part, const struct operand *operands);
    double *out, sum;
    const double *at;
    struct random *random;
    bool gives_latents;
    double (*differences)[BLOCK], (*pulls)[BLOCK]; /* of each part's values, and partials in them */
};

/* Which of a part's operands a product joins, or SIZE_MAX. */
static size_t target_of(const struct joint_part *part, const struct joint_product *product)
{
    for (size_t j = 0; j < likelihood_n_operands(&part->likelihood); j++)
        if (joint_operand(part, j) == product->operand)
            return j;
    return SIZE_MAX;
}

static void add_products(const struct walk *walk, const struct joint_part *part,
                         struct operand *operands, double (*room)[BLOCK])
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = rows->likelihood->joint;
    for (size_t k = 0; k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        size_t j = target_of(part, product);
        double shift[BLOCK];
        if (j == SIZE_MAX)
            continue;
        vector_multiply(rows->count, rows_or_ones(rows, walk->tables->columns[k]),
                        walk->differences[product->part], shift);
        vector_add_scaled(rows->count, operands[j].values, *rows->operands[product->slope].values,
                          shift, room[j]);
        operands[j].values = room[j];
    }
}

static void products_backward(const struct walk *walk, const struct joint_part *part)
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = rows->likelihood->joint;
    for (size_t k = 0; k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        const struct operand *slope = &rows->operands[product->slope];
        double pulls[BLOCK];
        if (target_of(part, product) == SIZE_MAX)
            continue;
        vector_multiply(rows->count, rows_or_ones(rows, walk->tables->columns[k]),
                        rows->operands[product->operand].partials, pulls);
        *slope->partials = vector_dot(rows->count, pulls, walk->differences[product->part]);
        vector_axpy(rows->count, *slope->values, pulls, walk->pulls[product->part]);
    }
}

static const struct joint_part *part_at(const struct walk *walk, size_t p)
{
    return &walk->rows->likelihood->joint->parts[p];
}

/* A part that none of these rows has is never differentiated, since a fit has each somewhere. */
static void score_part(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct prepared *prepared = &walk->tables->parts[p];
    const struct family_rows *rows = walk->rows;
    double own[BLOCK];
    if (!prepared->counted)
        return;
    walk->sum += likelihood_evaluate(&prepared->scored, rows->first, rows->count, operands,
                                     walk->out ? own : NULL);
    const double *counted = rows_of(rows, prepared->counted);
    for (size_t i = 0; walk->out && !part_at(walk, p)->is_hidden && i < rows->count; i++)
        walk->out[i] += counted[i] > 0 ? counted[i] * own[i] : 0;
}

static void walk_from(struct walk *walk, size_t p);

static void walk_past_latents(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = rows->likelihood->joint;
    const struct joint_part *part = &joint->parts[p];
    const struct prepared *prepared = &walk->tables->parts[p];
    const struct operand *scores = &rows->operands[part->scores];
    double *values = walk->differences[p];
    vector_copy(rows->count, rows_of(rows, prepared->values), values);
    for (size_t i = 0; walk->random && joint->replicates && !part->is_hidden && i < rows->count;
         i++)
        values[i] = isnan(values[i]) ? NAN : walk->out[part->first_column * rows->count + i];
    struct inversion inversion;
    inversion_start(&inversion,
                    &(struct family_rows){&prepared->predicted, rows->first, rows->count, operands},
                    rows_of(rows, prepared->latent), scores->values, values);
    if (walk->gives_latents)
        vector_copy(rows->count, values, walk->out + p * rows->count);
    vector_axpy(rows->count, -1, rows_of(rows, prepared->stand_ins), values);
    vector_fill(rows->count, 0, walk->pulls[p]);
    walk_from(walk, p + 1);
    if (scores->partials)
        inversion_backward(&inversion, walk->pulls[p], scores->partials);
}

static void walk_from(struct walk *walk, size_t p)
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = rows->likelihood->joint;
    if (p == joint->n_parts)
        return;
    const struct joint_part *part = &joint->parts[p];
    size_t n_operands = likelihood_n_operands(&part->likelihood);
    struct operand operands[n_operands];
    double room[joint->n_products ? n_operands : 1][BLOCK];
    for (size_t j = 0; j < n_operands; j++)
        operands[j] = rows->operands[joint_operand(part, j)];
    add_products(walk, part, operands, room);
    if (walk->visit && (!part->is_hidden || walk->visit == score_part))
        walk->visit(walk, p, operands);
    if (part->values)
        walk_past_latents(walk, p, operands);
    else
        walk_from(walk, p + 1);
    if (rows->operands->partials)
        products_backward(walk, part);
}

static double walk_parts(const struct family_rows *rows, struct walk walk)
{
    size_t n_parts = rows->likelihood->joint->n_parts;
    double differences[n_parts][BLOCK], pulls[n_parts][BLOCK];
    walk.rows = rows;
    walk.tables = rows->likelihood->cache->own;
    walk.differences = differences;
    walk.pulls = pulls;
    walk_from(&walk, 0);
    return walk.sum;
}

static double evaluate(const struct family_rows *rows, double *pointwise)
{
    if (pointwise)
        vector_fill(rows->count, 0, pointwise);
    return walk_parts(rows, (struct walk){.visit = score_part, .out = pointwise});
}

static void simulate_part(struct walk *walk, size_t p, const struct operand *operands)
{
    likelihood_simulate(&walk->tables->parts[p].predicted, walk->rows->first, walk->rows->count,
                        operands, walk->random,
                        walk->out + part_at(walk, p)->first_column * walk->rows->count);
}

static void simulate(const struct family_rows *rows, struct random *random, double *out)
{
    walk_parts(rows, (struct walk){.visit = simulate_part, .out = out, .random = random});
}

static void average_part(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct likelihood *own = &walk->tables->parts[p].predicted;
    size_t count = walk->rows->count, n_means = likelihood_n_means(own);
    double *out = walk->out + part_at(walk, p)->first_mean_column * count, chances[n_means * BLOCK];
    bool by_scores =
        own->family->response == RESPONSE_ORDINAL && count_shown(walk->rows->likelihood->joint) > 1;
    likelihood_mean(own, walk->rows->first, count, operands, by_scores ? chances : out);
    if (by_scores)
        vector_fill(count, 0, out);
    for (size_t k = 0; by_scores && k < n_means; k++)
        vector_axpy(count, own->scores ? own->scores[k] : (double)k + 1, chances + k * count, out);
}

static void mean(const struct family_rows *rows, double *out)
{
    walk_parts(rows, (struct walk){.visit = average_part, .out = out});
}

static void cumulate_part(struct walk *walk, size_t p, const struct operand *operands)
{
    likelihood_cdf(&walk->tables->parts[p].predicted, walk->rows->first, walk->rows->count,
                   operands, walk->at, walk->out);
}

static void cdf(const struct family_rows *rows, const double *at, double *out)
{
    walk_parts(rows, (struct walk){.visit = cumulate_part, .out = out, .at = at});
}

static void copy_links(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct joint_part *part = part_at(walk, p);
    for (size_t k = 0; k < likelihood_parameter_size(&part->likelihood, 0); k++)
        vector_copy(walk->rows->count, operands[k].values,
                    walk->out + (part->first_mean + k) * walk->rows->count);
}

void joint_links(const struct likelihood *likelihood, size_t first_row, size_t count,
                 const struct operand *operands, double *out)
{
    walk_parts(&(struct family_rows){likelihood, first_row, count, operands},
               (struct walk){.visit = copy_links, .out = out});
}

void joint_latents(const struct likelihood *likelihood, size_t first_row, size_t count,
                   const struct operand *operands, double *out)
{
    walk_parts(&(struct family_rows){likelihood, first_row, count, operands},
               (struct walk){.out = out, .gives_latents = true});
}

static void guess(const struct likelihood *likelihood, struct guess *guesses)
{
    const struct joint *joint = likelihood->joint;
    const struct tables *tables = likelihood->cache->own;
    for (size_t k = 0; k < joint->n_operands; k++)
        guesses[k] = (struct guess){0, 1};
    for (size_t p = 0; p < joint->n_parts; p++) {
        const struct likelihood *own = &tables->parts[p].scored;
        if (!own->family)
            continue;
        struct guess found[likelihood_n_operands(own)];
        likelihood_guess(own, found);
        for (size_t j = 0; j < likelihood_n_operands(own); j++)
            guesses[joint_operand(&joint->parts[p], j)] = found[j];
    }
}

struct likelihood joint_likelihood(struct arena *arena, const struct joint *joint, const double *y)
{
    static const struct family_methods with_cdf = {evaluate, simulate, mean,
                                                   cdf,      guess,    .prepare = prepare},
                                       without = {evaluate, simulate, mean,
                                                  NULL,     guess,    .prepare = prepare};
    const struct joint_part *part = joint->parts;
    while (part->is_hidden)
        part++;
    const struct likelihood *own = &part->likelihood;
    bool alone = count_shown(joint) == 1;
    struct family family = {"joint",
                            alone ? own->family->response : RESPONSE_REALS,
                            2,
                            .links = LINK_BIT(IDENTITY),
                            .allows = ADDITION_WEIGHTS,
                            .methods = alone && family_has_cdf(own->family) ? &with_cdf : &without};
    struct likelihood likelihood = {COPY(arena, struct family, &family, 1),
                                    LINK_IDENTITY,
                                    own->n_rows,
                                    alone ? own->n_categories : joint->n_columns,
                                    y,
                                    .weights = alone ? own->weights : NULL,
                                    .joint = joint};
    likelihood_fill_cache(arena, &likelihood);
    return likelihood;
}
