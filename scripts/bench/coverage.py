#!/usr/bin/env python3
"""How often default 90% intervals cover fixed truths, in designs that strain default priors.

Each replicate draws new predictors and responses from its own seed. A design's figure is that of the
worst covered of its parameters, and a refused fit covers nothing. Fails if any figure is below 80%.
"""

import argparse
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from harness import BIN, read_table

LEAST_COVERAGE = 0.8

Row = dict[str, object]
Simulator = Callable[[Random], Iterator[Row]]


class Design(NamedTuple):
    name: str
    family: str  # and perhaps a link
    model: str
    truths: dict[str, float]
    simulate: Simulator


def inv_logit(eta: float) -> float:
    return (1 + math.tanh(eta / 2)) / 2


def binomial(r: Random, p: float, trials: int = 1) -> int:
    return sum(r.random() < p for _ in range(trials))


def poisson(r: Random, mean: float) -> int:
    """Counts the arrivals of a unit process, leaping over most of them when they are many."""
    count = 0
    while mean > 100:
        leap = int(mean - 8 * math.sqrt(mean))
        mean -= r.gammavariate(leap, 1)
        count += leap
    while (mean := mean - r.expovariate(1)) > 0:
        count += 1
    return count


def negbinomial(r: Random, mean: float, shape: float) -> int:
    return poisson(r, mean * r.gammavariate(shape, 1 / shape))


def ordinal(r: Random, eta: float, cuts: list[float]) -> int:
    u = r.random()
    return 1 + sum(u > inv_logit(cut - eta) for cut in cuts)


def categorical(r: Random, etas: list[float]) -> str:
    return r.choices("abc", [math.exp(eta - max(etas)) for eta in etas])[0]


def student(r: Random, nu: float) -> float:
    return r.gauss(0, 1) / math.sqrt(r.gammavariate(nu / 2, 2 / nu))


def normal(r: Random) -> float:
    return r.gauss(0, 1)


def skewed(r: Random) -> float:
    return r.lognormvariate(0, 2.5)


def decades(r: Random) -> float:
    return math.pow(10, r.uniform(-1, 3))


def miscoded(r: Random) -> float:
    return 99999 if r.random() < 0.02 else r.gauss(0, 1)


def simple(n: int, predictor: Callable[[Random], float], response: Callable[[Random, float], object]) -> Simulator:
    def simulate(r: Random) -> Iterator[Row]:
        for _ in range(n):
            x = predictor(r)
            yield {"x": x, "y": response(r, x)}
    return simulate


def logistic(n: int, predictor: Callable[[Random], float], intercept: float, slope: float) -> Simulator:
    return simple(n, predictor, lambda r, x: binomial(r, inv_logit(intercept + slope * x)))


def censored(n: int, limit: float, response: Callable[[Random, float], float]) -> Simulator:
    def simulate(r: Random) -> Iterator[Row]:
        for _ in range(n):
            x = r.choice([-1, 0, 1])  # so that the censored rows merge, and cost little
            y = response(r, x)
            yield {"x": x, "y": min(y, limit), "c": int(y > limit)}
    return simulate


def truncated(r: Random, x: float) -> float:
    while (y := r.gauss(x / 2, 1)) < 1.5:
        pass
    return y


def exposures(r: Random) -> Iterator[Row]:
    for _ in range(100):
        x, exposure = normal(r), r.lognormvariate(10, 2)
        yield {"x": x, "e": exposure, "y": poisson(r, exposure * math.exp(-12 + x))}


def wide(n: int, p: int, response: Callable[[Random, float], object]) -> Simulator:
    """Only the first of the predictors matters."""
    def simulate(r: Random) -> Iterator[Row]:
        for _ in range(n):
            xs = [normal(r) for _ in range(p)]
            yield {f"x{j + 1}": x for j, x in enumerate(xs)} | {"y": response(r, xs[0])}
    return simulate


def grouped(n_groups: int, xs: list[float], response: Callable[[Random, float, float, float], object]) -> Simulator:
    """The response gets x and two standard normal scores of the group's."""
    def simulate(r: Random) -> Iterator[Row]:
        for group in range(n_groups):
            u, v = normal(r), normal(r)
            for x in xs:
                yield {"g": group, "x": x, "y": response(r, x, u, v)}
    return simulate


def two_trends(r: Random) -> Iterator[Row]:
    for i in range(200):
        year, treated = r.randrange(2000, 2020), i % 2
        yield {"x": year, "g": "ab"[treated], "y": binomial(r, inv_logit((0.1 + 0.8 * treated) * (year - 2010)))}


DAYS = [float(day) for day in range(10)]
YEARS = [2015 + day for day in DAYS]
DOSES = [0.1 * 2.0 ** step for step in range(14)]

DESIGNS = [
    Design("skewed predictor", "bernoulli", "y ~ x", {"b_Intercept": -2, "b_x": 2}, logistic(100, skewed, -2, 2)),
    Design("the same in 30 rows", "bernoulli", "y ~ x", {"b_Intercept": -2, "b_x": 2}, logistic(30, skewed, -2, 2)),
    Design("doses over four decades", "binomial probit", "y | trials(5) ~ x", {"b_Intercept": -1.5, "b_x": 0.5},
           simple(40, decades, lambda r, x: sum(normal(r) < x / 2 - 1.5 for _ in range(5)))),
    Design("2% of x coded 99999", "bernoulli", "y ~ x", {"b_x": 1}, logistic(200, miscoded, 0, 1)),
    Design("steep effect", "bernoulli", "y ~ x", {"b_x": 10}, logistic(200, normal, 0, 10)),
    Design("often separated", "bernoulli", "y ~ x", {"b_x": 20}, logistic(60, normal, 0, 20)),
    Design("15 rows", "bernoulli", "y ~ x", {"b_Intercept": 0, "b_x": 1.5}, logistic(15, normal, 0, 1.5)),
    Design("rare events", "bernoulli", "y ~ x", {"b_Intercept": -10, "b_x": 4}, logistic(1000, normal, -10, 4)),
    Design("skewed predictor", "bernoulli cloglog", "y ~ x", {"b_Intercept": -2, "b_x": 1},
           simple(100, skewed, lambda r, x: int(math.log(r.expovariate(1)) < x - 2))),
    Design("one of 20 predictors", "bernoulli", "y ~ .", {"b_x1": 3, "b_x2": 0},
           wide(300, 20, lambda r, x: binomial(r, inv_logit(3 * x)))),
    Design("trends in the year", "bernoulli", "y ~ g * x", {"b_x": 0.1, "b_g[b]:x": 0.8}, two_trends),
    Design("large group sd", "binomial", "y | trials(20) ~ (1 | g)", {"b_Intercept": 1, "sd_g__Intercept": 5},
           grouped(15, [0], lambda r, x, u, v: binomial(r, inv_logit(1 + 5 * u), 20))),
    Design("slopes on a dose", "binomial", "y | trials(10) ~ x + (0 + x | g)", {"b_x": 1, "sd_g__x": 0.3},
           grouped(10, DOSES, lambda r, x, u, v: binomial(r, inv_logit(-2 + (1 + 0.3 * u) * x), 10))),
    Design("steep effect", "beta_binomial", "y | trials(20) ~ x", {"b_x": 8, "phi": 10},
           simple(100, lambda r: r.uniform(-1.5, 1.5), lambda r, x: binomial(
               r, r.betavariate(10 * inv_logit(8 * x), 10 * inv_logit(-8 * x)), 20))),
    Design("skewed predictor", "zero_inflated_binomial", "y | trials(10) ~ x", {"b_x": 1, "zi": 0.3},
           simple(100, skewed, lambda r, x: binomial(r, 0.7) * binomial(r, inv_logit(x - 1), 10))),
    Design("decay in a skewed predictor", "poisson", "y ~ x", {"b_Intercept": 2, "b_x": -1},
           simple(60, skewed, lambda r, x: poisson(r, math.exp(2 - x)))),
    Design("rare events, wide exposures", "poisson", "y ~ x + offset(log(e))", {"b_Intercept": -12, "b_x": 1},
           exposures),
    Design("means over nine decades", "poisson", "y ~ x", {"b_Intercept": -2, "b_x": 6},
           simple(30, lambda r: r.uniform(-1.5, 2), lambda r, x: poisson(r, math.exp(6 * x - 2)))),
    Design("skewed predictor", "poisson identity", "y ~ x", {"b_Intercept": 3, "b_x": 2},
           simple(60, skewed, lambda r, x: poisson(r, 3 + 2 * x))),
    Design("shape of 0.03", "negbinomial", "y ~ 1", {"b_Intercept": 3, "shape": 0.03},
           simple(150, normal, lambda r, x: negbinomial(r, math.exp(3), 0.03))),
    Design("zeros in a skewed predictor", "zero_inflated_poisson", "y ~ 1; zi ~ x", {"b_zi_x": 1.5},
           simple(150, skewed, lambda r, x: binomial(r, inv_logit(2 - 1.5 * x)) * poisson(r, 5))),
    Design("decay in a skewed predictor", "zero_inflated_negbinomial", "y ~ x", {"b_x": -1, "zi": 0.3},
           simple(150, skewed, lambda r, x: binomial(r, 0.7) * negbinomial(r, math.exp(3 - x), 4))),
    Design("steep hurdle", "hurdle_poisson", "y ~ 1; hu ~ x", {"b_hu_x": 9},
           simple(150, normal, lambda r, x: binomial(r, inv_logit(-9 * x)) * poisson(r, 20))),
    Design("97% censored", "lognormal", "y | cens(c) ~ x", {"b_Intercept": 6, "b_x": 1, "sigma": 2},
           censored(1000, 7, lambda r, x: r.lognormvariate(6 + x, 2))),
    Design("94% censored", "weibull", "y | cens(c) ~ x", {"b_Intercept": 7, "b_x": 1, "shape": 0.5},
           censored(500, 2, lambda r, x: r.weibullvariate(math.exp(7 + x) / 2, 0.5))),
    Design("99% censored", "exponential", "y | cens(c) ~ x", {"b_Intercept": 7, "b_x": 3},
           censored(1500, 1, lambda r, x: r.expovariate(math.exp(-7 - 3 * x)))),
    Design("87% censored", "gaussian", "y | cens(c) ~ x", {"b_Intercept": 3, "b_x": 2, "sigma": 1},
           censored(200, 0, lambda r, x: r.gauss(3 + 2 * x, 1))),
    Design("only the tail seen", "gaussian", "y | trunc(lb = 1.5) ~ x", {"b_Intercept": 0, "b_x": 0.5, "sigma": 1},
           simple(120, lambda r: r.uniform(-1, 2), truncated)),
    Design("noise over six decades", "gaussian", "y ~ x; sigma ~ x", {"b_sigma_Intercept": 0, "b_sigma_x": 4},
           simple(40, lambda r: r.uniform(-1.7, 1.7), lambda r, x: r.gauss(x, math.exp(4 * x)))),
    Design("decay in a skewed predictor", "gaussian log", "y ~ x", {"b_Intercept": 3, "b_x": -1, "sigma": 1},
           simple(50, skewed, lambda r, x: r.gauss(math.exp(3 - x), 1))),
    Design("one of 40 predictors, 50 rows", "gaussian", "y ~ .", {"b_x1": 3, "b_x2": 0, "sigma": 1},
           wide(50, 40, lambda r, x: r.gauss(3 * x, 1))),
    Design("a parabola in the year", "gaussian", "y ~ x + I(x^2)", {"b_I(x^2)": 0.1, "sigma": 1},
           simple(20, lambda r: r.uniform(2000, 2020), lambda r, x: r.gauss(0.1 * (x - 2010) ** 2, 1))),
    Design("slopes on the year", "gaussian", "y ~ x + (x | g)", {"b_x": 10, "sd_g__x": 6, "sigma": 25},
           grouped(18, YEARS, lambda r, x, u, v: r.gauss(25 * u + (10 + 6 * v) * (x - 2015), 25))),
    Design("the same, uncorrelated", "gaussian", "y ~ x + (x || g)", {"b_x": 10, "sd_g__x": 6, "sigma": 25},
           grouped(18, YEARS, lambda r, x, u, v: r.gauss(25 * u + (10 + 6 * v) * (x - 2019.5), 25))),
    Design("effects correlated 0.9", "gaussian", "y ~ x + (x | g)", {"sd_g__x": 1, "cor_g__Intercept__x": 0.9},
           grouped(15, DAYS, lambda r, x, u, v: r.gauss(5 * u + (0.9 * u + math.sqrt(0.19) * v) * x, 1))),
    Design("a spline through 12 cycles", "gaussian", "y ~ s(x)", {"sigma": 0.3},
           simple(300, lambda r: r.uniform(0, 12), lambda r, x: r.gauss(math.sin(2 * math.pi * x), 0.3))),
    Design("Cauchy noise, far x", "student", "y ~ x", {"b_x": 2, "sigma": 1, "nu": 1},
           simple(150, skewed, lambda r, x: 2 * x + student(r, 1))),
    Design("shape of 0.05", "gamma", "y ~ x", {"b_x": 4, "shape": 0.05},
           simple(60, normal, lambda r, x: r.gammavariate(0.05, math.exp(4 * x) / 0.05))),
    Design("skewed predictor", "gamma inverse", "y ~ x", {"b_Intercept": 0.5, "b_x": 2, "shape": 5},
           simple(60, skewed, lambda r, x: r.gammavariate(5, 1 / (0.5 + 2 * x) / 5))),
    Design("precision of 10000", "beta", "y ~ x", {"b_x": 3, "phi": 1e4},
           simple(30, lambda r: r.uniform(-2, 2),
                  lambda r, x: r.betavariate(1e4 * inv_logit(3 * x), 1e4 * inv_logit(-3 * x)))),
    Design("skewed predictor", "cumulative", "y ~ x", {"b_Intercept[1]": 0, "b_Intercept[3]": 4, "b_x": 1},
           simple(150, skewed, lambda r, x: ordinal(r, x, [0, 2, 4]))),
    Design("steep effect", "cumulative", "y ~ x", {"b_Intercept[1]": -12, "b_x": 12},
           simple(150, normal, lambda r, x: ordinal(r, 12 * x, [-12, 0, 12]))),
    Design("skewed predictor", "categorical", "y ~ x", {"b_mub_x": 1, "b_muc_x": 1.5},
           simple(150, skewed, lambda r, x: categorical(r, [0, x - 1, 1.5 * x - 4]))),
    Design("normal errors, median", "asym_laplace", "y ~ x; quantile ~ constant(0.5)", {"b_Intercept": 0, "b_x": 1},
           simple(200, normal, lambda r, x: x + r.gauss(0, 1))),
    Design("skewed errors, 0.9", "asym_laplace", "y ~ x; quantile ~ constant(0.9)",
           {"b_Intercept": math.log(10), "b_x": 1}, simple(200, normal, lambda r, x: x + r.expovariate(1))),
    Design("spreading errors, 0.9", "asym_laplace", "y ~ x; quantile ~ constant(0.9)",
           {"b_Intercept": 1.2816, "b_x": 2.2816},
           simple(200, lambda r: r.uniform(0, 5), lambda r, x: x + (1 + x) * r.gauss(0, 1))),
]


def covered(design: Design, seed: int) -> set[str]:
    """The parameters whose intervals hold their truths in one replicate."""
    rows = list(design.simulate(Random(f"{design.family} {design.name} {seed}")))
    data = "".join(",".join(map(str, line)) + "\n" for line in [rows[0].keys(), *(row.values() for row in rows)])
    family, *link = design.family.split()
    options = ["--seed", str(seed), "--family", family, *(f"--link={name}" for name in link)]
    draws = subprocess.run([BIN / "bdasample", *options, design.model], input=data.encode(), capture_output=True)
    summary = subprocess.run([BIN / "bdadiag", "-s", "q5,q95"], input=draws.stdout, capture_output=True)
    intervals = {row["variable"]: row for row in read_table(summary.stdout.decode())}
    return {name for name, truth in design.truths.items()
            if name in intervals and float(intervals[name]["q5"]) <= truth <= float(intervals[name]["q95"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-r", "--replicates", type=int, default=200)
    parser.add_argument("word", nargs="*", help="run only the designs that have one in their family or name")
    arguments = parser.parse_args()
    failed = False
    for design in DESIGNS:
        title = f"{design.family}: {design.name}"
        if arguments.word and not any(word in title for word in arguments.word):
            continue
        replicates = [covered(design, seed + 1) for seed in range(arguments.replicates)]
        share, worst = min((sum(name in hits for hits in replicates) / len(replicates), name) for name in design.truths)
        print(f"{title:56} {share:6.1%}  {worst}", flush=True)
        failed |= share < LEAST_COVERAGE
    sys.exit(failed)


if __name__ == "__main__":
    main()
