#!/usr/bin/env python3
"""Time bdasample's default method on simulated regressions."""

import argparse
import math
import os
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from harness import least_ess, run, write_table

Row = dict[str, float]


class Workload(NamedTuple):
    family: str
    model: str
    rows: Callable[[random.Random], Iterator[Row]]


def respond(rng: random.Random, family: str, eta: float) -> float:
    if family == "gaussian":
        return round(rng.gauss(eta, 1), 4)
    if family == "bernoulli":
        return int(rng.random() < 1 / (1 + math.exp(-eta)))
    mean = math.exp(eta) * (rng.gammavariate(2, 0.5) if family == "negbinomial" else 1)
    count, waited = 0, rng.expovariate(1)
    while waited < mean:
        count, waited = count + 1, waited + rng.expovariate(1)
    return count


def flat(family: str, n: int, p: int, prior: str = "") -> Workload:
    """Correlated predictors, of which the first five matter."""

    def rows(rng: random.Random) -> Iterator[Row]:
        for _ in range(n):
            common = rng.gauss(0, 0.5)
            x = [round(rng.gauss(common, 1), 4) for _ in range(p)]
            eta = 0.3 + sum((-1) ** j * v / (j + 1) for j, v in enumerate(x[:5]))
            yield {"y": respond(rng, family, eta)} | {f"x{j}": v for j, v in enumerate(x, 1)}

    return Workload(family, f"y ~ .; {prior}", rows)


def grouped(family: str, n: int, *levels: int, sd: float = 0.7) -> Workload:
    """A varying intercept for each of some crossed groupings."""

    def rows(rng: random.Random) -> Iterator[Row]:
        effects = [[rng.gauss(0, sd) for _ in range(count)] for count in levels]
        for _ in range(n):
            x = round(rng.gauss(0, 1), 4)
            groups = [rng.randrange(count) for count in levels]
            eta = 0.5 * x + sum(effect[g] for effect, g in zip(effects, groups))
            yield {"y": respond(rng, family, eta), "x": x} | {f"g{k}": g for k, g in enumerate(groups)}

    return Workload(family, "y ~ x" + "".join(f" + (1 | g{k})" for k in range(len(levels))), rows)


def walk(n: int) -> Workload:
    """A level that wanders, under noise whose size depends on a factor."""

    def rows(rng: random.Random) -> Iterator[Row]:
        level = 0.0
        for t in range(n):
            level += rng.gauss(0, 0.3)
            yield {"y": round(rng.gauss(level, 0.3 * (1 + t % 2)), 4), "t": t, "f": t % 2}

    return Workload("gaussian", "y ~ rw(t); sigma ~ f", rows)


WORKLOADS = {
    "linear-small": flat("gaussian", 200, 3),
    "linear-tall": flat("gaussian", 200_000, 30),
    "logistic-small": flat("bernoulli", 500, 5),
    "logistic-tall": flat("bernoulli", 50_000, 10),
    "negbinomial": flat("negbinomial", 2000, 5),
    "horseshoe": flat("gaussian", 150, 1000, "b ~ horseshoe(par_ratio = 0.005)"),
    "groups": grouped("gaussian", 100_000, 2000),
    "groups-x10": grouped("gaussian", 1_000_000, 20_000),
    "logistic-groups": grouped("bernoulli", 100_000, 2000),
    "logistic-groups-x10": grouped("bernoulli", 1_000_000, 20_000),
    "logistic-walls": grouped("bernoulli", 600, 30, sd=8),
    "walk-sigma": walk(200),
    "crossed": grouped("poisson", 20_000, 1000, 500),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="*", help=", ".join(WORKLOADS))
    parser.add_argument("--seeds", type=int, default=3, help="runs, of which the median is shown")
    args = parser.parse_args()
    print(f"{'workload':20} {'CPU s':>8} {'MB':>6} {'ESS':>6} {'ESS/s':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in args.name or WORKLOADS:
            workload = WORKLOADS[name]
            write_table("data.csv", workload.rows(random.Random(1)))
            command = f"bdasample -f {workload.family} '{workload.model}' data.csv > draws"
            runs = [(*run(f"{command} --seed={seed}")[:2], least_ess("draws")) for seed in range(args.seeds)]
            seconds, megabytes, ess = (statistics.median(one[k] for one in runs) for k in range(3))
            print(f"{name:20} {seconds:8.3f} {megabytes:6.0f} {ess:6.0f} {ess / seconds:8.0f}", flush=True)


if __name__ == "__main__":
    main()
