#!/usr/bin/env bats
# R's spellings, and the terms, families and priors that go beyond a multilevel regression.

load helpers

FLAT='b ~ flat; Intercept ~ flat; sigma ~ jeffreys'

mode_of() {
    bdafit -m map "$@" | grep -v '^#' | sed 1d
}

# alike MODEL MODEL [ARGUMENT...] expects the same mode, under whatever names.
alike() {
    mode_of "$1" "${@:3}" d.csv >first
    same first <(mode_of "$2" "${@:3}" d.csv)
}

# The residual sum of squares of a least-squares fit.
squares() {
    bdafit -m map "$1; $FLAT" "$2" | bdapredict -t mean | grep -v '^#' | sed -n 2p | cut -d, -f3- | tr , '\n' |
        paste -d, - <(sed 1d "$2") | awk -F, '{ sum += ($1 - $2)^2 } END { print sum }'
}

@test "R's spellings mean what the plain ones do" {
    simulate y,x,k,g,b 'for (i = 0; i < 40; i++) print z(), u(), i % 5, "g" i % 4, (u() < 0.5)'
    alike 'y ~ as.factor(k)' 'y ~ factor(k)'
    alike 'y ~ 1 | g' 'y ~ (1 | g)'
    alike 'y ~ pmin(x, 0.5) + I(k %% 2)' 'y ~ min(x, 0.5) + I(k - 2 * floor(k / 2))'
    alike 'y ~ I(k %in% c(1, 3))' 'y ~ I(k == 1 | k == 3)'
    alike 'y ~ poly(x, 2, raw = T)' 'y ~ poly(x, 2, raw = TRUE)'
    alike 'Surv(x, b) ~ k' 'x | cens(1 - b) ~ k' -f weibull
    mode_of -f binomial 'b ~ x' d.csv >first
    same first <(mode_of -f bernoulli 'b ~ x' d.csv)
    bdasample -n 50 'y ~ relevel(g, "g2")' d.csv | grep '^\.chain' | grep 'g0.*g1.*g3'
}

@test "a B-spline without inner knots is a cubic, and a natural one with none a line" {
    simulate y,x 'for (i = 0; i < 30; i++) { x = u(); print sin(6 * x) + z() / 5, x }'
    near "$(squares 'y ~ bs(x, 3)' d.csv)" "$(squares 'y ~ poly(x, 3)' d.csv)" 1e-4
    near "$(squares 'y ~ ns(x, 1)' d.csv)" "$(squares 'y ~ x' d.csv)" 1e-4
}

@test "a date has its parts" {
    rows 'y,d/1,2024-02-29T13:05:00/2,2023-12-31T00:00:00' >d.csv
    for part in year=2024 month=2 day=29 yday=60 weekday=4 hour=13; do
        bdasample -n 50 "y ~ 0 + offset(${part%=*}(d)); sigma ~ exponential(0.001)" d.csv 2>/dev/null |
            bdapredict -t mean 2>/dev/null | grep -v '^#' | sed -n 2p | cut -d, -f3 | grep -x "${part#*=}"
    done
}

@test "a known name that is lacking says what to use" {
    rows y,x/1,2/3,5/4,4 >d.csv
    refuses 1 'use te(x, z)' bdasample 'y ~ t2(x, x)' d.csv
    refuses 2 'use hurdle_gamma' bdasample -f tweedie 'y ~ x' d.csv
    refuses 2 'use --draws' bdasample --iter 5 'y ~ x' d.csv
}

@test "mi() undoes the bias of a predictor that is missing by the response" {
    simulate y,x 'for (i = 0; i < 1500; i++) { x = z(); y = x + z(); print y, (y > 0 ? "NA" : x) }'
    bdasample --seed 1 -n 300 'y ~ mi(x); x | mi() ~ 1' d.csv >fit.draws
    near "$(of mean 'b_y_mi(x)' <fit.draws)" 1 0.1
    near "$(bdasample -n 300 'y ~ x' d.csv | of mean b_x)" 0.55 0.1
}

@test "a missing value has its conditional distribution" {
    rows y,x,w/3,NA,NA/0,1,1/1,0,0 >d.csv
    fixed='b ~ constant(2); Intercept ~ constant(0); b_y_Intercept ~ constant(0); sigma ~ constant(1)'
    free='v ~ 1; b_v_Intercept ~ normal(0, 1); rescor ~ constant(0)'
    has_moments 'Ymi_x[1]' 1.2 "$(calc 'sqrt(1 / 5)')" -v v=1,2,3 "y ~ mi(x); x | mi() ~ 1; $free; $fixed" d.csv
    both="y ~ mi(x) + mi(w); x | mi() ~ 1; w | mi() ~ 1; $free; $fixed"
    bdasample --seed 1 -v v=1,2,3 "$both" d.csv | bdacalc 'both = Ymi_x[1] + Ymi_w[1]' >fit.draws
    near "$(of mean both <fit.draws)" "$(calc '4 / 3')" 0.04
    near "$(of sd both <fit.draws)" "$(calc 'sqrt(2 / 9)')" 0.03
}

@test "me() undoes attenuation, and leaves a related predictor without effect" {
    simulate y,x,w,s 'for (i = 0; i < 3000; i++) { x = z(); print 2 * x + z(), x + 0.6 * z(), x + z(), 0.6 }'
    bdasample --seed 1 -n 300 'y ~ me(x, s) + w' d.csv >fit.draws
    near "$(of mean 'b_me(x)' <fit.draws)" 2 0.15
    near "$(of mean b_w <fit.draws)" 0 0.1
}

@test "latent predictors go through prediction, LOO and the checks" {
    simulate y,x,k,s 'for (i = 0; i < 60; i++) { x = z(); print (x + z() > 0), (i % 6 ? x : "NA"), i % 4, 0.3 }'
    rows x,k,s/NA,1,0.3/1,3,0.3 >new.csv
    bdasample --seed 1 -n 300 -f bernoulli,gaussian 'y ~ mi(x) + mo(k); x | mi() ~ 1' d.csv >fit.draws
    [[ $(bdaloo fit.draws | cell fit.draws n) == 60 ]]
    near "$(bdaloo --kfold 3 fit.draws | cell fit.draws elpd_kfold)" "$(bdaloo fit.draws | cell fit.draws elpd_loo)" 6
    bdacheck fit.draws | grep mean
    bdapredict --new new.csv fit.draws | bdadiag
    bdasample --seed 1 -n 300 -f bernoulli 'y ~ me(x, s)' d.csv >fit.draws
    [[ $(bdaloo fit.draws | cell fit.draws n) == 50 ]]
    refuses 1 'needs a model for x' bdasample 'y ~ mi(x)' d.csv
    refuses 1 'among its own predictors' bdasample 'y | mi() ~ mi(x); x | mi() ~ mi(y)' d.csv
}

@test "independent responses of two families have the posteriors that they have apart" {
    simulate y,k,x 'for (i = 0; i < 60; i++) { x = z(); print x + z(), int(3 * u() * exp(x / 2)), x }'
    priors='b ~ normal(0, 1); Intercept ~ normal(0, 3)'
    bdasample --seed 2 -f poisson "k ~ x; $priors" d.csv >apart.draws
    has_moments b_k_x "$(of mean b_x <apart.draws)" "$(of sd b_x <apart.draws)" \
        -f gaussian,poisson "y ~ x; k ~ x; $priors" d.csv
    bdasample -n 50 'mvbind(y, k) ~ x; rescor ~ constant(0)' d.csv | grep '^\.chain' >names
    fails grep rescor names
    refuses 2 'one for each' bdasample -f gaussian,poisson 'y ~ x' d.csv
}

@test "a prior with a parameter, and a further term, are those of the model written out" {
    simulate y,x,w 'for (i = 0; i < 12; i++) { x = z(); w = z(); print x + z(), x, w }'
    rest='tau ~ gamma(3, 4); sigma ~ exponential(1); target += normal_lpdf(b_x - b_w, 0, 0.5)'
    bdasample --seed 2 -n 4000 "y ~ normal(b_x * x + b_w * w, sigma); (b_x, b_w) ~ laplace(0, tau); $rest" d.csv >out
    for name in tau b_w; do
        has_moments $name "$(of mean $name <out)" "$(of sd $name <out)" "y ~ 0 + x + w; b ~ laplace(0, tau); $rest" d.csv
    done
    refuses 1 'depends on itself' bdasample 'y ~ x; b ~ normal(0, a); a ~ gamma(2, c); c ~ gamma(2, a)' d.csv
}

@test "a formula in a written-out model is the regression that it spells" {
    terms='Days + (Days | Subject); b ~ normal(0, 5); sd ~ normal(0, 20); sigma ~ exponential(0.02); cor ~ lkj(3)'
    bdasample --seed 2 -n 4000 "Reaction ~ $terms; Intercept ~ normal(250, 10)" "$DATA/sleep.csv" >out
    for names in b_Intercept=b_m_Intercept cor_Subject__Intercept__Days=cor_Subject__m_Intercept__m_Days; do
        has_moments "${names#*=}" "$(of mean "${names%=*}" <out)" "$(of sd "${names%=*}" <out)" \
            "Reaction ~ normal(m, sigma); m ~ $terms; m_Intercept ~ normal(250, 10)" "$DATA/sleep.csv"
    done
    rows Days,Subject/20,new >new.csv
    near "$(bdapredict --new new.csv fit.draws | of mean 'y_rep[1]')" \
        "$(bdapredict --new new.csv out | of mean 'y_rep[1]')" 12
    written='Reaction ~ normal(m, 30); m_Intercept ~ normal(0, 300)'
    refuses 1 'b_m_Days has no prior' bdasample "$written; m ~ Days" "$DATA/sleep.csv"
    refuses 1 'none of the formulas' bdasample "$written; m ~ 1; sd ~ exponential(1)" "$DATA/sleep.csv"
}

@test "pooled fits have the mean and the whole variance of Rubin's rules, and still predict" {
    for k in 1 2 3; do
        bdasample --seed $k -v y=$k,$k,$k,$k 'y ~ 1; Intercept ~ flat; sigma ~ constant(1)' -E >$k.draws
    done
    bdadraws --pool 1.draws 2.draws 3.draws >fit.draws
    bdadiag --check fit.draws
    near "$(of mean b_Intercept <fit.draws)" 2 0.02
    near "$(of sd b_Intercept <fit.draws)" "$(calc 'sqrt(1 / 4 + 2 / 3)')" 0.02
    near "$(bdadraws --thin 3 fit.draws | of mean b_Intercept)" 2 0.06
    near "$(bdapredict fit.draws | of sd 'y_rep[1]')" "$(calc 'sqrt(5 / 4 + 2 / 3)')" 0.04
    refuses 1 'pooled' bdaloo fit.draws
    bdadraws --thin 2 2.draws >half.draws
    refuses 1 'differ in their chains or draws' bdadraws --pool 1.draws half.draws
}

@test "a quantile's sd is that of the sample quantile, when the errors are not Laplace" {
    simulate y 'for (i = 0; i < 4000; i++) print z()'
    bdasample --seed 1 -n 500 -f asym_laplace 'y ~ 1; quantile ~ constant(0.9)' d.csv >fit.draws
    near "$(of mean b_Intercept <fit.draws)" 1.2816 0.08
    near "$(of sd b_Intercept <fit.draws)" "$(calc 'sqrt(0.09 / 4000) / 0.1755')" 0.005
}

@test "cox finds the log hazard ratio under a hazard that rises and falls" {
    simulate t,x,e 'for (i = 0; i < 1500; i++) { x = i % 2; t = (u()^-exp(-x) - 1)^(1 / 3); print (t < 3 ? t : 3), x, (t < 3) }'
    near "$(bdasample --seed 1 -n 300 -f cox 'Surv(t, e) ~ x' d.csv | of mean b_x)" 1 0.12
}

@test "angles that gather about pi have their direction and their slope" {
    simulate y,x 'for (i = 0; i < 200; i++) { x = z(); y = 3.1 + x / 10 + z() / 4; print atan2(sin(y), cos(y)), x }'
    bdasample --seed 1 -f von_mises 'y ~ x' d.csv >fit.draws
    near "$(of mean b_Intercept <fit.draws)" 3.1 0.04
    near "$(of mean b_x <fit.draws)" 0.1 0.04
}

@test "a cyclic spline joins its ends, and a surface finds what no sum of curves can" {
    simulate y,m,a,b 'for (i = 0; i < 300; i++) { m = i % 12 + 1; a = u(); b = u()
        print sin(m * 0.5236) + sin(6 * a) * sin(5 * b) + z() / 5, m, a, b }'
    for surface in 's(a, b)' 'te(a, b)' 'gp(a, b)'; do
        bdasample --seed 1 -n 200 "y ~ s(m, bs = \"cc\") + $surface" d.csv >fit.draws
        near "$(of mean sigma <fit.draws)" 0.2 0.03
    done
    rows m,a,b/0.5,0.5,0.5/12.5,0.5,0.5 >new.csv
    bdapredict -t mean --new new.csv fit.draws >means
    near "$(of mean 'mu[1]' <means)" "$(of mean 'mu[2]' <means)" 1e-6
}

@test "a fit keeps its map and its relations" {
    simulate y,g 'for (i = 0; i < 40; i++) print z() + i % 4, "a" i % 4'
    rows from,to/a0,a1/a1,a2/a2,a3/a3,a4 >edges.csv
    rows a0,a1,a2,a3/1,0.5,0,0/0.5,1,0,0/0,0,1,0/0,0,0,1 >relations.csv
    bdasample -n 200 'y ~ car("edges.csv", gr = g, type = "icar")' d.csv >map.draws
    bdasample -n 200 'y ~ (1 | gr(g, cov = "relations.csv"))' d.csv >related.draws
    rm edges.csv relations.csv
    near "$(bdacalc 'total = sum(rcar)' map.draws | of sd total)" 0 1e-6
    near "$(bdapredict -t mean -v g=a4 map.draws | of mean 'mu[1]')" 3 0.7
    bdaloo related.draws
}

@test "a hundred thresholds do not inflate a slope, and a series under large counts converges" {
    simulate y,x 'for (i = 0; i < 600; i++) { x = z(); p = u(); print int(100 / (1 + exp(-x) * (1 - p) / p)), x }'
    bdasample --seed 1 --thin 1 -f cumulative 'y ~ x' d.csv >fit.draws
    bdadiag --check fit.draws >summary.csv
    likeliest=$(bdafit -m map -f cumulative 'y ~ x; b ~ flat; Intercept ~ flat' d.csv | of mean b_x)
    near "$(cell b_x mean <summary.csv)" "$likeliest" 0.025
    simulate y,t 'for (i = 0; i < 50; i++) print int(exp(11 + (level += z() / 4) + z() / 4)), i'
    bdasample --seed 1 -f negbinomial 'y ~ rw(t)' d.csv | bdadiag --check
}
