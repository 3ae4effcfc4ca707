#include "model/mixture/settings.h"

#include "io/number.h"
#include "model/kinds.h"

enum { USUAL_COMPONENTS = 2, USUAL_BATCH = 1024, USUAL_STEPS = 500, MOST_COUNT = 1000000000 };

const char *const mixture_method_names[] = {"gibbs", "cavi", "svi", NULL};
static const char *const process_names[] = {"dp", "py", "mfm", NULL};
static const char *const covariance_names[] = {"separate", "shared", "diagonal", NULL};
static const char *const label_names[] = {"stephens", "order", "none", NULL};

struct reading {
    struct arena *arena;
    const struct model_request *request;
    struct status *status;
    bool failed;
};

/* The position of the text among the names. The first is the default. */
static int choose(struct reading *reading, const char *option, const char *text,
                  const char *const *names)
{
    struct suggestion suggestion = {.wanted = text};
    struct strings known = {0, (const char **)names};
    for (; text && names[known.count]; known.count++) {
        if (text_equal(text, names[known.count]))
            return (int)known.count;
        suggestion_offer(&suggestion, names[known.count]);
    }
    if (text)
        reading->failed = !MISUSE(reading->status, "--%s takes one of %s, not '%s'%s", option,
                                  strings_join(reading->arena, &known, ", ", known.count), text,
                                  suggestion_text(&suggestion));
    return 0;
}

static int read_choice(struct reading *reading, const char *option, const char *const *names)
{
    return choose(reading, option, kind_setting(reading->request, option), names);
}

static size_t read_count(struct reading *reading, const char *option, size_t usual, size_t most)
{
    const char *text = kind_setting(reading->request, option);
    double value;
    if (!text)
        return usual;
    if (number_parse(text, &value) && value >= 1 && value <= (double)most && value == floor(value))
        return (size_t)value;
    reading->failed = !MISUSE(reading->status, "--%s takes a whole number from 1 to %zu, not '%s'",
                              option, most, text);
    return usual;
}

static const struct facet_methods *read_family(struct reading *reading)
{
    const struct facet_methods *families[] = {&facet_normal, &facet_poisson, &facet_bernoulli};
    const char *names[LENGTH(families) + 1] = {0};
    for (size_t i = 0; i < LENGTH(families); i++)
        names[i] = families[i]->family;
    return families[choose(reading, "family", reading->request->family, names)];
}

static bool refuse_idle(const struct model_request *request, const struct mixture_settings *s,
                        struct status *status)
{
    bool finite = s->process == URN_FINITE;
    const struct idle_rule rules[] = {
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
                           struct mixture_settings *settings, struct status *status)
{
    struct reading reading = {arena, request, status, false};
    *settings = (struct mixture_settings){
        .family = read_family(&reading),
        .process = kind_setting(request, "process")
                       ? URN_DP + read_choice(&reading, "process", process_names)
                       : URN_FINITE,
        .method = (enum mixture_method)read_choice(&reading, "method", mixture_method_names),
        .covariance =
            (enum mixture_covariance)read_choice(&reading, "covariance", covariance_names),
        .labels = (enum mixture_labels)read_choice(&reading, "relabel", label_names),
        .components = read_count(&reading, "components", USUAL_COMPONENTS, MIXTURE_MOST_COMPONENTS),
        .most_clusters = read_count(&reading, "max-clusters", 0, MIXTURE_MOST_CLUSTERS),
        .least_size = read_count(&reading, "min-size", 0, MOST_COUNT),
        .batch = read_count(&reading, "batch", USUAL_BATCH, MOST_COUNT),
        .steps = read_count(&reading, "steps", USUAL_STEPS, MOST_COUNT)};
    return !reading.failed && refuse_idle(request, settings, status);
}
