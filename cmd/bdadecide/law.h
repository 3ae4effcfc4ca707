/* Scenarios that stand for a distribution of one variable, and are laid out to suit the loss. The
 * distribution is given, or is estimated from draws that are too far apart for the loss. */
#ifndef BDADECIDE_LAW_H
#define BDADECIDE_LAW_H

#include "bdadecide/scenarios.h"

/* From text such as "rate ~ gamma(11, 6)". */
bool scenarios_from_law(struct arena *arena, const char *text, struct scenarios *scenarios,
                        struct status *status);

enum reach { REACH_ENOUGH, REACH_EXTENDED, REACH_NEVER };

/* Whether a law's scenarios go as far into its tails as the mean of the formula needs, with its
 * inputs as they are held. If not they are laid out anew, unless that mean rests on numbers too
 * large. */
enum reach scenarios_extend(struct scenarios *scenarios, const struct loss_formula *formula);

/* Cut a quadrature's cells where the formula breaks, or where any of several does. */
void scenarios_cut(struct scenarios *scenarios, size_t n_formulas,
                   const struct loss_formula *formulas);

/* Whether formulas of just one variable of some draws switch on and off within a stretch that is
 * too narrow for them. If so, the scenarios become a quadrature over its estimated density, with a
 * note, and formulas must be compiled again. */
bool scenarios_smooth(struct scenarios *scenarios, size_t n_formulas,
                      const struct loss_formula *formulas, const struct status *status);

#endif
