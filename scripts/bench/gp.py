#!/usr/bin/env python3
"""Race bdagp against scikit-learn, which maximises the marginal likelihood, at equal held-out log score.
SKLEARN_PYTHON may name a Python with a newer scikit-learn."""

import math
import os
import random
from collections.abc import Iterator
from functools import partial

from harness import Result, main, peer, read_table, run, write_table

N_TEST = 300


def simulate(path: str, n: int, inputs: int, family: str, rng: random.Random) -> None:
    def row() -> dict[str, object]:
        x = [rng.uniform(-2, 2) for _ in range(inputs)]
        f = math.sin(3 * x[0]) + sum(math.sin(a * b + k) / k for k, (a, b) in enumerate(zip(x, x[1:]), 1))
        y = int(rng.random() < 1 / (1 + math.exp(-2 * f))) if family == "bernoulli" else rng.gauss(f, 0.3)
        return {f"x{k}": value for k, value in enumerate(x)} | {"y": y}

    write_table(path, (row() for _ in range(n)))


def fit(options: str, data: str) -> tuple[float, float]:
    """The seconds to fit, and the mean log score of a few of the draws."""
    seconds = run(f"bdagp --seed 1 {options} 'y ~ .' {data} > fit 2>/dev/null").seconds
    scores = read_table(run("bdadraws --thin 250 fit | bdapredict --new test.csv --type log_lik | bdascore").output)
    return seconds, float(scores[0]["estimate"])


def race(n: int, inputs: int, family: str, *methods: str, tall: int = 0) -> Iterator[Result]:
    rng = random.Random(n + inputs)
    simulate("train.csv", n, inputs, family, rng)
    simulate("test.csv", N_TEST, inputs, family, rng)
    theirs = peer(f"gp.py {family}", os.environ.get("SKLEARN_PYTHON", ""))
    jobs = [(n, options, "train.csv") for options in methods]
    if tall:  # the peer has no such method, so it keeps its smaller data
        simulate("tall.csv", tall, inputs, family, rng)
        jobs.append((tall, "-m map --inducing 100", "tall.csv"))
    for rows, options, data in jobs:
        seconds, score = fit(f"-f {family} {options}", data)
        yield Result(f"{family} {rows} x {inputs} {options}", seconds, f"sklearn, {n}", theirs["seconds"],
                     f"log score {score:.3f} against {theirs['score']:.3f}")


RACES = {
    "small": partial(race, 100, 2, "gaussian", "", "-m map"),
    "curve": partial(race, 2000, 1, "gaussian", "", "-m map", tall=50_000),
    "inputs": partial(race, 2000, 5, "gaussian", "-m map"),
    "inputs-integrated": partial(race, 400, 5, "gaussian", ""),
    "classifier-small": partial(race, 100, 2, "bernoulli", "-m map", "-m map --latent laplace"),
    "classifier": partial(race, 500, 2, "bernoulli", "-m map", "-m map --latent laplace"),
}

if __name__ == "__main__":
    main(RACES)
