#!/usr/bin/env python3
"""Time each family and kind of term as a formula and written out: CPU seconds for 1000 effective draws."""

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


class Twin(NamedTuple):
    name: str
    options: str
    formula: str
    written: str
    priors: str = ""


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
    write_table("data.csv", (dict(zip(columns, row)) for row in zip(*columns.values())))


def cost(options: str, model: str) -> float:
    return statistics.median(
        run(f"bdasample --seed {seed} {options} '{model}' data.csv >fit.draws").seconds * 1000 / least_ess("fit.draws")
        for seed in range(1, N_SEEDS + 1))


def race(n: int) -> Iterator[Result]:
    write_data(n)
    for twin in TWINS:
        priors = f"{PRIORS}; {twin.priors}"
        yield Result(f"{twin.name}, {n} rows, written out", cost("", f"{twin.written}; {priors}"),
                     "its formula", cost(twin.options, f"{twin.formula.replace('TERMS', TERMS)}; {priors}"))


if __name__ == "__main__":
    main({"small": partial(race, 300), "large": partial(race, 10000)})
