#include "graph/affine.h"

#include "num/vector.h"

#include <string.h>

enum { VISITS_PER_STEP = 50, MOST_ADDENDS = 5000 };

static const struct addend UNIT = {SCALAR_ONE, 1, NULL, NONE, NULL};

const uint32_t *index_of_each(struct arena *arena, size_t n_items)
{
    uint32_t *index = n_items > 1 ? NEW(arena, uint32_t, n_items) : NULL;
    for (uint32_t i = 0; index && i < n_items; i++)
        index[i] = i;
    return index;
}

void sum_reader_pin(struct sum_reader *reader, struct slot_source *source)
{
    reader->has_pinned |= source && !source->pinned && source->sum;
    if (source)
        source->pinned = true;
}

size_t step_span(const struct step *step, size_t n_items)
{
    if (!step_is_input(step))
        return 0;
    size_t span = step->stage == STAGE_ROWS && !step->index ? n_items : 1;
    for (size_t i = 0; step->index && i < n_items; i++)
        span = MAX(span, step->index[i] + 1U);
    return span;
}

bool program_reads(const struct program *program, size_t n_items, size_t first, size_t count)
{
    for (const struct step *step = program->steps; step < program->steps + program->n_steps; step++)
        if (step_is_input(step) && step->slot < first + count &&
            step->slot + step_span(step, n_items) > first)
            return true;
    return false;
}

static void pin_leaf(struct sum_program *in, const struct step *leaf)
{
    for (size_t k = 0, span = step_span(leaf, in->n_items); k < span; k++)
        sum_reader_pin(in->reader, in->reader->sources[leaf->slot + k]);
}

void sum_pin_step(struct sum_program *in, size_t step)
{
    bool *read = NEW(in->reader->arena, bool, step + 1);
    read[step] = true;
    for (size_t i = step + 1; i--;) {
        const struct step *reached = &in->program->steps[i];
        if (read[i] && step_is_input(reached))
            pin_leaf(in, reached);
        for (size_t k = 0; read[i] && reached->function && k < MOST_ARGUMENTS; k++)
            read[reached->arguments[k]] = true;
    }
    arena_release(read);
}

/* A leaf that reads from several sources pins them. */
static bool leaf_varies(struct sum_program *in, const struct step *leaf)
{
    const struct slot_source *source = in->reader->sources[leaf->slot];
    if (source && leaf->slot + step_span(leaf, in->n_items) > source->first + source->count)
        pin_leaf(in, leaf);
    return source && source->sum && !source->pinned;
}

struct sum_program sum_program_new(struct sum_reader *reader, const struct program *program,
                                   size_t n_items)
{
    size_t n = program->n_steps;
    struct sum_program in = {reader,
                             program,
                             n_items,
                             NEW(reader->arena, bool, n),
                             NEW(reader->arena, size_t, n),
                             NEW(reader->arena, unsigned, n),
                             NEW(reader->arena, struct affine_sum, n),
                             VISITS_PER_STEP * n};
    for (size_t i = 0; i < n; i++) {
        const struct step *step = &program->steps[i];
        in.scalars[i] = NONE;
        in.varies[i] = step_is_input(step) && leaf_varies(&in, step);
        for (size_t k = 0; step->function && k < step->function->n_arguments; k++) {
            in.varies[i] |= in.varies[step->arguments[k]];
            in.n_readers[step->arguments[k]]++;
        }
    }
    return in;
}

static size_t scalar_of_step(struct sum_program *in, size_t number)
{
    const struct step *step = &in->program->steps[number];
    struct scalars *scalars = &in->reader->scalars;
    size_t *scalar = &in->scalars[number], arguments[MOST_ARGUMENTS];
    if (*scalar != NONE)
        return *scalar;
    if (step->stage == STAGE_CONSTANT)
        return *scalar = scalar_of_number(scalars, step->value);
    if (step_is_input(step)) {
        const struct slot_source *source = in->reader->sources[step->slot];
        return *scalar = scalar_of_slot(scalars, step->slot, !source || !source->is_parameter);
    }
    for (size_t k = 0; k < step->function->n_arguments; k++)
        arguments[k] = scalar_of_step(in, step->arguments[k]);
    return *scalar = scalar_apply(scalars, step->function, arguments);
}

void sum_append(struct arena *arena, struct affine_sum *sum, struct addend addend)
{
    *PUSH(arena, sum->items, sum->count) = addend;
}

static bool append(struct sum_program *in, struct affine_sum *sum, struct addend addend)
{
    sum_append(in->reader->arena, sum, addend);
    return sum->count <= MOST_ADDENDS;
}

/* A step that is the same for all items, whatever it reads. */
static struct addend as_scale(struct sum_program *in, size_t step)
{
    struct addend addend = UNIT;
    if (in->varies[step])
        sum_pin_step(in, step);
    addend.scale = scalar_of_step(in, step);
    return addend;
}

static struct addend weigh(struct arena *arena, size_t n_items, struct addend addend,
                           const struct addend *by, bool divide)
{
    addend.factor = divide ? addend.factor / by->factor : addend.factor * by->factor;
    if (by->column && (addend.column || divide)) {
        double *column = arena_vector(arena, n_items);
        for (size_t i = 0; i < n_items; i++)
            column[i] = (addend.column ? addend.column[i] : 1) *
                        (divide ? 1 / by->column[i] : by->column[i]);
        addend.column = column;
    } else if (by->column) {
        addend.column = by->column;
    }
    return addend;
}

void sum_weigh(struct arena *arena, struct affine_sum *sum, const struct addend *by, bool divide)
{
    for (size_t j = 0; j < sum->count; j++)
        sum->items[j] = weigh(arena, sum->n_items, sum->items[j], by, divide);
}

static struct addend multiply(struct sum_program *in, struct addend addend, const struct addend *by,
                              bool divide)
{
    addend.scale =
        (divide ? scalar_quotient : scalar_product)(&in->reader->scalars, addend.scale, by->scale);
    return weigh(in->reader->arena, in->n_items, addend, by, divide);
}

/* An addend over a source's items, for those of them that a leaf takes. */
static struct addend gather(struct sum_program *in, struct addend addend, size_t from,
                            const uint32_t *index)
{
    if (!index)
        return (struct addend){
            addend.scale, addend_weight(&addend, from), NULL,
            addend.slot == NONE ? NONE : addend.slot + addend_offset(&addend, from), NULL};
    double *column = addend.column ? arena_vector(in->reader->arena, in->n_items) : NULL;
    uint32_t *composed = addend.index ? NEW(in->reader->arena, uint32_t, in->n_items) : NULL;
    for (size_t i = 0; column && i < in->n_items; i++)
        column[i] = addend.column[from + index[i]];
    for (size_t i = 0; composed && i < in->n_items; i++)
        composed[i] = addend.index[from + index[i]];
    return (struct addend){addend.scale, addend.factor, column, addend.slot, composed};
}

static bool collect_leaf(struct sum_program *in, size_t number, double sign, struct affine_sum *sum)
{
    const struct step *leaf = &in->program->steps[number];
    const uint32_t *index = leaf->index || leaf->stage != STAGE_ROWS
                                ? leaf->index
                                : index_of_each(in->reader->arena, in->n_items);
    if (!in->varies[number])
        return append(in, sum, (struct addend){SCALAR_ONE, sign, NULL, leaf->slot, index});
    const struct slot_source *source = in->reader->sources[leaf->slot];
    bool fits = true;
    for (size_t j = 0; fits && j < source->sum->count; j++) {
        struct addend addend = gather(in, source->sum->items[j], leaf->slot - source->first, index);
        addend.factor *= sign;
        fits = append(in, sum, addend);
    }
    return fits;
}

static bool collect(struct sum_program *in, size_t number, double sign, struct affine_sum *sum);

static bool has_slots(const struct affine_sum *sum)
{
    for (size_t j = 0; j < sum->count; j++)
        if (sum->items[j].slot != NONE)
            return true;
    return false;
}

/* Of two factors that both hold coefficients, one that is a single number gives way. */
static bool collect_product(struct sum_program *in, const struct step *step, double sign,
                            struct affine_sum *sum)
{
    bool divide = text_equal(step->function->name, "/");
    struct affine_sum sides[2] = {{0}};
    for (size_t k = 0; k < LENGTH(sides); k++) {
        size_t own = step->arguments[k], other = step->arguments[!k];
        bool gives_way = in->program->steps[own].stage == STAGE_SCALAR &&
                         (divide ? k : !in->varies[own] || in->varies[other]);
        if (gives_way ? !append(in, &sides[k], as_scale(in, own)) : !collect(in, own, 1, &sides[k]))
            return false;
    }
    size_t by = divide || !has_slots(&sides[1]);
    bool fits = !has_slots(&sides[by]) && (!divide || sides[by].count == 1);
    for (size_t i = 0; fits && i < sides[by].count; i++) {
        sides[by].items[i].factor *= sign;
        for (size_t j = 0; fits && j < sides[!by].count; j++)
            fits = append(in, sum, multiply(in, sides[!by].items[j], &sides[by].items[i], divide));
    }
    return fits;
}

static bool collect_step(struct sum_program *in, size_t number, double sign, struct affine_sum *sum)
{
    const struct step *step = &in->program->steps[number];
    if (!(step->stage & STAGE_SCALAR))
        return append(in, sum,
                      (struct addend){SCALAR_ONE, step->data ? sign : sign * step->value,
                                      step->data, NONE, NULL});
    if (step->stage == STAGE_ROWS || in->varies[number]) {
        if (step_is_input(step))
            return collect_leaf(in, number, sign, sum);
        if (step_is(step, "*") || step_is(step, "/"))
            return collect_product(in, step, sign, sum);
        size_t last = step->function->n_arguments - 1;
        if (step_is(step, "+") || step_is(step, "-") || step_is(step, "I"))
            return (!last || collect(in, step->arguments[0], sign, sum)) &&
                   collect(in, step->arguments[last], step_is(step, "-") ? -sign : sign, sum);
    }
    if (step->stage == STAGE_ROWS)
        return false;
    struct addend addend = as_scale(in, number);
    addend.factor = sign;
    return append(in, sum, addend);
}

bool addends_align(size_t n_items, const struct addend *a, const struct addend *b)
{
    return !a->index == !b->index &&
           (!a->index || memcmp(a->index, b->index, n_items * sizeof *a->index) == 0);
}

static bool are_alike(size_t n_items, const struct addend *a, const struct addend *b)
{
    return a->scale == b->scale && a->slot == b->slot && addends_align(n_items, a, b);
}

static void absorb(struct arena *arena, size_t n_items, struct addend *into,
                   const struct addend *other)
{
    if (into->column == other->column) {
        into->factor += other->factor;
        return;
    }
    double *column = arena_vector(arena, n_items);
    for (size_t i = 0; i < n_items; i++)
        column[i] = addend_weight(into, i) + addend_weight(other, i);
    into->factor = 1;
    into->column = column;
}

/* Add up what is alike, and drop what cancels. */
static bool simplify(struct arena *arena, struct affine_sum *sum)
{
    size_t n_distinct = 0, count = sum->count;
    for (size_t j = 0; j < count; j++) {
        size_t k = 0;
        while (k < n_distinct && !are_alike(sum->n_items, &sum->items[k], &sum->items[j]))
            k++;
        if (k < n_distinct)
            absorb(arena, sum->n_items, &sum->items[k], &sum->items[j]);
        else
            sum->items[n_distinct++] = sum->items[j];
    }
    sum->count = 0;
    for (const struct addend *addend = sum->items; addend < sum->items + n_distinct; addend++) {
        if (!isfinite(addend->factor) ||
            (addend->column && !vector_finite(sum->n_items, addend->column)))
            return false;
        if (addend->factor != 0)
            sum->items[sum->count++] = *addend;
    }
    return true;
}

bool sum_read(struct sum_program *in, size_t step, struct affine_sum *sum)
{
    *sum = (struct affine_sum){.n_items = in->n_items};
    return collect_step(in, step, 1, sum) && simplify(in->reader->arena, sum);
}

static bool collect(struct sum_program *in, size_t number, double sign, struct affine_sum *sum)
{
    struct affine_sum *shared = &in->shared[number];
    if (in->n_readers[number] < 2)
        return collect_step(in, number, sign, sum);
    bool fits = shared->n_items || sum_read(in, number, shared);
    shared->n_items = fits ? shared->n_items : 0;
    for (size_t j = 0; fits && j < shared->count; j++) {
        struct addend addend = shared->items[j];
        addend.factor *= sign;
        fits = append(in, sum, addend);
    }
    return fits;
}

/* The scalar factors are kept together, as the top and bottom of a fraction, since only that need
 * be positive. */
static bool collect_log(struct sum_program *in, size_t number, double sign, struct affine_sum *sum,
                        size_t *fraction)
{
    const struct step *step = &in->program->steps[number];
    if (!in->budget)
        return false;
    in->budget--;
    if (step->data) {
        double *logs = arena_vector(in->reader->arena, in->n_items);
        for (size_t i = 0; i < in->n_items; i++)
            logs[i] = log(step->data[i]);
        return append(in, sum, (struct addend){SCALAR_ONE, sign, logs, NONE, NULL});
    }
    if (step_is(step, "exp"))
        return collect(in, step->arguments[0], sign, sum);
    bool splits = step->stage == STAGE_ROWS || in->varies[number];
    if (splits && (step_is(step, "*") || step_is(step, "/")))
        return collect_log(in, step->arguments[0], sign, sum, fraction) &&
               collect_log(in, step->arguments[1], step_is(step, "/") ? -sign : sign, sum,
                           fraction);
    if (step->stage == STAGE_ROWS)
        return false;
    fraction[sign < 0] =
        scalar_product(&in->reader->scalars, fraction[sign < 0], as_scale(in, number).scale);
    return true;
}

bool sum_read_log(struct sum_program *in, size_t step, struct affine_sum *sum)
{
    struct scalars *scalars = &in->reader->scalars;
    size_t fraction[] = {SCALAR_ONE, SCALAR_ONE};
    *sum = (struct affine_sum){.n_items = in->n_items};
    if (!collect_log(in, step, 1, sum, fraction))
        return false;
    struct addend rest = UNIT;
    rest.scale = scalar_quotient(scalars, fraction[0], fraction[1]);
    if (rest.scale != SCALAR_ONE) {
        rest.scale = scalar_apply(scalars, function_find("log", 1), &rest.scale);
        append(in, sum, rest);
    }
    return simplify(in->reader->arena, sum);
}

size_t sum_read_scalar(struct sum_program *in, size_t step)
{
    return as_scale(in, step).scale;
}

bool sum_read_monomial(struct sum_program *in, size_t step, struct addend *monomial)
{
    struct affine_sum sum;
    sum_pin_step(in, step);
    if (!sum_read(in, step, &sum) || sum.count != 1 || has_slots(&sum))
        return false;
    *monomial = *sum.items;
    for (size_t i = 0; i < (monomial->column ? in->n_items : 1); i++)
        if (!(addend_weight(monomial, i) > 0))
            return false;
    return true;
}
