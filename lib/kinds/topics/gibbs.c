/* Collapsed Gibbs sampling. Moves of one token can hardly part two topics that have fused, or join
 * the halves of one. So warm-up starts with too many topics, and merges them in stages. */
#include "kinds/topics/method.h"

enum {
    FEWEST_PASSES = 200,
    MOST_WARMUP = 400,
    MOST_SPAN = 2000,
    TOKEN_BUDGET = 50000000,
    PRIOR_PERIOD = 4 /* passes for each update of the prior */
};

/* Stages of warm-up. In the first few the topics are noise, which would mislead the prior. */
enum { FIRST_UPDATE = 3, FIRST_MERGER = 4, LAST_MERGER = 11, N_STAGES = 16, MANY_PASSES = 128 };

static struct passes usual_passes(size_t n_tokens)
{
    size_t count = MAX(FEWEST_PASSES, TOKEN_BUDGET / n_tokens);
    return (struct passes){MIN(count, MOST_WARMUP), MIN(count, MOST_SPAN)};
}

static void advance(void *context, size_t n_passes, struct random *random)
{
    for (size_t left = n_passes; left--;) {
        assignments_sweep(context, random);
        if (left % PRIOR_PERIOD == 0)
            assignments_update_prior(context, random);
    }
}

/* Merge a share of the surplus topics; or for a stick, all that are better merged. */
static void thin_out(struct assignments *assignments, size_t stages_left)
{
    size_t n_wanted = assignments->prior->n_topics;
    if (assignments->prior->weighting == WEIGHTS_STICK) {
        assignments_merge(assignments, 1, n_wanted);
        return;
    }
    size_t most = n_wanted + (assignments->n_topics - n_wanted) * stages_left / (stages_left + 1);
    while (assignments->n_topics > most)
        assignments->n_topics = MAX(n_wanted, assignments_merge(assignments, n_wanted, most));
}

static void *warm_up(struct arena *arena, struct assignments *assignments, size_t n_passes,
                     struct random *random, struct progress *progress)
{
    (void)arena;
    struct arena *scratch = arena_new();
    size_t n = assignments->n_topics;
    bool stick = assignments->prior->weighting == WEIGHTS_STICK;
    if (!stick)
        n = MIN(MOST_TOPICS, n + n / 2 + 2);
    struct assignments *roomy = assignments_new(scratch, assignments->corpus,
                                                assignments->vocabulary, assignments->prior, n);
    for (size_t i = 0; i < assignments->corpus->n_tokens; i++)
        roomy->topics[i] = (uint16_t)random_below(random, n);
    assignments_recount(roomy);

    /* A round of mergers costs about two passes. A stick needs every round, as each at most halves
     * it. */
    size_t period = stick || n_passes >= MANY_PASSES ? 1 : 3;
    for (size_t stage = 1, pass = 0; stage <= N_STAGES; stage++) {
        for (; pass < n_passes * stage / N_STAGES; pass++) {
            assignments_sweep(roomy, random);
            if (stage >= FIRST_UPDATE && pass % PRIOR_PERIOD == 0)
                assignments_update_prior(roomy, random);
            progress_advance(progress, 1);
        }
        if (stage >= FIRST_MERGER && stage <= LAST_MERGER && (LAST_MERGER - stage) % period == 0) {
            thin_out(roomy, (LAST_MERGER - stage) / period);
            assignments_update_prior(roomy, random);
        }
    }
    assignments_copy(roomy, assignments);
    arena_free(scratch);
    return assignments;
}

const struct topic_method topics_by_gibbs = {"gibbs", false, usual_passes, warm_up, advance};
