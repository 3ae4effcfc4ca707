/* A map, from a table whose first two columns name neighbours; and car(), which is made of one. */
#include "base/union-find.h"
#include "formula/factor.h"
#include "formula/parts.h"
#include "graph/ops/zero-sum.h"

#include <string.h>

struct map_of_areas {
    struct frame *frame;
    struct index *names;
    size_t n_edges;
    struct edge *edges;
};

static uint32_t number_of(const struct map_of_areas *map, const char *label)
{
    return (uint32_t)index_add(map->names, label, strlen(label));
}

/* A pair may come in either order, or in both. */
static void add_edges(struct map_of_areas *map, const struct second_table *table)
{
    struct index *seen = index_new(map->frame->arena);
    for (const char *const *pair = table->cells; pair < table->cells + 2 * table->n_rows;
         pair += 2) {
        uint32_t one = number_of(map, pair[0]), other = number_of(map, pair[1]);
        struct edge edge = {MIN(one, other), MAX(one, other)};
        if (one != other && index_add(seen, &edge, sizeof edge) == map->n_edges)
            *PUSH(map->frame->arena, map->edges, map->n_edges) = edge;
    }
}

/* An area of the data that the table spells otherwise would silently be an island. */
static bool check_spellings(const struct map_of_areas *map, const struct node *file)
{
    struct arena *arena = map->frame->arena;
    struct index *keys = index_new(arena);
    for (size_t i = 0; i < index_count(map->names); i++) {
        const char *label = index_key(map->names, i), *key = label_key(arena, label);
        size_t first = index_add(keys, key, strlen(key));
        if (first < i)
            return FAIL_AT(file, map->frame->status,
                           "'%s' and '%s' look like one area\nspell it alike in both tables",
                           (const char *)index_key(map->names, first), label);
    }
    return true;
}

/* The place of each area: connected ones side by side, and islands last. */
static size_t *find_places(const struct map_of_areas *map, struct map *found)
{
    struct arena *arena = map->frame->arena;
    size_t n = index_count(map->names), *parents = NEW(arena, size_t, n),
           *sizes = NEW(arena, size_t, n), *next = NEW(arena, size_t, n),
           *places = NEW(arena, size_t, n), *ends = NULL, end = 0;
    for (size_t i = 0; i < n; i++)
        parents[i] = i;
    for (const struct edge *edge = map->edges; edge < map->edges + map->n_edges; edge++) {
        size_t one = find_root(parents, edge->from), other = find_root(parents, edge->to);
        parents[MAX(one, other)] = MIN(one, other);
    }
    for (size_t i = 0; i < n; i++)
        sizes[find_root(parents, i)]++;
    for (size_t i = 0; i < n; i++) {
        next[i] = end;
        if (sizes[i] > 1)
            *PUSH(arena, ends, found->n_parts) = end += sizes[i];
    }
    for (size_t i = 0; i < n; i++)
        places[i] = sizes[i] == 1 ? end++ : next[find_root(parents, i)]++;
    found->ends = ends;
    return places;
}

static bool check_islands(struct frame *frame, const struct node *file, const struct strings *areas,
                          const size_t *places, size_t n_connected)
{
    struct strings islands = {0};
    for (size_t i = 0; i < areas->count; i++)
        if (places[i] >= n_connected)
            strings_add(frame->arena, &islands, areas->items[i]);
    if (islands.count == areas->count)
        return FAIL_AT(file, frame->status,
                       "no area of the data has a neighbour in this table\nthey are %s",
                       strings_join(frame->arena, areas, ", ", 8));
    if (islands.count && frame->fitting)
        note(frame->status, "%s gives no neighbour for %s, so each is an independent normal",
             file->text, strings_join(frame->arena, &islands, ", ", 8));
    return true;
}

bool neighbours_read(struct frame *frame, const struct node *file, struct strings *areas,
                     struct map *found)
{
    struct second_table table;
    *found = (struct map){0};
    if (!second_table_read(frame, file, 2, false, &table))
        return false;
    if (table.n_columns < 2)
        return FAIL_AT(file, frame->status, "a table of edges needs two columns of areas");
    struct map_of_areas map = {frame, .names = index_new(frame->arena)};
    for (size_t i = 0; i < areas->count; i++)
        number_of(&map, areas->items[i]);
    add_edges(&map, &table);
    const size_t *places = find_places(&map, found);
    if (!check_spellings(&map, file) ||
        !check_islands(frame, file, areas, places,
                       found->ends ? found->ends[found->n_parts - 1] : 0))
        return false;
    size_t n = index_count(map.names);
    double *degrees = NEW(frame->arena, double, n);
    *areas = (struct strings){n, NEW(frame->arena, const char *, n)};
    for (size_t i = 0; i < n; i++)
        areas->items[places[i]] = index_key(map.names, i);
    for (struct edge *edge = map.edges; edge < map.edges + map.n_edges; edge++) {
        *edge = (struct edge){(uint32_t)places[edge->from], (uint32_t)places[edge->to]};
        degrees[edge->from]++;
        degrees[edge->to]++;
    }
    found->n_edges = map.n_edges;
    found->edges = map.edges;
    found->degrees = degrees;
    return true;
}

bool car_build(struct frame *frame, const struct node *call, const char *prefix,
               struct predictor *predictor)
{
    enum { EDGES, AREAS, TYPE, N_ARGUMENTS, MOST_AREAS = 20000 };
    static const char *const types[] = {"escar", "icar", "bym2", "esicar", NULL};
    const struct node *arguments[N_ARGUMENTS];
    struct car_term car = {0};
    if (!node_arguments(call, (const char *[]){"M", "gr", "type", NULL}, 2, arguments,
                        frame->status))
        return false;
    int type = arguments[TYPE]
                   ? text_choose(frame->arena, arguments[TYPE]->text, types, frame->status)
                   : 0;
    if (type < 0)
        return FAIL_AT(arguments[TYPE], frame->status, "%s", frame->status->message);
    car.type = type > CAR_BYM2 ? CAR_INTRINSIC : (enum car_type)type;
    struct strings areas = {0};
    if (!(car.name = predictor_name_term(frame, call, prefix,
                                         node_name(frame->arena, arguments[AREAS]), "")) ||
        (!frame_earlier(frame) && !factor_occurring(frame, arguments[AREAS], &areas)) ||
        !frame_keep_for_whole(frame, text_format(frame->arena, "areas of %s", car.name), &areas) ||
        !neighbours_read(frame, arguments[EDGES], &areas, &car.map) ||
        !factor_within(frame, arguments[AREAS], areas, arguments[EDGES]->text, &car.grouping))
        return false;
    *PUSH(frame->arena, predictor->cars, predictor->n_cars) = car;
    return areas.count <= MOST_AREAS ||
           FAIL_AT(call, frame->status, "a map is limited to %d areas", MOST_AREAS);
}
