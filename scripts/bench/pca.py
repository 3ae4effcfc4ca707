#!/usr/bin/env python3
"""Bayesian PCA, its draws written, against scikit-learn's plain PCA. Both read the file.
SKLEARN_PYTHON may name a Python with a newer scikit-learn, which is quicker from 1.5 on."""

import os
import random
from collections.abc import Iterator

from harness import Result, main, median_run, peer, read_table, run


def simulate(n_rows: int, n_columns: int, rank: int, missing: float = 0) -> None:
    rng = random.Random(n_rows)
    loadings = [[rng.gauss(0, 1) for _ in range(rank)] for _ in range(n_columns)]
    # Each row's signal is a sum of two from a pool, which spares Python a product of matrices.
    pool = [[sum(map(float.__mul__, row, scores)) for row in loadings]
            for scores in ([rng.gauss(0, 0.7) for _ in range(rank)] for _ in range(500))]
    with open("data.csv", "w") as out:
        print(*(f"x{j}" for j in range(n_columns)), sep=",", file=out)
        for _ in range(n_rows):
            print(",".join("NA" if missing and rng.random() < missing else f"{a + b + rng.gauss(0, 1):.6g}"
                           for a, b in zip(*rng.sample(pool, 2))), file=out)


def race(n_rows: int, n_columns: int, rank: int) -> Iterator[Result]:
    simulate(n_rows, n_columns, rank)
    theirs = peer(f"sklearn_pca.py data.csv {rank}", os.environ.get("SKLEARN_PYTHON", ""))
    for name, options in ("Bayesian", ""), ("closed-form", f"-m ml -k {rank}"):
        cost = median_run(f"bdapca {options} data.csv > fit.draws", 3)
        means = {row["variable"]: float(row["mean"])
                 for row in read_table(run("bdadiag -s mean -V n_factors,sigma fit.draws 2>/dev/null").output)}
        yield Result(f"{name} PCA, {n_rows} x {n_columns}", cost.seconds, "scikit-learn", theirs["seconds"],
                     f"{means['n_factors']:.2f} factors of {rank}; "
                     f"sigma {means['sigma']:.4f} against {theirs['sigma']:.4f}")


def gaps() -> Iterator[Result]:
    """scikit-learn's PCA takes no missing cells, so the baseline is our own point estimate."""
    for n_rows in 500, 5000:
        simulate(n_rows, 30, 5, 0.2)
        ours, point = (run(f"bdapca {options} data.csv > fit.draws").seconds for options in ("", "-m ml"))
        yield Result(f"Bayesian PCA, {n_rows} x 30, a fifth missing", ours, "-m ml", point, "")


main({"small": lambda: race(1000, 20, 3), "large": lambda: race(100_000, 100, 10), "gaps": gaps})
