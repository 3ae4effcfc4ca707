/* Each scenario is scanned by itself. The dips wait in a queue and are descended side by side,
 * since an expression costs far less for a block of values than for one at a time. */
#include "bdadecide/span.h"

#include "base/simd.h"
#include "num/scalar.h"
#include "num/vector.h"

struct queue {
    const struct span *all;
    struct scan laid;    /* the points that all scenarios share */
    struct span waiting; /* the scenario of each dip */
    double **sources;    /* of those */
    size_t scenarios[BLOCK];
    struct descent descents[BLOCK];
    double actions[BLOCK];
    double *floors, scale;
};

static void seat(struct queue *queue, size_t place, size_t scenario)
{
    queue->scenarios[place] = scenario;
    for (size_t k = 0; k < queue->all->n_sources; k++)
        queue->sources[k][place] = queue->all->sources[k][scenario];
}

/* Take a step down each dip. Those that are at the bottom leave. */
static void advance(struct queue *queue)
{
    double *actions = queue->actions, losses[BLOCK];
    size_t *count = &queue->waiting.count;
    for (size_t i = 0; i < *count;) {
        struct descent *descent = &queue->descents[i];
        actions[i] = descent_propose(descent);
        if (isnan(actions[i])) {
            double *floor = &queue->floors[queue->scenarios[i]];
            *floor = MIN(*floor, descent->best.value);
            *descent = queue->descents[--*count];
            seat(queue, i, queue->scenarios[*count]);
        } else {
            i++;
        }
    }
    span_try(&queue->waiting, *count, actions, true, losses);
    for (size_t i = 0; i < *count; i++)
        descent_take(&queue->descents[i], (struct extremum){actions[i], losses[i]});
}

/* Add the landmarks of a scenario to the points, and take its losses there. */
static void scan_scenario(struct scan *scan, struct interval range, struct span span,
                          size_t scenario, bool thorough)
{
    span.first = scenario;
    span.count = 1;
    scan_add_landmarks(scan, range, &span);
    if (thorough)
        scan_add_breaks(scan, &span, scenario);
    span_try(&span, scan->count, scan->points, false, scan->values);
    scan_finish(scan);
}

static void add_dips(struct queue *queue, const struct scan *scan, size_t scenario)
{
    double *floor = &queue->floors[scenario];
    *floor = MIN(*floor, scan->values[scan->lowest]);
    bool one_dip = scan_is_valley(scan, 0);
    size_t next = one_dip ? scan->lowest : 0, *count = &queue->waiting.count;
    size_t end = one_dip ? MIN(next + 2, scan->count) : scan->count;
    while (descent_find(&queue->descents[*count], end, scan->points, scan->values, &next, *floor))
        for (seat(queue, (*count)++, scenario); *count == BLOCK;)
            advance(queue);
}

/* False if the scenario's loss falls without end. */
static bool enter(struct queue *queue, size_t scenario, struct interval range, bool thorough)
{
    struct scan scan;
    vector_copy(scan.count = queue->laid.count, queue->laid.points, scan.points);
    scan_scenario(&scan, range, *queue->all, scenario, thorough);
    if (isinf(scan_narrow(&scan, range, 1).lower))
        return false;
    queue->floors[scenario] = INFINITY;
    add_dips(queue, &scan, scenario);
    bool was_rugged = false;
    for (int zoom = 0; thorough && zoom < MOST_ZOOMS; zoom++) {
        range = scan_zoom(&scan, range);
        scan_lay(&scan, range, MOST_STEPS);
        scan_scenario(&scan, range, *queue->all, scenario, thorough);
        add_dips(queue, &scan, scenario);
        bool is_valley = scan_is_valley(&scan, SCAN_ROUNDING);
        if (was_rugged && is_valley)
            break;
        was_rugged = !is_valley;
    }
    return true;
}

/* Of one scenario in each `stride`. */
static bool find_floors(struct queue *queue, struct interval range, size_t stride, bool thorough)
{
    bool found = true;
    for (size_t i = 0; found && i < queue->all->count; i += stride)
        found = queue->all->weights[i] == 0 || enter(queue, i, range, thorough);
    while (queue->waiting.count)
        advance(queue);
    return found;
}

/* Whether a thorough search does better than a quick one, in some of the scenarios. */
static bool is_rugged(struct arena *arena, struct queue *queue, struct interval range)
{
    enum { TRIED = 128 };
    const double slack = 1e-9;
    size_t count = queue->all->count, stride = count / TRIED + 1;
    if (!find_floors(queue, range, stride, false))
        return true;
    const double *quick = COPY(arena, double, queue->floors, count);
    bool lower = !find_floors(queue, range, stride, true);
    for (size_t i = 0; i < count; i += stride)
        lower |= quick[i] - queue->floors[i] > slack * (fabs(queue->floors[i]) + queue->scale);
    return lower;
}

bool span_floors(const struct span *span, struct interval range, double scale, double *floors)
{
    struct arena *scratch = arena_new();
    struct queue *queue = NEW(scratch, struct queue, 1);
    queue->all = span;
    queue->floors = floors;
    queue->scale = fabs(scale);
    queue->sources = NEW(scratch, double *, span->n_sources);
    for (size_t k = 0; k < span->n_sources; k++)
        queue->sources[k] = NEW(scratch, double, BLOCK);
    queue->waiting =
        (struct span){span->search, (const double **)queue->sources, .n_sources = span->n_sources};
    scan_lay(&queue->laid, range, MOST_STEPS);
    bool found = find_floors(queue, range, 1, is_rugged(scratch, queue, range));
    arena_free(scratch);
    return found && vector_finite(span->count, floors);
}
