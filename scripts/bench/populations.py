#!/usr/bin/env python3
"""Race bdasample's weighing and filtering methods. PyMC runs under $PYMC_PYTHON, if that is set. The
other rivals are baselines: the same algorithms in vectorised NumPy."""

import math
import os
import random
import re
from collections.abc import Iterator

from harness import PEERS, Result, least_ess, main, median_run, peer, run, write_table
from regression import flat, respond

LOGISTIC = "-f bernoulli 'y ~ .; b ~ normal(0, 3); b_Intercept ~ normal(0, 3)' data.csv"
SIZES = (100, 3), (3000, 6)


def comment(key: str) -> float:
    with open("our.draws") as draws:
        found = re.search(f"^# {key}: (.*)", draws.read(), re.MULTILINE)
    assert found
    return float(found[1])


def ours(arguments: str, times: int = 3) -> float:
    return median_run(f"bdasample --seed 1 -j 1 {arguments} >our.draws 2>/dev/null", times).seconds


def independent() -> Iterator[Result]:
    """For 1000 effective draws, from a Student's t at the mode."""
    for n, p in *SIZES, (30000, 10):
        write_table("data.csv", flat("bernoulli", n, p).rows(random.Random(n)))
        for method in "importance", "rejection":
            seconds = ours(f"-m {method} {LOGISTIC}")
            worth = comment("weights-ess") if method == "importance" else 4000
            theirs = peer(f"numpy_populations.py {method}")
            yield Result(f"{method}, logistic, {n} x {p}", 1000 * seconds / worth, "NumPy",
                         1000 * theirs["seconds"] / theirs["worth"],
                         f"log evidence {comment('log_evidence'):.2f}, {theirs['log_evidence']:.2f}")


def annealed() -> Iterator[Result]:
    """For one population from the prior: 1000, or for ais the 300 that give about the same error in the
    log evidence. The remark has each one's."""
    python = os.environ.get("PYMC_PYTHON")
    for n, p in (100, 3), (1000, 4):
        write_table("data.csv", flat("bernoulli", n, p).rows(random.Random(n)))
        ours(f"-m importance {LOGISTIC}", 1)
        truth = comment("log_evidence")
        rivals = {"NumPy": peer("numpy_populations.py smc")}
        if python:
            lines = run(f"OMP_NUM_THREADS=1 {python} {PEERS}/pymc-smc.py 2>/dev/null").output.splitlines()
            rivals["PyMC"] = {name: float(value) for name, value in map(str.split, lines)}
        for method, points in ("smc", 1000), ("ais", 300):
            seconds = ours(f"-m {method} -c 1 -n {points} {LOGISTIC}", 1)
            for rival, theirs in rivals.items():
                yield Result(f"{method}, logistic, {n} x {p}", seconds, f"{rival} SMC", theirs["seconds"],
                             f"errors {comment('log_evidence') - truth:.2f} (se {comment('log_evidence_se'):.2f}), "
                             f"{theirs['log_evidence'] - truth:.2f}")


def filters() -> Iterator[Result]:
    """For 1000 passes of a bootstrap filter. Our time also holds the set-up and the writing of paths."""
    rng = random.Random(1)
    for n, particles in (100, 128), (1000, 1024):
        states = [0.0]
        while len(states) < n:
            states.append(0.8 * states[-1] + rng.gauss(0, 0.3))
        write_table("data.csv", ({"t": t, "y": respond(rng, "poisson", x)} for t, x in enumerate(states)))
        iterations = 50000 // n
        seconds = ours(f"-m particle -c 1 -n {iterations} --warmup 0 --particles {particles} -f poisson "
                       "'y ~ 0 + ar(t); ar ~ constant(0.8); sderr ~ constant(0.3)' data.csv", 1)
        mean = run("bdadiag -V log_likelihood__ -s mean our.draws 2>/dev/null").output.split(",")[-1]
        theirs = peer(f"numpy_populations.py filter {particles} {iterations // 2}")
        yield Result(f"particle filter, {n} counts, {particles} particles", 1000 * seconds / (2 * iterations),
                     "NumPy", 1000 * theirs["seconds"],
                     f"log likelihood {float(mean):.1f}, {theirs['log_likelihood']:.1f}")


def simulated() -> Iterator[Result]:
    """For 1000 effective draws at one tolerance, beside rejection from the prior with the same simulator."""
    with open("mean.awk", "w") as out:
        print('NR == 1 { print "mean"; next } NR == 2 { srand($NF) }',
              "{ s = -6; for (i = 0; i < 12; i++) s += rand(); print $1 + s }", file=out)
    write_table("seen.csv", [{"mean": 1}])
    for width in 10, 100:
        job = f"-m abc --simulator 'awk -F, -f mean.awk' --observed seen.csv 'm ~ normal(0, {width})'"
        costs, sds = [], []
        for options in "", f"--rounds 1 -n 200 --simulations {200 * round(25 * width / math.sqrt(2))}":
            costs.append(1000 * ours(f"{job} {options}", 1) / least_ess("our.draws", ("distance__",)))
            sds.append(float(run("bdadiag -V m -s sd our.draws 2>/dev/null").output.split(",")[-1]))
        yield Result(f"abc, prior sd {width}", costs[0], "plain rejection", costs[1],
                     f"sds {sds[0]:.2f}, {sds[1]:.2f}; exactly 1.00")


def tempered() -> Iterator[Result]:
    """For 1000 effective draws, beside the same model untempered."""
    for n, p in SIZES:
        write_table("data.csv", flat("bernoulli", n, p).rows(random.Random(n)))
        hot, plain = (1000 * ours(f"--temperature {t} {LOGISTIC}") / least_ess("our.draws") for t in (4, 1))
        yield Result(f"temperature 4, logistic, {n} x {p}", hot, "temperature 1", plain)


if __name__ == "__main__":
    main({"independent": independent, "annealed": annealed, "filters": filters, "simulated": simulated,
          "tempered": tempered})
