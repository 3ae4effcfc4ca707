#include "flow/sample/origin.h"

#include "base/hash.h"
#include "num/vector.h"

enum { TRIAL_DRAWS = 100 };

struct drawer {
    const struct departure *departure;
    void *prior_workspace, *workspace;
    double *row;
    struct status ignored;
};

static void *drawer_new(const void *context, struct arena *arena)
{
    const struct departure *departure = context;
    const struct target *prior = &departure->prior->target, *target = &departure->model->target;
    struct drawer *drawer = NEW(arena, struct drawer, 1);
    *drawer = (struct drawer){departure, prior->workspace_new(prior->model, arena),
                              target->workspace_new(target->model, arena),
                              .row = arena_vector(arena, departure->prior->variables.count)};
    return drawer;
}

static bool draw(void *context, struct random *random, double *x)
{
    struct drawer *drawer = context;
    const struct model *model = drawer->departure->model;
    drawer->departure->prior->methods->draw_prior(drawer->prior_workspace, random, drawer->row);
    vector_copy(model->target.dimension, model->target.centre, x);
    return model->methods->locate(drawer->workspace, drawer->row, x, &drawer->ignored);
}

static bool start_from_prior(struct arena *arena, const struct sample_request *request,
                             struct departure *departure, struct status *status)
{
    if (request->temperature && request->tempering == TEMPER_POSTERIOR)
        return FAIL(status, "a power of the prior cannot be drawn from");
    const struct model *model = request->model;
    if (!(departure->prior = sample_rebuild(arena, request, PLAN_NONE, status)) ||
        (!model->target.batch_density &&
         !(model = sample_rebuild(arena, request, PLAN_WHITENED, status))))
        return false;
    if (!model->target.batch_density)
        return FAIL(status, "this model's likelihood cannot be separated from its prior");
    departure->model = model;
    departure->origin = (struct origin){&model->target, .context = departure, drawer_new, draw};
    return true;
}

/* Very vague priors give many values that overflow or underflow, and no kernel can move the rest.
 */
static bool is_mostly_usable(struct arena *arena, const struct departure *departure)
{
    void *drawer = drawer_new(departure, arena);
    double *x = arena_vector(arena, departure->model->target.dimension);
    struct random random = random_stream(0, 0);
    size_t n_usable = 0;
    for (size_t i = 0; i < TRIAL_DRAWS; i++)
        n_usable += draw(drawer, &random, x);
    return n_usable > TRIAL_DRAWS * 3 / 4;
}

static bool start_from_fit(struct arena *arena, const struct sample_request *request,
                           struct departure *departure, struct status *status)
{
    const struct target *target = &request->model->target;
    struct random random = random_stream(hash_text(request->sampler.key, "proposal"), 0);
    departure->model = request->model;
    departure->origin = (struct origin){
        target, .mixture = origin_fit(arena, target, request->sampler.threads, &random)};
    return departure->origin.mixture.count ||
           FAIL(status, "no point with a posterior density was found, to fit a proposal to\n"
                        "check that the priors allow the data, or try --proposal prior");
}

const struct departure *departure_new(struct arena *arena, const struct sample_request *request,
                                      bool prior_preferred, struct sample *sample,
                                      struct status *status)
{
    struct departure *departure = NEW(arena, struct departure, 1);
    enum proposal proposal = request->population.proposal;
    if (proposal == PROPOSAL_PRIOR && !start_from_prior(arena, request, departure, status)) {
        status_prefix(status, "--proposal prior");
        return NULL;
    }
    bool from_prior =
        proposal == PROPOSAL_PRIOR ||
        (proposal == PROPOSAL_AUTO && prior_preferred && !request->model->target.has_effects &&
         start_from_prior(arena, request, departure, &(struct status){.quiet = true}) &&
         is_mostly_usable(arena, departure));
    if (!from_prior && !start_from_fit(arena, request, departure, status))
        return NULL;
    header_add(&sample->comments, "proposal", "%s",
               proposal_names[from_prior ? PROPOSAL_PRIOR : PROPOSAL_FITTED]);
    return departure;
}

void departure_deliver(struct arena *arena, const struct departure *departure,
                       const struct sample_request *request, double *points, struct sample *sample)
{
    const struct model *model = departure->model;
    if (model == request->model) {
        sample->points = points;
        return;
    }
    size_t n = sample->n_chains * sample->n_draws, width = model->variables.count;
    void *workspace = model->target.workspace_new(model->target.model, arena);
    sample->rows = arena_vector(arena, n * width);
    for (size_t i = 0; i < n; i++)
        model->methods->complete(workspace, points + i * model->target.dimension, NULL,
                                 sample->rows + i * width);
}
