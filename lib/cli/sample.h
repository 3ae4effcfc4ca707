/* From a command line to a stream of draws: what every tool that samples shares.
 *
 *     struct sample_request request = sample_defaults();
 *     ... parse the flags ...
 *     sample_settle(tool, &request) && sample_read_model(tool, &options, &request) &&
 *         sample_write(tool, &request);
 */
#ifndef CLI_SAMPLE_H
#define CLI_SAMPLE_H

#include "cli/model.h"
#include "flow/sample.h"

/* clang-format off */
#define CHAIN_FLAGS(request) \
    {"chains", 'c', "N", "chains to run (default: 4)", flag_positive, \
     &(request)->sampler.n_chains}, \
    {"chain", 0, "K", "run only chain K", flag_positive, &(request)->only_chain}
#define PRIOR_ONLY_FLAG(request) \
    {"prior-only", 0, NULL, "draw from the prior instead", flag_switch, &(request)->prior_only}
/* clang-format on */

struct sample_request sample_defaults(void);

/* Check the ranges of the sampler's options, narrow the run to any only_chain, and give the request
 * an empty source. */
bool sample_settle(struct tool *tool, struct sample_request *request);

/* Set the model and its source from operands that are MODEL [DATA]. */
bool sample_read_model(struct tool *tool, const struct model_options *options,
                       struct sample_request *request);

/* Write draws from the prior, or else as sample_posterior does. */
bool sample_write(struct tool *tool, const struct sample_request *request);

/* For a flag whose target is a const struct sample_method *. */
bool flag_sample_method(struct tool *tool, const char *text, void *target);

/* False, with a usage error, if an option was given that only other methods take. */
bool sample_check_options(struct tool *tool, const struct sample_method *method);

/* For flags whose targets are an enum proposal, and a const struct kernel_type *. */
bool flag_proposal(struct tool *tool, const char *text, void *target);
bool flag_kernel(struct tool *tool, const char *text, void *target);

#endif
