"""What the benchmarks share. Each is a script beside this file that ends with main(RACES)."""

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("BDA_BUILD", HERE.parent.parent / "build")) / "bin"
PEERS = HERE / "peers"


class Cost(NamedTuple):
    seconds: float  # of CPU, children included
    megabytes: float
    output: str


class Result(NamedTuple):
    job: str
    ours: float  # CPU seconds, for the whole job or for each unit of it, such as 1000 effective draws
    peer: str
    theirs: float
    remark: str = ""  # shows that both did equally well


Race = Callable[[], Iterator[Result]]  # runs in an empty directory


def run(command: str) -> Cost:
    """Run a shell command, with the tools on its PATH."""
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def median_run(command: str, times: int = 5) -> Cost:
    costs = [run(command) for _ in range(times)]
    return costs[0]._replace(seconds=statistics.median(cost.seconds for cost in costs))


def peer(command: str, interpreter: str = "") -> dict[str, float]:
    """Run a script in peers/ on one thread, which costs least CPU time. It prints a name and a number on
    each line, and times itself, so that its start-up is left out."""
    output = run(f"OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 {interpreter} {PEERS}/{command}").output
    lines = output.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def stan_program(source: Path) -> Path:
    folder = Path(os.environ.get("STAN_PROGRAMS", Path(tempfile.gettempdir(), "bda-stan")))
    if not (folder / source.stem).exists():
        folder.mkdir(exist_ok=True)
        shutil.copy(source, folder)
        run('CXXFLAGS=-march=native CPPFLAGS=-DNDEBUG make -C "$CMDSTAN" O=3 STANCFLAGS=--O1 '
            f"STAN_NO_RANGE_CHECKS=true {folder / source.stem}")
    return folder / source.stem


def write_table(path: str, rows: Iterable[Mapping[str, object]]) -> None:
    with open(path, "w") as out:
        for number, row in enumerate(rows):
            if number == 0:
                print(*row, sep=",", file=out)
            print(*row.values(), sep=",", file=out)


def read_table(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(line for line in text.splitlines() if not line.startswith("#")))


def least_ess(draws: str, skipped: tuple[str, ...] = ("r_", "lp__")) -> float:
    """The least bulk or tail ESS in a file of draws, but for variables whose names start as skipped."""
    rows = read_table(run(f"bdadiag -s ess_bulk,ess_tail {draws} 2>/dev/null").output)
    return min(float(row[kind]) for row in rows for kind in ("ess_bulk", "ess_tail")
               if not row["variable"].startswith(skipped) and row[kind] != "NA")


def main(races: Mapping[str, Race]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("race", nargs="*", help=", ".join(races))
    for name in parser.parse_args().race or races:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            for job, ours, rival, theirs, remark in races[name]():
                print(f"{job:44} {ours:9.4f} s  {rival:16} {theirs:9.4f} s {theirs / ours:7.1f}x  {remark}",
                      flush=True)
