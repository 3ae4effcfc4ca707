/* What `time` and prev() make of a written-out model. Private to model/written.
 *
 * What is lagged is a state, with a value stored for each row, if it depends on its own past. It is
 * also one in a model without a plan, whose lags may reach into the fit or a simulation. Otherwise
 * the lag is the same expression on other rows, in which the planner can still find coefficients.
 */
#ifndef MODEL_WRITTEN_SERIES_H
#define MODEL_WRITTEN_SERIES_H

#include "graph/ops/scan.h"
#include "model/written/parts.h"

struct series {
    struct time_term times;
    size_t *row_at; /* each point, or NONE if only the fit has it */
    size_t *ages;   /* of each row: the points before it in its series that count */
    struct schedule schedule;
    const struct written *fitted; /* on the fit's rows, if these go on from them */

    size_t n_states, n_scanned; /* those after the second are still being bound */
    struct state {
        const char *text;
        size_t slot; /* of a value for each row, and then a zero */
        const struct node *definition;
    } * states;
    size_t depth; /* of states that are being bound */

    /* The fit's values of states, that lags reach. */
    size_t n_carried;
    struct carried {
        size_t slot, fitted_slot;
    } * carried;

    /* Responses that states read. */
    size_t n_paths;
    struct path {
        const struct node *member;
        size_t slot; /* of its observed or simulated value in each row */
    } * paths;
};

#define NEEDS_TIME "%s() needs an order of the rows\nadd 'time COLUMN', or 'time COLUMN by SERIES'"

/* timeline.c: read any `time` statement. */
bool series_start(struct written *written, const struct model_request *request);

/* lag.c. The second gives the path of a response that a state reads, and otherwise the node; both
 * are NULL on failure. */
const struct node *bind_lag(struct written *written, const struct node *call, struct extent extent);
const struct node *bind_path(struct written *written, const struct node *node);

/* The values of a state that a plan has already computed, to save doing so again; or NULL. */
const struct node *bind_state(struct written *written, const char *text);

/* Fails on a reduction that would need a state before it is complete. */
bool check_reduction(struct written *written, const struct node *call);

/* A state as an intercept, or NULL for zero, plus weights times earlier values or normal steps. */
struct split {
    const struct node *intercept;
    size_t count;
    struct split_term {
        const struct node *weight;
        const struct binding *earlier;
    } * terms;
};

/* recurrence.c: add the parts that compute the states that have just been bound. */
bool states_add_parts(struct written *written);

/* Which of those a leaf has earlier values of, or NONE. */
size_t earlier_state(const struct series *series, const struct binding *leaf);

/* A scan that stores each expression, in slots from its own on; NULL on failure. */
const struct scan *scan_compile(struct written *written, size_t count,
                                const struct node *const *definitions, const size_t *slots);

/* linear-states.c. The first says whether a leaf is a normal step of mean zero for each row. Where
 * each state has one of its own, as the second says, the third makes the states an effect. */
bool is_normal_step(const struct written *written, const struct binding *leaf);
bool has_own_steps(struct written *written, const struct split *splits);
bool add_linear_states(struct written *written, const struct split *splits);

/* forecast.c: give a model without a plan its first op, if it has paths or carried values. */
bool series_add_op(struct written *written);

#endif
