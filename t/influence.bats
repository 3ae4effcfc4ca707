#!/usr/bin/env bats
# Leaving out the rows that matter most: those with effects of their own, and outliers.

load helpers
load rows

# elpd ARGUMENT... prints the total of the draws on standard input, without any repair.
elpd() {
    bdaloo --no-repair "$@" 2>/dev/null | cell 'standard input' elpd_loo
}

# sum EXPRESSION prints its total over the rows of d.csv.
sum() {
    bdacalc "total = $1" <d.csv | awk -F, '/^[0-9]/ { sum += $NF } END { printf "%.10g\n", sum }'
}

@test "an effect for each row is integrated out of a normal likelihood, slopes and all" {
    simulate 30 id,x,s,y 'i, u, exp(v / 2 - 0.5), 2 * w' >d.csv
    near "$(fit 'y | se(s) ~ 0 + (x || id); sd ~ constant(2)' d.csv | elpd)" \
        "$(sum 'normal_lpdf(y, 0, sqrt(4 + 4 * x^2 + s^2))')" 1e-6
    priors='sd ~ exponential(1); b_Intercept ~ normal(0, 5)'
    want=$(bdasample --seed 1 -c 2 -n 3000 "y ~ normal(b_Intercept, sqrt(sd^2 + s^2)); $priors" d.csv | elpd)
    for model in 'y | se(s) ~ (1 | id)' 'y ~ normal(t[id], s); t[id] ~ normal(b_Intercept, sd)' \
        'y ~ normal(t, s); t = b_Intercept + sd * z; z[1:30] ~ normal(0, 1)'; do
        near "$(bdasample --seed 1 -c 2 -n 3000 "$model; $priors" d.csv | elpd)" "$want" 0.3
    done
}

@test "so it is for other families and priors, by quadrature" {
    simulate 20 id,x,y 'i, u, int(exp(1.5 * v + 1.5))' >d.csv
    near "$(fit 'y ~ poisson(r[id]); r[id] ~ gamma(0.5, 0.05)' d.csv | elpd)" \
        "$(sum 'neg_binomial_2_lpmf(y, 10, 0.5)')" 0.01
    near "$(fit 'y ~ binomial(200, p[id]); p[id] ~ beta(0.7, 9)' d.csv | elpd)" \
        "$(sum 'beta_binomial_lpmf(y, 200, 0.7, 9)')" 0.01
    want=$(awk -F, 'NR > 1 {
        for (p = 0; p < $3; ) factorial += log(++p)
        mass = 0
        for (z = -8; z < 8; z += 0.01) {
            eta = 2 + z * sqrt(1 + $2 * $2)
            mass += exp($3 * (eta - log($3 + 1)) - exp(eta) + $3 - z * z / 2)
        }
        sum += log(mass * 0.01) + $3 * log($3 + 1) - $3 - 0.9189385332 } END { print sum - factorial }' d.csv)
    near "$(fit -f poisson 'y ~ (x || id); sd ~ constant(1); b_Intercept ~ constant(2)' d.csv | elpd)" "$want" 0.01
    near "$(fit 'y ~ poisson(exp(a[id] + b[id] * x)); (a[id], b[id]) ~ multi_normal([2, 0], [[1, 0], [0, 1]])' d.csv |
        bdadraws --thin 20 | elpd)" "$want" 0.01
}

@test "an effect that other rows or cases share stays in the fit" {
    rows 'g,y,w/a,1,1/b,2,1/b,2,1/c,-1,2' >d.csv
    fit 'y | se(1) + weights(w) ~ 0 + (1 | g); sd ~ constant(1)' d.csv | bdaloo --pointwise >out
    near "$(cell 1 elpd_loo <out)" -1.51551 1e-4 # normal(0, sqrt(2))
    near "$(cell 2 elpd_loo <out)" -1.45500 0.06 # normal(1, sqrt(1.5))
    near "$(cell 4 elpd_loo <out)" -1.20500 0.06
    fit -v y=1,2 'y ~ normal(t + sum(t), 4); t[1:2] ~ normal(0, 1)' | bdaloo --pointwise >out
    near "$(cell 1 elpd_loo <out)" -2.43182 0.02 # normal(8 / 21, sqrt(21 - 16 / 21))
}

@test "a latent state with one row is integrated out, given its neighbours" {
    simulate 40 t,y 'i, y = 0.8 * y + u' >d.csv
    near "$(fit 'y | se(0.01) ~ 0 + ar(t); ar ~ constant(0.8); sderr ~ constant(1)' d.csv | elpd)" \
        "$(fit 'y ~ 0 + ar(t); ar ~ constant(0.8); sigma ~ uniform(0.9999, 1.0001)' d.csv | elpd)" 0.05
}

@test "checks, metrics and subsamples leave out a row's own effect too" {
    simulate 150 id,y 'i, int(exp(4 + u))' >d.csv
    fit -f poisson 'y ~ (1 | id)' d.csv >f
    bdacheck --pit --loo f >out
    near "$(cell 150 sd <out)" 0.289 0.02
    near "$(cell 150 mean <out)" 0.5 0.02
    near "$(bdaloo --metrics f | cell f r2)" 0 0.05
    near "$(elpd --subsample 20 <f)" "$(elpd <f)" 0.5
}

@test "a subsample has the row that matters, and errors that cover the total" {
    simulate 1000 x,z,y '(i == 1 ? 12 : u), w, (i == 1 ? 4 : v + w / 4)' >d.csv
    fit 'y ~ x' d.csv >a
    fit 'y ~ z' d.csv >b
    bdaloo --no-repair a b >full 2>/dev/null
    for seed in $(seq 12); do
        bdaloo --no-repair --seed "$seed" --subsample 30 a b >part 2>/dev/null
        for pair in elpd_loo:subsampling_se elpd_diff:subsampling_se_diff; do
            echo "$(cell a "${pair%:*}" <part) $(cell a "${pair%:*}" <full) $(cell a "${pair#*:}" <part)"
        done
    done >errors
    near "$(awk '{ squares += ($1 - $2)^2 } END { print sqrt(squares / NR) }' errors)" 0 0.5
    near "$(awk '{ squares += ($1 - $2)^2; said += $3^2 } END { print sqrt(squares / said) }' errors)" 1 0.5
}

# cmdstan SEED OUTPUT SHIFT prints one of the two files of a run.
cmdstan() {
    printf '# %s\n' 'stan_version_major = 2' 'model = m' 'num_samples = 50' 'num_chains = 2' 'id = 1' \
        'file = d.json' "seed = $1" "file = $2"
    simulate 50 lp__,log_lik.1 "u + $3, u / 9 - 1 - $3"
}

@test "the files of one run of CmdStan are one fit, in any order" {
    cmdstan 1 a.csv 0 >a1
    cmdstan 1 a.csv 0.01 >a2
    cmdstan 1 b.csv 5 >b1
    cmdstan 1 b.csv 5.01 >b2
    cmdstan 2 a.csv 9 >c1
    [[ $(bdaloo a1 b1 c1 a2 b2 | cut -d, -f1 | xargs) == 'model a1 b1 c1' ]]
    near "$(bdaloo b1 a1 a2 | cell a1 elpd_loo)" "$(cat a1 a2 | bdaloo | cell 'standard input' elpd_loo)" 0
    [[ $(bdaloo a1 a1 | wc -l) == 3 ]]
}
