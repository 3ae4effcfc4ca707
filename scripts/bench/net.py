#!/usr/bin/env python3
"""Race bdanet's ensemble against PyTorch to one held-out error, and time each method against the default."""

import math
import random
import sys
from collections.abc import Iterator

from harness import Result, main, median_run, peer, read_table, run, write_table

EPOCHS = (2, 3, 4, 6, 8, 12, 16, 24, 32)
WANTED_RMSE = 0.54  # the noise alone gives 0.5
METHODS = ("laplace", "last-layer", "bbb", "dropout", "swag", "multiswag", "sgld",
           "nuts -c 1 -n 30 --warmup 60 --max-depth 6")


def simulate(n_rows: int) -> None:
    rng = random.Random(1)

    def row() -> dict[str, float]:
        x = [round(rng.uniform(-1, 1), 4) for _ in range(10)]
        mean = 2 * math.sin(3 * x[0] + x[1]) + 3 * x[2] * x[3] + math.exp(x[4]) + abs(x[5] - x[6])
        return {"y": round(rng.gauss(mean, 0.5), 4)} | {f"x{j}": value for j, value in enumerate(x)}

    write_table("train.csv", (row() for _ in range(n_rows)))
    write_table("test.csv", (row() for _ in range(4000)))


def score(kind: str, name: str) -> float:
    rows = read_table(run(f"bdapredict fit --new test.csv -t {kind} | bdascore").output)
    return next(float(row["estimate"]) for row in rows if row["score"] == name)


def fit(options: str) -> str:
    return f"bdanet -j 1 --seed 1 'y ~ .' {options} train.csv > fit 2>/dev/null"


def our_time(hidden: str, members: int) -> tuple[float, str]:
    for epochs in EPOCHS:
        command = fit(f"--hidden {hidden} --members {members} -n 1 --holdout 0 --epochs {epochs}")
        run(command)
        if (rmse := score("mean", "rmse")) <= WANTED_RMSE:
            return median_run(command, 3).seconds, f"rmse {rmse:.3f} in {epochs} epochs"
    sys.exit("bdanet never reached the wanted error")


def torch_time(hidden: str, members: int) -> tuple[float, str]:
    for epochs in EPOCHS:
        for rate in (0.03, 0.01, 0.003):
            result = peer(f"ensemble.py train.csv test.csv {hidden} {members} {epochs} {rate}")
            if result["rmse"] <= WANTED_RMSE:
                return result["seconds"], f"{result['rmse']:.3f} in {epochs}"
    sys.exit("PyTorch never reached the wanted error")


def ensemble() -> Iterator[Result]:
    """Each side trains for the fewest epochs that will do. Only ours includes reading and writing."""
    simulate(10_000)
    for hidden, members in (("50,50", 10), ("200,200", 3)):
        (ours, our_loss), (theirs, their_loss) = our_time(hidden, members), torch_time(hidden, members)
        yield Result(f"{members} networks of {hidden}, 10,000 rows", ours, "PyTorch", theirs,
                     f"{our_loss}, against {their_loss}")


def methods() -> Iterator[Result]:
    for n_rows, hidden in ((500, "50,50"), (10_000, "20,20")):
        simulate(n_rows)
        usual, usual_score = run(fit(f"--hidden {hidden}")).seconds, score("log_lik", "log_score")
        for method in METHODS:
            seconds = run(fit(f"--hidden {hidden} -m {method}")).seconds
            yield Result(f"{method.split()[0]}, {hidden}, {n_rows} rows", seconds, "ensemble", usual,
                         f"log score {score('log_lik', 'log_score'):.3f}, against {usual_score:.3f}")


if __name__ == "__main__":
    main({"ensemble": ensemble, "methods": methods})
