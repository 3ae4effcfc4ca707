#include "kinds/mixture/settings.h"

#include "model/kinds.h"

enum { USUAL_COMPONENTS = 2, USUAL_BATCH = 1024, USUAL_STEPS = 500, MOST_COUNT = 1000000000 };

const char *const mixture_method_names[] = {"gibbs", "cavi", "svi", NULL};
static const char *const process_names[] = {"dp", "py", "mfm", NULL};
static const char *const covariance_names[] = {"separate", "shared", "diagonal", NULL};
static const char *const label_names[] = {"stephens", "order", "none", NULL};

static const struct facet_methods *read_family(struct arena *arena, const char *name,
                                               struct status *status)
{
    const struct facet_methods *families[] = {&facet_normal, &facet_poisson, &facet_bernoulli};
    const char *names[LENGTH(families) + 1] = {0};
    for (size_t i = 0; i < LENGTH(families); i++)
        names[i] = families[i]->family;
    struct model_request request = {0};
    kind_add_setting(arena, &request.settings, "family", name);
    int choice = kind_choice(arena, &request, "family", names, status);
    return choice < 0 ? NULL : families[choice];
}

static bool read_choices(struct arena *arena, const struct model_request *request,
                         struct mixture_settings *s, struct status *status)
{
    int process = kind_choice(arena, request, "process", process_names, status);
    int method = kind_choice(arena, request, "method", mixture_method_names, status);
    int covariance = kind_choice(arena, request, "covariance", covariance_names, status);
    int labels = kind_choice(arena, request, "relabel", label_names, status);
    s->family = read_family(arena, request->family, status);
    s->process = kind_setting(request, "process") ? (enum urn_kind)(URN_DP + process) : URN_FINITE;
    s->method = (enum mixture_method)method;
    s->covariance = (enum mixture_covariance)covariance;
    s->labels = (enum mixture_labels)labels;
    return s->family && process >= 0 && method >= 0 && covariance >= 0 && labels >= 0;
}

static bool refuse_idle(const struct model_request *request, const struct mixture_settings *s,
                        struct status *status)
{
    bool finite = s->process == URN_FINITE;
    const struct {
        const char *option;
        bool idle;
        const char *when;
    } rules[] = {
        {"components", !finite, "with a --process, which chooses their number"},
        {"max-clusters", finite, "without a --process"},
        {"covariance", s->family != &facet_normal, "except on normal components"},
        {"relabel", !finite || s->method != MIXTURE_GIBBS, "except with -k and -m gibbs"},
        {"batch", s->method != MIXTURE_SVI, "except with -m svi"},
        {"steps", s->method != MIXTURE_SVI, "except with -m svi"},
    };
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (rules[i].idle && kind_setting(request, rules[i].option))
            return MISUSE(status, "--%s has no effect %s", rules[i].option, rules[i].when);
    return s->method == MIXTURE_GIBBS || finite || s->process == URN_DP ||
           MISUSE(status, "-m %s serves -k and --process dp\nuse -m gibbs for --process %s",
                  mixture_method_names[s->method], process_names[s->process - URN_DP]);
}

bool mixture_settings_read(struct arena *arena, const struct model_request *request,
                           struct mixture_settings *s, struct status *status)
{
    *s = (struct mixture_settings){
        .components = USUAL_COMPONENTS, .batch = USUAL_BATCH, .steps = USUAL_STEPS};
    return read_choices(arena, request, s, status) &&
           kind_count(request, "components", 1, MIXTURE_MOST_COMPONENTS, &s->components, status) &&
           kind_count(request, "max-clusters", 1, MIXTURE_MOST_CLUSTERS, &s->most_clusters,
                      status) &&
           kind_count(request, "min-size", 1, MOST_COUNT, &s->least_size, status) &&
           kind_count(request, "batch", 1, MOST_COUNT, &s->batch, status) &&
           kind_count(request, "steps", 1, MOST_COUNT, &s->steps, status) &&
           refuse_idle(request, s, status);
}
