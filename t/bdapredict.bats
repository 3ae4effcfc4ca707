#!/usr/bin/env bats

load helpers

fit() {
    bdasample --seed 1 "$@" 2>/dev/null
}

# values prints the cells of a stream's draws, without its comments, names, chains and iterations.
values() {
    grep -v '^#' | tail -n +2 | cut -d, -f3-
}

@test "a normal with known variance has its closed-form prediction" {
    rows y/1/2/3/6 >d.csv
    fit -n 5000 'y ~ 1; Intercept ~ flat; sigma ~ constant(2)' d.csv >f
    bdapredict f --summary >s
    near "$(cell 4 y <s)" 6 0
    near "$(cell 4 mean <s)" 3 0.07
    near "$(cell 4 sd <s)" 2.236 0.05
    near "$(bdapredict f -t mean --summary | cell 1 sd)" 1 0.03
    near "$(bdapredict f | bdadiag 2>/dev/null | cell 'y_rep[4]' q95)" 6.678 0.15
}

@test "the predictive variance splits into its closed-form parts" {
    fit -v y=1,2,3,6 'y ~ 1; Intercept ~ flat; sigma ~ constant(2)' | bdapredict --split >s
    near "$(cell 1 epistemic <s)" 1 0.08
    near "$(cell 1 aleatoric <s)" 4 0.15
    fit -v y=2,0,3,1,4 'y ~ poisson(rate); rate ~ gamma(2, 1)' | bdapredict --split >s
    near "$(cell 1 epistemic <s)" 0.333 0.03
    near "$(cell 1 aleatoric <s)" 2 0.08
    fit -v y=1,0,0 'y ~ bernoulli(p); p ~ beta(1, 1)' | tee f | bdapredict --split >s
    near "$(cell 1 epistemic <s)" 0.04 0.003
    near "$(cell 1 aleatoric <s)" 0.2 0.005
    refuses 2 'use --type mean' bdapredict f --split -t link
}

@test "a row's prediction depends on neither the other rows nor the order of the columns" {
    for term in 'poly(times, 3)' 'scale(times)' 's(times)' 'gp(times)'; do
        fit -n 10 -c 1 "accel ~ $term" "$DATA/mcycle.csv" >f
        bdapredict f -t mean -v times=3 | values >alone
        rows other,times/a,40/b,3/c,9 | bdapredict f -t mean --new - | values | cut -d, -f2 | cmp - alone
    done
}

@test "levels are matched by label, and an unseen one is refused with its row" {
    fit 'weight ~ group' "$DATA/plants.csv" >f
    near "$(bdapredict f -t mean -v group=trt2 --summary | cell 1 mean)" 5.526 0.03
    rows group/ctrl/trt9 >new.csv
    refuses 1 "new.csv:3: group has the level 'trt9'" bdapredict f --new new.csv
}

@test "a new group has one fresh effect a draw, and a new school keeps its district's" {
    rows y,d,s/0,A,p/1,A,p/0,A,q/1,A,q/20,B,r/21,B,r/20,B,t/21,B,t >d.csv
    fit 'y ~ (1 | d/s); sd_d ~ constant(10); sd_d:s ~ constant(1); sigma ~ constant(1)' d.csv >f
    bdapredict f -t mean -v d=B -v s=E,E,F | values >v
    awk -F, '$1 != $2 || $1 == $3 { exit 1 }' v
    near "$(awk -F, '{ s += ($1 - $3)^2 } END { print s / NR }' v)" 2 0.2
    near "$(awk -F, '{ s += $1 } END { print s / NR }' v)" 20.4 0.2
    bdapredict f -t mean -v d=B -v s=F | values | same - <(cut -d, -f3 v)
}

@test "group effects are kept, zeroed, renewed or averaged over" {
    rows y,g,x/1,a,0/2,a,1/9,b,0/7,b,1 >d.csv
    fit -n 5000 -f poisson 'y ~ (x || g); b_Intercept ~ constant(1); sd ~ constant(0.5)' d.csv >f
    near "$(bdapredict f -t mean --groups zero -v x=2 --summary | cell 1 mean)" 2.718282 1e-6
    near "$(bdapredict f -t mean --groups average -v x=2 --summary | cell 1 mean)" 5.078419 1e-6
    near "$(bdapredict f --groups average -v x=2 --summary | cell 1 mean)" 5.078 0.25
    near "$(bdapredict f -t link --groups new --summary | cell 4 sd)" 0.7071 0.015
    near "$(bdapredict f -t mean --summary | cell 4 mean)" 7 1
}

@test "new groups have the correlation of the old" {
    rows y,g,x/1,a,0/2,a,1/9,b,0/7,b,1 >d.csv
    fit --prior-only -n 2000 'y ~ 0 + (x | g); sd ~ constant(1)' d.csv |
        awk -F, -v OFS=, '/^[0-9]/ { $column = 0.5 } /^\./ { while ($++column !~ /^cor/); } 1' >f
    near "$(bdapredict f -t link -v x=1 -v g=c --summary | cell 1 sd)" 1.732 0.05
}

@test "an offset scales the mean, and must be there" {
    fit -n 10 -f poisson 'y ~ treatment + offset(log(exposure2))' "$DATA/roaches.csv" >f
    bdapredict f -t mean -v treatment=1 -v exposure2=1,10 | values >v
    near "$(awk -F, 'NR == 1 { print $2 / $1 }' v)" 10 1e-4
    refuses 1 exposure2 bdapredict f -v treatment=1
    rows treatment,exposure2/1,1/1,NA >new.csv
    refuses 1 "new.csv:3: 'exposure2' is missing" bdapredict f --new new.csv
}

@test "a truncated Poisson has mass 1 and its own mean" {
    rows y,g/2,a/3,a/4,a/5,a/6,a >d.csv
    fit -n 2000 -f poisson 'y | trunc(lb = 2, ub = 6) ~ (1 | g); b_Intercept ~ constant(log(3))' d.csv >f
    near "$(bdapredict f --groups zero -t mean --summary | cell 1 mean)" 3.386861 1e-6
    bdapredict f --groups zero --summary -s mean,q0,q100 >s
    near "$(cell 1 mean <s)" 3.3869 0.06
    [[ $(cell 1 q0 <s) == 2 && $(cell 1 q100 <s) == 6 ]]
    near "$(bdapredict f --groups zero -t log_lik | values |
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) s += exp($i); print s }')" 1 1e-6
}

@test "log likelihoods have their weights and Jacobians, and rows keep their numbers" {
    rows y,w/NA,1/2,1/2,3 >d.csv
    fit 'log(y) | weights(w) ~ 1; Intercept ~ normal(0, 1e-9); sigma ~ constant(1)' d.csv >f
    bdapredict f -t log_lik --summary >s
    near "$(cell 2 mean <s)" -1.852312 1e-5
    near "$(cell 3 mean <s)" -5.556937 1e-5
    run bdapredict f --summary
    ((status == 0))
    [[ $output == *"predictions of log(y)"*$'\nrow,w,log(y),mean'* ]]
}

@test "categories and several responses are named by label" {
    fit -n 50 -f cumulative --levels Sat=Low,Medium,High 'Sat | weights(Freq) ~ Infl' "$DATA/housing.csv" >f
    bdapredict f -t mean -v Infl=High >p
    grep -qxF '.chain,.iteration,"mu[1,Low]","mu[1,Medium]","mu[1,High]"' p
    near "$(values <p | awk -F, 'NR == 1 { print $1 + $2 + $3 }')" 1 1e-5
    near "$(bdapredict f -v Infl=High --summary | awk -F, '$3 == "High" { print $4 }')" 0.585 0.03
    near "$(bdapredict f -t link -v Infl=High --summary | cell 1 mean)" 0 1e-9
    fit -n 5 'mvbind(dist, educ) ~ 1' "$DATA/wells.csv" | bdapredict | grep -cF '"y_rep[9,educ]"'
}

@test "a grid holds the other predictors at typical or given values" {
    rows y,x,z,g/1,1,5,a/2,2,1,b/4,3,2,b/3,4,9,b/7,5,3,a >d.csv
    fit -n 10 'y ~ x + z + g' d.csv >f
    [[ $(bdapredict f --grid x=0:1:3 --summary | cut -d, -f1-4 | paste -sd/) == row,x,z,g/1,0,3,b/2,0.5,3,b/3,1,3,b ]]
    [[ $(bdapredict f --grid g -v z=7 --summary | cut -d, -f2-4 | paste -sd/) == x,z,g/3,7,a/3,7,b ]]
    refuses 2 "is the response" bdapredict f --grid y
    refuses 2 "LO:HI:COUNT" bdapredict f --grid x=1:2
    refuses 2 "does not use 'q'" bdapredict f -v x=1 -v z=1 -v g=a -v q=2
    refuses 2 "no group effects" bdapredict f --groups zero
}

@test "walks and autoregressions are forecast from the fit" {
    rows y,t/1,1/-1,2/0,3/2,7/4,8 >d.csv
    fit -n 3000 'y ~ 0 + rw(t); sd ~ constant(2); sigma ~ constant(1e-4)' d.csv |
        bdapredict -t mean -v t=12,4,-8 --summary >s
    near "$(cell 1 mean <s)" 4 0.15
    near "$(cell 1 sd <s)" 4 0.1
    near "$(cell 2 mean <s)" 0.5 0.06
    near "$(cell 2 sd <s)" 1.732 0.05
    near "$(cell 3 mean <s)" 1 0.2
    near "$(cell 3 sd <s)" 6 0.15
    fit -n 3000 'y ~ ar(t); Intercept ~ normal(0, 1e-6); ar ~ constant(0.5); sigma ~ constant(1)' d.csv >f
    bdapredict f -v t=10,8 --summary >s
    near "$(cell 1 mean <s)" 1 0.04
    near "$(cell 1 sd <s)" 1.118 0.03
    near "$(cell 2 mean <s)" 0 0.04
    near "$(cell 2 sd <s)" 1.155 0.03
    near "$(bdapredict f -t log_lik -v t=9 -v y=2 --summary | cell 1 mean)" -0.918939 1e-5
    fit -n 3000 'y | se(1e-4) ~ 0 + ar(t); ar ~ constant(0.5); sderr ~ constant(1)' d.csv |
        bdapredict -t link -v t=10,0 --summary >s
    near "$(cell 1 mean <s)" 1 0.04
    near "$(cell 1 sd <s)" 1.118 0.03
    near "$(cell 2 mean <s)" 0.5 0.04
    near "$(cell 2 sd <s)" 1 0.03
}

@test "prior draws give prior predictions, and weights are carried on" {
    fit --prior-only -n 2500 'weight ~ 1; Intercept ~ normal(10, 3); sigma ~ constant(4)' "$DATA/plants.csv" >f
    near "$(bdapredict f --summary 2>/dev/null | cell 1 sd)" 5 0.15
    awk -F, -v OFS=, '/^\./ { $0 = $0 ",.log_weight" } /^[0-9]/ { $0 = $0 "," ($3 > 10 ? 0 : -99) } 1' f >w
    near "$(bdapredict w -t mean --summary 2>/dev/null | cell 1 mean)" 12.394 0.1
    near "$(bdapredict w -t mean | bdadiag 2>/dev/null | cell 'mu[1]' mean)" 12.394 0.1
}

@test "the bytes depend on the seed, and on neither the threads nor the other chains" {
    fit -n 60 -f bernoulli 'switched ~ dist' "$DATA/wells.csv" >f
    bdapredict f -j 1 >one
    bdapredict f -j 3 | cmp - one
    bdapredict f -j 3 --summary | same - <(bdapredict f -j 1 --summary)
    fit -n 60 --chain 2 -f bernoulli 'switched ~ dist' "$DATA/wells.csv" | bdapredict | grep ^2, | same - <(grep ^2, one)
    bdapredict f --seed 2 | values >reseeded
    values <one >usual
    fails cmp -s reseeded usual
}

@test "the data must be the fit's, and the draws must have their model" {
    rows y,x/1,1/2,3/4,4 | tee d.csv | fit 'y ~ x' >piped
    refuses 1 "-d FILE, or fit with -E" bdapredict piped
    bdapredict piped -v x=2 >/dev/null
    bdapredict piped -d d.csv >p
    rows y,x/1,1/2,3/4,4 | fit -E 'y ~ x' | bdapredict | values | same - <(values <p)
    rows y,x/1,1/2,3/4,5 >other.csv
    refuses 1 "values differ" bdapredict piped -d other.csv
    refuses 1 "these are predictions" bdapredict p
    grep -v '^#' piped >plain
    refuses 1 "do not describe a model" bdapredict plain
}

@test "a full disk is named, whichever thread met it" {
    fit -n 100 'switched ~ dist' "$DATA/wells.csv" >f
    refuses 1 "No space left" bash -c 'bdapredict f -j 4 >/dev/full'
}

@test "new rows inherit the constants of a fit, but not its one observation" {
    bdafit --seed 1 -v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(1, 1)' >written.draws
    bdafit --seed 1 -v y=2 -v n=10 -f binomial 'y | trials(n) ~ 1' >formula.draws
    for fit in written.draws formula.draws; do
        [[ $(bdapredict $fit -v n=100 --summary) == row,n,mean,* ]]
        bdapredict $fit -v n=100 >next.draws
        refuses 1 'no row has an outcome' bdascore next.draws
    done
    # The beta-binomial(10, 3, 9) mass at 3 is 0.18244.
    near "$(bdapredict written.draws -v y=3 -t log_lik | bdascore | cell log_score estimate)" -1.7013 0.03
}

@test "data beside the draws are found all along a pipeline" {
    mkdir old
    cp "$DATA/plants.csv" old
    (cd old && bdafit -n 200 'weight ~ group' plants.csv >fit.draws &&
        head -4 plants.csv >few.csv && bdapredict fit.draws --new few.csv >few.draws)
    mv old new
    [[ $(bdapredict new/fit.draws | bdascore | cell rmse n) == 30 ]]
    [[ $(bdadraws --thin 2 <new/few.draws | bdascore | cell rmse n) == 3 ]]
    near "$(bdasample <new/fit.draws | bdacheck | cell mean observed)" 5.073 1e-9
    bdacalc 'twice = 2 * sigma' new/fit.draws >new/more.draws
    cd new
    near "$(bdacheck more.draws | cell mean observed)" 5.073 1e-9
}

@test "labels that look like numbers keep their spelling, and a group in another is refused" {
    bdafit -v y=1,2,4,5 -v g=007,7,007,7 'y ~ factor(g)' >codes.draws
    [[ $(bdapredict codes.draws -v g=007 --summary | cell 1 g) == 007 ]]
    bdasample -n 100 -v y=1,2,4,5 -v g=7,a,7,a 'y ~ (1 | g)' >groups.draws
    refuses 1 "'7.0' where the fit had '7'" bdapredict groups.draws -v g=7.0
    refuses 1 "'A' where the fit had 'a'" bdapredict groups.draws -v g=A
    refuses 1 "'007' where the fit had '7'" bdapredict groups.draws -v g=007
    refuses 0 '2 of 3 rows have a new label of g' bdapredict groups.draws -v g=70,7.5,7
}
