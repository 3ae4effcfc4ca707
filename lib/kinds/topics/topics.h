/* Topic models, as bdatopics(1) describes them. The data have the columns doc, word and perhaps
 * count; an observation is a row's word, given its document. The settings are topics, process,
 * method, symmetric, min-count, stop, top, draws, thin and warmup, like the tool's options. */
#ifndef KINDS_TOPICS_TOPICS_H
#define KINDS_TOPICS_TOPICS_H

#include "io/report.h"
#include "model/request.h"

/* With no table, a stored fit serves only topics_show. */
struct model *topics_new(struct arena *arena, const struct model_request *request,
                         struct status *status);

enum topics_view { VIEW_TOPICS, VIEW_WORDS, VIEW_DOCUMENTS, VIEW_PROPORTIONS, VIEW_PERPLEXITY };
extern const char *const topics_views[]; /* their names; ends with NULL */

/* Draws of a topic model, and what to show of them. */
struct topics_query {
    const struct model *model;
    size_t n_draws;
    const double *rows;
    enum topics_view view;
    size_t n_top;                  /* words of each topic; 0 for the default */
    const struct table *documents; /* from VIEW_DOCUMENTS on */
    bool fitted;                   /* they are the fit's own */
    uint64_t key;
    size_t threads;
};

bool topics_show(struct report *report, const struct topics_query *query, struct status *status);

#endif
