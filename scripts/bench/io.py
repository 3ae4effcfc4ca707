#!/usr/bin/env python3
"""Reading tables, and reading and writing draws, against the faster of data.table and Python.
Our times are those of whole commands, and the peers' those of the one call.
PYARROW_PYTHON may name a Python that has pyarrow, which is quicker than pandas."""

import os
import random
from collections.abc import Iterator

from harness import Result, main, median_run, peer, run, write_table


def against_peers(job: str, command: str, call: str, path: str) -> Result:
    python = os.environ.get("PYARROW_PYTHON", "")
    peers = {"data.table": peer(f"tables.R {call} {path}")["seconds"],
             "pyarrow" if python else "pandas": peer(f"tables.py {call} {path}", python)["seconds"]}
    best, other = sorted(peers, key=peers.__getitem__)
    return Result(job, median_run(command, 3).seconds, best, peers[best], f"{other} {peers[other]:.4f} s")


def tables(n_rows: int, n_columns: int) -> Iterator[Result]:
    """A regression on the sum of the columns converts them all, and does little else."""
    rng = random.Random(n_rows)
    pool = [f"{rng.gauss(0, 10 ** rng.randint(0, 2)):.{rng.randint(4, 8)}g}" for _ in range(100_000)]
    with open("data.csv", "w") as out:
        print(*(f"x{j}" for j in range(n_columns)), sep=",", file=out)
        for _ in range(n_rows):
            print(",".join(rng.choices(pool, k=n_columns)), file=out)
    total = "+".join(f"x{j}" for j in range(1, n_columns))
    yield against_peers(f"read a table, {n_rows} x {n_columns}",
                        f"bdafit --summary 'x0 ~ I({total})' data.csv", "read", "data.csv")


def streams(n_columns: int) -> Iterator[Result]:
    """Predictions, which cost less to draw than to write; and then their means."""
    rng = random.Random(n_columns)
    write_table("data.csv", ({"y": rng.gauss(0, 5)} for _ in range(n_columns)))
    run("bdasample --seed 1 'y ~ 1' data.csv >fit && bdapredict fit >draws && grep -v '^#' draws >draws.csv")
    yield against_peers(f"write draws, 4000 x {n_columns}", "bdapredict fit >/dev/null", "write", "draws.csv")
    yield against_peers(f"read draws, 4000 x {n_columns}", "bdadecide draws", "read", "draws.csv")


main({"small-table": lambda: tables(2000, 20), "large-table": lambda: tables(100_000, 100),
      "small-stream": lambda: streams(20), "large-stream": lambda: streams(2000)})
