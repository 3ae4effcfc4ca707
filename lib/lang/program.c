/* From trees to a tape. */
#include "base/hash.h"
#include "base/lacking.h"
#include "lang/parse.h"
#include "lang/tape.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 50000, MOST_DEPTH = PARSE_MOST_HEIGHT + PARSE_MOST_NESTING };

static const size_t UNFINISHED = SIZE_MAX;

struct compiler {
    struct arena *arena, *scratch;
    struct program *program;
    const struct scope *scope;
    struct index *distinct;     /* numbers the steps */
    struct index *definitions;  /* numbers the expressions that names stand for */
    size_t n_defined, *defined; /* the step of each */
    size_t depth;
    struct status *status;
};

static bool compile(struct compiler *compiler, const struct node *node, size_t *result);

static size_t add_step(struct compiler *compiler, struct step step)
{
    struct program *program = compiler->program;
    size_t number = index_add(compiler->distinct, &step, sizeof step);
    if (number == program->n_steps)
        *PUSH(compiler->arena, program->steps, program->n_steps) = step;
    return number;
}

static size_t add_constant(struct compiler *compiler, double value)
{
    return add_step(compiler, (struct step){.stage = STAGE_CONSTANT, .value = value});
}

static size_t apply(struct compiler *compiler, const struct function *function,
                    const size_t *arguments)
{
    struct step step = {.function = function};
    for (size_t k = 0; k < MOST_ARGUMENTS; k++) {
        step.arguments[k] = arguments[k < function->n_arguments ? k : 0];
        step.stage |= compiler->program->steps[step.arguments[k]].stage;
    }
    if (step.stage == STAGE_CONSTANT)
        return add_constant(compiler, tape_fold(compiler->program, &step));
    return add_step(compiler, step);
}

static size_t apply_power(struct compiler *compiler, const size_t *arguments)
{
    struct step base = compiler->program->steps[arguments[0]];
    struct step exponent = compiler->program->steps[arguments[1]];
    double constant = exponent.stage == STAGE_CONSTANT ? exponent.value : NAN;
    if (constant == 2 || constant == 3) {
        size_t square = apply(compiler, function_find("square", 1), arguments);
        size_t factors[] = {square, arguments[0]};
        return constant == 2 ? square : apply(compiler, function_find("*", 2), factors);
    }
    bool hot = (base.stage | exponent.stage) == STAGE_ROWS;
    return apply(compiler, hot ? &fast_power : function_find("^", 2), arguments);
}

static bool compile_function(struct compiler *compiler, const struct node *node,
                             const struct function *function, size_t *result)
{
    size_t arguments[MOST_ARGUMENTS] = {0}, count = 0;
    for (size_t i = 0; i < node->n_children; i++) {
        const struct node *child = node->children[i];
        if (child->label &&
            !(i && text_equal(node->text, "log") && text_equal(child->label, "base")))
            return FAIL_AT(child, compiler->status, "%s() has no argument '%s'", node->text,
                           child->label);
        if (count == function->n_arguments) { /* min(a, b, c) is min(min(a, b), c) */
            arguments[0] = apply(compiler, function, arguments);
            count = 1;
        }
        if (!compile(compiler, child, &arguments[count++]))
            return false;
    }
    bool is_power = function->evaluate == function_find("^", 2)->evaluate;
    *result = is_power ? apply_power(compiler, arguments) : apply(compiler, function, arguments);
    return true;
}

static bool add_rows(struct compiler *compiler, const struct node *node, size_t n_rows,
                     struct step step, size_t *result)
{
    struct program *program = compiler->program;
    if (program->n_rows && program->n_rows != n_rows)
        return FAIL_AT(node, compiler->status, "this has %zu values, but what it goes with has %zu",
                       n_rows, program->n_rows);
    program->n_rows = n_rows;
    *result = add_step(compiler, step);
    return true;
}

static bool compile_vector(struct compiler *compiler, const struct node *node, size_t *result)
{
    double *values = NEW(compiler->arena, double, node->n_children);
    for (size_t i = 0; i < node->n_children; i++) {
        size_t element;
        if (!compile(compiler, node->children[i], &element))
            return false;
        if (compiler->program->steps[element].stage != STAGE_CONSTANT)
            return FAIL_AT(node->children[i], compiler->status, "expected one constant number");
        values[i] = compiler->program->steps[element].value;
    }
    return add_rows(compiler, node, node->n_children,
                    (struct step){.stage = STAGE_DATA, .data = values}, result);
}

/* Each definition is compiled once, or a chain of them could take exponential time. */
static bool compile_definition(struct compiler *compiler, const struct node *name,
                               const struct node *expression, size_t *result)
{
    uintptr_t key = (uintptr_t)expression;
    size_t number = index_add(compiler->definitions, &key, sizeof key);
    if (number >= compiler->n_defined) {
        *PUSH(compiler->scratch, compiler->defined, compiler->n_defined) = UNFINISHED;
        if (!compile(compiler, expression, result))
            return false;
        compiler->defined[number] = *result;
    }
    *result = compiler->defined[number];
    return *result != UNFINISHED ||
           FAIL_AT(name, compiler->status, "'%s' is defined in terms of itself",
                   node_name(compiler->scratch, name));
}

static bool refuse_call(const struct node *call, struct suggestion *nearest, struct status *status)
{
    const struct function *named = function_named(call->text);
    if (named && named->dist)
        return FAIL_AT(call, status, "%s() takes a value and then %zu more", call->text,
                       named->n_arguments - 1);
    if (named)
        return FAIL_AT(call, status, "%s() takes %zu argument%s", call->text, named->n_arguments,
                       named->n_arguments == 1 ? "" : "s");
    const char *advice = lacking_advice(LACKING_FUNCTION, call->text);
    if (advice)
        return FAIL_AT(call, status, "bda has no %s()\n%s", call->text, advice);
    for (const struct function *function = functions; function->name; function++)
        if (!function->name[name_length(function->name)])
            suggestion_offer(nearest, function->name);
    return FAIL_AT(call, status, "unknown function '%s'%s", call->text, suggestion_text(nearest));
}

static bool compile_unbound(struct compiler *compiler, const struct node *node,
                            struct suggestion *nearest, size_t *result)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"Inf", INFINITY}, {"inf", INFINITY}, {"TRUE", 1},
                     {"true", 1},  {"FALSE", 0},      {"false", 0}};
    for (size_t i = 0; i < LENGTH(constants); i++) {
        if (node_is(node, NODE_NAME, constants[i].name)) {
            *result = add_constant(compiler, constants[i].value);
            return true;
        }
    }
    if (node->kind == NODE_CALL)
        return refuse_call(node, nearest, compiler->status);
    if (node_is(node, NODE_OPERATOR, "%*%"))
        return FAIL_AT(node, compiler->status, "only a written-out model has matrices");
    if (node_is(node, NODE_OPERATOR, "%in%"))
        return FAIL_AT(node, compiler->status, "%%in%% is for the data of a model\nuse == and |");
    if (node->kind == NODE_OPERATOR)
        return FAIL_AT(node, compiler->status,
                       "quoted text can only be compared with a column, by == or !=");
    return FAIL_AT(node, compiler->status, "unknown name '%s'%s", nearest->wanted,
                   suggestion_text(nearest));
}

static bool compile_bound(struct compiler *compiler, const struct node *node, size_t *result)
{
    struct binding *binding = NEW(compiler->scratch, struct binding, 1);
    binding->suggestion.wanted =
        node->kind == NODE_INDEX ? node_name(compiler->scratch, node) : node->text;
    const struct scope *scope = compiler->scope;
    if (node->binding)
        *binding = *node->binding;
    else if (scope && !scope->resolve(scope->context, node, binding, compiler->status))
        return false;
    switch (binding->kind) {
    case BINDING_CONSTANT:
        *result = add_constant(compiler, binding->value);
        return true;
    case BINDING_SCALAR:
        *result = add_step(compiler, (struct step){.stage = STAGE_SCALAR, .slot = binding->slot});
        return true;
    case BINDING_DATA:
        return add_rows(compiler, node, binding->n_rows,
                        (struct step){.stage = STAGE_DATA, .data = binding->data}, result);
    case BINDING_ROWS:
        return add_rows(
            compiler, node, binding->n_rows,
            (struct step){.stage = STAGE_ROWS, .slot = binding->slot, .index = binding->index},
            result);
    case BINDING_EXPRESSION:
        return compile_definition(compiler, node, binding->expression, result);
    default:
        return compile_unbound(compiler, node, &binding->suggestion, result);
    }
}

const struct function *function_of(const struct node *node)
{
    for (size_t i = 0; node->kind == NODE_OPERATOR && i < node->n_children; i++)
        if (node->children[i]->kind == NODE_STRING)
            return NULL;
    bool any_number = text_equal(node->text, "min") || text_equal(node->text, "max");
    return function_find(node->text, any_number ? MIN(node->n_children, 2) : node->n_children);
}

static bool compile_node(struct compiler *compiler, const struct node *node, size_t *result)
{
    if (node->kind == NODE_NUMBER) {
        *result = add_constant(compiler, node->number);
        return true;
    }
    if (node_is_vector(node) && node->n_children)
        return compile_vector(compiler, node, result);
    if (node->kind == NODE_STRING || node->kind == NODE_TUPLE)
        return FAIL_AT(node, compiler->status, "expected a number, not %s",
                       node->kind == NODE_TUPLE ? "a list"
                                                : "quoted text\nan odd name goes in `back quotes`");
    if (node_is(node, NODE_OPERATOR, ":"))
        return FAIL_AT(node, compiler->status,
                       "':' joins the terms of a formula, and has no value");
    const struct function *function =
        node->kind == NODE_OPERATOR || node->kind == NODE_CALL ? function_of(node) : NULL;
    return function ? compile_function(compiler, node, function, result)
                    : compile_bound(compiler, node, result);
}

static bool compile(struct compiler *compiler, const struct node *node, size_t *result)
{
    if (compiler->program->n_steps > MOST_STEPS)
        return FAIL_AT(node, compiler->status, "more than the limit of %d operations", MOST_STEPS);
    if (++compiler->depth > MOST_DEPTH)
        return FAIL_AT(node, compiler->status, "definitions nest deeper than the limit of %d",
                       MOST_DEPTH);
    bool done = compile_node(compiler, node, result);
    compiler->depth--;
    return done;
}

const struct program *program_compile(struct arena *arena, size_t n_expressions,
                                      const struct node *const *expressions,
                                      const struct scope *scope, struct status *status)
{
    struct program *program = NEW(arena, struct program, 1);
    program->n_results = n_expressions;
    program->results = NEW(arena, size_t, n_expressions);
    struct arena *scratch = arena_new();
    struct compiler compiler = {.arena = arena,
                                .scratch = scratch,
                                .program = program,
                                .scope = scope,
                                .distinct = index_new(scratch),
                                .definitions = index_new(scratch),
                                .status = status};
    bool done = true;
    for (size_t k = 0; done && k < n_expressions; k++)
        done = compile(&compiler, expressions[k], &program->results[k]);
    arena_free(scratch);
    if (!done)
        return NULL;
    tape_fold_data(arena, program);
    return program;
}

size_t program_rows(const struct program *program)
{
    return program->n_rows;
}

bool program_by_row(const struct program *program, size_t expression)
{
    return program->steps[program->results[expression]].stage & STAGE_DATA;
}

bool program_uses_inputs(const struct program *program, size_t expression)
{
    return program->steps[program->results[expression]].stage & STAGE_SCALAR;
}

const double *program_fixed_values(const struct program *program, size_t expression)
{
    const struct step *step = &program->steps[program->results[expression]];
    return step->stage == STAGE_CONSTANT ? &step->value : step->data;
}

static uint64_t row_key(const struct step *step, size_t row)
{
    uint64_t key = step->index ? step->index[row] : row;
    if (step->data)
        memcpy(&key, &step->data[row], sizeof key);
    return key;
}

static bool reads_rows(const struct step *step)
{
    return step->data || (step->stage == STAGE_ROWS && !step->function);
}

/* Data that have been folded into other data no longer matter. */
static const bool *find_keys(struct arena *arena, const struct program *program)
{
    bool *is_key = NEW(arena, bool, program->n_steps);
    for (size_t k = 0; k < program->n_results; k++)
        is_key[program->results[k]] = true;
    for (const struct step *step = program->steps; step < program->steps + program->n_steps; step++)
        for (size_t k = 0; step->stage == STAGE_ROWS && step->function && k < MOST_ARGUMENTS; k++)
            is_key[step->arguments[k]] = true;
    for (size_t i = 0; i < program->n_steps; i++)
        is_key[i] &= reads_rows(&program->steps[i]);
    return is_key;
}

size_t program_classify_rows(const struct program *program, size_t most, size_t *classes)
{
    struct arena *scratch = arena_new();
    struct index *distinct = index_new(scratch);
    uint64_t *keys = NEW(scratch, uint64_t, program->n_steps);
    const bool *is_key = find_keys(scratch, program);
    for (size_t row = 0; row < program->n_rows && index_count(distinct) <= most; row++) {
        size_t count = 0;
        for (size_t i = 0; i < program->n_steps; i++)
            if (is_key[i])
                keys[count++] = row_key(&program->steps[i], row);
        classes[row] = index_add(distinct, keys, count * sizeof *keys);
    }
    size_t n_classes = index_count(distinct);
    arena_free(scratch);
    return MAX(n_classes, 1);
}

const struct program *program_select_rows(struct arena *arena, const struct program *program,
                                          size_t n_rows, const size_t *rows)
{
    struct program *selected = COPY(arena, struct program, program, 1);
    selected->n_rows = n_rows;
    selected->steps = COPY(arena, struct step, program->steps, program->n_steps);
    for (struct step *step = selected->steps; step < selected->steps + program->n_steps; step++) {
        if (step->data) {
            double *data = arena_vector(arena, n_rows);
            for (size_t i = 0; i < n_rows; i++)
                data[i] = step->data[rows[i]];
            step->data = data;
        } else if (reads_rows(step)) {
            uint32_t *index = NEW(arena, uint32_t, n_rows);
            for (size_t i = 0; i < n_rows; i++)
                index[i] = (uint32_t)row_key(step, rows[i]);
            step->index = index;
        }
    }
    return selected;
}
