#!/usr/bin/env python3
"""Time bdacalibrate on logistic regressions, against its budget and against loops in R."""

import random
from collections.abc import Iterator

from harness import Result, main, peer, read_table, run, write_table

PRIORS = "b ~ normal(0, 2); b_Intercept ~ normal(0, 2)"


def write_design(n: int, p: int) -> None:
    rng = random.Random(n)
    write_table("design.csv", ({"y": 0} | {f"x{j}": round(rng.gauss(0, 1), 4) for j in range(1, p + 1)}
                               for _ in range(n)))


def study(options: str, priors: str) -> tuple[float, dict[str, str]]:
    """The seconds of 1000 replicates, and the line of the first slope."""
    cost = run(f"bdacalibrate --seed 1 -j 1 -r 1000 -f bernoulli {options} 'y ~ .; {priors}' design.csv")
    return cost.seconds, read_table(cost.output)[1]


def budget() -> Iterator[Result]:
    write_design(100, 3)
    seconds, line = study("", PRIORS)
    yield Result("1000 refits from the prior, 100 rows", seconds, "the budget", 10,
                 f"p of uniform ranks {float(line['p_value']):.2f}")


def against_r(n: int, p: int, method: str, priors: str, rival: str, replicates: int) -> Result:
    write_design(n, p)
    seconds, line = study(f"-m {method} --truth 'b_*=0.5'", priors)
    theirs = peer(f"coverage.R design.csv {'glm' if method == 'map' else 'mcmc'} {replicates}")
    return Result(f"1000 refits by {method}, {n} rows", seconds, rival, theirs["seconds"] * 1000 / replicates,
                  f"coverage {line['coverage']}, and {theirs['coverage']} in {replicates}")


def coverage() -> Iterator[Result]:
    yield against_r(100, 3, "nuts", PRIORS, "MCMCpack", 100)
    yield against_r(100, 3, "map", "b ~ flat; b_Intercept ~ flat", "glm.fit", 1000)
    yield against_r(10000, 8, "map", "b ~ flat; b_Intercept ~ flat", "glm.fit", 100)


main({"budget": budget, "coverage": coverage})
