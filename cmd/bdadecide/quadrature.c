/* A place is counted in cells from the lowest score. Within a cell, values come from the cubic
 * through its nodes, which costs far less than a quantile. */
#include "bdadecide/quadrature.h"

#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

static const double ABSCISSAS[CELL_NODES] = {0.06943184420297371, 0.33000947820757187,
                                             0.66999052179242813, 0.93056815579702629};
static const double WEIGHTS[CELL_NODES] = {0.17392742256872693, 0.32607257743127307,
                                           0.32607257743127307, 0.17392742256872693};

/* Towards a centre, cells shrink from 8 whole ones by this ratio, to about 1e-9 of one. */
static const double WIDEST_GRADE = 8, GRADE_RATIO = 0.75;
enum { GRADES = 80, MOST_PLACES = 2 * MOST_BREAKS };

static double score_at(const struct quadrature *quadrature, double place)
{
    struct interval scores = quadrature->scores;
    return scores.lower + (scores.upper - scores.lower) * place / QUADRATURE_CELLS;
}

static double density_at(const struct quadrature *quadrature, double place)
{
    struct interval scores = quadrature->scores;
    double z = score_at(quadrature, place);
    return exp(-z * z / 2) / sqrt(2 * M_PI) * (scores.upper - scores.lower) / QUADRATURE_CELLS;
}

struct nodes nodes_new(struct arena *arena)
{
    return (struct nodes){0, NEW(arena, double, MOST_NODES), NEW(arena, double, MOST_NODES)};
}

struct quadrature *quadrature_new(struct arena *arena, struct scalar_function quantile,
                                  struct interval scores)
{
    struct quadrature *quadrature = NEW(arena, struct quadrature, 1);
    struct nodes *nodes = &quadrature->uncut;
    quadrature->scores = scores;
    *nodes = nodes_new(arena);
    for (size_t cell = 0; cell < QUADRATURE_CELLS; cell++) {
        for (size_t k = 0; k < CELL_NODES; k++, nodes->count++) {
            double place = cell + ABSCISSAS[k];
            nodes->values[nodes->count] =
                quantile.at(score_at(quadrature, place), quantile.context);
            nodes->weights[nodes->count] = WEIGHTS[k] * density_at(quadrature, place);
        }
        quadrature->grid[cell] = nodes->values[cell * CELL_NODES];
    }
    return quadrature;
}

/* It stays between the nodes on either side, as a quantile must. */
static double value_at(const struct quadrature *quadrature, double place)
{
    const struct nodes *nodes = &quadrature->uncut;
    size_t cell = MIN((size_t)place, QUADRATURE_CELLS - 1), next = cell * CELL_NODES;
    const double *values = nodes->values + next;
    double t = place - cell, value = values[0];
    for (size_t k = 0; k < CELL_NODES; k++) {
        double term = values[k] - values[0];
        for (size_t j = 0; j < CELL_NODES; j++)
            term *= j == k ? 1 : (t - ABSCISSAS[j]) / (ABSCISSAS[k] - ABSCISSAS[j]);
        value += term;
        next += t > ABSCISSAS[k];
    }
    return fmin(fmax(value, nodes->values[next - (next > 0)]),
                nodes->values[MIN(next, nodes->count - 1)]);
}

struct inversion {
    const struct quadrature *quadrature;
    double first_cell, value;
};

static double excess(double offset, void *context)
{
    const struct inversion *inversion = context;
    return value_at(inversion->quadrature, inversion->first_cell + offset) - inversion->value;
}

/* Of a value within the grid; NaN if it is at an end. */
static double place_of(const struct quadrature *quadrature, double value)
{
    size_t n_below = vector_count_below(QUADRATURE_CELLS, quadrature->grid, value);
    struct inversion inversion = {quadrature, n_below - (n_below > 0), value};
    return inversion.first_cell +
           scalar_root((struct scalar_function){excess, &inversion}, 0, 1 + ABSCISSAS[1]);
}

static size_t add_place(double *places, size_t count, double place)
{
    places[count] = place;
    return count + (place > 0 && place < QUADRATURE_CELLS);
}

/* In increasing order. Centres are graded while there is room. */
static size_t find_places(const struct quadrature *quadrature, size_t n_breaks,
                          const struct break_point *breaks, double *places)
{
    size_t count = 0;
    for (size_t i = 0; i < n_breaks; i++) {
        double place = place_of(quadrature, breaks[i].x), reach = WIDEST_GRADE;
        count = add_place(places, count, place);
        if (breaks[i].kind != BREAK_CENTRE || count + 2 * (size_t)GRADES > MOST_PLACES - n_breaks)
            continue;
        for (int grade = 0; grade < GRADES; grade++, reach *= GRADE_RATIO)
            count = add_place(places, add_place(places, count, place - reach), place + reach);
    }
    sort_doubles(count, places);
    return count;
}

static void add_piece(const struct quadrature *quadrature, double from, double to,
                      struct nodes *nodes)
{
    for (size_t k = 0; to > from && k < CELL_NODES; k++, nodes->count++) {
        double place = from + (to - from) * ABSCISSAS[k];
        nodes->values[nodes->count] = value_at(quadrature, place);
        nodes->weights[nodes->count] = (to - from) * WEIGHTS[k] * density_at(quadrature, place);
    }
}

static void add_cells(const struct quadrature *quadrature, size_t first, size_t end,
                      struct nodes *nodes)
{
    size_t start = first * CELL_NODES, count = (end - first) * CELL_NODES;
    vector_copy(count, quadrature->uncut.values + start, nodes->values + nodes->count);
    vector_copy(count, quadrature->uncut.weights + start, nodes->weights + nodes->count);
    nodes->count += count;
}

void quadrature_cut(const struct quadrature *quadrature, size_t n_breaks,
                    const struct break_point *breaks, struct nodes *nodes)
{
    double places[MOST_PLACES];
    size_t n_places = find_places(quadrature, n_breaks, breaks, places), next_cell = 0;
    nodes->count = 0;
    for (size_t i = 0; i < n_places;) {
        size_t cell = (size_t)places[i];
        add_cells(quadrature, next_cell, cell, nodes);
        next_cell = cell + 1;
        double from = cell;
        for (; i < n_places && places[i] < next_cell; from = places[i++])
            add_piece(quadrature, from, places[i], nodes);
        add_piece(quadrature, from, next_cell, nodes);
    }
    add_cells(quadrature, next_cell, QUADRATURE_CELLS, nodes);
}
