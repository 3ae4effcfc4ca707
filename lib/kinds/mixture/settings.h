/* What bdamix's options say, as a model's settings. */
#ifndef KINDS_MIXTURE_SETTINGS_H
#define KINDS_MIXTURE_SETTINGS_H

#include "kinds/mixture/partition-prior.h"
#include "model/request.h"

enum { MIXTURE_MOST_COMPONENTS = 100, MIXTURE_MOST_CLUSTERS = 2000 };

enum mixture_method { MIXTURE_GIBBS, MIXTURE_CAVI, MIXTURE_SVI };
enum mixture_covariance { MIXTURE_SEPARATE, MIXTURE_SHARED, MIXTURE_DIAGONAL };
enum mixture_labels { LABELS_STEPHENS, LABELS_ORDER, LABELS_NONE };

extern const char *const mixture_method_names[];

struct mixture_settings {
    const struct facet_methods *family;
    enum urn_kind process;
    enum mixture_method method;
    enum mixture_covariance covariance;
    enum mixture_labels labels;
    size_t components;
    size_t most_clusters, least_size; /* 0 if they were not given */
    size_t batch, steps;
};

/* Fails on a value that is not known, and on a setting that the others leave without effect. */
bool mixture_settings_read(struct arena *arena, const struct model_request *request,
                           struct mixture_settings *s, struct status *status);

#endif
