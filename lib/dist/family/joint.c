#include "dist/family/joint-walk.h"

#include "num/vector.h"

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
    for (size_t i = 0; walk->out && !walk->joint->parts[p].is_hidden && i < rows->count; i++)
        walk->out[i] += counted[i] > 0 ? counted[i] * own[i] : 0;
}

static double evaluate(const struct family_rows *rows, double *pointwise)
{
    if (pointwise)
        vector_fill(rows->count, 0, pointwise);
    return walk_parts(rows, (struct walk){score_part, .visits_hidden = true, .out = pointwise});
}

static void simulate_part(struct walk *walk, size_t p, const struct operand *operands)
{
    likelihood_simulate(&walk->tables->parts[p].predicted, walk->rows->first, walk->rows->count,
                        operands, walk->random,
                        walk->out + walk->joint->parts[p].first_column * walk->rows->count);
}

static void simulate(const struct family_rows *rows, struct random *random, double *out)
{
    walk_parts(rows, (struct walk){simulate_part, .out = out, .random = random});
}

static void average_part(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct likelihood *own = &walk->tables->parts[p].predicted;
    size_t count = walk->rows->count, n_means = likelihood_n_means(own);
    double *out = walk->out + walk->joint->parts[p].first_mean_column * count,
           chances[n_means * BLOCK];
    bool by_scores = own->family->response == RESPONSE_ORDINAL && count_shown(walk->joint) > 1;
    likelihood_mean(own, walk->rows->first, count, operands, by_scores ? chances : out);
    if (by_scores)
        vector_fill(count, 0, out);
    for (size_t k = 0; by_scores && k < n_means; k++)
        vector_axpy(count, own->scores ? own->scores[k] : (double)k + 1, chances + k * count, out);
}

static void mean(const struct family_rows *rows, double *out)
{
    walk_parts(rows, (struct walk){average_part, .out = out});
}

static void cumulate_part(struct walk *walk, size_t p, const struct operand *operands)
{
    likelihood_cdf(&walk->tables->parts[p].predicted, walk->rows->first, walk->rows->count,
                   operands, walk->at, walk->out);
}

static void cdf(const struct family_rows *rows, const double *at, double *out)
{
    walk_parts(rows, (struct walk){cumulate_part, .out = out, .at = at});
}

static void copy_links(struct walk *walk, size_t p, const struct operand *operands)
{
    const struct joint_part *part = &walk->joint->parts[p];
    for (size_t k = 0; k < likelihood_parameter_size(&part->likelihood, 0); k++)
        vector_copy(walk->rows->count, operands[k].values,
                    walk->out + (part->first_mean + k) * walk->rows->count);
}

void joint_links(const struct likelihood *likelihood, size_t first_row, size_t count,
                 const struct operand *operands, double *out)
{
    walk_parts(&(struct family_rows){likelihood, first_row, count, operands},
               (struct walk){copy_links, .out = out});
}

void joint_latents(const struct likelihood *likelihood, size_t first_row, size_t count,
                   const struct operand *operands, struct random *random, double *out)
{
    const struct joint *joint = likelihood->joint;
    const struct family_rows rows = {likelihood, first_row, count, operands};
    double scores[joint->n_parts][BLOCK];
    for (size_t p = 0; p < joint->n_parts; p++) {
        vector_fill(count, 0, scores[p]);
        if (random && joint->parts[p].is_integrated)
            random_normals(random, count, scores[p]);
    }
    condition_scores(&rows, scores);
    walk_parts(&rows, (struct walk){.scores = scores, .values = out});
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
