#include "expect.h"
#include "lang/parse.h"

#include <string.h>

static const char *reprint(struct trial *t, const char *text, const struct strings *known)
{
    struct statements statements = {0};
    if (!parse_statements(t->arena, NULL, text, known, &statements, &t->status))
        return t->status.message;
    struct strings texts = {0};
    for (size_t i = 0; i < statements.count; i++)
        strings_add(t->arena, &texts, statement_text(t->arena, &statements.items[i]));
    return strings_join(t->arena, &texts, "; ", texts.count);
}

/* Every operator in prefix form, so that the tree shows. */
static const char *shape(struct arena *arena, const struct node *node)
{
    if (node->kind != NODE_OPERATOR)
        return node_text(arena, node);
    return text_format(arena, "(%s %s%s%s)", node->text, shape(arena, node->children[0]),
                       node->n_children == 2 ? " " : "",
                       node->n_children == 2 ? shape(arena, node->children[1]) : "");
}

static void operators_bind_as_in_r(struct trial *t)
{
    static const char *const cases[][2] = {
        {"a - b - c", "(- (- a b) c)"},
        {"a ^ b ** c", "(^ a (^ b c))"},
        {"-a^2", "(- (^ a 2))"},
        {"2^-a * b", "(* (^ 2 (- a)) b)"},
        {"a * b:c + d", "(+ (* a (: b c)) d)"},
        {"-a:b", "(: (- a) b)"},
        {"1 + x | a / b", "(| (+ 1 x) (/ a b))"},
        {"!a == b && c", "(& (! (== a b)) c)"},
        {"a || b & c", "(|| a (& b c))"},
        {"(a + b)^2", "(^ (+ a b) 2)"},
        {"a<-1", "(< a (- 1))"},
        {"(a < b) == c", "(== (< a b) c)"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = cases[i][0];
        const struct node *node = parse_expression(t->arena, cases[i][0], NULL, &t->status);
        REQUIRE(t, node);
        EXPECT(t, text_equal(shape(t->arena, node), cases[i][1]));
    }
}

static void statements_print_canonically(struct trial *t)
{
    static const char *const cases[][2] = {
        {"y~x*g+(1+x|site)", "y ~ x * g + (1 + x | site)"},
        {"y|trials(n)+weights(w)~(x||g)", "y | trials(n) + weights(w) ~ (x || g)"},
        {"y ~ a + # first\r\n  b\r\n\n;;s~normal(0,\n1)T[0,]",
         "y ~ a + b; s ~ normal(0, 1) T[0, ]"},
        {"p ~\n flat T[,1e0]", "p ~ flat T[, 1]"},
        {"(a,c)~multi_normal([0,10],[[4,12],[12,100]])",
         "(a, c) ~ multi_normal([0, 10], [[4, 12], [12, 100]])"},
        {"ld50=-a/(c);target+=-(x-1)^2", "ld50 = -a / c; target += -(x - 1)^2"},
        {"data p,`q r`;data~x;x", "data p, `q r`; data ~ x; x"},
        {"theta[ school ]~normal(mu,tau)", "theta[school] ~ normal(mu, tau)"},
        {"größe~s(Sepal.Length,k=5)+`a;b`+.", "größe ~ s(Sepal.Length, k = 5) + `a;b` + ."},
        {"y~I(g=='a#\"b')+f()", "y ~ I(g == 'a#\"b') + f()"},
        {"d=b_g[a b]-b_g[007]", "d = b_g[a b] - b_g[007]"},
        {"\xef\xbb\xbf# nothing", ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = reprint(t, cases[i][0], NULL);
        EXPECT(t, text_equal(t->subject, cases[i][1]));
        EXPECT(t, text_equal(reprint(t, cases[i][1], NULL), cases[i][1]));
    }
}

static const struct node *random_tree(struct trial *t, int height)
{
    static const char *const symbols[] = {"+", "-", "!", "*", "/", "^", ":", "<", "==", "&", "|"};
    if (!height || !random_below(&t->random, 5))
        return node_new(t->arena, NODE_NAME, "x", 0, NULL, (struct place){0});
    size_t choice = random_below(&t->random, LENGTH(symbols));
    bool unary = choice == 2 || (choice < 2 && random_below(&t->random, 2));
    const struct node *children[] = {random_tree(t, height - 1), random_tree(t, height - 1)};
    return node_new(t->arena, NODE_OPERATOR, symbols[choice], unary ? 1 : 2, children,
                    (struct place){0});
}

static void printed_trees_parse_to_themselves(struct trial *t)
{
    for (int i = 0; i < 1000; i++) {
        const struct node *tree = random_tree(t, 4);
        t->subject = (i % 2 ? node_text : node_name)(t->arena, tree);
        const struct node *again = parse_expression(t->arena, t->subject, NULL, &t->status);
        REQUIRE(t, again);
        EXPECT(t, text_equal(shape(t->arena, tree), shape(t->arena, again)));
    }
}

static void any_variable_takes_a_prior(struct trial *t)
{
    static const char *const names[] = {
        "b_x:z",
        "b_log(x)",
        "b_g[a b]",
        "b_factor(g)[2]",
        "b_I(x^2)",
        "b_g[007]",
        "b_g[12E999]",
        "b_g[?]",
        "b_g[a,b]",
        "b_g[(0,5]]",
        "b_g[it's]",
        "b_g[#1;~]:x",
        "sd_a:b__Intercept",
        "cor_g__log(x)__z",
        "b_my column",
        "b_x:2nd",
        "r_g__h[b][12]",
        "b_poly(x,2)[1]",
        "cor_g__h[a]__h[b]",
        "b_I(g==\"a\")",
    };
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *next = names[(i + 1) % LENGTH(names)];
        t->subject = text_format(t->arena, "%s ~ flat; (%s, %s) ~ f(1)", names[i], names[i], next);
        const char *texts[] = {t->subject, reprint(t, t->subject, NULL)};
        for (size_t k = 0; k < LENGTH(texts); k++) {
            struct statements parsed = {0};
            REQUIRE(t, parse_statements(t->arena, NULL, texts[k], NULL, &parsed, &t->status));
            REQUIRE(t, parsed.count == 2 && parsed.items[1].names.count == 2);
            EXPECT(t, text_equal(parsed.items[0].names.items[0], names[i]));
            EXPECT(t, text_equal(parsed.items[1].names.items[0], names[i]));
            EXPECT(t, text_equal(parsed.items[1].names.items[1], next));
        }
    }
}

static void longest_known_name_wins(struct trial *t)
{
    struct strings known = text_split(t->arena, "b_x,b_x:z,b_log(x),exp,2,a-b,.chain", ',');
    t->subject = reprint(t, "d = exp(b_x:z) - b_log(x)*2 + b_x2 + a-b - a-bc + .chain", &known);
    EXPECT(t, text_equal(t->subject,
                         "d = exp(`b_x:z`) - `b_log(x)` * 2 + b_x2 + `a-b` - a - bc + .chain"));
}

static void errors_point_at_the_place(struct trial *t)
{
    struct statements statements = {0};
    EXPECT(t, !parse_statements(t->arena, "m.bda", "a = 1\né ~ x zed\n", NULL, &statements,
                                &t->status));
    EXPECT(t, text_starts(t->status.message, "m.bda:2: expected an operator"));
    EXPECT(t, strstr(t->status.message, "\n  é ~ x zed\n        ^^^\n"));

    static const char *const cases[][2] = {
        {"y ~", "the text ends"},           {"y ~ (x", "expected ',' or ')'"},
        {"log(y ~ x", "expected ',' or"},   {"y ~ `x", "never closed"},
        {"y ~ x[1", "expected ',' or ']'"}, {"~ x", "expected a name"},
        {"a += 1", "only 'target'"},        {"y ~ x\n + z", "cannot start with +"},
        {"a = 0 < p < 1", "chained"},       {"a = 1e999", "too large"},
        {"a ~ flat T[0]", "as in T[0, 1]"}, {"y ~ x ~ z", "expected an operator"},
        {"data a + b", "name of a column"}, {"y ~ ``", "empty"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = cases[i][0];
        EXPECT(t, strstr(reprint(t, cases[i][0], NULL), cases[i][1]));
    }
}

static const char *repeat(struct trial *t, const char *piece, size_t count)
{
    char *text = NEW(t->arena, char, strlen(piece) * count + 2), *end = text;
    while (count--)
        end = stpcpy(end, piece);
    *end = 'x';
    return text;
}

static void limits_are_kept(struct trial *t)
{
    static const char *const pieces[] = {"(", "-", "x^", "f(", "[", "x[", "x+", "     "};
    for (size_t i = 0; i < LENGTH(pieces); i++) {
        t->subject = pieces[i];
        EXPECT(t, strstr(reprint(t, repeat(t, pieces[i], 250000), NULL), "limit"));
    }
    const char *longest = repeat(t, "x + ", PARSE_MOST_HEIGHT);
    EXPECT(t, text_equal(reprint(t, longest, NULL), longest));
}

/* Whatever is accepted prints as text that means the same. */
static void random_text_is_parsed_or_refused(struct trial *t)
{
    static const char alphabet[] = "ab1.T ()[],~=+-|:;#`'\n\xc3";
    for (int i = 0; i < 20000; i++) {
        char *text = NEW(t->arena, char, 10);
        for (size_t k = random_below(&t->random, 10); k--;)
            text[k] = alphabet[random_below(&t->random, sizeof alphabet - 1)];
        t->subject = text;
        const char *printed = reprint(t, text, NULL);
        if (printed == t->status.message)
            EXPECT(t, strchr(printed, '^'));
        else
            EXPECT(t, text_equal(reprint(t, printed, NULL), printed));
    }
}

static void arguments_match_by_label_then_order(struct trial *t)
{
    static const char *const names[] = {"x", "k", "by", NULL};
    const struct node *found[3], *call = parse_expression(t->arena, "s(k=2, a)", NULL, &t->status);
    REQUIRE(t, call && node_arguments(call, names, 1, found, &t->status));
    EXPECT(t, node_is(found[0], NODE_NAME, "a") && found[1]->number == 2 && !found[2]);

    static const char *const cases[][2] = {{"s(k = 2)", "lacks its argument 'x'"},
                                           {"s(a, bz = g)", "did you mean 'by'"},
                                           {"s(a, k = 1, k = 2)", "twice"},
                                           {"s(a, 1, 2, 3)", "at most 3"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        call = parse_expression(t->arena, t->subject = cases[i][0], NULL, &t->status);
        REQUIRE(t, call && !node_arguments(call, names, 1, found, &t->status));
        EXPECT(t, strstr(t->status.message, cases[i][1]));
    }
}

const struct test tests[] = {
    TEST(operators_bind_as_in_r),
    TEST(statements_print_canonically),
    TEST(printed_trees_parse_to_themselves),
    TEST(any_variable_takes_a_prior),
    TEST(longest_known_name_wins),
    TEST(errors_point_at_the_place),
    TEST(limits_are_kept),
    TEST(random_text_is_parsed_or_refused),
    TEST(arguments_match_by_label_then_order),
    {0},
};
