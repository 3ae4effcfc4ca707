#!/usr/bin/env bats
# Results that rest on a bet, which the tool must check by itself.

load helpers

KNOWN='Intercept ~ constant(0); b ~ constant(1)'

r2() {
    bdasample --seed 1 -n 100 "$@" | bdacheck --r2 | cell r2 mean
}

@test "R-squared before the data owes nothing to the responses" {
    awk 'BEGIN { print "y,x"; for (i = 0; i < 400; i++) print 100 * (i % 3) "," 2 * (i % 2) - 1 }' >d.csv
    near "$(r2 --prior-only "y ~ x; $KNOWN; sigma ~ uniform(1.99, 2.01)" d.csv)" 0.2 0.005
}

@test "trials and offsets earn no R-squared" {
    awk 'BEGIN { print "k,n,x"
        for (i = 0; i < 60; i++) { n = 10 * (1 + i % 5)^3; print n * (4 + i % 3) / 10 "," n "," i % 2 }
        print "0,0,1" }' >all.csv
    head -n -1 all.csv >d.csv
    near "$(r2 -f binomial 'k | trials(n) ~ x' all.csv)" 0 0.02
    near "$(r2 -f binomial 'cbind(k, n - k) ~ x' d.csv)" 0 0.02
    near "$(r2 'k ~ binomial(n, p); p ~ beta(1, 1)' d.csv)" 0 1e-9
    near "$(r2 -f poisson 'k ~ x + offset(log(n))' d.csv)" 0 0.02
    near "$(r2 -f lognormal 'k ~ offset(log(n))' d.csv)" 0 1e-9
    near "$(r2 'k ~ offset(n / 2)' d.csv)" 0 1e-9
}

@test "fractional weights count in R-squared as whole ones do" {
    rows y,x,w/1,0,1/0,1,3/3,2,2/2,3,6 >d.csv
    model="~ x; $KNOWN; sigma ~ exponential(1)"
    near "$(r2 "y | weights(w / 4) $model" d.csv)" "$(r2 "y | weights(w) $model" d.csv)" 1e-9
}

# The priors are alike near 0, but the new one's tail lets the likelihood have its way.
@test "a new posterior that the old draws never reach is found, though their weights are even" {
    bdafit --seed 1 -v y=12 'y ~ normal(m, 1); m ~ normal(0, 0.1)' >fit
    bdasens -p 'm ~ student_t(7, 0, 0.06)' fit >out 2>said
    grep -q 'do not reach' said
    near "$(cell m new_q95 <out)" 12.9 0.5
}

@test "a study of a loss has the rows that were asked for" {
    study() {
        bdacalibrate --seed 1 -r 2 -m laplace -v y=0 --generate 'y ~ normal(1, 1)' --truth m=1 "$@"
    }
    study --sizes 100 'loss += (y - m)^2 / 2; m ~ normal(0, 100)' >out
    [[ $(cell m n <out) == 100 ]]
    near "$(cell m sd_posterior <out)" 0.1 0.005
    study 'loss += (y - m)^2 / 2 + 0 * Days; m ~ normal(0, 100)' "$DATA/sleep.csv" >out
    near "$(cell m sd_posterior <out)" 0.0745 0.004
    refuses 1 --generate bdacalibrate -v y=0 'loss += (y - m)^2; m ~ normal(0, 100)'
}

# quantiles DEFINITION... are functions of u, which takes 4000 even steps in a shuffled order.
quantiles() {
    awk 'BEGIN { print "u"; for (i = 0; i < 4000; i++) print (i * 1543 % 4000 + 0.5) / 4000 }' |
        bdacalc "$@"
}

@test "a mean or an sd that the tails rule out is missing, and other skewed variables keep theirs" {
    quantiles 'z = inv_Phi(u); cauchy = tan(pi * (u - 0.5)); ratio = 5 / (2 + z); pareto = 1 / u' \
        'two = (2 * u - 1) / (u * (1 - u))^0.6; lognormal = exp(2 * z); cube = z^3' \
        'remote = z + 100 * (u > 0.999)' >draws
    bdadiag -s mean,sd,median draws >out 2>said
    [[ $(grep -c ',NA,NA,[-0-9]' out) == 3 && $(grep -c NA out) == 4 ]]
    grep -q 'for a mean.*: cauchy, ratio, pareto$' said
    grep -q 'for a variance.*: two$' said
    near "$(bdadraws --to csv draws | of mean pareto)" 10.2576 1e-3
    [[ $(bdadraws --reweight 'u / 2' draws | bdadiag -V cauchy | cell cauchy mean) == NA ]]
}

@test "a prediction has only the moments of its likelihood, however few the draws" {
    summary() {
        bdasample --seed 1 -n 20 -f student -v y=1,2,4 "y ~ 1; nu ~ constant($1)" |
            bdapredict --summary -s mean,sd "${@:2}" | sed -n '2s/[0-9][-0-9.e]*/0/gp'
    }
    [[ $(summary 1) == 0,0,NA,NA && $(summary 1 -t mean) == 0,0,NA,NA ]]
    [[ $(summary 2) == 0,0,0,NA && $(summary 2 --split) == 0,0,0,NA,0,NA ]]
    [[ $(summary 2.5) == 0,0,0,0 ]]
    bdasample --seed 1 -v y=1,2,4 'y ~ cauchy(m, 1); m ~ normal(0, 9)' | bdapredict | bdascore >out
    [[ $(cut -d, -f1 out | xargs) == 'score crps coverage width' ]]
}

@test "a function or a named loss that works in one tool works in the others" {
    # This is a standard normal cut at 1, whose mean is -dnorm(1) / pnorm(1).
    bdasample --seed 1 -n 4000 'm ~ flat T[, 1]; target += normal_lpdf(m, 0, 1)' >fit.draws
    near "$(of mean m <fit.draws)" -0.2876 0.03
    # A skew normal of shape 3 has the mean 3 / sqrt(10) * sqrt(2 / pi).
    near "$(bdasample --seed 1 -n 4000 'm ~ normal(0, 1); target += normal_lcdf(3 * m, 0, 1)' | of mean m)" 0.7569 0.02
    near "$(bdadecide --given 'theta ~ gamma(3, 1)' -l 'zero_one(0.01)' | cell theta estimate)" 2 0.001
    for pair in 'quantile(0.5):abs(a - theta) / 2' 'weighted(exp(normal_lpdf(theta, 0, 1))):exp(-theta^2 / 2) / sqrt(2 * pi) * (a - theta)^2'; do
        near "$(bdarisk binomial -n 10 -e mle --at 0.3 -l "${pair%:*}" | cell mle risk)" \
            "$(bdarisk binomial -n 10 -e mle --at 0.3 -l "${pair#*:}" | cell mle risk)" 1e-9
    done
}
