/* Which effects to integrate, and which of their groups are alike. */
#include "plan/quadrature.h"

#include "base/hash.h"
#include "graph/rows.h"

#include <stdlib.h>

/* An integral takes about 64 nodes, and the sampler then needs about a quarter of the gradients.
 * Each distinct row takes the likelihood at every node, and each row of a kind only a sum. */
enum { LEAST_ROWS_A_CLASS = 16, LEAST_ROWS_A_LINK = 8 };

static bool overlaps(const struct term *a, const struct term *b)
{
    return a->first < b->first + term_size(b) && b->first < a->first + term_size(a);
}

/* Whether the term's coefficients are independent and alike, and nothing else reads them. */
static bool find_prior(const struct graph *graph, const struct term *term, struct entry *prior)
{
    bool plain = term->effect && term->separable && term->width == 1 && term->operand != NONE &&
                 term->n_levels >= QUADRATURE_NODES;
    EACH_TERM(other, graph)
        plain &= other == term || other->operand == NONE || !overlaps(term, other);
    for (size_t p = 0; plain && p < graph->n_form_priors; p++)
        plain = !form_reads(&graph->form_priors[p].form, term);
    size_t count = 0;
    for (const struct entry *entry = graph->precision.items;
         plain && entry < graph->precision.items + graph->precision.count; entry++) {
        if (entry->row - term->first >= term->n_levels &&
            entry->column - term->first >= term->n_levels)
            continue;
        *prior = count++ ? *prior : *entry;
        plain = entry->row == entry->column && entry->slot == prior->slot &&
                entry->weight == prior->weight;
    }
    return plain && count == term->n_levels;
}

struct classed_row {
    uint32_t level, class, row;
};

static int by_level_and_class(const void *a, const void *b)
{
    const struct classed_row *x = a, *y = b;
    return x->level != y->level ? (x->level > y->level) - (x->level < y->level)
                                : (x->class > y->class) - (x->class < y->class);
}

/* NULL if too many differ. The graph's term has no levels. */
static struct classed_row *classify(struct arena *scratch, const struct graph *graph,
                                    const uint32_t *level, size_t most)
{
    const struct likelihood *l = &graph->likelihood;
    struct classed_row *rows = NEW(scratch, struct classed_row, l->n_rows);
    struct index *classes = index_new(scratch);
    const double *const rest[] = {l->y, l->trials}; /* which the key may leave out */
    double *key = NEW(scratch, double, LENGTH(rest) + rows_key_room(graph));
    for (uint32_t row = 0; row < l->n_rows; row++) {
        for (size_t k = 0; k < LENGTH(rest); k++)
            key[k] = rest[k] ? rest[k][row] : 0;
        size_t size = LENGTH(rest) * sizeof *key + rows_key(graph, row, key + LENGTH(rest));
        rows[row] = (struct classed_row){level[row], (uint32_t)index_add(classes, key, size), row};
        if (rows[row].class >= most)
            return NULL;
    }
    qsort(rows, l->n_rows, sizeof *rows, by_level_and_class);
    return rows;
}

static void find_kinds(struct arena *arena, struct arena *scratch, struct quadrature *found,
                       const struct classed_row *rows, const struct likelihood *likelihood)
{
    size_t n_rows = likelihood->n_rows;
    struct kind_row *links = NULL;
    struct index *distinct = index_new(scratch);
    uint32_t *kinds = NEW(scratch, uint32_t, found->count),
             *members = NEW(arena, uint32_t, found->count), *key = NEW(scratch, uint32_t, n_rows);
    size_t *starts = NEW(arena, size_t, found->count + 2), *sizes = starts + 2;
    for (size_t level = 0, i = 0, count; level < found->count; level++, i += count) {
        for (count = 0; i + count < n_rows && rows[i + count].level == level; count++)
            key[count] = rows[i + count].class;
        kinds[level] = (uint32_t)index_add(distinct, key, count * sizeof *key);
        for (size_t k = 0; !sizes[kinds[level]] && k < count; k++) {
            double weight = likelihood->weights ? likelihood->weights[rows[i + k].row] : 1;
            if (weight != 0)
                *PUSH(arena, links, found->n_links) =
                    (struct kind_row){kinds[level], rows[i + k].class, weight};
        }
        sizes[kinds[level]]++;
    }
    found->n_kinds = index_count(distinct);
    for (size_t kind = 1; kind < found->n_kinds; kind++)
        sizes[kind] += sizes[kind - 1];
    for (uint32_t level = 0; level < found->count; level++)
        members[starts[kinds[level] + 1]++] = level;
    found->members = members;
    found->starts = starts;
    found->links = links;
}

static void lay_nodes(struct quadrature *found, size_t t, const struct classed_row *rows)
{
    struct graph *graph = found->graph;
    size_t n = 0;
    for (size_t i = 0; i < graph->likelihood.n_rows; i++)
        n = MAX(n, (rows[i].class + (size_t)1) * QUADRATURE_NODES);
    size_t *copies = NEW(graph->arena, size_t, n);
    uint32_t *nodes = NEW(graph->arena, uint32_t, n);
    for (size_t i = 0; i < graph->likelihood.n_rows; i++)
        copies[(size_t)rows[i].class * QUADRATURE_NODES] = rows[i].row;
    for (size_t i = 0; i < n; i++) {
        nodes[i] = i % QUADRATURE_NODES;
        copies[i] = copies[i - nodes[i]];
    }
    graph->rows = rows_of_sources(
        graph, likelihood_select(graph->arena, &graph->likelihood, n, copies), copies);
    graph->rows->terms[t].level = nodes;
    graph->rows->terms[t].runs = NULL;
}

static bool try_term(struct graph *graph, size_t t, struct quadrature *found)
{
    const struct term *term = &graph->terms[t];
    *found = (struct quadrature){.first = term->first, .count = term->n_levels};
    if (!find_prior(graph, term, &found->prior))
        return false;
    struct arena *scratch = arena_new();
    struct graph copy = graph_copy(scratch, graph);
    copy.terms[t].level = NULL;
    size_t n_rows = graph->rows->likelihood.n_rows;
    const struct classed_row *rows =
        classify(scratch, &copy, term->level, n_rows / LEAST_ROWS_A_CLASS);
    if (rows)
        find_kinds(graph->arena, scratch, found, rows, &graph->likelihood);
    bool pays = rows && found->n_links <= n_rows / LEAST_ROWS_A_LINK;
    if (pays) {
        found->graph = COPY(graph->arena, struct graph, graph, 1);
        lay_nodes(found, t, rows);
    }
    arena_free(scratch);
    return pays;
}

const struct quadrature *quadrature_find(struct graph *graph)
{
    const struct likelihood *likelihood = &graph->likelihood;
    if (!family_is_discrete(likelihood->family) || likelihood_n_columns(likelihood) > 1 ||
        graph->has_factors || likelihood->joint)
        return NULL;
    struct quadrature found;
    for (size_t t = 0; t < graph->n_terms; t++)
        if (try_term(graph, t, &found))
            return COPY(graph->arena, struct quadrature, &found, 1);
    return NULL;
}
