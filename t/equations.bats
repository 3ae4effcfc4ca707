#!/usr/bin/env bats
# Differential equations through the tools. The state halves in each unit of time, so that its start
# has a conjugate prior.

load helpers

DECAY='d(x) = -log(2) * x; y ~ normal(x, 1); a ~ normal(0, 1)'
ONE="time t; $DECAY; start(x) = a"

@test "rows may come in any order, share a time, or lack a value" {
    has_moments a 1.28 0.8 -v t=1,2,1,3 -v y=1,2,2,NA "$ONE"
    has_moments 'kept[2]' 0.32 0.2 -v t=1,2,1 -v y=1,2,2 "$ONE; kept[t] = x"
    has_moments 'kept[2]' 0 0.25 -v t=1,2,1 -v y=1,2,2 --prior-only "$ONE; kept[t] = x"
}

@test "each series has its own doses, and a row at a dose comes before it" {
    rows 'g,t,dose,y/p,1,2,1/q,2,4,3/q,1,4,0' >d.csv
    has_moments a 1.166667 0.408248 "time t by g; $DECAY; start(x) = 0; jump(x, 4 / dose - 1) = a * dose" \
        <(rows 'g,t,dose,y/p,1,2,9/p,2,2,1/q,1,4,3')
    has_moments a 0.571429 0.377964 "time t by g; $DECAY; start(x) = a * dose" d.csv
}

@test "predictions are for any times, and rows are left out one by one" {
    rows 't,y/0,2/1,1' >d.csv
    bdasample --seed 1 "$ONE" d.csv >fit.draws
    bdapredict -t mean --grid t=0.5,3 fit.draws >mean.draws
    near "$(of mean 'mu[1]' <mean.draws)" 0.785674 0.04
    near "$(of sd 'mu[2]' <mean.draws)" 0.083333 0.005
    near "$(bdaloo fit.draws | cell fit.draws elpd_loo)" -3.012884 0.05
    near "$(bdaloo --kfold 2 fit.draws | cell fit.draws elpd_kfold)" -3.012884 0.05
    near "$(bdaloo --future 1 --time t --start 1 fit.draws | cell fit.draws elpd_lfo)" -1.088941 0.02
}

@test "a lag of a state gives its increments, in forecasts too" {
    rows 't,y/1,1/2,2' >d.csv
    has_moments a 0.761905 0.872872 "${ONE/normal(x/normal(prev(x, a) - x}" d.csv
    near "$(bdapredict -t mean --grid t=3 fit.draws | of mean 'mu[1]')" 0.095238 0.01
}

@test "equations that cannot be solved as written are refused" {
    refused() { refuses 1 "$1" bdasample -v t=1,2 -v y=1,2 "${@:2}"; }
    refused 'd() needs an order' "${ONE#*;}"
    refused 'x has no start' "${ONE%;*}; b = a"
    refused 'u has no equation' "$ONE; start(u) = 1"
    refused 'more than one start' "$ONE; start(x) = 1"
    refused 'x is defined twice' "$ONE; d(x) = 1"
    refused 'one state and a time' "$ONE; jump(x) = 1"
    refused 'cannot depend on the time or on the states' "$ONE * x"
    refused 'the same all through a series, but changes at' -v w=1,2 "${ONE/log(2)/w}"
    refused 'cannot tell when this changes' "${ONE/log(2)/floor(t)}"
    refused 'as they are at that moment' "${ONE/log(2)/prev(x, 0)}"
    refused 'which is discrete' "${ONE/log(2)/z}; z ~ bernoulli(0.5)"
    refuses 1 'this is before that' bdasample -v t=-1,2 -v y=1,2 "$ONE"
    refuses 1 'these are dates' bdasample "$ONE" <(rows 't,y/2020-01-01,1')
}

@test "a jump at a fixed time leaves effects as they would be in the closed form" {
    simulate g,t,y 'for (g = 0; g < 4; g++) for (t = 1; t <= 10; t++) print g, t, 3 * exp(-0.22 * t) + z() / 2'
    local rest='r[g] ~ lognormal(-1.5, tau); tau ~ gamma(3, 10); j ~ normal(0, 1); s ~ gamma(4, 10)'
    bdasample --seed 1 "y ~ normal((3 + (t > 5) * j * exp(5 * r[g])) * exp(-r[g] * t), s); $rest" d.csv >closed.draws
    bdasample --seed 1 --thin 1 "time t by g; d(x) = -r[g] * x; start(x) = 3; jump(x, 5) = j
        y ~ normal(x, s); $rest" d.csv >solved.draws
    near "$(of mean tau <solved.draws)" "$(of mean tau <closed.draws)" 0.015
}
