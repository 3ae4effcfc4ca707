#include "expect.h"
#include "geweke.h"
#include "kinds/topics/fold.h"
#include "kinds/topics/method.h"
#include "num/vector.h"

enum { N_DOCUMENTS = 3, LENGTH_OF_EACH = 4, N_TOKENS = 12, N_WORDS = 4, ROOM = 40 };

static const size_t STARTS[] = {0, 4, 8, 12};

static struct topic_prior prior_for(size_t n_topics, enum weighting weighting)
{
    struct topic_prior prior = {n_topics, .weighting = weighting};
    struct prior each = prior_of("gamma", 4, 4, 0);
    for (size_t i = 0; i < N_CONCENTRATIONS; i++)
        scalar_prior_new(&prior.concentrations[i], &each, "x", (struct interval){1e-8, 1e8},
                         &(struct status){0});
    return prior;
}

static size_t pick(size_t n, const double *weights, struct random *random)
{
    size_t k = 0;
    for (double left = random_uniform(random) * vector_sum(n, weights); k + 1 < n; k++)
        if ((left -= weights[k]) < 0)
            break;
    return k;
}

/* A tiny corpus with all its parameters. */
struct scenario {
    struct topic_prior prior;
    double concentrations[N_CONCENTRATIONS], weights[ROOM];
    int32_t spare;
    uint16_t topics[N_TOKENS];
    uint32_t tokens[N_TOKENS];
};

/* Break the stick all the way, then put what no token took back together. */
static void draw_parameters(void *context, struct random *random)
{
    struct scenario *w = context;
    size_t n = w->prior.n_topics;
    bool stick = w->prior.weighting == WEIGHTS_STICK;
    for (size_t i = 0; i < N_CONCENTRATIONS; i++)
        w->concentrations[i] = scalar_prior_draw(&w->prior.concentrations[i], random);
    double left = 1, used[ROOM] = {0};
    for (size_t k = 0; k < n; k++) {
        double b = stick ? w->concentrations[GAMMA] : (double)(n - 1 - k);
        double share = w->prior.weighting == WEIGHTS_EQUAL ? 1 / (double)(n - k)
                       : k + 1 < n                         ? 1 - pow(random_uniform(random), 1 / b)
                                                           : 1;
        left -= w->weights[k] = left * share;
    }
    for (size_t d = 0; d < N_DOCUMENTS; d++) {
        double urn[ROOM] = {0};
        for (size_t k = 0; k < n; k++)
            urn[k] = w->concentrations[ALPHA] * w->weights[k];
        for (size_t i = STARTS[d]; i < STARTS[d + 1]; i++) {
            w->topics[i] = (uint16_t)pick(n, urn, random);
            urn[w->topics[i]]++;
            used[w->topics[i]] = 1;
        }
    }
    w->spare = NO_TOPIC;
    for (size_t k = 0; stick && k < n; k++) {
        if (!used[k] && w->spare == NO_TOPIC) {
            w->spare = (int32_t)k;
        } else if (!used[k]) {
            w->weights[w->spare] += w->weights[k];
            w->weights[k] = 0;
        }
    }
}

static void draw_words(void *context, struct random *random)
{
    struct scenario *w = context;
    double urns[ROOM * N_WORDS];
    vector_fill(LENGTH(urns), w->concentrations[BETA], urns);
    for (size_t i = 0; i < N_TOKENS; i++) {
        double *urn = urns + (size_t)w->topics[i] * N_WORDS;
        urn[w->tokens[i] = (uint32_t)pick(N_WORDS, urn, random)]++;
    }
}

static struct assignments *seat(struct arena *arena, const struct scenario *w)
{
    uint32_t *totals = NEW(arena, uint32_t, N_WORDS);
    for (size_t i = 0; i < N_TOKENS; i++)
        totals[w->tokens[i]]++;
    struct corpus corpus = {N_DOCUMENTS, N_TOKENS, STARTS, w->tokens};
    struct vocabulary vocabulary = {{N_WORDS, NULL}, totals};
    struct assignments *assignments = assignments_new(
        arena, COPY(arena, struct corpus, &corpus, 1),
        COPY(arena, struct vocabulary, &vocabulary, 1), &w->prior, w->prior.n_topics);
    vector_copy(N_CONCENTRATIONS, w->concentrations, assignments->concentrations);
    vector_copy(w->prior.n_topics, w->weights, assignments->weights);
    assignments->spare = w->spare;
    memcpy(assignments->topics, w->topics, sizeof w->topics);
    assignments_recount(assignments);
    return assignments;
}

static void sweep(void *context, struct random *random)
{
    struct scenario *w = context;
    struct arena *scratch = arena_new();
    struct assignments *assignments = seat(scratch, w);
    topics_by_gibbs.advance(assignments, 2, random);
    vector_copy(N_CONCENTRATIONS, assignments->concentrations, w->concentrations);
    vector_copy(w->prior.n_topics, assignments->weights, w->weights);
    w->spare = assignments->spare;
    memcpy(w->topics, assignments->topics, sizeof w->topics);
    arena_free(scratch);
}

static const char *const STATISTICS[] = {"alpha",
                                         "beta",
                                         "gamma",
                                         "a token's weight",
                                         "occupied topics",
                                         "pairs within",
                                         "pairs between",
                                         "pairs of a word",
                                         NULL};

static void measure(void *context, double *out)
{
    const struct scenario *w = context;
    vector_fill(LENGTH(STATISTICS) - 1, 0, out);
    vector_copy(N_CONCENTRATIONS, w->concentrations, out);
    out[3] = w->topics[0] == w->topics[1] ? 0 : w->weights[w->topics[0]];
    for (size_t i = 0; i < N_TOKENS; i++) {
        bool first = true;
        for (size_t j = 0; j < i; j++) {
            bool together = w->topics[i] == w->topics[j];
            first &= !together;
            out[i / LENGTH_OF_EACH == j / LENGTH_OF_EACH ? 5 : 6] += together;
            out[7] += together && w->tokens[i] == w->tokens[j];
        }
        out[4] += first;
    }
}

static void gibbs_keeps_the_joint_distribution(struct trial *t)
{
    static const struct {
        const char *name;
        size_t n_topics;
        enum weighting weighting;
    } cases[] = {{"symmetric", 3, WEIGHTS_EQUAL},
                 {"weighted", 11, WEIGHTS_UNIFORM},
                 {"hdp", ROOM, WEIGHTS_STICK}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = cases[i].name;
        struct scenario scenario = {.prior = prior_for(cases[i].n_topics, cases[i].weighting)};
        geweke_expect(t, &(struct geweke){150, 20, STATISTICS, draw_parameters, draw_words, sweep,
                                          measure, &scenario});
    }
}

static void log_density_is_that_of_the_urns(struct trial *t)
{
    struct scenario w = {.prior = prior_for(5, WEIGHTS_UNIFORM)};
    draw_parameters(&w, &t->random);
    draw_words(&w, &t->random);
    double alpha = w.concentrations[ALPHA], beta = w.concentrations[BETA], want = 0;
    for (size_t i = 0; i < N_TOKENS; i++) {
        double in_document = 0, in_topic = 0, of_word = 0;
        for (size_t j = 0; j < i; j++) {
            bool together = w.topics[i] == w.topics[j];
            in_topic += together;
            in_document += together && i / LENGTH_OF_EACH == j / LENGTH_OF_EACH;
            of_word += together && w.tokens[i] == w.tokens[j];
        }
        want += log((in_document + alpha * w.weights[w.topics[i]]) /
                    ((double)(i % LENGTH_OF_EACH) + alpha) * (of_word + beta) /
                    (in_topic + N_WORDS * beta));
    }
    EXPECT_NEAR(t, assignments_log_density(seat(t->arena, &w)), want, 1e-10);
}

/* Evenly spaced uniforms must fall on each topic in proportion to its weight. */
static void choices_invert_the_weights(struct trial *t)
{
    enum { STEPS = 4000, WIDEST = 72 };
    for (size_t n = 1; n <= WIDEST; n += 7) {
        float counts[WIDEST] = {0}, factors[WIDEST] = {0};
        double weights[WIDEST] = {0}, hits[WIDEST] = {0};
        for (size_t k = 0; k < n; k++) {
            counts[k] = (float)random_below(&t->random, 4);
            factors[k] = k % 5 == 3 ? 0 : (float)random_uniform(&t->random);
            weights[k] = (counts[k] + 0.5) * factors[k];
        }
        weights[n / 2] = 0.25;
        struct odds odds = {padded(n), counts, factors, 0.5F, (int32_t)n / 2, 0.25F};
        for (size_t i = 0; i < STEPS; i++)
            hits[choose_topic(odds, ((float)i + 0.5F) / STEPS)]++;
        for (size_t k = 0; k < WIDEST; k++)
            EXPECT_NEAR(t, hits[k], STEPS * weights[k] / vector_sum(n, weights),
                        weights[k] ? 1.01 : 0);
    }
}

static void a_document_has_its_exact_posterior(struct trial *t)
{
    enum { N = 3, DRAWS = 20000 };
    static const float rows[2 * LANES] = {5, 1, [LANES] = 1, 2};
    static const uint32_t words[N] = {0, 1, 1};
    struct fold_in fold = {LANES, rows, 0.5F, {0.1F, 0.3F}, .prior = {0.7F, 0.2F}};
    double exact[N + 1] = {0}, seen[N + 1] = {0};
    for (unsigned ways = 0; ways < 1 << N; ways++) {
        double counts[2] = {0}, product = 1;
        for (size_t i = 0; i < N; i++) {
            size_t k = ways >> i & 1;
            product *= (counts[k]++ + fold.prior[k]) * (rows[(size_t)words[i] * LANES + k] + 0.5) *
                       fold.scales[k];
        }
        exact[(size_t)counts[0]] += product;
    }
    for (size_t i = 0; i < DRAWS; i++) {
        uint16_t topics[N];
        fold_sweep(&fold, N, words, topics, true, 12, &t->random);
        seen[(size_t)fold.counts[0]]++;
    }
    for (size_t i = 0; i <= N; i++) {
        double p = exact[i] / vector_sum(N + 1, exact);
        EXPECT_NEAR(t, seen[i] / DRAWS, p, 4 * sqrt(p * (1 - p) / DRAWS));
    }
}

/* Spread at random, or all in the last topic or the first, which make the longest codes. */
static struct topic_counts *fill_topic_counts(struct trial *t, const struct vocabulary *vocabulary,
                                              size_t n, size_t style)
{
    struct topic_counts *topic_counts = topic_counts_new(t->arena, vocabulary, n);
    topic_counts_clear(topic_counts);
    for (size_t w = 0; w < topic_counts->n_words; w++) {
        for (uint32_t left = vocabulary->totals[w], some; left; left -= some) {
            some = 1 + (uint32_t)random_below(&t->random, (left + 7) / 8);
            topic_counts_add(topic_counts,
                             style == 0   ? random_below(&t->random, n)
                             : style == 1 ? n - 1
                                          : 0,
                             some);
        }
        topic_counts_close_word(topic_counts);
    }
    return topic_counts;
}

static const uint32_t TOTALS[] = {MOST_OF_A_WORD, 5000, 300, 64, 63, 17, 8, 3, 2, 1};
static const struct vocabulary VOCABULARY = {{LENGTH(TOTALS), NULL}, TOTALS};

static void tallies_survive_packing(struct trial *t)
{
    static const size_t sizes[] = {1, 2, 3, 17, 64, MOST_TOPICS};
    for (size_t i = 0; i < 3 * LENGTH(sizes); i++) {
        size_t n = sizes[i / 3], size = topic_counts_packed_size(&VOCABULARY, n);
        struct topic_counts *topic_counts = fill_topic_counts(t, &VOCABULARY, n, i % 3);
        struct topic_counts *back = topic_counts_new(t->arena, &VOCABULARY, n);
        double *numbers = NEW(t->arena, double, size + 1), *overlaps = NEW(t->arena, double, n);
        topic_counts_pack(topic_counts, numbers);
        REQUIRE(t, numbers[size] == 0 && topic_counts_unpack(back, size, numbers));
        topic_counts_add_overlaps(topic_counts, back, overlaps);
        EXPECT(t, vector_sum(n, overlaps) == vector_sum(n, topic_counts->totals));
        numbers[0] = 0.5;
        EXPECT(t, n == 1 || !topic_counts_unpack(back, size, numbers));
    }
}

static void matching_undoes_a_permutation(struct trial *t)
{
    enum { N = 9 };
    struct random start = t->random;
    struct topic_counts *reference = fill_topic_counts(t, &VOCABULARY, N, 0);
    t->random = start;
    struct topic_counts *topic_counts = fill_topic_counts(t, &VOCABULARY, N, 0);
    size_t shuffled[N], labels[N];
    for (size_t k = 0; k < N; k++)
        shuffled[k] = (4 * k + 2) % N;
    topic_counts_relabel(topic_counts, shuffled);
    topic_counts_match(topic_counts, reference, labels);
    for (size_t k = 0; k < N; k++)
        EXPECT(t, labels[shuffled[k]] == k);
}

const struct test tests[] = {TEST(gibbs_keeps_the_joint_distribution),
                             TEST(log_density_is_that_of_the_urns),
                             TEST(choices_invert_the_weights),
                             TEST(a_document_has_its_exact_posterior),
                             TEST(tallies_survive_packing),
                             TEST(matching_undoes_a_permutation),
                             {0}};
