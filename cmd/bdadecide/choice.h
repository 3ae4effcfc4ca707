/* A choice among named actions. */
#ifndef BDADECIDE_CHOICE_H
#define BDADECIDE_CHOICE_H

#include "bdadecide/scenarios.h"
#include "io/report.h"

/* Losses are negative utilities, and are turned back for the user. */
enum sense { SENSE_LOSS = -1, SENSE_UTILITY = 1 };

static inline const char *sense_column(enum sense sense)
{
    return sense == SENSE_LOSS ? "expected_loss" : "expected_utility";
}

/* Start with the sense. */
struct choice {
    enum sense sense;
    struct strings actions;
    size_t n_scenarios;
    double **utilities; /* for each action, in each scenario */
};

/* The statements of some texts, in which semicolons or new lines separate them. */
struct strings choice_split(struct arena *arena, const struct strings *texts);

/* What follows "NAME =" at the start of a text, or NULL if it does not start so. */
const char *choice_right_side(const char *text);

/* Add an action, given its utility or loss in each scenario. It keeps that array, and may negate
 * it. Refuses a name that is taken. */
bool choice_add(struct arena *arena, struct choice *choice, const char *name, double *values,
                struct status *status);

/* Add each "NAME = EXPRESSION" of the texts. If `scenarios` is NULL, the number of states comes
 * from the expressions, which must be vectors. Otherwise the scenarios are laid out to suit them,
 * and draws may be smoothed if no more is to be asked of them. */
bool choice_parse(struct arena *arena, struct scenarios *scenarios, bool may_smooth,
                  const struct strings *texts, struct choice *choice, struct status *status);

/* Add abstention at this sure value, unless it is NaN, and check that there is a choice. */
bool choice_finish(struct arena *arena, struct choice *choice, double abstain,
                   struct status *status);

/* The first action with the greatest weighted sum of utilities, and that sum. */
size_t choice_best(const struct choice *choice, const double *weights, double *utility);

/* The expected value of perfect information. */
struct estimate choice_evpi(const struct choice *choice, const struct scenarios *scenarios);

/* These fill a report that has only its arena. */
void choice_evpi_table(const struct choice *choice, const struct scenarios *scenarios,
                       struct report *report);

/* A row for each action, with its prospects unless `scenarios` is NULL. The thresholds, which need
 * two states, are the probabilities of the second between which it is best. */
void choice_table(const struct choice *choice, const struct scenarios *scenarios, bool thresholds,
                  struct report *report, const struct status *status);

#endif
