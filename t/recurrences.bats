#!/usr/bin/env bats
# Recurrences over series: time, prev() and convolve(). Each model is conjugate in its one parameter.

load helpers

AR='time t; y ~ normal(mu + 0.5 * prev(y, 0), 1); mu ~ normal(0, 1)'
MA='time t; data y; m = mu + 0.5 * prev(y - m, 0); y ~ normal(m, 1); mu ~ normal(0, 1)'

# predicts ROW MEAN SD ARGUMENT... expects those of a row from bdapredict.
predicts() {
    bdapredict "${@:4}" >predicted.draws
    near "$(of mean "y_rep[$1]" <predicted.draws)" "$2" 0.08
    near "$(of sd "y_rep[$1]" <predicted.draws)" "$3" 0.06
}

@test "a lag follows time within its series, whatever the order of the rows" {
    local prior='phi ~ normal(0, 1)'
    has_moments phi 1.333333 0.408248 -v t=3,1,2 -v y=3,1,2 "time t; y ~ normal(phi * prev(y, 0), 1); $prior"
    has_moments phi 0.5 0.707107 -v t=3,1,2 -v y=1,1,2 "time t; y ~ normal(phi * prev(y, 0, 2), 1); $prior"
    rows 'g,t,y/b,2020-02-01,1/a,2020-01-01,1/b,2020-01-01,2/a,2020-02-01,3' >d.csv
    has_moments phi 1 0.353553 "time t by g; y ~ normal(phi * prev(y, 1), 1); $prior" d.csv
}

@test "a quantity may use its own past" {
    local rest='y ~ poisson(n); n0 ~ gamma(2, 1)' data=(-v 't=1,2,3' -v 'y=1,2,3')
    has_moments mu 1.222222 0.596285 "${data[@]}" "$MA"
    has_moments n0 0.727273 0.25713 "${data[@]}" "time t; n = convolve(n, [1, 1], n0); $rest"
    has_moments n0 0.533333 0.188562 "${data[@]}" "time t; n = sqrt(4 * prev(n, n0)^2); $rest"
    has_moments n0 1.142857 0.404061 "${data[@]}" \
        "time t; n = prev(n, n0) + prev(k, 0); k = prev(n, n0); $rest"
}

@test "forecasts go on from the fit, and feed their own draws back" {
    rows 't,y/1,1/2,2/3,3' >d.csv
    rows 't/5/4' >new.csv
    bdasample --seed 1 "$AR" d.csv >ar.draws
    predicts 2 2.625 1.118034 --new new.csv ar.draws
    predicts 1 2.4375 1.346291 --new new.csv ar.draws
    bdasample --seed 1 "$MA" d.csv >ma.draws
    predicts 2 1.888889 1.067187 --new new.csv ma.draws
    predicts 1 1.222222 1.267105 --new new.csv ma.draws
}

@test "a replication starts afresh, while the mean of a fitted row is a step ahead" {
    rows 't,y/1,1/2,2/3,3' >d.csv
    bdasample --seed 1 "$AR" d.csv >ar.draws
    predicts 2 1.6875 1.346291 ar.draws
    near "$(bdapredict -t mean ar.draws | of mean 'mu[3]')" 2.125 0.04
}

@test "a named quantity keeps a recurrence in the draws, of the prior too" {
    local model='time t; m = a * prev(y, 0); kept[t] = m; y ~ normal(m, 1); a ~ normal(0, 1)'
    has_moments 'kept[3]' 2.666667 0.816497 -v t=2,1,3 -v y=2,1,3 "$model"
    has_moments 'kept[3]' 0 2 -v t=2,1,3 -v y=2,1,3 --prior-only "$model"
}

@test "a latent state is forecast with new steps" {
    rows 't,y/1,1/2,3' >d.csv
    rows 't/3' >new.csv
    bdasample --seed 1 'time t; x = prev(x, 0) + z[t]; z[t] ~ normal(0, 1); y ~ normal(x, 1)' d.csv >fit.draws
    predicts 1 2 1.612452 --new new.csv fit.draws
}

@test "the future, or a whole series, can be left out" {
    rows 't,y/1,1/2,2/3,3' >d.csv
    bdasample --seed 1 "$AR" d.csv >ar.draws
    near "$(bdaloo --future 1 --time t --start 2 ar.draws | cell ar.draws elpd_lfo)" -1.573196 0.03
    refuses 1 'only from its end' bdaloo --kfold 3 ar.draws
    rows 'g,t,y/a,1,1/a,2,2/b,1,1/b,2,2' >two.csv
    bdasample --seed 1 "${AR/time t/time t by g}" two.csv >two.draws
    near "$(bdaloo --group g two.draws | cell two.draws elpd_logo)" -4.519913 0.05
}

@test "a broken series is refused with its cause" {
    refuses 1 'needs an order' bdasample -v y=1,2 "${AR#*;}"
    refuses 1 'has this time already' bdasample -v t=1,1 -v y=1,2 "$AR"
    refuses 1 'would break its series' bdasample -v t=1,2,3 -v y=1,NA,2 "$AR"
    refuses 1 'one order of time' bdasample -v t=1,2 -v y=1,2 "time t; $AR"
    refuses 1 'cannot stand beside a formula' bdasample -v t=1,2 -v y=1,2 'time t; y ~ t'
    refuses 1 'to look back, a prior must' bdasample -v t=1,2 -v y=1,2 \
        'time t; x[t] ~ gamma(prev(y, 1), 1); y ~ normal(x[t], 1); data y'
    refuses 1 'at most 1000' bdasample -v t=1,2 -v y=1,2 'time t; y ~ normal(convolve(t, w, 0), 1); w[1:1001] ~ normal(0, 1)'
    rows 't,y/1,1/2,2/3,3' >d.csv
    refuses 1 'cannot combine all the rows' bdasample \
        'time t; x = prev(sum(x), 0) + a; y ~ normal(x, 1); a ~ normal(0, 1)' d.csv
    bdasample "$AR" d.csv >ar.draws
    refuses 1 'add the rows between' bdapredict --new <(rows 't/6') ar.draws
    refuses 1 'must go on from the end' bdapredict --new <(rows 't/2/3') ar.draws
    bdasample 'time t; log(y) ~ normal(a * prev(y, 0), 1); a ~ normal(0, 1)' d.csv >log.draws
    refuses 1 'cannot be simulated forward' bdapredict log.draws
}

@test "a prior may look back, and linear states are integrated out however they are spelt" {
    rows 't,y/1,1/2,3' >d.csv
    local rest='y ~ normal(x, 1); m ~ normal(0, 1)'
    has_moments m 0.625 0.790569 "time t; x[t] ~ normal(prev(x[t], m), 1); $rest" d.csv
    near "$(of mean 'x[2]' <fit.draws)" 2.125 0.06
    predicts 1 2.125 1.620185 --grid t=3 fit.draws
    has_moments m 0.625 0.790569 "time t; x = prev(x, m) - z[t] / 2; z[t] ~ normal(0, 2); $rest" d.csv
    near "$(of mean 'z[2]' <fit.draws)" -1.75 0.12
    has_moments 'x[2]' 0 1.732051 --prior-only "time t; x[t] ~ normal(prev(x, m), 1); $rest" d.csv
}

@test "states keep their digits where the steps are tiny beside the level" {
    rows 't,y/1,100000001/2,100000003' >d.csv
    has_moments gap 0.625 0.790569 'time t; x[t] ~ normal(prev(x, m), 1); y ~ normal(x, 1)
        m ~ normal(1e8, 1); gap = m - 1e8' d.csv
}
