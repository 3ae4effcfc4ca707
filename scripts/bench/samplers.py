#!/usr/bin/env python3
"""Race bdasample's Markov chains, in CPU seconds for 1000 effective draws of the worst variable."""

import math
import random
from collections.abc import Iterator

from harness import Result, least_ess, main, median_run, peer, write_table
from regression import flat, respond

PRIORS = "b ~ normal(0, 10); b_Intercept ~ normal(0, 10)"


def regression(family: str, n: int, p: int) -> str:
    write_table("data.csv", flat(family, n, p).rows(random.Random(n)))
    return f"-f {family} 'y ~ .; {PRIORS}'"


def ours(method: str, model: str, iterations: int, thin: int = 1) -> float:
    """Our time is that of the whole command, which also reads the data and writes the draws."""
    cost = median_run(f"bdasample --seed 1 -m {method} -c 1 -n {iterations // thin} --thin {thin} {model} "
                      "data.csv >our.draws 2>/dev/null", 3)
    return 1000 * cost.seconds / least_ess("our.draws", ("r_", "u[", "lp__"))


def theirs(rival: str, model: str, iterations: int, thin: int = 1) -> float:
    return 1000 * peer(f"chains.R {rival} {model} {iterations} {thin}")["seconds"] / least_ess("peer.draws")


def metropolis() -> Iterator[Result]:
    for family, n, p, iterations in (("bernoulli", 100, 3, 200000), ("bernoulli", 3000, 8, 20000),
                                     ("poisson", 500, 4, 100000)):
        model = regression(family, n, p)
        yield Result(f"metropolis, {family}, {n} x {p}", ours("metropolis", model, iterations, 5),
                     "MCMCpack", theirs("MCMCpack", family, iterations, 5))


def gibbs() -> Iterator[Result]:
    for family, n, p, rivals in (("gaussian", 100, 3, {"MCMCpack": 100000, "JAGS": 20000}),
                                 ("gaussian", 3000, 15, {"MCMCpack": 20000, "JAGS": 300}),
                                 ("bernoulli", 500, 4, {"JAGS": 2000})):
        seconds = ours("gibbs", regression(family, n, p), max(rivals.values()))
        for rival, iterations in rivals.items():
            yield Result(f"gibbs, {family}, {n} x {p}", seconds, rival, theirs(rival, family, iterations))


def hierarchies() -> Iterator[Result]:
    rng = random.Random(1)
    for count, iterations in (10, 20000), (300, 3000):
        effects = [rng.gauss(0, 0.7) for _ in range(count)]
        xs = [round(rng.gauss(0, 1), 4) for _ in range(8 * count)]
        write_table("data.csv", ({"y": respond(rng, "gaussian", x + effects[i % count]), "x": x,
                                  "g": i % count + 1} for i, x in enumerate(xs)))
        yield Result(f"gibbs, {count} normal effects",
                     ours("gibbs", f"'y ~ x + (1 | g); {PRIORS}'", iterations),
                     "JAGS", theirs("JAGS", "groups", iterations // 4))

        times = [rng.randint(1, 30) for _ in range(count)]
        write_table("data.csv", ({"y": respond(rng, "negbinomial", math.log(t)), "t": t, "g": g}
                                 for g, t in enumerate(times)))
        model = "'y ~ poisson(t * u[g]); u[g] ~ gamma(a, b); a ~ exponential(0.5); b ~ exponential(0.5)'"
        yield Result(f"gibbs, {count} gamma rates", ours("gibbs", model, iterations),
                     "JAGS", theirs("JAGS", "rates", iterations))


def against_nuts() -> Iterator[Result]:
    """What each method costs beside the default, on a few rows and on many."""
    thins = {"hmc": 1, "mala": 2, "ula": 30, "metropolis": 10, "slice": 1, "gibbs": 1, "sgld": 30,
             "subsample": 10}
    for n, draws in (200, 3000), (20000, 500):
        model = regression("bernoulli", n, 4)
        nuts = ours("nuts", model, draws)
        for method, thin in thins.items():
            yield Result(f"{method}, bernoulli, {n} x 4", ours(method, model, draws * thin, thin), "our nuts", nuts)


main({race.__name__: race for race in (metropolis, gibbs, hierarchies, against_nuts)})
