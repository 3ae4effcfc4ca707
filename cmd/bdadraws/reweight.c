#include "bdadraws/reweight.h"

#include "flow/derive.h"
#include "io/history.h"
#include "io/number.h"
#include "stats/psis.h"

#include <inttypes.h>
#include <math.h>

struct weights {
    size_t n;
    double *logs;
    size_t first_chain;
    double k, ess;
    const double *shares;
};

static bool gather(struct arena *arena, struct cursor *cursor, const char *expression,
                   struct weights *weights, struct status *status)
{
    struct calculation *calculation = cursor_calculation(arena, cursor);
    size_t slot;
    if (!calculation_add_number(calculation, expression, &slot, status))
        return false;
    cursor_focus(cursor, calculation);
    while (cursor_next(cursor, status)) {
        cursor_calculate(cursor, calculation);
        double log_ratio = calculation_row(calculation)[slot];
        if (!(log_ratio < INFINITY))
            return FAIL(status, "the log weight is %s at iteration %.0f of chain %.0f",
                        isnan(log_ratio) ? "NA" : "infinite", cursor->roles[ROLE_ITERATION],
                        cursor->roles[ROLE_CHAIN]);
        if (!weights->n)
            weights->first_chain = (size_t)cursor->roles[ROLE_CHAIN];
        *PUSH(arena, weights->logs, weights->n) = cursor->roles[ROLE_LOG_WEIGHT] + log_ratio;
    }
    return cursor->finished;
}

static bool smooth(struct arena *arena, struct weights *weights, bool force, struct status *status)
{
    struct psis *psis = psis_new(arena, weights->n);
    weights->k = psis_smooth(psis, weights->logs, 1);
    weights->shares = psis_weights(psis);
    weights->ess = weights_ess(weights->n, weights->shares);
    const char *verdict =
        text_format(arena, "the weights are worth %.0f of %zu draws; %s", weights->ess, weights->n,
                    isnan(weights->k)   ? "their tail is constant"
                    : isinf(weights->k) ? "their tail is too short or too steep to be judged"
                                        : text_format(arena, "their Pareto k is %.2f", weights->k));
    double threshold = psis_threshold(weights->n);
    if (weights->k > threshold && !force)
        return FAIL(status,
                    "%s\nthat is unreliable, since k must be at most %.2f: fit the changed model "
                    "itself, or give --force",
                    verdict, fmax(threshold, 0));
    note(status, "%s", verdict);
    return true;
}

static bool weigh(struct arena *arena, const struct edit *edit, const struct strings *paths,
                  struct weights *weights, struct status *status)
{
    struct cursor cursor;
    bool fine = cursor_open(&cursor, arena, paths, NULL, status) &&
                gather(arena, &cursor, edit->reweight ? edit->reweight : "0", weights, status);
    cursor_close(&cursor);
    if (!fine)
        return false;
    double *shares = NEW(arena, double, weights->n);
    if (!isfinite(weights_from_logs(weights->n, weights->logs, shares)))
        return FAIL(status, "every draw has a weight of zero");
    weights->shares = shares;
    weights->ess = weights_ess(weights->n, shares);
    return !edit->reweight || smooth(arena, weights, edit->force, status);
}

static void describe(const struct edit *edit, const struct weights *weights, struct header *header)
{
    if (edit->reweight) {
        history_alter(header);
        history_reweigh(header, weights->k, weights->ess);
        header_add(header, "step", "bdadraws --reweight %s", edit->reweight);
    } else {
        header_remove(header, "weights-ess");
        header_add(header, "weights-ess", "%.1f", weights->ess);
    }
    if (!edit->resample)
        return;
    header_remove(header, "chains");
    header_remove(header, DRAWS_PLAN);
    if (edit->seed_given || !header_get(header, "key"))
        header_add(header, "seed", "%" PRIu64, edit->seed);
    header_add(header, "step", "bdadraws --resample %zu", edit->resample);
}

/* The result is one chain. Repeats stay side by side, so that its ESS is honest. */
static void resample(struct arena *arena, struct filter *filter, const struct weights *weights,
                     size_t n_picks, struct status *status)
{
    struct random random = random_stream(history_key(&filter->header), weights->first_chain);
    size_t *picks = NEW(arena, size_t, n_picks);
    weights_resample(weights->n, weights->shares, n_picks, picks, &random);
    for (size_t i = 0; filter_next(filter, status);)
        for (; i < n_picks && picks[i] + 1 == filter->in.n_rows; i++) {
            filter->in.roles[ROLE_CHAIN] = (double)weights->first_chain;
            filter->in.roles[ROLE_ITERATION] = (double)i + 1;
            filter_put(filter);
        }
}

bool reweight_draws(struct arena *arena, const struct edit *edit, const struct strings *paths,
                    FILE *out, struct status *status)
{
    struct weights weights = {0};
    struct filter filter;
    if (!weigh(arena, edit, paths, &weights, status) ||
        !filter_open(&filter, arena, paths, false, status))
        return false;
    double log_weight;
    if (!edit->resample)
        filter_compute(&filter, role_names[ROLE_LOG_WEIGHT], &log_weight);
    for (size_t j = 0; j < filter.in.names.count; j++) {
        filter_copy(&filter, filter.in.names.items[j], &filter.in, j);
        cursor_ignore(&filter.in, j);
    }
    describe(edit, &weights, &filter.header);
    filter_begin(&filter, out);
    if (edit->resample)
        resample(arena, &filter, &weights, edit->resample, status);
    else
        for (size_t i = 0; filter_next(&filter, status) && i < weights.n; i++) {
            log_weight = weights.logs[i];
            filter_put(&filter);
        }
    return filter_close(&filter);
}
