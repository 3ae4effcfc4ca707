#!/usr/bin/env bats
# bdacalc and bdadraws.

load helpers

FIT=$ROOT/t/fixtures/version-1.draws

body() {
    grep -v '^#' | paste -sd/
}

# Prints 4000 quantiles of the logistic distribution.
logistics() {
    awk 'BEGIN { print "x"; for (i = 0; i < 4000; i++) { u = (i + 0.5) / 4000
                                                        print log(u / (1 - u)) } }'
}

@test "bdacalc adds columns, in order, and leaves the rest as it was" {
    bdacalc 'twice = 2 * b_g[a,b]' 'up = twice > 0; twice + 1' "$FIT" >out
    grep -qx '1,1,-5.24,0.9,0.5,2,3,0,7,4,-0.924,1.604,NA,-1.848,0,-0.848' out
    grep -q 'z__\[1\],twice,up,twice+1$' out
    same <(grep '^#' "$FIT" | sed 1s,1,2,) <(grep '^#' out | grep -v '^# step: bdacalc \|^# derived\|^# data-rules')
    same <(grep '^[12]' "$FIT") <(grep '^[12]' out | cut -d, -f1-13)
    [[ $(rows 'x;note/1,50;=a,b/;"c"' | bdacalc 'y = 2 * x' | body) == \
        ".chain,.iteration,x,note,y/1,1,1.50,\"'=a,b\",3/1,2,NA,c,NA" ]]
}

@test "bdacalc makes indexed variables, and keeps the digits of a narrow one" {
    [[ $(rows 'r[a],r[b]/1,3' | bdacalc 'd[*] = r - mean(r)' 'r = rank(-d)' | body) == \
        '.chain,.iteration,r[a],r[b],d[a],d[b]/1,1,2,1,-1,1' ]]
    logistics | bdacalc 'y = 1e9 + x / 1000' | bdadiag -s sd >out
    near "$(cell y sd <out)" "$(cell x sd <out)e-3" 1e-8
}

@test "the model goes only when its own variables change" {
    bdacalc 'a = 1' "$FIT" | bdacalc 'a = 2' | bdadraws -V a --rename a=b | grep '^# model'
    bdacalc 'sigma = 1' "$FIT" >1.out
    bdadraws --rename sigma=s "$FIT" >2.out
    bdadraws --drop sigma "$FIT" | bdacalc 'sigma = 1' >3.out
    bdacalc 'b_g[c] = 1' "$FIT" | bdacalc 'b_g = 2 * b_g' >4.out
    fails grep '^# model\|^# data' ./*.out
    [[ $(grep -l '^# unknown-to' ./*.out | wc -l) == 4 ]]
}

@test "a condition alters the target, and weights go with their rows" {
    sed '2i# log_evidence: -3' "$FIT" | bdacalc -w 'z__[1] > 0' -w '.chain == 2' >out
    [[ $(grep '^# target\|^# log_ev\|^# end' out | paste -sd/) == '# target: altered/# end: 4 draws' ]]
    [[ $(rows 'x,.log_weight/0,-1.0/10,-100' | bdacalc -w 'x < 5' | body) == \
        '.chain,.iteration,.log_weight,x/1,1,-1.0,0' ]]
    refuses 1 'no draw meets' bdacalc -w 'sigma < 0' "$FIT"
    refuses 1 "did you mean 'sigma'" bdacalc 'a = sigm' "$FIT"
    refuses 1 'not a variable' bdacalc '.chain = 1' "$FIT"
    refuses 1 'NAME = EXPRESSION' bdacalc 'a ~ normal(0, 1)' "$FIT"
    refuses 2 'usage' bdacalc "$FIT"
}

@test "damage is never hidden" {
    head -n -1 "$FIT" >short
    sed 's/^# key: 0/# key: 1/' short >other
    for command in 'bdacalc a=1' bdadraws 'bdadraws --resample 5' 'bdadraws -t csv' \
        'bdadraws -t long' 'bdadraws -t cmdstan --chain 1'; do
        $command short >out && false
        refuses 1 '' bdadiag out
        $command "$FIT" absent >out && false
        refuses 1 '' bdadiag out
        $command --partial short >out
        $command "$FIT" >/dev/full && false
    done
    refuses 1 'cut short' bdadraws --join --as a,b "$FIT" other
    sed '/^1,3,/d' "$FIT" | bdacalc a=1 | bdadraws --resample 9 | bdadiag 2>&1 | grep "is 'altered'"
}

@test "filtered chains still concatenate" {
    for k in 1 2; do bdadraws --chain $k "$FIT" | bdacalc 'v = sigma^2'; done | bdadraws >joint
    same <(grep -v '^#' joint) <(bdacalc 'v = sigma^2' "$FIT" | grep -v '^#')
    refuses 1 'repeated' bdadraws "$FIT" "$FIT"
}

@test "bdadraws selects, thins, renames and strips" {
    bdadraws -V 'b_*' --drop 'b_I*,*_stat__' --rename b_g=g --thin 5 --chain 2 "$FIT" >out
    grep -q '^.chain,.iteration,lp__,stepsize__.*,energy__,"g\[a,b\]",z__\[1\]$' out
    [[ $(cut -d, -f1-3 out | body) == .chain,.iteration,lp__/2,1,-5.30/2,6,-5.97 ]]
    sed '2i# embedded-rows: 1\n# new-embedded-rows: 1' "$FIT" | bdadraws --strip >out
    fails grep embedded out
    refuses 1 'no chain 3' bdadraws --chain 1,3 "$FIT"
    refuses 1 'no variable matches' bdadraws --drop tau "$FIT"
    refuses 1 'two variables' bdadraws --rename sigma=b_Intercept "$FIT"
    refuses 2 'without --resample' bdadraws --seed 1 "$FIT"
}

@test "bdadraws joins independent fits" {
    sed 's/^# key: 0/# key: 1/; s/^# target:.*/# target: approximation/' "$FIT" >other
    bdadraws --join --as x,y "$FIT" - <other >out
    grep -qx '2,3,1,0.882,1.801,0.882,1.801' <(cut -d, -f1-3,5,6,8,9 out)
    grep -q 'divergent__,b_Intercept_x,"b_g_x\[a,b\]",sigma_x,b_Intercept_y' out
    [[ $(grep '^# target\|^# model' out) == '# target: approximation' ]]
    refuses 1 '--as a,b' bdadraws --join "$FIT" other
    refuses 1 'not independent' bdadraws --join out <(bdacalc a=1 other)
    refuses 1 '--resample 8' bdadraws --join --as x,y "$FIT" <(bdadraws --thin 2 other)
    refuses 1 '--resample 8' bdadraws --join --as x,y <(bdadraws --thin 2 other) "$FIT"
    [[ $(bdadraws --join <(rows 'a,.log_weight/1,-1') <(rows 'b,.log_weight/2,-2') -t csv | body) == \
        .chain,.iteration,.log_weight,a,b/1,1,-3,1,2 ]]
}

# Under a weight of inv_logit(x), inv_logit(x) turns from uniform to beta(2, 1): x has a mean of 1.
@test "bdadraws reweights and resamples" {
    logistics | bdadraws --reweight 'log(inv_logit(x))' >weighted
    near "$(bdadiag weighted | cell x mean)" 1 0.01
    near "$(sed -n 's/^# weights-ess: //p' weighted)" 3000 3
    grep -q '^# pareto_k: -' weighted
    near "$(bdadraws --reweight '-log(inv_logit(x)) / 4' weighted | bdadiag | cell x mean)" 0.825 0.01
    bdadraws --resample 3000 --seed 1 weighted >out
    near "$(bdadiag out | cell x mean)" 1 0.01
    grep -qx .chain,.iteration,x out
    same out <(bdadraws --resample 3000 --seed 1 weighted)
    same <(bdadraws --resample 5 "$FIT") <(bdadraws --resample 5 "$FIT")
    logistics | refuses 1 'unreliable' bdadraws --reweight '2 * x'
    logistics | bdadraws --reweight '2 * x' --force | grep '^# pareto_k: 1'
    refuses 1 'is NA at iteration 1 of chain 1' bdadraws --reweight 'z__[1]' "$FIT"
    refuses 1 'weight of zero' bdadraws --reweight 'log(0)' "$FIT"
}

@test "bdadraws writes plain and long CSV" {
    same <(grep -v '^#' "$FIT") <(bdadraws -t csv "$FIT")
    [[ $(rows '@a,b__,c,.log_weight/1.0,2,3,-1' | bdadraws -t long | body) == \
        ".chain,.iteration,.log_weight,variable,value/1,1,-1,'@a,1.0/1,1,-1,c,3" ]]
}

@test "bdadraws writes CmdStan's files, and reads them" {
    bdacalc 'm[1,1] = 1; m[2,1] = 2; n[2] = 3; n_2 = 1 / 0' "$FIT" | bdadraws -t cmdstan -o c
    grep -qx 'lp__,.*,energy__,b_Intercept,b_g_a_b,sigma,z.1,m.1.1,m.2.1,n_2,n_2_2' c-2.csv
    grep -qx -- '-5.30,0.9,0.5,2,3,0,7,5,1.965,1.473,nan,1,2,3,inf' c-2.csv
    same <(bdadiag -V sigma "$FIT") <(bdadraws c-1.csv c-2.csv | bdadiag -V sigma)
    refuses 1 '--output PREFIX' bdadraws -t cmdstan "$FIT"
    rows 'x,.log_weight/1,0' | refuses 1 '--resample' bdadraws -t cmdstan
}

@test "a few cells of a wide row are copied as they would be among all" {
    { seq -s, -f 'v%g' 20 && for cell in -1.50 -1+x NA '' '"a,b"' ' 2 '; do
        echo "$cell,$(seq -s, 19)"
    done; } >wide.csv
    same <(bdadraws -V v1 --to long wide.csv) <(bdadraws --to long wide.csv | grep -E 'variable|,v1,')
    [[ $(bdadraws -V v1 wide.csv | grep -v '^#' | cut -d, -f3- | paste -sd/) == "v1/-1.50/'-1+x/NA/NA/\"a,b\"/2" ]]
    seq -s, 18 >>wide.csv
    refuses 1 'this row has 18 cells' bdadraws -V v1 wide.csv
}
