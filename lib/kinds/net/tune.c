/* Hyperparameters for a member whose weights stay as they are. */
#include "kinds/net/member.h"

#include "num/vector.h"

struct tuning {
    struct net_work *work;
    struct row_span rows;
    size_t first, end;           /* the hyperparameters that may move */
    const double *n_effective;   /* NULL unless the aim is the evidence */
    double *predictors;          /* those of each block in turn */
    double squares[MOST_LAYERS]; /* of each layer's weights, in their units */
};

/* The log evidence is the log density at the mode less half the log determinant of the curvature,
 * whose slopes in the logs of the scales are the effective numbers (MacKay 1992, section 4.4). */
static double occam_terms(const struct tuning *tuning)
{
    struct net_work *work = tuning->work;
    const struct net *net = work->net;
    double sum = 0, total = vector_sum(net->layers.count, tuning->n_effective);
    for (size_t l = 0; l < net->layers.count; l++) {
        double scale = work->hypers[net->n_scalars + l].value;
        double size = tuning->squares[l] / (scale * scale);
        sum -= size / 2 + tuning->n_effective[l] * log(scale);
        work->hyper_partials[net->n_scalars + l] += (size - tuning->n_effective[l]) / scale;
    }
    if (net->sigma == NOWHERE)
        return sum;
    work->hyper_partials[net->sigma] += total / work->hypers[net->sigma].value;
    return sum + total * log(work->hypers[net->sigma].value);
}

/* Keep to the hyperparameters that may move, and move the scales together. Apart, they would drift
 * for ever, since a rectifier passes any factor from one layer to the next. */
static void confine(const struct tuning *tuning, double *gradient)
{
    const struct net *net = tuning->work->net;
    size_t n_scales = 0; /* that move: they have the last coordinates */
    for (size_t h = 0; h < net->n_hypers; h++) {
        if (net->hypers[h].coordinate == NOWHERE)
            continue;
        if (h < tuning->first || h >= tuning->end || (h == net->sigma && net->constant))
            gradient[net->hypers[h].coordinate] = 0;
        else
            n_scales += h >= net->n_scalars;
    }
    double *scales = gradient + net->n_free - n_scales;
    if (n_scales)
        vector_fill(n_scales, vector_mean(n_scales, scales), scales);
}

static double tuning_density(void *context, const double *x, double *gradient)
{
    const struct tuning *tuning = context;
    struct net_work *work = tuning->work;
    const struct net *net = work->net;
    size_t size = net->n_operands * BLOCK;
    double sum = net_set_hypers(work, x);
    const double *predictors = tuning->predictors;
    for (struct row_span rows = tuning->rows; rows.count; predictors += size) {
        vector_copy(size, predictors, work->predictors);
        sum += net_score(work, span_take(net, &rows), 1);
    }
    sum += tuning->n_effective ? occam_terms(tuning) : 0;
    net_hyper_gradient(work, gradient);
    confine(tuning, gradient);
    return sum;
}

/* The hyperparameters' coordinates have moved from `before`: give the scores the same weights. */
static void keep_weights(struct member *member, const double *before)
{
    const struct net *net = member->net;
    const struct constrained *scales = member->work->hypers + net->n_scalars;
    const size_t *starts = net->layers.starts;
    for (size_t l = 0; l < net->layers.count; l++) {
        net_set_hypers(member->work, before);
        double old = scales[l].value;
        net_set_hypers(member->work, member->x);
        vector_scale(starts[l + 1] - starts[l], old / scales[l].value,
                     member->x + net->n_free + starts[l]);
    }
}

/* Maximise over the hyperparameters, with the weights as they are. Returns the log likelihood. */
static double tune(struct tuning tuning, double *x)
{
    struct net_work *work = tuning.work;
    const struct net *net = work->net;
    struct arena *scratch = arena_new();
    size_t size = net->n_operands * BLOCK;
    double *next = tuning.predictors =
        arena_vector(scratch, (tuning.rows.count / BLOCK + 2) * size);
    net_set_hypers(work, x);
    net_set_weights(work, x);
    for (struct row_span rows = tuning.rows; rows.count; next += size) {
        net_predict(work, span_take(net, &rows), false);
        vector_copy(size, work->predictors, next);
    }
    struct objective objective = {net->n_free, tuning_density, &tuning};
    double best = maximize(&objective, x, 1e-3, 50).value;
    arena_free(scratch);
    return best - net_set_hypers(work, x);
}

double member_tune_scalars(struct member *member, double *x, struct row_span rows)
{
    return tune((struct tuning){member->work, rows, .end = member->net->n_scalars}, x);
}

void member_tune_by_evidence(struct member *member, size_t first, const double *n_effective)
{
    const struct net *net = member->net;
    const size_t *starts = net->layers.starts;
    struct tuning tuning = {member->work, member->rows, first, net->n_hypers,
                            .n_effective = n_effective};
    double hypers[MOST_HYPERS];
    vector_copy(net->n_free, member->x, hypers);
    net_set_hypers(member->work, member->x);
    for (size_t l = 0; l < net->layers.count; l++) {
        const double *scores = member->x + net->n_free + starts[l];
        tuning.squares[l] = vector_dot(starts[l + 1] - starts[l], scores, scores) *
                            pow(member->work->hypers[net->n_scalars + l].value, 2);
    }
    tune(tuning, member->x);
    keep_weights(member, hypers);
}

bool member_move_scales(struct member *member, double p)
{
    const struct net *net = member->net;
    double before[MOST_HYPERS];
    bool moved = false;
    vector_copy(net->n_free, member->x, before);
    for (size_t h = net->n_scalars; h < net->n_hypers; h++) {
        const struct net_hyper *hyper = &net->hypers[h];
        const struct dist_fixed *prior = &hyper->prior.fixed;
        if (hyper->coordinate == NOWHERE)
            continue;
        member->x[hyper->coordinate] = net_coordinate(
            hyper, dist_truncated_quantile(prior->dist, p, prior->range, prior->operands + 1));
        moved = true;
    }
    keep_weights(member, before);
    return moved;
}
