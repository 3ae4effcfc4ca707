#!/usr/bin/env python3
"""The CPU seconds of jobs that live in the vector kernels or the reader, under several builds.

Make those with, for example, `make CC=clang BUILD=/tmp/clang`. Each later build is shown as a multiple
of the first, by the least of three runs.
"""

import argparse
import math
import os
import tempfile
from pathlib import Path
from random import Random

from harness import run

SAMPLE = "bdasample --seed 1 -j 1 --thin 1"
JOBS = {
    "logistic": f"{SAMPLE} -f bernoulli 'b ~ x + w + v + u' mid.csv",
    "negative binomial": f"{SAMPLE} -f negbinomial 'k ~ x + w' mid.csv",
    "Student, groups": f"{SAMPLE} -n 300 -f student 'y ~ x + (1 | g)' mid.csv",
    "written out": f"{SAMPLE} 'y ~ normal(a * exp(c * x), s); (a, c) ~ normal(0, 1); s ~ exponential(1)' mid.csv",
    "bdaloo": "bdaloo -j 1 fit.draws",
    "bdadiag": "bdadiag wide.draws",
    "bdagp": "bdagp --seed 1 -j 1 -m map --kernel matern32 'y ~ x + w' small.csv",
    "bdamix": "bdamix --seed 1 -j 1 --thin 1 -k 2 -n 200 'm + x' mid.csv",
    "bdanet": "bdanet --seed 1 -j 1 'y ~ x + w' small.csv",
    "bdatopics": "bdatopics --seed 1 -j 1 -k 20 -c 1 -n 10 --thin 10 --warmup 100 words.csv",
    "reading": "bdafit -m map --summary 'y ~ x + g' tall.csv",
    "reading quotes": "bdafit -m map --summary 'y ~ x + g' quoted.csv",
}


def write_data(random: Random) -> None:
    rows = []
    for i in range(500000):
        x, w, v, u = (random.gauss(0, 1) for _ in range(4))
        y = math.exp(x / 3) + random.gauss(0, 1)
        rows.append(f"{y:.5f},{x:.5f},{w:.5f},{v:.5f},{u:.5f},{int(y > 1)},{int(random.expovariate(1) * 4)},"
                    f"{w + 6 * (i % 2):.5f},Qg{i % 20}Q\n")
    for name, count in ("small", 1000), ("mid", 20000), ("tall", len(rows)), ("quoted", len(rows)):
        text = "y,x,w,v,u,b,k,m,g\n" + "".join(rows[:count])
        Path(f"{name}.csv").write_text(text.replace("Q", '"' if name == "quoted" else ""))
    words = (f"{i // 100},w{int(random.paretovariate(0.5)) % 100 + i // 100 % 20 * 50}\n" for i in range(200000))
    Path("words.csv").write_text("doc,word\n" + "".join(words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="+", type=lambda folder: Path(folder).resolve() / "bin")
    builds: list[Path] = parser.parse_args().build
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_data(Random(1))
        run(f"{builds[0]}/{SAMPLE} -n 250 -f bernoulli 'b ~ x' mid.csv > fit.draws")
        run(f"{builds[0]}/{SAMPLE} 'y ~ x' small.csv | {builds[0]}/bdapredict > wide.draws")
        for name, command in JOBS.items():
            rounds = [[run(f"{build}/{command} >/dev/null 2>&1").seconds for build in builds] for _ in range(3)]
            first, *others = (min(times) for times in zip(*rounds))
            print(f"{name:20} {first:6.3f} s", *(f"{seconds / first:5.2f}" for seconds in others), flush=True)


if __name__ == "__main__":
    main()
