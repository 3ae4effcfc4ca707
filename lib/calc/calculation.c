#include "calc/calculation-private.h"
#include "io/number.h"
#include "lang/parse.h"
#include "num/vector.h"

#include <string.h>

static void set_name(struct calculation *calculation, const char *name, size_t slot)
{
    struct arena *arena = calculation->arena;
    size_t j = index_add(calculation->index, name, strlen(name)), count = calculation->names.count;
    if (j < count) {
        calculation->slots[j] = (uint32_t)slot;
        return;
    }
    *PUSH(arena, calculation->slots, count) = (uint32_t)slot;
    strings_add(arena, &calculation->names, name);
    strings_add(arena, &calculation->known, name);
    size_t n_stems = index_count(calculation->stems), length = draws_stem_length(name);
    if (name[length] && index_add(calculation->stems, name, length) == n_stems)
        strings_add(arena, &calculation->known, index_key(calculation->stems, n_stems));
}

struct calculation *calculation_new(struct arena *arena, const struct strings *names)
{
    struct calculation *calculation = NEW(arena, struct calculation, 1);
    *calculation = (struct calculation){.arena = arena,
                                        .index = index_new(arena),
                                        .stems = index_new(arena),
                                        .n_given = names->count,
                                        .n_slots = names->count,
                                        .used = NEW(arena, bool, names->count),
                                        .row = NEW(arena, double, names->count)};
    for (size_t j = 0; j < names->count; j++)
        set_name(calculation, names->items[j], j);
    return calculation;
}

const struct strings *calculation_names(const struct calculation *calculation)
{
    return &calculation->names;
}

const struct strings *calculation_known(const struct calculation *calculation)
{
    return &calculation->known;
}

size_t calculation_slot(const struct calculation *calculation, size_t j)
{
    return calculation->slots[j];
}

bool calculation_uses(const struct calculation *calculation, size_t j)
{
    return calculation->used[j];
}

double *calculation_row(const struct calculation *calculation)
{
    return calculation->row;
}

void calculation_define(struct calculation *calculation, const char *name,
                        const struct derived *quantity)
{
    for (size_t i = 0; i < quantity->count; i++)
        set_name(calculation,
                 quantity->labels
                     ? text_format(calculation->arena, "%s[%s]", name, quantity->labels[i])
                     : name,
                 quantity->slots[i]);
}

/* If the subscript fits the pattern, the part of it that the pattern leaves open. */
static const char *match(struct arena *arena, const char *pattern, const char *subscript)
{
    const char *star = strchr(pattern, '*');
    if (!star) {
        double from, to, x;
        const char *colon = number_scan(pattern, &from);
        return colon && *colon == ':' && number_parse(colon + 1, &to) &&
                       number_parse(subscript, &x) && from <= x && x <= to
                   ? subscript
                   : NULL;
    }
    size_t before = (size_t)(star - pattern), after = strlen(star + 1), length = strlen(subscript);
    return length >= before + after && strncmp(pattern, subscript, before) == 0 &&
                   text_equal(star + 1, subscript + length - after)
               ? text_copy(arena, subscript + before, length - before - after)
               : NULL;
}

static const char *subscript_of(struct arena *arena, const char *name, size_t stem)
{
    return text_copy(arena, name + stem + 1, strlen(name) - stem - 2);
}

static void add_element(struct calculation *calculation, size_t j, struct derived *quantity)
{
    uint32_t slot = calculation->slots[j];
    *PUSH(calculation->arena, quantity->slots, quantity->count) = slot;
    if (slot < calculation->n_given)
        calculation->used[slot] = true;
}

struct derived calculation_look_up(struct calculation *calculation, const char *name)
{
    struct arena *arena = calculation->arena;
    struct derived quantity = {0};
    ptrdiff_t exact = index_find(calculation->index, name, strlen(name));
    if (exact >= 0) {
        add_element(calculation, (size_t)exact, &quantity);
        return quantity;
    }
    size_t stem = draws_stem_length(name);
    const char *pattern = name[stem] ? subscript_of(arena, name, stem) : "*";
    if (text_equal(pattern, "...") || !*pattern)
        pattern = "*";
    struct strings labels = {0};
    for (size_t j = 0; j < calculation->names.count; j++) {
        const char *other = calculation->names.items[j], *label;
        if (strncmp(other, name, stem) == 0 && other[stem] && draws_stem_length(other) == stem &&
            (label = match(arena, pattern, subscript_of(arena, other, stem)))) {
            strings_add(arena, &labels, label);
            add_element(calculation, j, &quantity);
        }
    }
    quantity.labels = labels.items;
    return quantity;
}

struct derived calculation_push(struct calculation *calculation, struct calculation_stage stage,
                                const char **labels)
{
    struct arena *arena = calculation->arena;
    struct derived quantity = {stage.count, labels, NEW(arena, uint32_t, stage.count)};
    stage.first = calculation->n_slots;
    for (size_t i = 0; i < stage.count; i++)
        quantity.slots[i] = (uint32_t)calculation->n_slots++;
    calculation->row = arena_resize(arena, calculation->row, calculation->n_slots, sizeof(double));
    *PUSH(arena, calculation->stages, calculation->n_stages) = stage;
    return quantity;
}

static void run_program(const struct calculation_stage *stage, double *row)
{
    machine_start(stage->machine, row);
    for (size_t first = 0; first < stage->count; first += BLOCK) {
        size_t n = MIN(BLOCK, stage->count - first);
        vector_copy(n, machine_forward(stage->machine, first, n)[0], row + stage->first + first);
    }
}

static void run_reduction(const struct calculation_stage *stage, double *row)
{
    const struct elements *elements = &stage->elements;
    for (size_t i = 0; i < elements->n; i++)
        elements->x[i] = row[stage->inputs[i]];
    reduction_apply(stage->reduction, elements, row + stage->first);
}

void calculation_run(struct calculation *calculation)
{
    for (size_t i = 0; i < calculation->n_stages; i++) {
        const struct calculation_stage *stage = &calculation->stages[i];
        (stage->reduction ? run_reduction : run_program)(stage, calculation->row);
    }
}

bool calculation_add_number(struct calculation *calculation, const char *text, size_t *slot,
                            struct status *status)
{
    struct derived quantity;
    const struct node *node =
        parse_expression(calculation->arena, text, &calculation->known, status);
    if (!node || !calculation_add(calculation, node, &quantity, status))
        return false;
    *slot = quantity.slots[0];
    return quantity.count == 1 || FAIL_AT(node, status,
                                          "this has %zu values in each draw, but one is needed\n"
                                          "combine them, as with sum(), any() or all()",
                                          quantity.count);
}
