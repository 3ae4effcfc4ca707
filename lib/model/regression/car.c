/* car(): effects that are like their neighbours' (Besag 1974).
 *
 * An intrinsic field sums to zero over each connected part of the map. Its coefficients are the
 * running sums along a walk through that part, so that each area is the difference of two of them,
 * and the precision stays sparse. */
#include "graph/ops/zero-sum.h"
#include "model/regression/parts.h"
#include "num/blas.h"
#include "num/sort.h"
#include "num/sparse.h"
#include "num/vector.h"

enum { MOST_PROPER = 4000 };

static size_t count_connected(const struct map *map)
{
    return map->ends[map->n_parts - 1];
}

static bool add_share(struct regression *regression, const char *label, const char *name,
                      size_t value, struct status *status)
{
    struct hyper_request request = {.first = value, .support = {0, 1}, .guess = 0.5, .scale = 1};
    return add_parameter(regression, SHOW_SCALES,
                         NAMES(text_format(regression->arena, "%s%s", label, name), name),
                         "beta(1, 1)", request, status);
}

static struct term *add_areas(struct regression *regression, size_t operand,
                              const struct car_term *car)
{
    return graph_add_term(&regression->graph,
                          (struct term){operand, 0, car->grouping.levels.count, 1,
                                        car->grouping.level,
                                        .columns = NEW(regression->arena, const double *, 1)});
}

/* The precision is (D - alpha W) / sd^2. The term's detail is the eigenvalues of W over D. */
static double proper_precision(const struct term *term, const double *values, double *slots)
{
    const double *eigenvalues = term->detail, sd = values[term->first_hyper],
                 alpha = values[term->first_hyper + 1];
    double sum = -(double)term->n_levels * log(sd);
    slots[0] = 1 / (sd * sd);
    slots[1] = alpha * slots[0];
    for (size_t i = 0; i < term->n_levels; i++)
        sum += log1p(-alpha * eigenvalues[i]) / 2;
    return sum;
}

static void proper_backward(const struct term *term, const double *values, const double *slots,
                            const double *slot_partials, double *partials)
{
    const double *eigenvalues = term->detail, sd = values[term->first_hyper],
                 alpha = values[term->first_hyper + 1];
    partials[term->first_hyper] -=
        ((double)term->n_levels + 2 * vector_dot(2, slots, slot_partials)) / sd;
    partials[term->first_hyper + 1] += slots[0] * slot_partials[1];
    for (size_t i = 0; i < term->n_levels; i++)
        partials[term->first_hyper + 1] -= eigenvalues[i] / (1 - alpha * eigenvalues[i]) / 2;
}

static void find_eigenvalues(const struct map *map, size_t n, double *eigenvalues)
{
    struct arena *scratch = arena_new();
    double *matrix = NEW(scratch, double, n *n);
    for (const struct edge *e = map->edges; e < map->edges + map->n_edges; e++)
        matrix[e->from * n + e->to] = matrix[e->to * n + e->from] =
            1 / sqrt(map->degrees[e->from] * map->degrees[e->to]);
    blas_eigen(n, matrix, eigenvalues);
    for (size_t i = 0; i < n; i++)
        eigenvalues[i] = fmin(eigenvalues[i], 1);
    arena_free(scratch);
}

static size_t add_proper(struct regression *regression, size_t operand, const struct car_term *car,
                         size_t sd)
{
    static const struct effect effect = {proper_precision, proper_backward, NULL};
    struct graph *graph = &regression->graph;
    const struct map *map = &car->map;
    struct term *term = add_areas(regression, operand, car);
    size_t n = term->n_levels, first_entry = graph->precision.count;
    double *eigenvalues = NEW(graph->arena, double, n);
    if (!regression->on_new_rows)
        find_eigenvalues(map, n, eigenvalues);
    term->detail = eigenvalues;
    graph_set_effect(graph, term, &effect, sd, 2, n);
    for (size_t i = 0, at = term->first; i < n; i++, at++) {
        entries_add(graph->arena, &graph->precision, at, at, term->first_slot,
                    fmax(map->degrees[i], 1));
        graph->constant += log(fmax(map->degrees[i], 1)) / 2;
    }
    for (const struct edge *e = map->edges; e < map->edges + map->n_edges; e++)
        entries_add(graph->arena, &graph->precision, term->first + e->from, term->first + e->to,
                    term->first_slot + 1, -1);
    graph_order_field(graph, term, first_entry);
    return term->first;
}

/* For each area, the variance of the field when its sd is 1. Returns the log of the product of the
 * parts' numbers of spanning trees. With one area of each part tied down, the precision has an
 * inverse, whose diagonal is the slope of its log determinant. */
static double measure_field(struct arena *arena, const struct map *map, double *variances)
{
    size_t n = count_connected(map);
    struct sparse_pair *pairs = NEW(arena, struct sparse_pair, map->n_edges);
    for (size_t e = 0; e < map->n_edges; e++)
        pairs[e] = (struct sparse_pair){map->edges[e].from, map->edges[e].to};
    uint32_t *order = sparse_order(arena, n, map->n_edges, pairs, &(double){0}),
             *place = NEW(arena, uint32_t, n);
    for (size_t k = 0; k < n; k++)
        place[order[k]] = (uint32_t)k;
    for (size_t e = 0; e < map->n_edges; e++)
        pairs[e] = (struct sparse_pair){place[pairs[e].row], place[pairs[e].column]};
    const struct sparse_pattern *pattern =
        sparse_analyse(arena, n, n, map->n_edges, pairs, INFINITY);
    struct sparse_factor factor = sparse_factor_new(arena, pattern);
    for (size_t e = 0; e < map->n_edges; e++)
        factor.values[sparse_position(pattern, pairs[e])] = -1;
    for (size_t i = 0; i < n; i++)
        factor.values[sparse_diagonal(pattern, place[i])] = map->degrees[i];
    for (size_t part = 0; part < map->n_parts; part++)
        factor.values[sparse_diagonal(pattern, place[map->ends[part] - 1])]++;
    sparse_factorize(&factor);
    double *sums = arena_vector(arena, n), *inverse = arena_vector(arena, pattern->n_entries);
    double log_trees = -2 * vector_sum_logs(n, factor.inverse_pivots);
    vector_fill(n, 1, sums);
    sparse_solve(&factor, sums);
    sparse_solve_transposed(&factor, sums);
    for (size_t k = 0; k < n; k++)
        inverse[sparse_diagonal(pattern, k)] = 2 * factor.inverse_pivots[k];
    sparse_factorize_backward(&factor, inverse);
    for (size_t part = 0, start = 0; part < map->n_parts; start = map->ends[part++]) {
        double size = (double)(map->ends[part] - start), total = 0;
        for (size_t i = start; i < map->ends[part]; i++)
            total += sums[place[i]] / size;
        for (size_t i = start; i < map->ends[part]; i++)
            variances[i] =
                inverse[sparse_diagonal(pattern, place[i])] + (total - 2 * sums[place[i]]) / size;
    }
    return log_trees;
}

/* The areas in the order of a depth-first walk, which mostly steps to a neighbour. */
static uint32_t *walk_map(struct arena *arena, const struct map *map, size_t n)
{
    uint32_t *ends = NEW(arena, uint32_t, 2 * map->n_edges), *walk = NEW(arena, uint32_t, n);
    for (size_t e = 0; e < map->n_edges; e++)
        ends[2 * e] = map->edges[e].from, ends[2 * e + 1] = map->edges[e].to;
    struct buckets by_area = sort_by_key(arena, 2 * map->n_edges, ends, n);
    uint32_t *stack = NEW(arena, uint32_t, 2 * map->n_edges + 1);
    bool *seen = NEW(arena, bool, n);
    for (size_t root = 0, count = 0; root < n; root++) {
        size_t depth = 0;
        for (stack[depth++] = (uint32_t)root; depth;) {
            uint32_t area = stack[--depth];
            if (seen[area])
                continue;
            seen[walk[count++] = area] = true;
            for (size_t k = by_area.starts[area]; k < by_area.starts[area + 1]; k++)
                stack[depth++] = ends[by_area.items[k] ^ 1];
        }
    }
    return walk;
}

struct field {
    size_t n_areas, plain;      /* the second is the first of BYM2's independent effects, or NONE */
    struct summand (*areas)[2]; /* as values with a weight of 1, -1 or 0 */
};

static struct field lay_field(struct arena *arena, const struct car_term *car, size_t first)
{
    const struct map *map = &car->map;
    size_t n = car->grouping.levels.count;
    struct field field = {n, NONE, arena_alloc(arena, n, sizeof *field.areas)};
    const uint32_t *walk = walk_map(arena, map, n);
    for (size_t k = 0, part = 0, next = first; k < n; k++) {
        bool connected = part < map->n_parts, ends = connected && k + 1 == map->ends[part];
        bool starts = !connected || k == (part ? map->ends[part - 1] : 0);
        field.areas[walk[k]][0] = (struct summand){ends ? first : next, !ends};
        field.areas[walk[k]][1] = (struct summand){starts ? first : next - 1, starts ? 0 : -1};
        next += !ends;
        part += ends;
    }
    return field;
}

static void report_field(const struct op *op, struct graph_state *state)
{
    const struct field *field = op->detail;
    for (size_t i = 0; i < field->n_areas; i++)
        state->values[op->first + i] =
            form_value(&(struct form){2, .items = field->areas[i]}, state->values) +
            (field->plain == NONE ? 0 : state->values[field->plain + i]);
}

/* BYM2 gives the field the share rho of the variance, and independent effects, which have no
 * detail, the rest (Riebler and others 2016). */
static double share_of(const struct term *term, const double *values)
{
    double rho = values[term->first_hyper + 1];
    return term->detail ? rho : 1 - rho;
}

static double shared_precision(const struct term *term, const double *values, double *slots)
{
    *slots = 1 / (pow(values[term->first_hyper], 2) * share_of(term, values));
    return (double)term->n_levels * log(*slots) / 2;
}

static void shared_backward(const struct term *term, const double *values, const double *slots,
                            const double *slot_partials, double *partials)
{
    double in_log = (double)term->n_levels / 2 + *slots * *slot_partials;
    partials[term->first_hyper] -= 2 * in_log / values[term->first_hyper];
    partials[term->first_hyper + 1] -= (term->detail ? 1 : -1) * in_log / share_of(term, values);
}

static const struct effect shared_effect = {shared_precision, shared_backward, NULL};

/* Under BYM2, the variances of each part have a geometric mean of 1. */
static void add_differences(struct graph *graph, const struct car_term *car,
                            const struct field *field, size_t slot)
{
    struct arena *scratch = arena_new();
    const struct map *map = &car->map;
    double *weights = NEW(scratch, double, field->n_areas);
    graph->constant += measure_field(scratch, map, weights) / 2;
    for (size_t part = 0, start = 0; part < map->n_parts; start = map->ends[part++]) {
        size_t size = map->ends[part] - start;
        double log_weight =
            car->type == CAR_BYM2 ? vector_sum_logs(size, weights + start) / (double)size : 0;
        vector_fill(size, exp(log_weight), weights + start);
        graph->constant += log((double)size) + (double)(size - 1) * log_weight / 2;
    }
    for (const struct edge *e = map->edges; e < map->edges + map->n_edges; e++) {
        const struct summand *from = field->areas[e->from], *to = field->areas[e->to];
        struct summand difference[] = {
            from[0], from[1], {to[0].value, -to[0].weight}, {to[1].value, -to[1].weight}};
        entries_add_square(graph->arena, &graph->precision, LENGTH(difference), difference, slot,
                           weights[e->from]);
    }
    for (size_t i = count_connected(map); i < field->n_areas; i++)
        entries_add_square(graph->arena, &graph->precision, 1, field->areas[i], slot, 1);
    arena_free(scratch);
}

static void fill_side(struct regression *regression, const struct car_term *car,
                      const struct field *field, size_t side, struct term *term)
{
    size_t n_rows = regression->design->n_rows;
    uint32_t *level = NEW(regression->arena, uint32_t, n_rows);
    double *signs = NEW(regression->arena, double, n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        struct summand summand = field->areas[car->grouping.level[row]][side];
        level[row] = (uint32_t)(summand.value - term->first);
        signs[row] = summand.weight;
    }
    term->level = level;
    term->columns = COPY(regression->arena, const double *, &signs, 1);
}

static size_t add_intrinsic(struct regression *regression, size_t operand,
                            const struct car_term *car, const char *name, size_t sd)
{
    static const struct op_type report_op = {.report = report_field};
    struct graph *graph = &regression->graph;
    size_t n = car->grouping.levels.count, count = n - car->map.n_parts,
           first_entry = graph->precision.count;
    struct term *term = graph_add_term(graph, (struct term){operand, 0, count, 1, .detail = car});
    struct field field = lay_field(graph->arena, car, term->first);
    graph_set_effect(graph, term, car->type == CAR_BYM2 ? &shared_effect : &scaled_effect, sd, 1,
                     count);
    add_differences(graph, car, &field, term->first_slot);
    graph_order_field(graph, term, first_entry);
    show_latent(regression, name, term->first, count);
    fill_side(regression, car, &field, 0, term);
    fill_side(regression, car, &field, 1, graph_add_view(graph, term));
    if (car->type == CAR_BYM2) {
        term = add_areas(regression, operand, car);
        graph_set_effect(graph, term, &shared_effect, sd, 1, n);
        for (size_t at = field.plain = term->first; at < term->first + n; at++)
            entries_add(graph->arena, &graph->precision, at, at, term->first_slot, 1);
        show_latent(regression, text_format(graph->arena, "%s_plain", name), term->first, n);
    }
    return graph_add_op(graph, (struct op){&report_op, COPY(graph->arena, struct field, &field, 1),
                                           graph_add_values(graph, n), n, .statement = -1})
        ->first;
}

bool add_car(struct regression *regression, size_t operand, const struct car_term *car,
             struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[operand];
    const struct strings *areas = &car->grouping.levels;
    if (car->type == CAR_PROPER && areas->count > MOST_PROPER)
        return FAIL(status, "a proper car() is limited to %d areas\nuse type = \"bym2\"",
                    MOST_PROPER);
    size_t sd = graph_add_values(&regression->graph, 2);
    double size = source->operand->guess.scale;
    if (!add_scale(regression, NAMES(text_format(arena, "%ssdcar", source->label), "sdcar"),
                   default_exponential(arena, size), sd, size / 2, status) ||
        (car->type != CAR_INTRINSIC &&
         !add_share(regression, source->label, car->type == CAR_BYM2 ? "rhocar" : "car", sd + 1,
                    status)))
        return false;
    size_t first = car->type == CAR_PROPER
                       ? add_proper(regression, operand, car, sd)
                       : add_intrinsic(regression, operand, car,
                                       text_format(arena, "%s%s", source->prefix, car->name), sd);
    for (size_t i = 0; i < areas->count; i++)
        show(regression, SHOW_EFFECTS,
             text_format(arena, "%srcar[%s]", source->label, areas->items[i]), first + i);
    return true;
}
