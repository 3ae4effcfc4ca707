#include "flow/fit/fit.h"

#include "flow/stream.h"

const struct model *fit_model(struct fit_job *job, enum plan_kind plan, struct status *status)
{
    if (job->models[plan])
        return job->models[plan];
    bool quiet = status->quiet;
    for (size_t i = 0; i < LENGTH(job->models); i++)
        status->quiet |= job->models[i] != NULL;
    job->request.plan = plan;
    job->models[plan] = model_new(job->arena, &job->request, status);
    status->quiet = quiet;
    return job->models[plan];
}

struct random fit_random(const struct fit_job *job, const struct model *model, const char *method)
{
    /* Evidence is compared between models, and should vary smoothly with them. */
    if (job->options.evidence_only)
        return random_stream(job->options.seed, 0);
    return random_stream(stream_key(model, method, job->options.seed), 0);
}
