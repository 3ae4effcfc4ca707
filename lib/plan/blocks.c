/* A normal model whose groupings are crossed too widely to factorise, as blocks that are not. Each
 * has one large grouping, and as many of the other terms as stay cheap beside it. Its plan
 * integrates them out, and holds the rest. Those only shift its slope, by one pass over the cells
 * that they share. */
#include "base/simd.h"
#include "graph/cross.h"
#include "num/sort.h"
#include "num/vector.h"
#include "plan/plan.h"

/* The curvature between a block's values, as rows, and the held ones. */
struct coupling {
    uint32_t *starts, *columns;
    double *weights;
};

struct block {
    struct graph graph;
    struct plan plan;
    struct target target;
    struct coupling coupling;
};

struct blocking {
    struct blocks blocks; /* first, so that its functions can find the rest */
    const struct plan *whole;
    struct block **items;
    const double *slope; /* of the likelihood, at the start */
};

/* A chain's copy of a block, whose latent Gaussian follows the held values. */
struct own_block {
    struct plan plan;
    struct target target;
    struct latent_gaussian *latent;
};

struct sweep_state {
    const struct blocking *blocking;
    struct own_block *own;
    double *values, *moved, *slope; /* the second is less the start */
    double sigma, squares;          /* at the start; and of the residuals, in that */
    double constant;                /* of the log likelihood */
};

/* With any other terms that have the same coefficients. */
static void set_held(struct graph *graph, const struct term *term, bool held)
{
    EACH_TERM(other, graph)
        other->held = other->effect && other->first == term->first ? held : other->held;
}

static void copy_coefficients(const struct graph *graph, const double *from, double *to)
{
    EACH_TERM(term, graph)
        if (!term->held)
            vector_copy(term_size(term), from + term->first, to + term->first);
}

static void copy_scalars(const struct graph *graph, const double *from, double *to)
{
    EACH_OP(op, graph)
        if (op->coordinates == COORDINATES_SCALAR || op->held)
            vector_copy(op->count, from + op->z, to + op->z);
}

/* Set the workspace and x to the chain's values. */
static void locate(const struct sweep_state *state, struct plan_state *work, double *x)
{
    const struct graph *graph = work->plan->graph;
    copy_scalars(graph, state->values, work->state.values);
    plan_point(work, x);
    plan_set(work, x, NULL);
    copy_coefficients(graph, state->values, work->state.values);
    coefficients_op.locate(graph_find_op(graph, &coefficients_op), &work->state);
    plan_point(work, x);
}

static double row_sum(const struct coupling *coupling, size_t row, const double *x)
{
    enum { SUMS = 4 };
    const uint32_t *columns = coupling->columns;
    const double *weights = coupling->weights;
    double sums[SUMS] = {0};
    size_t i = coupling->starts[row], end = coupling->starts[row + 1];
    for (; i + SUMS <= end; i += SUMS) {
        UNROLL
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += weights[i + k] * x[columns[i + k]];
    }
    for (; i < end; i++)
        sums[0] += weights[i] * x[columns[i]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void condition(void *context, size_t k, void *workspace, double *x)
{
    struct sweep_state *state = context;
    struct plan_state *work = workspace;
    const struct block *block = state->blocking->items[k];
    const struct graph *graph = &block->graph;
    vector_add_scaled(graph->n_values, state->values, -1, graph->start, state->moved);
    for (size_t v = 0; v < graph->n_values; v++)
        state->slope[v] = state->blocking->slope[v] - row_sum(&block->coupling, v, state->moved);
    latent_gaussian_set_slope(state->own[k].latent, state->slope);
    locate(state, work, x);
    state->own[k].plan.at_start.squares =
        state->squares + 2 * latent_gaussian_gaussian_approx(work->latent, 1, NULL);
}

static void absorb(void *context, size_t k, void *workspace, const double *x, struct random *random)
{
    struct sweep_state *state = context;
    struct plan_state *work = workspace;
    const struct plan *plan = &state->own[k].plan;
    plan_set(work, x, random);
    copy_scalars(plan->graph, work->state.values, state->values);
    copy_coefficients(plan->graph, work->state.values, state->values);
    state->squares =
        plan->at_start.squares - 2 * latent_gaussian_gaussian_approx(work->latent, 1, NULL);
}

/* But for a constant. */
static double log_likelihood(const struct sweep_state *state, const struct plan_state *work)
{
    double precision =
        pow(state->sigma / value_or_one(work->state.values, work->state.graph->sigma), 2);
    return (work->state.graph->total_weight * log(precision) - precision * state->squares) / 2;
}

static double show(void *context, void *workspace, double *x)
{
    struct sweep_state *state = context;
    locate(state, workspace, x);
    struct batch prior = NO_ROWS;
    prior.value_only = true;
    return plan_batch_density(workspace, prior, x, state->moved) + state->constant +
           log_likelihood(state, workspace);
}

static const struct target *target_of(void *context, size_t k)
{
    return &((struct sweep_state *)context)->own[k].target;
}

/* Where there is no sigma, only changes in the squares matter. */
static void measure_rows(struct sweep_state *state, struct plan_state *work)
{
    const struct graph *graph = work->state.graph;
    double sigma = value_or_one(state->values, graph->sigma);
    vector_fill(graph->n_values, 0, work->state.partials);
    double total = rows_log_likelihood(&work->state);
    state->sigma = value_or_one(graph->start, graph->sigma);
    if (graph->sigma != NONE)
        state->squares = (graph->total_weight + sigma * work->state.partials[graph->sigma]) *
                         pow(sigma / state->sigma, 2);
    state->constant = total - log_likelihood(state, work);
}

static void *state_new(const struct blocks *blocks, struct arena *arena, const double *x)
{
    const struct blocking *blocking = (const struct blocking *)blocks;
    const struct plan *whole = blocking->whole;
    size_t n = whole->graph->n_values;
    struct plan_state *work = plan_state_new(arena, whole);
    plan_set(work, x, NULL);
    struct sweep_state state = {blocking, NEW(arena, struct own_block, blocks->count),
                                work->state.values, arena_vector(arena, n),
                                .slope = arena_vector(arena, n)};
    measure_rows(&state, work);
    for (size_t k = 0; k < blocks->count; k++) {
        struct own_block *own = &state.own[k];
        const struct block *block = blocking->items[k];
        *own = (struct own_block){block->plan, block->target,
                                  latent_gaussian_copy(arena, block->plan.latent)};
        own->plan.latent = own->latent;
        own->plan.held = state.values;
        plan_attach(&own->plan, own->plan.graph, &own->target);
    }
    return COPY(arena, struct sweep_state, &state, 1);
}

static void couple(struct arena *arena, struct block *block, const double *weights)
{
    const struct graph *graph = &block->graph;
    const struct packed *packed = graph->rows->terms;
    struct arena *scratch = arena_new();
    struct entries entries = {0};
    struct cross cross = {scratch, &entries, weights, 0};
    EACH_TERM(term, graph)
        EACH_TERM(other, graph)
            if (!term->held && other->held && term->operand != NONE && other->operand != NONE)
                cross_terms(&cross, &packed[term - graph->terms], &packed[other - graph->terms]);
    bool *is_held = NEW(scratch, bool, graph->n_values);
    for (size_t v = 0; v < graph->n_values; v++)
        is_held[v] = graph_holds(graph, v);
    uint32_t *rows = NEW(scratch, uint32_t, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = &entries.items[i];
        if (is_held[entry->row])
            *entry = (struct entry){entry->column, entry->row, 0, entry->weight};
        rows[i] = entry->row;
    }
    struct buckets by_row = sort_by_key(scratch, entries.count, rows, graph->n_values);
    struct coupling coupling = {COPY(arena, uint32_t, by_row.starts, graph->n_values + 1),
                                NEW(arena, uint32_t, entries.count),
                                arena_vector(arena, entries.count)};
    for (size_t i = 0; i < entries.count; i++) {
        coupling.columns[i] = entries.items[by_row.items[i]].column;
        coupling.weights[i] = entries.items[by_row.items[i]].weight;
    }
    block->coupling = coupling;
    arena_free(scratch);
}

/* Set alternating signs on the coefficients of the terms whose prior depends on a scalar. */
static double *find_governed(struct arena *arena, struct plan_state *work, const struct op *op)
{
    const struct plan *whole = work->plan;
    const struct graph *graph = whole->graph;
    double *x = COPY(arena, double, whole->target->centre, whole->target->dimension);
    double *signs = NEW(arena, double, graph->n_values);
    for (size_t i = 0; i < whole->n_scalars; i++)
        x[i] += 0.1; /* at the centre, a correlation may be zero and hide an sd */
    plan_set(work, x, NULL);
    const double *slots = COPY(arena, double, work->state.slots, graph->n_slots);
    for (size_t i = 0; i < op->count; i++)
        x[op->coordinate + i] += 1;
    plan_set(work, x, NULL);
    EACH_TERM(term, graph) {
        bool moved = false;
        for (size_t s = term->first_slot; s < term->first_slot + term->n_slots; s++)
            moved |= work->state.slots[s] != slots[s];
        for (size_t i = 0; moved && i < term_size(term); i++)
            signs[term->first + i] = i / term->width % 2 ? 1 : -1;
    }
    return signs;
}

/* A scalar is moved by the block that leaves its coefficients most free, and held by the others.
 * NULL if none has them all. */
static const struct block *find_owner(const struct blocking *blocking, struct plan_state **works,
                                      const double *signs)
{
    const struct block *owner = NULL;
    double most = -1;
    for (size_t k = 0; k < blocking->blocks.count; k++) {
        const struct block *block = blocking->items[k];
        bool has_all = true;
        EACH_TERM(term, &block->graph)
            has_all &= !term->held || !term_size(term) || !signs[term->first];
        double variance = has_all ? latent_gaussian_variance(works[k]->latent, signs) : -1;
        owner = variance > most ? block : owner;
        most = fmax(most, variance);
    }
    return owner;
}

static bool share_scalars(const struct blocking *blocking)
{
    struct arena *scratch = arena_new();
    const struct graph *graph = blocking->whole->graph;
    struct plan_state *work = plan_state_new(scratch, blocking->whole);
    struct plan_state **works = NEW(scratch, struct plan_state *, blocking->blocks.count);
    for (size_t k = 0; k < blocking->blocks.count; k++)
        works[k] = plan_state_new(scratch, &blocking->items[k]->plan);
    bool shared = true;
    EACH_OP(op, graph) {
        if (op->coordinates != COORDINATES_SCALAR)
            continue;
        const struct block *owner = find_owner(blocking, works, find_governed(scratch, work, op));
        shared &= owner != NULL;
        for (size_t k = 0; k < blocking->blocks.count; k++) {
            struct op *own = &blocking->items[k]->graph.ops[op - graph->ops];
            own->held = blocking->items[k] != owner;
            own->coordinates = own->held ? COORDINATES_NONE : own->coordinates;
        }
    }
    arena_free(scratch);
    return shared;
}

/* Whether the terms that are not held can be factorised whole. */
static bool plan_block(struct arena *arena, struct block *block)
{
    block->plan.latent = NULL;
    plan_linearise(arena, &block->plan);
    return !has_loose_term(&block->graph);
}

static bool is_affordable(struct block *block)
{
    struct arena *trial = arena_new();
    bool affordable = plan_block(trial, block);
    arena_free(trial);
    return affordable;
}

/* The next hierarchical term by size, from the smallest; or NULL. */
static struct term *next_larger(const struct graph *graph, const struct term *last)
{
    struct term *next = NULL;
    EACH_TERM(term, graph) {
        bool after = !last || term_size(term) > term_size(last) ||
                     (term_size(term) == term_size(last) && term > last);
        if (term->n_slots && after && (!next || term_size(term) < term_size(next)))
            next = term;
    }
    return next;
}

static struct block *block_about(struct arena *arena, const struct plan *whole, size_t leader)
{
    struct block *block = NEW(arena, struct block, 1);
    struct graph *graph = &block->graph;
    struct plan *plan = &block->plan;
    *block = (struct block){graph_copy(arena, whole->graph), .plan = *whole};
    plan_attach(plan, graph, &block->target);
    EACH_TERM(term, graph)
        term->held = term->effect && term->first != graph->terms[leader].first;
    for (struct term *term = NULL; (term = next_larger(graph, term));) {
        bool was_held = term->held;
        set_held(graph, term, false);
        set_held(graph, term, was_held && !is_affordable(block));
    }
    return plan_block(arena, block) ? block : NULL;
}

/* False unless it has slow coordinates that proposals can be fitted to. */
static bool describe_block(struct arena *arena, const struct plan *whole, struct block *block)
{
    struct graph *graph = &block->graph;
    struct plan *plan = &block->plan;
    const struct op *op = graph_find_op(graph, &coefficients_op);
    plan->origin = COPY(arena, double, whole->origin, graph->n_values);
    plan->unit = COPY(arena, double, whole->unit, graph->n_values);
    plan->spread = COPY(arena, double, whole->spread, graph->n_values);
    vector_fill(op->count, 0, plan->origin + op->z);
    vector_fill(op->count, 0, graph->start + op->z);
    vector_fill(op->count, 1, plan->unit + op->z);
    plan_describe(plan);
    block->target.n_slow = plan->n_scalars;
    block->target.slow_costs.draw +=
        whole->target->slow_costs.gradient; /* for the rest of a sweep */
    return plan->n_scalars && plan->n_scalars <= PLAN_MOST_SLOW;
}

/* The largest hierarchical term that is in no block; or NONE. */
static size_t find_leader(const struct blocking *blocking)
{
    const struct graph *graph = blocking->whole->graph;
    size_t leader = NONE;
    for (const struct term *term = NULL; (term = next_larger(graph, term));) {
        bool is_left = true;
        for (size_t k = 0; k < blocking->blocks.count; k++)
            is_left &= blocking->items[k]->graph.terms[term - graph->terms].held;
        leader = is_left ? (size_t)(term - graph->terms) : leader;
    }
    return leader;
}

static const struct blocks *find_blocks(const void *model, struct arena *arena)
{
    const struct plan *whole = model;
    struct blocking *blocking = NEW(arena, struct blocking, 1);
    *blocking =
        (struct blocking){{0, state_new, target_of, condition, absorb, show}, .whole = whole};
    struct graph_state state = graph_state_new(arena, whole->graph);
    double *weights = NEW(arena, double, whole->graph->rows->likelihood.n_rows);
    rows_log_likelihood(&state);
    rows_curvature(&state, 0, weights);
    blocking->slope = state.partials;
    for (size_t leader; (leader = find_leader(blocking)) != NONE;) {
        struct block *block = block_about(arena, whole, leader);
        if (!block)
            return NULL;
        couple(arena, block, weights);
        *PUSH(arena, blocking->items, blocking->blocks.count) = block;
    }
    bool usable = share_scalars(blocking);
    for (size_t k = 0; usable && k < blocking->blocks.count; k++)
        usable = describe_block(arena, whole, blocking->items[k]);
    return usable ? &blocking->blocks : NULL;
}

/* Whether a hierarchical term's coefficients are those of other terms wholly or not at all, and
 * have no prior but their own. */
static bool stands_apart(const struct graph *graph, const struct term *term)
{
    size_t first = term->first, size = term_size(term);
    bool apart = !term->times && !term->order && !term->effect->squares;
    for (size_t p = 0; p < graph->n_form_priors; p++)
        apart &= !form_reads(&graph->form_priors[p].form, term);
    EACH_TERM(other, graph)
        apart &= other->first >= first + size || other->first + term_size(other) <= first ||
                 (other->first == first && term_size(other) == size);
    for (const struct entry *entry = graph->precision.items;
         entry < graph->precision.items + graph->precision.count; entry++)
        apart &= (entry->row - first < size) == (entry->column - first < size);
    return apart;
}

void plan_offer_blocks(struct plan *plan)
{
    const struct graph *graph = plan->graph;
    bool suits =
        plan->kind == PLAN_COLLAPSED && has_loose_term(graph) && is_plainly_normal(graph) &&
        !graph->likelihood_precision && !graph->has_factors && !plan->data_side &&
        plan->n_scalars + latent_gaussian_dimension(plan->latent) == plan->target->dimension;
    EACH_TERM(term, graph)
        suits = suits && (!term->effect || stands_apart(graph, term));
    plan->target->find_blocks = suits ? find_blocks : NULL;
}
