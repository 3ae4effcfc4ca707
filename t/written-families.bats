#!/usr/bin/env bats
# Written-out likelihoods that only a family can compute, ordered vectors, and functions of vectors.

load helpers

@test "extra zeros, censoring and weights have their conjugate posteriors" {
    has_moments hu 0.428571 0.174964 -v y=0,0,3,1,2 \
        'y ~ hurdle_poisson(m, hu); m ~ gamma(2, 1); hu ~ flat'
    has_moments rate 0.571429 0.285714 -v y=1,2,3 -v c=0,1,0 \
        'y | cens(c) ~ exponential(rate); rate ~ gamma(2, 1)'
    has_moments rate 2.2 0.663325 -v y=1,4,0 -v w=1,2,1 \
        'y | weights(w) ~ poisson(rate); rate ~ gamma(2, 1)'
    has_moments 'p[2]' 0.5 0.150756 -v y=a,b,c -v w=1,4,2 \
        'y | weights(w) ~ categorical(p); p[1:3] ~ dirichlet(1)'
}

@test "they predict new rows as their formulas do" {
    local priors='(b_Intercept, b_x) ~ normal(0, 1); zi ~ beta(2, 2)'
    rows 'x,y/0,0/1,3/2,0/3,7/1,2' >d.csv
    rows 'x/-1/4' >new.csv
    bdasample -f zero_inflated_poisson "y ~ x; $priors" d.csv >formula.draws
    bdasample "y ~ zero_inflated_poisson(exp(b_Intercept + b_x * x), zi); $priors" d.csv >written.draws
    { grep '^#' written.draws | grep -v '^# end' && grep -v '^#' formula.draws && grep '^# end' written.draws; } >mixed.draws
    bdapredict -t mean --summary --new new.csv formula.draws >expected
    same expected <(bdapredict -t mean --summary --new new.csv mixed.draws)
}

@test "an ordered vector has the order statistics of its distribution" {
    local model='y ~ normal(c[1], 1e6); c[1:2] ~ ordered'
    has_moments 'c[2]' 0.56419 0.825645 -v y=0 "$model(normal(0, 1))"
    has_moments 'c[2]' 0.56419 0.825645 -v y=0 --prior-only "$model(normal(0, 1))"
    has_moments 'c[1]' 0.333333 0.235702 -v y=0 "$model(beta(1, 1))"
    # The first of exponentials with rates 1 and 3, given that it is the less, has rate 4.
    has_moments 'c[1]' 0.25 0.25 -v y=0 "$model(exponential([1, 3]))"
    has_moments 'c[1]' 0.25 0.25 -v y=0 --prior-only "$model(exponential([1, 3]))"
    refuses 1 'fall out of order' bdasample -v y=0 --prior-only "$model(normal([50, 0], 1))"
    refuses 1 'would depend on a parameter' bdasample -v y=0 "$model(normal([0, a], 1)); a ~ normal(0, 1)"
}

@test "what they cannot take is refused with its cause" {
    local values=(-v 'y=1,0,3,2' -v 'w=1,2,1,1') m='m ~ gamma(1, 1)'
    refuses 1 'hu' bdasample "${values[@]}" "y ~ hurdle_poisson(m, 1.2); $m"
    refuses 1 "did you mean 'hurdle_poisson'" bdasample "${values[@]}" "y ~ hurdle_poison(m, 0.2); $m"
    refuses 1 'cauchy is none' bdasample "${values[@]}" "y | weights(w) ~ cauchy(m, 1); $m"
    refuses 1 'se() is for a formula' bdasample "${values[@]}" "y | se(w) ~ normal(m, 1); $m"
    refuses 1 'only one' bdasample "${values[@]}" "y | weights(w) ~ poisson(m); w ~ poisson(m); data w; $m"
    refuses 1 'cannot depend on a parameter' bdasample "${values[@]}" "y | weights(m) ~ poisson(m); $m"
    refuses 1 'call for 3 values here, not 2' bdasample "${values[@]}" \
        "y ~ ordered_logistic(m * w, c); c[1:2] ~ ordered(normal(0, 1)); $m"
    refuses 1 'no prior is conjugate' bdafit -m exact "${values[@]}" "y | weights(w) ~ poisson(m); $m"
}

@test "a summary of the data is a constant of the fit, and any other function of all rows predicts none" {
    rows 'x,y/0,0.1/1,1.2/2,1.9/5,5.3' >d.csv
    rows 'x/3' >new.csv
    bdasample 'y ~ normal(24 * x / quantile(x, 0.5) / var(x), s); s ~ exponential(1)' d.csv >fit.draws
    near "$(bdapredict -t mean --summary --new new.csv fit.draws | cell 1 mean)" 10.285714 1e-5
    bdasample 'y ~ normal(a * cumsum(x), 1); a ~ normal(0, 1)' d.csv >fit.draws
    bdapredict --summary fit.draws >/dev/null
    refuses 1 'combines all the rows' bdapredict --new new.csv fit.draws
}
