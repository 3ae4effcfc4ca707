#!/usr/bin/env python3
"""Time 1000 effective draws of the further families and terms beside brms's programs under CmdStan, and
compare one estimate. It needs r-cran-brms, and CMDSTAN as fit.py does."""

import shutil
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Result, least_ess, main, peer, read_table, run, stan_program

SLOPE, SIGMA = ("b_x", "b[1]"), ("sigma", "sigma")
FAMILIES = ("hurdle_lognormal", "hurdle_gamma", "zero_inflated_beta", "zero_one_inflated_beta", "skew_normal",
            "shifted_lognormal", "sratio", "cratio", "acat")

# The family, the model, and a variable as each side names it.
EXAMPLES = {
    "mi": ("gaussian", "y ~ mi(x); x | mi() ~ 1", ("b_y_mi(x)", "bsp_y[1]")),
    "mi_binary": ("bernoulli,gaussian", "y ~ mi(x); x | mi() ~ 1", ("b_y_mi(x)", "bsp_y[1]")),
    "me": ("gaussian", "y ~ me(x, s)", ("b_me(x)", "bsp[1]")),
    "responses": ("gaussian,poisson", "y ~ x + (1 | p | g); w ~ x + (1 | p | g)",
                  ("cor_g__y_Intercept__w_Intercept", "cor_1[1]")),
    "curve": ("", "y ~ normal(a * exp(-r * z), sigma); a ~ 1 + (1 | g); (a_Intercept, r) ~ normal(0, 5); "
              "(sd, sigma) ~ student_t(3, 0, 2.5)", ("r", "b_r[1]")),
    "mo": ("gaussian", "y ~ x + mo(k)", ("simo_mo(k)[2]", "simo_1[2]")),
    "surface": ("gaussian", "y ~ s(x, z, k = 30)", SIGMA),
    "tensor": ("gaussian", "y ~ te(x, z, k = 5)", SIGMA),
    "gp": ("gaussian", "y ~ gp(x, z, k = 10, c = 1.5)", SIGMA),
    "cyclic": ("gaussian", 'y ~ x + s(z, bs = "cc", k = 10)', SIGMA),
    "varying": ("gaussian", "y ~ s(z, by = x, k = 10)", SIGMA),
    "members": ("gaussian", "y ~ x + (1 | mm(g, h))", ("sd_mm(g,h)__Intercept", "sd_1[1]")),
    "car": ("poisson", 'y ~ x + car("edges.csv", gr = g)', ("sdcar", "sdcar")),
    "bym2": ("poisson", 'y ~ x + car("edges.csv", gr = g, type = "bym2")', ("rhocar", "rhocar")),
    "related": ("gaussian", 'y ~ x + (1 | gr(g, cov = "relations.csv"))', ("sd_g__Intercept", "sd_1[1]")),
    "ma": ("gaussian", "y ~ x + ma(t)", ("ma[1]", "ma[1]")),
    **{family: (family, "y ~ x", SLOPE) for family in FAMILIES},
    "von_mises": ("von_mises --link tan_half", "y ~ x", SLOPE),
    "asym_laplace": ("asym_laplace", "y ~ x; quantile ~ constant(0.25)", SLOPE),
    "dirichlet": ("dirichlet", "cbind(y, w, v) ~ x", ("b_muw_x", "b_muw[1]")),
    "cox": ("cox", "y | cens(k) ~ x", SLOPE),
}

# Effects, latent values, and what is not identified or not a parameter.
SKIPPED = ("r_", "z", "lp", "L", "s_", "Ymi", "Xme", "rcar", "nszcar", "a[", "sbhaz", "Cor")


def estimate(draws: str, variable: str) -> str:
    rows = read_table(run(f"bdadiag -s mean,sd {draws} 2>/dev/null").output)
    row = next(row for row in rows if row["variable"] == variable)
    return f"{float(row['mean']):.3f} ({float(row['sd']):.3f})"


def race(name: str) -> Iterator[Result]:
    family, model, (own, other) = EXAMPLES[name]
    peer(f"brms.R {name}")
    program = stan_program(Path(shutil.copy("model.stan", f"brms_{name}.stan")))
    seconds = run(f"{program} sample num_chains=2 data file=data.json random seed=1 output file=peer.csv 2>&1").seconds
    theirs = 1000 * seconds / least_ess("peer_?.csv", SKIPPED)
    costs = []
    for seed in 1, 2, 3:
        seconds = run(f"bdasample --seed {seed} {family and '-f'} {family} '{model}' data.csv > fit.draws "
                      "2>/dev/null").seconds
        costs.append(1000 * seconds / least_ess("fit.draws", SKIPPED))
    yield Result(name, statistics.median(costs), "brms", theirs,
                 f"{own}: {estimate('fit.draws', own)} and {estimate('peer_?.csv', other)}")


if __name__ == "__main__":
    main({name: partial(race, name) for name in EXAMPLES})
