/* A map, from a table whose first two columns name neighbours. */
#include "model/written/fields.h"

#include "base/union-find.h"

#include <string.h>

struct map_of_areas {
    struct written *written;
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
    struct index *seen = index_new(map->written->arena);
    for (const char *const *pair = table->cells; pair < table->cells + 2 * table->n_rows;
         pair += 2) {
        uint32_t one = number_of(map, pair[0]), other = number_of(map, pair[1]);
        struct edge edge = {MIN(one, other), MAX(one, other)};
        if (one != other && index_add(seen, &edge, sizeof edge) == map->n_edges)
            *PUSH(map->written->arena, map->edges, map->n_edges) = edge;
    }
}

/* An area of the data that the table spells otherwise would silently be an island. */
static bool check_spellings(const struct map_of_areas *map, const struct node *file)
{
    struct arena *arena = map->written->arena;
    struct index *keys = index_new(arena);
    for (size_t i = 0; i < index_count(map->names); i++) {
        const char *label = index_key(map->names, i), *key = label_key(arena, label);
        size_t first = index_add(keys, key, strlen(key));
        if (first < i)
            return FAIL_AT(file, map->written->status,
                           "'%s' and '%s' look like one area\nspell it alike in both tables",
                           (const char *)index_key(map->names, first), label);
    }
    return true;
}

/* The place of each area: connected ones side by side, and islands last. */
static size_t *find_places(const struct map_of_areas *map, struct zero_sum *field)
{
    struct arena *arena = map->written->arena;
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
            *PUSH(arena, ends, field->n_sets) = end += sizes[i];
    }
    for (size_t i = 0; i < n; i++)
        places[i] = sizes[i] == 1 ? end++ : next[find_root(parents, i)]++;
    field->ends = ends;
    return places;
}

static bool check_islands(struct written *written, const struct node *file,
                          const struct strings *areas, const size_t *places, size_t n_connected)
{
    struct strings islands = {0};
    for (size_t i = 0; i < areas->count; i++)
        if (places[i] >= n_connected)
            strings_add(written->arena, &islands, areas->items[i]);
    if (islands.count == areas->count)
        return FAIL_AT(file, written->status,
                       "no area of the data has a neighbour in this table\nthey are %s",
                       strings_join(written->arena, areas, ", ", 8));
    if (islands.count && written->frame->fitting)
        note(written->status, "%s gives no neighbour for %s, so each is an independent normal",
             file->text, strings_join(written->arena, &islands, ", ", 8));
    return true;
}

bool neighbours_read(struct written *written, const struct node *file, struct strings *areas,
                     struct zero_sum *field)
{
    struct second_table table;
    if (!second_table_read(written, file, 2, &table))
        return false;
    if (table.n_columns < 2)
        return FAIL_AT(file, written->status, "a table of edges needs two columns of areas");
    struct map_of_areas map = {written, .names = index_new(written->arena)};
    for (size_t i = 0; i < areas->count; i++)
        number_of(&map, areas->items[i]);
    add_edges(&map, &table);
    const size_t *places = find_places(&map, field);
    if (!check_spellings(&map, file) ||
        !check_islands(written, file, areas, places,
                       field->ends ? field->ends[field->n_sets - 1] : 0))
        return false;
    size_t n = index_count(map.names);
    double *degrees = NEW(written->arena, double, n);
    *areas = (struct strings){n, NEW(written->arena, const char *, n)};
    for (size_t i = 0; i < n; i++)
        areas->items[places[i]] = index_key(map.names, i);
    for (struct edge *edge = map.edges; edge < map.edges + map.n_edges; edge++) {
        *edge = (struct edge){(uint32_t)places[edge->from], (uint32_t)places[edge->to]};
        degrees[edge->from]++;
        degrees[edge->to]++;
    }
    field->n_edges = map.n_edges;
    field->edges = map.edges;
    field->degrees = degrees;
    return true;
}
