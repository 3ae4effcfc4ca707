#!/usr/bin/env python3
"""Default fits of posteriors with several modes, against quadrature. Needs NumPy and SciPy.

A fit's error is the largest gap between the distribution function of a parameter's draws and the true
one. Fails if that is over 0.06 for any seed, as it is one time in 1000 for 1000 independent draws, or
if the log evidence is out by more than 0.2.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from harness import read_table, run, write_table
from scipy import special, stats

MOST_GAP, MOST_EVIDENCE_ERROR = 0.06, 0.2

Array = Any


class Axis(NamedTuple):
    low: float
    high: float
    n_cells: int
    in_logs: bool = False

    def edges(self) -> Array:
        return (np.geomspace if self.in_logs else np.linspace)(self.low, self.high, self.n_cells + 1)


class Case(NamedTuple):
    name: str
    model: str
    columns: Mapping[str, Any]
    axes: Mapping[str, Axis]
    log_joint: Callable[..., Array]  # of the data and the parameters, in the order of the axes
    options: str = ""


normal, cauchy, student = stats.norm.logpdf, stats.cauchy.logpdf, stats.t.logpdf


def exponential(x: Array, rate: float) -> Array:
    return np.log(rate) - rate * x


def lognormal(x: Array, mean: float, sd: float) -> Array:
    return normal(np.log(x), mean, sd) - np.log(x)


def noise(seed: int, n: int) -> Array:
    return np.random.RandomState(seed).normal(size=n)


def roots() -> Iterator[Case]:
    yield Case("two roots, unequal", "y ~ normal(m^2, 1); m ~ normal(2, 4)", {"y": [36]}, {"m": Axis(-8, 8, 8000)},
               lambda m: normal(36, m**2, 1) + normal(m, 2, 4))
    yield Case("three roots of a cubic", "y ~ normal(m^3 - 12 * m, 0.5); m ~ normal(0, 5)", {"y": [8]},
               {"m": Axis(-6, 6, 20000)}, lambda m: normal(8, m**3 - 12 * m, 0.5) + normal(m, 0, 5))
    yield Case("roots far from the prior's centre", "y ~ normal(abs(m - 300), 1); m ~ normal(0, 500)", {"y": [40]},
               {"m": Axis(240, 360, 6000)}, lambda m: normal(40, abs(m - 300), 1) + normal(m, 0, 500))
    yield Case("a dozen roots of a sine", "y ~ normal(sin(m), 0.05); m ~ normal(0, 7)", {"y": [0.4]},
               {"m": Axis(-35, 35, 30000)}, lambda m: normal(0.4, np.sin(m), 0.05) + normal(m, 0, 7))
    yield Case("four corners", "y ~ normal(a^2, 0.3); z ~ normal(b^2, 0.3); a ~ normal(1, 3); b ~ normal(-2, 3)",
               {"y": [9], "z": [4]}, {"a": Axis(-4, 4, 1500), "b": Axis(-3, 3, 1000)},
               lambda a, b: normal(9, a**2, 0.3) + normal(4, b**2, 0.3) + normal(a, 1, 3) + normal(b, -2, 3))
    yield Case("two curved arms of a product", "y ~ normal(a * b, 0.3); a ~ normal(0.5, 2); b ~ normal(0.3, 2)",
               {"y": [6]}, {"a": Axis(-10, 10, 2000), "b": Axis(-10, 10, 2000)},
               lambda a, b: normal(6, a * b, 0.3) + normal(a, 0.5, 2) + normal(b, 0.3, 2))
    east, north, ranges = [0, 10, 20], [0, 0.1, 0], [7.8, 7.7, 16.1]
    yield Case("a position from three ranges", "y ~ normal(sqrt((e - a)^2 + (n - b)^2), 0.2); (a, b) ~ normal(0, 20)",
               {"y": ranges, "e": east, "n": north}, {"a": Axis(3, 7, 400), "b": Axis(-8, 8, 2000)},
               lambda a, b: sum(normal(y, np.hypot(e - a, n - b), 0.2) for y, e, n in zip(ranges, east, north))
               + normal(a, 0, 20) + normal(b, 0, 20))


def outliers() -> Iterator[Case]:
    clumps = [-30, -30.2, 0.1, -0.1, 45, 45.1]
    yield Case("Cauchy location, three clumps", "y ~ cauchy(m, 0.3); m ~ normal(0, 100)", {"y": clumps},
               {"m": Axis(-60, 80, 30000)}, lambda m: sum(cauchy(y, m, 0.3) for y in clumps) + normal(m, 0, 100))
    yield Case("a heavy-tailed prior against the data", "y ~ student_t(3, m, 0.5); m ~ student_t(3, 0, 0.3)",
               {"y": [25]}, {"m": Axis(-20, 45, 20000)}, lambda m: student(25, 3, m, 0.5) + student(m, 3, 0, 0.3))
    x = np.r_[np.linspace(-1, 1, 12), 8, 8.2, 8.4]
    y = np.r_[x[:12], -8, -8.1, -8.5] + 0.45 * noise(1, 15)
    yield Case("robust regression with leverage",
               "y ~ x; Intercept ~ normal(0, 3); b ~ normal(0, 2); sigma ~ exponential(1); nu ~ constant(2)",
               {"y": y, "x": x},
               {"b_Intercept": Axis(-2.5, 2.5, 130), "b_x": Axis(-2, 3, 500), "sigma": Axis(0.08, 4, 70, True)},
               lambda a, b, s: sum(student(v, 2, a + b * u, s) for u, v in zip(x, y))
               + normal(a + b * x.mean(), 0, 3) + normal(b, 0, 2) + exponential(s, 1), "-f student")
    t = np.tile(np.linspace(1, 5, 8), 2)
    z = np.repeat([2, -1], 8) * t + 0.3 * noise(2, 16)
    yield Case("two lines in one cloud", "y ~ cauchy(b * x, 0.3); b ~ normal(0, 5)", {"y": z, "x": t},
               {"b": Axis(-3, 4, 10000)}, lambda b: sum(cauchy(v, b * u, 0.3) for u, v in zip(t, z)) + normal(b, 0, 5))


def scales() -> Iterator[Case]:
    y = 12 + noise(3, 3)
    yield Case("signal, or wide noise", "y ~ normal(m, s); m ~ normal(0, 2.5); s ~ lognormal(0, 1)", {"y": y},
               {"m": Axis(-12, 17, 2000), "s": Axis(0.05, 200, 600, True)},
               lambda m, s: sum(normal(v, m, s) for v in y) + normal(m, 0, 2.5) + lognormal(s, 0, 1))
    yield Case("a needle beside a hill",
               "m ~ uniform(-20, 20); target += log(0.3 * exp(-((m - 9) / 0.05)^2 / 2) / 0.05 + 0.7 * exp(-m^2 / 2))",
               {}, {"m": Axis(-20, 20, 40000)},
               lambda m: np.logaddexp(np.log(6) - ((m - 9) / 0.05)**2 / 2, np.log(0.7) - m**2 / 2) - np.log(40))
    g = np.repeat(np.arange(6), 2)
    z = 4 * noise(4, 6)[g] + 0.3 * noise(5, 12)
    means, within = z.reshape(6, 2).mean(1), np.sum(np.diff(z.reshape(6, 2))**2) / 2
    yield Case("group effects, or noise", "y ~ normal(u[g], s); u[g] ~ normal(0, tau); s ~ lognormal(1, 0.5);"
               "tau ~ lognormal(-2, 0.7)", {"y": z, "g": g + 1},
               {"s": Axis(0.05, 20, 500, True), "tau": Axis(0.003, 20, 500, True)},
               lambda s, tau: sum(normal(m * np.sqrt(2), 0, np.sqrt(s**2 + 2 * tau**2)) for m in means)
               + 6 * normal(np.sqrt(within / 6), 0, s) + lognormal(s, 1, 0.5) + lognormal(tau, -2, 0.7))


def waves() -> Iterator[Case]:
    t = np.sort(np.random.RandomState(6).uniform(0, 30, 12))
    y = np.sin(2.2 * t) + 0.9 * noise(7, 12)
    yield Case("a frequency from few times", "y ~ normal(sin(w * t), 0.9); w ~ uniform(0, 6)", {"y": y, "t": t},
               {"w": Axis(0, 6, 20000)}, lambda w: sum(normal(v, np.sin(w * u), 0.9) for u, v in zip(t, y)) - np.log(6))
    days = np.arange(1, 41)
    z = 2 * np.cos(days) + 0.5 * noise(8, 40)
    yield Case("aliases of a frequency", "y ~ normal(a * cos(w * t), 0.5); w ~ exponential(0.2); a ~ normal(0, 3)",
               {"y": z, "t": days}, {"w": Axis(0, 60, 120000), "a": Axis(1.3, 2.7, 70)},
               lambda w, a: 40 * normal(0, 0, 0.5) - 2 * (z @ z - 2 * a * sum(v * np.cos(w * u) for u, v in zip(days, z))
                                                          + a**2 * sum(np.cos(w * u)**2 for u in days))
               + exponential(w, 0.2) + normal(a, 0, 3))
    u = np.linspace(0, 10, 60)
    v = 1.5 * np.sin(u + 1) + 0.3 * noise(9, 60)
    yield Case("amplitude and phase", "y ~ normal(a * sin(t + p), 0.3); a ~ normal(1, 2); p ~ uniform(-4, 8)",
               {"y": v, "t": u}, {"a": Axis(-2, 2, 600), "p": Axis(-4, 8, 1800)},
               lambda a, p: sum(normal(r, a * np.sin(q + p), 0.3) for q, r in zip(u, v)) + normal(a, 1, 2) - np.log(12))


def labels() -> Iterator[Case]:
    y = np.r_[-3 + noise(10, 9), 3 + noise(11, 11)]
    yield Case("labels of a mixture", "target += log(0.45 * exp(-(y - a)^2 / 2) + 0.55 * exp(-(y - b)^2 / 2));"
               "(a, b) ~ normal(0, 5)", {"y": y}, {"a": Axis(-6, 6, 600), "b": Axis(-6, 6, 600)},
               lambda a, b: sum(np.logaddexp(np.log(0.45) - (v - a)**2 / 2, np.log(0.55) - (v - b)**2 / 2) for v in y)
               + normal(a, 0, 5) + normal(b, 0, 5))
    t = np.geomspace(0.05, 20, 25)
    z = np.exp(-0.2 * t) + np.exp(-3 * t) + 0.03 * noise(12, 25)
    yield Case("two decays that change places", "y ~ normal(exp(-a * t) + exp(-b * t), 0.03); a ~ lognormal(0, 2);"
               "b ~ lognormal(-1, 2)", {"y": z, "t": t}, {"a": Axis(0.1, 6, 900, True), "b": Axis(0.1, 6, 900, True)},
               lambda a, b: sum(normal(v, np.exp(-a * u) + np.exp(-b * u), 0.03) for u, v in zip(t, z))
               + lognormal(a, 0, 2) + lognormal(b, -1, 2))
    factor = noise(13, 40)
    p, q = 2 * factor + 0.5 * noise(14, 40), -factor + 0.5 * noise(15, 40)

    def loadings(a: Array, b: Array) -> Array:
        total = a**2 + b**2 + 0.25
        square = (p @ p + q @ q - (a**2 * (p @ p) + 2 * a * b * (p @ q) + b**2 * (q @ q)) / total) / 0.25
        return -20 * np.log(4 * np.pi**2 * 0.25 * total) - square / 2 + normal(a, 0.5, 2) + normal(b, 0, 2)

    yield Case("the sign of a factor", "y ~ normal(a * f[i], 0.5); z ~ normal(b * f[i], 0.5); f[i] ~ normal(0, 1);"
               "a ~ normal(0.5, 2); b ~ normal(0, 2)", {"y": p, "z": q, "i": np.arange(40) + 1},
               {"a": Axis(-4, 4, 800), "b": Axis(-2.5, 2.5, 800)}, loadings)


def places() -> Iterator[Case]:
    t = np.arange(1, 61)
    y = ((t > 15) & (t <= 45)) * 1.5 + 0.7 * noise(16, 60)
    y = (y + y[::-1]) / 2 + 0.1 * noise(17, 60)

    def step(c: Array, a: Array, b: Array) -> Array:
        return sum(normal(v, np.where(u < c, a, b), 0.7) for u, v in zip(t, y)) + normal(a, 0, 2) + normal(b, 0, 2)

    yield Case("one change point for two changes", "y ~ normal(ifelse(t < c, a, b), 0.7); c ~ uniform(1, 60);"
               "(a, b) ~ normal(0, 2)", {"y": y, "t": t},
               {"c": Axis(1, 60, 59), "a": Axis(-2, 3, 170), "b": Axis(-2, 3, 170)},
               lambda c, a, b: step(c, a, b) - np.log(59))
    x = np.linspace(0, 100, 201)
    z = sum(np.exp(-(x - centre)**2 / 2) for centre in (20, 55, 83)) + 0.4 * noise(18, 201)
    yield Case("one peak for three", "y ~ normal(h * exp(-(x - c)^2 / 2), 0.4); c ~ uniform(0, 100); h ~ exponential(1)",
               {"y": z, "x": x}, {"c": Axis(0, 100, 4000), "h": Axis(0, 2.5, 100)},
               lambda c, h: sum(normal(v, h * np.exp(-(u - c)**2 / 2), 0.4) for u, v in zip(x, z))
               + exponential(h, 1) - np.log(100))
    yield Case("a proportion, or its complement", "y ~ binomial(400, 2 * p * (1 - p)); p ~ beta(2, 3)", {"y": [70]},
               {"p": Axis(0, 1, 10000)},
               lambda p: stats.binom.logpmf(70, 400, 2 * p * (1 - p)) + stats.beta.logpdf(p, 2, 3))


def integrate(case: Case) -> tuple[dict[str, Array], float]:
    """Each parameter's distribution function at its axis's edges, and the log evidence."""
    edges = [axis.edges() for axis in case.axes.values()]
    log_masses = case.log_joint(*np.ix_(*((e[1:] + e[:-1]) / 2 for e in edges)))
    log_masses += sum(np.ix_(*(np.log(np.diff(e)) for e in edges)))
    log_evidence = special.logsumexp(log_masses)
    masses = np.exp(log_masses - log_evidence)
    return {name: np.r_[0, np.moveaxis(masses, k, 0).reshape(axis.n_cells, -1).sum(1).cumsum()]
            for k, (name, axis) in enumerate(case.axes.items())}, log_evidence


def fit(case: Case, command: str, cdfs: Mapping[str, Array]) -> tuple[float, float]:
    """The largest gap, or 1 for a refusal, and the CPU seconds."""
    cost = run(f"{command} {case.options} '{case.model}' {'data.csv' * bool(case.columns)} </dev/null | tee fit.draws")
    draws = read_table(cost.output)
    if not draws:
        return 1, cost.seconds
    weights = special.softmax([float(draw.get(".log_weight", 0)) for draw in draws])
    gaps = []
    for name, axis in case.axes.items():
        values = np.array([float(draw[name]) for draw in draws])
        order = np.argsort(values)
        gaps.append(np.max(abs(weights[order].cumsum() - np.interp(values[order], axis.edges(), cdfs[name]))))
    return max(gaps), cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--command", default="bdasample")
    parser.add_argument("-s", "--seeds", type=int, default=5)
    parser.add_argument("word", nargs="*", help="run only the cases that have one in their name")
    arguments = parser.parse_args()
    failed = False
    for case in (case for kind in (roots, outliers, scales, waves, labels, places) for case in kind()):
        if arguments.word and not any(word in case.name for word in arguments.word):
            continue
        write_table("data.csv", (dict(zip(case.columns, row)) for row in zip(*case.columns.values())))
        cdfs, log_evidence = integrate(case)
        gaps, seconds, errors = [], [], []
        for seed in range(1, arguments.seeds + 1):
            gap, cost = fit(case, f"{arguments.command} --seed {seed}", cdfs)
            gaps.append(gap)
            seconds.append(cost)
            if gap < 1 and "target +=" not in case.model:  # which has no constant, and so no evidence
                row, = read_table(run("bdaloo --criterion evidence fit.draws").output)
                errors.append(abs(float(row["log_evidence"]) - log_evidence))
        error = max(errors, default=np.nan)
        print(f"{case.name:40} gap {max(gaps):.3f}  evidence {error:.3f}  {np.median(seconds):6.2f} s", flush=True)
        failed |= max(gaps) > MOST_GAP or error > MOST_EVIDENCE_ERROR
    sys.exit(bool(failed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
