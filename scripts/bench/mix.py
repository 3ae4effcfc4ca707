#!/usr/bin/env python3
"""Race bdamix against JAGS, bayesm and scikit-learn, on simulated mixtures."""

import random
import statistics
from collections.abc import Iterator

from harness import Result, main, median_run, peer, read_table, run, write_table

PRIORS = "mu ~ normal(0, 5); sigma ~ sqrt_inv_gamma(1.5, 0.5)"


def simulate(path: str, n_rows: int, d: int, k: int, seed: int = 1) -> None:
    """Components of unequal weights and shapes, which overlap their neighbours a little."""
    shapes, rows = random.Random(100 * d + k), random.Random(seed)
    gap = 4 if d == 1 else 2
    means = [[gap * (c - (k - 1) / 2)] + [shapes.gauss(0, 2) for _ in range(d - 1)] for c in range(k)]
    roots = [[[shapes.uniform(0.6, 1.1) if i == j else shapes.gauss(0, 0.3) for j in range(i + 1)]
              for i in range(d)] for _ in range(k)]

    def draw(c: int) -> dict[str, float]:
        scores = [rows.gauss(0, 1) for _ in range(d)]
        return {f"x{i + 1}": round(means[c][i] + sum(a * z for a, z in zip(roots[c][i], scores)), 5)
                for i in range(d)}

    write_table(path, map(draw, rows.choices(range(k), [2 + c % 3 for c in range(k)], k=n_rows)))


def summarise(draws: str, prefixes: tuple[str, ...]) -> tuple[float, float]:
    """The least ESS of the variables with these prefixes, and the mean of the last of them."""
    rows = [row for row in read_table(run(f"bdadiag -s mean,ess_bulk {draws} 2>/dev/null").output)
            if row["variable"].startswith(prefixes)]
    return min(float(row["ess_bulk"]) for row in rows), float(rows[-1]["mean"])


def gibbs(job: str, model: str, prefixes: tuple[str, ...], rivals: dict[str, str],
          times: int) -> Iterator[Result]:
    """CPU seconds for 1000 effective draws. Ours include reading, relabelling and writing."""
    seconds = median_run(f"bdamix --seed 1 -j 1 {model} data.csv > ours.draws 2>/dev/null", times).seconds
    ess, mean = summarise("ours.draws", prefixes)
    for rival, arguments in rivals.items():
        their_seconds = peer(f"mix-gibbs.R {rival} {arguments} data.csv theirs.csv")["seconds"]
        their_ess, their_mean = summarise("theirs.csv", prefixes)
        yield Result(job, 1000 * seconds / ess, rival, 1000 * their_seconds / their_ess,
                     f"mean of {prefixes[-1]}: {mean:.3f} and {their_mean:.3f}")


def finite() -> Iterator[Result]:
    for n_rows, d, k, n_draws in (300, 1, 3, 4000), (5000, 1, 3, 1000), (2000, 5, 4, 2000):
        simulate("data.csv", n_rows, d, k)
        rivals = dict.fromkeys(("bayesm", "jags") if n_rows < 1000 else ("bayesm",), f"{k} {n_draws}")
        yield from gibbs(f"Gibbs, {k} normals, {n_rows} x {d}", f"-k {k} '.; {PRIORS}'",
                         ("mu[", "mu_x1[", "weight"), rivals, 3)


def process() -> Iterator[Result]:
    """The priors on the concentration differ a little, as bayesm has a family of its own."""
    for n_rows, d, k, n_draws in (200, 1, 3, 8000), (1000, 1, 4, 3000):
        simulate("data.csv", n_rows, d, k)
        yield from gibbs(f"Dirichlet process, {n_rows} x {d}", f"--process dp '.; {PRIORS}'",
                         ("n_clusters",), {"bayesm-dp": f"{k} {n_draws}"}, 1)


def variational() -> Iterator[Result]:
    for n_rows, d, k, methods in (2000, 2, 4, ["cavi"]), (100000, 5, 8, ["cavi", "svi"]):
        simulate("data.csv", n_rows, d, k)
        simulate("test.csv", 2000, d, k, seed=2)
        ours = {}
        for method in methods:
            fit = f"bdamix --seed 1 -j 1 --process dp -m {method} -c 1 . data.csv"
            seconds = median_run(f"{fit} > fit.draws", 3).seconds
            scores = run("bdapredict --new test.csv --type log_lik --summary fit.draws 2>/dev/null")
            ours[method] = seconds, statistics.mean(float(row["mean"]) for row in read_table(scores.output))
        goal, patience = min(score for _, score in ours.values()), 1 + 4 * max(ours.values())[0]
        theirs = peer(f"mix-sklearn.py 20 {goal} {patience} data.csv test.csv")
        outcome = "gave up at " if theirs["seconds"] >= patience else ""
        for method, (seconds, score) in ours.items():
            yield Result(f"{method}, 20 sticks, {n_rows} x {d}", seconds, "scikit-learn", theirs["seconds"],
                         f"held-out log score {score:.4f} and {outcome}{theirs['score']:.4f}")


main({"finite": finite, "process": process, "variational": variational})
