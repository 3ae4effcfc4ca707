/* A normal likelihood in which coefficients have several scales, as a and b do in
 * a + b * x + phi * (y_before - a - b * x_before). Its errors are a sum of scales times linear
 * predictors, so it is a quadratic form with a slot for each pair of scales, as a normal prior is.
 * The rows may fall into a few classes, each with an sd. */
#include "graph/cross.h"
#include "model/written/lowering.h"
#include "num/vector.h"

#include <math.h>

/* The form is factorised whole, and each pair of scales in each class costs a pass over the rows.
 */
enum { MOST_COEFFICIENTS = 200, MOST_SCALES = 8, MOST_CLASSES = 8 };

struct quadratic {
    struct normal_prior prior; /* first, so that this is one */
    size_t scales[MOST_SCALES];
    size_t first_terms[MOST_SCALES + 1]; /* of each scale, and then that of the value 1 */
    double *offsets[MOST_SCALES];
    size_t *classes;
    double *weights, sizes[MOST_CLASSES];
};

static size_t scale_number(struct quadratic *quadratic, size_t scalar)
{
    size_t j = 0, *count = &quadratic->prior.n_scales;
    while (j < *count && quadratic->scales[j] != scalar)
        j++;
    if (j == *count && j < MOST_SCALES)
        quadratic->scales[(*count)++] = scalar;
    return j;
}

/* The classes are of all the data that the sd reads, unless it is a scalar times data. */
static bool read_sd(struct lowering *lowering, struct quadratic *quadratic)
{
    struct arena *arena = lowering->written->arena;
    size_t n = lowering->likelihood.n_rows;
    const struct program *program =
        program_compile(arena, 1, lowering->form.operands + 1, NULL, &(struct status){0});
    struct sum_program in = sum_program_new(&lowering->reader, program, n);
    struct addend *sd = &lowering->common_sd;
    quadratic->classes = NEW(arena, size_t, n);
    if (sum_read_monomial(&in, *program->results, sd)) {
        quadratic->prior.n_sds = 1;
        return true;
    }
    *sd = (struct addend){NONE, 1, NULL, NONE, NULL};
    lowering->class_sds = program;
    quadratic->prior.n_sds = program_classify_rows(program, MOST_CLASSES, quadratic->classes);
    return program_by_row(program, 0) && quadratic->prior.n_sds <= MOST_CLASSES;
}

bool quadratic_read(struct lowering *lowering)
{
    const struct likelihood *likelihood = &lowering->likelihood;
    struct affine_sum *mean = &lowering->operands->predictor;
    lowering->likelihood = lowering->form.likelihood;
    lowering->class_sds = NULL;
    *lowering->operands = (struct lowered_operand){.by_row = true};
    struct quadratic *quadratic = lowering->quadratic =
        NEW(lowering->written->arena, struct quadratic, 1);
    struct sum_program in =
        sum_program_new(&lowering->reader, lowering->form.program, likelihood->n_rows);
    if (!sum_read(&in, *lowering->form.program->results, mean) || !read_sd(lowering, quadratic))
        return false;
    bool usable = scale_number(quadratic, SCALAR_ONE) == 0;
    for (const struct addend *addend = mean->items; addend < mean->items + mean->count; addend++)
        usable &= scale_number(quadratic, addend->scale) < MOST_SCALES &&
                  (addend->slot == NONE || fate_of(lowering, addend));
    /* A flat prior could leave the form singular where a scale vanishes. */
    for (size_t i = 0; i < lowering->n_fates; i++)
        usable &= lowering->fates[i].kind == FATE_STAGE || !lowering->written->parts[i].improper;
    units_leave(lowering);
    return usable && count_coefficients(lowering) <= MOST_COEFFICIENTS;
}

/* What a scale multiplies, at the state's values. */
static struct packed pack_errors(struct arena *arena, const struct quadratic *quadratic, size_t j,
                                 const struct graph_state *state)
{
    const struct graph *graph = state->graph;
    size_t n = graph->likelihood.n_rows;
    double *errors = COPY(arena, double, quadratic->offsets[j], n);
    for (size_t t = quadratic->first_terms[j]; t < quadratic->first_terms[j + 1]; t++) {
        const struct term *term = &graph->terms[t];
        for (size_t e = 0; e < term->width; e++)
            for (size_t row = 0; row < n; row++)
                errors[row] +=
                    term_column(term, e, row) *
                    state->values[term->first + (term->level ? term->level[row] * term->width : 0) +
                                  e];
    }
    struct term *one = COPY(arena, struct term,
                            &graph->terms[quadratic->first_terms[quadratic->prior.n_scales]], 1);
    one->columns = COPY(arena, const double *, (const double *[]){errors}, 1);
    return rows_pack(arena, one, n, NULL);
}

/* The likelihood's precision, in the coefficients less the state's values. */
static void add_precision(struct arena *arena, struct graph_state *state, struct entries *entries)
{
    const struct graph *graph = state->graph;
    const struct term *own = &graph->terms[graph->n_terms - 1];
    const struct quadratic *quadratic = own->detail;
    size_t n = graph->likelihood.n_rows, k = quadratic->prior.n_scales, count = 0;
    struct arena *scratch = arena_new();
    struct packed *packed = NEW(scratch, struct packed, graph->n_terms + k);
    size_t *scales = NEW(scratch, size_t, graph->n_terms + k);
    for (size_t j = 0; j < k; j++) {
        for (size_t t = quadratic->first_terms[j]; t <= quadratic->first_terms[j + 1]; t++) {
            scales[count] = j;
            packed[count++] = t < quadratic->first_terms[j + 1]
                                  ? graph->rows->terms[t]
                                  : pack_errors(scratch, quadratic, j, state);
        }
    }
    double *weights = arena_vector(scratch, n);
    for (size_t c = 0; c < quadratic->prior.n_sds; c++) {
        for (size_t row = 0; row < n; row++)
            weights[row] = quadratic->classes[row] == c ? quadratic->weights[row] : 0;
        size_t first_slot = own->first_slot + c * pair_number(k, 0);
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b <= a; b++)
                cross_terms(&(struct cross){arena, entries, weights,
                                            first_slot + pair_number(scales[a], scales[b])},
                            &packed[a], &packed[b]);
    }
    arena_free(scratch);
}

static void add_scaled_terms(struct lowering *lowering, struct quadratic *quadratic, size_t j)
{
    const struct affine_sum *mean = &lowering->operands->predictor;
    struct affine_sum share = {.n_items = mean->n_items};
    double *offset = quadratic->offsets[j] = arena_vector(lowering->written->arena, mean->n_items);
    for (const struct addend *addend = mean->items; addend < mean->items + mean->count; addend++) {
        if (addend->scale == quadratic->scales[j] && addend->slot != NONE)
            sum_append(lowering->reader.arena, &share, *addend);
        for (size_t i = 0;
             addend->scale == quadratic->scales[j] && addend->slot == NONE && i < mean->n_items;
             i++)
            offset[i] += addend_weight(addend, i);
    }
    if (!j)
        vector_axpy(mean->n_items, -1, lowering->likelihood.y, offset);
    quadratic->first_terms[j] = lowering->written->graph.n_terms;
    terms_add(lowering, 0, &share);
    quadratic->scales[j] = scalar_slot(lowering, quadratic->scales[j]);
}

/* A stage whose items are the first row of each class. */
static size_t store_class_sds(struct lowering *lowering, const struct quadratic *quadratic)
{
    struct written *written = lowering->written;
    size_t firsts[MOST_CLASSES], count = quadratic->prior.n_sds;
    for (size_t row = lowering->likelihood.n_rows; row--;)
        firsts[quadratic->classes[row]] = row;
    size_t slot = store_values(lowering, count, lowering->form.operands[1]);
    struct stage *stage = &written->parts[written->n_parts - 1].stage;
    stage->program = program_select_rows(written->arena, stage->program, count, firsts);
    return slot;
}

void quadratic_build(struct lowering *lowering)
{
    struct graph *graph = &lowering->written->graph;
    struct quadratic *quadratic = lowering->quadratic;
    struct normal_prior *prior = &quadratic->prior;
    size_t n = prior->count = graph->likelihood.n_rows;
    for (size_t j = 0; j < prior->n_scales; j++)
        add_scaled_terms(lowering, quadratic, j);
    prior->scales = quadratic->scales;
    prior->sizes = quadratic->sizes;
    graph->sigma = prior->sd = lowering->class_sds
                                   ? store_class_sds(lowering, quadratic)
                                   : scalar_slot(lowering, lowering->common_sd.scale);
    quadratic->weights = arena_vector(graph->arena, n);
    for (size_t row = 0; row < n; row++) {
        double sd = addend_weight(&lowering->common_sd, row);
        quadratic->weights[row] = 1 / (sd * sd);
        quadratic->sizes[quadratic->classes[row]]++;
        graph->constant -= log(sd);
    }
    quadratic->first_terms[prior->n_scales] = graph->n_terms;
    graph_add_one(graph);
    struct term *own = graph_add_term(graph, (struct term){.operand = NONE, .detail = quadratic});
    graph_set_effect(graph, own, &normal_prior, 0, prior->n_sds * pair_number(prior->n_scales, 0),
                     n);
    graph->likelihood_precision = add_precision;
    graph->precision_is_density = graph->has_dependent_rows = true;
}
