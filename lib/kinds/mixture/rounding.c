/* Which of a mixture's columns are taken as rounded, and the values that stand in for theirs. */
#include "kinds/mixture/parts.h"

#include "io/number.h"
#include "kinds/mixture/normal.h"
#include "num/sort.h"
#include "num/vector.h"

#define GRID_KEY "design-grid"

enum { DIGITS = 6 };

/* Noise of this sd, in steps, leaves no trace of the grid in a density. */
static const double NOISE = 0.5;

bool rounding_recall(struct mixture *mixture, const struct header *stored, struct status *status)
{
    struct arena *arena = mixture->model.description.arena;
    struct strings steps = header_parse_labels(arena, header_get(stored, GRID_KEY));
    bool sound =
        !steps.count || (steps.count == mixture->n_measures && mixture->facets->covariance);
    for (size_t j = 0; sound && j < steps.count; j++) {
        double *step = &mixture->measures[j].step;
        *step = GRID_UNEVEN;
        sound = text_equal(steps.items[j], "uneven") ||
                (number_parse(steps.items[j], step) && *step >= 0 && isfinite(*step));
    }
    return sound || FAIL(status, "the stream's " GRID_KEY " is damaged");
}

void rounding_record(struct mixture *mixture)
{
    struct header *description = &mixture->model.description;
    struct strings steps = {0};
    bool any = false;
    for (size_t j = 0; j < mixture->n_measures; j++) {
        double step = mixture->measures[j].step;
        char text[NUMBER_SIZE];
        number_print(text, step, DIGITS);
        strings_add(description->arena, &steps,
                    text_format(description->arena, "%s", step == GRID_UNEVEN ? "uneven" : text));
        any |= step != 0;
    }
    if (any)
        header_add_labels(description, GRID_KEY, &steps);
}

void rounding_start(struct arena *arena, struct mixture *mixture, bool stored)
{
    size_t n = mixture->data.count, size = n * mixture->n_measures;
    double *widths = arena_vector(arena, size);
    bool any = false;
    EACH_FACET(mixture) {
        for (size_t j = facet->first; facet_is_learnt(facet) && j < facet->first + facet->d; j++) {
            struct measure *measure = &mixture->measures[j];
            double step =
                !stored || measure->step ? grid_find(n, measure->values, widths + j * n) : 0;
            measure->step = stored ? measure->step : step;
            vector_scale(n, 1 / measure->unit, widths + j * n);
            any |= step != 0;
        }
    }
    if (!any)
        return;
    struct random random = random_stream(0, 1);
    double *x = arena_vector(arena, size);
    for (size_t i = 0; i < size; i++)
        x[i] = mixture->data.x[i] + widths[i] * NOISE * random_normal(&random);
    mixture->intervals = (struct intervals){mixture->data.x, widths, x, n};
    mixture->data.x = x;
}

/* The greatest, over a column's values, of the squared width times the rows that have the value. */
static double heaviest_heap(struct intervals column, size_t n)
{
    struct arena *scratch = arena_new();
    double *sorted = arena_vector(scratch, n), heap = 0, heaviest = 0;
    uint32_t *order = NEW(scratch, uint32_t, n);
    sorter_run(sorter_new(scratch, n), n, column.centres, sorted, order);
    for (size_t i = 0; i < n; i++) {
        double width = column.widths[order[i]];
        heap = (i && sorted[i] - sorted[i - 1] < width / 2 ? heap : 0) + width * width;
        heaviest = MAX(heaviest, heap);
    }
    arena_free(scratch);
    return heaviest;
}

/* A cluster of m tied rows would have about 1 / m of the variance of the prior. If that spans a
 * step of the grid, it cannot tell the ties from exact values, and rounding hardly biases an sd. */
static bool matters(const struct mixture *mixture, const struct facet *facet, size_t j, size_t n,
                    struct cluster *const *clusters)
{
    double precisions[MOST_JOINT], greatest = 0;
    for (size_t k = 0; k < n; k++) {
        covariance_invert_row(view_of(facet, clusters[k]).covariance, j, precisions);
        greatest = MAX(greatest, precisions[j]);
    }
    struct intervals column = intervals_from(mixture->intervals, facet->first + j);
    return greatest * heaviest_heap(column, mixture->data.count) > 1;
}

void rounding_review(struct mixture *mixture, size_t n, struct cluster *const *clusters,
                     bool stored)
{
    if (!mixture->intervals.x)
        return;
    vector_copy(mixture->data.count * mixture->n_measures, mixture->intervals.centres,
                mixture->intervals.x);
    bool any = false;
    EACH_FACET(mixture) {
        for (size_t j = 0; !stored && j < facet->d; j++)
            if (facet->measures[j].step && !matters(mixture, facet, j, n, clusters))
                facet->measures[j].step = 0;
        any |= facet_is_rounded(facet);
    }
    if (!any)
        mixture->intervals = (struct intervals){0};
}

void rounding_impute(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                     struct random *random)
{
    struct arena *scratch = arena_new();
    double *room = arena_vector(scratch, n * BLOCK);
    for (size_t first = 0; first < mixture->data.count; first += BLOCK) {
        struct data_points points = points_part(mixture->data, first, BLOCK);
        uint32_t chosen[BLOCK], rows[BLOCK];
        clusters_draw(mixture, n, clusters, points, room, random, chosen);
        for (size_t k = 0; k < n; k++) {
            size_t count = 0;
            for (size_t i = 0; i < points.count; i++)
                if (chosen[i] == k)
                    rows[count++] = (uint32_t)(first + i);
            EACH_FACET(mixture)
                normal_impute(facet, clusters[k]->cells + facet->offset,
                              intervals_from(mixture->intervals, facet->first), count, rows,
                              random);
        }
    }
    arena_free(scratch);
}
