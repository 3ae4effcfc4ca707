/* A variational fit that owes nothing to the seed. It chooses the default prior of the covariances,
 * and every method starts from it. */
#include "kinds/mixture/search.h"

enum { IMPUTATIONS = 24 };

/* The fit uses the prior as its stream has it. */
static bool recall_priors(struct mixture *mixture, struct strings records, struct status *status)
{
    size_t count = 0;
    EACH_FACET(mixture) {
        if (!facet_is_learnt(facet))
            continue;
        const char *text = count < records.count ? records.items[count] : NULL;
        if (!covariance_recall(facet->covariance, text, status))
            return false;
        header_add(&mixture->model.description, LEARNT_KEY, "%s", text);
        count++;
    }
    return true;
}

static struct strings record_priors(struct arena *arena, const struct mixture *mixture)
{
    struct strings records = {0};
    EACH_FACET(mixture)
        if (facet_is_learnt(facet))
            strings_add(arena, &records, covariance_record(facet->covariance));
    return records;
}

static size_t count_slots(const struct mixture *mixture)
{
    size_t asked = mixture->settings.most_clusters;
    if (mixture_is_finite(mixture))
        return mixture->urn.k;
    if (!asked || (asked > USUAL_STICKS && mixture->settings.method == MIXTURE_GIBBS))
        asked = USUAL_STICKS;
    return MIN(asked, mixture->data.count);
}

/* Stochastic EM for the interval likelihood. Its last values are those that the variational methods
 * fit. */
static void impute(struct mixture_search *search, struct meanfield *field)
{
    const struct mixture *mixture = search->mixture;
    for (int round = 0; round < IMPUTATIONS; round++) {
        rounding_impute(mixture, field->n_live, field->clusters, &search->random);
        meanfield_step(search->stepper, field, mixture->data, 1, 1);
    }
    search_sample(search);
    search_improve(search, field);
}

static void run_pilot(struct arena *arena, struct mixture *mixture, bool stored)
{
    struct arena *scratch = arena_new();
    rounding_start(arena, mixture, stored);
    struct mixture_search search = search_new(scratch, mixture, count_slots(mixture), !stored, 1);
    search_sample(&search);
    struct meanfield best = search_widely(&search);
    rounding_review(mixture, best.n_live, best.clusters, stored);
    if (mixture->intervals.x)
        impute(&search, &best);
    meanfield_refresh(search.stepper, &best); /* for the priors, which follow every trial */
    mixture->pilot = (struct pilot_fit){search.points.count, best.n_live,
                                        clusters_new(arena, mixture, best.n_live)};
    double scale = (double)mixture->data.count / ((double)search.points.count * search.scale);
    for (size_t k = 0; k < best.n_live; k++) {
        struct cluster *cluster = mixture->pilot.clusters[k];
        cluster_copy(mixture, best.clusters[k], cluster);
        cluster_blend(mixture, cluster, scale, cluster, 0);
    }
    arena_free(scratch);
}

bool mixture_pilot(struct arena *arena, const struct model_request *request,
                   struct mixture *mixture, struct status *status)
{
    const struct header *stored = request->stored;
    bool learnt = false;
    EACH_FACET(mixture)
        learnt |= facet_is_learnt(facet);
    mixture->model.has_evidence &= !learnt;
    if (stored && !(recall_priors(mixture, header_get_all(stored, LEARNT_KEY), status) &&
                    rounding_recall(mixture, stored, status)))
        return false;
    if (request->plan != PLAN_NONE || (learnt && !stored))
        run_pilot(arena, mixture, stored);
    if (!stored && !recall_priors(mixture, record_priors(arena, mixture), status))
        return false;
    rounding_record(mixture);
    return true;
}
