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
