/* From a command line to a model: what every tool that takes one shares. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "io/table.h"
#include "lang/parse.h"
#include "model/model.h"

struct model_options {
    const char *file, *family, *link;
    const char *kind;        /* these two are set by a tool for a kind of its own */
    struct strings settings; /* see struct model_request */
    struct strings priors, values;
    struct strings deferred; /* names that the tool will give values itself */
    struct table_options table;
    bool embed_data;
    bool priors_only; /* every statement is taken as if from -p */
};

/* clang-format off */
#define MODEL_FLAGS(options) \
    {"family", 'f', "NAME", "of the response (default: gaussian)", flag_text, &(options)->family}, \
    {"link", 0, "NAME", "of its mean (default: the family's usual one)", flag_text, \
     &(options)->link}, \
    MODEL_INPUT_FLAGS(options)
#define MODEL_INPUT_FLAGS(options) \
    {"prior", 'p', "STATEMENT", "add a prior", flag_list, &(options)->priors}, \
    {"model", 0, "FILE", "read the model from a file", flag_text, &(options)->file}, \
    {"value", 'v', "NAME=LIST", "supply a constant, or a short column", flag_list, \
     &(options)->values}, \
    TABLE_FLAGS(&(options)->table), \
    {"embed-data", 'E', NULL, "carry the columns used along with the draws", flag_switch, \
     &(options)->embed_data}
/* clang-format on */

/* What a kind of model is built from. */
struct model_request {
    struct statements statements;
    size_t n_own;              /* the statements after these came from -p, and must be priors */
    const char *family, *link; /* or NULL */
    const char *kind;          /* see model/kinds.h; NULL for a formula or a written-out model */
    struct strings settings;   /* that kind's own, each NAME=VALUE */
    const struct table *table;
    enum purpose purpose;
    const struct header *stored; /* the description of an earlier fit, to rebuild; or NULL */
    const struct header *whole;  /* that of the fit to all the rows, if these are some; or NULL */
    enum groups groups;
    bool shown; /* its draws are for the user */

    /* Set if the table's rows are not the stored fit's. A model whose predictions depend on the
     * fitted rows gets them from recall_model. */
    struct recall *new_to;
};

/* The model keeps nothing of the table. */
struct model *model_new(struct arena *arena, const struct model_request *request,
                        struct status *status);

/* The model of a tool whose operands are MODEL [DATA], or [DATA] after --model. `source` gets the
 * comments that say where the data are. */
struct model *model_from_tool(struct tool *tool, const struct model_options *options,
                              enum purpose purpose, struct header *source);

/* Its first and last steps, for a tool that builds several models. The caller frees the table. */
struct table *request_from_tool(struct tool *tool, const struct model_options *options,
                                struct model_request *request);
void model_record_source(const struct table *table, const struct model *model, bool embed,
                         struct header *source);

#endif
