/* A calculation takes a draw at a time, since the rows of its programs are elements. Most
 * expressions have none, and are compiled again with draws as the rows, which is far quicker. */
#include "calc/batch.h"

#include "calc/calculation-private.h"
#include "lang/parse.h"
#include "num/vector.h"

struct batch {
    struct calculation *calculation;
    size_t slot;
    size_t n_feeds;
    struct feed *feeds;

    const struct program *program; /* over draws; or NULL */
    struct machine *machine;
    double *lanes; /* a block for each feed */
};

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    struct status *status)
{
    (void)status;
    const struct batch *batch = context;
    const char *name = node_name(batch->calculation->arena, node);
    for (size_t k = 0; k < batch->n_feeds; k++)
        if (text_equal(name, batch->calculation->names.items[batch->feeds[k].name]))
            *binding = (struct binding){.kind = BINDING_ROWS, .slot = k * BLOCK, .n_rows = BLOCK};
    return true;
}

struct batch *batch_new(struct arena *arena, const struct strings *names, const char *text,
                        struct status *status)
{
    struct batch *batch = NEW(arena, struct batch, 1);
    struct calculation *calculation = batch->calculation = calculation_new(arena, names);
    if (!calculation_add_number(calculation, text, &batch->slot, status))
        return NULL;
    for (size_t j = 0; j < names->count; j++)
        if (calculation->used[j])
            PUSH(arena, batch->feeds, batch->n_feeds)->name = j;
    if (calculation->n_stages > 1 || program_rows(calculation->stages->program))
        return batch;
    const struct node *node = parse_expression(arena, text, &calculation->known, status);
    batch->program = program_compile(arena, 1, &node, &(struct scope){resolve, batch},
                                     &(struct status){.quiet = true});
    batch->machine = batch->program ? machine_new(arena, batch->program) : NULL;
    batch->lanes = arena_vector(arena, batch->n_feeds * BLOCK);
    return batch;
}

struct feed *batch_feeds(struct batch *batch, size_t *count)
{
    *count = batch->n_feeds;
    return batch->feeds;
}

static double run_one(const struct batch *batch, size_t draw)
{
    double *row = batch->calculation->row;
    for (const struct feed *feed = batch->feeds; feed < batch->feeds + batch->n_feeds; feed++)
        row[feed->name] = feed->values[feed->varies ? draw : 0];
    calculation_run(batch->calculation);
    return row[batch->slot];
}

static void run_block(const struct batch *batch, size_t first, size_t n, double *out)
{
    for (size_t k = 0; k < batch->n_feeds; k++) {
        const struct feed *feed = &batch->feeds[k];
        if (feed->varies)
            vector_copy(n, feed->values + first, batch->lanes + k * BLOCK);
        else if (!first)
            vector_fill(n, *feed->values, batch->lanes + k * BLOCK);
    }
    machine_start(batch->machine, batch->lanes);
    const double *values = machine_forward(batch->machine, 0, n)[0];
    if (program_by_row(batch->program, 0))
        vector_copy(n, values, out);
    else
        vector_fill(n, *values, out);
}

void batch_run(struct batch *batch, size_t count, double *out)
{
    for (size_t first = 0; batch->machine && first < count; first += BLOCK)
        run_block(batch, first, MIN(BLOCK, count - first), out + first);
    for (size_t draw = 0; !batch->machine && draw < count; draw++)
        out[draw] = run_one(batch, draw);
}

double *draws_evaluate(struct arena *arena, const struct draws *draws, const char *text,
                       struct status *status)
{
    struct arena *scratch = arena_new();
    struct batch *batch = batch_new(scratch, &draws->names, text, status);
    double *values = batch ? NEW(arena, double, draws->n_draws) : NULL;
    for (size_t k = 0; batch && k < batch->n_feeds; k++) {
        struct feed *feed = &batch->feeds[k];
        feed_point(feed, draws->values + feed->name * draws->n_draws, true);
    }
    if (batch)
        batch_run(batch, draws->n_draws, values);
    arena_free(scratch);
    return values;
}
