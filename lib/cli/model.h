/* From a command line to a model: what every tool that takes one shares. */
#ifndef CLI_MODEL_H
#define CLI_MODEL_H

#include "cli/flags.h"
#include "model/request.h"
#include "model/stored-fit.h"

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
    {"family", 'f', "NAME", "of the response, or a list for several (default: gaussian)", flag_text, &(options)->family}, \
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

/* The model of a tool whose operands are MODEL [DATA], or [DATA] after --model. `source` gets the
 * comments that say where the data are. */
struct model *model_from_tool(struct tool *tool, const struct model_options *options,
                              enum plan_kind plan, struct header *source);

/* Its first and last steps, for a tool that builds several models. The caller frees the table. */
struct table *request_from_tool(struct tool *tool, const struct model_options *options,
                                struct model_request *request);

/* Read and open the draws on standard input, for a tool that takes them in place of a model. */
bool recall_from_tool(struct stored_fit *stored_fit, struct tool *tool, unsigned accepted,
                      struct draws *draws);

#endif
