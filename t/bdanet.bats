#!/usr/bin/env bats

load helpers

fit() {
    bdanet --seed 1 "$@" 2>/dev/null
}

# gap N prints N rows of sin(x), with noise of sd 0.1, on (-4, -1) and (1, 4).
gap() {
    awk -v n="$1" 'BEGIN {
        print "x,y"
        for (i = 0; i < n; i++) {
            x = (i % 2 ? -1 : 1) * (1 + 3 * (i + 0.5) / n)
            print x "," sin(x) + 0.1 * sqrt(2) * sin(i * i)
        }
    }'
}

@test "an ensemble fits within the data, and far from them errs by many times its spread" {
    gap 60 >d.csv
    fit 'y ~ x' --activation tanh --hidden 20,20 --members 6 -n 1 d.csv >f
    bdapredict f -v x=-2.5,8 -t mean --split >s
    near "$(cell 1 mean <s)" -0.6 0.1
    near "$(cell 1 sd <s)" 0.02 0.02
    near "$(cell 1 aleatoric <s)" 0.012 0.007
    awk -v mean="$(cell 2 mean <s)" -v sd="$(cell 2 sd <s)" 'BEGIN { exit !(sd > 0.02 && sin(8) - mean > 4 * sd) }'
    refuses 0 'each chain is a separate fit' bdadiag --check f
}

@test "default intervals cover between clumps of data, and are no wider within them" {
    gap 80 | awk -F, -v OFS=, 'NR > 1 { $2 += sin(3 * $1) - sin($1) } 1' >d.csv
    fit 'y ~ x' --hidden 20,20 --members 4 -n 50 d.csv >f
    awk 'BEGIN { print "x,y"; for (x = -0.9; x < 1; x += 0.1) print x "," sin(3 * x) }' >between.csv
    bdapredict f --new between.csv | bdascore | cell coverage estimate | grep -qE '^(1$|0[.]9)'
    near "$(bdapredict f -v x=2.5 --split | cell 1 sd)" 0.13 0.05
    refuses 1 design-landmarks bdapredict <(sed 's/^# design-landmarks: .*/# design-landmarks: x/' f)
}

@test "a constant response is predicted, with little noise" {
    awk 'BEGIN { print "x,y"; for (i = 0; i < 30; i++) print i ",5" }' >d.csv
    fit 'y ~ x' --hidden 8 --members 2 -n 50 d.csv >f
    near "$(bdapredict f -v x=12.5 -t mean --split | cell 1 mean)" 5 0.1
}

@test "every method finds the curve and the noise, whatever the threads" {
    gap 200 >d.csv
    for method in ensemble laplace last-layer bbb dropout swag multiswag sgld; do
        echo $method
        case $method in
        sgld) options=(-c 2 --steps 300) ;;
        dropout) options=(--members 2 --dropout 0.02) ;;
        *) options=(--members 2) ;;
        esac
        fit 'y ~ x' -m $method --hidden 12 --activation tanh --rate 0.1 -n 20 -j 2 "${options[@]}" d.csv >f
        bdapredict f -v x=-2.5,2 -t mean --split >s
        near "$(cell 1 mean <s)" -0.6 0.12
        near "$(cell 2 mean <s)" 0.91 0.12
        near "$(cell 1 aleatoric <s)" 0.015 0.01
        near "$(cell 1 sd <s)" 0.1001 0.1
    done
    fit 'y ~ x' -m sgld --hidden 12 --activation tanh --rate 0.1 -n 20 -j 1 -c 2 --steps 300 d.csv | cmp - f
}

@test "members that agree still have the uncertainty of a regression" {
    awk 'BEGIN { print "x,y"; for (i = 0; i < 100; i++) print i % 2 "," i % 2 + sqrt(2) * sin(i * i) }' >d.csv
    fit 'y ~ x' --hidden 8 --members 2 d.csv | bdapredict -v x=1 -t mean --summary >s
    near "$(cell 1 sd <s)" 0.14 0.04
}

@test "Laplace's draws keep separated classes apart" {
    awk 'BEGIN { print "x,z,k"; for (i = 0; i < 160; i++) print cos(i) "," sin(i) ",c" int(i / 1.5708) % 4 }' >d.csv
    fit 'k ~ .; scale ~ constant(10)' -f categorical -m laplace --hidden 8 -n 100 d.csv >f
    near "$(bdapredict f -t log_lik | bdascore | cell log_score estimate)" -0.1 0.1
}

@test "a cold posterior is narrower by the root of its temperature, and is marked" {
    gap 100 >d.csv
    for t in 1 0.01; do
        fit 'y ~ x; sigma ~ constant(0.1); scale ~ constant(2)' -m sgld --hidden 4 --activation tanh -c 1 \
            --steps 20000 --temperature $t d.csv >f$t
        bdapredict f$t -v x=2.5 -t mean --summary | cell 1 sd >>sds
    done
    near "$(awk 'NR == 1 { warm = $1 } END { print $1 / warm }' sds)" 0.1 0.05
    grep -qx '# target: tempered' f0.01
    grep -qx '# target: approximation' f1
}

@test "the noise can follow the inputs" {
    fit 'accel ~ times; sigma ~ times' --hidden 20,20 --members 2 -n 1 "$DATA/mcycle.csv" |
        bdapredict -v times=5,30 --split >s
    near "$(cell 1 aleatoric <s)" 25 25
    near "$(cell 2 aleatoric <s)" 1000 600
}

@test "units, constant columns and other new rows change nothing" {
    gap 40 | awk -F, -v OFS=, 'NR == 1 { print $0, "c"; next } { printf "%.9e,%.9e,7\n", $1 * 1e-170, $2 * 1e9 }' >d.csv
    fit 'y ~ .' --hidden 12 --members 2 -n 1 d.csv >f
    near "$(bdapredict f -v x=2e-170 -v c=7 -t mean --summary | cell 1 mean)" 0.91e9 0.2e9
    [[ $(bdapredict f -t mean | tail -n 2 | head -n 1 | cut -d, -f40) == \
        "$(sed -n '1p;39p' d.csv | bdapredict f -t mean --new - | tail -n 2 | head -n 1 | cut -d, -f3)" ]]
    fit 'y ~ x' -v x=1 -v y=2 --hidden 2 -m laplace | bdapredict --summary >s
    near "$(cell 1 mean <s)" 2 0.5
}

@test "the other tools serve a network" {
    gap 30 >d.csv
    fit 'y ~ x; twice = 2 * sigma' --hidden 8 --activation tanh --members 2 -n 50 --rate 0.1 --epochs 600 d.csv >f
    near "$(bdadiag f | cell twice mean)" 0.3 0.2
    near "$(bdacheck f | cell mean p_value)" 0.5 0.45
    near "$(bdaloo --kfold 3 f | cell f elpd_kfold)" 10 20
    refuses 2 'run bdanet again' bdasample <f
    fit 'y ~ x' -m nuts --hidden 2 --activation tanh -n 50 --thin 1 --warmup 60 --max-depth 6 -c 2 d.csv >g
    fit 'y ~ x' -m nuts --hidden 2 --activation tanh -n 50 --thin 1 --warmup 60 --max-depth 6 --chain 2 d.csv |
        grep '^2,' | same - <(grep '^2,' g)
    near "$(bdaloo --criterion waic g | cell g n)" 30 0
    fit 'y ~ x; scale ~ constant(3)' --prior-only --hidden 2 -n 5 d.csv | bdadiag >s
    near "$(cell 'scale[2]' mean <s)" 3 0
}

@test "what has no effect or makes no sense is refused" {
    gap 10 >d.csv
    refuses 2 '--dropout has no effect with -m ensemble' bdanet 'y ~ x' --dropout 0.2 d.csv
    refuses 2 '--epochs has no effect with -m nuts' bdanet 'y ~ x' -m nuts --epochs 2 d.csv
    refuses 2 'use --members' bdanet 'y ~ x' -c 2 d.csv
    refuses 2 '--method has no effect with --prior-only' bdanet 'y ~ x' -m swag --prior-only d.csv
    refuses 2 "did you mean 'laplace'" bdanet 'y ~ x' -m laplase d.csv
    refuses 2 'such as 50,50' bdanet 'y ~ x' --hidden 5,0 d.csv
    refuses 2 'whole number from 1' bdanet 'y ~ x' --members 1.5 d.csv
    refuses 1 'the limit is 2000000' bdanet 'y ~ x' --hidden 2000,2000 d.csv
    refuses 1 'or -m last-layer' bdanet 'switched ~ dist' -m laplace --hidden 150,150 "$DATA/wells.csv"
    refuses 1 'plain inputs' bdanet 'y ~ s(x, k = 4)' d.csv
    refuses 1 'needs an input' bdanet 'y ~ 1' d.csv
    refuses 1 'repeat the first inputs' bdanet 'y ~ x; sigma ~ abs(x)' d.csv
    refuses 1 'weight of zero' bdanet 'y | weights(0 * x) ~ x' d.csv
    refuses 1 'proper prior' bdanet 'y ~ x; scale ~ flat' d.csv
    refuses 1 "no parameter 'b'" bdanet 'y ~ x; b ~ normal(0, 1)' d.csv
}

@test "the example compares every method, and draws cold-posterior curves" {
    cp -r "$DATA/networks" .
    cd networks
    rm -rf out
    tiny=(SHARE=0.15 OPTIONS='--hidden 4 -n 40' TEMPERATURES='0.1 1' ensemble_OPTIONS='--members 2'
        multiswag_OPTIONS='--members 2' sgld_OPTIONS='-c 1 --steps 30' nuts_OPTIONS='-c 1 --warmup 20 --max-depth 3')
    own_make "${tiny[@]}" SETS=diabetes
    [[ $(awk '$3 > -8 && $3 < -5 && $5 > 0.5' out/comparison | wc -l) == 9 ]]
    xmllint --noout out/cold-diabetes.svg
    own_make "${tiny[@]}" SETS='cancer digits' METHODS=last-layer OPTIONS='--hidden 16 -n 40' out/comparison
    [[ $(awk '$1 == "cancer" && $3 > -0.5 && $6 < 0.3 || $1 == "digits" && $3 > -2' out/comparison | wc -l) == 2 ]]
}
