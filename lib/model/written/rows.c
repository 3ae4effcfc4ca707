/* The rows of data that a written-out model uses. */
#include "formula/factor.h"
#include "formula/parts.h"
#include "model/written/own.h"
#include "model/written/spelling.h"
#include "num/vector.h"

/* Where there are several independent responses, a row may lack some: samples differ in size. */
static void mark_needs(const struct symbol_table *symbol_table, struct marks *needs)
{
    size_t n_responses = 0;
    for (size_t i = 0; i < symbol_table->n_clauses; i++)
        n_responses += symbol_table->clauses[i].role == ROLE_LIKELIHOOD
                           ? symbol_table->clauses[i].n_members
                           : 0;
    for (size_t i = 0; i < symbol_table->n_clauses; i++) {
        const struct clause *clause = &symbol_table->clauses[i];
        struct statement needed = *clause->statement;
        struct left_side side;
        bool family = clause->role == ROLE_LIKELIHOOD && needs_family(&needed);
        if (family && additions_parse(&clause->statement->left, &side, &(struct status){0})) {
            left_side_mark(&side, needs);
            needed.left = NULL;
        }
        if (clause->role == ROLE_LIKELIHOOD && !family && n_responses > 1 &&
            !distribution_is_joint(needed.right))
            needed.left = NULL;
        statement_visit_names(&needed, frame_mark, needs);
    }
    for (size_t i = 0; i < symbol_table->n_symbols; i++) {
        ptrdiff_t column = table_find(needs->frame->table, symbol_table->symbols[i].name);
        if (column >= 0 &&
            strings_find(&symbol_table->data, needs->frame->table->names.items[column]) < 0)
            needs->named[column] = false;
    }
}

struct frame *rows_choose(struct arena *arena, const struct symbol_table *symbol_table,
                          const struct model_request *request, uint64_t *fingerprint,
                          struct status *status)
{
    const struct table *table = request->table;
    struct frame *frame =
        frame_new(arena, &(struct design_request){.table = table, .whole = request->whole},
                  request->stored, status);
    frame->predicting = request->predicting;
    struct marks needs = frame_marks(frame);
    if (!frame->predicting)
        mark_needs(symbol_table, &needs);
    return frame_choose_rows(frame, &needs, fingerprint) ? frame : NULL;
}

/* A column for each likelihood's part, but one for all those of a categorical response. */
static void gather_responses(struct written *written, struct observations *seen)
{
    size_t n = seen->n_rows, k = 0;
    double *y = NEW(written->arena, double, n * seen->names.count);
    vector_fill(n * seen->names.count, NAN, y);
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        if (part->kind != PART_LIKELIHOOD || part->component > 1)
            continue;
        k += part->category <= 1;
        for (size_t i = 0; i < part->n_rows; i++)
            if (!part->category || part->y[i] == 1)
                y[(k - 1) * n + i] = part->category ? (double)part->category : part->y[i];
    }
    seen->y = y;
}

static void describe_columns(struct written *written, struct observations *seen)
{
    const struct frame *frame = written->frame;
    size_t n_parts = 0;
    seen->discrete = seen->binary = true;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        if (part->kind != PART_LIKELIHOOD)
            continue;
        seen->n_rows = MAX(seen->n_rows, part->n_rows);
        seen->discrete &= part->stage.dist->discrete;
        seen->binary &= text_starts(part->stage.dist->name, "bernoulli");
        if (part->component > 1)
            continue;
        n_parts++;
        strings_add(written->arena, &seen->mean_labels,
                    part->category ? seen->labels.items[MIN(part->category, seen->labels.count) - 1]
                                   : seen->names.items[MIN(n_parts, seen->names.count) - 1]);
    }
    seen->has_cdf = n_parts == 1;
    seen->binary &= n_parts == 1;
    seen->mean_labels.count = n_parts > 1 ? n_parts : 0;
    seen->link_labels = seen->mean_labels;
    seen->positions = frame->rows;
    seen->numbers = frame->numbers;
    gather_responses(written, seen);
    if (seen->names.count == 1 && !seen->binary)
        observations_score(written->arena, seen, factor_scores(written->frame, &seen->labels));
}

void observations_describe(struct written *written)
{
    struct observations *seen = &written->model.observations;
    if (!written->family)
        describe_columns(written, seen);
    for (size_t i = 0; i < written->symbol_table->n_symbols; i++) {
        const struct block *block = &written->blocks[i];
        if (block->grouping.level && block->symbol->hierarchical &&
            !distribution_is_field(block->symbol->clause->statement->right) &&
            strings_find(&seen->groupings, block->grouping.name) < 0)
            strings_add(written->arena, &seen->groupings, block->grouping.name);
    }
    written->model.leave_out = written_leave_out;
    written->model.n_responses = seen->n_rows * seen->names.count;
}
