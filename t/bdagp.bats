#!/usr/bin/env bats

load helpers

FIXED='lengthscale ~ constant(1); amplitude ~ constant(2); sigma ~ constant(1)'

comment() {
    sed -n "s/^# $1: //p"
}

mean_of() {
    bdadiag 2>/dev/null | cell "$1" mean
}

# wave N EXPRESSION prints x, spread evenly but irregularly over (0, 10), and y; e is noise.
wave() {
    awk -v n="$1" 'BEGIN { print "x,y"; pi = atan2(0, -1)
        for (i = 1; i <= n; i++) {
            x = 10 * (i * 0.6180339887 % 1); e = sqrt(12) * (i * i * 0.7548776662 % 1 - 0.5)
            printf "%.12g,%.12g\n", x, '"$2"' } }'
}

# With k = 4 exp(-1/2), the two rows have variances 5 and covariance k.
@test "two rows have the textbook evidence, LOO and joint predictions" {
    rows x,y/0,1/1,-1 >d.csv
    bdagp --seed 1 "y ~ 0 + x; $FIXED" d.csv >fit
    near "$(comment log_evidence <fit)" -3.701605 1e-6
    near "$(bdaloo --criterion evidence fit | cell fit log_evidence)" -3.701605 1e-6
    near "$(bdaloo --pointwise fit | cell 1 elpd_loo)" -1.877947 1e-6
    bdapredict fit -v x=50,51,50 --type mean | bdacalc 'step = mu[1] - mu[2]; same = mu[1] - mu[3]' |
        bdadiag >summary
    near "$(cell step sd <summary)" 1.7742 0.08
    near "$(cell same sd <summary)" 0 1e-6
}

@test "a row's score is the same left out, held out, or by the chain rule" {
    wave 30 'sin(x) + e / 3' >d.csv
    head -n 30 d.csv >less.csv
    sed 2,30d d.csv >last.csv
    model="y ~ x; $FIXED; Intercept ~ normal(1, 3)"
    bdagp -n 10 --kernel matern32 "$model" d.csv >all
    bdagp -n 10 --kernel matern32 "$model" less.csv >less
    want=$(awk "BEGIN { printf \"%.9f\", $(comment log_evidence <all) - ($(comment log_evidence <less)) }")
    near "$(bdaloo --pointwise all | cell 30 elpd_loo)" "$want" 1e-7
    near "$(bdapredict less --new last.csv --type log_lik | mean_of 'log_lik[1]')" "$want" 1e-7

    awk -F, -v OFS=, '{ print $0, NR == 1 ? "t" : NR <= 26 ? 1 : 2 }' d.csv >timed.csv
    head -n 26 d.csv | bdagp -n 10 --kernel matern32 "$model" >early
    want=$(awk "BEGIN { printf \"%.9f\", $(comment log_evidence <all) - ($(comment log_evidence <early)) }")
    bdagp -n 10 --kernel matern32 "$model" timed.csv >timed
    near "$(bdaloo --future 1 --time t timed | cell timed elpd_lfo)" "$want" 1e-7
}

@test "the metrics of LOO leave the row out" {
    rows x,y/0,3/100,-3 >d.csv
    bdagp -n 10 "y ~ 0 + x; $FIXED" d.csv >fit
    near "$(bdaloo --metrics fit | cell fit rmse)" 3 1e-9
}

@test "the fit follows the data's scale and origin, and not the threads" {
    wave 40 'sin(x) + e / 5' >d.csv
    awk -F, 'NR == 1 { print; next } { printf "%.17g,%.17g\n", 1e9 + 1e3 * $1, 1e-9 * ($2 + 1e6) }' d.csv >far.csv
    bdagp -m map -n 1 'y ~ x' d.csv >fit
    bdagp -m map -n 1 'y ~ x' far.csv | bdacalc 'l = lengthscale / 1e3; s = 1e9 * sigma' >far
    near "$(mean_of l <far)" "$(mean_of lengthscale <fit)" 0.01
    near "$(mean_of s <far)" "$(mean_of sigma <fit)" 1e-4
    same <(bdagp --seed 1 -n 50 -j 1 'y ~ x' d.csv) <(bdagp --seed 1 -n 50 -j 2 'y ~ x' d.csv)
}

@test "exact data with duplicates are interpolated" {
    wave 60 'sin(x)' | awk 'NR > 1 { print } { print }' >d.csv
    for prior in 'sigma ~ constant(0)' 'sigma ~ exponential(1)'; do
        bdagp -n 25 'y ~ x' -p "$prior" d.csv | bdapredict -v x=2 --summary >summary
        near "$(cell 1 mean <summary)" 0.909297 1e-4
        near "$(cell 1 sd <summary)" 0 1e-4
    done
}

@test "a short period and a fine detail are found" {
    wave 100 'exp(sin(2 * pi * x / 0.7)) + x / 3 + e / 5' >d.csv
    near "$(bdagp -m map -n 1 --kernel 'periodic + linear' 'y ~ x' d.csv | mean_of period)" 0.7 0.003
    wave 200 '3 * sin(x / 2) + sin(12 * x) + e / 5' >d.csv
    near "$(bdagp -m map -n 1 'y ~ x' d.csv | mean_of sigma)" 0.2 0.04
}

@test "inducing points serve where the exact method refuses" {
    wave 10001 'sin(x) + e / 2' >d.csv
    refuses 1 --inducing bdagp 'y ~ x' d.csv
    bdagp -n 25 --inducing 15 "y ~ x; $FIXED" d.csv | bdapredict -v x=2 --type mean --summary >summary
    near "$(cell 1 mean <summary)" 0.909 0.05
    near "$(bdagp -m map -n 1 --kernel matern52 --inducing 60 'y ~ x' d.csv | mean_of sigma)" 0.5 0.01
}

@test "a classifier takes labels, and separation" {
    wave 30 0 | awk -F, 'NR == 1 { print; next } { print $1 "," ($1 > 5 ? "yes" : "no") }' >d.csv
    for latent in ep laplace; do
        bdagp -f bernoulli --latent $latent -m map -n 100 'y ~ x; amplitude ~ lognormal(1, 1)' d.csv >fit
        bdapredict fit -v x=2,8 --type mean --summary >summary
        near "$(cell 1 mean <summary)" 0 0.2
        near "$(cell 2 mean <summary)" 1 0.2
        near "$(bdaloo --metrics fit | cell fit accuracy)" 1 0.07
    done
    bdagp -f bernoulli -m map -n 1 --link probit 'y ~ x' d.csv 2>&1 | grep -c 'separated'
}

@test "draws of the prior are conditioned on nothing" {
    rows x,y/0,50/1,50 >d.csv
    bdagp --seed 1 --prior-only "y ~ x; $FIXED; Intercept ~ normal(3, 2)" d.csv | bdapredict --summary >summary
    near "$(cell 1 mean <summary)" 3 0.2
    near "$(cell 1 sd <summary)" 3 0.15
}

@test "the other tools take the stream" {
    wave 20 'sin(x) + e / 5' >d.csv
    bdagp --seed 1 -n 50 'y ~ x; ratio = amplitude / sigma' d.csv >fit
    near "$(bdacheck fit | cell mean p_value)" 0.5 0.2
    [[ $(bdasens fit | cell sigma likelihood) == 0.[0-9]* ]]
    near "$(bdasample -n 50 <fit | mean_of sigma)" "$(mean_of sigma <fit)" 0.02
    near "$(bdagp -m nuts -n 100 'y ~ x' d.csv | mean_of sigma)" "$(mean_of sigma <fit)" 0.03
}

@test "parameters are named for their factors and inputs" {
    rows x,z,y/0,1,1/1,3,2/2,2,4 |
        bdagp --prior-only -n 1 --kernel '(se + rq(z)) * periodic(x)' 'y ~ x + z; lengthscale[z] ~ constant(7)' >fit
    grep -qxF '.chain,.iteration,lengthscale_1[x],lengthscale_1[z],lengthscale_2,alpha,lengthscale_3,period,amplitude_1,amplitude_2,sigma,b_Intercept' fit
    [[ $(mean_of 'lengthscale_1[z]' <fit) == 7 ]]
}

@test "what cannot be fitted is refused" {
    rows x,z,y,k/0,1,1,1/1,3,0,1/2,2,1,1 >d.csv
    refuses 1 "did you mean 'matern32'" bdagp --kernel matern3 'y ~ x' d.csv
    refuses 1 'joined by' bdagp --kernel 'se - rq' 'y ~ x' d.csv
    refuses 1 'does not use the input z' bdagp --kernel 'se(x)' 'y ~ x + z' d.csv
    refuses 1 'not an input' bdagp --kernel 'se(z)' 'y ~ x' d.csv
    refuses 1 "no argument 'depth'" bdagp --kernel 'se(depth = 2)' 'y ~ x' d.csv
    refuses 1 "no parameter 'period'" bdagp 'y ~ x; period ~ constant(1)' d.csv
    refuses 1 'needs a proper prior' bdagp 'y ~ x; lengthscale ~ flat' d.csv
    refuses 1 'must be normal' bdagp 'y ~ x; Intercept ~ cauchy(0, 1)' d.csv
    refuses 1 'only lists the inputs' bdagp 'y ~ x + (1 | z)' d.csv
    refuses 1 'no additions' bdagp 'y | weights(z) ~ x' d.csv
    refuses 1 'inputs, not 0' bdagp 'y ~ 1' d.csv
    refuses 1 'same in every row' bdagp 'k ~ x' d.csv
    refuses 2 'gaussian, or bernoulli' bdagp -f poisson 'y ~ x' d.csv
    refuses 2 'no effect' bdagp --latent ep 'y ~ x' d.csv
    refuses 2 'no effect' bdagp -m map "y ~ x; $FIXED" d.csv
    refuses 2 'not one of importance, nuts, map' bdagp -m grid 'y ~ x' d.csv
}
