/* Levels with the same prior and the same rows have the same sum over their states, as animals with
 * one history of captures do. So only the first of them keeps its rows. */
#include "model/written/hidden.h"

#include "base/hash.h"
#include "num/vector.h"

/* Number each level's history, a row at a time, and then number those that are complete. */
static size_t classify_levels(const struct hidden *hidden, size_t *classes)
{
    struct arena *scratch = arena_new();
    struct index *histories = index_new(scratch), *complete = index_new(scratch);
    size_t *of_row = NEW(scratch, size_t, hidden->n_rows);
    for (size_t t = 0; t < hidden->n_terms; t++) {
        program_classify_rows(hidden->terms[t].stage->program, hidden->n_rows, of_row);
        for (size_t row = 0; row < hidden->n_rows; row++) {
            size_t *history = &classes[hidden->level[row]], key[] = {*history, t, of_row[row]};
            *history = 1 + index_add(histories, key, sizeof key);
        }
    }
    for (size_t level = 0; level < hidden->n_levels; level++)
        classes[level] = index_add(complete, &(size_t){classes[level]}, sizeof(size_t));
    size_t count = index_count(complete);
    arena_free(scratch);
    return count;
}

/* Returns the rows that are kept, and sets their number. */
static const size_t *choose_rows(struct arena *arena, struct hidden *hidden, size_t *count)
{
    size_t *classes = NEW(arena, size_t, hidden->n_levels);
    bool merges = hidden->n_laws == 1 && !hidden_is_chain(hidden), is_each_own = true;
    hidden->n_sums = merges ? classify_levels(hidden, classes) : hidden->n_levels;
    double *counts = arena_vector(arena, hidden->n_sums);
    bool *is_first = NEW(arena, bool, hidden->n_levels);
    for (size_t level = 0; level < hidden->n_levels; level++) {
        classes[level] = merges ? classes[level] : level;
        is_first[level] = ++counts[classes[level]] == 1;
    }
    size_t *rows = NEW(arena, size_t, hidden->n_rows), *sums = NEW(arena, size_t, hidden->n_rows);
    for (size_t row = 0; row < hidden->n_rows; row++) {
        if (!is_first[hidden->level[row]])
            continue;
        sums[*count] = classes[hidden->level[row]];
        is_each_own &= sums[*count] == *count;
        rows[(*count)++] = row;
    }
    hidden->counts = counts;
    hidden->sum_of_level = classes;
    hidden->sum_of_item = is_each_own || hidden_is_chain(hidden) ? NULL : sums;
    hidden->n_sums = hidden_is_chain(hidden) ? hidden->n_rows : hidden->n_sums;
    return rows;
}

/* A count may depend on the state, and on no other parameter. */
static void take_bases(struct written *written, const struct hidden *hidden,
                       struct hidden_term *term, struct stage *stage)
{
    const struct dist *dist = stage->dist;
    for (size_t k = 0; k < dist->n_arguments; k++)
        if (dist->arguments[k].domain == DOMAIN_COUNT && !stage_is_fixed(stage, k + 1))
            term->base_stride = stage->count;
    size_t n_tables = term->base_stride ? hidden->n_states : 1;
    double *bases = arena_vector(written->arena, n_tables * stage->count);
    term->bases = bases;
    struct arena *scratch = arena_new();
    double *values = COPY(scratch, double, written->graph.start, written->graph.n_values);
    struct runner runner = {stage, .machine = machine_new(scratch, stage->program)};
    for (size_t k = 0; k < n_tables; k++) {
        values[hidden->current] = hidden->values[k];
        for (size_t i = 0; i < stage->count; i++) {
            if (i % BLOCK == 0)
                runner_forward(&runner, values, i);
            double base =
                isnan(term->y[i])
                    ? 0
                    : dist_log_base(dist, term->y[i], runner_law(&runner, i % BLOCK).arguments);
            *bases++ = isfinite(base) ? base : -INFINITY;
        }
    }
    arena_free(scratch);
    stage_drop_base(written->arena, stage);
}

static void select_rows(struct written *written, const struct hidden *hidden,
                        struct hidden_term *term, size_t count, const size_t *rows)
{
    struct stage *stage = COPY(written->arena, struct stage, term->stage, 1);
    double *y = arena_vector(written->arena, count);
    for (size_t i = 0; i < count; i++)
        y[i] = term->y[rows[i]];
    stage->program = program_select_rows(written->arena, stage->program, count, rows);
    stage->count = count;
    term->stage = stage;
    term->y = y;
    if (stage_has_base(stage))
        take_bases(written, hidden, term, stage);
}

void hidden_merge(struct written *written, struct hidden *hidden)
{
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (part->kind == PART_LIKELIHOOD && part->hidden == hidden)
            *PUSH(written->arena, hidden->terms, hidden->n_terms) = (struct hidden_term){
                part->component ? part->component - 1 : NONE, .stage = &part->stage, .y = part->y};
    size_t count = 0;
    const size_t *rows = choose_rows(written->arena, hidden, &count);
    for (size_t t = 0; t < hidden->n_terms; t++)
        select_rows(written, hidden, &hidden->terms[t], count, rows);
}
