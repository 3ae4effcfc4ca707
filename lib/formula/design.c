/* The order of work: find the terms, then the rows that they allow, then each part. */
#include "formula/parts.h"

/* A formula whose sides have been taken apart. */
struct blueprint {
    struct left_side side;
    struct terms terms;
};

static void mark(struct marks *marks, const struct node *node)
{
    if (node && is_group_term(node) && node->bracketed && is_group_term(node->children[0])) {
        mark(marks, node->children[0]->children[0]); /* but not the p of (1 | p | g) */
        mark(marks, node->children[1]);
    } else if (node && !node_is(node, NODE_CALL, "mi")) {
        node_visit_names(node, frame_mark, marks);
    }
}

static void look_for_dot(void *found, const struct node *name)
{
    *(bool *)found |= text_equal(name->text, ".");
}

/* `.` is every column that is on no formula's left side. */
static bool find_dot(struct frame *frame, const struct design_request *request, struct strings *dot)
{
    static const char name[] = "columns of .";
    struct marks left = frame_marks(frame);
    bool has_dot = false;
    for (size_t i = 0; i < request->n_formulas; i++) {
        mark(&left, request->formulas[i].left);
        node_visit_names(request->formulas[i].right, look_for_dot, &has_dot);
    }
    if (!has_dot)
        return true;
    if (!frame->fitting)
        return fitted_constants_recall(frame->fitted_constants, name, dot, frame->status);
    const struct strings *columns = &frame->table->names;
    for (size_t i = 0; i < columns->count; i++)
        if (!left.named[i] && *columns->items[i] && !table_is_constant(frame->table, i))
            strings_add(frame->arena, dot, text_format(frame->arena, "%s", columns->items[i]));
    fitted_constants_keep(frame->fitted_constants, name, *dot);
    return true;
}

static bool refuse_circle(struct frame *frame, const struct blueprint *plan)
{
    for (size_t i = 0; i < plan->side.n_outcomes; i++) {
        ptrdiff_t column = frame_find(frame, plan->side.outcomes[i]);
        for (size_t j = 0; column >= 0 && j < plan->terms.count; j++) {
            const struct node *node = plan->terms.variables[plan->terms.items[j].variables[0]];
            if (frame_find(frame, node) == column)
                return FAIL_AT(node, frame->status, "the response cannot be its own predictor");
        }
    }
    return true;
}

static bool shares_a_column(struct frame *frame, const struct node *node,
                            const struct node *reading)
{
    struct marks own = frame_marks(frame), other = frame_marks(frame);
    bool shares = false;
    mark(&own, node);
    mark(&other, reading->children[0]);
    for (size_t i = 0; i < frame->table->names.count; i++)
        shares |= own.named[i] && other.named[i];
    return shares;
}

/* Without them, its value would be taken to say nothing of the other predictors. */
static void keep_covariates(struct frame *frame, const struct node *reading, struct terms *terms)
{
    size_t count = 0;
    for (const struct formula_term *term = terms->items; term < terms->items + terms->count;
         term++) {
        bool kept = true;
        for (size_t k = 0; k < term->count; k++) {
            const struct node *node = terms->variables[term->variables[k]];
            bool is_earlier =
                term->count == 1 && node_is(node, NODE_CALL, "me") &&
                node->place.start < reading->place.start &&
                !text_equal(node_text(frame->arena, node), node_text(frame->arena, reading));
            kept &= is_earlier || !(is_special_term(node) || is_latent_call(node) ||
                                    shares_a_column(frame, node, reading));
        }
        if (kept)
            terms->items[count++] = *term;
    }
    *terms = (struct terms){true, false, terms->n_variables, terms->variables, count, terms->items};
}

static bool make_plans(struct frame *frame, const struct design_request *request,
                       struct blueprint *plans)
{
    struct strings dot = {0};
    if (!find_dot(frame, request, &dot))
        return false;
    for (size_t i = 0; i < request->n_formulas; i++) {
        const struct formula *formula = &request->formulas[i];
        if ((formula->left && !additions_parse(&formula->left, &plans[i].side, frame->status)) ||
            !terms_expand(frame, formula->right, &dot, &plans[i].terms))
            return false;
        if (formula->reading)
            keep_covariates(frame, formula->reading, &plans[i].terms);
        if (!refuse_circle(frame, &plans[i]))
            return false;
        if (plans[i].terms.has_intercept)
            frame_claim(frame, text_format(frame->arena, "b_%sIntercept", formula->prefix));
    }
    return true;
}

void left_side_mark(const struct left_side *side, struct marks *marks)
{
    const struct node *additions[] = {side->trials,    side->se,    side->weights,
                                      side->censoring, side->lower, side->upper};
    for (size_t i = 0; i < side->n_outcomes; i++)
        if (marks->frame->partial)
            frame_mark_optional(marks, side->outcomes[i]);
        else
            mark(marks, side->outcomes[i]);
    for (size_t i = 0; i < LENGTH(additions); i++)
        mark(marks, additions[i]);
}

/* A column that a formula removes again costs no rows. */
static void mark_needed(struct marks *marks, const struct blueprint *plan)
{
    left_side_mark(&plan->side, marks);
    for (size_t i = 0; i < plan->terms.count; i++)
        for (size_t k = 0; k < plan->terms.items[i].count; k++)
            mark(marks, plan->terms.variables[plan->terms.items[i].variables[k]]);
}

static struct design *assemble(struct frame *frame, const struct design_request *request)
{
    size_t count = request->n_formulas;
    struct blueprint *plans = NEW(frame->arena, struct blueprint, count);
    if (!make_plans(frame, request, plans))
        return NULL;
    size_t n_outcomes = 0;
    size_t n_imputed = 0;
    for (size_t i = 0; i < count && !request->formulas[i].reading; i++) {
        n_outcomes += plans[i].side.n_outcomes;
        n_imputed += plans[i].side.imputes;
    }
    frame->partial =
        (n_imputed || (request->keeps_partial && n_outcomes > 1)) && frame_keeps_partial(frame);
    struct marks needed = frame_marks(frame);
    for (size_t i = 0; !frame->predicting && i < count && !request->formulas[i].reading; i++)
        mark_needed(&needed, &plans[i]);
    needed.observed = n_imputed == n_outcomes ? NULL : needed.observed;
    uint64_t hash = 0, unused = 0;
    if (!frame_choose_rows(frame, &needed, &hash))
        return NULL;
    struct design *design = NEW(frame->arena, struct design, 1);
    *design = (struct design){.n_rows = frame->n_rows,
                              .rows = frame->rows,
                              .numbers = frame->numbers,
                              .n_formulas = count,
                              .responses = NEW(frame->arena, struct observed, count),
                              .predictors = NEW(frame->arena, struct predictor, count),
                              .is_partial = frame->partial,
                              .frame = frame};
    for (size_t i = 0; i < count; i++) {
        const struct formula *formula = &request->formulas[i];
        if (!response_build(frame, &plans[i].side, formula->kind, &design->responses[i],
                            formula->reading ? &unused : &hash) ||
            !additions_build(frame, &plans[i].side, &design->responses[i]) ||
            (formula->has_baseline && !design->responses[i].knots &&
             !baseline_build(frame, &plans[i].side, &design->responses[i])) ||
            !predictor_build(frame, formula, &plans[i].terms, &design->predictors[i]))
            return NULL;
    }
    design->fingerprint = frame_fingerprint(frame, &design->used);
    design->response_fingerprint = hash;
    design->groupings = frame->groupings;
    return design;
}

struct design *design_build(struct arena *arena, const struct design_request *request,
                            struct status *status)
{
    return assemble(frame_new(arena, request, NULL, status), request);
}

struct design *design_rebuild(struct arena *arena, const struct design_request *request,
                              const struct header *header, enum design_use use,
                              struct status *status)
{
    struct frame *frame = frame_new(arena, request, header, status);
    frame->predicting = use == DESIGN_PREDICT;
    return assemble(frame, request);
}

void design_save(const struct design *design, struct header *header)
{
    fitted_constants_save(design->frame->fitted_constants, header);
}

const char *design_where(const struct design *design, size_t row)
{
    return frame_where(design->frame, row);
}
