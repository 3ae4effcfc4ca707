#!/usr/bin/env python3
"""Time each family and kind of term as a formula and written out: CPU seconds for 1000 effective draws."""

import csv
import statistics
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from harness import Result, least_ess, main, run, write_table
from scipy import special

N_SEEDS = 5
N_PREDICTORS = 5
SLOPES = [f"x{j}" for j in range(N_PREDICTORS)]
TERMS = " + ".join(SLOPES)
ETA = "(b_Intercept + " + " + ".join(f"b_{x} * {x}" for x in SLOPES) + ")"
PRIORS = "; ".join(f"b_{name} ~ normal(0, 5)" for name in ["Intercept", *SLOPES])
SIGMA, SHAPE, PHI = "sigma ~ exponential(1)", "shape ~ gamma(2, 0.1)", "phi ~ gamma(2, 0.1)"
SD, SLOPE_SD, OTHER_SD = (f"sd_{name} ~ exponential(1)" for name in ("g__Intercept", "g__x0", "h__Intercept"))
BY_G, BY_H = (f"r_{g}[{g}] ~ normal(0, sd_{g}__Intercept)" for g in "gh")
COVARIANCE = "cor * sd_g__Intercept * sd_g__x0"
N_BASIS = 12
CURVE = " + ".join(f"a[{j}] * basis{j}" for j in range(1, N_BASIS + 1))
WAVES = " + ".join(f"a[{j}] * sin({j} * pi * (u + 2) / 4)" for j in range(1, N_BASIS + 1))
TURNS = f"lscale * {list(range(1, N_BASIS + 1))} * pi / 4"
SHRUNK = " + ".join(f"b[{j + 1}] * {x}" for j, x in enumerate(SLOPES))
LAGGED = ETA.replace("* x", "* last_x")


def linear(prefix: str) -> str:
    return ETA.replace("b_", f"b_{prefix}_")


def priors_of(*prefixes: str) -> str:
    return "; ".join(PRIORS.replace("b_", f"b_{prefix}_") for prefix in prefixes)


class Twin(NamedTuple):
    name: str
    options: str
    formula: str
    written: str
    priors: str = ""
    coefficients: str = PRIORS


TWINS = [
    Twin("gaussian", "", "y ~ TERMS", f"y ~ normal({ETA}, sigma)", SIGMA),
    Twin("student", "-f student", "y ~ TERMS", f"y ~ student_t(nu, {ETA}, sigma)", f"{SIGMA}; nu ~ gamma(2, 0.1)"),
    Twin("lognormal", "-f lognormal", "w ~ TERMS", f"w ~ lognormal({ETA}, sigma)", SIGMA),
    Twin("gamma", "-f gamma", "w ~ TERMS", f"w ~ gamma(shape, shape / exp{ETA})", SHAPE),
    Twin("exponential", "-f exponential", "w ~ TERMS", f"w ~ exponential(exp(-{ETA}))"),
    Twin("weibull", "-f weibull", "w ~ TERMS", f"w ~ weibull(shape, exp({ETA} - lgamma(1 + 1 / shape)))", SHAPE),
    Twin("beta", "-f beta", "p ~ TERMS", f"p ~ beta(phi * inv_logit{ETA}, phi * (1 - inv_logit{ETA}))", PHI),
    Twin("bernoulli", "-f bernoulli", "z ~ TERMS", f"z ~ bernoulli(inv_logit{ETA})"),
    Twin("probit", "-f bernoulli --link probit", "z ~ TERMS", f"z ~ bernoulli(Phi{ETA})"),
    Twin("binomial", "-f binomial", "m | trials(n) ~ TERMS", f"m ~ binomial(n, inv_logit{ETA})"),
    Twin("beta_binomial", "-f beta_binomial", "m | trials(n) ~ TERMS",
         f"m ~ beta_binomial(n, phi * inv_logit{ETA}, phi * inv_logit(-{ETA}))", PHI),
    Twin("poisson, offset", "-f poisson", "k ~ TERMS + offset(log(s))", f"k ~ poisson(s * exp{ETA})"),
    Twin("negbinomial", "-f negbinomial", "k ~ TERMS", f"k ~ neg_binomial_2(exp{ETA}, shape)", SHAPE),
    Twin("se()", "", "y | se(s) ~ TERMS", f"y ~ normal({ETA}, s)"),
    Twin("trunc()", "-f lognormal", "w | trunc(ub = 1000) ~ TERMS", f"w ~ lognormal({ETA}, sigma) T[, 1000]", SIGMA),
    Twin("sigma ~ x", "", "y ~ TERMS; sigma ~ 0 + s", f"y ~ normal({ETA}, exp(b_sigma_s * s))",
         "b_sigma_s ~ normal(0, 1)"),
    Twin("(1 | g)", "", "y ~ TERMS + (1 | g)", f"y ~ normal({ETA} + r_g[g], sigma); {BY_G}", f"{SIGMA}; {SD}"),
    Twin("(1 | g), non-centred", "", "y ~ TERMS + (1 | g)",
         f"y ~ normal({ETA} + sd_g__Intercept * r_g[g], sigma); r_g[g] ~ normal(0, 1)",
         f"{SIGMA}; {SD}"),
    Twin("(1 + x || g)", "", "y ~ TERMS + (1 + x0 || g)",
         f"y ~ normal({ETA} + r_g[g] + r_x[g] * x0, sigma); {BY_G}; r_x[g] ~ normal(0, sd_g__x0)",
         f"{SIGMA}; {SD}; {SLOPE_SD}"),
    Twin("(1 + x | g)", "", "y ~ TERMS + (1 + x0 | g); cor ~ lkj(1)",
         f"y ~ normal({ETA} + r_g[g] + r_x[g] * x0, sigma); cor ~ uniform(-1, 1); (r_g[g], r_x[g]) ~ "
         f"multi_normal([0, 0], [[sd_g__Intercept^2, {COVARIANCE}], [{COVARIANCE}, sd_g__x0^2]])",
         f"{SIGMA}; {SD}; {SLOPE_SD}"),
    Twin("(1 | g) + (1 | h)", "", "y ~ TERMS + (1 | g) + (1 | h)",
         f"y ~ normal({ETA} + r_g[g] + r_h[h], sigma); {BY_G}; {BY_H}", f"{SIGMA}; {SD}; {OTHER_SD}"),
    Twin("poisson, (1 | g)", "-f poisson", "k ~ TERMS + (1 | g)", f"k ~ poisson(exp({ETA} + r_g[g])); {BY_G}", SD),
    Twin("bernoulli, (1 | g) + (1 | h)", "-f bernoulli", "z ~ TERMS + (1 | g) + (1 | h)",
         f"z ~ bernoulli(inv_logit({ETA} + r_g[g] + r_h[h])); {BY_G}; {BY_H}", f"{SD}; {OTHER_SD}"),
    Twin("zero_inflated_poisson", "-f zero_inflated_poisson", "j ~ TERMS", f"j ~ zero_inflated_poisson(exp{ETA}, zi)",
         "zi ~ beta(1, 1)"),
    Twin("zero_inflated_negbinomial", "-f zero_inflated_negbinomial", "j ~ TERMS",
         f"j ~ zero_inflated_negbinomial(exp{ETA}, shape, zi)", f"zi ~ beta(1, 1); {SHAPE}"),
    Twin("zero_inflated_binomial", "-f zero_inflated_binomial", "m | trials(n) ~ TERMS",
         f"m ~ zero_inflated_binomial(n, inv_logit{ETA}, zi)", "zi ~ beta(1, 1)"),
    Twin("hurdle_poisson", "-f hurdle_poisson", "j ~ TERMS", f"j ~ hurdle_poisson(exp{ETA}, hu)", "hu ~ beta(1, 1)"),
    Twin("hurdle_negbinomial", "-f hurdle_negbinomial", "j ~ TERMS", f"j ~ hurdle_negbinomial(exp{ETA}, shape, hu)",
         f"hu ~ beta(1, 1); {SHAPE}"),
    Twin("cumulative", "-f cumulative", "c ~ TERMS; b_Intercept ~ normal(0, 5)",
         f"c ~ ordered_logistic({ETA.replace('b_Intercept + ', '')}, cut); cut[1:2] ~ ordered(normal(0, 5))",
         coefficients=PRIORS.split("; ", 1)[1]),
    Twin("categorical", "-f categorical", "c ~ TERMS", f"c ~ categorical([1, exp{linear('mu2')}, exp{linear('mu3')}])",
         coefficients=priors_of("mu2", "mu3")),
    Twin("multinomial", "-f multinomial", "cbind(k, m, n) ~ TERMS",
         f"(k, m, n) ~ multinomial_logit([0, {linear('mum')}, {linear('mun')}])", coefficients=priors_of("mum", "mun")),
    Twin("mvbind()", "", "mvbind(y, p) ~ TERMS; rescor ~ lkj(1)",
         f"(y, p) ~ multi_normal([{linear('y')}, {linear('p')}], [[sigma_y^2, r * sigma_y * sigma_p], "
         "[r * sigma_y * sigma_p, sigma_p^2]]); r ~ uniform(-1, 1)",
         "(sigma_y, sigma_p) ~ exponential(1)", priors_of("y", "p")),
    Twin("cens()", "-f lognormal", "w | cens(z) ~ TERMS", f"w | cens(z) ~ lognormal({ETA}, sigma)", SIGMA),
    Twin("weights()", "-f poisson", "k | weights(s) ~ TERMS", f"k | weights(s) ~ poisson(exp{ETA})"),
    Twin("s()", "", f"v ~ TERMS + s(u, k = {N_BASIS + 2})",
         f"v ~ normal({ETA} + `b_s(u)` * u + {CURVE}, sigma); a[1:{N_BASIS}] ~ normal(0, sds)",
         f"{SIGMA}; sds ~ exponential(1); `b_s(u)` ~ normal(0, 5)"),
    Twin("gp()", "", f"v ~ TERMS + gp(u, k = {N_BASIS}, c = 2)",
         f"v ~ normal({ETA} + ({WAVES}) / sqrt(2), sigma); "
         f"a[1:{N_BASIS}] ~ normal(0, sdgp * sqrt(sqrt(2 * pi) * lscale) * exp(-({TURNS})^2 / 4))",
         f"{SIGMA}; sdgp ~ exponential(1); lscale ~ lognormal(-1, 0.5)"),
    Twin("rw()", "", "y ~ TERMS + rw(g)", f"y ~ normal({ETA} + f[g], sigma); f[g] = cumsum(e); e[g] ~ normal(0, sd)",
         f"{SIGMA}; sd ~ exponential(1)"),
    Twin("ar()", "", "y ~ TERMS + ar(t, 1)",
         f"y ~ normal({ETA} + (t > 0) * ar * (last_y - {LAGGED}), sigma / sqrt(1 - (t == 0) * ar^2))",
         f"{SIGMA}; ar ~ uniform(-1, 1)"),
    Twin("horseshoe", "", "y ~ TERMS; b ~ horseshoe(scale_global = 0.2, autoscale = FALSE)",
         f"y ~ normal(b_Intercept + {SHRUNK}, sigma); b[1:{N_PREDICTORS}] = e / sqrt(1 / (tau * local)^2 + 1 / (4 * slab)); "
         f"e[1:{N_PREDICTORS}] ~ normal(0, 1); local[1:{N_PREDICTORS}] ~ cauchy(0, 1) T[0, ]; "
         "tau ~ cauchy(0, 0.2) T[0, ]; slab ~ inv_gamma(2, 2)", SIGMA, "b_Intercept ~ normal(0, 5)"),
]


def write_data(n: int) -> None:
    random = np.random.default_rng(n)
    x = random.normal(size=(N_PREDICTORS, n)).round(3)
    g, h = random.integers(n // 25, size=n), random.integers(12, size=n)
    by_g = random.normal(0, 0.4, size=(2, n))[:, g]
    eta = 0.3 + np.linspace(-0.4, 0.4, N_PREDICTORS) @ x + by_g[0] + by_g[1] * x[0] + random.normal(0, 0.3, 12)[h]
    chance, s, trials = special.expit(eta), random.uniform(0.5, 2, n).round(2), random.integers(3, 15, n)
    columns = dict(zip(SLOPES, x)) | {
        "g": g, "h": h, "s": s, "n": trials, "y": (eta + random.standard_t(8, n)).round(4),
        "w": (random.gamma(3, np.exp(eta) / 3) + 1e-3).round(4), "p": random.beta(9 * chance + 1, 10 - 9 * chance).round(5),
        "z": random.binomial(1, chance), "m": random.binomial(trials, chance), "k": random.poisson(s * np.exp(eta))}
    u = np.linspace(-1, 1, n)
    columns |= {"j": columns["k"] * random.binomial(1, 0.7, n), "c": 1 + random.binomial(2, chance), "t": np.arange(n),
                "u": u, "v": columns["y"] + np.sin(4 * u)}
    columns |= {f"last_{name}": np.roll(columns[name], 1) for name in ["y", *SLOPES]}
    write_columns(columns)
    write_columns(columns | spline_basis())


def write_columns(columns: dict[str, np.ndarray]) -> None:
    write_table("data.csv", (dict(zip(columns, row)) for row in zip(*columns.values())))


def spline_basis() -> dict[str, np.ndarray]:
    """The columns of s(u), by regressing its prior draws of each row on those of its coefficients."""
    run(f"bdasample --prior-only -c 1 -n {2 * N_BASIS} 'v ~ 0 + s(u, k = {N_BASIS + 2})' data.csv >fit.draws")
    run("bdapredict -t link fit.draws >link.draws")
    weights, links = (read_draws(path, stem) for path, stem in [("fit.draws", "s(u)"), ("link.draws", "[")])
    return {f"basis{j + 1}": column for j, column in enumerate(np.linalg.lstsq(weights, links, rcond=None)[0][-N_BASIS:])}


def read_draws(path: str, stem: str) -> np.ndarray:
    """The variables whose names hold the stem, but for the spline's sd."""
    with open(path) as stream:
        names, *rows = csv.reader(line for line in stream if not line.startswith("#"))
    return np.array(rows, dtype=float)[:, [stem in name and not name.startswith("sds") for name in names]]


def cost(options: str, model: str) -> float:
    return statistics.median(
        run(f"bdasample --seed {seed} {options} '{model}' data.csv >fit.draws").seconds * 1000 / least_ess("fit.draws")
        for seed in range(1, N_SEEDS + 1))


def race(n: int) -> Iterator[Result]:
    write_data(n)
    for twin in TWINS:
        priors = f"{twin.coefficients}; {twin.priors}"
        yield Result(f"{twin.name}, {n} rows, written out", cost("", f"{twin.written}; {priors}"),
                     "its formula", cost(twin.options, f"{twin.formula.replace('TERMS', TERMS)}; {priors}"))


if __name__ == "__main__":
    main({"small": partial(race, 300), "large": partial(race, 10000)})
