#!/usr/bin/env bats
# bdafit's methods exact, cavi and bootstrap.

load helpers

# fit ARGUMENT... leaves a summary and a stream, by the exact method unless METHOD says otherwise.
fit() {
    bdafit -m "${METHOD:-exact}" --seed 1 --summary "$@" >summary
    bdafit -m "${METHOD:-exact}" --seed 1 "$@" >stream
}

# is VARIABLE STATISTIC VALUE [WITHIN]
is() {
    near "$(cell "$1" "$2" <summary)" "$3" "${4:-1e-6}"
}

comment() {
    sed -n "s/^# $1: //p" stream
}

# The draws agree with the summary, to five standard errors.
draws_agree() {
    bdadiag -s mean,sd,mcse_mean,mcse_sd stream >drawn 2>/dev/null
    for variable; do
        for statistic in mean sd; do
            is "$variable" $statistic "$(cell "$variable" $statistic <drawn)" \
                "$(cell "$variable" mcse_$statistic <drawn | awk '{ print 5 * $1 }')"
        done
    done
}

# The evidence agrees with that of the grid, which sees only the model's density.
evidence_agrees() {
    fit "$@"
    near "$(comment log_evidence)" "$(bdafit -m grid -n 1 "$@" | sed -n 's/^# log_evidence: //p')" 1e-3
}

@test "a regression with flat priors gives the classical interval" {
    fit 'weight ~ group; b ~ flat; Intercept ~ flat; sigma ~ jeffreys' "$DATA/plants.csv"
    is 'b_group[trt1]' q95 0.1038455
    is sigma mode 0.6121417
    draws_agree b_Intercept sigma
}

@test "its ELBO is just below the evidence, which the correction restores" {
    set -- 'Reaction ~ Days + (1 | Subject); b ~ normal(0, 20); Intercept ~ normal(300, 50)
        sd ~ sqrt_inv_gamma(3, 3000); sigma ~ constant(30)' "$DATA/sleep.csv"
    fit "$@"
    mv summary truth
    evidence=$(comment log_evidence)
    METHOD=cavi fit "$@"
    near "$(comment elbo)" "$(awk "BEGIN { print $evidence - 0.1 }")" 0.1
    near "$(comment log_evidence)" "$evidence" 0.02
    is sd_Subject__Intercept sd "$(cell sd_Subject__Intercept sd <truth)" 0.3
}

@test "the bootstrap of a mean has Rubin's variance, and weights are repeats" {
    METHOD=bootstrap fit -v y=0,0,0,1 'y ~ 1'
    is b_Intercept mean 0.25 0.01
    is b_Intercept sd 0.193649 0.01
    METHOD=bootstrap fit -v y=0,1 -v w=3,1 -f bernoulli 'y | weights(w) ~ 1'
    is b_Intercept mean -1.5 0.07
    is b_Intercept sd 1.428240 0.08
}

@test "the bootstrap does not trust the family's variance" {
    METHOD=bootstrap fit -n 1000 -f poisson 'y ~ treatment' "$DATA/roaches.csv"
    is b_treatment sd 0.24 0.03
    refuses 1 'share effects' bdafit -m bootstrap 'Reaction ~ (1 | Subject)' "$DATA/sleep.csv"
}
