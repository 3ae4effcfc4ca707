#!/usr/bin/env bats

load helpers

# normal Y SIGMA PRIOR_SD fits one normal observation, whose mean has a normal prior about 0.
normal() {
    bdafit --seed 1 -v "y=$1" "y ~ normal(mu, $2); mu ~ normal(0, $3)"
}

binomial() {
    bdafit --seed 1 -n 20000 -v y=2 -v n=10 "y ~ binomial(n, p); $1"
}

# slope SHIFT STRETCH is the sensitivity of a normal whose mean and log sd move at these rates, in
# sds, with the log of the power. It is cut at 5 sds.
slope() {
    awk -v shift="$1" -v stretch="$2" 'BEGIN {
        h = 0.001
        for (sign = -1; sign <= 1; sign += 2) {
            cdf = top = bottom = 0
            for (z = -5; z < 5; z += h) {
                density = exp(-z * z / 2) / sqrt(8 * atan2(1, 1))
                cdf += h * density
                top += (density * (sign * shift + stretch * z))^2 / cdf
                bottom += cdf
            }
            if (top / bottom > most) most = top / bottom
        }
        print sqrt(most * log(2) / 8) }'
}

@test "power-scaling a normal prior and likelihood moves the posterior as the closed form does" {
    # The precisions are 1/4 and 1, so the posterior has the mean 2.4 and the variance 0.8. Its
    # draws are replaced by a weighted grid, which leaves no Monte Carlo error.
    normal 3 1 2 | grep '^# ' | grep -v '^# end' >grid
    awk 'BEGIN { print ".chain,.iteration,.log_weight,mu"
        for (i = 0; i <= 1000; i++) print "1," i + 1 "," (-(i / 100 - 5)^2 / 2) "," 2.4 + sqrt(0.8) * (i / 100 - 5)
        print "# end: 1001 draws" }' >>grid
    bdasens grid >out
    near "$(cell mu prior <out)" "$(slope 0.5367 0.1)" 0.0002
    near "$(cell mu likelihood <out)" "$(slope 0.5367 0.4)" 0.0002
}

@test "the diagnoses are conflict, weak likelihood and none" {
    [[ $(normal 5 1 1 | bdasens | cell mu diagnosis) == conflict ]]
    [[ $(normal 0 10 1 | bdasens | cell mu diagnosis) == 'weak likelihood' ]]
    normal 0 1 10 >wide
    [[ $(bdasens --check wide | cell mu diagnosis) == none ]]
    refuses 3 sensitive bdasens --check --threshold 0.0001 wide
}

@test "the statement that matters is named, and a flat one moves nothing" {
    bdasample --seed 1 'weight ~ group; b ~ normal(0, 0.2); Intercept ~ flat' "$DATA/plants.csv" >fit
    bdasens -j 1 fit >one
    bdasens -j 3 fit | cmp - one
    grep -q '^b_group\[trt2\],.*,conflict,"b ~ normal(0, 0.2)"$' one
    near "$(bdasens --each fit | grep -e ^variable -e 'flat$' | cell sigma prior)" 0 1e-9
}

@test "effects are shown on request, derived variables always, and scale changes nothing" {
    bdasample --seed 1 -n 200 'Reaction ~ Days + (1 | Subject)' "$DATA/sleep.csv" |
        bdacalc 'tiny = sigma * 1e-9' >fit
    bdasens fit >out
    [[ $(grep -c ^r_ out) == 0 && $(bdasens --all fit | grep -c ^r_) == 18 ]]
    near "$(cell tiny likelihood <out)" "$(cell sigma likelihood <out)" 1e-6
}

@test "reweighting gives the conjugate posterior, in a table and as a stream of the new model" {
    binomial 'p ~ beta(1, 1)' >fit
    bdasens -p 'p ~ beta(4, 4)' fit >out 2>said
    grep -q reweighted said
    near "$(cell p mean <out)" 0.25 0.003
    near "$(cell p new_mean <out)" 0.33333 0.004
    near "$(cell p new_sd <out)" 0.10815 0.003
    bdasens -p 'p ~ beta(4, 4)' --stream fit >new
    [[ $(grep -c -e 'beta(1, 1)' -e '^# log_evidence' -e '^# posterior' new) == 0 ]]
    near "$(bdadiag new | cell p mean)" 0.33333 0.004
    near "$(bdasens -p 'p ~ beta(2, 2)' new | cell p new_mean)" 0.28571 0.004
    near "$(bdasens new | cell p prior)" "$(binomial 'p ~ beta(4, 4)' | bdasens | cell p prior)" 0.01
}

@test "a formula's default prior is replaced, as in a new fit" {
    bdafit --seed 1 -n 20000 'weight ~ group' "$DATA/plants.csv" >fit
    for prior in 'b ~ normal(0, 0.4)' 'b_Intercept ~ normal(4.8, 0.3)' 'sigma ~ uniform(0.6, 2)'; do
        bdasens -p "$prior" fit >out 2>said
        grep -q reweighted said
        bdafit --summary -p "$prior" 'weight ~ group' "$DATA/plants.csv" >truth
        for name in b_Intercept 'b_group[trt2]' sigma; do
            near "$(cell "$name" new_mean <out)" "$(cell "$name" mean <truth)" 0.008
        done
    done
}

@test "a distant prior is refitted" {
    normal 0 1 1 >fit
    bdasens -p 'mu ~ normal(12, 1)' fit >out 2>said
    grep -q 'fitting again' said
    near "$(cell mu new_mean <out)" 6 0.06
    bdasens -p 'mu ~ normal(12, 1)' --stream fit >new
    near "$(bdasens -p 'mu ~ normal(11, 1)' new | cell mu new_mean)" 5.5 0.07
}

@test "a refit shows a model's definitions too" {
    bdasample --seed 1 -v y=0 'y ~ normal(mu, 1); mu ~ normal(0, 1); twice = 2 * mu' >fit
    near "$(bdasens -p 'mu ~ normal(12, 1)' fit | cell twice new_mean)" 12 0.12
}

@test "a prior that allows new values is refitted, though the weights would be equal" {
    near "$(binomial 'p ~ uniform(0, 0.25)' | bdasens -p 'p ~ uniform(0, 1)' | cell p new_mean)" 0.25 0.012
    bdasample --seed 1 'weight ~ 1; sigma ~ constant(3)' "$DATA/plants.csv" >fit
    near "$(bdasens -p 'sigma ~ exponential(1)' fit | cell b_Intercept new_sd)" 0.133 0.012
    bdasample --seed 1 'weight ~ 1' "$DATA/plants.csv" >fit
    near "$(bdasens -p 'sigma ~ constant(0.1)' fit | cell b_Intercept new_sd)" 0.01826 0.002
}

@test "what cannot be done is refused" {
    bdasample --seed 1 -n 100 'weight ~ group' "$DATA/plants.csv" >fit
    refuses 1 "did you mean 'sigma'" bdasens -p 'sigm ~ exponential(1)' fit
    refuses 2 'is the response' bdasens -p 'weight ~ normal(0, 1)' fit
    refuses 2 'no effect' bdasens --stream fit
    refuses 2 'no effect' bdasens --each -p 'b ~ flat' fit
    bdasample --seed 1 -n 10 'weight ~ group' "$DATA/plants.csv" >few
    refuses 1 'too few' bdasens few
    bdadraws --reweight sigma fit >altered
    refuses 1 altered bdasens altered
}
