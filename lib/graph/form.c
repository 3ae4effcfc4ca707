/* Weighted sums of values, and triangular systems of them. */
#include "graph/graph.h"

#include <string.h>

void form_add(struct arena *arena, struct form *form, size_t value, double weight)
{
    if (weight != 0)
        *PUSH(arena, form->items, form->count) = (struct summand){value, weight};
}

void form_add_form(struct arena *arena, struct form *form, const struct form *other, double weight)
{
    for (size_t i = 0; i < other->count; i++)
        form_add(arena, form, other->items[i].value, weight * other->items[i].weight);
}

double form_value(const struct form *form, const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < form->count; i++)
        sum += form->items[i].weight * values[form->items[i].value];
    return sum;
}

void form_backward(const struct form *form, double partial, double *partials)
{
    for (size_t i = 0; i < form->count; i++)
        partials[form->items[i].value] += form->items[i].weight * partial;
}

void form_solve(const struct form *form, double wanted, double *values)
{
    double weight = 0;
    for (size_t i = 0; i < form->count; i++)
        weight += form->items[i].value == form->pivot ? form->items[i].weight : 0;
    values[form->pivot] = 0;
    values[form->pivot] = (wanted - form_value(form, values)) / weight;
}

struct sorting {
    const char *items;
    char *sorted;
    size_t size;
    size_t
        *waiting; /* for each value, 1 more than the item whose pivot it is, until that is placed */
};

static void place(struct sorting *sorting, size_t item)
{
    const struct form *form = (const void *)(sorting->items + item * sorting->size);
    sorting->waiting[form->pivot] = 0;
    for (size_t i = 0; i < form->count; i++)
        if (sorting->waiting[form->items[i].value])
            place(sorting, sorting->waiting[form->items[i].value] - 1);
    memcpy(sorting->sorted, form, sorting->size);
    sorting->sorted += sorting->size;
}

void forms_sort(void *items, size_t count, size_t size, size_t n_values)
{
    struct arena *scratch = arena_new();
    struct sorting sorting = {COPY(scratch, char, items, count *size), items, size,
                              NEW(scratch, size_t, n_values)};
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t item = 0; item < count; item++) {
            const struct form *form = (const void *)(sorting.items + item * size);
            if (!pass)
                sorting.waiting[form->pivot] = item + 1;
            else if (sorting.waiting[form->pivot])
                place(&sorting, item);
        }
    }
    arena_free(scratch);
}
