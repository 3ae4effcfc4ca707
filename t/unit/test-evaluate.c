#include "base/simd.h"
#include "expect.h"
#include "lang/constant.h"
#include "lang/function.h"
#include "lang/machine.h"
#include "lang/parse.h"

#include <string.h>

/* The inputs are the scalars a, b and c, three values of u by group, and a v for each row. */
enum { N_ROWS = 2 * BLOCK + 5, SLOT_U = 3, SLOT_V = 6, N_INPUTS = SLOT_V + N_ROWS };

struct scenario {
    struct statements definitions;
    double x[N_ROWS], inputs[N_INPUTS];
    uint32_t group[N_ROWS];
};

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    struct status *status)
{
    (void)status;
    struct scenario *scenario = context;
    for (size_t i = 0; i < scenario->definitions.count; i++)
        if (node_is(node, NODE_NAME, scenario->definitions.items[i].left->text))
            *binding = (struct binding){.kind = BINDING_EXPRESSION,
                                        .expression = scenario->definitions.items[i].right};
    if (node->kind != NODE_NAME || node->text[1])
        return true;
    if (strchr("abc", *node->text))
        *binding = (struct binding){.kind = BINDING_SCALAR, .slot = *node->text - 'a'};
    if (*node->text == 'x')
        *binding = (struct binding){.kind = BINDING_DATA, .data = scenario->x, .n_rows = N_ROWS};
    if (*node->text == 'u')
        *binding = (struct binding){
            .kind = BINDING_ROWS, .slot = SLOT_U, .index = scenario->group, .n_rows = N_ROWS};
    if (*node->text == 'v')
        *binding = (struct binding){.kind = BINDING_ROWS, .slot = SLOT_V, .n_rows = N_ROWS};
    return true;
}

static struct scenario *scenario_new(struct trial *t)
{
    struct scenario *scenario = NEW(t->arena, struct scenario, 1);
    for (size_t i = 0; i < N_INPUTS; i++)
        scenario->inputs[i] = 0.1 + 0.8 * random_uniform(&t->random);
    for (size_t i = 0; i < N_ROWS; i++) {
        scenario->x[i] = i % 7;
        scenario->group[i] = random_below(&t->random, 3);
    }
    return scenario;
}

static const struct program *compile(struct trial *t, struct scenario *scenario, const char *text)
{
    const struct node *node = parse_expression(t->arena, t->subject = text, NULL, &t->status);
    if (!node)
        return NULL;
    bool several = node->kind == NODE_TUPLE;
    return program_compile(t->arena, several ? node->n_children : 1,
                           several ? node->children : &node, &(struct scope){resolve, scenario},
                           &t->status);
}

/* A weighted sum over the rows and the first `count` expressions. */
static double total(const struct program *program, struct machine *machine, size_t count,
                    const double *inputs, double *gradient)
{
    double sum = 0, weights[BLOCK];
    machine_start(machine, inputs);
    for (size_t first = 0; first < N_ROWS; first += BLOCK) {
        size_t n = MIN(BLOCK, N_ROWS - first);
        for (size_t i = 0; i < n; i++)
            weights[i] = cos((double)(first + i));
        const double *const *values = machine_forward(machine, first, n);
        for (size_t k = 0; k < count; k++)
            for (size_t i = 0; i < (program_by_row(program, k) ? n : 1); i++)
                sum += weights[i] * values[k][i];
        if (gradient)
            machine_backward(machine, (const double *[]){weights, weights, weights}, gradient);
    }
    if (gradient)
        machine_finish(machine, gradient);
    return sum;
}

static void check_gradient(struct trial *t, struct scenario *scenario, const char *text,
                           size_t count)
{
    const struct program *program = compile(t, scenario, text);
    REQUIRE(t, program);
    struct machine *machine = machine_new(t->arena, program);
    double stale[N_INPUTS] = {0}, gradient[N_INPUTS] = {0}, step = 1e-6;
    total(program, machine, count, scenario->inputs, stale);
    total(program, machine, count, scenario->inputs, gradient);
    for (size_t i = 0; i < N_INPUTS; i += i < SLOT_V ? 1 : 65) {
        double kept = scenario->inputs[i];
        scenario->inputs[i] = kept + step;
        double above = total(program, machine, count, scenario->inputs, NULL);
        scenario->inputs[i] = kept - step;
        double below = total(program, machine, count, scenario->inputs, NULL);
        scenario->inputs[i] = kept;
        EXPECT_NEAR(t, gradient[i], (above - below) / (2 * step), 1e-6 * (1 + fabs(gradient[i])));
    }
}

static void every_function_has_its_gradient(struct trial *t)
{
    static const char *const operands[][3] = {{"a", "b", "c"}, {"v", "a", "u"}, {"a", "u", "v"}};
    struct scenario *scenario = scenario_new(t);
    for (const struct function *f = functions; f->name; f++) {
        for (size_t i = 0; i < LENGTH(operands); i++) {
            struct strings list = {f->n_arguments, (const char **)operands[i]};
            bool infix = !name_length(f->name) && f->n_arguments == 2;
            const char *joined = strings_join(t->arena, &list, infix ? f->name : ",", list.count);
            const char *name =
                name_length(f->name) ? text_format(t->arena, "`%s`", f->name) : f->name;
            check_gradient(t, scenario, text_format(t->arena, "%s(%s)", infix ? "" : name, joined),
                           1);
        }
    }
}

static void densities_have_their_gradients(struct trial *t)
{
    static const char *const calls[] = {"normal_%s(u, a, b)", "student_t_%s(a, 3 * b, u, v)",
                                        "gamma_%s(v, a, b)", "poisson_%s(2, v)",
                                        "binomial_%s(1, 4, inv_logit(u))"};
    static const char *const kinds[] = {"lpdf", "cdf", "lcdf", "lccdf"};
    struct scenario *scenario = scenario_new(t);
    for (size_t i = 0; i < LENGTH(calls); i++)
        for (size_t k = 0; k < LENGTH(kinds); k++)
            check_gradient(t, scenario, text_format(t->arena, calls[i], kinds[k]), 1);
}

static void compound_gradients(struct trial *t)
{
    static const char *const cases[] = {
        "a - b * c^x",     "inv_logit(a + b * log1p(x)) * u", "exp(a) * v + exp(a) * v / exp(a)",
        "(x / a)^b",       "(v - 2)^5 + (a - 3)^3 + u^2",     "ifelse(x > 0, a * log(x * b), c)",
        "(v * (x > 2))^1", "min(u, v, a, 0.5) + abs(v - a)",  "lgamma(v / 9) + lgamma(40 * a)",
    };
    struct scenario *scenario = scenario_new(t);
    for (size_t i = 0; i < LENGTH(cases); i++)
        check_gradient(t, scenario, cases[i], 1);
    check_gradient(t, scenario, "(a * b * x, a * b, a * b * x)", 3);
    check_gradient(t, scenario, "(log1p(x), 3, u)", 3);
}

static void rows_have_their_values(struct trial *t)
{
    struct scenario *scenario = scenario_new(t);
    const struct program *program = compile(t, scenario, "(a - u * v^x + sqrt(x), x^2 + 1, b / 2)");
    REQUIRE(t, program && program_rows(program) == N_ROWS);
    EXPECT(t, program_uses_inputs(program, 0) && !program_uses_inputs(program, 1));
    struct machine *machine = machine_new(t->arena, program);
    const double *in = scenario->inputs;
    machine_start(machine, in);
    for (size_t row = 0; row < N_ROWS; row++) {
        const double *const *values = machine_forward(machine, row, 1);
        double x = scenario->x[row], u = in[SLOT_U + scenario->group[row]], v = in[SLOT_V + row];
        EXPECT_NEAR(t, values[0][0], in[0] - u * pow(v, x) + sqrt(x), 1e-14);
        EXPECT(t, values[1][0] == x * x + 1 && program_fixed_values(program, 1)[row] == x * x + 1);
        EXPECT(t, values[2][0] == in[1] / 2);
    }
}

static void constants_have_their_values(struct trial *t)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"-2^2 + 10^3 / 8", 121},
        {"floor(log10(1000)) + ceil(0.2) + round(2.5) + log2(8)", 9},
        {"inv_logit(logit(0.2)) + inv_logit(-800) + inv_logit(800)", 1.2},
        {"Phi(-Inf) + Phi(Inf) + tanh(Inf) + exp(-lgamma(0)) + (log1p(-1) == -Inf)", 3},
        {"exp(log_sum_exp(log(2), log(3))) + exp(log1p_exp(0)) + log1p_exp(1000) / 1000", 8},
        {"Phi(1)", 0.8413447460685429},
        {"inv_Phi(0.975)", 1.959963984540054},
        {"exp(lgamma(5)) + exp(2 * lgamma(0.5)) - pi", 24},
        {"sin(pi / 6) + cos(pi) + tan(atan(3)) + tanh(log(2))", 3.1},
        {"expm1(1e-20) / log1p(1e-20) + pow(4, 0.5) + abs(-1) + sqrt(9)", 7},
        {"max(1, 5, 2) + min(3, Inf) + ifelse(FALSE, 100, 1)", 9},
        {"(1 < 2) + (2 <= 2) + (1 > 2) + (1 >= 2) + (1 == 1) + (1 != 1)", 3},
        {"(!0) + (1 & 0) + (1 | 0) + (0 || 0)", 2},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct node *node =
            parse_expression(t->arena, t->subject = cases[i].text, NULL, &t->status);
        double value;
        REQUIRE(t, node && constant_number(node, NULL, &value, &t->status));
        EXPECT_NEAR(t, value, cases[i].value, 1e-13);
    }
}

static void missing_values_stay_missing(struct trial *t)
{
    for (const struct function *f = functions; f->name; f++) {
        double missing = NAN, other = 0.5, value = 0;
        t->subject = f->name;
        f->evaluate(1, (const double *[]){&missing, &other, &other}, &value);
        EXPECT(t, isnan(value));
    }
}

static void vectors_and_matrices(struct trial *t)
{
    struct array array;
    const struct node *node = parse_expression(t->arena, "[[1, 2^2], [3, -1]]", NULL, &t->status);
    REQUIRE(t, node && constant_array(t->arena, node, NULL, &array, &t->status));
    EXPECT(t, array.rank == 2 && array.n_rows == 2 && array.values[1] == 4 && array.values[3] < 0);
    node = parse_expression(t->arena, "c(2, 4, 6) / 2", NULL, &t->status);
    REQUIRE(t, node && constant_array(t->arena, node, NULL, &array, &t->status));
    EXPECT(t, array.rank == 1 && array.n_columns == 3 && array.values[2] == 3);
}

static void nonsense_is_refused(struct trial *t)
{
    static const char *const cases[][2] = {
        {"lgo(2)", "did you mean 'log'"},
        {"exp(2, 3)", "takes 1 argument"},
        {"zed + 1", "unknown name 'zed'"},
        {"[1, 2] + [1, 2, 3]", "has 3 values"},
        {"[[1, 2], [3]]", "as long as"},
        {"log(-1)", "not a number"},
        {"lgamma(-0.5)", "not a number"},
        {"inv_Phi(2)", "not a number"},
        {"a + 1", "depends on a parameter"},
        {"'a' + 1", "quoted text"},
        {"1:3", "has no value"},
        {"p", "in terms of itself"},
    };
    struct scenario *scenario = scenario_new(t);
    REQUIRE(t, parse_statements(t->arena, NULL, "p = q; q = p + 1", NULL, &scenario->definitions,
                                &t->status));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct node *node =
            parse_expression(t->arena, t->subject = cases[i][0], NULL, &t->status);
        REQUIRE(t, node && !constant_array(t->arena, node, &(struct scope){resolve, scenario},
                                           &(struct array){0}, &t->status));
        EXPECT(t, strstr(t->status.message, cases[i][1]));
    }
}

static void definitions_are_compiled_once(struct trial *t)
{
    struct scenario *scenario = scenario_new(t);
    for (int i = 0; i <= 200; i++) {
        const char *text = i ? text_format(t->arena, "d%d = d%d + d%d", i, i - 1, i - 1) : "d0 = 1";
        REQUIRE(t,
                parse_statements(t->arena, NULL, text, NULL, &scenario->definitions, &t->status));
    }
    const struct program *program = compile(t, scenario, "d200");
    REQUIRE(t, program);
    EXPECT(t, program_fixed_values(program, 0)[0] == 0x1p200);
}

const struct test tests[] = {
    TEST(every_function_has_its_gradient),
    TEST(densities_have_their_gradients),
    TEST(compound_gradients),
    TEST(rows_have_their_values),
    TEST(constants_have_their_values),
    TEST(missing_values_stay_missing),
    TEST(vectors_and_matrices),
    TEST(nonsense_is_refused),
    TEST(definitions_are_compiled_once),
    {0},
};
