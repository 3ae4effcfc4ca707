#!/usr/bin/env python3
"""Time the tools, through their commands, on simulated data. bda-performance(7) has the figures."""

import argparse
import csv
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

BIN = Path(__file__).resolve().parent.parent / "build" / "bin"

Row = dict[str, float]


class Workload(NamedTuple):
    family: str
    model: str
    rows: Callable[[random.Random], Iterator[Row]]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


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


def grouped(family: str, n: int, *levels: int) -> Workload:
    """A varying intercept for each of some crossed groupings."""

    def rows(rng: random.Random) -> Iterator[Row]:
        effects = [[rng.gauss(0, 0.7) for _ in range(count)] for count in levels]
        for _ in range(n):
            x = round(rng.gauss(0, 1), 4)
            groups = [rng.randrange(count) for count in levels]
            eta = 0.5 * x + sum(effect[g] for effect, g in zip(effects, groups))
            yield {"y": respond(rng, family, eta), "x": x} | {f"g{k}": g for k, g in enumerate(groups)}

    return Workload(family, "y ~ x" + "".join(f" + (1 | g{k})" for k in range(len(levels))), rows)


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
    "crossed": grouped("poisson", 20_000, 1000, 500),
}


def measure(command: list[str], output: Path) -> Cost:
    with output.open("w") as out:
        process = subprocess.Popen(command, stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def simulate(workload: Workload, path: Path) -> None:
    with path.open("w") as out:
        for number, row in enumerate(workload.rows(random.Random(1))):
            if number == 0:
                print(*row, sep=",", file=out)
            print(*row.values(), sep=",", file=out)


def least_ess(draws: Path) -> float:
    """The least bulk or tail ESS of the coefficients and scales."""
    command = [str(BIN / "bdadiag"), "-s", "ess_bulk,ess_tail", str(draws)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = csv.reader(text.splitlines()[1:])
    return min(float(cell) for name, *cells in rows for cell in cells if not name.startswith(("r_", "lp__")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="*", help=", ".join(WORKLOADS))
    parser.add_argument("--seeds", type=int, default=3, help="runs, of which the median is shown")
    args = parser.parse_args()
    print(f"{'workload':20} {'CPU s':>8} {'MB':>6} {'ESS':>6} {'ESS/s':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        data, draws = Path(scratch, "data.csv"), Path(scratch, "draws")
        for name in args.name or WORKLOADS:
            workload = WORKLOADS[name]
            simulate(workload, data)
            command = [str(BIN / "bdasample"), "-f", workload.family, workload.model, str(data)]
            runs = [(*measure([*command, f"--seed={seed}"], draws), least_ess(draws))
                    for seed in range(args.seeds)]
            seconds, megabytes, ess = (statistics.median(run[k] for run in runs) for k in range(3))
            print(f"{name:20} {seconds:8.3f} {megabytes:6.0f} {ess:6.0f} {ess / seconds:8.0f}", flush=True)


if __name__ == "__main__":
    main()
