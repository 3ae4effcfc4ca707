/* Families with a location and a scale. */
#include "dist/family/methods.h"

const struct family family_gaussian = {
    .name = "gaussian",
    .response = RESPONSE_REAL,
    .n_parameters = 2,
    .parameters = {REAL_MU, SIGMA},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS | ADDITION_SE,
    .methods = UNIVARIATE(.dist = &dist_normal, .slots = {1, 2}),
};

const struct family family_student = {
    .name = "student",
    .response = RESPONSE_REAL,
    .n_parameters = 3,
    .parameters =
        {REAL_MU,
         SIGMA,
         {.name = "nu", .support = SUPPORT_POSITIVE, .link = LINK_LOG, .prior = "gamma(2, 0.1)"}},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS | ADDITION_SE,
    .methods = UNIVARIATE(.dist = &dist_student_t, .slots = {2, 3, 1}),
};

/* mu and sigma are those of log y. */
const struct family family_lognormal = {
    .name = "lognormal",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 2,
    .parameters = {REAL_MU, SIGMA},
    .links = LINK_BIT(IDENTITY) | LINK_BIT(INVERSE),
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_lognormal, .slots = {1, 2}, .guess_from_logs = true),
};

const struct family family_hurdle_lognormal = {
    .name = "hurdle_lognormal",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 3,
    .parameters = {REAL_MU, SIGMA, CHANCE("hu")},
    .links = LINK_BIT(IDENTITY) | LINK_BIT(INVERSE),
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_lognormal, .slots = {1, 2, 0}, .guess_from_logs = true),
};
