#!/usr/bin/env python3
"""Time each method of bdafit, and written-out models under bdasample, beside R and CmdStan.

CMDSTAN names CmdStan's folder. Its programs are built once, in STAN_PROGRAMS or a temporary folder."""

import json
import math
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import PEERS, Result, least_ess, main, median_run, peer, read_table, run, stan_program, write_table

LOGISTIC = "-f bernoulli 'y ~ .; b ~ normal(0, 2.5); b_Intercept ~ normal(0, 2.5)'"
SIZES = (300, 4), (10_000, 15)


def stan(name: str) -> Path:
    return stan_program(PEERS / f"{name}.stan")


def write_regression(n: int, p: int, binary: bool = True) -> str:
    rng = random.Random(n + p)
    xs = [[round(rng.gauss(common, 1), 4) for _ in range(p)] for common in (rng.gauss(0, 0.5) for _ in range(n))]
    etas = [0.3 + sum((-1) ** j * v / (j + 1) for j, v in enumerate(x)) for x in xs]
    ys = [int(rng.random() < 1 / (1 + math.exp(-eta))) if binary else round(rng.gauss(eta, 1), 4) for eta in etas]
    write_table("data.csv", ({"y": y} | {f"x{j}": v for j, v in enumerate(x, 1)} for x, y in zip(xs, ys)))
    Path("data.json").write_text(json.dumps({"N": n, "K": p + 1, "x": [[1, *x] for x in xs], "y": ys}))
    return f"{n} x {p}"


def moments(text: str, column: str) -> str:
    values = [float(row[column]) for row in read_table(text)]
    return f"{statistics.mean(values):.3f}" + (f" ({statistics.stdev(values):.3f})" if values[1:] else "")


def fit(arguments: str, data: str = "data.csv") -> tuple[float, str]:
    cost = median_run(f"bdafit --seed 1 -j 1 {arguments} {data} 2>/dev/null", 3)
    return cost.seconds, cost.output


def against_stan() -> Iterator[Result]:
    """Only the peer's Pathfinder corrects its draws. Ours all do but mean field, which is still checked."""
    methods = (("map", "optimize", "optimize"),
               ("laplace", "laplace", "laplace mode=mode.csv draws=4000"),
               ("ep", "laplace", "laplace mode=mode.csv draws=4000"),
               ("meanfield --no-correct", "variational", "variational algorithm=meanfield output_samples=4000"),
               ("fullrank", "variational", "variational algorithm=fullrank output_samples=4000"),
               ("pathfinder", "pathfinder", "pathfinder num_psis_draws=4000"))
    program = stan("logistic")
    for n, p in SIZES:
        size = write_regression(n, p)
        common = "data file=data.json random seed=1 output refresh=0"
        mode = run(f"{program} optimize jacobian=1 {common} file=mode.csv").seconds
        for method, name, theirs in methods:
            seconds, draws = fit(f"-m {method} {LOGISTIC}")
            rival = run(f"{program} {theirs} {common} file=peer.csv").seconds + mode * (name == "laplace")
            yield Result(f"{method}, logistic {size}", seconds, f"Stan {name}", rival,
                         f"{moments(draws, 'b_x1')} and {moments(Path('peer.csv').read_text(), 'b.2')}")


def against_r() -> Iterator[Result]:
    flat = "'y ~ .; b ~ flat; b_Intercept ~ flat; sigma ~ jeffreys'"
    for method, model, draws, sizes in (("map", LOGISTIC, 0, ((300, 4), (50_000, 15))),
                                        ("exact", flat, 4000, ((300, 4), (50_000, 15))),
                                        ("grid", LOGISTIC, 4000, ((100, 1), (3000, 1))),
                                        ("bootstrap", "-f bernoulli 'y ~ .'", 200, SIZES)):
        for n, p in sizes:
            size = write_regression(n, p, method != "exact")
            seconds, summary = fit(f"-m {method} --summary {f'-n {draws}' if draws else ''} {model}")
            ours = next(row for row in read_table(summary) if row["variable"] == "b_x1")
            theirs = peer(f"fit.R {method} {draws}")
            yield Result(f"{method}, regression {size}", seconds, "R", theirs["seconds"],
                         f"{float(ours['mean']):.3f} ({float(ours['sd']):.3f}) "
                         f"and {theirs['mean']:.3f} ({theirs['sd']:.3f})")


def cavi() -> Iterator[Result]:
    for n, n_groups in (400, 20), (4000, 100):
        rng = random.Random(n)
        effects = [rng.gauss(0, 1) for _ in range(n_groups)]
        write_table("data.csv", ({"y": round(rng.gauss(x + effects[i % n_groups], 1), 4), "x1": x, "g": i % n_groups}
                                 for i in range(n) for x in [round(rng.gauss(0, 1), 4)]))
        seconds, draws = fit("-m cavi 'y ~ x1 + (1 | g)'")
        theirs = peer("fit.R cavi 4000")
        yield Result(f"cavi, {n} rows in {n_groups} groups", seconds, "rstanarm ADVI", theirs["seconds"],
                     f"{moments(draws, 'b_x1')} and {theirs['mean']:.3f} ({theirs['sd']:.3f})")


def race_written(name: str, model: str, columns: Mapping[str, Sequence[float]], shown: str) -> Result:
    """For 1000 effective draws, against the better of two metrics."""
    n = len(columns["y"])
    write_table("data.csv", ({key: values[i] for key, values in columns.items()} for i in range(n)))
    Path("data.json").write_text(json.dumps({"N": n, **columns}))

    def cost(command: str, draws: str, seeds: range) -> float:
        return statistics.median(1000 * run(command.format(seed)).seconds / least_ess(draws) for seed in seeds)

    seeds = range(1, 6 if n < 100 else 2)
    ours = cost(f"bdasample --seed {{}} '{model}' data.csv >our.draws 2>/dev/null", "our.draws", seeds)
    theirs = min(cost(f"{stan(name)} sample num_chains=4 algorithm=hmc metric={metric} data file=data.json "
                      "random seed={} output refresh=0 file=peer.csv 2>/dev/null", "peer_?.csv", seeds)
                 for metric in ("diag_e", "dense_e")[:2 if name != "rats" else 1])
    return Result(f"written out: {name}, {n} rows", ours, "Stan sample", theirs,
                  f"{moments(Path('our.draws').read_text(), shown)} and {moments(Path('peer_1.csv').read_text(), shown)}")


def written() -> Iterator[Result]:
    rng = random.Random(1)

    def binomial(trials: int, chance: float) -> int:
        return sum(rng.random() < chance for _ in range(trials))

    for n in 6, 600:
        x = [round(rng.uniform(-0.4, 0.3), 3) for _ in range(n)]
        yield race_written("bioassay", "y ~ binomial(n, inv_logit(a + b * x)); "
                           "(a, b) ~ multi_normal([0, 10], [[4, 12], [12, 100]])",
                           {"x": x, "n": [5] * n, "y": [binomial(5, 1 / (1 + math.exp(-1 - 8 * v))) for v in x]}, "b")
    for n in 30, 600:
        x = [round(rng.uniform(1, 30), 2) for _ in range(n)]
        yield race_written("growth", "y ~ normal(a - b * l^x, s); (a, b) ~ normal(0, 10); "
                           "l ~ uniform(0.5, 1); s ~ exponential(1)",
                           {"x": x, "y": [round(rng.gauss(2.7 - 0.87**v, 0.1), 3) for v in x]}, "l")
    for n in 50, 300:
        trials = [rng.randint(10, 50) for _ in range(n)]
        yield race_written("rats", "y ~ binomial(n, p[g]); p[g] ~ beta(m * k, (1 - m) * k); "
                           "m ~ beta(1, 1); k ~ pareto(0.1, 1.5)",
                           {"g": list(range(n)), "n": trials,
                            "y": [binomial(t, rng.betavariate(2.4, 14)) for t in trials]}, "m")


if __name__ == "__main__":
    main({"stan": against_stan, "r": against_r, "cavi": cavi, "written": written})
