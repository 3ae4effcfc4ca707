#!/usr/bin/env python3
"""Time bdapredict, bdacheck, bdasens and K-fold on logistic regressions, against NumPy and rstanarm."""

import math
import random
from collections.abc import Iterator

from harness import Result, main, median_run, peer, read_table, run, write_table

# Each job's command, and the cell of its first line that the peers find too.
JOBS = {
    "predict": ("bdapredict --type mean --summary", "mean"),
    "check": ("bdacheck", "p_value"),
    "sensitivity": ("bdasens", None),
    "kfold": ("bdaloo --kfold 5", "elpd_kfold"),
}


def fit(n: int, p: int) -> None:
    rng = random.Random(n)

    def row() -> dict[str, float]:
        x = {f"x{j}": round(rng.gauss(0, 1), 4) for j in range(1, p + 1)}
        return {"y": int(rng.random() < 1 / (1 + math.exp(-sum(x.values()) / math.sqrt(p))))} | x

    write_table("data.csv", (row() for _ in range(n)))
    run("bdasample --seed 1 -f bernoulli 'y ~ .; b ~ normal(0, 2); Intercept ~ normal(0, 2)' data.csv >fit.draws")


def race(n: int, rivals: dict[str, dict[str, float]]) -> Iterator[Result]:
    for job, (command, column) in JOBS.items():
        entered = {name: found for name, found in rivals.items() if job in found}
        cost = median_run(f"{command} -j 1 fit.draws", 3) if entered else None
        for name, found in entered.items():
            assert cost
            remark = (f"{column} {float(read_table(cost.output)[0][column]):.3f} and {found[job + '_value']:.3f}"
                      if column else "the peer only sums the log likelihood")
            yield Result(f"{command}, {n} rows", cost.seconds, name, found[job], remark)


def replays() -> Iterator[Result]:
    for n, p in (500, 4), (10000, 10):
        fit(n, p)
        rivals = {"NumPy": peer("workflow.py data.csv fit.draws", "/usr/bin/python3")}
        if n < 1000:
            rivals["rstanarm"] = peer("workflow.R data.csv predict check sensitivity")
        yield from race(n, rivals)


def folds() -> Iterator[Result]:
    for n, p in (200, 4), (2000, 10):
        fit(n, p)
        yield from race(n, {"rstanarm": peer("workflow.R data.csv kfold")})


main({"replays": replays, "folds": folds})
