#!/usr/bin/env python3
"""Time 1000 effective draws against one point estimate, on examples from the manuals of lme4, glmmTMB
and mgcv. It needs those, from r-cran-lme4, r-cran-glmmtmb and r-cran-mgcv."""

import statistics
from collections.abc import Iterator
from functools import partial

from harness import Result, least_ess, main, peer, run

EXAMPLES = {
    "herds": ("lme4", "binomial", "incidence | trials(size) ~ factor(period) + (1 | herd)"),
    "cakes": ("lme4", "gaussian", "angle ~ recipe * factor(temperature) + (1 | recipe:replicate)"),
    "jaws": ("lme4", "gaussian", "distance ~ age + (age | Subject)"),
    "fruits": ("glmmTMB", "negbinomial", "total.fruits ~ nutrient * amd + rack + status + (1 | popu) + (1 | gen)"),
    "owls": ("glmmTMB", "zero_inflated_negbinomial",
             "SiblingNegotiation ~ FoodTreatment * SexParent + offset(logBroodSize) + (1 | Nest)"),
    "streams": ("glmmTMB", "zero_inflated_poisson", "count ~ mined + (1 | site); zi ~ mined"),
    "bacteria": ("glmmTMB", "bernoulli", "y ~ trt + I(week > 2) + (1 | ID)"),
    "helmets": ("mgcv", "gaussian", "accel ~ s(times)"),
    "levels": ("mgcv", "gaussian", "y ~ factor(fac) + s(x2, by = factor(fac)) + s(x0)"),
    "blocks": ("mgcv", "gaussian", "y ~ s(x0) + s(x1) + s(x2) + (1 | fac)"),
}


def race(name: str) -> Iterator[Result]:
    package, family, model = EXAMPLES[name]
    theirs = peer(f"point.R {name}")["seconds"]
    costs = []
    for seed in 1, 2, 3:
        seconds = run(f"bdasample --seed {seed} -f {family} '{model}' data.csv > fit.draws").seconds
        costs.append(1000 * seconds / least_ess("fit.draws"))
    yield Result(name, statistics.median(costs), package, theirs, f"ours {min(costs):.3f} to {max(costs):.3f}")


if __name__ == "__main__":
    main({name: partial(race, name) for name in EXAMPLES})
