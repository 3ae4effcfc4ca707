#!/usr/bin/env python3
"""The filters, summaries, look-ups and plots, each on a small and a large input.
STANSUMMARY names CmdStan's program, and NUMPY_PYTHON may name a Python with a newer SciPy and pandas.

Some peers do less. awk and cut check nothing. NumPy's Monte Carlo errors ignore autocorrelation, its search
is local and is told where to start, and its value of a sample is written for the binomial alone.
Its risk of a rule leaves out the Bayes risk, and its scores leave out the check of each row."""

import os
import random
from collections.abc import Iterator

from harness import Result, main, median_run, peer, read_table, run, write_table


def predict(n_rows: int) -> None:
    """Leave 4000 draws of so many predictions in wide.draws."""
    rng = random.Random(n_rows)
    write_table("data.csv", ({"x": i % 17, "y": round(rng.gauss(i % 17, 3), 3)} for i in range(n_rows)))
    run("bdasample --seed 1 'y ~ x' data.csv | bdapredict > wide.draws")


def simulate(n_draws: int) -> None:
    run(f"bdadist 'gamma(8, 0.2)' -n {n_draws} --seed 1 > long.draws")


def against_command(job: str, ours: str, name: str, theirs: str, times: int = 3) -> Result:
    return Result(job, median_run(f"{ours} >out 2>/dev/null", 3).seconds, name,
                  median_run(f"{theirs} >out", times).seconds)


def against_numpy(job: str, ours: str, theirs: str, column: str = "", row: int = -1) -> Result:
    """The remark shows a cell of our table beside the peer's result."""
    cost = median_run(f"{ours} 2>/dev/null", 3)
    other = peer(f"numpy_tables.py {theirs}", os.environ.get("NUMPY_PYTHON", ""))
    remark = f"{other['whole']:.2f} s with its start-up"
    if column:
        remark += f"; {column} {float(read_table(cost.output)[row][column]):.7g} against {other['value']:.7g}"
    return Result(job, cost.seconds, "NumPy, SciPy", other["seconds"], remark)


def wide() -> Iterator[Result]:
    for n_rows in 20, 1000:
        predict(n_rows)
        size = f"4000 x {n_rows}"
        run("bdadraws --to cmdstan -o chain wide.draws")
        yield against_command(f"bdadiag, {size}", "bdadiag chain-?.csv", "stansummary",
                              f"{os.environ.get('STANSUMMARY', 'stansummary')} chain-?.csv", 1)
        yield against_command(
            f"bdacalc, sum of {size}", "bdacalc 'total = sum(y_rep)' wide.draws", "awk",
            """awk -F, '{ s = 0; for (i = 3; i <= NF; i++) s += $i; printf "%s,%.12g\\n", $0, s }' wide.draws""", 1)
        yield against_command(f"bdadraws -V, {size}", "bdadraws -V 'y_rep[5],y_rep[15]' wide.draws", "cut",
                              "cut -d, -f1,2,7,17 wide.draws")
        yield against_command(
            f"bdadraws --to long, {size}", "bdadraws --to long wide.draws", "awk",
            """awk -F, -v OFS=, '/^#/ { next } !n { n = split($0, names); next }
                { for (i = 3; i <= n; i++) print $1, $2, names[i], $i }' wide.draws""", 1)
        yield against_numpy(f"bdascore, draws, {size}", "bdascore wide.draws", "crps wide.draws", "estimate", 0)


def long() -> Iterator[Result]:
    for n in 4000, 1_000_000:
        simulate(n)
        yield against_command(f"bdacalc, {n} draws", "bdacalc 'y = log(x) / 2' long.draws", "awk",
                              """awk -F, '{ printf "%s,%.12g\\n", $0, log($3) / 2 }' long.draws""")
        yield against_command(f"bdadraws --thin, {n} draws", "bdadraws --thin 10 long.draws", "awk",
                              "awk 'NR % 10 == 0' long.draws")
        run("""bdacalc 'p = gamma_cdf(x, 8, 0.2)' 'y = p > (1 + sin(.iteration)) / 2' long.draws |
               awk -F, -v OFS=, '!/^#/ { print $5, $4 }' > forecasts.csv""")
        yield against_numpy(f"bdascore, probabilities, {n} rows", "bdascore -y y --prob p forecasts.csv",
                            "probabilities forecasts.csv", "estimate", 1)


def plots() -> Iterator[Result]:
    """gnuplot is given plain columns, and the width of its bins."""
    for n in 4000, 400_000:
        simulate(n)
        run("grep '^[0-9]' long.draws > plain.csv")
        for tool, terminal in ("bdaplot-ascii", "dumb"), ("bdaplot-svg", "svg"):
            for kind, clause in ("hist", "3 bins=40 with boxes"), ("trace", "2:3 with lines"):
                script = f"set terminal {terminal}; set datafile separator comma; plot 'plain.csv' using {clause}"
                yield against_command(f"{tool} {kind}, {n} draws", f"{tool} {kind} long.draws", "gnuplot",
                                      f'gnuplot -e "{script}"', 1)


def decisions() -> Iterator[Result]:
    stocks = ";".join(f"s{stock} = 5 * min({stock}, x) - 2 * {stock}" for stock in range(1, 101))
    for n in 4000, 100_000:
        simulate(n)
        yield against_numpy(f"bdadecide, 100 actions, {n} draws", f"bdadecide -u '{stocks}' long.draws",
                            "actions long.draws")
        yield against_numpy(f"bdadecide, written loss, {n} draws",
                            "bdadecide -l 'exp((x - a) / 20) - (x - a) / 20' long.draws",
                            "continuous long.draws", "estimate")
        yield against_numpy(
            f"bdadecide --sample, 10 sizes, {n} draws",
            "bdadecide -u 'go = x - 40; stop = 0' --sample 'binomial(n, x / (100 + x))' -n 10:100:10 long.draws",
            "sample long.draws", "evsi")


def lookups() -> Iterator[Result]:
    for n in 1000, 100_000:
        yield against_numpy(f"bdacover, n = {n}", f"bdacover binomial -m clopper-pearson -n {n}", f"coverage {n}",
                            "mean_coverage")
    for n in 100, 10_000:
        yield against_numpy(f"bdarisk, n = {n}", f"bdarisk binomial -e mle -l absolute --grid 0.01:0.99:999 -n {n}",
                            f"risk {n}", "max_risk")
    for n in 30, 1000:
        yield against_numpy(f"bdarisk, written loss, n = {n}",
                            f"bdarisk binomial -e bayes -l 'exp(a - theta) - (a - theta) - 1' -n {n}",
                            f"written_risk {n}", "bayes_risk")
    for n in 1000, 200_000:
        yield against_numpy(f"bdadist, {n} quantiles", f"bdadist 'beta(3.5, 9.2)' -q 0.001:0.999:{n}",
                            f"quantiles {n}", "quantile")
    for n in 4000, 1_000_000:
        yield against_numpy(f"bdadist, {n} draws", f"bdadist 'gamma(2.5, 3)' -n {n} >out", f"draws {n}")


main({"wide": wide, "long": long, "plots": plots, "decisions": decisions, "lookups": lookups})
