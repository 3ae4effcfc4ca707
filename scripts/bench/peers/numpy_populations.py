#!/usr/bin/python3
"""Baselines in vectorised NumPy, on data.csv: numpy_populations.py METHOD [ARGUMENT...]"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special, stats

Array = Any  # NumPy's own types are not at hand for the checker
Figures = dict[str, float]

RNG = np.random.default_rng(1)
DATA = np.genfromtxt("data.csv", delimiter=",", names=True)
Y = DATA["y"]
X = np.column_stack([np.ones(len(Y))] + [DATA[name] for name in DATA.dtype.names if name != "y"])
D = X.shape[1]
PRIOR_SD = 3


def log_prior(b: Array) -> Array:
    return -(b * b).sum(-1) / (2 * PRIOR_SD**2) - D * np.log(PRIOR_SD * np.sqrt(2 * np.pi))


def log_likelihood(b: Array) -> Array:
    signed = X.T * (1 - 2 * Y)
    blocks = np.array_split(b, 1 + len(b) * len(Y) // 50000)  # so that each stays in the cache
    etas = (block @ signed for block in blocks if len(block))
    return -np.concatenate([(np.maximum(eta, 0) + np.log1p(np.exp(-abs(eta)))).sum(1) for eta in etas])


def fit_proposal() -> Any:
    b = np.zeros(D)
    for _ in range(8):
        p = special.expit(X @ b)
        precision = X.T * (p * (1 - p)) @ X + np.eye(D) / PRIOR_SD**2
        b += np.linalg.solve(precision, X.T @ (Y - p) - b / PRIOR_SD**2)
    return stats.multivariate_t(b, np.linalg.inv(precision), df=3 + D, seed=RNG)


def log_ratios(proposal: Any, n: int) -> Array:
    b = proposal.rvs(n)
    return log_prior(b) + log_likelihood(b) - proposal.logpdf(b)


def log_mean(logs: Array) -> Array:
    return special.logsumexp(logs) - np.log(len(logs))


def worth(logs: Array) -> Array:
    return np.exp(2 * special.logsumexp(logs) - special.logsumexp(2 * logs))


def resample(weights: Array) -> Array:
    sums = np.cumsum(weights)
    return np.searchsorted(sums, (np.arange(len(sums)) + RNG.random()) * (sums[-1] / len(sums)))


def importance() -> Figures:
    logs = log_ratios(fit_proposal(), 4000)
    return {"worth": worth(logs), "log_evidence": log_mean(logs)}


def rejection() -> Figures:
    """The bound is merely the largest ratio seen, which costs nothing."""
    logs = log_ratios(fit_proposal(), 6000)
    return {"worth": np.exp(logs - logs.max()).sum(), "log_evidence": log_mean(logs)}


def smc(n: int = 1000) -> Figures:
    """Adaptive tempering, with the d / 0.3 random-walk steps that give a fresh draw."""
    b = RNG.normal(0, PRIOR_SD, (n, D))
    fit, power, log_evidence = log_likelihood(b), 0.0, 0.0
    while power < 1:
        rise = 1 - power
        if worth(rise * fit) < 0.6 * n:
            rise = optimize.brentq(lambda r: worth(r * fit) - 0.6 * n, 0, rise)
        log_evidence += log_mean(rise * fit)
        power += rise
        picks = resample(special.softmax(rise * fit))
        b, fit = b[picks], fit[picks]
        factor = np.linalg.cholesky(np.cov(b.T)) * 2.38 / np.sqrt(D)
        for _ in range(round(D / 0.3)):
            trial = b + RNG.normal(size=b.shape) @ factor.T
            trial_fit = log_likelihood(trial)
            taken = -RNG.exponential(size=n) < power * (trial_fit - fit) + log_prior(trial) - log_prior(b)
            b[taken], fit[taken] = trial[taken], trial_fit[taken]
    return {"log_evidence": log_evidence}


def filter_once(n: int) -> Array:
    """Poisson counts on an autoregression with coefficient 0.8 and innovations of sd 0.3."""
    states, weights, total = RNG.normal(0, 0.5, n), np.full(n, 1 / n), -special.gammaln(Y + 1).sum()
    for y in Y:
        logs = y * states - np.exp(states)
        top = logs.max()
        weights *= np.exp(logs - top)
        mass = weights.sum()
        total += top + np.log(mass)
        weights /= mass
        if weights @ weights > 2 / n:
            states, weights = states[resample(weights)], np.full(n, 1 / n)
        states = 0.8 * states + RNG.normal(0, 0.3, n)
    return total


def main() -> None:
    start, passes = time.process_time(), 1
    if sys.argv[1] == "filter":
        passes = int(sys.argv[3])
        results = {"log_likelihood": np.mean([filter_once(int(sys.argv[2])) for _ in range(passes)])}
    else:
        methods: dict[str, Callable[[], Figures]] = {"importance": importance, "rejection": rejection, "smc": smc}
        results = methods[sys.argv[1]]()
    for name, value in (results | {"seconds": (time.process_time() - start) / passes}).items():
        print(name, value)


main()
