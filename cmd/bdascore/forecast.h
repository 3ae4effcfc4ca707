/* Forecasts with their outcomes, in one form whether they come from draws or from a table. */
#ifndef BDASCORE_FORECAST_H
#define BDASCORE_FORECAST_H

#include "bdascore/score.h"
#include "io/table.h"

#include <math.h>

enum forecast_kind {
    FORECAST_CLASSES, /* labels and classes */
    FORECAST_DENSITY, /* log_score alone */
    FORECAST_POINT,   /* y and mean */
    FORECAST_DRAWS,   /* those, crps, lower and upper */
    FORECAST_NORMAL   /* those, sd and log_score */
};

/* Arrays have an item for each row, and are NULL if the kind lacks them. Where the outcome is
 * unknown, y and the scores are NaN. */
struct forecasts {
    const char *name; /* for messages */
    enum forecast_kind kind;
    size_t n_rows;
    const size_t *numbers; /* in the input */
    bool in_sample;        /* the model is known to have been fitted to these rows */

    struct strings labels;
    struct classes classes;
    double *y, *mean, *sd, *lower, *upper, *log_score, *crps;
};

static inline bool forecast_has_outcome(const struct forecasts *forecasts, size_t row)
{
    if (forecasts->kind == FORECAST_CLASSES)
        return forecasts->classes.outcomes[row] >= 0;
    const double *outcomes = forecasts->y ? forecasts->y : forecasts->log_score;
    return outcomes && !isnan(outcomes[row]);
}

struct forecast_source {
    double level; /* of the central intervals */

    /* For a table: the names of its columns. Without `observed`, the input is draws. */
    const char *observed, *mean, *sd;
    struct strings probabilities;
    bool logits;     /* those hold log odds, or logs up to a constant */
    bool unobserved; /* the column of outcomes may be absent */
    struct table_options table;

    /* For draws. */
    const char *data_path;
    bool partial;
};

/* Standard input is a NULL path, or no paths. */
bool forecasts_from_table(struct arena *arena, const struct forecast_source *source,
                          const char *path, struct forecasts *forecasts, struct status *status);
bool forecasts_from_draws(struct arena *arena, const struct forecast_source *source,
                          const struct strings *paths, struct forecasts *forecasts,
                          struct status *status);

#endif
