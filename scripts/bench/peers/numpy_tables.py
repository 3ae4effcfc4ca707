#!/usr/bin/python3
"""usage: numpy_tables.py JOB ARGUMENT.  The jobs of tables.py in vectorised NumPy, SciPy and pandas.
Each gives one of its results, for comparison."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas
from scipy import integrate, optimize, special, stats


def read(path: str, prefix: str) -> Any:
    table = pandas.read_csv(path, comment="#", usecols=lambda name: name.startswith(prefix), dtype=float)
    return table.to_numpy()


def probabilities(path: str) -> Any:
    y, p = read(path, "").T
    for terms in np.log(np.where(y > 0, p, 1 - p)), (p > 0.5) == y, (p - y) ** 2:
        mean, _ = terms.mean(), terms.std()
    np.abs(np.bincount((10 * p).astype(int), y - p)).sum()
    return mean


def crps(path: str) -> Any:
    x, y = np.sort(read(path, "y_rep").T), read("data.csv", "y")
    n = x.shape[1]
    x.mean(1), x[:, [n // 20, n - n // 20]]
    return 2 * np.mean((x - y) * ((y < x) - (np.arange(n) + 0.5) / n))


def actions(path: str) -> Any:
    x = read(path, "x").T
    stock = np.arange(1, 101)[:, None]
    utilities = 5 * np.minimum(stock, x) - 2 * stock
    top = utilities.max(0)
    utilities.std(1), (utilities == top).mean(1)
    return top.mean() - utilities.mean(1).max()


def continuous(path: str) -> Any:
    """The best action, its error from 16 batches, and by golden sections the best in each draw."""
    x = read(path, "x").ravel()

    def loss(a: Any, x: Any) -> Any:
        return np.exp((x - a) / 20) - (x - a) / 20

    best, *_ = (optimize.minimize_scalar(lambda a, part=part: loss(a, part).mean(), (30, 50)).x
                for part in (x, *np.array_split(x, 16)))
    low, high = np.full_like(x, x.min()), np.full_like(x, x.max())
    for _ in range(30):
        left, right = low + 0.382 * (high - low), high - 0.382 * (high - low)
        falls = loss(left, x) > loss(right, x)
        low, high = np.where(falls, left, low), np.where(falls, high, right)
    return best


def sample(path: str) -> Any:
    x = read(path, "x").ravel()
    for n in range(10, 101, 10):
        k = np.arange(n + 1)[:, None]
        masses = np.exp(np.log(special.comb(n, k)) + k * np.log(x / (100 + x)) + (n - k) * np.log(100 / (100 + x)))
        evsi = np.maximum(masses @ (x - 40) / len(x), 0).sum() - max(x.mean() - 40, 0)
    return evsi


def coverage(size: str) -> Any:
    """Clopper and Pearson's interval, whose symmetry halves the work."""
    n = int(size)
    k = np.arange(n + 1)
    lower = np.append(0, special.betaincinv(k[1:], n - k[1:] + 1, 0.025))
    upper = 1 - lower[::-1]
    first = np.searchsorted(upper, lower[1:])
    np.min(stats.binom.cdf(k[:-1], n, lower[1:]) - stats.binom.cdf(first - 1, n, lower[1:])), np.mean(upper - lower)
    return 1 - 2 * special.betainc(k + 1, n - k + 1, lower).mean()


def risk(size: str) -> Any:
    """Under absolute loss, over the counts within eight sds."""
    n = int(size)
    theta, k = np.linspace(0.01, 0.99, 999)[:, None], np.arange(n + 1)
    ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    width = min(8 * int(n**0.5), n + 1)
    k = np.clip((n * theta).astype(int) - width // 2, 0, n + 1 - width) + np.arange(width)
    masses = np.exp(ways[k] + k * np.log(theta) + (n - k) * np.log1p(-theta))
    return (masses * np.abs(k / n - theta)).sum(1).max()


def written_risk(size: str) -> Any:
    """The Bayes risk of the Bayes rule under a uniform prior, by adaptive quadrature and a local search."""
    n = int(size)

    def least(k: int) -> Any:
        mean, scale = (k + 1) / (n + 2), special.betaln(k + 1, n - k + 1)
        sd = math.sqrt(mean * (1 - mean) / (n + 3))

        def term(theta: float, a: float) -> float:
            density = math.exp(k * math.log(theta) + (n - k) * math.log1p(-theta) - scale)
            return density * (math.exp(a - theta) - (a - theta) - 1)

        ends = max(mean - 20 * sd, 0), min(mean + 20 * sd, 1)
        return optimize.minimize_scalar(lambda a: integrate.quad(term, *ends, (a,), epsabs=0, epsrel=1e-8)[0],
                                        (mean - sd, mean, mean + sd)).fun

    return np.mean([least(k) for k in range(n + 1)])


def quantiles(count: str) -> Any:
    p = np.linspace(0.001, 0.999, int(count))
    x = special.betaincinv(3.5, 9.2, p)
    open("out", "w").write("%.12g,%.12g\n" * len(p) % tuple(np.column_stack((p, x)).ravel().tolist()))
    return x[-1]


def draws(count: str) -> Any:
    x = np.random.default_rng(1).gamma(2.5, 1 / 3, int(count))
    open("out", "w").write("%.12g\n" * len(x) % tuple(x.tolist()))
    return x[-1]


jobs: list[Callable[[str], Any]] = [probabilities, crps, actions, continuous, sample, coverage, risk,
                                    written_risk, quantiles, draws]
job = next(job for job in jobs if job.__name__ == sys.argv[1])
start = time.process_time()
value = job(sys.argv[2])
print("seconds", time.process_time() - start)
print("whole", time.process_time())
print("value", float(value))
