#!/usr/bin/env bats
# Default priors give way to the data, and do not depend on a predictor's origin or units.

load helpers

fit() {
    bdasample --seed 1 "$@" d.csv | tee fit.draws
}

skewed() { # ROWS
    simulate y,x "for (i = 0; i < $1; i++) { x = exp(2.5 * z()); print u() < 1 / (1 + exp(2 - 2 * x)), x }"
}

# agrees VARIABLE ARGUMENT... expects the default's median within 0.6 sd of that under wide priors.
agrees() {
    local variable=$1 wide
    shift
    wide=$(fit "$@" -p 'b ~ normal(0, 1000)' -p 'b_Intercept ~ normal(0, 1000)')
    near "$(fit "$@" | of median "$variable")" "$(of median "$variable" <<<"$wide")" \
        "$(of sd "$variable" <<<"$wide" | awk '{ print 0.6 * $1 }')"
}

@test "a skewed predictor, a steep effect and heavy censoring have the likelihood's answers" {
    skewed 300
    agrees b_x -f bernoulli 'y ~ x'
    simulate y,x 'for (i = 0; i < 400; i++) { x = z(); print u() < 1 / (1 + exp(-10 * x)), x }'
    agrees b_x -f bernoulli 'y ~ x'
    simulate y,x 'for (i = 0; i < 60; i++) { x = exp(2.5 * z()); print exp(3 - x) + z(), x }'
    agrees b_x --link log 'y ~ x'
    simulate y,c 'for (i = 0; i < 1000; i++) { y = exp(6 + 2 * z()); print (y > 10 ? "10,1" : y ",0") }'
    near "$(fit -f lognormal 'y | cens(c) ~ 1' | of median b_Intercept)" 6 1.2
    # Only one group has events, so the slope has only a lower bound, which the prior must not cap.
    simulate y,c,x 'for (i = 0; i < 200; i++) { x = i % 3 - 1; y = 3 + 2 * x + z(); print (y > 0 ? "0,1" : y ",0"), x }'
    near "$(fit 'y | cens(c) ~ x' | of q95 b_x)" 8 6
}

@test "widened priors are recorded, and give the same fit when they are stated" {
    skewed 100
    want=$(fit -f bernoulli 'y ~ x' | of median b_x)
    grep -q '^# default-prior: b_x ~ student_t(1, ' fit.draws
    priors=$(sed -n 's/^# default-prior: //p' fit.draws)
    near "$(fit -f bernoulli "y ~ x; $priors" | of median b_x)" "$want" 0.05
}

@test "a prior that was given is never widened" {
    skewed 100
    near "$(fit -f bernoulli 'y ~ x; b ~ normal(0, 0.001)' | of sd b_x)" 0.0009 0.0002
}

@test "separation and a level ridge are still regularised" {
    rows 'y,x/0,1/0,2/0,3/0,4/1,5/1,6/1,7/1,8' >d.csv
    near "$(fit -f bernoulli 'y ~ x' | of q95 b_x)" 6 5
    bdadiag --check fit.draws >/dev/null
    # An exponential tail is the limit of normals whose mean goes to minus infinity.
    simulate y 'for (i = 1; i <= 100; i++) print 1.5 - log(1 - (i - 0.5) / 100) / 2'
    near "$(fit 'y | trunc(lb = 1.5) ~ 1' | of q5 b_Intercept)" -5 5
}

@test "shifting and rescaling a predictor changes no prediction" {
    simulate y,x,t,g,w 'for (g = 0; g < 8; g++) { a = z(); b = z()
        for (x = 0; x < 5; x++) print 3 * a + (1 + b) * x + z(), x, 2000 + 10 * x, g, z() }'
    for terms in 'w + @ + (@ | g)' '@ * w + (1 | g)' 'w + @ + I(@^2) + (1 | g)'; do
        fit "y ~ ${terms//@/x}" | bdapredict -t mean -v x=7 -v g=3 -v w=2 --summary >near.csv
        fit "y ~ ${terms//@/t}" | bdapredict -t mean -v t=2070 -v g=3 -v w=2 --summary >far.csv
        sd=$(cell 1 sd <near.csv)
        within=$(awk -v sd="$sd" 'BEGIN { print sd / 8 }')
        near "$(cell 1 mean <far.csv)" "$(cell 1 mean <near.csv)" "$within"
        near "$(cell 1 sd <far.csv)" "$sd" "$within"
    done
}

@test "a group's intercept is still that at zero" {
    simulate y,t,g 'for (g = 0; g < 20; g++) { b = z(); for (x = -2; x < 3; x++) print b * x + z() / 10, 1000 + x, g }'
    fit 'y ~ t + (t | g); ratio = sd_g__Intercept / sd_g__t' >/dev/null
    near "$(of median ratio <fit.draws)" 1000 1
    near "$(of median cor_g__Intercept__t <fit.draws)" -1 1e-4
}

@test "weights from centred priors to plain ones give the plain posterior" {
    cp "$DATA/sleep.csv" d.csv
    model=(-n 4000 'Reaction ~ Days + (Days | Subject)')
    plain=(-p 'sd ~ exponential(0.05)' -p 'cor ~ lkj(2)')
    fit "${model[@]}" | bdasens "${plain[@]}" >revised.csv 2>notes
    grep -q reweighted notes
    fit "${model[@]}" "${plain[@]}" >/dev/null
    near "$(cell sd_Subject__Intercept new_mean <revised.csv)" "$(of mean sd_Subject__Intercept <fit.draws)" 0.3
    near "$(cell cor_Subject__Intercept__Days new_mean <revised.csv)" "$(of mean cor_Subject__Intercept__Days <fit.draws)" 0.015
}

@test "a spline grows until it leaves no pattern, unless its size is given" {
    simulate y,x 'for (i = 0; i < 240; i++) print sin(6.2832 * i / 20) + 0.3 * z(), i'
    near "$(fit -n 200 --thin 1 'y ~ s(x)' 2>/dev/null | of median sigma)" 0.3 0.04
    near "$(bdapredict -t mean -v x=105 --summary fit.draws 2>/dev/null | cell 1 mean)" 1 0.3
    near "$(fit -n 200 --thin 1 'y ~ s(x, k = 10)' 2>/dev/null | of median sigma)" 0.76 0.08
}

@test "Jeffreys's prior is the joint one" {
    # Each group's rate is then gamma(sum + 1/2, rows), and each chance beta(k + 1/2, n - k + 1/2).
    rows 'y,g/1,a/0,a/3,b/4,b' >d.csv
    # shellcheck disable=SC2016 # the back quotes are the model's
    fit -f poisson 'y ~ g; b ~ jeffreys; a = exp(b_Intercept); r = exp(b_Intercept + `b_g[b]`)' >/dev/null
    near "$(of mean a <fit.draws)" 0.75 0.04
    near "$(of mean r <fit.draws)" 3.75 0.09
    for link in logit:inv_logit probit:Phi; do
        fit -f binomial --link "${link%:*}" "y | trials(4) ~ g; b ~ jeffreys; p = ${link#*:}(b_Intercept)" >/dev/null
        near "$(of mean p <fit.draws)" 0.16667 0.008
    done
    refuses 1 'beside group effects' bdasample -f poisson 'y ~ (1 | g); Intercept ~ jeffreys' d.csv
}

@test "default intervals cover a fixed truth in a skewed design" {
    for seed in {1..40}; do
        STATE=$((seed * 7654321)) skewed 60
        bdasample --seed 1 -c 1 -n 400 --thin 1 -f bernoulli 'y ~ x' d.csv 2>/dev/null |
            bdadiag -s q5,q95 -V b_x 2>/dev/null
    done >intervals
    near "$(awk -F, '$1 == "b_x" { n += $2 < 2 && 2 < $3 } END { print n / 40 }' intervals)" 0.9 0.125
}
